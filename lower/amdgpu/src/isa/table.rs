//! The machine opcode table: one row holds all that the back end knows of an instruction.
//!
//! The columns are the mnemonic, the encoding format, the opcode number in each
//! [`Family`] (gfx9, gfx11, gfx12; `NO` where it has none), the results,
//! the sources, and the effects, among them divergence. The operand kinds also say what must be
//! uniform: a scalar kind takes no vector register. Names are gfx11's where it has the instruction.
//! A vector instruction's number is that of its long form; its range shows if there is a short one.

use super::{Flags, Format, Kind, Row};
use crate::target::Family;

const NO: u16 = u16::MAX;

impl Row {
    /// The opcode number, if the family has the instruction.
    pub fn code(&self, family: Family) -> Option<u16> {
        match self.codes[family as usize] {
            NO => None,
            code => Some(code),
        }
    }
}

macro_rules! opcodes {
    ($($name:ident $format:ident [$($code:tt)*] [$($def:ident)*] [$($src:ident)*]
       $($flag:ident)|+;)*) => {
        /// A machine instruction or a pseudo-instruction, named as the assembler names it.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op { $($name),* }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$name),*];
        }

        pub(super) static ROWS: &[Row] = &[$(Row {
            name: stringify!($name),
            format: Format::$format,
            codes: [$($code),*],
            defs: &[$(Kind::$def),*],
            srcs: &[$(Kind::$src),*],
            flags: Flags($(Flags::$flag.0)|+),
        }),*];
    };
}

