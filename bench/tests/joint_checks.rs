//! Neighbouring checks that share one test panic where Rust does, with the same index and length, and no
//! load that has moved ahead of them leaves its buffer.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use isowave_baselines::{Arg, Emulation, Workload};
use isowave_bench::direct::{compile, passes};
use isowave_lower::pipeline::Target;

const THREADS: u64 = 4;
const TARGETS: [Target; 4] = [
    Target::Ptx,
    Target::Gfx1100,
    Target::Gfx942,
    Target::Gfx1201,
];
const HEAD: &str = "#[kernel(block = 4)]
fn k(a: &[u32], b: &[u32], c: &mut [u32], ix: &[u32], f: &[f32], out: &mut [u32; 4], w: usize) {
let (i, mut s) = (global_idx().x, 0u32);";
/// The line of the first step.
const FIRST_LINE: u32 = 5;

#[derive(Debug)]
struct Data {
    /// Those of `a`, `b` and `c`. Each element of the first two is its index.
    lengths: [u64; 3],
    ix: Vec<u32>,
    f: Vec<f32>,
    w: u64,
}

/// The line, and for an index out of bounds the length and the index.
type Panic = (u32, Option<[u64; 2]>);

/// `shape` says what is made of the thread's number `slot`, before `offset` is added.
#[derive(Clone, Copy)]
struct Index {
    shape: usize,
    slot: u64,
    offset: i64,
}

const SHAPES: [&str; 12] = [
    "J as usize + OFFSET",
    "3 * J as usize + OFFSET",
    "J as usize * w + i + OFFSET",
    "(J + OFFSET as u32) as usize",
    "(J as u8 as usize) * 2 + OFFSET",
    "J as i32 as usize + OFFSET",
    "f[i] as usize + OFFSET",
    "i * w + r + OFFSET",
    "OFFSET",
    "3 * (J as i32 as usize) + OFFSET",
    "(OFFSET + 2) * w + ix[i] as usize",
    "((OFFSET + 2) as u32 * ix[i]) as usize",
];

impl Index {
    fn text(self) -> String {
        let loaded = format!("ix[(r * 4 + i) * 3 + {}]", self.slot);
        let offset = format!("({}isize as usize)", self.offset);
        (SHAPES[self.shape].replace('J', &loaded)).replace("OFFSET", &offset)
    }

    fn value(self, data: &Data, [i, round]: [u64; 2], line: u32) -> Result<u64, Panic> {
        let at = (round * 4 + i) * 3 + self.slot;
        let j = match SHAPES[self.shape].contains('J') {
            true => data.ix[checked(at, data.ix.len() as u64, line)? as usize],
            false => 0,
        };
        let base = match self.shape {
            0 => j.into(),
            1 => 3 * u64::from(j),
            2 => data.w.wrapping_mul(j.into()).wrapping_add(i),
            3 => return Ok(j.wrapping_add(self.offset as u32).into()),
            4 => u64::from(j as u8) * 2,
            5 => j as i32 as u64,
            6 => data.f[i as usize] as u64,
            7 => i.wrapping_mul(data.w).wrapping_add(round),
            8 => 0,
            9 => (j as i32 as u64).wrapping_mul(3),
            shape => {
                let own = data.ix[checked(i, data.ix.len() as u64, line)? as usize];
                let times = (self.offset + 2) as u32;
                return Ok(match shape {
                    10 => data.w.wrapping_mul(times.into()).wrapping_add(own.into()),
                    _ => times.wrapping_mul(own).into(),
                });
            }
        };
        Ok(base.wrapping_add_signed(self.offset))
    }
}

fn checked(index: u64, length: u64, line: u32) -> Result<u64, Panic> {
    (index < length)
        .then_some(index)
        .ok_or((line, Some([length, index])))
}

#[derive(Clone, Copy)]
enum Step {
    Read(usize, Index),
    /// A read that only some threads make.
    Guarded(Index),
    Write(Index),
    Part(usize, Index, Index),
    /// An element, and then a part, of what follows the first index.
    Tail(Index, Index),
    Assert(Index),
}

impl Step {
    fn text(self) -> String {
        let name = |slice: usize| ["a", "b"][slice];
        match self {
            Step::Read(slice, at) => format!("s = s * 3 + {}[{}];", name(slice), at.text()),
            Step::Guarded(at) => format!("let j = {}; if j % 3 != 1 {{ s ^= a[j]; }}", at.text()),
            Step::Write(at) => format!("c[{}] = 1;", at.text()),
            Step::Part(slice, from, to) => {
                format!(
                    "s += {}[{}..{}].len() as u32;",
                    name(slice),
                    from.text(),
                    to.text()
                )
            }
            Step::Tail(from, at) => {
                let (from, at) = (from.text(), at.text());
                format!("s += a[{from}..][{at}]; s += b[{from}..][..{at}].len() as u32;")
            }
            Step::Assert(at) => format!("assert!({} != 13);", at.text()),
        }
    }

    fn run(self, sum: u32, data: &Data, place: [u64; 2], line: u32) -> Result<u32, Panic> {
        let value = |index: Index| index.value(data, place, line);
        Ok(match self {
            Step::Read(slice, at) => {
                let read = checked(value(at)?, data.lengths[slice], line)?;
                sum.wrapping_mul(3).wrapping_add(read as u32)
            }
            Step::Guarded(at) => match value(at)? {
                at if at % 3 == 1 => sum,
                at => sum ^ checked(at, data.lengths[0], line)? as u32,
            },
            Step::Write(at) => checked(value(at)?, data.lengths[2], line).map(|_| sum)?,
            Step::Part(slice, from, to) => match (value(from)?, value(to)?) {
                (from, to) if from <= to && to <= data.lengths[slice] => {
                    sum.wrapping_add((to - from) as u32)
                }
                _ => return Err((line, None)),
            },
            Step::Tail(from, at) => {
                let from = value(from)?;
                let rest = |slice: usize| data.lengths[slice].checked_sub(from).ok_or((line, None));
                let (room, at) = (rest(0)?, value(at)?);
                let read = from + checked(at, room, line)?;
                rest(1)?.checked_sub(at).ok_or((line, None))?;
                sum.wrapping_add((read + at) as u32)
            }
            Step::Assert(at) => (value(at)? != 13).then_some(sum).ok_or((line, None))?,
        })
    }
}

fn steps(rng: &mut Rng) -> Vec<Step> {
    // Mostly one shape, so that the checks have something in common.
    let (usual, least) = (rng.usize(..SHAPES.len()), -i64::from(rng.u32(..4) == 0));
    let is_guarded = rng.u32(..5) == 0;
    let index = |rng: &mut Rng| Index {
        shape: if rng.u32(..5) == 0 {
            rng.usize(..SHAPES.len())
        } else {
            usual
        },
        slot: rng.u64(..3),
        offset: rng.i64(least..3),
    };
    let step = |_| match (rng.u32(..14), index(rng)) {
        (0..8, at) if is_guarded => Step::Guarded(at),
        (0..8, at) => Step::Read(rng.usize(..4) / 3, at),
        (8, at) => Step::Write(at),
        (12, at) => Step::Tail(at, index(rng)),
        (13, at) => Step::Tail(at, Index { shape: 8, ..at }),
        (9, at) => Step::Assert(at),
        (10, at) => Step::Part(
            rng.usize(..2),
            at,
            Index {
                offset: at.offset + 2,
                ..at
            },
        ),
        (_, at) => Step::Part(
            0,
            Index {
                shape: 8,
                offset: 1,
                ..at
            },
            at,
        ),
    };
    (0..2 + usual % 3 + 4 * usize::from(least == 0))
        .map(step)
        .collect()
}

/// Small numbers and long slices, of which a few are then spoilt.
fn data(rng: &mut Rng, rounds: u64) -> Data {
    let mut data = Data {
        lengths: [64; 3],
        ix: (0..12 * rounds).map(|_| rng.u32(2..10)).collect(),
        f: (0..THREADS).map(|_| 2.0 + rng.f32() * 8.0).collect(),
        w: rng.u64(1..6),
    };
    for _ in 0..rng.u32(..3) {
        let (near, at) = (rng.u32(..5), rng.usize(..data.ix.len()));
        match rng.u32(..10) {
            0 => data.lengths[rng.usize(..3)] = rng.u64(..4),
            1..4 => data.ix[at] = u32::MAX - near / 2,
            4..7 => data.ix[at] = [0, 254, 1 << 31, 0x5555_5554][rng.usize(..4)] + near / 2,
            7 => data.f[at % 4] = [-1.0, 62.5, 63.5, 4294967296.0, 1e30, f32::NAN][rng.usize(..6)],
            8 => data.w = [1 << 30, 1 << 32, 1 << 63, u64::MAX][rng.usize(..4)],
            _ => data.ix.truncate(at.max(1)),
        }
    }
    data
}

fn launch(data: &Data) -> Workload {
    let counting = |length: u64| (0..length as u32).collect::<Vec<_>>();
    let floats = data.f.iter().map(|float| float.to_bits()).collect();
    let slices = data
        .lengths
        .map(counting)
        .into_iter()
        .chain([data.ix.clone(), floats]);
    let slice = |words: Vec<u32>| {
        let bytes = words.iter().flat_map(|word| word.to_le_bytes());
        [Arg::Buffer(bytes.collect()), Arg::U64(words.len() as u64)]
    };
    let rest = [
        Arg::Buffer(vec![0; 16]),
        Arg::U64(data.w),
        Arg::Buffer(vec![0; 128]),
    ];
    Workload {
        blocks: [1; 3],
        threads: [THREADS as u32, 1, 1],
        args: slices.flat_map(slice).chain(rest).collect(),
    }
}

/// Gives whether the kernel has a joint check, how many runs panicked, and how many did not.
fn check(seed: u64) -> Result<[u64; 3]> {
    let mut rng = Rng::with_seed(seed);
    let (steps, rounds) = (steps(&mut rng), [1, 1, 2, 5][rng.usize(..4)]);
    let body: String = steps.iter().map(|step| step.text() + "\n").collect();
    let header = match rounds {
        5 => "for r in 0..f.len() + 1",
        2 => "for r in 0..2",
        _ => "let r = 0;",
    };
    let source = format!("{HEAD}\n{header} {{\n{body}}} out[i] = s; }}");
    let compiled = compile(&source, &TARGETS).context(source.clone())?;
    let mut counts = [0; 3];
    let thread = |data: &Data, i: u64| {
        let each = |round| (steps.iter().zip(FIRST_LINE..)).map(move |step| (round, step));
        (0..rounds)
            .flat_map(each)
            .try_fold(0, |sum, (round, (step, line))| {
                step.run(sum, data, [i, round], line)
            })
    };
    let all = |data: &Data| {
        (0..THREADS)
            .map(|i| thread(data, i))
            .collect::<Result<Vec<_>, _>>()
    };
    for _ in 0..32 {
        let mut data = data(&mut rng, rounds);
        // One slice gets no room to spare, or one element too few.
        let slice = rng.usize(..5).saturating_sub(2);
        while data.lengths[slice] > 0 && all(&data).is_ok() {
            data.lengths[slice] -= 1;
        }
        data.lengths[slice] += u64::from(rng.u32(..4) > 0);
        let launch = launch(&data);
        for binary in &compiled.binaries {
            let proved = (binary.proved.as_ref()).filter(|p| passes(&p.precondition, &launch));
            for bytes in proved.map(|p| &p.bytes).into_iter().chain([&binary.bytes]) {
                let what = || format!("{source}\non {:?}, with {data:?}", binary.target);
                counts[0] |= u64::from(String::from_utf8_lossy(bytes).contains("$which"));
                let emulation = Emulation::new(bytes, "k", &launch)?;
                emulation.run().with_context(what)?;
                let args = emulation.args()?;
                let (status, values) = (args[12].values::<u32>(), args[12].values::<u64>());
                let Some(site) = status[0].checked_sub(1) else {
                    let right = all(&data);
                    ensure!(right == Ok(args[10].values()), "not {right:?}: {}", what());
                    counts[2] += 1;
                    continue;
                };
                let site = &compiled.panics[site as usize];
                let is_index = site.message.starts_with("index out of bounds");
                let found = Err((site.line, is_index.then(|| [values[4], values[5]])));
                let right = thread(&data, status[4].into());
                ensure!(found == right, "{found:?}, not {right:?}: {}", what());
                counts[1] += 1;
            }
        }
    }
    Ok(counts)
}

#[test]
fn random_gathers_panic_where_rust_does() -> Result<()> {
    let kernels = std::env::var("ISOWAVE_SAMPLES").map_or(Ok(60), |count| count.parse())?;
    let counts = (0..kernels).map(check).collect::<Result<Vec<_>>>()?;
    let [joint, panicked, ended] = [0, 1, 2].map(|at| counts.iter().map(|c| c[at]).sum::<u64>());
    println!("{joint} kernels had joint checks; {panicked} runs panicked, and {ended} did not");
    ensure!(joint > kernels / 2 && panicked.min(ended) > 32 * kernels);
    Ok(())
}

/// Each case has the loads that come before that branch.
#[test]
fn common_gathers_take_one_branch() -> Result<()> {
    let cases = [
        ("(0..4).map(|k| x[ix[k * n + i] as usize]).sum()", 4),
        (
            "(0..6).map(|k| x[3 * ix[2 * i + k / 3] as usize + k % 3]).sum()",
            1,
        ),
        ("{ let j = ix[i] as usize; x[j - 1] + x[j] + x[j + 1] }", 1),
        ("{ let j = y[i] as usize; x[j + 1] - x[j] }", 1),
        ("x[ix[i] as usize..ix[i + 1] as usize].len() as f32", 2),
        (
            "(0..2).map(|k| x[3 * ix[k * n + i] as usize..][..3][2]).sum()",
            2,
        ),
        (
            "(0..4).map(|k| x[2 * ix[k / 2 * n + i] as i32 as usize + k % 2]).sum()",
            2,
        ),
        (
            "[0, 1, 2].map(|k| ix[k * n + i] as i32).map(|j| if j < 0 { 0.0 } else { x[j as usize] }).iter().sum()",
            3,
        ),
        ("(0..5).map(|k| x[k * n + ix[i] as usize]).sum()", 1),
        ("x[ix[i] as usize] + y[ix[n + i] as usize]", 2),
    ];
    for (value, loads) in cases {
        let source = format!(
            "#[kernel(block = 64)] fn k(x: &[f32], y: &[f32], ix: &[u32], out: &mut [f32], n: usize) {{
                 let i = global_idx().x; if i < n {{ out[i] = {value}; }} }}"
        );
        let proved = compile(&source, &[Target::Ptx])?.binaries.remove(0).proved;
        let text = String::from_utf8(proved.context(value)?.bytes)?.replace("$which", "$failed");
        let usual = text.split("\n$failed").next().context(value)?;
        let parts: Vec<_> = usual.split("bra $failed").collect();
        let found = (parts.len() - 1, parts[0].matches("ld.global").count());
        ensure!(found == (1, loads), "{value}: {found:?}\n{text}");
    }
    Ok(())
}
