//! Reads large parameters, and constants that the kernel has copied, where they are used. If they are
//! more than the scalar registers hold, they would else be loaded only to be spilled.

use isowave_ir::lean::*;
use isowave_ir::{Function, Module, Op, Region, Stmt, Table, Value};

/// So many dwords of them can stay in registers.
const KEPT: u32 = 48;
/// A parameter of up to so many bytes stays where it is.
const SMALL: u32 = 16;

/// Those that the kernel reads outside all constructs, if they are too many.
pub fn late_reads(module: &Module) -> Option<Set<Value>> {
    let (func, mut reads, mut dwords) = (module.entry(), Set::default(), 0);
    for &stmt in &func.regions[func.body].stmts {
        let Stmt::Inst(id) = stmt else { continue };
        let inst = &func.insts[id];
        let is_fixed = match (inst.op, inst.mem()) {
            (Op::Param, Some(mem)) => {
                (module.kernel.piece_at(mem.offset as u32)).is_some_and(|(_, all)| all.size > SMALL)
            }
            (Op::Load, Some(mem)) => {
                mem.invariant && func.args_of(inst.args[0], Op::Addr).is_some()
            }
            _ => false,
        };
        if is_fixed && inst.results.len() == 1 {
            reads.insert(inst.result());
            dwords += size(func, inst.result());
        }
    }
    (dwords > KEPT).then_some(reads)
}

fn size(func: &Function, read: Value) -> u32 {
    func.ty(read).bytes() / 4
}

pub fn read_late(func: &mut Function, reads: &Set<Value>) {
    let mut pass = Pass {
        copies: Table::filled(func.values.len(), None),
        func,
        reads,
        in_scope: Vec::new(),
        dwords: 0,
    };
    pass.region(pass.func.body);
}

struct Pass<'a> {
    func: &'a mut Function,
    reads: &'a Set<Value>,
    /// The latest copy of each read, and how many dwords had been read before it.
    copies: Table<Value, Option<(Value, u32)>>,
    in_scope: Vec<Value>,
    dwords: u32,
}

impl Pass<'_> {
    fn region(&mut self, region: Region) {
        let (outer, mut stmts) = (self.in_scope.len(), Vec::new());
        for &stmt in &std::mem::take(&mut self.func.regions[region].stmts) {
            if let Stmt::Inst(id) = stmt
                && self.func.insts[id]
                    .results
                    .iter()
                    .any(|read| self.reads.contains(&read))
            {
                continue;
            }
            for at in 0..self.func.args(stmt).len() {
                self.func.args_mut(stmt)[at] = self.operand(self.func.args(stmt)[at], &mut stmts);
            }
            if let Stmt::Construct(label) = stmt {
                for inner in self.func.constructs[label].regions() {
                    if self.func.constructs[label].is_loop() {
                        self.precede_loop(inner, &mut stmts);
                    }
                    self.region(inner);
                }
            }
            stmts.push(stmt);
        }
        for at in 0..self.func.regions[region].exit.args().len() {
            let value = self.func.regions[region].exit.args()[at];
            self.func.regions[region].exit.args_mut()[at] = self.operand(value, &mut stmts);
        }
        self.func.regions[region].stmts = stmts;
        for &read in &self.in_scope[outer..] {
            self.copies[read] = None;
        }
        self.in_scope.truncate(outer);
    }

    /// Reads what a loop needs before it, if that fits.
    fn precede_loop(&mut self, body: Region, stmts: &mut Vec<Stmt>) {
        let (func, mut needed) = (&*self.func, Vec::new());
        func.walk(body, &mut |stmt| {
            needed.push_all(
                func.args(stmt)
                    .iter()
                    .copied()
                    .such_that(|arg| self.reads.contains(arg)),
            )
        });
        needed.arrange();
        needed.dedup();
        let dwords = needed.iter().gather(0, |sum, &read| sum + size(func, read));
        if dwords <= KEPT && needed.iter().any(|&read| self.kept(read).is_none()) {
            for &read in &needed {
                self.read(read, stmts);
            }
        }
    }

    fn kept(&self, read: Value) -> Option<Value> {
        let (copy, before) = self.copies[read]?;
        (self.dwords - before <= KEPT).then_some(copy)
    }

    fn operand(&mut self, value: Value, stmts: &mut Vec<Stmt>) -> Value {
        if !self.reads.contains(&value) {
            return value;
        }
        (self.kept(value)).unwrap_or_else(|| self.read(value, stmts))
    }

    fn read(&mut self, read: Value, stmts: &mut Vec<Stmt>) -> Value {
        let inst = self.func.def(read).expect("it is an instruction's").clone();
        let ty = self.func.ty(read);
        let id = self
            .func
            .add_inst(inst.op, inst.imm, inst.args, &[ty], inst.loc);
        let copy = self.func.insts[id].result();
        stmts.push(Stmt::Inst(id));
        self.copies[read] = Some((copy, self.dwords));
        self.in_scope.push(read);
        self.dwords += size(self.func, read);
        copy
    }
}
