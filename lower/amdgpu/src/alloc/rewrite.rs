//! Puts homes in place of virtual registers, with moves for copies and around spilled operands.
//!
//! The marks of uniformity become claims on each instruction's physical sources.

use super::moves::{Place, Source, move_dword, parallel_copy};
use super::{Assignment, Frame};
use crate::isa::Op;
use crate::mir::{BlockId, File, Inst, Operand, Program, Reg, Virtual};
use crate::target::Chip;
use isowave_ir::lean::*;

/// The program over physical registers, in which every instruction of `program` appears in order,
/// among others that are marked as inserted. With `first_origin`, it is made for the verifier: blocks
/// are numbered as origins from there on, and sources are claimed.
pub fn rewrite(
    program: Program,
    assignment: &Assignment,
    first_origin: Option<usize>,
    chip: &Chip,
) -> Program {
    let Assignment { homes, frame, .. } = assignment;
    let (mut blocks, mut moves) = (program.blocks, Vec::new());
    for (id, block) in (first_origin.unwrap_or(0)..).beside(&mut blocks) {
        block.arguments.clear();
        let mut added = Vec::new();
        for (at, inst) in block.insts.iter_mut().enumerate() {
            let original = first_origin.map(|_| inst.clone());
            for operands in [&mut *inst.defs, &mut *inst.srcs] {
                for operand in operands {
                    if let Operand::Reg(reg) = operand {
                        reg.index = homes[reg.index as usize];
                    }
                }
            }
            // How many of the moves come before it.
            let mut before = 0;
            match inst.op {
                Op::copy if *inst.defs == *inst.srcs => {}
                Op::copy => {
                    let sources = inst.srcs.iter().map(|&src| Source::of(src, frame));
                    let copies = inst.written().map(|def| frame.place(def)).beside(sources);
                    parallel_copy(copies.collect_vec(), frame, &mut moves);
                    before = moves.len();
                }
                // A panic stub fetches its values from wherever they are.
                Op::inputs | Op::undefined | Op::check => {}
                _ => {
                    if frame.temporaries != [None; 2] {
                        before = spill(inst, frame, chip, &mut moves);
                    }
                    if let Some(original) = &original {
                        claim(original, inst, block.in_step, &program.virtuals);
                    }
                }
            }
            if first_origin.is_some() {
                inst.extras_mut().origin = Some(BlockId::new(id));
            }
            if !moves.is_empty() {
                for (n, new) in moves.drain(..).enumerate() {
                    added.push((at + usize::from(n >= before), new.placed_as(inst)));
                }
            }
        }
        block.insert_all(added);
    }
    Program {
        blocks,
        ..Program::default()
    }
}

/// Claims the sources that are marked uniform and might not be: vectors, a mask that is tested as a
/// whole, and whatever the block's waves must agree on.
fn claim(original: &Inst, allocated: &mut Inst, in_step: bool, virtuals: &[Virtual]) {
    let tests_mask = original.defs[..] == [Operand::Null] && original.srcs.contains(&Operand::Exec);
    let is_trusted = original
        .extras
        .as_ref()
        .is_some_and(|all| all.trusts_sources);
    let claims = &mut allocated.extras.get_or_insert_default().claims;
    for (src, home) in original.srcs.iter().beside(&allocated.srcs) {
        let (&Operand::Reg(reg), &Operand::Reg(home)) = (src, home) else {
            continue;
        };
        for n in 0..if tests_mask { 1 } else { reg.size } {
            let marks = &virtuals[reg.dword(n).index as usize];
            if (tests_mask || reg.file == File::Vector) && (marks.uniform || is_trusted) {
                claims.wave.push(home.dword(n));
            }
            if marks.block_uniform && in_step {
                claims.block.push(home.dword(n));
            }
        }
    }
}

/// Gives `inst` temporaries for the operands whose homes are slots. Appends the moves that go with
/// them, and says how many come before it.
fn spill(inst: &mut Inst, frame: &Frame, chip: &Chip, out: &mut Vec<Inst>) -> usize {
    let mut used = [0u32; 2];
    // Each home with its temporary. `given` has those that must be used again.
    let mut substitute = |operands: &mut [Operand], mut given: Vec<(Reg, Reg)>| {
        for operand in operands {
            let Some(home) = operand.reg().filter(|&home| frame.is_spilled(home)) else {
                continue;
            };
            // One register for a repeated source, which was counted once on the constant bus.
            if !given.iter().any(|pair| pair.0 == home) {
                let used = &mut used[home.file as usize];
                let first = used.next_multiple_of(chip.alignment(home));
                *used = first + u32::from(home.size);
                let last = frame.temporary(home.file, *used - 1);
                given.push((
                    home,
                    Reg {
                        index: last.index + 1 - u32::from(home.size),
                        ..home
                    },
                ));
            }
            *operand = given
                .iter()
                .find(|pair| pair.0 == home)
                .expect("it was given one")
                .1
                .into();
        }
        given
    };
    let loads = substitute(&mut inst.srcs, Vec::new());
    let tied = inst.tie().filter(|&(def, _)| frame.is_spilled(def));
    let tied = tied.map(|(def, src)| (def, src.slice(0, def.size)));
    let stores = substitute(&mut inst.defs, tied.into_iter().collect_vec());
    let dwords = |(home, temporary): (Reg, Reg)| {
        (0..home.size).map(move |n| (frame.place(home.dword(n)), Place::Reg(temporary.dword(n))))
    };
    for (slot, register) in loads.each().flat_each(dwords) {
        move_dword(register, Source::Place(slot), frame, out);
    }
    let at = out.len();
    for (slot, register) in stores.each().flat_each(dwords) {
        move_dword(slot, Source::Place(register), frame, out);
    }
    at
}
