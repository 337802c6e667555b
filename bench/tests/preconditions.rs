//! A launch that passes a kernel's precondition fails none of the checks that were left out, and gets the
//! same results. The kernels are random, and the witness is the ordinary binary, with the shortest buffer that passes.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use isowave_baselines::{Arg, Emulation, Workload};
use isowave_bench::direct::{compile, passes};
use isowave_lower::pipeline::{Proved, Target};

const LONGEST: u64 = 1 << 16;

/// The next place after `@` in a ring that ends at `#`, and near misses of that.
const RINGS: &[&str] = &[
    "(@ + 1) % #",
    "(@ + 3) & #",
    "if @ + 1 == # { 0 } else { @ + 1 }",
    "if @ + 1 < # { @ + 1 } else { 0 }",
    "if @ + 1 <= # { @ + 1 } else { 0 }",
    "if @ != # { @ + 1 } else { 0 }",
    "if @ >= # { 0 } else { @ + 1 }",
    "if @ <= # { 0 } else { @ + 1 }",
    "if @ == 0 { # - 1 } else { @ - 1 }",
    "if @ == 0 { # } else { @ - 1 }",
    "if @ + 2 == # { 0 } else { @ + 2 }",
    "if @ == 1 { # } else { @ - 1 }",
];

struct Generator {
    rng: Rng,
    ty: &'static str,
    /// The variables in scope, which all have that type.
    names: Vec<String>,
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn expression(&mut self, depth: u32) -> String {
        let (ty, small) = (self.ty, self.rng.u32(1..6));
        if depth == 0 || self.rng.u32(..4) == 0 {
            // Mostly the newest names, so that what is tested is what is used.
            let from = self
                .names
                .len()
                .saturating_sub(self.pick(&[1, 2, 3, 20, 20]));
            return match self.rng.u32(..6) {
                0 => format!("({small} as {ty})"),
                _ => self.names[self.rng.usize(from..self.names.len())].clone(),
            };
        }
        let [a, b] = [(); 2].map(|()| self.expression(depth - 1));
        match self.rng.u32(..17) {
            0..5 => format!("({a} + {b})"),
            5 | 6 => format!("({a} - {})", self.pick(&[&b, "1", "2"])),
            7 | 8 => format!("({a} * {})", self.pick(&[&b, "n", "3"])),
            9 => format!("({a} {} {small})", self.pick(&["/", "%", ">>", "<<"])),
            10 => format!("({a} {} {b})", self.pick(&["&", "|", "^", "/", "%", ">>"])),
            11 | 12 => format!("{a}.{}({b})", self.pick(&["min", "max"])),
            13 => format!(
                "({a} as {} as {ty})",
                self.pick(&["u32", "i32", "u8", "i64"])
            ),
            14 => format!("(if {} {{ {a} }} else {{ {b} }})", self.condition()),
            15 => format!(
                "((({a} - {b}) as {}).{} as {ty})",
                self.pick(&["i32", "i64"]),
                self.pick(&["abs()", "rem_euclid(n as _)"])
            ),
            _ => format!("(({a} as u32 + {b} as u32) as {ty})"),
        }
    }

    fn condition(&mut self) -> String {
        let [a, b] = [(); 2].map(|()| self.expression(1));
        match self.rng.u32(..8) {
            0 => format!(
                "({a} < {b}) {} ({})",
                self.pick(&["&", "|"]),
                self.condition()
            ),
            _ => format!(
                "{a} {} {b}",
                self.pick(&["<", "<", "<=", ">", ">=", "!=", "=="])
            ),
        }
    }

    fn block(&mut self, depth: u32) -> String {
        let (outer, mut text) = (self.names.len(), String::new());
        for _ in 0..self.rng.u32(1..3) {
            let (name, value) = (format!("v{}", self.names.len()), self.expression(2));
            text += &match self.rng.u32(..if depth == 0 { 3 } else { 8 }) {
                0 | 1 => {
                    self.names.push(name.clone());
                    format!("let {name} = {value};\n")
                }
                2 => format!("if {} {{ return; }}\n", self.condition()),
                3 if self.rng.bool() => {
                    let [a, b] = [(); 2].map(|()| self.expression(1));
                    let (test, off) =
                        (self.pick(&["<", "<=", ">"]), self.pick(&["", "- 1", "+ 1"]));
                    format!(
                        "if {a} {test} {b} {{ sum += x[({b} - {a} {off}) as usize] as u32; }}\n"
                    )
                }
                3 | 4 => {
                    let (condition, then) = (self.condition(), self.block(depth - 1));
                    format!("if {condition} {{ {then} }} else {{ {} }}\n", self.block(0))
                }
                _ => self.looped(&name, depth),
            };
        }
        let (index, more) = (self.expression(2), self.expression(0));
        self.names.truncate(outer);
        text + &match self.rng.u32(..6) {
            0 => format!("sum += x[{index} as usize..({index} + {more}) as usize].len() as u32;\n"),
            1 => format!("sum ^= ({index} as u64 >> 16) as u32;\n"),
            _ => format!("sum += x[{index} as usize] as u32;\n"),
        }
    }

