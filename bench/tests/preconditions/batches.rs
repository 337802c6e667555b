//! Loops whose indices no launch can bound. Their batches do without the checks, and each run must
//! still end as the unoptimised binary's does: with its sum, or with its panic's line, index and length.

use anyhow::{Result, ensure};
use fastrand::Rng;
use isowave_baselines::{Arg, Emulation, Workload};
use isowave_bench::direct::{compile, compile_with, passes};
use isowave_lower::inspect::{TARGETS, default_options};
use isowave_lower::pipeline::{Options, Target};

use crate::seeds;

/// Each gives `k` about `n` values, and runs `@` for them.
const LOOPS: &[&str] = &[
    "for k in 0..n { @ }",
    "for k in a..a + n { @ }",
    "for k in a..=a + n { @ }",
    "for k in (a..a + n).step_by(3) { @ }",
    "for k in (a..a + n).step_by(c as usize % 4 + 1) { @ }",
    "for k in (0..n).rev() { @ }",
    "for k in (a..a + n).rev() { @ }",
    "for k in (a - n..=a).rev() { @ }",
    "for k in (a..a + n).rev().step_by(3) { @ }",
    "for k in (0..n).step_by(2).rev() { @ }",
    "let mut k = a + n; while k > a { @ k = k.saturating_sub(2); }",
    "for k in (a..=a + n).step_by(3) { @ }",
    "for k in (a..=a + n).rev().step_by(2) { @ }",
    "let (mut k, mut left) = (a, 60); loop { @ k += 2; left -= 1; if k >= a + n || left == 0 { break; } }",
    "let (mut k, mut left) = (a, 60); loop { @ k += c; left -= 1; if k == a + n || left == 0 { break; } }",
    "for j in 0..45 { let k = j * c + a; if k >= a + n { break; } @ }",
    "for k in 0..n { if (k * 2 + d) as u32 > b as u32 { break; } @ }",
    "let mut k = n; while k > 0 { @ k = k.saturating_sub(3); }",
    "let mut k = a; for _ in 0..n { @ k += 1; }",
    "let mut k = a; for _ in 0..n { @ k += c; }",
    "let mut k = a; for _ in 0..n { @ k -= 2; }",
    "let mut k = a; for _ in 0..n { k -= 1; @ }",
    "let mut k = a; for _ in 0..n { @ k -= c; }",
    "let mut k = a + n; while k != a { k -= 1; @ }",
    "let mut k = a; for _ in (0..n).step_by(d as usize % 2 + 1) { @ k += 3; }",
    "for (_, k) in (0..n).zip((a..).step_by(c as usize % 4 + 1)) { @ }",
    "let mut k = a; #[unroll(3)] for _ in 0..n { @ k = k.saturating_add(2); if sum == 7 { break; } }",
];

const ELEMENTS: &[&str] = &[
    "x[k as usize]",
    "x[(k + b) as usize]",
    "x[(k - 1) as usize]",
    "x[(b + k - 1) as usize]",
    "x[(b - k) as usize]",
    "x[(k * 3 + b) as usize]",
    "x[(k * c + b) as usize]",
    "x[((k + b) * c + d) as usize]",
    "x[((k - 1) * c + b) as usize]",
    "x[k as usize * c as usize + b as usize]",
    "x[(k << 1) as usize + b as usize + 1]",
    "x[d as usize % 9..][k as usize]",
    "x[(k * 2 + b) as usize..(k * 2 + b) as usize + 2][1]",
    "x[(k * c) as usize..][..d as usize].len()",
    "x[k as usize..b as usize].iter().take(1).sum::<u8>()",
    "x[(k / 3 + b) as usize]",
    "x[(k ^ b) as usize]",
    "x[(b % (k - d)) as usize]",
    "{ assert!(x[k as usize] != 74 && k != b); 1 }",
    "x[(k - a + d) as usize]",
    "x[(b + 40 - k - d) as usize]",
    "x[((b - k) * c + d) as usize]",
    "x[((k + b) >> 2) as usize]",
    "x[k as usize / 2 + b as usize]",
    "x[k as usize - a as usize]",
    "x[(k as usize - a as usize) * c as usize + 50]",
    "x[((k * 4 + b) * c + d) as usize - ((a * 4 + b) * c) as usize + 60]",
    "x[x[k as usize] as usize - b as usize]",
    "(if k % 3 != 0 { x[(k + b) as usize] } else { 1 })",
    "(if k > b { x[(k - b) as usize] } else { x[(k * c) as usize] })",
    "(if x[k as usize] % 4 == 0 { x[sum as usize % 99] } else { 1 })",
    "(if sum % 2 == 0 { x[k as usize + x[d as usize] as usize % 8] } else { 1 })",
];

