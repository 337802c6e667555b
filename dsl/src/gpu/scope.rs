//! Atomics and fences at a chosen scope. On the host every scope is the whole system.

use super::{AtomicF32, AtomicF64, buffer};
use std::sync::atomic::{
    AtomicI32, AtomicI64, AtomicIsize, AtomicU32, AtomicU64, AtomicUsize, Ordering, fence,
};

/// The threads with which an atomic or a fence synchronises.
///
/// `core`'s own methods and fences have [`Device`](Self::Device) scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scope {
    /// The threads of this block.
    Block,
    /// The threads of this device.
    Device,
    /// Those, the host's and other devices'.
    System,
}

impl Scope {
    /// `cell`, for operations at this scope: `Scope::Block.atomic(&hits).fetch_add(1, Relaxed)`.
    pub fn atomic<A>(self, cell: &A) -> Scoped<'_, A> {
        Scoped(Some(cell))
    }

    /// [`fence`] at this scope.
    ///
    /// # Panics
    ///
    /// If `order` is `Relaxed`.
    #[inline]
    pub fn fence(self, order: Ordering) {
        fence(order);
    }
}

/// An atomic `A` together with a [`Scope`], from [`Scope::atomic`].
#[derive(Debug)]
pub struct Scoped<'a, A>(Option<&'a A>);

/// Not a function with a closure, of which every user's build would check two hundred.
macro_rules! cell {
    ($handle:ident) => {
        $handle.0.unwrap_or(&Default::default())
    };
}

/// Gives a wrapper of an `Option<&A>` the methods of each atomic `A`. Without a cell they see zero.
macro_rules! handle {
    ($($handle:ident)::+) => {
        impl<A> Clone for $($handle)::+<'_, A> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<A> Copy for $($handle)::+<'_, A> {}

        handle!(@integer $($handle)::+<'_, AtomicU32>, u32);
        handle!(@integer $($handle)::+<'_, AtomicI32>, i32);
        handle!(@integer $($handle)::+<'_, AtomicU64>, u64);
        handle!(@integer $($handle)::+<'_, AtomicI64>, i64);
        handle!(@integer $($handle)::+<'_, AtomicUsize>, usize);
        handle!(@integer $($handle)::+<'_, AtomicIsize>, isize);
        handle!(@number $($handle)::+<'_, AtomicF32>, f32);
        handle!(@number $($handle)::+<'_, AtomicF64>, f64);

        impl $($handle)::+<'_, AtomicU32> {
            /// Adds 1, or stores 0 if the value is at least `limit`. Returns the previous value.
            #[inline]
            pub fn fetch_inc(self, limit: u32, order: Ordering) -> u32 {
                let next = |old| if old >= limit { 0 } else { old + 1 };
                cell!(self).update(order, Ordering::Relaxed, next)
            }

            /// Subtracts 1, or stores `limit` if the value is 0 or above `limit`. Returns the
            /// previous value.
            #[inline]
            pub fn fetch_dec(self, limit: u32, order: Ordering) -> u32 {
                let next = |old| if old == 0 || old > limit { limit } else { old - 1 };
                cell!(self).update(order, Ordering::Relaxed, next)
            }
        }
    };
    (@integer $handle:ty, $t:ty) => {
        handle!(@number $handle, $t);
        handle!(@modify $handle, $t, fetch_and fetch_nand fetch_or fetch_xor);
    };
    (@number $handle:ty, $t:ty) => {
        impl $handle {
            /// As the atomic's own `load`.
            #[inline]
            pub fn load(self, order: Ordering) -> $t {
                cell!(self).load(order)
            }

            /// As the atomic's own `store`.
            #[inline]
            pub fn store(self, value: $t, order: Ordering) {
                cell!(self).store(value, order);
            }

            /// As the atomic's own `compare_exchange`.
            #[inline]
            pub fn compare_exchange(
                self,
                current: $t,
                new: $t,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$t, $t> {
                cell!(self).compare_exchange(current, new, success, failure)
            }

            /// As the atomic's own `fetch_update`.
            pub fn fetch_update(
                self,
                set: Ordering,
                fetch: Ordering,
                change: impl FnMut($t) -> Option<$t>,
            ) -> Result<$t, $t> {
                cell!(self).fetch_update(set, fetch, change)
            }
        }

        handle!(@modify $handle, $t, swap fetch_add fetch_sub fetch_min fetch_max);
    };
    (@modify $handle:ty, $t:ty, $($method:ident)+) => {
        impl $handle {$(
            #[doc = concat!("As the atomic's own `", stringify!($method), "`.")]
            #[inline]
            pub fn $method(self, value: $t, order: Ordering) -> $t {
                cell!(self).$method(value, order)
            }
        )+}
    };
}

handle!(Scoped);
handle!(buffer::Atomic);
