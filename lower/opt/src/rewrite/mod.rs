//! The simplifier: copies the entry function through the folder, inlining calls on the way.
//!
//! Since copying a region twice is as easy as once, unrolling, loop rotation and jump threading are
//! done here too. Afterwards each loop goes round only from the bottom of its body. Leaves dead code.

mod ahead;
mod batches;
mod carriers;
mod ceilings;
mod checks;
mod choices;
mod courses;
mod endings;
mod guess;
mod kept;
mod leap;
mod loops;
mod split;
mod thread;
mod trips;

use std::rc::Rc;

use isowave_ir::lean::*;
use isowave_ir::{
    Def, Error, Exit, Func, Function, Imm, Inline, Inst, Jumps, Kind, Label, Loc, Module, Op,
    Region, RegionData, Stmt, Table, Type, Value,
};

use crate::batch::Shortcuts;
use crate::fold::{Folder, Hints, Phase, Ranges};
use crate::promote::Offsets;
use crate::shape::Parting;
pub use guess::guess_narrow;
pub use loops::Loops;

/// The most statements that one walk may copy, which bounds inlining and unrolling together.
const MAX_STATEMENTS: u32 = 1_000_000;
/// The deepest that calls and constructs, taken together, may nest.
const MAX_NESTING: u32 = 2_000;

pub struct Rewritten {
    pub func: Function,
    pub hints: Hints,
    pub offsets: Offsets,
    pub ranges: Ranges,
    /// Control flow changed, so another walk may find more.
    pub reshaped: bool,
    /// The source's loop parameters that have a hint of 32 bits, which this walk could not derive again.
    unconfirmed: Set<Value>,
}

pub fn rewrite(
    module: &Module,
    hints: &Hints,
    shortcuts: &Shortcuts,
    wave_size: u32,
    phase: Phase,
    loops: Loops,
) -> Result<Rewritten, Error> {
    let mut jumps = Map::default();
    let mut rewriter = Rewriter {
        module,
        out: Folder::new(module, wave_size, phase),
        frame: Frame::new(module, &mut jumps, module.entry, None),
        jumps,
        loops,
        old_hints: hints,
        shortcuts,
        stand_ins: Vec::new(),
        unconfirmed: Set::default(),
        known: trips::Known::default(),
        copied: 0,
        nesting: 0,
        error: None,
    };
    rewriter.set_all(&module.entry().params, &rewriter.out.func.params.clone());
    rewriter.region(module.entry().body);
    let Rewriter {
        mut out,
        error,
        unconfirmed,
        ..
    } = rewriter;
    if let Some(error) = error {
        return Err(error);
    }
    out.finish();
    if phase == Phase::Middle && loops == Loops::Keep {
        kept::hint_kept(&mut out);
    }
    Ok(Rewritten {
        ranges: out.take_ranges(),
        func: out.func,
        hints: out.hints,
        offsets: out.offsets,
        reshaped: out.reshaped,
        unconfirmed,
    })
}

/// What a jump in the source becomes.
#[derive(Clone)]
enum Target {
    End(Label),
    /// A break that also carries the copies of these source values.
    EndWith(Label, Few<Value>),
    Fork(thread::Fork),
    /// A `return` with no values.
    Return,
}

/// One copy of a source function.
struct Frame<'m> {
    func: &'m Function,
    jumps: Rc<Jumps>,
    parting: Parting,
    values: Table<Value, Option<Value>>,
    breaks: Table<Label, Option<Target>>,
    continues: Table<Label, Option<Label>>,
    /// The block that stands for an inlined call.
    returns: Option<Label>,
    call: Loc,
}

impl<'m> Frame<'m> {
    fn new(
        module: &'m Module,
        jumps: &mut Map<Func, Rc<Jumps>>,
        id: Func,
        returns: Option<Label>,
    ) -> Self {
        let func = &module.functions[id];
        Self {
            func,
            jumps: (jumps.entry(id).or_insert_with(|| func.jumps().into())).clone(),
            parting: Parting::default(),
            values: Table::filled(func.values.len(), None),
            breaks: Table::filled(func.constructs.len(), None),
            continues: Table::filled(func.constructs.len(), None),
            returns,
            call: Loc::KERNEL,
        }
    }
}

