//! What happens before what, after the memory model of the PTX ISA.
//!
//! One counter runs through the launch, and ticks at whatever orders accesses. Barriers
//! only note its value. Clocks come in with the first release, so most kernels have none.

use super::clock::Clock;
use super::{Access, Ordering, Scope, Space};
use crate::{Error, ErrorKind, Result};
use isowave_lean::*;

/// A block's keys in a clock: one for each thread, then each wave, then each space's barriers.
const FIRST_WAVE: usize = 1024;
const WHOLE_BLOCK: usize = 2046;

const UNKNOWN_SITE: usize = (1 << 18) - 1;
const END_OF_TIME: u32 = 1 << 30;

/// One thread's access. From the top: 30 bits of time, 18 of site, 13 of thread, and three flags.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Stamp(u64);

impl Stamp {
    pub const NONE: Self = Self(0);

    fn time(self) -> u32 {
        (self.0 >> 34) as u32
    }

    pub fn site(self) -> Option<usize> {
        Some((self.0 >> 16) as usize & UNKNOWN_SITE).filter(|&site| site != UNKNOWN_SITE)
    }

    pub fn thread(self) -> usize {
        (self.0 >> 3) as usize % (1 << 13)
    }

    pub fn writes(self) -> bool {
        self.0 & 1 != 0
    }

    pub fn is_atomic(self) -> bool {
        self.0 & 2 != 0
    }

    pub fn has_block_scope(self) -> bool {
        self.0 & 4 != 0
    }
}

/// What an atomic's readers learn from it: those in the block that last wrote it, and the rest.
#[derive(Clone, Default)]
pub struct Published {
    block: u64,
    clocks: [Clock; 2],
}

#[derive(Clone, Default)]
struct Thread {
    /// What it has acquired since the last barrier.
    known: Clock,
    /// By scope: what its relaxed writes publish, and what a fence would acquire.
    fenced: [Clock; 2],
    heard: [Clock; 2],
    wave_sync: u32,
}

/// By space: a block's last barrier that ordered it, and what the whole block has known since.
#[derive(Clone, Default)]
struct Block {
    barriers: [u32; 2],
    known: [Clock; 2],
}

pub struct Timeline {
    now: u32,
    /// When each cluster so far began.
    starts: Vec<u32>,
    /// Those of the current cluster.
    blocks: Vec<Block>,
    threads: Vec<Thread>,
    has_clocks: bool,
    block_size: usize,
    wave_size: usize,
}

impl Timeline {
    pub fn new(threads: usize, wave_size: usize, blocks: usize) -> Self {
        let block_size = threads.next_multiple_of(wave_size);
        Self {
            now: 0,
            starts: Vec::new(),
            blocks: vec![Block::default(); blocks],
            threads: vec![Thread::default(); blocks * block_size],
            has_clocks: false,
            block_size,
            wave_size,
        }
    }

    fn tick(&mut self) -> u32 {
        self.now = END_OF_TIME.min(self.now + 1);
        self.now
    }

    pub fn begin_block(&mut self) {
        let now = self.tick();
        self.starts.push(now);
        self.blocks.fill(Block::default());
        if std::mem::take(&mut self.has_clocks) {
            self.threads.fill(Thread::default());
        }
    }

    pub fn stamp(&self, access: &Access, thread: usize) -> Result<Stamp> {
        if self.now == END_OF_TIME {
            let message = "the launch synchronises too often to be checked";
            return Err(Error::new(ErrorKind::LimitReached, message));
        }
        let flags = match access.atomic.map(|ordering| ordering.scope) {
            None => 0,
            Some(Scope::Device) => 2,
            Some(Scope::Block) => 6,
        };
        let place = (access.site.min(UNKNOWN_SITE) as u64) << 16 | (thread as u64) << 3;
        Ok(Stamp(
            u64::from(self.now) << 34 | place | flags | u64::from(access.writes),
        ))
    }

    fn place_in(&self, cluster: usize, thread: usize) -> (u64, usize) {
        let block = cluster * self.blocks.len() + thread / self.block_size;
        (block as u64, thread % self.block_size)
    }

    /// The block in the grid of one of the current threads, and its number there.
    pub fn place(&self, thread: usize) -> (u64, usize) {
        self.place_in(self.starts.len() - 1, thread)
    }

    /// The same for whoever made an access.
    pub fn author(&self, stamp: Stamp) -> (u64, usize) {
        let cluster = self.starts.partition_point(|&start| start <= stamp.time()) - 1;
        self.place_in(cluster, stamp.thread())
    }

    fn is_current(&self, stamp: Stamp) -> bool {
        stamp.time() >= self.starts[self.starts.len() - 1]
    }

    pub fn share_a_block(&self, a: Stamp, b: Stamp) -> bool {
        self.distance(a, b) < 2
    }

    /// 0 within a wave, 1 within a block, 2 within the current cluster, and 3 beyond.
    pub fn distance(&self, a: Stamp, b: Stamp) -> u8 {
        let apart = |size| u8::from(a.thread() / size != b.thread() / size);
        if self.is_current(a) && self.is_current(b) {
            apart(self.wave_size) + apart(self.block_size)
        } else {
            3
        }
    }

