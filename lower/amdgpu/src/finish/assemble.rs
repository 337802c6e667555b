//! Lays the blocks out, resolves branches and addresses of constants, and encodes.
//!
//! A branch that cannot reach becomes a computed jump through the allocator's spare pair. That
//! clobbers SCC, which is never live across a branch.

use crate::isa::{Op, Text, encode};
use crate::mir::{Inst, Operand, Program, Reg, imm};
use crate::target::Chip;
use std::fmt::Write;

/// Words in `s_getpc_b64` and the two additions after it.
const RELATIVE_ADDRESS_WORDS: i64 = 4;

pub struct Assembler<'a> {
    pub chip: &'a Chip,
    pub spare: Reg,
    /// Branches reach this many words either way.
    pub reach: i64,
    /// Where the constant data is, in bytes from the first instruction.
    pub constants: i64,
}

pub struct Code {
    pub words: Vec<u32>,
    pub instructions: usize,
    pub uses_spare: bool,
    /// Each register that is taken to be uniform, after the byte offset of the instruction that reads it.
    pub claims: Vec<(u32, Reg)>,
}

/// Sets `pair` to the address `distance` bytes from this sequence, which is too far to be inline.
fn relative_address(pair: Reg, distance: i64) -> Vec<Inst> {
    let from_next = distance - 4;
    let (low, high) = (pair.dword(0).into(), pair.dword(1).into());
    vec![
        Inst::new(Op::s_getpc_b64, &[pair.into()], &[]),
        Inst::new(Op::s_add_u32, &[low], &[low, imm(from_next as u32)]),
        Inst::new(
            Op::s_addc_u32,
            &[high],
            &[high, imm((from_next >> 32) as u32)],
        ),
    ]
}

impl Assembler<'_> {
    fn far_branch_words(branch: &Inst) -> i64 {
        RELATIVE_ADDRESS_WORDS + 1 + i64::from(branch.op != Op::s_branch)
    }

    /// `branch` to the word `distance` away from it.
    fn far_branch(&self, branch: &Inst, distance: i64) -> Vec<Inst> {
        let over = RELATIVE_ADDRESS_WORDS as i32 + 1;
        let mut insts =
            Vec::from_iter(branch.op.opposite().map(|op| Inst::bare(op).with_imm(over)));
        insts.extend(relative_address(
            self.spare,
            4 * (distance - insts.len() as i64),
        ));
        let jump = Inst::new(Op::s_setpc_b64, &[], &[Operand::Reg(self.spare)]);
        insts.push(Inst {
            target: branch.target,
            ..jump
        });
        insts
    }

    /// The word at which each block starts, and each instruction's size.
    fn lay_out(&self, program: &Program) -> (Vec<i64>, Vec<Vec<i64>>) {
        let mut words = Vec::new();
        let mut size = |inst: &Inst| {
            if inst.op == Op::constants {
                return RELATIVE_ADDRESS_WORDS;
            }
            words.clear();
            encode(inst, self.chip, &mut words);
            words.len() as i64
        };
        let blocks = program.blocks.iter();
        let mut sizes: Vec<Vec<i64>> = blocks
            .map(|b| b.insts.iter().map(&mut size).collect())
            .collect();
        loop {
            let mut starts = vec![0];
            for block in &sizes {
                starts.push(starts[starts.len() - 1] + block.iter().sum::<i64>());
            }
            let (mut end, mut grew) = (0, false);
            let insts = program.blocks.iter().flat_map(|block| &block.insts);
            for (inst, size) in insts.zip(sizes.iter_mut().flatten()) {
                end += *size;
                let Some(target) = inst.target else { continue };
                if *size == 1
                    && !(-self.reach..self.reach).contains(&(starts[target.index()] - end))
                {
                    *size = Self::far_branch_words(inst);
                    grew = true;
                }
            }
            if !grew {
                return (starts, sizes);
            }
        }
    }

    /// The machine words. The same instructions are appended to `text`, if there is one.
    pub fn assemble(&self, program: &Program, mut text: Option<&mut String>) -> Code {
        let (starts, sizes) = self.lay_out(program);
        let (mut words, mut claims) = (Vec::new(), Vec::new());
        let (mut instructions, mut uses_spare) = (0, false);
        for (at, block) in program.blocks.iter().enumerate() {
            assert_eq!(
                words.len() as i64,
                starts[at],
                "an instruction changed size"
            );
            if let Some(text) = &mut text {
                let _ = writeln!(text, ".L{at}:");
            }
            for (inst, &size) in block.insts.iter().zip(&sizes[at]) {
                let here = words.len() as i64;
                claims.extend(inst.claims.iter().map(|&reg| (4 * here as u32, reg)));
                let resolved = match (inst.target, inst.defs.first()) {
                    (Some(target), _) => match starts[target.index()] - here {
                        distance if size == 1 => vec![inst.clone().with_imm(distance as i32 - 1)],
                        distance => self.far_branch(inst, distance),
                    },
                    (_, Some(&Operand::Reg(pair))) if inst.op == Op::constants => {
                        relative_address(pair, self.constants + i64::from(inst.imm) - 4 * here)
                    }
                    _ => Vec::new(),
                };
                for inst in if resolved.is_empty() {
                    std::slice::from_ref(inst)
                } else {
                    &resolved
                } {
                    encode(inst, self.chip, &mut words);
                    instructions += 1;
                    uses_spare |= inst.op == Op::s_setpc_b64;
                    if let Some(text) = &mut text {
                        let _ = writeln!(text, "\t{}", Text(inst, self.chip));
                    }
                }
            }
        }
        Code {
            words,
            instructions,
            uses_spare,
            claims,
        }
    }
}
