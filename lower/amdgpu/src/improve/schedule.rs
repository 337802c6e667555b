//! Issues loads in batches, by holding back whatever depends on one until the batch is full.
//!
//! Delaying the users, rather than hoisting the loads, also works in checked code: no access passes
//! a check, but arithmetic and stores may wait behind later checks and the loads that they guard.
//! What was held back is then scheduled in the same way, so dependent loads form a second batch.

use super::graph::{Bundle, Stretches, is_slow, positions};
use super::pressure::Pressure;
use crate::isa::{Format, Op};
use crate::mir::{Inst, Program};
use isowave_ir::lean::*;

/// Scalar dwords that a batch may keep alive for what it holds back.
const SCALARS: u32 = 24;
/// Past that it holds back scalar loads, and goes on with the others until it keeps so many more.
const SPARE_SCALARS: u32 = 12;
/// Vector dwords likewise, at least and at most. In between it takes what occupancy leaves.
const VECTORS: (u32, u32) = (8, 32);
/// A batch also ends once it holds back this many instructions, which bounds the work.
const WINDOW: usize = 256;

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// Issued in the batch, and not yet read by anything that is held back.
    Ready,
    /// The same, but counted against the budget.
    Kept,
    /// A load's result, or one that is held back.
    Late,
}

struct Scheduler<'a> {
    /// For each file.
    budget: [u32; 2],
    /// Each register's state, and the batch in which that holds.
    states: Vec<(u32, State)>,
    batches: u32,
    out: Vec<Bundle<'a>>,
}

#[derive(Default)]
struct Batch<'a> {
    held: Vec<Bundle<'a>>,
    /// Which of those access memory or check.
    effects: Vec<usize>,
    kept: [u32; 2],
}

impl<'a> Scheduler<'a> {
    fn state(&self, index: usize) -> Option<State> {
        let (batch, state) = self.states[index];
        (batch == self.batches).then_some(state)
    }

    fn is_full(&self, batch: &Batch) -> bool {
        batch.kept[0] >= self.budget[0] + SPARE_SCALARS
            || batch.kept[1] >= self.budget[1]
            || batch.held.len() >= WINDOW
    }

    fn must_wait(&self, inst: &Inst, batch: &Batch) -> bool {
        let is_late = |index| self.state(index) == Some(State::Late);
        let has_no_room = batch.kept[0] >= self.budget[0] && inst.op.row().format == Format::Smem;
        if has_no_room || inst.read().any(|reg| reg.indices().any(is_late)) {
            return true;
        }
        let held = batch.effects.iter().flat_each(|&at| batch.held[at]);
        inst.has_effects() && held.any(|held| held.op == Op::check || held.conflicts_with(inst))
    }

    fn add(&mut self, bundle: Bundle<'a>, batch: &mut Batch<'a>) {
        let waits = bundle.iter().any(|inst| self.must_wait(inst, batch));
        for inst in bundle {
            for reg in inst.read().such_that(|_| waits) {
                for index in reg.indices() {
                    if self.state(index) == Some(State::Ready) {
                        self.states[index].1 = State::Kept;
                        batch.kept[reg.file as usize] += 1;
                    }
                }
            }
            for reg in inst.written() {
                let state = if waits || is_slow(inst) {
                    State::Late
                } else {
                    State::Ready
                };
                self.states[reg.indices()].fill((self.batches, state));
                if !waits && is_slow(inst) {
                    batch.kept[reg.file as usize] += u32::from(reg.size);
                }
            }
        }
        if !waits {
            return self.out.push(bundle);
        }
        if bundle.iter().any(Inst::has_effects) {
            batch.effects.push(batch.held.len());
        }
        batch.held.push(bundle);
    }

    /// Ends the batch, and issues all that it held back.
    fn flush(&mut self, batch: &mut Batch<'a>) {
        let mut held = std::mem::take(batch).held;
        self.batches += 1;
        while held.iter().copied().flat().any(is_slow) {
            let mut next = Batch::default();
            for &bundle in &held {
                if self.is_full(&next) {
                    next.held.push(bundle)
                } else {
                    self.add(bundle, &mut next)
                }
            }
            held = next.held;
            self.batches += 1;
        }
        self.out.append(&mut held);
    }

    fn stretch(&mut self, bundles: &[Bundle<'a>]) {
        let mut batch = Batch::default();
        for &bundle in bundles {
            if self.is_full(&batch) {
                self.flush(&mut batch);
            }
            self.add(bundle, &mut batch);
        }
        self.flush(&mut batch);
    }
}

pub fn schedule(program: &mut Program, pressure: &Pressure) {
    let (mut states, mut batches) = (vec![(0, State::Ready); program.virtuals.len()], 1);
    for at in 0..program.blocks.len() {
        let insts = &program.blocks[at].insts;
        if !insts.iter().any(is_slow) {
            continue;
        }
        let room = pressure.budget.saturating_sub(pressure.peaks[at]);
        let mut scheduler = Scheduler {
            budget: [SCALARS, room.clamp(VECTORS.0, VECTORS.1)],
            states,
            batches,
            out: Vec::with_capacity(insts.len() + 1),
        };
        for stretch in Stretches::of(insts, program).iter() {
            scheduler.stretch(stretch.bundles);
            scheduler.out.push(stretch.fence);
        }
        let order = positions(&scheduler.out, insts);
        (states, batches) = (scheduler.states, scheduler.batches);
        program.blocks[at].reorder(order);
    }
}
