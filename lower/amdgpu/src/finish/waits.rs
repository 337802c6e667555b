//! Inserts the weakest wait before each use or overwrite of a register that a memory operation has
//! yet to fill, and turns each `drain` into the waits that it needs.
//!
//! Vector loads return in order, and so do shared-memory operations, so waiting until only the
//! later ones are outstanding is enough. Scalar loads return in any order, and a flat operation
//! on either counter; while one of them is in flight, only a wait for zero proves anything.
//!
//! Before gfx12, plain vector loads also write their registers in order. So those in the two arms of a
//! branch are in flight together, though they fill the same register.

use super::flow::{self, Flow};
use super::link::Linked;
use crate::isa::{Flags, Format, Op, WaitCounts};
use crate::mir::{Block, Inst, Operand, Reg, Segment, counters, insts_in};
use crate::target::{Chip, Family};
use isowave_ir::Loc;
use isowave_ir::lean::*;

/// The kinds of operations, which are also the counters of gfx12.
const LOAD: usize = 0;
const STORE: usize = 1;
const SAMPLE: usize = 2;
const SHARED: usize = 3;
const SCALAR: usize = 4;
const KINDS: usize = 5;

/// For each family, the counter of each kind.
const COUNTER: [[usize; KINDS]; 3] = [
    [LOAD, LOAD, LOAD, SHARED, SHARED],
    [LOAD, STORE, LOAD, SHARED, SHARED],
    [LOAD, STORE, SAMPLE, SHARED, SCALAR],
];
/// For each family, the greatest count of each counter, which waits for nothing.
const NO_WAIT: [[u8; KINDS]; 3] = [[63, 63, 63, 15, 15], [63; KINDS], [63, 63, 63, 63, 31]];
/// How many further instructions one wait for narrow loads serves.
const COVERED: usize = 7;
/// The class by which a `drain` names each kind. No fence orders scalar loads.
const CLASS: [i32; KINDS] = [
    counters::VECTOR_LOADS,
    counters::VECTOR_STORES,
    counters::VECTOR_LOADS,
    counters::SHARED,
    0,
];

#[derive(Clone, Default, PartialEq)]
struct Counter {
    /// Registers being filled, each with how many operations were issued after its own.
    results: Vec<(Reg, u8)>,
    /// The classes of what is in flight, with a result or not.
    classes: i32,
    unordered: bool,
    flat: bool,
    /// An image instruction has been issued, which keeps no order with plain loads. As in LLVM, no wait
    /// undoes this.
    image: bool,
}

impl Counter {
    /// Waits for the registers in `used` and the classes in `drained`; returns the count to wait for.
    fn wait(&mut self, used: [&[Operand]; 2], drained: i32, flat: bool) -> Option<u8> {
        let mut count = (drained & self.classes != 0).then_some(0);
        for &operands in &used {
            for operand in operands {
                let Operand::Reg(reg) = *operand else {
                    continue;
                };
                for &(result, later) in &self.results {
                    if result.overlaps(reg) && count.is_none_or(|count| later < count) {
                        count = Some(if self.unordered || flat { 0 } else { later });
                    }
                }
            }
        }
        match count? {
            0 => {
                self.results.clear();
                (self.classes, self.unordered, self.flat) = (0, false, false);
            }
            count => self.results.keep(|&(_, later)| later < count),
        }
        count
    }

    fn join(&mut self, other: &Counter) -> bool {
        let summary = |of: &Self| {
            (
                of.results.len(),
                of.classes,
                of.unordered,
                of.flat,
                of.image,
            )
        };
        let before = summary(self);
        let (mut changed, known, mut next) = (false, self.results.len(), 0);
        for &(reg, later) in &other.results {
            // Paths that meet mostly have the same loads behind them, in the same order.
            let found = (next..known)
                .followed_by(0..next)
                .find(|&at| self.results[at].0 == reg);
            let Some(at) = found else {
                self.results.push((reg, later));
                continue;
            };
            changed |= later < self.results[at].1;
            (self.results[at].1, next) = (later.min(self.results[at].1), at + 1);
        }
        self.classes |= other.classes;
        self.unordered |= other.unordered;
        self.flat |= other.flat;
        self.image |= other.image;
        changed || before != summary(self)
    }
}

