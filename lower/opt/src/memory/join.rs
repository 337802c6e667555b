//! Writes one access that does the work of several neighbouring ones.

use isowave_ir::lean::*;
use isowave_ir::{Function, Imm, InstId, Loc, Mem, Op, Stmt, Type, Value, Width};

use crate::edit::{Replacements, append, extend};

/// The parts that it is given are all loads or all stores, in order of address and without gaps.
pub struct Joiner<'f> {
    func: &'f mut Function,
    replacements: &'f mut Replacements,
    op: Op,
    pointer: Value,
    loc: Loc,
    /// What stands for the parts.
    pub stmts: Vec<Stmt>,
}

impl<'f> Joiner<'f> {
    /// For the place of this part.
    pub fn new(func: &'f mut Function, replacements: &'f mut Replacements, part: InstId) -> Self {
        let inst = &func.insts[part];
        Self {
            op: inst.op,
            pointer: inst.args[0],
            loc: inst.loc,
            stmts: Vec::new(),
            func,
            replacements,
        }
    }

    /// Of bytes and halves.
    pub fn word(&mut self, parts: &[InstId], mem: Mem) {
        let mut fields = Vec::new();
        let mut end = 0;
        for &part in parts {
            let width = self.func.insts[part]
                .mem()
                .map_or(mem.width, |own| own.width);
            let bits = 8 * u64::from(width.bytes(Type::I32));
            fields.push((self.data(part), width, end, bits));
            end += bits;
        }
        let width = if end == 16 { Width::U16 } else { Width::Full };
        let mem = Mem { width, ..mem };
        if self.op == Op::Store {
            let mut word = self.func.constant(Type::I32, 0);
            for &(value, _, start, bits) in &fields {
                let field = self.with(Op::And, value, (1 << bits) - 1);
                let placed = self.with(Op::Shl, field, start);
                word = self.op(Op::Or, &[word, placed], Type::I32);
            }
            return self.store(mem, vec![word]);
        }
        let word = self.load(mem, Type::I32, 1)[0];
        for &(value, width, start, _) in &fields {
            let low = self.with(Op::ShrU, word, start);
            let field = extend(self.func, &mut self.stmts, low, width, self.loc);
            self.replacements.set(value, field);
        }
    }

    /// Of numbers of 32 or 64 bits, which go as words unless they have one type.
    pub fn vector(&mut self, parts: &[InstId], mem: Mem) {
        let values = parts.iter().map_vec(|&part| self.data(part));
        let first = self.func.ty(values[0]);
        let is_mixed = values.iter().any(|&value| self.func.ty(value) != first);
        let element = if is_mixed { Type::I32 } else { first };
        if self.op == Op::Store {
            let mut elements = Vec::new();
            for &value in &values {
                self.split(value, element, &mut elements);
            }
            return self.store(mem, elements);
        }
        let bytes: u32 = values.iter().sum_of(|&value| self.func.ty(value).bytes());
        let elements = self.load(mem, element, bytes.next_power_of_two() / element.bytes());
        let mut rest = elements.as_slice();
        for &value in &values {
            let ty = self.func.ty(value);
            let own;
            (own, rest) = rest.split_at((ty.bytes() / element.bytes()) as usize);
            let bits = match own.len() {
                1 => own[0],
                _ => self.op(Op::Pair, own, Type::I64),
            };
            let loaded = self.cast(bits, ty);
            self.replacements.set(value, loaded);
        }
    }

    fn split(&mut self, value: Value, element: Type, all: &mut Vec<Value>) {
        if self.func.ty(value).bytes() == element.bytes() {
            return all.push(self.cast(value, element));
        }
        let bits = self.cast(value, Type::I64);
        for &half in &[Op::Trunc, Op::High] {
            all.push(self.op(half, &[bits], element));
        }
    }

    /// What a part stores, or its result.
    fn data(&self, part: InstId) -> Value {
        let inst = &self.func.insts[part];
        inst.args.get(1).copied().unwrap_or_else(|| inst.result())
    }

    fn load(&mut self, mem: Mem, ty: Type, count: u32) -> Vec<Value> {
        let (imm, types) = (Imm::Mem(mem), vec![ty; count as usize]);
        let load = (self.func).add_inst(Op::Load, imm, [self.pointer], &types, self.loc);
        self.stmts.push(Stmt::Inst(load));
        self.func.insts[load].results.iter().collect_vec()
    }

    fn store(&mut self, mem: Mem, mut args: Vec<Value>) {
        args.insert(0, self.pointer);
        let store = (self.func).add_inst(Op::Store, Imm::Mem(mem), args, &[], self.loc);
        self.stmts.push(Stmt::Inst(store));
    }

    fn cast(&mut self, value: Value, ty: Type) -> Value {
        match self.func.as_const(value) {
            _ if self.func.ty(value) == ty => value,
            Some(bits) => self.func.constant(ty, bits),
            None => self.op(Op::Bitcast, &[value], ty),
        }
    }

    fn op(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        append(self.func, &mut self.stmts, op, args, ty, self.loc)
    }

    fn with(&mut self, op: Op, value: Value, bits: u64) -> Value {
        let constant = self.func.constant(Type::I32, bits);
        self.op(op, &[value, constant], Type::I32)
    }
}
