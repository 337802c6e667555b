//! Reaches an address by one step from that of an earlier access, as in `x[(y + k) * pitch + i]` for
//! each `k`. That is one addition, where the index and its scaling take up to six instructions.
//!
//! Two accesses to a short slice are less than 2^31 elements apart, so the low half of the step says
//! all of it. That holds only where both are made, so the earlier one must lie on the way.
//!
//! Needs dead code removed. Outside loops it waits for accesses to be merged, since a step may hide
//! how its address is aligned.

mod step;

use isowave_ir::lean::*;
use isowave_ir::{Function, Imm, InstId, Module, Object, Op, Region, Stmt, Table, Type, Value};

use crate::dead::remove_dead;
use crate::edit::{Additions, append, insert_around};
use crate::fold::MAX_OFFSET;
use crate::shape::{is_shared_by_block, widened};
use crate::sum::{Sum, Terms, scaled};
use step::Step;

/// How many earlier accesses are looked at, and from how many of those a step may be taken.
const WINDOW: usize = 32;
const MAX_CHOICES: usize = 4;
/// How far a constant in the step may take an access's offset.
const NEAR: i64 = 1 << 11;
const SHARED_DEPTH: u32 = 4;

struct Access {
    id: InstId,
    region: Region,
    /// Those of one ladder differ only in what all threads of a block share, which is `shared`.
    ladder: usize,
    shared: Sum,
    /// The address as it was.
    pointer: Value,
    offset: i64,
    /// The nearest is the first.
    choices: Vec<Choice>,
}

struct Choice {
    from: usize,
    step: Step,
    /// The bytes that are left after the step.
    rest: i64,
}

/// Says whether it changed an address.
pub fn climb_ladders(module: &mut Module, only_loops: bool) -> bool {
    let mut survey = Survey {
        module,
        accesses: Vec::new(),
        on_the_way: Vec::new(),
        ladders: Map::default(),
        counts: Map::default(),
        homes: Table::filled(module.entry().values.len(), None),
    };
    survey.region(module.entry().body, (!only_loops).then_some(0));
    let Survey {
        accesses,
        counts,
        homes,
        ..
    } = survey;
    let func = module.entry_mut();
    let (mut before, mut made) = (Additions::default(), Map::<_, Value>::default());
    let (mut kept, mut replaced) = (Set::<Value>::default(), Set::<Value>::default());
    for access in &accesses {
        let is_own = |value| homes.get(value) == Some(&Some(access.region));
        // What is worked out before a loop or a branch costs nothing here.
        let is_cheap = match func.args_of(access.pointer, Op::PtrAdd) {
            _ if replaced.contains(&access.pointer) => false,
            Some(&[base, by]) if is_own(access.pointer) && !kept.contains(&access.pointer) => {
                !replaced.contains(&base) && (!is_own(by) || is_widening_step(func, by))
            }
            _ => true,
        };
        let link = best(&access.choices, &counts).and_then(|choice| {
            let earlier = &func.insts[accesses[choice.from].id];
            let offset = i64::from(earlier.mem()?.offset) + choice.rest;
            let is_near = offset.abs() <= access.offset.abs().max(NEAR);
            (is_near && !is_cheap).then_some((earlier.args[0], &choice.step, offset))
        });
        let Some((mut pointer, step, offset)) = link else {
            let mut pointer = access.pointer;
            while kept.insert(pointer)
                && let Some(&[base, _]) = func.args_of(pointer, Op::PtrAdd)
            {
                pointer = base;
            }
            continue;
        };
        if !step.terms.is_empty() {
            let stmts = before.entry(Stmt::Inst(access.id)).or_default();
            let loc = func.insts[access.id].loc;
            let bytes = made.entry((access.region, step));
            let args = [
                pointer,
                *bytes.or_insert_with(|| step.write(func, stmts, loc)),
            ];
            pointer = append(func, stmts, Op::PtrAdd, &args, Type::GLOBAL, loc);
        }
        replaced.insert(access.pointer);
        let inst = &mut func.insts[access.id];
        inst.args[0] = pointer;
        if let Imm::Mem(mem) = &mut inst.imm {
            mem.offset = offset as i32;
        }
    }
    if !replaced.is_empty() {
        insert_around(func, before, Additions::default());
        remove_dead(func);
    }
    !replaced.is_empty()
}

