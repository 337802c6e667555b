//! The instruction set: the opcode table, and each instruction as bytes and as text.

mod buffer;
mod encode;
mod fields;
mod names;
mod operands;
mod print;
#[cfg(test)]
pub mod random;
mod table;
#[cfg(test)]
mod tests;

pub use encode::encode;
pub use fields::{Access, Dpp, Field, Lanes, Packed, WaitCounts};
pub use operands::{Form, TURN, form, inline_code, is_encodable, is_legal, short_format};
pub use print::Text;
pub use table::Op;

use crate::mir::File;
use crate::target::Family;

/// One row of the opcode table.
pub struct Row {
    pub name: &'static str,
    pub format: Format,
    codes: [u16; 3],
    pub defs: &'static [Kind],
    pub srcs: &'static [Kind],
    pub flags: Flags,
}

/// An instruction's encoding. For a vector one, it is the shortest that all families have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Pseudo,
    Sop1,
    Sop2,
    Sopc,
    Sopk,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    Vopd,
    Ds,
    Flat,
    Mubuf,
    Mimg,
}

/// What an operand may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Any register or constant.
    B32,
    B64,
    /// The same, with the `neg` and `abs` modifiers.
    F32,
    F64,
    /// Two floats: any pair of registers, or the same inline constant twice.
    Pair,
    /// A constant that always follows the instruction.
    Literal,
    /// A scalar register or a constant.
    U32,
    U64,
    /// A scalar register or a constant below 64, such as a lane's number.
    Lane,
    /// Any register or an inline constant, as a count of bits.
    Shift,
    /// The low half of a vector register.
    Half,
    /// A scalar register with a bit for each lane.
    Mask,
    /// So many vector registers.
    V1,
    V2,
    V3,
    V4,
    V8,
    /// The addend of a matrix product: so many vector registers, or the constant 0.
    Sum4,
    Sum8,
    /// As many as the immediate calls for, and at most four.
    Vn,
    /// So many scalar registers.
    S1,
    S2,
    S4,
    S8,
    /// The vector and the scalar part of an address; their sizes depend on the segment.
    Addr,
    Base,
}

impl Kind {
    /// The size in dwords, which for a mask is `mask`.
    pub fn size(self, mask: u8) -> u8 {
        use Kind::*;
        match self {
            B32 | F32 | U32 | Lane | Shift | Half | Literal | V1 | S1 => 1,
            B64 | F64 | U64 | Pair | V2 | S2 | Addr | Base => 2,
            V3 => 3,
            V4 | Vn | Sum4 | S4 => 4,
            V8 | Sum8 | S8 => 8,
            Mask => mask,
        }
    }

    /// The register file, if only one will do.
    pub fn file(self) -> Option<File> {
        use Kind::*;
        match self {
            B32 | B64 | F32 | F64 | Pair | Shift => None,
            V1 | V2 | V3 | V4 | V8 | Vn | Sum4 | Sum8 | Half | Addr => Some(File::Vector),
            U32 | U64 | Lane | Mask | Literal | S1 | S2 | S4 | S8 | Base => Some(File::Scalar),
        }
    }
}

/// The effects and peculiarities of an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flags(u32);

impl Flags {
    pub const NONE: Flags = Flags(0);
    pub const SETS_SCC: Flags = Flags(1);
    pub const READS_SCC: Flags = Flags(1 << 1);
    pub const READS_VCC: Flags = Flags(1 << 2);
    pub const SETS_EXEC: Flags = Flags(1 << 3);
    pub const LOADS: Flags = Flags(1 << 4);
    pub const STORES: Flags = Flags(1 << 5);
    /// Is never removed, and nothing moves across it.
    pub const ORDERED: Flags = Flags(1 << 6);
    pub const BRANCH: Flags = Flags(1 << 7);
    /// The next instruction does not follow it.
    pub const ENDS: Flags = Flags(1 << 8);
    /// The first two sources may change places.
    pub const COMMUTES: Flags = Flags(1 << 9);
    /// One lane's result depends on other lanes.
    pub const CROSS_LANE: Flags = Flags(1 << 10);
    pub const TRANSCENDENTAL: Flags = Flags(1 << 11);
    /// The result may share no register with a source, on chips that forward it too early.
    pub const EARLY_CLOBBER: Flags = Flags(1 << 12);
    /// The last source starts with the result's registers, and only one of them is encoded.
    pub const TIED: Flags = Flags(1 << 13);
    /// Reads at most one scalar register or literal.
    pub const NARROW_BUS: Flags = Flags(1 << 14);
    /// Has no VOP3 or DPP form.
    pub const SHORT_ONLY: Flags = Flags(1 << 15);
    /// Has a 16-bit immediate.
    pub const IMMEDIATE: Flags = Flags(1 << 16);
    /// The offset is two bytes, each counting elements.
    pub const TWO_OFFSETS: Flags = Flags(1 << 17);
    /// Is always encoded as VOP3, since its short form reaches only half of the registers.
    pub const LONG_ONLY: Flags = Flags(1 << 18);
    /// Lanes get different results whatever the operands.
    pub const DIVERGENT: Flags = Flags(1 << 19);
    /// Lanes get the same result whatever the operands.
    pub const UNIFORM: Flags = Flags(1 << 20);
    /// Float arithmetic on the scalar unit, which takes longer than the rest.
    pub const SCALAR_FLOAT: Flags = Flags(1 << 21);
    pub const MATRIX: Flags = Flags(1 << 22);
    /// A relative of the chip lacks it, or gives it another meaning.
    pub const OWN_CHIP: Flags = Flags(1 << 23);
    /// A dot product within each lane.
    pub const DOT: Flags = Flags(1 << 24);
    /// Encoded as a packed instruction, but each source is one float, of 32 bits or of 16.
    pub const MIXED: Flags = Flags(1 << 25);
}

