//! Finds what a load reads that the round before has left there.

use std::cell::OnceCell;

use isowave_ir::lean::*;
use isowave_ir::{Arena, Function, InstId, Label, Object, ObjectData, Op, Stmt, Type, Value};

use crate::fold::Hints;
use crate::memory::alias::{Effect, Effects, Place};
use crate::memory::follow::Follower;
use crate::shape::{self, Loop};
use crate::sum::{Sum, scaled};

/// A longer round gains little.
const MAX_STATEMENTS: usize = 256;

/// If its whole index has 32 bits, also how that is widened, and the access's offset. Two such are
/// the same if those and their low halves are.
type Address = (Sum, Option<(Op, i32)>);

/// A plain load or store of one value, which every round makes that goes on to the next.
#[derive(Clone, Copy)]
pub struct Access {
    pub id: InstId,
    /// Its place in the body.
    pub at: usize,
    /// What it loads or stores.
    pub value: Value,
    pub place: Place,
}

pub struct Round<'f> {
    func: &'f Function,
    of_calls: &'f Effects,
    objects: &'f Arena<Object, ObjectData>,
    pub shape: Loop<'f>,
    /// A counter that never wraps, and its widening.
    exact: Option<(Op, Value)>,
    pub accesses: Vec<Access>,
    addresses: Vec<OnceCell<Option<Address>>>,
    /// Those of all its instructions, each with the place of its statement in the body.
    pub effects: Vec<(usize, InstId, Effect)>,
    pub is_convergent: bool,
}

impl<'f> Round<'f> {
    pub fn of(
        func: &'f Function,
        objects: &'f Arena<Object, ObjectData>,
        effects: &'f Effects,
        hints: &Hints,
        label: Label,
    ) -> Option<Self> {
        let shape = Loop::of(func, label)?;
        let stmts = &func.regions[shape.body].stmts;
        let mut round = Round {
            func,
            of_calls: effects,
            objects,
            exact: shape.never_wraps(hints),
            shape,
            accesses: Vec::new(),
            addresses: Vec::new(),
            effects: Vec::new(),
            is_convergent: false,
        };
        let mut size = 0;
        for (at, &stmt) in stmts.iter().enumerate() {
            let mut note = |stmt| {
                size += 1;
                if let Stmt::Inst(id) = stmt {
                    let (op, effect) = (func.insts[id].op, effects.of(func, &func.insts[id]));
                    round.is_convergent |= shape::is_convergent(op);
                    (round.effects).push_some((!op.is_pure()).then_some((at, id, effect)));
                }
            };
            note(stmt);
            match stmt {
                Stmt::Inst(id) => round.accesses.push_some(access(func, effects, id, at)),
                Stmt::Construct(inner) => {
                    for region in func.constructs[inner].regions() {
                        func.walk(region, &mut note);
                    }
                }
            }
            if size > MAX_STATEMENTS {
                return None;
            }
        }
        round.addresses = round.accesses.iter().map_vec(|_| OnceCell::new());
        Some(round)
    }

    /// The last access of the round before that has the load's value.
    pub fn source_of(&self, load: Access) -> Option<Access> {
        let func = self.func;
        let (pointer, mem) = (func.insts[load.id].args[0], func.insts[load.id].mem()?);
        let is_written = |place: Place, within: &dyn Fn(usize) -> bool| {
            (self.effects.iter()).any(|&(at, _, it)| it.writes.may_overlap(place) && within(at))
        };
        let moves = self.shape.varies(pointer);
        // `Hoist` takes this once the loop is rotated, which is too late only for what an address or a choice needs.
        let follows_check = |&(at, id, _): &(usize, InstId, Effect)| {
            let inst = &func.insts[id];
            at < load.at && inst.op == Op::Assert && self.shape.varies(inst.args[0])
        };
        let ty = func.ty(load.value);
        if mem.invariant && !moves && ty.is_float() && !self.effects.iter().any(follows_check) {
            return None;
        }
        let mut next = None;
        for (&source, address) in self
            .accesses
            .iter()
            .rev()
            .beside(self.addresses.iter().rev())
        {
            let inst = &func.insts[source.id];
            let theirs = inst.mem()?;
            let is_alike = (theirs.object, func.ty(source.value)) == (mem.object, ty)
                && match inst.op {
                    Op::Store => theirs.width.bytes(ty) == mem.width.bytes(ty),
                    // Batches share the loads from one moving pointer, and may merge them.
                    _ => theirs.width == mem.width && (inst.args[0] != pointer || !moves),
                };
            let is_there = is_alike
                && match moves {
                    false => (inst.args[0], theirs.offset) == (pointer, mem.offset),
                    true => {
                        let next = next
                            .get_or_insert_with(|| self.next_address(load))
                            .as_ref()?;
                        let own = address.get_or_init(|| self.address(source));
                        (own.as_ref()).is_some_and(|it| it.0.is_same(&next.0) && it.1 == next.1)
                    }
                };
            if is_there {
                let follower = Follower {
                    effects: self.of_calls,
                    place: source.place,
                    ty,
                };
                let stmts = &func.regions[self.shape.body].stmts;
                let is_hidden = |at: usize| !follower.can_pass(func, stmts[at]);
                let is_lost = is_written(source.place, &|at| at > source.at && is_hidden(at))
                    || is_written(load.place, &|at| at < load.at);
                return (!is_lost).then_some(source);
            }
        }
        None
    }

    fn address(&self, access: Access) -> Option<Address> {
        let (inst, func) = (&self.func.insts[access.id], self.func);
        let (pointer, mem) = (inst.args[0], inst.mem()?);
        let unit = Sum::unit(self.objects, mem);
        if let (None, Some(&[start, bytes])) = (unit, func.args_of(pointer, Op::PtrAdd))
            && let (index, size @ 1..=0xffff) = scaled(func, bytes)
            && let Some(op @ (Op::ZExt | Op::SExt)) = func.def(index).map(|it| it.op)
            && func.args_of(start, Op::PtrAdd).is_none()
        {
            let sum = Sum::of(func, pointer, Some(size as u32))?;
            return Some((sum, Some((op, mem.offset))));
        }
        Some((Sum::of(func, pointer, unit)?.moved(mem.offset)?, None))
    }

    /// The load's address in the next round, in terms of this one.
    fn next_address(&self, load: Access) -> Option<Address> {
        let (func, shape) = (self.func, &self.shape);
        let (own, widening) = self.address(load).filter(|it| !shape.varies(it.0.start))?;
        let is_counter = |wide| {
            self.exact
                .is_some_and(|(op, own)| func.args_of(wide, op) == Some(&[own]))
        };
        let next = own.with(func, &|value| match shape
            .params
            .iter()
            .position(|&param| param == value)
        {
            Some(at) => Some((shape.next[at], 0)),
            None if is_counter(value) => Some((value, 1)),
            None => (!shape.varies(value)).then_some((value, 0)),
        });
        Some((next?, widening))
    }
}

fn access(func: &Function, effects: &Effects, id: InstId, at: usize) -> Option<Access> {
    let inst = &func.insts[id];
    let (value, place) = effects.moved(func, inst)?;
    matches!(func.ty(inst.args[0]), Type::GLOBAL | Type::SHARED).then_some(Access {
        id,
        at,
        value,
        place,
    })
}
