//! Each error of a running kernel, beside the nearest program that is right.

use super::{assemble_for, launch};
use isowave_emu::ErrorKind::{self, *};

#[track_caller]
pub fn check(body: &str, choices: [&str; 2], kind: ErrorKind, words: &str) {
    check_on("gfx1100", body, choices, kind, words);
}

/// Runs 64 threads with `?` replaced by `wrong`, which must fail, and by `right`, which must not.
#[track_caller]
pub fn check_on(chip: &str, body: &str, [wrong, right]: [&str; 2], kind: ErrorKind, words: &str) {
    let run = |choice| {
        launch(
            &assemble_for(chip, &body.replace('?', choice), ""),
            [1; 3],
            [64, 1, 1],
        )
    };
    let error = run(wrong).map(drop).expect_err(body);
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(words), "{error}");
    run(right).unwrap();
}

const FLAT_LDS: &str = "s_mov_b64 s[4:5], src_shared_base; v_mov_b32 v4, v1; v_mov_b32 v5, s5";

#[test]
#[ignore = "needs the vendor tools"]
fn unknown_instructions_and_modifiers() {
    check(
        "?",
        [".long 0xfc000000", "s_nop 0"],
        InvalidModule,
        "0xfc000000 is unknown",
    );
    check(
        "? v2, v0, v0, v0",
        ["v_cubeid_f32", "v_fma_f32"],
        InvalidModule,
        "v_cubeid_f32",
    );
    check(
        "v_add_f32 v2, v0, v0 ?",
        ["mul:2", "clamp"],
        InvalidModule,
        "output modifier",
    );
    check(
        "v_mov_b32 ?, 0",
        ["v16", "v15"],
        InvalidModule,
        "v16 is beyond",
    );
    let relative = "s_mov_b32 m0, ?; v_movreld_b32 v8, v0";
    check(relative, ["8", "7"], IllegalInstruction, "v16 is beyond");
    let jump = "s_getpc_b64 s[4:5]; s_add_u32 s4, s4, ?; s_setpc_b64 s[4:5]; s_code_end";
    check(jump, ["8", "12"], IllegalInstruction, "padding");
    check(jump, ["10", "12"], WildAddress, "jump");
    check("?", ["s_trap 2", "s_nop 0"], Trap, "trapped");
    // v_dual_mov_b32 v2, v0 :: v_dual_mov_b32 v3, v4 (or v1)
    check(
        ".long 0xca100100, ?",
        ["0x02020104", "0x02020101"],
        InvalidModule,
        "bank",
    );
    // v_add3_u32 v2, s0, s1, s2 (or s1)
    check(
        ".long 0xd6550002, ?",
        ["0x00080200", "0x00040200"],
        InvalidModule,
        "too many scalar",
    );
}

#[test]
#[ignore = "needs the vendor tools"]
fn wild_addresses() {
    let global = "global_store_b32 v1, v0, s[10:11] offset:?";
    check(global, ["769", "768"], WildAddress, "thread (63, 0, 0)");
    check(global, ["-4", "0"], WildAddress, "thread (0, 0, 0)");
    check(
        "v_mov_b32 v2, 0; global_store_b32 v2, v0, ?",
        ["s[0:1]", "s[10:11]"],
        WildAddress,
        "read-only",
    );
    check(
        "s_load_b64 s[4:5], s[10:11], ?",
        ["1020", "1016"],
        WildAddress,
        "offset 1020",
    );
    check(
        "ds_load_b32 v2, v1 offset:?",
        ["4", "0"],
        WildAddress,
        "256 bytes of LDS",
    );
    check(
        "ds_load_2addr_b32 v[2:3], v1 offset1:?",
        ["1", "0"],
        WildAddress,
        "LDS",
    );
    check(
        "scratch_store_b32 off, v0, off offset:?",
        ["16", "12"],
        WildAddress,
        "16 bytes of scratch",
    );
    check(
        &format!("{FLAT_LDS}; flat_load_b32 v2, v[4:5] offset:?"),
        ["4", "0"],
        WildAddress,
        "LDS",
    );
    let atomic = "global_atomic_add_u32 v1, v0, s[10:11] offset:?";
    check(atomic, ["2", "4"], MisalignedAddress, "atomic");
    check(
        "s_load_b32 s4, s[10:11], ?",
        ["2", "4"],
        MisalignedAddress,
        "scalar load",
    );
}

