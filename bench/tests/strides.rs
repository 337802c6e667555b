//! Loops over subslices, and with steps, radii or rings that only the launch knows, give what rustc's do:
//! safe or `unchecked`, in the ordinary binary and the proved one.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use isowave_baselines::{Arg, Emulation, Workload};
use isowave_bench::direct::{compile, loops_in, passes};
use isowave_lower::pipeline::Target;

const THREADS: usize = 8;
const LEN: usize = 200;
/// Those past the first few leave one round, and are at the limits of 32 and 64 bits.
const STEPS: [usize; 13] = [
    1,
    2,
    3,
    7,
    12,
    1 << 28,
    (1 << 30) - 1,
    1 << 30,
    1 << 31,
    (1 << 32) - 1,
    1 << 32,
    1 << 60,
    usize::MAX,
];

/// From the slice, the thread's index, the two ends that it loads, a length and a step.
type Meaning = fn(&[u32], [usize; 5]) -> usize;

/// Each expression as source text, and its meaning.
macro_rules! loops {
    ($a:ident, $names:pat => $($body:expr,)*) => {
        [$((stringify!($body), (|$a, $names| $body) as Meaning)),*]
    };
}

const MIX: &str = "#[device] fn mix(sum: usize, word: &u32) -> usize { sum * 3 + *word as usize }";

fn mix(sum: usize, word: &u32) -> usize {
    sum.wrapping_mul(3).wrapping_add(*word as usize)
}

#[allow(unused_variables, reason = "each loop reads only some of the names")]
fn loops() -> Vec<(&'static str, Meaning)> {
    Vec::from(loops! { a, [g, s, e, n, step] =>
        a[s..e].iter().fold(0, mix),
        a[s..=e].iter().rev().fold(a[s..e].len(), mix),
        a[..e].split_at(s).1.iter().fold(0, mix),
        a[g.min(n)..(g + s).min(n)].iter().fold(0, mix),
        if g <= s { a[g..s].iter().fold(0, mix) } else { a[s..g].len() },
        a.get(s..n).map_or(1, |part| part.iter().fold(0, mix)),
        a[s..e].partition_point(|&word| word < n as u32 * 5),
        a[g..].iter().step_by(step).fold(0, mix),
        a[g..].iter().step_by(step).take(n).fold(0, mix),
        a[s..e].iter().step_by(step).rev().fold(0, mix),
        a[s..e].iter().rev().step_by(step).fold(0, mix),
        (g..n).step_by(step).fold(0, |sum, i| mix(sum ^ i, &a[i])),
        (g..n).step_by(step / 2 + 1).fold(0, |sum, i| mix(sum, &(a[i] ^ a[i + g]))),
        (g..n).step_by(step).rev().fold(0, |sum, i| mix(sum ^ i, &a[i])),
        (g..step as u32 as usize).step_by((step as u32 / 3 + 1) as usize).fold(0, |sum, i| mix(sum ^ i, &a[i % 64])),
        (g..step as u32 as usize).step_by((step as u32 / 5 + 1) as usize).fold(0, |sum, i| mix(sum ^ i, &a[i % 64])),
        (g..e).step_by((step as u32).max(1) as usize).fold(0, |sum, i| mix(sum, &(5000 / (a[i] + 1)))),
        a[..n].iter().zip(a[g..].iter().step_by(step)).fold(0, |sum, (x, y)| mix(sum, &(x ^ y))),
        a[g..].iter().step_by(step).enumerate().fold(0, |sum, (i, x)| mix(sum ^ (i << 30), x)),
        (0..n).fold(0, |sum, d| mix(sum, a.get((g + d).wrapping_sub(step)).unwrap_or(&1))),
        (0..n).filter_map(|d| (g + d).checked_sub(step)).filter(|&i| i < n).fold(0, |sum, i| mix(sum, &a[i])),
        (0..n).fold(0, |sum, d| mix(sum, &a[(g + d).saturating_sub(step).min(n)])),
        (0..n).fold(0, |sum, d| mix(sum, &a[g.saturating_add_signed(d.wrapping_sub(step) as isize).min(n)])),
        (0..n).fold((0, g), |(sum, at), _| (mix(sum ^ at, &a[0]), if at + 1 == step { 0 } else { at + 1 })).0,
        (0..n).fold((0, g), |(sum, at), _| (mix(sum ^ at, &a[0]), if at == 0 { step } else { at - 1 })).0,
        (0..n).fold((0, step / 2), |(sum, at), _| (mix(sum ^ at, &a[0]), (at + 1) % step)).0,
        (0..n).fold(0, |sum, d| mix(sum, &a[((g + d).wrapping_sub(step) as isize).rem_euclid(n as isize) as usize])),
        (0..n).fold(0, |sum, d| mix(sum, &a[((g + d).wrapping_sub(step) as isize).unsigned_abs() % n])),
        (0..n).fold((0, g), |(sum, at), d| (mix(sum ^ at, &a[0]), (at + (d << 29)) & step)).0,
        a[s..e].iter().filter(|&&word| word % 3 == 0).count() << 30,
        a[..n & 16].iter().fold(g.min(1), |sum, _| sum + (1 << 28)),
        a[..n & 15].iter().fold(s << 24, |sum, &word| sum + (word as usize % 8) * (1 << 25)),
    })
}

