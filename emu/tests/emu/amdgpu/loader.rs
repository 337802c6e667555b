//! Code objects that are refused, and damaged ones.

use super::{CHIPS, assemble, assemble_for, compile, launch};
use fastrand::Rng;
use isowave_emu::{ErrorKind, Launch, Memory, Module};

#[test]
#[ignore = "needs the vendor tools"]
fn modes_that_are_not_modelled_are_refused() {
    for (directive, words) in [
        (".amdhsa_float_round_mode_32 1", "rounding"),
        (".amdhsa_float_denorm_mode_16_64 0", "denormals"),
        (".amdhsa_ieee_mode 0", "IEEE"),
        (".amdhsa_user_sgpr_queue_ptr 1", "queue"),
        (".amdhsa_uses_dynamic_stack 1", "dynamic stack"),
    ] {
        let error = Module::load(&assemble("", directive)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidModule);
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn other_elf_files_are_refused() {
    let mut header = b"\x7fELF\x02\x01".to_vec();
    header.resize(64, 0);
    for length in 4..=64 {
        let error = Module::load(&header[..length]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidModule);
    }
}

#[test]
#[ignore = "needs the vendor tools"]
fn truncated_and_mutated_objects_never_panic() {
    let object = assemble("global_store_b32 v1, v0, s[10:11]", "");
    for length in 0..object.len() {
        assert!(Module::load(&object[..length]).is_err());
    }
    let mut random = Rng::with_seed(2);
    let mut survivors = 0;
    for _ in 0..20_000 {
        let mut bytes = object.clone();
        for _ in 0..1 + random.u64(..4) {
            let value = [0, 0xff, random.u8(..)][random.usize(..3)];
            bytes[random.usize(..object.len())] = value;
        }
        survivors += u32::from(launch(&bytes, [1; 3], [32, 1, 1]).is_ok());
    }
    assert!((1..20_000).contains(&survivors));
}

#[test]
#[ignore = "needs the vendor tools"]
fn damaged_line_tables_and_notes_never_panic() {
    let noted = "at: ds_store_b8 v0, v0; .pushsection .note.isowave, \"a\", @note; .p2align 2
        .long 8, 8, 1; .asciz \"isowave\"; .long at - k, 0x30004
        .long 8, 16, 2; .asciz \"isowave\"; .long at - k, 4, 0, 128; .popsection";
    let mut random = Rng::with_seed(5);
    for (object, landmark) in [
        (assemble(noted, ""), &b"isowave"[..]),
        // The base and range of lines, and the first special opcode.
        (
            compile("gfx942", "checks.cpp", &["-gline-tables-only", "-gdwarf-5"]),
            b"\xfb\x0e\x0d",
        ),
        (
            compile("gfx1201", "checks.cpp", &["-gdwarf-4"]),
            b"\xfb\x0e\x0d",
        ),
    ] {
        let mut places = object.windows(landmark.len());
        let start = places.position(|bytes| bytes == landmark).unwrap() - 16;
        let memory = Memory::new(1 << 20);
        let params = [memory.allocate(1024).unwrap(), 1]
            .map(u64::to_le_bytes)
            .concat();
        let mut launch = Launch::new([1; 3], [8, 1, 1], &params);
        (launch.check_memory, launch.check_uniformity) = (true, true);
        launch.instruction_limit = Some(1000);
        let mut loaded = 0;
        for _ in 0..1000 {
            let mut bytes = object.clone();
            for _ in 0..1 + random.u64(..4) {
                let reach = [64, 400][random.usize(..2)];
                bytes[start + random.usize(..reach)] = [0, 0xff, random.u8(..)][random.usize(..3)];
            }
            if let Ok(module) = Module::load(&bytes) {
                loaded += 1;
                drop(module.kernels().last().map(|k| k.launch(&memory, &launch)));
            }
        }
        assert!(loaded > 20, "{loaded}");
    }
}

#[test]
#[ignore = "needs the vendor tools"]
fn random_instructions_never_panic() {
    CHIPS.into_iter().for_each(run_random_instructions);
}

fn run_random_instructions(chip: &str) {
    // Twelve bytes to replace, on all 256 registers.
    let mut object = assemble_for(chip, ".long 0x12345678, 0, 0; s_endpgm", "");
    let find = |bytes: &[u8]| {
        object
            .windows(bytes.len())
            .position(|w| w == bytes)
            .unwrap()
    };
    let at = find(&0x1234_5678_u32.to_le_bytes());
    let descriptor = find(&[0, 1, 0, 0, 16, 0, 0, 0]);
    object[descriptor + 48] |= 31;
    if chip == "gfx942" {
        (object[descriptor + 44], object[descriptor + 48]) = (63, 0xff);
        object[descriptor + 49] |= 3;
    }
    let memory = Memory::new(1 << 20);
    let params = memory.allocate(1024).unwrap().to_le_bytes();
    let mut launch = Launch::new([1; 3], [40, 1, 1], &params);
    launch.instruction_limit = Some(1000);
    let mut random = Rng::with_seed(3);
    let mut ran = 0;
    for _ in 0..60_000 {
        // Clearing bits makes modifiers and reserved fields rarer, and so valid words commoner.
        let bits = random.u64(..) & (random.u64(..) | 0xffff_0000);
        let nop = 0xbf80_0000_u32.to_le_bytes();
        object[at..at + 12].copy_from_slice(&[&bits.to_le_bytes()[..], &nop].concat());
        if let Ok(module) = Module::load(&object) {
            ran += u32::from(module.kernels()[0].launch(&memory, &launch).is_ok());
        }
    }
    assert!(ran > 3_000, "{chip}: {ran}");
}
