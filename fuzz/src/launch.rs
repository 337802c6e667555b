//! Runs a compiled program on an emulator or a card, through the runtime as a generated launcher would.
#![allow(unsafe_code)]

use crate::data;
use crate::oracle::Results;
use crate::program::{OUT_WORDS, Program};
use isowave::__private::{self as private, Arg, Descriptor, Param, ParamKind, Proved, Site};
use isowave::{AddressMode, Device, DeviceBuffer, Filter, Grid, Image2D, Kernel, Result};
use isowave_lower::inspect::Compiled;
use isowave_lower::pipeline::{Binary, Target};

const INSTRUCTION_LIMIT: u64 = 20_000_000;

pub enum Run {
    Finished {
        threads: Vec<Results>,
        tally: [u32; 2],
    },
    Panicked {
        thread: usize,
        line: u32,
    },
}

/// A kernel on a device of its own, with the data that no launch changes.
pub struct Loaded<'a> {
    program: &'a Program,
    kernel: &'static Kernel,
    device: Device,
    source: DeviceBuffer<u32>,
    pairs: DeviceBuffer<[i16; 2]>,
    pictures: Vec<Image2D<f32>>,
}

pub fn runtime_target(target: Target) -> isowave::Target {
    match target {
        Target::Ptx => isowave::Target::Ptx,
        Target::Gfx1100 => isowave::Target::Gfx1100,
        Target::Gfx942 => isowave::Target::Gfx942,
        Target::Gfx1201 => isowave::Target::Gfx1201,
    }
}

/// The runtime wants its kernels to be constants. These are kept only for as long as their device.
///
/// # Safety
///
/// The result must not be used once `value` is dropped.
unsafe fn forever<T: ?Sized>(value: &T) -> &'static T {
    // SAFETY: the caller's promise.
    unsafe { &*std::ptr::from_ref(value) }
}

