//! The mnemonics of each encoding's opcodes, as `llvm-mc -mcpu=gfx1100` disassembles them.
//!
//! A table is a list of runs: a first opcode, and the names from there on. A name here does not
//! mean that the instruction is supported; it may serve only to name it in the refusal.

pub type Table = &'static [(u32, &'static [&'static str])];

pub fn name(table: Table, opcode: u32) -> Option<&'static str> {
    let (first, names) = table.iter().rev().find(|(first, _)| *first <= opcode)?;
    names.get((opcode - first) as usize).copied()
}

#[rustfmt::skip]
pub const SOP2: Table = &[
    (0, &["add_u32", "sub_u32", "add_i32", "sub_i32", "addc_u32", "subb_u32", "absdiff_i32"]),
    (8, &["lshl_b32", "lshl_b64", "lshr_b32", "lshr_b64", "ashr_i32", "ashr_i64"]),
    (14, &["lshl1_add_u32", "lshl2_add_u32", "lshl3_add_u32", "lshl4_add_u32", "min_i32"]),
    (19, &["min_u32", "max_i32", "max_u32", "and_b32", "and_b64", "or_b32", "or_b64"]),
    (26, &["xor_b32", "xor_b64", "nand_b32", "nand_b64", "nor_b32", "nor_b64", "xnor_b32"]),
    (33, &["xnor_b64", "and_not1_b32", "and_not1_b64", "or_not1_b32", "or_not1_b64"]),
    (38, &["bfe_u32", "bfe_i32", "bfe_u64", "bfe_i64", "bfm_b32", "bfm_b64", "mul_i32"]),
    (45, &["mul_hi_u32", "mul_hi_i32"]),
    (48, &["cselect_b32", "cselect_b64", "pack_ll_b32_b16", "pack_lh_b32_b16"]),
    (52, &["pack_hh_b32_b16", "pack_hl_b32_b16"]),
];

#[rustfmt::skip]
pub const SOPK: Table = &[
    (0, &["movk_i32", "version", "cmovk_i32", "cmpk_eq_i32", "cmpk_lg_i32", "cmpk_gt_i32"]),
    (6, &["cmpk_ge_i32", "cmpk_lt_i32", "cmpk_le_i32", "cmpk_eq_u32", "cmpk_lg_u32"]),
    (11, &["cmpk_gt_u32", "cmpk_ge_u32", "cmpk_lt_u32", "cmpk_le_u32", "addk_i32", "mulk_i32"]),
    (17, &["getreg_b32", "setreg_b32"]),
    (20, &["call_b64"]),
    (22, &["subvector_loop_begin", "subvector_loop_end", "waitcnt_vscnt", "waitcnt_vmcnt"]),
    (26, &["waitcnt_expcnt", "waitcnt_lgkmcnt"]),
];

#[rustfmt::skip]
pub const SOP1: Table = &[
    (0, &["mov_b32", "mov_b64", "cmov_b32", "cmov_b64", "brev_b32", "brev_b64"]),
    (8, &["ctz_i32_b32", "ctz_i32_b64", "clz_i32_u32", "clz_i32_u64", "cls_i32"]),
    (13, &["cls_i32_i64", "sext_i32_i8", "sext_i32_i16", "bitset0_b32", "bitset0_b64"]),
    (18, &["bitset1_b32", "bitset1_b64", "bitreplicate_b64_b32", "abs_i32", "bcnt0_i32_b32"]),
    (23, &["bcnt0_i32_b64", "bcnt1_i32_b32", "bcnt1_i32_b64", "quadmask_b32", "quadmask_b64"]),
    (28, &["wqm_b32", "wqm_b64", "not_b32", "not_b64", "and_saveexec_b32", "and_saveexec_b64"]),
    (34, &["or_saveexec_b32", "or_saveexec_b64", "xor_saveexec_b32", "xor_saveexec_b64"]),
    (38, &["nand_saveexec_b32", "nand_saveexec_b64", "nor_saveexec_b32", "nor_saveexec_b64"]),
    (42, &["xnor_saveexec_b32", "xnor_saveexec_b64", "and_not0_saveexec_b32"]),
    (45, &["and_not0_saveexec_b64", "or_not0_saveexec_b32", "or_not0_saveexec_b64"]),
    (48, &["and_not1_saveexec_b32", "and_not1_saveexec_b64", "or_not1_saveexec_b32"]),
    (51, &["or_not1_saveexec_b64", "and_not0_wrexec_b32", "and_not0_wrexec_b64"]),
    (54, &["and_not1_wrexec_b32", "and_not1_wrexec_b64"]),
    (64, &["movrels_b32", "movrels_b64", "movreld_b32", "movreld_b64", "movrelsd_2_b32"]),
    (71, &["getpc_b64", "setpc_b64", "swappc_b64", "rfe_b64"]),
    (76, &["sendmsg_rtn_b32", "sendmsg_rtn_b64"]),
];

