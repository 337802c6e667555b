//! Compiles a program with isowave, runs it on the emulators, and compares with what it should do.

use crate::oracle::Outcome;
use crate::program::{BLOCK, OUT_WORDS, Program};
use isowave_emu::{Launch, Memory, Module};
use isowave_lower::inspect::{Compiled, Source};
use isowave_lower::pipeline::Target;
use std::array::from_fn;
use std::fmt;

const INSTRUCTION_LIMIT: u64 = 20_000_000;

/// One way to compile and run a program.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Variant {
    pub target: Target,
    pub optimise: bool,
    /// The first thread's inputs are written into the source.
    pub constants: bool,
}

impl Variant {
    /// The plainest of all, which stands in for rustc while another's failure is shrunk.
    pub const PLAIN: Self = Self {
        target: Target::Ptx,
        optimise: false,
        constants: false,
    };
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let optimised = if self.optimise {
            "optimised"
        } else {
            "unoptimised"
        };
        write!(f, "{:?}, {optimised}, {}", self.target, self.kernel())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Symptom {
    /// A compile error, or a panic of the compiler.
    Refused,
    /// An error of the emulator.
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
        let first_line = self
            .message
            .lines()
            .next()
            .unwrap_or_default()
            .split(", in kernel")
            .next();
        let words = first_line.unwrap_or_default().split(' ');
        let stable = words.filter(|word| !word.contains(|c: char| c.is_ascii_digit()));
        let length = if self.symptom == Symptom::Mismatch {
            1
        } else {
            14
        };
        (
            self.symptom,
            stable.take(length).collect::<Vec<_>>().join(" "),
        )
    }
}

/// Checks each variant for `targets`, the plainest first.
pub fn check(program: &Program, expected: &[Outcome], targets: &[Target]) -> Result<(), Failure> {
    for (optimise, constants) in [(false, false), (true, false), (true, true)] {
        let variant = |&target| Variant {
            target,
            optimise,
            constants,
        };
        let variants: Vec<_> = targets.iter().map(variant).collect();
        // Targets share the front end's and the optimiser's work, unless an error must be placed.
        match variants[0].compile(program, targets) {
            Ok(compiled) => variants
                .iter()
                .try_for_each(|v| v.load(program, &compiled)?.compare(expected))?,
            Err(failure) => {
                variants
                    .iter()
                    .try_for_each(|variant| variant.check(program, expected))?;
                return Err(failure);
            }
        }
    }
    Ok(())
}

impl Variant {
    fn kernel(self) -> &'static str {
        if self.constants {
            "from_constants"
        } else {
            "from_buffers"
        }
    }

    fn failure(self, symptom: Symptom, message: impl fmt::Display) -> Failure {
        Failure {
            variant: self,
            symptom,
            message: message.to_string(),
        }
    }

    pub fn compile(self, program: &Program, targets: &[Target]) -> Result<Compiled, Failure> {
        let refused = |error| self.failure(Symptom::Refused, error);
        let source = Source::from_text("program.rs", &program.kernels()).map_err(refused)?;
        let kernels = source.kernels().map_err(refused)?;
        let mut options = isowave_lower::inspect::default_options();
        (options.optimise, options.verify) = (self.optimise, true);
        kernels[usize::from(self.constants)]
            .compile(targets, &options)
            .map_err(refused)
    }

    fn load<'a>(self, program: &'a Program, compiled: &'a Compiled) -> Result<Loaded<'a>, Failure> {
        let binary = compiled
            .binaries
            .iter()
            .find(|binary| binary.target == self.target);
        let binary = binary.ok_or_else(|| self.failure(Symptom::Refused, "there is no binary"))?;
        let module =
            Module::load(&binary.bytes).map_err(|error| self.failure(Symptom::Fault, error))?;
        Ok(Loaded {
            variant: self,
            program,
            compiled,
            module,
        })
    }

    pub fn check(self, program: &Program, expected: &[Outcome]) -> Result<(), Failure> {
        self.load(program, &self.compile(program, &[self.target])?)?
            .compare(expected)
    }

    /// What this variant makes of the program, with each thread run alone.
    pub fn outcomes(self, program: &Program) -> Result<Vec<Outcome>, Failure> {
        let compiled = self.compile(program, &[self.target])?;
        let loaded = self.load(program, &compiled)?;
        let alone = |row| {
            Ok(match loaded.launch(&[row])? {
                Run::Finished { out, tally } => Outcome::Returns { out: out[0], tally },
                Run::Panicked { line, .. } => Outcome::Panics { line },
            })
        };
        (0..program.inputs.rows.len()).map(alone).collect()
    }
}

