//! Accesses to a `#[buffer]` parameter with the hardware's own range check: a load out of range
//! gives zero, and a store is dropped.
//!
//! The slice is such a parameter or a part of one, and must be the same in all active lanes of a
//! wave. These functions mean the same on the host and on every target.
//!
//! ```
//! use isowave::prelude::*;
//!
//! #[kernel]
//! fn differences(#[buffer] x: &[f32], #[buffer] y: &mut [f32]) {
//!     let i = global_idx().x;
//!     buffer::store(y, i, buffer::load(x, i) - buffer::load(x, i.wrapping_sub(1)));
//! }
//! ```

mod data;
mod format;

use crate::DeviceCopy;
pub use data::Data;
pub use format::{FloatFormat, IntFormat};

macro_rules! accesses {
    () => {
        /// The element at `index`, or all zeros if there is none.
        pub fn load<T: DeviceCopy>(buffer: &[T], index: usize) -> T {
            buffer.get(index).copied().unwrap_or_else(data::zeroed)
        }

        /// Replaces the element at `index`, if there is one.
        pub fn store<T: DeviceCopy>(buffer: &mut [T], index: usize, value: T) {
            if let Some(element) = buffer.get_mut(index) {
                *element = value;
            }
        }

        /// The `V`, of at most 16 bytes, that is `offset` bytes into the element at `index`. It is
        /// all zeros unless that element exists and holds the whole of it.
        ///
        /// # Panics
        ///
        /// If `offset` is not a multiple of `V`'s alignment, or of 4 if that is less.
        #[track_caller]
        pub fn load_field<V: Data>(buffer: &[impl Data], index: usize, offset: usize) -> V {
            data::read(&buffer[data::holder::<V, _>(buffer, index, offset)], offset)
        }

        /// Replaces what [`load_field`] reads, if that is in range.
        #[track_caller]
        pub fn store_field<V: Data>(
            buffer: &mut [impl Data],
            index: usize,
            offset: usize,
            value: V,
        ) {
            let holder = data::holder::<V, _>(buffer, index, offset);
            data::write(&mut buffer[holder], offset, value);
        }

        /// The `V`, of at most 16 bytes, that is `offset` bytes into the buffer. Those of its
        /// bytes that are past the end are zero.
        ///
        /// # Panics
        ///
        /// If `offset` is not a multiple of `V`'s alignment, or of 4 if that is less.
        #[track_caller]
        pub fn load_raw<V: Data>(buffer: &[impl Data], offset: usize) -> V {
            data::read(buffer, offset)
        }

        /// Replaces what [`load_raw`] reads, as far as that is in range.
        #[track_caller]
        pub fn store_raw<V: Data>(buffer: &mut [impl Data], offset: usize, value: V) {
            data::write(buffer, offset, value);
        }

        /// The channels at `index` as `f32`, or zeros. Integers count as normalised.
        pub fn load_float<T: FloatFormat>(buffer: &[T], index: usize) -> T::Floats {
            load(buffer, index).to_floats()
        }

        /// Stores the nearest channels at `index`, if there is such an element. A NaN is stored in
        /// an integer as 0.
        pub fn store_float<T: FloatFormat>(buffer: &mut [T], index: usize, value: T::Floats) {
            store(buffer, index, T::from_floats(value));
        }

        /// The channels at `index` widened to 32 bits, or zeros.
        pub fn load_int<T: IntFormat>(buffer: &[T], index: usize) -> T::Ints {
            load(buffer, index).to_ints()
        }

        /// Stores the nearest channels at `index`, if there is such an element.
        pub fn store_int<T: IntFormat>(buffer: &mut [T], index: usize, value: T::Ints) {
            store(buffer, index, T::from_ints(value));
        }
    };
}

accesses!();

/// The same accesses, past the caches that blocks do not share. Each dword is read or written as by
/// a relaxed atomic at device scope.
pub mod coherent {
    use super::{Data, DeviceCopy, FloatFormat, IntFormat, data};

    accesses!();
}

/// The same accesses, for data that is used once and need not stay in a cache.
pub mod streaming {
    use super::{Data, DeviceCopy, FloatFormat, IntFormat, data};

    accesses!();
}

/// The atomic at `index`, at device scope. If there is none, every operation finds zero and changes
/// nothing.
pub fn atomic<A>(buffer: &[A], index: usize) -> Atomic<'_, A> {
    Atomic(buffer.get(index))
}

/// An element of a buffer of atomics, from [`atomic`].
#[derive(Debug)]
pub struct Atomic<'a, A>(pub(super) Option<&'a A>);