#[rustfmt::skip]
pub const SOPC: Table = &[
    (0, &["cmp_eq_i32", "cmp_lg_i32", "cmp_gt_i32", "cmp_ge_i32", "cmp_lt_i32", "cmp_le_i32"]),
    (6, &["cmp_eq_u32", "cmp_lg_u32", "cmp_gt_u32", "cmp_ge_u32", "cmp_lt_u32", "cmp_le_u32"]),
    (12, &["bitcmp0_b32", "bitcmp1_b32", "bitcmp0_b64", "bitcmp1_b64", "cmp_eq_u64"]),
    (17, &["cmp_lg_u64"]),
];

#[rustfmt::skip]
pub const SOPP: Table = &[
    (0, &["nop", "setkill", "sethalt", "sleep", "set_inst_prefetch_distance", "clause"]),
    (7, &["delay_alu", "waitcnt_depctr", "waitcnt", "wait_idle", "wait_event"]),
    (16, &["trap", "round_mode", "denorm_mode"]),
    (31, &["code_end", "branch", "cbranch_scc0", "cbranch_scc1", "cbranch_vccz"]),
    (36, &["cbranch_vccnz", "cbranch_execz", "cbranch_execnz", "cbranch_cdbgsys"]),
    (40, &["cbranch_cdbguser", "cbranch_cdbgsys_or_user", "cbranch_cdbgsys_and_user"]),
    (48, &["endpgm", "endpgm_saved", "endpgm_ordered_ps_done"]),
    (52, &["wakeup", "setprio", "sendmsg", "sendmsghalt", "incperflevel", "decperflevel"]),
    (58, &["ttracedata", "ttracedata_imm", "icache_inv", "barrier"]),
];

#[rustfmt::skip]
pub const SMEM: Table = &[
    (0, &["load_b32", "load_b64", "load_b128", "load_b256", "load_b512"]),
    (8, &["buffer_load_b32", "buffer_load_b64", "buffer_load_b128", "buffer_load_b256"]),
    (12, &["buffer_load_b512"]),
    (32, &["gl1_inv", "dcache_inv", "atc_probe", "atc_probe_buffer"]),
];

#[rustfmt::skip]
pub const VOP2: Table = &[
    (1, &["cndmask_b32", "dot2acc_f32_f16", "add_f32", "sub_f32", "subrev_f32"]),
    (6, &["fmac_dx9_zero_f32", "mul_dx9_zero_f32", "mul_f32", "mul_i32_i24"]),
    (10, &["mul_hi_i32_i24", "mul_u32_u24", "mul_hi_u32_u24"]),
    (15, &["min_f32", "max_f32", "min_i32", "max_i32", "min_u32", "max_u32"]),
    (24, &["lshlrev_b32", "lshrrev_b32", "ashrrev_i32", "and_b32", "or_b32", "xor_b32"]),
    (30, &["xnor_b32"]),
    (32, &["add_co_ci_u32", "sub_co_ci_u32", "subrev_co_ci_u32"]),
    (37, &["add_nc_u32", "sub_nc_u32", "subrev_nc_u32"]),
    (43, &["fmac_f32", "fmamk_f32", "fmaak_f32"]),
    (47, &["cvt_pk_rtz_f16_f32"]),
    (50, &["add_f16", "sub_f16", "subrev_f16", "mul_f16", "fmac_f16", "fmamk_f16"]),
    (56, &["fmaak_f16", "max_f16", "min_f16", "ldexp_f16", "pk_fmac_f16"]),
];

