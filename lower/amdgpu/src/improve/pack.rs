//! Does two `f32` additions, products or multiply-adds as one packed instruction, on CDNA.
//!
//! A packed source is an aligned pair of registers, or one register for both halves. So pairs grow
//! from two like instructions up through their operands, and a tree is kept if it saves more
//! instructions than it needs moves (Larsen and Amarasinghe, "Exploiting Superword Level
//! Parallelism"). Two lone registers that should be neighbours are renamed as one tuple.

use super::graph::{Bundle, Definitions, Stretches, is_slow};
use crate::divergence;
use crate::isa::{Kind, Op, Packed, inline_code};
use crate::mir::{File, Inst, Operand, Program, Reg};
use isowave_ir::lean::*;

/// The two instructions of a pair are at most this far apart,
const REACH: usize = 128;
/// so many partners are tried for each,
const CHOICES: usize = 6;
/// and a tree, or a chain of instructions that move up, is at most so deep.
const DEPTH: usize = 64;
/// Trees that share operands can be tried in exponentially many ways. So they stop growing once a
/// stretch has tried this many pairs for each of its instructions.
const EFFORT: usize = 16;

/// An instruction that can be half of a packed one.
#[derive(Clone, Copy)]
struct Lone {
    op: Op,
    result: Reg,
    srcs: [Operand; 3],
    neg: u8,
}

impl Lone {
    fn of(bundle: Bundle, divergent: &[bool]) -> Option<Lone> {
        let [inst] = bundle else { return None };
        let (op, negates) = match inst.op {
            Op::v_add_f32 => (Op::v_pk_add_f32, 0),
            Op::v_sub_f32 => (Op::v_pk_add_f32, 2),
            Op::v_mul_f32 => (Op::v_pk_mul_f32, 0),
            Op::v_fma_f32 => (Op::v_pk_fma_f32, 0),
            _ => return None,
        };
        let (result, mut neg) = (inst.defs[0].reg()?, inst.neg ^ negates);
        let mut srcs = [0, 1, 2].map_each(|n| inst.srcs.get(n).copied().unwrap_or(Operand::Null));
        if let (Operand::Const(bits), 2) = (&mut srcs[1], negates) {
            (*bits, neg) = (*bits ^ 1 << 31, neg ^ 2);
        }
        // A uniform result would lose its mark beside a divergent one.
        let suits = inst.abs == 0 && inst.dpp().is_none() && divergent[result.index as usize];
        suits.then_some(Lone {
            op,
            result,
            srcs,
            neg,
        })
    }

    fn commuted(self) -> Lone {
        let ([a, b, c], neg) = (self.srcs, self.neg);
        Lone {
            srcs: [b, a, c],
            neg: neg & 4 | (neg & 1) << 1 | (neg & 2) >> 1,
            ..self
        }
    }
}

/// A decision, in the log from which a tree is undone.
#[derive(Clone, Copy)]
enum Step {
    Paired([usize; 2]),
    Mated([u32; 2]),
    Copied([Operand; 2]),
}

struct Packer<'a> {
    program: &'a mut Program,
    definitions: Definitions,
    /// What each register is a copy of, or itself.
    originals: Vec<u32>,
    /// Registers that cannot be renamed, and the last block that writes each register.
    pinned: Vec<bool>,
    written_in: Vec<usize>,
    /// For each register that is to have a neighbour, the two in order.
    mates: Vec<Option<[u32; 2]>>,
    /// The tuple that each such couple has become, by its first.
    tuples: Map<u32, Reg>,
    preheader: Option<usize>,
    log: Vec<Step>,
    // The rest is about the current stretch.
    bundles: Vec<Bundle<'a>>,
    needs: Vec<Few<usize>>,
    lones: Vec<Option<Lone>>,
    heights: Vec<u32>,
    pairs: Vec<Option<[usize; 2]>>,
    copies: Map<[Operand; 2], Option<Reg>>,
    tries_left: usize,
    is_moving: Vec<bool>,
    out: Vec<Inst>,
}

