//! The mnemonics that RDNA 3 and RDNA 4 number alike.

use super::Runs;

#[rustfmt::skip]
pub const SOP1: Runs = &[
    (0, &["mov_b32", "mov_b64", "cmov_b32", "cmov_b64", "brev_b32", "brev_b64"]),
    (8, &["ctz_i32_b32", "ctz_i32_b64", "clz_i32_u32", "clz_i32_u64", "cls_i32", "cls_i32_i64"]),
    (14, &["sext_i32_i8", "sext_i32_i16", "bitset0_b32", "bitset0_b64", "bitset1_b32"]),
    (19, &["bitset1_b64", "bitreplicate_b64_b32", "abs_i32", "bcnt0_i32_b32", "bcnt0_i32_b64"]),
    (24, &["bcnt1_i32_b32", "bcnt1_i32_b64", "quadmask_b32", "quadmask_b64", "wqm_b32", "wqm_b64"]),
    (30, &["not_b32", "not_b64", "and_saveexec_b32", "and_saveexec_b64", "or_saveexec_b32"]),
    (35, &["or_saveexec_b64", "xor_saveexec_b32", "xor_saveexec_b64", "nand_saveexec_b32"]),
    (39, &["nand_saveexec_b64", "nor_saveexec_b32", "nor_saveexec_b64", "xnor_saveexec_b32"]),
    (43, &["xnor_saveexec_b64", "and_not0_saveexec_b32", "and_not0_saveexec_b64"]),
    (46, &["or_not0_saveexec_b32", "or_not0_saveexec_b64", "and_not1_saveexec_b32"]),
    (49, &["and_not1_saveexec_b64", "or_not1_saveexec_b32", "or_not1_saveexec_b64"]),
    (52, &["and_not0_wrexec_b32", "and_not0_wrexec_b64", "and_not1_wrexec_b32"]),
    (55, &["and_not1_wrexec_b64"]),
    (64, &["movrels_b32", "movrels_b64", "movreld_b32", "movreld_b64", "movrelsd_2_b32"]),
    (71, &["getpc_b64", "setpc_b64", "swappc_b64", "rfe_b64"]),
    (76, &["sendmsg_rtn_b32", "sendmsg_rtn_b64"]),
    (96, &["ceil_f32", "floor_f32", "trunc_f32", "rndne_f32", "cvt_f32_i32", "cvt_f32_u32"]),
    (102, &["cvt_i32_f32", "cvt_u32_f32", "cvt_f16_f32", "cvt_f32_f16", "cvt_hi_f32_f16"]),
    (107, &["ceil_f16", "floor_f16", "trunc_f16", "rndne_f16"]),
];

#[rustfmt::skip]
pub const SOP2: Runs = &[
    (6, &["absdiff_i32"]),
    (8, &["lshl_b32", "lshl_b64", "lshr_b32", "lshr_b64", "ashr_i32", "ashr_i64", "lshl1_add_u32"]),
    (15, &["lshl2_add_u32", "lshl3_add_u32", "lshl4_add_u32", "min_i32", "min_u32", "max_i32"]),
    (21, &["max_u32", "and_b32", "and_b64", "or_b32", "or_b64", "xor_b32", "xor_b64", "nand_b32"]),
    (29, &["nand_b64", "nor_b32", "nor_b64", "xnor_b32", "xnor_b64", "and_not1_b32"]),
    (35, &["and_not1_b64", "or_not1_b32", "or_not1_b64", "bfe_u32", "bfe_i32", "bfe_u64"]),
    (41, &["bfe_i64", "bfm_b32", "bfm_b64", "mul_i32", "mul_hi_u32", "mul_hi_i32"]),
    (48, &["cselect_b32", "cselect_b64", "pack_ll_b32_b16", "pack_lh_b32_b16", "pack_hh_b32_b16"]),
    (53, &["pack_hl_b32_b16"]),
    (64, &["add_f32", "sub_f32"]),
    (68, &["mul_f32", "fmaak_f32", "fmamk_f32", "fmac_f32", "cvt_pk_rtz_f16_f32", "add_f16"]),
    (74, &["sub_f16"]),
    (77, &["mul_f16", "fmac_f16"]),
];

