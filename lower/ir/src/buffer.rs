//! Accesses through a buffer descriptor.

use crate::Op;

/// What a buffer operation says beyond its `Mem`.
///
/// It is at `base + index * stride + offset + Mem::offset`. All four are unsigned, and the sum does
/// not wrap. A load out of range gives 0, and a store is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BufferAccess {
    /// 0 for a raw buffer: the index is 0, `records` counts bytes, and each dword of the access is
    /// in range if it ends by then. Otherwise `records` counts elements, and the whole access is in
    /// range if the index is below that; it must not reach past its element.
    pub stride: u16,
    /// Converts between memory and values. Only with a stride.
    pub format: Option<Format>,
    /// Sees and shows other blocks' accesses, so passes the caches that they do not share.
    pub coherent: bool,
    /// Not worth keeping in a cache.
    pub streaming: bool,
    /// The plain atomic whose meaning a `buffer_atomic` has.
    pub atomic: Option<Op>,
    /// It is known to be in range, so the hardware's check may leave out part of the offset.
    pub in_range: bool,
}

impl BufferAccess {
    pub const RAW: Self = Self {
        stride: 0,
        format: None,
        coherent: false,
        streaming: false,
        atomic: None,
        in_range: false,
    };
}

/// How each channel is stored. A format has as many channels as the access has values: 1, 2 or 4.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Unorm8,
    Snorm8,
    Unorm16,
    Snorm16,
    F16,
    F32,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
}

impl Format {
    pub fn channel_bytes(self) -> u32 {
        match self {
            Format::Unorm8 | Format::Snorm8 | Format::U8 | Format::I8 => 1,
            Format::Unorm16 | Format::Snorm16 | Format::F16 | Format::U16 | Format::I16 => 2,
            Format::F32 | Format::U32 | Format::I32 => 4,
        }
    }

    /// Whether its values are `f32`, and not `i32`.
    pub fn is_float(self) -> bool {
        self as u8 <= Format::F32 as u8
    }
}
