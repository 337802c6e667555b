//! The checks that do not depend on an instruction set.
//!
//! An emulator tells a [`Shadow`] of every access to global or shared memory and of everything that
//! orders them. `timeline` knows what happens before what, in `clock`s, and `history` who last
//! touched each byte. Blocks, or clusters of them, must run one at a time and in order. Threads are
//! numbered within their cluster, x fastest, each block starting a wave.
//! [`Agreement`] checks claims that a value is the same in a whole block.

mod agreement;
mod clock;
mod history;
mod timeline;

pub use agreement::Agreement;

use crate::lines::Lines;
use crate::{Error, ErrorKind, Launch, Result, View};
use clock::Clock;
use history::{Conflict, History};
use timeline::{Stamp, Timeline};

pub const MAX_CLUSTER: usize = 8;
/// How far apart the addresses of the shared memories of a cluster's blocks are.
pub const BLOCK_SPAN: u32 = 1 << 24;

/// What threads have released into a barrier that is not a block's own.
#[derive(Clone, Default)]
pub struct Signal(Clock);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Shared,
    /// One thread's own, so only alignment and bounds are checked.
    Private,
}

/// A single device is all that is emulated, so the system's scope is the device's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Block,
    Device,
}

/// What an atomic or a fence orders. A sequentially consistent one both acquires and releases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ordering {
    pub acquires: bool,
    pub releases: bool,
    pub scope: Scope,
}

/// What one instruction does to memory, in each of its lanes.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// The instruction, as [`Lines`] numbers it.
    pub site: usize,
    pub space: Space,
    pub size: usize,
    pub reads: bool,
    pub writes: bool,
    pub atomic: Option<Ordering>,
    /// The start and end of the variable that it must stay in, if the binary says.
    pub within: Option<(u32, u32)>,
    /// The size of the narrower accesses that it stands for, if the binary says.
    pub joins: Option<u32>,
}

/// Finds races, reads of unwritten shared memory, and accesses that hardware would let pass though
/// they are misaligned or outside their variable.
pub struct Shadow<'a> {
    launch: &'a Launch<'a>,
    memory: &'a View,
    lines: &'a Lines,
    timeline: Timeline,
    histories: [History; 2],
    /// Held back until the next barrier, since a write before then makes it a race, which says more.
    unwritten: Option<Error>,
}

impl<'a> Shadow<'a> {
    /// One for the whole launch, or `None` if that does not check memory.
    pub fn new(
        launch: &'a Launch<'a>,
        memory: &'a View,
        lines: &'a Lines,
        wave_size: usize,
    ) -> Option<Box<Self>> {
        Self::for_clusters(launch, memory, lines, wave_size, 1)
    }

    /// The same where `blocks` run together. What is said of a block below then goes for those.
    pub fn for_clusters(
        launch: &'a Launch<'a>,
        memory: &'a View,
        lines: &'a Lines,
        wave_size: usize,
        blocks: usize,
    ) -> Option<Box<Self>> {
        let threads = launch.threads.iter().product::<u32>() as usize;
        launch.check_memory.then(|| {
            Box::new(Self {
                launch,
                memory,
                lines,
                timeline: Timeline::new(threads, wave_size, blocks),
                histories: Default::default(),
                unwritten: None,
            })
        })
    }

    pub fn begin_block(&mut self) {
        self.timeline.begin_block();
        self.histories[Space::Shared as usize].clear();
    }

    /// Takes how the block ended, and gives the first cause of any failure.
    pub fn end_block<T>(&mut self, outcome: Result<T>) -> Result<T> {
        match (self.unwritten.take(), outcome) {
            (_, Err(error)) if error.kind() == ErrorKind::Race => Err(error),
            (Some(error), _) => Err(error),
            (None, outcome) => outcome,
        }
    }

    /// One thread's access, which lies inside its buffer. Only a global address does not count from zero.
    pub fn access(&mut self, access: &Access, thread: usize, address: u64) -> Result<()> {
        self.check_shape(access, address)
            .map_err(|error| self.locate(error, access, thread))?;
        let Some(history) = self.histories.get_mut(access.space as usize) else {
            return Ok(());
        };
        let stamp = self.timeline.stamp(access, thread)?;
        match history.record(&mut self.timeline, access, stamp, address) {
            Err(conflict) => Err(self.locate(self.race(access, conflict), access, thread)),
            Ok(false) if access.reads && access.space == Space::Shared => {
                if self.unwritten.is_none() {
                    let (size, address) = (access.size, address as u32 % BLOCK_SPAN);
                    let message = format!(
                        "a read of {size} bytes at offset {address} of shared memory, which the block has not written"
                    );
                    let error = Error::new(ErrorKind::Uninitialised, message);
                    self.unwritten = Some(self.locate(error, access, thread));
                }
                Ok(())
            }
            Ok(_) => Ok(()),
        }
    }

