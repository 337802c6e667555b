//! Reductions and scans across a block, with threads in order: x fastest, then y, then z.
//!
//! Every thread of the block must reach an operation together, and none may have left the kernel.
//! The block must be whole waves. Each operation has two barriers for shared memory, and uses 32
//! values of it. Values are combined within each wave as [`wave`](super::wave) does, and then the
//! waves' results from first to last.

use super::gpu_functions;
use super::wave::Number;
use crate::DeviceCopy;

gpu_functions! { "block::"
    /// The sum of `value` over the block, in every thread. Integers wrap.
    fn sum[T: Number](value: T) -> T;
    /// The least `value` in the block, in every thread.
    fn min[T: Number](value: T) -> T;
    /// The greatest `value` in the block, in every thread.
    fn max[T: Number](value: T) -> T;
    /// Whether `condition` holds in any thread.
    fn any(condition: bool) -> bool;
    /// Whether `condition` holds in every thread.
    fn all(condition: bool) -> bool;
    /// The `value` of the block's thread number `source`, which must be the same in every thread.
    /// The block may have any size; the kernel panics if it has no such thread.
    fn broadcast[T: DeviceCopy](value: T, source: usize) -> T;
    /// All the block's values combined, in every thread. `combine` must be associative; its first
    /// argument comes from earlier threads than its second. The result counts as uniform only
    /// after a [`broadcast`].
    fn reduce[T: DeviceCopy](value: T, combine: impl Fn(T, T) -> T) -> T;
    /// The values up to and including this thread's, combined as for [`reduce`].
    fn scan[T: DeviceCopy](value: T, combine: impl Fn(T, T) -> T) -> T;
    /// The sum of the values up to and including this thread's.
    fn inclusive_sum[T: Number](value: T) -> T;
    /// The sum of the values before this thread's; zero in the first.
    fn exclusive_sum[T: Number](value: T) -> T;
}
