//! The tests of counters that tell whether a loop has a whole batch of rounds left.

use isowave_ir::{Function, Op, Type, Value};

use crate::indices::{Index, is_cast, is_given};
use crate::shape::{Loop, STEPS, is_shared_by_block};

/// A loop's further tests stay in each round.
const MAX_LIMITS: usize = 4;

/// A test that lets a loop go on while a counter, which moves evenly, is short of a fixed bound.
#[derive(Clone, Copy)]
pub struct Limit {
    /// The comparison, and what it then gives.
    pub test: (Value, bool),
    pub param: usize,
    pub step: Value,
    /// The step's size, if it is constant. If not, the counter rises, and the bound does not pass.
    pub size: Option<u64>,
    /// It may be wider than the counter.
    pub bound: Value,
    /// What makes the index that is compared from the counter.
    pub index: Index,
    /// The index is still taken as unsigned, so a negative one is past the bound.
    pub has_signed_bound: bool,
    pub signed: bool,
    pub falls: bool,
    /// The bound itself passes too.
    pub inclusive: bool,
    /// The capped counter, to which `step_by` adds so as not to wrap.
    pub capped: Option<Value>,
    /// It is a check that no launch does without.
    pub lasts: bool,
}

/// Adds the limits among the parts of a condition for going on. Says whether it has no other parts.
pub fn find_limits(
    func: &Function,
    shape: &Loop,
    varies: &dyn Fn(Value) -> bool,
    (cond, truth): (Value, bool),
    depth: u32,
    limits: &mut Vec<Limit>,
) -> bool {
    let Some(inst) = func.def(cond) else {
        return false;
    };
    let mut find = |at: usize, truth| {
        depth > 0
            && find_limits(
                func,
                shape,
                varies,
                (inst.args[at], truth),
                depth - 1,
                limits,
            )
    };
    match (inst.op, truth) {
        (Op::Not, _) => find(0, !truth),
        (Op::And, true) | (Op::Or, false) => find(0, truth) & find(1, truth),
        _ if limits.len() < MAX_LIMITS
            && let Some(limit) = Limit::of(func, shape, (cond, truth))
                .or_else(|| Limit::of_index(func, shape, varies, (cond, truth))) =>
        {
            limits.push(limit);
            true
        }
        _ => false,
    }
}

/// The capped value and the step of a counter that stops at either end of its type.
fn saturating(func: &Function, shape: &Loop, param: usize, signed: bool) -> Option<(Value, Value)> {
    let floored = || (shape.floored(param, signed)).filter(|&(_, step)| func.is_literal(step));
    shape.capped(param, signed).or_else(floored)
}

impl Limit {
    /// With these bits flipped, counters of every kind rise from zero.
    pub fn flip(&self, ty: Type) -> u64 {
        let least = if self.signed { (ty.mask() >> 1) + 1 } else { 0 };
        if self.falls {
            !least & ty.mask()
        } else {
            least
        }
    }

    /// Whether a whole block meets it in the same round. `inits` are the loop's first values, in `entered`.
    pub fn is_met_together(&self, func: &Function, entered: &Function, inits: &[Value]) -> bool {
        self.size.is_some()
            && is_shared_by_block(func, self.bound, 4)
            && is_shared_by_block(entered, inits[self.param], 4)
    }

    /// Whether all threads have the same bound and terms.
    pub fn is_shared(&self, func: &Function) -> bool {
        let is_shared = |(op, fixed)| is_cast(op) || is_given(func, fixed);
        is_given(func, self.bound)
            && self.index.is_plain()
            && (self.index.terms.iter()).all(|term| term.is_none_or(is_shared))
    }