/// Planning.
impl Packer<'_> {
    /// The aligned pair of one tuple that has both, and which half each is.
    fn pair_with(&self, both: [Operand; 2]) -> Option<(Reg, [u8; 2])> {
        let [a, b] =
            [both[0].reg()?, both[1].reg()?].map_each(|reg| self.originals[reg.index as usize]);
        let tuple = self.program.virtuals[a as usize].tuple;
        let pair = tuple.slice((a - tuple.index) as u8 & !1, 2);
        let fits =
            pair.indices().end <= tuple.indices().end && pair.indices().contains(&(b as usize));
        fits.then(|| (pair, [a, b].map_each(|index| (index - pair.index) as u8)))
    }

    fn are_mates(&self, both: [Operand; 2]) -> Option<[u32; 2]> {
        let (a, b) = (both[0].reg()?.index, both[1].reg()?.index);
        self.mates[a as usize].filter(|mates| mates.contains(&b))
    }

    fn is_invariant(&self, both: [Operand; 2]) -> bool {
        let written = both
            .iter()
            .map_some(|one| one.reg())
            .map(|reg| self.written_in[reg.index as usize]);
        self.preheader
            .is_some_and(|preheader| written.greatest().unwrap_or(0) <= preheader)
    }

    fn can_mate(&self, operand: Operand) -> bool {
        let index = |reg: Reg| reg.index as usize;
        let is_free = |reg: Reg| {
            !self.pinned[index(reg)] && self.program.virtuals[index(reg)].tuple.size == 1
        };
        operand.is_vector()
            && operand
                .reg()
                .is_some_and(|reg| is_free(reg) && self.mates[index(reg)].is_none())
    }

    fn mate(&mut self, both: [Operand; 2]) {
        let mates = both.map_each(|one| one.reg().expect("a register").index);
        for &index in mates.iter() {
            self.mates[index as usize] = Some(mates);
        }
        self.log.push(Step::Mated(mates));
    }

    /// The instructions that define both, if they could be a pair.
    fn definers(&self, both: [Operand; 2]) -> Option<[usize; 2]> {
        let [a, b] = [both[0].reg()?, both[1].reg()?]
            .map_each(|reg| self.definitions.of(reg.index as usize));
        Some([a?, b?]).filter(|&pair| self.can_pair(pair))
    }

    fn can_pair(&self, [a, b]: [usize; 2]) -> bool {
        let (Some(x), Some(y)) = (&self.lones[a], &self.lones[b]) else {
            return false;
        };
        x.op == y.op
            && (x.neg == y.neg || x.neg == y.commuted().neg)
            && self.heights[a] == self.heights[b]
            && (1..REACH).contains(&a.abs_diff(b))
            && self.can_mate(x.result.into())
            && self.can_mate(y.result.into())
    }

    /// How well two operands suit one source, at a glance.
    fn affinity(&self, both: [Operand; 2]) -> u32 {
        let is_free =
            both[0] == both[1] || self.pair_with(both).is_some() || self.are_mates(both).is_some();
        if is_free || self.definers(both).is_some() {
            return 2;
        }
        u32::from(self.can_mate(both[0]) && self.can_mate(both[1]))
    }

    /// Plans for two operands to be one source, and gives the instructions that this saves.
    fn plan_source(&mut self, both: [Operand; 2], depth: usize) -> i32 {
        let is_literal = |one: Operand| {
            one.constant()
                .is_some_and(|bits| inline_code(bits, Kind::F32).is_none())
        };
        let is_broadcast = both[0] == both[1] && !is_literal(both[0]);
        if is_broadcast || self.pair_with(both).is_some() || self.are_mates(both).is_some() {
            return 0;
        }
        if let Some(pair) = self
            .definers(both)
            .filter(|_| depth < DEPTH && self.tries_left > 0)
        {
            self.tries_left -= 1;
            let mark = self.log.len();
            match self.plan_pair(pair, depth + 1) {
                saved @ 1.. => return saved,
                _ => self.undo(mark),
            }
        }
        if self.can_mate(both[0]) && self.can_mate(both[1]) {
            self.mate(both);
            return 0;
        }
        if self.copies.insert(both, None).is_some() {
            return 0;
        }
        self.log.push(Step::Copied(both));
        match both {
            _ if self.is_invariant(both) => 0,
            [a, b] if a == b || a.is_vector() && b.is_vector() => -1,
            _ => -2,
        }
    }

    fn plan_pair(&mut self, pair: [usize; 2], depth: usize) -> i32 {
        let [x, mut y] = pair.map_each(|at| self.lones[at].expect("it can be a half"));
        let fit = |y: Lone| {
            (
                x.neg == y.neg,
                self.affinity([x.srcs[0], y.srcs[0]]) + self.affinity([x.srcs[1], y.srcs[1]]),
            )
        };
        if fit(y.commuted()) > fit(y) {
            y = y.commuted();
            self.lones[pair[1]] = Some(y);
        }
        self.mate([x.result.into(), y.result.into()]);
        for &at in pair.iter() {
            self.pairs[at] = Some(pair);
        }
        self.log.push(Step::Paired(pair));
        1 + (0..3).sum_of::<i32>(|n| self.plan_source([x.srcs[n], y.srcs[n]], depth))
    }

    fn undo(&mut self, mark: usize) {
        for step in self.log.drain(mark..) {
            match step {
                Step::Paired(pair) => pair.iter().for_each(|&at| self.pairs[at] = None),
                Step::Mated(mates) => mates
                    .iter()
                    .for_each(|&index| self.mates[index as usize] = None),
                Step::Copied(both) => _ = self.copies.remove(&both),
            }
        }
    }

    /// Keeps the tree of the best of `candidates`, if any saves something.
    fn plan_best(&mut self, candidates: &[[usize; 2]]) {
        let (mut best, mark) = ((0, None), self.log.len());
        for &pair in candidates {
            let saved = self.plan_pair(pair, 0);
            self.undo(mark);
            if saved > best.0 {
                best = (saved, Some(pair));
            }
        }
        if best.1.is_some_and(|pair| self.plan_pair(pair, 0) <= 0) {
            self.undo(mark);
        }
    }

    fn plan(&mut self) {
        self.tries_left = EFFORT * self.bundles.len();
        self.heights = vec![0; self.bundles.len()];
        for (at, needs) in self.needs.iter().enumerate().rev() {
            let height =
                self.heights[at] + u32::from(self.lones[at].is_some() || self.heights[at] > 0);
            for &other in needs.iter() {
                self.heights[other] = self.heights[other].max(height);
            }
        }
        for at in (0..self.bundles.len()).rev() {
            let inst = &self.bundles[at][0];
            if inst.op == Op::copy {
                // What is gathered into a tuple has its neighbours already.
                for &both in inst.srcs.as_chunks().0 {
                    self.plan_best(self.definers(both).as_slice());
                }
            } else if self.lones[at].is_some() && self.pairs[at].is_none() {
                let earlier = (at.saturating_sub(REACH)..at)
                    .rev()
                    .map(|other| [other, at]);
                self.plan_best(
                    &earlier
                        .such_that(|&pair| self.can_pair(pair))
                        .take(CHOICES)
                        .collect_vec(),
                );
            }
        }
    }
}

