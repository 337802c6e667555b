//! Loads, stores and atomics in every address space.
//!
//! An access is split into batches of lanes that fall in one buffer, so that the usual one looks
//! its buffer up once. As under HSA, only atomics and scalar loads need aligned addresses.

use super::vector::merge;
use super::{Group, plain};
use crate::amdgpu::instruction::{Access, Action, Part, RegisterSet, ScalarLoad, Space};
use crate::amdgpu::ops::AtomicFn;
use crate::amdgpu::waits::{Footprint, Order, Pending};
use crate::amdgpu::wave::{Registers, Wave};
use crate::amdgpu::{LANES, PRIVATE_APERTURE, Row, SHARED_APERTURE, lanes_of};
use crate::buffer::Buffer;
use crate::{Error, ErrorKind, Result};
use std::array::from_fn;
use std::sync::atomic::Ordering::Relaxed;

type Addresses = [u64; LANES];

pub fn scalar_load(
    load: &ScalarLoad,
    registers: &mut Registers,
    group: &mut Group<'_>,
) -> Result<()> {
    let base = registers
        .uniform(load.base)
        .wrapping_add(registers.uniform(load.index));
    let address = base.wrapping_add_signed(load.offset.into());
    let (dest, words) = (usize::from(load.dest), usize::from(load.words));
    let (buffer, offset) = group.memory.locate(address, 4 * words, false)?;
    if !offset.is_multiple_of(4) {
        return Err(misaligned("scalar load", address));
    }
    for (register, word) in registers.scalars[dest..][..words]
        .iter_mut()
        .zip(&buffer.words()[offset / 4..])
    {
        *register = word.load(Relaxed);
    }
    group.global_accesses += 1;

    Ok(())
}

/// Lanes that access one buffer, and where in it.
struct Batch<'a> {
    buffer: &'a Buffer,
    offsets: Addresses,
    lanes: u32,
    /// The bits set in any lane's offset.
    offset_bits: u64,
}

pub fn access(
    access: &Access,
    written: &RegisterSet,
    wave: &mut Wave,
    group: &mut Group<'_>,
) -> Result<()> {
    let reached_lds = if plain::attempt(access, &mut wave.registers, group).is_some() {
        if access.space == Space::Local {
            u32::MAX
        } else {
            0
        }
    } else {
        let bases = bases(access, &wave.registers);
        let first = transfer(access, &bases, access.offset, 0, wave, group)?;
        let second = access
            .second_offset
            .map(|offset| transfer(access, &bases, offset, 1, wave, group));
        first | second.unwrap_or(Ok(0))?
    };
    let pending = Pending {
        registers: *written,
        writes_lds: false,
        order: Order::of(access.space),
    };
    let writes = !matches!(access.action, Action::Load { .. });
    // A flat access counts on both counters, but its data comes through the one that it reached.
    if let Space::Local | Space::Flat = access.space {
        let reached = access.space == Space::Local || reached_lds != 0;
        let local = Pending {
            writes_lds: writes && reached_lds != 0,
            ..pending
        };
        wave.waits
            .start_local(if reached { local } else { Pending::default() });
    }
    if access.space != Space::Local && access.dest.is_some() {
        let reached = reached_lds == 0 || reached_lds != wave.registers.exec();
        wave.waits
            .start_load(if reached { pending } else { Pending::default() });
    }
    Ok(())
}

/// Each lane's address before the instruction's offset.
#[inline]
fn bases(access: &Access, registers: &Registers) -> Addresses {
    let scalar = access.scalar_address.map(|base| registers.uniform(base));
    let Some(register) = access.vector_address else {
        return [scalar.unwrap_or(0); LANES];
    };
    let low = registers.vector(register);
    if scalar.is_none() && matches!(access.space, Space::Global | Space::Flat) {
        let high = registers.vector(register + 1);
        from_fn(|lane| u64::from(high[lane]) << 32 | u64::from(low[lane]))
    } else {
        let scalar = scalar.unwrap_or(0);
        from_fn(|lane| scalar.wrapping_add(low[lane].into()))
    }
}

