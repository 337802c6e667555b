//! Issues loads in batches, by holding back whatever depends on one until the batch is full.
//!
//! Delaying the users, rather than hoisting the loads, also works in checked code: no access passes
//! a check, but arithmetic and stores may wait behind later checks and the loads that they guard.
//! What was held back is then scheduled in the same way, so dependent loads form a second batch.

use crate::isa::{Flags, Format, Op};
use crate::mir::{File, Inst, Operand, Program};

/// Dwords of each file that a batch may keep alive for what it holds back.
const BUDGET: [u32; 2] = [24, 32];
/// A batch also ends once it holds back this many instructions, which bounds the work.
const WINDOW: usize = 256;

/// Instructions that stay together because SCC or VCC is live between them.
type Bundle = Vec<Inst>;

fn bundles(insts: Vec<Inst>) -> Vec<Bundle> {
    let (mut all, mut current) = (Vec::new(), Vec::new());
    let (mut scc, mut vcc) = (false, false);
    let mut insts = insts.into_iter().rev().peekable();
    while let Some(inst) = insts.next() {
        scc = scc && !inst.op.has(Flags::SETS_SCC) || inst.reads_scc();
        vcc = vcc && !inst.defs.contains(&Operand::Vcc) || inst.reads_vcc();
        // A comparison stays beside the mask that it narrows, to merge with it later.
        let compares = insts
            .peek()
            .is_some_and(|before| before.op.row().format == Format::Vopc);
        let narrows = compares && inst.op.has(Flags::SETS_EXEC);
        current.push(inst);
        if !(scc || vcc || narrows) {
            current.reverse();
            all.push(std::mem::take(&mut current));
        }
    }
    all.reverse();
    all
}

fn is_slow(inst: &Inst) -> bool {
    inst.op.has(Flags::LOADS) || inst.op.row().format == Format::Ds && !inst.defs.is_empty()
}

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
    program: &'a Program,
    /// Each register's state, and the batch in which that holds.
    states: Vec<(u32, State)>,
    batches: u32,
    out: Vec<Inst>,
}

#[derive(Default)]
struct Batch {
    held: Vec<Bundle>,
    /// Which of those access memory or check.
    effects: Vec<usize>,
    kept: [u32; 2],
}

impl Scheduler<'_> {
    fn state(&self, index: usize) -> Option<State> {
        let (batch, state) = self.states[index];
        (batch == self.batches).then_some(state)
    }

    /// Whether nothing may move across `inst`.
    fn is_fence(&self, inst: &Inst) -> bool {
        inst.op.has(Flags::ORDERED | Flags::BRANCH) && inst.op != Op::check
            || inst.sets_exec()
            || inst.synchronises()
            || inst
                .written()
                .any(|reg| self.program.virtuals[reg.index as usize].variable)
    }

    fn must_wait(&self, inst: &Inst, batch: &Batch) -> bool {
        let is_late = |index| self.state(index) == Some(State::Late);
        if inst.read().any(|reg| reg.indices().any(is_late)) {
            return true;
        }
        let mut held = batch.effects.iter().flat_map(|&at| &batch.held[at]);
        inst.has_effects() && held.any(|held| held.op == Op::check || held.conflicts_with(inst))
    }

    fn add(&mut self, bundle: Bundle, batch: &mut Batch) {
        let waits = bundle.iter().any(|inst| self.must_wait(inst, batch));
        for inst in &bundle {
            for reg in inst.read().filter(|_| waits) {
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
            return self.out.extend(bundle);
        }
        if bundle.iter().any(Inst::has_effects) {
            batch.effects.push(batch.held.len());
        }
        batch.held.push(bundle);
    }

    /// Ends the batch, and issues all that it held back.
    fn flush(&mut self, batch: &mut Batch) {
        let mut held = std::mem::take(batch).held;
        self.batches += 1;
        while held.iter().flatten().any(is_slow) {
            let mut next = Batch::default();
            for bundle in held {
                if next.is_full() {
                    next.held.push(bundle)
                } else {
                    self.add(bundle, &mut next)
                }
            }
            held = next.held;
            self.batches += 1;
        }
        self.out.extend(held.into_iter().flatten());
    }

    fn block(&mut self, insts: Vec<Inst>) -> Vec<Inst> {
        let mut batch = Batch::default();
        for bundle in bundles(insts) {
            if bundle.iter().any(|inst| self.is_fence(inst)) {
                self.flush(&mut batch);
                self.out.extend(bundle);
                continue;
            }
            if batch.is_full() {
                self.flush(&mut batch);
            }
            self.add(bundle, &mut batch);
        }
        self.flush(&mut batch);
        std::mem::take(&mut self.out)
    }
}

impl Batch {
    fn is_full(&self) -> bool {
        let over = |file: File| self.kept[file as usize] >= BUDGET[file as usize];
        over(File::Scalar) || over(File::Vector) || self.held.len() >= WINDOW
    }
}

pub fn schedule(program: &mut Program) {
    let mut blocks = std::mem::take(&mut program.blocks);
    let states = vec![(0, State::Ready); program.virtuals.len()];
    let mut scheduler = Scheduler {
        program,
        states,
        batches: 1,
        out: Vec::new(),
    };
    for block in blocks
        .iter_mut()
        .filter(|block| block.insts.iter().any(is_slow))
    {
        block.insts = scheduler.block(std::mem::take(&mut block.insts));
    }
    program.blocks = blocks;
}
