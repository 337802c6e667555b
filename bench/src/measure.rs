//! Measures one baseline and its twins on one target. Each binary must first give the right result.

use anyhow::{Context, Result, ensure};
use isowave_baselines::{Arg, Emulation, Isa, Size, Workload};
use isowave_bench::direct::{compile, passes};
use isowave_bench::inspect::{self, Figures};
use isowave_bench::sass::Sass;
use isowave_bench::{Twin, cache};
use isowave_front::{Param, ParamKind};
use isowave_lower::occupancy::{self, Limits};
use isowave_lower::pipeline::Target;
use std::fs;
use std::path::Path;

/// A target, and the compiler to beat there.
pub struct Contest {
    pub name: &'static str,
    pub peer: &'static str,
    pub target: Target,
    pub isa: Isa,
    limits: Limits,
}

pub static CONTESTS: [Contest; 4] = [
    Contest {
        name: "ptx",
        peer: "nvcc",
        target: Target::Ptx,
        isa: Isa::Ptx,
        limits: occupancy::SM_90,
    },
    Contest {
        name: "gfx1100",
        peer: "clang",
        target: Target::Gfx1100,
        isa: Isa::Gfx1100,
        limits: occupancy::RDNA,
    },
    Contest {
        name: "gfx942",
        peer: "clang",
        target: Target::Gfx942,
        isa: Isa::Gfx942,
        limits: occupancy::CDNA,
    },
    Contest {
        name: "gfx1201",
        peer: "clang",
        target: Target::Gfx1201,
        isa: Isa::Gfx1201,
        limits: occupancy::RDNA,
    },
];

#[derive(Clone, Copy)]
pub struct Measured {
    /// SASS instructions for each element of work, or executed AMD instructions.
    pub cost: f64,
    /// Instructions of the binary that the emulator issued.
    pub executed: u64,
    /// Under the emulator's model of an AMD compute unit.
    pub cycles: Option<u64>,
    pub instructions: u64,
    pub registers: u64,
    pub spill_bytes: u64,
    pub resident_waves: u64,
}

pub struct Comparison {
    pub name: &'static str,
    pub peer: Measured,
    pub unchecked: Measured,
    /// The binary that a launch of the safe twin chooses.
    pub safe: Measured,
    /// The safe twin's ordinary binary, which runs when a launch fails the precondition.
    pub fallback: Measured,
}

/// A baseline's arguments as the pieces that its twin takes.
fn pieces(workload: &Workload, params: &[Param]) -> Workload {
    let mut args = Vec::new();
    for (arg, param) in workload.args.iter().zip(params) {
        match (arg, param.kind) {
            (Arg::Buffer(bytes), ParamKind::Slice) => {
                // A ragged end is filled up to a whole element: with NaNs, which show if used.
                let len = (bytes.len() as u64).div_ceil(param.size);
                let mut padded = bytes.clone();
                padded.resize((len * param.size) as usize, 0xff);
                args.extend([Arg::Buffer(padded), Arg::U64(len)]);
            }
            _ => args.push(arg.clone()),
        }
    }
    args.push(Arg::Buffer(vec![0; 128]));
    Workload { args, ..*workload }
}

/// The reverse of [`pieces`], after a launch.
fn arguments(mut pieces: Vec<Arg>, workload: &Workload, params: &[Param]) -> Result<Vec<Arg>> {
    let status = pieces.pop().context("no status record")?;
    ensure!(status.values::<u32>()[0] == 0, "the kernel panicked");
    let (mut pieces, mut args) = (pieces.into_iter(), Vec::new());
    for (before, param) in workload.args.iter().zip(params) {
        let mut arg = pieces.next().context("too few pieces")?;
        if let (Arg::Buffer(bytes), ParamKind::Slice) = (&mut arg, param.kind) {
            bytes.truncate(before.bytes().len());
            pieces.next();
        }
        args.push(arg);
    }
    Ok(args)
}