struct Loaded<'a> {
    variant: Variant,
    program: &'a Program,
    compiled: &'a Compiled,
    module: Module,
}

enum Run {
    Finished {
        out: Vec<[u64; OUT_WORDS]>,
        tally: [u32; 2],
    },
    Panicked {
        thread: usize,
        line: Option<u32>,
    },
}

impl Loaded<'_> {
    /// A panic leaves every result unspecified. So the threads that return are run without those
    /// that panic, and then with each of a few that do.
    fn compare(&self, expected: &[Outcome]) -> Result<(), Failure> {
        if self.variant.constants {
            return self.compare_rows(&[0], expected);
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
            Run::Panicked { thread, line } => match expected[rows[thread]] {
                Outcome::Panics { line: wanted } if wanted.is_none() || wanted == line => Ok(()),
                Outcome::Panics { .. } => mismatch("wrong-line", thread, &Outcome::Panics { line }),
                Outcome::Returns { .. } => {
                    mismatch("false-panic", thread, &Outcome::Panics { line })
                }
            },
            Run::Finished {
                out: found,
                tally: found_tally,
            } => {
                let mut total = [0u32; 2];
                for (thread, found) in found.iter().enumerate() {
                    match &expected[rows[thread]] {
                        Outcome::Panics { .. } => return mismatch("missed-panic", thread, found),
                        Outcome::Returns { out, .. } if out != found => {
                            return mismatch("wrong-result", thread, found);
                        }
                        Outcome::Returns { tally, .. } => {
                            total = from_fn(|i| total[i].wrapping_add(tally[i]))
                        }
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

    /// Runs a thread for each of these rows of the inputs.
    fn launch(&self, rows: &[usize]) -> Result<Run, Failure> {
        self.emulate(rows)
            .map_err(|error| self.variant.failure(Symptom::Fault, error))
    }

    fn emulate(&self, rows: &[usize]) -> isowave_emu::Result<Run> {
        let (inputs, threads) = (&self.program.inputs, rows.len());
        let memory = Memory::new(1 << 20);
        let upload = |words: &[u64]| {
            let address = memory.allocate(8 * words.len())?;
            memory.write(address, &bytes_of(words)).map(|()| address)
        };
        let download = |address, count: usize| {
            let mut bytes = vec![0; 8 * count];
            memory.read(address, &mut bytes)?;
            isowave_emu::Result::<Vec<_>>::Ok(
                bytes
                    .as_chunks()
                    .0
                    .iter()
                    .map(|word| u64::from_le_bytes(*word))
                    .collect(),
            )
        };
        let words: Vec<_> = rows.iter().flat_map(|&row| inputs.rows[row]).collect();
        let far = memory.allocate(4 * threads * self.program.element.bits() as usize / 8)?;
        let (out, tally, status) = (
            memory.allocate(8 * OUT_WORDS * threads)?,
            upload(&[0])?,
            upload(&[0; 16])?,
        );
        let slices = [
            (upload(&words)?, words.len()),
            (upload(&inputs.table)?, inputs.table.len()),
            (out, OUT_WORDS * threads),
            (far, 4 * threads),
            (tally, 2),
        ];
        let slices = slices.map(|(address, length)| [address, length as u64]);
        let params = bytes_of(&[slices.as_flattened(), &inputs.uniform, &[status]].concat());
        let block = threads.min(BLOCK);
        let mut launch = Launch::new(
            [(threads / block) as u32, 1, 1],
            [block as u32, 1, 1],
            &params,
        );
        (launch.workers, launch.instruction_limit) = (Some(1), Some(INSTRUCTION_LIMIT));
        launch.check_uniformity = true;
        self.module
            .kernel(self.variant.kernel())?
            .launch(&memory, &launch)?;

        let halves = |word: u64| [word as u32, (word >> 32) as u32];
        let status = download(status, 3)?;
        let ([site, block_index], [thread, _]) = (halves(status[0]), halves(status[2]));
        Ok(match site.checked_sub(1) {
            Some(site) => Run::Panicked {
                thread: block_index as usize * block + thread as usize,
                line: self
                    .compiled
                    .panics
                    .get(site as usize)
                    .map(|site| site.line),
            },
            None => Run::Finished {
                out: download(out, OUT_WORDS * threads)?.as_chunks().0.to_vec(),
                tally: halves(download(tally, 1)?[0]),
            },
        })
    }
}

fn bytes_of(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}
