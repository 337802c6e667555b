//! A launch that passes a kernel's precondition fails none of the checks that were left out, and gets the
//! same results. Common launches do pass.

mod batches;
mod generator;
mod random;
mod rounds;
mod tight;

use anyhow::{Context, Result, ensure};
use generator::RINGS;
use isowave_baselines::{Arg, Emulation, Workload};
use isowave_bench::direct::{compile, passes};
use isowave_lower::pipeline::{Proved, Target};
use std::ops::Range;

const LONGEST: u64 = 1 << 16;

fn launch(len: u64, [n, m]: [u32; 2], blocks: u32) -> Workload {
    let buffer = |bytes| Arg::Buffer(vec![0; bytes]);
    let x = Arg::Buffer((0..len).map(|at| (at * 37 + at / 256) as u8).collect());
    Workload {
        blocks: [blocks, 1, 1],
        threads: [4, 2, 1],
        args: vec![
            x,
            Arg::U64(len),
            buffer(128),
            Arg::U32(n),
            Arg::U32(m),
            buffer(128),
        ],
    }
}

/// Those in `ISOWAVE_SEEDS`, or else the first so many.
fn seeds(count: u64) -> Result<Range<u64>> {
    let Ok(seeds) = std::env::var("ISOWAVE_SEEDS") else {
        return Ok(0..count);
    };
    let (from, to) = seeds
        .split_once("..")
        .context("ISOWAVE_SEEDS is from..to")?;
    Ok(from.parse()?..to.parse()?)
}

/// What is in `out` after a run, and whether a thread panicked.
fn run(binary: &[u8], launch: &Workload) -> Result<(Vec<u32>, bool)> {
    let emulation = Emulation::new(binary, "k", launch)?;
    emulation.run()?;
    let args = emulation.args()?;
    Ok((args[2].values(), args[5].values::<u32>()[0] != 0))
}

/// Each thread's sum, unless one panicked.
fn outcome(binary: &[u8], launch: &Workload) -> Result<Option<Vec<u32>>> {
    let (sums, has_panicked) = run(binary, launch)?;
    Ok((!has_panicked).then_some(sums))
}

/// The least length that passes, where a longer buffer is no worse.
fn shortest(proved: &Proved, mut launch: Workload) -> Option<u64> {
    let mut holds = |len| {
        launch.args[1] = Arg::U64(len);
        passes(&proved.precondition, &launch)
    };
    let (mut low, mut high) = (0, Some(LONGEST).filter(|&len| holds(len))?);
    while low < high {
        let middle = low.midpoint(high);
        (low, high) = if holds(middle) {
            (low, middle)
        } else {
            (middle + 1, high)
        };
    }
    Some(high)
}

