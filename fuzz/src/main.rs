//! The fuzzer's command line.

use anyhow::{Result, anyhow, ensure};
use clap::{Parser, ValueEnum};
use isowave_fuzz::mutate::{self, Reception};
use isowave_fuzz::{Fuzzer, Mode, Style};
use isowave_lower::pipeline::Target;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{fs, thread};

const BATCH: u64 = 100;
const STACK_BYTES: usize = 8 << 20;

/// Compares isowave with rustc on random programs.
#[derive(Parser)]
struct Arguments {
    #[arg(value_enum, default_value_t = Task::Compare)]
    task: Task,
    /// The first program's seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many programs
    #[arg(long, default_value_t = 100)]
    count: u64,
    /// About how many rules a program expands
    #[arg(long, default_value_t = Fuzzer::default().size)]
    size: u32,
    /// What programs are made of
    #[arg(long, default_value = "grammar")]
    style: Style,
    /// Leave out the rules and types that contain any of these texts
    #[arg(long, value_delimiter = ',')]
    without: Vec<String>,
    /// Run on these targets alone
    #[arg(long, value_enum, value_delimiter = ',')]
    only: Vec<Only>,
    /// Compile in these ways
    #[arg(long, value_enum, value_delimiter = ',', default_values_t = Fuzzer::default().modes)]
    modes: Vec<Mode>,
    /// How many findings of each kind to shrink
    #[arg(long, default_value_t = 1)]
    shrink: usize,
    /// Where to write findings
    #[arg(long, default_value = "target/fuzz")]
    out: PathBuf,
    /// Print each seed first, to find one that hangs
    #[arg(long)]
    verbose: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Task {
    /// Run programs on the emulators and on the host
    Compare,
    /// Run programs on a card and on its emulator
    Card,
    /// Give the front end damaged programs
    Mutate,
    /// Print the first program
    Show,
}

#[derive(Clone, Copy, ValueEnum)]
enum Only {
    Ptx,
    Gfx1100,
    Gfx942,
    Gfx1201,
}

impl Only {
    fn target(&self) -> Target {
        match self {
            Self::Ptx => Target::Ptx,
            Self::Gfx1100 => Target::Gfx1100,
            Self::Gfx942 => Target::Gfx942,
            Self::Gfx1201 => Target::Gfx1201,
        }
    }
}

fn main() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    let fuzzer = Fuzzer {
        size: arguments.size,
        style: arguments.style,
        without: arguments.without.clone(),
        modes: arguments.modes.clone(),
        targets: match &arguments.only[..] {
            [] => Fuzzer::default().targets,
            only => only.iter().map(Only::target).collect(),
        },
        on_card: false,
    };
    // A panic of the compiler comes back as an error; all that is missing there is its place.
    std::panic::set_hook(Box::new({
        let seen = std::sync::Mutex::new(std::collections::HashSet::new());
        move |panic| {
            let place = panic.location().map(ToString::to_string);
            if seen.lock().is_ok_and(|mut seen| seen.insert(place)) {
                eprintln!("{panic}");
            }
        }
    }));
    let failures = match arguments.task {
        Task::Compare => arguments.compare(&fuzzer, "rustc")?,
        Task::Card => {
            let card = isowave::Device::best()?;
            println!("{card:?}");
            arguments.compare(&fuzzer.for_card(&card)?, "the emulator")?
        }
        Task::Mutate => arguments.mutate()?,
        Task::Show => {
            print!("{}", fuzzer.source(arguments.seed));
            0
        }
    };
    Ok(ExitCode::from(u8::from(failures > 0)))
}

impl Arguments {
    /// Each batch gets a new thread, since the parser keeps every text for its thread's lifetime.
    fn each_batch(&self, mut work: impl FnMut(Range<u64>) -> Result<()> + Send) -> Result<()> {
        let end = self.seed.saturating_add(self.count);
        for start in (self.seed..end).step_by(BATCH as usize) {
            let seeds = start..end.min(start.saturating_add(BATCH));
            thread::scope(|scope| {
                let worker = thread::Builder::new()
                    .stack_size(STACK_BYTES)
                    .spawn_scoped(scope, || work(seeds))?;
                worker
                    .join()
                    .map_err(|_| anyhow!("the batch from seed {start} panicked"))?
            })?;
        }
        Ok(())
    }

    fn announce(&self, seed: u64) {
        if self.verbose {
            eprintln!("seed {seed}");
        }
    }

    fn save(&self, name: String, text: &str) -> Result<String> {
        fs::create_dir_all(&self.out)?;
        let path = self.out.join(name);
        fs::write(&path, text)?;
        Ok(path.display().to_string())
    }

    fn compare(&self, fuzzer: &Fuzzer, witness: &str) -> Result<usize> {
        let (mut agreed, mut panicking, mut cooperating, mut rejected) = (0, 0, 0, 0);
        let mut kinds = BTreeMap::<String, Vec<u64>>::new();
        self.each_batch(|seeds| {
            let report = fuzzer.batch(seeds.clone(), |seed| self.announce(seed))?;
            (agreed, panicking) = (agreed + report.agreed, panicking + report.panicking);
            cooperating += report.cooperating;
            rejected += report.rejected.len();
            for (seed, reason) in report.rejected {
                println!("seed {seed}: {witness} rejects it: {reason}");
            }
            for mut finding in report.findings {
                println!("seed {}: {}", finding.seed, finding.kind());
                let alike = kinds.entry(finding.kind()).or_default();
                alike.push(finding.seed);
                if alike.len() <= self.shrink {
                    finding.shrink();
                }
                if alike.len() <= self.shrink.max(1) {
                    let path = self.save(format!("{}.rs", finding.seed), &finding.reproducer())?;
                    println!("seed {}: see {path}", finding.seed);
                }
            }
            eprintln!("{agreed} of {} agree", seeds.end - self.seed);
            Ok(())
        })?;
        for (kind, seeds) in &kinds {
            println!(
                "{} times {kind}; seeds {:?}",
                seeds.len(),
                &seeds[..seeds.len().min(6)]
            );
        }
        let failed = kinds.values().map(Vec::len).sum();
        println!(
            "{agreed} programs agree with {witness} ({panicking} of them panic, {cooperating} cooperate), {failed} do not; {witness} rejects {rejected}"
        );
        ensure!(
            rejected as u64 <= self.count / 100 || failed > 0,
            "{witness} rejects more than one program in a hundred, so too few were compared"
        );
        Ok(failed)
    }

    fn mutate(&self) -> Result<usize> {
        let (mut receptions, mut panics) = (Vec::new(), 0);
        self.each_batch(|seeds| {
            for seed in seeds {
                self.announce(seed);
                let text = mutate::mutant(seed, self.size);
                match mutate::receive(&text) {
                    Ok(reception) => receptions.push(reception),
                    Err(message) => {
                        panics += 1;
                        let path = self.save(format!("mutant{seed}.rs"), &text)?;
                        println!("{path}: {}", message.lines().next().unwrap_or_default());
                    }
                }
            }
            Ok(())
        })?;
        let [unparsed, refused, translated] = [
            Reception::Unparsed,
            Reception::Refused,
            Reception::Translated,
        ]
        .map(|kind| {
            receptions
                .iter()
                .filter(|&&reception| reception == kind)
                .count()
        });
        println!(
            "{unparsed} mutants do not parse, {refused} are refused, {translated} translate; {panics} panics"
        );
        Ok(panics)
    }
}
