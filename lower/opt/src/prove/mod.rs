//! Finds the checks that one test at launch can stand in for.
//!
//! For each `assert`, it writes [interval arithmetic](isowave_precondition) that bounds the check's
//! operands over all threads and rounds, from the launch's shape and arguments and the branches that
//! lead to the check. If the bounds are in order, no thread fails it. A launch that fails the test
//! runs the kernel with all its checks, so the test may be too strict but never too lax, and what is
//! chosen for it decides only speed.
//!
//! The test also keeps some sizes and slices small enough for 32-bit arithmetic.
//!
//! Needs the entry simplified, with invariants hoisted and loops not yet unrolled or rotated.

mod apply;
mod bounds;
mod early;
mod form;
mod program;
mod ring;
mod sizes;
mod slices;

use isowave_ir::lean::*;
use isowave_ir::{
    Def, Flags, Function, Imm, InstId, Kind, Module, Object, ObjectData, ObjectKind, Op, PieceKind,
    Region, Site, Stmt, Value,
};
use isowave_precondition::{Binary, Id, Input, Step};

use crate::fold::{Hints, Ranges, is_at_most};
use crate::shape::guard;
use bounds::{Bounds, Relation};
use early::is_vouched_for;
use form::Form;
use sizes::Sizes;
use slices::Slices;

/// A second binary is made if it is thought to run at least one instruction in so many fewer.
const WORTH: u64 = 64;
/// The same for sizes and slices. It is more, since a launch that exceeds them gets its checks back.
const WORTH_SHORT: u64 = 32;
/// Fewer are not worth the time that a second binary takes to compile.
const LEAST_SAVED: u64 = 3;
/// A check is a comparison and a branch.
const CHECK_COST: u64 = 2;
/// How much longer an address or a counter is in 64 bits.
const WIDE_COST: u64 = 3;
/// How often a loop is taken to go round.
const ROUNDS: u64 = 8;

/// How many of the last proved checks are asked whether they are a load's.
const VOUCHERS_TRIED: usize = 4;

/// What a kernel can do without, in a launch that passes the test.
#[derive(Default)]
pub struct Proof {
    pub precondition: Vec<Step>,
    /// Whether it is worth a second binary by itself.
    pub pays: bool,
    /// Whether it takes every check from a kernel whose threads meet. After any check, ptxas
    /// no longer knows that a warp is together, and does without its uniform registers.
    pub keeps_warps_whole: bool,
    checks: Set<InstId>,
    /// The loads that those vouch for, and that follow a check which stays.
    loads: Set<InstId>,
    /// The parameters that the test keeps within 32 bits: sizes, and the lengths that checks
    /// which stay compare with.
    short: Set<Value>,
    /// The other operands that it keeps so.
    operands: Map<(InstId, usize), (Op, Id)>,
    /// The loop parameters whose first values it keeps so.
    starts: Map<Value, Id>,
    /// Those among them whose next values it keeps so too.
    rings: Set<Value>,
    /// The slices that it keeps short enough for 32-bit indices.
    slices: Set<Object>,
}

impl Proof {
    /// `None` if the test would be too long.
    pub fn find(module: &Module, ranges: &Ranges, hints: &Hints, wave_size: u32) -> Option<Proof> {
        let func = module.entry();
        let mut search = Search {
            module,
            bounds: Bounds::new(module, wave_size),
            demands: Vec::new(),
            places: Map::default(),
            checks: Set::default(),
            loads: Set::default(),
            short: Set::default(),
            sizes: Sizes::new(func, ranges),
            slices: Slices::default(),
            ranges,
            hints,
            open_loops: 0,
            has_meeting: false,
            keeps_check: false,
            total: 0,
            saved: 0,
        };
        search.region(func.body, 1);
        search.finish()
    }

    /// Those of the checks that it takes from the function that it is of.
    pub fn sites(&self, func: &Function) -> Set<Site> {
        let site = |&check: &InstId| match func.insts[check].imm {
            Imm::Site(site) => Some(site),
            _ => None,
        };
        self.checks.iter().map_some(site).collect()
    }

    pub fn shortens_numbers(&self) -> bool {
        !self.short.is_empty() || !self.operands.is_empty() || !self.starts.is_empty()
    }
}

/// That `base` plus a constant, as an unsigned number, is at most `limit` wherever `reached`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Demand {
    bits: u8,
    base: Id,
    strict: bool,
    limit: Id,
    reached: Id,
}

