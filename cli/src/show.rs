//! `show`: one kernel at one stage.

use clap::{Args, ValueEnum};
use isowave_ir::{Isa, Module};
use isowave_lower::inspect::Kernel;
use isowave_lower::pipeline::{self, Target};

use crate::listing::{Listing, Sources};
use crate::{Result, TargetName, options, report};

#[derive(Args)]
pub struct Request {
    /// A name as `list` prints it; what comes before a `::` can be left out where that is unambiguous
    pub kernel: String,
    /// What to print [default: the code for the target]
    #[arg(long = "as", value_name = "STAGE")]
    stage: Option<Stage>,
    /// Prints the IR after a pass: its number in `--as passes`, or its name for the last time that it runs
    #[arg(long, value_name = "PASS", conflicts_with = "stage")]
    after: Option<String>,
    /// The target [default: ptx, or gfx1100 for `scalarisation`]
    #[arg(long, short)]
    target: Option<TargetName>,
    /// Puts each line of source above what it became
    #[arg(long, short)]
    source: bool,
    /// Prints the second binary, which has fewer checks, 32-bit indices or wider accesses, for the launches that pass a test
    #[arg(long, conflicts_with = "after")]
    proved: bool,
    /// Prints the PTX that a large launch of a short kernel runs, with several blocks in one
    #[arg(long, conflicts_with_all = ["after", "proved"])]
    coarse: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Stage {
    /// The IR from the front end
    Ir,
    /// The passes that the optimiser runs
    Passes,
    /// The IR after optimisation
    Opt,
    /// PTX for the oldest NVIDIA cards that run the kernel
    Ptx,
    /// The PTX that an Ampere card gets
    #[value(name = "sm_80")]
    Sm80,
    /// The PTX that an Ada card gets
    #[value(name = "sm_89")]
    Sm89,
    /// The PTX that a Hopper card gets
    #[value(name = "sm_90a")]
    Sm90a,
    /// Assembly for AMD's RDNA3
    Gfx1100,
    /// Assembly for AMD's CDNA3
    Gfx942,
    /// Assembly for AMD's RDNA4
    Gfx1201,
    /// The uniform values that AMD's vector unit computes, and why
    Scalarisation,
}

const NO_SECOND: &str = "this kernel has no second binary";
const NO_COARSE: &str = "this kernel has no coarse binary for this target";

pub fn show(kernel: &Kernel<'_>, request: &Request) -> Result<String> {
    let target = |default| request.target.map_or(default, Target::from);
    let passes =
        || kernel.inspect(|module| pipeline::passes(module, target(Target::Ptx), &options()));
    let ir = |module: &Module| match request.source {
        true => Listing::marked(&format!("{module:#}"), module).beside(&Sources::of(kernel)),
        false => module.to_string(),
    };
    if let Some(pass) = &request.after {
        return Ok(ir(after(&passes()?, pass)?));
    }
    let code = |target, card| code(kernel, request, target, card);
    let Some(stage) = request.stage else {
        return code(target(Target::Ptx), None);
    };
    match stage {
        Stage::Ir | Stage::Passes | Stage::Opt | Stage::Scalarisation if request.coarse => {
            Err("`--coarse` goes with PTX".into())
        }
        Stage::Ir | Stage::Passes | Stage::Scalarisation if request.proved => {
            Err("`--proved` goes with PTX, assembly or `--as opt`".into())
        }
        Stage::Opt if request.proved => {
            let proved = |module| pipeline::proved(module, target(Target::Ptx), &options());
            Ok(ir(&kernel.inspect(proved)?.ok_or(NO_SECOND)?))
        }
        Stage::Ir => Ok(ir(&kernel.ir()?)),
        Stage::Opt => Ok(ir(&kernel.optimised(target(Target::Ptx), &options())?)),
        Stage::Passes => {
            let passes = (1..).zip(passes()?);
            let lines = passes.map(|(number, (name, _))| format!("{number} {name}\n"));
            Ok(lines.collect())
        }
        Stage::Scalarisation => scalarisation(kernel, target(Target::Gfx1100)),
        Stage::Ptx => code(Target::Ptx, None),
        Stage::Sm80 => code(Target::Ptx, Some(Isa::Sm80)),
        Stage::Sm89 => code(Target::Ptx, Some(Isa::Sm89)),
        Stage::Sm90a => code(Target::Ptx, Some(Isa::Sm90a)),
        Stage::Gfx1100 => code(Target::Gfx1100, None),
        Stage::Gfx942 => code(Target::Gfx942, None),
        Stage::Gfx1201 => code(Target::Gfx1201, None),
    }
}

/// PTX or assembly: what `card` gets, or else the target's first binary.
fn code(
    kernel: &Kernel<'_>,
    request: &Request,
    target: Target,
    card: Option<Isa>,
) -> Result<String> {
    if request.target.is_some_and(|named| target != named.into()) {
        return Err("`--as` and `--target` name different targets".into());
    }
    let mut binaries = kernel.compile(&[target], &options())?.binaries.into_iter();
    let binary = match card {
        Some(card) => binaries.rfind(|binary| card.includes(binary.isa)),
        None => binaries.next(),
    };
    let binary =
        binary.ok_or("the kernel's `targets(…)`, or what it uses, leaves this target out")?;
    let (bytes, listing) = match (request.proved, binary.proved) {
        _ if request.coarse => (binary.coarse.ok_or(NO_COARSE)?.bytes, None),
        (false, _) => (binary.bytes, binary.listing),
        (true, Some(proved)) => (proved.bytes, proved.listing),
        (true, None) => return Err(NO_SECOND.into()),
    };
    let text = listing.map_or_else(|| String::from_utf8(bytes), Ok)?;
    Ok(match target {
        _ if !request.source => text,
        Target::Ptx => Listing::ptx(&text).beside(&Sources::of(kernel)),
        _ => Listing::marked(&text, &kernel.ir()?).beside(&Sources::of(kernel)),
    })
}

fn after<'a>(passes: &'a [(String, Module)], wanted: &str) -> Result<&'a Module, String> {
    let found = match wanted.parse::<usize>() {
        Ok(number) => passes.get(number.wrapping_sub(1)),
        Err(_) => passes
            .iter()
            .rfind(|(name, _)| name.eq_ignore_ascii_case(wanted)),
    };
    let missing =
        || format!("no pass `{wanted}` runs on this kernel; `--as passes` lists those that do");
    found.map(|(_, module)| module).ok_or_else(missing)
}

fn scalarisation(kernel: &Kernel<'_>, target: Target) -> Result<String> {
    if target == Target::Ptx {
        return Err("PTX has no scalar unit to report on; name an AMD target".into());
    }
    let output = kernel.inspect(|module| pipeline::amd_output(module, target, &options()))?;
    let entries = report::unscalarised(&kernel.ir()?, output.unscalarised.unwrap_or_default());
    Ok(entries.iter().map(|entry| format!("{entry}\n")).collect())
}