#[test]
#[ignore = "needs the vendor tools"]
fn registers_used_before_their_wait() {
    let loads = "global_load_b32 v2, v1, s[10:11]; global_load_b64 v[3:4], v1, s[10:11]";
    let (first, second) = ("v_mov_b32 v9, v2", "v_mov_b32 v9, v4");
    check(
        &format!("{loads}; s_waitcnt vmcnt(?); {first}"),
        ["2", "1"],
        Hazard,
        "v2 is read",
    );
    check(
        &format!("{loads}; s_waitcnt vmcnt(?); {second}"),
        ["1", "0"],
        Hazard,
        "v4 is read",
    );
    check(
        &format!("{loads}; s_waitcnt ?cnt(0); {first}"),
        ["lgkm", "vm"],
        Hazard,
        "vmcnt",
    );
    let again = "global_load_b32 v2, v1, s[10:11]";
    check(
        &format!("{loads}; ?"),
        ["v_mov_b32 v2, 0", again],
        Hazard,
        "v2 is overwritten",
    );
    check(
        &format!("{loads}; ?"),
        ["ds_load_b32 v2, v1", again],
        Hazard,
        "v2 is overwritten",
    );
    let store = "global_store_b32 v1, v0, s[10:11]";
    check(
        &format!("{again}; {store}; s_waitcnt vmcnt(?); {first}"),
        ["1", "0"],
        Hazard,
        "v2",
    );

    let local = "ds_load_b32 v2, v1; ds_swizzle_b32 v4, v0; s_load_b32 s4, s[0:1], 0";
    check(
        &format!("{local}; s_waitcnt lgkmcnt(?); {first}"),
        ["2", "1"],
        Hazard,
        "v2 is read",
    );
    check(
        &format!("{local}; s_waitcnt lgkmcnt(?); {second}"),
        ["1", "0"],
        Hazard,
        "v4 is read",
    );
    let scalars = "s_load_b32 s4, s[0:1], 0; s_load_b32 s5, s[0:1], 0; s_waitcnt lgkmcnt(?)";
    check(
        &format!("{scalars}; s_mov_b32 s6, s4"),
        ["1", "0"],
        Hazard,
        "s4 is read",
    );
    check(
        &format!("{scalars}; s_load_b32 s4, s[0:1], 4"),
        ["1", "0"],
        Hazard,
        "s4 is overwritten",
    );
    let flat = format!("{FLAT_LDS}; flat_load_b32 v2, v[4:5]; s_waitcnt ?; {first}");
    check(
        &flat,
        ["vmcnt(0)", "vmcnt(0) lgkmcnt(0)"],
        Hazard,
        "lgkmcnt",
    );
}

#[test]
#[ignore = "needs the vendor tools"]
fn stores_in_flight_at_a_barrier() {
    check(
        "ds_store_b32 v1, v0; s_waitcnt ?cnt(0); s_barrier",
        ["vm", "lgkm"],
        Hazard,
        "LDS",
    );
    let exchange = |wait, partner| {
        format!(
            "global_store_b32 v1, v0, s[10:11]; s_waitcnt_vscnt null, {wait}; s_barrier
             v_xor_b32 v2, {partner}, v1; global_load_b32 v2, v2, s[10:11]"
        )
    };
    check(&exchange("?", "128"), ["1", "0"], Hazard, "s_waitcnt_vscnt");
    check(&exchange("1", "?"), ["128", "4"], Hazard, "s_waitcnt_vscnt");
}

#[test]
#[ignore = "needs the vendor tools"]
fn barriers_that_cannot_complete() {
    let split =
        "v_cmp_gt_u32 vcc_lo, ?, v0; s_cbranch_vccnz other; s_barrier; s_endpgm; other: s_barrier";
    check(split, ["32", "64"], Deadlock, "another wave waits");
    let spin = "v_mov_b32 v2, 0; v_cmp_gt_u32 vcc_lo, 32, v0; s_cbranch_vccnz spin
        ?; global_store_b32 v2, v0, s[10:11]; s_endpgm
        spin: global_load_b32 v3, v2, s[10:11] glc; s_waitcnt vmcnt(0)
        v_cmp_eq_u32 vcc_lo, 0, v3; s_cbranch_vccnz spin";
    check(
        spin,
        ["s_barrier", "s_nop 0"],
        Deadlock,
        "a barrier cannot complete",
    );
    let count =
        "s_mov_b32 s4, 0; again: s_add_u32 s4, s4, 1; s_cmp_lt_u32 s4, ?; s_cbranch_scc1 again";
    check(count, ["-1", "50000"], LimitReached, "ran past");
}
