//! The extra word of DPP and SDWA, and the lane patterns of `ds_swizzle_b32`.

use super::vector::{DEST, Fields};
use super::{Decoded, Decoder, FIRST_VGPR, refuse_if};
use crate::amdgpu::family::Generation::Gfx9;
use crate::amdgpu::instruction::{Part, Pattern, Rest, Shuffle};
use crate::amdgpu::{LANES, MAX_LANES, bit, bits};
use isowave_lean::*;

/// Codes of a first source, which say that the real one is in an extra word.
const DPP8: u32 = 233;
const DPP8_FETCH_INACTIVE: u32 = 234;
const SDWA: u32 = 249;
const DPP16: u32 = 250;

impl Decoder<'_> {
    /// Applies the extra word to `fields`, if there is one, and returns its move between lanes.
    pub(super) fn extension(
        &mut self,
        fields: &mut Fields,
        is_compare: bool,
    ) -> Decoded<Option<Shuffle>> {
        let (kind, is_cdna) = (fields.sources[0], self.generation == Gfx9);
        let is_extended = match is_cdna {
            true => fields.short && matches!(kind, SDWA | DPP16),
            false => matches!(kind, DPP8 | DPP8_FETCH_INACTIVE | DPP16),
        };
        if !is_extended {
            return Ok(None);
        }
        let word = self.next_word()?;
        fields.sources[0] = FIRST_VGPR + bits(word, 7, 0);
        match kind {
            SDWA => sdwa(word, fields, is_compare).map(|()| None),
            DPP16 => {
                if fields.short {
                    fields.neg = bits(word, 20, 20) | bits(word, 22, 22) << 1;
                    fields.abs = bits(word, 21, 21) | bits(word, 23, 23) << 1;
                }
                dpp16(word, is_cdna).map(Some)
            }
            _ => Ok(Some(dpp8(word, kind == DPP8_FETCH_INACTIVE))),
        }
    }
}

fn sdwa(word: u32, fields: &mut Fields, is_compare: bool) -> Decoded<()> {
    let part = |select: u32, rest: u32| {
        let (shift, bits) = match select as u8 {
            byte @ 0..4 => (8 * byte, 8),
            half @ 4..6 => (16 * (half - 4), 16),
            6 => return Ok(Some(Part::WHOLE)),
            _ => return Err("has an unknown SDWA selector"),
        };
        let rest = [Rest::Zero, Rest::Sign, Rest::Keep].get(rest as usize);
        let rest = *rest.ok_or("has an unknown SDWA selector")?;
        Ok(Some(Part { shift, bits, rest }))
    };
    for index in 0..2 {
        let byte = word >> (16 + 8 * index);
        fields.selected[index] = part(bits(byte, 2, 0), bits(byte, 3, 3))?;
        fields.neg |= bits(byte, 4, 4) << index;
        fields.abs |= bits(byte, 5, 5) << index;
        if bit(byte, 7) {
            fields.sources[index] -= FIRST_VGPR;
        }
    }
    if !is_compare {
        refuse_if(bits(word, 15, 14) != 0, "an output modifier")?;
        fields.selected[DEST as usize] = part(bits(word, 10, 8), bits(word, 12, 11))?;
        fields.clamp = bit(word, 13);
    } else if bit(word, 15) {
        fields.flags = bits(word, 14, 8);
    }
    Ok(())
}

/// A row is 16 lanes, and a bank four lanes of each row.
fn dpp16(word: u32, is_cdna: bool) -> Decoded<Shuffle> {
    let control = bits(word, 16, 8);
    let amount = control % 16;
    let source = |lane: u32| {
        let (row, column) = (lane & !15, lane % 16);
        Ok(match (control, is_cdna) {
            (0x000..=0x0ff, _) => Some(quad_permute(control, lane)),
            (0x101..=0x10f, _) => (column + amount < 16).then_some(lane + amount),
            (0x111..=0x11f, _) => column.checked_sub(amount).map(|column| row | column),
            (0x121..=0x12f, _) => Some(row | ((column + 16 - amount) % 16)),
            (0x130, true) => (lane < 63).then_some(lane + 1),
            (0x134, true) => Some((lane + 1) % 64),
            (0x138, true) => lane.checked_sub(1),
            (0x13c, true) => Some((lane + 63) % 64),
            (0x140, _) => Some(lane ^ 15),
            (0x141, _) => Some(lane ^ 7),
            (0x142, true) => row.checked_sub(1),
            (0x143, true) => (lane >= 32).then_some(31),
            (0x150..=0x15f, _) => Some(row | amount),
            (0x160..=0x16f, false) => Some(lane ^ amount),
            _ => return Err(format!("has the unknown DPP control {control:#x}")),
        })
    };
    let mut sources = Box::new([None; MAX_LANES]);
    let mut written_lanes = 0;
    for (lane, slot) in (0..).beside(sources.iter_mut()) {
        *slot = source(lane)?.map(|source| source as u8);
        let written = bit(word, 28 + lane / 16) && bit(word, 24 + lane / 4 % 4);
        written_lanes |= u64::from(written) << lane;
    }
    Ok(Shuffle {
        pattern: Pattern::Fixed(sources),
        fetch_inactive: bit(word, 18) && !is_cdna,
        zero_missing: bit(word, 19),
        written_lanes,
    })
}

fn dpp8(word: u32, fetch_inactive: bool) -> Shuffle {
    let source = |lane: usize| Some(lane as u8 & !7 | (word >> (8 + lane % 8 * 3)) as u8 & 7);
    Shuffle {
        pattern: Pattern::Fixed(Box::new(array_of(source))),
        fetch_inactive,
        zero_missing: true,
        written_lanes: u64::MAX,
    }
}

pub fn swizzle(control: u32) -> Decoded<[u8; LANES]> {
    if control >= 0xe000 {
        return Err("has an FFT swizzle, which is not supported".to_owned());
    }
    let (low, middle, high) = (
        bits(control, 4, 0),
        bits(control, 9, 5),
        bits(control, 14, 10),
    );
    let source = |lane: u32| match control {
        ..0x8000 => (lane & low | middle) ^ high,
        0x8000..0xc000 => quad_permute(control, lane),
        _ => {
            let step = if bit(control, 10) {
                32 - middle
            } else {
                middle
            };
            lane & low | (lane + step) & !low & 31
        }
    };
    Ok(array_of(|lane| source(lane as u32) as u8))
}

fn quad_permute(selectors: u32, lane: u32) -> u32 {
    lane & !3 | selectors >> (lane % 4 * 2) & 3
}