    pub fn fence(&mut self, thread: usize, ordering: Ordering) {
        self.timeline.fence(thread, ordering);
    }

    /// The block passes a barrier, which orders shared memory at least.
    pub fn barrier(&mut self, orders_global: bool) -> Result<()> {
        self.barrier_in(0, orders_global)
    }

    /// The same for one block of a cluster.
    pub fn barrier_in(&mut self, rank: usize, orders_global: bool) -> Result<()> {
        self.timeline.barrier(rank, orders_global);
        self.unwritten.take().map_or(Ok(()), Err)
    }

    pub fn signal(&mut self, thread: usize, signal: &mut Signal) {
        signal.0.join(&self.timeline.past(thread));
    }

    pub fn receive(&mut self, thread: usize, signal: &Signal) {
        self.timeline.learn(thread, &signal.0);
    }

    /// These lanes of a wave pass a barrier of their own.
    pub fn sync_wave(&mut self, wave: usize, lanes: u64) {
        self.timeline.sync_wave(wave, lanes);
    }

    fn check_shape(&self, access: &Access, address: u64) -> Result<()> {
        let size = access.size as u64;
        let verb = if access.writes { "write" } else { "read" };
        // An access of several words may be neighbours that the compiler merged.
        let part = access.joins.map_or(size, u64::from);
        if !address.is_multiple_of(1 << part.trailing_zeros().min(2)) {
            let message = format!("a {verb} of {size} bytes at {address:#x} is misaligned");
            return Err(Error::new(ErrorKind::MisalignedAddress, message));
        }
        let address = address % u64::from(BLOCK_SPAN);
        match access.within {
            Some((start, end)) if address < start.into() || address + size > end.into() => {
                let (offset, len) = (address as i64 - i64::from(start), end.saturating_sub(start));
                let message = format!(
                    "a {verb} of {size} bytes is at offset {offset} of a variable of {len} bytes"
                );
                Err(Error::new(ErrorKind::WildAddress, message))
            }
            _ => Ok(()),
        }
    }

    #[cold]
    fn race(&self, access: &Access, Conflict { earlier, address }: Conflict) -> Error {
        let place = match (access.space, self.memory.nearest(address)) {
            (Space::Global, Some(buffer)) => {
                let (offset, len) = (address - buffer.base(), buffer.size());
                format!("global memory, at offset {offset} of an allocation of {len} bytes")
            }
            _ => format!("shared memory, at offset {}", address as u32 % BLOCK_SPAN),
        };
        let (block, thread) = self.timeline.author(earlier);
        let [x, y, z] = self.launch.thread_index(thread as u32);
        let [bx, by, bz] = self.launch.block_index(block);
        let source = earlier.site().and_then(|site| self.lines.at(site));
        let source = source.map(|source| format!(" at {source}"));
        let (first, second) = (
            noun(earlier.writes(), earlier.is_atomic()),
            noun(access.writes, access.atomic.is_some()),
        );
        let gap = match (earlier.is_atomic(), access.atomic) {
            (true, Some(_)) => "no scope joins",
            _ => "nothing orders",
        };
        let message = format!(
            "a race in {place}: {gap} the {first} by block ({bx}, {by}, {bz}), thread ({x}, {y}, {z}){} and this {second}",
            source.unwrap_or_default()
        );
        Error::new(ErrorKind::Race, message)
    }

    fn locate(&self, error: Error, access: &Access, thread: usize) -> Error {
        let (block, thread) = self.timeline.place(thread);
        error
            .in_block(self.launch.block_index(block))
            .in_thread(self.launch.thread_index(thread as u32))
            .at_source(self.lines.at(access.site))
    }
}

fn noun(writes: bool, atomic: bool) -> &'static str {
    [["read", "write"], ["atomic read", "atomic write"]][usize::from(atomic)][usize::from(writes)]
}
