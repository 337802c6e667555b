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
pub struct Compiler(PathBuf);

impl Compiler {
    pub fn build() -> Result<Self> {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(env!("CARGO_MANIFEST_DIR"));
        cargo.args(["build", "--bin", "compile-once"]);
        cargo.args((!cfg!(debug_assertions)).then_some("--release"));
        cargo.args((!cfg!(feature = "launchers")).then_some("--no-default-features"));
        run(&mut cargo)?;
        Ok(Self(env::current_exe()?.with_file_name("compile-once")))
    }

    /// CPU milliseconds and peak kilobytes.
    pub fn measure(&self, source: &str, contests: &[&Contest]) -> Result<[f64; 2]> {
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
