//! Divergence of physical registers and spill slots, in allocated and in finished code.
//!
//! By then a mark is a claim on an instruction's source, and blocks have been merged and reordered
//! around masks. But each instruction knows its block of the logical graph, along which vector places
//! are followed. A lane mask is followed from its comparison to the next label.

use super::is_source;
use crate::alloc::{Assignment, Place};
use crate::isa::{Flags, Op};
use crate::mir::{File, Inst, Operand, Program, Reg, Segment, failure, insts_in};
use crate::worklist::Worklist;
use isowave_ir::lean::*;

/// A block of the logical graph.
struct Origin {
    next: Vec<usize>,
    /// The homes of its inputs and arguments on which the lanes may disagree.
    divergent: Set<Place>,
    /// The vector registers that each of its calls writes.
    calls: Vec<Vec<Operand>>,
}

/// The logical graphs of all functions, indexed by the `origin` of instructions.
#[derive(Default)]
pub struct Origins(Vec<Origin>);

/// The places on which the active lanes may disagree.
#[derive(Default)]
struct State {
    vectors: Set<Place>,
    /// A bit for each scalar register, and then for VCC.
    masks: u128,
    /// The constant that was last moved to a scalar register, which a far spill adds to its offset.
    base: u32,
}

const VCC: u128 = 1 << 127;

fn mask_bits(operand: Operand) -> u128 {
    match operand {
        Operand::Reg(reg) if reg.file == File::Scalar => ((1 << reg.size) - 1) << reg.index,
        Operand::Vcc => VCC,
        _ => 0,
    }
}

impl State {
    fn differs(&self, operand: Operand) -> bool {
        match operand {
            Operand::Reg(reg) if reg.file == File::Vector => {
                (0..reg.size).any(|n| self.vectors.contains(&Place::Reg(reg.dword(n))))
            }
            _ => self.masks & mask_bits(operand) != 0,
        }
    }

    fn set_place(&mut self, place: Place, differs: bool) {
        match differs {
            true => self.vectors.insert(place),
            false => self.vectors.remove(&place),
        };
    }

    fn set(&mut self, operand: Operand, differs: bool) {
        match operand {
            Operand::Reg(reg) if reg.file == File::Vector => {
                (0..reg.size).for_each(|n| self.set_place(Place::Reg(reg.dword(n)), differs))
            }
            _ if differs => self.masks |= mask_bits(operand),
            _ => self.masks &= !mask_bits(operand),
        }
    }

    /// Each result of `inst`, and whether it differs between lanes.
    fn results(&self, inst: &Inst) -> Vec<(Operand, bool)> {
        let half =
            |operand: Operand, n: u8| operand.reg().map_or(operand, |reg| reg.dword(n).into());
        let moved = |n: u8, from: Operand| (half(inst.defs[0], n), self.differs(from));
        match inst.op {
            Op::copy | Op::undefined | Op::inputs | Op::check => Vec::new(),
            _ if let Some([x, y]) = &inst.split() => {
                let mut both = self.results(x);
                both.append(&mut self.results(y));
                both
            }
            Op::v_swap_b32 => vec![
                moved(0, inst.srcs[0]),
                (inst.srcs[0], self.differs(inst.defs[0])),
            ],
            Op::v_mov_b64 | Op::s_mov_b64 if inst.inserted => {
                (0..2).map_vec(|n| moved(n, half(inst.srcs[0], n)))
            }
            Op::v_pk_mov_b32 => {
                let from = |n: u8| half(inst.srcs[usize::from(n)], inst.packed.low >> n & 1);
                (0..2).map_vec(|n| moved(n, from(n)))
            }
            // A scalar that comes from the mask of active lanes is a number, or has yet to be merged.
            _ => {
                let is_whole = inst.op.has(Flags::UNIFORM | Flags::SETS_EXEC)
                    || inst.srcs.contains(&Operand::Exec);
                let mixed = inst.srcs.iter().any(|&src| self.differs(src))
                    || inst.reads_vcc() && self.masks & VCC != 0;
                let differs = !is_whole && (mixed || is_source(inst));
                inst.defs.iter().map_vec(|&def| (def, differs))
            }
        }
    }

