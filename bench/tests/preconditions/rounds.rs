//! Loops whose rounds meet in memory, or all ask one question. The optimiser keeps such values in
//! registers and splits such loops, and each run must still end as the unoptimised binary's does.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use isowave_baselines::{Arg, Emulation, Workload};
use isowave_bench::direct::{compile, compile_with, loops_in, passes};
use isowave_lower::inspect::{TARGETS, default_options};
use isowave_lower::pipeline::{Options, Target};

use crate::seeds;

const LOOPS: &[&str] = &[
    "for k in 0..n { @ }",
    "for k in 1..n { @ }",
    "for k in 2..=n { @ }",
    "for k in (1..n).rev() { @ }",
    "for k in (2..n).step_by(2) { @ }",
    "for k in 1..n as u32 { let k = k as usize; @ }",
    "for k in 1..n as i32 { let k = k as usize; @ }",
    "for k in (1..n as u32).rev() { let k = k as usize; @ }",
    "for k in (m as u32 + 1..n as u32).step_by(3) { let k = k as usize; @ }",
    "loop { let k = n + 2; @ @ break; }",
    "for (k, _) in (1..n).zip(r) { @ }",
    "let mut k = 1; loop { @ k += 1; if k >= n { break; } }",
    "let mut k = 1; while k < n && sum % 7 != 3 { @ k += 1; }",
    "for m in m..m + 2 { for k in 1..n { @ } }",
    "'all: for _ in 0..2 { for k in 1..n { if k == m + 3 { continue 'all; } @ } sum += 1; }",
];

/// A kernel draws on one of these, so that its indices often meet.
const INDICES: &[&[&str]] = &[
    &["m", "m", "m", "m + 1", "w", "k"],
    &["k", "k", "k - 1", "k - 1", "k + 1", "k - 2", "m"],
    &[
        "k * w + m",
        "(k - 1) * w + m",
        "(k + 1) * w + m",
        "k * w - w + m",
        "(k - 2) * w + m",
    ],
    &[
        "(k * w + t) * 2",
        "((k - 1) * w + t) * 2",
        "((k - 1) * w + t) * 2 + 1",
    ],
    &[
        "(k as u32 * w as u32 + 1) as usize",
        "((k as u32 - 1) * w as u32 + 1) as usize",
        "((k as i32 * 2 - 2) * w as i32 + m as i32) as usize",
        "(k as i32 * 2 * w as i32 + m as i32) as usize",
    ],
    &[
        "k * k",
        "(k - 1) * (k - 1)",
        "k * k - k",
        "k / 2",
        "(k - 1) / 2",
    ],
    &[
        "m",
        "m",
        "r[k] as usize % 9",
        "r[m] as usize % 9",
        "sum as usize % 9",
    ],
];

/// `#` is a place that may be written, and `$` any.
const STATEMENTS: &[&str] = &[
    "# += $;",
    "# += $;",
    "# = $ * 3 + sum as T;",
    "# = (sum * 77) as T;",
    "sum = sum * 3 + $ as u32;",
    "sum += $ as u32 * $ as u32;",
    "if sum % 3 == 0 { # ^= 5; }",
    "if sum % 4 > 1 { # = 7; if flag { break; } # += 2; } else { sum += $ as u32; }",
    "# = 1; if $ > 9 { # = 2; } # = sum as T;",
    "# = 3; if $ % 2 == 1 { # += $; } else if flag { # = 4; }",
    "if $ % 8 == 1 { break; }",
    "if k == m + 2 { return; }",
    "if k > w + 4 { sum += 9; break; }",
    "assert!(k != w + 5);",
    "if m == 7 { panic!(); }",
    "if w > 2 { sum += $ as u32; } else { sum ^= 9; }",
    "sum = match m { 0 => sum + 1, 1 => sum * 5, 2 => !sum, _ => sum >> 1 };",
    "sum += if flag { $ } else { $ } as u32;",
    "for j in 0..w { sum += r[j] as u32; }",
    "sum += r[r[w] as usize % 4 * k] as u32;",
    "for j in 0..w { if j == m { break; } # += j as T; }",
    "sync_threads();",
    "other(x, k);",
];

