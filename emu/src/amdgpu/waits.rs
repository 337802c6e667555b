//! The operations that a wave has in flight, and the registers that it may not touch meanwhile.
//!
//! Memory is accessed at once, and this is only the check. It assumes the worst: nothing completes
//! until a wait says that it must have. Vector and LDS operations complete in order within their
//! counter; scalar loads in any order, so only a count of zero vouches for one.

use super::family::Family;
use super::instruction::{Counts, Instruction, Lanes, Operation, Space, Transfer};
use super::registers::{RegisterSet, Sketch};
use super::{LANES, lanes_of};
use crate::{Error, ErrorKind, Result};
use isowave_lean::*;
use std::collections::VecDeque;

/// A wave stalls rather than let a counter pass this.
pub const MAX_IN_FLIGHT: usize = 63;

/// As RDNA 4 has them. The other families count several kinds on one.
#[derive(Clone, Copy, PartialEq)]
pub enum Counter {
    Load,
    Store,
    Sample,
    Local,
    Scalar,
}

impl Counter {
    pub const COUNT: usize = 5;
}

/// Loads of the same order write their registers in the order of their issue.
#[derive(PartialEq)]
enum Order {
    Load,
    Sample,
    Local,
}

fn order(instruction: &Instruction, family: &Family) -> Option<Order> {
    let order = match &instruction.operation {
        Operation::Lanes(Lanes::Permute { .. }) => return Some(Order::Local),
        Operation::Memory(access) => match access.transfer.space {
            Space::Local => return Some(Order::Local),
            // It may take either path.
            Space::Flat => return None,
            Space::Global | Space::Scratch => Order::Load,
        },
        Operation::Buffer(_) => Order::Load,
        Operation::Image(_) => Order::Sample,
        _ => return None,
    };
    family.loads_write_in_order.then_some(order)
}

/// One place in a counter.
#[derive(Clone, Copy, Default)]
pub struct Pending<'a> {
    /// The instruction whose results are on their way.
    pub load: Option<&'a Instruction>,
    pub writes_lds: bool,
}

impl<'a> Pending<'a> {
    #[inline]
    pub fn load(instruction: &'a Instruction) -> Self {
        Self {
            load: Some(instruction),
            writes_lds: false,
        }
    }
}

/// The bytes that a store to global memory covers.
#[derive(Clone)]
pub struct Footprint {
    pub addresses: [u64; LANES],
    pub lanes: u32,
    pub size: u64,
}

pub struct Waits<'a> {
    family: &'static Family,
    /// The registers in flight.
    pub blocked: Sketch,
    queues: [VecDeque<Pending<'a>>; Counter::COUNT],
    scalar_loads: RegisterSet,
    scalars_blocked: Sketch,
    /// How many stores have started, and with its number what each one in flight covers.
    stores: usize,
    footprints: VecDeque<(usize, Footprint)>,
}

impl<'a> Waits<'a> {
    pub fn new(family: &'static Family) -> Self {
        Self {
            family,
            blocked: Sketch::default(),
            queues: Default::default(),
            scalar_loads: RegisterSet::default(),
            scalars_blocked: Sketch::default(),
            stores: 0,
            footprints: VecDeque::new(),
        }
    }

    pub fn reset(&mut self) {
        self.wait(&Counts([0; Counter::COUNT]));
    }

    pub fn start_scalar_load(&mut self, instruction: &Instruction) {
        self.scalar_loads |= instruction.writes;
        self.scalars_blocked |= instruction.fills;
        self.blocked |= instruction.fills;
    }

    #[inline]
    pub fn start(&mut self, counter: Counter, pending: Pending<'a>) {
        if let Some(instruction) = pending.load {
            self.blocked |= instruction.fills;
        }
        let queue = &mut self.queues[counter as usize];
        if queue.len() == MAX_IN_FLIGHT {
            queue.pop_front();
        }
        queue.push_back(pending);
        if counter == Counter::Store {
            self.stores += 1;
            self.forget_finished_stores();
        }
    }

