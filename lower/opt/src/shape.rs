//! Recognises the shapes that the simplifier leaves control flow in.

use isowave_ir::lean::*;
use isowave_ir::{
    Construct, Def, Divergence, Exit, Flags, Function, Inst, InstId, Kind, Label, Op, Region, Stmt,
    Type, Uniformity, Value,
};

use crate::fold::Hints;

/// The condition and body of a guard: an `if` with no other side, whose body never comes back.
pub fn guard(func: &Function, stmt: Stmt) -> Option<(Value, Region)> {
    let Stmt::Construct(label) = stmt else {
        return None;
    };
    let Kind::If {
        cond,
        then,
        otherwise,
    } = func.constructs[label].kind
    else {
        return None;
    };
    let rest = &func.regions[otherwise];
    let is_guard = rest.stmts.is_empty()
        && rest.exit == Exit::Break(label, Few::None)
        && func.count_exits(then, &|exit| exit.breaks_to(label)) == 0;
    is_guard.then_some((cond, then))
}

/// The same for a guard whose body only works out which check has failed. Back ends put that aside.
pub fn joint_check(func: &Function, stmt: Stmt) -> Option<(Value, Region)> {
    let is_part = |stmt: &Stmt| match *stmt {
        Stmt::Inst(id) => func.insts[id].op == Op::Assert || func.insts[id].op.is_pure(),
        Stmt::Construct(_) => false,
    };
    let label = match stmt {
        Stmt::Construct(label) => label,
        Stmt::Inst(_) => return None,
    };
    let body = &func.regions[func.constructs[label].regions().next()?];
    guard(func, stmt).filter(|_| body.exit == Exit::Unreachable && body.stmts.iter().all(is_part))
}

/// Whether nothing shows, once a launch has panicked, that this has run.
pub fn is_quiet(inst: &Inst) -> bool {
    inst.op.is_pure() || inst.mem().is_some_and(|mem| mem.object.is_some())
}

/// The instructions among `stmts` that are `wanted` or give a `needed` value, with all that those are
/// computed from.
pub fn slice(
    func: &Function,
    stmts: &[Stmt],
    wanted: &[Stmt],
    mut needed: Set<Value>,
) -> Vec<InstId> {
    let mut insts = Vec::new();
    for stmt in stmts.iter().rev() {
        if let &Stmt::Inst(id) = stmt
            && let inst = &func.insts[id]
            && (wanted.contains(stmt) || inst.results.iter().any(|own| needed.contains(&own)))
        {
            needed.extend(inst.args.iter().copied());
            insts.push(id);
        }
    }
    insts.reverse();
    insts
}

/// Whether it matters which threads run this together.
pub fn is_convergent(op: Op) -> bool {
    op.is(Flags::CONVERGENT) || !op.uniform_args().is_empty()
}

/// Whether the last `depth` operations that give a value show that all threads of a block agree on it.
pub fn is_shared_by_block(func: &Function, value: Value, depth: u32) -> bool {
    let Some(inst) = func.def(value) else {
        return func.is_literal(value);
    };
    depth > 0
        && (inst.op.is_pure()
            || inst.op == Op::Load
                && func.ty(inst.args[0]) == Type::GLOBAL
                && inst.mem().is_some_and(|mem| mem.invariant))
        && !inst
            .op
            .is(const { Flags::DIVERGENT.with(Flags::WAVE_UNIFORM) })
        && (inst.args.iter()).all(|&arg| is_shared_by_block(func, arg, depth - 1))
}

/// The word that a value extends, with zeros or with its sign.
pub fn widened(func: &Function, value: Value) -> Option<Value> {
    let inst = func.def(value)?;
    matches!(inst.op, Op::ZExt | Op::SExt).then(|| inst.args[0])
}

/// How many pointers are looked at for one access, which is enough for a choice among 16.
pub const MAX_POINTERS: u32 = 32;

/// Whether a pointer is at a constant place in a local, or is a short choice that has such a one.
pub fn may_be_local(func: &Function, pointer: Value) -> bool {
    finds_local(func, pointer, &mut { MAX_POINTERS }) == Some(true)
}

fn finds_local(func: &Function, pointer: Value, room: &mut u32) -> Option<bool> {
    *room = room.checked_sub(1)?;
    match func.def(pointer).map(|inst| (inst.op, &*inst.args)) {
        Some((Op::Alloca, _)) => Some(true),
        Some((Op::ToFlat, &[inner])) => finds_local(func, inner, room),
        Some((Op::PtrAdd, &[base, offset])) if func.is_literal(offset) => {
            finds_local(func, base, room)
        }
        Some((Op::Select, &[_, p, q])) => {
            Some(finds_local(func, p, room)? | finds_local(func, q, room)?)
        }
        _ => Some(false),
    }
}

