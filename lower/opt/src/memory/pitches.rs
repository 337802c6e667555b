//! Finds the parameters whose low bits are all that keeps neighbouring accesses from being one, as `n` in
//! `x[row * n + 4 * t + k]`. The proved binary takes those bits to be zero.
//!
//! A launch with another pitch loses that binary. So this runs before loops are unrolled, and counts only
//! groups of four or more that the source itself steps through.

use isowave_ir::lean::*;
use isowave_ir::{Def, Inst, Module, ObjectKind, Op, Stmt, Table, Value};

use super::alias::bytes_of;
use super::alignment::{Wishes, trailing_zeros};
use crate::edit::{Additions, Replacements, append, insert_around};
use crate::shape::Loop;

/// How far into an address the search goes.
const DEPTH: u32 = 10;

#[derive(Default)]
pub struct Pitches {
    /// In order, parameters with how many of their low bits must be zero.
    params: Vec<(Value, u32)>,
    /// Whether there are any for the widest accesses of all.
    pub has_groups: bool,
}

impl Pitches {
    /// For accesses of up to `widest` bytes.
    pub fn find(module: &Module, widest: u32) -> Pitches {
        let (func, mut pitches) = (module.entry(), Pitches::default());
        // For each pointer, a bit for each of the 16 bytes after it that is accessed, and the size of an access.
        let mut covered: Map<Value, (u32, u32)> = Map::default();
        let mut factors = Vec::new();
        func.walk_insts(func.body, |inst| {
            if inst.op == Op::Mul && !func.is_literal(inst.args[1]) {
                factors.extend_from_slice(&inst.args);
            }
            if let Some((pointer, start @ 0.., end @ ..=16)) = bytes_of(func, inst)
                && let Some(object) = inst.mem().and_then(|mem| mem.object)
                && let ObjectKind::Buffer { .. } = module.objects[object].kind
            {
                let group = covered.entry(pointer).or_insert((0, (end - start) as u32));
                group.0 |= (1 << end) - (1 << start);
            }
        });
        let mut zeros = None;
        factors.arrange();
        for (&pointer, &(bytes, size)) in covered.iter() {
            let run = bytes.trailing_ones();
            if run < 4 * size {
                continue;
            }
            let mut search = Search {
                module,
                zeros: zeros.get_or_insert_with(|| trailing_zeros(func)),
                factors: &factors,
                found: Vec::new(),
                has_step: false,
            };
            let is_wanted = search.clears(pointer, run.ilog2(), DEPTH) && search.has_step;
            // Narrower accesses need fewer zeros.
            let spare = run.ilog2().saturating_sub(widest.ilog2());
            for &(param, bits) in search.found.iter().such_that(|_| is_wanted) {
                pitches.has_groups = true;
                pitches
                    .params
                    .push_some((bits > spare).then(|| (param, bits - spare)));
            }
        }
        pitches.params.arrange();
        pitches
    }

    pub fn is_empty(&self) -> bool {
        self.params.is_empty()
    }

    /// Clears those bits in a copy of the module, and gives what its launches must test for that.
    pub fn apply(&self, module: &mut Module) -> Wishes {
        let (mut wishes, mut masks) = (Wishes::default(), Additions::default());
        let mut replacements = Replacements::default();
        for (at, &(param, bits)) in self.params.iter().enumerate() {
            let Def::Inst(id) = module.entry().values[param].def else {
                continue;
            };
            let Some(piece) = piece_of(module, &module.entry().insts[id]) else {
                continue;
            };
            // Its greatest need comes last.
            if self.params.get(at + 1).is_some_and(|next| next.0 == param) {
                continue;
            }
            wishes.grant(piece, 1 << bits);
            let func = module.entry_mut();
            let (ty, loc) = (func.ty(param), func.insts[id].loc);
            let mask = func.constant(ty, ty.mask() >> bits << bits);
            let stmts = masks.entry(Stmt::Inst(id)).or_default();
            replacements.set(param, append(func, stmts, Op::And, &[param, mask], ty, loc));
        }
        if !self.is_empty() {
            let func = module.entry_mut();
            replacements.apply(func, func.body);
            insert_around(func, Additions::default(), masks);
        }
        wishes
    }
}

