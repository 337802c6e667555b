//! Finds sums and differences whose carry is wanted, which the hardware gives with the result. Numbers
//! of several words then take one instruction for each word.
//!
//! What a wave agrees on is left alone, since a scalar unit has only one flag to keep carries in.

use isowave_ir::lean::*;
use isowave_ir::{Divergence, Function, Imm, Inst, InstId, Op, Region, Stmt, Table, Type, Value};

use crate::dead::remove_dead;
use crate::edit::{Additions, Replacements, append, insert_around};

/// An integer, which need not be among the function's constants.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Term {
    Bits(u64),
    Of(Value),
}

/// `a + b` or `a - b`, by its opcode with a carry.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Step {
    op: Op,
    a: Value,
    b: Term,
}

pub fn find_carries(func: &mut Function) {
    let is_carry = |flag: &Value| func.def(*flag).is_some_and(is_unsigned_order);
    let uses_carry = |inst: &Inst| match inst.op {
        Op::Select => is_carry(&inst.args[0]),
        Op::Or | Op::Xor => inst.args.iter().all(is_carry),
        _ => false,
    };
    let is_inline = |inst: &Inst| matches!(inst.imm, Imm::Text(_));
    if !func.insts.values().any(uses_carry) || func.insts.values().any(is_inline) {
        return;
    }
    let mut pass = Carries {
        uses: func.use_counts(),
        func,
        divergence: None,
        differences: Map::default(),
        wide_factors: Set::default(),
        carries: Map::default(),
        before: Additions::default(),
        replacements: Replacements::default(),
    };
    for &region in &pass.func.regions_under(pass.func.body) {
        pass.region(region);
    }
    if !pass.before.is_empty() {
        let replacements = pass.replacements;
        insert_around(pass.func, pass.before, Additions::default());
        replacements.apply(func, func.body);
        remove_dead(func);
    }
}

fn is_unsigned_order(inst: &Inst) -> bool {
    matches!(inst.op, Op::LtU | Op::LeU)
}

fn term(func: &Function, value: Value) -> Term {
    func.as_const(value).map_or(Term::Of(value), Term::Bits)
}

/// The subtraction that gives a value. That of a constant is written as an addition.
fn difference(func: &Function, value: Value) -> Option<Step> {
    let inst = func.def(value)?;
    let b = match (inst.op, term(func, *inst.args.get(1)?)) {
        (Op::Sub, b) => b,
        (Op::Add, Term::Bits(bits)) => Term::Bits(bits.wrapping_neg() & func.ty(value).mask()),
        _ => return None,
    };
    let (op, a) = (Op::SubBorrow, inst.args[0]);
    Some(Step { op, a, b })
}

/// The subtraction whose borrow a comparison gives, and whether it gives the opposite.
fn borrow(func: &Function, flag: Value) -> Option<(Step, bool)> {
    let inst = func.def(flag).filter(|inst| is_unsigned_order(inst))?;
    let (is_opposite, [left, right]) = (inst.op == Op::LeU, [inst.args[0], inst.args[1]]);
    let (a, b) = if is_opposite {
        (right, left)
    } else {
        (left, right)
    };
    let (a, b, is_opposite) = match func.as_const(a) {
        Some(bits) if bits < func.ty(a).mask() => (b, Term::Bits(bits + 1), !is_opposite),
        _ => (a, term(func, b), is_opposite),
    };
    let op = Op::SubBorrow;
    Some((Step { op, a, b }, is_opposite))
}

/// The sum whose carry a comparison gives, its terms, and whether it gives the opposite.
fn carry(func: &Function, flag: Value) -> Option<(Value, [Value; 2], bool)> {
    let inst = func.def(flag).filter(|inst| is_unsigned_order(inst))?;
    let is_opposite = inst.op == Op::LeU;
    let (sum, part) = (
        inst.args[is_opposite as usize],
        inst.args[!is_opposite as usize],
    );
    let &[a, b] = func.args_of(sum, Op::Add)? else {
        return None;
    };
    (part == a || part == b).then_some((sum, [a, b], is_opposite))
}

struct Carries<'f> {
    func: &'f mut Function,
    uses: Table<Value, u32>,
    divergence: Option<Divergence>,
    /// Those of the region in hand, with their places in it.
    differences: Map<Step, (usize, InstId)>,
    /// The first factors of the 128-bit products so far.
    wide_factors: Set<Value>,
    /// The flags and the integers that have turned out to be carries, and the new flag of each.
    carries: Map<Value, Value>,
    before: Additions,
    replacements: Replacements,
}