#[rustfmt::skip]
pub const SOPK: Runs = &[
    (0, &["movk_i32", "version", "cmovk_i32"]),
    (16, &["mulk_i32", "getreg_b32", "setreg_b32", "setreg_imm32_b32", "call_b64"]),
];

#[rustfmt::skip]
pub const SOPC: Runs = &[
    (0, &["cmp_eq_i32", "cmp_lg_i32", "cmp_gt_i32", "cmp_ge_i32", "cmp_lt_i32", "cmp_le_i32"]),
    (6, &["cmp_eq_u32", "cmp_lg_u32", "cmp_gt_u32", "cmp_ge_u32", "cmp_lt_u32", "cmp_le_u32"]),
    (12, &["bitcmp0_b32", "bitcmp1_b32", "bitcmp0_b64", "bitcmp1_b64", "cmp_eq_u64", "cmp_lg_u64"]),
    (65, &["cmp_lt_f32", "cmp_eq_f32", "cmp_le_f32", "cmp_gt_f32", "cmp_lg_f32", "cmp_ge_f32"]),
    (71, &["cmp_o_f32", "cmp_u_f32", "cmp_nge_f32", "cmp_nlg_f32", "cmp_ngt_f32", "cmp_nle_f32"]),
    (77, &["cmp_neq_f32", "cmp_nlt_f32"]),
    (81, &["cmp_lt_f16", "cmp_eq_f16", "cmp_le_f16", "cmp_gt_f16", "cmp_lg_f16", "cmp_ge_f16"]),
    (87, &["cmp_o_f16", "cmp_u_f16", "cmp_nge_f16", "cmp_nlg_f16", "cmp_ngt_f16", "cmp_nle_f16"]),
    (93, &["cmp_neq_f16", "cmp_nlt_f16"]),
];

#[rustfmt::skip]
pub const SOPP: Runs = &[
    (0, &["nop", "setkill", "sethalt", "sleep"]),
    (5, &["clause"]),
    (7, &["delay_alu"]),
    (9, &["waitcnt", "wait_idle", "wait_event"]),
    (16, &["trap", "round_mode", "denorm_mode"]),
    (31, &["code_end", "branch", "cbranch_scc0", "cbranch_scc1", "cbranch_vccz", "cbranch_vccnz"]),
    (37, &["cbranch_execz", "cbranch_execnz"]),
    (48, &["endpgm", "endpgm_saved"]),
    (52, &["wakeup", "setprio", "sendmsg", "sendmsghalt", "incperflevel", "decperflevel"]),
    (58, &["ttracedata", "ttracedata_imm", "icache_inv"]),
];

#[rustfmt::skip]
pub const SMEM: Runs = &[
    (0, &["load_b32", "load_b64", "load_b128", "load_b256", "load_b512"]),
    (33, &["dcache_inv"]),
];

