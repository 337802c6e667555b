//! A proved binary that indexes short slices in 32 bits reads what 64-bit arithmetic names, however
//! that wraps on the way.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use isowave_baselines::{Arg, Emulation, Workload};
use isowave_bench::direct::{compile, loops_in, passes};
use isowave_lower::pipeline::Target;

const THREADS: [u32; 3] = [4, 2, 1];
const LONGEST: u64 = 1 << 14;

/// The values of `x`, `y`, `w`, `h` and `far`.
type Variables = [u64; 5];

/// An expression as source text, and its meaning.
struct Index(String, Box<dyn Fn(Variables) -> u64>);

fn index(rng: &mut Rng, depth: u32) -> Index {
    if depth == 0 || rng.u32(..6) == 0 {
        let (at, number) = (rng.usize(..6), rng.u64(1..4));
        return match ["x", "y", "w", "h", "far"].get(at) {
            Some(name) => Index(name.to_string(), Box::new(move |all| all[at])),
            None => Index(format!("{number}usize"), Box::new(move |_| number)),
        };
    }
    let [Index(a, left), Index(b, right)] = [(); 2].map(|()| index(rng, depth - 1));
    let (text, op): (_, fn(u64, u64, u64) -> u64) = match rng.u32(..14) {
        0..3 => (format!("({a} + {b})"), |a, b, _| a.wrapping_add(b)),
        3 => (format!("({a} - {b})"), |a, b, _| a.wrapping_sub(b)),
        4..8 => (format!("({a} * w + {b})"), |a, b, w| {
            a.wrapping_mul(w).wrapping_add(b)
        }),
        8 => (format!("({a} * {b})"), |a, b, _| a.wrapping_mul(b)),
        9 => (format!("({a} << ({b} & 3))"), |a, b, _| a << (b & 3)),
        10 => (format!("(({a} + {b}) as u32 as usize)"), |a, b, _| {
            a.wrapping_add(b) as u32 as u64
        }),
        11 => (format!("(({a} + {b}) & !1)"), |a, b, _| {
            a.wrapping_add(b) & !1
        }),
        12 => (format!("(({a} + {b}) >> 1)"), |a, b, _| {
            a.wrapping_add(b) >> 1
        }),
        _ => (format!("(({a} - {b}) as i32 as usize)"), |a, b, _| {
            a.wrapping_sub(b) as i32 as u64
        }),
    };
    Index(text, Box::new(move |all| op(left(all), right(all), all[2])))
}

/// Gives how many of the kernel's binaries took its slice to be short.
fn check(seed: u64) -> Result<u64> {
    let mut rng = Rng::with_seed(seed);
    let Index(text, meaning) = index(&mut rng, 3);
    let (w, h) = (rng.u64(1..9), rng.u64(1..9));
    let far = [0, 5, 1 << 31, (1 << 32) - 2, 1 << 62, u64::MAX][rng.usize(..6)];
    // Each read has its own steps along x and y, and is made by the threads from some `x` on.
    let reads = [(); 4].map(|()| {
        (
            rng.i64(-2..3),
            rng.i64(-2..3),
            rng.u64(..4).saturating_sub(1),
        )
    });
    let named = |thread: u64| {
        let (x, y) = (thread % 8, thread / 8);
        let reads = reads.iter().filter(move |read| x >= read.2);
        let meaning = &meaning;
        reads.map(move |&(dx, dy, _)| {
            meaning([
                x.wrapping_add_signed(dx),
                y.wrapping_add_signed(dy),
                w,
                h,
                far,
            ])
        })
    };
    // This brings the least index to zero, so that the slice has no room below it.
    let bias = (0..16)
        .flat_map(named)
        .min_by_key(|&at| at as i64)
        .context("no read")?
        .wrapping_neg();
    let last = (0..16)
        .flat_map(named)
        .map(|at| at.wrapping_add(bias))
        .max()
        .context("no read")?;
    if last >= LONGEST {
        return Ok(0);
    }

    let (element, field, words) = [("u32", "", 1), ("[u32; 3]", "[2]", 3)][rng.usize(..2)];
    let body = reads.map(|(dx, dy, from)| {
        format!("if x >= {from} {{ s += at(x.wrapping_add_signed({dx}), y.wrapping_add_signed({dy})); }}\n")
    });
    let source = format!(
        "#[kernel(block = (4, 2), unchecked)]
         unsafe fn k(a: &[{element}], out: &mut [u32; 16], w: u32, h: u32, far: usize, bias: usize) {{
             let (x, y, w, h, mut s) = (global_idx().x, global_idx().y, w as usize, h as usize, 0);
             let at = |x: usize, y: usize| a[{text} + bias]{field};\n{} out[y * 8 + x] = s; }}",
        body.concat()
    );
    let data: Vec<u32> = (0..(last + 1) * words)
        .map(|_| rng.u32(..1 << 20))
        .collect();
    let read = |at: u64| data[(at.wrapping_add(bias) * words + words - 1) as usize];
    let expected: Vec<u32> = (0..16)
        .map(|thread| named(thread).map(read).sum())
        .collect();
    let mut launch = Workload {
        blocks: [2, 1, 1],
        threads: THREADS,
        args: vec![
            Arg::Buffer(data.iter().flat_map(|word| word.to_le_bytes()).collect()),
            Arg::U64(last + 1),
            Arg::Buffer(vec![0; 64]),
            Arg::U32(w as u32),
            Arg::U32(h as u32),
            Arg::U64(far),
            Arg::U64(bias),
            Arg::Buffer(vec![0; 128]),
        ],
    };
    let mut short = 0;
    let targets = [Target::Ptx, Target::Gfx1100, Target::Gfx942];
    for binary in compile(&source, &targets).context(source.clone())?.binaries {
        let what = || {
            format!(
                "{source}\non {:?}, with {:?}",
                binary.target,
                [w, h, far, bias]
            )
        };
        launch.args[1] = Arg::U64(last + 1);
        let Some(proved) = (binary.proved.as_ref()).filter(|p| passes(&p.precondition, &launch))
        else {
            continue;
        };
        let emulation = Emulation::new(&proved.bytes, "k", &launch)?;
        emulation.run().with_context(what)?;
        ensure!(emulation.args()?[2].values::<u32>() == expected, what());
        launch.args[1] = Arg::U64(1 << 31);
        short += u64::from(!passes(&proved.precondition, &launch));
    }
    Ok(short)
}

