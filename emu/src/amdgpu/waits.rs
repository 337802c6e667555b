//! The operations that a wave has in flight, and the registers that it may not touch meanwhile.
//!
//! Memory is accessed at once, and this is only the check. It assumes the worst: nothing completes
//! until a wait says that it must have. Vector and LDS operations complete in order, each kind
//! among itself; scalar loads in any order, so only a count of zero vouches for one.

use super::instruction::{Counts, Instruction, Lanes, Operation, RegisterSet, Space};
use super::{LANES, lanes_of};
use crate::{Error, ErrorKind, Result};
use std::collections::VecDeque;

/// A wave stalls rather than let a counter pass this.
const MAX_IN_FLIGHT: usize = 63;

#[derive(Clone, Copy, Default)]
pub struct Pending {
    /// The registers that it will write.
    pub registers: RegisterSet,
    pub writes_lds: bool,
    /// A flat load has none, since it may take either path.
    pub order: Option<Order>,
}

/// Loads of the same order write their registers in the order of their issue.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Load,
    Sample,
    Local,
}

impl Order {
    #[inline]
    pub fn of(space: Space) -> Option<Self> {
        match space {
            Space::Global | Space::Scratch => Some(Self::Load),
            Space::Local => Some(Self::Local),
            Space::Flat => None,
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

impl Footprint {
    pub fn ranges(&self) -> impl Iterator<Item = (u64, u64)> {
        lanes_of(self.lanes).map(|lane| (self.addresses[lane], self.addresses[lane] + self.size))
    }
}

#[derive(Default)]
pub struct Waits {
    /// The registers in flight, and those that the wave does not have.
    pub blocked: RegisterSet,
    missing: RegisterSet,
    scalar_loads: RegisterSet,
    loads: VecDeque<Pending>,
    local: VecDeque<Pending>,
    /// Kept only for kernels with a barrier.
    pub stores: VecDeque<Footprint>,
}

fn keep_last<T>(queue: &mut VecDeque<T>, count: usize) -> bool {
    let done = queue.len().saturating_sub(count);
    for _ in 0..done {
        queue.pop_front();
    }
    done > 0
}

impl Waits {
    pub fn reset(&mut self, missing: RegisterSet) {
        (self.blocked, self.missing) = (missing, missing);
        self.scalar_loads = RegisterSet::default();
        self.loads.clear();
        self.local.clear();
        self.stores.clear();
    }

    pub fn start_scalar_load(&mut self, registers: RegisterSet) {
        self.scalar_loads |= registers;
        self.blocked |= registers;
    }

    pub fn start_load(&mut self, pending: Pending) {
        self.loads.push_back(pending);
        self.started(pending);
    }

    pub fn start_local(&mut self, pending: Pending) {
        self.local.push_back(pending);
        self.started(pending);
    }

    pub fn start_store(&mut self, footprint: Footprint) {
        self.stores.push_back(footprint);
        keep_last(&mut self.stores, MAX_IN_FLIGHT);
    }

    fn started(&mut self, pending: Pending) {
        self.blocked |= pending.registers;
        if keep_last(&mut self.loads, MAX_IN_FLIGHT) | keep_last(&mut self.local, MAX_IN_FLIGHT) {
            self.recount();
        }
    }

    pub fn wait(&mut self, counts: Counts) {
        if counts.local == 0 {
            self.scalar_loads = RegisterSet::default();
        }
        keep_last(&mut self.loads, counts.loads.into());
        keep_last(&mut self.local, counts.local.into());
        keep_last(&mut self.stores, counts.stores.into());
        self.recount();
    }

    fn recount(&mut self) {
        let mut blocked = self.missing;
        blocked |= self.scalar_loads;
        self.loads
            .iter()
            .chain(&self.local)
            .for_each(|pending| blocked |= pending.registers);
        self.blocked = blocked;
    }

    pub fn lds_write_in_flight(&self) -> bool {
        self.local.iter().any(|pending| pending.writes_lds)
    }

    /// Judges an instruction that uses a blocked register. A load may overwrite what an earlier
    /// one of its own kind will write, since they complete in order.
    #[cold]
    pub fn check(&self, instruction: &Instruction) -> Result<()> {
        let order = match &instruction.operation {
            Operation::Memory(access) => Order::of(access.space),
            Operation::Image(_) => Some(Order::Sample),
            Operation::Lanes(Lanes::Permute { .. }) => Some(Order::Local),
            _ => None,
        };
        self.check_registers(&instruction.uses, &instruction.reads, order)
    }

    pub fn check_registers(
        &self,
        uses: &RegisterSet,
        reads: &RegisterSet,
        order: Option<Order>,
    ) -> Result<()> {
        if let Some(register) = uses.first_shared(&self.missing) {
            return Err(missing_register(&register));
        }
        let in_order = |pending: &Pending| order.is_some() && pending.order == order;
        let loads = self
            .loads
            .iter()
            .map(|p| (p.registers, in_order(p), "vmcnt"));
        let local = self
            .local
            .iter()
            .map(|p| (p.registers, in_order(p), "lgkmcnt"));
        let scalar = [(self.scalar_loads, false, "lgkmcnt(0)")];
        for (registers, in_order, counter) in loads.chain(local).chain(scalar) {
            let (verb, touched) = match reads.meets(&registers) {
                true => ("read", reads),
                false if in_order || !uses.meets(&registers) => continue,
                false => ("overwritten", uses),
            };
            let register = touched.first_shared(&registers).unwrap_or_default();
            let message = format!("{register} is {verb} before its `s_waitcnt {counter}`");
            return Err(Error::new(ErrorKind::Hazard, message));
        }
        Ok(())
    }
}

pub fn missing_register(register: &str) -> Error {
    let message = format!("{register} is beyond the registers that the descriptor allocates");
    Error::new(ErrorKind::IllegalInstruction, message)
}
