//! Loads, stores and atomics at given addresses, in every address space.
//!
//! An access is split into batches of lanes that fall in one buffer, so that the usual one looks
//! its buffer up once. As under HSA, only atomics and scalar loads need aligned addresses.

use super::Group;
use crate::amdgpu::instruction::{Action, Scope, Space, Transfer};
use crate::amdgpu::ops::AtomicFn;
use crate::amdgpu::waits::{Counter, Footprint};
use crate::amdgpu::wave::{Registers, Wave, blend};
use crate::amdgpu::{LANES, PRIVATE_APERTURE, Row, SHARED_APERTURE, lanes_of};
use crate::buffer::Buffer;
use crate::{Error, ErrorKind, Result};
use isowave_lean::*;
use std::sync::atomic::Ordering::Relaxed;

pub type Addresses = [u64; LANES];
/// The words that are loaded or stored. An atomic has two for each operand, and returns in the first.
pub type Row4 = [Row; 4];

/// Some lanes of one half of a wave, and their addresses.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub half: usize,
    pub lanes: u32,
    pub bases: &'a Addresses,
    pub offset: i64,
}

impl Rows<'_> {
    #[inline]
    fn address(&self, lane: usize) -> u64 {
        self.bases[lane].wrapping_add_signed(self.offset)
    }
}

/// Lanes that access one buffer, and where in it.
struct Batch<'a> {
    buffer: &'a Buffer,
    offsets: Addresses,
    lanes: u32,
    /// The bits set in any lane's offset.
    offset_bits: u64,
}

impl Transfer {
    fn words(&self) -> u16 {
        self.size.div_ceil(4).into()
    }

    /// What the registers give to the first or the second element.
    pub fn gather(&self, element: usize, half: usize, registers: &Registers) -> Row4 {
        let mut values = [[0; LANES]; 4];
        for word in 0..self.words() {
            let row = |first| *registers.vector(half, first + word);
            match self.action {
                Action::Load { .. } => {}
                Action::Store { part } => {
                    let data = row(self.data[element]);
                    values[usize::from(word)] = array_of(|lane| data[lane] >> part.shift);
                }
                Action::Atomic(_) => {
                    values[usize::from(word)] = row(self.data[element]);
                    values[usize::from(word) + 2] = row(self.data[1]);
                }
            }
        }
        values
    }

    /// Writes what an element returns, if anything.
    pub fn scatter(
        &self,
        element: usize,
        half: usize,
        lanes: u32,
        values: &Row4,
        registers: &mut Registers,
    ) {
        let Some(dest) = self.dest else { return };
        for (word, values) in (0..self.words()).beside(values) {
            let row = registers.vector_mut(half, dest + element as u16 * self.words() + word);
            match self.action {
                Action::Load { signed, part } if self.size < 4 => {
                    let unused = if signed { 32 - 8 * self.size } else { 0 };
                    let extended = |lane: usize| ((values[lane] << unused) as i32 >> unused) as u32;
                    let merged = array_of(|lane| part.insert(extended(lane), row[lane]));
                    blend(row, &merged, lanes);
                }
                _ => blend(row, values, lanes),
            }
        }
    }

