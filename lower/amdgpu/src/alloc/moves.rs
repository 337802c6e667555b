//! Moves between registers and spill slots, and parallel copies as sequences of them.
//!
//! No move touches SCC or VCC, so moves may stand anywhere.

use super::Frame;
use crate::isa::{Kind, Op, is_encodable};
use crate::mir::{File, Inst, Operand, Reg, Segment, imm};
use isowave_ir::lean::*;

/// Among so many copies, it is quickest to compare each with each.
const FEW_COPIES: usize = 8;

/// Where one dword is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Reg(Reg),
    /// Holds a scalar while a cycle of copies is broken.
    M0,
    Lane {
        register: u32,
        lane: u32,
    },
    Scratch(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Place(Place),
    Const(u32),
}

impl Place {
    pub fn file(self) -> File {
        match self {
            Place::Reg(reg) => reg.file,
            Place::M0 | Place::Lane { .. } => File::Scalar,
            Place::Scratch(_) => File::Vector,
        }
    }
}

impl Source {
    /// A dword operand whose register, if it has one, is a home.
    pub fn of(operand: Operand, frame: &Frame) -> Source {
        match operand {
            Operand::Reg(home) => Source::Place(frame.place(home)),
            Operand::Const(bits) => Source::Const(bits),
            _ => unreachable!("{operand:?} is never copied"),
        }
    }
}

fn push(out: &mut Vec<Inst>, inst: Inst) {
    out.push(Inst {
        inserted: true,
        ..inst
    });
}

fn scratch(op: Op, data: Reg, offset: u32, frame: &Frame, out: &mut Vec<Inst>) {
    let (mut base, mut offset) = (Operand::Null, offset);
    if i64::from(offset) >= frame.offset_limit {
        base = frame.spare.dword(0).into();
        push(
            out,
            Inst::new(Op::s_mov_b32, &[base], &[imm(std::mem::take(&mut offset))]),
        );
    }
    let mut inst = Inst::new(op, &[], &[Operand::Null, base]).with_imm(offset as i32);
    inst.segment = Segment::Scratch;
    match op {
        Op::mem_load_b32 => inst.defs.push(data.into()),
        _ => inst.srcs.push(data.into()),
    }
    push(out, inst);
}

/// Moves one dword. Anything may go to a vector place, but only scalars to a scalar one. If
/// neither end is a register of the slot's file, it passes through that file's first temporary.
pub fn move_dword(to: Place, from: Source, frame: &Frame, out: &mut Vec<Inst>) {
    let through = |file: File| match to {
        Place::Reg(reg) if reg.file == file => reg,
        _ => frame.temporary(file, 0),
    };
    let mut value = match from {
        Source::Const(bits) => imm(bits),
        Source::Place(Place::Reg(reg)) => reg.into(),
        Source::Place(Place::M0) => Operand::M0,
        Source::Place(Place::Lane { register, lane }) => {
            let (reg, holder) = (
                through(File::Scalar).into(),
                Reg::vector(register, 1).into(),
            );
            push(
                out,
                Inst::new(Op::v_readlane_b32, &[reg], &[holder, imm(lane)]),
            );
            reg
        }
        Source::Place(Place::Scratch(offset)) => {
            scratch(Op::mem_load_b32, through(File::Vector), offset, frame, out);
            through(File::Vector).into()
        }
    };
    match to {
        Place::Reg(reg) if value == reg.into() => {}
        Place::Reg(reg) => {
            let op = if reg.file == File::Vector {
                Op::v_mov_b32
            } else {
                Op::s_mov_b32
            };
            push(out, Inst::new(op, &[reg.into()], &[value]));
        }
        Place::M0 => push(out, Inst::new(Op::s_mov_b32, &[Operand::M0], &[value])),
        Place::Lane { register, lane } => {
            if value
                .constant()
                .is_some_and(|bits| !is_encodable(bits, Kind::Lane))
            {
                let temporary = through(File::Scalar).into();
                push(out, Inst::new(Op::s_mov_b32, &[temporary], &[value]));
                value = temporary;
            }
            let holder = Reg::vector(register, 1).into();
            push(
                out,
                Inst::new(Op::v_writelane_b32, &[holder], &[value, imm(lane)]),
            );
        }
        Place::Scratch(offset) => {
            if !value.is_vector() {
                let temporary = through(File::Vector).into();
                push(out, Inst::new(Op::v_mov_b32, &[temporary], &[value]));
                value = temporary;
            }
            scratch(
                Op::mem_store_b32,
                value.reg().expect("a vector"),
                offset,
                frame,
                out,
            );
        }
    }
}

/// Performs all `copies`, whose destinations differ, as if at once.
pub fn parallel_copy(mut copies: Vec<(Place, Source)>, frame: &Frame, out: &mut Vec<Inst>) {
    copies.keep(|&(to, from)| from != Source::Place(to));
    let is_read = |to| copies.iter().any(|&(_, from)| from == Source::Place(to));
    if copies.len() <= FEW_COPIES && !copies.iter().any(|&(to, _)| is_read(to)) {
        return (copies.iter()).for_each(|&(to, from)| move_dword(to, from, frame, out));
    }
    let mut readers: Map<Place, u32> = Map::default();
    for (_, from) in &copies {
        if let Source::Place(from) = from {
            *readers.entry(*from).or_default() += 1;
        }
    }
    while !copies.is_empty() {
        let before = copies.len();
        copies.keep(|&(to, from)| {
            if readers.get(&to).is_some_and(|&count| count > 0) {
                return true;
            }
            move_dword(to, from, frame, out);
            if let Source::Place(from) = from
                && let Some(count) = readers.get_mut(&from)
            {
                *count -= 1;
            }
            false
        });
        if copies.len() < before {
            continue;
        }
        // Only disjoint cycles are left: free the last copy's destination.
        let (to, from) = copies[before - 1];
        let refuge = match (to, from) {
            _ if to.file() == File::Scalar => Place::M0,
            (Place::Reg(a), Source::Place(Place::Reg(b))) if frame.temporaries[1].is_none() => {
                push(out, Inst::new(Op::v_swap_b32, &[a.into()], &[b.into()]));
                copies.pop();
                Place::Reg(b)
            }
            _ => Place::Reg(frame.temporary(File::Vector, 1)),
        };
        if copies.len() == before {
            move_dword(refuge, Source::Place(to), frame, out);
        }
        for copy in copies
            .iter_mut()
            .such_that(|copy| copy.1 == Source::Place(to))
        {
            copy.1 = Source::Place(refuge);
        }
        copies.keep(|&(to, from)| from != Source::Place(to));
        readers.remove(&to);
    }
}
