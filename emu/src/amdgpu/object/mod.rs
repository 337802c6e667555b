//! Reads an HSA code object: its segments, and each kernel's metadata and descriptor.
//!
//! The bytes may be anything; whatever is malformed is an error.

mod descriptor;
mod elf;
mod msgpack;

pub use descriptor::{Descriptor, Preload};

use super::instruction::Claim;
use super::{CODE_BASE, invalid};
use crate::buffer::Buffer;
use crate::{Param, Result};
use elf::Elf;
use msgpack::Value;
use std::sync::Arc;

const MAX_IMAGE_BYTES: u64 = 256 << 20;
const MAX_ARGUMENT_BYTES: usize = 1 << 20;

pub struct CodeObject<'a> {
    pub machine: u8,
    pub text: &'a [u8],
    pub text_address: u64,
    pub segments: Vec<Arc<Buffer>>,
    pub kernels: Vec<KernelInfo>,
    /// Each with the address of its instruction.
    pub claims: Vec<(u64, Claim)>,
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
        let mut executable = elf.segments.iter().filter(|segment| segment.executable);
        let (Some(text), None) = (executable.next(), executable.next()) else {
            return Err(invalid("it must have one executable segment"));
        };
        let metadata = Value::parse(elf.metadata);
        let metadata = metadata.ok_or_else(|| invalid("its metadata is missing or malformed"))?;
        let kernels = field(&metadata, "amdhsa.kernels", Value::list)?.iter();
        let kernels = kernels.map(|kernel| KernelInfo::parse(kernel, &elf));
        let kernels: Vec<_> = kernels.collect::<Result<_>>()?;
        let claims = elf.claims.chunks(8).map(|pair| claim(pair, &kernels));
        let claims = claims.collect::<Result<_>>()?;
        Ok(Self {
            machine: elf.machine,
            text: text.bytes,
            text_address: text.address,
            segments,
            kernels,
            claims,
        })
    }
}

impl KernelInfo {
    fn parse(metadata: &Value<'_>, elf: &Elf<'_>) -> Result<Self> {
        let name = field(metadata, ".name", Value::text)?;
        let number = |key| field(metadata, key, Value::number);
        let address = elf.symbol(field(metadata, ".symbol", Value::text)?)?;
        let bytes = elf.loaded(address, descriptor::BYTES);
        let bytes = bytes.ok_or_else(|| invalid("a descriptor is in no segment"))?;
        let descriptor = Descriptor::parse(bytes, address).map_err(|e| e.in_kernel(name))?;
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

/// An offset from the only kernel's entry, and an operand's number.
fn claim(pair: &[u8], kernels: &[KernelInfo]) -> Result<(u64, Claim)> {
    let (Descriptor { entry, vgprs, .. }, offset) = match kernels {
        [kernel] => (&kernel.descriptor, elf::int(pair, 0, 4)?),
        _ => return Err(invalid("its claims of uniformity have no one kernel")),
    };
    let claim = match elf::int(pair, 4, 4)? as usize {
        code @ ..128 => Claim::Mask(code as u8),
        code @ 256.. if code - 256 < *vgprs => Claim::Vector(code as u8),
        _ => return Err(invalid("a claim of uniformity names no register")),
    };
    Ok((entry.wrapping_add(offset), claim))
}

fn field<'v, 'a, T>(
    map: &'v Value<'a>,
    key: &str,
    convert: impl Fn(&'v Value<'a>) -> Option<T>,
) -> Result<T> {
    let value = map.get(key).and_then(convert);
    value.ok_or_else(|| invalid(format!("its metadata has no valid `{key}`")))
}
