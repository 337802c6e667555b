//! The usual memory access, done quickly: a full row loads or stores aligned words of one buffer.
//!
//! Whatever is unusual or wrong is left untouched for [`super::transfer`].

use super::Group;
use crate::amdgpu::instruction::{Access, Action, Space};
use crate::amdgpu::wave::Registers;
use crate::amdgpu::{LANES, Row};
use crate::buffer::Buffer;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

/// Says whether it made the access.
#[inline(never)]
pub fn attempt(
    access: &Access,
    half: usize,
    registers: &mut Registers,
    group: &mut Group<'_>,
) -> Option<()> {
    let transfer = &access.transfer;
    let is_plain =
        transfer.size >= 4 && registers.active(half) == u32::MAX && group.checks.shadow.is_none();
    let register = access.vector_address.filter(|_| is_plain)?;
    let loads = match transfer.action {
        Action::Load { .. } => true,
        Action::Store { .. } => false,
        Action::Atomic(_) => return None,
    };
    let scalar = access.scalar_address.map(|base| registers.uniform(base));
    let added = |offset: i32| scalar.unwrap_or(0).wrapping_add_signed(offset.into());
    let (low, mut high) = (registers.vector(half, register), &[0; LANES]);
    let buffer = match transfer.space {
        Space::Local => &group.lds,
        Space::Global if transfer.size != 8 || !group.entry.has_wide_atomics => {
            if scalar.is_none() {
                high = registers.vector(half, register + 1);
            }
            let first = u64::from(high[0]) << 32 | u64::from(low[0]);
            let buffer = group.nearest(first.wrapping_add(added(access.offset)), registers.pc)?;
            let (start, end) = (buffer.base(), buffer.base() + buffer.size() as u64);
            let watched = match loads {
                true => group.unreleased.may_touch(start, end),
                false => group.entry.tracks_stores || !buffer.is_writable(),
            };
            group.global_accesses += 1;
            (!watched).then_some(buffer)?
        }
        _ => return None,
    };
    let (size, words) = (usize::from(transfer.size), buffer.words());
    let first = usize::from(transfer.dest.unwrap_or(transfer.data[0]));
    if access.second_offset.is_none()
        && let Some(step) = common_step(low, high, size)
    {
        let address = u64::from(high[0]) << 32 | u64::from(low[0]);
        let span = size + step * (LANES - 1);
        let start = buffer.offset(address.wrapping_add(added(access.offset)), span);
        let words = &words[start.filter(|start| start % 4 == 0)? / 4..];
        let rows = &mut registers.vectors[half % 2][first..][..size / 4];
        for (word, row) in rows.iter_mut().enumerate() {
            match (step, loads) {
                (0, true) => *row = [words[word].load(Relaxed); LANES],
                (0, false) => words[word].store(row[LANES - 1], Relaxed),
                _ => exchange_run(row, words.first_chunk()?, loads),
            }
        }
        group.writes += u64::from(!loads);
        return Some(());
    }
    let mut indices = [0; LANES];
    find_words(
        buffer,
        [low, high],
        added(access.offset),
        size,
        &mut indices,
    )?;
    if let Some(offset) = access.second_offset {
        let mut others = [0; LANES];
        find_words(buffer, [low, high], added(offset), size, &mut others)?;
        let file = &mut registers.vectors[half % 2];
        let second = transfer
            .dest
            .map_or(transfer.data[1].into(), |_| first + size / 4);
        exchange(&mut file[first..][..size / 4], words, &indices, loads);
        exchange(&mut file[second..][..size / 4], words, &others, loads);
    } else {
        let rows = &mut registers.vectors[half % 2][first..][..size / 4];
        exchange(rows, words, &indices, loads);
    }
    group.writes += u64::from(!loads);
    Some(())
}

/// The bytes from each lane's address to the next, if all share one or access a run of words.
#[inline]
fn common_step(low: &Row, high: &Row, size: usize) -> Option<usize> {
    static RUN: Row = {
        let (mut offsets, mut lane) = ([0; LANES], 0);
        while lane < LANES {
            offsets[lane] = 4 * lane as u32;
            lane += 1;
        }
        offsets
    };
    let (step, offsets) = match low[LANES - 1].checked_sub(low[0])? {
        0 => (0, &[0; LANES]),
        span if span == RUN[LANES - 1] && size == 4 => (4, &RUN),
        _ => return None,
    };
    (strays([low, high], [low[0], high[0]], offsets) == 0).then_some(step)
}

/// Inlined, this would become a comparison for each lane, which vectorises badly.
#[inline(never)]
fn strays([low, high]: [&Row; 2], first: [u32; 2], offsets: &Row) -> u32 {
    let mut bits = 0;
    for lane in 0..LANES {
        bits |= low[lane].wrapping_sub(offsets[lane]) ^ first[0] | high[lane] ^ first[1];
    }
    bits
}

#[inline]
fn exchange_run(row: &mut Row, run: &[AtomicU32; LANES], loads: bool) {
    if !loads {
        return (run.iter().zip(row)).for_each(|(word, value)| word.store(*value, Relaxed));
    }
    for (value, word) in row.iter_mut().zip(run) {
        *value = word.load(Relaxed);
    }
}

/// Loads or stores consecutive words for each lane.
fn exchange(rows: &mut [Row], words: &[AtomicU32], indices: &Row, loads: bool) {
    for (word, row) in rows.iter_mut().enumerate() {
        let at = |lane: usize| &words[word + indices[lane] as usize];
        match loads {
            true => (0..LANES).for_each(|lane| row[lane] = at(lane).load(Relaxed)),
            false => (0..LANES).for_each(|lane| at(lane).store(row[lane], Relaxed)),
        }
    }
}

/// Each lane's first word, if all are aligned and inside. It keeps to 32 bits, to vectorise well.
#[inline]
fn find_words(
    buffer: &Buffer,
    [low, high]: [&Row; 2],
    added: u64,
    size: usize,
    indices: &mut Row,
) -> Option<()> {
    let last = i32::try_from(buffer.size().checked_sub(size)?).ok()? as u32;
    let delta = added.wrapping_sub(buffer.base());
    let (delta_low, delta_high) = (delta as u32, (delta >> 32) as u32);
    let (mut upper, mut lower, mut beyond) = (0, 0, 0);
    for lane in 0..LANES {
        let (offset, carry) = (low[lane].wrapping_add(delta_low), low[lane] > !delta_low);
        upper |= high[lane]
            .wrapping_add(delta_high)
            .wrapping_add(carry.into());
        lower |= offset;
        beyond |= last.wrapping_sub(offset);
        indices[lane] = offset / 4;
    }
    (upper | (lower % 4) | (lower | beyond) >> 31 == 0).then_some(())
}
