//! The checks that a launch asks for, with the lines of clang's `-g` and the compiler's notes.

use super::{CHIPS, assemble_for, compile};
use isowave_emu::ErrorKind::{self, *};
use isowave_emu::{Launch, Memory, Module, Result};

fn run(object: &[u8], name: &str, fault: u32) -> Result<()> {
    let memory = Memory::new(1 << 20);
    let params = [memory.allocate(1024)?, fault.into()]
        .map(u64::to_le_bytes)
        .concat();
    let mut launch = Launch::new([1; 3], [128, 1, 1], &params);
    (launch.check_memory, launch.check_uniformity) = (true, true);
    Module::load(object)?
        .kernel(name)?
        .launch(&memory, &launch)
        .map(drop)
}

#[test]
#[ignore = "needs the vendor tools"]
fn faults_name_their_lines_and_threads() {
    let line = |comment: String| {
        let mut lines = include_str!("checks.cpp").lines();
        let at = lines.position(|line| line.ends_with(&comment));
        at.map(|at| format!("checks.cpp:{}:", at + 1))
    };
    for (chip, version) in CHIPS
        .into_iter()
        .zip(["-gdwarf-5", "-gdwarf-4", "-gdwarf-3"])
    {
        let object = compile(chip, "checks.cpp", &[version]);
        for (name, kind, words) in [
            ("shared_race", Race, "shared memory"),
            ("global_race", Race, "thread (40, 0, 0)"),
            ("unwritten", Uninitialised, "thread (127, 0, 0)"),
            ("misaligned", MisalignedAddress, "thread (0, 0, 0)"),
            ("outside", WildAddress, "thread (56, 0, 0)"),
        ] {
            run(&object, name, 0).unwrap();
            let error = run(&object, name, 1).unwrap_err();
            assert_eq!(error.kind(), kind, "{chip}: {error}");
            let lines = ["first", "second"].map(|which| line(format!("{name} {which}")));
            assert!(lines[1].is_some());
            for words in lines.iter().flatten().map(String::as_str).chain([words]) {
                assert!(
                    error.to_string().contains(words),
                    "{chip}: no `{words}` in: {error}"
                );
            }
        }
    }
}

/// Runs `body` with a note of that type, whose `?` is replaced by `wrong` and by `right`.
#[track_caller]
fn check(body: &str, note: (u32, &str), [wrong, right]: [&str; 2], kind: ErrorKind) {
    let (number, words) = note;
    let body = format!(
        "{body}; .pushsection .note.isowave, \"a\", @note; .p2align 2; .long 8, end - start, {number}
        .asciz \"isowave\"; start: .long {words}; end:; .popsection"
    );
    let run = |choice| {
        run(
            &assemble_for("gfx942", &body.replace('?', choice), ""),
            "k",
            0,
        )
    };
    assert_eq!(run(wrong).map_err(|error| error.kind()), Err(kind));
    run(right).unwrap();
}

#[test]
#[ignore = "needs the vendor tools"]
fn claims_hold_in_a_wave_or_in_the_block() {
    let shifted = "v_lshrrev_b32 v2, ?, v0; s_nop 0; v_readfirstlane_b32 s4, v2; at:";
    check(shifted, (1, "at - k, 258"), ["5", "6"], NotUniform);
    check(shifted, (1, "at - k, 0x10102"), ["6", "7"], NotUniform);
    check(shifted, (1, "at - k, 0x30004"), ["6", "7"], NotUniform);
    check(
        "v_cmp_gt_u32 vcc, ?, v0; at:",
        (1, "at - k, 106"),
        ["40", "64"],
        NotUniform,
    );
}

#[test]
#[ignore = "needs the vendor tools"]
fn marks_say_what_is_atomic_and_what_is_ordered() {
    let store = "v_mov_b32 v2, 0; at: global_store_dword v2, v0, s[10:11]; next:";
    check(store, (2, "? - k, 1, 0, 1"), ["next", "at"], Race);
    let exchange = "global_store_dword v1, v0, s[10:11]; at: s_barrier
        next: v_xor_b32 v1, 256, v1; global_load_dword v2, v1, s[10:11]";
    check(exchange, (2, "? - k, 3, 0, 0"), ["at", "next"], Race);
    check(
        "at: ds_write_b8 v0, v0",
        (2, "at - k, 4, 0, ?"),
        ["127", "128"],
        WildAddress,
    );
    let load = "at: global_load_dword v2, v0, s[10:11]";
    check(load, (2, "at - k, 5, ?, 0"), ["2", "1"], MisalignedAddress);
}
