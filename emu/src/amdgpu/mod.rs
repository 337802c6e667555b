//! The emulator of AMD code objects.
//!
//! [`object`] reads the container, whose chip gives the [`family`]. [`decode`] turns its bytes into
//! [`instruction`]s that no longer depend on the encoding, looking their arithmetic up in [`ops`]
//! by mnemonic. [`dispatch`] starts a block's waves, and [`execute`] runs them.

mod code;
mod decode;
mod dispatch;
mod entry;
mod execute;
mod family;
mod instruction;
mod object;
mod opcodes;
mod ops;
mod registers;
mod resource;
mod timing;
mod wait_states;
mod waits;
mod wave;

use crate::{Error, ErrorKind, IMAGE_BASE, Kernel, Result};
use code::Code;
use entry::Entry;
use isowave_lean::*;
use object::CodeObject;
use std::sync::Arc;

/// The lanes that one operation computes at once.
const LANES: usize = 32;
const MAX_LANES: usize = 2 * LANES;
/// One vector register, or half of one in a wave of 64.
type Row = [u32; LANES];

const CODE_BASE: u64 = IMAGE_BASE;
const ARGUMENTS_BASE: u64 = IMAGE_BASE + (1 << 36);
const PACKET_BASE: u64 = IMAGE_BASE + (2 << 36);
/// The 4 GiB windows through which flat addresses reach the LDS and scratch.
const SHARED_APERTURE: u64 = IMAGE_BASE + (3 << 36);
const PRIVATE_APERTURE: u64 = IMAGE_BASE + (4 << 36);

pub(crate) fn load(bytes: &[u8]) -> Result<Vec<Kernel>> {
    let object = CodeObject::parse(bytes)?;
    let code = Arc::new(Code::decode(&object)?);
    object.kernels.into_iter().try_map_vec(|kernel| {
        let name = kernel.name.as_str();
        let entry = Entry::new(&kernel, code.clone(), object.segments.clone());
        Ok(Kernel {
            name: name.into(),
            params: kernel.params.as_slice().into(),
            static_shared: kernel.descriptor.shared_bytes,
            max_shared: object.chip.lds_bytes,
            max_threads: kernel.max_threads,
            required_block: kernel.required_block,
            program: Arc::new(entry.map_err(|error| error.in_kernel(name))?),
        })
    })
}

fn invalid(reason: impl std::fmt::Display) -> Error {
    let message = format!("the code object cannot be loaded: {reason}");
    Error::new(ErrorKind::InvalidModule, message)
}

/// The numbers of the bits set in `mask`, from the lowest.
#[inline]
fn ones(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        index
    })
}

/// The same for the lanes of one row.
#[inline]
fn lanes_of(mask: u32) -> impl Iterator<Item = usize> {
    ones(mask.into()).map(|lane| lane % LANES)
}

/// The field of `word` from bit `high` down to bit `low`, as AMD's tables give them.
#[inline]
fn bits(word: u32, high: u32, low: u32) -> u32 {
    word >> low & u32::MAX >> (31 - (high - low))
}

/// The same for a signed field.
fn signed_bits(word: u32, high: u32, low: u32) -> i32 {
    (word << (31 - high)) as i32 >> (31 - (high - low))
}

#[inline]
fn bit(word: u32, index: u32) -> bool {
    word >> index & 1 != 0
}
