//! Last touches that suit NVIDIA's assembler, and would hide patterns from the AMD back end.
//!
//! - A comparison whose opposite is in scope becomes its negation, which a predicate has for free.
//! - A bit field that indexes a shared array is masked after it is scaled. Then the access adds the
//!   array's address itself, and one shift serves for both. So is one that is put into a word, since a
//!   mask and an `or` are one instruction.
//! - A small index is scaled after it is widened, since one instruction then also adds the address.
//! - A byte from within a word is picked by one `permute`, and a field that is put above others is
//!   added, since a shift and a sum are one instruction.

mod arms;
mod clamps;

use isowave_ir::lean::*;
use isowave_ir::{Function, InstId, Module, Op, Region, Stmt, Table, Type, Value, ZERO_BYTE};

use crate::dead::remove_dead;
use crate::edit::append;
use crate::fold::opposite;
use crate::range::Range;

pub fn shape_for_nvidia(module: &mut Module) {
    let block = module.kernel.block;
    for func in module.functions.values_mut() {
        arms::lift_checks(func);
        clamps::pack_clamped(func);
        let (uses, mut fields) = (func.use_counts(), Table::filled(func.values.len(), false));
        func.walk_insts(func.body, |inst| {
            if inst.op == Op::PtrAdd && func.ty(inst.args[1]) == Type::I32 {
                fields[inst.args[1]] = func.args_of(inst.args[0], Op::Addr).is_some();
            } else if inst.op == Op::PtrAdd {
                fields[inst.args[1]] = true;
            } else if inst.op == Op::Or && func.ty(inst.result()) == Type::I32 {
                for &part in &inst.args {
                    let field = func
                        .args_of(part, Op::Shl)
                        .and_then(|args| func.args_of(args[0], Op::And));
                    fields[part] |=
                        field.is_some_and(|args| func.args_of(args[0], Op::ShrU).is_some());
                }
            }
        });
        let mut pass = Shapes {
            func,
            block,
            uses,
            fields,
            comparisons: Map::default(),
            leaves_dead: false,
        };
        pass.region(pass.func.body);
        if pass.leaves_dead {
            remove_dead(func);
        }
    }
}

struct Shapes<'f> {
    func: &'f mut Function,
    block: Option<[u32; 3]>,
    uses: Table<Value, u32>,
    /// Those that are best masked or scaled last.
    fields: Table<Value, bool>,
    comparisons: Map<(Op, [Value; 2]), Value>,
    leaves_dead: bool,
}

