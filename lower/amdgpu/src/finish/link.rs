//! Joins the functions into one program, in which a call is a branch to the callee and a return a
//! branch to the block after each call. No function calls itself, directly or not.
//!
//! The passes that follow see that whole graph, so nothing has to be waited for just because a
//! function begins or ends.

use super::Function;
use crate::isa::Op;
use crate::mir::{Block, BlockId, Inst, Operand, Program, Reg, imm, insts_in_mut};
use crate::target::{Chip, Hazard};
use isowave_ir::lean::*;

pub struct Linked {
    pub program: Program,
    /// The kernel comes first. The immediate of an `s_setpc_b64` indexes this.
    pub functions: Vec<Placed>,
}

pub struct Placed {
    pub name: String,
    pub entry: BlockId,
    pub return_sites: Vec<BlockId>,
}

/// Stands for a distance that is not known yet. Like the distance, it needs a literal.
const UNKNOWN_DISTANCE: i64 = -4096;

/// Sets `pair` to the address `distance` bytes from the end of the first of these instructions.
pub fn relative_address(pair: Reg, distance: i64, chip: &Chip) -> Vec<Inst> {
    let (low, high) = (pair.dword(0).into(), pair.dword(1).into());
    let mut insts = vec![Inst::new(Op::s_getpc_b64, &[pair.into()], &[])];
    if chip.suffers(Hazard::ShortPc) {
        insts.push(Inst::new(Op::s_sext_i32_i16, &[high], &[high]));
    }
    insts.push(Inst::new(
        Op::s_add_u32,
        &[low],
        &[low, imm(distance as u32)],
    ));
    insts.push(Inst::new(
        Op::s_addc_u32,
        &[high],
        &[high, imm((distance >> 32) as u32)],
    ));
    insts
}

/// Appends `function`, with a new block after each call. The calls have no targets yet.
fn append(blocks: &mut Vec<Block>, function: Program, index: usize, chip: &Chip) {
    let first = blocks.len();
    let mut renamed = Vec::with_capacity(function.blocks.len());
    for block in function.blocks {
        renamed.push(BlockId::new(blocks.len()));
        let is_linked = |inst: &Inst| matches!(inst.op, Op::call | Op::ret | Op::constants);
        let first = block.insts.iter().position(is_linked);
        let mut insts = block.insts;
        for mut inst in insts.split_off(first.unwrap_or(insts.len())) {
            match (inst.op, inst.defs.first()) {
                (Op::call, _) => {
                    let call = Inst::new(Op::s_call_b64, &inst.defs[..1], &[]).with_imm(inst.imm);
                    insts.push(call.placed_as(&inst));
                    blocks.push(Block {
                        insts: std::mem::take(&mut insts),
                        ..Block::default()
                    });
                }
                (Op::ret, _) => {
                    inst.srcs = inst.srcs[..1].into();
                    insts.push(Inst {
                        op: Op::s_setpc_b64,
                        imm: index as i32,
                        ..inst
                    });
                }
                // The assembler finds the offset in the `s_getpc_b64`, and fills in the distance.
                (Op::constants, Some(&Operand::Reg(pair))) => {
                    let mut address = relative_address(pair, UNKNOWN_DISTANCE, chip);
                    (address[0].imm, address[0].loc) = (inst.imm, inst.loc);
                    insts.append(&mut address);
                }
                _ => insts.push(inst),
            }
        }
        blocks.push(Block {
            insts,
            ..Block::default()
        });
    }
    if blocks.len() > renamed.len() {
        for inst in insts_in_mut(&mut blocks[first..]) {
            inst.target = inst.target.map(|target| renamed[target.index()]);
        }
    }
}

pub fn link(functions: Vec<Function>, chip: &Chip) -> Linked {
    let (mut program, mut placed) = (Program::default(), Vec::new());
    for (index, function) in functions.into_iter().enumerate() {
        placed.push(Placed {
            name: function.name,
            entry: BlockId::new(program.blocks.len()),
            return_sites: Vec::new(),
        });
        append(&mut program.blocks, function.program, index, chip);
    }
    for (at, block) in program.blocks.iter_mut().enumerate() {
        if let Some(call) = block
            .insts
            .last_mut()
            .filter(|last| last.op == Op::s_call_b64)
        {
            let callee = &mut placed[call.imm as usize];
            call.target = Some(callee.entry);
            callee.return_sites.push(BlockId::new(at + 1));
        }
    }
    Linked {
        program,
        functions: placed,
    }
}
