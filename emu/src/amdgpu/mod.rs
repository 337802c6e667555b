//! The emulator of AMD code objects.
//!
//! [`object`] reads the container. A generation's decoder ([`gfx11`]) turns its bytes into
//! [`instruction`]s that no longer depend on the encoding, looking their arithmetic up in [`ops`]
//! by mnemonic. [`dispatch`] starts a block's waves, and [`execute`] runs them.

mod dispatch;
mod execute;
mod gfx11;
mod instruction;
mod object;
mod ops;
mod waits;
mod wave;

use crate::{Error, ErrorKind, IMAGE_BASE, Kernel, Result};
use dispatch::Entry;
use instruction::Code;
use object::CodeObject;
use std::sync::Arc;

/// The lanes that one operation computes at once.
const LANES: usize = 32;
/// One vector register.
type Row = [u32; LANES];

const CODE_BASE: u64 = IMAGE_BASE;
const ARGUMENTS_BASE: u64 = IMAGE_BASE + (1 << 36);
const PACKET_BASE: u64 = IMAGE_BASE + (2 << 36);
/// The 4 GiB windows through which flat addresses reach the LDS and scratch.
const SHARED_APERTURE: u64 = IMAGE_BASE + (3 << 36);
const PRIVATE_APERTURE: u64 = IMAGE_BASE + (4 << 36);

const MACHINE_GFX1100: u8 = 0x41;
const LDS_BYTES: u32 = 64 << 10;

pub(crate) fn load(bytes: &[u8]) -> Result<Vec<Kernel>> {
    let object = CodeObject::parse(bytes)?;
    let decode = match object.machine {
        MACHINE_GFX1100 => gfx11::decode,
        other => return Err(invalid(format!("its machine {other:#x} is not gfx1100"))),
    };
    let mut code = Code::decode(object.text, object.text_address, decode);
    for (address, claim) in object.claims {
        let index = code.find(CODE_BASE.wrapping_add(address));
        let index = index.ok_or_else(|| invalid("a claim of uniformity is at no instruction"))?;
        code.instructions[index].claims.push(claim);
    }
    let code = Arc::new(code);
    let kernels = object.kernels.into_iter().map(|kernel| {
        let name = kernel.name.as_str();
        let entry = Entry::new(&kernel, code.clone(), object.segments.clone());
        Ok(Kernel {
            name: name.into(),
            params: kernel.params.as_slice().into(),
            static_shared: kernel.descriptor.shared_bytes,
            max_shared: LDS_BYTES,
            max_threads: kernel.max_threads,
            required_block: kernel.required_block,
            program: Arc::new(entry.map_err(|error| error.in_kernel(name))?),
        })
    });
    kernels.collect()
}

fn invalid(reason: impl std::fmt::Display) -> Error {
    let message = format!("the code object cannot be loaded: {reason}");
    Error::new(ErrorKind::InvalidModule, message)
}

/// The numbers of the bits set in `mask`, from the lowest.
#[inline]
fn lanes_of(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % LANES);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// The field of `word` from bit `high` down to bit `low`, as AMD's tables give them.
#[inline]
fn bits(word: u32, high: u32, low: u32) -> u32 {
    word >> low & u32::MAX >> (31 - (high - low))
}

#[inline]
fn bit(word: u32, index: u32) -> bool {
    word >> index & 1 != 0
}
