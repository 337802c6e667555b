//! Measures the compiler's CPU time and memory, each time in a new process, as the peers' are.

use crate::measure::Contest;
use crate::report::goal;
use anyhow::{Result, ensure};
use isowave_baselines::Isa;
use isowave_baselines::tools::run;
use isowave_bench::table::{geometric_mean, render};
use isowave_bench::{Twin, row};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

/// Each figure is the least of so many runs, which take turns with those that it is compared to.
const RUNS: usize = 5;

/// The CPU milliseconds of the processes that `work` runs.
fn cpu_ms(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let used = || {
        let used = getrusage(UsageWho::RUSAGE_CHILDREN)?;
        anyhow::Ok((used.user_time() + used.system_time()).num_microseconds())
    };
    let before = used()?;
    work()?;
    Ok((used()? - before) as f64 / 1e3)
}

/// The program `compile-once`, built as this one was.
struct Compiler(PathBuf);

impl Compiler {
    fn build() -> Result<Self> {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(env!("CARGO_MANIFEST_DIR"));
        cargo.args(["build", "--bin", "compile-once"]);
        cargo.args((!cfg!(debug_assertions)).then_some("--release"));
        cargo.args((!cfg!(feature = "launchers")).then_some("--no-default-features"));
        run(&mut cargo)?;
        Ok(Self(env::current_exe()?.with_file_name("compile-once")))
    }

    /// CPU milliseconds and peak kilobytes.
    fn measure(&self, source: &str, contests: &[&Contest]) -> Result<[f64; 2]> {
        let file = tempfile::Builder::new().suffix(".rs").tempfile()?;
        fs::write(&file, source)?;
        let mut command = Command::new(&self.0);
        command.arg(file.path());
        command.args(contests.iter().map(|contest| contest.name));
        let mut printed = String::new();
        let ms = cpu_ms(|| run(&mut command).map(|output| printed = output.stdout))?;
        Ok([ms, printed.trim().parse()?])
    }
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
    let compiler = Compiler::build()?;
    let (mut alone, mut together) = (Vec::new(), Vec::new());
    for twin in twins {
        let race = |targets, contests: &[&Contest], isas: &[Isa]| {
            let build = |&isa| twin.baseline().build(isa).map(drop);
            let (mut ours, mut theirs) = (f64::MAX, f64::MAX);
            for _ in 0..RUNS {
                ours = ours.min(compiler.measure(twin.source, contests)?[0]);
                theirs = theirs.min(cpu_ms(|| isas.iter().try_for_each(build))?);
            }
            anyhow::Ok(Race {
                twin: twin.name,
                targets,
                theirs,
                ours,
            })
        };
        if cfg!(debug_assertions) {
            together.push(race("all", contests, &[Isa::Ptx])?);
            continue;
        }
        for &contest in &amd {
            alone.push(race(contest.name, &[contest], &[contest.isa])?);
        }
        let isas: Vec<_> = amd.iter().map(|contest| contest.isa).collect();
        together.push(race("all AMD", &amd, &isas)?);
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
    let compiler = Compiler::build()?;
    for (what, sources) in inputs {
        let mut least = [[f64::MAX; 2]; 2];
        for _ in 0..RUNS {
            // Ten small runs last as long as a large one, so a change of the machine's pace meets both.
            for ((least, source), count) in least.iter_mut().zip(&sources).zip([10, 1]) {
                let runs = (0..count).map(|_| compiler.measure(source, contests));
                let runs = runs.collect::<Result<Vec<_>>>()?;
                for (at, least) in least.iter_mut().enumerate() {
                    *least = least.min(runs.iter().map(|run| run[at]).sum::<f64>() / count as f64);
                }
            }
        }
        let [small, large] = least;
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
