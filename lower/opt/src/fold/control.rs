//! Writes constructs, each in its simplest shape once its regions are known.
//!
//! - A block that is left only at its bottom is spliced into its parent.
//! - An `if` with a side that never comes back becomes a *guard*: that side alone, and the other
//!   after it, where its values and facts stay in scope.
//! - A block that a guard leaves becomes an `if` with the rest as its other side.
//! - An `if` that only leads to another test with the same way out tests both at once.
//! - An `if` of a few pure instructions becomes selects, and one that only panics an `assert`.
//!
//! None of these changes which threads run an instruction together.

use isowave_ir::lean::*;
use isowave_ir::{
    Construct, Exit, Function, Inst, Kind, Label, Op, RegionData, Stmt, Type, Unroll, Value,
};

use super::{Folder, Phase};
use crate::range::Range;
use crate::shape::{guard, may_be_local};

/// How many instructions and selects an `if` may cost the threads that would have skipped it.
pub const MAX_SPECULATED: usize = 8;

/// A result that may be more values than this is not followed back to them.
const MAX_SOURCES: usize = 3;

/// What the breaks to a construct have carried so far.
#[derive(Default)]
pub struct Arrivals {
    count: u32,
    /// The values before this one were made outside the construct.
    first_inside: u32,
    results: Vec<Arrival>,
}

struct Arrival {
    ty: Type,
    /// The different values that the breaks carry, up to one more than [`MAX_SOURCES`].
    values: Few<Value>,
    /// `None` while they have carried only undefined values.
    range: Option<Range>,
}

/// The start of a region.
pub struct Mark {
    first: usize,
    scope: Scope,
}

#[derive(Clone, Copy)]
struct Scope {
    facts: usize,
    numbers: usize,
}

/// One side of an `if`, or a block's body, and how many breaks to that construct it has.
pub struct Side {
    region: RegionData,
    breaks: u32,
    scope: Scope,
}

impl Side {
    /// Whether the construct's end is reached from this side's exit and nowhere else in it.
    fn falls_through(&self, label: Label) -> bool {
        self.breaks == 1 && self.region.exit.breaks_to(label)
    }
}

/// Whether threads may run it that would have skipped it.
pub fn may_speculate(func: &Function, inst: &Inst) -> bool {
    // The upper half of a 64-bit product takes four multiplications.
    let is_long =
        || matches!(inst.op, Op::MulHiU | Op::MulHiS) && func.ty(inst.result()) == Type::I64;
    inst.op.is_cheap() && !is_long()
}

fn count_breaks(func: &Function, stmt: Stmt, label: Label) -> u32 {
    let Stmt::Construct(inner) = stmt else {
        return 0;
    };
    let regions = func.constructs[inner].regions();
    let count = |region| func.count_exits(region, &|exit| exit.breaks_to(label));
    regions.sum_of(count)
}