impl std::ops::BitOr for Flags {
    type Output = Flags;

    fn bitor(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }
}

/// Defines a method that leads from either opcode of a pair to the other.
macro_rules! pairs {
    ($(#[$doc:meta])* $vis:vis fn $name:ident { $($a:ident $b:ident,)* }) => {
        impl Op {
            $(#[$doc])*
            $vis fn $name(self) -> Option<Op> {
                match self {
                    $(Op::$a => Some(Op::$b), Op::$b => Some(Op::$a),)*
                    _ => None,
                }
            }
        }
    };
}

pairs! {
    /// The comparison or branch that holds exactly when this one does not.
    pub fn opposite {
        s_cbranch_scc0 s_cbranch_scc1,
        s_cbranch_vccz s_cbranch_vccnz,
        s_cbranch_execz s_cbranch_execnz,
        v_cmp_eq_u32 v_cmp_ne_u32,
        v_cmp_lt_u32 v_cmp_ge_u32,
        v_cmp_le_u32 v_cmp_gt_u32,
        v_cmp_lt_i32 v_cmp_ge_i32,
        v_cmp_le_i32 v_cmp_gt_i32,
        v_cmp_eq_u64 v_cmp_ne_u64,
        v_cmp_lt_u64 v_cmp_ge_u64,
        v_cmp_le_u64 v_cmp_gt_u64,
        v_cmp_lt_i64 v_cmp_ge_i64,
        v_cmp_le_i64 v_cmp_gt_i64,
        v_cmp_eq_f32 v_cmp_neq_f32,
        v_cmp_lt_f32 v_cmp_nlt_f32,
        v_cmp_le_f32 v_cmp_nle_f32,
        v_cmp_gt_f32 v_cmp_ngt_f32,
        v_cmp_ge_f32 v_cmp_nge_f32,
        v_cmp_eq_f64 v_cmp_neq_f64,
        v_cmp_lt_f64 v_cmp_nlt_f64,
        v_cmp_le_f64 v_cmp_nle_f64,
        v_cmp_gt_f64 v_cmp_ngt_f64,
        v_cmp_ge_f64 v_cmp_nge_f64,
    }
}

pairs! {
    /// Another opcode that gives the same result from the first two sources exchanged.
    fn reversed {
        v_sub_nc_u32 v_subrev_nc_u32,
        v_sub_f32 v_subrev_f32,
        v_sub_co_u32 v_subrev_co_u32,
        v_sub_co_ci_u32 v_subrev_co_ci_u32,
        v_cmp_nlt_f32 v_cmp_ngt_f32,
        v_cmp_nle_f32 v_cmp_nge_f32,
        v_cmp_lt_u64 v_cmp_gt_u64,
        v_cmp_le_u64 v_cmp_ge_u64,
        v_cmp_lt_i64 v_cmp_gt_i64,
        v_cmp_le_i64 v_cmp_ge_i64,
        v_cmp_lt_u32 v_cmp_gt_u32,
        v_cmp_le_u32 v_cmp_ge_u32,
        v_cmp_lt_i32 v_cmp_gt_i32,
        v_cmp_le_i32 v_cmp_ge_i32,
        v_cmp_lt_f32 v_cmp_gt_f32,
        v_cmp_le_f32 v_cmp_ge_f32,
    }
}

impl Op {
    /// Its number in a `v_dual`, if it can be half of one.
    pub fn dual_code(self) -> Option<u32> {
        use Op::*;
        Some(match self {
            v_fmac_f32 => 0,
            v_fmaak_f32 => 1,
            v_mul_f32 => 3,
            v_add_f32 => 4,
            v_sub_f32 => 5,
            v_subrev_f32 => 6,
            v_mov_b32 => 8,
            v_max_f32 => 10,
            v_min_f32 => 11,
            v_add_nc_u32 => 16,
            v_lshlrev_b32 => 17,
            v_and_b32 => 18,
            _ => return None,
        })
    }

    /// Whether it can be the first half of a `v_dual`, whose opcode field is the narrower.
    pub fn can_lead_dual(self) -> bool {
        self.dual_code().is_some_and(|code| code < 16)
    }

    pub fn row(self) -> &'static Row {
        &table::ROWS[self as usize]
    }

    /// Whether it has any of `flags`.
    pub fn has(self, flags: Flags) -> bool {
        self.row().flags.0 & flags.0 != 0
    }

    pub fn is_valu(self) -> bool {
        use Format::*;
        matches!(self.row().format, Vop1 | Vop2 | Vopc | Vop3 | Vop3p | Vopd)
    }

    /// Whether it goes through the vector caches.
    pub fn is_vmem(self) -> bool {
        matches!(
            self.row().format,
            Format::Flat | Format::Mubuf | Format::Mimg
        )
    }

    pub fn is_salu(self) -> bool {
        matches!(
            self.row().format,
            Format::Sop1 | Format::Sop2 | Format::Sopc
        )
    }

    /// gfx9's compare-and-swap in shared memory takes the expected value before the new one.
    fn swaps_data(self, family: Family) -> bool {
        family == Family::Gfx9 && matches!(self, Op::ds_cmpstore_rtn_b32 | Op::ds_cmpstore_rtn_b64)
    }

    /// The opcode that gives the same result from the first two sources exchanged.
    pub fn mirror(self) -> Option<Op> {
        use Op::*;
        match self {
            v_add_co_u32 | v_cmp_eq_f32 | v_cmp_neq_f32 | v_cmp_eq_u64 | v_cmp_ne_u64
            | v_cmp_eq_u32 | v_cmp_ne_u32 => Some(self),
            _ if self.has(Flags::COMMUTES) => Some(self),
            _ => self.reversed(),
        }
    }
}
