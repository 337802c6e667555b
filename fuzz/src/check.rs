//! Compiles a program with isowave, runs it on the emulators or a card, and compares with what it should do.

use crate::Fuzzer;
use crate::launch::{self, Loaded, Run};
use crate::oracle::{Expected, Outcome};
use crate::program::Program;
use clap::ValueEnum;
use isowave_lower::inspect::{Compiled, Source};
use isowave_lower::pipeline::{Binary, Target};
use std::array::from_fn;
use std::fmt;

/// One way to compile and run a program.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Variant {
    pub target: Target,
    pub mode: Mode,
    pub on_card: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Mode {
    /// Without the optimiser.
    Unoptimised,
    /// As in a user's build.
    Optimised,
    /// Optimised, with the first thread's inputs written into the source.
    Constants,
    /// Optimised, with so few registers that AMD's code spills.
    Scarce,
}

impl Variant {
    /// The plainest of all, which stands in for rustc while another's failure is shrunk.
    pub const PLAIN: Self = Self {
        target: Target::Ptx,
        mode: Mode::Unoptimised,
        on_card: false,
    };
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = if self.on_card { ", on the card" } else { "" };
        write!(f, "{:?}, {:?}{place}", self.target, self.mode)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Symptom {
    /// A compile error, or a panic of the compiler.
    Refused,
    /// An error of the emulator or the driver.
    Fault,
    Mismatch,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub variant: Variant,
    pub symptom: Symptom,
    pub message: String,
}

impl Failure {
    /// What stays the same while a program is shrunk.
    pub fn signature(&self) -> (Symptom, String) {
        let stable = |line: &str, length| {
            let words = line
                .split(", in kernel")
                .take(1)
                .flat_map(str::split_whitespace);
            let stable = words.filter(|word| !word.contains(|c: char| c.is_ascii_digit()));
            stable.take(length).collect::<Vec<_>>().join(" ")
        };
        let length = if self.symptom == Symptom::Mismatch {
            1
        } else {
            14
        };
        let mut words = stable(self.message.lines().next().unwrap_or_default(), length);
        // A smaller program could be refused rightly, for another source of divergence.
        if let Some((_, source)) = self.message.rsplit_once(" depends on ") {
            words += &format!(
                ", because of {}",
                source.split(" at ").next().unwrap_or(source)
            );
        }
        (self.symptom, words)
    }
}

/// Checks each variant that `fuzzer` asks for.
pub fn check(program: &Program, expected: &Expected, fuzzer: &Fuzzer) -> Result<(), Failure> {
    for &mode in &fuzzer.modes {
        let mut targets = fuzzer.targets.clone();
        targets.retain(|&target| match mode {
            Mode::Constants => !program.cooperates(),
            Mode::Scarce => target != Target::Ptx,
            _ => true,
        });
        let on_card = fuzzer.on_card;
        let mut variants = targets.iter().map(|&target| Variant {
            target,
            mode,
            on_card,
        });
        let Some(first) = variants.clone().next() else {
            continue;
        };
        // Targets share the front end's and the optimiser's work, unless an error must be placed.
        match first.compile(program, &targets) {
            Ok(compiled) => variants.try_for_each(|v| v.compare(program, &compiled, expected))?,
            Err(failure) => {
                variants.try_for_each(|variant| variant.check(program, expected))?;
                return Err(failure);
            }
        }
    }
    Ok(())
}

impl Variant {
    fn failure(self, symptom: Symptom, message: impl fmt::Display) -> Failure {
        Failure {
            variant: self,
            symptom,
            message: message.to_string(),
        }
    }

    pub fn wave_size(self) -> usize {
        launch::runtime_target(self.target).wave_size()
    }

    pub fn compile(self, program: &Program, targets: &[Target]) -> Result<Compiled, Failure> {
        let refused = |error| self.failure(Symptom::Refused, error);
        let source = Source::from_text("program.rs", &program.kernels()).map_err(refused)?;
        let kernels = source.kernels().map_err(refused)?;
        let mut options = isowave_lower::inspect::default_options();
        (options.optimise, options.verify) = (self.mode != Mode::Unoptimised, true);
        options.scarce_registers = (self.mode == Mode::Scarce).then_some(program.scarce_registers);
        let kernel = &kernels[usize::from(self.mode == Mode::Constants)];
        kernel.compile(targets, &options).map_err(refused)
    }

    /// One for each level of PTX.
    fn binaries(self, compiled: &Compiled) -> Result<Vec<&Binary>, Failure> {
        let own = |binary: &&Binary| binary.target == self.target;
        let all = Some(Vec::from_iter(compiled.binaries.iter().filter(own)));
        (all.filter(|all| !all.is_empty()))
            .ok_or_else(|| self.failure(Symptom::Refused, "there is no binary"))
    }

