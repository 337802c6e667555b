//! How many lane-instructions a second each emulator executes on one core.

use anyhow::{Result, ensure};
use cpu_time::ProcessTime;
use isowave_baselines::{Baseline, Emulation, Isa, Size};
use std::time::Duration;

const GOAL: f64 = 1000e6;
const ROUNDS: usize = 25;
const ROUND: Duration = Duration::from_millis(30);

/// The best of many short rounds, in CPU time, so that other work on the machine counts for little.
fn speed(baseline: &Baseline, isa: Isa) -> Result<f64> {
    let workload = baseline.workload(Size::Emulate);
    let emulation = Emulation::new(&baseline.binary(isa)?, baseline.name, &workload)?;
    emulation.run()?;
    baseline.check(&workload, &emulation.args()?)?;
    let mut best = 0f64;
    for _ in 0..ROUNDS {
        let (start, mut executed) = (ProcessTime::now(), 0);
        while start.elapsed() < ROUND {
            executed += emulation.run()?.lane_instructions;
        }
        best = best.max(executed as f64 / start.elapsed().as_secs_f64());
    }
    Ok(best)
}

fn main() -> Result<()> {
    ensure!(!cfg!(debug_assertions), "run this with --release");
    let only: Vec<String> = std::env::args().skip(1).collect();
    let known = Isa::ALL.map(|isa| (isa.name(), isa));
    let is_known = |arg: &String| known.iter().any(|(name, _)| name == arg);
    ensure!(
        only.iter().all(is_known),
        "usage: emulator-speed [ptx] [gfx1100] [gfx942] [gfx1201]"
    );
    println!(
        "Million lane-instructions a second on one core (goal on sgemm_naive: {})",
        GOAL / 1e6
    );
    for (emulator, isa) in known {
        if only.is_empty() || only.iter().any(|name| name == emulator) {
            for kernel in ["saxpy", "sgemm_naive"] {
                let speed = speed(Baseline::named(kernel), isa)?;
                let verdict = match kernel {
                    "saxpy" => "",
                    _ if speed >= GOAL => "met",
                    _ => "MISSED",
                };
                println!("{emulator:8} {kernel:12} {:6.0}  {verdict}", speed / 1e6);
            }
        }
    }
    Ok(())
}
