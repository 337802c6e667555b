//! What a cluster has in flight: asynchronous copies and matrix products, and the barriers that wait.
//!
//! An asynchronous instruction does its work at once, but marks what it touches until a wait says that
//! it must have finished. To use what is marked is an error in every launch.

mod mbarrier;
mod products;

pub use mbarrier::Copy;

use super::code::{Code, Fault, Note};
use super::decode::Address;
use super::registers::{LANES, Mask, Registers, active_lanes};
use super::space::{Spaces, Spot};
use crate::buffer::Buffer;
use crate::check::{self, Access, Shadow, Signal};
use crate::{Error, ErrorKind, Result};
use isowave_lean::*;
use mbarrier::Mbarrier;
use products::Products;
use std::collections::VecDeque;
use std::ops::Range;

#[derive(Default)]
pub struct Engine {
    block_words: usize,
    /// For each word of shared memory, one more than the op of the copy that is writing it.
    writers: Vec<u32>,
    /// For each 16 bytes, how many matrix products are reading them.
    readers: Vec<u32>,
    threads: Vec<Copies>,
    products: Vec<Products>,
    mbarriers: Map<Spot, Mbarrier>,
    /// For each warp, the lanes that have arrived at the cluster's barrier, and those that may pass.
    pub cluster_lanes: Vec<[Mask; 2]>,
    /// What they released, in the same two phases.
    pub cluster_signals: [Signal; 2],
    /// By block and number, the threads that have arrived at a barrier without waiting.
    pub arrivals: Map<(usize, u64), (u64, Signal)>,
    /// A bit for each block whose threads have all exited.
    pub ended: u32,
    /// In this turn: the last wait that failed, and whether anything was done that may end one.
    pub stalled_at: Option<usize>,
    pub signalled: bool,
}

/// One thread's `cp.async`s that it has not waited for, each with its group.
#[derive(Default)]
struct Copies {
    committed: u64,
    open: VecDeque<(u64, Spot, usize)>,
}

impl Engine {
    pub fn new(code: &Code, shared_bytes: usize, warps: usize) -> Self {
        if !code.is_async {
            return Self::default();
        }
        let block_words = shared_bytes.next_multiple_of(16) / 4;
        Self {
            block_words,
            writers: vec![0; block_words * code.cluster],
            readers: vec![0; block_words * code.cluster / 4],
            threads: (0..warps * LANES).map_vec(|_| Copies::default()),
            products: (0..warps).map_vec(|_| Products::new(code.rows)),
            cluster_lanes: vec![[0; 2]; warps],
            ..Self::default()
        }
    }

    fn words(&self, spot: Spot, size: usize) -> Range<usize> {
        let start = spot.rank() * self.block_words;
        start + spot.offset() / 4..start + (spot.offset() + size).div_ceil(4)
    }

    fn mark(&mut self, spot: Spot, size: usize, mark: u32) {
        let words = self.words(spot, size);
        self.writers[words].fill(mark);
    }

    fn check_running(&self, spot: Spot) -> Result<()> {
        if self.ended >> spot.rank() & 1 == 0 {
            return Ok(());
        }
        let message = format!(
            "block {} of the cluster has ended, and its shared memory is gone",
            spot.rank()
        );
        Err(Error::new(ErrorKind::WildAddress, message))
    }

    fn check(&self, code: &Code, spot: Spot, size: usize, writes: bool) -> Result<()> {
        self.check_running(spot)?;
        let words = self.words(spot, size);
        let chunks = words.start / 4..words.end.div_ceil(4);
        let marked = |marks: Option<&[u32]>| marks?.iter().copied().find(|&mark| mark != 0);
        let cause = if let Some(mark) = marked(self.writers.get(words)) {
            format!("the copy at {}", code.place(mark as usize - 1))
        } else if writes && marked(self.readers.get(chunks)).is_some() {
            "a `wgmma` that reads it".to_owned()
        } else {
            return Ok(());
        };
        let (verb, offset) = (if writes { "written" } else { "read" }, spot.offset());
        let message =
            format!("shared memory at offset {offset} is {verb} before the wait for {cause}");
        Err(Error::new(ErrorKind::Hazard, message))
    }
}

