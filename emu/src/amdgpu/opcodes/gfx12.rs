//! The mnemonics of RDNA 4, as `llvm-mc -mcpu=gfx1201` disassembles them.

use super::{Opcodes, rdna};

#[rustfmt::skip]
pub const OPCODES: Opcodes = Opcodes {
    sop1: &[rdna::SOP1, &[
        (78, &["barrier_signal", "barrier_signal_isfirst", "get_barrier_state", "barrier_init"]),
        (82, &["barrier_join", "alloc_vgpr"]),
        (88, &["sleep_var"]),
    ]],
    sop2: &[rdna::SOP2, &[
        (0, &["add_co_u32=add_u32", "sub_co_u32=sub_u32", "add_co_i32=add_i32"]),
        (3, &["sub_co_i32=sub_i32", "add_co_ci_u32=addc_u32", "sub_co_ci_u32=subb_u32"]),
        (66, &["min_num_f32", "max_num_f32"]),
        (75, &["min_num_f16", "max_num_f16"]),
        (79, &["minimum_f32", "maximum_f32", "minimum_f16", "maximum_f16", "add_nc_u64"]),
        (84, &["sub_nc_u64", "mul_u64"]),
    ]],
    sopk: &[rdna::SOPK, &[
        (15, &["addk_co_i32=addk_i32"]),
    ]],
    sopc: &[rdna::SOPC],
    sopp: &[rdna::SOPP, &[
        (8, &["wait_alu=waitcnt_depctr"]),
        (20, &["barrier_wait", "barrier_leave"]),
        (64, &["wait_loadcnt", "wait_storecnt", "wait_samplecnt", "wait_bvhcnt", "wait_expcnt"]),
        (70, &["wait_dscnt", "wait_kmcnt", "wait_loadcnt_dscnt", "wait_storecnt_dscnt"]),
    ]],
    smem: &[rdna::SMEM, &[
        (5, &["load_b96"]),
        (8, &["load_i8", "load_u8", "load_i16", "load_u16"]),
        (16, &["buffer_load_b32", "buffer_load_b64", "buffer_load_b128", "buffer_load_b256"]),
        (20, &["buffer_load_b512", "buffer_load_b96"]),
        (24, &["buffer_load_i8", "buffer_load_u8", "buffer_load_i16", "buffer_load_u16"]),
        (36, &["prefetch_inst", "prefetch_inst_pc_rel", "prefetch_data", "buffer_prefetch_data"]),
        (40, &["prefetch_data_pc_rel"]),
    ]],
    vop1: &[rdna::VOP1],
    vop2: &[rdna::VOP2, &[
        (2, &["add_f64"]),
        (6, &["mul_f64"]),
        (13, &["min_num_f64", "max_num_f64"]),
        (21, &["min_num_f32", "max_num_f32"]),
        (31, &["lshlrev_b64"]),
        (48, &["min_num_f16", "max_num_f16"]),
    ]],
    vop3: &[rdna::VOP3, &[
        (553, &["min3_num_f32", "max3_num_f32", "min3_num_f16", "max3_num_f16", "minimum3_f32"]),
        (558, &["maximum3_f32", "minimum3_f16", "maximum3_f16", "med3_num_f32", "med3_num_f16"]),
        (616, &["minmax_num_f32", "maxmin_num_f32", "minmax_num_f16", "maxmin_num_f16"]),
        (620, &["minimummaximum_f32", "maximumminimum_f32", "minimummaximum_f16"]),
        (623, &["maximumminimum_f16"]),
        (640, &["s_exp_f32", "s_exp_f16", "s_log_f32", "s_log_f16", "s_rcp_f32", "s_rcp_f16"]),
        (646, &["s_rsq_f32", "s_rsq_f16", "s_sqrt_f32", "s_sqrt_f16"]),
        (766, &["mad_co_u64_u32=mad_u64_u32", "mad_co_i64_i32=mad_i64_i32"]),
        (783, &["permlane16_var_b32", "permlanex16_var_b32"]),
        (833, &["minimum_f64", "maximum_f64"]),
        (869, &["minimum_f32", "maximum_f32", "minimum_f16", "maximum_f16"]),
    ]],
    vop3p: &[rdna::VOP3P, &[
        (27, &["pk_min_num_f16", "pk_max_num_f16", "pk_minimum_f16", "pk_maximum_f16"]),
        (70, &["wmma_f32_16x16x16_fp8_fp8", "wmma_f32_16x16x16_fp8_bf8"]),
        (72, &["wmma_f32_16x16x16_bf8_fp8", "wmma_f32_16x16x16_bf8_bf8"]),
    ]],
    vopd: &[rdna::VOPD, &[
        (10, &["max_num_f32", "min_num_f32"]),
    ]],
    ds: &[rdna::DS, &[
        (18, &["min_num_f32", "max_num_f32"]),
        (50, &["min_num_rtn_f32", "max_num_rtn_f32"]),
        (82, &["min_num_f64", "max_num_f64"]),
        (114, &["min_num_rtn_f64", "max_num_rtn_f64"]),
        (152, &["cond_sub_u32", "sub_clamp_u32=csub_u32", "pk_add_f16", "pk_add_bf16"]),
        (168, &["cond_sub_rtn_u32", "sub_clamp_rtn_u32=csub_rtn_u32", "pk_add_rtn_f16"]),
        (171, &["pk_add_rtn_bf16"]),
        (205, &["bpermute_fi_b32"]),
    ]],
    flat: &[rdna::MEMORY, &[
        (43, &["inv", "wb"]),
        (55, &["atomic_sub_clamp_u32=atomic_csub_u32"]),
        (79, &["wbinv", "atomic_cond_sub_u32", "atomic_min_num_f32", "atomic_max_num_f32"]),
        (89, &["atomic_pk_add_f16", "atomic_pk_add_bf16"]),
    ]],
    mubuf: &[rdna::MEMORY, rdna::MUBUF, &[
        (55, &["atomic_sub_clamp_u32=atomic_csub_u32"]),
        (80, &["atomic_cond_sub_u32", "atomic_min_num_f32", "atomic_max_num_f32"]),
        (89, &["atomic_pk_add_f16", "atomic_pk_add_bf16"]),
    ]],
};