#[derive(Clone, Default)]
struct InFlight([Counter; KINDS]);

impl InFlight {
    fn issue(&mut self, inst: &Inst, kind: usize, ordered: bool, chip: &Chip) {
        let at = COUNTER[chip.family as usize][kind];
        let counter = &mut self.0[at];
        for (_, later) in &mut counter.results {
            *later = (*later + 1).min(NO_WAIT[chip.family as usize][at] - 1);
        }
        if let Some(filled) = inst.awaited() {
            counter.results.keep(|&(reg, _)| reg != filled);
            counter.results.push((filled, 0));
        }
        // A permute goes through the shared memory's unit, but touches no memory.
        if !inst.op.has(Flags::CROSS_LANE) {
            counter.classes |= CLASS[kind];
        }
        counter.unordered |= !ordered;
        counter.flat |= inst.segment == Segment::Flat;
        counter.image |= kind == SAMPLE;
    }
}

fn writes_in_order(inst: &Inst, chip: &Chip) -> bool {
    matches!(inst.op.row().format, Format::Flat | Format::Mubuf)
        && inst.segment != Segment::Flat
        && chip.family != Family::Gfx12
}

/// The immediate of a `wait`.
fn pack(counts: [Option<u8>; KINDS]) -> i32 {
    counts
        .iter()
        .rfold(0, |imm, count| imm << 6 | i32::from(count.unwrap_or(63)))
}

/// Adds the immediate of a `wait` to `counts`.
fn tighten(counts: &mut [Option<u8>; KINDS], imm: i32) {
    for (at, count) in counts.iter_mut().enumerate() {
        let least = count.unwrap_or(63).min((imm >> (6 * at) & 63) as u8);
        *count = (least < 63).then_some(least);
    }
}

/// The fewest instructions that wait for these counts.
fn emit(mut counts: [Option<u8>; KINDS], loc: Loc, chip: &Chip, out: &mut dyn FnMut(Inst)) {
    let mut push = |op, imm| {
        out(Inst {
            imm,
            loc,
            ..Inst::bare(op)
        })
    };
    if chip.family != Family::Gfx12 {
        let none = WaitCounts::none(chip);
        let (vm, lgkm) = (
            counts[LOAD].unwrap_or(none.vm),
            counts[SHARED].unwrap_or(none.lgkm),
        );
        if (WaitCounts { vm, lgkm }) != none {
            push(Op::s_waitcnt, WaitCounts { vm, lgkm }.encode(chip));
        }
        if let Some(count) = counts[STORE] {
            push(Op::s_waitcnt_vscnt, count.into());
        }
        return;
    }
    for &(kind, op) in &[
        (LOAD, Op::s_wait_loadcnt_dscnt),
        (STORE, Op::s_wait_storecnt_dscnt),
    ] {
        if let (Some(vector), Some(shared)) = (counts[kind], counts[SHARED]) {
            push(op, i32::from(vector) << 8 | i32::from(shared));
            (counts[kind], counts[SHARED]) = (None, None);
        }
    }
    use Op::{s_wait_dscnt, s_wait_kmcnt, s_wait_loadcnt, s_wait_samplecnt, s_wait_storecnt};
    let ops = [
        s_wait_loadcnt,
        s_wait_storecnt,
        s_wait_samplecnt,
        s_wait_dscnt,
        s_wait_kmcnt,
    ];
    for (op, count) in ops.each().beside(counts.each()) {
        if let Some(count) = count {
            push(op, count.into());
        }
    }
}

impl Flow for InFlight {
    fn join(&mut self, other: &InFlight) -> bool {
        let pairs = self.0.iter_mut().beside(&other.0);
        pairs.gather(false, |changed, (ours, theirs)| ours.join(theirs) | changed)
    }

