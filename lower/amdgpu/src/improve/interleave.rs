//! Interleaves independent arithmetic, so that each result has time to arrive, and puts
//! instructions that could issue together side by side.
//!
//! This is list scheduling that keeps to the given order unless the next instruction would stall,
//! or a later one starts a longer chain.
//! Memory accesses keep their order, and nothing moves up that would take registers beyond the budget.

use super::graph::{Bundle, Definitions, Stretches, is_slow, positions};
use super::pressure::Pressure;
use crate::isa::{Flags, Format, Op};
use crate::mir::{Dual, File, Half, Inst, Operand, Program};
use crate::target::{Chip, Family};
use isowave_ir::lean::*;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// An instruction moves up past at most this many,
const WINDOW: usize = 96;
/// and only so many of those that are ready are considered.
const CHOICES: usize = 20;
/// One that need not pass does so if the path from it is longer by more cycles than this.
const URGENCY: u32 = 2;
/// An instruction waits fewer cycles than this for a partner.
const PATIENCE: u32 = 4;

/// After how many instructions `user` can read the result of `inst` with no stall or wait states.
fn latency(inst: &Inst, user: &Inst, chip: &Chip) -> u32 {
    let (cdna, rdna) = match inst.op.row().format {
        Format::Pseudo => (0, 0),
        Format::Smem | Format::Ds => (5, 20),
        Format::Flat | Format::Mubuf | Format::Mimg => (80, 320),
        _ if !inst.op.is_valu() => (1, 2),
        _ if inst.op.has(Flags::MATRIX) => (7, 16),
        _ if inst.op.has(Flags::TRANSCENDENTAL) => (4, 10),
        _ if user.dpp().is_some() || !inst.defs[0].is_vector() => (3, 5),
        Format::Vop3p => (2, 5),
        _ => (1, 5),
    };
    if chip.family == Family::Gfx9 {
        cdna
    } else {
        rdna
    }
}

#[derive(Default)]
struct Node {
    users: Few<usize>,
    /// How many of the bundles that it must follow have yet to issue.
    waits_for: usize,
    /// When its operands will be there.
    earliest: u32,
    /// The last access or check before it, which it follows but does not wait for.
    follows: Option<usize>,
    /// The cycles from its issue to the end of the stretch, at least.
    height: u32,
    half: Option<Half>,
}

/// The bundles that can issue.
#[derive(Default)]
struct Ready {
    /// The first few, in order.
    choices: Vec<usize>,
    rest: BinaryHeap<Reverse<usize>>,
}

impl Ready {
    fn insert(&mut self, at: usize) {
        let place = self.choices.partition_point(|&other| other < at);
        self.choices.insert(place, at);
        if self.choices.len() > CHOICES {
            self.rest.push(Reverse(self.choices.remove(CHOICES)));
        }
    }

    fn remove(&mut self, at: usize) {
        self.choices
            .remove(self.choices.partition_point(|&other| other < at));
        self.choices.push_some(self.rest.pop().map(|next| next.0));
    }
}

struct Interleaver<'a> {
    chip: &'a Chip,
    definitions: Definitions,
    /// How often each vector register has yet to be read, counting once for all later blocks.
    reads: Vec<u32>,
    /// Two results that issue together are odd and even, and a sum stays in its register.
    parities: Vec<Option<bool>>,
    live: u32,
    budget: u32,
    loop_depth: u32,
    duals: Vec<Dual>,
}

fn for_each_vector(operands: &[Operand], mut visit: impl FnMut(usize)) {
    for operand in operands {
        match operand {
            Operand::Reg(reg) if reg.file == File::Vector => {
                for index in reg.indices() {
                    visit(index);
                }
            }
            _ => {}
        }
    }
}

