//! Random runs of loads and stores of neighbouring bytes, halves and words, which the compiler merges,
//! leave what they would leave one at a time.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use isowave_baselines::{Arg, Emulation, Workload};
use isowave_bench::direct::{compile, compile_with, passes};
use isowave_lower::inspect::default_options;
use isowave_lower::pipeline::{Options, Target};

const TARGETS: [Target; 4] = [
    Target::Ptx,
    Target::Gfx1100,
    Target::Gfx942,
    Target::Gfx1201,
];
const THREADS: usize = 8;
const ROW: usize = 64;
/// The type and size of the elements of each of a row's fields. A field has eight bytes.
const FIELDS: [(&str, usize); 8] = [
    ("u8", 1),
    ("i8", 1),
    ("u8", 1),
    ("u16", 2),
    ("i16", 2),
    ("u32", 4),
    ("f32", 4),
    ("i32", 4),
];
/// A thread's rows. The first is only read.
const ROWS: [&str; 3] = ["from[t]", "to[t]", "tile[t]"];

/// Writes each statement, and does it for every thread.
struct Generator {
    rng: Rng,
    text: String,
    memory: [Vec<u8>; 3],
    /// What each thread has in `v0`, `v1` and so on.
    values: Vec<[u32; THREADS]>,
}

impl Generator {
    /// The element that holds a byte of a row, or at times one that depends on the thread.
    fn place(&mut self, row: usize, byte: usize) -> (String, [usize; THREADS]) {
        let (field, size) = (byte / 8, FIELDS[byte / 8].1);
        let (index, len, moves) = (byte % 8 / size, 8 / size, self.rng.usize(..12) / 11);
        let at = |t| ROW * t + 8 * field + size * ((index + moves * t) % len);
        let text = format!("{}.{field}[({index} + {moves} * t) % {len}]", ROWS[row]);
        (text, std::array::from_fn(at))
    }

    fn load(&mut self, row: usize, byte: usize) {
        let ((ty, size), (place, starts)) = (FIELDS[byte / 8], self.place(row, byte));
        let bits = if ty == "f32" { ".to_bits()" } else { " as u32" };
        self.text += &format!("let v{} = {place}{bits};\n", self.values.len());
        self.values.push(starts.map(|at| {
            let bytes = &self.memory[row][at..at + size];
            let is_negative = ty.starts_with('i') && bytes[size - 1] >= 128;
            let mut word = [255 * u8::from(is_negative); 4];
            word[..size].copy_from_slice(bytes);
            u32::from_le_bytes(word)
        }));
    }

    fn store(&mut self, row: usize, byte: usize, from: usize, shift: u32) {
        let ((ty, size), (place, starts)) = (FIELDS[byte / 8], self.place(row, byte));
        self.text += &match ty {
            "f32" => format!("{place} = f32::from_bits(v{from} >> {shift});\n"),
            _ => format!("{place} = (v{from} >> {shift}) as {ty};\n"),
        };
        for (at, value) in starts.into_iter().zip(self.values[from]) {
            self.memory[row][at..at + size]
                .copy_from_slice(&(value >> shift).to_le_bytes()[..size]);
        }
    }

    /// Neighbouring accesses, into which other runs may cut.
    fn run(&mut self, depth: u32) {
        let (row, count) = (self.rng.usize(..3), self.rng.usize(1..7));
        let (stores, mut byte) = (row > 0 && self.rng.bool(), self.rng.usize(..ROW));
        let (first, splits) = (self.values.len().saturating_sub(count), self.rng.bool());
        let updates = stores && self.rng.bool();
        for n in 0..count {
            if updates {
                let near = (byte + self.rng.choice([0, 0, 1, 4, ROW - 1]).unwrap_or(0)) % ROW;
                self.load(row, near);
            }
            match (stores, splits) {
                (false, _) => self.load(row, byte),
                (true, true) => self.store(row, byte, first, 8 * n as u32 % 32),
                (true, false) => self.store(row, byte, (first + n) % self.values.len(), 0),
            }
            byte = (byte + FIELDS[byte / 8].1) % ROW;
            if depth > 0 && self.rng.u32(..8) == 0 {
                self.run(depth - 1);
            }
        }
    }
}

