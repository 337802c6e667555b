//! Code objects that are refused, and damaged ones.

use super::{assemble, launch};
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
    for _ in 0..50_000 {
        let mut bytes = object.clone();
        for _ in 0..1 + random.u64(..4) {
            let value = [0, 0xff, random.u8(..)][random.usize(..3)];
            bytes[random.usize(..object.len())] = value;
        }
        survivors += u32::from(launch(&bytes, [1; 3], [32, 1, 1]).is_ok());
    }
    assert!((1..50_000).contains(&survivors));
}

#[test]
#[ignore = "needs the vendor tools"]
fn random_instructions_never_panic() {
    // Twelve bytes to replace, on all 256 registers.
    let mut object = assemble(".long 0x12345678, 0, 0; s_endpgm", "");
    let find = |bytes: &[u8]| {
        object
            .windows(bytes.len())
            .position(|w| w == bytes)
            .unwrap()
    };
    let at = find(&0x1234_5678_u32.to_le_bytes());
    let descriptor = find(&[0, 1, 0, 0, 16, 0, 0, 0]);
    object[descriptor + 48] |= 31;
    let memory = Memory::new(1 << 20);
    let params = memory.allocate(1024).unwrap().to_le_bytes();
    let mut launch = Launch::new([1; 3], [20, 1, 1], &params);
    launch.instruction_limit = Some(1000);
    let mut random = Rng::with_seed(3);
    let mut ran = 0;
    for _ in 0..300_000 {
        // Clearing bits makes modifiers and reserved fields rarer, and so valid words commoner.
        let bits = random.u64(..) & (random.u64(..) | 0xffff_0000);
        let nop = 0xbf80_0000_u32.to_le_bytes();
        object[at..at + 12].copy_from_slice(&[&bits.to_le_bytes()[..], &nop].concat());
        if let Ok(module) = Module::load(&object) {
            ran += u32::from(module.kernels()[0].launch(&memory, &launch).is_ok());
        }
    }
    assert!(ran > 30_000, "{ran}");
}