/// Rewriting.
impl<'a> Packer<'a> {
    fn tuple_of(&mut self, mates: [u32; 2]) -> Reg {
        *self.tuples.entry(mates[0]).or_insert_with(|| {
            let tuple = self.program.new_tuple(File::Vector, 2);
            for (new, old) in tuple.indices().beside(mates.each()) {
                self.program.virtuals[new] = crate::mir::Virtual {
                    tuple,
                    ..self.program.virtuals[old as usize]
                };
            }
            tuple
        })
    }

    /// One source for two operands, and which of its dwords each is.
    fn source(&mut self, both: [Operand; 2], loc: isowave_ir::Loc) -> (Operand, [u8; 2]) {
        let [a, b] = both;
        match a {
            Operand::Const(bits) if a == b && inline_code(bits.into(), Kind::F32).is_some() => {
                return (Operand::Twice(bits), [0, 0]);
            }
            Operand::Reg(_) if a == b => return (a, [0, 0]),
            _ => {}
        }
        if let Some((pair, halves)) = self.pair_with(both) {
            return (pair.into(), halves);
        }
        if let Some(mates) = self.are_mates(both) {
            let is_swapped = u8::from(a != Reg::vector(mates[0], 1).into());
            return (self.tuple_of(mates).into(), [is_swapped, 1 - is_swapped]);
        }
        let halves = [0, u8::from(a != b)];
        if let Some(&Some(copy)) = self.copies.get(&both) {
            return (copy.into(), halves);
        }
        // Each half had the constant bus to itself, so a source stays on it only if both were.
        let is_on_bus = |one: Operand| {
            !one.is_vector()
                && one
                    .constant()
                    .is_none_or(|bits| inline_code(bits, Kind::F32).is_none())
        };
        let file = if is_on_bus(a) && is_on_bus(b) {
            File::Scalar
        } else {
            File::Vector
        };
        let tuple = self.program.new_tuple(file, 1 + halves[1]);
        let defs: Vec<Operand> = (0..tuple.size).map_vec(|n| tuple.dword(n).into());
        let copy = Inst {
            loc,
            ..Inst::new(Op::copy, &defs, &both[..defs.len()])
        };
        match self.preheader.filter(|_| self.is_invariant(both)) {
            Some(preheader) => self.program.blocks[preheader].insts.push(copy),
            None => self.out.push(copy),
        }
        self.copies.insert(both, Some(tuple));
        (tuple.into(), halves)
    }