#[test]
fn merged_accesses_do_what_single_ones_would() -> Result<()> {
    let kernels = std::env::var("ISOWAVE_SAMPLES").map_or(Ok(40), |count| count.parse())?;
    for seed in 0..kernels {
        let mut rng = Rng::with_seed(seed);
        let [from, to] = [(); 2].map(|()| Vec::from_iter((0..ROW * THREADS).map(|_| rng.u8(..))));
        let mut generator = Generator {
            rng,
            text: String::new(),
            memory: [from.clone(), to.clone(), from.clone()],
            values: vec![std::array::from_fn(|t| t as u32)],
        };
        (0..12).for_each(|_| generator.run(2));
        let Generator { text, values, .. } = &generator;
        let fields = FIELDS.map(|(ty, size)| format!("[{ty}; {}]", 8 / size));
        let terms = (0..values.len()).map(|n| format!("sum = sum * 31 + v{n};"));
        let source = format!(
            "#[device] #[derive(Clone, Copy)] #[repr(C, align({}))] struct Row({});
             #[kernel] fn k(from: &[Row; 8], to: &mut [Row; 8], last: &mut [Row; 8], sums: &mut [u32; 8]) {{
                 #[shared] let mut tile: [Row; 8];
                 let (t, mut sum) = (thread_idx().x % 8, 0u32);
                 let v0 = t as u32;
                 tile[t] = from[t]; sync_shared();\n{text}
                 sync_shared(); last[t] = tile[t]; {} sums[t] = sum; }}",
            4 << (seed % 3),
            fields.join(", "),
            String::from_iter(terms)
        );
        let sum = |t: usize| {
            let add =
                |sum: u32, value: &[u32; THREADS]| sum.wrapping_mul(31).wrapping_add(value[t]);
            values.iter().fold(0, add).to_le_bytes()
        };
        let sums = Vec::from_iter((0..THREADS).flat_map(sum));
        let right = [&generator.memory[1], &generator.memory[2], &sums];
        let buffers = [from, to, vec![0; ROW * THREADS], vec![0; 32], vec![0; 128]];
        let launch = Workload {
            blocks: [1; 3],
            threads: [THREADS as u32, 1, 1],
            args: buffers.map(Arg::Buffer).into(),
        };
        let compiled = compile(&source, &TARGETS).with_context(|| source.clone())?;
        for (binary, target) in compiled.binaries.iter().zip(TARGETS) {
            let proved = binary.proved.iter().map(|proved| &proved.bytes);
            for bytes in proved.chain([&binary.bytes]) {
                let emulation = Emulation::new(bytes, "k", &launch)?;
                emulation.run().with_context(|| source.clone())?;
                for (found, right) in emulation.args()?[1..].iter().zip(right) {
                    ensure!(found.values::<u8>() == *right, "{target:?}: {source}");
                }
            }
        }
    }
    Ok(())
}

#[test]
fn updates_in_place_load_before_they_store() -> Result<()> {
    let cases = [
        ("x[i] += 1; y[i] += x[i];", 2),
        ("for k in 0..m { x[k * n + i] += 1; }", 16),
        ("for k in (0..m).rev() { x[k * n + i] += 1; }", 16),
        // The rows may be one and the same.
        ("for k in 0..n { x[k * m + i] += 1; }", 1),
    ];
    for (body, loads) in cases {
        let source = format!(
            "#[kernel] fn k(x: &mut [u32], y: &mut [u32], n: usize, m: usize) {{
                 let i = global_idx().x; if i < n {{ {body} }} }}"
        );
        let proved = compile(&source, &[Target::Ptx])?.binaries.remove(0).proved;
        let text = String::from_utf8(proved.context(body)?.bytes)?;
        let (before, _) = text.split_once("st.global").context(body)?;
        assert_eq!(before.matches("ld.global").count(), loads, "{body}");
    }
    Ok(())
}

#[test]
fn mixed_fields_three_of_four_and_shared_slices_take_one_access() -> Result<()> {
    let items = "#[device] #[derive(Clone, Copy)] #[repr(C)] struct Mixed(f64, f32, u16, i8, u8);";
    let cases = [
        ("Mixed", "y[i] = x[i];"),
        ("[f32; 4]", "y[i][0] = x[i][0] + x[i][1] + x[i][2];"),
        ("[u8; 4]", "y[i][0] = x[i][0] ^ x[i][1] ^ x[i][2];"),
        ("[u16; 8]", "s[i] = x[i];"),
    ];
    for (element, body) in cases {
        let source = format!(
            "{items} #[kernel(unchecked)]
             unsafe fn k(x: &[{element}], y: &mut [{element}], #[shared] s: &mut [{element}]) {{
                 let i = thread_idx().x; {body} }}"
        );
        let proved = compile(&source, &[Target::Ptx])?.binaries.remove(0).proved;
        let text = String::from_utf8(proved.context(body)?.bytes)?;
        let counts = ["\tld.global", "\tst."].map(|access| text.matches(access).count());
        ensure!(counts == [1, 1], text);
    }
    Ok(())
}