    /// Starts an access to vector memory, which counts as a load if it returns anything.
    #[inline]
    pub fn start_vector(&mut self, transfer: &Transfer, pending: Pending<'a>) {
        match transfer.dest {
            Some(_) => self.start(Counter::Load, pending),
            None => self.start(self.family.stores, Pending::default()),
        }
    }

    /// Notes some bytes of the store that is about to start.
    pub fn cover(&mut self, footprint: Footprint) {
        self.footprints.push_back((self.stores, footprint));
    }

    fn forget_finished_stores(&mut self) {
        let oldest = self.stores - self.queues[Counter::Store as usize].len();
        while self.footprints.front().is_some_and(|(n, _)| *n < oldest) {
            self.footprints.pop_front();
        }
    }

    /// The start and end of each run of bytes that a store in flight covers.
    pub fn stored_ranges(&self) -> impl Iterator<Item = (u64, u64)> {
        self.footprints.iter().flat_each(|(_, store)| {
            let starts = lanes_of(store.lanes).map(|lane| store.addresses[lane]);
            starts.map(|start| (start, start + store.size))
        })
    }

    #[inline]
    pub fn wait(&mut self, Counts(counts): &Counts) {
        if self.scalars_blocked.is_any() && counts[self.family.scalar_loads as usize] == 0 {
            self.scalar_loads = RegisterSet::default();
            self.scalars_blocked = Sketch::default();
        }
        let mut blocked = self.scalars_blocked;
        for (queue, &count) in self.queues.iter_mut().beside(counts) {
            if queue.is_empty() {
                continue;
            }
            if count == 0 {
                queue.clear();
            }
            while queue.len() > count.into() {
                queue.pop_front();
            }
            for instruction in queue.iter().map_some(|pending| pending.load) {
                blocked |= instruction.fills;
            }
        }
        self.blocked = blocked;
        if !self.footprints.is_empty() {
            self.forget_finished_stores();
        }
    }

    /// Fails if a barrier would not order a write to the LDS.
    pub fn check_barrier(&self) -> Result<()> {
        let local = Counter::Local as usize;
        if self.queues[local].iter().any(|pending| pending.writes_lds) {
            let wait = self.family.waits[local];
            let message = format!("a write to the LDS reaches a barrier before its `{wait}`");
            return Err(Error::new(ErrorKind::Hazard, message));
        }
        Ok(())
    }

    /// Judges an instruction that may use a blocked register. A load may overwrite what an earlier
    /// one of its own order will write.
    #[cold]
    pub fn check(&self, instruction: &Instruction) -> Result<()> {
        let order = order(instruction, self.family);
        self.judge(&instruction.reads, &instruction.writes, order)
    }

    /// The same for registers that are chosen at run time.
    pub fn check_registers(&self, reads: &RegisterSet, writes: &RegisterSet) -> Result<()> {
        self.judge(reads, writes, None)
    }

    fn judge(&self, reads: &RegisterSet, writes: &RegisterSet, own: Option<Order>) -> Result<()> {
        let judge = |filled: &RegisterSet, in_order: bool, counter: usize| {
            let (verb, touched) = match reads.meets(filled) {
                true => ("read", reads),
                false if in_order || !writes.meets(filled) => return Ok(()),
                false => ("overwritten", writes),
            };
            let register = touched.first_shared(filled).unwrap_or_default();
            let wait = self.family.waits[counter];
            let message = format!("{register} is {verb} before its `{wait}`");
            Err(Error::new(ErrorKind::Hazard, message))
        };
        for (counter, queue) in self.queues.iter().enumerate() {
            for load in queue.iter().map_some(|pending| pending.load) {
                let in_order = own.is_some() && order(load, self.family) == own;
                judge(&load.writes, in_order, counter)?;
            }
        }
        judge(&self.scalar_loads, false, self.family.scalar_loads as usize)
    }
}