#[test]
fn random_indices_name_the_same_elements() -> Result<()> {
    let kernels = std::env::var("ISOWAVE_SAMPLES").map_or(Ok(100), |count| count.parse())?;
    let short = (0..kernels).map(check).sum::<Result<u64>>()?;
    println!("{short} binaries had short slices");
    ensure!(short > kernels);
    Ok(())
}

/// A pointer's step has 32 bits only if every round uses the pointer.
#[test]
fn steps_are_short_only_between_accesses() -> Result<()> {
    const FAR: u64 = (1 << 33) + 1;
    // The body of a loop over `k` in `0..n`, `n`, `far`, and the least index that it reads in each round.
    let cases: [(&str, u64, u64, &[u32]); 5] = [
        ("s += a[k * w * far + i];", 6, 1, &[0, 3, 6, 9, 12, 15]),
        (
            "s += a[k * w * far + i + 15];",
            6,
            u64::MAX,
            &[15, 12, 9, 6, 3, 0],
        ),
        ("s += a[k * w * far + i];", 1, FAR, &[0]),
        ("if k == w { s += a[k * far - w * far + i]; }", 9, FAR, &[0]),
        (
            "s += a[k * far + i - (k ^ (w - 3)) * far];",
            5,
            FAR,
            &[0; 5],
        ),
    ];
    for (at, (body, n, far, read)) in cases.into_iter().enumerate() {
        let source = format!(
            "#[kernel(block = (4, 2), unchecked)]
             unsafe fn k(a: &[u32], out: &mut [u32; 8], w: usize, n: usize, far: usize) {{
                 let (i, mut s) = (global_idx().y * (w + 1) + global_idx().x, 0);
                 for k in 0..n {{ {body} }} out[i] = s; }}"
        );
        let proved = compile(&source, &[Target::Ptx])?.binaries.remove(0).proved;
        let proved = proved.context(body)?;
        let numbers = Arg::Buffer((0..32u32).flat_map(u32::to_le_bytes).collect());
        let mut args = vec![numbers, Arg::U64(32), Arg::Buffer(vec![0; 32])];
        args.extend([3, n, far].map(Arg::U64));
        args.push(Arg::Buffer(vec![0; 128]));
        let launch = Workload {
            blocks: [1; 3],
            threads: THREADS,
            args,
        };
        ensure!(passes(&proved.precondition, &launch), body);
        let emulation = Emulation::new(&proved.bytes, "k", &launch)?;
        emulation.run().context(body)?;
        let sums = Vec::from_iter((0..8).map(|i| read.iter().map(|least| least + i).sum::<u32>()));
        assert_eq!(emulation.args()?[2].values::<u32>(), sums, "{body}");
        let text = String::from_utf8(proved.bytes)?;
        ensure!(at > 2 || !text.contains("addc"), text);
    }
    Ok(())
}

