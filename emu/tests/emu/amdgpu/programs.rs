//! Correct programs: start-up state, lanes, atomics, scheduling and statistics.

use super::{CHIPS, assemble, compile, launch, run};

const STORE: &str = "s_waitcnt 0; s_mov_b32 exec_lo, -1; global_store_b32 v1, v2, s[10:11]";

/// Checks what each lane of one wave has in v2, which starts as 99. v3 is the lane plus 100.
#[track_caller]
fn check(body: &str, expected: impl Fn(u32) -> u32) {
    let body = format!("v_mov_b32 v2, 99; v_add_nc_u32 v3, 100, v0; {body}; {STORE}");
    let expected: Vec<u32> = (0..32).map(expected).collect();
    assert_eq!(run(&body, 32).unwrap()[..32], expected);
}

#[test]
#[ignore = "needs the vendor tools"]
fn dpp_moves_between_lanes() {
    let mov = |control: &str| format!("v_mov_b32_dpp v2, v3 {control}");
    check(&mov("quad_perm:[3,2,1,0]"), |l| 100 + (l ^ 3));
    check(
        &mov("row_shl:3"),
        |l| if l % 16 < 13 { 103 + l } else { 99 },
    );
    check(&mov("row_shr:2 bound_ctrl:1"), |l| {
        if l % 16 < 2 { 0 } else { 98 + l }
    });
    check(&mov("row_ror:1"), |l| {
        if l % 16 == 0 { 115 + l } else { 99 + l }
    });
    check(&mov("row_share:5 row_mask:2 bank_mask:1"), |l| {
        if l / 4 == 4 { 121 } else { 99 }
    });
    check(&mov("dpp8:[7,6,5,4,3,2,1,0]"), |l| 100 + (l ^ 7));
    let first_only = |control| format!("s_mov_b32 exec_lo, 1; {}", mov(control));
    check(&first_only("row_xmask:1"), |_| 99);
    check(&first_only("row_xmask:1 fi:1"), |l| {
        if l == 0 { 101 } else { 99 }
    });
    check("v_add3_u32_e64_dpp v2, v3, v0, v0 row_mirror", |l| {
        100 + (l ^ 15) + 2 * l
    });
}

#[test]
#[ignore = "needs the vendor tools"]
fn other_lane_operations() {
    let selectors = "s_mov_b32 s4, 0x89abcdef; s_mov_b32 s5, 0x01234567";
    check(
        &format!("{selectors}; v_permlane16_b32 v2, v3, s4, s5"),
        |l| 100 + (l ^ 15),
    );
    check(
        &format!("{selectors}; v_permlanex16_b32 v2, v3, s4, s5"),
        |l| 100 + (l ^ 31),
    );
    check("v_readlane_b32 s4, v3, 7; v_writelane_b32 v2, s4, 9", |l| {
        if l == 9 { 107 } else { 99 }
    });
    check(
        "s_mov_b32 exec_lo, 24; v_readfirstlane_b32 s4, v3; v_writelane_b32 v2, s4, 0",
        |l| {
            if l == 0 { 103 } else { 99 }
        },
    );
    check("ds_bpermute_b32 v2, v1, v3 offset:4", |l| {
        100 + (l + 1) % 32
    });
    check("ds_permute_b32 v2, v1, v3 offset:4", |l| {
        100 + (l + 31) % 32
    });
    check(
        "s_mov_b32 exec_lo, 1; ds_bpermute_b32 v2, v1, v3 offset:4",
        |l| if l == 0 { 0 } else { 99 },
    );
    check("ds_swizzle_b32 v2, v3 offset:swizzle(SWAP,16)", |l| {
        100 + (l ^ 16)
    });
    check("ds_swizzle_b32 v2, v3 offset:swizzle(BROADCAST,8,2)", |l| {
        102 + l / 8 * 8
    });
    check(
        "ds_swizzle_b32 v2, v3 offset:swizzle(QUAD_PERM,1,0,3,2)",
        |l| 100 + (l ^ 1),
    );
    check("v_mbcnt_lo_u32_b32 v2, 0x55555555, 0", |l| l.div_ceil(2));
}

#[test]
#[ignore = "needs the vendor tools"]
fn both_halves_of_a_pair_read_before_either_writes() {
    check(
        "v_dual_mov_b32 v3, v2 :: v_dual_add_nc_u32 v2, v3, v0",
        |l| 100 + 2 * l,
    );
    check("v_swap_b32 v2, v3; v_sub_nc_u32 v2, v2, v3", |l| l + 1);
}

#[test]
#[ignore = "needs the vendor tools"]
fn approximations_flush_denormals() {
    check("v_sqrt_f32 v2, 1", |_| 0);
    check("v_rcp_f32 v2, 0x7f000000", |_| 0);
    check(
        "v_exp_f32 v2, 4.0; v_log_f32 v2, v2; v_rsq_f32 v2, v2",
        |_| 0.5f32.to_bits(),
    );
    check("v_sin_f32 v2, 0x3e800000; v_cos_f32 v2, v2", |_| {
        1f32.to_bits()
    });
}

#[test]
#[ignore = "needs the vendor tools"]
fn a_fused_sum_is_rounded_once() {
    // In f64 this sum rounds to a tie between two f32s.
    let [a, b, c] = [0x3f80_0001_u32, 0x337f_fffe, 0x3f80_0001];
    let [x, y, z] = [a, b, c].map(f32::from_bits);
    assert_ne!(
        x.mul_add(y, z),
        (f64::from(x) * f64::from(y) + f64::from(z)) as f32
    );
    check(
        &format!("v_mov_b32 v4, {a}; v_mov_b32 v5, {b}; v_fma_f32 v2, v4, v5, {c}"),
        |_| x.mul_add(y, z).to_bits(),
    );
}