    fn step(&mut self, inst: &Inst, chip: &Chip, before: &mut Vec<Inst>) {
        let drained = match inst.op {
            Op::drain => inst.imm,
            // A load still in flight could put a stale line back after the invalidation.
            Op::buffer_gl0_inv | Op::buffer_gl1_inv => counters::VECTOR_LOADS,
            _ => 0,
        };
        let mut counts = [None; KINDS];
        // On gfx9, LLVM trusts neither counter until a flat operation has left both.
        let flat = chip.family == Family::Gfx9 && (self.0[LOAD].flat || self.0[SHARED].flat);
        let mut waits = false;
        for (at, (count, counter)) in counts.iter_mut().beside(&mut self.0).enumerate() {
            if drained != 0 || !counter.results.is_empty() {
                let used: [&[Operand]; 2] = match (inst.op, at) {
                    (Op::drain, SHARED | SCALAR) => [&inst.defs, &[]],
                    (Op::drain, _) => [&inst.srcs, &[]],
                    (_, LOAD)
                        if !(counter.unordered || counter.image) && writes_in_order(inst, chip) =>
                    {
                        [&inst.srcs, &[]]
                    }
                    _ => [&inst.defs, &inst.srcs],
                };
                *count = counter.wait(used, drained, flat);
                waits |= count.is_some();
            }
        }
        if waits {
            before.push(Inst::bare(Op::wait).with_imm(pack(counts)));
        }
        match inst.op.row().format {
            Format::Smem => self.issue(inst, SCALAR, false, chip),
            Format::Ds => self.issue(inst, SHARED, true, chip),
            // A cache operation is counted, but not in order: taking it for a later access could
            // let a wait end early.
            _ if matches!(inst.op, Op::buffer_wbl2 | Op::global_wb) => {
                self.0[COUNTER[chip.family as usize][STORE]].classes |= CLASS[STORE];
            }
            _ if inst.op == Op::global_inv => self.0[LOAD].classes |= CLASS[LOAD],
            format if inst.op.is_vmem() && !inst.srcs.is_empty() => {
                let flat = inst.segment == Segment::Flat;
                let kind = match format {
                    _ if inst.defs.is_empty() => STORE,
                    Format::Mimg => SAMPLE,
                    _ => LOAD,
                };
                self.issue(inst, kind, !flat, chip);
                if flat {
                    self.issue(inst, SHARED, false, chip);
                }
            }
            _ => {}
        }
    }
}

/// The registers that a loop uses before it first waits for one of the loads that `is_load` picks,
/// less those that such loads fill. That wait covers all earlier loads for nothing.
fn used_but_not_loaded(blocks: &[Block], is_load: fn(&Inst) -> bool) -> Vec<Operand> {
    let (mut used, mut loaded) = (Vec::new(), [[false; 256]; 2]);
    let mut has_waited = false;
    for inst in insts_in(blocks) {
        has_waited = has_waited
            || inst
                .read()
                .any(|reg| loaded[reg.file as usize][reg.indices()].contains(&true));
        if !has_waited {
            used.push_all(inst.read().followed_by(inst.written()));
        }
        if is_load(inst)
            && let Some(reg) = inst.awaited()
        {
            loaded[reg.file as usize][reg.indices()].fill(true);
        }
    }
    let mut regs = Vec::new();
    for &reg in &used {
        for dword in (0..reg.size).map(|n| reg.dword(n)) {
            if !std::mem::replace(&mut loaded[reg.file as usize][dword.index as usize], true) {
                regs.push(dword.into());
            }
        }
    }
    regs
}

