//! The units of work, each of which a worker answers with one line.

use crate::{matrix, short, timing};
use anyhow::{Context, Result, bail, ensure};
use isowave::Device;
use isowave_bench::{TWINS, Twin};
use isowave_conformance::{Case, cases};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

#[derive(Clone)]
pub enum Job {
    /// Names the card.
    Identify,
    Time(&'static Twin),
    /// Times kernels beside a vendor's library or the driver's copy.
    Goals(&'static str, fn(&Device) -> Result<String>),
    Case(&'static Case),
    /// A test program of the runtime or of an example.
    Program(PathBuf),
    /// Random programs of one style.
    Fuzz(&'static str),
    Drill(Mishap),
}

#[derive(Clone, Copy, Debug)]
pub enum Mishap {
    Fails,
    Crashes,
    Hangs,
}

/// Whether a card's name shows that it is no card.
pub fn is_stand_in(model: &str) -> bool {
    model.to_lowercase().contains("stand-in")
}

/// What `bench/hardware/pack` has left beside this program.
fn programs() -> Vec<PathBuf> {
    let folder = env::current_exe().map(|this| this.with_file_name("programs"));
    let entries = folder
        .and_then(fs::read_dir)
        .into_iter()
        .flatten()
        .flatten();
    let mut programs: Vec<_> = entries.map(|entry| entry.path()).collect();
    programs.sort();
    programs
}

/// The program has a time limit of its own, since it would outlive a worker that is killed.
fn on_card(program: &Path, card: &Device, limit: Duration) -> Command {
    let mut command = Command::new("timeout");
    command
        .args(["--signal=KILL", &limit.as_secs().to_string()])
        .arg(program)
        .env("ISOWAVE_DEVICE", card.name());
    command
}

fn fuzz(style: &str, card: &Device, limit: Duration) -> Result<()> {
    let count = if is_stand_in(card.model()) {
        "2"
    } else {
        "100"
    };
    let output = on_card(&env::current_exe()?.with_file_name("fuzz"), card, limit)
        .args(["card", "--modes", "optimised", "--shrink", "0"])
        .args(["--style", style, "--count", count])
        .output()?;
    let printed = String::from_utf8_lossy(&output.stdout);
    ensure!(output.status.success(), "{}: {printed}", output.status);
    Ok(())
}

fn run_tests(program: &Path, card: &Device, limit: Duration) -> Result<()> {
    let output = on_card(program, card, limit).output()?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let failures = printed
        .split_once("failures:")
        .map_or("", |(_, rest)| rest.trim());
    ensure!(output.status.success(), "{}: {failures}", output.status);
    Ok(())
}

impl Job {
    pub fn all() -> Vec<Job> {
        let mut jobs = vec![Job::Identify];
        jobs.extend(TWINS.iter().map(Job::Time));
        jobs.push(Job::Goals("bandwidth", timing::bandwidth));
        jobs.push(Job::Goals("short", short::time));
        jobs.push(Job::Goals("gemm", matrix::gemm));
        jobs.push(Job::Goals("attention", matrix::attention));
        jobs.extend([Mishap::Fails, Mishap::Crashes, Mishap::Hangs].map(Job::Drill));
        jobs.extend(["grammar", "idioms", "flow"].map(Job::Fuzz));
        jobs.extend(programs().into_iter().map(Job::Program));
        jobs.extend(cases().into_iter().map(Job::Case));
        jobs
    }

    pub fn name(&self) -> String {
        match self {
            Job::Identify => "identify".to_owned(),
            Job::Time(twin) => format!("time::{}", twin.name),
            Job::Goals(name, _) => format!("time::{name}"),
            Job::Case(case) => case.name().to_owned(),
            Job::Program(path) => {
                let name = path.file_name().unwrap_or_default();
                format!("programs::{}", name.display())
            }
            Job::Fuzz(style) => format!("fuzz::{style}"),
            Job::Drill(mishap) => format!("drill::{mishap:?}").to_lowercase(),
        }
    }

    pub fn run(&self, card: &Device, limit: Duration) -> Result<String> {
        match self {
            Job::Identify => Ok(format!(
                "{} ({})",
                card.model(),
                card.properties().architecture
            )),
            Job::Time(twin) => {
                let micros = timing::time(card, twin)?;
                let words: Vec<_> = micros.iter().map(f64::to_string).collect();
                Ok(words.join(" "))
            }
            Job::Goals(_, time) => time(card),
            Job::Case(case) => {
                let emulated = case.run(&Device::open(&format!("emu:{}", card.target()))?);
                let emulated = emulated.context("on the emulator")?;
                let coarse = Device::open(card.name())?;
                isowave::__private::coarsen(&coarse, true);
                for (card, place) in [(card, "on the card"), (&coarse, "with coarse binaries")] {
                    let found = case
                        .run(card)
                        .and_then(|found| Ok(card.sync().map(|()| found)?));
                    let agreement = found.context(place)?.agrees_with(&emulated);
                    agreement.with_context(|| format!("{place}, it differs from the emulator"))?;
                }
                Ok(String::new())
            }
            Job::Program(path) => run_tests(path, card, limit).map(|()| String::new()),
            Job::Fuzz(style) => fuzz(style, card, limit).map(|()| String::new()),
            Job::Drill(Mishap::Fails) => bail!("failed on purpose"),
            Job::Drill(Mishap::Crashes) => std::process::exit(101),
            Job::Drill(Mishap::Hangs) => loop {
                std::thread::park();
            },
        }
    }
}