struct Run<'a> {
    twin: &'a Twin,
    contest: &'a Contest,
    workload: Workload,
    out: Option<&'a Path>,
}

impl Run<'_> {
    fn inspect(&self, label: &str, binary: &[u8]) -> Result<Figures> {
        let (name, isa) = (self.twin.name, self.contest.isa);
        let (figures, listing) = match isa {
            Isa::Ptx => (inspect::sass(binary)?, "sass".into()),
            _ => (inspect::amdgpu(binary)?, format!("{}.s", self.contest.name)),
        };
        if let Some(out) = self.out {
            let keep = |extension, bytes| {
                fs::write(out.join(format!("{name}.{label}.{extension}")), bytes)
            };
            fs::create_dir_all(out)
                .and_then(|()| keep(isa.extension(), binary))
                .and_then(|()| keep(&listing, figures.listing.as_bytes()))
                .with_context(|| format!("cannot write to {}", out.display()))?;
        }
        Ok(figures)
    }

    /// `params` are a twin's; a baseline has none.
    fn measure(&self, label: &str, binary: &[u8], params: Option<&[Param]>) -> Result<Measured> {
        let (name, workload) = (self.twin.name, &self.workload);
        let attempt = || {
            let figures = self.inspect(label, binary)?;
            let launch = params.map_or_else(|| workload.clone(), |params| pieces(workload, params));
            let emulation = Emulation::new(binary, name, &launch)?;
            let executed = emulation.run()?.wave_instructions;
            let after = match params {
                Some(params) => arguments(emulation.args()?, workload, params)?,
                None => emulation.args()?,
            };
            self.twin.baseline().check(workload, &after)?;
            let cost = match (self.contest.isa, self.twin.marker) {
                (Isa::Ptx, Some(marker)) => (Sass::parse(&figures.listing).per_marker(marker))
                    .with_context(|| format!("no loop has {marker}"))?,
                (Isa::Ptx, None) => figures.instructions as f64,
                _ => executed as f64,
            };
            let modelled = self.contest.isa != Isa::Ptx;
            let threads = workload.threads.iter().product::<u32>().into();
            anyhow::Ok(Measured {
                cost,
                executed,
                cycles: (modelled.then(|| emulation.cycles())).transpose()?,
                instructions: figures.instructions,
                registers: figures.registers,
                spill_bytes: figures.spill_bytes,
                resident_waves: self.contest.limits.waves(
                    threads,
                    figures.registers,
                    figures.scalars,
                    figures.shared_bytes,
                ),
            })
        };
        attempt().with_context(|| format!("{name}, {label}, on {}", self.contest.name))
    }

    /// The binary that a launch chooses, and the ordinary one.
    fn twin(&self, label: &str, source: &str) -> Result<[Measured; 2]> {
        let compiled = compile(source, &[self.contest.target])?;
        let binary = compiled.binaries.last().context("no binary")?;
        let ordinary = self.measure(label, &binary.bytes, Some(&compiled.params))?;
        let launch = pieces(&self.workload, &compiled.params);
        let Some(proved) = (binary.proved.as_ref()).filter(|p| passes(&p.precondition, &launch))
        else {
            return Ok([ordinary; 2]);
        };
        let label = format!("{label}.proved");
        Ok([
            self.measure(&label, &proved.bytes, Some(&compiled.params))?,
            ordinary,
        ])
    }
}

pub fn compare(twin: &Twin, contest: &Contest, out: Option<&Path>) -> Result<Comparison> {
    let run = Run {
        twin,
        contest,
        workload: twin.baseline().workload(Size::Check),
        out,
    };
    let peer = cache::baseline(twin.baseline(), contest.isa)?;
    let [unchecked, _] = run.twin("unchecked", twin.unchecked_source)?;
    let [safe, fallback] = run.twin("safe", twin.source)?;
    Ok(Comparison {
        name: twin.name,
        peer: run.measure(contest.peer, &peer, None)?,
        unchecked,
        safe,
        fallback,
    })
}
