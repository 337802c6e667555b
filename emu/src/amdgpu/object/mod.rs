//! Reads an HSA code object: its segments, and each kernel's metadata and descriptor.
//!
//! The bytes may be anything; whatever is malformed is an error.

mod descriptor;
mod dwarf;
mod elf;
mod msgpack;
mod notes;

pub use descriptor::{Descriptor, Preload};
pub use notes::{Claim, Notes, Subject};

use super::family::{CHIPS, Chip};
use super::{CODE_BASE, invalid};
use crate::buffer::Buffer;
use crate::{Param, Result};
use elf::Elf;
use isowave_lean::*;
use msgpack::Value;
use std::sync::Arc;

const MAX_IMAGE_BYTES: u64 = 256 << 20;
const MAX_ARGUMENT_BYTES: usize = 1 << 20;

pub struct CodeObject<'a> {
    pub chip: &'static Chip,
    pub text: &'a [u8],
    pub text_address: u64,
    pub segments: Vec<Arc<Buffer>>,
    pub kernels: Vec<KernelInfo>,
    /// By the address of their instruction.
    pub notes: Map<u64, Notes>,
    pub lines: Vec<dwarf::Row>,
}

pub struct KernelInfo {
    pub name: String,
    pub descriptor: Descriptor,
    pub params: Vec<Param>,
    pub hidden: Vec<(Param, Hidden)>,
    pub argument_bytes: usize,
    pub max_threads: u32,
    pub required_block: Option<[u32; 3]>,
}

/// An argument that the runtime supplies.
#[derive(Clone, Copy)]
pub enum Hidden {
    Blocks(usize),
    Threads(usize),
    Dimensions,
    DynamicShared,
    /// Offsets, remainders, and the addresses of services that a launch does not offer.
    Zero,
}

impl<'a> CodeObject<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let elf = Elf::parse(bytes)?;
        let chip = CHIPS.iter().find(|chip| chip.machine == elf.machine);
        let chip = chip.ok_or_else(|| {
            let (machine, known) = (elf.machine, CHIPS.each_ref().map(|chip| chip.name));
            invalid(format!(
                "its machine {machine:#x} is none of {}",
                known.join(", ")
            ))
        })?;
        if chip.name.ends_with("generic") && elf.generic_version == 0 {
            return Err(invalid("it is generic, but has no version of that"));
        }
        let mut segments = Vec::new();
        let mut end = 0;
        for segment in &elf.segments {
            if segment.address < end {
                return Err(invalid("its segments overlap or are out of order"));
            }
            end = segment.address.saturating_add(segment.size);
            if end > MAX_IMAGE_BYTES {
                return Err(invalid("its segments are too large"));
            }
            let mut contents = segment.bytes.to_vec();
            contents.resize(segment.size as usize, 0);
            let base = CODE_BASE + segment.address;
            let buffer = Buffer::with_bytes(base, &contents, segment.writable)?;
            segments.push(Arc::new(buffer));
        }
        let mut executable = elf.segments.iter().such_that(|segment| segment.executable);
        let (Some(text), None) = (executable.next(), executable.next()) else {
            return Err(invalid("it must have one executable segment"));
        };
        let metadata = Value::parse(elf.metadata);
        let metadata = metadata.ok_or_else(|| invalid("its metadata is missing or malformed"))?;
        let kernels = field(&metadata, "amdhsa.kernels", Value::list)?.iter();
        let kernels = kernels.map(|kernel| KernelInfo::parse(kernel, &elf, chip));
        let kernels: Vec<_> = kernels.try_collect_vec()?;
        let notes = notes::parse(&elf, &kernels)?;
        Ok(Self {
            chip,
            text: text.bytes,
            text_address: text.address,
            segments,
            kernels,
            notes,
            lines: dwarf::rows(&elf),
        })
    }
}

impl KernelInfo {
    fn parse(metadata: &Value<'_>, elf: &Elf<'_>, chip: &Chip) -> Result<Self> {
        let name = field(metadata, ".name", Value::text)?;
        let number = |key| field(metadata, key, Value::number);
        let address = elf.symbol(field(metadata, ".symbol", Value::text)?)?;
        let bytes = elf.loaded(address, descriptor::BYTES);
        let bytes = bytes.ok_or_else(|| invalid("a descriptor is in no segment"))?;
        let descriptor = Descriptor::parse(bytes, address, chip.family);
        let descriptor = descriptor.map_err(|error| error.in_kernel(name))?;
        // A runtime may size a dispatch from either place.
        if number(".group_segment_fixed_size")? != descriptor.shared_bytes
            || number(".private_segment_fixed_size")? < descriptor.scratch_bytes
            || matches!(metadata.get(".uses_dynamic_stack"), Some(Value::Bool(true)))
        {
            return Err(invalid("its metadata and descriptor disagree").in_kernel(name));
        }
        let argument_bytes = number(".kernarg_segment_size")? as usize;
        if argument_bytes > MAX_ARGUMENT_BYTES {
            return Err(invalid("its arguments are too large").in_kernel(name));
        }
        let (mut params, mut hidden) = (Vec::new(), Vec::new());
        let arguments = metadata.get(".args").and_then(Value::list);
        for argument in arguments.unwrap_or_default() {
            let offset = field(argument, ".offset", Value::number)? as usize;
            let size = field(argument, ".size", Value::number)? as usize;
            if offset.saturating_add(size) > argument_bytes {
                return Err(invalid("an argument lies outside its segment").in_kernel(name));
            }
            match field(argument, ".value_kind", Value::text)?.strip_prefix("hidden_") {
                Some(kind) => hidden.push((Param { offset, size }, Hidden::named(kind))),
                None => params.push(Param { offset, size }),
            }
        }
        let required_block = metadata.get(".reqd_workgroup_size").and_then(|axes| {
            let [x, y, z] = axes.list()? else { return None };
            Some([x.number()?, y.number()?, z.number()?])
        });
        Ok(Self {
            name: name.to_owned(),
            descriptor,
            params,
            hidden,
            argument_bytes,
            max_threads: number(".max_flat_workgroup_size")?,
            required_block,
        })
    }
}

impl Hidden {
    fn named(kind: &str) -> Self {
        match kind {
            "block_count_x" => Self::Blocks(0),
            "block_count_y" => Self::Blocks(1),
            "block_count_z" => Self::Blocks(2),
            "group_size_x" => Self::Threads(0),
            "group_size_y" => Self::Threads(1),
            "group_size_z" => Self::Threads(2),
            "grid_dims" => Self::Dimensions,
            "dynamic_lds_size" => Self::DynamicShared,
            _ => Self::Zero,
        }
    }
}

fn field<'v, 'a, T>(
    map: &'v Value<'a>,
    key: &str,
    convert: impl Fn(&'v Value<'a>) -> Option<T>,
) -> Result<T> {
    let value = map.get(key).and_then(convert);
    value.ok_or_else(|| invalid(format!("its metadata has no valid `{key}`")))
}
