//! The results of products.

use std::marker::PhantomData;

use super::{Element, Fragment, HalfElement};
use crate::gpu::gpu_methods;

/// A 16x16 matrix that a wave holds.
#[derive(Clone, Copy)]
pub struct Accumulator<S>(PhantomData<S>);

/// A value for each of the 16 rows of an [`Accumulator`].
#[derive(Clone, Copy)]
pub struct Rows<S>(PhantomData<S>);

impl<S: Copy> Accumulator<S> {
    gpu_methods! { "Accumulator::"
        /// From `element(row, column)`.
        fn from_fn(element: impl Fn(usize, usize) -> S) -> Self;
        /// With every element the same.
        fn splat(value: S) -> Self;
        /// From `source[row * stride + column]`.
        fn load(source: &[S], stride: usize) -> Self;
        /// To `destination[row * stride + column]`.
        fn store{self}(destination: &mut [S], stride: usize);
        /// Calls `visit(row, column, value)` once for each element, in the lane that holds it.
        fn for_each{self}(visit: impl FnMut(usize, usize, S));
        /// Adds `a` times the transpose of `b`: to element `(i, j)`, the dot product of row `i` of
        /// `a` and row `j` of `b`. The order and rounding of float sums are the hardware's.
        fn add_product[T: Element<Sum = S>]{&mut self}(a: Fragment<T>, b: Fragment<T>);
        /// Changes each element.
        fn map[U: Copy]{self}(change: impl Fn(S) -> U) -> Accumulator<U>;
        /// Changes each element to `change(row, column, value)`.
        fn map_indexed[U: Copy]{self}(change: impl Fn(usize, usize, S) -> U) -> Accumulator<U>;
        /// Combines each element with the same one of `other`.
        fn zip[R: Copy, U: Copy]{self}(other: Accumulator<R>, combine: impl Fn(S, R) -> U) -> Accumulator<U>;
        /// Combines each element with its row's value.
        fn zip_rows[R: Copy, U: Copy]{self}(rows: Rows<R>, combine: impl Fn(S, R) -> U) -> Accumulator<U>;
        /// Combines the elements of each row, in an order that is the target's own. `combine` should
        /// be commutative.
        fn reduce_rows{self}(combine: impl Fn(S, S) -> S) -> Rows<S>;
    }
}

impl Accumulator<f32> {
    gpu_methods! { "Accumulator::"
        /// Rounds it to be the operand of another product, without going through memory.
        fn to_fragment[T: HalfElement]{self}() -> Fragment<T>;
    }
}

impl<S: Copy> Rows<S> {
    gpu_methods! { "Rows::"
        /// From `value(row)`.
        fn from_fn(value: impl Fn(usize) -> S) -> Self;
        /// With every value the same.
        fn splat(value: S) -> Self;
        /// Changes each value.
        fn map[U: Copy]{self}(change: impl Fn(S) -> U) -> Rows<U>;
        /// Combines each value with the same row's in `other`.
        fn zip[R: Copy, U: Copy]{self}(other: Rows<R>, combine: impl Fn(S, R) -> U) -> Rows<U>;
        /// Calls `visit(row, value)` once for each row, in one of the lanes.
        fn for_each{self}(visit: impl FnMut(usize, S));
    }
}