impl Shapes<'_> {
    fn region(&mut self, region: Region) {
        let (mut stmts, mut own) = (Vec::new(), Vec::new());
        for &stmt in &std::mem::take(&mut self.func.regions[region].stmts) {
            match stmt {
                Stmt::Inst(inst) if self.func.insts[inst].op == Op::Shl => {
                    self.leaves_dead |= self.mask_last(inst, &mut stmts).is_some();
                }
                Stmt::Inst(inst) if self.func.insts[inst].op == Op::ZExt => {
                    self.leaves_dead |= self.scale_last(inst, &mut stmts).is_some();
                }
                Stmt::Inst(inst) if self.func.insts[inst].op == Op::And => {
                    self.leaves_dead |= self.pick_byte(inst).is_some();
                }
                Stmt::Inst(inst) if self.func.insts[inst].op == Op::Or => self.add_field(inst),
                Stmt::Inst(inst) => own.push_some(self.comparison(inst)),
                Stmt::Construct(label) => {
                    (self.func.constructs[label].regions()).for_each(|inner| self.region(inner))
                }
            }
            stmts.push(stmt);
        }
        for key in own.iter() {
            self.comparisons.remove(key);
        }
        self.func.regions[region].stmts = stmts;
    }

    /// Gives the key under which a new comparison is noted.
    fn comparison(&mut self, id: InstId) -> Option<(Op, [Value; 2])> {
        let inst = &mut self.func.insts[id];
        let (contrary, a, b) = (opposite(inst.op)?, inst.args[0], inst.args[1]);
        let swapped = if matches!(contrary, Op::Eq | Op::Ne) {
            [a, b]
        } else {
            [b, a]
        };
        if let Some(&known) = self.comparisons.get(&(contrary, swapped)) {
            (inst.op, inst.args) = (Op::Not, Few::One([known]));
            return None;
        }
        self.comparisons.insert((inst.op, [a, b]), inst.result());
        Some((inst.op, [a, b]))
    }

    /// The operand of an operation by a constant that serves nothing else, and that constant.
    fn peel(&self, value: Value, op: Op) -> Option<(Value, u64)> {
        (self.func.with_const(value, op)).filter(|_| self.uses.get(value) == Some(&1))
    }

    fn pick_byte(&mut self, id: InstId) -> Option<()> {
        let inst = &self.func.insts[id];
        let (word, by @ (8 | 16)) = self.peel(inst.args[0], Op::ShrU)? else {
            return None;
        };
        (self.func.ty(word) == Type::I32 && self.func.as_const(inst.args[1]) == Some(0xff)).then(
            || {
                let codes = u32::from_le_bytes([by as u8 / 8, ZERO_BYTE, ZERO_BYTE, ZERO_BYTE]);
                let args = Few::Three([word, word, self.func.constant(Type::I32, codes.into())]);
                let inst = &mut self.func.insts[id];
                (inst.op, inst.args) = (Op::Permute, args);
            },
        )
    }

    fn add_field(&mut self, id: InstId) {
        let args = &self.func.insts[id].args;
        let is_above = |&[low, high]: &[usize; 2]| {
            self.peel(args[high], Op::Shl).is_some_and(|(_, by)| {
                self.func.ty(args[low]) == Type::I32
                    && Range::anywhere(self.func, self.block, args[low], 6).max >> (by % 32) == 0
            })
        };
        if [[0, 1], [1, 0]].iter().any(is_above) {
            self.func.insts[id].op = Op::Add;
        }
    }

    /// `(x * factor) as u64` as `x as u64 * factor`, where that product cannot wrap.
    fn scale_last(&mut self, id: InstId, stmts: &mut Vec<Stmt>) -> Option<()> {
        let (func, inst) = (&*self.func, &self.func.insts[id]);
        let scaled = (func.def(inst.args[0])).filter(|_| self.fields[inst.result()])?;
        let factor = match (scaled.op, func.as_const(*scaled.args.last()?)?) {
            (Op::Shl, by) => 1 << (by % 32),
            (Op::Mul, factor) => factor,
            _ => return None,
        };
        let (x, loc) = (scaled.args[0], inst.loc);
        (Range::anywhere(func, self.block, x, 5).max * factor <= u32::MAX.into()).then(|| {
            let wide = append(self.func, stmts, Op::ZExt, &[x], Type::I64, loc);
            let args = Few::Two([wide, self.func.constant(Type::I64, factor)]);
            let inst = &mut self.func.insts[id];
            (inst.op, inst.args) = (Op::Mul, args);
        })
    }

    /// `(x >> down & mask) << up` as `(x >> (down - up)) & (mask << up)`.
    fn mask_last(&mut self, id: InstId, stmts: &mut Vec<Stmt>) -> Option<()> {
        let (func, inst) = (&*self.func, &self.func.insts[id]);
        let up = func
            .as_const(inst.args[1])
            .filter(|_| self.fields[inst.result()] && func.ty(inst.result()) == Type::I32)?
            % 32;
        let (field, mask) = self
            .peel(inst.args[0], Op::And)
            .unwrap_or((inst.args[0], u64::MAX));
        let (x, down) = self
            .peel(field, Op::ShrU)
            .map_or((field, 0), |(x, by)| (x, by % 32));
        if x == inst.args[0] {
            return None;
        }
        let (op, loc) = (if down > up { Op::ShrU } else { Op::Shl }, inst.loc);
        let mask = (mask & Type::I32.mask() >> down) << up;
        let [by, mask] =
            [down.abs_diff(up), mask].map_each(|bits| self.func.constant(Type::I32, bits));
        let shifted = append(self.func, stmts, op, &[x, by], Type::I32, loc);
        let inst = &mut self.func.insts[id];
        (inst.op, inst.args) = (Op::And, Few::Two([shifted, mask]));
        Some(())
    }
}
