//! Prints the Rust twins beside nvcc's and clang's compilations of the C++ baselines.

mod measure;

use anyhow::{Result, ensure};
use clap::Parser;
use clap::builder::PossibleValuesParser;
use isowave_baselines::Isa;
use isowave_bench::table::{geometric_mean, render};
use isowave_bench::{TWINS, row};
use measure::{Comparison, Measured, compare};
use std::path::PathBuf;

/// Compares the Rust twins with the C++ baselines, by static and emulated instruction counts.
/// Needs the tools of bench/install-tools on PATH.
#[derive(Parser)]
struct Options {
    /// The twins to measure; all of them by default
    #[arg(value_parser = PossibleValuesParser::new(TWINS.iter().map(|twin| twin.name)))]
    twins: Vec<String>,
    /// Measure one target only
    #[arg(long, value_parser = ["ptx", "gfx1100"])]
    target: Option<String>,
    /// Fail if a goal is missed
    #[arg(long, conflicts_with = "twins")]
    check: bool,
    /// Keep the PTX, the SASS, the code objects and their listings in this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

struct Contest {
    target: &'static str,
    isa: Isa,
    title: &'static str,
    peer: &'static str,
    /// The most that the geometric mean of the `unchecked` twins' ratios may be.
    goal: f64,
}

const CONTESTS: [Contest; 2] = [
    Contest {
        target: "ptx",
        isa: Isa::Ptx,
        title: "sm_90: SASS instructions, static (registers, spilled bytes)",
        peer: "nvcc",
        goal: 1.15,
    },
    Contest {
        target: "gfx1100",
        isa: Isa::Gfx1100,
        title: "gfx1100: instructions executed on the emulator (VGPRs, scratch bytes)",
        peer: "clang",
        goal: 1.25,
    },
];

/// Prints one target's table, and says whether its goal is met.
fn report(contest: &Contest, comparisons: &[Comparison]) -> bool {
    let Contest { peer, goal, .. } = *contest;
    let peer_ms = format!("{peer} ms");
    let mut rows = vec![row![
        "kernel",
        peer,
        "unchecked",
        "ratio",
        "checked",
        "ratio",
        peer_ms,
        "isowave ms"
    ]];
    let (mut unchecked, mut checked, mut spills) = (Vec::new(), Vec::new(), false);
    for comparison in comparisons {
        let ratio = |twin: &Measured| twin.cost as f64 / comparison.peer.cost as f64;
        let ratios = [&comparison.unchecked, &comparison.checked].map(ratio);
        rows.push(row![
            comparison.name,
            comparison.peer,
            comparison.unchecked,
            format!("{:.2}", ratios[0]),
            comparison.checked,
            format!("{:.2}", ratios[1]),
            (comparison.peer_time).map_or("-".into(), |time| time.as_millis().to_string()),
            format!("{:.1}", comparison.our_time.as_secs_f64() * 1e3),
        ]);
        unchecked.push(ratios[0]);
        checked.push(ratios[1]);
        spills |= comparison.unchecked.figures.spill_bytes > 0;
    }
    let means = [&unchecked, &checked].map(|ratios| geometric_mean(ratios));
    let [first, second] = means.map(|mean| format!("{mean:.3}"));
    rows.push(row!["geometric mean", "", "", first, "", second]);
    let met = means[0] <= goal && !spills;
    let verdict = if met { "met" } else { "MISSED" };
    println!("{}\n\n{}", contest.title, render(&rows));
    println!("Goal: unchecked within {goal}x of {peer}, with no spills: {verdict}\n");
    met
}

fn main() -> Result<()> {
    let options = Options::parse();
    let wanted = |name: &str| options.twins.is_empty() || options.twins.iter().any(|n| n == name);
    let mut met = true;
    for contest in &CONTESTS {
        if (options.target.as_ref()).is_none_or(|target| target == contest.target) {
            let twins = TWINS.iter().filter(|twin| wanted(twin.name));
            let comparisons = twins.map(|twin| compare(twin, contest.isa, options.out.as_deref()));
            met &= report(contest, &comparisons.collect::<Result<Vec<_>>>()?);
        }
    }
    let build = match cfg!(debug_assertions) {
        true => "unoptimised, as it is in a user's build",
        false => "optimised",
    };
    println!(
        "Times are CPU time from source to PTX or code object; isowave's compiler is {build}."
    );
    println!("No figure here comes from a GPU.");
    ensure!(met || !options.check, "a goal is missed");
    Ok(())
}
