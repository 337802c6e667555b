//! Alignment for wide memory accesses.

use std::ops::{Deref, DerefMut};

/// A `T` aligned to 16 bytes, so that a kernel can load or store it 16 bytes at a time.
///
/// [`DeviceBuffer::cast`](crate::DeviceBuffer::cast) views a buffer of `f32` as one of
/// `Align16<[f32; 4]>`, and back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(C, align(16))]
pub struct Align16<T>(pub T);

impl<T> Deref for Align16<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Align16<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