/// Moves one element for each active lane, and returns the lanes that reached the LDS.
fn transfer(
    access: &Access,
    bases: &Addresses,
    offset: i32,
    element: u8,
    wave: &mut Wave,
    group: &mut Group<'_>,
) -> Result<u32> {
    let Wave {
        registers,
        scratch,
        waits,
        index: wave_index,
        ..
    } = wave;
    let size = usize::from(access.size);
    let writes = !matches!(access.action, Action::Load { .. });
    let offset = i64::from(offset) as u64;
    let address = |lane: usize| bases[lane].wrapping_add(offset);
    let launch = group.launch;
    let at_lane = |error: Error, lane: usize| {
        error.in_thread(launch.thread_index((*wave_index * LANES + lane) as u32))
    };
    let (mut remaining, mut reached_lds, mut reached_global) = (registers.exec(), 0, 0);
    while let Some(lane) = lanes_of(remaining).next() {
        // The hardware picks the aperture before it adds the offset.
        let (space, origin) = match (access.space, bases[lane] & !0xffff_ffff) {
            (Space::Flat, SHARED_APERTURE) => (Space::Local, SHARED_APERTURE),
            (Space::Flat, PRIVATE_APERTURE) => (Space::Scratch, PRIVATE_APERTURE),
            (Space::Flat, _) => (Space::Global, 0),
            (space, _) => (space, 0),
        };
        let (buffer, origin, extent) = match space {
            Space::Local => (&group.lds, origin, group.lds.size()),
            Space::Scratch => (&*scratch, origin, scratch.size() / LANES),
            _ => {
                let found = group.memory.locate(address(lane), size, writes);
                let (buffer, _) = found.map_err(|error| at_lane(error, lane))?;
                (buffer, buffer.base(), buffer.size())
            }
        };
        let kept_bits = if access.space == Space::Local {
            0xffff_ffff
        } else {
            u64::MAX
        };
        let offsets = from_fn(|lane| address(lane).wrapping_sub(origin) & kept_bits);
        let mut batch = Batch {
            buffer,
            offsets,
            lanes: remaining,
            offset_bits: 0,
        };
        batch.keep_within(extent, size);
        if batch.lanes >> lane & 1 == 0 {
            return Err(at_lane(
                outside(space, batch.offsets[lane], size, extent),
                lane,
            ));
        }
        match space {
            Space::Local => reached_lds |= batch.lanes,
            Space::Scratch => (0..LANES).for_each(|lane| {
                batch.offsets[lane] = batch.offsets[lane].wrapping_add((lane * extent) as u64);
            }),
            _ => {
                reached_global |= batch.lanes;
                group.global_accesses += 1;
                let (start, unreleased) = (buffer.base(), &group.unreleased);
                if !writes && !access.coherent && unreleased.may_touch(start, start + extent as u64)
                {
                    let stale = |&lane: &usize| {
                        unreleased.conflicts(
                            address(lane),
                            address(lane) + size as u64,
                            *wave_index,
                        )
                    };
                    if let Some(lane) = lanes_of(batch.lanes).find(stale) {
                        return Err(at_lane(unreleased_store(address(lane)), lane));
                    }
                }
            }
        }
        let untorn = group.has_wide_atomics
            && space == Space::Global
            && size == 8
            && batch.offset_bits.is_multiple_of(8);
        let dest = access
            .dest
            .map(|dest| dest + element * access.size.div_ceil(4));
        let data = access.data[usize::from(element)];
        match access.action {
            Action::Load { .. } if untorn && access.coherent => {
                batch.atomic(|old, _, _| old, true, [0; 2], dest, registers);
            }
            Action::Store { .. } if untorn => {
                group.writes += batch.atomic(|_, new, _| new, true, [data; 2], None, registers);
            }
            Action::Load { signed, part } => {
                batch.load(size, signed, part, dest.unwrap_or(0), registers)
            }
            Action::Store { part } => {
                batch.store(size, part, data, registers);
                group.writes += 1;
            }
            Action::Atomic(update) => {
                let uneven = |&lane: &usize| !batch.offsets[lane].is_multiple_of(size as u64);
                if let Some(lane) = lanes_of(batch.lanes).find(uneven) {
                    return Err(at_lane(misaligned("atomic", address(lane)), lane));
                }
                group.writes +=
                    batch.atomic(update, size == 8, [data, access.data[1]], dest, registers);
            }
        }
        remaining &= !batch.lanes;
    }
    if group.has_barrier && access.space != Space::Local && access.dest.is_none() {
        let (lanes, size) = (reached_global, size as u64);
        waits.start_store(Footprint {
            addresses: from_fn(address),
            lanes,
            size,
        });
    }
    Ok(reached_lds)
}

