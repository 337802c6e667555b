//! The emulators as devices. A launch runs to its end before it returns.

mod image;
mod rdna;

use super::{Driver, Function, Launch, Properties};
use crate::error::fail;
use crate::{Error, ErrorKind, Result, Target};
use isowave_emu::{Kernel, Memory, Module, Stats};
use std::time::{Duration, Instant};

const CAPACITY: u64 = 8 << 30;
const STAGING_BYTES: usize = 64 * 1024;

struct Emulator {
    target: Target,
    memory: Memory,
    kernels: Vec<Kernel>,
    /// Holds a launch's parameters, or part of a copy.
    staging: Vec<u8>,
    executed: Stats,
    timer: Instant,
}

pub(crate) fn open(target: Target) -> (Box<dyn Driver>, Properties) {
    // The limits are those of an H100 and of a Radeon RX 7900.
    let (model, max_shared_bytes) = match target {
        Target::Ptx => ("PTX emulator", 227 * 1024),
        Target::Gfx1100 => ("gfx1100 emulator", 64 * 1024),
        Target::Gfx942 => ("gfx942 emulator", 64 * 1024),
        Target::Gfx1201 => ("gfx1201 emulator", 64 * 1024),
    };
    let driver = Emulator {
        target,
        memory: Memory::new(CAPACITY),
        kernels: Vec::new(),
        staging: vec![0; STAGING_BYTES],
        executed: Stats::default(),
        timer: Instant::now(),
    };
    let properties = Properties {
        model: model.to_owned(),
        target,
        emulated: true,
        max_shared_bytes,
    };
    (Box::new(driver), properties)
}

impl Driver for Emulator {
    fn allocate(&mut self, bytes: usize) -> Result<u64> {
        self.memory.allocate(bytes).map_err(error)
    }

    fn free(&mut self, address: u64) -> Result<()> {
        self.memory.free(address).map_err(error)
    }

    fn zero(&mut self, address: u64, bytes: usize) -> Result<()> {
        self.staging[..bytes.min(STAGING_BYTES)].fill(0);
        for (offset, len) in parts(bytes) {
            let zeros = &self.staging[..len];
            (self.memory.write(address + offset as u64, zeros)).map_err(error)?;
        }
        Ok(())
    }

    unsafe fn write(&mut self, address: u64, host: *const u8, bytes: usize) -> Result<()> {
        for (offset, len) in parts(bytes) {
            let part = &mut self.staging[..len];
            // SAFETY: the part lies within the caller's bytes.
            unsafe { copy_frozen(host.add(offset), part) };
            (self.memory.write(address + offset as u64, part)).map_err(error)?;
        }
        Ok(())
    }

    unsafe fn read(&mut self, address: u64, host: *mut u8, bytes: usize) -> Result<()> {
        for (offset, len) in parts(bytes) {
            let part = &mut self.staging[..len];
            (self.memory.read(address + offset as u64, part)).map_err(error)?;
            // SAFETY: the part lies within the caller's bytes.
            unsafe {
                host.add(offset)
                    .copy_from_nonoverlapping(part.as_ptr(), len)
            };
        }
        Ok(())
    }

    fn load(&mut self, binary: &[u8], entry: &str) -> Result<Function> {
        let module = Module::load(binary).map_err(error)?;
        let kernel = module.kernel(entry).map_err(error)?;
        let room = self.staging.len().max(kernel.params_size());
        self.staging.resize(room, 0);
        self.kernels.push(kernel.clone());
        Ok(Function(self.kernels.len() - 1))
    }

    unsafe fn launch(&mut self, function: Function, launch: Launch<'_>) -> Result<()> {
        let kernel = &self.kernels[function.0];
        let (declared, given) = (kernel.params().len(), launch.pieces.len());
        if declared != given {
            fail!(
                Driver,
                "the binary has {declared} parameters, but {given} were passed"
            );
        }
        let params = &mut self.staging[..kernel.params_size()];
        for (param, piece) in kernel.params().iter().zip(launch.pieces) {
            // SAFETY: the caller promises that each piece has its parameter's size.
            unsafe { copy_frozen(piece.cast(), &mut params[param.offset..][..param.size]) };
        }
        let shape = launch.shape;
        let mut launch = isowave_emu::Launch::new(shape.blocks, shape.threads, params)
            .with_shared(launch.dynamic_shared);
        launch.check_uniformity = true;
        self.executed += kernel.launch(&self.memory, &launch).map_err(error)?;
        Ok(())
    }

    fn is_synchronous(&self) -> bool {
        true
    }

    fn wait(&mut self) -> Result<()> {
        Ok(())
    }

    fn start_timer(&mut self) -> Result<()> {
        self.timer = Instant::now();
        Ok(())
    }

    fn stop_timer(&mut self) -> Result<Duration> {
        Ok(self.timer.elapsed())
    }

    fn take_executed(&mut self) -> Option<Stats> {
        Some(std::mem::take(&mut self.executed))
    }
}

/// The offset and length of each part of a copy through the staging area.
fn parts(bytes: usize) -> impl Iterator<Item = (usize, usize)> {
    let offsets = (0..bytes).step_by(STAGING_BYTES);
    offsets.map(move |offset| (offset, STAGING_BYTES.min(bytes - offset)))
}

/// Copies bytes that may include padding, and leaves every one of them initialised.
///
/// # Safety
/// `source` must be readable for the length of `target`.
unsafe fn copy_frozen(source: *const u8, target: &mut [u8]) {
    let (pointer, len) = (target.as_mut_ptr(), target.len());
    // SAFETY: the caller's promise. Code that the compiler cannot see into then gets the pointer,
    // and may have written any of the bytes, so from there on they count as initialised.
    unsafe {
        pointer.copy_from_nonoverlapping(source, len);
        std::arch::asm!("/* {} */", in(reg) pointer, options(nostack, preserves_flags));
    }
}

fn error(error: isowave_emu::Error) -> Error {
    use isowave_emu::ErrorKind as Kind;
    let kind = match error.kind() {
        Kind::OutOfMemory => ErrorKind::OutOfMemory,
        Kind::InvalidModule | Kind::KernelNotFound | Kind::InvalidLaunch => ErrorKind::Driver,
        _ => ErrorKind::Fault,
    };
    Error::new(kind, error)
}