/// Each of these needs its own part of the analysis to pass with exactly the buffer that it uses.
#[test]
fn common_kernels_pass_with_no_room_to_spare() -> Result<()> {
    let cases = [
        ("if g < n { s += x[g]; }", 10),
        ("if g > 0 && g + 1 < n { s += x[g - 1] + x[g + 1]; }", 10),
        ("if g < n { s += x[n - 1 - g]; }", 10),
        ("if g < n && y < m { s += x[y * n + g]; }", 20),
        ("for i in 1..n { s += x[i - 1]; }", 9),
        ("for i in (0..n).rev() { s += x[i * m]; }", 28),
        ("for i in (g..n).step_by(12) { s += x[i]; }", 10),
        ("for i in (0..n).step_by(5) { s += x[i + 4]; }", 10),
        (
            "if g < n { for v in &x[g * m..(g + 1) * m] { s += v; } }",
            30,
        ),
        ("if g < n { s += x[g * m..(g + 1) * m][y]; }", 30),
        (
            "s += x[(g as i32 - 2).clamp(0, n as i32 - 1) as usize];",
            10,
        ),
        (
            "let i = g as i32 - 1; if i >= 0 && i < n as i32 { s += x[i as usize]; }",
            10,
        ),
        ("let mut at = 0; for _ in 0..n { s += x[at]; at += m; }", 28),
        ("s += x[g % n] + x[g / m];", 10),
        ("if g < n && y <= g { s += x[g - y]; }", 10),
        (
            "if g < n && y < g { s += x[(g as u32 - y as u32) as usize]; }",
            10,
        ),
        (
            "if g < n { for i in 0..m.min(g + 1) { s += x[g - i]; } }",
            10,
        ),
        ("if g < n { for i in 0..g { s += x[g - i - 1]; } }", 9),
        (
            "if g < 4 { let k = g & (m - 2); s += x[(g - k) * 2 + k + 2]; }",
            8,
        ),
        ("s += x[(g as isize - m as isize).unsigned_abs()];", 9),
        (
            "s += x[(g as isize - 2).rem_euclid(n as isize) as usize];",
            10,
        ),
        (
            "let mut at = m; for _ in 0..n { s += x[at]; at = (at + 1) % n; }",
            10,
        ),
        (
            "let mut at = y; for _ in 0..m { s += x[at]; at += 1; if at == n { at = 0; } }",
            10,
        ),
        (
            "let mut at = y; for _ in 0..m { s += x[at]; at = if at == 0 { n - 1 } else { at - 1 }; }",
            10,
        ),
        (
            "let mut at = y; for i in 0..m { s += x[at]; at = (at + i) & (n - 3); }",
            8,
        ),
        (
            "let mut c = !0u32; for i in 0..n { c = c >> 8 ^ x[(c as u8 ^ x[i]) as usize] as u32; } s = c as u8;",
            256,
        ),
        ("s += x[0]; if m == 0 { s += x[n]; }", 1),
    ];
    let mut loose = Vec::new();
    for (body, len) in cases {
        let source = format!(
            "#[kernel] fn k(x: &[u8], out: &mut [u8; 8], n: u32, m: u32) {{
                 let (n, m, mut s) = (n as usize, m as usize, 0u8);
                 let (g, y) = (global_idx().x, global_idx().y); {body} out[0] = s; }}"
        );
        let binary = compile(&source, &[Target::Ptx])?.binaries.remove(0);
        let proved = binary.proved.context(body)?;
        let found = shortest(&proved, launch(0, [10, 3], 3));
        let has_checks = String::from_utf8(proved.bytes)?.contains("$failed");
        loose.extend((found != Some(len) || has_checks).then_some((body, found, has_checks)));
    }
    ensure!(loose.is_empty(), "{loose:#?}");
    Ok(())
}

/// An index that starts at or past the end of its ring may never come back.
#[test]
fn a_ring_is_proved_only_where_its_index_stays_in_it() -> Result<()> {
    let mut passed = 0;
    for ring in RINGS {
        let next = ring.replace('@', "at").replace('#', "n");
        let source = format!(
            "#[kernel] fn k(x: &[u8], out: &mut [u32; 32], n: u32, m: u32) {{
                 let (n, mut at) = (n as usize, thread_idx().x);
                 for _ in 0..m {{ out[thread_idx().x % 32] += x[at] as u32; at = {next}; }} }}"
        );
        let ordinary = compile(&source, &[Target::Ptx])?.binaries.remove(0);
        let Some(proved) = ordinary.proved else {
            continue;
        };
        for scalars in (0..7).map(|n| [n, 12]) {
            if let Some(len) = shortest(&proved, launch(0, scalars, 1)) {
                let launch = launch(len, scalars, 1);
                let [right, found] = [&ordinary.bytes, &proved.bytes].map(|b| outcome(b, &launch));
                ensure!(found? == right?, "{next} with {scalars:?}");
                passed += 1;
            }
        }
    }
    ensure!(passed > 30, "{passed}");
    Ok(())
}

/// What real launches would fail is not asked of them, so that their other checks can go.
#[test]
fn unlikely_demands_are_left_out() -> Result<()> {
    let bodies = [
        "x[g.saturating_sub(m)..(g + m + 1).min(n)].len() as u8",
        "x[(x[g] as u32 * 0x0101_0101) as usize / 32]",
        "(g * n + m < n * n && m - g < n) as u8",
        "if thread_idx().y < x[0] as usize { x[thread_idx().y * 50] } else { 0 }",
    ];
    for body in bodies {
        let source = format!(
            "#[kernel] fn k(x: &[u8], out: &mut [u8; 8], n: u32, m: u32) {{
                 let (n, m, g) = (n as usize, m as usize, global_idx().x);
                 if g < 2 * n {{ out[0] = x[g + 1] + {body}; }} }}"
        );
        let proved = compile(&source, &[Target::Ptx])?.binaries.remove(0).proved;
        assert_eq!(
            shortest(&proved.context(body)?, launch(0, [10, 3], 3)),
            Some(13),
            "{body}"
        );
    }
    Ok(())
}

