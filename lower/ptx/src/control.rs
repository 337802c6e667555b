//! Constructs and jumps as labels and branches.

use isowave_ir::lean::*;
use isowave_ir::{
    Def, Error, Exit, Function, Kind, Label, Loc, Op, Region, Stmt, Type, Unroll, Value,
};
use isowave_opt::{guard, joint_check};

use crate::writer::{Operand, Writer, emit, storage};

impl Writer<'_> {
    pub fn function(&mut self) -> Result<(), Error> {
        let first = self.func.regions[self.func.body].stmts.first();
        self.locate(match first {
            Some(&Stmt::Inst(inst)) if !self.is_entry() => self.func.insts[inst].loc,
            _ => Loc::KERNEL,
        });
        if !self.is_entry() {
            self.receive_parameters();
        }
        self.region(self.func.body, None)?;
        // Lanes may come to what follows from different rounds of a loop, and then agree on nothing.
        self.claims = None;
        while let Some(body) = self.checks.aside.pop() {
            self.label(format_args!("$which{}", body.0));
            self.region(body, None)?;
        }
        self.panic_stubs();
        Ok(())
    }

    pub fn is_entry(&self) -> bool {
        self.id == self.module.entry
    }

    /// `follows` is the construct whose end comes straight after the region.
    fn region(&mut self, region: Region, follows: Option<Label>) -> Result<(), Error> {
        let region = &self.func.regions[region];
        self.statements(&region.stmts)?;
        self.pass_arguments(&region.exit);
        if !follows.is_some_and(|label| region.exit.breaks_to(label)) {
            emit!(self, "{}", jump(&region.exit));
        }
        Ok(())
    }

    fn statements(&mut self, stmts: &[Stmt]) -> Result<(), Error> {
        for (at, &stmt) in stmts.iter().enumerate() {
            match stmt {
                Stmt::Inst(id) if self.func.insts[id].op == Op::Assert => {
                    self.check(id, &stmts[at + 1..])
                }
                Stmt::Inst(id) => self.inst(id)?,
                Stmt::Construct(label) => self.construct(label)?,
            }
        }
        Ok(())
    }

    /// A test at the bottom becomes the branch back itself. Given a branch out and then one back,
    /// ptxas would rotate the loop by copying its whole body.
    fn loop_body(&mut self, label: Label, body: Region) -> Result<(), Error> {
        let (func, region) = (self.func, &self.func.regions[body]);
        let Some((at, cond, out)) = bottom_test(func, label, body) else {
            return self.region(body, Some(label));
        };
        self.statements(&region.stmts[..at])?;
        self.statements(&region.stmts[at + 1..])?;
        if let Stmt::Construct(test) = region.stmts[at] {
            self.locate(func.constructs[test].loc);
        }
        let cond = self.operand(cond);
        let leaves = self.copy(Type::Bool, cond);
        // ptxas keeps a sum in one register only if its result is read from the parameter, after
        // the loop. A result that is a parameter's old value must be copied before that changes.
        let (params, next) = (func.constructs[label].params(), region.exit.args());
        let carriers: Map<Value, Value> = next
            .iter()
            .copied()
            .beside(params.iter().copied())
            .collect();
        let results = out.target().map(|to| &func.constructs[to].results);
        let [mut early, mut late] = [(); 2].map_each(|()| (Vec::new(), Vec::new()));
        for (&result, &arg) in results.into_iter().flat().beside(out.args()) {
            let is_carried = self.carried.contains_key(&arg);
            let (copies, source) = match (func.values[arg].def, carriers.get(&arg)) {
                (Def::LoopParam(..), _) => (&mut early, arg),
                (Def::Inst(_), Some(&param)) => (&mut late, param),
                (_, Some(&param)) if is_carried => (&mut late, param),
                _ if is_carried => (&mut early, arg),
                _ => (&mut late, arg),
            };
            copies.0.push(result);
            copies.1.push(source);
        }
        self.copy_all(&early.0, &early.1);
        self.pass_arguments(&region.exit);
        emit!(self, "@!{leaves} {}", jump(&region.exit));
        self.copy_all(&late.0, &late.1);
        if !out.breaks_to(label) {
            emit!(self, "{}", jump(out));
        }
        Ok(())
    }

    fn construct(&mut self, label: Label) -> Result<(), Error> {
        let func = self.func;
        self.locate(func.constructs[label].loc);
        if let Some((fails, body)) = joint_check(func, Stmt::Construct(label)) {
            let fails = self.register(fails);
            emit!(self, "@{fails} bra $which{}", body.0);
            self.checks.aside.push(body);
            return Ok(());
        }
        match &func.constructs[label].kind {
            Kind::Block { body } => self.region(*body, Some(label))?,
            Kind::Loop {
                params,
                inits,
                body,
                unroll,
            } => {
                self.copy_all(params, inits);
                self.part_variables(label, *body);
                self.mark_loop("begins");
                self.label(format_args!("$head{}", label.0));
                if let Unroll::By(_) = unroll {
                    emit!(self, ".pragma \"nounroll\"");
                } else {
                    self.may_be_unrolled(params, *body);
                }
                self.mark_loop("repeats");
                self.claim(params.iter().copied());
                self.loop_body(label, *body)?;
                self.mark_loop("ends");
            }
            &Kind::If {
                cond,
                then,
                otherwise,
            } => {
                let cond = self.register(cond);
                let mut only_jumps = |region: Region| {
                    let region = &func.regions[region];
                    let early = region.exit.args().is_empty()
                        || region.exit.breaks_to(label) && self.may_pass_early(label, &region.exit);
                    (region.stmts.is_empty() && early).then(|| {
                        self.pass_arguments(&region.exit);
                        jump(&region.exit)
                    })
                };
                if let Some(jump) = only_jumps(then) {
                    emit!(self, "@{cond} {jump}");
                    self.region(otherwise, Some(label))?;
                } else if let Some(jump) = only_jumps(otherwise) {
                    emit!(self, "@!{cond} {jump}");
                    self.region(then, Some(label))?;
                } else {
                    emit!(self, "@!{cond} bra $else{}", label.0);
                    self.region(then, None)?;
                    self.label(format_args!("$else{}", label.0));
                    self.region(otherwise, Some(label))?;
                }
            }
        }
        self.label(format_args!("$end{}", label.0));
        self.claim(func.constructs[label].results.iter().copied());
        Ok(())
    }

    /// Whether writing these results ahead of the branch spoils nothing that the other side reads.
    fn may_pass_early(&mut self, label: Label, exit: &Exit) -> bool {
        let pairs = self.func.constructs[label]
            .results
            .iter()
            .beside(exit.args());
        pairs.all(|(to, &from)| {
            !self.carried.contains_key(to) || self.operand(*to) == self.operand(from)
        })
    }

    fn pass_arguments(&mut self, exit: &Exit) {
        match exit {
            Exit::Break(label, args) => self.copy_all(&self.func.constructs[*label].results, args),
            Exit::Continue(label, args) => {
                self.copy_all(self.func.constructs[*label].params(), args)
            }
            Exit::Return(values) => self.give_results(values),
            Exit::Unreachable => {}
        }
    }

    /// Copies all at once: a source that is also a destination is saved first.
    fn copy_all(&mut self, destinations: &[Value], sources: &[Value]) {
        let func = self.func;
        // An undefined value may be anything, but a claim about it must still hold.
        let exact = self.claims.is_some();
        let mut moves = Vec::new();
        for (&to, &from) in destinations.iter().beside(sources) {
            if exact || !func.is_undef(from) {
                let source = self.operand(from);
                moves.push((func.ty(to), self.operand(to), source));
            }
        }
        moves.keep(|(_, to, from)| to != from);
        let written: Set<Operand> = moves.iter().map(|&(_, to, _)| to).collect();
        for (ty, _, from) in &mut moves {
            if written.contains(from) {
                *from = self.copy(*ty, *from);
            }
        }
        for &(ty, to, from) in &moves {
            emit!(self, "mov.{} {to}, {from}", storage(ty));
        }
    }
}

/// The place, condition and jump of a test that only pure instructions separate from the loop's
/// `continue`. The results that the jump passes may be written early, since nothing reads them yet.
fn bottom_test(func: &Function, label: Label, body: Region) -> Option<(usize, Value, &Exit)> {
    let region = &func.regions[body];
    let is_pure = |stmt: &Stmt| matches!(*stmt, Stmt::Inst(inst) if func.insts[inst].op.is_pure());
    let at = region.stmts.iter().rposition(|stmt| !is_pure(stmt))?;
    let (cond, then) = guard(func, region.stmts[at])?;
    let out = &func.regions[then];
    let fits = matches!(region.exit, Exit::Continue(target, _) if target == label)
        && out.stmts.is_empty()
        && !matches!(out.exit, Exit::Continue(..))
        && (out.exit.target().is_some() || out.exit.args().is_empty());
    fits.then_some((at, cond, &out.exit))
}

fn jump(exit: &Exit) -> String {
    match exit {
        Exit::Break(label, _) => format!("bra $end{}", label.0),
        Exit::Continue(label, _) => format!("bra $head{}", label.0),
        Exit::Return(_) | Exit::Unreachable => "ret".to_owned(),
    }
}