/// The first seeds take these in place of a random body, which would seldom be one of them.
const RARE: &[(&str, &str)] = &[
    ("u32", "if r[k] % 2 == 1 { break; } x[m] = k as T;"),
    ("u8", "sum += x[m] as u32; x[m] += r[k];"),
    ("i16", "sum += x[k - 1] as u32; x[k] = sum as T * 77;"),
    (
        "u32",
        "s[w] = 1; sum += r[s[m] as usize * 9] + x[m]; x[m] = sum;",
    ),
];

fn source(seed: u64, rng: &mut Rng) -> String {
    if let Some((ty, body)) = RARE.get(seed as usize / TARGETS.len()) {
        return kernel(ty, &LOOPS[1].replace('@', body));
    }
    let ty = ["u32", "u32", "u8", "i16", "u64"][rng.usize(..5)];
    let indices = INDICES[rng.usize(..INDICES.len())];
    let slices = [
        ["x", "x", "r"],
        ["x", "s", "r"],
        ["s", "s", "s"],
        ["x", "p", "p"],
    ];
    let (slices, head) = (slices[rng.usize(..4)], LOOPS[rng.usize(..LOOPS.len())]);
    let mut body = String::new();
    for _ in 0..rng.u32(1..4) {
        let end = if rng.bool() { 9 } else { STATEMENTS.len() };
        let statement = STATEMENTS[rng.usize(..end)];
        for letter in statement.chars() {
            let (slice, index) = match letter {
                '#' | '$' => (
                    slices[rng.usize(..2 + usize::from(letter == '$'))],
                    indices[rng.usize(..indices.len())],
                ),
                _ => {
                    body.push(letter);
                    continue;
                }
            };
            body += &match slice {
                "p" => format!("(if flag {{ &mut *x }} else {{ &mut s[..] }})[{index}]"),
                _ => format!("{slice}[{index}]"),
            };
        }
        body.push('\n');
    }
    // A barrier needs every way out to be uniform.
    if body.contains("break") || head.contains("sum") {
        body = body.replace("sync_threads();", "");
    }
    let start = [
        "",
        "",
        "x[m] = 1; s[m] = 2; x[m + 1] += 3;",
        "x[m] = 4; if flag { x[w] = 5; }",
    ];
    kernel(
        ty,
        &(start[rng.usize(..4)].to_string() + &head.replace('@', &body)),
    )
}

fn kernel(ty: &str, body: &str) -> String {
    format!(
        "type T = {ty};
         #[inline(never)] fn other(x: &mut [T], k: usize) {{ if k < x.len() {{ x[k] += 1; }} }}
         #[kernel] fn k(x: &mut [T], r: &[T], out: &mut [u32; 2], n: u32, m: u32, w: u32) {{
             #[shared] let mut s: [T; 64];
             #[unroll(1)] for (at, item) in s.iter_mut().enumerate() {{ *item = at as T * 5; }}
             let (t, n, m, w) = (thread_idx().x, n as usize, m as usize, w as usize);
             let (flag, mut sum) = (n % 2 == 0, 1u32);
             {body}
             *out = [sum, s.iter().fold(0, |all, &item| all * 3 + item as u32)]; }}"
    )
}

fn launch(lengths: [u64; 2], scalars: [u32; 3]) -> Workload {
    let mut args = Vec::new();
    for len in lengths {
        let bytes = (0..8 * len).map(|at| (at * 37 + len) as u8);
        args.extend([Arg::Buffer(bytes.collect()), Arg::U64(len)]);
    }
    args.push(Arg::Buffer(vec![0; 8]));
    args.extend(scalars.map(Arg::U32));
    args.push(Arg::Buffer(vec![0; 128]));
    Workload {
        blocks: [1; 3],
        threads: [1; 3],
        args,
    }
}

/// What is in the two writable buffers, or else the status record.
fn ending(binary: &[u8], launch: &Workload) -> Result<Result<[Vec<u32>; 2], Vec<u32>>> {
    let emulation = Emulation::new(binary, "k", launch)?;
    emulation.run()?;
    let args = emulation.args()?;
    let status = args[8].values::<u32>();
    Ok(match status[0] {
        0 => Ok([0, 4].map(|at| args[at].values())),
        _ => Err(status),
    })
}

