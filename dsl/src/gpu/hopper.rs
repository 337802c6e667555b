//! What only Hopper (`sm_90a`) has: tensor copies, barriers in memory, products by four warps, and
//! clusters of blocks.
//!
//! These follow the PTX instructions that they name, and the PTX ISA's rules for those are the
//! safety conditions. A *warpgroup* is four warps, the first of which has a `wave::index()` that is a
//! multiple of 4.
#![allow(unsafe_code)]

use super::gpu_only;
use crate::DeviceCopy;
use crate::matrix::{Accumulator, HalfElement, Tile};
pub use crate::tensor_map::TensorMap;

/// An `mbarrier`, for shared memory. It goes through phases, each of which ends when its arrivals,
/// and the bytes that they expect, have all come.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Barrier(u64);

/// Declares what only a kernel may call, and only as the instruction allows.
macro_rules! instructions {
    ($(
        $(#[$doc:meta])*
        fn $name:ident $([$($generics:tt)*])? $({$($this:tt)*})? ($($param:ident: $ty:ty),*)
            $(-> $result:ty)?;
    )+) => {$(
        $(#[$doc])*
        ///
        /// # Panics
        ///
        /// On the host.
        #[track_caller]
        pub unsafe fn $name $(<$($generics)*>)? ($($($this)*,)? $($param: $ty),*) $(-> $result)? {
            $(let _ = $param;)*
            gpu_only(stringify!($name))
        }
    )+};
}

impl Barrier {
    instructions! {
        /// Starts phase 0. A block or cluster barrier must come between this and any other use.
        ///
        /// # Safety
        ///
        /// `arrivals` is from 1 to 2^20 - 1, and the barrier is not yet in use.
        fn init{&mut self}(arrivals: u32);
        /// Counts one arrival, and releases this thread's earlier accesses.
        ///
        /// # Safety
        ///
        /// The barrier is initialised, and its phase still lacks an arrival.
        fn arrive{&self}();
        /// Arrives at the same barrier in the cluster's block of this rank. That is enough to say that
        /// a stage has been read, but it shows another block none of this thread's stores.
        ///
        /// # Safety
        ///
        /// As [`arrive`](Self::arrive), and that block has not ended.
        fn arrive_in{&self}(rank: usize);
        /// Arrives, and makes the phase also wait for so many bytes of tensor copies.
        ///
        /// # Safety
        ///
        /// As [`arrive`](Self::arrive), and a phase expects less than 2^20 bytes.
        fn arrive_expecting{&self}(bytes: usize);
        /// Waits until the phase of this number has ended. Only its parity counts, so at the start a
        /// wait for phase 1 returns at once.
        ///
        /// # Safety
        ///
        /// The barrier is initialised, and is in that phase or the next.
        fn wait{&self}(phase: usize);
    }
}

impl<T: DeviceCopy, const ROWS: usize, const COLUMNS: usize> TensorMap<T, ROWS, COLUMNS> {
    super::gpu_methods! { "TensorMap::"
        /// Makes the copy engine see what the host wrote. A thread calls it before its first load.
        fn acquire{&self}();
    }

    instructions! {
        /// Starts to copy the tile whose first element is at `corner`, a row and a column. Its bytes
        /// count towards the present phase of `done`.
        ///
        /// # Safety
        ///
        /// That phase expects them, the corner is below 2^31, and the block outlasts the copy.
        fn load{&self}(tile: &mut Tile<T, ROWS, COLUMNS>, corner: (usize, usize), done: &Barrier);
        /// The same into each block of the cluster whose rank's bit is set in `ranks`.
        ///
        /// # Safety
        ///
        /// As [`load`](Self::load), for each of those blocks.
        fn load_into_blocks{&self}(
            tile: &mut Tile<T, ROWS, COLUMNS>,
            corner: (usize, usize),
            done: &Barrier,
            ranks: u16
        );
    }
}

instructions! {
    /// `wgmma`: adds `a` times the transpose of `b`, whose tiles stand one below the other, and waits
    /// for the result. Each warp of the warpgroup holds 16 rows of it, as `BLOCKS = 4 * B`
    /// accumulators side by side. `B` is at most 4.
    ///
    /// # Safety
    ///
    /// The whole warpgroup calls it with the same tiles, so none of its threads may have panicked.
    fn add_product[T: HalfElement, const BLOCKS: usize, const B: usize](
        sums: &mut [Accumulator<f32>; BLOCKS],
        a: &Tile<T, 64, 64>,
        b: &[Tile<T, 64, 64>; B]
    );
    /// The same for one tile of `b`, starting from zero.
    ///
    /// # Safety
    ///
    /// As [`add_product`].
    fn product[T: HalfElement](a: &Tile<T, 64, 64>, b: &Tile<T, 64, 64>) -> [Accumulator<f32>; 4];
    /// Rounds `a`, which is laid out like a result, to `T`, and adds its product with `b`. Unlike the
    /// other two, this does not transpose `b`.
    ///
    /// # Safety
    ///
    /// As [`add_product`].
    fn add_rounded_product[T: HalfElement](
        sums: &mut [Accumulator<f32>; 4],
        a: [Accumulator<f32>; 4],
        b: &Tile<T, 64, 64>
    );
    /// Waits for every thread of the cluster, and orders their accesses.
    ///
    /// # Safety
    ///
    /// All the cluster's threads that have not ended call it equally often.
    fn sync_cluster();
    /// `setmaxnreg`: waits until each thread of the warpgroup can have `COUNT` registers.
    ///
    /// # Safety
    ///
    /// The whole warpgroup calls it, with no more registers than that now, and others free enough.
    fn grow_registers[const COUNT: usize]();
    /// `setmaxnreg`: frees all but `COUNT` registers of each thread of the warpgroup.
    ///
    /// # Safety
    ///
    /// The whole warpgroup calls it, with no fewer registers than that now.
    fn shrink_registers[const COUNT: usize]();
}

super::gpu_functions! { "hopper::"
    /// This block's place in its cluster, whose size `#[kernel(cluster = N)]` states.
    fn cluster_rank() -> usize;
    /// Makes this thread's stores and finished [copies](crate::pipeline) to shared memory visible to
    /// the products of this module, after a barrier.
    fn publish_to_tensor_units();
}