#[rustfmt::skip]
pub const VOP1: Table = &[
    (0, &["nop", "mov_b32", "readfirstlane_b32", "cvt_i32_f64", "cvt_f64_i32", "cvt_f32_i32"]),
    (6, &["cvt_f32_u32", "cvt_u32_f32", "cvt_i32_f32"]),
    (10, &["cvt_f16_f32", "cvt_f32_f16", "cvt_nearest_i32_f32", "cvt_floor_i32_f32"]),
    (14, &["cvt_off_f32_i4", "cvt_f32_f64", "cvt_f64_f32", "cvt_f32_ubyte0", "cvt_f32_ubyte1"]),
    (19, &["cvt_f32_ubyte2", "cvt_f32_ubyte3", "cvt_u32_f64", "cvt_f64_u32", "trunc_f64"]),
    (24, &["ceil_f64", "rndne_f64", "floor_f64"]),
    (28, &["mov_b16"]),
    (32, &["fract_f32", "trunc_f32", "ceil_f32", "rndne_f32", "floor_f32", "exp_f32"]),
    (39, &["log_f32"]),
    (42, &["rcp_f32", "rcp_iflag_f32"]),
    (46, &["rsq_f32", "rcp_f64"]),
    (49, &["rsq_f64"]),
    (51, &["sqrt_f32", "sqrt_f64", "sin_f32", "cos_f32", "not_b32", "bfrev_b32"]),
    (57, &["clz_i32_u32", "ctz_i32_b32", "cls_i32", "frexp_exp_i32_f64", "frexp_mant_f64"]),
    (62, &["fract_f64", "frexp_exp_i32_f32", "frexp_mant_f32"]),
    (66, &["movreld_b32", "movrels_b32", "movrelsd_b32"]),
    (72, &["movrelsd_2_b32"]),
    (80, &["cvt_f16_u16", "cvt_f16_i16", "cvt_u16_f16", "cvt_i16_f16", "rcp_f16", "sqrt_f16"]),
    (86, &["rsq_f16", "log_f16", "exp_f16", "frexp_mant_f16", "frexp_exp_i16_f16"]),
    (91, &["floor_f16", "ceil_f16", "trunc_f16", "rndne_f16", "fract_f16", "sin_f16"]),
    (97, &["cos_f16", "sat_pk_u8_i16", "cvt_norm_i16_f16", "cvt_norm_u16_f16", "swap_b32"]),
    (102, &["swap_b16", "permlane64_b32", "swaprel_b32", "not_b16", "cvt_i32_i16"]),
    (107, &["cvt_u32_u16"]),
];

#[rustfmt::skip]
pub const VOP3: Table = &[
    (521, &["fma_dx9_zero_f32", "mad_i32_i24", "mad_u32_u24", "cubeid_f32", "cubesc_f32"]),
    (526, &["cubetc_f32", "cubema_f32", "bfe_u32", "bfe_i32", "bfi_b32", "fma_f32", "fma_f64"]),
    (533, &["lerp_u8", "alignbit_b32", "alignbyte_b32", "mullit_f32", "min3_f32", "min3_i32"]),
    (539, &["min3_u32", "max3_f32", "max3_i32", "max3_u32", "med3_f32", "med3_i32", "med3_u32"]),
    (546, &["sad_u8", "sad_hi_u8", "sad_u16", "sad_u32", "cvt_pk_u8_f32", "div_fixup_f32"]),
    (552, &["div_fixup_f64"]),
    (567, &["div_fmas_f32", "div_fmas_f64", "msad_u8", "qsad_pk_u16_u8", "mqsad_pk_u16_u8"]),
    (573, &["mqsad_u32_u8"]),
    (576, &["xor3_b32", "mad_u16"]),
    (580, &["perm_b32", "xad_u32", "lshl_add_u32", "add_lshl_u32", "fma_f16", "min3_f16"]),
    (586, &["min3_i16", "min3_u16", "max3_f16", "max3_i16", "max3_u16", "med3_f16", "med3_i16"]),
    (593, &["med3_u16"]),
    (595, &["mad_i16", "div_fixup_f16", "add3_u32", "lshl_or_b32", "and_or_b32", "or3_b32"]),
    (601, &["mad_u32_u16", "mad_i32_i16", "permlane16_b32", "permlanex16_b32", "cndmask_b16"]),
    (606, &["maxmin_f32", "minmax_f32", "maxmin_f16", "minmax_f16", "maxmin_u32", "minmax_u32"]),
    (612, &["maxmin_i32", "minmax_i32", "dot2_f16_f16", "dot2_bf16_bf16"]),
    (764, &["div_scale_f32", "div_scale_f64", "mad_u64_u32", "mad_i64_i32", "add_co_u32"]),
    (769, &["sub_co_u32", "subrev_co_u32", "add_nc_u16", "sub_nc_u16", "mul_lo_u16"]),
    (774, &["cvt_pk_i16_f32", "cvt_pk_u16_f32"]),
    (777, &["max_u16", "max_i16", "min_u16", "min_i16", "add_nc_i16", "sub_nc_i16"]),
    (785, &["pack_b32_f16", "cvt_pk_norm_i16_f16", "cvt_pk_norm_u16_f16"]),
    (796, &["ldexp_f32", "bfm_b32", "bcnt_u32_b32", "mbcnt_lo_u32_b32", "mbcnt_hi_u32_b32"]),
    (801, &["cvt_pk_norm_i16_f32", "cvt_pk_norm_u16_f32", "cvt_pk_u16_u32", "cvt_pk_i16_i32"]),
    (805, &["sub_nc_i32", "add_nc_i32", "add_f64", "mul_f64", "min_f64", "max_f64"]),
    (811, &["ldexp_f64", "mul_lo_u32", "mul_hi_u32", "mul_hi_i32", "trig_preop_f64"]),
    (824, &["lshlrev_b16", "lshrrev_b16", "ashrrev_i16"]),
    (828, &["lshlrev_b64", "lshrrev_b64", "ashrrev_i64"]),
    (864, &["readlane_b32", "writelane_b32", "and_b16", "or_b16", "xor_b16"]),
];

