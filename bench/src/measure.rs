//! Measures one baseline and its two twins on one target. Each must first give the right result.

use anyhow::{Context, Result};
use isowave::__private::{Foreign, take_executed};
use isowave::{Device, Target};
use isowave_baselines::{Isa, Size};
use isowave_bench::inspect::{self, Figures};
use isowave_bench::{Resident, Twin, Variant};
use isowave_lower::inspect::{Source, default_options};
use isowave_lower::pipeline;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use std::path::Path;
use std::time::Duration;
use std::{fmt, fs};

pub struct Measured {
    /// What the target's goal counts.
    pub cost: u64,
    pub figures: Figures,
}

impl fmt::Display for Measured {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (registers, spilled) = (self.figures.registers, self.figures.spill_bytes);
        write!(f, "{} ({registers:2}, {spilled})", self.cost)
    }
}

pub struct Comparison {
    pub name: &'static str,
    pub peer: Measured,
    pub unchecked: Measured,
    pub checked: Measured,
    /// `None` if the baseline was built beforehand.
    pub peer_time: Option<Duration>,
    /// For the checked twin.
    pub our_time: Duration,
}

fn cpu_time<T>(who: UsageWho, work: impl FnOnce() -> Result<T>) -> Result<(T, Duration)> {
    let now = || getrusage(who).map(|used| used.user_time() + used.system_time());
    let start = now()?;
    let result = work()?;
    let micros = (now()? - start).num_microseconds();
    Ok((result, Duration::from_micros(micros as u64)))
}

/// The least of three, which leaves out what the compiler sets up once for a whole crate.
fn compile_time(twin: &Twin, isa: Isa) -> Result<Duration> {
    let target = match isa {
        Isa::Ptx => pipeline::Target::Ptx,
        Isa::Gfx1100 => pipeline::Target::Gfx1100,
    };
    let mut options = default_options();
    options.verify = false;
    let compile = || {
        for kernel in Source::from_text(twin.name, twin.source)?.kernels()? {
            kernel.compile(&[target], &options)?;
        }
        Ok(())
    };
    let mut least = Duration::MAX;
    for _ in 0..3 {
        least = least.min(cpu_time(UsageWho::RUSAGE_SELF, compile)?.1);
    }
    Ok(least)
}

pub fn compare(twin: &Twin, isa: Isa, out: Option<&Path>) -> Result<Comparison> {
    let (name, baseline) = (twin.name, twin.baseline());
    let (target, peer, listing) = match isa {
        Isa::Ptx => (Target::Ptx, "nvcc", "sass"),
        Isa::Gfx1100 => (Target::Gfx1100, "clang", "gfx1100.s"),
    };
    let device = Device::open(&format!("emu:{target}"))?;
    let workload = baseline.workload(Size::Check);

    let measure = |label: &str, binary: &[u8], launch: &dyn Fn(&mut Resident) -> Result<()>| {
        let keep = |extension: &str, bytes: &[u8]| match out {
            Some(out) => fs::create_dir_all(out)
                .and_then(|()| fs::write(out.join(format!("{name}.{label}.{extension}")), bytes))
                .with_context(|| format!("cannot write to {}", out.display())),
            None => Ok(()),
        };
        let attempt = || {
            keep(isa.extension(), binary)?;
            let figures = match isa {
                Isa::Ptx => inspect::sass(binary)?,
                Isa::Gfx1100 => inspect::amdgpu(binary)?,
            };
            keep(listing, figures.listing.as_bytes())?;
            let mut resident = Resident::upload(&device, &workload)?;
            launch(&mut resident)?;
            baseline.check(&workload, &resident.download()?)?;
            let executed = take_executed(&device).context("the device counts nothing")?;
            let cost = match isa {
                Isa::Ptx => figures.instructions,
                Isa::Gfx1100 => executed.wave_instructions,
            };
            anyhow::Ok(Measured { cost, figures })
        };
        attempt().with_context(|| format!("{name}, {label}, on {device}"))
    };
    let measure_twin = |label: &str, variant: &Variant| {
        let binary = (variant.kernel)().binary(target).context("no binary")?;
        measure(label, binary, &|resident| variant.launch(resident))
    };

    let (binary, peer_time) = cpu_time(UsageWho::RUSAGE_CHILDREN, || baseline.binary(isa))?;
    let foreign = Foreign::load(&device, &binary, name)?;
    Ok(Comparison {
        name,
        peer: measure(peer, &binary, &|resident| {
            resident.launch_baseline(&foreign)
        })?,
        unchecked: measure_twin("unchecked", &twin.unchecked)?,
        checked: measure_twin("checked", &twin.checked)?,
        peer_time: Some(peer_time).filter(|time| !time.is_zero()),
        our_time: compile_time(twin, isa)?,
    })
}
