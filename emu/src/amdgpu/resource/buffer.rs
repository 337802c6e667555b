//! A buffer's descriptor, and the check of an access's range that it selects.

use crate::amdgpu::family::Generation::{self, *};
use crate::amdgpu::{bit, bits};
use isowave_lean::*;

pub struct BufferView {
    pub base: u64,
    pub stride: u64,
    pub records: u64,
    pub range: Range,
    /// The family's number for it. Zero leaves the buffer unbound.
    pub format: u32,
    /// Where each channel of a formatted load comes from.
    pub selects: [u32; 4],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Range {
    /// The records are bytes.
    Bytes,
    Index,
    /// As well as the index, the access must lie within its record.
    IndexAndStride,
    /// Anything, unless there are no records.
    Unchecked,
}

impl BufferView {
    /// An error names the field at fault.
    pub fn parse(
        words: &[u32],
        generation: Generation,
        indexed: bool,
    ) -> Result<Self, &'static str> {
        if bits(words[1], 31, 30) != 0 || bit(words[3], 23) {
            return Err("swizzling");
        } else if bits(words[3], 31, 30) != 0 {
            return Err("type");
        }
        let stride = bits(words[1], 29, 16).into();
        let (format, range) = match (generation, bits(words[3], 29, 28)) {
            (Gfx9, _) => {
                let is_bound = bits(words[3], 18, 15) != 0;
                let format = bits(words[3], 18, 12) * u32::from(is_bound);
                let is_structured = indexed && stride != 0;
                (
                    format,
                    [Range::Bytes, Range::Index][usize::from(is_structured)],
                )
            }
            (_, select) => {
                use Range::*;
                let range = [IndexAndStride, Index, Unchecked, Bytes][select as usize];
                (bits(words[3], 17, 12), range)
            }
        };
        Ok(Self {
            base: u64::from(bits(words[1], 15, 0)) << 32 | u64::from(words[0]),
            stride,
            records: words[2].into(),
            range,
            format,
            selects: [0, 1, 2, 3].map_each(|channel| words[3] >> (3 * channel) & 7),
        })
    }

    /// Whether an access that ends `end` bytes into record `index` is in range.
    #[inline]
    pub fn holds(&self, index: u64, end: u64) -> bool {
        match self.range {
            Range::Bytes => end <= self.records,
            Range::Index => index < self.records,
            Range::IndexAndStride => index < self.records && end <= self.stride,
            Range::Unchecked => self.records != 0,
        }
    }
}