impl Batch<'_> {
    /// Drops the lanes whose `size` bytes do not lie in the first `extent`.
    #[inline]
    fn keep_within(&mut self, extent: usize, size: usize) {
        let last = (extent as u64).wrapping_sub(size as u64);
        // A sign bit shows an offset below zero or past the last, without a comparison.
        let beyond = |offset: u64| offset | last.wrapping_sub(offset) | last;
        let (mut any_beyond, mut offset_bits) = (0, 0);
        for offset in self.offsets {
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
            (0..LANES).for_each(|lane| f(lane, self.offsets[lane] as usize));
        } else {
            lanes_of(self.lanes).for_each(|lane| f(lane, self.offsets[lane] as usize));
        }
    }

    fn load(&self, size: usize, signed: bool, part: Part, dest: u8, registers: &mut Registers) {
        let (piece, words) = (size.min(4), self.buffer.words());
        let aligned = self.offset_bits & (piece as u64 - 1) == 0;
        for word in 0..size.div_ceil(4) {
            let row = &mut registers.vectors[usize::from(dest) + word];
            if aligned && piece == 4 {
                self.each(|lane, offset| row[lane] = words[offset / 4 + word].load(Relaxed));
                continue;
            }
            let mut values: Row = [0; LANES];
            self.each(|lane, offset| {
                values[lane] = if aligned {
                    self.buffer.load(offset, piece)
                } else {
                    let mut bytes = [0; 4];
                    self.buffer.read(offset + 4 * word, &mut bytes[..piece]);
                    u32::from_le_bytes(bytes)
                };
            });
            if signed {
                let unused = 32 - 8 * piece;
                values = values.map(|value| ((value << unused) as i32 >> unused) as u32);
            }
            merge(part, &mut values, row);
            registers.set_vector(dest + word as u8, &values, self.lanes);
        }
    }

    fn store(&self, size: usize, part: Part, data: u8, registers: &Registers) {
        let (piece, words) = (size.min(4), self.buffer.words());
        let aligned = self.offset_bits & (piece as u64 - 1) == 0;
        let shift = if part == Part::High { 16 } else { 0 };
        for word in 0..size.div_ceil(4) {
            let row = registers.vector(data + word as u8);
            if aligned && piece == 4 {
                self.each(|lane, offset| words[offset / 4 + word].store(row[lane], Relaxed));
            } else if aligned {
                self.each(|lane, offset| self.buffer.store(offset, piece, row[lane] >> shift));
            } else {
                self.each(|lane, offset| {
                    let bytes = (row[lane] >> shift).to_le_bytes();
                    self.buffer.write(offset + 4 * word, &bytes[..piece]);
                });
            }
        }
    }

    /// Returns how many lanes changed memory.
    fn atomic(
        &self,
        update: AtomicFn,
        wide: bool,
        data: [u8; 2],
        dest: Option<u8>,
        registers: &mut Registers,
    ) -> u64 {
        let mut changes = 0;
        self.each(|lane, offset| {
            let [a, b] = data.map(|register| {
                let high = if wide {
                    registers.vector(register + 1)[lane]
                } else {
                    0
                };
                u64::from(high) << 32 | u64::from(registers.vector(register)[lane])
            });
            let old = match wide {
                true => self.buffer.update_u64(offset, |old| update(old, a, b)),
                false => self
                    .buffer
                    .update_u32(offset, |old| update(old.into(), a, b) as u32)
                    .into(),
            };
            changes += u64::from((update(old, a, b) ^ old) << if wide { 0 } else { 32 } != 0);
            if let Some(dest) = dest.map(usize::from) {
                registers.vectors[dest][lane] = old as u32;
                if wide {
                    registers.vectors[dest + 1][lane] = (old >> 32) as u32;
                }
            }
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
fn misaligned(what: &str, address: u64) -> Error {
    let message = format!("the address {address:#x} of this {what} is misaligned");
    Error::new(ErrorKind::MisalignedAddress, message)
}

#[cold]
fn unreleased_store(address: u64) -> Error {
    let message = format!(
        "{address:#x} is read, but the wave that stored there passed the barrier before its `s_waitcnt_vscnt`"
    );
    Error::new(ErrorKind::Hazard, message)
}