#[rustfmt::skip]
pub const VOP1: Runs = &[
    (0, &["nop", "mov_b32", "readfirstlane_b32", "cvt_i32_f64", "cvt_f64_i32", "cvt_f32_i32"]),
    (6, &["cvt_f32_u32", "cvt_u32_f32", "cvt_i32_f32"]),
    (10, &["cvt_f16_f32", "cvt_f32_f16", "cvt_nearest_i32_f32", "cvt_floor_i32_f32"]),
    (14, &["cvt_off_f32_i4", "cvt_f32_f64", "cvt_f64_f32", "cvt_f32_ubyte0", "cvt_f32_ubyte1"]),
    (19, &["cvt_f32_ubyte2", "cvt_f32_ubyte3", "cvt_u32_f64", "cvt_f64_u32", "trunc_f64"]),
    (24, &["ceil_f64", "rndne_f64", "floor_f64", "pipeflush", "mov_b16"]),
    (32, &["fract_f32", "trunc_f32", "ceil_f32", "rndne_f32", "floor_f32", "exp_f32"]),
    (39, &["log_f32"]),
    (42, &["rcp_f32", "rcp_iflag_f32"]),
    (46, &["rsq_f32", "rcp_f64"]),
    (49, &["rsq_f64"]),
    (51, &["sqrt_f32", "sqrt_f64", "sin_f32", "cos_f32", "not_b32", "bfrev_b32", "clz_i32_u32"]),
    (58, &["ctz_i32_b32", "cls_i32", "frexp_exp_i32_f64", "frexp_mant_f64", "fract_f64"]),
    (63, &["frexp_exp_i32_f32", "frexp_mant_f32"]),
    (66, &["movreld_b32", "movrels_b32", "movrelsd_b32"]),
    (72, &["movrelsd_2_b32"]),
    (80, &["cvt_f16_u16", "cvt_f16_i16", "cvt_u16_f16", "cvt_i16_f16", "rcp_f16", "sqrt_f16"]),
    (86, &["rsq_f16", "log_f16", "exp_f16", "frexp_mant_f16", "frexp_exp_i16_f16", "floor_f16"]),
    (92, &["ceil_f16", "trunc_f16", "rndne_f16", "fract_f16", "sin_f16", "cos_f16"]),
    (98, &["sat_pk_u8_i16", "cvt_norm_i16_f16", "cvt_norm_u16_f16", "swap_b32", "swap_b16"]),
    (103, &["permlane64_b32", "swaprel_b32", "not_b16", "cvt_i32_i16", "cvt_u32_u16"]),
];

#[rustfmt::skip]
pub const VOP2: Runs = &[
    (1, &["cndmask_b32"]),
    (3, &["add_f32", "sub_f32", "subrev_f32"]),
    (7, &["mul_dx9_zero_f32", "mul_f32", "mul_i32_i24", "mul_hi_i32_i24", "mul_u32_u24"]),
    (12, &["mul_hi_u32_u24"]),
    (17, &["min_i32", "max_i32", "min_u32", "max_u32"]),
    (24, &["lshlrev_b32", "lshrrev_b32", "ashrrev_i32", "and_b32", "or_b32", "xor_b32"]),
    (30, &["xnor_b32"]),
    (32, &["add_co_ci_u32", "sub_co_ci_u32", "subrev_co_ci_u32"]),
    (37, &["add_nc_u32", "sub_nc_u32", "subrev_nc_u32"]),
    (43, &["fmac_f32", "fmamk_f32", "fmaak_f32"]),
    (47, &["cvt_pk_rtz_f16_f32"]),
    (50, &["add_f16", "sub_f16", "subrev_f16", "mul_f16", "fmac_f16", "fmamk_f16", "fmaak_f16"]),
    (59, &["ldexp_f16", "pk_fmac_f16"]),
];