    /// Moves one element for each lane, and returns the lanes that reached the LDS.
    pub fn run(
        &self,
        rows: Rows<'_>,
        values: &mut Row4,
        wave: &mut Wave<'_>,
        group: &mut Group<'_>,
    ) -> Result<u32> {
        let (size, first_thread) = (usize::from(self.size), wave.first_thread(rows.half));
        let (entry, launch) = (group.entry, group.launch);
        let writes = !matches!(self.action, Action::Load { .. });
        let at_lane =
            |error: Error, lane| error.in_thread(launch.thread_index((first_thread + lane) as u32));
        let wraps = self.space == Space::Local
            || self.space == Space::Scratch && entry.code.family.signed_scratch;
        let kept_bits = if wraps { 0xffff_ffff } else { u64::MAX };
        let (mut remaining, mut reached_lds, mut reached_global) = (rows.lanes, 0, 0);
        while let Some(lane) = lanes_of(remaining).next() {
            // The hardware picks the aperture before it adds the offset.
            let (space, origin) = match (self.space, rows.bases[lane] & !0xffff_ffff) {
                (Space::Flat, SHARED_APERTURE) => (Space::Local, SHARED_APERTURE),
                (Space::Flat, PRIVATE_APERTURE) => (Space::Scratch, PRIVATE_APERTURE),
                (Space::Flat, _) => (Space::Global, 0),
                (space, _) => (space, 0),
            };
            let (buffer, origin, extent) = match space {
                Space::Local => (&group.lds, origin, group.lds.size()),
                Space::Scratch => (&wave.scratch, origin, entry.scratch_bytes()),
                _ => {
                    let found = group.memory.locate(rows.address(lane), size, writes);
                    let (buffer, _) = found.map_err(|error| at_lane(error, lane))?;
                    (buffer, buffer.base(), buffer.size())
                }
            };
            let mut batch = Batch {
                buffer,
                offsets: array_of(|lane| rows.address(lane).wrapping_sub(origin) & kept_bits),
                lanes: remaining,
                offset_bits: 0,
            };
            batch.keep_within(extent, size);
            if batch.lanes >> lane & 1 == 0 {
                let error = outside(space, batch.offsets[lane], size, extent);
                return Err(at_lane(error, lane));
            }
            let address = |lane: usize| buffer.base() + batch.offsets[lane];
            (group.checks).access(self, (wave, rows.half), space, batch.lanes, address)?;
            if let Some((error, lane)) = self.fault(&batch, space, wave.index, group) {
                return Err(at_lane(error, lane));
            }
            match space {
                Space::Local => reached_lds |= batch.lanes,
                Space::Scratch => lanes_of(batch.lanes).for_each(|lane| {
                    batch.offsets[lane] += ((rows.half * LANES + lane) * extent) as u64;
                }),
                _ => {
                    reached_global |= batch.lanes;
                    group.global_accesses += 1;
                }
            }
            let untorn = entry.has_wide_atomics
                && space == Space::Global
                && size == 8
                && batch.offset_bits.is_multiple_of(8);
            match self.action {
                Action::Load { .. } if untorn && self.scope > Scope::Unit => {
                    batch.atomic(|old, _, _| old, true, values);
                }
                Action::Load { .. } => batch.load(size, values),
                Action::Store { .. } if untorn => {
                    group.writes += batch.atomic(|_, new, _| new, true, values);
                }
                Action::Store { .. } => {
                    batch.store(size, values);
                    group.writes += 1;
                }
                Action::Atomic(update) => group.writes += batch.atomic(update, size == 8, values),
            }
            remaining &= !batch.lanes;
        }
        if entry.tracks_stores && reached_global != 0 && self.dest.is_none() {
            wave.waits.cover(Footprint {
                addresses: array_of(|lane| rows.address(lane)),
                lanes: reached_global,
                size: size as u64,
            });
        }
        Ok(reached_lds)
    }

    /// A misaligned atomic, or a read of what another wave's store may not have reached.
    fn fault(
        &self,
        batch: &Batch<'_>,
        space: Space,
        wave: usize,
        group: &Group<'_>,
    ) -> Option<(Error, usize)> {
        let (start, size) = (batch.buffer.base(), u64::from(self.size));
        let address = |lane: usize| start + batch.offsets[lane];
        let unreleased = &group.unreleased;
        match self.action {
            Action::Atomic(_) => {
                let lane = lanes_of(batch.lanes).find(|&lane| address(lane) & (size - 1) != 0)?;
                Some((misaligned("atomic", address(lane)), lane))
            }
            Action::Load { .. }
                if space == Space::Global
                    && self.scope == Scope::Unit
                    && unreleased.may_touch(start, start + batch.buffer.size() as u64) =>
            {
                let stale =
                    |&lane: &usize| unreleased.conflicts(address(lane), address(lane) + size, wave);
                let lane = lanes_of(batch.lanes).find(stale)?;
                let wait = group.entry.code.family.waits[Counter::Store as usize];
                let message = format!(
                    "{:#x} is read, but the wave that stored there passed the barrier before its `{wait}`",
                    address(lane)
                );
                Some((Error::new(ErrorKind::Hazard, message), lane))
            }
            _ => None,
        }
    }
}

