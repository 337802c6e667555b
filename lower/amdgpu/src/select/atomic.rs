//! Atomic updates.

use super::{Selector, Val};
use crate::isa::Op::*;
use crate::mir::{File, Operand};
use isowave_ir::{self as ir, Error, Op, Type};

impl Selector<'_> {
    fn refuse_private(&self, inst: &ir::Inst) -> Result<(), Error> {
        let mut exposed = false;
        self.func.walk_insts(self.func.body, |other| {
            exposed |= other.op == Op::ToFlat && self.func.ty(other.args[0]) == Type::PRIVATE;
        });
        if !exposed {
            return Ok(());
        }
        let message = "on AMD, a 64-bit or float atomic cannot go through a reference that may point to a \
                       local variable; choose between buffers or shared variables only";
        Err(Error::new(inst.loc, message))
    }

    /// A read-modify-write, which returns the old value only if something uses it.
    pub(super) fn update(&mut self, inst: &ir::Inst) -> Result<Option<Val>, Error> {
        let (pointer, mem) = (inst.args[0], inst.mem().expect("an atomic is an access"));
        let operand = self.val(inst.args[inst.args.len() - 1]);
        let (space, is_wide) = (self.func.ty(pointer), operand.size() == 2);
        if space == Type::FLAT && (is_wide || inst.op == Op::AtomicFAdd) {
            self.refuse_private(inst)?;
        }
        // For each width: shared without a result, shared with one, and the rest.
        let rows = match inst.op {
            Op::AtomicSwap => [
                [
                    ds_storexchg_rtn_b32,
                    ds_storexchg_rtn_b32,
                    mem_atomic_swap_b32,
                ],
                [
                    ds_storexchg_rtn_b64,
                    ds_storexchg_rtn_b64,
                    mem_atomic_swap_b64,
                ],
            ],
            Op::AtomicCas => [
                [
                    ds_cmpstore_rtn_b32,
                    ds_cmpstore_rtn_b32,
                    mem_atomic_cmpswap_b32,
                ],
                [
                    ds_cmpstore_rtn_b64,
                    ds_cmpstore_rtn_b64,
                    mem_atomic_cmpswap_b64,
                ],
            ],
            Op::AtomicAdd => [
                [ds_add_u32, ds_add_rtn_u32, mem_atomic_add_u32],
                [ds_add_u64, ds_add_rtn_u64, mem_atomic_add_u64],
            ],
            Op::AtomicAnd => [
                [ds_and_b32, ds_and_rtn_b32, mem_atomic_and_b32],
                [ds_and_b64, ds_and_rtn_b64, mem_atomic_and_b64],
            ],
            Op::AtomicOr => [
                [ds_or_b32, ds_or_rtn_b32, mem_atomic_or_b32],
                [ds_or_b64, ds_or_rtn_b64, mem_atomic_or_b64],
            ],
            Op::AtomicXor => [
                [ds_xor_b32, ds_xor_rtn_b32, mem_atomic_xor_b32],
                [ds_xor_b64, ds_xor_rtn_b64, mem_atomic_xor_b64],
            ],
            Op::AtomicMinU => [
                [ds_min_u32, ds_min_rtn_u32, mem_atomic_min_u32],
                [ds_min_u64, ds_min_rtn_u64, mem_atomic_min_u64],
            ],
            Op::AtomicMinS => [
                [ds_min_i32, ds_min_rtn_i32, mem_atomic_min_i32],
                [ds_min_i64, ds_min_rtn_i64, mem_atomic_min_i64],
            ],
            Op::AtomicMaxU => [
                [ds_max_u32, ds_max_rtn_u32, mem_atomic_max_u32],
                [ds_max_u64, ds_max_rtn_u64, mem_atomic_max_u64],
            ],
            Op::AtomicMaxS => [
                [ds_max_i32, ds_max_rtn_i32, mem_atomic_max_i32],
                [ds_max_i64, ds_max_rtn_i64, mem_atomic_max_i64],
            ],
            _ => [[ds_add_f32, ds_add_rtn_f32, mem_atomic_add_f32]; 2],
        };
        let [silent, returning, other] = rows[usize::from(is_wide)];
        let returns = self.uses[inst.result()] > 0 || space == Type::SHARED && silent == returning;
        let mut update = self.access(
            [if returns { returning } else { silent }, other],
            pointer,
            mem,
        );
        update.atomic = true;
        match inst.args[1..] {
            [expected, _] if space != Type::SHARED => {
                let both: Vec<Operand> = operand
                    .dwords()
                    .chain(self.val(expected).dwords())
                    .collect();
                update.srcs.push(self.gather(&both, File::Vector).into());
            }
            // The new value comes before the expected one.
            ref data => update.srcs.extend(
                data.iter()
                    .rev()
                    .map(|&arg| self.in_file(self.val(arg), File::Vector)),
            ),
        }
        let result = returns.then(|| self.program.new_tuple(File::Vector, operand.size()));
        update.defs.extend(result.map(Operand::from));
        self.push(update);
        Ok(result.map(Val::from))
    }
}
