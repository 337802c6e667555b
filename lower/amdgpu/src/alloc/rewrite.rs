//! Puts homes in place of virtual registers, with moves for copies and around spilled operands.

use super::Frame;
use super::moves::{Place, Source, move_dword, parallel_copy};
use crate::isa::Op;
use crate::mir::{Block, File, Inst, Operand, Program, Reg};

pub fn rewrite(program: &Program, homes: &[u32], frame: &Frame) -> Program {
    let mut blocks = Vec::new();
    for block in &program.blocks {
        let mut insts = Vec::with_capacity(block.insts.len());
        for original in &block.insts {
            let mut inst = original.clone();
            for operand in inst.defs.iter_mut().chain(&mut inst.srcs) {
                if let Operand::Reg(reg) = operand {
                    reg.index = homes[reg.index as usize];
                }
            }
            match inst.op {
                Op::copy => {
                    let sources = inst.srcs.iter().map(|&src| Source::of(src, frame));
                    let copies = inst.written().map(|def| frame.place(def)).zip(sources);
                    parallel_copy(copies.collect(), frame, &mut insts);
                    insts.push(inst);
                }
                // A panic stub fetches its values from wherever they are.
                Op::inputs | Op::undefined | Op::check => insts.push(inst),
                _ => {
                    let at = with_spills(inst, frame, &mut insts);
                    insts[at].claims = claims(original, &insts[at], program);
                }
            }
        }
        blocks.push(Block {
            insts,
            logical: block.logical.clone(),
            loop_depth: block.loop_depth,
            arguments: Vec::new(),
        });
    }
    Program {
        blocks,
        ..Program::default()
    }
}

/// The sources of `allocated` that are marked uniform and might not be: vectors, and a mask that is
/// tested as a whole.
fn claims(original: &Inst, allocated: &Inst, program: &Program) -> Vec<Reg> {
    let tests_mask = original.defs[..] == [Operand::Null] && original.srcs.contains(&Operand::Exec);
    let mut claims = Vec::new();
    for (reg, home) in original
        .read()
        .zip(allocated.read())
        .filter(|(reg, _)| tests_mask || reg.file == File::Vector)
    {
        let marked = (0..reg.size).filter(|&n| {
            original.trusts_sources || program.virtuals[reg.dword(n).index as usize].uniform
        });
        claims.extend(marked.map(|n| home.dword(n)));
    }
    claims
}

/// Appends `inst`, with temporaries for the operands whose homes are slots, and says where it is.
fn with_spills(mut inst: Inst, frame: &Frame, out: &mut Vec<Inst>) -> usize {
    let mut used = [0u32; 2];
    let mut substitute = |operands: &mut [Operand]| {
        let mut pairs: Vec<(Place, Place)> = Vec::new();
        let mut seen: Vec<(Reg, Reg)> = Vec::new();
        for operand in operands {
            let Some(home) = operand.reg().filter(|&home| frame.is_spilled(home)) else {
                continue;
            };
            // One register for a repeated source, which was counted once on the constant bus.
            if let Some(&(_, temporary)) = seen.iter().find(|(other, _)| *other == home) {
                *operand = temporary.into();
                continue;
            }
            let used = &mut used[home.file as usize];
            let first = used.next_multiple_of(home.alignment());
            *used = first + u32::from(home.size);
            let temporary = Reg {
                size: home.size,
                ..frame.temporary(home.file, first)
            };
            for n in 0..home.size {
                let register = frame.temporary(home.file, first + u32::from(n));
                pairs.push((Place::Reg(register), frame.place(home.dword(n))));
            }
            seen.push((home, temporary));
            *operand = temporary.into();
        }
        pairs
    };
    let (stores, loads) = (substitute(&mut inst.defs), substitute(&mut inst.srcs));
    for (register, slot) in loads {
        move_dword(register, Source::Place(slot), frame, out);
    }
    let at = out.len();
    out.push(inst);
    for (register, slot) in stores {
        move_dword(slot, Source::Place(register), frame, out);
    }
    at
}