impl Batch<'_> {
    /// Drops the lanes whose `size` bytes do not lie in the first `extent`.
    #[inline]
    fn keep_within(&mut self, extent: usize, size: usize) {
        let last = (extent as u64).wrapping_sub(size as u64);
        // A sign bit shows an offset below zero or past the last, without a comparison.
        let beyond = |offset: u64| offset | last.wrapping_sub(offset) | last;
        let (mut any_beyond, mut offset_bits) = (0, 0);
        for &offset in &self.offsets {
            any_beyond |= beyond(offset);
            offset_bits |= offset;
        }
        self.offset_bits = offset_bits;
        if any_beyond >> 63 != 0 {
            self.offset_bits = 0;
            for lane in lanes_of(self.lanes) {
                match beyond(self.offsets[lane]) >> 63 {
                    0 => self.offset_bits |= self.offsets[lane],
                    _ => self.lanes &= !(1 << lane),
                }
            }
        }
    }

    #[inline]
    fn each(&self, mut f: impl FnMut(usize, usize)) {
        if self.lanes == u32::MAX {
            for lane in 0..LANES {
                f(lane, self.offsets[lane] as usize);
            }
        } else {
            for lane in lanes_of(self.lanes) {
                f(lane, self.offsets[lane] as usize);
            }
        }
    }

    fn load(&self, size: usize, values: &mut Row4) {
        let (piece, words) = (size.min(4), self.buffer.words());
        let aligned = self.offset_bits & (piece as u64 - 1) == 0;
        for (word, row) in values[..size.div_ceil(4)].iter_mut().enumerate() {
            if aligned && piece == 4 {
                self.each(|lane, offset| row[lane] = words[offset / 4 + word].load(Relaxed));
            } else if aligned {
                self.each(|lane, offset| row[lane] = self.buffer.load(offset, piece));
            } else {
                self.each(|lane, offset| {
                    let mut bytes = [0; 4];
                    self.buffer.read(offset + 4 * word, &mut bytes[..piece]);
                    row[lane] = u32::from_le_bytes(bytes);
                });
            }
        }
    }

    fn store(&self, size: usize, values: &Row4) {
        let piece = size.min(4);
        let aligned = self.offset_bits & (piece as u64 - 1) == 0;
        for (word, row) in values[..size.div_ceil(4)].iter().enumerate() {
            if aligned {
                self.each(|lane, offset| self.buffer.store(offset + 4 * word, piece, row[lane]));
            } else {
                self.each(|lane, offset| {
                    let bytes = row[lane].to_le_bytes();
                    self.buffer.write(offset + 4 * word, &bytes[..piece]);
                });
            }
        }
    }

    /// Returns how many lanes changed memory.
    fn atomic(&self, update: AtomicFn, wide: bool, values: &mut Row4) -> u64 {
        let mut changes = 0;
        self.each(|lane, offset| {
            let operand =
                |at: usize| u64::from(values[at + 1][lane]) << 32 | u64::from(values[at][lane]);
            let (a, b) = (operand(0), operand(2));
            let old = match wide {
                true => self.buffer.update_u64(offset, |old| update(old, a, b)),
                false => self
                    .buffer
                    .update_u32(offset, |old| update(old.into(), a, b) as u32)
                    .into(),
            };
            changes += u64::from((update(old, a, b) ^ old) << if wide { 0 } else { 32 } != 0);
            (values[0][lane], values[1][lane]) = (old as u32, (old >> 32) as u32);
        });
        changes
    }
}

#[cold]
fn outside(space: Space, offset: u64, size: usize, extent: usize) -> Error {
    let name = if space == Space::Local {
        "LDS"
    } else {
        "scratch"
    };
    let offset = offset as i64;
    let message =
        format!("an access of {size} bytes at {offset} is outside the {extent} bytes of {name}");
    Error::new(ErrorKind::WildAddress, message)
}

#[cold]
pub fn misaligned(what: &str, address: u64) -> Error {
    let message = format!("the address {address:#x} of this {what} is misaligned");
    Error::new(ErrorKind::MisalignedAddress, message)
}