#[rustfmt::skip]
pub const VOP3: Runs = &[
    (521, &["fma_dx9_zero_f32", "mad_i32_i24", "mad_u32_u24", "cubeid_f32", "cubesc_f32"]),
    (526, &["cubetc_f32", "cubema_f32", "bfe_u32", "bfe_i32", "bfi_b32", "fma_f32", "fma_f64"]),
    (533, &["lerp_u8", "alignbit_b32", "alignbyte_b32", "mullit_f32"]),
    (538, &["min3_i32", "min3_u32"]),
    (541, &["max3_i32", "max3_u32"]),
    (544, &["med3_i32", "med3_u32", "sad_u8", "sad_hi_u8", "sad_u16", "sad_u32", "cvt_pk_u8_f32"]),
    (551, &["div_fixup_f32", "div_fixup_f64"]),
    (567, &["div_fmas_f32", "div_fmas_f64", "msad_u8", "qsad_pk_u16_u8", "mqsad_pk_u16_u8"]),
    (573, &["mqsad_u32_u8"]),
    (576, &["xor3_b32", "mad_u16"]),
    (580, &["perm_b32", "xad_u32", "lshl_add_u32", "add_lshl_u32", "fma_f16"]),
    (586, &["min3_i16", "min3_u16"]),
    (589, &["max3_i16", "max3_u16"]),
    (592, &["med3_i16", "med3_u16"]),
    (595, &["mad_i16", "div_fixup_f16", "add3_u32", "lshl_or_b32", "and_or_b32", "or3_b32"]),
    (601, &["mad_u32_u16", "mad_i32_i16", "permlane16_b32", "permlanex16_b32", "cndmask_b16"]),
    (610, &["maxmin_u32", "minmax_u32", "maxmin_i32", "minmax_i32", "dot2_f16_f16"]),
    (615, &["dot2_bf16_bf16"]),
    (764, &["div_scale_f32", "div_scale_f64"]),
    (768, &["add_co_u32", "sub_co_u32", "subrev_co_u32", "add_nc_u16", "sub_nc_u16", "mul_lo_u16"]),
    (774, &["cvt_pk_i16_f32", "cvt_pk_u16_f32"]),
    (777, &["max_u16", "max_i16", "min_u16", "min_i16", "add_nc_i16", "sub_nc_i16"]),
    (785, &["pack_b32_f16", "cvt_pk_norm_i16_f16", "cvt_pk_norm_u16_f16"]),
    (796, &["ldexp_f32", "bfm_b32", "bcnt_u32_b32", "mbcnt_lo_u32_b32", "mbcnt_hi_u32_b32"]),
    (801, &["cvt_pk_norm_i16_f32", "cvt_pk_norm_u16_f32", "cvt_pk_u16_u32", "cvt_pk_i16_i32"]),
    (805, &["sub_nc_i32", "add_nc_i32"]),
    (811, &["ldexp_f64", "mul_lo_u32", "mul_hi_u32", "mul_hi_i32", "trig_preop_f64"]),
    (824, &["lshlrev_b16", "lshrrev_b16", "ashrrev_i16"]),
    (829, &["lshrrev_b64", "ashrrev_i64"]),
    (864, &["readlane_b32", "writelane_b32", "and_b16", "or_b16", "xor_b16"]),
];

#[rustfmt::skip]
pub const VOP3P: Runs = &[
    (0, &["pk_mad_i16", "pk_mul_lo_u16", "pk_add_i16", "pk_sub_i16", "pk_lshlrev_b16"]),
    (5, &["pk_lshrrev_b16", "pk_ashrrev_i16", "pk_max_i16", "pk_min_i16", "pk_mad_u16"]),
    (10, &["pk_add_u16", "pk_sub_u16", "pk_max_u16", "pk_min_u16", "pk_fma_f16", "pk_add_f16"]),
    (16, &["pk_mul_f16"]),
    (19, &["dot2_f32_f16"]),
    (22, &["dot4_i32_iu8", "dot4_u32_u8", "dot8_i32_iu4", "dot8_u32_u4", "dot2_f32_bf16"]),
    (32, &["fma_mix_f32", "fma_mixlo_f16", "fma_mixhi_f16"]),
    (64, &["wmma_f32_16x16x16_f16", "wmma_f32_16x16x16_bf16", "wmma_f16_16x16x16_f16"]),
    (67, &["wmma_bf16_16x16x16_bf16", "wmma_i32_16x16x16_iu8", "wmma_i32_16x16x16_iu4"]),
];

#[rustfmt::skip]
pub const VOPD: Runs = &[
    (0, &["fmac_f32", "fmaak_f32", "fmamk_f32", "mul_f32", "add_f32", "sub_f32", "subrev_f32"]),
    (7, &["mul_dx9_zero_f32", "mov_b32", "cndmask_b32"]),
    (12, &["dot2acc_f32_f16", "dot2acc_f32_bf16"]),
    (16, &["add_nc_u32", "lshlrev_b32", "and_b32"]),
];

