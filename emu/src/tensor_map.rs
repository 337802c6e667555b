//! The emulator's form of a `CUtensorMap`, whose bytes a card's driver keeps to itself.

use crate::{Error, ErrorKind, Result};
use isowave_lean::*;

const MAGIC: u64 = u64::from_le_bytes(*b"isowave2");

/// A matrix in global memory, and the box of it that one copy moves. What lies outside is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TensorMap {
    pub address: u64,
    pub element_bytes: u64,
    /// Columns, then rows.
    pub size: [u64; 2],
    pub row_bytes: u64,
    pub box_size: [u64; 2],
    /// 0, or the bytes in a row of the box: 32, 64 or 128.
    pub swizzle_bytes: u64,
}

impl TensorMap {
    /// Fails on what `cuTensorMapEncodeTiled` refuses, and on a box narrower than its swizzle.
    pub fn encode(&self) -> Result<[u8; 128]> {
        self.check()?;
        let mut words = [0u64; 16];
        words[..9].copy_from_slice(&[
            MAGIC,
            self.address,
            self.element_bytes,
            self.size[0],
            self.size[1],
            self.row_bytes,
            self.box_size[0],
            self.box_size[1],
            self.swizzle_bytes,
        ]);
        Ok(bytemuck::cast(array_of::<_, 16>(|at| words[at].to_le())))
    }

    pub(crate) fn decode(bytes: [u8; 128]) -> Result<Self> {
        let words: [u64; 16] = array_of(|at| u64::from_le_bytes(bytes.as_chunks().0[at]));
        if words[0] != MAGIC {
            return Err(invalid("was not made by the emulator"));
        }
        let map = Self {
            address: words[1],
            element_bytes: words[2],
            size: [words[3], words[4]],
            row_bytes: words[5],
            box_size: [words[6], words[7]],
            swizzle_bytes: words[8],
        };
        map.check().map(|()| map)
    }

    fn check(&self) -> Result<()> {
        let within = |sizes: [u64; 2], most| sizes.iter().all(|size| (1..=most).contains(size));
        let width = self.box_size[0].saturating_mul(self.element_bytes);
        Err(invalid(if ![1, 2, 4, 8].contains(&self.element_bytes) {
            "needs elements of 1, 2, 4 or 8 bytes"
        } else if !within(self.size, 1 << 32) || !within(self.box_size, 256) {
            "needs sizes from 1 to 2^32, and a box of 1 to 256 each way"
        } else if !(self.address | self.row_bytes | width).is_multiple_of(16) {
            "needs an address, a row stride and a box width that are multiples of 16 bytes"
        } else if self.row_bytes >= 1 << 40 {
            "needs a row stride below 2^40"
        } else if self.swizzle_bytes != 0
            && (self.swizzle_bytes != width || ![32, 64, 128].contains(&width))
        {
            "needs a swizzle as wide as its box, of 32, 64 or 128 bytes"
        } else {
            return Ok(());
        }))
    }
}

fn invalid(reason: &str) -> Error {
    Error::new(ErrorKind::InvalidImage, format!("a tensor map {reason}"))
}