/// Gives `work` one of the binaries of `compiled`, ready to launch. If `proved`, the launches that
/// pass its test run the second binary.
pub fn with_loaded<R>(
    program: &Program,
    compiled: &Compiled,
    binary: &Binary,
    proved: bool,
    on_card: bool,
    work: impl FnOnce(&Loaded<'_>) -> R,
) -> Result<R> {
    let target = runtime_target(binary.target);
    let params = compiled.params.iter().map(|param| Param {
        name: "parameter",
        kind: match param.kind {
            isowave_front::ParamKind::Value => ParamKind::Value,
            _ => ParamKind::Slice,
        },
        size: param.size as usize,
        align: param.align as usize,
    });
    let params: Vec<_> = params.collect();
    let panics = compiled.panics.iter().map(|site| Site {
        file: "program.rs",
        line: site.line,
        message: "",
        values: &[],
    });
    let panics: Vec<_> = panics.collect();
    let (binaries, second, kernel);
    // SAFETY: only `loaded` keeps these references, and it is dropped first, with its device.
    let kernel = unsafe {
        binaries = [(target, forever(&binary.bytes[..]))];
        second = Vec::from_iter(
            binary
                .proved
                .iter()
                .filter(|_| proved)
                .map(|second| Proved {
                    target,
                    binary: forever(&second.bytes[..]),
                    precondition: forever(&second.precondition[..]),
                }),
        );
        kernel = Kernel::new(Descriptor {
            name: forever(&*compiled.name),
            binaries: forever(&binaries),
            proved: forever(&second[..]),
            params: forever(&params[..]),
            static_shared: binary.shared_bytes,
            uses_waves: binary.uses_waves,
            panics: forever(if binary.can_panic { &panics[..] } else { &[] }),
            ..Descriptor::EMPTY
        });
        forever(&kernel)
    };
    let device = match on_card {
        true => Device::best()?,
        false => private::open_emulator(target, |launch| {
            (launch.workers, launch.instruction_limit) = (Some(1), Some(INSTRUCTION_LIMIT));
            (launch.check_uniformity, launch.check_memory) = (true, true);
        }),
    };
    let picture = |number| {
        let texels: [_; 16] = std::array::from_fn(|index| data::texel(number, index));
        device.upload_image((4, 4), &texels)
    };
    let loaded = Loaded {
        program,
        kernel,
        source: device.upload(&data::source())?,
        pairs: device.upload(&data::PAIRS)?,
        pictures: (0..3).map(picture).collect::<Result<_>>()?,
        device,
    };
    Ok(work(&loaded))
}

impl Loaded<'_> {
    /// Runs a thread for each of these rows of the inputs.
    pub fn launch(&self, rows: &[usize]) -> Result<Run> {
        let block = rows.len().min(self.program.block());
        self.run(rows, block).or_else(|error| match error.panic() {
            Some(panic) => Ok(Run::Panicked {
                thread: panic.block.x * block + panic.thread.x,
                line: panic.line,
            }),
            None => Err(error),
        })
    }

    fn run(&self, rows: &[usize], block: usize) -> Result<Run> {
        let (device, inputs, threads) = (&self.device, &self.program.inputs, rows.len());
        let words: Vec<_> = rows.iter().flat_map(|&row| inputs.rows[row]).collect();
        let (words, table) = (device.upload(&words)?, device.upload(&inputs.table)?);
        let mut out = device.zeros::<u64>(OUT_WORDS * threads)?;
        let mut far = device.zeros::<u8>(4 * threads * self.program.element.bits() as usize / 8)?;
        let (mut tally, mut ledger) = (device.zeros::<u32>(2)?, device.zeros::<u64>(threads)?);
        let mut wide = device.zeros::<u64>(4 * threads)?;
        let own = || device.zeros::<u32>(4 * threads);
        let (mut cells, mut sink, mut bytes, mut counts) = (own()?, own()?, own()?, own()?);
        let canvas = device.zero_image::<f32, _>((4, threads))?;
        let samplers = [
            self.pictures[0].sampler(Filter::Nearest, AddressMode::Repeat)?,
            self.pictures[1].sampler(Filter::Linear, AddressMode::Clamp)?,
            self.pictures[2].sampler(Filter::Linear, AddressMode::Mirror)?,
        ];
        let pictures = device.upload_samplers(&samplers)?;
        let arguments = [
            Arg::buffer(&words),
            Arg::buffer(&table),
            Arg::value(&inputs.uniform[0]),
            Arg::value(&inputs.uniform[1]),
            Arg::buffer_mut(&mut out),
            Arg::buffer_mut(&mut far),
            Arg::buffer_mut(&mut tally),
            Arg::buffer_mut(&mut ledger),
            Arg::buffer_mut(&mut cells),
            Arg::buffer_mut(&mut wide),
            Arg::buffer(&self.source),
            Arg::buffer(&self.pairs),
            Arg::buffer_mut(&mut sink),
            Arg::buffer_mut(&mut bytes),
            Arg::buffer_mut(&mut counts),
            Arg::sampler(&samplers[0]),
            Arg::sampler(&samplers[1]),
            Arg::buffer(&pictures),
            Arg::image(&canvas),
        ];
        let grid = Grid::new(threads / block, block);
        // SAFETY: these are the parameters of `harness/kernel.txt`, whose code is safe Rust.
        unsafe { private::launch(self.kernel, device, grid, arguments) }?;

        let widened = |words: Vec<u32>| words.into_iter().map(u64::from).collect::<Vec<_>>();
        let memories = [
            out.to_vec()?,
            widened(cells.to_vec()?),
            wide.to_vec()?,
            widened(sink.to_vec()?),
            widened(bytes.to_vec()?),
            widened(counts.to_vec()?),
            canvas.to_vec()?.iter().map(|&texel| texel as u64).collect(),
        ];
        let results = |thread| {
            let share = |all: &Vec<u64>| {
                all[all.len() / threads * thread..][..all.len() / threads].to_vec()
            };
            memories.iter().flat_map(share).collect()
        };
        let tally = tally.to_vec()?;
        Ok(Run::Finished {
            threads: (0..threads).map(results).collect(),
            tally: [tally[0], tally[1]],
        })
    }
}
