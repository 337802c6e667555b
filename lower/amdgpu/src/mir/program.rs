//! One function's blocks and virtual registers.

mod dual;

pub use dual::{BANKS, Dual, Half};

use super::{BlockId, File, Inst, Operand, Reg};
use crate::isa::Flags;
use crate::target::Chip;
use isowave_ir::lean::*;

/// So many instructions are inserted into a block in place, one by one.
const FEW_INSERTIONS: usize = 3;

/// What the jumps to a block pass for one argument. A loop's entry does not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passed {
    OneConstant,
    OneValue,
    Several,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub insts: Vec<Inst>,
    /// Where a lane that is active here runs next.
    pub logical: Vec<BlockId>,
    pub loop_depth: u32,
    /// The variables that jumps to here write.
    pub arguments: Vec<(Reg, Passed)>,
    /// Each wave that comes here for the nth time is in the same round of every loop.
    pub in_step: bool,
    /// It ends in a panic, and the block before branches over it.
    pub is_cold: bool,
}

/// What is known of one virtual register.
#[derive(Clone, Copy, Debug)]
pub struct Virtual {
    pub tuple: Reg,
    /// It is written in more than one place.
    pub variable: bool,
    /// The active lanes are taken to agree on it.
    pub uniform: bool,
    /// So are all the threads of a block. A lane mask is never marked so.
    pub block_uniform: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    /// In the order in which they are laid out.
    pub blocks: Vec<Block>,
    pub virtuals: Vec<Virtual>,
    /// Tuples that the hardware or the calling convention places, each with its physical index.
    pub fixed: Vec<(Reg, u32)>,
    /// Neighbours that the allocator should let issue together.
    pub duals: Vec<Dual>,
    /// Vector registers that it may spend on that.
    pub vgpr_budget: u32,
    /// At most so many vector registers hold copies that each use could make for itself.
    pub shared_copies: u32,
}

impl Program {
    pub fn new_tuple(&mut self, file: File, size: u8) -> Reg {
        let tuple = Reg {
            file,
            index: self.virtuals.len() as u32,
            size,
        };
        self.virtuals.push_all((0..size).map(|_| Virtual {
            tuple,
            variable: false,
            uniform: false,
            block_uniform: false,
        }));
        tuple
    }

    /// A tuple that must live in `physical`.
    pub fn new_fixed(&mut self, physical: Reg) -> Reg {
        let tuple = self.new_tuple(physical.file, physical.size);
        self.fixed.push((tuple, physical.index));
        tuple
    }

    /// How many instructions it has.
    pub fn size(&self) -> usize {
        self.blocks.iter().sum_of(|block| block.insts.len())
    }

    /// For each file, one more than the highest register that is named.
    pub fn registers_used(&self) -> [u32; 2] {
        let mut ends = [0; 2];
        for inst in insts_in(&self.blocks) {
            for &operands in &[&*inst.defs, &*inst.srcs] {
                for operand in operands {
                    if let Operand::Reg(reg) = operand {
                        let end = &mut ends[reg.file as usize];
                        *end = (reg.indices().end as u32).max(*end);
                    }
                }
            }
        }
        ends
    }

    /// How often each virtual register is read.
    pub fn use_counts(&self) -> Vec<u32> {
        let mut uses = vec![0; self.virtuals.len()];
        for inst in insts_in(&self.blocks) {
            inst.for_each_read(|index| uses[index] += 1);
        }
        uses
    }

    /// The blocks to which registers of `file` flow from block `at`.
    pub fn successors(&self, at: usize, file: File) -> Few<usize> {
        let block = &self.blocks[at];
        if file == File::Vector {
            return block.logical.iter().map_few(|next| next.index());
        }
        let targets = block.insts.iter().map_some(|inst| inst.target);
        let mut next = targets.map_few(BlockId::index);
        if block.falls_through() && at + 1 < self.blocks.len() {
            next.push(at + 1);
        }
        next
    }
}

pub fn insts_in(blocks: &[Block]) -> impl Iterator<Item = &Inst> {
    blocks.iter().flat_each(|block| &block.insts)
}

pub fn insts_in_mut(blocks: &mut [Block]) -> impl Iterator<Item = &mut Inst> {
    blocks.iter_mut().flat_each(|block| &mut block.insts)
}

impl Block {
    /// Puts each instruction before the one at its position. Those must not decrease.
    pub fn insert_all(&mut self, added: Vec<(usize, Inst)>) {
        if added.len() <= FEW_INSERTIONS {
            for (earlier, (position, inst)) in added.into_iter().enumerate() {
                self.insts.insert(position + earlier, inst);
            }
            return;
        }
        let room = Vec::with_capacity(self.insts.len() + added.len());
        let (mut rest, mut done) = (std::mem::replace(&mut self.insts, room).into_iter(), 0);
        for (position, inst) in added {
            self.insts.push_all(rest.by_ref().take(position - done));
            self.insts.push(inst);
            done = position;
        }
        self.insts.extend(rest);
    }

    /// Puts at each position the instruction that `order` names.
    pub fn reorder(&mut self, mut order: Vec<usize>) {
        for start in 0..self.insts.len() {
            let mut at = start;
            while order[at] != start {
                let from = std::mem::replace(&mut order[at], at);
                self.insts.swap(at, from);
                at = from;
            }
            order[at] = at;
        }
    }

    /// Takes the instructions out, and leaves room for about as many.
    pub fn take(&mut self) -> Vec<Inst> {
        let room = Vec::with_capacity(self.insts.len() + 2);
        std::mem::replace(&mut self.insts, room)
    }

    pub fn falls_through(&self) -> bool {
        !self
            .insts
            .last()
            .is_some_and(|last| last.op.has(Flags::ENDS))
    }
}

impl Inst {
    /// The result and the source that must start at the same register. Before allocation that
    /// source is a copy that nothing else reads.
    pub fn tie(&self) -> Option<(Reg, Reg)> {
        let keeps_lanes = self.dpp().is_some() && self.srcs.len() > self.op.row().srcs.len();
        if !keeps_lanes && !self.op.has(Flags::TIED | Flags::MATRIX) {
            return None;
        }
        self.defs.first()?.reg().zip(self.srcs.last()?.reg())
    }

    /// Whether the result may share no register with a source.
    pub fn clobbers_early(&self, chip: &Chip) -> bool {
        (chip.early_clobber(self.op) || self.op.has(Flags::MATRIX)) && self.tie().is_none()
    }
}