/// Gives how many launches ran a proved binary.
fn check(rng: &mut Rng, (body, meaning): (&str, Meaning), head: &str) -> Result<usize> {
    let source = format!(
        "{MIX} {head} fn k(a: &[u32], ends: &[[u32; 2]; 8], out: &mut [usize; 8], n: usize, step: usize) {{
             let g = thread_idx().x;
             let (s, e) = (ends[g][0] as usize, ends[g][1] as usize);
             out[g] = {body}; }}"
    );
    let targets = [Target::Ptx, Target::Gfx1100, Target::Gfx942];
    let binaries = compile(&source, &targets).context(source.clone())?.binaries;
    let bytes = |words: &[u32]| Arg::Buffer(words.iter().flat_map(|w| w.to_le_bytes()).collect());
    let mut proved_runs = 0;
    for step in STEPS {
        let mut a: Vec<u32> = (0..LEN).map(|_| rng.u32(..1000)).collect();
        a.sort_unstable();
        let ends = [(); THREADS].map(|()| {
            let start = rng.u32(..LEN as u32);
            [start, rng.u32(start..LEN as u32)]
        });
        let n = rng.usize(..LEN - THREADS);
        let expected: Vec<u64> = (ends.iter().enumerate())
            .map(|(g, &[s, e])| meaning(&a, [g, s as usize, e as usize, n, step]) as u64)
            .collect();
        let launch = Workload {
            blocks: [1; 3],
            threads: [THREADS as u32, 1, 1],
            args: vec![
                bytes(&a),
                Arg::U64(LEN as u64),
                bytes(ends.as_flattened()),
                Arg::Buffer(vec![0; 8 * THREADS]),
                Arg::U64(n as u64),
                Arg::U64(step as u64),
                Arg::Buffer(vec![0; 128]),
            ],
        };
        for binary in &binaries {
            let proved = (binary.proved.as_ref()).filter(|p| passes(&p.precondition, &launch));
            proved_runs += usize::from(proved.is_some());
            for code in proved.map(|p| &p.bytes).into_iter().chain([&binary.bytes]) {
                let what = || format!("{source}\non {:?}, n {n}, step {step}", binary.target);
                let emulation = Emulation::new(code, "k", &launch)?;
                emulation.run().with_context(what)?;
                ensure!(emulation.args()?[3].values::<u64>() == expected, what());
            }
        }
    }
    Ok(proved_runs)
}

#[test]
fn loops_agree_with_the_host() -> Result<()> {
    let (mut rng, mut proved_runs) = (Rng::with_seed(1), 0);
    for case in loops() {
        for head in [
            "#[kernel(block = 8)]",
            "#[kernel(block = 8, unchecked)] unsafe",
        ] {
            proved_runs += check(&mut rng, case, head)?;
        }
    }
    ensure!(proved_runs > 400, "{proved_runs}");
    Ok(())
}

/// No loop that is left in the binary that a launch would choose compares in 64 bits.
#[test]
fn unchecked_subslices_and_tallies_have_32_bits() -> Result<()> {
    for body in [
        "a[s..e].iter().sum::<u32>()",
        "a[g * n..(g * n + n).min(a.len())].iter().sum::<u32>()",
        "a[..e].split_at(s).1.iter().sum::<u32>()",
        "(g..n).step_by(e.max(1)).rev().map(|i| a[i]).sum::<u32>()",
        "a[..n].iter().enumerate().step_by(1).fold(0, |sum, (i, x)| sum + (i as f32) as u32 * x)",
    ] {
        let source = format!(
            "#[kernel(block = 256, unchecked)] unsafe fn k(a: &[u32], out: &mut u32, n: usize) {{
                 let g = global_idx().x;
                 let (s, e) = (a[g] as usize, a[g + 1] as usize);
                 if g < n {{ *out = {body}; }} }}"
        );
        let binary = compile(&source, &[Target::Ptx])?.binaries.remove(0);
        let text = String::from_utf8(binary.proved.map_or(binary.bytes, |proved| proved.bytes))?;
        let mut lines = loops_in(&text).flat_map(str::lines);
        let is_wide = |line: &str| line.contains("setp.le.u64") || line.contains("f32.u64");
        ensure!(
            text.contains("$head") && !lines.any(is_wide),
            "{body}\n{text}"
        );
    }
    Ok(())
}