    fn step(&mut self, inst: &Inst) -> Result<(), String> {
        if let Some(reg) = (inst.extras.iter())
            .such_that(|extras| !extras.trusts_sources)
            .flat_each(|extras| &extras.claims.wave)
            .find(|&&reg| self.differs(reg.into()))
        {
            let name = inst.op.row().name;
            return Err(format!(
                "{reg:?} is marked uniform where {name} reads it, and is not"
            ));
        }
        if inst.inserted && inst.segment == Segment::Scratch {
            let base = if inst.srcs[1] == Operand::Null {
                0
            } else {
                self.base
            };
            let slot = Place::Scratch(base + inst.imm as u32);
            match inst.defs[..] {
                [def] => self.set(def, self.vectors.contains(&slot)),
                _ => self.set_place(slot, self.differs(inst.srcs[2])),
            }
            return Ok(());
        }
        if let (Op::s_mov_b32, [Operand::Const(bits)]) = (inst.op, &inst.srcs[..]) {
            self.base = *bits;
        }
        for &(def, differs) in &self.results(inst) {
            self.set(def, differs);
        }
        Ok(())
    }
}

impl Origins {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn add(&mut self, virtuals: &Program, assignment: &Assignment) {
        let (divergent, first) = (super::analyse(virtuals), self.0.len());
        let mut is_read = vec![false; virtuals.virtuals.len()];
        for inst in insts_in(&virtuals.blocks) {
            for reg in inst.read() {
                is_read[reg.indices()].fill(true);
            }
        }
        let home = |index: usize| Reg::vector(assignment.homes[index], 1);
        let vectors = |inst: &Inst| -> Vec<Reg> {
            inst.written()
                .such_that(|reg| reg.file == File::Vector)
                .collect_vec()
        };
        for block in &virtuals.blocks {
            let of = |op: Op| {
                block
                    .insts
                    .iter()
                    .such_that(move |inst| inst.op == op)
                    .map(vectors)
            };
            let arguments = block
                .arguments
                .iter()
                .map(|argument| argument.0)
                .such_that(|reg| reg.file == File::Vector);
            let dwords = arguments
                .followed_by(of(Op::inputs).flat())
                .flat_each(Reg::indices);
            let live = dwords.such_that(|&index| divergent[index] && is_read[index]);
            let homes = |written: Vec<Reg>| {
                written
                    .iter()
                    .map_vec(|reg| home(reg.index as usize).into())
            };
            // No lane passes a certain panic, and the finished code lacks the moves that follow one.
            let stops = |inst: &Inst| inst.op == Op::check && inst.imm == failure::ALWAYS;
            let is_last = block.insts.iter().any(stops);
            self.0.push(Origin {
                next: block
                    .logical
                    .iter()
                    .such_that(|_| !is_last)
                    .map_vec(|next| first + next.index()),
                divergent: live
                    .map(|index| assignment.frame.place(home(index)))
                    .collect(),
                calls: of(Op::call).map_vec(homes),
            });
        }
    }

    /// Checks every claim in the functions that were added, or names one that is not borne out.
    pub fn verify(&self, program: &Program) -> Result<(), String> {
        // `None` stands for a label. An instruction that was added goes with the one before, if
        // that leads to it: the code that records a panic is in no block.
        let mut code: Vec<Vec<Option<&Inst>>> = vec![Vec::new(); self.0.len()];
        let mut current = None;
        for block in program.blocks.iter().such_that(|_| !self.0.is_empty()) {
            for (n, inst) in block.insts.iter().enumerate() {
                current = inst.origin().or(current);
                if let Some(origin) = current {
                    code[origin.index()].push_some((n == 0).then_some(None));
                    code[origin.index()].push(Some(inst));
                }
            }
            let ends = |last: &Inst| last.op.has(Flags::ENDS);
            current = current.filter(|_| !block.insts.last().is_some_and(ends));
        }
        let mut entries: Vec<Set<Place>> = self.0.iter().map_vec(|origin| origin.divergent.clone());
        let mut work = Worklist::new(code.iter().map_vec(|insts| !insts.is_empty()));
        // What diverges only grows, so a fault found before the fixed point is a fault.
        while let Some(at) = work.pop_first() {
            let mut state = State {
                vectors: entries[at].clone(),
                ..State::default()
            };
            let mut calls = self.0[at].calls.iter();
            for inst in &code[at] {
                match inst {
                    Some(inst) if matches!(inst.op, Op::call | Op::s_call_b64) => {
                        state.masks = 0;
                        for &def in calls.next().into_iter().flat() {
                            state.set(def, true);
                        }
                    }
                    Some(inst) => state
                        .step(inst)
                        .map_err(|why| format!("block {at}: {why}"))?,
                    None => state.masks = 0,
                }
            }
            for &next in &self.0[at].next {
                let before = entries[next].len();
                entries[next].extend(state.vectors.iter().copied());
                if entries[next].len() > before {
                    work.insert(next);
                }
            }
        }
        Ok(())
    }
}
