//! Loads and stores.
//!
//! Most accesses move whole words, with all lanes in one buffer; those take a quick loop that
//! gives up at the first surprise. [`Place::visit`] handles everything, and finds the errors.

use super::atomic::transfer_ordering;
use crate::buffer::Buffer;
use crate::check::{self, Ordering};
use crate::ptx::code::{Action, Effect, Fault, Note};
use crate::ptx::decode::{Address, Decoded, Decoder, Fit, unsupported_type};
use crate::ptx::registers::{ALL, LANES, Mask, Reg, Registers, Row, active_lanes, every_lane};
use crate::ptx::space::{Region, Spaces};
use crate::ptx::types::{Space, Type};
use isowave_lean::*;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU32, fence};

/// Hints that change only speed.
const CACHE_HINTS: [&str; 14] = [
    "ca",
    "cg",
    "cs",
    "lu",
    "cv",
    "wb",
    "wt",
    "L1::evict_normal",
    "L1::evict_first",
    "L1::evict_last",
    "L1::no_allocate",
    "L2::64B",
    "L2::128B",
    "L2::256B",
];

/// Where each lane accesses memory, and how.
#[derive(Clone, Copy)]
pub struct Place {
    pub address: Address,
    pub size: usize,
    pub write: bool,
}

impl Place {
    pub fn note(&self, reads: bool, atomic: Option<Ordering>) -> Note {
        let access = check::Access {
            site: 0,
            space: check::Space::Global,
            size: self.size,
            reads,
            writes: self.write,
            atomic,
            within: None,
            joins: None,
        };
        Note::Access(self.address, access)
    }

    /// Calls `f` with each lane's region and offset in its buffer, in lane order.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn visit(
        &self,
        registers: &mut Registers,
        spaces: &Spaces<'_>,
        mask: Mask,
        mut f: impl FnMut(&mut Registers, usize, &Region<'_>, usize),
    ) -> Result<(), Fault> {
        let mut region = self.first_region(registers, spaces, mask)?;
        active_lanes!(lane in mask => {
            let address = self.address.of(registers, lane);
            let offset = loop {
                match region.offset(lane, address, self.size) {
                    Some(offset) => break offset,
                    None => region = self.first_region(registers, spaces, 1 << lane)?,
                }
            };
            f(registers, lane, &region, offset);
        });
        Ok(())
    }

    #[inline]
    fn first_region<'a>(
        &self,
        registers: &Registers,
        spaces: &Spaces<'a>,
        mask: Mask,
    ) -> Result<Region<'a>, Fault> {
        let lane = mask.trailing_zeros() as usize % LANES;
        let address = self.address.of(registers, lane);
        let region = spaces.region(self.address.space, address, self.size, self.write);
        region.map_err(|error| Fault { lane, error })
    }

    /// The buffer that the first lane points into, if the quick loops can use it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn plain_buffer<'a>(
        &self,
        registers: &Registers,
        spaces: &Spaces<'a>,
        mask: Mask,
    ) -> Option<&'a Buffer> {
        let buffer = match self.address.space {
            Space::Shared => spaces.shared,
            Space::Const => spaces.constants,
            Space::Param => spaces.params,
            Space::Local | Space::Cluster => return None,
            Space::Global | Space::Generic => {
                let lane = mask.trailing_zeros() as usize % LANES;
                spaces.global.nearest(self.address.of(registers, lane))?
            }
        };
        if self.write && !buffer.is_writable() {
            None
        } else {
            Some(buffer)
        }
    }

    /// Whether the addresses of all lanes, active or not, rise by `stride` from each to the next.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn has_stride(&self, registers: &Registers, stride: u32) -> bool {
        let Some(base) = self.address.base else {
            return stride == 0;
        };
        let low = registers.row(base);
        if low[LANES - 1] as u64 != low[0] as u64 + (LANES as u64 - 1) * stride as u64 {
            return false;
        }
        let mut difference = 0;
        every_lane!(lane => difference |= low[lane] ^ (low[0] + lane as u32 * stride));
        if base.wide {
            let high = registers.row(base.word(1));
            every_lane!(lane => difference |= high[lane] ^ high[0]);
        }
        difference == 0
    }

    /// Calls `f` with each lane's `N` words. Returns false, perhaps partway, unless all lanes
    /// lie in `buffer` and are aligned.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn visit_words<const N: usize>(
        &self,
        registers: &Registers,
        buffer: &Buffer,
        mask: Mask,
        mut f: impl FnMut(usize, &[AtomicU32; N]),
    ) -> bool {
        let (cells, _) = buffer.words()[..buffer.size() / 4].as_chunks::<N>();
        let bias = self.address.offset.wrapping_sub(buffer.base());
        let (low, high) = match self.address.base {
            Some(base) if base.wide => (registers.row(base), registers.row(base.word(1))),
            Some(base) => (registers.row(base), &[0; LANES]),
            None => (&[0; LANES], &[0; LANES]),
        };
        // The rotation sends a misaligned offset out of range.
        macro_rules! cell_index {
            ($lane:expr) => {
                (low[$lane] as u64 | (high[$lane] as u64) << 32)
                    .wrapping_add(bias)
                    .rotate_right(const { (4 * N).ilog2() })
            };
        }
        if mask == ALL && self.has_stride(registers, 4 * N as u32) {
            let run = cells
                .get(cell_index!(0).min(cells.len() as u64) as usize..)
                .and_then(<[_]>::first_chunk::<LANES>);
            return run
                .map(|run| every_lane!(lane => f(lane, &run[lane])))
                .is_some();
        }
        active_lanes!(lane in mask => {
            let index = cell_index!(lane);
            if index >= cells.len() as u64 {
                return false;
            }
            f(lane, &cells[index as usize]);
        });
        true
    }
}