    /// Whether an access, if there was one, happens before what `thread` does now.
    pub fn precedes(&self, earlier: Stamp, thread: usize, space: Space) -> bool {
        let (time, other) = (earlier.time(), earlier.thread());
        if earlier == Stamp::NONE || other == thread && self.is_current(earlier) {
            return true;
        }
        let (own, block) = (
            &self.threads[thread],
            &self.blocks[thread / self.block_size],
        );
        let together = |size| other / size == thread / size;
        if self.is_current(earlier)
            && (time < block.barriers[space as usize] && together(self.block_size)
                || time < own.wave_sync.min(self.threads[other].wave_sync)
                    && together(self.wave_size))
        {
            return true;
        }
        if !self.has_clocks {
            return false;
        }
        let (author, other) = self.author(earlier);
        [
            other,
            WHOLE_BLOCK + space as usize,
            FIRST_WAVE + other / self.wave_size,
        ]
        .map_each(|slot| key(author, slot))
        .iter()
        .any(|&key| own.known.get(key) > time || block.known[space as usize].get(key) > time)
    }

    pub fn barrier(&mut self, rank: usize, orders_global: bool) {
        let now = self.tick();
        let block = &mut self.blocks[rank];
        let threads = &mut self.threads[rank * self.block_size..][..self.block_size];
        let shared = Space::Shared as usize;
        block.barriers[shared] = now;
        if self.has_clocks {
            for thread in threads {
                block.known[shared].join(&thread.known);
                if orders_global {
                    thread.known = Clock::default();
                }
            }
        }
        if orders_global {
            block.barriers[Space::Global as usize] = now;
            block.known[Space::Global as usize] = block.known[shared].clone();
        }
    }

    pub fn learn(&mut self, thread: usize, clock: &Clock) {
        self.threads[thread].known.join(clock);
    }

    pub fn sync_wave(&mut self, wave: usize, lanes: u64) {
        let now = self.tick();
        let wave = self.threads.chunks_mut(self.wave_size).nth(wave);
        let wave = wave.unwrap_or_default();
        let mut known = Clock::default();
        for (lane, thread) in wave.iter_mut().enumerate() {
            if lanes >> lane & 1 == 1 {
                thread.wave_sync = now;
                known.join(&thread.known);
            }
        }
        if !known.is_zero() {
            for (lane, thread) in wave.iter_mut().enumerate() {
                if lanes >> lane & 1 == 1 {
                    thread.known = known.clone();
                }
            }
        }
    }

    pub fn fence(&mut self, thread: usize, ordering: Ordering) {
        let scopes = ordering.scope as usize + 1;
        if ordering.acquires {
            let own = &mut self.threads[thread];
            for heard in &mut own.heard[..scopes] {
                own.known.join(&std::mem::take(heard));
            }
        }
        if ordering.releases {
            let past = self.past(thread);
            self.threads[thread].fenced[..scopes].fill(past);
        }
    }

    /// The reading half of an atomic.
    pub fn hear(&mut self, thread: usize, ordering: Ordering, from: &Published) {
        let is_near = from.block == self.place(thread).0;
        let own = &mut self.threads[thread];
        let heard = [is_near, ordering.scope == Scope::Device];
        for scope in (0..2).such_that(|&scope| heard[scope] && !from.clocks[scope].is_zero()) {
            self.has_clocks = true;
            match ordering.acquires {
                true => own.known.join(&from.clocks[scope]),
                false => own.heard[scope].join(&from.clocks[scope]),
            }
        }
    }

    /// The writing half. One that also `reads` continues the release sequence.
    pub fn publish(&mut self, thread: usize, ordering: Ordering, reads: bool, to: &mut Published) {
        let (block, _) = self.place(thread);
        if !reads {
            to.clocks = Default::default();
        } else if to.block != block {
            to.clocks[Scope::Block as usize] = Clock::default();
        }
        to.block = block;
        let past = ordering.releases.then(|| self.past(thread));
        for scope in 0..=ordering.scope as usize {
            to.clocks[scope].join(past.as_ref().unwrap_or(&self.threads[thread].fenced[scope]));
        }
    }

    /// All that happens before what a thread does now.
    pub fn past(&mut self, thread: usize) -> Clock {
        let (now, (index, slot)) = (self.tick(), self.place(thread));
        self.has_clocks = true;
        let (own, block) = (
            &self.threads[thread],
            &mut self.blocks[thread / self.block_size],
        );
        let known = &mut block.known[Space::Shared as usize];
        for (space, time) in block.barriers.each().enumerate() {
            known.raise(key(index, WHOLE_BLOCK + space), time);
        }
        let mut past = known.clone();
        past.join(&own.known);
        past.raise(key(index, slot), now);
        if own.wave_sync > self.starts[self.starts.len() - 1] {
            past.raise(
                key(index, FIRST_WAVE + slot / self.wave_size),
                own.wave_sync,
            );
        }
        past
    }
}

fn key(block: u64, slot: usize) -> u64 {
    block << 11 | slot as u64
}