#[rustfmt::skip]
pub const VOP3P: Table = &[
    (0, &["pk_mad_i16", "pk_mul_lo_u16", "pk_add_i16", "pk_sub_i16", "pk_lshlrev_b16"]),
    (5, &["pk_lshrrev_b16", "pk_ashrrev_i16", "pk_max_i16", "pk_min_i16", "pk_mad_u16"]),
    (10, &["pk_add_u16", "pk_sub_u16", "pk_max_u16", "pk_min_u16", "pk_fma_f16", "pk_add_f16"]),
    (16, &["pk_mul_f16", "pk_min_f16", "pk_max_f16", "dot2_f32_f16"]),
    (22, &["dot4_i32_iu8", "dot4_u32_u8", "dot8_i32_iu4", "dot8_u32_u4", "dot2_f32_bf16"]),
    (32, &["fma_mix_f32", "fma_mixlo_f16", "fma_mixhi_f16"]),
    (64, &["wmma_f32_16x16x16_f16", "wmma_f32_16x16x16_bf16", "wmma_f16_16x16x16_f16"]),
    (67, &["wmma_bf16_16x16x16_bf16", "wmma_i32_16x16x16_iu8", "wmma_i32_16x16x16_iu4"]),
];

#[rustfmt::skip]
pub const DS: Table = &[
    (0, &["add_u32", "sub_u32", "rsub_u32", "inc_u32", "dec_u32", "min_i32", "max_i32"]),
    (7, &["min_u32", "max_u32", "and_b32", "or_b32", "xor_b32", "mskor_b32", "store_b32"]),
    (14, &["store_2addr_b32", "store_2addr_stride64_b32", "cmpstore_b32", "cmpstore_f32"]),
    (18, &["min_f32", "max_f32", "nop", "add_f32"]),
    (30, &["store_b8", "store_b16", "add_rtn_u32", "sub_rtn_u32", "rsub_rtn_u32"]),
    (35, &["inc_rtn_u32", "dec_rtn_u32", "min_rtn_i32", "max_rtn_i32", "min_rtn_u32"]),
    (40, &["max_rtn_u32", "and_rtn_b32", "or_rtn_b32", "xor_rtn_b32", "mskor_rtn_b32"]),
    (45, &["storexchg_rtn_b32", "storexchg_2addr_rtn_b32", "storexchg_2addr_stride64_rtn_b32"]),
    (48, &["cmpstore_rtn_b32", "cmpstore_rtn_f32", "min_rtn_f32", "max_rtn_f32"]),
    (52, &["wrap_rtn_b32", "swizzle_b32", "load_b32", "load_2addr_b32"]),
    (56, &["load_2addr_stride64_b32", "load_i8", "load_u8", "load_i16", "load_u16", "consume"]),
    (62, &["append"]),
    (64, &["add_u64", "sub_u64", "rsub_u64", "inc_u64", "dec_u64", "min_i64", "max_i64"]),
    (71, &["min_u64", "max_u64", "and_b64", "or_b64", "xor_b64", "mskor_b64", "store_b64"]),
    (78, &["store_2addr_b64", "store_2addr_stride64_b64", "cmpstore_b64", "cmpstore_f64"]),
    (82, &["min_f64", "max_f64"]),
    (96, &["add_rtn_u64", "sub_rtn_u64", "rsub_rtn_u64", "inc_rtn_u64", "dec_rtn_u64"]),
    (101, &["min_rtn_i64", "max_rtn_i64", "min_rtn_u64", "max_rtn_u64", "and_rtn_b64"]),
    (106, &["or_rtn_b64", "xor_rtn_b64", "mskor_rtn_b64", "storexchg_rtn_b64"]),
    (110, &["storexchg_2addr_rtn_b64", "storexchg_2addr_stride64_rtn_b64", "cmpstore_rtn_b64"]),
    (113, &["cmpstore_rtn_f64", "min_rtn_f64", "max_rtn_f64"]),
    (118, &["load_b64", "load_2addr_b64", "load_2addr_stride64_b64", "add_rtn_f32"]),
    (126, &["condxchg32_rtn_b64"]),
    (160, &["store_b8_d16_hi", "store_b16_d16_hi", "load_u8_d16", "load_u8_d16_hi"]),
    (164, &["load_i8_d16", "load_i8_d16_hi", "load_u16_d16", "load_u16_d16_hi"]),
    (173, &["bvh_stack_rtn_b32"]),
    (176, &["store_addtid_b32", "load_addtid_b32", "permute_b32", "bpermute_b32"]),
    (222, &["store_b96", "store_b128"]),
    (254, &["load_b96", "load_b128"]),
];

