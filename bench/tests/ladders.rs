//! Addresses that the compiler reaches by a step from an earlier one name what 64-bit arithmetic does,
//! whatever the step is made of, and cost one instruction.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use isowave_baselines::{Arg, Emulation, Workload};
use isowave_bench::direct::{compile, loops_in, passes};
use isowave_lower::pipeline::Target;

const THREADS: u64 = 8;

/// The values of `w`, `h`, `far`, `back` and `signed`. `far + back` is small, though neither need be.
type Variables = [u64; 5];

type Meaning = fn(Variables) -> u64;

const PITCHES: &[(&str, Meaning)] = &[
    ("w", |[w, ..]| w),
    ("(w + 2)", |[w, ..]| w + 2),
    ("(w * h)", |[w, h, ..]| w * h),
    ("(w + h)", |[w, h, ..]| w + h),
    ("(h - w)", |[w, h, ..]| h.wrapping_sub(w)),
    ("(signed as usize)", |[.., signed]| signed),
    ("(far + back)", |[_, _, far, back, _]| {
        far.wrapping_add(back)
    }),
    ("(far * h + h * back)", |[_, h, far, back, _]| {
        h.wrapping_mul(far.wrapping_add(back))
    }),
    ("((far + back) as i32 as usize)", |[_, _, far, back, _]| {
        far.wrapping_add(back) as i32 as u64
    }),
    ("((far + 1) as u32 as usize % 8)", |[_, _, far, ..]| {
        far.wrapping_add(1) % 8
    }),
];

/// A use of `a[(y + row) * pitch + x + column]`, by the threads from some `x` on.
struct Access {
    row: i64,
    column: i64,
    from: u64,
    /// No thread makes it, and it is so many times `far` further on.
    astray: u64,
    is_store: bool,
}

fn check(seed: u64) -> Result<()> {
    let mut rng = Rng::with_seed(seed);
    let (pitch, meaning) = PITCHES[rng.usize(..PITCHES.len())];
    let far = [3, 1 << 31, (1 << 32) - 1, 1 << 32, 1 << 62, u64::MAX][rng.usize(..6)];
    let variables = [
        rng.u64(1..9),
        rng.u64(1..9),
        far,
        (rng.i64(-5..6) as u64).wrapping_sub(far),
        rng.i64(-9..9) as u64,
    ];
    let (rise, mut row) = ([1, 1, -1, 2, 3][rng.usize(..5)], 0);
    let accesses = [(); 7].map(|()| {
        row += [rise, rise, rise, 0, rng.i64(-3..4)][rng.usize(..5)];
        Access {
            row,
            column: rng.i64(-1..2),
            from: rng.u64(..12).saturating_sub(8),
            astray: rng.u64(..12).saturating_sub(9),
            is_store: rng.u32(..4) == 0,
        }
    });
    let (rounds, head) = [(1, ""), (variables[1], "for y in y..y + h")][rng.usize(..2)];
    let named = |thread: u64| {
        let (x, y) = (thread % 4, thread / 4);
        let is_made = move |access: &&Access| access.astray == 0 && x >= access.from;
        let made = accesses.iter().filter(is_made);
        let all = (y..y + rounds).flat_map(move |y| made.clone().map(move |access| (y, access)));
        all.map(move |(y, access)| {
            let start = (y.wrapping_add_signed(access.row)).wrapping_mul(meaning(variables));
            (access, (start as i64) + x as i64 + access.column)
        })
    };
    // Each thread has a part to itself, and the slice has no room at either end.
    let indices = || (0..THREADS).flat_map(|t| named(t).map(move |(_, at)| at + 4096 * t as i64));
    let (Some(least), Some(most)) = (indices().min(), indices().max()) else {
        return Ok(());
    };
    let len = (most - least + 1) as usize;

    let elements = [("u32", "", 4), ("[u8; 3]", "[0]", 3), ("u8", "", 1)];
    let (element, field, size) = elements[rng.usize(..3)];
    let statements = accesses.iter().map(|access| {
        let Access {
            row,
            column,
            from,
            astray,
            ..
        } = access;
        let [row, column] = [row, column].map(|by| format!("({by}isize as usize)"));
        let place = format!("a[(y + {row}) * {pitch} + own + {column} + {astray} * far]{field}");
        let action = match access.is_store {
            true => format!("{place} = (s & 255) as _"),
            false => format!("s = s * 3 + {place} as u32"),
        };
        format!("if x >= {from} + {astray} * (w + 9) {{ {action}; }}\n")
    });
    let (attribute, keyword) = [(", unchecked", "unsafe"), ("", "")][rng.usize(..3) / 2];
    let source = format!(
        "#[kernel(block = (4, 2){attribute})] {keyword} fn k(a: &mut [{element}], out: &mut [u32; 8],
             w: u32, h: u32, far: usize, back: usize, signed: i32, bias: usize) {{
             let (x, y, w, h, mut s) = (thread_idx().x, thread_idx().y, w as usize, h as usize, 1);
             let own = (4 * y + x) * 4096 + x + bias;\n{head} {{ {} }} out[4 * y + x] = s; }}",
        String::from_iter(statements)
    );

    let mut data = Vec::from_iter((0..len * size).map(|_| rng.u8(..)));
    let [w, h, far, back, signed] = variables;
    let launch = Workload {
        blocks: [1; 3],
        threads: [4, 2, 1],
        args: vec![
            Arg::Buffer(data.clone()),
            Arg::U64(len as u64),
            Arg::Buffer(vec![0; 32]),
            Arg::U32(w as u32),
            Arg::U32(h as u32),
            Arg::U64(far),
            Arg::U64(back),
            Arg::U32(signed as u32),
            Arg::U64(least.wrapping_neg() as u64),
            Arg::Buffer(vec![0; 128]),
        ],
    };
    let mut sums = [1u32; THREADS as usize];
    for (thread, sum) in (0..).zip(&mut sums) {
        for (access, at) in named(thread) {
            let start = (at + 4096 * thread as i64 - least) as usize * size;
            let bytes = &mut data[start..][..if size == 4 { 4 } else { 1 }];
            if access.is_store {
                bytes.fill(0);
                bytes[0] = *sum as u8;
            } else {
                let value = bytes
                    .iter()
                    .rfold(0, |all, &byte| all << 8 | u32::from(byte));
                *sum = sum.wrapping_mul(3).wrapping_add(value);
            }
        }
    }
    let targets = [Target::Ptx, Target::Gfx1201, Target::Gfx942];
    for binary in compile(&source, &targets).context(source.clone())?.binaries {
        let what = || format!("{seed}: {source}\non {:?}, {variables:?}", binary.target);
        let proved = (binary.proved.as_ref()).filter(|it| passes(&it.precondition, &launch));
        for bytes in proved.iter().map(|it| &it.bytes).chain([&binary.bytes]) {
            let emulation = Emulation::new(bytes, "k", &launch)?;
            emulation.run().with_context(what)?;
            let args = emulation.args()?;
            ensure!(args[2].values::<u32>() == sums, what());
            ensure!(args[0].bytes() == data, what());
        }
    }
    Ok(())
}