#[test]
#[ignore = "needs the vendor tools"]
fn global_atomics_count_every_lane_of_every_block() {
    let body = "v_mov_b32 v2, 0; v_mov_b32 v4, -1; v_mov_b32 v5, 0; v_mov_b32 v6, 1.0
        global_atomic_add_u64 v2, v[4:5], s[10:11]
        global_atomic_add_f32 v2, v6, s[10:11] offset:8
        global_atomic_max_u32 v2, v0, s[10:11] offset:12
        v_mov_b32 v4, 1; global_atomic_cmpswap_b32 v7, v2, v[4:5], s[10:11] offset:16 glc
        s_waitcnt vmcnt(0); global_atomic_add_u32 v2, v7, s[10:11] offset:20";
    let (words, _) = launch(&assemble(body, ""), [50, 1, 1], [40, 1, 1]).unwrap();
    assert_eq!(
        words[..6],
        [-2000i32 as u32, 1999, 2000f32.to_bits(), 39, 1, 1999]
    );
}

#[test]
#[ignore = "needs the vendor tools"]
fn a_wave_starts_as_its_descriptor_says() {
    let directives = ".amdhsa_user_sgpr_count 14; .amdhsa_system_sgpr_workgroup_id_y 1
        .amdhsa_system_vgpr_workitem_id 1";
    let body = "s_load_b128 s[4:7], s[0:1], 8; s_waitcnt lgkmcnt(0); v_mov_b32 v2, 0
        v_mov_b32 v4, s4; v_mov_b32 v5, s5; v_mov_b32 v6, s7; v_mov_b32 v8, s14; v_mov_b32 v9, s15
        global_store_b96 v2, v[4:6], s[10:11]; global_atomic_max_u32 v2, v0, s[10:11] offset:12
        global_atomic_max_u32 v2, v8, s[10:11] offset:16
        global_atomic_max_u32 v2, v9, s[10:11] offset:20";
    let (words, _) = launch(&assemble(body, directives), [3, 7, 1], [5, 9, 1]).unwrap();
    assert_eq!(words[..6], [3, 7, 9 << 16 | 5, 8 << 10 | 4, 2, 6]);
}

#[test]
#[ignore = "needs the vendor tools"]
fn what_was_never_written_is_junk_in_every_block() {
    let body = "ds_load_b32 v2, v1; scratch_load_b32 v3, off, off; v_mov_b32 v5, s20; s_waitcnt 0
        v_lshlrev_b32 v6, 4, v0; global_store_b128 v6, v[2:5], s[10:11]
        v_mov_b32 v4, 0; s_mov_b32 s20, 0; ds_store_b32 v1, v4; scratch_store_b32 off, v4, off";
    let (words, _) = launch(&assemble(body, ""), [9, 1, 1], [32, 1, 1]).unwrap();
    assert!(words[..128].iter().all(|&word| word > 1 << 30));
}

#[test]
#[ignore = "needs the vendor tools"]
fn a_spinning_wave_lets_the_others_run() {
    let body = "v_mov_b32 v2, 0; v_cmp_gt_u32 vcc_lo, 32, v0; s_cbranch_vccnz spin
        v_mov_b32 v3, 7; global_store_b32 v2, v3, s[10:11]; s_endpgm
        spin: global_atomic_or_b32 v3, v2, v2, s[10:11] glc; s_waitcnt vmcnt(0)
        v_cmp_eq_u32 vcc_lo, 0, v3; s_cbranch_vccnz spin; global_store_b32 v2, v3, s[10:11] offset:4";
    assert_eq!(run(body, 64).unwrap()[..2], [7, 7]);
}

#[test]
#[ignore = "needs the vendor tools"]
fn a_barrier_does_not_wait_for_waves_that_have_ended() {
    let body = "v_cmp_gt_u32 vcc_lo, 32, v0; s_cbranch_vccnz stay; s_endpgm
        stay: s_barrier; global_store_b32 v1, v0, s[10:11]";
    assert_eq!(run(body, 64).unwrap()[31..33], [31, 0]);
}

#[test]
#[ignore = "needs the vendor tools"]
fn statistics_skip_fillers_and_count_a_pair_once() {
    let body = "s_nop 3; s_delay_alu 0; v_dual_mov_b32 v2, 0 :: v_dual_mov_b32 v3, 0";
    let (_, stats) = launch(&assemble(body, ""), [3, 1, 1], [40, 1, 1]).unwrap();
    assert_eq!(
        (stats.wave_instructions, stats.lane_instructions),
        (5 * 6, 5 * 120)
    );
}

#[test]
#[ignore = "needs the vendor tools"]
fn blocks_pass_results_on_through_clangs_orderings() {
    for chip in CHIPS {
        let (words, _) = launch(&compile(chip, "scopes.cpp", &[]), [6, 1, 1], [64, 1, 1]).unwrap();
        assert_eq!(words[..128], [3 * 63, 0].repeat(64), "{chip}");
        let doubles = (192f64.to_bits() >> 32) as u32;
        assert_eq!(words[128..134], [6, 0, 384f32.to_bits(), 84, 0, doubles]);
    }
}
