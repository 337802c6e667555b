//! The common indices in `tight.txt` lose their checks in every launch that does not panic. A precondition
//! that asked for more would cost such a launch its whole proved binary. Their near misses lose none wrongly.

use anyhow::{Result, ensure};
use fastrand::Rng;
use isowave_baselines::{Arg, Emulation, Workload};
use isowave_bench::direct::{compile, compile_with};
use isowave_lower::inspect::default_options;
use isowave_lower::pipeline::{Options, Proved, Target};

use crate::{seeds, shortest};

/// One to a line. `SIGNED` makes `i32`s of the indices and sizes.
const BODIES: &str = include_str!("tight.txt");
/// Each may stand for another in its row.
const ALIKE: &[&[&str]] = &[
    &["<", "<=", ">", ">=", "!=", "=="],
    &["+", "-"],
    &["/", "%"],
    &["&&", "||"],
    &["0", "1", "2"],
    &["n", "h", "m"],
];

/// The type of the scalar parameters, what makes one, and the kernel's attribute.
type Size = (&'static str, fn(u32) -> Arg, &'static str);
const SIZES: [Size; 3] = [
    ("u32", Arg::U32, "kernel(block = (4, 2))"),
    ("usize", |n| Arg::U64(n.into()), "kernel(block = (4, 2))"),
    ("usize", |n| Arg::U64(n.into()), "kernel"),
];

fn source(body: &str, (ty, _, kernel): Size) -> String {
    let body = body.replace(
        "SIGNED",
        "let [g, y, n, h, m] = [g, y, n, h, m].map(|size| size as i32);",
    );
    format!(
        "#[{kernel}] fn k(x: &[u8], w: &[u8], out: &mut [u8; 8], n: {ty}, h: {ty}, m: {ty}) {{
             let (n, h, m, mut s) = (n as usize, h as usize, m as usize, 0u8);
             let (g, y) = (global_idx().x, global_idx().y); {body} out[0] = s; }}"
    )
}

/// 12 by 10 threads, and 5 elements in `w`.
fn launch(len: u64, scalars: [u32; 3], (_, size, _): Size) -> Workload {
    let buffer = |bytes| Arg::Buffer(vec![0; bytes]);
    let mut args = vec![
        buffer(len as usize),
        Arg::U64(len),
        buffer(5),
        Arg::U64(5),
        buffer(8),
    ];
    args.extend(scalars.map(size));
    args.push(buffer(128));
    Workload {
        blocks: [3, 5, 1],
        threads: [4, 2, 1],
        args,
    }
}

fn panics(binary: &[u8], launch: &Workload) -> Result<bool> {
    let emulation = Emulation::new(binary, "k", launch)?;
    emulation.run()?;
    Ok(emulation.args()?[8].values::<u32>()[0] != 0)
}

fn has_checks(proved: &Proved) -> Result<bool> {
    Ok(str::from_utf8(&proved.bytes)?.contains("$failed"))
}

/// What is wrong with the kernel's proved binary, if anything.
fn fault(body: &str, size: Size) -> Result<Option<String>> {
    let ordinary = compile(&source(body, size), &[Target::Ptx])?
        .binaries
        .remove(0);
    let Some(proved) = &ordinary.proved else {
        return Ok(ordinary.can_panic.then(|| "there is none".into()));
    };
    let launch = |len| launch(len, [10, 8, 3], size);
    Ok(match shortest(proved, launch(0)) {
        _ if has_checks(proved)? => Some("a check stays".into()),
        None => Some("no launch passes".into()),
        Some(len) if panics(&ordinary.bytes, &launch(len))? => {
            Some(format!("it panics with {len} elements"))
        }
        Some(len @ 2..) if !panics(&ordinary.bytes, &launch(len - 1))? => {
            Some(format!("it needs {len} elements"))
        }
        Some(_) => None,
    })
}

#[test]
fn no_check_stays_and_no_room_is_needed() -> Result<()> {
    let mut faults = Vec::new();
    for body in BODIES.lines() {
        for size in SIZES {
            faults.extend(
                fault(body, size)?.map(|fault| format!("{}, {}: {fault}: {body}", size.0, size.2)),
            );
        }
    }
    ensure!(faults.is_empty(), "\n{}", faults.join("\n"));
    Ok(())
}

/// Each guard passes, by wrapping, in some thread whose index is far beyond the slice.
#[test]
fn a_guard_that_wraps_proves_nothing() -> Result<()> {
    for body in [
        "let i = 2 * g + m; if (i as u32) < n as u32 { s += x[i]; }",
        "let i = g + m; if (i as i32) >= 0 && (i as i32) < n as i32 { s += x[i]; }",
        "let i = (2 * g).wrapping_sub(m); if (i as u32) < n as u32 { s += x[i]; }",
        "if g.wrapping_add(!y) < n { s += x[g..][!y]; }",
    ] {
        for size in SIZES {
            let compiled = compile(&source(body, size), &[Target::Ptx])?;
            let (binary, scalars) = (&compiled.binaries[0], [10, 8, u32::MAX]);
            assert!(
                panics(&binary.bytes, &launch(1 << 10, scalars, size))?,
                "{body}"
            );
            let proved = binary.proved.as_ref();
            if let Some(proved) = proved.filter(|proved| has_checks(proved).is_ok_and(|has| !has)) {
                let len = shortest(proved, launch(0, scalars, size));
                assert!(len.is_none_or(|len| len > 1 << 10), "{len:?}: {body}");
            }
        }
    }
    Ok(())
}

fn near_miss(rng: &mut Rng) -> String {
    let bodies = Vec::from_iter(BODIES.lines());
    let mut words = Vec::from_iter(bodies[rng.usize(..bodies.len())].split(' '));
    for _ in 0..words.len() / 8 {
        let at = rng.usize(..words.len());
        if let Some(row) = ALIKE.iter().find(|row| row.contains(&words[at])) {
            words[at] = row[rng.usize(..row.len())];
        }
    }
    words.join(" ")
}

#[test]
fn a_near_miss_passes_only_if_it_cannot_panic() -> Result<()> {
    let plain = Options {
        optimise: false,
        ..default_options()
    };
    let (mut tried, mut passed) = (0, 0);
    for seed in seeds(300)? {
        let mut rng = Rng::with_seed(seed);
        let (body, size) = (near_miss(&mut rng), SIZES[rng.usize(..SIZES.len())]);
        let Ok(mut witness) = compile_with(&source(&body, size), &[Target::Ptx], &plain) else {
            continue;
        };
        let witness = witness.binaries.remove(0).bytes;
        let proved = compile(&source(&body, size), &[Target::Ptx])?
            .binaries
            .remove(0)
            .proved;
        tried += 1;
        let Some(proved) = proved.filter(|proved| has_checks(proved).is_ok_and(|has| !has)) else {
            continue;
        };
        for _ in 0..8 {
            let scalars = [14, 12, 5].map(|end| match rng.u32(..12) {
                0 => [u32::MAX, 1 << 31, (1 << 31) - 1][rng.usize(..3)],
                _ => rng.u32(..end),
            });
            if let Some(len) = shortest(&proved, launch(0, scalars, size)) {
                let has_panicked = match panics(&witness, &launch(len, scalars, size)) {
                    // A loop may now be endless.
                    Err(error) if error.to_string().contains("ran past") => continue,
                    outcome => outcome?,
                };
                ensure!(
                    !has_panicked,
                    "seed {seed}, {scalars:?}, {len} elements: {body}"
                );
                passed += 1;
            }
        }
    }
    ensure!(passed > tried && tried > 0, "{passed} of {tried}");
    Ok(())
}
