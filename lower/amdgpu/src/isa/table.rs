//! The machine opcode table: one row holds all that the back end knows of an instruction.
//!
//! The columns are the mnemonic, the encoding format, the opcode number in each
//! [`Family`](crate::target::Family), the results, the sources, and the effects, among
//! them divergence. The operand kinds also say what must be uniform: a scalar kind takes no vector register.

use super::{Flags, Format, Kind, Row};

macro_rules! opcodes {
    ($($name:ident $format:ident [$($code:literal)*] [$($def:ident)*] [$($src:ident)*]
       $($flag:ident)|+;)*) => {
        /// A machine instruction or a pseudo-instruction, named as the assembler names it.
        #[allow(non_camel_case_types, dead_code)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op { $($name),* }

        impl Op {
            #[cfg(test)]
            pub const ALL: &[Op] = &[$(Op::$name),*];
        }

        pub(super) static ROWS: &[Row] = &[$(Row {
            name: stringify!($name),
            format: Format::$format,
            codes: [$($code),*],
            defs: &[$(Kind::$def),*],
            srcs: &[$(Kind::$src),*],
            flags: Flags(0 $(| Flags::$flag.0)+),
        }),*];
    };
}

opcodes! {
    // Defines the registers that the hardware fills before the first instruction.
    inputs                   Pseudo [0] [] [] ORDERED;
    // Gives its results unspecified contents.
    undefined                Pseudo [0] [] [] NONE;
    // Copies each source dword to its result, all at once.
    copy                     Pseudo [0] [] [] NONE;
    // Waits for the memory operations of the classes in its immediate, if any are in flight.
    drain                    Pseudo [0] [] [] ORDERED;
    // Leaves for a panic stub, if the flag that its immediate names says so.
    check                    Pseudo [0] [] [] ORDERED;
    // The active lanes' bits of a mask, as a number.
    ballot                   Pseudo [0] [Mask] [Mask] SETS_SCC | UNIFORM;
    // The address of the constant data, plus its immediate.
    constants                Pseudo [0] [S2] [] SETS_SCC;

    // Scalar arithmetic.
    s_mov_b32                Sop1  [  0] [S1]     [U32]           NONE;
    s_brev_b32               Sop1  [  4] [S1]     [U32]           NONE;
    s_ctz_i32_b32            Sop1  [  8] [S1]     [U32]           NONE;
    s_clz_i32_u32            Sop1  [ 10] [S1]     [U32]           NONE;
    s_sext_i32_i8            Sop1  [ 14] [S1]     [U32]           NONE;
    s_sext_i32_i16           Sop1  [ 15] [S1]     [U32]           NONE;
    s_mov_b64                Sop1  [  1] [S2]     [U64]           NONE;
    s_not_b32                Sop1  [ 30] [S1]     [U32]           SETS_SCC;
    s_bcnt1_i32_b32          Sop1  [ 24] [S1]     [U32]           SETS_SCC;
    s_add_u32                Sop2  [  0] [S1]     [U32 U32]       SETS_SCC | COMMUTES;
    s_min_i32                Sop2  [ 18] [S1]     [U32 U32]       SETS_SCC | COMMUTES;
    s_min_u32                Sop2  [ 19] [S1]     [U32 U32]       SETS_SCC | COMMUTES;
    s_max_i32                Sop2  [ 20] [S1]     [U32 U32]       SETS_SCC | COMMUTES;
    s_max_u32                Sop2  [ 21] [S1]     [U32 U32]       SETS_SCC | COMMUTES;
    s_and_b32                Sop2  [ 22] [S1]     [U32 U32]       SETS_SCC | COMMUTES;
    s_or_b32                 Sop2  [ 24] [S1]     [U32 U32]       SETS_SCC | COMMUTES;
    s_xor_b32                Sop2  [ 26] [S1]     [U32 U32]       SETS_SCC | COMMUTES;
    s_sub_u32                Sop2  [  1] [S1]     [U32 U32]       SETS_SCC;
    s_lshl_b32               Sop2  [  8] [S1]     [U32 U32]       SETS_SCC;
    s_lshr_b32               Sop2  [ 10] [S1]     [U32 U32]       SETS_SCC;
    s_ashr_i32               Sop2  [ 12] [S1]     [U32 U32]       SETS_SCC;
    s_and_not1_b32           Sop2  [ 34] [S1]     [U32 U32]       SETS_SCC;
    s_or_not1_b32            Sop2  [ 36] [S1]     [U32 U32]       SETS_SCC;
    s_bfe_u32                Sop2  [ 38] [S1]     [U32 U32]       SETS_SCC;
    s_lshl1_add_u32          Sop2  [ 14] [S1]     [U32 U32]       SETS_SCC;
    s_lshl2_add_u32          Sop2  [ 15] [S1]     [U32 U32]       SETS_SCC;
    s_lshl3_add_u32          Sop2  [ 16] [S1]     [U32 U32]       SETS_SCC;
    s_lshl4_add_u32          Sop2  [ 17] [S1]     [U32 U32]       SETS_SCC;
    s_addc_u32               Sop2  [  4] [S1]     [U32 U32]       SETS_SCC | READS_SCC;
    s_subb_u32               Sop2  [  5] [S1]     [U32 U32]       SETS_SCC | READS_SCC;
    s_mul_i32                Sop2  [ 44] [S1]     [U32 U32]       COMMUTES;
    s_mul_hi_u32             Sop2  [ 45] [S1]     [U32 U32]       COMMUTES;
    s_mul_hi_i32             Sop2  [ 46] [S1]     [U32 U32]       COMMUTES;
    s_lshl_b64               Sop2  [  9] [S2]     [U64 U32]       SETS_SCC;
    s_lshr_b64               Sop2  [ 11] [S2]     [U64 U32]       SETS_SCC;
    s_ashr_i64               Sop2  [ 13] [S2]     [U64 U32]       SETS_SCC;
    s_cselect_b32            Sop2  [ 48] [S1]     [U32 U32]       READS_SCC;
    s_cselect_b64            Sop2  [ 49] [S2]     [U64 U64]       READS_SCC;
    s_cmp_eq_u32             Sopc  [  6] []       [U32 U32]       SETS_SCC;
    s_cmp_lg_u32             Sopc  [  7] []       [U32 U32]       SETS_SCC;
    s_cmp_lt_u32             Sopc  [ 10] []       [U32 U32]       SETS_SCC;
    s_cmp_le_u32             Sopc  [ 11] []       [U32 U32]       SETS_SCC;
    s_cmp_gt_u32             Sopc  [  8] []       [U32 U32]       SETS_SCC;
    s_cmp_ge_u32             Sopc  [  9] []       [U32 U32]       SETS_SCC;
    s_cmp_lt_i32             Sopc  [  4] []       [U32 U32]       SETS_SCC;
    s_cmp_le_i32             Sopc  [  5] []       [U32 U32]       SETS_SCC;
    s_cmp_gt_i32             Sopc  [  2] []       [U32 U32]       SETS_SCC;
    s_cmp_ge_i32             Sopc  [  3] []       [U32 U32]       SETS_SCC;
    s_cmp_eq_u64             Sopc  [ 16] []       [U64 U64]       SETS_SCC;
    s_cmp_lg_u64             Sopc  [ 17] []       [U64 U64]       SETS_SCC;

    // Control.
    s_and_saveexec_b32       Sop1  [ 32] [S1]     [U32]           SETS_SCC | SETS_EXEC;
    s_and_not0_saveexec_b32  Sop1  [ 44] [S1]     [U32]           SETS_SCC | SETS_EXEC;
    s_getpc_b64              Sop1  [ 71] [S2]     []              NONE;
    s_setpc_b64              Sop1  [ 72] []       [S2]            ENDS | ORDERED;
    s_branch                 Sopp  [ 32] []       []              BRANCH | ENDS;
    s_cbranch_scc0           Sopp  [ 33] []       []              BRANCH | READS_SCC;
    s_cbranch_scc1           Sopp  [ 34] []       []              BRANCH | READS_SCC;
    s_cbranch_vccz           Sopp  [ 35] []       []              BRANCH | READS_VCC;
    s_cbranch_vccnz          Sopp  [ 36] []       []              BRANCH | READS_VCC;
    s_cbranch_execz          Sopp  [ 37] []       []              BRANCH;
    s_cbranch_execnz         Sopp  [ 38] []       []              BRANCH;
    s_endpgm                 Sopp  [ 48] []       []              ENDS | ORDERED;
    s_code_end               Sopp  [ 31] []       []              ORDERED;
    s_barrier                Sopp  [ 61] []       []              ORDERED;
    buffer_gl0_inv           Mubuf [ 43] []       []              ORDERED;
    buffer_gl1_inv           Mubuf [ 44] []       []              ORDERED;
    s_clause                 Sopp  [  5] []       []              ORDERED | IMMEDIATE;
    s_delay_alu              Sopp  [  7] []       []              ORDERED | IMMEDIATE;
    s_waitcnt                Sopp  [  9] []       []              ORDERED | IMMEDIATE;
    s_waitcnt_depctr         Sopp  [  8] []       []              ORDERED | IMMEDIATE;
    s_waitcnt_vscnt          Sopk  [ 24] []       []              ORDERED | IMMEDIATE;

    // Vector integer arithmetic.
    v_mov_b32                Vop1  [  1] [V1]     [B32]           NONE;
    v_not_b32                Vop1  [ 55] [V1]     [B32]           NONE;
    v_bfrev_b32              Vop1  [ 56] [V1]     [B32]           NONE;
    v_clz_i32_u32            Vop1  [ 57] [V1]     [B32]           NONE;
    v_ctz_i32_b32            Vop1  [ 58] [V1]     [B32]           NONE;
    v_swap_b32               Vop1  [101] [V1]     [V1]            SHORT_ONLY;
    v_add_nc_u32             Vop2  [ 37] [V1]     [B32 B32]       COMMUTES;
    v_mul_u32_u24            Vop2  [ 11] [V1]     [B32 B32]       COMMUTES;
    v_min_i32                Vop2  [ 17] [V1]     [B32 B32]       COMMUTES;
    v_max_i32                Vop2  [ 18] [V1]     [B32 B32]       COMMUTES;
    v_min_u32                Vop2  [ 19] [V1]     [B32 B32]       COMMUTES;
    v_max_u32                Vop2  [ 20] [V1]     [B32 B32]       COMMUTES;
    v_and_b32                Vop2  [ 27] [V1]     [B32 B32]       COMMUTES;
    v_or_b32                 Vop2  [ 28] [V1]     [B32 B32]       COMMUTES;
    v_xor_b32                Vop2  [ 29] [V1]     [B32 B32]       COMMUTES;
    v_mul_lo_u32             Vop3  [812] [V1]     [B32 B32]       COMMUTES;
    v_mul_hi_u32             Vop3  [813] [V1]     [B32 B32]       COMMUTES;
    v_mul_hi_i32             Vop3  [814] [V1]     [B32 B32]       COMMUTES;
    v_sub_nc_u32             Vop2  [ 38] [V1]     [B32 B32]       NONE;
    v_subrev_nc_u32          Vop2  [ 39] [V1]     [B32 B32]       NONE;
    v_lshlrev_b32            Vop2  [ 24] [V1]     [B32 B32]       NONE;
    v_lshrrev_b32            Vop2  [ 25] [V1]     [B32 B32]       NONE;
    v_ashrrev_i32            Vop2  [ 26] [V1]     [B32 B32]       NONE;
    v_bcnt_u32_b32           Vop3  [798] [V1]     [B32 B32]       NONE;
    v_mbcnt_lo_u32_b32       Vop3  [799] [V1]     [B32 B32]       DIVERGENT;
    v_cndmask_b32            Vop2  [  1] [V1]     [B32 B32 Mask]  NONE;
    v_add_co_u32             Vop3  [768] [V1 Mask] [B32 B32]       NONE;
    v_sub_co_u32             Vop3  [769] [V1 Mask] [B32 B32]       NONE;
    v_add_co_ci_u32          Vop2  [ 32] [V1 Mask] [B32 B32 Mask]  COMMUTES;
    v_sub_co_ci_u32          Vop2  [ 33] [V1 Mask] [B32 B32 Mask]  NONE;
    v_mad_u32_u24            Vop3  [523] [V1]     [B32 B32 B32]   NONE;
    v_bfe_u32                Vop3  [528] [V1]     [B32 B32 B32]   NONE;
    v_bfe_i32                Vop3  [529] [V1]     [B32 B32 B32]   NONE;
    v_bfi_b32                Vop3  [530] [V1]     [B32 B32 B32]   NONE;
    v_alignbit_b32           Vop3  [534] [V1]     [B32 B32 Shift] NONE;
    v_perm_b32               Vop3  [580] [V1]     [B32 B32 B32]   NONE;
    v_add3_u32               Vop3  [597] [V1]     [B32 B32 B32]   NONE;
    v_xor3_b32               Vop3  [576] [V1]     [B32 B32 B32]   NONE;
    v_or3_b32                Vop3  [600] [V1]     [B32 B32 B32]   NONE;
    v_and_or_b32             Vop3  [599] [V1]     [B32 B32 B32]   NONE;
    v_lshl_add_u32           Vop3  [582] [V1]     [B32 B32 B32]   NONE;
    v_lshl_or_b32            Vop3  [598] [V1]     [B32 B32 B32]   NONE;
    v_add_lshl_u32           Vop3  [583] [V1]     [B32 B32 B32]   NONE;
    v_xad_u32                Vop3  [581] [V1]     [B32 B32 B32]   NONE;
    v_min3_i32               Vop3  [538] [V1]     [B32 B32 B32]   NONE;
    v_min3_u32               Vop3  [539] [V1]     [B32 B32 B32]   NONE;
    v_max3_i32               Vop3  [541] [V1]     [B32 B32 B32]   NONE;
    v_max3_u32               Vop3  [542] [V1]     [B32 B32 B32]   NONE;
    v_mad_u64_u32            Vop3  [766] [V2 Mask] [B32 B32 B64]   EARLY_CLOBBER;
    v_mad_i64_i32            Vop3  [767] [V2 Mask] [B32 B32 B64]   EARLY_CLOBBER;
    v_lshlrev_b64            Vop3  [828] [V2]     [B32 B64]       NARROW_BUS;
    v_lshrrev_b64            Vop3  [829] [V2]     [B32 B64]       NARROW_BUS;
    v_ashrrev_i64            Vop3  [830] [V2]     [B32 B64]       NARROW_BUS;

    // Vector float arithmetic.
    v_add_f32                Vop2  [  3] [V1]     [F32 F32]       COMMUTES;
    v_mul_f32                Vop2  [  8] [V1]     [F32 F32]       COMMUTES;
    v_min_f32                Vop2  [ 15] [V1]     [F32 F32]       COMMUTES;
    v_max_f32                Vop2  [ 16] [V1]     [F32 F32]       COMMUTES;
    v_sub_f32                Vop2  [  4] [V1]     [F32 F32]       NONE;
    v_subrev_f32             Vop2  [  5] [V1]     [F32 F32]       NONE;
    v_fmac_f32               Vop2  [ 43] [V1]     [F32 F32 V1]    COMMUTES | TIED;
    v_fma_f32                Vop3  [531] [V1]     [F32 F32 F32]   NONE;
    v_div_fixup_f32          Vop3  [551] [V1]     [F32 F32 F32]   NONE;
    v_div_fmas_f32           Vop3  [567] [V1]     [F32 F32 F32]   READS_VCC;
    v_div_scale_f32          Vop3  [764] [V1 Mask] [B32 B32 B32]   NONE;
    v_ldexp_f32              Vop3  [796] [V1]     [F32 B32]       NONE;
    v_trunc_f32              Vop1  [ 33] [V1]     [F32]           NONE;
    v_ceil_f32               Vop1  [ 34] [V1]     [F32]           NONE;
    v_rndne_f32              Vop1  [ 35] [V1]     [F32]           NONE;
    v_floor_f32              Vop1  [ 36] [V1]     [F32]           NONE;
    v_cvt_u32_f32            Vop1  [  7] [V1]     [F32]           NONE;
    v_cvt_i32_f32            Vop1  [  8] [V1]     [F32]           NONE;
    v_exp_f32                Vop1  [ 37] [V1]     [F32]           TRANSCENDENTAL;
    v_log_f32                Vop1  [ 39] [V1]     [F32]           TRANSCENDENTAL;
    v_rcp_f32                Vop1  [ 42] [V1]     [F32]           TRANSCENDENTAL;
    v_rsq_f32                Vop1  [ 46] [V1]     [F32]           TRANSCENDENTAL;
    v_sqrt_f32               Vop1  [ 51] [V1]     [F32]           TRANSCENDENTAL;
    v_sin_f32                Vop1  [ 53] [V1]     [F32]           TRANSCENDENTAL;
    v_cos_f32                Vop1  [ 54] [V1]     [F32]           TRANSCENDENTAL;
    v_add_f64                Vop3  [807] [V2]     [F64 F64]       COMMUTES;
    v_mul_f64                Vop3  [808] [V2]     [F64 F64]       COMMUTES;
    v_min_f64                Vop3  [809] [V2]     [F64 F64]       COMMUTES;
    v_max_f64                Vop3  [810] [V2]     [F64 F64]       COMMUTES;
    v_fma_f64                Vop3  [532] [V2]     [F64 F64 F64]   NONE;
    v_div_fixup_f64          Vop3  [552] [V2]     [F64 F64 F64]   NONE;
    v_div_fmas_f64           Vop3  [568] [V2]     [F64 F64 F64]   READS_VCC;
    v_div_scale_f64          Vop3  [765] [V2 Mask] [V2 V2 V2]      NONE;
    v_ldexp_f64              Vop3  [811] [V2]     [F64 B32]       NONE;
    v_trunc_f64              Vop1  [ 23] [V2]     [F64]           NONE;
    v_ceil_f64               Vop1  [ 24] [V2]     [F64]           NONE;
    v_rndne_f64              Vop1  [ 25] [V2]     [F64]           NONE;
    v_floor_f64              Vop1  [ 26] [V2]     [F64]           NONE;
    v_rcp_f64                Vop1  [ 47] [V2]     [F64]           TRANSCENDENTAL;
    v_rsq_f64                Vop1  [ 49] [V2]     [F64]           TRANSCENDENTAL;
    v_cvt_f32_i32            Vop1  [  5] [V1]     [B32]           NONE;
    v_cvt_f32_u32            Vop1  [  6] [V1]     [B32]           NONE;
    v_cvt_f64_i32            Vop1  [  4] [V2]     [B32]           NONE;
    v_cvt_f64_u32            Vop1  [ 22] [V2]     [B32]           NONE;
    v_cvt_i32_f64            Vop1  [  3] [V1]     [F64]           NONE;
    v_cvt_u32_f64            Vop1  [ 21] [V1]     [F64]           NONE;
    v_cvt_f32_f64            Vop1  [ 15] [V1]     [F64]           NONE;
    v_cvt_f64_f32            Vop1  [ 16] [V2]     [F32]           NONE;
    v_cvt_f32_f16            Vop1  [ 11] [V1]     [Half]          LONG_ONLY;
    v_cvt_f16_f32            Vop1  [ 10] [Half]   [F32]           LONG_ONLY;

    // Vector comparisons. With `exec` as the result, each is its `v_cmpx` form.
    v_cmp_eq_u32             Vopc  [ 74] [Mask]   [B32 B32]       NONE;
    v_cmp_ne_u32             Vopc  [ 77] [Mask]   [B32 B32]       NONE;
    v_cmp_lt_u32             Vopc  [ 73] [Mask]   [B32 B32]       NONE;
    v_cmp_le_u32             Vopc  [ 75] [Mask]   [B32 B32]       NONE;
    v_cmp_gt_u32             Vopc  [ 76] [Mask]   [B32 B32]       NONE;
    v_cmp_ge_u32             Vopc  [ 78] [Mask]   [B32 B32]       NONE;
    v_cmp_lt_i32             Vopc  [ 65] [Mask]   [B32 B32]       NONE;
    v_cmp_le_i32             Vopc  [ 67] [Mask]   [B32 B32]       NONE;
    v_cmp_gt_i32             Vopc  [ 68] [Mask]   [B32 B32]       NONE;
    v_cmp_ge_i32             Vopc  [ 70] [Mask]   [B32 B32]       NONE;
    v_cmp_eq_f32             Vopc  [ 18] [Mask]   [F32 F32]       NONE;
    v_cmp_neq_f32            Vopc  [ 29] [Mask]   [F32 F32]       NONE;
    v_cmp_lt_f32             Vopc  [ 17] [Mask]   [F32 F32]       NONE;
    v_cmp_nlt_f32            Vopc  [ 30] [Mask]   [F32 F32]       NONE;
    v_cmp_le_f32             Vopc  [ 19] [Mask]   [F32 F32]       NONE;
    v_cmp_nle_f32            Vopc  [ 28] [Mask]   [F32 F32]       NONE;
    v_cmp_gt_f32             Vopc  [ 20] [Mask]   [F32 F32]       NONE;
    v_cmp_ngt_f32            Vopc  [ 27] [Mask]   [F32 F32]       NONE;
    v_cmp_ge_f32             Vopc  [ 22] [Mask]   [F32 F32]       NONE;
    v_cmp_nge_f32            Vopc  [ 25] [Mask]   [F32 F32]       NONE;
    v_cmp_class_f32          Vopc  [126] [Mask]   [F32 B32]       NONE;
    v_cmp_eq_u64             Vopc  [ 90] [Mask]   [B64 B64]       NONE;
    v_cmp_ne_u64             Vopc  [ 93] [Mask]   [B64 B64]       NONE;
    v_cmp_lt_u64             Vopc  [ 89] [Mask]   [B64 B64]       NONE;
    v_cmp_le_u64             Vopc  [ 91] [Mask]   [B64 B64]       NONE;
    v_cmp_gt_u64             Vopc  [ 92] [Mask]   [B64 B64]       NONE;
    v_cmp_ge_u64             Vopc  [ 94] [Mask]   [B64 B64]       NONE;
    v_cmp_lt_i64             Vopc  [ 81] [Mask]   [B64 B64]       NONE;
    v_cmp_le_i64             Vopc  [ 83] [Mask]   [B64 B64]       NONE;
    v_cmp_gt_i64             Vopc  [ 84] [Mask]   [B64 B64]       NONE;
    v_cmp_ge_i64             Vopc  [ 86] [Mask]   [B64 B64]       NONE;
    v_cmp_eq_f64             Vopc  [ 34] [Mask]   [F64 F64]       NONE;
    v_cmp_neq_f64            Vopc  [ 45] [Mask]   [F64 F64]       NONE;
    v_cmp_lt_f64             Vopc  [ 33] [Mask]   [F64 F64]       NONE;
    v_cmp_nlt_f64            Vopc  [ 46] [Mask]   [F64 F64]       NONE;
    v_cmp_le_f64             Vopc  [ 35] [Mask]   [F64 F64]       NONE;
    v_cmp_nle_f64            Vopc  [ 44] [Mask]   [F64 F64]       NONE;
    v_cmp_gt_f64             Vopc  [ 36] [Mask]   [F64 F64]       NONE;
    v_cmp_ngt_f64            Vopc  [ 43] [Mask]   [F64 F64]       NONE;
    v_cmp_ge_f64             Vopc  [ 38] [Mask]   [F64 F64]       NONE;
    v_cmp_nge_f64            Vopc  [ 41] [Mask]   [F64 F64]       NONE;
    v_cmp_class_f64          Vopc  [127] [Mask]   [F64 B32]       NONE;

    // Two instructions at once: see `Inst::dual`.
    v_dual                   Vopd  [  0] [V1 V1]  []              NONE;

    // Across lanes.
    v_readfirstlane_b32      Vop1  [  2] [S1]     [V1]            CROSS_LANE | UNIFORM | SHORT_ONLY;
    v_readlane_b32           Vop3  [864] [S1]     [V1 Lane]       CROSS_LANE | UNIFORM;
    v_writelane_b32          Vop3  [865] [V1]     [Lane Lane]     CROSS_LANE | DIVERGENT;
    v_permlanex16_b32        Vop3  [604] [V1]     [V1 U32 U32]    CROSS_LANE | DIVERGENT;
    ds_bpermute_b32          Ds    [179] [V1]     [V1 V1]         CROSS_LANE | DIVERGENT;

    // Scalar memory: base, then an optional offset register.
    s_load_b32               Smem  [  0] [S1]     [S2 S1]         LOADS;
    s_load_b64               Smem  [  1] [S2]     [S2 S1]         LOADS;
    s_load_b128              Smem  [  2] [S4]     [S2 S1]         LOADS;
    s_load_b256              Smem  [  3] [S8]     [S2 S1]         LOADS;
    s_load_b512              Smem  [  4] [S16]    [S2 S1]         LOADS;

    // Shared memory: address, then data.
    ds_load_u8               Ds    [ 58] [V1]     [V1]            LOADS;
    ds_load_i8               Ds    [ 57] [V1]     [V1]            LOADS;
    ds_load_u16              Ds    [ 60] [V1]     [V1]            LOADS;
    ds_load_i16              Ds    [ 59] [V1]     [V1]            LOADS;
    ds_load_b32              Ds    [ 54] [V1]     [V1]            LOADS;
    ds_load_b64              Ds    [118] [V2]     [V1]            LOADS;
    ds_load_b96              Ds    [254] [V3]     [V1]            LOADS;
    ds_load_b128             Ds    [255] [V4]     [V1]            LOADS;
    ds_load_2addr_b32        Ds    [ 55] [V2]     [V1]            LOADS | TWO_OFFSETS;
    ds_load_2addr_stride64_b32 Ds    [ 56] [V2]     [V1]            LOADS | TWO_OFFSETS;
    ds_load_2addr_b64        Ds    [119] [V4]     [V1]            LOADS | TWO_OFFSETS;
    ds_load_2addr_stride64_b64 Ds    [120] [V4]     [V1]            LOADS | TWO_OFFSETS;
    ds_store_b8              Ds    [ 30] []       [V1 V1]         STORES;
    ds_store_b16             Ds    [ 31] []       [V1 V1]         STORES;
    ds_store_b32             Ds    [ 13] []       [V1 V1]         STORES;
    ds_store_b64             Ds    [ 77] []       [V1 V2]         STORES;
    ds_store_b96             Ds    [222] []       [V1 V3]         STORES;
    ds_store_b128            Ds    [223] []       [V1 V4]         STORES;
    ds_store_2addr_b32       Ds    [ 14] []       [V1 V1 V1]      STORES | TWO_OFFSETS;
    ds_store_2addr_stride64_b32 Ds    [ 15] []       [V1 V1 V1]      STORES | TWO_OFFSETS;
    ds_store_2addr_b64       Ds    [ 78] []       [V1 V2 V2]      STORES | TWO_OFFSETS;
    ds_store_2addr_stride64_b64 Ds    [ 79] []       [V1 V2 V2]      STORES | TWO_OFFSETS;
    ds_add_u32               Ds    [  0] []       [V1 V1]         LOADS | STORES;
    ds_min_i32               Ds    [  5] []       [V1 V1]         LOADS | STORES;
    ds_max_i32               Ds    [  6] []       [V1 V1]         LOADS | STORES;
    ds_min_u32               Ds    [  7] []       [V1 V1]         LOADS | STORES;
    ds_max_u32               Ds    [  8] []       [V1 V1]         LOADS | STORES;
    ds_and_b32               Ds    [  9] []       [V1 V1]         LOADS | STORES;
    ds_or_b32                Ds    [ 10] []       [V1 V1]         LOADS | STORES;
    ds_xor_b32               Ds    [ 11] []       [V1 V1]         LOADS | STORES;
    ds_add_f32               Ds    [ 21] []       [V1 V1]         LOADS | STORES;
    ds_add_rtn_u32           Ds    [ 32] [V1]     [V1 V1]         LOADS | STORES;
    ds_min_rtn_i32           Ds    [ 37] [V1]     [V1 V1]         LOADS | STORES;
    ds_max_rtn_i32           Ds    [ 38] [V1]     [V1 V1]         LOADS | STORES;
    ds_min_rtn_u32           Ds    [ 39] [V1]     [V1 V1]         LOADS | STORES;
    ds_max_rtn_u32           Ds    [ 40] [V1]     [V1 V1]         LOADS | STORES;
    ds_and_rtn_b32           Ds    [ 41] [V1]     [V1 V1]         LOADS | STORES;
    ds_or_rtn_b32            Ds    [ 42] [V1]     [V1 V1]         LOADS | STORES;
    ds_xor_rtn_b32           Ds    [ 43] [V1]     [V1 V1]         LOADS | STORES;
    ds_add_rtn_f32           Ds    [121] [V1]     [V1 V1]         LOADS | STORES;
    ds_storexchg_rtn_b32     Ds    [ 45] [V1]     [V1 V1]         LOADS | STORES;
    ds_cmpstore_rtn_b32      Ds    [ 48] [V1]     [V1 V1 V1]      LOADS | STORES;
    ds_add_u64               Ds    [ 64] []       [V1 V2]         LOADS | STORES;
    ds_min_i64               Ds    [ 69] []       [V1 V2]         LOADS | STORES;
    ds_max_i64               Ds    [ 70] []       [V1 V2]         LOADS | STORES;
    ds_min_u64               Ds    [ 71] []       [V1 V2]         LOADS | STORES;
    ds_max_u64               Ds    [ 72] []       [V1 V2]         LOADS | STORES;
    ds_and_b64               Ds    [ 73] []       [V1 V2]         LOADS | STORES;
    ds_or_b64                Ds    [ 74] []       [V1 V2]         LOADS | STORES;
    ds_xor_b64               Ds    [ 75] []       [V1 V2]         LOADS | STORES;
    ds_add_rtn_u64           Ds    [ 96] [V2]     [V1 V2]         LOADS | STORES;
    ds_min_rtn_i64           Ds    [101] [V2]     [V1 V2]         LOADS | STORES;
    ds_max_rtn_i64           Ds    [102] [V2]     [V1 V2]         LOADS | STORES;
    ds_min_rtn_u64           Ds    [103] [V2]     [V1 V2]         LOADS | STORES;
    ds_max_rtn_u64           Ds    [104] [V2]     [V1 V2]         LOADS | STORES;
    ds_and_rtn_b64           Ds    [105] [V2]     [V1 V2]         LOADS | STORES;
    ds_or_rtn_b64            Ds    [106] [V2]     [V1 V2]         LOADS | STORES;
    ds_xor_rtn_b64           Ds    [107] [V2]     [V1 V2]         LOADS | STORES;
    ds_storexchg_rtn_b64     Ds    [109] [V2]     [V1 V2]         LOADS | STORES;
    ds_cmpstore_rtn_b64      Ds    [112] [V2]     [V1 V2 V2]      LOADS | STORES;

    // Flat, global and scratch memory (`mem` stands for the segment): vector address, scalar
    // base, then data. An atomic may go without its result.
    mem_load_u8              Flat  [ 16] [V1]     [Addr Base]     LOADS;
    mem_load_i8              Flat  [ 17] [V1]     [Addr Base]     LOADS;
    mem_load_u16             Flat  [ 18] [V1]     [Addr Base]     LOADS;
    mem_load_i16             Flat  [ 19] [V1]     [Addr Base]     LOADS;
    mem_load_b32             Flat  [ 20] [V1]     [Addr Base]     LOADS;
    mem_load_b64             Flat  [ 21] [V2]     [Addr Base]     LOADS;
    mem_load_b96             Flat  [ 22] [V3]     [Addr Base]     LOADS;
    mem_load_b128            Flat  [ 23] [V4]     [Addr Base]     LOADS;
    mem_store_b8             Flat  [ 24] []       [Addr Base V1]  STORES;
    mem_store_b16            Flat  [ 25] []       [Addr Base V1]  STORES;
    mem_store_b32            Flat  [ 26] []       [Addr Base V1]  STORES;
    mem_store_b64            Flat  [ 27] []       [Addr Base V2]  STORES;
    mem_store_b96            Flat  [ 28] []       [Addr Base V3]  STORES;
    mem_store_b128           Flat  [ 29] []       [Addr Base V4]  STORES;
    mem_atomic_swap_b32      Flat  [ 51] [V1]     [Addr Base V1]  LOADS | STORES;
    mem_atomic_add_u32       Flat  [ 53] [V1]     [Addr Base V1]  LOADS | STORES;
    mem_atomic_min_i32       Flat  [ 56] [V1]     [Addr Base V1]  LOADS | STORES;
    mem_atomic_max_i32       Flat  [ 58] [V1]     [Addr Base V1]  LOADS | STORES;
    mem_atomic_min_u32       Flat  [ 57] [V1]     [Addr Base V1]  LOADS | STORES;
    mem_atomic_max_u32       Flat  [ 59] [V1]     [Addr Base V1]  LOADS | STORES;
    mem_atomic_and_b32       Flat  [ 60] [V1]     [Addr Base V1]  LOADS | STORES;
    mem_atomic_or_b32        Flat  [ 61] [V1]     [Addr Base V1]  LOADS | STORES;
    mem_atomic_xor_b32       Flat  [ 62] [V1]     [Addr Base V1]  LOADS | STORES;
    mem_atomic_add_f32       Flat  [ 86] [V1]     [Addr Base V1]  LOADS | STORES;
    mem_atomic_cmpswap_b32   Flat  [ 52] [V1]     [Addr Base V2]  LOADS | STORES;
    mem_atomic_swap_b64      Flat  [ 65] [V2]     [Addr Base V2]  LOADS | STORES;
    mem_atomic_add_u64       Flat  [ 67] [V2]     [Addr Base V2]  LOADS | STORES;
    mem_atomic_min_i64       Flat  [ 69] [V2]     [Addr Base V2]  LOADS | STORES;
    mem_atomic_max_i64       Flat  [ 71] [V2]     [Addr Base V2]  LOADS | STORES;
    mem_atomic_min_u64       Flat  [ 70] [V2]     [Addr Base V2]  LOADS | STORES;
    mem_atomic_max_u64       Flat  [ 72] [V2]     [Addr Base V2]  LOADS | STORES;
    mem_atomic_and_b64       Flat  [ 73] [V2]     [Addr Base V2]  LOADS | STORES;
    mem_atomic_or_b64        Flat  [ 74] [V2]     [Addr Base V2]  LOADS | STORES;
    mem_atomic_xor_b64       Flat  [ 75] [V2]     [Addr Base V2]  LOADS | STORES;
    mem_atomic_cmpswap_b64   Flat  [ 66] [V2]     [Addr Base V4]  LOADS | STORES;

    // Images. The immediate has the channels and the dimension: see `Inst::with_image`.
    image_sample_l           Mimg  [ 29] [Vn]     [Vn S8 S4]      LOADS;
    image_sample_lz          Mimg  [ 31] [Vn]     [Vn S8 S4]      LOADS;
    image_store              Mimg  [  6] []       [V4 Vn S8]      STORES;
}
