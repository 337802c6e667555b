//! The constant bits of a buffer descriptor, whose other bits are the address and the records.

use crate::target::{Chip, Family};
use isowave_ir::Format;

/// For one, two and four channels of 8, 16 and 32 bits: gfx9's data format,
const DATA_FORMATS: [[u32; 3]; 3] = [[1, 3, 10], [2, 5, 12], [4, 11, 14]];
/// and RDNA's unified format for unsigned integers, from which the other types are counted.
const UNSIGNED_FORMATS: [[u32; 3]; 3] = [[5, 18, 46], [11, 27, 55], [20, 48, 61]];

/// Takes x, y, z and w from the channels in order.
const IDENTITY_SWIZZLE: u32 = 0xfac;
/// RDNA's range checks: the index against the records, or each dword against the bytes.
const CHECK_INDEX: u32 = 1;
const CHECK_BYTES: u32 = 3;

impl Chip {
    /// The bits beside the address in dword 1, and dword 3. A format comes with its channels.
    pub(crate) fn buffer_words(&self, stride: u16, format: Option<(Format, usize)>) -> [u32; 2] {
        assert!(stride < 1 << 14, "the stride field has 14 bits");
        // A descriptor without a format counts as unbound.
        let (format, channels) = format.unwrap_or((Format::F32, 1));
        let (width, count) = (
            format.channel_bytes().ilog2() as usize,
            channels.ilog2() as usize,
        );
        let (number_format, from_unsigned) = match format {
            Format::Unorm8 | Format::Unorm16 => (0, -4),
            Format::Snorm8 | Format::Snorm16 => (1, -3),
            Format::U8 | Format::U16 | Format::U32 => (4, 0),
            Format::I8 | Format::I16 | Format::I32 => (5, 1),
            Format::F16 | Format::F32 => (7, 2),
        };
        let fields = match self.family {
            Family::Gfx9 => DATA_FORMATS[width][count] << 15 | number_format << 12,
            Family::Gfx11 | Family::Gfx12 => {
                let check = if stride == 0 {
                    CHECK_BYTES
                } else {
                    CHECK_INDEX
                };
                check << 28
                    | UNSIGNED_FORMATS[width][count].wrapping_add_signed(from_unsigned) << 12
            }
        };
        [u32::from(stride) << 16, fields | IDENTITY_SWIZZLE]
    }
}