/// What a loop needs from before it is waited for on the way in. In the loop, that wait would run
/// on every trip, and hold up the loop's own accesses. The `drain` has as results the registers
/// to await from shared or scalar memory, and as sources those from vector memory.
fn wait_before_loops(blocks: &mut [Block]) {
    let mut last_of_loop = vec![None; blocks.len()];
    for (at, block) in blocks.iter().enumerate() {
        let branches = block
            .insts
            .iter()
            .such_that(|inst| inst.op != Op::s_call_b64);
        for header in branches
            .map_some(|inst| inst.target)
            .such_that(|target| target.index() <= at)
        {
            last_of_loop[header.index()] = Some(at);
        }
    }
    for (header, last) in last_of_loop.each().enumerate().skip(1) {
        let Some(last) = last else { continue };
        let wanted = |is_load| used_but_not_loaded(&blocks[header..=last], is_load);
        let near = wanted(|inst| matches!(inst.op.row().format, Format::Ds | Format::Smem));
        let wait = Inst::new(Op::drain, &near, &wanted(|inst| inst.op.is_vmem()));
        let insts = &mut blocks[header - 1].insts;
        match insts.last() {
            Some(&Inst {
                op: Op::s_branch,
                target: Some(target),
                ..
            }) if target.index() <= last => insts.insert(insts.len() - 1, wait),
            Some(end) if end.op.has(Flags::ENDS) || end.op == Op::s_call_b64 => {}
            _ => insts.push(wait),
        }
    }
}

/// Narrow loads from shared memory return a cycle or two apart, so a wait for each in turn would cost
/// more than it overlaps. The first wait also covers what the next few instructions read of them.
fn wait_for_several(block: &mut Block) {
    let is_narrow = |inst: &Inst| {
        matches!(
            inst.op,
            Op::ds_load_u8
                | Op::ds_load_i8
                | Op::ds_load_u16
                | Op::ds_load_i16
                | Op::ds_load_u16_d16_hi
        )
    };
    if !block.insts.iter().any(is_narrow) {
        return;
    }
    let mut pending: Vec<Reg> = Vec::new();
    let mut rest = std::mem::take(&mut block.insts).into_iter();
    while let Some(inst) = rest.next() {
        let reads = |inst: &Inst, half: Reg| inst.read().any(|reg| reg.overlaps(half));
        if pending.iter().any(|&half| reads(&inst, half)) {
            let soon = || rest.as_slice().iter().take(COVERED).followed_by([&inst]);
            let last = pending
                .iter()
                .rposition(|&half| soon().any(|inst| reads(inst, half)));
            let covered = pending
                .drain(..=last.expect("it reads one"))
                .map(Operand::Reg);
            block
                .insts
                .push(Inst::new(Op::drain, &covered.collect_vec(), &[]));
        }
        pending.push_all(inst.written().such_that(|_| is_narrow(&inst)));
        block.insts.push(inst);
    }
}

/// Puts real waits in place of those that are `asked` for. The `drain`s go, and a fence follows the
/// waits around it.
fn make_real(block: &mut Block, mut asked: &[(usize, Inst)], chip: &Chip) {
    let (mut counts, mut fences, mut added) = ([None; KINDS], Vec::new(), Vec::new());
    let mut flush = |counts: &mut [Option<u8>; KINDS], fences: &mut Vec<Inst>, loc, at| {
        if *counts != [None; KINDS] {
            emit(std::mem::take(counts), loc, chip, &mut |wait| {
                added.push((at, wait))
            });
        }
        added.push_all(fences.drain(..).map(|fence| (at, fence)));
    };
    let (mut seen, mut kept, mut is_waiting) = (0, 0, false);
    block.insts.keep(|inst| {
        if let [(at, wait), rest @ ..] = asked
            && *at == seen
        {
            tighten(&mut counts, wait.imm);
            (asked, is_waiting) = (rest, true);
        }
        seen += 1;
        match inst.op {
            Op::drain => {}
            Op::fence => fences.push(inst.clone()),
            _ => {
                if std::mem::take(&mut is_waiting) {
                    flush(&mut counts, &mut fences, inst.loc, kept);
                }
                kept += 1;
                return true;
            }
        }
        is_waiting = true;
        false
    });
    flush(&mut counts, &mut fences, Loc::KERNEL, kept);
    block.insert_all(added);
}

pub fn insert(linked: &mut Linked, chip: &Chip) {
    wait_before_loops(&mut linked.program.blocks);
    for block in &mut linked.program.blocks {
        wait_for_several(block);
    }
    let asked = flow::additions::<InFlight>(linked, chip);
    for (block, asked) in linked.program.blocks.iter_mut().beside(asked) {
        make_real(block, &asked, chip);
    }
}
