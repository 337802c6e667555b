//! Counts the accesses whose address space was not inferred.

use anyhow::{Context, Result};
use isowave::{Device, Kernel};

/// In the kernel's binary for this device, and the functions that it calls.
pub(crate) fn flat_accesses(kernel: &Kernel, device: &Device) -> Result<usize> {
    let binary = kernel.binary(device.target()).context("no binary")?;
    let module = isowave_emu::Module::load(binary)?;
    Ok(module.kernels().iter().map(|k| k.flat_accesses()).sum())
}
