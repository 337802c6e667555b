//! Takes from a kernel what its launch's test stands in for.

use isowave_ir::lean::*;
use isowave_ir::{
    Function, InstId, Label, Loc, Module, ObjectKind, Op, Region, Stmt, Table, Type, Value,
};

use super::Proof;
use super::early::load_early;
use crate::edit::{Replacements, append};
use crate::shape::body;

impl Proof {
    /// Changes a copy of the module that the proof is of. Leaves dead code.
    pub fn apply(&self, module: &mut Module) {
        for &slice in self.slices.iter() {
            if let ObjectKind::Buffer { is_short, .. } = &mut module.objects[slice].kind {
                *is_short = true;
            }
        }
        let func = module.entry_mut();
        let mut editor = Editor {
            proof: self,
            replacements: Replacements::default(),
            truncations: Vec::new(),
            shortened: Table::filled(func.values.len(), None),
            func,
        };
        editor.region(editor.func.body, false);
        editor.replacements.apply(editor.func, editor.func.body);
        for &(stmt, param) in &editor.truncations {
            editor.func.args_mut(stmt)[0] = param;
        }
    }
}

struct Editor<'a> {
    proof: &'a Proof,
    func: &'a mut Function,
    replacements: Replacements,
    /// Each of these reads a parameter, which everything else reads through it.
    truncations: Vec<(Stmt, Value)>,
    /// What an instruction on the way here has taken for a value, outside all loops.
    shortened: Table<Value, Option<Value>>,
}

impl Editor<'_> {
    fn region(&mut self, region: Region, in_loop: bool) {
        let (mut kept, mut shortened) = (Vec::new(), Vec::new());
        for &stmt in &std::mem::take(&mut self.func.regions[region].stmts) {
            let id = match stmt {
                Stmt::Inst(id) => id,
                Stmt::Construct(label) => {
                    self.starts(&mut kept, label);
                    let construct = &self.func.constructs[label];
                    let in_loop = in_loop || construct.is_loop();
                    for inner in construct.regions() {
                        self.region(inner, in_loop);
                    }
                    kept.push(stmt);
                    continue;
                }
            };
            let (results, loc) = (self.func.insts[id].results, self.func.insts[id].loc);
            for at in 0..2 {
                if let Some(&(extension, _)) = self.proof.operands.get(&(id, at)) {
                    let value = self.func.insts[id].args[at];
                    let short = shorten(self.func, &mut kept, extension, value, loc);
                    self.func.insts[id].args[at] = short;
                    // The loop passes must still see how an address follows from a counter.
                    if !in_loop && self.shortened[value].is_none() {
                        self.shortened[value] = Some(short);
                        shortened.push(value);
                    }
                }
            }
            self.index_by_short(id);
            kept.push_some((!self.proof.checks.contains(&id)).then_some(stmt));
            for param in results.iter().such_that(|r| self.proof.short.contains(r)) {
                let short = shorten(self.func, &mut kept, Op::ZExt, param, loc);
                self.replacements.set(param, short);
                self.truncations.push((kept[kept.len() - 2], param));
            }
        }
        for &value in &shortened {
            self.shortened[value] = None;
        }
        self.func.regions[region].stmts = match self.proof.loads.is_empty() {
            true => kept,
            false => load_early(self.func, &kept, &self.proof.loads),
        };
    }

    /// Lets `x[i]` use the 32 bits that `if i < n` has.
    fn index_by_short(&mut self, id: InstId) {
        let inst = &self.func.insts[id];
        let at = match (inst.op, &*inst.args) {
            (Op::Shl | Op::Mul, &[_, size]) if self.func.is_literal(size) => 0,
            (Op::PtrAdd, _) => 1,
            _ => return,
        };
        if let Some(&Some(short)) = self.shortened.get(inst.args[at]) {
            self.func.insts[id].args[at] = short;
        }
    }

    fn starts(&mut self, before: &mut Vec<Stmt>, label: Label) {
        let func = &mut *self.func;
        for at in 0..func.constructs[label].params().len() {
            let construct = &func.constructs[label];
            let (param, first, loc) = (construct.params()[at], construct.args()[at], construct.loc);
            if !self.proof.starts.contains_key(&param) {
                continue;
            }
            func.args_mut(Stmt::Construct(label))[at] = shorten(func, before, Op::ZExt, first, loc);
            if self.proof.rings.contains(&param) {
                let (body, mut added) = (body(func, label), Vec::new());
                let next = func.regions[body].exit.args()[at];
                func.regions[body].exit.args_mut()[at] =
                    shorten(func, &mut added, Op::ZExt, next, loc);
                func.regions[body].stmts.append(&mut added);
            }
        }
    }
}

/// A 64-bit value's low half, extended again.
fn shorten(
    func: &mut Function,
    stmts: &mut Vec<Stmt>,
    extension: Op,
    value: Value,
    loc: Loc,
) -> Value {
    let low = append(func, stmts, Op::Trunc, &[value], Type::I32, loc);
    append(func, stmts, extension, &[low], Type::I64, loc)
}
