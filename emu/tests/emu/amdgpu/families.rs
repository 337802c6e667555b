//! What is particular to gfx942 and to gfx1201, in assembly.

use super::faults::check_on;
use super::{assemble_for, launch};
use isowave_emu::ErrorKind::*;

/// Code, and what it leaves in each lane's v2.
type Case = (&'static str, fn(u32) -> u32);

/// Runs each case in turn in one wave. v2 starts as 99, and v3 is the lane plus 100.
#[track_caller]
fn check(chip: &str, lanes: u32, cases: &[Case]) {
    for cases in cases.chunks(4) {
        let case = |(at, (code, _)): (usize, &Case)| {
            format!(
                "v_mov_b32 v2, 99; v_mad_u32_u24 v3, 10, 10, v0; s_nop 4; {code}; s_waitcnt 0
                s_mov_b64 exec, -1; global_store_dword v1, v2, s[10:11] offset:{};",
                256 * at
            )
        };
        let body: String = cases.iter().enumerate().map(case).collect();
        let (words, _) = launch(&assemble_for(chip, &body, ""), [1; 3], [lanes, 1, 1]).unwrap();
        for ((code, expected), found) in cases.iter().zip(words.chunks(64)) {
            let expected: Vec<_> = (0..lanes).map(expected).collect();
            assert_eq!(found[..lanes as usize], expected, "{code}");
        }
    }
}

#[test]
#[ignore = "needs the vendor tools"]
#[rustfmt::skip]
fn gfx942_has_64_lanes_parts_of_registers_and_a_second_file() {
    check("gfx942", 64, &[
        ("v_mov_b32_dpp v2, v3 wave_shr:1", |l| 99 + l),
        ("v_mov_b32_dpp v2, v3 wave_rol:1", |l| 100 + (l + 1) % 64),
        ("v_mov_b32_dpp v2, v3 row_bcast:15 row_mask:10", |l| [99, 115, 99, 147][l as usize / 16]),
        ("v_mov_b32_dpp v2, v3 row_bcast:31 row_mask:12", |l| if l < 32 { 99 } else { 131 }),
        ("ds_bpermute_b32 v2, v1, v3 offset:132", |l| 100 + (l + 33) % 64),
        ("ds_swizzle_b32 v2, v3 offset:swizzle(SWAP,16)", |l| 100 + (l ^ 16)),
        ("v_mbcnt_lo_u32_b32 v2, -1, 0; v_mbcnt_hi_u32_b32 v2, 3, v2", |l| l.min(34)),
        ("v_readlane_b32 s4, v3, 50; s_nop 1; v_writelane_b32 v2, s4, 40", |l| if l == 40 { 150 } else { 99 }),
        ("v_cmpx_lt_u32 vcc, 40, v0; s_nop 1; v_mov_b32 v2, vcc_hi", |l| if l > 40 { !0 << 9 } else { 99 }),
        ("v_add_u32_sdwa v2, v3, v3 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE", |l| (2 * (100 + l) % 256) << 8 | 99),
        ("v_mov_b32_sdwa v2, sext(v3) dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:BYTE_0", |l| ((100 + l) as i8 as u32) << 16),
        ("v_mov_b32 v2, -1; v_add_u16 v2, 1, v3", |l| 101 + l),
        ("v_mov_b32 v2, -1; v_mad_u16 v2, 1, v3, 0", |l| 0xffff_0064 + l),
        ("v_accvgpr_write_b32 a1, v3; v_accvgpr_mov_b32 a2, a1; ds_write_b32 v1, a2; ds_read_b32 a7, v1; s_waitcnt 0; v_accvgpr_read_b32 v2, a7", |l| 100 + l),
        ("v_cvt_f32_u32 v5, v0; v_mov_b32 v4, 2.0; v_pk_fma_f32 v[2:3], v[4:5], v[4:5], 1.0 op_sel:[1,0,0] neg_lo:[0,0,1]", |l| (2.0 * l as f32 - 1.0).to_bits()),
        ("v_pk_mov_b32 v[4:5], v[0:1], v[2:3] op_sel:[1,1]; v_add_u32 v2, v4, v5", |l| 100 + 5 * l),
    ]);
}

#[test]
#[ignore = "needs the vendor tools"]
#[rustfmt::skip]
fn gfx1201_has_more_scalar_operations() {
    check("gfx1201", 32, &[
        ("s_mov_b32 s4, 2.0; s_fmamk_f32 s4, s4, 0x40400000, s4; v_s_sqrt_f32 s4, |s4|; s_ceil_f32 s4, s4; v_mov_b32 v2, s4", |_| 3f32.to_bits()),
        ("s_mov_b32 s4, 0x7f800001; v_min_num_f32 v2, s4, 1.0", |_| 1f32.to_bits()),
        ("s_mov_b32 s4, 0x7fc00000; v_maximum_f32 v2, 1.0, s4", |_| 0x7fc0_0000),
        ("s_load_i8 s4, s[0:1], 31; s_wait_kmcnt 0; v_mov_b32 v2, s4", |_| 0xffff_ffdb),
        ("v_xor_b32 v4, 3, v0; v_permlanex16_var_b32 v2, v3, v4", |l| 100 + (l ^ 19)),
        ("v_mov_b32 v4, -4; scratch_store_b32 v4, v3, off offset:8; scratch_load_b32 v2, off, off offset:4", |l| 100 + l),
    ]);
}

#[test]
#[ignore = "needs the vendor tools"]
fn gfx1201_gives_block_indices_in_trap_registers() {
    let directives = ".amdhsa_system_sgpr_workgroup_id_y 1; .amdhsa_system_sgpr_workgroup_id_z 1";
    let body = "v_mov_b32 v2, ttmp9; global_atomic_max_u32 v1, v2, s[10:11]
        v_mov_b32 v2, ttmp7; global_atomic_max_u32 v1, v2, s[10:11] offset:4";
    let (words, _) = launch(
        &assemble_for("gfx1201", body, directives),
        [3, 5, 7],
        [1; 3],
    )
    .unwrap();
    assert_eq!(words[..2], [2, 6 << 16 | 4]);
}

#[test]
#[ignore = "needs the vendor tools"]
fn gfx942_faults() {
    let check = |body: &str, pair, kind, words| check_on("gfx942", body, pair, kind, words);
    // A store takes a place in the loads' counter.
    let both = "global_load_dword v2, v1, s[10:11]; global_store_dword v1, v0, s[10:11]";
    check(
        &format!("{both}; s_waitcnt vmcnt(?); v_mov_b32 v3, v2"),
        ["2", "1"],
        Hazard,
        "v2 is read",
    );
    check(
        "v_accvgpr_write_b32 ?, 0",
        ["a8", "a7"],
        InvalidModule,
        "a8 is beyond",
    );
    check(
        "s_mov_b32 ?, 0",
        ["s34", "s33"],
        InvalidModule,
        "s34 is beyond",
    );
    // v_mov_b64 v[3:4] (or v[2:3]), 0
    check(
        ".long ?",
        ["0x7e067080", "0x7e047080"],
        InvalidModule,
        "misaligned vector",
    );
    for (first, second, gaps) in [
        (
            "v_readfirstlane_b32 s11, v4",
            "global_load_dword v2, v1, s[10:11]",
            ["s_nop 3", "s_nop 4"],
        ),
        (
            "v_cmp_eq_u32 vcc, 0, v0",
            "v_cndmask_b32 v2, v0, v1, vcc",
            ["s_nop 0", "s_nop 1"],
        ),
        (
            "v_cmp_eq_u32 vcc, 0, v0",
            "v_div_fmas_f32 v2, v0, v0, v0",
            ["s_nop 2", "s_nop 3"],
        ),
        (
            "v_mov_b32 v2, 0",
            "v_mov_b32_dpp v3, v2 row_mirror",
            ["s_branch 0", "s_nop 1"],
        ),
        ("v_rcp_f32 v2, v0", "v_mov_b32 v3, v2", ["", "s_nop 0"]),
        (
            "global_store_dwordx4 v1, v[4:7], s[10:11]",
            "v_mov_b32 v7, 0",
            ["s_nop 0", "s_nop 1"],
        ),
    ] {
        let body = format!("v_mov_b32 v4, s11; s_nop 0; {first}; ?; {second}");
        check(&body, gaps, Hazard, "wait states");
    }
}

#[test]
#[ignore = "needs the vendor tools"]
fn gfx1201_faults() {
    let check = |body: &str, pair, kind, words| check_on("gfx1201", body, pair, kind, words);
    let load = "global_load_b32 v2, v1, s[10:11]";
    check(
        &format!("{load}; s_wait_?cnt 0; v_mov_b32 v3, v2"),
        ["sample", "load"],
        Hazard,
        "s_wait_loadcnt",
    );
    check(
        &format!("{load}; ?; {load}"),
        ["", "s_wait_loadcnt_dscnt 0"],
        Hazard,
        "v2 is overwritten",
    );
    let scalar = "s_load_b32 s4, s[0:1], 0; s_wait_?cnt 0; s_mov_b32 s5, s4";
    check(scalar, ["ds", "km"], Hazard, "s_wait_kmcnt");
    let barrier = "s_barrier_signal -1; s_barrier_wait -1";
    check(
        &format!("ds_store_b32 v1, v0; s_wait_?cnt 0; {barrier}"),
        ["km", "ds"],
        Hazard,
        "s_wait_dscnt",
    );
    let exchange = format!(
        "global_store_b32 v1, v0, s[10:11]; s_wait_storecnt ?; {barrier}; v_xor_b32 v1, 128, v1; {load}"
    );
    check(&exchange, ["1", "0"], Hazard, "s_wait_storecnt");
    check(
        "?; s_barrier_wait -1",
        ["", "s_barrier_signal -1"],
        Deadlock,
        "do not alternate",
    );
}
