//! `c = activation(scale * a * transpose(b) + bias)` in `bf16`, with sums in `f32`, for any sizes.
#![allow(unsafe_code, reason = "Hopper's instructions are unsafe")]

pub mod epilogue;
pub mod hopper;
pub mod portable;

use half::bf16;
use isowave::prelude::*;
use isowave::{Result, TensorMapBuffer};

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

impl<'a> Gemm<'a> {
    /// Launches it once, to fill `c`.
    ///
    /// # Panics
    ///
    /// If the sizes do not agree, or one is 2^31 or more.
    pub fn launch(&self, device: &'a Device, path: Path, c: &mut Matrix) -> Result<()> {
        self.plan(device, path)?.launch(c)
    }

    /// Does what all its launches have in common.
    pub fn plan(&self, device: &'a Device, path: Path) -> Result<Plan<'a>> {
        let map = |of: &'a Matrix| device.tensor_map(&of.elements, of.rows, of.columns, of.pitch());
        // A tensor map cannot be empty.
        let is_empty = self.a.elements.is_empty() || self.b.elements.is_empty();
        let maps = match path {
            Path::Hopper if !is_empty => Some([map(self.a)?, map(self.b)?]),
            _ => None,
        };
        let gemm = *self;
        Ok(Plan { gemm, device, maps })
    }
}

/// A product that is ready to be launched many times.
#[derive(Debug)]
pub struct Plan<'a> {
    gemm: Gemm<'a>,
    device: &'a Device,
    /// Of `a` and `b`, for Hopper.
    maps: Option<[TensorMapBuffer<'a, bf16, 64, 64>; 2]>,
}

impl Plan<'_> {
    /// As [`Gemm::launch`].
    pub fn launch(&self, c: &mut Matrix) -> Result<()> {
        let (device, Gemm { a, b, bias, .. }) = (self.device, self.gemm);
        let (m, n, k) = (a.rows, b.rows, a.columns);
        assert_eq!((b.columns, bias.len(), c.rows, c.columns), (k, n, m, n));
        assert!(m.max(n).max(k) < 1 << 31, "a size is 2^31 or more");
        let epilogue = Epilogue {
            rows: m as u32,
            columns: n as u32,
            scale: self.gemm.scale,
            floor: if self.gemm.relu {
                0.0
            } else {
                f32::NEG_INFINITY
            },
        };
        let out = c.elements.cast_mut()?;
        let Some([a, b]) = &self.maps else {
            let blocks = (n.div_ceil(portable::SIDE), m.div_ceil(portable::SIDE));
            let (grid, pitch) = (Grid::new(blocks, 128), a.pitch() as u32 / 8);
            let (a, b) = (a.elements.cast()?, b.elements.cast()?);
            return portable::gemm::launch(device, grid, a, b, pitch, bias, epilogue, out);
        };
        let squares = m.div_ceil(hopper::SIDE as usize) * n.div_ceil(hopper::SIDE as usize);
        let clusters = squares.min(device.properties().multiprocessors.div_ceil(2));
        let (grid, stages) = (Grid::new(2 * clusters, 384), Shared::len(hopper::STAGES));
        // SAFETY: there are as many stages as the kernel needs.
        unsafe {
            hopper::gemm_hopper::launch(
                device, grid, a, b, k as u32, stages, stages, bias, epilogue, out,
            )
        }
    }
}
