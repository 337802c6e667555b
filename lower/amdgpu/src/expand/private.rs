//! Atomics on private memory. No other thread sees it, so plain accesses do.
//!
//! Through a flat pointer, the hardware does only 32-bit integer atomics there. The others first
//! ask where the pointer points, which takes its bits, so they are written after the optimiser.

use super::Writer;
use isowave_ir::lean::*;
use isowave_ir::{Flags, Function, Imm, Inst, Mem, Module, Op, Type, Value, Width};

/// Whether `inst` would fail if its pointer were to a local variable.
fn needs_test(func: &Function, inst: &Inst) -> bool {
    let updates = inst.op.is(Flags::ATOMIC) && inst.args.len() > 1 && inst.results.len() == 1;
    updates
        && inst.op != Op::BufferAtomic
        && func.ty(inst.args[0]) == Type::FLAT
        && func.ty(inst.result()) != Type::I32
}

/// Whether any such atomic may be given a pointer to a local variable.
pub(super) fn are_tests_needed(module: &Module) -> bool {
    let (mut exposes, mut updates) = (false, false);
    for func in module.functions.values() {
        func.walk_insts(func.body, |inst| {
            exposes |= inst.op == Op::ToFlat && func.ty(inst.args[0]) == Type::PRIVATE;
            updates |= needs_test(func, inst);
        });
    }
    exposes && updates
}

pub(super) fn add_tests(func: &mut Function) {
    super::rewrite(func, &needs_test, |writer, inst| {
        Some(writer.tested_atomic(inst))
    });
}

impl Writer<'_> {
    fn tested_atomic(&mut self, inst: &Inst) -> Value {
        let start = self.func.constant(Type::PRIVATE, 0);
        let start = self.op(Op::ToFlat, &[start]);
        let apertures = [inst.args[0], start].map_each(|pointer| self.op(Op::High, &[pointer]));
        let is_private = self.op(Op::Eq, &apertures);
        self.branch(is_private, |this, is_private| {
            let old = match is_private {
                true => this.private_atomic(inst),
                false => this.place(
                    inst.op,
                    inst.imm,
                    inst.args.to_vec(),
                    &[this.func.ty(inst.result())],
                ),
            };
            old.expect("an update has a result")
        })
    }

    pub(super) fn private_atomic(&mut self, inst: &Inst) -> Option<Value> {
        let (pointer, operand) = (inst.args[0], inst.args[inst.args.len() - 1]);
        let mem = inst.mem().expect("an atomic is an access");
        let plain = Imm::Mem(Mem {
            object: mem.object,
            ..Mem::new(Width::Full, mem.offset, mem.align)
        });
        let Some(result) = inst.results.iter().next() else {
            return self.place(Op::Store, plain, vec![pointer, operand], &[]);
        };
        let old = self.place(Op::Load, plain, vec![pointer], &[self.func.ty(result)])?;
        let both = [old, operand];
        let new = match inst.op {
            Op::AtomicLoad => return Some(old),
            Op::AtomicSwap => operand,
            Op::AtomicAdd => self.op(Op::Add, &both),
            Op::AtomicAnd => self.op(Op::And, &both),
            Op::AtomicOr => self.op(Op::Or, &both),
            Op::AtomicXor => self.op(Op::Xor, &both),
            Op::AtomicMinU => self.op(Op::MinU, &both),
            Op::AtomicMinS => self.op(Op::MinS, &both),
            Op::AtomicMaxU => self.op(Op::MaxU, &both),
            Op::AtomicMaxS => self.op(Op::MaxS, &both),
            Op::AtomicFAdd => self.op(Op::FAdd, &both),
            Op::AtomicCas => {
                let expected = self.op(Op::Eq, &[old, inst.args[1]]);
                self.op(Op::Select, &[expected, operand, old])
            }
            Op::AtomicInc => {
                let (is_below, more) = (self.op(Op::LtU, &both), self.with(Op::Add, old, 1));
                let zero = self.func.constant(Type::I32, 0);
                self.op(Op::Select, &[is_below, more, zero])
            }
            // Zero wraps to the greatest number.
            Op::AtomicDec => {
                let less = self.with(Op::Sub, old, 1);
                self.op(Op::MinU, &[less, operand])
            }
            op => unreachable!("`{}` is not an atomic update", op.name()),
        };
        self.place(Op::Store, plain, vec![pointer, new], &[]);
        Some(old)
    }
}