/// The loops of a function, each after those inside it, with the region that each stands in.
pub fn loops(func: &Function) -> Vec<(Region, Label)> {
    let mut loops = Vec::new();
    if !func.constructs.values().any(Construct::is_loop) {
        return loops;
    }
    for region in func.regions_under(func.body).into_iter().rev() {
        for &stmt in &func.regions[region].stmts {
            if let Stmt::Construct(label) = stmt
                && func.constructs[label].is_loop()
            {
                loops.push((region, label));
            }
        }
    }
    loops
}

pub fn body(func: &Function, looped: Label) -> Region {
    match func.constructs[looped].kind {
        Kind::Loop { body, .. } => body,
        _ => unreachable!("only a loop is asked for its body"),
    }
}

/// Whether a jump in a construct goes past its end.
pub fn is_left(func: &Function, label: Label) -> bool {
    let mut own = Set::default();
    own.insert(label);
    func.constructs[label].regions().any(|region| {
        func.walk(region, &mut |stmt| {
            if let Stmt::Construct(inner) = stmt {
                own.insert(inner);
            }
        });
        let leaves = |exit: &Exit| {
            *exit != Exit::Unreachable && exit.target().is_none_or(|to| !own.contains(&to))
        };
        func.count_exits(region, &leaves) > 0
    })
}

/// Says which loops of one function its threads may go through by different ways.
#[derive(Default)]
pub struct Parting {
    divergence: Option<Divergence>,
    has_demands: Option<bool>,
}

impl Parting {
    /// Whether nothing uniform seems less so if lanes, or waves, do. What a function's parameters will be is
    /// not known yet.
    pub fn is_unseen(&mut self, func: &Function, label: Label, level: Uniformity) -> bool {
        if !func.params.is_empty() || is_left(func, label) {
            return false;
        }
        let divergence = self.divergence.get_or_insert_with(|| Divergence::of(func));
        let differs = |&result: &Value| divergence.value(result) >= level;
        func.constructs[label].results.iter().all(differs)
    }

    /// The same for lanes, or else that nothing needs to be uniform.
    pub fn is_allowed(&mut self, func: &Function, label: Label) -> bool {
        let find = || func.insts.values().any(|inst| is_convergent(inst.op));
        !*self.has_demands.get_or_insert_with(find) || self.is_unseen(func, label, Uniformity::Lane)
    }
}

/// A loop that goes round only from the bottom of its body, as all do once simplified.
pub struct Loop<'f> {
    pub params: &'f [Value],
    pub inits: &'f [Value],
    /// The parameters' values for the next round.
    pub next: &'f [Value],
    pub body: Region,
    func: &'f Function,
    label: Label,
}

/// A loop's test at the top: a few pure instructions, then a guard that is only a jump out.
#[derive(Clone, Copy)]
pub struct Test {
    /// The guard's place in the body.
    pub at: usize,
    /// The loop ends when this is true.
    pub cond: Value,
}

/// A loop that ends once a parameter, which grows by a constant, is no longer below a fixed bound.
#[derive(Clone, Copy)]
pub struct Counter {
    pub param: usize,
    pub step: u64,
    pub bound: Value,
}

const MAX_TEST_LEN: usize = 8;
pub const STEPS: std::ops::Range<u64> = 1..1 << 20;

impl<'f> Loop<'f> {
    pub fn of(func: &'f Function, label: Label) -> Option<Self> {
        let Kind::Loop {
            params,
            inits,
            body,
            ..
        } = &func.constructs[label].kind
        else {
            return None;
        };
        let continues = |exit: &Exit| matches!(*exit, Exit::Continue(to, _) if to == label);
        let single =
            continues(&func.regions[*body].exit) && func.count_exits(*body, &continues) == 1;
        single.then(|| Self {
            params,
            inits,
            next: func.regions[*body].exit.args(),
            body: *body,
            func,
            label,
        })
    }

    /// What each round adds to a parameter, which may itself change.
    pub fn step(&self, param: usize) -> Option<Value> {
        let next = self
            .func
            .def(self.next[param])
            .filter(|inst| matches!(inst.op, Op::Add | Op::PtrAdd))?;
        let own = next
            .args
            .iter()
            .position(|&arg| arg == self.params[param])?;
        Some(next.args[1 - own])
    }