impl Carries<'_> {
    fn region(&mut self, region: Region) {
        let (mut ids, mut chooses) = (Vec::new(), Set::default());
        self.differences = Map::default();
        for &stmt in &self.func.regions[region].stmts {
            let Stmt::Inst(id) = stmt else { continue };
            let inst = &self.func.insts[id];
            match inst.op {
                Op::Select => _ = chooses.insert(inst.args[0]),
                Op::MulHiU if self.func.ty(inst.result()) == Type::I64 => {
                    self.wide_factors.insert(inst.args[0]);
                }
                Op::Add | Op::Sub => {
                    if let Some(step) = difference(self.func, inst.result()) {
                        self.differences.insert(step, (ids.len(), id));
                    }
                    ids.push(id);
                }
                Op::LtU | Op::LeU | Op::Or | Op::Xor => ids.push(id),
                _ => {}
            }
        }
        for (at, id) in ids.each().enumerate() {
            let inst = &self.func.insts[id];
            let (op, [p, q]) = (inst.op, [inst.args[0], inst.args[1]]);
            if !is_unsigned_order(inst) {
                (self.chain((at, id), p, q))
                    .or_else(|| self.chain((at, id), q, p))
                    .or_else(|| self.last_word(id, op, p, q));
            } else if chooses.contains(&inst.result()) {
                // Only for a select, since a branch needs an instruction to test the flag anyway.
                self.first_word((at, id));
            }
        }
    }

    /// The flag that an integer is, as 0 or 1.
    fn bit(&self, value: Value) -> Option<Value> {
        let func = &*self.func;
        if !func.ty(value).is_int() {
            return None;
        }
        let value = func.args_of(value, Op::ZExt).map_or(value, |args| args[0]);
        match func.args_of(value, Op::Select) {
            Some(&[flag, one, zero]) => {
                ((func.as_const(one), func.as_const(zero)) == (Some(1), Some(0))).then_some(flag)
            }
            _ => self.carries.get(&value).copied(),
        }
    }

    /// Where a subtraction must stand to serve both the instruction at `place` and its own difference,
    /// if the region has that.
    fn home(&self, step: Step, place: (usize, InstId)) -> (InstId, Option<Value>) {
        match self.differences.get(&step) {
            Some(&own) => (
                if own.0 < place.0 { own.1 } else { place.1 },
                Some(self.func.insts[own.1].result()),
            ),
            None => (place.1, None),
        }
    }

    /// A comparison that is the carry of two numbers.
    fn first_word(&mut self, place: (usize, InstId)) -> Option<()> {
        let (func, flag) = (&*self.func, self.func.insts[place.1].result());
        let (step, (home, result), is_opposite) = match carry(func, flag) {
            // A product adds another number for nothing.
            Some((_, terms, _)) if terms.iter().any(|&term| self.is_lone_product(term)) => {
                return None;
            }
            Some((sum, [a, b], is_opposite)) => {
                let (op, b) = (Op::AddCarry, term(func, b));
                (
                    Step { op, a, b },
                    (func.inst_of(sum)?, Some(sum)),
                    is_opposite,
                )
            }
            None => {
                let (step, is_opposite) = borrow(func, flag)?;
                (step, self.home(step, place), is_opposite)
            }
        };
        let new = self.write(home, step, None, Some(result?))?;
        if is_opposite {
            let opposite = self.append(home, Op::Not, &[new], Type::Bool);
            self.replacements.set(flag, opposite);
        } else {
            self.stand_for(flag, new);
        }
        Some(())
    }

    /// The low half of a 128-bit product is not, since it shares its parts with the high one.
    fn is_lone_product(&self, value: Value) -> bool {
        let factors = self.func.args_of(value, Op::Mul);
        self.uses[value] == 1 && factors.is_some_and(|args| !self.wide_factors.contains(&args[0]))
    }

    /// The carries of two steps in a row, joined. One of the three numbers is a bit, so they exclude
    /// each other.
    fn chain(&mut self, place: (usize, InstId), mut first: Value, mut second: Value) -> Option<()> {
        let (func, joint) = (&*self.func, &self.func.insts[place.1]);
        let (joined, ty) = (joint.result(), func.ty(joint.result()));
        match joint.op {
            Op::Sub => return None,
            _ if ty == Type::Bool => {}
            _ => (first, second) = (self.bit(first)?, self.bit(second)?),
        }
        let bit = |term| match term {
            Term::Of(value) => self.bit(value),
            Term::Bits(_) => None,
        };
        let (step, carried, (home, result)) = match (carry(func, first), carry(func, second)) {
            (Some((part, [a, b], false)), Some((sum, terms, false))) if terms.contains(&part) => {
                let last = terms[usize::from(terms[0] == part)];
                let orders = [[a, b, last], [a, last, b], [b, last, a]].each();
                let (a, b, carried) = orders.find_map(|[a, b, c]| Some((a, b, self.bit(c)?)))?;
                let (op, b) = (Op::AddCarry, term(func, b));
                (Step { op, a, b }, carried, (func.inst_of(sum)?, Some(sum)))
            }
            _ => {
                let ((step, false), (next, false)) = (borrow(func, first)?, borrow(func, second)?)
                else {
                    return None;
                };
                difference(func, next.a).filter(|&part| part == step)?;
                let (b, carried) = [(step.b, next.b), (next.b, step.b)]
                    .each()
                    .find_map(|(b, c)| Some((b, bit(c)?)))?;
                (Step { b, ..step }, carried, self.home(next, place))
            }
        };
        let new = self.write(home, step, Some(carried), result)?;
        self.stand_for(joined, new);
        if ty != Type::Bool {
            let [one, zero] = [1, 0].map_each(|bits| self.func.constant(ty, bits));
            let number = self.append(home, Op::Select, &[new, one, zero], ty);
            self.replacements.set(joined, number);
        }
        Some(())
    }

    /// A carry that is added to a number, or to the sum of two. The same for a borrow.
    fn last_word(&mut self, id: InstId, op: Op, a: Value, b: Value) -> Option<()> {
        let (fused, orders) = match op {
            Op::Add => (Op::AddCarry, &[(a, b), (b, a)][..]),
            Op::Sub => (Op::SubBorrow, &[(a, b)][..]),
            _ => return None,
        };
        let (rest, carried) = orders.iter().find_map(|&(rest, bit)| {
            let flag = self.bit(bit)?;
            self.carries.contains_key(&flag).then_some((rest, flag))
        })?;
        let (a, b) = match self.func.args_of(rest, op) {
            Some(&[a, b]) if self.uses[rest] == 1 => (a, term(self.func, b)),
            _ => (rest, Term::Bits(0)),
        };
        let result = self.func.insts[id].result();
        self.write(id, Step { op: fused, a, b }, Some(carried), Some(result))
            .map(drop)
    }

    fn stand_for(&mut self, old: Value, flag: Value) {
        self.carries.extend([(old, flag), (flag, flag)]);
        self.replacements.set(old, flag);
    }

    fn append(&mut self, home: InstId, op: Op, args: &[Value], ty: Type) -> Value {
        let (stmts, loc) = (
            self.before.entry(Stmt::Inst(home)).or_default(),
            self.func.insts[home].loc,
        );
        append(self.func, stmts, op, args, ty, loc)
    }

    /// Writes a step before `home`, word by word, in place of `result`. Gives its carry.
    fn write(
        &mut self,
        home: InstId,
        step: Step,
        carried: Option<Value>,
        result: Option<Value>,
    ) -> Option<Value> {
        let (ty, func) = (self.func.ty(step.a), &mut *self.func);
        let divergence = self.divergence.get_or_insert_with(|| Divergence::of(func));
        if !divergence.is_divergent(func.insts[home].result()) {
            return None;
        }
        let mut flag = carried.unwrap_or_else(|| func.constant(Type::Bool, 0));
        let mut words = Few::None;
        for half in [Op::Trunc, Op::High].each().take(ty.bits() as usize / 32) {
            let [a, b] = [Term::Of(step.a), step.b].map_each(|term| match term {
                Term::Bits(bits) => self
                    .func
                    .constant(Type::I32, if half == Op::High { bits >> 32 } else { bits }),
                Term::Of(whole) if ty == Type::I64 => self.append(home, half, &[whole], Type::I32),
                Term::Of(word) => word,
            });
            let (loc, types) = (self.func.insts[home].loc, [Type::I32, Type::Bool]);
            let id = self
                .func
                .add_inst(step.op, Imm::None, [a, b, flag], &types, loc);
            self.before
                .entry(Stmt::Inst(home))
                .or_default()
                .push(Stmt::Inst(id));
            words.push(self.func.insts[id].results.get(0));
            flag = self.func.insts[id].results.get(1);
        }
        let whole = match *words {
            [word] => word,
            _ => self.append(home, Op::Pair, &words, ty),
        };
        if let Some(result) = result {
            self.replacements.set(result, whole);
        }
        Some(flag)
    }
}
