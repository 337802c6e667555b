//! Shuffles whose lanes are known, as DPP operands and other fixed exchanges.
//!
//! Each round of a reduction or of a scan by rows then takes one instruction.

use super::lanes::Round;
use super::{Selector, Val};
use crate::isa::{Dpp, Format, Lanes, Op::*};
use crate::mir::{File, Inst, Operand, imm};
use isowave_ir::lean::*;
use isowave_ir::{self as ir, Op, Value};

/// Lanes in a row, within which most exchanges stay.
const ROW: u32 = 16;
const SAME_LANE: Lanes = Lanes::Quad(0b11_10_01_00);
/// How far back the definition of a select's operand is sought.
const REACH: usize = 8;

/// The lane that `lane` reads, if it has one.
fn source(exchange: Lanes, lane: u32) -> Option<u32> {
    let (row, place) = (lane - lane % ROW, lane % ROW);
    match exchange {
        Lanes::Quad(order) => Some(lane - lane % 4 + u32::from(order >> (lane % 4 * 2) & 3)),
        Lanes::Xor(mask) => Some(lane ^ u32::from(mask)),
        Lanes::ShiftUp(by) => Some(row + place.checked_sub(by.into())?),
        Lanes::ShiftDown(by) => Some(lane + u32::from(by)).filter(|&from| from < row + ROW),
        Lanes::Rotate(by) => Some(row + (place + ROW - u32::from(by)) % ROW),
        Lanes::Share(place) => Some(row + u32::from(place)),
        Lanes::HalfMirror => Some(lane ^ 7),
        Lanes::Mirror => Some(lane ^ 15),
        Lanes::Broadcast15 => row.checked_sub(1),
        Lanes::Broadcast31 => (lane >= 32).then_some(31),
        Lanes::WaveUp => lane.checked_sub(1),
        Lanes::WaveDown => Some(lane + 1).filter(|&from| from < 64),
    }
}

/// What a shuffle must do: each lane that matters with the one that it reads.
struct Reads {
    pairs: Vec<(u32, u32)>,
    /// Bits of the source's number that make no difference.
    ignored: u32,
}

impl Reads {
    fn are_met_by(&self, source: impl Fn(u32) -> Option<u32>) -> bool {
        let is_met = |&(lane, from): &(u32, u32)| {
            source(lane).is_some_and(|got| (got ^ from) & !self.ignored == 0)
        };
        self.pairs.iter().all(is_met)
    }

    /// For each place in a group of `size` lanes, the place that it reads, in as many bits as that takes.
    fn selector(&self, size: u32) -> u64 {
        let read = |place: u32| self.pairs.iter().find(|pair| pair.0 % size == place);
        let field = |place: u32| read(place).map_or(u32::MAX, |pair| pair.1 | self.ignored) % size;
        (0..size).rfold(0, |all, place| {
            all << size.ilog2() | u64::from(field(place))
        })
    }
}

