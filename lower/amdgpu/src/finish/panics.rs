//! Turns each `check` into a branch to a stub, and drops the other pseudo-instructions.
//!
//! A stub never returns, so it may overwrite any register. It narrows the wave to the failing
//! lanes, gathers its site and values in fixed registers, and jumps to a tail that all stubs with
//! as many values share. The tail keeps the first of those lanes, tries to claim the status record,
//! fills it if that succeeds, and ends the wave.

use crate::alloc::{Frame, Place, Source, parallel_copy};
use crate::interface::Interface;
use crate::isa::Op::{self, *};
use crate::mir::Operand::{Exec, Null, Ttmp, Vcc};
use crate::mir::{Block, BlockId, Inst, Operand, Program, Reg, failure, imm};
use crate::target::Chip;
use isowave_ir::lean::*;
use isowave_ir::status;

/// The tail's vector registers: a zero offset, the site and the zero that it replaces, the six ids.
const ZERO: u32 = 1;
const SITE: u32 = 2;
const IDS: u32 = 4;
const VALUES: u32 = 10;
/// Its scalar registers, which hold no input on any chip.
const RECORD: Reg = Reg::scalar(6, 2);
const FIRST_LANE: Reg = Reg::scalar(8, 1);

fn v(index: u32) -> Operand {
    Reg::vector(index, 1).into()
}

fn block_id(axis: u32, interface: &Interface, chip: &Chip) -> Inst {
    let result = [v(IDS + axis)];
    match (chip.block_ids_in_ttmp, axis) {
        (true, 0) => Inst::new(v_mov_b32, &result, &[Ttmp(9)]),
        (true, _) => Inst::new(
            v_bfe_u32,
            &result,
            &[Ttmp(7), imm(16 * (axis - 1)), imm(16)],
        ),
        (false, _) => {
            let input = Reg::scalar(interface.user_sgprs(chip) + axis, 1);
            Inst::new(v_mov_b32, &result, &[input.into()])
        }
    }
}

fn tail(dwords: u32, interface: &Interface, chip: &Chip) -> Vec<Inst> {
    let (arguments, record) = (Reg::scalar(0, 2).into(), RECORD.into());
    let claim = [v(ZERO), record, Reg::vector(SITE, 2).into()];
    let mut insts = vec![
        Inst::new(s_load_b64, &[record], &[arguments, Null]).with_imm(interface.status as i32),
        Inst::new(chip.mask.first, &[FIRST_LANE.into()], &[Exec]),
        Inst::new(chip.mask.shift_left, &[Exec], &[imm(1), FIRST_LANE.into()]),
        Inst::new(v_mov_b32, &[v(ZERO)], &[imm(0)]),
        Inst::new(v_mov_b32, &[v(SITE + 1)], &[imm(0)]),
        Inst {
            atomic: true,
            ..Inst::new(mem_atomic_cmpswap_b32, &[v(IDS)], &claim)
        },
        Inst::new(v_cmp_eq_u32, &[Vcc], &[imm(0), v(IDS)]),
        Inst::new(chip.mask.mov, &[Exec], &[Vcc]),
    ];
    for axis in 0..3 {
        insts.push(block_id(axis, interface, chip));
        insts.push(Inst::new(
            v_bfe_u32,
            &[v(IDS + 3 + axis)],
            &[v(0), imm(10 * axis), imm(10)],
        ));
    }
    for &(first, count, offset) in &[(IDS, 6, status::BLOCK), (VALUES, dwords, status::VALUES)] {
        for done in (0..count).step_by(4) {
            let data = Reg::vector(first + done, (count - done).min(4) as u8);
            let op: Op = if data.size == 4 {
                mem_store_b128
            } else {
                mem_store_b64
            };
            let store = Inst::new(op, &[], &[v(ZERO), record, data.into()]);
            insts.push(store.with_imm((offset + 4 * done) as i32));
        }
    }
    insts.push(Inst::bare(s_endpgm));
    insts
}

/// Moves each cold block to the end, and leaves a jump that will merge with the branch over it. As in a
/// stub, only the failing lanes go on.
fn set_aside(program: &mut Program, chip: &Chip) {
    for at in 1..program.blocks.len() {
        if program.blocks[at].is_cold {
            let jump = Inst::branch(s_branch, BlockId::new(program.blocks.len()));
            let mut insts = std::mem::replace(&mut program.blocks[at].insts, vec![jump]);
            if program.blocks[at - 1]
                .insts
                .last()
                .is_some_and(Inst::reads_vcc)
            {
                insts.insert(0, Inst::new(chip.mask.mov, &[Exec], &[Vcc]));
            }
            program.blocks.push(Block {
                insts,
                ..Block::default()
            });
        }
    }
}

pub fn lower(program: &mut Program, frame: &Frame, interface: &Interface, chip: &Chip) {
    set_aside(program, chip);
    let first_stub = program.blocks.len();
    let mut stubs: Vec<(Vec<Inst>, u32)> = Vec::new();
    for block in &mut program.blocks {
        block
            .insts
            .keep(|inst| !matches!(inst.op, inputs | undefined | copy));
        for inst in block.insts.iter_mut().such_that(|inst| inst.op == check) {
            // The sources before the site only keep the inputs that the tail reads in their registers.
            let site = inst.srcs.iter().position(|src| src.constant().is_some());
            let site = site.expect("a check has a site");
            let mut stub = Vec::new();
            if inst.imm == failure::VCC {
                stub.push(Inst::new(chip.mask.mov, &[Exec], &[Vcc]));
            }
            let sources = inst.srcs[site..].iter().map(|&src| Source::of(src, frame));
            let places = [SITE]
                .each()
                .followed_by(VALUES..)
                .map(|n| Place::Reg(Reg::vector(n, 1)));
            parallel_copy(places.beside(sources).collect_vec(), frame, &mut stub);
            for step in stub.iter_mut() {
                step.loc = inst.loc;
            }
            let id = BlockId::new(first_stub + stubs.len());
            stubs.push((stub, (inst.srcs.len() - site - 1) as u32));
            let op = [s_cbranch_vccnz, s_cbranch_scc1, s_cbranch_scc0, s_branch][inst.imm as usize];
            *inst = Inst {
                loc: inst.loc,
                ..Inst::branch(op, id)
            };
        }
    }
    let mut tails = Map::default();
    let first_tail = first_stub + stubs.len();
    for (mut insts, dwords) in stubs {
        let next = first_tail + tails.len();
        let tail = BlockId::new(*tails.entry(dwords).or_insert(next));
        insts.push(Inst::branch(s_branch, tail));
        program.blocks.push(Block {
            insts,
            ..Block::default()
        });
    }
    for &dwords in tails.keys() {
        program.blocks.push(Block {
            insts: tail(dwords, interface, chip),
            ..Block::default()
        });
    }
}