#[test]
fn a_longer_slice_takes_the_ordinary_binary() -> Result<()> {
    for (element, most) in [
        ("u8", 2_000_000_000),
        ("f64", 2_000_000_000),
        ("[u16; 5]", 400_000_000),
    ] {
        let source = format!(
            "#[kernel(unchecked)] unsafe fn k(a: &mut [{element}], w: u32) {{
                 let (x, y) = (global_idx().x, global_idx().y);
                 a[y * w as usize + x] = a[x * w as usize + y]; }}"
        );
        let proved = compile(&source, &[Target::Ptx])?.binaries.remove(0).proved;
        let precondition = proved.context(element)?.precondition;
        let holds = [most, most + 1].map(|len| {
            let args = vec![Arg::Buffer(Vec::new()), Arg::U64(len), Arg::U32(8)];
            passes(
                &precondition,
                &Workload {
                    blocks: [1; 3],
                    threads: THREADS,
                    args,
                },
            )
        });
        assert_eq!(holds, [true, false], "{element}");
    }
    Ok(())
}

#[test]
fn a_larger_first_value_takes_the_ordinary_binary() -> Result<()> {
    let source = "#[kernel(block = (4, 2))] fn k(out: &mut [u64; 2], n: usize, m: usize) {
        let (mut low, mut high) = (0, n + m);
        while low + 1 < high {
            let middle = (low + high) / 2;
            if middle % 8 < thread_idx().x { low = middle } else { high = middle }
        }
        *out = [low as u64, high as u64]; }";
    let proved = compile(source, &[Target::Ptx])?.binaries.remove(0).proved;
    let precondition = proved.context("no second binary")?.precondition;
    let holds = [(1 << 31) - 1, 1 << 31].map(|m| {
        let launch = Workload {
            blocks: [1; 3],
            threads: THREADS,
            args: vec![Arg::Buffer(Vec::new()), Arg::U64(1 << 31), Arg::U64(m)],
        };
        passes(&precondition, &launch)
    });
    assert_eq!(holds, [true, false]);
    Ok(())
}

#[test]
fn a_counter_of_32_bits_is_not_narrowed() -> Result<()> {
    let source = "#[kernel] fn k(a: &mut [u32], n: u32) {
        for i in 0..n {
            let (mut low, mut high) = (0, i);
            while low < high { a[0] += low; low += 1; high -= 1; }
        } }";
    let binary = compile(source, &[Target::Ptx])?.binaries.remove(0);
    ensure!(binary.proved.is_some());
    Ok(())
}

/// No loop compares in 64 bits, or loses its batches of loads.
#[test]
fn common_loops_count_in_32_bits() -> Result<()> {
    let bodies = [
        "for i in 0..a.len() { s += a[i]; }",
        "for i in (0..n).rev() { s += a[i * m + g]; }",
        "for i in (g..n).step_by(grid_dim().x * 256) { s += a[i % m]; }",
        "for i in (thread_idx().x..n).step_by(256) { s += a[block_idx().x * n + i]; }",
        "for i in g * m..(g * m + m).min(n) { s += a[i]; }",
        "let mut i = block_idx().x * 512; while i < n { s += a[i]; i += grid_dim().x * 512; }",
        "for i in (g..n).step_by(m).rev() { s += a[i]; }",
        "for d in 0..=2 * m { s += a[(g + d).saturating_sub(m).min(n - 1)]; }",
        "for d in 0..=2 * m { s += a.get((g + d).wrapping_sub(m)).unwrap_or(&0.0); }",
        "for d in 0..m { s += a[(g + d).min(n - 1)]; }",
        "let mut d = 1; while d < n { s += a[g + d]; d *= 2; }",
        "let mut j = n - 1; while j > 0 && a[g * n + j] > s { s += 1.0; j -= 1; }",
        "let (mut i, mut j) = (0, n - 1); while i + 1 < j { let k = (i + j) / 2; if a[k] < g as f32 { i = k } else { j = k } } s = a[i];",
        "for j in 0..m { s += a[((g + j) as isize - 2).max(0).min(n as isize - 1) as usize]; }",
    ];
    for body in bodies {
        let source = format!(
            "#[kernel(block = 256, unchecked)] unsafe fn k(a: &[f32], out: &mut f32, n: usize, m: usize) {{
                 let (g, mut s) = (global_idx().x, 0.0); {body} *out = s; }}"
        );
        let binary = compile(&source, &[Target::Ptx])?.binaries.remove(0);
        let proved = String::from_utf8(binary.proved.context(body)?.bytes)?;
        let ordinary = String::from_utf8(binary.bytes)?;
        let is_wide = |text: &str| {
            let lines = loops_in(text).flat_map(str::lines);
            lines
                .filter(|line| line.contains("64 "))
                .any(|line| line.contains("setp.") || line.contains("max."))
        };
        ensure!(is_wide(&ordinary) && !is_wide(&proved), "{body}\n{proved}");
        let loads = [&proved, &ordinary].map(|text| text.matches("ld.global").count());
        ensure!(loads[0] > 4 || loads[0] == loads[1], "{body}: {loads:?}");
    }
    Ok(())
}
