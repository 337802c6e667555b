//! `c = activation(scale * a * transpose(b) + bias)` in `bf16`, with sums in `f32`, for any sizes.
#![allow(unsafe_code, reason = "Hopper's instructions are unsafe")]

pub mod epilogue;
pub mod hopper;
pub mod portable;

use isowave::Result;
use isowave::prelude::*;

use crate::Matrix;
use epilogue::output::Epilogue;

/// Which kernel multiplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Path {
    /// Fragments and staged copies, on any target.
    Portable,
    /// Tensor copies and warpgroup products, on `sm_90` alone.
    Hopper,
}

impl Path {
    /// Those that the device can run, the fastest last.
    pub fn all_for(device: &Device) -> &'static [Path] {
        match device.properties().architecture.as_str() {
            "sm_90" => &[Path::Portable, Path::Hopper],
            _ => &[Path::Portable],
        }
    }
}

/// One product, with what is fused into it.
#[derive(Clone, Copy, Debug)]
pub struct Gemm<'a> {
    /// M by K.
    pub a: &'a Matrix,
    /// N by K.
    pub b: &'a Matrix,
    /// One for each of the N columns.
    pub bias: &'a DeviceBuffer<f32>,
    pub scale: f32,
    /// Whether negative results become 0.
    pub relu: bool,
}

impl Gemm<'_> {
    /// Launches it, to fill `c`.
    ///
    /// # Panics
    ///
    /// If the sizes do not agree.
    pub fn launch(&self, device: &Device, path: Path, c: &mut Matrix) -> Result<()> {
        let Gemm { a, b, bias, .. } = *self;
        let (m, n, k) = (a.rows, b.rows, a.columns);
        assert_eq!((b.columns, bias.len(), c.rows, c.columns), (k, n, m, n));
        let epilogue = Epilogue {
            rows: m,
            columns: n,
            scale: self.scale,
            floor: if self.relu { 0.0 } else { f32::NEG_INFINITY },
        };
        let out = c.elements.cast_mut()?;
        // A tensor map cannot be empty.
        if path == Path::Portable || m * n * k == 0 {
            let blocks = (n.div_ceil(portable::SIDE), m.div_ceil(portable::SIDE));
            let (grid, pitch) = (Grid::new(blocks, 128), a.pitch() / 8);
            let (a, b) = (a.elements.cast()?, b.elements.cast()?);
            return portable::gemm::launch(device, grid, a, b, pitch, bias, epilogue, out);
        }
        let a = device.tensor_map(&a.elements, m, k, a.pitch())?;
        let b = device.tensor_map(&b.elements, n, k, b.pitch())?;
        let squares = m.div_ceil(hopper::SIDE) * n.div_ceil(hopper::SIDE);
        let clusters = squares.min(device.properties().multiprocessors.div_ceil(2));
        let (grid, stages) = (Grid::new(2 * clusters, 384), Shared::len(hopper::STAGES));
        // SAFETY: there are as many stages as the kernel needs.
        unsafe {
            hopper::gemm_hopper::launch(
                device, grid, &a, &b, k, stages, stages, bias, epilogue, out,
            )
        }
    }
}