/// A decoded load or store.
struct Transfer {
    place: Place,
    ty: Type,
    elements: Vec<Reg>,
    ordering: Option<Ordering>,
}

pub fn load(d: &mut Decoder<'_>) -> Decoded {
    let (space, ty, count, ordering) = modifiers(d, false)?;
    let elements = d
        .vector(count)?
        .iter()
        .try_map_vec(|operand| d.dest_of(operand, ty, Fit::OrWider))?;
    let place = Place {
        address: d.address(space)?,
        size: count * ty.bytes(),
        write: false,
    };
    d.note = place.note(true, ordering);
    Ok(Transfer {
        place,
        ty,
        elements,
        ordering,
    }
    .into_action())
}

pub fn store(d: &mut Decoder<'_>) -> Decoded {
    let (space, ty, count, ordering) = modifiers(d, true)?;
    let place = Place {
        address: d.address(space)?,
        size: count * ty.bytes(),
        write: true,
    };
    if matches!(place.address.space, Space::Const | Space::Param) {
        return Err("this state space is read-only".to_owned());
    }
    d.note = place.note(false, ordering);
    let elements = d
        .vector(count)?
        .iter()
        .try_map_vec(|operand| d.source_of(operand, ty, Fit::OrWider))?;
    Ok(Transfer {
        place,
        ty,
        elements,
        ordering,
    }
    .into_action())
}

fn modifiers(d: &mut Decoder<'_>, write: bool) -> Decoded<(Space, Type, usize, Option<Ordering>)> {
    let (space, ty) = (d.space(), d.ty()?);
    let count = d.lookup(&[("v2", 2), ("v4", 4)]).unwrap_or(1);
    if ty == Type::PRED || count * ty.bytes() > 16 {
        return Err(unsupported_type());
    }
    let ordering = transfer_ordering(d, write)?;
    if !write && space == Space::Global && ordering.is_none() {
        d.flag("nc");
    }
    while d.choice(&CACHE_HINTS).is_some() {}
    Ok((space, ty, count, ordering))
}

impl Transfer {
    fn into_action(self) -> Action {
        let words = self
            .elements
            .iter()
            .flat_each(|reg| reg.words())
            .collect_vec();
        let whole_words = self.ty.bits >= 32 && 4 * words.len() == self.place.size;
        match *words {
            _ if !whole_words || self.ordering.is_some() => {}
            [a] => return self.into_word_action([a]),
            [a, b] => return self.into_word_action([a, b]),
            [a, b, c, d] => return self.into_word_action([a, b, c, d]),
            _ => {}
        }
        Action::Access(Box::new(move |registers, spaces, mask| {
            self.run(registers, spaces, mask)
        }))
    }

