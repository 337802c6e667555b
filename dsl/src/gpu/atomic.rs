//! The atomic float that `core` lacks.

use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};

/// An `f32` that threads can update together, with the methods of `core`'s atomics.
///
/// For a kernel parameter `&[AtomicF32]`, the host passes `&mut DeviceBuffer<f32>`.
#[derive(Default)]
#[repr(transparent)]
pub struct AtomicF32(AtomicU32);

impl AtomicF32 {
    /// An atomic that holds `value`.
    pub const fn new(value: f32) -> Self {
        Self(AtomicU32::new(value.to_bits()))
    }

    /// The value.
    pub const fn into_inner(self) -> f32 {
        f32::from_bits(self.0.into_inner())
    }

    /// Reads the value.
    pub fn load(&self, order: Ordering) -> f32 {
        f32::from_bits(self.0.load(order))
    }

    /// Replaces the value.
    pub fn store(&self, value: f32, order: Ordering) {
        self.0.store(value.to_bits(), order);
    }

    /// Replaces the value, and returns the previous one.
    pub fn swap(&self, value: f32, order: Ordering) -> f32 {
        f32::from_bits(self.0.swap(value.to_bits(), order))
    }

    /// Stores `new` if the value has the same bits as `current`. Returns the previous value, in
    /// `Ok` if it was replaced.
    pub fn compare_exchange(
        &self,
        current: f32,
        new: f32,
        success: Ordering,
        failure: Ordering,
    ) -> Result<f32, f32> {
        self.0
            .compare_exchange(current.to_bits(), new.to_bits(), success, failure)
            .map(f32::from_bits)
            .map_err(f32::from_bits)
    }

    /// Adds to the value, and returns the previous one. A GPU may flush subnormals to zero here.
    pub fn fetch_add(&self, value: f32, order: Ordering) -> f32 {
        self.apply(order, |old| old + value)
    }

    /// Subtracts from the value, and returns the previous one, as [`fetch_add`](Self::fetch_add).
    pub fn fetch_sub(&self, value: f32, order: Ordering) -> f32 {
        self.apply(order, |old| old - value)
    }

    /// Keeps the lesser value, as [`f32::min`] does, and returns the previous one.
    pub fn fetch_min(&self, value: f32, order: Ordering) -> f32 {
        self.apply(order, |old| old.min(value))
    }

    /// Keeps the greater value, as [`f32::max`] does, and returns the previous one.
    pub fn fetch_max(&self, value: f32, order: Ordering) -> f32 {
        self.apply(order, |old| old.max(value))
    }

    fn apply(&self, order: Ordering, change: impl Fn(f32) -> f32) -> f32 {
        let change = |bits| change(f32::from_bits(bits)).to_bits();
        f32::from_bits(self.0.update(order, Ordering::Relaxed, change))
    }
}

impl fmt::Debug for AtomicF32 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.load(Ordering::Relaxed).fmt(f)
    }
}
