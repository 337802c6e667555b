//! Runs a binary on a workload in an emulator.

use crate::{Arg, Workload};
use anyhow::{Result, ensure};
use isowave_emu::{Kernel, Launch, Memory, Module, Stats};

/// An instruction set that has an emulator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isa {
    Ptx,
    Gfx1100,
    Gfx942,
    Gfx1201,
}

impl Isa {
    pub const ALL: [Isa; 4] = [Isa::Ptx, Isa::Gfx1100, Isa::Gfx942, Isa::Gfx1201];
    pub const AMD: [Isa; 3] = [Isa::Gfx1100, Isa::Gfx942, Isa::Gfx1201];

    /// `ptx`, or the chip as LLVM calls it.
    pub fn name(self) -> &'static str {
        self.extension().trim_end_matches(".hsaco")
    }

    /// What follows the kernel's name in a binary's file name.
    pub fn extension(self) -> &'static str {
        match self {
            Isa::Ptx => "ptx",
            Isa::Gfx1100 => "gfx1100.hsaco",
            Isa::Gfx942 => "gfx942.hsaco",
            Isa::Gfx1201 => "gfx1201.hsaco",
        }
    }
}

/// A kernel with its arguments in emulated memory.
pub struct Emulation<'a> {
    workload: &'a Workload,
    kernel: Kernel,
    memory: Memory,
    params: Vec<u8>,
    addresses: Vec<u64>,
}

impl<'a> Emulation<'a> {
    /// Loads the entry point `name` of `binary`, and uploads the workload's buffers.
    pub fn new(binary: &[u8], name: &str, workload: &'a Workload) -> Result<Self> {
        let kernel = Module::load(binary)?.kernel(name)?.clone();
        let memory = Memory::new(u64::from(u32::MAX));
        let (mut params, mut addresses) = (vec![0; kernel.params_size()], Vec::new());
        let (takes, given) = (kernel.params().len(), workload.args.len());
        ensure!(takes == given, "{name} has {takes} parameters, not {given}");
        for (param, arg) in kernel.params().iter().zip(&workload.args) {
            let piece = match arg {
                Arg::Buffer(bytes) => {
                    let address = memory.allocate(bytes.len())?;
                    memory.write(address, bytes)?;
                    addresses.push(address);
                    &address.to_le_bytes()
                }
                scalar => scalar.bytes(),
            };
            ensure!(piece.len() == param.size, "{param:?} has the wrong size");
            params[param.offset..][..param.size].copy_from_slice(piece);
        }
        Ok(Self {
            workload,
            kernel,
            memory,
            params,
            addresses,
        })
    }

    /// Runs the kernel once, on one host thread.
    pub fn run(&self) -> Result<Stats> {
        self.launch(false)
    }

    /// Runs an AMD kernel once, and sums the cycles that each wave would take running alone.
    pub fn cycles(&self) -> Result<u64> {
        Ok(self.launch(true)?.cycles)
    }

    fn launch(&self, count_cycles: bool) -> Result<Stats> {
        let mut launch = Launch::new(self.workload.blocks, self.workload.threads, &self.params);
        launch.workers = Some(1);
        launch.count_cycles = count_cycles;
        // A wrong branch should fail a test, not hang it.
        launch.instruction_limit = Some(10_000_000);
        Ok(self.kernel.launch(&self.memory, &launch)?)
    }

    /// The arguments as they are now.
    pub fn args(&self) -> Result<Vec<Arg>> {
        let mut args = self.workload.args.clone();
        let buffers = args.iter_mut().filter_map(|arg| match arg {
            Arg::Buffer(bytes) => Some(bytes),
            _ => None,
        });
        for (bytes, &address) in buffers.zip(&self.addresses) {
            self.memory.read(address, bytes)?;
        }
        Ok(args)
    }
}