    /// Two counters, and an end that the optimiser cannot foresee in case theirs never comes.
    fn looped(&mut self, name: &str, depth: u32) -> String {
        let [start, other, bound, stride] = [(); 4].map(|()| self.expression(1));
        let step = self.pick(&["+= 1", "+= 1", "+= 3", "-= 1", "-= 2", "+= m", "/= 2"]);
        let second = format!("{name}b");
        let stride = match self.rng.bool() {
            true => format!("{second} + {stride}"),
            false => (self.pick(RINGS).replace('@', &second)).replace('#', &self.expression(0)),
        };
        let test = format!(
            "if {name} {} {} {{ break; }}",
            self.pick(&[">=", ">", "<=", "=="]),
            self.pick(&[&bound, &bound, &bound, &second])
        );
        let (top, bottom) = self.pick(&[(&*test, ""), (&test, ""), ("", &test)]);
        self.names.extend([name.to_owned(), second]);
        let body = self.block(depth - 1);
        format!(
            "let (mut {name}, mut {name}b, mut {name}f) = ({start}, {other}, seed | 1 << 20);
             loop {{ {top}\n{body}{name} {step}; {name}b = {stride}; {bottom}
                 {name}f /= 2; if {name}f == 0 {{ break; }} }}\n"
        )
    }
}

fn kernel(seed: u64) -> String {
    let ty = ["usize", "usize", "u32", "i32", "isize"][seed as usize % 5];
    let options = ["", "(block = (4, 2))", ""][seed as usize % 3];
    let names = ["m", "n", "b", "y", "t", "g"].map(String::from).to_vec();
    let rng = Rng::with_seed(seed);
    format!(
        "#[kernel{options}] fn k(x: &[u8], out: &mut [u32; 32], n: u32, m: u32) {{
             let (n, m, mut sum, seed) = (n as {ty}, m as {ty}, 0u32, out[31]);
             let (t, y) = (thread_idx().x as {ty}, thread_idx().y as {ty});
             let (b, g) = (block_idx().x as {ty}, global_idx().x as {ty});\n{}
             out[(global_idx().x * 2 + thread_idx().y) % 24] = sum; }}",
        Generator { rng, ty, names }.block(2)
    )
}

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

/// Each thread's sum, unless one panicked.
fn outcome(binary: &[u8], launch: &Workload) -> Result<Option<Vec<u32>>> {
    let emulation = Emulation::new(binary, "k", launch)?;
    emulation.run()?;
    let args = emulation.args()?;
    Ok((args[5].values::<u32>()[0] == 0).then(|| args[2].values()))
}

/// The least length that passes, where a longer buffer is no worse.
fn shortest(proved: &Proved, scalars: [u32; 2], blocks: u32) -> Option<u64> {
    let mut launch = launch(0, scalars, blocks);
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

#[test]
fn a_launch_that_passes_ends_as_the_ordinary_binary_does() -> Result<()> {
    let kernels = std::env::var("ISOWAVE_SAMPLES").map_or(Ok(100), |count| count.parse())?;
    let (mut passed, mut tight) = (0, 0);
    for seed in 0..kernels {
        let source = kernel(seed);
        let compiled = compile(&source, &[Target::Ptx]).with_context(|| source.clone())?;
        let ordinary = &compiled.binaries[0];
        let Some(proved) = &ordinary.proved else {
            continue;
        };
        let mut rng = Rng::with_seed(seed);
        for _ in 0..12 {
            let edges = [0, 1, 2, 3, 5, 8, 11, 20, 1 << 31, u32::MAX - 1, u32::MAX];
            let (scalars, blocks) = ([(); 2].map(|()| edges[rng.usize(..11)]), rng.u32(1..4));
            let Some(len) = shortest(proved, scalars, blocks) else {
                continue;
            };
            let what = || format!("{source}\nwith {scalars:?}, {blocks} blocks, length {len}");
            let right = outcome(&ordinary.bytes, &launch(len, scalars, blocks))?;
            let found = outcome(&proved.bytes, &launch(len, scalars, blocks)).with_context(what)?;
            ensure!(found == right, "{found:?}, not {right:?}: {}", what());
            passed += 1;
            if right.is_some() && len > 0 {
                tight += u64::from(
                    outcome(&ordinary.bytes, &launch(len - 1, scalars, blocks))?.is_none(),
                );
            }
        }
    }
    println!("{passed} launches passed, and {tight} would have panicked with one element fewer");
    ensure!(passed > 2 * kernels && tight > kernels / 2);
    Ok(())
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
        let found = shortest(&proved, [10, 3], 3);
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
            if let Some(len) = shortest(&proved, scalars, 1) {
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
    ];
    for body in bodies {
        let source = format!(
            "#[kernel] fn k(x: &[u8], out: &mut [u8; 8], n: u32, m: u32) {{
                 let (n, m, g) = (n as usize, m as usize, global_idx().x);
                 if g < 2 * n {{ out[0] = x[g + 1] + {body}; }} }}"
        );
        let proved = compile(&source, &[Target::Ptx])?.binaries.remove(0).proved;
        assert_eq!(
            shortest(&proved.context(body)?, [10, 3], 3),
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