/// The proved binary takes a grid's sizes and the ends of loops to have 32 bits, and must not do so with other numbers.
#[test]
fn only_sizes_must_be_short() -> Result<()> {
    let cases = [
        (
            "if g < n && y < m { s += x[(y * n + g) % 8 + g]; }",
            [false, false],
        ),
        ("s += x[g % n] + x[(g ^ m) % 8];", [false, true]),
        (
            "if m != 0 { s += x[g % n] + (m % 7) as u8; }",
            [false, true],
        ),
        ("if g < n { s += x[g * m % 8] + x[g]; }", [false, true]),
        (
            "for i in (g..n).step_by(12) { s += x[i % 8 + g]; }",
            [false, true],
        ),
        (
            "s += x[(n + g) % 8 + g] + x[(g << 40) % m % 8];",
            [true, true],
        ),
    ];
    for (body, expected) in cases {
        let source = format!(
            "#[kernel] fn k(x: &[u8], out: &mut [u8; 8], n: usize, m: usize) {{
                 let (g, y, mut s) = (global_idx().x, global_idx().y, 0u8); {body} out[0] = s; }}"
        );
        let proved = compile(&source, &[Target::Ptx])?.binaries.remove(0).proved;
        let (proved, mut launch) = (proved.context(body)?, launch(0, [0; 2], 3));
        let mut holds = |n, m| {
            [launch.args[1], launch.args[3], launch.args[4]] = [1 << 30, n, m].map(Arg::U64);
            passes(&proved.precondition, &launch)
        };
        ensure!(holds(u32::MAX.into(), u32::MAX.into()), "{body}");
        assert_eq!([holds(1 << 32, 3), holds(10, 1 << 32)], expected, "{body}");
    }
    Ok(())
}

/// A proved check at a constant index vouches for the elements before it, and for none after.
#[test]
fn only_loads_that_are_proved_go_ahead_of_a_check() -> Result<()> {
    let source = "#[kernel] fn k(x: &[u8], out: &mut [u32; 32], n: u32, m: u32) {
        let sum = x[3] as usize + x[x[3] as usize + 900_000] as usize;
        out[0] = (sum + x[1] as usize * x[900_000] as usize) as u32 + n + m; }";
    let proved = compile(source, &[Target::Ptx])?.binaries.remove(0).proved;
    let bytes = proved.context("no proved binary")?.bytes;
    assert_eq!(outcome(&bytes, &launch(4, [0; 2], 1))?, None);
    let text = String::from_utf8(bytes)?;
    let (before, after) = text.split_once("bra $failed").context("no check")?;
    ensure!(before.contains("+1]") && after.contains("+900000]"), text);
    Ok(())
}

/// Only the first check shows that `j` falls, so the other loads must wait for it.
#[test]
fn a_load_that_is_proved_thanks_to_a_check_stays_behind_it() -> Result<()> {
    let source = "#[kernel] fn k(x: &[u8], out: &mut [u32; 32], n: u32, m: u32) {
        let (mut j, mut sum) = (global_idx().x, n + m);
        loop { sum += x[j - 5] as u32 * x[j - 2] as u32; j -= 2; if sum % 2 == 0 { break; } }
        out[0] = sum; }";
    let proved = compile(source, &[Target::Ptx])?.binaries.remove(0).proved;
    let (proved, launch) = (proved.context("no proved binary")?, launch(9, [0; 2], 1));
    ensure!(passes(&proved.precondition, &launch));
    assert_eq!(outcome(&proved.bytes, &launch)?, None);
    Ok(())
}

#[test]
fn every_level_of_ptx_has_a_proved_binary() -> Result<()> {
    let source = "#[kernel] fn k(x: &[u32], out: &mut [u32]) {
        let i = global_idx().x; out[i] = wave::sum(x[i]); }";
    let binaries = compile(source, &[Target::Ptx])?.binaries;
    let mut reduces_at_once = Vec::new();
    for binary in binaries {
        let text = String::from_utf8(binary.proved.context("no proved binary")?.bytes)?;
        ensure!(!text.contains("$failed"), text);
        reduces_at_once.push(text.contains("redux"));
    }
    assert_eq!(reduces_at_once, [false, true]);
    Ok(())
}