#[rustfmt::skip]
pub const DS: Runs = &[
    (0, &["add_u32", "sub_u32", "rsub_u32", "inc_u32", "dec_u32", "min_i32", "max_i32", "min_u32"]),
    (8, &["max_u32", "and_b32", "or_b32", "xor_b32", "mskor_b32", "store_b32", "store_2addr_b32"]),
    (15, &["store_2addr_stride64_b32", "cmpstore_b32"]),
    (20, &["nop", "add_f32"]),
    (30, &["store_b8", "store_b16", "add_rtn_u32", "sub_rtn_u32", "rsub_rtn_u32", "inc_rtn_u32"]),
    (36, &["dec_rtn_u32", "min_rtn_i32", "max_rtn_i32", "min_rtn_u32", "max_rtn_u32"]),
    (41, &["and_rtn_b32", "or_rtn_b32", "xor_rtn_b32", "mskor_rtn_b32", "storexchg_rtn_b32"]),
    (46, &["storexchg_2addr_rtn_b32", "storexchg_2addr_stride64_rtn_b32", "cmpstore_rtn_b32"]),
    (53, &["swizzle_b32", "load_b32", "load_2addr_b32", "load_2addr_stride64_b32", "load_i8"]),
    (58, &["load_u8", "load_i16", "load_u16", "consume", "append"]),
    (64, &["add_u64", "sub_u64", "rsub_u64", "inc_u64", "dec_u64", "min_i64", "max_i64"]),
    (71, &["min_u64", "max_u64", "and_b64", "or_b64", "xor_b64", "mskor_b64", "store_b64"]),
    (78, &["store_2addr_b64", "store_2addr_stride64_b64", "cmpstore_b64"]),
    (96, &["add_rtn_u64", "sub_rtn_u64", "rsub_rtn_u64", "inc_rtn_u64", "dec_rtn_u64"]),
    (101, &["min_rtn_i64", "max_rtn_i64", "min_rtn_u64", "max_rtn_u64", "and_rtn_b64"]),
    (106, &["or_rtn_b64", "xor_rtn_b64", "mskor_rtn_b64", "storexchg_rtn_b64"]),
    (110, &["storexchg_2addr_rtn_b64", "storexchg_2addr_stride64_rtn_b64", "cmpstore_rtn_b64"]),
    (118, &["load_b64", "load_2addr_b64", "load_2addr_stride64_b64", "add_rtn_f32"]),
    (126, &["condxchg32_rtn_b64"]),
    (160, &["store_b8_d16_hi", "store_b16_d16_hi", "load_u8_d16", "load_u8_d16_hi", "load_i8_d16"]),
    (165, &["load_i8_d16_hi", "load_u16_d16", "load_u16_d16_hi"]),
    (178, &["permute_b32", "bpermute_b32"]),
    (222, &["store_b96", "store_b128"]),
    (254, &["load_b96", "load_b128"]),
];

#[rustfmt::skip]
pub const MUBUF: Runs = &[
    (0, &["load_format_x", "load_format_xy", "load_format_xyz", "load_format_xyzw"]),
    (4, &["store_format_x", "store_format_xy", "store_format_xyz", "store_format_xyzw"]),
];

/// Those of both FLAT and MUBUF.
#[rustfmt::skip]
pub const MEMORY: Runs = &[
    (16, &["load_u8", "load_i8", "load_u16", "load_i16", "load_b32", "load_b64", "load_b96"]),
    (23, &["load_b128", "store_b8", "store_b16", "store_b32", "store_b64", "store_b96"]),
    (29, &["store_b128", "load_d16_u8", "load_d16_i8", "load_d16_b16", "load_d16_hi_u8"]),
    (34, &["load_d16_hi_i8", "load_d16_hi_b16", "store_d16_hi_b8", "store_d16_hi_b16"]),
    (51, &["atomic_swap_b32", "atomic_cmpswap_b32", "atomic_add_u32", "atomic_sub_u32"]),
    (56, &["atomic_min_i32", "atomic_min_u32", "atomic_max_i32", "atomic_max_u32"]),
    (60, &["atomic_and_b32", "atomic_or_b32", "atomic_xor_b32", "atomic_inc_u32"]),
    (64, &["atomic_dec_u32", "atomic_swap_b64", "atomic_cmpswap_b64", "atomic_add_u64"]),
    (68, &["atomic_sub_u64", "atomic_min_i64", "atomic_min_u64", "atomic_max_i64"]),
    (72, &["atomic_max_u64", "atomic_and_b64", "atomic_or_b64", "atomic_xor_b64"]),
    (76, &["atomic_inc_u64", "atomic_dec_u64"]),
    (86, &["atomic_add_f32"]),
];