    /// Whether a value that the top level of the body sees is made anew in each round.
    pub fn varies(&self, value: Value) -> bool {
        let stmts = &self.func.regions[self.body].stmts;
        match self.func.values[value].def {
            Def::Inst(inst) => stmts.contains(&Stmt::Inst(inst)),
            Def::Result(label, _) => stmts.contains(&Stmt::Construct(label)),
            _ => self.params.contains(&value),
        }
    }

    pub fn test(&self) -> Option<Test> {
        let (func, stmts) = (self.func, &self.func.regions[self.body].stmts);
        let is_pure =
            |stmt: &Stmt| matches!(*stmt, Stmt::Inst(inst) if func.insts[inst].op.is_pure());
        let at = stmts
            .iter()
            .take(MAX_TEST_LEN)
            .position(|stmt| !is_pure(stmt))?;
        let (cond, then) = guard(func, stmts[at])?;
        func.regions[then]
            .stmts
            .is_empty()
            .then_some(Test { at, cond })
    }

    /// Whether each round passes a test that brings the loop nearer its end: a counter rising to a
    /// fixed bound at the top, or one stepping by 1 towards a constant anywhere.
    pub fn is_counted(&self) -> bool {
        let func = self.func;
        let steps_towards_end = |cond: Value| {
            let compare = func.def(cond).filter(|inst| inst.args.len() == 2)?;
            let side = compare.args.iter().position(|&arg| !func.is_literal(arg))?;
            let (counter, bound) = (compare.args[side], compare.args[1 - side]);
            let param = (0..self.params.len())
                .find(|&at| self.params[at] == counter || self.next[at] == counter)?;
            let step = func.ty(counter).signed(func.as_const(self.step(param)?)?);
            let towards = match compare.op {
                Op::Eq => step.abs_diff(0) == 1,
                Op::LeU | Op::LeS | Op::LtU | Op::LtS => step == if side == 0 { -1 } else { 1 },
                _ => false,
            };
            Some(towards && func.is_literal(bound))
        };
        let guards = func.regions[self.body]
            .stmts
            .iter()
            .map_some(|&stmt| guard(func, stmt));
        let saturates = |(param, _, signed)| {
            (self.capped(param, signed)).is_some_and(|(_, step)| func.is_literal(step))
        };
        self.test().is_some_and(|test| {
            self.counter(test).is_some() || self.tested(test).is_some_and(saturates)
        }) || guards.any(|(cond, _)| steps_towards_end(cond) == Some(true))
    }

    /// If a parameter rises as `step_by`'s does, which stops at the largest number: the capped value,
    /// and the step that is added to it.
    pub fn capped(&self, param: usize, signed: bool) -> Option<(Value, Value)> {
        let (func, own) = (self.func, self.params[param]);
        let (ty, sum) = (func.ty(own), func.args_of(self.next[param], Op::Add)?);
        let at = |at: usize| {
            let cap = other_operand(func, sum[at], if signed { Op::MinS } else { Op::MinU }, own)?;
            let (step, largest) = (sum[1 - at], ty.mask() >> u32::from(signed));
            let fits = match func.as_const(step).zip(func.as_const(cap)) {
                Some((step, cap)) => ty.signed(step) > 0 && cap.checked_add(step) == Some(largest),
                None if signed => func.with_const(cap, Op::Xor) == Some((step, largest)),
                None => func.args_of(cap, Op::Not) == Some(&[step]),
            };
            fits.then_some((sum[at], step))
        };
        at(0).or_else(|| at(1))
    }

    /// If a parameter falls as a reversed `step_by`'s does, which stops at the least number: the value that is
    /// kept from that, and the constant that is added to it or the step that is taken from it.
    pub fn floored(&self, param: usize, signed: bool) -> Option<(Value, Value)> {
        let (func, own) = (self.func, self.params[param]);
        let (ty, next) = (func.ty(own), func.def(self.next[param])?);
        let (Op::Add | Op::Sub, &[kept, step]) = (next.op, &*next.args) else {
            return None;
        };
        let floor = other_operand(func, kept, if signed { Op::MaxS } else { Op::MaxU }, own)?;
        let fits = match (next.op, func.as_const(step).zip(func.as_const(floor))) {
            (Op::Add, Some((step, floor))) => {
                let least = u64::from(signed) << (ty.bits() - 1);
                ty.signed(step) < 0 && floor.wrapping_add(step) & ty.mask() == least
            }
            (Op::Sub, None) => !signed && floor == step,
            _ => false,
        };
        fits.then_some((kept, step))
    }