#[test]
fn a_run_ends_as_it_does_with_every_access() -> Result<()> {
    let plain = Options {
        optimise: false,
        ..default_options()
    };
    let mut endings = [0; 2];
    for seed in seeds(160)? {
        let mut rng = Rng::with_seed(seed);
        let source = source(seed, &mut rng);
        let (name, target) = TARGETS[seed as usize % TARGETS.len()];
        let witness = compile_with(&source, &[Target::Ptx], &plain).context(source.clone())?;
        let unchecked = source.replace("#[kernel]", "#[kernel(unchecked)] unsafe");
        let is_safe = seed % 5 > 0;
        let text = if is_safe { &source } else { &unchecked };
        let binary = (compile(text, &[target]).context(source.clone())?.binaries).remove(0);
        for _ in 0..24 {
            let lengths = [(); 2].map(|()| [0, rng.u64(..24), 200, 200][rng.usize(..4)]);
            let n = [rng.u32(..3), rng.u32(..22)][rng.usize(..2)];
            let scalars = [n, rng.u32(..8), rng.u32(..5)];
            let launch = launch(lengths, scalars);
            let right = ending(&witness.binaries[0].bytes, &launch)?;
            endings[usize::from(right.is_ok())] += 1;
            if !is_safe && right.is_err() {
                continue;
            }
            let proved = (binary.proved.iter()).filter(|p| passes(&p.precondition, &launch));
            for bytes in proved.map(|proved| &proved.bytes).chain([&binary.bytes]) {
                let found = ending(bytes, &launch);
                ensure!(
                    found.as_ref().is_ok_and(|found| *found == right),
                    "seed {seed} on {name} with {lengths:?} and {scalars:?}: {text}\n{found:?}\n{right:?}"
                );
            }
        }
    }
    let [panics, sums] = endings;
    ensure!(panics < 8 * sums && sums < 8 * panics, "{endings:?}");
    Ok(())
}

/// How many loads, stores and choices the last loop has, which runs a round at a time.
#[test]
fn common_rounds_do_no_more_than_they_must() -> Result<()> {
    for (body, counts) in [
        ("x[t] += r[t * n + k] * r[k];", [2, 0, 0]),
        ("x[2 * t] += r[k]; x[2 * t + 1] ^= r[k];", [1, 0, 0]),
        ("s[t] = s[t].max(r[k]);", [1, 0, 0]),
        ("sum += s[t] * r[k];", [1, 0, 0]),
        ("sum += r[k * r[0] as usize + t];", [1, 0, 0]),
        ("if r[k] > x[t] { x[t] = r[k]; }", [1, 1, 0]),
        (
            "let (k, w) = (k as u32, w as u32); x[(k * w + 1) as usize] += x[((k - 1) * w + 1) as usize];",
            [1, 1, 0],
        ),
        (
            "sum = if first > 0 { sum + r[k] } else { sum * r[k] };",
            [1, 0, 0],
        ),
        ("x[k] += x[k - 1];", [1, 1, 0]),
        ("x[k * w + t] += 3 * x[(k - 1) * w + t];", [1, 1, 0]),
        (
            "sum += r[(k - 1) * w + t] * r[k * w + t] + r[(k + 1) * w + t];",
            [1, 0, 0],
        ),
        (
            "sum += if w > 0 { r[k * n + t] } else { r[t * n + k] };",
            [1, 0, 0],
        ),
        (
            "sum = match w { 0 => sum + r[k], 1 => sum * r[k], _ => sum ^ r[k] };",
            [1, 0, 0],
        ),
        // Lanes that differ would run the two copies in turn.
        (
            "sum = if t > w { sum + r[k] } else { sum * r[k] };",
            [1, 0, 1],
        ),
    ] {
        let source = format!(
            "#[kernel] fn k(x: &mut [u32], r: &[u32], out: &mut u32, n: u32, w: u32, #[shared] s: &mut [u32]) {{
                 let (t, n, w, mut sum) = (global_idx().x, n as usize, w as usize, 1);
                 let first = r[block_idx().x]; for k in 1..n {{ {body} }} *out = sum; }}"
        );
        let proved = compile(&source, &[Target::Ptx])?.binaries.remove(0).proved;
        let text = String::from_utf8(proved.context(body)?.bytes)?;
        let last = loops_in(&text).last().context(body)?;
        let found = ["\tld.", "\tst.", "\tselp."].map(|op| last.matches(op).count());
        assert_eq!(found, counts, "{body}\n{last}");
    }
    Ok(())
}

