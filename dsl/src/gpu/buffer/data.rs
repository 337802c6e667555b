//! Raw accesses on the host, a byte at a time.

use crate::{Align16, DeviceCopy};
use std::ops::Range;

/// Numbers, and arrays or [`Align16`]s of them: what can be taken apart into bytes. It is sealed.
pub trait Data: DeviceCopy + Bytes {}

pub trait Bytes {
    #[doc(hidden)]
    fn byte(&self, at: usize) -> u8;
    #[doc(hidden)]
    fn set_byte(&mut self, at: usize, byte: u8);
}

macro_rules! numbers {
    ($($number:ty),+) => {$(
        impl Data for $number {}

        impl Bytes for $number {
            #[inline]
            fn byte(&self, at: usize) -> u8 {
                bytemuck::bytes_of(self)[at]
            }

            #[inline]
            fn set_byte(&mut self, at: usize, byte: u8) {
                bytemuck::bytes_of_mut(self)[at] = byte;
            }
        }
    )+};
}
numbers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64);
#[cfg(feature = "half")]
numbers!(half::f16, half::bf16);

/// Bytes past the end are zero, and stay so.
impl<T: Data> Bytes for [T] {
    fn byte(&self, at: usize) -> u8 {
        let size = size_of::<T>().max(1);
        self.get(at / size).map_or(0, |item| item.byte(at % size))
    }

    fn set_byte(&mut self, at: usize, byte: u8) {
        let size = size_of::<T>().max(1);
        if let Some(item) = self.get_mut(at / size) {
            item.set_byte(at % size, byte);
        }
    }
}

impl<T: Data, const N: usize> Data for [T; N] {}

impl<T: Data, const N: usize> Bytes for [T; N] {
    fn byte(&self, at: usize) -> u8 {
        self[..].byte(at)
    }

    fn set_byte(&mut self, at: usize, byte: u8) {
        self[..].set_byte(at, byte);
    }
}

impl<T: Data> Data for Align16<T> {}

impl<T: Data> Bytes for Align16<T> {
    fn byte(&self, at: usize) -> u8 {
        std::slice::from_ref(&self.0).byte(at)
    }

    fn set_byte(&mut self, at: usize, byte: u8) {
        std::slice::from_mut(&mut self.0).set_byte(at, byte);
    }
}

#[allow(unsafe_code)]
pub fn zeroed<T: DeviceCopy>() -> T {
    // SAFETY: every bit pattern is a valid `DeviceCopy`.
    unsafe { std::mem::zeroed() }
}

/// The element that holds a field, or no elements.
pub fn holder<V, T>(buffer: &[T], index: usize, offset: usize) -> Range<usize> {
    let fits = offset.saturating_add(size_of::<V>()) <= size_of::<T>();
    if fits && index < buffer.len() {
        index..index + 1
    } else {
        0..0
    }
}

/// Where each byte of a `V` is.
#[track_caller]
fn places<V>(offset: usize) -> impl Iterator<Item = (usize, usize)> {
    let unit = align_of::<V>().min(4);
    assert!(
        offset.is_multiple_of(unit),
        "misaligned buffer access: the offset {offset} is not a multiple of {unit}"
    );
    (0..size_of::<V>()).map(move |own| (own, offset.saturating_add(own)))
}

#[track_caller]
pub fn read<V: Data>(buffer: &[impl Data], offset: usize) -> V {
    let mut value = zeroed::<V>();
    for (own, at) in places::<V>(offset) {
        value.set_byte(own, buffer.byte(at));
    }
    value
}

#[track_caller]
pub fn write<V: Data>(buffer: &mut [impl Data], offset: usize, value: V) {
    for (own, at) in places::<V>(offset) {
        buffer.set_byte(at, value.byte(own));
    }
}