impl Interleaver<'_> {
    fn emit<'a>(&mut self, bundle: Bundle<'a>, out: &mut Vec<Bundle<'a>>) {
        for inst in bundle {
            for_each_vector(&inst.srcs, |index| {
                self.reads[index] -= 1;
                self.live = self.live.saturating_sub((self.reads[index] == 0).into());
            });
            for_each_vector(&inst.defs, |index| {
                self.live += u32::from(self.reads[index] > 0)
            });
        }
        out.push(bundle);
    }

    fn has_room_for(&self, bundle: Bundle) -> bool {
        let (mut more, mut fewer) = (0, 0);
        for inst in bundle {
            for_each_vector(&inst.defs, |_| more += 1);
            for_each_vector(&inst.srcs, |index| {
                fewer += u32::from(self.reads[index] == 1)
            });
        }
        more <= fewer || self.live + more <= self.budget
    }

    fn graph(&mut self, bundles: &[Bundle]) -> Vec<Node> {
        let (mut nodes, mut last_effect): (Vec<Node>, _) =
            (Vec::with_capacity(bundles.len()), None);
        for (at, mut needs) in self.definitions.enter(bundles).into_iter().enumerate() {
            let has_effects = bundles[at]
                .iter()
                .any(|inst| inst.has_effects() || is_slow(inst));
            let last = if has_effects {
                last_effect.replace(at)
            } else {
                None
            };
            let follows = last.filter(|last| !needs.contains(last));
            needs.push_all(follows);
            for &other in needs.iter() {
                nodes[other].users.push(at);
            }
            let half = match bundles[at] {
                [inst] if self.chip.has(Op::v_dual) => Half::of(inst),
                _ => None,
            };
            nodes.push(Node {
                waits_for: needs.len(),
                follows,
                half,
                ..Node::default()
            });
        }
        for at in (0..nodes.len()).rev() {
            let through = |&user: &usize| match nodes[user].follows == Some(at) {
                true => nodes[user].height + 1,
                false => {
                    nodes[user].height
                        + latency(
                            &bundles[at][bundles[at].len() - 1],
                            &bundles[user][0],
                            self.chip,
                        )
                }
            };
            nodes[at].height = nodes[at].users.iter().map(through).greatest().unwrap_or(0);
        }
        nodes
    }

    fn stretch<'a>(
        &mut self,
        bundles: &[Bundle<'a>],
        program: &Program,
        out: &mut Vec<Bundle<'a>>,
    ) {
        let mut nodes = self.graph(bundles);
        let (mut ready, mut now) = (Ready::default(), 0);
        for at in (0..nodes.len()).such_that(|&at| nodes[at].waits_for == 0) {
            ready.insert(at);
        }
        while let choices @ &[next, ..] = &ready.choices[..] {
            let may_pass = |at: usize| at < next + WINDOW && self.has_room_for(bundles[at]);
            let mut first = next;
            for &at in &choices[1..] {
                let [old, new] = [nodes[first].earliest.max(now), nodes[at].earliest.max(now)];
                let is_urgent = new == old && nodes[at].height > nodes[first].height + URGENCY;
                if (new < old || is_urgent) && may_pass(at) {
                    first = at;
                }
            }
            now = now.max(nodes[first].earliest);
            let mut partner: Option<(usize, Dual)> = None;
            for &at in choices {
                let (Some(x), Some(y)) = (nodes[first].half, nodes[at].half) else {
                    continue;
                };
                let dual = Dual {
                    halves: [x, y],
                    loop_depth: self.loop_depth,
                };
                let deadline = partner.map_or(now + PATIENCE, |(other, _)| nodes[other].earliest);
                if at != first
                    && nodes[at].earliest < deadline
                    && self.may_pair(&dual, program)
                    && may_pass(at)
                {
                    partner = Some((at, dual));
                    if nodes[at].earliest <= now {
                        break;
                    }
                }
            }
            if let Some((at, dual)) = partner {
                now = now.max(nodes[at].earliest);
                self.pair(dual);
            } else if let Some(half) = nodes[first].half {
                self.parities[half.result as usize] = self.parity(&half);
            }
            let slots = if bundles[first][0].op == Op::copy {
                0
            } else {
                bundles[first].len() as u32
            };
            let issued = [first].each().followed_by(partner.map(|(at, _)| at));
            for at in issued.clone() {
                ready.remove(at);
            }
            for at in issued {
                let bundle = bundles[at];
                for &user in &std::mem::take(&mut nodes[at].users) {
                    let node = &mut nodes[user];
                    if node.follows != Some(at) {
                        let latency =
                            latency(&bundle[bundle.len() - 1], &bundles[user][0], self.chip);
                        node.earliest = node.earliest.max(now + latency);
                    }
                    node.waits_for -= 1;
                    if node.waits_for == 0 {
                        ready.insert(user);
                    }
                }
                self.emit(bundle, out);
            }
            now += slots;
        }
    }

    fn parity(&self, half: &Half) -> Option<bool> {
        self.parities[half.accumulator? as usize]
    }

    fn may_pair(&self, dual: &Dual, program: &Program) -> bool {
        let [x, y] = &dual.halves;
        (self.parity(x).is_none() || self.parity(x) != self.parity(y)) && dual.may_suit(program)
    }

    fn pair(&mut self, dual: Dual) {
        let [x, y] = &dual.halves;
        let is_odd = self
            .parity(x)
            .or(self.parity(y).map(|is_odd| !is_odd))
            .unwrap_or(false);
        self.parities[x.result as usize] = Some(is_odd);
        self.parities[y.result as usize] = Some(!is_odd);
        self.duals.push(dual);
    }
}

pub fn interleave(program: &mut Program, pressure: &Pressure, chip: &Chip) {
    let mut this = Interleaver {
        chip,
        definitions: Definitions::new(program),
        reads: vec![0; program.virtuals.len()],
        parities: vec![None; program.virtuals.len()],
        live: 0,
        budget: pressure.budget,
        loop_depth: 0,
        duals: Vec::new(),
    };
    for at in 0..program.blocks.len() {
        let (block, live_out) = (&program.blocks[at], pressure.live_out.vectors(at));
        if block.insts.len() < 3 {
            continue;
        }
        (this.live, this.loop_depth) = (pressure.entering[at], block.loop_depth);
        for inst in &block.insts {
            for_each_vector(&inst.srcs, |index| this.reads[index] += 1);
        }
        let carried = || live_out.iter().map(|&index| index as usize);
        // A variable that the block writes is dead from its last read until then.
        let mut rewritten = Vec::new();
        for inst in block.insts.iter().such_that(|inst| inst.op == Op::copy) {
            for_each_vector(&inst.defs, |index| {
                rewritten.push_some(program.virtuals[index].variable.then_some(index))
            });
        }
        rewritten.arrange();
        for index in carried() {
            this.reads[index] += u32::from(rewritten.binary_search(&index).is_err())
        }
        let mut out = Vec::with_capacity(block.insts.len() + 1);
        for stretch in Stretches::of(&block.insts, program).iter() {
            if !stretch.bundles.is_empty() {
                this.stretch(stretch.bundles, program, &mut out);
            }
            this.emit(stretch.fence, &mut out);
        }
        for index in carried() {
            this.reads[index] = 0;
        }
        let order = positions(&out, &block.insts);
        program.blocks[at].reorder(order);
    }
    program.duals = this.duals;
}