const EDGES: [u64; 4] = [0, 1 << 31, 1 << 32, 1 << 63];

/// With `in_waves`, only `b` differs between the threads.
fn source(ty: &str, body: &str, in_waves: bool) -> String {
    let (row, more) = if in_waves { ("0", "t % 5") } else { ("t", "0") };
    format!(
        "#[kernel] fn k(x: &[u8], out: &mut [u32; 64], given: &[[u64; 5]]) {{
             let (t, mut sum) = (thread_idx().x, 0u32);
             let [a, b, c, d, n] = given[{row}].map(|number| number as {ty});
             let b = b + ({more}) as {ty};
             {body}
             out[t % 64] = sum; }}"
    )
}

fn numbers(rng: &mut Rng) -> [u64; 5] {
    let mut number = |end: u64| match rng.u32(..5) {
        0 => EDGES[rng.usize(..EDGES.len())].wrapping_add_signed(rng.i64(-40..8)),
        _ => rng.u64(..end),
    };
    let [a, mut b, c, d] = [60, 30, 4, 9].map(&mut number);
    // Then sums wrap back into the slice.
    if rng.u32(..4) == 0 {
        b = b.wrapping_sub(a);
    }
    [a, b, c, d, rng.u64(..45)]
}

fn launch(given: [u64; 5], len: u64, threads: u32) -> Workload {
    Workload {
        blocks: [1; 3],
        threads: [threads, 1, 1],
        args: vec![
            Arg::Buffer((0..len).map(|at| (at * 37) as u8).collect()),
            Arg::U64(len),
            Arg::Buffer(vec![0; 256]),
            Arg::Buffer(given.iter().flat_map(|word| word.to_le_bytes()).collect()),
            Arg::U64(1),
            Arg::Buffer(vec![0; 128]),
        ],
    }
}

/// The sums, or else the status record.
fn ending(binary: &[u8], launch: &Workload) -> Result<Result<Vec<u32>, Vec<u32>>> {
    let emulation = Emulation::new(binary, "k", launch)?;
    emulation.run()?;
    let args = emulation.args()?;
    let status = args[5].values::<u32>();
    Ok(match status[0] {
        0 => Ok(args[2].values()),
        _ => Err(status),
    })
}

