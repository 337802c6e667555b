//! Recognises a binary's format and hands it to its emulator.

use crate::{Error, ErrorKind, Kernel, Result};
use isowave_lean::*;

/// The kernels of one binary, decoded and ready to launch.
#[derive(Clone, Debug)]
pub struct Module {
    kernels: Vec<Kernel>,
}

impl Module {
    /// Loads PTX text, with or without a closing NUL, or an AMD code object.
    pub fn load(bytes: &[u8]) -> Result<Self> {
        let kernels = if bytes.starts_with(b"\x7fELF") {
            crate::amdgpu::load(bytes)?
        } else {
            crate::ptx::load(bytes)?
        };
        Ok(Self { kernels })
    }

    /// Every entry point, in the binary's order.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// The entry point called `name`.
    pub fn kernel(&self, name: &str) -> Result<&Kernel> {
        let found = self.kernels.iter().find(|kernel| kernel.name() == name);
        found.ok_or_else(|| {
            let message = format!("the module has no kernel `{name}`, only {:?}", self.kernels);
            Error::new(ErrorKind::KernelNotFound, message)
        })
    }
}
