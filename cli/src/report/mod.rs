//! `report`: what each binary of each kernel takes, and what is left in it that could be faster.

mod html;
mod text;

use std::fmt;
use std::process::Command;

use clap::ValueEnum;
use isowave_amdgpu::Unscalarised;
use isowave_ir::{Flags, Imm, Inst, Isa, Module, Type};
use isowave_lower::inspect::Kernel;
use isowave_lower::occupancy;
use isowave_lower::pipeline::{self, Binary, Target};

use crate::listing::{Listing, Place};
use crate::{Named, Result, options};

/// What `Grid::cover` chooses in one or two dimensions.
const USUAL_THREADS: u32 = 256;

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Table,
    Json,
    /// One page that needs no other file
    Html,
}

struct Report<'a> {
    named: &'a Named<'a>,
    /// In a block, for the occupancy.
    threads: u32,
    binaries: Vec<Figures>,
}

struct Figures {
    isa: Isa,
    /// Unknown for PTX, unless `ptxas` is at hand.
    usage: Option<Usage>,
    shared_bytes: u32,
    bounds_checks: Vec<Option<Place>>,
    has_proved_binary: bool,
    flat_accesses: Vec<Option<Place>>,
    /// AMD only.
    unscalarised: Option<Vec<Vectored>>,
    listing: Listing,
}

#[derive(Clone, Copy)]
struct Usage {
    registers: u32,
    scalar_registers: Option<u32>,
    spill_bytes: u32,
    /// Spills included.
    local_bytes: u32,
    /// The waves that fit a multiprocessor, and the most that ever do.
    occupancy: [u64; 2],
}

/// A uniform value that the vector unit computes.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Vectored {
    place: Option<Place>,
    instruction: &'static str,
    reason: String,
}

impl fmt::Display for Vectored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: {}: {}",
            or_entry(&self.place),
            self.instruction,
            self.reason
        )
    }
}

fn or_entry(place: &Option<Place>) -> String {
    place
        .as_ref()
        .map_or("the kernel's entry".into(), Place::to_string)
}

pub fn unscalarised(module: &Module, found: Vec<Unscalarised>) -> Vec<Vectored> {
    let entry = |found: Unscalarised| Vectored {
        place: Place::of(module, found.loc),
        instruction: found.instruction,
        reason: found.reason.to_string(),
    };
    let mut entries: Vec<_> = found.into_iter().map(entry).collect();
    entries.sort();
    entries.dedup();
    entries
}

/// Reports on the kernels that compile, and then fails if any does not.
pub fn write(
    kernels: &[Named<'_>],
    targets: &[Target],
    format: Format,
    out: &mut String,
) -> Result<()> {
    let (mut reports, mut errors) = (Vec::new(), Vec::new());
    for named in kernels {
        match report(named, targets) {
            Ok(report) => reports.push(report),
            Err(error) => errors.push(error.to_string()),
        }
    }
    *out = match format {
        Format::Table => text::table(&reports),
        Format::Json => text::json(&reports),
        Format::Html => html::page(&reports)?,
    };
    match errors.is_empty() {
        true => Ok(()),
        false => Err(errors.join("\n\n").into()),
    }
}

fn report<'a>(named: &'a Named<'a>, targets: &[Target]) -> Result<Report<'a>> {
    let compiled = named.kernel.compile(targets, &options())?;
    let threads = compiled
        .block
        .map_or(USUAL_THREADS, |block| block.iter().product());
    let binaries = compiled
        .binaries
        .iter()
        .map(|binary| figures(&named.kernel, binary, threads));
    Ok(Report {
        named,
        threads,
        binaries: binaries.collect::<Result<_>>()?,
    })
}

fn figures(kernel: &Kernel<'_>, binary: &Binary, threads: u32) -> Result<Figures> {
    let module = kernel.inspect(|mut module| {
        module.kernel.levels = vec![binary.isa];
        pipeline::optimise(module, binary.target, &options())
    })?;
    let fits = |limits: &occupancy::Limits, registers: u32, scalars: u32| {
        let shared = binary.shared_bytes.into();
        [
            limits.waves(threads.into(), registers.into(), scalars.into(), shared),
            limits.most_waves(),
        ]
    };
    let (usage, unscalarised, listing) = match &binary.listing {
        None => {
            let usage =
                assemble(&binary.bytes)?.map(|[registers, spill_bytes, local_bytes]| Usage {
                    registers,
                    scalar_registers: None,
                    spill_bytes,
                    local_bytes,
                    occupancy: fits(&occupancy::SM_90, registers, 0),
                });
            (usage, None, Listing::ptx(str::from_utf8(&binary.bytes)?))
        }
        Some(listing) => {
            let output =
                kernel.inspect(|module| pipeline::amd_output(module, binary.target, &options()))?;
            let limits = if binary.isa == Isa::Gfx942 {
                occupancy::CDNA
            } else {
                occupancy::RDNA
            };
            let usage = Usage {
                registers: output.vgprs,
                scalar_registers: Some(output.sgprs),
                spill_bytes: 4 * output.spills,
                local_bytes: output.scratch_bytes,
                occupancy: fits(&limits, output.vgprs, output.sgprs),
            };
            let entries = unscalarised(&module, output.unscalarised.unwrap_or_default());
            (
                Some(usage),
                Some(entries),
                Listing::marked(listing, &module),
            )
        }
    };
    let (mut bounds_checks, mut flat_accesses) = (Vec::new(), Vec::new());
    let sites = kernel.bounds_checks()?;
    for func in module
        .call_order()
        .into_iter()
        .map(|id| &module.functions[id])
    {
        let is_flat = |inst: &Inst| {
            inst.args
                .first()
                .is_some_and(|&arg| func.ty(arg) == Type::FLAT)
        };
        func.walk_insts(func.body, |inst| match inst.imm {
            Imm::Site(site) if sites.contains(&site) => {
                bounds_checks.push(Place::of(&module, inst.loc))
            }
            Imm::Mem(_) if is_flat(inst) && !inst.op.is(Flags::DESCRIBED) => {
                flat_accesses.push(Place::of(&module, inst.loc))
            }
            _ => {}
        });
    }
    bounds_checks.sort();
    flat_accesses.sort();
    Ok(Figures {
        isa: binary.isa,
        usage,
        shared_bytes: binary.shared_bytes,
        bounds_checks,
        has_proved_binary: binary.proved.is_some(),
        flat_accesses,
        unscalarised,
        listing,
    })
}

/// Registers, and bytes of spills and of local memory, on an H100. `None` without `ptxas`.
fn assemble(ptx: &[u8]) -> Result<Option<[u32; 3]>> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("kernel.ptx"), ptx)?;
    let mut ptxas = Command::new("ptxas");
    let output = match ptxas
        .args(["-v", "-arch=sm_90a", "kernel.ptx"])
        .current_dir(&folder)
        .output()
    {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
        output => output.map_err(|error| format!("cannot run ptxas: {error}"))?,
    };
    let messages = String::from_utf8_lossy(&output.stderr);
    if !output.status.success() {
        return Err(format!("ptxas failed:\n{messages}").into());
    }
    // Each function has a line of its own.
    let total = |label| {
        let before = messages.match_indices(label).map(|(at, _)| &messages[..at]);
        before
            .filter_map(|text| text.rsplit(' ').next()?.parse::<u32>().ok())
            .sum()
    };
    Ok(Some(
        [" registers", " bytes spill stores", " bytes stack frame"].map(total),
    ))
}