#[test]
fn a_run_ends_as_it_does_with_every_check() -> Result<()> {
    let plain = Options {
        optimise: false,
        ..default_options()
    };
    let mut endings = [0; 2];
    for seed in seeds(200)? {
        let mut rng = Rng::with_seed(seed);
        let mut pick = |list: &[&'static str]| list[rng.usize(..list.len())];
        let (ty, head) = (pick(&["u32", "i32", "usize", "i64"]), pick(LOOPS));
        let in_waves = seed % 3 == 2 && !head.contains("break");
        let mut reads = (0..1 + seed / 4 % 2)
            .map(|_| format!("\nsum = sum * 3 + {} as u32;", pick(ELEMENTS)))
            .collect::<String>();
        reads.extend(in_waves.then_some("sum += wave::shuffle_xor(sum, 1) >> 1;"));
        let source = source(ty, &head.replace('@', &reads), in_waves);
        let (name, target) = TARGETS[seed as usize % TARGETS.len()];
        let witness = (compile_with(&source, &[Target::Ptx], &plain)?.binaries).remove(0);
        let binary = compile(&source, &[target])?.binaries.remove(0);
        let (mut given, mut len) = (numbers(&mut rng), 0);
        for _ in 0..48 {
            let launch = launch(given, len, if in_waves { 64 } else { 1 });
            let right = ending(&witness.bytes, &launch)?;
            // The next slice ends just before the index that failed, or just after it.
            (given, len) = match right
                .as_ref()
                .map_err(|status| (status[10].into(), status[11]))
            {
                Err((index @ ..300, 0)) if rng.u32(..5) > 0 => (given, (len + 1).max(index)),
                _ => (numbers(&mut rng), rng.u64(..200)),
            };
            endings[usize::from(right.is_ok())] += 1;
            let proved = (binary.proved.iter()).filter(|p| passes(&p.precondition, &launch));
            for bytes in proved.map(|proved| &proved.bytes).chain([&binary.bytes]) {
                let found = ending(bytes, &launch);
                // Of several threads that panic, any may be the first.
                let agrees = |found: &Result<_, _>| {
                    *found == right || in_waves && found.is_err() && right.is_err()
                };
                ensure!(
                    found.as_ref().is_ok_and(agrees),
                    "seed {seed} on {name} gives {found:?}, not {right:?}: {source}"
                );
            }
        }
    }
    let [panics, sums] = endings;
    ensure!(panics < 8 * sums && sums < 8 * panics, "{endings:?}");
    Ok(())
}

/// Were a thread's own check to end the batches, the count would no longer seem to be the whole block's.
#[test]
fn what_a_loop_gives_a_barrier_stays_uniform() -> Result<()> {
    let body = "let (mut k, mut count) = (b, 1);
        for _ in 0..n { sum += x[k] as u32; k += 1; count = count * 3 + 1; }
        for _ in 0..count % 5 { sync_shared(); sum *= 3; }";
    for &(_, target) in TARGETS.iter() {
        let binary = (compile(&source("usize", body, true), &[target])?.binaries).remove(0);
        let found = ending(&binary.bytes, &launch([0, 0, 0, 0, 2], 6, 64))?;
        let sums = (0..64).map(|t| 27 * (37 * (2 * (t % 5) + 1)));
        ensure!(found == Ok(sums.collect()), "{found:?}");
        let text = String::from_utf8(binary.bytes).unwrap_or_default();
        ensure!(text.matches(".u8 ").count() <= 1, text);
    }
    Ok(())
}

#[test]
fn common_loops_run_few_more_instructions_than_unchecked_ones() -> Result<()> {
    let mut slow = Vec::new();
    for (ty, body) in [
        ("usize", "for k in 0..n { @[(b - a).max(c) + k] }"),
        ("usize", "for k in 0..n { @[t * 41 + k] }"),
        ("usize", "for k in a..b { @[k * c + d] }"),
        ("usize", "for k in a..b { @[k - a + c] }"),
        ("usize", "for k in 0..n { @[b - k] }"),
        ("usize", "for k in 0..n { @[b + k / 2 * 3] }"),
        ("usize", "for k in 0..n { if k & c != 0 { @[b + k] } }"),
        ("usize", "for r in d..c { for k in a..b { @[r * n + k] } }"),
        ("usize", "for k in (0..n).rev() { @[b + k] }"),
        ("usize", "for k in (0..n).rev() { @[k * c + d] }"),
        ("usize", "let mut k = a; for _ in 0..n { { @[k] } k += c; }"),
        ("usize", "let x = &x[a..b]; for k in 0..n { @[k] }"),
        (
            "usize",
            "for k in 0..n { let x = &x[b + 2 * k..b + 2 * k + 2]; @[1] }",
        ),
        (
            "usize",
            "let mut w = 1; for k in 0..given[0][4] { w *= 3; { @[b + k as usize] } } sum += w;",
        ),
        ("i32", "for k in a..b { @[(k * c + d) as usize] }"),
        ("i32", "for k in (a..b).rev() { @[k as usize] }"),
        ("i32", "for k in -n..=n { @[(b + k) as usize] }"),
    ] {
        let body = (body.replace('@', "sum += x")).replace("] }", "] as u32; }");
        let (safe, launch) = (
            source(ty, &body, false),
            launch([7, 999, 3, 1, 900], 4000, 1),
        );
        let unchecked = safe.replace("#[kernel]", "#[kernel(unchecked)] unsafe");
        let executed = |source: &str| {
            let binary = compile(source, &[Target::Ptx])?.binaries.remove(0);
            let bytes = binary.proved.map_or(binary.bytes, |proved| proved.bytes);
            ensure!(ending(&bytes, &launch)?.is_ok(), "{body}");
            Ok(Emulation::new(&bytes, "k", &launch)?
                .run()?
                .lane_instructions as f64)
        };
        let ratio = executed(&safe)? / executed(&unchecked)?;
        slow.extend((ratio > 1.4).then_some((ratio, body)));
    }
    ensure!(slow.is_empty(), "{slow:?}");
    Ok(())
}
