//! Accesses through a buffer's descriptor. Out of range, a load is zero and a store is dropped.
//!
//! The vector offset and the instruction's wrap at 32 bits. CDNA counts the scalar offset when it
//! checks a range of bytes. RDNA's guides leave it out, so there an access that only it puts past
//! the end would reach memory; that is reported as wild.

use super::Group;
use super::transfer::{Addresses, Row4, Rows, misaligned};
use crate::amdgpu::family::Generation::Gfx9;
use crate::amdgpu::instruction::{Action, BufferAccess, Formatting, Instruction, Transfer};
use crate::amdgpu::resource::{BufferView, Format, Range};
use crate::amdgpu::waits::Pending;
use crate::amdgpu::wave::{Registers, Wave, blend};
use crate::amdgpu::{LANES, lanes_of};
use crate::{Error, ErrorKind, Result};
use isowave_lean::*;

#[inline(never)]
pub fn access<'a>(
    access: &BufferAccess,
    instruction: &'a Instruction,
    wave: &mut Wave<'a>,
    group: &mut Group<'_>,
) -> Result<()> {
    for half in 0..wave.registers.halves {
        // With no lane active, the descriptor may be junk.
        if wave.registers.active(half) != 0 {
            let place = Place::new(access, half, &wave.registers, group)?;
            let mut values = access.transfer.gather(0, half, &wave.registers);
            match access.formatting {
                Formatting::Raw => place.raw(&access.transfer, &mut values, wave, group)?,
                _ => place.formatted(access, &mut values, wave, group)?,
            }
            (access.transfer).scatter(0, half, place.active, &values, &mut wave.registers);
        }
    }
    (wave.waits).start_vector(&access.transfer, Pending::load(instruction));
    Ok(())
}

fn unsupported(what: &str) -> Error {
    let message = format!("a buffer descriptor's {what} is not supported");
    Error::new(ErrorKind::IllegalInstruction, message)
}

pub fn describe(
    first: u8,
    indexed: bool,
    registers: &Registers,
    group: &Group<'_>,
) -> Result<BufferView> {
    let generation = group.entry.code.family.generation;
    BufferView::parse(&registers.scalars[first.into()..], generation, indexed).map_err(unsupported)
}

/// Where each lane of one half points.
struct Place {
    view: BufferView,
    half: usize,
    active: u32,
    indices: [u32; LANES],
    offsets: [u32; LANES],
    scalar_offset: u64,
    addresses: Addresses,
}

impl Place {
    fn new(
        access: &BufferAccess,
        half: usize,
        registers: &Registers,
        group: &Group<'_>,
    ) -> Result<Self> {
        let mut view = describe(access.descriptor, access.index.is_some(), registers, group)?;
        if let Formatting::Typed(format) = access.formatting
            && view.format != 0
        {
            (view.format, view.selects) = (format, [4, 5, 6, 7]);
        }
        let row = |register: Option<_>| register.map_or([0; LANES], |r| *registers.vector(half, r));
        let indices = row(access.index);
        let given = row(access.vector_offset);
        let offsets: [u32; LANES] = array_of(|lane| given[lane].wrapping_add(access.offset));
        let scalar_offset = registers.uniform(access.scalar_offset);
        let within =
            |lane: usize| u64::from(indices[lane]) * view.stride + u64::from(offsets[lane]);
        Ok(Self {
            addresses: array_of(|lane| view.base + scalar_offset + within(lane)),
            view,
            half,
            active: registers.active(half),
            indices,
            offsets,
            scalar_offset,
        })
    }

