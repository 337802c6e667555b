//! Atomic updates, in every space and through buffer descriptors.

use super::{Selector, Val};
use crate::isa::{self, Op::*};
use crate::mir::{File, Operand};
use isowave_ir::lean::*;
use isowave_ir::{self as ir, Op, Type};

/// The operation and its size in dwords; then its opcodes for shared memory without and with a
/// result, for the other spaces, and for buffers.
#[rustfmt::skip]
const UPDATES: &[(Op, u8, [isa::Op; 4])] = &[
    (Op::AtomicSwap, 1, [ds_storexchg_rtn_b32, ds_storexchg_rtn_b32, mem_atomic_swap_b32, buffer_atomic_swap_b32]),
    (Op::AtomicSwap, 2, [ds_storexchg_rtn_b64, ds_storexchg_rtn_b64, mem_atomic_swap_b64, buffer_atomic_swap_b64]),
    (Op::AtomicCas,  1, [ds_cmpstore_rtn_b32, ds_cmpstore_rtn_b32, mem_atomic_cmpswap_b32, buffer_atomic_cmpswap_b32]),
    (Op::AtomicCas,  2, [ds_cmpstore_rtn_b64, ds_cmpstore_rtn_b64, mem_atomic_cmpswap_b64, buffer_atomic_cmpswap_b64]),
    (Op::AtomicAdd,  1, [ds_add_u32, ds_add_rtn_u32, mem_atomic_add_u32, buffer_atomic_add_u32]),
    (Op::AtomicAdd,  2, [ds_add_u64, ds_add_rtn_u64, mem_atomic_add_u64, buffer_atomic_add_u64]),
    (Op::AtomicAnd,  1, [ds_and_b32, ds_and_rtn_b32, mem_atomic_and_b32, buffer_atomic_and_b32]),
    (Op::AtomicAnd,  2, [ds_and_b64, ds_and_rtn_b64, mem_atomic_and_b64, buffer_atomic_and_b64]),
    (Op::AtomicOr,   1, [ds_or_b32,  ds_or_rtn_b32,  mem_atomic_or_b32,  buffer_atomic_or_b32]),
    (Op::AtomicOr,   2, [ds_or_b64,  ds_or_rtn_b64,  mem_atomic_or_b64,  buffer_atomic_or_b64]),
    (Op::AtomicXor,  1, [ds_xor_b32, ds_xor_rtn_b32, mem_atomic_xor_b32, buffer_atomic_xor_b32]),
    (Op::AtomicXor,  2, [ds_xor_b64, ds_xor_rtn_b64, mem_atomic_xor_b64, buffer_atomic_xor_b64]),
    (Op::AtomicMinU, 1, [ds_min_u32, ds_min_rtn_u32, mem_atomic_min_u32, buffer_atomic_min_u32]),
    (Op::AtomicMinU, 2, [ds_min_u64, ds_min_rtn_u64, mem_atomic_min_u64, buffer_atomic_min_u64]),
    (Op::AtomicMinS, 1, [ds_min_i32, ds_min_rtn_i32, mem_atomic_min_i32, buffer_atomic_min_i32]),
    (Op::AtomicMinS, 2, [ds_min_i64, ds_min_rtn_i64, mem_atomic_min_i64, buffer_atomic_min_i64]),
    (Op::AtomicMaxU, 1, [ds_max_u32, ds_max_rtn_u32, mem_atomic_max_u32, buffer_atomic_max_u32]),
    (Op::AtomicMaxU, 2, [ds_max_u64, ds_max_rtn_u64, mem_atomic_max_u64, buffer_atomic_max_u64]),
    (Op::AtomicMaxS, 1, [ds_max_i32, ds_max_rtn_i32, mem_atomic_max_i32, buffer_atomic_max_i32]),
    (Op::AtomicMaxS, 2, [ds_max_i64, ds_max_rtn_i64, mem_atomic_max_i64, buffer_atomic_max_i64]),
    (Op::AtomicInc,  1, [ds_inc_u32, ds_inc_rtn_u32, mem_atomic_inc_u32, buffer_atomic_inc_u32]),
    (Op::AtomicDec,  1, [ds_dec_u32, ds_dec_rtn_u32, mem_atomic_dec_u32, buffer_atomic_dec_u32]),
    (Op::AtomicFAdd, 1, [ds_add_f32, ds_add_rtn_f32, mem_atomic_add_f32, buffer_atomic_add_f32]),
    (Op::AtomicFAdd, 2, [ds_add_f64, ds_add_rtn_f64, mem_atomic_add_f64, buffer_atomic_add_f64]),
];

impl Selector<'_> {
    /// A read-modify-write, which returns the old value only if something uses it.
    pub(super) fn update(&mut self, inst: &ir::Inst) -> Option<Val> {
        let described = inst.mem().expect("an atomic is an access").buffer.atomic;
        let operands = &inst.args[if described.is_some() { 4 } else { 1 }..];
        let wanted = (described.unwrap_or(inst.op), self.val(operands[0]).size());
        let row = UPDATES.iter().find(|row| (row.0, row.1) == wanted);
        let [silent, returning, other, buffer] = row.expect("every update has a row").2;

        let is_shared = self.func.ty(inst.args[0]) == Type::SHARED;
        let returns = self.uses[inst.result()] > 0 || is_shared && silent == returning;
        let mut update = match described {
            Some(_) => self.buffer_access(buffer, inst, 1),
            None => self.access([if returns { returning } else { silent }, other], inst),
        };
        update.atomic = true;
        // A new value comes before the expected one.
        let operands = operands.iter().rev().copied().collect_vec();
        if is_shared {
            let each = operands.chunks(1).map(|operand| self.vector_of(operand));
            update.srcs.push_all(each);
        } else if described.is_some() && returns {
            let dwords = self.dwords_of(&operands);
            update
                .srcs
                .push(self.fresh_copy(&dwords, File::Vector).into());
        } else {
            update.srcs.push(self.vector_of(&operands));
        }
        let result = returns.then(|| self.program.new_tuple(File::Vector, wanted.1));
        update.defs = result.map(Operand::from).as_slice().into();
        self.push(update);
        result.map(Val::from)
    }
}
