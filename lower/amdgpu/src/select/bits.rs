//! Bitwise expressions that one or two instructions can do, however they are written.

use super::{Selector, Val};
use crate::isa::Op::*;
use crate::mir::imm;
use isowave_ir::lean::*;
use isowave_ir::{self as ir, Op, Type, Value, eval};

/// How far an expression is followed.
const DEPTH: u32 = 4;
/// The truth tables of three inputs, and of their majority.
const INPUTS: [u8; 3] = [0xf0, 0xcc, 0xaa];
const MAJORITY: u8 = 0xe8;

impl Selector<'_> {
    /// An `or` or an `xor` with all that feeds only it.
    pub(super) fn bitwise(&mut self, inst: &ir::Inst) -> Option<Val> {
        if !inst.args.iter().any(|&arg| self.val(arg).is_vector()) {
            return None;
        }
        self.majority(inst).or_else(|| self.pair_of_halves(inst))
    }

    /// The definition of `value`, if it would go with the expression that it is part of.
    fn inner(&self, value: Value, depth: u32) -> Option<&ir::Inst> {
        self.func
            .def(value)
            .filter(|_| depth == 0 || depth < DEPTH && self.uses[value] == 1)
    }

    /// The truth table of an expression over at most three `leaves`, which it adds to.
    fn truth_table(&self, value: Value, depth: u32, leaves: &mut Vec<Value>) -> Option<u8> {
        let is_bitwise = |inst: &&ir::Inst| matches!(inst.op, Op::And | Op::Or | Op::Xor);
        let Some(inst) = self.inner(value, depth).filter(is_bitwise) else {
            let known = leaves.iter().position(|&leaf| leaf == value);
            leaves.push_some(known.is_none().then_some(value));
            return INPUTS.get(known.unwrap_or(leaves.len() - 1)).copied();
        };
        let a = self.truth_table(inst.args[0], depth + 1, leaves)?;
        let b = self.truth_table(inst.args[1], depth + 1, leaves)?;
        Some(eval(inst.op, Type::I32, Type::I32, &[a.into(), b.into()])? as u8)
    }

    fn majority(&mut self, inst: &ir::Inst) -> Option<Val> {
        inst.args
            .iter()
            .find_map(|&arg| self.func.args_of(arg, Op::And))?;
        let mut leaves = Vec::new();
        self.truth_table(inst.result(), 0, &mut leaves)
            .filter(|&table| table == MAJORITY)?;
        let [x, y, z] = [0, 1, 2].map_each(|n| self.val(leaves[n]));
        let mut dword = |x, y, z| {
            let differ = self.binary(Op::Xor, x, y);
            self.run32(v_bfi_b32, [differ, z, y])
        };
        let low = dword(x.low, y.low, z.low);
        let high = if x.size() == 2 {
            dword(x.high, y.high, z.high)
        } else {
            x.high
        };
        Some(Val { low, high })
    }

    /// Two halves in a word, without clearing what a conversion leaves above either.
    fn pair_of_halves(&mut self, inst: &ir::Inst) -> Option<Val> {
        let unmasked = |half: &Value| self.unmasked_halves.get(half).copied();
        let halves = [[0, 1], [1, 0]].each().find_map(|[low, high]| {
            let (low, shift) = (inst.args[low], self.func.args_of(inst.args[high], Op::Shl)?);
            let fits = self.func.as_const(shift[1]) == Some(16) && self.bound(low) <= 0xffff;
            unmasked(&low)
                .or(unmasked(&shift[0]))
                .and(fits.then_some([shift[0], low]))
        })?;
        let [high, low] = halves.map_each(|half| unmasked(&half).unwrap_or(self.val(half).low));
        Some(self.run32(v_perm_b32, [high, low, imm(0x0504_0100)]).into())
    }

    /// The IR's selectors are the hardware's.
    pub(super) fn permute(&mut self, inst: &ir::Inst, selector: Val) -> Val {
        let [low, high] = [0, 1].map_each(|n| self.val(inst.args[n]));
        self.run(v_perm_b32, &[high, low, selector])
    }

    /// A choice between two arrangements of the same bytes is a choice of selector.
    pub(super) fn either_permutation(&mut self, cond: Value, arms: [Value; 2]) -> Option<Val> {
        let func = self.func;
        let [yes, no] = arms.map_each(|arm| {
            func.def(arm)
                .filter(|inst| inst.op == Op::Permute && self.uses[arm] == 1)
        });
        let (yes, no) = (yes?, no?);
        let [first, mut second] = [
            func.as_const(yes.args[2])? as u32,
            func.as_const(no.args[2])? as u32,
        ];
        if no.args[..2] != yes.args[..2] {
            if no.args[..2] != [yes.args[1], yes.args[0]] {
                return None;
            }
            // Each code but that of a zero byte, which has bit 3, goes to the other operand.
            second ^= (!second & 0x0808_0808) >> 1;
        }
        let selector = self.choice(cond, [first, second]);
        Some(self.permute(yes, selector))
    }
}