/// All that an instruction of one warp may work on.
pub struct Context<'a, 'launch> {
    pub code: &'a Code,
    pub registers: &'a mut Registers,
    pub spaces: &'a Spaces<'a>,
    pub engine: &'a mut Engine,
    pub shadow: Option<&'a mut Shadow<'launch>>,
    /// The warp's place in its cluster.
    pub warp: usize,
    pub pc: usize,
}

impl<'a> Context<'a, '_> {
    /// Where a lane's address lies in the cluster's shared memory. `size` is a power of two.
    pub fn spot(&self, address: &Address, lane: usize, size: usize) -> Result<Spot> {
        let at = address.of(self.registers, lane);
        self.spaces.region(address.space, at, size, false)?;
        self.spaces.spot(address.space, at).ok_or_else(|| {
            Error::new(
                ErrorKind::WildAddress,
                format!("{at:#x} is not in shared memory"),
            )
        })
    }

    /// Checks and records an access, and gives the memory of its block.
    pub fn shared(
        &mut self,
        lane: usize,
        spot: Spot,
        size: usize,
        writes: bool,
    ) -> Result<&'a Buffer> {
        let buffer = &self.spaces.cluster[spot.rank()];
        if spot.offset() + size > buffer.size() {
            let (offset, len) = (spot.offset(), buffer.size());
            let message =
                format!("{size} bytes at offset {offset} are outside the {len} of shared memory");
            return Err(Error::new(ErrorKind::WildAddress, message));
        }
        self.engine.check(self.code, spot, size, writes)?;
        self.record(lane, check::Space::Shared, spot.into(), size, writes)?;
        Ok(buffer)
    }

    pub fn read_global(&mut self, lane: usize, address: u64, bytes: &mut [u8]) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let (buffer, offset) = self.spaces.global.locate(address, bytes.len(), false)?;
        buffer.read(offset, bytes);
        self.record(lane, check::Space::Global, address, bytes.len(), false)
    }

    fn record(
        &mut self,
        lane: usize,
        space: check::Space,
        at: u64,
        size: usize,
        writes: bool,
    ) -> Result<()> {
        let Some(shadow) = &mut self.shadow else {
            return Ok(());
        };
        let access = Access {
            site: self.pc,
            space,
            size,
            reads: !writes,
            writes,
            atomic: None,
            within: None,
            joins: None,
        };
        shadow.access(&access, self.warp * LANES + lane, at)
    }

    /// Writes shared memory, which no one may then touch until the mark is taken off.
    pub fn write_async(&mut self, lane: usize, spot: Spot, bytes: &[u8]) -> Result<()> {
        let buffer = self.shared(lane, spot, bytes.len(), true)?;
        buffer.write(spot.offset(), bytes);
        self.engine.mark(spot, bytes.len(), self.pc as u32 + 1);
        Ok(())
    }

    fn copies(&mut self, lane: usize) -> &mut Copies {
        &mut self.engine.threads[self.warp * LANES + lane]
    }

    pub fn start_copy(&mut self, lane: usize, spot: Spot, bytes: &[u8]) -> Result<()> {
        self.write_async(lane, spot, bytes)?;
        let copies = self.copies(lane);
        copies.open.push_back((copies.committed, spot, bytes.len()));
        Ok(())
    }

    pub fn commit_copies(&mut self, lane: usize) {
        self.copies(lane).committed += 1;
    }

    /// A copy counts as written again here, so that another thread must be ordered after the wait.
    pub fn wait_for_copies(&mut self, lane: usize, pending: u64) -> Result<()> {
        let done = self.copies(lane).committed.saturating_sub(pending);
        while let Some((_, spot, size)) = self.copies(lane).open.pop_front_if(|copy| copy.0 < done)
        {
            self.engine.mark(spot, size, 0);
            self.record(lane, check::Space::Shared, spot.into(), size, true)?;
        }
        Ok(())
    }

    /// Checks any instruction against what is in flight, before it runs.
    #[inline(never)]
    pub fn watch(&mut self, mask: Mask) -> Result<(), Fault> {
        let lane = mask.trailing_zeros() as usize;
        self.watch_registers()
            .map_err(|error| Fault { lane, error })?;
        if let Note::Access(address, access) = &self.code.notes[self.pc] {
            active_lanes!(lane in mask => {
                if let Some(spot) = self.spaces.spot(address.space, address.of(self.registers, lane)) {
                    let checked = self.engine.check(self.code, spot, access.size, access.writes);
                    checked.map_err(|error| Fault { lane, error })?;
                }
            });
        }
        Ok(())
    }
}
