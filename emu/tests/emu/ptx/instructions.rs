//! The edge cases in `instructions.txt`, and rounding against the host's.

use super::{launch, module};
use std::collections::HashMap;
use std::process::Command;

/// Each case's line, a kernel that stores its result, and the expected bits.
fn cases() -> impl Iterator<Item = (&'static str, String, u64)> {
    let lines = include_str!("instructions.txt").lines();
    lines
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(|line| {
            let (code, expected) = line.split_once(" => ").unwrap();
            let last = code.rsplit(';').next().unwrap();
            let store = match () {
                _ if last.contains("%d") => "st.global.u64 [%out], %d;",
                _ if last.contains("%h") => "cvt.u32.u16 %r, %h; st.global.u32 [%out], %r;",
                _ if last.contains("%p") => "selp.u32 %r, 1, 0, %p; st.global.u32 [%out], %r;",
                _ => "st.global.u32 [%out], %r;",
            };
            let text = module("", &format!("{code}; {store}"));
            (line, text, u64::from_str_radix(expected, 16).unwrap())
        })
}

#[test]
fn edge_cases_give_the_bits_that_the_isa_states() {
    for (line, text, expected) in cases() {
        for threads in [1, 32] {
            let (words, _) = launch(&text, 1, threads, &[0, 0]).expect(line);
            let found = u64::from(words[1]) << 32 | u64::from(words[0]);
            assert_eq!(found, expected, "{line}: found {found:x}");
        }
    }
}

/// The constant that a kernel's machine code stores, if it only moves constants and stores.
fn folded(listing: &str) -> Option<u64> {
    let mut registers = HashMap::from([("RZ".to_owned(), 0)]);
    for line in listing.lines().filter_map(|line| line.split_once("*/")) {
        let words: Vec<_> = line
            .1
            .split([' ', ',', ';'])
            .filter(|word| !word.is_empty())
            .collect();
        let value = |word: &str| match word.trim_start_matches('-').strip_prefix("0x") {
            Some(digits) if word.starts_with('-') => {
                u32::from_str_radix(digits, 16).ok().map(u32::wrapping_neg)
            }
            Some(digits) => u32::from_str_radix(digits, 16).ok(),
            None => registers.get(word).copied(),
        };
        match words[..] {
            ["MOV" | "IMAD.MOV.U32", dest, .., source] => {
                if let Some(value) = value(source) {
                    registers.insert(dest.to_owned(), value);
                }
            }
            ["STG.E.SYS", _, source] => return value(source).map(u64::from),
            ["STG.E.64.SYS", _, "RZ"] => return Some(0),
            ["STG.E.64.SYS", _, low] => {
                let high = format!("R{}", low[1..].parse::<u32>().ok()? + 1);
                return Some(u64::from(value(&high)?) << 32 | u64::from(value(low)?));
            }
            [] | ["ULDC.64", ..] => {}
            _ => return None,
        }
    }
    None
}

#[test]
#[ignore = "needs the vendor tools"]
fn ptxas_accepts_the_edge_cases_and_folds_them_to_the_same_bits() {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"));
    let (source, binary) = (
        folder.join("edge-cases.ptx"),
        folder.join("edge-cases.cubin"),
    );
    // The listing is simplest for sm_75, which lacks these.
    let newer = |line: &str| {
        [".NaN", "bf16", "f16x2.f32"]
            .iter()
            .any(|part| line.contains(part))
    };
    let cases: Vec<_> = cases().filter(|case| !newer(case.0)).collect();
    let kernels = cases.iter().enumerate().map(|(index, (_, text, _))| {
        text[super::HEADER.len()..].replace(".entry k(", &format!(".entry k{index}("))
    });
    let header = super::HEADER.replace("sm_90", "sm_75");
    std::fs::write(&source, header + &kernels.collect::<String>()).unwrap();
    let run = |command: &mut Command| {
        let output = command.output().unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    };
    run(Command::new("ptxas")
        .args(["-arch=sm_75", "-o"])
        .args([&binary, &source]));
    let listing = run(Command::new("nvdisasm").arg("-c").arg(&binary));
    let mut agreed = 0;
    for (index, (line, _, expected)) in cases.iter().enumerate() {
        let (_, code) = listing.split_once(&format!(".text.k{index}:")).unwrap();
        if let Some(found) = folded(code) {
            assert_eq!(found, *expected, "{line}: ptxas gives {found:x}");
            agreed += 1;
        }
    }
    println!("ptxas folds {agreed} of {} cases", cases.len());
    assert!(agreed >= 100, "ptxas folded only {agreed} cases");
}

/// Compares `body`, which makes `%r` from `%v0` to `%v2`, with `host`, on random words that often
/// have few significant bits, so that ties and cancellation are common.
#[track_caller]
fn matches_host(body: &str, host: impl Fn([u32; 3]) -> f32) {
    let mut random = fastrand::Rng::with_seed(1);
    let mut word = || match random.u32(..4) {
        0 => random.u32(..),
        1 => random.u32(..) & random.u32(..) & random.u32(..),
        _ => random.u32(0x3e00_0000..0x4100_0000) & u32::MAX << random.u32(8..16),
    };
    let input: Vec<_> = (0..4 * 256 * 256).map(|_| word()).collect();
    let body = format!(
        "mov.u32 %x, %ctaid.x; mad.lo.u32 %x, %x, 256, %t; mad.wide.u32 %own, %x, 16, %out;
         ld.global.v4.u32 {{%v0, %v1, %v2, _}}, [%own]; {body}; st.global.u32 [%own], %r;"
    );
    let (output, _) = launch(&module("", &body), 256, 256, &input).unwrap();
    for (input, output) in input.chunks(4).zip(output.chunks(4)) {
        let expected = host([input[0], input[1], input[2]]);
        let expected = if expected.is_nan() {
            0x7fff_ffff
        } else {
            expected.to_bits()
        };
        assert_eq!(output[0], expected, "on {input:x?}");
    }
}

#[test]
fn rounding_matches_the_host() {
    let float = f32::from_bits;
    let wide = |low, high| u64::from(high) << 32 | u64::from(low);
    let fused = |[a, b, c]: [u32; 3]| float(a).mul_add(float(b), float(c));
    matches_host("fma.rn.f32 %r, %v0, %v1, %v2", fused);
    let flush = |x: f32| {
        if x.is_subnormal() {
            0f32.copysign(x)
        } else {
            x
        }
    };
    matches_host("fma.rn.ftz.f32 %r, %v0, %v1, %v2", |words| {
        flush(fused(words.map(|word| flush(float(word)).to_bits())))
    });
    matches_host(
        "mov.b64 %d, {%v0, %v1}; cvt.rn.f32.f64 %r, %d",
        |[a, b, _]| f64::from_bits(wide(a, b)) as f32,
    );
    matches_host(
        "mov.b64 %d, {%v0, %v1}; cvt.rn.f32.s64 %r, %d",
        |[a, b, _]| wide(a, b) as i64 as f32,
    );
    matches_host("mul.rm.f32 %r, %v0, %v1", |[a, b, _]| {
        let exact = f64::from(float(a)) * f64::from(float(b));
        let nearest = exact as f32;
        if f64::from(nearest) > exact {
            nearest.next_down()
        } else {
            nearest
        }
    });
}