    /// The lanes whose first `bytes` are in range.
    fn in_range(&self, bytes: u8, wave: &Wave<'_>, group: &Group<'_>) -> Result<u32> {
        let holds = |lane: usize, more: u64| {
            let end = u64::from(self.offsets[lane]) + u64::from(bytes) + more;
            self.view.holds(self.indices[lane].into(), end)
        };
        let lanes = |more| (0..LANES).gather(0, |mask, l| mask | u32::from(holds(l, more)) << l);
        let inside = lanes(0) & self.active & if self.view.format == 0 { 0 } else { !0 };
        if self.view.range != Range::Bytes || self.scalar_offset == 0 {
            return Ok(inside);
        }
        let counted = inside & lanes(self.scalar_offset);
        match lanes_of(inside & !counted).next() {
            Some(lane) if group.entry.code.family.generation != Gfx9 => {
                let (offset, records) = (self.scalar_offset, self.view.records);
                let message = format!(
                    "the scalar offset {offset}, which the range check leaves out, leads past a buffer of {records} bytes"
                );
                let error = Error::new(ErrorKind::WildAddress, message);
                Err(group.in_thread(error, wave.first_thread(self.half) + lane))
            }
            _ => Ok(counted),
        }
    }

    fn rows(&self, lanes: u32) -> Rows<'_> {
        Rows {
            half: self.half,
            lanes,
            bases: &self.addresses,
            offset: 0,
        }
    }

    /// Each word of a load or store is in range on its own, and an atomic as a whole.
    fn raw(
        &self,
        transfer: &Transfer,
        values: &mut Row4,
        wave: &mut Wave<'_>,
        group: &mut Group<'_>,
    ) -> Result<()> {
        let is_atomic = matches!(transfer.action, Action::Atomic(_));
        let (mut size, mut done) = (transfer.size, 0);
        loop {
            let lanes = self.in_range(size, wave, group)? & !done;
            Transfer { size, ..*transfer }.run(self.rows(lanes), values, wave, group)?;
            done |= lanes;
            if is_atomic || size <= 4 || done == self.active {
                break;
            }
            size -= 4;
        }
        if is_atomic {
            for row in values.iter_mut() {
                blend(row, &[0; LANES], !done);
            }
        }
        Ok(())
    }

    /// An element is in range as a whole.
    fn formatted(
        &self,
        access: &BufferAccess,
        values: &mut Row4,
        wave: &mut Wave<'_>,
        group: &mut Group<'_>,
    ) -> Result<()> {
        if self.view.format == 0 {
            return Ok(());
        }
        let format = Format::numbered(self.view.format, group.entry.code.family.generation);
        let format = format.ok_or_else(|| unsupported("format"))?;
        let (channels, loads) = (access.transfer.size / 4, access.transfer.dest.is_some());
        let selects = &self.view.selects[..channels.into()];
        if selects.iter().any(|select| matches!(select, 2 | 3))
            || !loads && !selects.starts_with(&[4, 5, 6, 7][..format.channels])
        {
            return Err(unsupported("choice of channels"));
        }
        let size = format.bytes();
        let lanes = self.in_range(size, wave, group)?;
        let uneven = |&lane: &usize| !self.addresses[lane].is_multiple_of(format.channel_bytes());
        if let Some(lane) = lanes_of(lanes).find(uneven) {
            let error = misaligned("formatted access", self.addresses[lane]);
            return Err(group.in_thread(error, wave.first_thread(self.half) + lane));
        }
        for lane in lanes_of(if loads { 0 } else { lanes }) {
            let encoded = (0..format.channels).map(|at| format.encode(values[at][lane], at));
            let element = encoded.gather(0, |element, channel| element | channel);
            for (word, row) in values.iter_mut().enumerate() {
                row[lane] = (element >> (32 * word)) as u32;
            }
        }
        let transfer = Transfer {
            size,
            ..access.transfer
        };
        transfer.run(self.rows(lanes), values, wave, group)?;
        for lane in lanes_of(if loads { self.active } else { 0 }) {
            let element =
                (0..4).gather(0, |all, at| all | u128::from(values[at][lane]) << (32 * at));
            for (row, &select) in values.iter_mut().beside(selects) {
                row[lane] = match select {
                    1 => format.one(),
                    4.. if lanes >> lane & 1 != 0 => format.decode(element, select as usize - 4),
                    _ => 0,
                };
            }
        }
        Ok(())
    }
}