    fn with_runner<R>(
        self,
        program: &Program,
        compiled: &Compiled,
        binary: &Binary,
        proved: bool,
        work: impl FnOnce(Runner<'_>) -> Result<R, Failure>,
    ) -> Result<R, Failure> {
        launch::with_loaded(program, compiled, binary, proved, self.on_card, |loaded| {
            work(Runner {
                variant: self,
                program,
                loaded,
            })
        })
        .map_err(|error| self.failure(Symptom::Fault, error))?
    }

    pub fn check(self, program: &Program, expected: &Expected) -> Result<(), Failure> {
        self.compare(program, &self.compile(program, &[self.target])?, expected)
    }

    fn compare(
        self,
        program: &Program,
        compiled: &Compiled,
        expected: &Expected,
    ) -> Result<(), Failure> {
        let expected = expected.in_waves_of(self.wave_size());
        for binary in self.binaries(compiled)? {
            let compare = |proved| {
                self.with_runner(program, compiled, binary, proved, |runner| {
                    runner.compare(expected)
                })
            };
            compare(false)?;
            if binary.proved.is_some() {
                compare(true).map_err(|failure| Failure {
                    message: failure.message + "\nThis is the proved binary.",
                    ..failure
                })?;
            }
        }
        Ok(())
    }

    /// What this variant makes of the program.
    pub fn outcomes(self, program: &Program) -> Result<Expected, Failure> {
        let compiled = self.compile(program, &[self.target])?;
        let binary = self.binaries(&compiled)?[0];
        let outcomes =
            self.with_runner(program, &compiled, binary, true, |runner| runner.outcomes())?;
        Ok(Expected(vec![outcomes]))
    }
}

struct Runner<'a> {
    variant: Variant,
    program: &'a Program,
    loaded: &'a Loaded<'a>,
}

impl Runner<'_> {
    fn launch(&self, rows: &[usize]) -> Result<Run, Failure> {
        (self.loaded.launch(rows)).map_err(|error| self.variant.failure(Symptom::Fault, error))
    }

    /// If any thread panics, each is run alone, unless they cooperate.
    fn outcomes(&self) -> Result<Vec<Outcome>, Failure> {
        let outcomes = |rows: &[usize]| {
            Ok(match self.launch(rows)? {
                // The tallies are compared as a sum, so the first thread may have it all.
                Run::Finished { threads, mut tally } => (threads.into_iter())
                    .map(|out| Outcome::Returns {
                        out,
                        tally: std::mem::take(&mut tally),
                    })
                    .collect(),
                Run::Panicked { line, .. } => {
                    vec![Outcome::Panics { line: Some(line) }; rows.len()]
                }
            })
        };
        let rows: Vec<_> = (0..self.program.threads()).collect();
        let together = outcomes(&rows)?;
        if self.program.cooperates() || matches!(together[0], Outcome::Returns { .. }) {
            return Ok(together);
        }
        Ok(rows
            .chunks(1)
            .map(outcomes)
            .collect::<Result<Vec<_>, _>>()?
            .concat())
    }

    /// A panic leaves every result unspecified. So the threads that return are run without those
    /// that panic, and then with each of a few that do.
    fn compare(&self, expected: &[Outcome]) -> Result<(), Failure> {
        if self.variant.mode == Mode::Constants {
            return self.compare_rows(&[0], expected);
        } else if self.program.cooperates() {
            return self.compare_rows(&Vec::from_iter(0..expected.len()), expected);
        }
        let returns = |&row: &usize| matches!(expected[row], Outcome::Returns { .. });
        let (returning, mut panicking): (Vec<_>, Vec<_>) = (0..expected.len()).partition(returns);
        let base = if returning.is_empty() {
            &panicking
        } else {
            &returning
        };
        let rows: Vec<_> = base.iter().copied().cycle().take(expected.len()).collect();
        self.compare_rows(&rows, expected)?;
        panicking.dedup_by_key(|row| &expected[*row]);
        for &row in panicking.iter().take(4) {
            let mut rows = rows.clone();
            rows[row] = row;
            self.compare_rows(&rows, expected)?;
        }
        Ok(())
    }

    fn compare_rows(&self, rows: &[usize], expected: &[Outcome]) -> Result<(), Failure> {
        let mismatch = |what: &str, thread: usize, found: &dyn fmt::Debug| {
            let (inputs, row) = (&self.program.inputs, rows[thread]);
            let message = format!(
                "{what} in thread {thread}\n[a, b, c] = {:x?}, [p, q] = {:x?}, table = {:x?} (hexadecimal)\n\
                 expected {:x?}\nfound    {found:x?}",
                inputs.rows[row], inputs.uniform, inputs.table, expected[row]
            );
            Err(self.variant.failure(Symptom::Mismatch, message))
        };
        match self.launch(rows)? {
            Run::Panicked { thread, .. } if thread >= rows.len() => {
                mismatch("unknown-thread", 0, &thread)
            }
            Run::Panicked { thread, line } => {
                let found = Outcome::Panics { line: Some(line) };
                match expected[rows[thread]] {
                    Outcome::Panics { line: wanted }
                        if wanted.is_none_or(|wanted| wanted == line) =>
                    {
                        Ok(())
                    }
                    Outcome::Panics { .. } => mismatch("wrong-line", thread, &found),
                    _ => mismatch("false-panic", thread, &found),
                }
            }
            Run::Finished {
                threads,
                tally: found_tally,
            } => {
                let mut total = [0u32; 2];
                for (thread, found) in threads.iter().enumerate() {
                    match &expected[rows[thread]] {
                        Outcome::Returns { out, .. } if out != found => {
                            return mismatch("wrong-result", thread, found);
                        }
                        Outcome::Returns { tally, .. } => {
                            total = from_fn(|i| total[i].wrapping_add(tally[i]))
                        }
                        _ => return mismatch("missed-panic", thread, found),
                    }
                }
                if total == found_tally {
                    Ok(())
                } else {
                    mismatch("wrong-tally", 0, &[found_tally, total])
                }
            }
        }
    }
}
