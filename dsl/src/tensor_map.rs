//! Describes a matrix to Hopper's copy engine.

use crate::argument::Region;
use crate::device_buffer::element_size;
use crate::error::fail;
use crate::sealed::Sealed;
use crate::session::Use;
use crate::{BufferArg, Device, DeviceBuffer, DeviceCopy, Error, ErrorKind, Result};
use isowave_emu::tensor_map::TensorMap as Description;
use std::marker::PhantomData;

/// A matrix in global memory, from which a kernel copies tiles of `ROWS` by `COLUMNS`.
///
/// A kernel takes it by `&`, and the host passes the result of [`Device::tensor_map`].
#[repr(C, align(64))]
pub struct TensorMap<T, const ROWS: usize, const COLUMNS: usize>([u64; 16], PhantomData<T>);

/// The host's side of a [`TensorMap`]. It borrows the matrix, which no launch can then write.
#[derive(Debug)]
pub struct TensorMapBuffer<'a, T, const ROWS: usize, const COLUMNS: usize> {
    bytes: DeviceBuffer<u8>,
    matrix: [Use; 1],
    #[cfg(feature = "cudarc")]
    readers: crate::interop::Readers<'a>,
    element: PhantomData<&'a [T]>,
}

impl<T, const R: usize, const C: usize> Sealed for TensorMapBuffer<'_, T, R, C> {}
impl<T, const R: usize, const C: usize> BufferArg<TensorMap<T, R, C>>
    for TensorMapBuffer<'_, T, R, C>
{
    fn region(&self) -> Region<'_> {
        Region {
            behind: &self.matrix,
            #[cfg(feature = "cudarc")]
            guard: self.readers.guard(),
            ..self.bytes.region()
        }
    }
}

impl Device {
    /// Describes `matrix` as `rows` by `columns`, with `row_stride` elements from one row to the
    /// next. What a tile has outside that reads as zero.
    ///
    /// A tile's row must take 32, 64 or 128 bytes, and it has at most 256 rows. The matrix and its
    /// rows must start at multiples of 16 bytes. Any device makes one, but only Hopper can use it.
    pub fn tensor_map<'a, T: DeviceCopy, const ROWS: usize, const COLUMNS: usize>(
        &self,
        matrix: &'a impl BufferArg<T>,
        rows: usize,
        columns: usize,
        row_stride: usize,
    ) -> Result<TensorMapBuffer<'a, T, ROWS, COLUMNS>> {
        let (region, element) = (matrix.region(), element_size::<T>());
        region.check_on(self, format_args!("the matrix"))?;
        let len = region.bytes / element;
        let needed = (rows.saturating_sub(1).saturating_mul(row_stride)).saturating_add(columns);
        if columns > row_stride || needed > len {
            fail!(
                Length,
                "{rows} rows of {columns}, with a stride of {row_stride}, do not fit {len} elements"
            );
        }
        let description = Description {
            address: region.address,
            element_bytes: element as u64,
            size: [columns as u64, rows as u64],
            row_bytes: row_stride.saturating_mul(element) as u64,
            box_size: [COLUMNS as u64, ROWS as u64],
            swizzle_bytes: (COLUMNS * element) as u64,
        };
        // The emulator's checks are the driver's, so every device refuses the same.
        let emulated = description.encode();
        let emulated = emulated.map_err(|reason| Error::new(ErrorKind::Length, reason))?;
        let native = match self.properties().sm {
            Some(90..) => self.session().driver.encode_tensor_map(&description)?,
            _ => None,
        };
        Ok(TensorMapBuffer {
            bytes: self.upload(&native.unwrap_or(emulated))?,
            matrix: [region.used],
            #[cfg(feature = "cudarc")]
            readers: crate::interop::Readers::of(&region),
            element: PhantomData,
        })
    }
}