impl Selector<'_> {
    fn reads(&self, inst: &ir::Inst) -> Option<Reads> {
        let (size, wanted) = (self.chip.wave_size, self.lanes.wanted(inst.result()));
        let pair = |lane: u32| {
            let n = self.lanes.at(self.func, inst.args[1], lane)? as u32 % size;
            let from = match inst.op {
                Op::Shuffle => n,
                Op::ShuffleXor => lane ^ n,
                Op::ShuffleUp => lane.checked_sub(n).unwrap_or(lane),
                _ if lane + n < size => lane + n,
                _ => lane,
            };
            Some((lane, from))
        };
        let pairs: Option<_> = (0..size)
            .such_that(|lane| wanted >> lane & 1 == 1)
            .map(pair)
            .collect_some();
        Some(Reads {
            pairs: pairs?,
            ignored: self.lanes.ignored(inst.args[0]),
        })
    }

    fn exchanged(&mut self, a: Operand, lanes: Lanes) -> Operand {
        let plain = self.build(v_mov_b32, &[a.into()]);
        self.finish(plain.with_dpp(Dpp::new(lanes))).low
    }

    pub(super) fn fixed_shuffle(&mut self, inst: &ir::Inst) -> Option<Operand> {
        let (a, reads) = (self.val(inst.args[0]).low, self.reads(inst)?);
        let Some(&(lane, from)) = reads.pairs.first().filter(|_| !reads.are_met_by(Some)) else {
            return Some(a);
        };
        // A scalar serves all lanes best, but only a vector can be the source for some rows.
        let is_broadcast = reads.are_met_by(|_| Some(from));
        if is_broadcast && reads.pairs.len() as u32 == self.chip.wave_size {
            return Some(self.run32(v_readlane_b32, [a, imm(from)]));
        }
        let (up, mask) = ((lane.wrapping_sub(from) % ROW) as u8, lane ^ from);
        let mut forms = vec![
            Lanes::Quad(reads.selector(4) as u8),
            Lanes::HalfMirror,
            Lanes::Mirror,
        ];
        if up > 0 {
            forms.extend_from_slice(&[
                Lanes::ShiftUp(up),
                Lanes::ShiftDown(ROW as u8 - up),
                Lanes::Rotate(up),
            ]);
        }
        forms.extend_from_slice(&[
            Lanes::Xor((mask % ROW) as u8),
            Lanes::Share((from % ROW) as u8),
        ]);
        forms.extend_from_slice(&[
            Lanes::Broadcast15,
            Lanes::Broadcast31,
            Lanes::WaveUp,
            Lanes::WaveDown,
        ]);
        forms.keep(|form| form.exists_on(self.chip));
        if let Some(&form) = forms
            .iter()
            .find(|&&form| reads.are_met_by(|lane| source(form, lane)))
        {
            return Some(self.exchanged(a, form));
        }
        let places = reads.selector(ROW);
        for &(op, across) in &[(v_permlanex16_b32, ROW), (v_permlane16_b32, 0)] {
            let source = |lane: u32| {
                Some(((lane - lane % ROW) ^ across) | ((places >> (lane % ROW * 4)) as u32 % ROW))
            };
            if self.chip.has(op) && reads.are_met_by(source) {
                return Some(self.run32(op, [a, imm(places as u32), imm((places >> 32) as u32)]));
            }
        }
        if is_broadcast {
            return Some(self.run32(v_readlane_b32, [a, imm(from)]));
        }
        (mask < 32 && reads.are_met_by(|lane| Some(lane ^ mask))).then(|| {
            // The fields are masks for a lane's number: and, or, xor.
            let swizzle = self.build(ds_swizzle_b32, &[a.into()]);
            self.finish(swizzle.with_imm((mask << 10 | 31) as i32)).low
        })
    }

    /// The total of a butterfly over four rows. Its last two rounds need only be right in one lane.
    pub(super) fn end_of_reduction(&mut self, total: Value) -> Option<Operand> {
        let last = Round::of(self.func, total).filter(|round| round.mask == 2 * ROW)?;
        let before = Round::of(self.func, last.input).filter(|round| round.mask == ROW)?;
        let rows = self.val(before.input).low;
        if self.chip.wave_size != 4 * ROW
            || self.lanes.ignored(before.input) != ROW - 1
            || !rows.is_vector()
        {
            return None;
        }
        let mut sum = rows;
        for (round, lanes) in [(before, Lanes::Broadcast15), (last, Lanes::Broadcast31)] {
            let saved = [round.input, round.shuffled].map_each(|value| self.values[value]);
            self.values[round.shuffled] = Some(self.exchanged(sum, lanes).into());
            self.values[round.input] = Some(sum.into());
            sum = self.computation(round.inst).low;
            [self.values[round.input], self.values[round.shuffled]] = saved;
        }
        Some(self.run32(v_readlane_b32, [sum, imm(self.chip.wave_size - 1)]))
    }

    fn recent_definition(&self, operand: Operand) -> Option<&Inst> {
        let recent = self.program.blocks[self.current.index()]
            .insts
            .iter()
            .rev()
            .take(REACH);
        recent.find(|inst| inst.defs[..] == [operand] && inst.tie().is_none())
    }

    /// A select on a pattern of lanes as one DPP instruction, which leaves the other lanes alone.
    pub(super) fn exchange_in_some_lanes(&mut self, select: &ir::Inst) -> Option<Val> {
        let mask = self.lanes.mask(select.args[0])?;
        // Then the result may be uniform, which that of a DPP instruction is not taken to be.
        if mask == 0 || mask == self.lanes.all() {
            return None;
        }
        let [yes, no] = [1, 2].map_each(|n| self.val(select.args[n]));
        let sides = [(mask, yes, no), (!mask & self.lanes.all(), no, yes)];
        sides.each().find_map(|(mask, new, old)| {
            let mut inst = self
                .recent_definition(new.low)
                .filter(|_| new.size() == 1)?
                .clone();
            let is_binary = inst.op.row().format == Format::Vop2
                && inst.srcs.len() == 2
                && inst.fields().is_none();
            if !(is_binary || inst.op == v_mov_b32) || !inst.srcs.iter().all(|src| src.is_vector())
            {
                return None;
            }
            let exchange = |n: usize| {
                let moved = self
                    .recent_definition(inst.srcs[n])
                    .filter(|moved| moved.op == v_mov_b32)?;
                Some((n, moved.srcs[0], moved.dpp()?))
            };
            if let Some((n, from, dpp)) = (0..2).such_that(|_| is_binary).find_map(exchange) {
                inst = inst.with_dpp(dpp);
                inst.srcs[n] = from;
                if n == 1 && !inst.commute() {
                    return None;
                }
            }
            let lanes = inst.dpp().map_or(SAME_LANE, |dpp| dpp.lanes);
            // Rows that a wave of 32 lacks stay on.
            let is_on =
                |row: u32| row * ROW >= self.chip.wave_size || (mask >> (row * ROW)) as u16 != 0;
            let is_written = |lane: u32| is_on(lane / ROW) && source(lanes, lane).is_some();
            if (0..self.chip.wave_size).any(|lane| is_written(lane) != (mask >> lane & 1 == 1)) {
                return None;
            }
            let rows = (0..4).sum_of(|row| u8::from(is_on(row)) << row);
            if !is_binary && rows == 0xf && old.low == imm(0) {
                return Some(new);
            }
            inst.extras_mut().dpp = Some(Dpp {
                rows,
                zero_fill: false,
                ..Dpp::new(lanes)
            });
            inst.srcs
                .push(self.fresh_copy(&[old.low], File::Vector).into());
            inst.defs[0] = self.program.new_tuple(File::Vector, 1).into();
            Some(self.finish(inst))
        })
    }
}