    /// A check of an index that moves with a counter. Unless it `lasts`, it must rise by constant terms
    /// with one of the counters that end the loop.
    pub fn of_check(
        func: &Function,
        shape: &Loop,
        varies: &dyn Fn(Value) -> bool,
        cond: Value,
        lasts: bool,
        ends: &[Limit],
    ) -> Option<Limit> {
        // The end of a subslice may also equal the bound, which is left to the last rounds.
        let sides = func.args_of(cond, Op::LtU).or(func.args_of(cond, Op::LeU));
        let &[index, bound] = sides.filter(|_| varies(cond))? else {
            return None;
        };
        let (counter, mut index) = Index::of(func, varies, index, lasts);
        let param = shape.params.iter().position(|&param| param == counter)?;
        let own = match ends
            .iter()
            .find(|end| end.param == param && end.index.is_counter())
        {
            Some(&own) => own,
            None if lasts && saturating(func, shape, param, false).is_none() => {
                Limit::of_counter(func, shape, param, false, bound)?
            }
            None => return None,
        };
        index.falls ^= own.falls;
        let may_be_negative = own.signed
            && (func.as_const(shape.inits[param]))
                .is_none_or(|bits| func.ty(counter).signed(bits) < 0);
        if !(index.falls || own.falls || may_be_negative) {
            index.add_to_bound(func, counter);
        }
        let suits = lasts || index.is_plain() && is_given(func, bound);
        (suits && !varies(bound)).then_some(Limit {
            test: (cond, true),
            bound,
            index,
            // A negative counter is then past it, and left to the rounds that have their checks.
            signed: false,
            falls: false,
            inclusive: false,
            lasts,
            ..own
        })
    }

    /// A test that passes while an index, which rises with a counter, is below a bound.
    fn of_index(
        func: &Function,
        shape: &Loop,
        varies: &dyn Fn(Value) -> bool,
        test: (Value, bool),
    ) -> Option<Limit> {
        let compare = func.def(test.0)?;
        let &[a, b] = &*compare.args else {
            return None;
        };
        let is_first = match (compare.op, test.1) {
            (Op::LtU | Op::LeU | Op::LtS | Op::LeS, truth) => truth,
            (Op::Ne, true) | (Op::Eq, false) => varies(a),
            _ => return None,
        };
        let [index, bound] = if is_first { [a, b] } else { [b, a] };
        let (counter, mut index) = Index::of(func, varies, index, true);
        let param = shape.params.iter().position(|&param| param == counter)?;
        let own = Limit::of_counter(func, shape, param, false, bound)?;
        index.falls ^= own.falls;
        let is_even = !index.falls && own.capped.is_none();
        (is_even && !index.is_counter() && !varies(bound)).then_some(Limit {
            test,
            index,
            has_signed_bound: matches!(compare.op, Op::LtS | Op::LeS),
            falls: false,
            ..own
        })
    }

    fn of(func: &Function, shape: &Loop, test: (Value, bool)) -> Option<Limit> {
        let compare = func.def(test.0)?;
        let (signed, &[a, b]) = (matches!(compare.op, Op::LtS | Op::LeS), &*compare.args) else {
            return None;
        };
        let position = |value| shape.params.iter().position(|&param| param == value);
        let (param, bound) = match position(a) {
            Some(param) => (param, b),
            None => (position(b)?, a),
        };
        let own = Limit::of_counter(func, shape, param, signed, bound)?;
        // Whether the loop goes on while the counter is the lesser.
        let is_less = (bound == b) == test.1;
        let inclusive = match (compare.op, test.1) {
            (Op::Ne, true) | (Op::Eq, false) => false,
            (Op::LtU | Op::LtS, _) if is_less != own.falls => !test.1,
            (Op::LeU | Op::LeS, _) if is_less != own.falls => test.1,
            _ => return None,
        };
        (own.size.is_some() || !inclusive).then_some(Limit {
            test,
            inclusive,
            ..own
        })
    }

    /// All of a limit but its test, if the parameter moves evenly and the bound is fixed.
    fn of_counter(
        func: &Function,
        shape: &Loop,
        param: usize,
        signed: bool,
        bound: Value,
    ) -> Option<Limit> {
        let ty = func.ty(shape.params[param]);
        let capped = saturating(func, shape, param, signed);
        let step = capped.map(|(_, step)| step).or_else(|| shape.step(param))?;
        let bits = func.as_const(step).map(|bits| ty.signed(bits));
        let size = bits.map(i64::unsigned_abs);
        let is_even = size.map_or_else(|| !shape.varies(step), |size| STEPS.contains(&size));
        (ty.is_int() && is_even && !shape.varies(bound)).then_some(Limit {
            test: (bound, true),
            param,
            step,
            size,
            bound,
            index: Index::default(),
            has_signed_bound: false,
            signed,
            falls: bits.is_some_and(|bits| bits < 0),
            inclusive: false,
            capped: capped.map(|(capped, _)| capped),
            lasts: false,
        })
    }
}
