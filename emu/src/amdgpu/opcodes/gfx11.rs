//! The mnemonics of RDNA 3, as `llvm-mc -mcpu=gfx1150` disassembles them.

use super::{Opcodes, rdna};

#[rustfmt::skip]
pub const OPCODES: Opcodes = Opcodes {
    sop1: &[rdna::SOP1],
    sop2: &[rdna::SOP2, &[
        (0, &["add_u32", "sub_u32", "add_i32", "sub_i32", "addc_u32", "subb_u32"]),
        (66, &["min_f32", "max_f32"]),
        (75, &["min_f16", "max_f16"]),
    ]],
    sopk: &[rdna::SOPK, &[
        (3, &["cmpk_eq_i32", "cmpk_lg_i32", "cmpk_gt_i32", "cmpk_ge_i32", "cmpk_lt_i32"]),
        (8, &["cmpk_le_i32", "cmpk_eq_u32", "cmpk_lg_u32", "cmpk_gt_u32", "cmpk_ge_u32"]),
        (13, &["cmpk_lt_u32", "cmpk_le_u32", "addk_i32"]),
        (22, &["subvector_loop_begin", "subvector_loop_end", "waitcnt_vscnt", "waitcnt_vmcnt"]),
        (26, &["waitcnt_expcnt", "waitcnt_lgkmcnt"]),
    ]],
    sopc: &[rdna::SOPC],
    sopp: &[rdna::SOPP, &[
        (4, &["set_inst_prefetch_distance"]),
        (8, &["waitcnt_depctr"]),
        (61, &["barrier"]),
    ]],
    smem: &[rdna::SMEM, &[
        (8, &["buffer_load_b32", "buffer_load_b64", "buffer_load_b128", "buffer_load_b256"]),
        (12, &["buffer_load_b512"]),
        (32, &["gl1_inv"]),
    ]],
    vop1: &[rdna::VOP1],
    vop2: &[rdna::VOP2, &[
        (2, &["dot2acc_f32_f16"]),
        (6, &["fmac_dx9_zero_f32"]),
        (15, &["min_f32", "max_f32"]),
        (57, &["max_f16", "min_f16"]),
    ]],
    vop3: &[rdna::VOP3, &[
        (537, &["min3_f32"]),
        (540, &["max3_f32"]),
        (543, &["med3_f32"]),
        (585, &["min3_f16"]),
        (588, &["max3_f16"]),
        (591, &["med3_f16"]),
        (606, &["maxmin_f32", "minmax_f32", "maxmin_f16", "minmax_f16"]),
        (766, &["mad_u64_u32", "mad_i64_i32"]),
        (807, &["add_f64", "mul_f64", "min_f64", "max_f64"]),
        (828, &["lshlrev_b64"]),
    ]],
    vop3p: &[rdna::VOP3P, &[
        (17, &["pk_min_f16", "pk_max_f16"]),
    ]],
    vopd: &[rdna::VOPD, &[
        (10, &["max_f32", "min_f32"]),
    ]],
    ds: &[rdna::DS, &[
        (17, &["cmpstore_f32", "min_f32", "max_f32"]),
        (49, &["cmpstore_rtn_f32", "min_rtn_f32", "max_rtn_f32", "wrap_rtn_b32"]),
        (81, &["cmpstore_f64", "min_f64", "max_f64"]),
        (113, &["cmpstore_rtn_f64", "min_rtn_f64", "max_rtn_f64"]),
    ]],
    flat: &[rdna::MEMORY, &[
        (55, &["atomic_csub_u32"]),
        (80, &["atomic_cmpswap_f32", "atomic_min_f32", "atomic_max_f32"]),
    ]],
    mubuf: &[rdna::MEMORY, rdna::MUBUF, &[
        (43, &["gl0_inv", "gl1_inv"]),
        (55, &["atomic_csub_u32"]),
        (80, &["atomic_cmpswap_f32", "atomic_min_f32", "atomic_max_f32"]),
    ]],
};