opcodes! {
    // Defines the registers that the hardware fills before the first instruction.
    inputs                      Pseudo [  0   0   0] []        []              ORDERED;
    // Gives its results unspecified contents.
    undefined                   Pseudo [  0   0   0] []        []              NONE;
    // Copies each source dword to its result, all at once.
    copy                        Pseudo [  0   0   0] []        []              NONE;
    // Waits for the memory operations of the classes in its immediate, if any are in flight.
    drain                       Pseudo [  0   0   0] []        []              ORDERED;
    // Waits until each counter is down to its six bits of the immediate.
    wait                        Pseudo [  0   0   0] []        []              ORDERED;
    // Leaves for a panic stub, if the flag that its immediate names says so.
    check                       Pseudo [  0   0   0] []        []              ORDERED;
    // The active lanes' bits of a mask, as a number.
    ballot                      Pseudo [  0   0   0] [Mask]    [Mask]          SETS_SCC | UNIFORM;
    // The address of the constant data, plus its immediate.
    constants                   Pseudo [  0   0   0] [S2]      []              SETS_SCC;
    // Orders memory as its `access` says.
    fence                       Pseudo [  0   0   0] []        []              ORDERED;
    // A block barrier that orders all memory, and one that orders shared memory.
    barrier                     Pseudo [  0   0   0] []        []              ORDERED;
    barrier_shared              Pseudo [  0   0   0] []        []              ORDERED;
    // Calls the function that its immediate numbers. The first result is the return address.
    call                        Pseudo [  0   0   0] [S2]      []              ORDERED | SETS_SCC | DIVERGENT;
    // Returns to the address in its first source. The others are what the caller may read.
    ret                         Pseudo [  0   0   0] []        [S2]            ORDERED | ENDS;

    // Scalar arithmetic.
    s_mov_b32                   Sop1   [  0   0   0] [S1]      [U32]           NONE;
    s_brev_b32                  Sop1   [  8   4   4] [S1]      [U32]           NONE;
    s_ctz_i32_b32               Sop1   [ 16   8   8] [S1]      [U32]           NONE;
    s_clz_i32_u32               Sop1   [ 18  10  10] [S1]      [U32]           NONE;
    s_sext_i32_i8               Sop1   [ 22  14  14] [S1]      [U32]           NONE;
    s_sext_i32_i16              Sop1   [ 23  15  15] [S1]      [U32]           NONE;
    s_mov_b64                   Sop1   [  1   1   1] [S2]      [U64]           NONE;
    s_ctz_i32_b64               Sop1   [ 17   9   9] [S1]      [U64]           NONE;
    s_not_b32                   Sop1   [  4  30  30] [S1]      [U32]           SETS_SCC;
    s_bcnt1_i32_b32             Sop1   [ 12  24  24] [S1]      [U32]           SETS_SCC;
    s_add_u32                   Sop2   [  0   0   0] [S1]      [U32 U32]       SETS_SCC | COMMUTES;
    s_min_i32                   Sop2   [  6  18  18] [S1]      [U32 U32]       SETS_SCC | COMMUTES;
    s_min_u32                   Sop2   [  7  19  19] [S1]      [U32 U32]       SETS_SCC | COMMUTES;
    s_max_i32                   Sop2   [  8  20  20] [S1]      [U32 U32]       SETS_SCC | COMMUTES;
    s_max_u32                   Sop2   [  9  21  21] [S1]      [U32 U32]       SETS_SCC | COMMUTES;
    s_and_b32                   Sop2   [ 12  22  22] [S1]      [U32 U32]       SETS_SCC | COMMUTES;
    s_or_b32                    Sop2   [ 14  24  24] [S1]      [U32 U32]       SETS_SCC | COMMUTES;
    s_xor_b32                   Sop2   [ 16  26  26] [S1]      [U32 U32]       SETS_SCC | COMMUTES;
    s_and_b64                   Sop2   [ 13  23  23] [S2]      [U64 U64]       SETS_SCC | COMMUTES;
    s_or_b64                    Sop2   [ 15  25  25] [S2]      [U64 U64]       SETS_SCC | COMMUTES;
    s_xor_b64                   Sop2   [ 17  27  27] [S2]      [U64 U64]       SETS_SCC | COMMUTES;
    s_and_not1_b64              Sop2   [ 19  35  35] [S2]      [U64 U64]       SETS_SCC;
    s_or_not1_b64               Sop2   [ 21  37  37] [S2]      [U64 U64]       SETS_SCC;
    s_sub_u32                   Sop2   [  1   1   1] [S1]      [U32 U32]       SETS_SCC;
    s_lshl_b32                  Sop2   [ 28   8   8] [S1]      [U32 U32]       SETS_SCC;
    s_lshr_b32                  Sop2   [ 30  10  10] [S1]      [U32 U32]       SETS_SCC;
    s_ashr_i32                  Sop2   [ 32  12  12] [S1]      [U32 U32]       SETS_SCC;
    s_and_not1_b32              Sop2   [ 18  34  34] [S1]      [U32 U32]       SETS_SCC;
    s_or_not1_b32               Sop2   [ 20  36  36] [S1]      [U32 U32]       SETS_SCC;
    s_bfe_u32                   Sop2   [ 37  38  38] [S1]      [U32 U32]       SETS_SCC;
    s_addc_u32                  Sop2   [  4   4   4] [S1]      [U32 U32]       SETS_SCC | READS_SCC;
    s_subb_u32                  Sop2   [  5   5   5] [S1]      [U32 U32]       SETS_SCC | READS_SCC;
    s_mul_i32                   Sop2   [ 36  44  44] [S1]      [U32 U32]       COMMUTES;
    s_mul_hi_u32                Sop2   [ 44  45  45] [S1]      [U32 U32]       COMMUTES;
    s_mul_hi_i32                Sop2   [ 45  46  46] [S1]      [U32 U32]       COMMUTES;
    s_add_nc_u64                Sop2   [ NO  NO  83] [S2]      [U64 U64]       COMMUTES;
    s_mul_u64                   Sop2   [ NO  NO  85] [S2]      [U64 U64]       COMMUTES;
    s_sub_nc_u64                Sop2   [ NO  NO  84] [S2]      [U64 U64]       NONE;
    s_lshl_b64                  Sop2   [ 29   9   9] [S2]      [U64 U32]       SETS_SCC;
    s_lshr_b64                  Sop2   [ 31  11  11] [S2]      [U64 U32]       SETS_SCC;
    s_ashr_i64                  Sop2   [ 33  13  13] [S2]      [U64 U32]       SETS_SCC;
    s_cselect_b32               Sop2   [ 10  48  48] [S1]      [U32 U32]       READS_SCC;
    s_cselect_b64               Sop2   [ 11  49  49] [S2]      [U64 U64]       READS_SCC;
    s_cmp_eq_u32                Sopc   [  6   6   6] []        [U32 U32]       SETS_SCC;
    s_cmp_lg_u32                Sopc   [  7   7   7] []        [U32 U32]       SETS_SCC;
    s_cmp_lt_u32                Sopc   [ 10  10  10] []        [U32 U32]       SETS_SCC;
    s_cmp_le_u32                Sopc   [ 11  11  11] []        [U32 U32]       SETS_SCC;
    s_cmp_lt_i32                Sopc   [  4   4   4] []        [U32 U32]       SETS_SCC;
    s_cmp_le_i32                Sopc   [  5   5   5] []        [U32 U32]       SETS_SCC;
    s_cmp_eq_u64                Sopc   [ 18  16  16] []        [U64 U64]       SETS_SCC;

    // Scalar float arithmetic, which has no modifiers.
    s_add_f32                   Sop2   [ NO  NO  64] [S1]      [U32 U32]       COMMUTES | SCALAR_FLOAT;
    s_mul_f32                   Sop2   [ NO  NO  68] [S1]      [U32 U32]       COMMUTES | SCALAR_FLOAT;
    s_min_f32                   Sop2   [ NO  NO  66] [S1]      [U32 U32]       COMMUTES | SCALAR_FLOAT;
    s_max_f32                   Sop2   [ NO  NO  67] [S1]      [U32 U32]       COMMUTES | SCALAR_FLOAT;
    s_sub_f32                   Sop2   [ NO  NO  65] [S1]      [U32 U32]       SCALAR_FLOAT;
    s_fmac_f32                  Sop2   [ NO  NO  71] [S1]      [U32 U32 S1]    COMMUTES | TIED | SCALAR_FLOAT;
    s_ceil_f32                  Sop1   [ NO  NO  96] [S1]      [U32]           SCALAR_FLOAT;
    s_floor_f32                 Sop1   [ NO  NO  97] [S1]      [U32]           SCALAR_FLOAT;
    s_trunc_f32                 Sop1   [ NO  NO  98] [S1]      [U32]           SCALAR_FLOAT;
    s_rndne_f32                 Sop1   [ NO  NO  99] [S1]      [U32]           SCALAR_FLOAT;
    s_cvt_f32_i32               Sop1   [ NO  NO 100] [S1]      [U32]           SCALAR_FLOAT;
    s_cvt_f32_u32               Sop1   [ NO  NO 101] [S1]      [U32]           SCALAR_FLOAT;
    s_cvt_i32_f32               Sop1   [ NO  NO 102] [S1]      [U32]           SCALAR_FLOAT;
    s_cvt_u32_f32               Sop1   [ NO  NO 103] [S1]      [U32]           SCALAR_FLOAT;
    s_cvt_f16_f32               Sop1   [ NO  NO 104] [S1]      [U32]           SCALAR_FLOAT;
    s_cvt_f32_f16               Sop1   [ NO  NO 105] [S1]      [S1]            SCALAR_FLOAT;
    s_cmp_eq_f32                Sopc   [ NO  NO  66] []        [U32 U32]       SETS_SCC | SCALAR_FLOAT;
    s_cmp_neq_f32               Sopc   [ NO  NO  77] []        [U32 U32]       SETS_SCC | SCALAR_FLOAT;
    s_cmp_lt_f32                Sopc   [ NO  NO  65] []        [U32 U32]       SETS_SCC | SCALAR_FLOAT;
    s_cmp_le_f32                Sopc   [ NO  NO  67] []        [U32 U32]       SETS_SCC | SCALAR_FLOAT;
    v_s_exp_f32                 Vop3   [ NO  NO 640] [S1]      [U32]           TRANSCENDENTAL;
    v_s_log_f32                 Vop3   [ NO  NO 642] [S1]      [U32]           TRANSCENDENTAL;
    v_s_rcp_f32                 Vop3   [ NO  NO 644] [S1]      [U32]           TRANSCENDENTAL;
    v_s_rsq_f32                 Vop3   [ NO  NO 646] [S1]      [U32]           TRANSCENDENTAL;

    // Control.
    s_and_saveexec_b32          Sop1   [ NO  32  32] [S1]      [U32]           SETS_SCC | SETS_EXEC;
    s_and_not0_saveexec_b32     Sop1   [ NO  44  44] [S1]      [U32]           SETS_SCC | SETS_EXEC;
    s_and_saveexec_b64          Sop1   [ 32  33  33] [S2]      [U64]           SETS_SCC | SETS_EXEC;
    s_and_not0_saveexec_b64     Sop1   [ 51  45  45] [S2]      [U64]           SETS_SCC | SETS_EXEC;
    s_getpc_b64                 Sop1   [ 28  71  71] [S2]      []              NONE;
    s_setpc_b64                 Sop1   [ 29  72  72] []        [S2]            ENDS | ORDERED;
    s_swappc_b64                Sop1   [ 30  73  73] [S2]      [S2]            ORDERED;
    s_call_b64                  Sopk   [ 21  20  20] [S2]      []              BRANCH | ORDERED;
    s_branch                    Sopp   [  2  32  32] []        []              BRANCH | ENDS;
    s_cbranch_scc0              Sopp   [  4  33  33] []        []              BRANCH | READS_SCC;
    s_cbranch_scc1              Sopp   [  5  34  34] []        []              BRANCH | READS_SCC;
    s_cbranch_vccz              Sopp   [  6  35  35] []        []              BRANCH | READS_VCC;
    s_cbranch_vccnz             Sopp   [  7  36  36] []        []              BRANCH | READS_VCC;
    s_cbranch_execz             Sopp   [  8  37  37] []        []              BRANCH;
    s_cbranch_execnz            Sopp   [  9  38  38] []        []              BRANCH;
    s_endpgm                    Sopp   [  1  48  48] []        []              ENDS | ORDERED;
    s_code_end                  Sopp   [ NO  31  31] []        []              ORDERED;
    s_nop                       Sopp   [  0   0   0] []        []              ORDERED | IMMEDIATE;

    // Barriers, caches and waits.
    s_barrier                   Sopp   [ 10  61  NO] []        []              ORDERED;
    s_barrier_signal            Sop1   [ NO  NO  78] []        []              ORDERED;
    s_barrier_wait              Sopp   [ NO  NO  20] []        []              ORDERED;
    buffer_gl0_inv              Mubuf  [ NO  43  NO] []        []              ORDERED;
    buffer_gl1_inv              Mubuf  [ NO  44  NO] []        []              ORDERED;
    buffer_inv                  Mubuf  [ 41  NO  NO] []        []              ORDERED;
    buffer_wbl2                 Mubuf  [ 40  NO  NO] []        []              ORDERED;
    global_inv                  Flat   [ NO  NO  43] []        []              ORDERED;
    global_wb                   Flat   [ NO  NO  44] []        []              ORDERED;
    s_clause                    Sopp   [ NO   5   5] []        []              ORDERED | IMMEDIATE;
    s_delay_alu                 Sopp   [ NO   7   7] []        []              ORDERED | IMMEDIATE;
    s_waitcnt                   Sopp   [ 12   9  NO] []        []              ORDERED | IMMEDIATE;
    s_waitcnt_depctr            Sopp   [ NO   8   8] []        []              ORDERED | IMMEDIATE;
    s_waitcnt_vscnt             Sopk   [ NO  24  NO] []        []              ORDERED | IMMEDIATE;
    s_wait_loadcnt              Sopp   [ NO  NO  64] []        []              ORDERED | IMMEDIATE;
    s_wait_storecnt             Sopp   [ NO  NO  65] []        []              ORDERED | IMMEDIATE;
    s_wait_samplecnt            Sopp   [ NO  NO  66] []        []              ORDERED | IMMEDIATE;
    s_wait_dscnt                Sopp   [ NO  NO  70] []        []              ORDERED | IMMEDIATE;
    s_wait_kmcnt                Sopp   [ NO  NO  71] []        []              ORDERED | IMMEDIATE;
    s_wait_loadcnt_dscnt        Sopp   [ NO  NO  72] []        []              ORDERED | IMMEDIATE;
    s_wait_storecnt_dscnt       Sopp   [ NO  NO  73] []        []              ORDERED | IMMEDIATE;

    // Vector integer arithmetic.
    v_nop                       Vop1   [320 384 384] []        []              ORDERED | SHORT_ONLY;
    v_mov_b32                   Vop1   [321 385 385] [V1]      [B32]           NONE;
    v_mov_b64                   Vop1   [376  NO  NO] [V2]      [B64]           NONE;
    v_not_b32                   Vop1   [363 439 439] [V1]      [B32]           NONE;
    v_bfrev_b32                 Vop1   [364 440 440] [V1]      [B32]           NONE;
    v_clz_i32_u32               Vop1   [365 441 441] [V1]      [B32]           NONE;
    v_ctz_i32_b32               Vop1   [366 442 442] [V1]      [B32]           NONE;
    v_swap_b32                  Vop1   [401 485 485] [V1]      [V1]            SHORT_ONLY;
    v_add_nc_u32                Vop2   [308 293 293] [V1]      [B32 B32]       COMMUTES;
    v_mul_i32_i24               Vop2   [262 265 265] [V1]      [B32 B32]       COMMUTES;
    v_mul_u32_u24               Vop2   [264 267 267] [V1]      [B32 B32]       COMMUTES;
    v_min_i32                   Vop2   [268 273 273] [V1]      [B32 B32]       COMMUTES;
    v_max_i32                   Vop2   [269 274 274] [V1]      [B32 B32]       COMMUTES;
    v_min_u32                   Vop2   [270 275 275] [V1]      [B32 B32]       COMMUTES;
    v_max_u32                   Vop2   [271 276 276] [V1]      [B32 B32]       COMMUTES;
    v_and_b32                   Vop2   [275 283 283] [V1]      [B32 B32]       COMMUTES;
    v_or_b32                    Vop2   [276 284 284] [V1]      [B32 B32]       COMMUTES;
    v_xor_b32                   Vop2   [277 285 285] [V1]      [B32 B32]       COMMUTES;
    v_mul_lo_u32                Vop3   [645 812 812] [V1]      [B32 B32]       COMMUTES;
    v_mul_hi_u32                Vop3   [646 813 813] [V1]      [B32 B32]       COMMUTES;
    v_mul_hi_i32                Vop3   [647 814 814] [V1]      [B32 B32]       COMMUTES;
    v_sub_nc_u32                Vop2   [309 294 294] [V1]      [B32 B32]       NONE;
    v_subrev_nc_u32             Vop2   [310 295 295] [V1]      [B32 B32]       NONE;
    v_lshlrev_b32               Vop2   [274 280 280] [V1]      [B32 B32]       NONE;
    v_lshrrev_b32               Vop2   [272 281 281] [V1]      [B32 B32]       NONE;
    v_ashrrev_i32               Vop2   [273 282 282] [V1]      [B32 B32]       NONE;
    v_add_nc_i32                Vop3   [668 806 806] [V1]      [B32 B32]       NONE;
    v_sub_nc_i32                Vop3   [669 805 805] [V1]      [B32 B32]       NONE;
    v_bcnt_u32_b32              Vop3   [651 798 798] [V1]      [B32 B32]       NONE;
    v_mbcnt_lo_u32_b32          Vop3   [652 799 799] [V1]      [B32 B32]       DIVERGENT;
    v_mbcnt_hi_u32_b32          Vop3   [653 800 800] [V1]      [B32 B32]       DIVERGENT;
    v_cndmask_b32               Vop2   [256 257 257] [V1]      [F32 F32 Mask]  NONE;
    v_add_co_u32                Vop3   [281 768 768] [V1 Mask] [B32 B32]       NONE;
    v_sub_co_u32                Vop3   [282 769 769] [V1 Mask] [B32 B32]       NONE;
    v_subrev_co_u32             Vop3   [283 770 770] [V1 Mask] [B32 B32]       NONE;
    v_add_co_ci_u32             Vop2   [284 288 288] [V1 Mask] [B32 B32 Mask]  COMMUTES;
    v_sub_co_ci_u32             Vop2   [285 289 289] [V1 Mask] [B32 B32 Mask]  NONE;
    v_subrev_co_ci_u32          Vop2   [286 290 290] [V1 Mask] [B32 B32 Mask]  NONE;
    v_mad_i32_i24               Vop3   [450 522 522] [V1]      [B32 B32 B32]   NONE;
    v_mad_u32_u24               Vop3   [451 523 523] [V1]      [B32 B32 B32]   NONE;
    v_bfe_u32                   Vop3   [456 528 528] [V1]      [B32 B32 B32]   NONE;
    v_bfe_i32                   Vop3   [457 529 529] [V1]      [B32 B32 B32]   NONE;
    v_bfi_b32                   Vop3   [458 530 530] [V1]      [B32 B32 B32]   NONE;
    v_alignbit_b32              Vop3   [462 534 534] [V1]      [B32 B32 Shift] NONE;
    v_perm_b32                  Vop3   [493 580 580] [V1]      [B32 B32 B32]   NONE;
    v_add3_u32                  Vop3   [511 597 597] [V1]      [B32 B32 B32]   NONE;
    v_xor3_b32                  Vop3   [ NO 576 576] [V1]      [B32 B32 B32]   NONE;
    v_or3_b32                   Vop3   [514 600 600] [V1]      [B32 B32 B32]   NONE;
    v_and_or_b32                Vop3   [513 599 599] [V1]      [B32 B32 B32]   NONE;
    v_lshl_add_u32              Vop3   [509 582 582] [V1]      [B32 B32 B32]   NONE;
    v_lshl_or_b32               Vop3   [512 598 598] [V1]      [B32 B32 B32]   NONE;
    v_add_lshl_u32              Vop3   [510 583 583] [V1]      [B32 B32 B32]   NONE;
    v_xad_u32                   Vop3   [499 581 581] [V1]      [B32 B32 B32]   NONE;
    v_min3_i32                  Vop3   [465 538 538] [V1]      [B32 B32 B32]   NONE;
    v_min3_u32                  Vop3   [466 539 539] [V1]      [B32 B32 B32]   NONE;
    v_max3_i32                  Vop3   [468 541 541] [V1]      [B32 B32 B32]   NONE;
    v_max3_u32                  Vop3   [469 542 542] [V1]      [B32 B32 B32]   NONE;
    v_sad_u32                   Vop3   [476 549 549] [V1]      [B32 B32 B32]   NONE;
    v_med3_i32                  Vop3   [471 544 544] [V1]      [B32 B32 B32]   NONE;
    v_med3_u32                  Vop3   [472 545 545] [V1]      [B32 B32 B32]   NONE;
    v_lshl_add_u64              Vop3   [520  NO  NO] [V2]      [B64 B32 B64]   NONE;
    v_mad_u64_u32               Vop3   [488 766 766] [V2 Mask] [B32 B32 B64]   EARLY_CLOBBER;
    v_mad_i64_i32               Vop3   [489 767 767] [V2 Mask] [B32 B32 B64]   EARLY_CLOBBER;
    v_lshlrev_b64               Vop3   [655 828 287] [V2]      [B32 B64]       NARROW_BUS;
    v_lshrrev_b64               Vop3   [656 829 829] [V2]      [B32 B64]       NARROW_BUS;
    v_ashrrev_i64               Vop3   [657 830 830] [V2]      [B32 B64]       NARROW_BUS;

    // Vector float arithmetic.
    v_add_f32                   Vop2   [257 259 259] [V1]      [F32 F32]       COMMUTES;
    v_mul_f32                   Vop2   [261 264 264] [V1]      [F32 F32]       COMMUTES;
    v_min_f32                   Vop2   [266 271 277] [V1]      [F32 F32]       COMMUTES;
    v_max_f32                   Vop2   [267 272 278] [V1]      [F32 F32]       COMMUTES;
    v_sub_f32                   Vop2   [258 260 260] [V1]      [F32 F32]       NONE;
    v_subrev_f32                Vop2   [259 261 261] [V1]      [F32 F32]       NONE;
    v_fmac_f32                  Vop2   [315 299 299] [V1]      [F32 F32 V1]    COMMUTES | TIED;
    v_fma_f32                   Vop3   [459 531 531] [V1]      [F32 F32 F32]   NONE;
    v_fmaak_f32                 Vop2   [280 301 301] [V1]      [B32 V1 Literal] SHORT_ONLY;
    v_fmamk_f32                 Vop2   [279 300 300] [V1]      [B32 Literal V1] SHORT_ONLY;
    v_min3_f32                  Vop3   [464 537 553] [V1]      [F32 F32 F32]   NONE;
    v_max3_f32                  Vop3   [467 540 554] [V1]      [F32 F32 F32]   NONE;
    v_div_fixup_f32             Vop3   [478 551 551] [V1]      [F32 F32 F32]   NONE;
    v_div_fmas_f32              Vop3   [482 567 567] [V1]      [F32 F32 F32]   READS_VCC;
    v_div_scale_f32             Vop3   [480 764 764] [V1 Mask] [B32 B32 B32]   NONE;
    v_trunc_f32                 Vop1   [348 417 417] [V1]      [F32]           NONE;
    v_ceil_f32                  Vop1   [349 418 418] [V1]      [F32]           NONE;
    v_rndne_f32                 Vop1   [350 419 419] [V1]      [F32]           NONE;
    v_floor_f32                 Vop1   [351 420 420] [V1]      [F32]           NONE;
    v_cvt_u32_f32               Vop1   [327 391 391] [V1]      [F32]           NONE;
    v_cvt_i32_f32               Vop1   [328 392 392] [V1]      [F32]           NONE;
    v_exp_f32                   Vop1   [352 421 421] [V1]      [F32]           TRANSCENDENTAL;
    v_log_f32                   Vop1   [353 423 423] [V1]      [F32]           TRANSCENDENTAL;
    v_rcp_f32                   Vop1   [354 426 426] [V1]      [F32]           TRANSCENDENTAL;
    v_rsq_f32                   Vop1   [356 430 430] [V1]      [F32]           TRANSCENDENTAL;
    v_sqrt_f32                  Vop1   [359 435 435] [V1]      [F32]           TRANSCENDENTAL;
    v_sin_f32                   Vop1   [361 437 437] [V1]      [F32]           TRANSCENDENTAL;
    v_cos_f32                   Vop1   [362 438 438] [V1]      [F32]           TRANSCENDENTAL;
    v_add_f64                   Vop3   [640 807 258] [V2]      [F64 F64]       COMMUTES;
    v_mul_f64                   Vop3   [641 808 262] [V2]      [F64 F64]       COMMUTES;
    v_min_f64                   Vop3   [642 809 269] [V2]      [F64 F64]       COMMUTES;
    v_max_f64                   Vop3   [643 810 270] [V2]      [F64 F64]       COMMUTES;
    v_fma_f64                   Vop3   [460 532 532] [V2]      [F64 F64 F64]   NONE;
    v_div_fixup_f64             Vop3   [479 552 552] [V2]      [F64 F64 F64]   NONE;
    v_div_fmas_f64              Vop3   [483 568 568] [V2]      [F64 F64 F64]   READS_VCC;
    v_div_scale_f64             Vop3   [481 765 765] [V2 Mask] [V2 V2 V2]      NONE;
    v_ldexp_f64                 Vop3   [644 811 811] [V2]      [F64 B32]       NONE;
    v_trunc_f64                 Vop1   [343 407 407] [V2]      [F64]           NONE;
    v_ceil_f64                  Vop1   [344 408 408] [V2]      [F64]           NONE;
    v_rndne_f64                 Vop1   [345 409 409] [V2]      [F64]           NONE;
    v_floor_f64                 Vop1   [346 410 410] [V2]      [F64]           NONE;
    v_rcp_f64                   Vop1   [357 431 431] [V2]      [F64]           TRANSCENDENTAL;
    v_rsq_f64                   Vop1   [358 433 433] [V2]      [F64]           TRANSCENDENTAL;
    v_cvt_f32_i32               Vop1   [325 389 389] [V1]      [B32]           NONE;
    v_cvt_f32_u32               Vop1   [326 390 390] [V1]      [B32]           NONE;
    v_cvt_f32_ubyte0            Vop1   [337 401 401] [V1]      [B32]           NONE;
    v_cvt_f32_ubyte1            Vop1   [338 402 402] [V1]      [B32]           NONE;
    v_cvt_f32_ubyte2            Vop1   [339 403 403] [V1]      [B32]           NONE;
    v_cvt_f32_ubyte3            Vop1   [340 404 404] [V1]      [B32]           NONE;
    v_cvt_f64_i32               Vop1   [324 388 388] [V2]      [B32]           NONE;
    v_cvt_f64_u32               Vop1   [342 406 406] [V2]      [B32]           NONE;
    v_cvt_i32_f64               Vop1   [323 387 387] [V1]      [F64]           NONE;
    v_cvt_u32_f64               Vop1   [341 405 405] [V1]      [F64]           NONE;
    v_cvt_f32_f64               Vop1   [335 399 399] [V1]      [F64]           NONE;
    v_cvt_f64_f32               Vop1   [336 400 400] [V2]      [F32]           NONE;
    v_cvt_f32_f16               Vop1   [331 395 395] [V1]      [Half]          LONG_ONLY;
    v_cvt_f16_f32               Vop1   [330 394 394] [Half]    [F32]           LONG_ONLY;
    // Two floats at once: see `Packed`.
    v_pk_add_f32                Vop3p  [ 50  NO  NO] [V2]      [Pair Pair]     NONE;
    v_pk_mul_f32                Vop3p  [ 49  NO  NO] [V2]      [Pair Pair]     NONE;
    v_pk_fma_f32                Vop3p  [ 48  NO  NO] [V2]      [Pair Pair Pair] NONE;
    v_pk_mov_b32                Vop3p  [ 51  NO  NO] [V2]      [Pair Pair]     NONE;

    // Two 16-bit floats in each register.
    v_pk_add_f16                Vop3p  [ 15  15  15] [V1]      [V1 V1]         NONE;
    v_pk_mul_f16                Vop3p  [ 16  16  16] [V1]      [V1 V1]         NONE;
    v_pk_fma_f16                Vop3p  [ 14  14  14] [V1]      [V1 V1 V1]      NONE;
    // Each source is an `f32` or either half of its register: see `Packed`.
    v_fma_mix_f32               Vop3p  [ 32  32  32] [V1]      [F32 F32 F32]   MIXED;

    // The products of two sources' four bytes, plus the third source.
    v_dot4_i32_i8               Vop3p  [ 40  NO  NO] [V1]      [B32 B32 B32]   DOT;
    v_dot4_i32_iu8              Vop3p  [ NO  22  22] [V1]      [B32 B32 B32]   DOT;
    v_dot4_u32_u8               Vop3p  [ 41  23  23] [V1]      [B32 B32 B32]   DOT;

    // A times B plus C, for the whole wave. The result is C, or else overlaps no source.
    v_wmma_f32_16x16x16_f16     Vop3p  [ NO  64  NO] [V8]      [V8 V8 Sum8]    MATRIX | CROSS_LANE | DIVERGENT;
    v_wmma_f32_16x16x16_bf16    Vop3p  [ NO  65  NO] [V8]      [V8 V8 Sum8]    MATRIX | CROSS_LANE | DIVERGENT;
    v_wmma_i32_16x16x16_iu8     Vop3p  [ NO  68  NO] [V8]      [V4 V4 Sum8]    MATRIX | CROSS_LANE | DIVERGENT;
    v_wmma_f32_16x16x16_f16_gfx12 Vop3p  [ NO  NO  64] [V8]      [V4 V4 Sum8]    MATRIX | CROSS_LANE | DIVERGENT;
    v_wmma_f32_16x16x16_bf16_gfx12 Vop3p  [ NO  NO  65] [V8]      [V4 V4 Sum8]    MATRIX | CROSS_LANE | DIVERGENT;
    v_wmma_i32_16x16x16_iu8_gfx12 Vop3p  [ NO  NO  68] [V8]      [V2 V2 Sum8]    MATRIX | CROSS_LANE | DIVERGENT;
    v_wmma_f32_16x16x16_fp8_fp8_gfx12 Vop3p  [ NO  NO  70] [V8]      [V2 V2 Sum8]    MATRIX | CROSS_LANE | DIVERGENT;
    v_wmma_f32_16x16x16_bf8_bf8_gfx12 Vop3p  [ NO  NO  73] [V8]      [V2 V2 Sum8]    MATRIX | CROSS_LANE | DIVERGENT;
    v_mfma_f32_16x16x16_f16     Vop3p  [ 77  NO  NO] [V4]      [V2 V2 Sum4]    MATRIX | CROSS_LANE | DIVERGENT;
    v_mfma_f32_16x16x16_bf16    Vop3p  [ 97  NO  NO] [V4]      [V2 V2 Sum4]    MATRIX | CROSS_LANE | DIVERGENT;
    v_mfma_i32_16x16x32_i8      Vop3p  [ 87  NO  NO] [V4]      [V2 V2 Sum4]    MATRIX | CROSS_LANE | DIVERGENT;
    v_mfma_f32_16x16x8_xf32     Vop3p  [ 62  NO  NO] [V4]      [V2 V2 Sum4]    MATRIX | CROSS_LANE | DIVERGENT | OWN_CHIP;
    v_mfma_f32_16x16x32_fp8_fp8 Vop3p  [115  NO  NO] [V4]      [V2 V2 Sum4]    MATRIX | CROSS_LANE | DIVERGENT | OWN_CHIP;
    v_mfma_f32_16x16x32_bf8_bf8 Vop3p  [112  NO  NO] [V4]      [V2 V2 Sum4]    MATRIX | CROSS_LANE | DIVERGENT | OWN_CHIP;

    // Vector comparisons. With `exec` as the result, each is its `v_cmpx` form.
    v_cmp_eq_u32                Vopc   [202  74  74] [Mask]    [B32 B32]       NONE;
    v_cmp_ne_u32                Vopc   [205  77  77] [Mask]    [B32 B32]       NONE;
    v_cmp_lt_u32                Vopc   [201  73  73] [Mask]    [B32 B32]       NONE;
    v_cmp_le_u32                Vopc   [203  75  75] [Mask]    [B32 B32]       NONE;
    v_cmp_gt_u32                Vopc   [204  76  76] [Mask]    [B32 B32]       NONE;
    v_cmp_ge_u32                Vopc   [206  78  78] [Mask]    [B32 B32]       NONE;
    v_cmp_lt_i32                Vopc   [193  65  65] [Mask]    [B32 B32]       NONE;
    v_cmp_le_i32                Vopc   [195  67  67] [Mask]    [B32 B32]       NONE;
    v_cmp_gt_i32                Vopc   [196  68  68] [Mask]    [B32 B32]       NONE;
    v_cmp_ge_i32                Vopc   [198  70  70] [Mask]    [B32 B32]       NONE;
    v_cmp_eq_f32                Vopc   [ 66  18  18] [Mask]    [F32 F32]       NONE;
    v_cmp_neq_f32               Vopc   [ 77  29  29] [Mask]    [F32 F32]       NONE;
    v_cmp_lt_f32                Vopc   [ 65  17  17] [Mask]    [F32 F32]       NONE;
    v_cmp_nlt_f32               Vopc   [ 78  30  30] [Mask]    [F32 F32]       NONE;
    v_cmp_le_f32                Vopc   [ 67  19  19] [Mask]    [F32 F32]       NONE;
    v_cmp_nle_f32               Vopc   [ 76  28  28] [Mask]    [F32 F32]       NONE;
    v_cmp_gt_f32                Vopc   [ 68  20  20] [Mask]    [F32 F32]       NONE;
    v_cmp_ngt_f32               Vopc   [ 75  27  27] [Mask]    [F32 F32]       NONE;
    v_cmp_ge_f32                Vopc   [ 70  22  22] [Mask]    [F32 F32]       NONE;
    v_cmp_nge_f32               Vopc   [ 73  25  25] [Mask]    [F32 F32]       NONE;
    v_cmp_class_f32             Vopc   [ 16 126 126] [Mask]    [F32 B32]       NONE;
    v_cmp_eq_u64                Vopc   [234  90  90] [Mask]    [B64 B64]       NONE;
    v_cmp_ne_u64                Vopc   [237  93  93] [Mask]    [B64 B64]       NONE;
    v_cmp_lt_u64                Vopc   [233  89  89] [Mask]    [B64 B64]       NONE;
    v_cmp_le_u64                Vopc   [235  91  91] [Mask]    [B64 B64]       NONE;
    v_cmp_gt_u64                Vopc   [236  92  92] [Mask]    [B64 B64]       NONE;
    v_cmp_ge_u64                Vopc   [238  94  94] [Mask]    [B64 B64]       NONE;
    v_cmp_lt_i64                Vopc   [225  81  81] [Mask]    [B64 B64]       NONE;
    v_cmp_le_i64                Vopc   [227  83  83] [Mask]    [B64 B64]       NONE;
    v_cmp_gt_i64                Vopc   [228  84  84] [Mask]    [B64 B64]       NONE;
    v_cmp_ge_i64                Vopc   [230  86  86] [Mask]    [B64 B64]       NONE;
    v_cmp_eq_f64                Vopc   [ 98  34  34] [Mask]    [F64 F64]       NONE;
    v_cmp_neq_f64               Vopc   [109  45  45] [Mask]    [F64 F64]       NONE;
    v_cmp_lt_f64                Vopc   [ 97  33  33] [Mask]    [F64 F64]       NONE;
    v_cmp_nlt_f64               Vopc   [110  46  46] [Mask]    [F64 F64]       NONE;
    v_cmp_le_f64                Vopc   [ 99  35  35] [Mask]    [F64 F64]       NONE;
    v_cmp_nle_f64               Vopc   [108  44  44] [Mask]    [F64 F64]       NONE;
    v_cmp_gt_f64                Vopc   [100  36  36] [Mask]    [F64 F64]       NONE;
    v_cmp_ngt_f64               Vopc   [107  43  43] [Mask]    [F64 F64]       NONE;
    v_cmp_ge_f64                Vopc   [102  38  38] [Mask]    [F64 F64]       NONE;
    v_cmp_nge_f64               Vopc   [105  41  41] [Mask]    [F64 F64]       NONE;
    v_cmp_class_f64             Vopc   [ 18 127 127] [Mask]    [F64 B32]       NONE;

    // Two instructions at once: see `Inst::dual`.
    v_dual                      Vopd   [ NO   0   0] [V1 V1]   []              NONE;

    // Across lanes.
    v_readfirstlane_b32         Vop1   [322 386 386] [S1]      [V1]            CROSS_LANE | UNIFORM | SHORT_ONLY;
    v_readlane_b32              Vop3   [649 864 864] [S1]      [V1 Lane]       CROSS_LANE | UNIFORM;
    v_writelane_b32             Vop3   [650 865 865] [V1]      [Lane Lane]     CROSS_LANE | DIVERGENT;
    v_permlanex16_b32           Vop3   [ NO 604 604] [V1]      [V1 U32 U32]    CROSS_LANE | DIVERGENT;
    v_permlane16_b32            Vop3   [ NO 603 603] [V1]      [V1 U32 U32]    CROSS_LANE | DIVERGENT;
    ds_swizzle_b32              Ds     [ 61  53  53] [V1]      [V1]            CROSS_LANE | DIVERGENT;
    ds_bpermute_b32             Ds     [ 63 179 179] [V1]      [V1 V1]         CROSS_LANE | DIVERGENT;

    // Scalar memory: base, then an optional offset register.
    s_load_b32                  Smem   [  0   0   0] [S1]      [S2 S1]         LOADS;
    s_load_b64                  Smem   [  1   1   1] [S2]      [S2 S1]         LOADS;
    s_load_b128                 Smem   [  2   2   2] [S4]      [S2 S1]         LOADS;
    s_load_b256                 Smem   [  3   3   3] [S8]      [S2 S1]         LOADS;
    s_load_u8                   Smem   [ NO  NO   9] [S1]      [S2 S1]         LOADS;
    s_load_i8                   Smem   [ NO  NO   8] [S1]      [S2 S1]         LOADS;
    s_load_u16                  Smem   [ NO  NO  11] [S1]      [S2 S1]         LOADS;
    s_load_i16                  Smem   [ NO  NO  10] [S1]      [S2 S1]         LOADS;
    s_buffer_load_b32           Smem   [  8   8  16] [S1]      [S4 S1]         LOADS;
    s_buffer_load_b64           Smem   [  9   9  17] [S2]      [S4 S1]         LOADS;
    s_buffer_load_b128          Smem   [ 10  10  18] [S4]      [S4 S1]         LOADS;

    // Shared memory: address, then data.
    ds_load_u8                  Ds     [ 58  58  58] [V1]      [V1]            LOADS;
    ds_load_i8                  Ds     [ 57  57  57] [V1]      [V1]            LOADS;
    ds_load_u16                 Ds     [ 60  60  60] [V1]      [V1]            LOADS;
    // gfx942 has it too, but with ECC on it clears the other half.
    ds_load_u16_d16_hi          Ds     [ NO 167 167] [V1]      [V1 V1]         LOADS | TIED;
    ds_load_i16                 Ds     [ 59  59  59] [V1]      [V1]            LOADS;
    ds_load_b32                 Ds     [ 54  54  54] [V1]      [V1]            LOADS;
    ds_load_b64                 Ds     [118 118 118] [V2]      [V1]            LOADS;
    ds_load_b128                Ds     [255 255 255] [V4]      [V1]            LOADS;
    ds_load_2addr_b32           Ds     [ 55  55  55] [V2]      [V1]            LOADS | TWO_OFFSETS;
    ds_load_2addr_stride64_b32  Ds     [ 56  56  56] [V2]      [V1]            LOADS | TWO_OFFSETS;
    ds_load_2addr_b64           Ds     [119 119 119] [V4]      [V1]            LOADS | TWO_OFFSETS;
    ds_load_2addr_stride64_b64  Ds     [120 120 120] [V4]      [V1]            LOADS | TWO_OFFSETS;
    ds_store_b8                 Ds     [ 30  30  30] []        [V1 V1]         STORES;
    ds_store_b16                Ds     [ 31  31  31] []        [V1 V1]         STORES;
    ds_store_b32                Ds     [ 13  13  13] []        [V1 V1]         STORES;
    ds_store_b64                Ds     [ 77  77  77] []        [V1 V2]         STORES;
    ds_store_b128               Ds     [223 223 223] []        [V1 V4]         STORES;
    ds_store_2addr_b32          Ds     [ 14  14  14] []        [V1 V1 V1]      STORES | TWO_OFFSETS;
    ds_store_2addr_stride64_b32 Ds     [ 15  15  15] []        [V1 V1 V1]      STORES | TWO_OFFSETS;
    ds_store_2addr_b64          Ds     [ 78  78  78] []        [V1 V2 V2]      STORES | TWO_OFFSETS;
    ds_store_2addr_stride64_b64 Ds     [ 79  79  79] []        [V1 V2 V2]      STORES | TWO_OFFSETS;
    ds_add_u32                  Ds     [  0   0   0] []        [V1 V1]         LOADS | STORES;
    ds_min_i32                  Ds     [  5   5   5] []        [V1 V1]         LOADS | STORES;
    ds_max_i32                  Ds     [  6   6   6] []        [V1 V1]         LOADS | STORES;
    ds_min_u32                  Ds     [  7   7   7] []        [V1 V1]         LOADS | STORES;
    ds_max_u32                  Ds     [  8   8   8] []        [V1 V1]         LOADS | STORES;
    ds_and_b32                  Ds     [  9   9   9] []        [V1 V1]         LOADS | STORES;
    ds_or_b32                   Ds     [ 10  10  10] []        [V1 V1]         LOADS | STORES;
    ds_xor_b32                  Ds     [ 11  11  11] []        [V1 V1]         LOADS | STORES;
    ds_add_f32                  Ds     [ 21  21  21] []        [V1 V1]         LOADS | STORES;
    ds_inc_u32                  Ds     [  3   3   3] []        [V1 V1]         LOADS | STORES;
    ds_dec_u32                  Ds     [  4   4   4] []        [V1 V1]         LOADS | STORES;
    ds_add_rtn_u32              Ds     [ 32  32  32] [V1]      [V1 V1]         LOADS | STORES;
    ds_min_rtn_i32              Ds     [ 37  37  37] [V1]      [V1 V1]         LOADS | STORES;
    ds_max_rtn_i32              Ds     [ 38  38  38] [V1]      [V1 V1]         LOADS | STORES;
    ds_min_rtn_u32              Ds     [ 39  39  39] [V1]      [V1 V1]         LOADS | STORES;
    ds_max_rtn_u32              Ds     [ 40  40  40] [V1]      [V1 V1]         LOADS | STORES;
    ds_and_rtn_b32              Ds     [ 41  41  41] [V1]      [V1 V1]         LOADS | STORES;
    ds_or_rtn_b32               Ds     [ 42  42  42] [V1]      [V1 V1]         LOADS | STORES;
    ds_xor_rtn_b32              Ds     [ 43  43  43] [V1]      [V1 V1]         LOADS | STORES;
    ds_add_rtn_f32              Ds     [ 53 121 121] [V1]      [V1 V1]         LOADS | STORES;
    ds_inc_rtn_u32              Ds     [ 35  35  35] [V1]      [V1 V1]         LOADS | STORES;
    ds_dec_rtn_u32              Ds     [ 36  36  36] [V1]      [V1 V1]         LOADS | STORES;
    ds_storexchg_rtn_b32        Ds     [ 45  45  45] [V1]      [V1 V1]         LOADS | STORES;
    ds_cmpstore_rtn_b32         Ds     [ 48  48  48] [V1]      [V1 V1 V1]      LOADS | STORES;
    ds_add_u64                  Ds     [ 64  64  64] []        [V1 V2]         LOADS | STORES;
    ds_add_f64                  Ds     [ 92  NO  NO] []        [V1 V2]         LOADS | STORES;
    ds_min_i64                  Ds     [ 69  69  69] []        [V1 V2]         LOADS | STORES;
    ds_max_i64                  Ds     [ 70  70  70] []        [V1 V2]         LOADS | STORES;
    ds_min_u64                  Ds     [ 71  71  71] []        [V1 V2]         LOADS | STORES;
    ds_max_u64                  Ds     [ 72  72  72] []        [V1 V2]         LOADS | STORES;
    ds_and_b64                  Ds     [ 73  73  73] []        [V1 V2]         LOADS | STORES;
    ds_or_b64                   Ds     [ 74  74  74] []        [V1 V2]         LOADS | STORES;
    ds_xor_b64                  Ds     [ 75  75  75] []        [V1 V2]         LOADS | STORES;
    ds_add_rtn_u64              Ds     [ 96  96  96] [V2]      [V1 V2]         LOADS | STORES;
    ds_add_rtn_f64              Ds     [124  NO  NO] [V2]      [V1 V2]         LOADS | STORES;
    ds_min_rtn_i64              Ds     [101 101 101] [V2]      [V1 V2]         LOADS | STORES;
    ds_max_rtn_i64              Ds     [102 102 102] [V2]      [V1 V2]         LOADS | STORES;
    ds_min_rtn_u64              Ds     [103 103 103] [V2]      [V1 V2]         LOADS | STORES;
    ds_max_rtn_u64              Ds     [104 104 104] [V2]      [V1 V2]         LOADS | STORES;
    ds_and_rtn_b64              Ds     [105 105 105] [V2]      [V1 V2]         LOADS | STORES;
    ds_or_rtn_b64               Ds     [106 106 106] [V2]      [V1 V2]         LOADS | STORES;
    ds_xor_rtn_b64              Ds     [107 107 107] [V2]      [V1 V2]         LOADS | STORES;
    ds_storexchg_rtn_b64        Ds     [109 109 109] [V2]      [V1 V2]         LOADS | STORES;
    ds_cmpstore_rtn_b64         Ds     [112 112 112] [V2]      [V1 V2 V2]      LOADS | STORES;

    // Flat, global and scratch memory (`mem` stands for the segment): vector address, scalar
    // base, then data. An atomic may go without its result.
    mem_load_u8                 Flat   [ 16  16  16] [V1]      [Addr Base]     LOADS;
    mem_load_i8                 Flat   [ 17  17  17] [V1]      [Addr Base]     LOADS;
    mem_load_u16                Flat   [ 18  18  18] [V1]      [Addr Base]     LOADS;
    mem_load_i16                Flat   [ 19  19  19] [V1]      [Addr Base]     LOADS;
    mem_load_b32                Flat   [ 20  20  20] [V1]      [Addr Base]     LOADS;
    mem_load_b64                Flat   [ 21  21  21] [V2]      [Addr Base]     LOADS;
    mem_load_b96                Flat   [ 22  22  22] [V3]      [Addr Base]     LOADS;
    mem_load_b128               Flat   [ 23  23  23] [V4]      [Addr Base]     LOADS;
    mem_store_b8                Flat   [ 24  24  24] []        [Addr Base V1]  STORES;
    mem_store_b16               Flat   [ 26  25  25] []        [Addr Base V1]  STORES;
    mem_store_b32               Flat   [ 28  26  26] []        [Addr Base V1]  STORES;
    mem_store_b64               Flat   [ 29  27  27] []        [Addr Base V2]  STORES;
    mem_store_b96               Flat   [ 30  28  28] []        [Addr Base V3]  STORES;
    mem_store_b128              Flat   [ 31  29  29] []        [Addr Base V4]  STORES;
    mem_atomic_swap_b32         Flat   [ 64  51  51] [V1]      [Addr Base V1]  LOADS | STORES;
    mem_atomic_add_u32          Flat   [ 66  53  53] [V1]      [Addr Base V1]  LOADS | STORES;
    mem_atomic_min_i32          Flat   [ 68  56  56] [V1]      [Addr Base V1]  LOADS | STORES;
    mem_atomic_max_i32          Flat   [ 70  58  58] [V1]      [Addr Base V1]  LOADS | STORES;
    mem_atomic_min_u32          Flat   [ 69  57  57] [V1]      [Addr Base V1]  LOADS | STORES;
    mem_atomic_max_u32          Flat   [ 71  59  59] [V1]      [Addr Base V1]  LOADS | STORES;
    mem_atomic_and_b32          Flat   [ 72  60  60] [V1]      [Addr Base V1]  LOADS | STORES;
    mem_atomic_or_b32           Flat   [ 73  61  61] [V1]      [Addr Base V1]  LOADS | STORES;
    mem_atomic_xor_b32          Flat   [ 74  62  62] [V1]      [Addr Base V1]  LOADS | STORES;
    mem_atomic_add_f32          Flat   [ 77  86  86] [V1]      [Addr Base V1]  LOADS | STORES;
    mem_atomic_inc_u32          Flat   [ 75  63  63] [V1]      [Addr Base V1]  LOADS | STORES;
    mem_atomic_dec_u32          Flat   [ 76  64  64] [V1]      [Addr Base V1]  LOADS | STORES;
    mem_atomic_cmpswap_b32      Flat   [ 65  52  52] [V1]      [Addr Base V2]  LOADS | STORES;
    mem_atomic_swap_b64         Flat   [ 96  65  65] [V2]      [Addr Base V2]  LOADS | STORES;
    mem_atomic_add_u64          Flat   [ 98  67  67] [V2]      [Addr Base V2]  LOADS | STORES;
    mem_atomic_add_f64          Flat   [ 79  NO  NO] [V2]      [Addr Base V2]  LOADS | STORES;
    mem_atomic_min_i64          Flat   [100  69  69] [V2]      [Addr Base V2]  LOADS | STORES;
    mem_atomic_max_i64          Flat   [102  71  71] [V2]      [Addr Base V2]  LOADS | STORES;
    mem_atomic_min_u64          Flat   [101  70  70] [V2]      [Addr Base V2]  LOADS | STORES;
    mem_atomic_max_u64          Flat   [103  72  72] [V2]      [Addr Base V2]  LOADS | STORES;
    mem_atomic_and_b64          Flat   [104  73  73] [V2]      [Addr Base V2]  LOADS | STORES;
    mem_atomic_or_b64           Flat   [105  74  74] [V2]      [Addr Base V2]  LOADS | STORES;
    mem_atomic_xor_b64          Flat   [106  75  75] [V2]      [Addr Base V2]  LOADS | STORES;
    mem_atomic_cmpswap_b64      Flat   [ 97  66  66] [V2]      [Addr Base V4]  LOADS | STORES;

    // Buffers: index and offset (see `Access::indexed`), descriptor, scalar offset, then data. An
    // atomic may go without its result, which otherwise replaces the start of the data.
    buffer_load_u8              Mubuf  [ 16  16  16] [V1]      [Addr S4 S1]    LOADS;
    buffer_load_i8              Mubuf  [ 17  17  17] [V1]      [Addr S4 S1]    LOADS;
    buffer_load_u16             Mubuf  [ 18  18  18] [V1]      [Addr S4 S1]    LOADS;
    buffer_load_i16             Mubuf  [ 19  19  19] [V1]      [Addr S4 S1]    LOADS;
    buffer_load_b32             Mubuf  [ 20  20  20] [V1]      [Addr S4 S1]    LOADS;
    buffer_load_b64             Mubuf  [ 21  21  21] [V2]      [Addr S4 S1]    LOADS;
    buffer_load_b96             Mubuf  [ 22  22  22] [V3]      [Addr S4 S1]    LOADS;
    buffer_load_b128            Mubuf  [ 23  23  23] [V4]      [Addr S4 S1]    LOADS;
    buffer_store_b8             Mubuf  [ 24  24  24] []        [Addr S4 S1 V1] STORES;
    buffer_store_b16            Mubuf  [ 26  25  25] []        [Addr S4 S1 V1] STORES;
    buffer_store_b32            Mubuf  [ 28  26  26] []        [Addr S4 S1 V1] STORES;
    buffer_store_b64            Mubuf  [ 29  27  27] []        [Addr S4 S1 V2] STORES;
    buffer_store_b96            Mubuf  [ 30  28  28] []        [Addr S4 S1 V3] STORES;
    buffer_store_b128           Mubuf  [ 31  29  29] []        [Addr S4 S1 V4] STORES;
    buffer_atomic_swap_b32      Mubuf  [ 64  51  51] [V1]      [Addr S4 S1 V1] LOADS | STORES | TIED;
    buffer_atomic_add_u32       Mubuf  [ 66  53  53] [V1]      [Addr S4 S1 V1] LOADS | STORES | TIED;
    buffer_atomic_min_i32       Mubuf  [ 68  56  56] [V1]      [Addr S4 S1 V1] LOADS | STORES | TIED;
    buffer_atomic_max_i32       Mubuf  [ 70  58  58] [V1]      [Addr S4 S1 V1] LOADS | STORES | TIED;
    buffer_atomic_min_u32       Mubuf  [ 69  57  57] [V1]      [Addr S4 S1 V1] LOADS | STORES | TIED;
    buffer_atomic_max_u32       Mubuf  [ 71  59  59] [V1]      [Addr S4 S1 V1] LOADS | STORES | TIED;
    buffer_atomic_and_b32       Mubuf  [ 72  60  60] [V1]      [Addr S4 S1 V1] LOADS | STORES | TIED;
    buffer_atomic_or_b32        Mubuf  [ 73  61  61] [V1]      [Addr S4 S1 V1] LOADS | STORES | TIED;
    buffer_atomic_xor_b32       Mubuf  [ 74  62  62] [V1]      [Addr S4 S1 V1] LOADS | STORES | TIED;
    buffer_atomic_add_f32       Mubuf  [ 77  86  86] [V1]      [Addr S4 S1 V1] LOADS | STORES | TIED;
    buffer_atomic_inc_u32       Mubuf  [ 75  63  63] [V1]      [Addr S4 S1 V1] LOADS | STORES | TIED;
    buffer_atomic_dec_u32       Mubuf  [ 76  64  64] [V1]      [Addr S4 S1 V1] LOADS | STORES | TIED;
    buffer_atomic_cmpswap_b32   Mubuf  [ 65  52  52] [V1]      [Addr S4 S1 V2] LOADS | STORES | TIED;
    buffer_atomic_swap_b64      Mubuf  [ 96  65  65] [V2]      [Addr S4 S1 V2] LOADS | STORES | TIED;
    buffer_atomic_add_u64       Mubuf  [ 98  67  67] [V2]      [Addr S4 S1 V2] LOADS | STORES | TIED;
    buffer_atomic_add_f64       Mubuf  [ 79  NO  NO] [V2]      [Addr S4 S1 V2] LOADS | STORES | TIED;
    buffer_atomic_min_i64       Mubuf  [100  69  69] [V2]      [Addr S4 S1 V2] LOADS | STORES | TIED;
    buffer_atomic_max_i64       Mubuf  [102  71  71] [V2]      [Addr S4 S1 V2] LOADS | STORES | TIED;
    buffer_atomic_min_u64       Mubuf  [101  70  70] [V2]      [Addr S4 S1 V2] LOADS | STORES | TIED;
    buffer_atomic_max_u64       Mubuf  [103  72  72] [V2]      [Addr S4 S1 V2] LOADS | STORES | TIED;
    buffer_atomic_and_b64       Mubuf  [104  73  73] [V2]      [Addr S4 S1 V2] LOADS | STORES | TIED;
    buffer_atomic_or_b64        Mubuf  [105  74  74] [V2]      [Addr S4 S1 V2] LOADS | STORES | TIED;
    buffer_atomic_xor_b64       Mubuf  [106  75  75] [V2]      [Addr S4 S1 V2] LOADS | STORES | TIED;
    buffer_atomic_cmpswap_b64   Mubuf  [ 97  66  66] [V2]      [Addr S4 S1 V4] LOADS | STORES | TIED;
    buffer_load_format_x        Mubuf  [  0   0   0] [V1]      [Addr S4 S1]    LOADS;
    buffer_load_format_xy       Mubuf  [  1   1   1] [V2]      [Addr S4 S1]    LOADS;
    buffer_load_format_xyz      Mubuf  [  2   2   2] [V3]      [Addr S4 S1]    LOADS;
    buffer_load_format_xyzw     Mubuf  [  3   3   3] [V4]      [Addr S4 S1]    LOADS;
    buffer_store_format_x       Mubuf  [  4   4   4] []        [Addr S4 S1 V1] STORES;
    buffer_store_format_xy      Mubuf  [  5   5   5] []        [Addr S4 S1 V2] STORES;
    buffer_store_format_xyz     Mubuf  [  6   6   6] []        [Addr S4 S1 V3] STORES;
    buffer_store_format_xyzw    Mubuf  [  7   7   7] []        [Addr S4 S1 V4] STORES;

    // Images. The immediate has the channels and the dimension: see `Inst::with_image`.
    image_sample_l              Mimg   [ NO  29  29] [Vn]      [Vn S8 S4]      LOADS;
    image_sample_lz             Mimg   [ NO  31  31] [Vn]      [Vn S8 S4]      LOADS;
    image_store                 Mimg   [ NO   6   6] []        [V4 Vn S8]      STORES;
}