#[test]
fn only_groups_in_the_source_ask_for_a_pitch() -> Result<()> {
    let cases = [
        ("for k in 0..4 { sum += x[row * n + 4 * t + k]; }", true),
        (
            "for j in (4 * t..n).step_by(1024) { for k in 0..4 { sum += x[row * n + j + k]; } }",
            true,
        ),
        (
            "for four in x[row * n..][..n].as_chunks::<4>().0 { sum += four.iter().sum::<f32>(); }",
            true,
        ),
        ("for k in 0..2 { sum += x[row * n + 2 * t + k]; }", false),
        ("for k in 0..4 { sum += x[t * n + k]; }", false),
        ("for k in 0..4 { sum += x[n + 4 * t + k]; }", false),
        ("for j in 0..n { sum += x[t * n + j]; }", false),
        (
            "for j in 0..n { for k in 0..4 { sum += x[t * n + j + k]; } }",
            false,
        ),
    ];
    for (body, asks) in cases {
        let source = format!(
            "#[kernel] fn k(x: &[f32], out: &mut f32, n: usize) {{
                 let (row, t, mut sum) = (block_idx().x, thread_idx().x, 0.0); {body} *out = sum; }}"
        );
        let proved = compile(&source, &[Target::Ptx])?.binaries.remove(0).proved;
        let proved = proved.context(body)?;
        let takes = |n| {
            let args = [
                Arg::Buffer(vec![]),
                Arg::U64(1 << 20),
                Arg::Buffer(vec![]),
                Arg::U64(n),
            ];
            let launch = Workload {
                blocks: [2, 1, 1],
                threads: [32, 1, 1],
                args: args.into(),
            };
            passes(&proved.precondition, &launch)
        };
        assert_eq!(
            [takes(132), takes(133), takes(134)],
            [true, !asks, !asks],
            "{body}"
        );
        assert_eq!(
            str::from_utf8(&proved.bytes)?.contains(".v4."),
            asks,
            "{body}"
        );
    }
    Ok(())
}

#[test]
fn whole_buffers_get_words_of_bytes_and_halves_on_amd() -> Result<()> {
    let options = Options {
        listing: true,
        ..default_options()
    };
    for (element, store) in [
        ("[u8; 4]", "global_store_b32"),
        ("[u16; 8]", "global_store_b128"),
    ] {
        let source = format!(
            "#[kernel(unchecked)] unsafe fn k(x: &[{element}], y: &mut [{element}]) {{
                 let i = thread_idx().x; y[i] = x[i].map(|part| part / 3); }}"
        );
        let binary = compile_with(&source, &[Target::Gfx1100], &options)?
            .binaries
            .remove(0);
        let text = binary
            .proved
            .and_then(|proved| proved.listing)
            .context(element)?;
        ensure!(
            text.matches("global_store").count() == 1 && text.contains(store),
            text
        );
    }
    Ok(())
}

/// Whichever target is compiled first, only NVIDIA's launches are asked to align words.
#[test]
fn whole_buffers_get_wide_accesses_on_nvidia() -> Result<()> {
    let cases = [
        ("[f32; 4]", "y[i] = x[i].map(f32::abs);", "v4.f32"),
        (
            "[f32; 2]",
            "y[i][0] += x[i][1]; y[i][1] += x[i][0];",
            "v2.f32",
        ),
        ("[u8; 4]", "y[i] = x[i].map(|byte| !byte);", "b32"),
        (
            "f64",
            "y[2 * i..][..2].copy_from_slice(&x[2 * i..][..2]);",
            "v2.f64",
        ),
        (
            "u32",
            "for k in 0..4096 { y[i * 4096 + k] ^= x[k]; }",
            "v4.b32",
        ),
    ];
    for (element, body, wide) in cases {
        let source = format!(
            "#[kernel(unchecked)] unsafe fn k(x: &[{element}], y: &mut [{element}]) {{
                 let i = thread_idx().x; {body} }}"
        );
        let amd = compile(&source, &[Target::Gfx1100])?.binaries.remove(0);
        for targets in [
            [Target::Ptx, Target::Gfx1100],
            [Target::Gfx1100, Target::Ptx],
        ] {
            for binary in compile(&source, &targets)?.binaries {
                let proved = binary.proved.map(|proved| proved.bytes);
                if binary.target != Target::Ptx {
                    ensure!(
                        proved.as_ref() == amd.proved.as_ref().map(|p| &p.bytes),
                        body
                    );
                    continue;
                }
                let text = String::from_utf8(proved.context(body)?)?;
                for access in ["ld.global.nc", "st.global"] {
                    ensure!(text.contains(&format!("{access}.{wide}")), text);
                }
            }
        }
    }
    Ok(())
}
