//! The lane patterns of DPP and `ds_swizzle_b32`.

use super::Decoded;
use crate::amdgpu::instruction::{Pattern, Shuffle};
use crate::amdgpu::{LANES, bit, bits};
use std::array::from_fn;

/// From the extra word of DPP16. A row is 16 lanes, and a bank four lanes of each row.
pub fn dpp16(word: u32) -> Decoded<Shuffle> {
    let control = bits(word, 16, 8);
    let amount = control % 16;
    let within_row = |lane: u32| {
        Ok(match control {
            0x000..=0x0ff => Some(quad_permute(control, lane)),
            0x101..=0x10f => Some(lane + amount).filter(|&source| source < 16),
            0x111..=0x11f => lane.checked_sub(amount),
            0x121..=0x12f => Some((lane + 16 - amount) % 16),
            0x140 => Some(lane ^ 15),
            0x141 => Some(lane ^ 7),
            0x150..=0x15f => Some(amount),
            0x160..=0x16f => Some(lane ^ amount),
            _ => return Err(format!("has the unknown DPP control {control:#x}")),
        })
    };
    let mut sources = [None; LANES];
    let mut written_lanes = 0;
    for (lane, source) in (0..).zip(&mut sources) {
        *source = within_row(lane % 16)?.map(|source| (lane & 16 | source) as u8);
        let written = bit(word, 28 + lane / 16) && bit(word, 24 + lane / 4 % 4);
        written_lanes |= u32::from(written) << lane;
    }
    Ok(Shuffle {
        pattern: Pattern::Fixed(sources),
        fetch_inactive: bit(word, 18),
        zero_missing: bit(word, 19),
        written_lanes,
    })
}

pub fn dpp8(word: u32, fetch_inactive: bool) -> Shuffle {
    let source = |lane: usize| Some(lane as u8 & !7 | (word >> (8 + lane % 8 * 3)) as u8 & 7);
    Shuffle {
        pattern: Pattern::Fixed(from_fn(source)),
        fetch_inactive,
        zero_missing: true,
        written_lanes: u32::MAX,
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
    Ok(from_fn(|lane| source(lane as u32) as u8))
}

fn quad_permute(selectors: u32, lane: u32) -> u32 {
    lane & !3 | selectors >> (lane % 4 * 2) & 3
}
