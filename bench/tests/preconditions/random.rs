//! Random kernels, safe and `unchecked`, on each target. The witness is the kernel compiled without the
//! optimiser, and the buffer is the shortest that the precondition allows.

use crate::generator::{ITEMS, Kernel, ROUND, kernel};
use crate::{launch, outcome, run, seeds, shortest};
use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use isowave_baselines::{Arg, Workload};
use isowave_bench::direct::{compile, compile_with, passes};
use isowave_lower::inspect::{TARGETS, default_options};
use isowave_lower::pipeline::{Binary, Options, Target};

/// With this in each loop, the witness gives up on a launch that would take long, and says so.
const GIVE_UP: &str = "rounds += 1; if rounds > 300 { out[30] = 1; return; }";
const LENGTHS: [u64; 3] = [12, 100, 3000];
const EDGES: [u64; 9] = [
    (1 << 31) - 1,
    1 << 31,
    (1 << 32) - 2,
    (1 << 32) - 1,
    1 << 32,
    (1 << 32) + 3,
    1 << 63,
    u64::MAX - 2,
    u64::MAX,
];

/// How many launches met each case.
#[derive(Debug, Default)]
struct Tally {
    proved: u64,
    proved_unchecked: u64,
    /// The proved binary ran, and the witness panics with one element fewer.
    tight: u64,
}

struct Subject {
    kernel: Kernel,
    witness: Binary,
    safe: Binary,
    unchecked: Binary,
}

impl Subject {
    fn new(kernel: Kernel, block: &str, target: Target) -> Result<Self> {
        let source = |head: &str, text: &str| format!("{ITEMS} {head} {text}");
        let head = format!("#[kernel({block})]");
        let plain = Options {
            optimise: false,
            ..default_options()
        };
        let patient = source(&head, &kernel.text.replace(ROUND, GIVE_UP));
        let built = |head: &str| compile(&source(head, &kernel.text), &[target]);
        Ok(Self {
            witness: (compile_with(&patient, &[Target::Ptx], &plain)?.binaries).remove(0),
            safe: built(&head)?.binaries.remove(0),
            unchecked: (built(&format!("#[kernel(unchecked, {block})] unsafe"))?.binaries)
                .remove(0),
            kernel,
        })
    }

    fn launch(&self, len: u64, scalars: [u64; 2], blocks: u32) -> Workload {
        let bytes = len * self.kernel.element_bytes;
        let mut launch = launch(bytes, scalars.map(|scalar| scalar as u32), blocks);
        launch.args[1] = Arg::U64(len);
        if self.kernel.is_wide {
            [launch.args[3], launch.args[4]] = scalars.map(Arg::U64);
        }
        launch
    }

    /// The right [`outcome`], unless the launch takes long.
    fn expected(&self, launch: &Workload) -> Result<Option<Option<Vec<u32>>>> {
        let (sums, has_panicked) = run(&self.witness.bytes, launch)?;
        Ok((sums[30] == 0).then(|| (!has_panicked).then_some(sums)))
    }

    fn check(&self, len: u64, scalars: [u64; 2], blocks: u32, tally: &mut Tally) -> Result<()> {
        let launch = self.launch(len, scalars, blocks);
        let Some(right) = self.expected(&launch)? else {
            return Ok(());
        };
        let compare = |what: &'static str, bytes: &[u8]| {
            let found = outcome(bytes, &launch).context(what)?;
            ensure!(found == right, "{what} gives {found:?}, not {right:?}");
            Ok(())
        };
        let passed = |binary: &'_ Binary| {
            let proved = binary.proved.as_ref()?;
            passes(&proved.precondition, &launch).then(|| proved.bytes.clone())
        };
        compare("the ordinary binary", &self.safe.bytes)?;
        if let Some(bytes) = passed(&self.safe) {
            compare("the proved binary", &bytes)?;
            tally.proved += 1;
            if right.is_some() && len > 0 {
                let shorter = self.expected(&self.launch(len - 1, scalars, blocks))?;
                tally.tight += u64::from(shorter == Some(None));
            }
        }
        if right.is_some() {
            compare("the unchecked binary", &self.unchecked.bytes)?;
            if let Some(bytes) = passed(&self.unchecked) {
                compare("the proved, unchecked binary", &bytes)?;
                tally.proved_unchecked += 1;
            }
        }
        Ok(())
    }
}

fn check_seed(seed: u64, tally: &mut Tally) -> Result<()> {
    let block = ["", "block = (4, 2)", ""][seed as usize % 3];
    let (name, target) = TARGETS[seed as usize % TARGETS.len()];
    let (subject, mut rng) = (
        Subject::new(kernel(seed), block, target)?,
        Rng::with_seed(seed),
    );
    for _ in 0..12 {
        let scalars = [(); 2].map(|()| match rng.u32(..5) {
            0 => EDGES[rng.usize(..EDGES.len())],
            1 => rng.u64(..40),
            _ => rng.u64(..12),
        });
        let (blocks, any) = (rng.u32(1..4), LENGTHS[rng.usize(..LENGTHS.len())]);
        let proved = subject.safe.proved.as_ref();
        let least = proved.and_then(|proved| shortest(proved, subject.launch(0, scalars, blocks)));
        for len in least.into_iter().chain([any]) {
            (subject.check(len, scalars, blocks, tally)).with_context(|| {
                format!("on {name} ({block}), with {scalars:?}, {blocks} blocks, length {len}")
            })?;
        }
    }
    Ok(())
}

#[test]
fn every_binary_that_a_launch_may_run_ends_as_the_unoptimised_one() -> Result<()> {
    let (seeds, mut tally) = (seeds(60)?, Tally::default());
    let kernels = seeds.end - seeds.start;
    for seed in seeds {
        check_seed(seed, &mut tally)
            .with_context(|| format!("seed {seed}: {}", kernel(seed).text))?;
    }
    println!("{tally:?}");
    ensure!(tally.proved > 2 * kernels && tally.proved_unchecked > kernels);
    ensure!(tally.tight > kernels / 2);
    Ok(())
}