/// The place among the pieces of the parameter whose first bytes an instruction reads.
fn piece_of(module: &Module, inst: &Inst) -> Option<usize> {
    let offset = inst.mem().filter(|_| inst.op == Op::Param)?.offset as u32;
    let (place, piece) = module.kernel.piece_at(offset)?;
    (piece.offset == offset).then_some(place)
}

struct Search<'m> {
    module: &'m Module,
    zeros: &'m Table<Value, u32>,
    /// In order, those of all products of two variables.
    factors: &'m [Value],
    found: Vec<(Value, u32)>,
    /// A part of the address that varies has those zeros already.
    has_step: bool,
}

impl Search<'_> {
    /// Whether the value has so many low zeros, given what is added to `found`.
    fn clears(&mut self, value: Value, bits: u32, depth: u32) -> bool {
        let func = self.module.entry();
        if let Some(constant) = func.as_const(value) {
            return constant.trailing_zeros() >= bits;
        }
        if self.zeros[value] >= bits {
            self.has_step |= func.args_of(value, Op::Addr).is_none();
            return true;
        }
        // As from one row to the next.
        if self.factors.binary_search(&value).is_ok() && self.is_pitch(value, bits) {
            return true;
        }
        if depth == 0 {
            return false;
        }
        let Some(inst) = func.def(value) else {
            return self.steps(value, bits, depth - 1) == Some(true);
        };
        let known = |at: usize| match func.as_const(inst.args[at]) {
            Some(constant) => constant.trailing_zeros(),
            None => self.zeros[inst.args[at]],
        };
        match (inst.op, &*inst.args) {
            (Op::Add | Op::Sub | Op::PtrAdd, &[a, b]) => {
                self.clears(a, bits, depth - 1) && self.clears(b, bits, depth - 1)
            }
            (Op::ZExt | Op::SExt | Op::Trunc, &[a]) => self.clears(a, bits, depth - 1),
            (Op::Shl, &[a, by]) if let Some(by @ ..32) = func.as_const(by) => {
                self.clears(a, bits.saturating_sub(by as u32), depth - 1)
            }
            (Op::Mul, &[a, b]) if func.is_literal(b) => {
                self.clears(a, bits.saturating_sub(known(1)), depth - 1)
            }
            (Op::Mul, &[a, b]) => {
                let wanted = [bits.saturating_sub(known(1)), bits.saturating_sub(known(0))];
                self.is_pitch(a, wanted[0]) || self.is_pitch(b, wanted[1])
            }
            _ => false,
        }
    }

    /// The same for a counter, whose step may be capped, as that of `step_by` still is.
    fn steps(&mut self, counter: Value, bits: u32, depth: u32) -> Option<bool> {
        let func = self.module.entry();
        let Def::LoopParam(label, at) = func.values[counter].def else {
            return None;
        };
        let shape = Loop::of(func, label)?;
        let terms = func.args_of(shape.next[at as usize], Op::Add)?;
        self.has_step = true;
        Some(self.clears(shape.inits[at as usize], bits, depth) && self.clears(terms[1], bits, 0))
    }

    fn is_pitch(&mut self, factor: Value, bits: u32) -> bool {
        let func = self.module.entry();
        match func.def(factor) {
            Some(inst) if matches!(inst.op, Op::ZExt | Op::SExt | Op::Trunc) => {
                self.is_pitch(inst.args[0], bits)
            }
            Some(inst) if piece_of(self.module, inst).is_some() => {
                self.found.push((factor, bits));
                true
            }
            _ => false,
        }
    }
}
