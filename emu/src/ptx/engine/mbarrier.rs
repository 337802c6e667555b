//! Barriers in shared memory, which count arrivals and bytes.
//!
//! A copy lands as late as it can: when a wait would otherwise fail, and the copy ends the phase.

use super::{Context, Engine};
use crate::check::Signal;
use crate::ptx::registers::LANES;
use crate::ptx::space::Spot;
use crate::{Error, ErrorKind, Result};

const MOST_ARRIVALS: u32 = (1 << 20) - 1;

#[derive(Default)]
pub struct Mbarrier {
    arrivals: u32,
    missing: u32,
    expected_bytes: u64,
    /// How many phases have ended.
    phase: u64,
    copies: Vec<Copy>,
    /// What was released in this phase, and up to the end of the last.
    gathered: Signal,
    published: Signal,
}

/// The shared memory that a bulk copy is writing.
pub struct Copy {
    pub pieces: Vec<Spot>,
    pub piece_bytes: usize,
}

impl Mbarrier {
    fn end_phase(&mut self) {
        (self.missing, self.expected_bytes) = (self.arrivals, 0);
        self.phase += 1;
        self.published = self.gathered.clone();
    }
}

impl Engine {
    fn mbarrier(&mut self, spot: Spot) -> Result<&mut Mbarrier> {
        self.check_running(spot)?;
        let missing = || illegal("no `mbarrier.init` has made a barrier at this address");
        self.mbarriers.get_mut(&spot).ok_or_else(missing)
    }
}

impl Context<'_, '_> {
    pub fn init_mbarrier(&mut self, spot: Spot, arrivals: u32) -> Result<()> {
        if !(1..=MOST_ARRIVALS).contains(&arrivals) {
            return Err(illegal("an `mbarrier` counts from 1 to 2^20 - 1 arrivals"));
        }
        let barrier = Mbarrier {
            arrivals,
            missing: arrivals,
            ..Mbarrier::default()
        };
        self.engine.mbarriers.insert(spot, barrier);
        Ok(())
    }

    pub fn drop_mbarrier(&mut self, spot: Spot) {
        self.engine.mbarriers.remove(&spot);
    }

    fn signal(&mut self, lane: usize, spot: Spot) -> Result<&mut Mbarrier> {
        self.engine.signalled = true;
        let barrier = self.engine.mbarrier(spot)?;
        if let Some(shadow) = &mut self.shadow {
            shadow.signal(self.warp * LANES + lane, &mut barrier.gathered);
        }
        Ok(barrier)
    }

    /// Gives the phase that it arrived in.
    pub fn arrive(&mut self, lane: usize, spot: Spot, count: u32, bytes: u32) -> Result<u64> {
        let barrier = self.signal(lane, spot)?;
        let early = || illegal("an `mbarrier` gets more arrivals in one phase than it counts");
        barrier.missing = barrier.missing.checked_sub(count).ok_or_else(early)?;
        barrier.expected_bytes += u64::from(bytes);
        let phase = barrier.phase;
        if barrier.missing == 0 && barrier.expected_bytes == 0 {
            barrier.end_phase();
        }
        Ok(phase)
    }

    pub fn attach_copy(&mut self, lane: usize, spot: Spot, copy: Copy) -> Result<()> {
        self.signal(lane, spot)?.copies.push(copy);
        Ok(())
    }

    /// Whether the phase that `is_current` picks out has ended.
    pub fn try_wait(
        &mut self,
        lane: usize,
        spot: Spot,
        is_current: impl Fn(u64) -> bool,
    ) -> Result<bool> {
        let barrier = self.engine.mbarrier(spot)?;
        let mut landed = Vec::new();
        if is_current(barrier.phase) {
            let sizes = barrier
                .copies
                .iter()
                .map(|copy| copy.pieces.len() * copy.piece_bytes);
            let (bytes, expected) = (sizes.sum::<usize>() as u64, barrier.expected_bytes);
            if barrier.missing > 0 || bytes < expected {
                self.engine.stalled_at = Some(self.pc);
                return Ok(false);
            }
            if bytes > expected {
                return Err(illegal(&format!(
                    "an `mbarrier` expects {expected} bytes, but copies bring {bytes}"
                )));
            }
            landed = std::mem::take(&mut barrier.copies);
            barrier.end_phase();
        }
        if let Some(shadow) = &mut self.shadow {
            shadow.receive(self.warp * LANES + lane, &barrier.published);
        }
        for copy in landed {
            for &piece in &copy.pieces {
                self.engine.mark(piece, copy.piece_bytes, 0);
            }
        }
        Ok(true)
    }
}

fn illegal(message: &str) -> Error {
    Error::new(ErrorKind::IllegalInstruction, message)
}
