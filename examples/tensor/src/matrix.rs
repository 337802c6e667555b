//! Matrices on a device.

use half::bf16;
use isowave::{Device, DeviceBuffer, Result};

/// A matrix of `bf16` by rows, each padded with zeros to a multiple of 16 bytes.
#[derive(Debug)]
pub struct Matrix {
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    pub(crate) elements: DeviceBuffer<bf16>,
}

impl Matrix {
    /// All zeros.
    pub fn zeros(device: &Device, rows: usize, columns: usize) -> Result<Self> {
        let elements = device.zeros(rows.saturating_mul(columns.next_multiple_of(8)))?;
        Ok(Self {
            rows,
            columns,
            elements,
        })
    }

    /// From `element(row, column)`.
    pub fn from_fn(
        device: &Device,
        rows: usize,
        columns: usize,
        element: impl Fn(usize, usize) -> bf16,
    ) -> Result<Self> {
        let pitch = columns.next_multiple_of(8);
        let padded = (0..rows * pitch).map(|i| match i % pitch {
            column if column < columns => element(i / pitch, column),
            _ => bf16::ZERO,
        });
        let elements = device.upload(&padded.collect::<Vec<_>>())?;
        Ok(Self {
            rows,
            columns,
            elements,
        })
    }

    /// How many elements it is from one row to the next.
    pub fn pitch(&self) -> usize {
        self.columns.next_multiple_of(8)
    }

    /// The padded rows, for other kernels to read.
    pub fn elements(&self) -> &DeviceBuffer<bf16> {
        &self.elements
    }

    /// The padded rows, for other kernels to write. They must leave the padding zero.
    pub fn elements_mut(&mut self) -> &mut DeviceBuffer<bf16> {
        &mut self.elements
    }

    /// The rows, without their padding.
    pub fn to_vec(&self) -> Result<Vec<bf16>> {
        let padded = self.elements.to_vec()?;
        let rows = padded.chunks(self.pitch().max(1));
        Ok(rows.flat_map(|row| &row[..self.columns]).copied().collect())
    }
}
