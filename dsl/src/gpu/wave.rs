//! Operations across a wave: a warp or wavefront of consecutive threads, x fastest.
//!
//! Every lane of the wave must reach an operation together. A kernel that uses one can only be
//! launched with blocks of whole waves.

use super::gpu_functions;

/// The smallest [`size`] on any target.
pub const MIN_SIZE: usize = 32;
/// The largest [`size`] on any target.
pub const MAX_SIZE: usize = 64;

/// A number that a wave can sum and compare. The trait is sealed.
pub trait Number: Copy + sealed::Sealed {}

mod sealed {
    pub trait Sealed {}
}

macro_rules! numbers {
    ($($number:ty),+) => {$(
        impl sealed::Sealed for $number {}
        impl Number for $number {}
    )+};
}
numbers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64);

gpu_functions! { "wave::"
    /// The number of lanes in a wave, which is a constant on each target.
    fn size() -> usize;
    /// This thread's place in its wave.
    fn lane() -> usize;
    /// This wave's place in its block.
    fn index() -> usize;
    /// The `value` of the lane `source % size()`.
    fn shuffle[T: Copy](value: T, source: usize) -> T;
    /// The `value` of the lane `(lane() ^ mask) % size()`.
    fn shuffle_xor[T: Copy](value: T, mask: usize) -> T;
    /// The `value` of the lane `lane() - delta`, or this lane's own if there is none.
    fn shuffle_up[T: Copy](value: T, delta: usize) -> T;
    /// The `value` of the lane `lane() + delta`, or this lane's own if there is none.
    fn shuffle_down[T: Copy](value: T, delta: usize) -> T;
    /// The `value` of the first lane.
    fn first[T: Copy](value: T) -> T;
    /// The sum of `value` over the wave, in every lane. Integers wrap.
    fn sum[T: Number](value: T) -> T;
    /// The least `value` in the wave, in every lane.
    fn min[T: Number](value: T) -> T;
    /// The greatest `value` in the wave, in every lane.
    fn max[T: Number](value: T) -> T;
    /// The sum of `value` over each aligned group of `N` lanes, where `N` is a power of two up to
    /// [`MIN_SIZE`]. In a kernel or a `#[device]` function, write `sum_lanes::<8>(value)`.
    fn sum_lanes[const N: usize, T: Number](value: T) -> T;
    /// All the wave's values combined, in every lane: first neighbours, then neighbouring pairs,
    /// and so on. `combine` must be associative; its first argument comes from the earlier lanes.
    fn reduce[T: Copy](value: T, combine: impl Fn(T, T) -> T) -> T;
    /// The values up to and including this lane's, combined. Within each row of 16 lanes that is
    /// with the lane 1 before, then with the result 2, 4 and 8 before. Odd rows then take in the row
    /// before, and lanes from 32 up all those below. `combine` is as for [`reduce`].
    fn scan[T: Copy](value: T, combine: impl Fn(T, T) -> T) -> T;
    /// The sum of the values up to and including this lane's, in the order of [`scan`].
    fn inclusive_sum[T: Number](value: T) -> T;
    /// The sum of the values before this lane's; zero in the first.
    fn exclusive_sum[T: Number](value: T) -> T;
    /// Whether `condition` holds in any lane.
    fn any(condition: bool) -> bool;
    /// Whether `condition` holds in every lane.
    fn all(condition: bool) -> bool;
    /// A mask with bit `n` set where `condition` holds in lane `n`.
    fn ballot(condition: bool) -> u64;
}

/// Operations among the lanes that happen to run together, which divergent code may use.
///
/// Lanes that take the same branches usually do run together, but no target promises it, and each
/// call finds its own group. Write code that is right for any grouping. The results do not count
/// as uniform.
pub mod active {
    use super::{Number, gpu_functions};

    gpu_functions! { "wave::active::"
        /// The `value` of the group's first lane.
        fn first[T: Copy](value: T) -> T;
        /// The sum of `value` over the group, in each of its lanes. Integers wrap.
        fn sum[T: Number](value: T) -> T;
        /// The least `value` in the group, in each of its lanes.
        fn min[T: Number](value: T) -> T;
        /// The greatest `value` in the group, in each of its lanes.
        fn max[T: Number](value: T) -> T;
        /// Whether `condition` holds in any lane of the group.
        fn any(condition: bool) -> bool;
        /// Whether `condition` holds in every lane of the group.
        fn all(condition: bool) -> bool;
        /// A mask with bit `n` set where lane `n` is in the group and `condition` holds in it.
        fn ballot(condition: bool) -> u64;
    }
}
