//! A model of the cycles that a wave takes when it has the machine to itself.
//!
//! It issues one instruction a cycle, in order, once the registers that it reads are ready, and
//! stalls at a wait until enough operations have come back. The latencies are those of LLVM's
//! scheduling models. Caches, bandwidth and other waves are left out.

use super::family::Family;
use super::instruction::{Counts, Instruction, Lanes, Operation, Space, Vector};
use super::ops::Type;
use super::registers::{EXEC, RegisterSet};
use super::waits::{Counter, MAX_IN_FLIGHT};
use isowave_lean::*;
use std::collections::VecDeque;

/// In issue cycles: one clock on RDNA, and four on CDNA.
pub struct Latencies {
    scalar: u64,
    scalar_float: u64,
    vector: u64,
    wide: u64,
    multiply: u64,
    transcendental: u64,
    double: u64,
    double_transcendental: u64,
    matrix: u64,
    taken_branch: u64,
    local: u64,
    scalar_memory: u64,
    memory: u64,
}

pub const CDNA: Latencies = Latencies {
    scalar: 1,
    scalar_float: 1,
    vector: 1,
    wide: 2,
    multiply: 1,
    transcendental: 4,
    double: 1,
    double_transcendental: 4,
    matrix: 4,
    taken_branch: 8,
    local: 5,
    scalar_memory: 5,
    memory: 80,
};

pub const RDNA: Latencies = Latencies {
    scalar: 2,
    scalar_float: 4,
    vector: 5,
    wide: 6,
    multiply: 8,
    transcendental: 10,
    double: 38,
    double_transcendental: 40,
    matrix: 5,
    taken_branch: 32,
    local: 20,
    scalar_memory: 20,
    memory: 320,
};

pub fn is_transcendental(name: &str) -> bool {
    let stem = name.trim_start_matches("s_").split('_').next();
    matches!(
        stem,
        Some("exp" | "log" | "rcp" | "rsq" | "sqrt" | "sin" | "cos")
    )
}

impl Latencies {
    fn of_vector(&self, vector: &Vector, name: &str) -> u64 {
        let types = || vector.op.sources.iter().followed_by(&vector.op.result);
        let double = types().any(|&ty| ty == Type::F64);
        let multiplies = ["mul_lo_u32", "mul_hi_u32", "mul_hi_i32"].contains(&name);
        match (is_transcendental(name), double) {
            (true, true) => self.double_transcendental,
            (true, false) => self.transcendental,
            (false, true) => self.double,
            _ if multiplies => self.multiply,
            _ if name.starts_with("mad_") && name.contains("64_") => self.multiply.max(self.wide),
            _ if types().any(|ty| ty.is_wide()) => self.wide,
            _ => self.vector,
        }
    }
}

/// When one wave's results are ready.
pub struct Clock {
    family: &'static Family,
    /// The cycle at which the next instruction can issue.
    pub now: u64,
    ready: [u64; RegisterSet::CAPACITY],
    scc_ready: u64,
    exec_ready: u64,
    matrix_free: u64,
    returns: [VecDeque<u64>; Counter::COUNT],
}

impl Clock {
    pub fn new(family: &'static Family) -> Self {
        Self {
            family,
            now: 0,
            ready: [0; RegisterSet::CAPACITY],
            scc_ready: 0,
            exec_ready: 0,
            matrix_free: 0,
            returns: Default::default(),
        }
    }

    pub fn take_branch(&mut self) {
        self.now += self.family.latencies.taken_branch - 1;
    }

    pub fn issue(&mut self, instruction: &Instruction) {
        let (family, name) = (self.family, instruction.name[1]);
        let latencies = &family.latencies;
        let inputs = instruction.reads.members().map(|place| self.ready[place]);
        self.now = inputs.gather(self.now, u64::max);
        let is_scalar = instruction.name[0] == "s_";
        if !is_scalar || name.starts_with("cbranch_exec") {
            self.now = self.now.max(self.exec_ready);
        }
        let reads_scc = ["cbranch_scc", "cselect", "cmov", "addc", "subb"];
        if is_scalar && (name.contains("_ci_") || reads_scc.iter().any(|s| name.starts_with(s))) {
            self.now = self.now.max(self.scc_ready);
        }
        let vector_counter = |returns: bool| {
            if returns {
                Counter::Load
            } else {
                family.stores
            }
        };
        let latency = match &instruction.operation {
            Operation::Filler(slots) => return self.now += u64::from(*slots),
            Operation::Wait(counts) => self.wait(*counts),
            Operation::Scalar(_) | Operation::Jump { .. } => latencies.scalar,
            Operation::ScalarFloat(..) if is_scalar => latencies.scalar_float,
            Operation::ScalarFloat(..) => latencies.transcendental,
            Operation::Vector(vector) => latencies.of_vector(vector, name),
            Operation::Matrix(_) => {
                // The unit takes one at a time.
                self.now = self.now.max(self.matrix_free);
                self.matrix_free = self.now + latencies.matrix;
                latencies.matrix
            }
            Operation::Dual(_) => latencies.vector,
            Operation::Lanes(Lanes::Permute { .. }) => self.start(Counter::Local, latencies.local),
            Operation::Lanes(_) => latencies.vector,
            Operation::ScalarLoad(_) => self.start(family.scalar_loads, latencies.scalar_memory),
            Operation::Memory(access) => {
                let space = access.transfer.space;
                if let Space::Local | Space::Flat = space {
                    self.start(Counter::Local, latencies.local);
                }
                if space != Space::Local {
                    let counter = vector_counter(access.transfer.dest.is_some());
                    self.start(counter, latencies.memory);
                }
                0
            }
            Operation::Buffer(access) => {
                let counter = vector_counter(access.transfer.dest.is_some());
                self.start(counter, latencies.memory)
            }
            Operation::Image(access) => match access.sampler {
                Some(_) => self.start(family.samples, latencies.memory),
                None => self.start(family.stores, latencies.memory),
            },
            Operation::Cache(Some(counter)) => self.start(*counter, 1),
            _ => 0,
        };
        let done = self.now + latency;
        for place in instruction.writes.members() {
            self.ready[place] = done;
        }
        if instruction
            .writes
            .meets(&RegisterSet::scalars(EXEC.into(), 2))
        {
            self.exec_ready = done;
        }
        let keeps_scc = ["mov", "mul", "cselect"]
            .iter()
            .any(|s| name.starts_with(s));
        if is_scalar && latency > 0 && !keeps_scc {
            self.scc_ready = done;
        }
        self.now += 1;
    }

    /// Only a wait stalls for the result, so its registers have no latency.
    fn start(&mut self, counter: Counter, latency: u64) -> u64 {
        let queue = &mut self.returns[counter as usize];
        if queue.len() == MAX_IN_FLIGHT {
            self.now = self.now.max(queue.pop_front().unwrap_or(0));
        }
        queue.push_back(self.now + latency);
        0
    }

    fn wait(&mut self, Counts(counts): Counts) -> u64 {
        for (queue, count) in self.returns.iter_mut().beside(counts.each()) {
            let finished = queue.len().saturating_sub(count.into());
            self.now = queue.drain(..finished).gather(self.now, u64::max);
        }
        0
    }
}