/// The nearest of those whose step serves the most accesses, if those repay it.
fn best<'c>(choices: &'c [Choice], counts: &Map<Step, usize>) -> Option<&'c Choice> {
    let mut best = (0, None);
    for choice in choices {
        let count = counts[&choice.step];
        if count > choice.step.cost().max(best.0) {
            best = (count, Some(choice));
        }
    }
    best.1
}

/// Whether it is a constant times a word that a block shares, which one instruction adds.
fn is_widening_step(func: &Function, bytes: Value) -> bool {
    widened(func, scaled(func, bytes).0)
        .is_some_and(|word| is_shared_by_block(func, word, SHARED_DEPTH))
}

struct Survey<'m> {
    module: &'m Module,
    accesses: Vec<Access>,
    /// The places of those that a thread has made when it comes to the point in hand.
    on_the_way: Vec<usize>,
    /// By the start, the slice and the terms that differ between threads.
    ladders: Map<(Value, Option<Object>, Terms), usize>,
    /// How many accesses could take each step.
    counts: Map<Step, usize>,
    homes: Table<Value, Option<Region>>,
}

impl Survey<'_> {
    /// So many of the accesses on the way are `outside` the innermost loop. With `None`, only the
    /// loops in the region are looked at.
    fn region(&mut self, region: Region, outside: Option<usize>) {
        let (func, before) = (self.module.entry(), self.on_the_way.len());
        for &stmt in &func.regions[region].stmts {
            match (stmt, outside) {
                (Stmt::Inst(id), Some(outside))
                    if matches!(func.insts[id].op, Op::Load | Op::Store) =>
                {
                    self.access(id, region, outside);
                }
                (Stmt::Inst(id), Some(_)) if func.insts[id].results.len() == 1 => {
                    self.homes[func.insts[id].result()] = Some(region);
                }
                (Stmt::Inst(_), _) => {}
                (Stmt::Construct(label), _) => {
                    let construct = &func.constructs[label];
                    let outside = match construct.is_loop() {
                        true => Some(self.on_the_way.len()),
                        false => outside,
                    };
                    for inner in construct.regions() {
                        self.region(inner, outside);
                    }
                }
            }
        }
        self.on_the_way.truncate(before);
    }

    fn access(&mut self, id: InstId, region: Region, outside: usize) -> Option<()> {
        let func = self.module.entry();
        let (pointer, mem) = (func.insts[id].args[0], func.insts[id].mem()?);
        if func.ty(pointer) != Type::GLOBAL || i64::from(mem.offset).abs() > MAX_OFFSET {
            return None;
        }
        let unit = Sum::unit(&self.module.objects, mem);
        let mut shared = Sum::of(func, pointer, unit)?;
        let mut own = Terms::new();
        shared.terms.keep(|term| {
            let factors = term.0.iter().flat();
            let is_shared = factors.all(|&it| is_shared_by_block(func, it, SHARED_DEPTH));
            own.push_some((!is_shared).then_some(*term));
            is_shared
        });
        let next = self.ladders.len();
        let ladder = *self
            .ladders
            .entry((shared.start, mem.object, own))
            .or_insert(next);
        let (offset, mut choices) = (i64::from(mem.offset), Vec::<Choice>::new());
        for &from in self.on_the_way[outside..].iter().rev().take(WINDOW) {
            let earlier = &self.accesses[from];
            let is_level = earlier.shared.terms == shared.terms;
            if earlier.ladder != ladder || choices.len() >= MAX_CHOICES && !is_level {
                continue;
            }
            let apart = shared.minus(&earlier.shared);
            let Ok(constant) = i16::try_from(apart.constant) else {
                continue;
            };
            let rest = i64::from(constant) * i64::from(unit.unwrap_or(1)) + offset - earlier.offset;
            let step = Step {
                terms: apart.terms,
                unit,
            };
            if is_level {
                choices.clear();
            }
            if !choices.iter().any(|choice| choice.step == step) {
                choices.push(Choice { from, step, rest });
            }
            if is_level {
                break;
            }
        }
        for choice in &choices {
            *self.counts.entry(choice.step.clone()).or_default() += 1;
        }
        self.on_the_way.push(self.accesses.len());
        self.accesses.push(Access {
            id,
            region,
            ladder,
            shared,
            pointer,
            offset,
            choices,
        });
        Some(())
    }
}