#[test]
fn random_rows_name_the_same_elements() -> Result<()> {
    let kernels = std::env::var("ISOWAVE_SAMPLES").map_or(Ok(120), |count| count.parse())?;
    (0..kernels).try_for_each(check)
}

fn best_ptx(source: &str) -> Result<String> {
    let binary = compile(source, &[Target::Ptx])?.binaries.remove(0);
    let bytes = binary.proved.map_or(binary.bytes, |proved| proved.bytes);
    Ok(String::from_utf8(bytes)?)
}

#[test]
fn a_further_row_takes_one_addition() -> Result<()> {
    for (ty, index) in [
        ("usize", "(y + k) * w + x"),
        ("usize", "k * w * h + x"),
        ("usize", "(k * h + y) * w + x"),
        ("usize", "(y + 20 - 2 * k) * (w + 2) + x"),
        ("u32", "k * w + x"),
        ("i32", "(y + k) * w + x"),
    ] {
        let [few, many] = [4, 8].map(|rows| {
            let text = best_ptx(&format!(
                "#[kernel] fn k(a: &mut [u32], w: u32, h: u32) {{
                     let [x, y] = [global_idx().x, global_idx().y].map(|it| it as {ty});
                     let (w, h) = (w as {ty}, h as {ty});
                     for k in 0..{rows} {{ a[({index}) as usize] = w as u32; }} }}"
            ))?;
            anyhow::Ok(text.matches(';').count())
        });
        assert_eq!(many? - few?, 4 * 2, "{index}");
    }
    Ok(())
}

#[test]
fn a_loop_carries_one_pointer_for_all_its_rows() -> Result<()> {
    let text = best_ptx(
        "#[kernel] fn k(a: &[u32], out: &mut u32, n: u32) {
             let (y, n) = (global_idx().x, n as usize);
             #[unroll(1)] for k in 0..n { for row in 0..6 { *out += a[(y + 16 * row) * n + k]; } } }",
    )?;
    let round = loops_in(&text).last().context("no loop")?;
    assert_eq!(round.matches("mov.b64").count(), 1, "{round}");
    Ok(())
}

#[test]
fn elements_stay_whole_however_a_loop_steps() -> Result<()> {
    for body in [
        "for k in 0..n { add(a[k * n + i]); }",
        "for k in (0..n).rev() { add(a[k * n + i]); }",
        "let mut at = &a[i]; while at[3] != 0 { add(*at); at = &a[at[0] as usize]; }",
    ] {
        let text = best_ptx(&format!(
            "#[kernel] fn k(a: &[[u32; 4]], out: &mut u32, n: u32) {{
                 let (i, n) = (global_idx().x, n as usize);
                 let mut add = |[p, q, r, s]: [u32; 4]| *out += p * q + r * s; {body} }}"
        ))?;
        let lines = loops_in(&text).flat_map(str::lines);
        let loads = Vec::from_iter(lines.filter(|line| line.contains("ld.global.nc")));
        let words = loads.iter().filter(|line| !line.contains(".v"));
        ensure!(!loads.is_empty() && words.count() < 3, "{body}: {loads:#?}");
    }
    Ok(())
}
