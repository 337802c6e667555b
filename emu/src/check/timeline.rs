//! What happens before what, after the memory model of the PTX ISA.
//!
//! One counter runs through the launch, and ticks at whatever orders accesses. Barriers
//! only note its value. Clocks come in with the first release, so most kernels have none.

use super::clock::Clock;
use super::{Access, Ordering, Scope, Space};
use crate::{Error, ErrorKind, Result};

/// A block's keys in a clock: one for each thread, then each wave, then the block as a whole.
const FIRST_WAVE: usize = 1024;
const WHOLE_BLOCK: usize = 2047;

const UNKNOWN_SITE: usize = (1 << 19) - 1;

/// One thread's access. From the top: 32 bits of time, 19 of site, 10 of thread, and three flags.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Stamp(u64);

impl Stamp {
    pub const NONE: Self = Self(0);

    fn time(self) -> u32 {
        (self.0 >> 32) as u32
    }

    pub fn site(self) -> Option<usize> {
        Some(self.0 as u32 as usize >> 13).filter(|&site| site != UNKNOWN_SITE)
    }

    pub fn thread(self) -> usize {
        (self.0 >> 3) as usize % 1024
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
#[derive(Default)]
pub struct Published {
    block: usize,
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

pub struct Timeline {
    now: u32,
    /// When each block so far began.
    starts: Vec<u32>,
    /// By space, the last barrier that ordered it.
    barriers: [u32; 2],
    /// What the whole block knows.
    known: Clock,
    threads: Vec<Thread>,
    has_clocks: bool,
    wave_size: usize,
}

impl Timeline {
    pub fn new(threads: usize, wave_size: usize) -> Self {
        Self {
            now: 0,
            starts: Vec::new(),
            barriers: [0; 2],
            known: Clock::default(),
            threads: vec![Thread::default(); threads],
            has_clocks: false,
            wave_size,
        }
    }

    fn tick(&mut self) -> u32 {
        self.now = self.now.saturating_add(1);
        self.now
    }

    pub fn begin_block(&mut self) {
        let now = self.tick();
        self.starts.push(now);
        self.known = Clock::default();
        if std::mem::take(&mut self.has_clocks) {
            self.threads.fill(Thread::default());
        }
    }

    pub fn stamp(&self, access: &Access, thread: usize) -> Result<Stamp> {
        if self.now == u32::MAX {
            let message = "the launch synchronises too often to be checked";
            return Err(Error::new(ErrorKind::LimitReached, message));
        }
        let flags = match access.atomic.map(|ordering| ordering.scope) {
            None => 0,
            Some(Scope::Device) => 2,
            Some(Scope::Block) => 6,
        };
        let low = access.site.min(UNKNOWN_SITE) << 13 | thread << 3 | flags;
        Ok(Stamp(
            u64::from(self.now) << 32 | low as u64 | u64::from(access.writes),
        ))
    }

    fn block(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn block_of(&self, stamp: Stamp) -> u64 {
        self.starts.partition_point(|&start| start <= stamp.time()) as u64 - 1
    }

    pub fn is_in_this_block(&self, stamp: Stamp) -> bool {
        stamp.time() >= self.starts[self.block()]
    }

    /// 0 within a wave, 1 within the current block, and 2 beyond.
    pub fn distance(&self, a: Stamp, b: Stamp) -> u8 {
        if self.is_in_this_block(a) && self.is_in_this_block(b) {
            u8::from(a.thread() / self.wave_size != b.thread() / self.wave_size)
        } else {
            2
        }
    }

    /// Whether an access, if there was one, happens before what `thread` does now.
    pub fn precedes(&self, earlier: Stamp, thread: usize, space: Space) -> bool {
        let (time, other, own) = (earlier.time(), earlier.thread(), &self.threads[thread]);
        if earlier == Stamp::NONE {
            return true;
        }
        if self.is_in_this_block(earlier)
            && (other == thread
                || time < self.barriers[space as usize]
                || time < own.wave_sync.min(self.threads[other].wave_sync)
                    && other / self.wave_size == thread / self.wave_size)
        {
            return true;
        }
        if !self.has_clocks {
            return false;
        }
        let block = self.block_of(earlier);
        [WHOLE_BLOCK, FIRST_WAVE + other / self.wave_size, other]
            .map(|slot| key(block, slot))
            .iter()
            .any(|&key| own.known.get(key) > time || self.known.get(key) > time)
    }

    pub fn barrier(&mut self, orders_global: bool) {
        let now = self.tick();
        self.barriers[Space::Shared as usize] = now;
        if orders_global {
            self.barriers[Space::Global as usize] = now;
            if self.has_clocks {
                for thread in &mut self.threads {
                    self.known.join(&std::mem::take(&mut thread.known));
                }
            }
        }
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
        let is_near = from.block == self.block();
        let own = &mut self.threads[thread];
        let heard = [is_near, ordering.scope == Scope::Device];
        for scope in (0..2).filter(|&scope| heard[scope] && !from.clocks[scope].is_zero()) {
            self.has_clocks = true;
            match ordering.acquires {
                true => own.known.join(&from.clocks[scope]),
                false => own.heard[scope].join(&from.clocks[scope]),
            }
        }
    }

    /// The writing half. One that also `reads` continues the release sequence.
    pub fn publish(&mut self, thread: usize, ordering: Ordering, reads: bool, to: &mut Published) {
        if !reads {
            to.clocks = Default::default();
        } else if to.block != self.block() {
            to.clocks[Scope::Block as usize] = Clock::default();
        }
        to.block = self.block();
        let past = ordering.releases.then(|| self.past(thread));
        for scope in 0..=ordering.scope as usize {
            to.clocks[scope].join(past.as_ref().unwrap_or(&self.threads[thread].fenced[scope]));
        }
    }

    /// All that happens before what a thread does now.
    fn past(&mut self, thread: usize) -> Clock {
        let (now, block) = (self.tick(), self.block() as u64);
        self.has_clocks = true;
        let barrier = self.barriers[Space::Global as usize];
        self.known.raise(key(block, WHOLE_BLOCK), barrier);
        let own = &self.threads[thread];
        let mut past = self.known.clone();
        past.join(&own.known);
        past.raise(key(block, thread), now);
        if own.wave_sync > barrier {
            past.raise(
                key(block, FIRST_WAVE + thread / self.wave_size),
                own.wave_sync,
            );
        }
        past
    }
}

fn key(block: u64, slot: usize) -> u64 {
    block << 11 | slot as u64
}