struct Rewriter<'m> {
    module: &'m Module,
    jumps: Map<Func, Rc<Jumps>>,
    out: Folder<'m>,
    frame: Frame<'m>,
    loops: Loops,
    old_hints: &'m Hints,
    shortcuts: &'m Shortcuts,
    stand_ins: Vec<(Value, batches::StandIn)>,
    unconfirmed: Set<Value>,
    known: trips::Known,
    copied: u32,
    nesting: u32,
    error: Option<Error>,
}

/// Where the threads go that pass all the tests of an `if`, which may be the end of blocks.
fn way_on(func: &Function, label: Label) -> Option<Label> {
    match func.constructs[label].kind {
        Kind::If { then, .. } => func.regions[then].exit.target(),
        Kind::Block { body } => {
            match (func.regions[body].stmts.last()?, &func.regions[body].exit) {
                (&Stmt::Construct(last), exit) if exit.breaks_to(label) => way_on(func, last),
                _ => None,
            }
        }
        Kind::Loop { .. } => None,
    }
}

impl Rewriter<'_> {
    /// The copy of a source value.
    #[inline]
    fn get(&mut self, value: Value) -> Value {
        match self.frame.values[value] {
            Some(copy) => copy,
            None => self.copy_literal(value),
        }
    }

    fn copy_literal(&mut self, value: Value) -> Value {
        let data = self.frame.func.values[value];
        let copy = match data.def {
            Def::Const(bits) => self.out.constant(data.ty, bits),
            Def::Undef => self.out.func.undef(data.ty),
            _ => unreachable!("a value is used before its definition"),
        };
        self.frame.values[value] = Some(copy);
        copy
    }

    #[inline]
    fn get_all(&mut self, values: &[Value]) -> Few<Value> {
        Few::mapping(values, |value| self.get(value))
    }

    fn set_all(&mut self, values: &[Value], copies: &[Value]) {
        for (&value, &copy) in values.iter().beside(copies) {
            self.frame.values[value] = Some(copy);
        }
    }

    fn region(&mut self, region: Region) {
        let region = &self.frame.func.regions[region];
        if let Some((last, target)) = self.last_if(region) {
            self.statements(&region.stmts[..region.stmts.len() - 1]);
            if self.out.is_live() {
                self.nesting += 1;
                self.construct(last, Some(target));
                self.nesting -= 1;
            }
            return;
        }
        self.statements(&region.stmts);
        self.exit(&region.exit);
    }

    /// An `if` that comes to the `break` or `return` after it only by failing a test, as threaded jumps
    /// leave `a && b`, and that exit as its target. Then its tests can join, or be guards.
    fn last_if(&self, region: &RegionData) -> Option<(Label, Target)> {
        let (Phase::Middle, Some(&Stmt::Construct(last))) = (self.out.phase, region.stmts.last())
        else {
            return None;
        };
        let construct = &self.frame.func.constructs[last];
        if !construct.results.is_empty() || self.frame.jumps[last].len() < 2 {
            return None;
        }
        let (outermost, target) = match &region.exit {
            Exit::Break(to, args) if let Some(Target::End(end)) = self.frame.breaks[*to] => {
                (to.0, Target::EndWith(end, args.clone()))
            }
            // A block that holds the `if` has been given a target already.
            Exit::Break(to, Few::None)
                if matches!(self.frame.func.constructs[*to].kind, Kind::Block { .. })
                    && !matches!(construct.kind, Kind::Loop { .. }) =>
            {
                return Some((last, self.frame.breaks[*to].clone()?));
            }
            Exit::Return(Few::None) if self.frame.returns.is_none() => (0, Target::Return),
            _ => return None,
        };
        // Where other threads stay within the break's target, it depends on those tests already, so
        // nothing uniform comes to look divergent. An inner label is the later.
        let others = way_on(self.frame.func, last)?;
        (outermost..last.0)
            .contains(&others.0)
            .then_some((last, target))
    }

    fn statements(&mut self, mut stmts: &[Stmt]) {
        self.nesting += 1;
        while let [stmt, rest @ ..] = stmts
            && self.out.is_live()
            && self.within_limits()
        {
            let all = std::mem::replace(&mut stmts, rest);
            match *stmt {
                Stmt::Inst(inst)
                    if self.loops == Loops::JoinChecks
                        && self.frame.func.insts[inst].op == Op::Assert =>
                {
                    stmts = self.join_checks(all)
                }
                Stmt::Inst(inst) => self.inst(&self.frame.func.insts[inst]),
                Stmt::Construct(label) if let Some(results) = self.as_choice(label) => {
                    self.set_all(&self.frame.func.constructs[label].results, &results);
                }
                Stmt::Construct(label) => match self.thread(label, rest) {
                    Some(taken) => stmts = &rest[taken..],
                    None => {
                        let mut results = self.construct(label, None);
                        self.widen_results(label, &mut results);
                        self.set_all(&self.frame.func.constructs[label].results, &results);
                    }
                },
            }
        }
        self.nesting -= 1;
    }

    fn widen_results(&mut self, source: Label, copies: &mut [Value]) {
        for (&result, copy) in self.frame.func.constructs[source]
            .results
            .iter()
            .beside(copies)
        {
            *copy = self.unpacked(result, *copy);
            if matches!(self.loops, Loops::Unroll | Loops::Rotate)
                && self.old_hints.range(result).fits_u32()
                && self.out.ty(*copy) == Type::I64
                && !self.out.range(*copy).fits_u32()
            {
                // A tally now leaves its loop just after a step, where its range does not show that.
                let low = self.out.op(Op::Trunc, &[*copy]);
                *copy = self.out.op(Op::ZExt, &[low]);
            }
        }
    }

    #[inline]
    fn within_limits(&mut self) -> bool {
        self.copied += 1;
        let is_within = self.copied <= MAX_STATEMENTS && self.nesting <= MAX_NESTING;
        if !is_within {
            self.give_up();
        }
        is_within
    }

    #[cold]
    fn give_up(&mut self) {
        let message = match self.nesting > MAX_NESTING {
            true => format!(
                "calls and control flow nest more than {MAX_NESTING} deep in this kernel; flatten some of them"
            ),
            false => format!(
                "this kernel has more than {MAX_STATEMENTS} operations once its calls are inlined and its \
                 loops unrolled; turn repeated calls into loops, or unroll less"
            ),
        };
        self.error.get_or_insert(Error::new(Loc::KERNEL, message));
        self.copied = MAX_STATEMENTS;
        self.out.jump(Exit::Unreachable);
    }

    /// The library's code has no place in the user's source but that of its call.
    fn locate(&mut self, loc: Loc) {
        self.out.loc = if loc == Loc::KERNEL {
            self.frame.call
        } else {
            loc
        };
    }

    fn inst(&mut self, inst: &Inst) {
        let func = self.frame.func;
        self.locate(inst.loc);
        let mut args = self.get_all(&inst.args);
        if inst.op.is_pure() {
            let result = inst.result();
            let mut copy = self.out.pure(inst.op, &inst.imm, &args, func.ty(result));
            if !self.stand_ins.is_empty() && self.frame.returns.is_none() {
                copy = self.stand_in(result, copy);
            }
            self.frame.values[result] = Some(copy);
            return;
        }
        let copies = if let Imm::Callee(callee) = inst.imm
            && (self.module.functions[callee].inline != Inline::Never
                || self.out.phase == Phase::Literal)
        {
            self.inline(callee, &args)
        } else {
            let types = inst.results.iter().map(|result| func.ty(result));
            (self.out).effect(inst.op, inst.imm, &mut args, &types.collect_few())
        };
        for (result, &copy) in inst.results.iter().beside(&copies) {
            self.frame.values[result] = Some(copy);
        }
    }

    fn inline(&mut self, callee: Func, args: &[Value]) -> Few<Value> {
        self.block(|this, label| {
            let frame = Frame {
                call: this.out.loc,
                ..Frame::new(this.module, &mut this.jumps, callee, Some(label))
            };
            let caller = std::mem::replace(&mut this.frame, frame);
            this.set_all(&this.frame.func.params, args);
            this.region(this.frame.func.body);
            this.frame = caller;
        })
    }

    /// Writes a block, and gives its results.
    fn block(&mut self, body: impl FnOnce(&mut Self, Label)) -> Few<Value> {
        let (label, mark) = (self.out.open(), self.out.enter());
        body(self, label);
        self.out.leave_block(label, mark)
    }

    /// Copies a construct. Its breaks go to `target` if there is one.
    fn construct(&mut self, source: Label, target: Option<Target>) -> Few<Value> {
        let construct = &self.frame.func.constructs[source];
        self.locate(construct.loc);
        let only = match construct.kind {
            Kind::Block { body } => body,
            Kind::Loop { .. } => return self.looped(source, target),
            Kind::If {
                cond,
                mut then,
                mut otherwise,
            } => {
                let mut cond = self.get(cond);
                // The side that only leaves goes first, so that the values of the other stay at hand.
                if let Some(Target::EndWith(..) | Target::Return) = target
                    && self.frame.func.regions[otherwise].stmts.is_empty()
                {
                    (cond, then, otherwise) = (self.out.op(Op::Not, &[cond]), otherwise, then);
                }
                let Some(truth) = self.out.range(cond).constant() else {
                    let label = self.out.open();
                    self.frame.breaks[source] = target.or(Some(Target::End(label)));
                    let side = |this: &mut Self, region, truth| {
                        let mark = this.out.enter();
                        this.out.assume(cond, truth);
                        this.region(region);
                        this.out.leave(label, mark)
                    };
                    let then = side(self, then, true);
                    self.out.forget(&then);
                    let otherwise = side(self, otherwise, false);
                    self.locate(construct.loc);
                    return self.out.close_if(label, cond, then, otherwise);
                };
                self.out.reshaped = true;
                if truth == 0 { otherwise } else { then }
            }
        };
        self.block(|this, label| {
            this.frame.breaks[source] = target.or(Some(Target::End(label)));
            this.region(only);
        })
    }

    fn exit(&mut self, exit: &Exit) {
        if !self.out.is_live() {
            return;
        }
        let mut args = self.get_all(exit.args());
        match *exit {
            Exit::Break(label, _) => {
                for (at, &result) in self.frame.func.constructs[label].results.iter().enumerate() {
                    args[at] = self.packed(result, args[at]);
                }
                let target = self.frame.breaks[label].clone();
                self.break_to(target.expect("the target is open"), args)
            }
            Exit::Continue(label, _) => self.out.jump(Exit::Break(
                self.frame.continues[label].expect("the loop is open"),
                args,
            )),
            Exit::Return(_) => match self.frame.returns {
                Some(label) => self.out.jump(Exit::Break(label, args)),
                None => self.out.jump(Exit::Return(args)),
            },
            Exit::Unreachable => self.out.jump(Exit::Unreachable),
        }
    }

    fn break_to(&mut self, target: Target, mut args: Few<Value>) {
        match target {
            Target::End(label) => self.out.jump(Exit::Break(label, args)),
            Target::EndWith(label, more) => {
                args.push_all(more.iter().map(|&value| self.get(value)));
                self.out.jump(Exit::Break(label, args));
            }
            Target::Fork(fork) => self.fork(fork, args),
            Target::Return => self.out.jump(Exit::Return(Few::None)),
        }
    }
}
