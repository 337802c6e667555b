//! The differential fuzzer: random programs must do on the emulators what rustc says they do,
//! and on a card what they do on its emulator.
//!
//! See `docs/fuzzing.md`.

mod check;
mod data;
mod generate;
mod launch;
pub mod mutate;
mod oracle;
mod program;
mod shrink;

use anyhow::{Context, Result, ensure};
pub use check::Mode;
use check::{Failure, Symptom, Variant};
use clap::ValueEnum;
use isowave_lower::pipeline::Target;
use oracle::{Meaning, Outcome};
use program::Program;
use std::ops::Range;

/// What programs are made of.
#[derive(Clone, Copy, ValueEnum)]
pub enum Style {
    /// The whole language.
    Grammar,
    /// The shapes that the optimiser looks for, and near misses of them.
    Idioms,
    /// Nested loops and jumps over a few small variables.
    Flow,
}

/// What to generate, and where to run it.
#[derive(Clone)]
pub struct Fuzzer {
    /// About how many rules a program expands.
    pub size: u32,
    pub style: Style,
    /// Rules and types that contain any of these are left out.
    pub without: Vec<String>,
    pub targets: Vec<Target>,
    pub modes: Vec<Mode>,
    /// Whether programs run on the card, with its emulator in place of rustc.
    pub on_card: bool,
}

impl Default for Fuzzer {
    fn default() -> Self {
        Self {
            size: 60,
            style: Style::Grammar,
            without: Vec::new(),
            targets: vec![
                Target::Ptx,
                Target::Gfx1100,
                Target::Gfx942,
                Target::Gfx1201,
            ],
            modes: Mode::value_variants().into(),
            on_card: false,
        }
    }
}

#[derive(Default)]
pub struct Report {
    /// Programs on which every variant agreed with the witness.
    pub agreed: u64,
    /// Those of them in which some thread panics.
    pub panicking: u64,
    /// Those of them whose threads exchange values.
    pub cooperating: u64,
    /// Seeds that the witness rejects, and why. With rustc, these are faults of the grammar.
    pub rejected: Vec<(u64, String)>,
    pub findings: Vec<Finding>,
}

pub struct Finding {
    pub seed: u64,
    program: Program,
    failure: Failure,
}

/// What programs must do: by rustc, or for the card of a target, by its emulator.
fn meanings(programs: &[Program], card: Option<Target>) -> Result<Vec<Meaning>> {
    let Some(target) = card else {
        return oracle::meanings(programs);
    };
    let witness = Variant {
        target,
        ..Variant::PLAIN
    };
    let meaning = |program: &Program| {
        let mut expected = witness
            .outcomes(program)
            .map_err(|failure| failure.message)?;
        // Of threads that cooperate, a card may let another be the first to panic.
        if program.cooperates() && matches!(expected.0[0][0], Outcome::Panics { .. }) {
            expected.0[0].fill(Outcome::Panics { line: None });
        }
        Ok(expected)
    };
    Ok(programs.iter().map(meaning).collect())
}

impl Fuzzer {
    /// The same programs, for a card. It should stay open, since a driver is slow to start.
    pub fn for_card(self, card: &isowave::Device) -> Result<Self> {
        ensure!(!card.is_emulator(), "there is no card, only {card}");
        let is_its = |&target: &Target| launch::runtime_target(target) == card.target();
        let target = self.targets.iter().copied().find(is_its);
        Ok(Self {
            targets: vec![target.with_context(|| format!("--only leaves out {card:?}"))?],
            on_card: true,
            ..self
        })
    }

    /// The source of a seed's program, with its kernels.
    pub fn source(&self, seed: u64) -> String {
        self.program(seed).kernels()
    }

    fn program(&self, seed: u64) -> Program {
        match self.style {
            Style::Grammar => generate::generate(seed, self.size, &self.without),
            Style::Idioms => generate::idioms::generate(seed, self.size, &self.without),
            Style::Flow => generate::flow::generate(seed, self.size),
        }
    }

    /// Checks these seeds with one call of rustc. `starting` hears of each before isowave does.
    pub fn batch(&self, seeds: Range<u64>, starting: impl Fn(u64)) -> Result<Report> {
        let programs: Vec<_> = seeds.clone().map(|seed| self.program(seed)).collect();
        let meanings = meanings(&programs, self.on_card.then(|| self.targets[0]))?;
        let mut report = Report::default();
        for ((seed, program), meaning) in seeds.zip(programs).zip(meanings) {
            starting(seed);
            match meaning.map(|expected| (check::check(&program, &expected, self), expected)) {
                Err(reason) => report.rejected.push((seed, reason)),
                Ok((Err(failure), _)) => report.findings.push(Finding {
                    seed,
                    program,
                    failure,
                }),
                Ok((Ok(()), expected)) => {
                    report.agreed += 1;
                    report.panicking += u64::from(
                        expected.0[0]
                            .iter()
                            .any(|o| matches!(o, Outcome::Panics { .. })),
                    );
                    report.cooperating += u64::from(program.cooperates());
                }
            }
        }
        Ok(report)
    }
}

impl Finding {
    /// The same for findings that look alike.
    pub fn kind(&self) -> String {
        let (symptom, words) = self.failure.signature();
        format!("{symptom:?} ({}): {words}", self.failure.variant)
    }

    /// Makes the program as small as it can while it fails in the same way.
    pub fn shrink(&mut self) {
        let (variant, signature) = (self.failure.variant, self.failure.signature());
        let same = |result: Result<(), Failure>| {
            result
                .err()
                .filter(|failure| failure.signature() == signature)
        };
        let card = variant.on_card.then_some(variant.target);
        let by_witness = |programs: &[Program]| {
            let mut pairs = programs
                .iter()
                .zip(meanings(programs, card).ok()?)
                .enumerate();
            pairs.find_map(|(index, (program, meaning))| {
                Some((index, same(variant.check(program, &meaning.ok()?))?))
            })
        };
        // rustc is slow, so first go as far as isowave's own word allows.
        let alone = |program: &Program| match signature.0 {
            Symptom::Refused => same(variant.compile(program, &[variant.target]).map(drop)),
            Symptom::Mismatch if program.cooperates() && variant.wave_size() != 32 => None,
            Symptom::Fault => same(variant.outcomes(program).map(drop)),
            _ if variant == Variant::PLAIN => same(variant.outcomes(program).map(drop)),
            _ => same(variant.check(program, &Variant::PLAIN.outcomes(program).ok()?)),
        };
        for ask_witness in [alone(&self.program).is_none(), true] {
            let program = shrink::shrink(self.program.clone(), |programs| match ask_witness {
                true => by_witness(programs).map(|(index, _)| index),
                false => programs.iter().position(|program| alone(program).is_some()),
            });
            if let Some((_, failure)) = by_witness(std::slice::from_ref(&program)) {
                (self.program, self.failure) = (program, failure);
                return;
            }
        }
    }

    /// The program, followed by a comment that says how it fails.
    pub fn reproducer(&self) -> String {
        let Failure {
            variant, message, ..
        } = &self.failure;
        let message = message.replace('\n', "\n// ");
        let registers = match variant.mode {
            Mode::Scarce => format!(", {} registers", self.program.scarce_registers),
            _ => String::new(),
        };
        format!(
            "{}\n// Seed {}: {variant}{registers}\n// {message}\n",
            self.program.kernels(),
            self.seed
        )
    }
}
