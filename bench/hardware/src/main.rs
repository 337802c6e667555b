//! The hardware check: every conformance case on a card, and kernels timed against their peers.
//!
//! The work happens in child processes, so that a hang or a crash costs one job and not the run.

mod goals;
mod jobs;
mod matrix;
mod report;
mod short;
mod supervise;
mod timing;

use anyhow::{Result, anyhow, ensure};
use clap::Parser;
use jobs::Job;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use supervise::Limits;

/// Leaves time to spare within the eight minutes that the check may take.
const BUDGET: Duration = Duration::from_secs(450);
/// Most of a case's time goes to the driver's compiler, on the host.
const MOST_WORKERS: usize = 6;

/// Runs isowave's conformance cases on a card, compares them with the emulator, and times the Rust
/// twins against their C++ baselines and the matrix kernels against cuBLAS and PyTorch. It takes the
/// first NVIDIA or AMD card, or the one that ISOWAVE_DEVICE names. It needs the driver, and on PATH
/// nvcc, or clang-22 or ROCm's amdclang++.
#[derive(Parser)]
struct Options {
    /// Run only the jobs whose names contain one of these, such as `waves::` or `time::`
    only: Vec<String>,
    /// Seconds after which a job counts as hung
    #[arg(long, default_value_t = 60)]
    timeout: u32,
    /// Add jobs that fail, crash and hang, to show that the check survives them
    #[arg(long)]
    drill: bool,
    #[arg(long, hide = true)]
    worker: bool,
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    let start = Instant::now();
    let limits = Limits {
        job: Duration::from_secs(options.timeout.into()),
        deadline: start + BUDGET,
    };
    if options.worker {
        return supervise::serve(limits.job).map(|()| ExitCode::SUCCESS);
    }
    let wanted = |job: &Job| match job {
        Job::Identify => false,
        Job::Drill(_) => options.drill,
        _ => options.only.is_empty() || options.only.iter().any(|part| job.name().contains(part)),
    };
    let chosen = Job::all().into_iter().filter(wanted);
    let (timed, cases): (Vec<_>, Vec<_>) =
        chosen.partition(|job| matches!(job, Job::Time(_) | Job::Goals(..)));
    ensure!(timed.len() + cases.len() > 0, "no job has such a name");

    let (_, card) = supervise::run(&[Job::Identify], 1, limits).remove(0);
    let card = card.map_err(|reason| anyhow!("there is no usable card: {reason}"))?;
    eprintln!("{card}: {} timings, {} cases", timed.len(), cases.len());

    // The timings come first, and have the card to themselves.
    let timings = supervise::run(&timed, 1, limits);
    let workers = std::thread::available_parallelism()?.get();
    let cases = supervise::run(&cases, workers.min(MOST_WORKERS), limits);
    print!(
        "{}",
        report::render(&card, &cases, &timings, start.elapsed())
    );
    let passed = cases.iter().chain(&timings).all(|(_, reply)| reply.is_ok());
    Ok(ExitCode::from(u8::from(!passed)))
}