    fn emit_pair(&mut self, pair: [usize; 2]) {
        let [x, y] = pair.map_each(|at| self.lones[at].expect("it can be a half"));
        let loc = self.bundles[pair[0]][0].loc;
        let result = self.tuple_of([x.result.index, y.result.index]);
        let mut inst = Inst {
            neg: x.neg,
            loc,
            packed: Packed { low: 0, high: 0 },
            ..Inst::new(x.op, &[result.into()], &[])
        };
        for n in 0..x.op.row().srcs.len() {
            let (src, [low, high]) = self.source([x.srcs[n], y.srcs[n]], loc);
            inst.srcs.push(src);
            inst.packed.low |= low << n;
            inst.packed.high |= high << n;
        }
        for &at in pair.iter() {
            self.bundles[at] = &[];
        }
        self.out.push(inst);
    }

    fn emit_needs(&mut self, at: usize, depth: usize) -> bool {
        (0..self.needs[at].len()).all(|n| self.emit(self.needs[at][n], depth + 1))
    }

    /// Emits a bundle after what it needs, and with its partner if that can move up too. Below depth
    /// zero it is moving up itself, which only arithmetic may, and only if it does not need itself.
    fn emit(&mut self, at: usize, depth: usize) -> bool {
        let is_pinned = |inst: &Inst| inst.has_effects() || is_slow(inst);
        if self.bundles[at].is_empty() {
            return true;
        }
        if depth > 0
            && (depth > DEPTH || self.is_moving[at] || self.bundles[at].iter().any(is_pinned))
        {
            return false;
        }
        self.is_moving[at] = true;
        let is_ready = self.emit_needs(at, depth);
        if let Some(pair) = self.pairs[at].filter(|_| is_ready) {
            let other = pair[usize::from(pair[0] == at)];
            for &half in pair.iter() {
                self.pairs[half] = None;
            }
            if !std::mem::replace(&mut self.is_moving[other], true) {
                if self.emit_needs(other, depth) {
                    self.emit_pair(pair);
                }
                self.is_moving[other] = false;
            }
        }
        self.is_moving[at] = false;
        if is_ready {
            self.out
                .extend_from_slice(std::mem::take(&mut self.bundles[at]));
        }
        is_ready
    }

