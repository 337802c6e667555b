//! Writes one access that does the work of several neighbouring ones of a byte or a half each.

use isowave_ir::lean::*;
use isowave_ir::{Function, Imm, InstId, Loc, Mem, Op, Stmt, Type, Value, Width};

use crate::edit::{Replacements, append, extend};

/// The statements that stand for `parts`, which are alike and in order of address.
pub fn join(
    func: &mut Function,
    parts: &[InstId],
    mem: Mem,
    loc: Loc,
    replacements: &mut Replacements,
) -> Vec<Stmt> {
    let (op, pointer) = (func.insts[parts[0]].op, func.insts[parts[0]].args[0]);
    let bits = 8 * u64::from(mem.width.bytes(Type::I32));
    let width = match bits * parts.len() as u64 {
        16 => Width::U16,
        _ => Width::Full,
    };
    let (imm, mask) = (Imm::Mem(Mem { width, ..mem }), (1 << bits) - 1);
    let mut out = Writer {
        func,
        stmts: Vec::new(),
        loc,
    };
    if op == Op::Store {
        let mut word = out.func.constant(Type::I32, 0);
        for (at, &part) in (0..).beside(parts) {
            let field = out.with(Op::And, out.func.insts[part].args[1], mask);
            let placed = out.with(Op::Shl, field, at * bits);
            word = out.op(Op::Or, &[word, placed]);
        }
        let store = out.func.add_inst(op, imm, [pointer, word], &[], loc);
        out.stmts.push(Stmt::Inst(store));
        return out.stmts;
    }
    let load = out.func.add_inst(op, imm, [pointer], &[Type::I32], loc);
    out.stmts.push(Stmt::Inst(load));
    for (at, &part) in (0..).beside(parts) {
        let low = out.with(Op::ShrU, out.func.insts[load].result(), at * bits);
        let width = out.func.insts[part]
            .mem()
            .map_or(mem.width, |mem| mem.width);
        let field = extend(out.func, &mut out.stmts, low, width, loc);
        replacements.set(out.func.insts[part].result(), field);
    }
    out.stmts
}

struct Writer<'f> {
    func: &'f mut Function,
    stmts: Vec<Stmt>,
    loc: Loc,
}

impl Writer<'_> {
    fn op(&mut self, op: Op, args: &[Value]) -> Value {
        append(self.func, &mut self.stmts, op, args, Type::I32, self.loc)
    }

    fn with(&mut self, op: Op, value: Value, bits: u64) -> Value {
        let constant = self.func.constant(Type::I32, bits);
        self.op(op, &[value, constant])
    }
}
