//! The emulators as devices. Work runs to its end before the call returns, so every stream is idle.

mod textures;

use super::image::Images;
use super::linear::Linear;
use super::{DEFAULT_STREAM, Driver, Function, Kind, Launch, Opened, Raw, Transfer, amd};
use crate::device_buffer::ALIGNMENT;
use crate::error::fail;
use crate::grid::Shape;
use crate::{Error, ErrorKind, Properties, Result, Target};
use isowave_emu::{Kernel, Memory, Module, Stats};
use isowave_lean::*;
use std::alloc::{self, Layout};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use textures::Textures;

const CAPACITY: u64 = 8 << 30;
const STAGING_BYTES: usize = 64 * 1024;

/// Changes a launch before it runs.
type Adjust = fn(&mut isowave_emu::Launch<'_>);

struct Emulator {
    adjust: Adjust,
    target: Target,
    sm: Option<u32>,
    memory: Memory,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    kernels: Vec<Kernel>,
    /// Streams, events and graphs. A handle is a position plus one.
    objects: Vec<Object>,
    vacant: Vec<Raw>,
    executed: Stats,
}

impl State {
    fn object(&mut self, handle: Raw) -> &mut Object {
        &mut self.objects[handle.0 - 1]
    }
}

#[derive(Default)]
struct Object {
    /// When an event was recorded.
    time: Option<Instant>,
    /// A graph's work, or what a stream has captured so far.
    work: Option<Vec<Work>>,
}

#[derive(Clone)]
enum Work {
    Launch(Kernel, Shape, u32, Vec<u8>),
    Copy { from: u64, to: u64, bytes: usize },
}

/// The NVIDIA cards that can be emulated, with the KiB of shared memory that a block has on each.
pub(crate) const CARDS: [(u32, usize); 4] = [(75, 64), (80, 163), (89, 99), (90, 227)];

/// The emulator of a target such as `gfx942`, or of an NVIDIA card such as `sm_80`.
pub(crate) fn open(name: &str, adjust: Adjust) -> Option<Opened> {
    let name = if name == "ptx" { "sm_90" } else { name };
    let card = CARDS.iter().find(|card| name == format!("sm_{}", card.0));
    let (target, model, shared_kib) = match card {
        Some(card) => (Target::Ptx, "PTX emulator".to_owned(), card.1),
        None => {
            let target = *Target::ALL
                .iter()
                .find(|target| target.to_string() == name)?;
            (target, format!("{name} emulator"), 64)
        }
    };
    let emulator = Arc::new(Emulator {
        adjust,
        target,
        sm: card.map(|card| card.0),
        memory: Memory::new(CAPACITY),
        state: Mutex::default(),
    });
    let driver: Arc<dyn Driver> = emulator.clone();
    let texels = Linear {
        driver: driver.clone(),
        target,
    };
    let images: Box<dyn Images> = match target {
        Target::Ptx => Box::new(Textures { emulator, texels }),
        _ => Box::new(texels),
    };
    let properties = Properties {
        model,
        architecture: name.to_owned(),
        sm: card.map(|card| card.0),
        target,
        is_emulator: true,
        memory_bytes: CAPACITY as usize,
        multiprocessors: std::thread::available_parallelism().map_or(1, usize::from),
        max_threads_per_multiprocessor: 1024,
        max_shared_bytes: shared_kib * 1024,
    };
    Some(Opened {
        driver,
        images,
        properties,
    })
}

impl Emulator {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn new_handle(&self) -> Raw {
        let mut state = self.state();
        state.vacant.pop().unwrap_or_else(|| {
            state.objects.push(Object::default());
            Raw(state.objects.len())
        })
    }

    fn submit(&self, stream: Raw, work: Work) -> Result<()> {
        if stream != DEFAULT_STREAM
            && let Some(graph) = &mut self.state().object(stream).work
        {
            graph.push(work);
            return Ok(());
        }
        self.run(&work)
    }

    fn run(&self, work: &Work) -> Result<()> {
        match *work {
            Work::Launch(ref kernel, shape, shared, ref params) => {
                let mut launch = isowave_emu::Launch::new(shape.blocks, shape.threads, params)
                    .with_shared(shared);
                launch.check_uniformity = true;
                launch.compute_level = self.sm.unwrap_or(launch.compute_level);
                (self.adjust)(&mut launch);
                let executed = kernel.launch(&self.memory, &launch).map_err(error)?;
                self.state().executed += executed;
                Ok(())
            }
            Work::Copy { from, to, bytes } => in_parts(bytes, &|offset, part| {
                self.memory.read(from + offset as u64, part)?;
                self.memory.write(to + offset as u64, part)
            }),
        }
    }
}

impl Driver for Emulator {
    fn allocate(&self, bytes: usize) -> Result<u64> {
        self.memory.allocate(bytes).map_err(error)
    }

    fn free(&self, address: u64) -> Result<()> {
        self.memory.free(address).map_err(error)
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<*mut u8> {
        // SAFETY: the size is not zero.
        let host = unsafe { alloc::alloc(pinned_layout(bytes)?) };
        if host.is_null() {
            fail!(OutOfMemory, "the host is out of memory");
        }
        Ok(host)
    }

    unsafe fn free_pinned(&self, host: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { alloc::dealloc(host, pinned_layout(bytes)?) };
        Ok(())
    }

    fn zero(&self, _: Raw, address: u64, bytes: usize) -> Result<()> {
        in_parts(bytes, &|offset, zeros| {
            self.memory.write(address + offset as u64, zeros)
        })
    }

    unsafe fn copy(&self, stream: Raw, transfer: Transfer, bytes: usize) -> Result<()> {
        match transfer {
            Transfer::ToDevice { from, to } => in_parts(bytes, &|offset, part| {
                // SAFETY: the part lies within the caller's bytes.
                unsafe { copy_frozen(from.add(offset), part) };
                self.memory.write(to + offset as u64, part)
            }),
            Transfer::ToHost { from, to } => in_parts(bytes, &|offset, part| {
                self.memory.read(from + offset as u64, part)?;
                // SAFETY: the part lies within the caller's bytes.
                unsafe { (to.add(offset)).copy_from_nonoverlapping(part.as_ptr(), part.len()) };
                Ok(())
            }),
            Transfer::OnDevice { from, to } => self.submit(stream, Work::Copy { from, to, bytes }),
        }
    }

    fn load(&self, binary: &[u8], entry: &str) -> Result<Function> {
        let is_for = match binary.starts_with(b"\x7fELF") {
            true => amd::target_of(binary),
            false => Some(Target::Ptx),
        };
        if let Some(other) = is_for.filter(|&other| other != self.target) {
            fail!(NoBinary, "the binary is for {other}, not {}", self.target);
        }
        let module = Module::load(binary).map_err(error)?;
        let kernel = module.kernel(entry).map_err(error)?.clone();
        let kernels = &mut self.state().kernels;
        kernels.push(kernel);
        Ok(Function {
            raw: Raw(kernels.len() - 1),
            shared_limit: u32::MAX.into(),
        })
    }

    unsafe fn launch(&self, stream: Raw, function: &Function, launch: Launch<'_>) -> Result<()> {
        let kernel = self.state().kernels[function.raw.0].clone();
        let (declared, given) = (kernel.params().len(), launch.pieces.len());
        if declared != given {
            fail!(
                Driver,
                "the binary has {declared} parameters, but {given} were passed"
            );
        }
        let mut params = vec![0; kernel.params_size()];
        for (param, piece) in kernel.params().iter().beside(launch.pieces) {
            // SAFETY: the caller promises that each piece has its parameter's size.
            unsafe { copy_frozen(piece.cast(), &mut params[param.offset..][..param.size]) };
        }
        let work = Work::Launch(kernel, launch.shape, launch.dynamic_shared, params);
        self.submit(stream, work)
    }

    /// Each of the host's cores runs one block at a time.
    fn occupancy(&self, _: &Function, _: u32, _: u32) -> Result<usize> {
        Ok(1)
    }

    fn create_stream(&self) -> Result<Raw> {
        Ok(self.new_handle())
    }

    fn create_event(&self, _: bool) -> Result<Raw> {
        Ok(self.new_handle())
    }

    fn destroy(&self, _: Kind, raw: Raw) -> Result<()> {
        let mut state = self.state();
        *state.object(raw) = Object::default();
        state.vacant.push(raw);
        Ok(())
    }

    fn wait(&self, _: Raw) -> Result<()> {
        Ok(())
    }

    fn record(&self, event: Raw, _: Raw) -> Result<()> {
        self.state().object(event).time = Some(Instant::now());
        Ok(())
    }

    fn follow(&self, _: Raw, _: Raw) -> Result<()> {
        Ok(())
    }

    fn wait_for_event(&self, _: Raw) -> Result<()> {
        Ok(())
    }

    fn is_reached(&self, _: Raw) -> Result<bool> {
        Ok(true)
    }

    fn elapsed(&self, start: Raw, end: Raw) -> Result<Duration> {
        let time = |event| self.state().object(event).time.expect("it is reached");
        Ok(time(end).saturating_duration_since(time(start)))
    }

    fn begin_capture(&self, stream: Raw) -> Result<()> {
        self.state().object(stream).work = Some(Vec::new());
        Ok(())
    }

    fn end_capture(&self, stream: Raw) -> Result<Raw> {
        let graph = self.new_handle();
        let mut state = self.state();
        state.object(graph).work = state.object(stream).work.take();
        Ok(graph)
    }

    unsafe fn launch_graph(&self, _: Raw, graph: Raw) -> Result<()> {
        let work = self.state().object(graph).work.clone();
        for work in &work.expect("it is a graph") {
            self.run(work)?;
        }
        Ok(())
    }

    fn take_executed(&self) -> Option<Stats> {
        Some(std::mem::take(&mut self.state().executed))
    }
}

fn pinned_layout(bytes: usize) -> Result<Layout> {
    Layout::from_size_align(bytes, ALIGNMENT)
        .map_err(|reason| Error::new(ErrorKind::OutOfMemory, reason))
}

/// Gives `step` the offset of each part of a copy, and room for it that starts as zeros.
fn in_parts(
    bytes: usize,
    step: &dyn Fn(usize, &mut [u8]) -> isowave_emu::Result<()>,
) -> Result<()> {
    let mut staging = vec![0; bytes.min(STAGING_BYTES)];
    for part in 0..bytes.div_ceil(STAGING_BYTES) {
        let offset = part * STAGING_BYTES;
        step(offset, &mut staging[..STAGING_BYTES.min(bytes - offset)]).map_err(error)?;
    }
    Ok(())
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