#[rustfmt::skip]
pub const FLAT: Table = &[
    (16, &["load_u8", "load_i8", "load_u16", "load_i16", "load_b32", "load_b64", "load_b96"]),
    (23, &["load_b128", "store_b8", "store_b16", "store_b32", "store_b64", "store_b96"]),
    (29, &["store_b128", "load_d16_u8", "load_d16_i8", "load_d16_b16", "load_d16_hi_u8"]),
    (34, &["load_d16_hi_i8", "load_d16_hi_b16", "store_d16_hi_b8", "store_d16_hi_b16"]),
    (40, &["load_addtid_b32", "store_addtid_b32"]),
    (51, &["atomic_swap_b32", "atomic_cmpswap_b32", "atomic_add_u32", "atomic_sub_u32"]),
    (55, &["atomic_csub_u32", "atomic_min_i32", "atomic_min_u32", "atomic_max_i32"]),
    (59, &["atomic_max_u32", "atomic_and_b32", "atomic_or_b32", "atomic_xor_b32"]),
    (63, &["atomic_inc_u32", "atomic_dec_u32", "atomic_swap_b64", "atomic_cmpswap_b64"]),
    (67, &["atomic_add_u64", "atomic_sub_u64", "atomic_min_i64", "atomic_min_u64"]),
    (71, &["atomic_max_i64", "atomic_max_u64", "atomic_and_b64", "atomic_or_b64"]),
    (75, &["atomic_xor_b64", "atomic_inc_u64", "atomic_dec_u64"]),
    (80, &["atomic_cmpswap_f32", "atomic_min_f32", "atomic_max_f32"]),
    (86, &["atomic_add_f32"]),
];

#[rustfmt::skip]
pub const VOPD: Table = &[
    (0, &["fmac_f32", "fmaak_f32", "fmamk_f32", "mul_f32", "add_f32", "sub_f32"]),
    (6, &["subrev_f32", "mul_dx9_zero_f32", "mov_b32", "cndmask_b32", "max_f32", "min_f32"]),
    (16, &["add_nc_u32", "lshlrev_b32", "and_b32"]),
];

pub const MUBUF: Table = &[(43, &["gl0_inv", "gl1_inv"])];

pub const MIMG: Table = &[(6, &["store"]), (29, &["sample_l"]), (31, &["sample_lz"])];
