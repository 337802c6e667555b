//! Measures the compiler's CPU time and memory, each time in a new process, as the peers' are.

use crate::measure::Contest;
use crate::report::goal;
use anyhow::{Context, Result, ensure};
use isowave_baselines::Isa;
use isowave_baselines::tools::run;
use isowave_bench::table::{geometric_mean, render};
use isowave_bench::{Twin, row};
use isowave_lower::inspect::{Source, default_options};
use isowave_lower::pipeline::Options;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

/// Each figure is the least of so many runs.
const RUNS: usize = 3;

fn cpu_ms(who: UsageWho) -> Result<f64> {
    let used = getrusage(who)?;
    Ok((used.user_time() + used.system_time()).num_microseconds() as f64 / 1e3)
}

/// Prints the process's CPU milliseconds and its peak kilobytes.
pub fn compile_and_print(file: &Path, contests: &[&Contest]) -> Result<()> {
    let targets: Vec<_> = contests.iter().map(|contest| contest.target).collect();
    let options = Options {
        verify: false,
        ..default_options()
    };
    for kernel in Source::from_file(file)?.kernels()? {
        kernel.compile(&targets, &options)?;
    }
    // Unlike `getrusage`, this leaves out the parent's memory.
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status.split_once("VmHWM:").map(|(_, rest)| rest);
    let peak = peak.and_then(|rest| rest.split_whitespace().next());
    let ms = cpu_ms(UsageWho::RUSAGE_SELF)?;
    println!("{ms} {}", peak.context("no peak memory")?);
    Ok(())
}

/// CPU milliseconds and peak kilobytes.
fn ours(source: &str, contests: &[&Contest]) -> Result<[f64; 2]> {
    let file = tempfile::Builder::new().suffix(".rs").tempfile()?;
    fs::write(&file, source)?;
    let mut command = Command::new(env::current_exe()?);
    command.arg("--compile").arg(file.path());
    command.args(contests.iter().flat_map(|c| ["--target", c.name]));
    let mut least = [f64::MAX; 2];
    for _ in 0..RUNS {
        let printed = run(&mut command)?.stdout;
        for (least, figure) in least.iter_mut().zip(printed.split_whitespace()) {
            *least = least.min(figure.parse()?);
        }
    }
    Ok(least)
}

fn theirs(twin: &Twin, isa: Isa) -> Result<f64> {
    let mut least = f64::MAX;
    for _ in 0..RUNS {
        let start = cpu_ms(UsageWho::RUSAGE_CHILDREN)?;
        twin.baseline().build(isa)?;
        least = least.min(cpu_ms(UsageWho::RUSAGE_CHILDREN)? - start);
    }
    Ok(least)
}

/// One twin's CPU milliseconds for some targets.
struct Race {
    twin: &'static str,
    targets: &'static str,
    theirs: f64,
    ours: f64,
}

/// An unoptimised build stands for the procedural macro, and an optimised one meets clang.
pub fn against_peers<'a>(
    twins: impl Iterator<Item = &'a Twin>,
    contests: &[&Contest],
) -> Result<()> {
    let mut amd = contests.to_vec();
    amd.retain(|contest| contest.isa != Isa::Ptx);
    ensure!(
        cfg!(debug_assertions) || !amd.is_empty(),
        "clang is the peer of the AMD targets only"
    );
    let (mut alone, mut together) = (Vec::new(), Vec::new());
    for twin in twins {
        let race = |targets, contests: &[&Contest], theirs| {
            let ([ours, _], twin) = (ours(twin.source, contests)?, twin.name);
            anyhow::Ok(Race {
                twin,
                targets,
                theirs,
                ours,
            })
        };
        if cfg!(debug_assertions) {
            together.push(race("all", contests, theirs(twin, Isa::Ptx)?)?);
            continue;
        }
        let mut sum = 0.0;
        for &contest in &amd {
            let clang = theirs(twin, contest.isa)?;
            alone.push(race(contest.name, &[contest], clang)?);
            sum += clang;
        }
        together.push(race("all AMD", &amd, sum)?);
    }
    if cfg!(debug_assertions) {
        print_races("unoptimised, all targets / one nvcc -ptx", &together, 0.5);
    } else {
        print_races(
            "optimised, a process for each target / clang -O3",
            &alone,
            0.05,
        );
        print_races(
            "optimised, all AMD targets / clang -O3 for each",
            &together,
            0.05,
        );
    }
    Ok(())
}

fn print_races(what: &str, races: &[Race], most: f64) {
    let ratio = |race: &Race| race.ours / race.theirs;
    let mut rows = vec![row!["kernel", "targets", "C++, ms", "isowave, ms", "ratio"]];
    for race in races {
        rows.push(row![
            race.twin,
            race.targets,
            format!("{:.0}", race.theirs),
            format!("{:.1}", race.ours),
            format!("{:.3}", ratio(race))
        ]);
    }
    println!("CPU time from source to binaries, for the safe twins: {what}\n");
    println!("{}", render(&rows));
    let mean = geometric_mean(&races.iter().map(ratio).collect::<Vec<_>>());
    goal(
        &format!("geometric mean at most {most}"),
        &format!("{mean:.3}"),
        mean <= most,
    );
    let over = races.iter().filter(|race| ratio(race) > most);
    let mut over: Vec<_> = over.map(|race| race.twin).collect();
    over.dedup();
    let names = match over.is_empty() {
        true => "every kernel".into(),
        false => format!("not {}", over.join(", ")),
    };
    goal(&format!("each at most {most}"), &names, over.is_empty());
    println!();
}

/// A kernel of so many stages, each with checks, a branch and a loop.
fn staged_kernel(name: &str, stages: usize) -> String {
    let stage = |i| {
        format!(
            "let v = x[(i * {odd} + {i}) % x.len()];
             if v > acc {{ acc = acc.mul_add(v, {i}.5); }} else {{ y[i + {i}] = acc; }}
             for j in 0..n as usize {{ acc += x[j * {odd} + i] * v; }}\n",
            odd = 2 * i + 1
        )
    };
    format!(
        "#[kernel] fn {name}(x: &[f32], y: &mut [f32], n: u32) {{
             let (i, mut acc) = (global_idx().x, 0.0f32);\n{} y[i] = acc; }}\n",
        (0..stages).map(stage).collect::<String>()
    )
}

pub fn scaling(contests: &[&Contest]) -> Result<()> {
    let kernels = |count| {
        (0..count)
            .map(|i| staged_kernel(&format!("k{i}"), 2))
            .collect()
    };
    let inputs: [(_, [String; 2]); 2] = [
        (
            "one kernel of 20, then 200 stages",
            [20, 200].map(|n| staged_kernel("k", n)),
        ),
        ("10, then 100 kernels", [10, 100].map(kernels)),
    ];
    for (what, [small, large]) in inputs {
        let (small, large) = (ours(&small, contests)?, ours(&large, contests)?);
        for (at, measure) in ["time, ms", "memory, KiB"].into_iter().enumerate() {
            let (before, after) = (small[at], large[at]);
            let figure = format!("{before:.0} to {after:.0}, {:.1}x", after / before);
            goal(
                &format!("{what}: {measure}, at most 12x"),
                &figure,
                after <= 12.0 * before,
            );
        }
    }
    Ok(())
}