#[test]
fn a_place_that_branches_update_is_loaded_and_stored_once() -> Result<()> {
    let source = "#[kernel] fn k(x: &mut [f32; 64], low: f32, high: f32) {
        let x = &mut x[thread_idx().x % 64];
        *x *= 2.0; if *x < low { *x = low; } if *x > high { *x = high; } *x += 1.0; }";
    let text = String::from_utf8(compile(source, &[Target::Ptx])?.binaries.remove(0).bytes)?;
    let counts = ["ld.global", "st.global", "bra"].map(|op| text.matches(op).count());
    assert_eq!(counts, [1, 1, 0], "{text}");
    Ok(())
}

#[test]
fn a_place_that_is_set_before_its_loops_stays_in_a_register() -> Result<()> {
    let source = "#[kernel] fn k(x: &mut [u32], r: &[u32], n: u32, w: u32) {
        let t = global_idx().x;
        x[t] = 0;
        for row in 0..n { for k in 0..w { if k != row { x[t] += r[(row * w + k) as usize]; } } } }";
    let text = String::from_utf8(compile(source, &[Target::Ptx])?.binaries.remove(0).bytes)?;
    let (usual, _) = text.split_once("$failed0:").context("no check")?;
    let counts = ["ld.global.b", "st.global"].map(|op| usual.matches(op).count());
    assert_eq!(counts, [0, 2], "{text}");
    Ok(())
}

#[test]
fn the_type_of_a_counter_costs_nothing() -> Result<()> {
    for (head, index) in [
        ("0..n", "k as usize * n as usize + t"),
        ("(0..n).rev()", "k as usize * n as usize + t"),
        ("0..n", "((n - 1 - k) * n + t as T) as usize"),
        ("(1..n).step_by(2)", "k as usize * n as usize + t"),
        ("0..n", "((k * 16 + t as T) * n + 5) as usize"),
    ] {
        let [wide, unsigned, signed] = ["usize", "u32", "i32"].map(|ty| {
            let source = format!(
                "type T = {ty};
                 #[kernel] fn k(x: &mut [u32], r: &[u32], out: &mut u32, n: u32, m: u32, w: u32) {{
                     let (t, n) = (thread_idx().x, n as T);
                     for k in {head} {{ *out += r[{index}]; }} }}"
            );
            let binary = compile(&source, &[Target::Ptx])?.binaries.remove(0);
            let (proved, launch) = (
                binary.proved.context(ty)?,
                launch([0, 1 << 19], [160, 0, 0]),
            );
            ensure!(passes(&proved.precondition, &launch), source);
            Ok(Emulation::new(&proved.bytes, "k", &launch)?
                .run()?
                .lane_instructions)
        });
        let (wide, most) = (wide?, unsigned?.max(signed?));
        ensure!(
            10 * most <= 12 * wide,
            "{head}, {index}: {most} against {wide}"
        );
    }
    Ok(())
}

/// Only what is within a reference may be loaded before a branch shows that it is wanted.
#[test]
fn settings_behind_a_reference_are_loaded_once() -> Result<()> {
    let source =
        "#[kernel(unchecked)] unsafe fn k(x: &mut [u32], set: &[u32; 3], more: &[u32], n: u32) {
        for k in 0..n as usize {
            if x[k] > set[0] { x[k] *= set[2]; }
            if x[k] == 7 { x[k] = more[0]; }
            if x[k] == 8 { x[k] = set.as_slice()[3]; }
        } }";
    let text = String::from_utf8(compile(source, &[Target::Ptx])?.binaries.remove(0).bytes)?;
    let last = loops_in(&text).last().context("no loop")?;
    assert_eq!(last.matches("ld.global.nc").count(), 2, "{last}");
    Ok(())
}