impl Folder<'_> {
    #[inline(always)]
    pub fn is_live(&self) -> bool {
        self.exit.is_none()
    }

    /// Ends the function's body, and the facts that hold in only a part of it.
    pub fn finish(&mut self) {
        let body = self.func.body;
        self.func.regions[body] = RegionData {
            stmts: std::mem::take(&mut self.stmts),
            exit: self.exit.take().unwrap_or_default(),
        };
        self.facts.truncate(0);
    }

    /// A label for a construct that is about to be written.
    pub fn open(&mut self) -> Label {
        let kind = Kind::Block {
            body: self.func.body,
        };
        let label = self.func.constructs.push(Construct {
            kind,
            results: Few::None,
            loc: self.loc,
        });
        if label.0 as usize == self.arrivals.len() {
            self.arrivals.push(Arrivals::default());
        }
        self.arrivals[label].first_inside = self.func.values.len() as u32;
        label
    }

    pub fn enter(&mut self) -> Mark {
        Mark {
            first: self.stmts.len(),
            scope: self.scope(),
        }
    }

    /// Ends a region of the construct. Its facts hold until `forget` or the construct's close.
    pub fn leave(&mut self, label: Label, mark: Mark) -> Side {
        let stmts = self.stmts.split_off(mark.first);
        let region = RegionData {
            stmts,
            exit: self.exit.take().unwrap_or_default(),
        };
        Side {
            region,
            breaks: std::mem::take(&mut self.arrivals[label].count),
            scope: mark.scope,
        }
    }

    fn scope(&self) -> Scope {
        Scope {
            facts: self.facts.len(),
            numbers: self.numbering.len(),
        }
    }

    pub fn forget(&mut self, side: &Side) {
        self.facts.truncate(side.scope.facts);
        self.numbering.truncate(side.scope.numbers);
    }

    /// Drops the pure instructions that were written since the mark.
    pub fn take_back(&mut self, mark: Mark) {
        self.stmts.truncate(mark.first);
        self.facts.truncate(mark.scope.facts);
        self.numbering.truncate(mark.scope.numbers);
    }

    pub fn jump(&mut self, exit: Exit) {
        if let Exit::Break(label, args) = &exit {
            self.arrivals[*label].count += 1;
            for (i, &arg) in args.iter().enumerate() {
                let ty = self.ty(arg);
                let range = (!self.func.is_undef(arg)).then(|| self.range(arg));
                let results = &mut self.arrivals[*label].results;
                let first = || Arrival {
                    ty,
                    values: Few::One([arg]),
                    range,
                };
                match (results.get(i).and_then(|before| before.range), range) {
                    _ if i == results.len() => results.push(first()),
                    (_, None) => {}
                    (None, _) => results[i] = first(),
                    (Some(before), Some(range)) => {
                        results[i].range = Some(before.join(range));
                        let values = &mut results[i].values;
                        if values.len() <= MAX_SOURCES && !values.contains(&arg) {
                            values.push(arg);
                        }
                    }
                }
            }
        }
        self.exit = Some(exit);
    }

    /// Takes the exit if `cond` holds.
    pub fn jump_if(&mut self, cond: Value, exit: Exit) {
        match self.range(cond).constant() {
            Some(0) => {}
            Some(_) => self.jump(exit),
            None => {
                let (label, mark) = (self.open(), self.enter());
                self.jump(exit);
                let side = self.leave(label, mark);
                self.close_guard(cond, side);
            }
        }
    }

    /// Closes an `if` with one side, which never comes back.
    pub fn close_guard(&mut self, cond: Value, side: Side) {
        self.forget(&side);
        self.place_guard(cond, side.region);
    }

    /// Ends a block's body, and closes the block.
    pub fn leave_block(&mut self, label: Label, mark: Mark) -> Few<Value> {
        // Most are left only at the bottom, and their statements stay where they are.
        if self.arrivals[label].count == 1
            && let Some(Exit::Break(_, args)) = self.exit.take_if(|exit| exit.breaks_to(label))
        {
            self.arrivals[label].count = 0;
            self.arrivals[label].results.clear();
            self.func.constructs.retract(label);
            return args;
        }
        let side = self.leave(label, mark);
        self.close_block(label, side)
    }

    /// Each `close` gives the construct's results, or none if nothing gets past it.
    fn close_block(&mut self, label: Label, mut body: Side) -> Few<Value> {
        if body.breaks == 0 || body.falls_through(label) {
            self.stmts.append(&mut body.region.stmts);
            return match body.region.exit {
                Exit::Break(target, args) if target == label => args,
                exit => {
                    self.exit = Some(exit);
                    Few::None
                }
            };
        }
        self.forget(&body);
        let counts = body
            .region
            .stmts
            .iter()
            .map(|&stmt| count_breaks(&self.func, stmt, label));
        let (first, breaks) = counts
            .enumerate()
            .find(|&(_, count)| count > 0)
            .expect("a break is nested");
        self.reshaped |= first > 0;
        self.stmts.push_all(body.region.stmts.drain(..first));
        if let Some((cond, then)) = guard(&self.func, body.region.stmts[0]) {
            if let Stmt::Construct(guard) = body.region.stmts.remove(0) {
                self.loc = self.func.constructs[guard].loc;
                self.func.constructs[label].loc = self.loc;
            }
            body.breaks -= breaks;
            self.reshaped = true;
            let then = Side {
                region: std::mem::take(&mut self.func.regions[then]),
                breaks,
                scope: body.scope,
            };
            return self.close_if(label, cond, then, body);
        }
        let body = self.func.regions.push(body.region);
        self.place_construct(label, Kind::Block { body })
    }

    /// `then` must have been forgotten before `otherwise` was written.
    pub fn close_if(
        &mut self,
        label: Label,
        mut cond: Value,
        mut then: Side,
        mut otherwise: Side,
    ) -> Few<Value> {
        if self.phase >= Phase::Middle {
            if let Some(leaves) = self.take_second_test(label, &mut then, &otherwise) {
                let stays = self.op(Op::Not, &[leaves]);
                cond = self.op(Op::And, &[cond, stays]);
            } else if let Some(leaves) = self.take_second_test(label, &mut otherwise, &then) {
                cond = self.op(Op::Or, &[cond, leaves]);
            }
        }
        let is_empty = |side: &Side| {
            side.region.stmts.is_empty() && side.region.exit == Exit::Break(label, Few::None)
        };
        let swap = match (then.breaks, otherwise.breaks) {
            (0, 0) => then.region.stmts.len() > otherwise.region.stmts.len(),
            (0, _) => false,
            (_, 0) => true,
            _ => is_empty(&then) && !is_empty(&otherwise),
        };
        if swap {
            self.forget(&otherwise);
            cond = self.op(Op::Not, &[cond]);
            std::mem::swap(&mut then, &mut otherwise);
        }
        if then.breaks == 0 {
            self.place_guard(cond, then.region);
            self.reshaped |= swap;
            let results = self.close_block(label, otherwise);
            self.assume(cond, false);
            return results;
        }
        if !swap {
            self.forget(&otherwise);
        }
        if self.is_cheap(label, &then, &otherwise) {
            return self.flatten(label, cond, then, otherwise);
        }
        let [then, otherwise] =
            [then, otherwise].map_each(|side| self.func.regions.push(side.region));
        self.place_construct(
            label,
            Kind::If {
                cond,
                then,
                otherwise,
            },
        )
    }

    /// Takes from the start of one side a guard that does just what the other side does, and writes
    /// its few instructions ahead of the `if`. Gives its condition.
    fn take_second_test(&mut self, label: Label, side: &mut Side, other: &Side) -> Option<Value> {
        let (func, stmts, exit) = (&self.func, &side.region.stmts, &other.region.exit);
        if !other.region.stmts.is_empty() || !exit.breaks_to(label) {
            return None;
        }
        let is_construct = |stmt: &Stmt| matches!(stmt, Stmt::Construct(_));
        let at = stmts.iter().take(MAX_SPECULATED).position(is_construct)?;
        let (cond, out) = guard(func, stmts[at])?;
        let out = &func.regions[out];
        if !out.stmts.is_empty() || out.exit != *exit || !self.can_speculate(&stmts[..at]) {
            return None;
        }
        self.forget(other);
        self.speculate(&side.region.stmts[..at]);
        side.region.stmts.drain(..=at);
        side.breaks -= 1;
        Some(cond)
    }

    /// Writes pure instructions outside of the condition under which they were made.
    fn speculate(&mut self, stmts: &[Stmt]) {
        for &stmt in stmts {
            if let Stmt::Inst(inst) = stmt {
                // Its range was worked out under the condition, which no longer guards it.
                let result = self.func.insts[inst].result();
                self.facts.define(result, Range::of(self.ty(result)));
            }
            self.stmts.push(stmt);
        }
    }

    /// Turns the label into a loop's, and gives the parameters. Its body is entered next.
    pub fn open_loop(&mut self, label: Label, inits: &[Value], unroll: Unroll) -> Few<Value> {
        let body = self.func.regions.push(RegionData::default());
        self.func.constructs[label].kind = Kind::Loop {
            params: Few::None,
            inits: Few::None,
            body,
            unroll,
        };
        self.epoch += 1;
        self.loops.push(Value(self.func.values.len() as u32));
        inits
            .iter()
            .map_few(|&init| self.func.add_loop_param(label, init))
    }

    /// Whether a loop is open, and the value was made before the innermost one.
    pub(super) fn is_invariant(&self, value: Value) -> bool {
        self.loops
            .last()
            .is_some_and(|&first| value < first || self.func.is_literal(value))
    }

    pub fn close_loop(&mut self, label: Label, side: Side) -> Few<Value> {
        self.forget(&side);
        self.loops.pop();
        let kind = self.func.constructs[label].kind.clone();
        let Kind::Loop { body, .. } = kind else {
            unreachable!("opened as a loop")
        };
        self.reshaped |= !matches!(side.region.exit, Exit::Continue(target, _) if target == label);
        self.func.regions[body] = side.region;
        let results = self.place_construct(label, kind);
        if side.breaks == 0 {
            self.exit = Some(Exit::Unreachable);
        }
        results
    }

    fn place_construct(&mut self, label: Label, kind: Kind) -> Few<Value> {
        self.func.constructs[label].kind = kind;
        self.stmts.push(Stmt::Construct(label));
        let Arrivals {
            first_inside,
            results,
            ..
        } = std::mem::take(&mut self.arrivals[label]);
        let define = |arrival: Arrival| {
            let result = self.func.add_result(label, arrival.ty);
            let range = arrival.range.unwrap_or(Range::of(arrival.ty));
            self.facts.define(result, range);
            if arrival.ty == Type::I64 && range.fits_u32() {
                self.hints.set_range(result, range);
            }
            if let Few::One([value]) = arrival.values
                && (value.0 < first_inside || self.func.is_literal(value))
            {
                return value;
            }
            if arrival.ty.is_int() && arrival.values.len() <= MAX_SOURCES {
                // A choice of constants is cheaper as a number, since AMD merges `bool`s lane by lane.
                if !arrival
                    .values
                    .iter()
                    .all(|&value| self.func.is_literal(value))
                {
                    self.note_flag(result, &arrival.values);
                }
                self.facts.sources.insert(result, arrival.values);
            }
            result
        };
        results.into_iter().map_few(define)
    }

    fn place_guard(&mut self, cond: Value, mut then: RegionData) {
        if let (Exit::Unreachable, Some((&Stmt::Inst(last), before))) =
            (&then.exit, then.stmts.split_last())
            && self.func.insts[last].op == Op::Assert
            && self.func.as_const(self.func.insts[last].args[0]) == Some(0)
            && self.can_speculate(before)
        {
            // Not folded, since the facts here may already be those that follow the guard.
            let holds = self.place_one(Op::Not, &isowave_ir::Imm::None, &[cond], Type::Bool);
            self.func.insts[last].args[0] = holds;
            self.stmts.append(&mut then.stmts);
        } else {
            let label = self.open();
            let rest = RegionData {
                stmts: Vec::new(),
                exit: Exit::Break(label, Few::None),
            };
            let [then, otherwise] = [then, rest].map_each(|region| self.func.regions.push(region));
            self.place_construct(
                label,
                Kind::If {
                    cond,
                    then,
                    otherwise,
                },
            );
        }
        self.assume(cond, false);
    }

    fn can_speculate(&self, stmts: &[Stmt]) -> bool {
        let cheap = |stmt: &Stmt| match *stmt {
            Stmt::Inst(inst) => may_speculate(&self.func, &self.func.insts[inst]),
            Stmt::Construct(_) => false,
        };
        stmts.len() <= MAX_SPECULATED && stmts.iter().all(cheap)
    }

    fn is_cheap(&self, label: Label, then: &Side, otherwise: &Side) -> bool {
        let results = then.region.exit.args();
        // Until jumps are threaded, a select would hide which branch a tag came from.
        let is_no_tag = |(&a, &b): (&Value, &Value)| {
            self.ty(a) == Type::Bool || may_be_local(&self.func, a) || may_be_local(&self.func, b)
        };
        let pairs = results.iter().beside(otherwise.region.exit.args());
        let ripe =
            self.phase >= Phase::Middle || self.phase == Phase::Early && pairs.all(is_no_tag);
        ripe && [then, otherwise]
            .iter()
            .all(|side| side.falls_through(label) && self.can_speculate(&side.region.stmts))
            && then.region.stmts.len() + otherwise.region.stmts.len() + results.len()
                <= MAX_SPECULATED
    }

    /// Closes an `if` of pure instructions as selects. Both sides must have been forgotten.
    pub fn flatten(
        &mut self,
        label: Label,
        cond: Value,
        then: Side,
        otherwise: Side,
    ) -> Few<Value> {
        let (then, otherwise) = (then.region, otherwise.region);
        self.speculate(&then.stmts);
        self.speculate(&otherwise.stmts);
        let arrivals = std::mem::take(&mut self.arrivals[label].results);
        let pairs = then.exit.args().iter().beside(otherwise.exit.args());
        let choose = |((&a, &b), arrival): ((&Value, &Value), &Arrival)| {
            let chosen = self.op(Op::Select, &[cond, a, b]);
            if self.func.args_of(chosen, Op::Select) == Some(&[cond, a, b]) {
                self.restrict(chosen, arrival.range.unwrap_or(Range::ANY));
            }
            chosen
        };
        pairs.beside(&arrivals).map_few(choose)
    }
}
