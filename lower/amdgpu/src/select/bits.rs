//! Bitwise expressions that one or two instructions can do, however they are written.

use super::{Selector, Val};
use crate::isa::Op::*;
use crate::mir::{Operand, imm};
use isowave_ir::lean::*;
use isowave_ir::{self as ir, Op, Type, Value, eval};

/// How far an expression is followed.
const DEPTH: u32 = 4;
/// The truth tables of three inputs, and of their majority.
const INPUTS: [u8; 3] = [0xf0, 0xcc, 0xaa];
const MAJORITY: u8 = 0xe8;
/// What makes `v_perm_b32` give a zero byte.
const ZERO_BYTE: u32 = 0x0c;

const PLACES: [usize; 4] = [0, 1, 2, 3];

/// Each byte of a word, from the lowest: which byte of which register it is, unless it is zero.
type Bytes = [Option<(Operand, u32)>; 4];

/// The high and the low source of a `v_perm_b32`, and its selector for each word, if two will do.
fn selectors(words: &[Bytes]) -> Option<([Operand; 2], Few<u32>)> {
    let (mut sources, mut selectors) = (Few::None, Few::None);
    for bytes in words {
        let mut selector = 0;
        for (place, byte) in bytes.iter().enumerate() {
            let code = byte.map_or(ZERO_BYTE, |(source, n)| {
                sources.push_all((!sources.contains(&source)).then_some(source));
                n + 4 * u32::from(source != sources[0])
            });
            selector |= code << (8 * place);
        }
        selectors.push(selector);
    }
    (sources.len() <= 2).then_some(([*sources.last()?, sources[0]], selectors))
}

impl Selector<'_> {
    /// An `or` or an `xor` of 32 bits with all that feeds only it.
    pub(super) fn bitwise(&mut self, inst: &ir::Inst) -> Option<Operand> {
        if !inst.args.iter().any(|&arg| self.val(arg).is_vector()) {
            return None;
        }
        self.majority(inst).or_else(|| self.permutation(inst))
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
            leaves.push_all(known.is_none().then_some(value));
            return INPUTS.get(known.unwrap_or(leaves.len() - 1)).copied();
        };
        let a = self.truth_table(inst.args[0], depth + 1, leaves)?;
        let b = self.truth_table(inst.args[1], depth + 1, leaves)?;
        Some(eval(inst.op, Type::I32, Type::I32, &[a.into(), b.into()])? as u8)
    }

    fn majority(&mut self, inst: &ir::Inst) -> Option<Operand> {
        inst.args
            .iter()
            .find_map(|&arg| self.func.args_of(arg, Op::And))?;
        let mut leaves = Vec::new();
        self.truth_table(inst.result(), 0, &mut leaves)
            .filter(|&table| table == MAJORITY)?;
        let [x, y, z] = [0, 1, 2].map_each(|n| self.val(leaves[n]).low);
        let differ = self.binary(Op::Xor, x, y);
        Some(self.run32(v_bfi_b32, [differ, z, y]))
    }

    /// The bytes of `value`, and how many instructions it took to put them there.
    fn bytes(&self, value: Value, depth: u32) -> (Bytes, u32) {
        let moved = self.inner(value, depth).and_then(|inst| {
            if let Some(&half) = self.unmasked_halves.get(&value) {
                return Some(([Some((half, 0)), Some((half, 1)), None, None], 1));
            }
            let constant = self
                .func
                .as_const(*inst.args.get(1)?)
                .map(|bits| bits as u32);
            let of = |n: usize| self.bytes(inst.args[n], depth + 1);
            match (inst.op, constant) {
                (Op::And, Some(mask))
                    if mask
                        .to_le_bytes()
                        .iter()
                        .all(|&byte| byte == 0 || byte == 0xff) =>
                {
                    let (bytes, cost) = of(0);
                    Some((
                        PLACES.map_each(|n| bytes[n].filter(|_| mask >> (8 * n) & 1 == 1)),
                        cost + 1,
                    ))
                }
                (Op::Shl | Op::ShrU, Some(bits @ (8 | 16 | 24))) => {
                    let ((bytes, cost), by) = (of(0), bits as isize / 8);
                    let from =
                        |n: usize| n.checked_add_signed(if inst.op == Op::Shl { -by } else { by });
                    Some((PLACES.map_each(|n| *bytes.get(from(n)?)?), cost + 1))
                }
                (Op::Or, None) => {
                    let ((a, first), (b, second)) = (of(0), of(1));
                    let are_apart = (0..4).all(|n| a[n].is_none() || b[n].is_none());
                    are_apart.then(|| (PLACES.map_each(|n| a[n].or(b[n])), first + second + 1))
                }
                _ => None,
            }
        });
        // The root is not selected yet, and costs nothing if it is no such expression.
        let own = |n: u32| {
            (depth > 0 && self.bound(value) >> (8 * n) != 0).then(|| (self.val(value).low, n))
        };
        moved.unwrap_or_else(|| ([0, 1, 2, 3].map_each(own), 0))
    }

    /// Bytes picked from two registers, where no three-operand instruction would do.
    fn permutation(&mut self, inst: &ir::Inst) -> Option<Operand> {
        if inst.op != Op::Or {
            return None;
        }
        let (bytes, cost) = self.bytes(inst.result(), 0);
        let ([high, low], selectors) = selectors(&[bytes]).filter(|_| cost >= 3)?;
        Some(self.run32(v_perm_b32, [high, low, imm(selectors[0])]))
    }

    /// A choice between two arrangements of the same bytes is a choice of selector.
    pub(super) fn either_permutation(&mut self, cond: Value, arms: [Value; 2]) -> Option<Val> {
        let is_joined = |&arm: &Value| {
            self.func.ty(arm) == Type::I32
                && self.uses[arm] == 1
                && self.func.args_of(arm, Op::Or).is_some()
        };
        if !arms.iter().all(is_joined) {
            return None;
        }
        let found = arms.map_each(|arm| self.bytes(arm, 0));
        let ([high, low], both) = selectors(&[found[0].0, found[1].0])
            .filter(|_| found.iter().all(|&(_, cost)| cost >= 3))?;
        let selector = self.choice(cond, [both[0], both[1]]);
        Some(self.run(v_perm_b32, &[high.into(), low.into(), selector]))
    }
}