    fn block(&mut self, at: usize, insts: &'a [Inst], divergent: &[bool]) {
        let (blocks, depth) = (&self.program.blocks, self.program.blocks[at].loop_depth);
        self.preheader = (0..at)
            .rev()
            .find(|&before| depth > 0 && blocks[before].loop_depth < depth);
        self.out.reserve(insts.len());
        for stretch in Stretches::of(insts, self.program).iter() {
            self.needs = self.definitions.enter(stretch.bundles);
            self.lones = stretch
                .bundles
                .iter()
                .map_vec(|&bundle| Lone::of(bundle, divergent));
            let count = stretch.bundles.len();
            (self.bundles, self.pairs, self.is_moving) = (
                stretch.bundles.to_vec(),
                vec![None; count],
                vec![false; count],
            );
            self.copies.clear();
            self.plan();
            for at in 0..count {
                self.emit(at, 0);
            }
            self.out.extend_from_slice(stretch.fence);
        }
        self.program.blocks[at].insts = std::mem::take(&mut self.out);
    }

    fn rename(&mut self) {
        let (mates, tuples) = (&self.mates, &self.tuples);
        let rename = |reg: &mut Reg| {
            if let Some(Some(mates)) = mates.get(reg.index as usize)
                && let Some(tuple) = tuples.get(&mates[0])
            {
                *reg = tuple.dword(u8::from(mates[1] == reg.index));
            }
        };
        for block in &mut self.program.blocks {
            for argument in block.arguments.iter_mut() {
                rename(&mut argument.0);
            }
            for operand in block
                .insts
                .iter_mut()
                .flat_each(|inst| inst.defs.iter_mut().followed_by(inst.srcs.iter_mut()))
            {
                if let Operand::Reg(reg) = operand {
                    rename(reg);
                }
            }
        }
    }
}

/// Says whether it changed anything.
pub fn pack(program: &mut Program) -> bool {
    let is_float = |inst: &&Inst| {
        matches!(
            inst.op,
            Op::v_add_f32 | Op::v_sub_f32 | Op::v_mul_f32 | Op::v_fma_f32
        )
    };
    let has_floats = |at: &usize| {
        program.blocks[*at]
            .insts
            .iter()
            .such_that(is_float)
            .nth(1)
            .is_some()
    };
    let blocks: Vec<usize> = (0..program.blocks.len())
        .such_that(has_floats)
        .collect_vec();
    if blocks.is_empty() {
        return false;
    }
    let (count, divergent) = (program.virtuals.len(), divergence::analyse(program));
    let (mut originals, mut pinned, mut written_in) = (
        Vec::from_iter(0..count as u32),
        vec![false; count],
        vec![0; count],
    );
    for fixed in &program.fixed {
        pinned[fixed.0.indices()].fill(true);
    }
    for (at, block) in program.blocks.iter().enumerate() {
        for inst in &block.insts {
            for reg in inst.written() {
                written_in[reg.indices()].fill(at);
            }
            for reg in inst.tie().into_iter().flat_each(<[Reg; 2]>::from) {
                pinned[reg.indices()].fill(true);
            }
            // The parts of a merged load are found in its tuple.
            for (def, src) in inst
                .defs
                .iter()
                .beside(&inst.srcs)
                .such_that(|_| inst.op == Op::copy)
            {
                let Some((def, src)) = def.reg().zip(src.reg()) else {
                    continue;
                };
                let [to, from] = [def, src].map_each(|reg| program.virtuals[reg.index as usize]);
                if def.file == src.file
                    && from.tuple.size > to.tuple.size
                    && !to.variable
                    && !from.variable
                {
                    originals[def.index as usize] = originals[src.index as usize];
                    pinned[def.index as usize] = true;
                }
            }
        }
    }
    let taken = (blocks.iter()).map_vec(|&at| std::mem::take(&mut program.blocks[at].insts));
    let mut packer = Packer {
        definitions: Definitions::new(program),
        program,
        originals,
        pinned,
        written_in,
        mates: vec![None; count],
        tuples: Map::default(),
        preheader: None,
        log: Vec::new(),
        bundles: Vec::new(),
        needs: Vec::new(),
        lones: Vec::new(),
        heights: Vec::new(),
        pairs: Vec::new(),
        copies: Map::default(),
        tries_left: 0,
        is_moving: Vec::new(),
        out: Vec::new(),
    };
    for (at, insts) in blocks.each().beside(&taken) {
        packer.block(at, insts, &divergent);
    }
    packer.rename();
    !packer.tuples.is_empty()
}
