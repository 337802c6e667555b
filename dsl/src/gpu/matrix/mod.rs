//! The matrix units, on every target.
//!
//! A wave holds a [`Fragment`] or an [`Accumulator`] between its lanes, in a layout that is the
//! target's own. So every operation needs the whole wave, and each closure should be the same
//! function in all lanes. A closure may be called in any order, and more than once for an element.
//!
//! ```
//! use isowave::prelude::*;
//!
//! /// `c = a * b`, where `a` is 16x32 and `b` is 32x16.
//! #[kernel(block = 64)]
//! fn product(a: &[i8], b: &[i8], c: &mut [i32]) {
//!     use isowave::matrix::{Accumulator, Fragment};
//!     let mut sums = Accumulator::splat(0);
//!     sums.add_product(Fragment::load(a, 32), Fragment::load_transposed(b, 16));
//!     if wave::index() == 0 {
//!         sums.store(c, 16);
//!     }
//! }
//! ```

mod accumulator;
mod element;
mod tile;

use std::marker::PhantomData;

pub use accumulator::{Accumulator, Rows};
pub use element::{E4m3, E5m2, Element, HalfElement, Tf32};
pub use tile::Tile;

/// One operand of a product: 16 rows of [`T::DEPTH`](Element::DEPTH) elements.
#[derive(Clone, Copy)]
pub struct Fragment<T>(PhantomData<T>);

impl<T: Element> Fragment<T> {
    super::gpu_methods! { "Fragment::"
        /// From `element(row, column)`.
        fn from_fn(element: impl Fn(usize, usize) -> T) -> Self;
        /// With every element the same.
        fn splat(value: T) -> Self;
        /// From `source[row * stride + column]`, element by element. [`Tile::fragment`] is quicker.
        fn load(source: &[T], stride: usize) -> Self;
        /// From `source[column * stride + row]`.
        fn load_transposed(source: &[T], stride: usize) -> Self;
    }
}

#[cfg(feature = "half")]
impl<T: HalfElement> Fragment<T> {
    super::gpu_methods! { "Fragment::"
        /// Calls `visit(row, column, pair)` once for each even column, in one of the lanes.
        fn for_each_pair{self}(visit: impl FnMut(usize, usize, crate::packed::Pair<T>));
        /// Calls `visit(row, column, pairs)` once for each row's columns from 0 and from 8, in one of
        /// the lanes. The lanes trade words first, so that each can store 16 bytes at once.
        fn for_each_chunk{self}(visit: impl FnMut(usize, usize, crate::Align16<[crate::packed::Pair<T>; 4]>));
    }
}

super::gpu_functions! { "matrix::"
    /// Whether the target has a matrix unit for `T`: a question like those in
    /// [`target`](crate::target).
    fn multiplies[T: Element]() -> bool;
}
