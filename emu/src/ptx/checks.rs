//! What a launch checks only if asked: claims of uniformity, and the use of memory.

use super::code::{Claim, Fault, Note, Watched};
use super::registers::{LANES, Mask, Reg, Registers, active_lanes};
use super::space::{SPACE_BASE, Spaces, space_of, window};
use super::types::Space;
use crate::check::{self, Access, Agreement, MAX_CLUSTER, Shadow};
use crate::{Error, ErrorKind};
use isowave_lean::*;

pub struct Checks<'a> {
    pub shadow: Option<Box<Shadow<'a>>>,
    pub agreement: Option<Agreement>,
    pub block_warps: usize,
}

impl Checks<'_> {
    /// `together` says whether lanes that run together are sure to be in the same round of each loop.
    #[inline(never)]
    pub fn claim(
        &mut self,
        claim: &Claim,
        (pc, warp, together): (usize, usize, bool),
        registers: &mut Registers,
        mask: Mask,
    ) -> Result<(), Fault> {
        let Some(agreement) = &mut self.agreement else {
            return Ok(());
        };
        match *claim {
            Claim::Wave(watched) if together => return agree_in_warp(watched, registers, mask),
            Claim::Wave(_) => {}
            Claim::Block { watched, context } => {
                let (rank, warp) = (warp / self.block_warps, warp % self.block_warps);
                let (claim, mut last) = (pc * MAX_CLUSTER + rank, None);
                active_lanes!(lane in mask => {
                    let (round, value) = (registers.get(context, lane), watched.of(registers, lane));
                    if last.replace((round, value)) != Some((round, value)) {
                        let outcome = agreement.claim(claim, round, warp * LANES + lane, value);
                        outcome.map_err(|error| Fault { lane, error })?;
                    }
                });
            }
            Claim::Round { from, to } => extend_context(from, to, pc, registers, mask),
        }
        Ok(())
    }

    pub fn sync_warp(&mut self, (note, warp): (&Note, usize), mask: Mask) {
        if let (Some(shadow), Note::WarpBarrier) = (&mut self.shadow, note) {
            shadow.sync_wave(warp, mask.into());
        }
    }
}

/// A context is a hash of the calls and the rounds of loops that a thread is in.
pub fn extend_context(from: Reg, to: Reg, pc: usize, registers: &mut Registers, mask: Mask) {
    active_lanes!(lane in mask => {
        let context = registers.get(from, lane);
        let spread = (context ^ (pc as u64 + 1)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        registers.set(to, lane, spread ^ spread >> 29);
    });
}

fn agree_in_warp(watched: Watched, registers: &Registers, mask: Mask) -> Result<(), Fault> {
    let first = mask.trailing_zeros() as usize;
    let expected = watched.of(registers, first);
    active_lanes!(lane in mask => {
        let found = watched.of(registers, lane);
        if found != expected {
            let message = format!("a value claimed uniform is {expected:#x} in lane {first} and {found:#x} in lane {lane}");
            return Err(Fault { lane, error: Error::new(ErrorKind::NotUniform, message) });
        }
    });
    Ok(())
}

/// Runs an instruction that touches memory, and tells the shadow what it did.
#[inline(never)]
pub fn observe<T>(
    shadow: &mut Shadow<'_>,
    (note, warp): (&Note, usize),
    registers: &mut Registers,
    spaces: &Spaces<'_>,
    mask: Mask,
    run: impl FnOnce(&mut Registers) -> Result<T, Fault>,
) -> Result<T, Fault> {
    let (address, access) = match *note {
        Note::Nothing | Note::WarpBarrier => return run(registers),
        Note::Fence(ordering) => {
            active_lanes!(lane in mask => shadow.fence(warp * LANES + lane, ordering));
            return run(registers);
        }
        Note::Access(address, access) => (address, access),
    };
    // A load may overwrite its own address.
    let addresses: [u64; LANES] = array_of(|lane| address.of(registers, lane));
    let outcome = run(registers)?;
    active_lanes!(lane in mask => {
        let at = addresses[lane];
        let (space, origin) = match address.space {
            Space::Generic => (space_of(at), SPACE_BASE + window(space_of(at))),
            space => (space, SPACE_BASE),
        };
        let (space, at) = match space {
            _ if let Some(spot) = spaces.spot(address.space, at) => (check::Space::Shared, spot.into()),
            Space::Global => (check::Space::Global, at),
            Space::Local => (check::Space::Private, at - origin),
            _ => continue,
        };
        let checked = shadow.access(&Access { space, ..access }, warp * LANES + lane, at);
        checked.map_err(|error| Fault { lane, error })?;
    });
    Ok(outcome)
}
