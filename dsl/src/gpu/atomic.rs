//! The atomic floats that `core` lacks.

use std::fmt;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

macro_rules! atomic_float {
    ($name:ident, $float:ident, $bits:ident) => {
        #[doc = concat!("An `", stringify!($float), "` that threads can update together, with the methods of `core`'s atomics.")]
        ///
        /// For a kernel parameter that is a slice of these, the host passes a `&mut DeviceBuffer` of floats.
        #[derive(Default)]
        #[repr(transparent)]
        pub struct $name($bits);

        impl $name {
            /// An atomic that holds `value`.
            #[inline]
            pub const fn new(value: $float) -> Self {
                Self($bits::new(value.to_bits()))
            }

            /// The value.
            #[inline]
            pub const fn into_inner(self) -> $float {
                $float::from_bits(self.0.into_inner())
            }

            /// Reads the value.
            #[inline]
            pub fn load(&self, order: Ordering) -> $float {
                $float::from_bits(self.0.load(order))
            }

            /// Replaces the value.
            #[inline]
            pub fn store(&self, value: $float, order: Ordering) {
                self.0.store(value.to_bits(), order);
            }

            /// Replaces the value, and returns the previous one.
            #[inline]
            pub fn swap(&self, value: $float, order: Ordering) -> $float {
                $float::from_bits(self.0.swap(value.to_bits(), order))
            }

            /// Stores `new` if the value has the same bits as `current`. Returns the previous value, in
            /// `Ok` if it was replaced.
            #[inline]
            pub fn compare_exchange(
                &self,
                current: $float,
                new: $float,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$float, $float> {
                self.0
                    .compare_exchange(current.to_bits(), new.to_bits(), success, failure)
                    .map($float::from_bits)
                    .map_err($float::from_bits)
            }

            /// Adds to the value, and returns the previous one. A GPU may flush an `f32`'s subnormals here.
            #[inline]
            pub fn fetch_add(&self, value: $float, order: Ordering) -> $float {
                self.apply(order, |old| old + value)
            }

            /// Subtracts from the value, and returns the previous one, as [`fetch_add`](Self::fetch_add).
            #[inline]
            pub fn fetch_sub(&self, value: $float, order: Ordering) -> $float {
                self.apply(order, |old| old - value)
            }

            /// Keeps the lesser value, as `min` does, and returns the previous one.
            #[inline]
            pub fn fetch_min(&self, value: $float, order: Ordering) -> $float {
                self.apply(order, |old| old.min(value))
            }

            /// Keeps the greater value, as `max` does, and returns the previous one.
            #[inline]
            pub fn fetch_max(&self, value: $float, order: Ordering) -> $float {
                self.apply(order, |old| old.max(value))
            }

            /// Applies `change` until it gives `None` or its result is stored. Returns the previous value, in
            /// `Ok` if it was replaced.
            pub fn fetch_update(
                &self,
                set: Ordering,
                fetch: Ordering,
                mut change: impl FnMut($float) -> Option<$float>,
            ) -> Result<$float, $float> {
                let change = |bits| change($float::from_bits(bits)).map($float::to_bits);
                self.0
                    .fetch_update(set, fetch, change)
                    .map($float::from_bits)
                    .map_err($float::from_bits)
            }

            fn apply(&self, order: Ordering, change: impl Fn($float) -> $float) -> $float {
                let change = |bits| change($float::from_bits(bits)).to_bits();
                $float::from_bits(self.0.update(order, Ordering::Relaxed, change))
            }
        }

        impl fmt::Debug for $name {
            #[inline]
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.load(Ordering::Relaxed).fmt(f)
            }
        }
    };
}

atomic_float!(AtomicF32, f32, AtomicU32);
atomic_float!(AtomicF64, f64, AtomicU64);