    /// The parameter that is [`floored`](Self::floored), if the test then ends the loop, and its step.
    pub fn run_down(&self, test: Test) -> Option<(usize, Value)> {
        let (func, compare) = (self.func, self.func.def(test.cond)?);
        let &[own, bound] = &*compare.args else {
            return None;
        };
        let ends = match compare.op {
            Op::Eq => func.as_const(bound) == Some(0),
            op => matches!(op, Op::LeU | Op::LeS) && self.is_fixed(bound, test),
        };
        let param = self.params.iter().position(|&param| ends && param == own)?;
        Some((param, self.floored(param, compare.op == Op::LeS)?.1))
    }

    /// The parameter that ends the loop on reaching a fixed bound, that bound, and whether they are signed.
    pub fn tested(&self, test: Test) -> Option<(usize, Value, bool)> {
        let func = self.func;
        let compare = func
            .def(test.cond)
            .filter(|inst| matches!(inst.op, Op::LeU | Op::LeS))?;
        let bound = compare.args[0];
        let param = self
            .params
            .iter()
            .position(|&param| param == compare.args[1])?;
        (self.is_fixed(bound, test)).then_some((param, bound, compare.op == Op::LeS))
    }

    /// Whether an operand of the test is the same in all rounds.
    fn is_fixed(&self, value: Value, test: Test) -> bool {
        let head = &self.func.regions[self.body].stmts[..test.at];
        match self.func.values[value].def {
            Def::LoopParam(label, _) => label != self.label,
            Def::Inst(inst) => !head.contains(&Stmt::Inst(inst)),
            _ => true,
        }
    }

    /// A counter that steps by one only while it is below its bound, and the widening that the simplifier gives it.
    pub fn never_wraps(&self, hints: &Hints) -> Option<(Op, Value)> {
        let (param, _, signed) = self.tested(self.test()?)?;
        let own = self.params[param];
        let may_be_negative = signed && !hints.range(own).is_non_negative(self.func.ty(own));
        let op = if may_be_negative { Op::SExt } else { Op::ZExt };
        self.steps_by_one(param).then_some((op, own))
    }

    /// The place of a signed counter that rises, and stops before it would wrap.
    pub fn keeps_sign(&self) -> Option<usize> {
        let (param, _, signed) = self.tested(self.test()?)?;
        (signed && (self.steps_by_one(param) || self.capped(param, true).is_some()))
            .then_some(param)
    }

    fn steps_by_one(&self, param: usize) -> bool {
        self.step(param).and_then(|step| self.func.as_const(step)) == Some(1)
    }

    pub fn counter(&self, test: Test) -> Option<Counter> {
        let (param, bound, _) = self.tested(test)?;
        let step = (self.func.as_const(self.step(param)?)).filter(|step| STEPS.contains(step))?;
        Some(Counter { param, step, bound })
    }
}

/// The `x` of a value that is `op` of `x` and `known`, in either order.
pub fn other_operand(func: &Function, value: Value, op: Op, known: Value) -> Option<Value> {
    let args = func.args_of(value, op)?;
    Some(args[1 - args.iter().position(|&arg| arg == known)?])
}

/// The sum of two integers, if the second is the first negated (0) or inverted (-1).
pub fn mirror(func: &Function, own: Value, image: Value) -> Option<i64> {
    let inst = func.def(image)?;
    match (inst.op, &*inst.args) {
        (Op::Not, &[of]) if of == own => Some(-1),
        (Op::Sub, &[zero, of]) if of == own && func.as_const(zero) == Some(0) => Some(0),
        _ => None,
    }
}

/// The two conditions, each with its truth, that follow where an `a && b` or `a || b` that is still an `if` has this one.
pub fn short_circuit(func: &Function, result: Value, truth: bool) -> Option<[(Value, bool); 2]> {
    let Def::Result(label, at) = func.values[result].def else {
        return None;
    };
    let Kind::If {
        cond,
        then,
        otherwise,
    } = func.constructs[label].kind
    else {
        return None;
    };
    let given = |side: Region| {
        let exit = &func.regions[side].exit;
        let is_only =
            exit.breaks_to(label) && func.count_exits(side, &|exit| exit.breaks_to(label)) == 1;
        is_only.then(|| exit.args()[at as usize])
    };
    let sides = [given(otherwise)?, given(then)?];
    let ruled_out = sides
        .iter()
        .position(|&side| func.as_const(side) == Some((!truth).into()))?;
    Some([(cond, ruled_out == 0), (sides[1 - ruled_out], truth)])
}