struct Search<'m> {
    module: &'m Module,
    bounds: Bounds<'m>,
    /// Each with the least and the greatest constant, so that neighbouring accesses share one.
    demands: Vec<(Demand, i64, i64)>,
    places: Map<Demand, usize>,
    checks: Set<InstId>,
    loads: Set<InstId>,
    short: Set<Value>,
    ranges: &'m Ranges,
    hints: &'m Hints,
    sizes: Sizes<'m>,
    slices: Slices,
    /// How many loops around the point in hand may end before their counters do.
    open_loops: u32,
    has_meeting: bool,
    keeps_check: bool,
    /// Estimates of the instructions that a thread runs.
    total: u64,
    saved: u64,
}

impl Search<'_> {
    fn region(&mut self, region: Region, weight: u64) {
        let (func, outer) = (self.module.entry(), self.bounds.mark());
        // Whether a check stays, and the index and length of each that goes.
        let (mut waits, mut vouchers) = (false, Vec::new());
        for &stmt in &func.regions[region].stmts {
            self.total += weight;
            let label = match stmt {
                Stmt::Construct(label) => label,
                Stmt::Inst(inst) => {
                    self.bounds.define(&func.insts[inst]);
                    self.sizes.note(func, &mut self.bounds, inst, weight);
                    self.slices
                        .note(self.module, self.ranges, &func.insts[inst], weight);
                    let data = &func.insts[inst];
                    match data.op {
                        Op::Assert if let Some(stands_alone) = self.check(inst, weight) => {
                            let sides =
                                func.args_of(data.args[0], Op::LtU).filter(|_| stands_alone);
                            vouchers.push_some(sides.filter(|sides| self.is_length(sides[1])));
                        }
                        Op::Assert => (waits, self.keeps_check) = (true, true),
                        op if op.is(Flags::CONVERGENT) => self.has_meeting = true,
                        Op::Load if waits => {
                            let near = vouchers.iter().rev().take(VOUCHERS_TRIED);
                            if near.any(|sides| {
                                is_vouched_for(self.module, &mut self.bounds, data, sides)
                            }) {
                                self.loads.insert(inst);
                            }
                        }
                        _ => {}
                    }
                    continue;
                }
            };
            match func.constructs[label].kind {
                Kind::Block { body } => self.region(body, weight),
                Kind::Loop { body, .. } => {
                    let weight = (weight * ROUNDS).min(1 << 20);
                    let mark = self.bounds.mark();
                    self.bounds.enter_loop(label);
                    self.sizes.enter(func, &mut self.bounds, label, weight);
                    let is_open = u32::from(!self.bounds.is_counted(label));
                    self.open_loops += is_open;
                    self.region(body, weight);
                    self.open_loops -= is_open;
                    self.bounds.forget(mark);
                }
                Kind::If {
                    cond,
                    then,
                    otherwise,
                } => {
                    for &(side, truth) in &[(then, true), (otherwise, false)] {
                        if !func.regions[side].stmts.is_empty() {
                            let mark = self.bounds.mark();
                            self.bounds.assume(cond, truth);
                            self.region(side, weight);
                            self.bounds.forget(mark);
                        }
                    }
                    if guard(func, stmt).is_some() {
                        self.bounds.assume(cond, false);
                        self.bounds.pass(stmt);
                    }
                }
            }
            self.bounds.define_all(&func.constructs[label].results);
        }
        self.bounds.forget(outer);
    }

    /// `None` if the check stays. Otherwise says whether it would hold without the checks before it, on
    /// which the simplifier's facts may rest.
    fn check(&mut self, inst: InstId, weight: u64) -> Option<bool> {
        let func = self.module.entry();
        let cond = func.insts[inst].args[0];
        let mut demands = Vec::new();
        self.bounds.refuel();
        let has_room = !self.bounds.program.is_full();
        let stands_alone = has_room && self.demand(cond, true, 4, &mut demands);
        if stands_alone || has_room && self.demand_of_top(inst, &mut demands) {
            for &(demand, constant) in &demands {
                let at = *self.places.entry(demand).or_insert(self.demands.len());
                match self.demands.get_mut(at) {
                    Some((_, min, max)) => (*min, *max) = (constant.min(*min), constant.max(*max)),
                    None => self.demands.push((demand, constant, constant)),
                }
            }
            self.checks.insert(inst);
            self.saved += CHECK_COST * weight;
            return Some(stands_alone);
        }
        if let Some(&[index, limit]) = (func.args_of(cond, Op::LtU)).or(func.args_of(cond, Op::LeU))
            && self.is_length(limit)
            && !self.is_loaded_wide(index)
        {
            self.short.insert(limit);
            self.shorten_pitches(index, 4);
        }
        None
    }

    /// Demands instead that the range of a search, or of an index that only falls, starts within the slice.
    fn demand_of_top(&mut self, inst: InstId, all: &mut Vec<(Demand, i64)>) -> bool {
        let func = self.module.entry();
        let sides = func.args_of(func.insts[inst].args[0], Op::LtU);
        let Some((&(top, is_below), sides)) = self.hints.tops.get(&inst).zip(sides) else {
            return false;
        };
        all.clear();
        self.bounds.refuel();
        let sides = [top, sides[1]].map_each(|side| self.bounds.forms.whole(side));
        // A size is likely to be the length itself.
        let may_be_length = self.bounds.is_fixed(&sides[0]) && sides[0].constant == 0;
        let strict = !is_below;
        !(strict && may_be_length) && self.order(&Relation::new(sides, strict), all)
    }

    /// A parameter that is a factor of an index is no greater than the length, in any likely launch.
    fn shorten_pitches(&mut self, index: Value, depth: u32) {
        let func = self.module.entry();
        let Some(inst) = func.def(index).filter(|_| depth > 0) else {
            return;
        };
        for &part in (inst.args.iter()).such_that(|_| matches!(inst.op, Op::Add | Op::Mul)) {
            if inst.op == Op::Mul && func.args_of(part, Op::Param).is_some() {
                self.short.insert(part);
            }
            self.shorten_pitches(part, depth - 1);
        }
    }

    fn is_length(&self, value: Value) -> bool {
        let param = self.module.entry().def(value);
        let mem = param
            .filter(|inst| inst.op == Op::Param)
            .and_then(|inst| inst.mem());
        let piece = mem.and_then(|mem| self.module.kernel.piece_at(mem.offset as u32));
        piece.is_some_and(|(_, piece)| piece.kind == PieceKind::Length)
    }

    /// A kernel that keeps 64-bit indices in memory is likely to need them.
    fn is_loaded_wide(&self, index: Value) -> bool {
        let func = self.module.entry();
        matches!(func.values[index].def, Def::Inst(inst) if func.insts[inst].op == Op::Load)
    }

    /// Adds demands that together give `cond` this truth. Says whether a launch is likely to meet them.
    fn demand(
        &mut self,
        cond: Value,
        truth: bool,
        depth: u32,
        all: &mut Vec<(Demand, i64)>,
    ) -> bool {
        let Some(inst) = self.module.entry().def(cond).filter(|_| depth > 0) else {
            return false;
        };
        match (inst.op, truth) {
            (Op::Not, _) => self.demand(inst.args[0], !truth, depth, all),
            (Op::And, true) | (Op::Or, false) => {
                (inst.args.iter()).all(|&part| self.demand(part, truth, depth - 1, all))
            }
            (Op::And | Op::Or, _) => inst.args.iter().any(|&part| {
                let before = all.len();
                let likely = self.demand(part, truth, depth - 1, all);
                all.truncate(if likely { all.len() } else { before });
                likely
            }),
            _ => match self.bounds.comparison(inst, truth) {
                Some(relations) => relations.iter().all(|relation| self.order(relation, all)),
                None => false,
            },
        }
    }

    fn order(&mut self, relation: &Relation, all: &mut Vec<(Demand, i64)>) -> bool {
        let [low, high] = &relation.sides;
        let (bits, strict) = (low.bits, relation.strict);
        let reached = self.bounds.reached();
        let demand = |base, strict, limit| Demand {
            bits,
            base,
            strict,
            limit,
            reached,
        };
        let mut demands = Vec::new();
        if self.bounds.vary_together(low, high) {
            // As with a subslice's ends: `low` plus the gap between them must not wrap.
            let gap = self.bounds.unsigned(&high.plus(low, u64::MAX));
            let low = self.bounds.unsigned(low);
            let program = &mut self.bounds.program;
            let (zero, room) = (program.constant(0), program.complement(gap, bits));
            demands.extend_from_slice(&[
                (demand(zero, strict, gap), 0),
                (demand(low, false, room), 0),
            ]);
        } else if let Some(start) = self.moving_start(relation) {
            // As with `x[start..][index]`: a test may hold their sum within the slice.
            let [index, first] = [low, &start].map_each(|form| self.bounds.unsigned(form));
            let room = self.bounds.program.complement(first, bits);
            let sum = Relation::new([low, high].map_each(|side| side.plus(&start, 1)), strict);
            all.push((demand(index, false, room), 0));
            let is_known = [index, first]
                .each()
                .all(|id| self.bounds.program.is_likely_short(id));
            return is_known && self.order(&sum, all);
        } else if !strict && self.bounds.moves(low, false) && self.bounds.moves(high, false) {
            // As with the ends of a window: a real launch has one thread's start past another's end.
            return false;
        } else {
            // The limit goes first, since the index may use up the fuel and still get a fair bound.
            let limit = self.bounds.unsigned(high);
            self.bounds.rests_on_data = false;
            let base = self.bounds.of(&low.without_constant());
            if self.bounds.rests_on_data && !high.terms.is_empty() {
                return false;
            }
            demands.push((demand(base, strict, limit), low.signed_constant()));
        }
        let exact = self.bounds.is_fixed(low) && self.bounds.is_fixed(high);
        let likely = demands.iter().all(|&(demand, constant)| {
            let left = self.left_side(demand, constant, constant);
            let program = &mut self.bounds.program;
            program.is_likely(left, demand.limit, exact)
                || self.open_loops == 0 && program.may_fit(left, demand.limit)
        });
        all.append(&mut demands);
        likely || !self.bounds.vary_together(low, high) && self.is_likely_from_start(relation)
    }

    /// The `start` of `index < length - start`, if that and the index vary, and the length does not.
    fn moving_start(&self, relation: &Relation) -> Option<Form> {
        let [index, room] = &relation.sides;
        let start = room.subtracted();
        let is_moving = !self.bounds.is_fixed(index) && !self.bounds.is_fixed(&start);
        (is_moving && self.bounds.is_fixed(&room.plus(&start, 1))).then_some(start)
    }

    /// Whether `index < length - start` is likely as `start + index < length`. The made-up launches
    /// lengthen every slice of a limit, also one that the start is made of.
    fn is_likely_from_start(&mut self, relation: &Relation) -> bool {
        let [index, room] = &relation.sides;
        let start = room.subtracted();
        if start.terms.is_empty() {
            return false;
        }
        let length = room.plus(&start, 1);
        let [index, start, length] =
            [index, &start, &length].map_each(|form| self.bounds.unsigned(form));
        let program = &mut self.bounds.program;
        let sum = program.binary(Binary::Add, index, start);
        let sum = program.offset(sum, relation.strict.into());
        program.is_likely(sum, length, false)
    }

    fn left_side(&mut self, demand: Demand, min: i64, max: i64) -> Id {
        let program = &mut self.bounds.program;
        let [min, max] = [min, max].map_each(|end| program.constant(end));
        let constants = program.binary(Binary::Span, min, max);
        let sum = program.binary(Binary::Add, demand.base, constants);
        let value = program.unsigned(sum, demand.bits);
        program.offset(value, demand.strict.into())
    }

    fn is_short(&mut self, slice: Object) -> Option<Step> {
        let ObjectData { kind, align } = &self.module.objects[slice];
        let &ObjectKind::Buffer { param, element, .. } = kind else {
            return None;
        };
        let program = &mut self.bounds.program;
        let length = program.step(Step::Input(Input::Param {
            piece: (self.module.kernel.piece_at(param)?.0 + 1)
                .try_into()
                .ok()?,
            offset: 0,
            bytes: 8,
        }));
        let most = ObjectData::SHORT / element.div_ceil(*align);
        Some(Step::AtMost(length, program.constant(most.into())))
    }

    fn finish(mut self) -> Option<Proof> {
        self.short.extend(self.sizes.params.iter().copied());
        let (mut operands, mut starts, mut slices) =
            (Map::default(), Map::default(), Set::default());
        let cost = self.sizes.cost + self.slices.cost;
        let shortens = cost >= LEAST_SAVED && cost * WORTH_SHORT >= self.total;
        if shortens {
            operands = std::mem::take(&mut self.sizes.operands);
            starts = std::mem::take(&mut self.sizes.starts);
            slices = std::mem::take(&mut self.slices.found);
        }
        let (mut demands, most) = (Vec::new(), self.bounds.program.constant(u32::MAX.into()));
        for &(_, bound) in operands.values() {
            demands.push(Step::AtMost(bound, most));
        }
        for &bound in starts.values() {
            demands.push(Step::AtMost(bound, most));
        }
        for &slice in slices.iter() {
            demands.push(self.is_short(slice)?);
        }
        for &(demand, min, max) in &std::mem::take(&mut self.demands) {
            let left = self.left_side(demand, min, max);
            let left = (self.bounds.program).binary(Binary::Given, left, demand.reached);
            demands.push(Step::AtMost(left, demand.limit));
        }
        for &param in self.short.iter() {
            self.bounds.refuel();
            let param = self.bounds.unsigned_value(param);
            demands.push(Step::AtMost(param, most));
        }
        Some(Proof {
            precondition: self.bounds.program.finish(demands)?,
            pays: shortens || self.saved * WORTH >= self.total,
            keeps_warps_whole: self.has_meeting && !self.keeps_check && self.saved > 0,
            checks: self.checks,
            loads: self.loads,
            short: self.short,
            operands,
            starts,
            rings: self.sizes.rings,
            slices,
        })
    }
}
