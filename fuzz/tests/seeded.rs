//! A small seeded run of each kind, and a seeded fault for the emulators' checking mode.

use isowave_emu::{ErrorKind, Launch, Memory, Module};
use isowave_fuzz::mutate::{Reception, mutant, receive};
use isowave_fuzz::{Fuzzer, Mode, Report, Style};
use isowave_lower::inspect::{Source, default_options};
use isowave_lower::pipeline::{self, Options, Target};
use std::ops::Range;

fn all_agree(fuzzer: &Fuzzer, seeds: Range<u64>) -> Report {
    let report = fuzzer.batch(seeds.clone(), |_| {}).unwrap();
    assert_eq!(report.rejected, []);
    let reproducers: Vec<_> = report.findings.iter().map(|f| f.reproducer()).collect();
    assert!(reproducers.is_empty(), "{}", reproducers.join("\n"));
    assert_eq!(report.agreed, seeds.end - seeds.start);
    report
}

fn optimised(style: Style) -> Fuzzer {
    Fuzzer {
        style,
        modes: vec![Mode::Optimised],
        ..Fuzzer::default()
    }
}

#[test]
fn idioms_and_their_near_misses_agree_with_rustc() {
    all_agree(&optimised(Style::Idioms), 0..16);
}

#[test]
fn nested_loops_and_jumps_agree_with_rustc() {
    all_agree(&optimised(Style::Flow), 0..12);
}

#[test]
fn random_programs_agree_with_rustc() {
    let report = all_agree(&Fuzzer::default(), 24..34);
    // About one program in 12 panics, so a change to the grammar may call for other seeds.
    assert!(report.panicking > 0 && report.cooperating > 0);
}

#[test]
fn damaged_programs_never_panic_the_front_end() {
    let reception =
        |seed| receive(&mutant(seed, 30)).unwrap_or_else(|e| panic!("seed {seed}: {e}"));
    let receptions: Vec<_> = (0..300).map(reception).collect();
    assert!(receptions.contains(&Reception::Refused));
    assert!(receptions.contains(&Reception::Translated));
}

/// Runs one block of a kernel that stores `wave::first(x)`. If `broken`, the broadcast is replaced
/// by a mere claim that `x` is uniform, as a faulty pass might do.
fn broadcast(body: &str, target: Target, broken: bool) -> isowave_emu::Result<()> {
    let text = format!(
        "#[kernel] fn k(words: &[AtomicU32; 64]) {{
            let t = thread_idx().x as u32;
            {body}
            words[32 + t as usize % 32].store(wave::first(x) * 3, Relaxed);
        }}"
    );
    let source = Source::from_text("fault.rs", &text).unwrap();
    let ir = source.kernels().unwrap()[0].ir().unwrap().to_string();
    assert!(ir.contains("= first "), "{ir}");
    let ir = if broken {
        ir.replace("= first ", "= uniform ")
    } else {
        ir
    };
    let options = Options {
        verify: true,
        ..default_options()
    };
    let binaries = pipeline::compile(isowave_ir::parse(&ir).unwrap(), &[target], &options).unwrap();
    let memory = Memory::new(1 << 20);
    let params = [memory.allocate(256)?, memory.allocate(128)?].map(u64::to_le_bytes);
    let mut launch = Launch::new([1; 3], [64, 1, 1], params.as_flattened());
    launch.check_uniformity = true;
    Module::load(&binaries[0].bytes)?.kernels()[0]
        .launch(&memory, &launch)
        .map(drop)
}

#[test]
fn the_checking_mode_catches_a_pass_that_drops_a_broadcast() {
    for body in [
        "let x = t / 31;",
        "let x = words[0].fetch_add(1, Relaxed);",
        "let mut x = 5; if t == 7 { x = 6; words[1].store(1, Relaxed); }",
        "let mut x = 0u32; while x * x < t { x += 1; }",
    ] {
        for target in Fuzzer::default().targets {
            broadcast(body, target, false).unwrap();
            let error = broadcast(body, target, true).expect_err(body);
            assert_eq!(error.kind(), ErrorKind::NotUniform, "{target:?}: {body}");
        }
    }
}

/// The code that records a panic comes after the loop's last instruction, and reuses the register
/// of the uniform `p as f64`.
#[test]
fn a_panic_after_a_loop_does_not_count_as_part_of_it() {
    let text = "#[kernel] fn k(x: &[u64], p: u64, y: &mut [u32], z: &mut [u32]) {
        let t = global_idx().x;
        let (a, own) = (x[3 * t], &mut y[4 * t..4 * t + 4]);
        for i in 0..4 { own[i] = (a >> i) as u32; }
        #[unroll(1)]
        for _ in 0..4 {
            let mut n = 0u32;
            while n < 5 && p as f64 > a as f64 { n += 1; }
            z[t] += 15;
        }
    }";
    let options = Options {
        verify: true,
        ..default_options()
    };
    let source = Source::from_text("loop.rs", text).unwrap();
    let compiled = source.kernels().unwrap()[0].compile(&Fuzzer::default().targets, &options);
    assert_eq!(compiled.unwrap().binaries.len(), 4);
}