    fn into_word_action<const N: usize>(self, words: [Reg; N]) -> Action {
        let place = self.place;
        Action::Access(if place.write {
            Box::new(move |registers, spaces, mask| {
                match store_words(&place, words, registers, spaces, mask) {
                    Some(()) => Ok(Effect::Progress),
                    None => self.run(registers, spaces, mask),
                }
            })
        } else {
            Box::new(move |registers, spaces, mask| {
                match load_words(&place, words, registers, spaces, mask) {
                    Some(()) => Ok(Effect::Progress),
                    None => self.run(registers, spaces, mask),
                }
            })
        })
    }

    #[inline(never)]
    fn run(
        &self,
        registers: &mut Registers,
        spaces: &Spaces<'_>,
        mask: Mask,
    ) -> Result<Effect, Fault> {
        let (place, step) = (&self.place, self.ty.bytes());
        if place.write {
            self.fence();
            place.visit(
                registers,
                spaces,
                mask,
                |registers, lane, region, offset| {
                    for (index, &reg) in self.elements.iter().enumerate() {
                        self.write(
                            region.buffer,
                            offset + index * step,
                            registers.get(reg, lane),
                        );
                    }
                },
            )?;
            return Ok(Effect::Progress);
        }
        place.visit(
            registers,
            spaces,
            mask,
            |registers, lane, region, offset| {
                for (index, &reg) in self.elements.iter().enumerate() {
                    let value = self.read(region.buffer, offset + index * step);
                    registers.set(reg, lane, self.ty.extend(value));
                }
            },
        )?;
        self.fence();
        Ok(if self.ordering.is_none() {
            Effect::Progress
        } else {
            Effect::Poll
        })
    }

    fn fence(&self) {
        if self
            .ordering
            .is_some_and(|ordering| ordering.acquires || ordering.releases)
        {
            fence(SeqCst);
        }
    }

    #[inline]
    fn read(&self, buffer: &Buffer, offset: usize) -> u64 {
        match self.ty.bytes() {
            8 if self.ordering.is_some() => buffer.update_u64(offset, |old| old),
            8 => u64::from(buffer.load(offset, 4)) | u64::from(buffer.load(offset + 4, 4)) << 32,
            size => buffer.load(offset, size).into(),
        }
    }

    #[inline]
    fn write(&self, buffer: &Buffer, offset: usize, value: u64) {
        match self.ty.bytes() {
            8 if self.ordering.is_some() => _ = buffer.update_u64(offset, |_| value),
            8 => buffer.write(offset, &value.to_le_bytes()),
            size => buffer.store(offset, size, value as u32),
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn load_words<const N: usize>(
    place: &Place,
    words: [Reg; N],
    registers: &mut Registers,
    spaces: &Spaces<'_>,
    mask: Mask,
) -> Option<()> {
    let buffer = place.plain_buffer(registers, spaces, mask)?;
    let uniform = place.has_stride(registers, 0);
    let mut rows = [[0; LANES]; N];
    let visited = if uniform { 1 } else { mask };
    place
        .visit_words::<N>(
            registers,
            buffer,
            visited,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |lane, cell| {
                let mut word = 0;
                while word < N {
                    rows[word][lane] = cell[word].load(Relaxed);
                    word += 1;
                }
            },
        )
        .then_some(())?;
    for word in 0..N {
        if uniform {
            registers.write(words[word], mask, &[rows[word][0]; LANES]);
        } else {
            registers.write(words[word], mask, &rows[word]);
        }
    }
    Some(())
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn store_words<const N: usize>(
    place: &Place,
    words: [Reg; N],
    registers: &Registers,
    spaces: &Spaces<'_>,
    mask: Mask,
) -> Option<()> {
    let buffer = place.plain_buffer(registers, spaces, mask)?;
    let rows: [&Row; N] = words.map(|word| registers.row(word));
    place
        .visit_words::<N>(
            registers,
            buffer,
            mask,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |lane, cell| {
                let mut word = 0;
                while word < N {
                    cell[word].store(rows[word][lane], Relaxed);
                    word += 1;
                }
            },
        )
        .then_some(())
}
