//! Matrices in shared memory.

use super::{Element, Fragment};
use crate::gpu::gpu_methods;
use crate::{Align16, DeviceCopy};

/// A matrix for shared memory, swizzled so that reading a fragment meets no bank conflict.
///
/// `ROWS` is a multiple of 16. A row takes 32, 64, 128 or a higher power of two bytes, in *chunks*
/// of 16.
#[derive(Clone, Copy)]
#[repr(C, align(1024))]
pub struct Tile<T, const ROWS: usize, const COLUMNS: usize>([[T; COLUMNS]; ROWS]);

impl<T: DeviceCopy, const ROWS: usize, const COLUMNS: usize> Tile<T, ROWS, COLUMNS> {
    gpu_methods! { "Tile::"
        /// One element.
        fn get{&self}(row: usize, column: usize) -> T;
        /// Sets one element.
        fn set{&mut self}(row: usize, column: usize, value: T);
        /// The `N` elements of a row from column `chunk * N` on, to store or to
        /// [copy](crate::pipeline) at once.
        fn chunk_mut[const N: usize]{&mut self}(row: usize, chunk: usize) -> &mut Align16<[T; N]>;
    }
}

impl<T: Element, const ROWS: usize, const COLUMNS: usize> Tile<T, ROWS, COLUMNS> {
    gpu_methods! { "Tile::"
        /// The 16 rows from `16 * down` on, and the `T::DEPTH` columns from `T::DEPTH * across` on.
        /// Both arguments must be uniform in the wave.
        fn fragment{&self}(down: usize, across: usize) -> Fragment<T>;
        /// The transpose of the `T::DEPTH` rows from `T::DEPTH * down` on, and the 16 columns from
        /// `16 * across` on.
        fn fragment_transposed{&self}(down: usize, across: usize) -> Fragment<T>;
    }
}
