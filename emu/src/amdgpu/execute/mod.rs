//! Runs one wave for one turn.

mod adder;
mod buffer;
mod checks;
mod image;
mod lanes;
mod matrix;
mod memory;
mod plain;
mod scalar;
mod transfer;
mod unreleased;
mod vector;

use super::entry::Entry;
use super::instruction::{Barrier, Condition, Operation, Vector};
use super::registers::EXEC;
use super::waits::Pending;
use super::wave::{State, Wave};
use super::{CODE_BASE, LANES, MAX_LANES};
use crate::buffer::Buffer;
use crate::{Error, ErrorKind, Launch, Result, Stats, View};
use checks::Checks;
use unreleased::Unreleased;
use vector::Alu;

/// The branches that a wave may take before the next one has its turn.
const BRANCHES_PER_TURN: u32 = 128;

/// How many instructions remember their buffer.
const SITES: usize = 128;

/// What the waves of a block share.
pub struct Group<'a> {
    entry: &'a Entry,
    memory: &'a View,
    launch: &'a Launch<'a>,
    alus: [Alu; 2],
    /// The instructions that a jump has led to, and that have been found to fit the descriptor.
    vetted: Vec<bool>,
    /// The buffers that some instructions last reached.
    recent: [Option<&'a Buffer>; SITES],
    pub checks: Checks<'a>,
    pub lds: Buffer,
    pub unreleased: Unreleased,
    /// Those of the waves that have reached the next barrier.
    pub arriving: Unreleased,
    pub stats: Stats,
    /// Counts of stores and of atomics that changed something, and of all global accesses.
    pub writes: u64,
    pub global_accesses: u64,
}

impl<'a> Group<'a> {
    pub fn new(entry: &'a Entry, memory: &'a View, launch: &'a Launch<'a>, lds: Buffer) -> Self {
        Self {
            entry,
            memory,
            launch,
            alus: Default::default(),
            vetted: Vec::new(),
            recent: [None; SITES],
            checks: Checks::new(&entry.code, memory, launch),
            lds,
            unreleased: Unreleased::default(),
            arriving: Unreleased::default(),
            stats: Stats::default(),
            writes: 0,
            global_accesses: 0,
        }
    }

    fn in_thread(&self, error: Error, thread: usize) -> Error {
        error.in_thread(self.launch.thread_index(thread as u32))
    }

    /// The only buffer that could hold `address`, which instruction `site` is about to access.
    #[inline]
    fn nearest(&mut self, address: u64, site: usize) -> Option<&'a Buffer> {
        let recent = &mut self.recent[site % SITES];
        if recent.is_none_or(|buffer| buffer.offset(address, 1).is_none()) {
            *recent = self.memory.nearest(address);
        }
        *recent
    }

    /// The instruction at an address that is known only as the kernel runs.
    fn follow(&mut self, address: u64) -> Result<usize> {
        let code = &self.entry.code;
        let index = code.find(address).ok_or_else(|| {
            let message = format!("a jump to {address:#x} does not lead to an instruction");
            Error::new(ErrorKind::WildAddress, message)
        })?;
        self.vetted.resize(code.instructions.len(), false);
        if !self.vetted[index] {
            for &index in &code.reach(index, &mut self.vetted) {
                self.entry.vet(index)?;
            }
        }
        Ok(index)
    }
}

/// Runs until the wave ends, reaches a barrier, or has used up its turn.
pub fn run_wave<'a>(wave: &mut Wave<'a>, group: &mut Group<'a>) -> Result<()> {
    let outcome = match wave.registers.halves {
        1 => run::<1>(wave, group),
        _ => run::<2>(wave, group),
    };
    outcome.map_err(|error| match error.instruction() {
        Some(_) => error,
        None => group.entry.code.locate(error, wave.registers.pc - 1),
    })
}

fn run<'a, const HALVES: usize>(wave: &mut Wave<'a>, group: &mut Group<'a>) -> Result<()> {
    let (entry, launch) = (group.entry, group.launch);
    let instructions = entry.code.instructions.as_slice();
    let is_watched = launch.check_uniformity || launch.check_memory || launch.count_cycles;
    let all_lanes = u64::MAX >> (MAX_LANES - LANES * HALVES);
    let mut branches = BRANCHES_PER_TURN;
    let (mut exec, mut active) = (0, 0);
    while branches > 0 {
        let instruction = &instructions[wave.registers.pc];
        wave.registers.pc += 1;
        if is_watched {
            group.checks.before(instruction, wave)?;
        }
        if let Operation::Filler(_) = instruction.operation {
            continue;
        }
        if instruction.uses.meets(wave.waits.blocked) {
            wave.waits.check(instruction)?;
        }
        let registers = &mut wave.registers;
        if exec != registers.pair(EXEC) & all_lanes {
            exec = registers.exec();
            active = exec.count_ones().into();
        }
        group.stats.wave_instructions += 1;
        group.stats.lane_instructions += active;
        match &instruction.operation {
            Operation::Filler(_) | Operation::Nothing | Operation::Cache(None) => {}
            Operation::Vector(Vector {
                adder: Some(op), ..
            }) if exec == all_lanes => adder::run(op, registers),
            Operation::Vector(vector) => group.alus[0].run::<HALVES>(vector, exec, registers),
            Operation::Dual(pair) => vector::run_pair(&mut group.alus, pair, registers),
            Operation::Matrix(op) => matrix::run(op, entry.code.family, registers)?,
            Operation::Scalar(op) => scalar::compute(op, registers),
            Operation::ScalarFloat(vector, dest) => {
                let value = group.alus[0].uniform(vector, registers);
                match dest {
                    Some(dest) => registers.set_scalar(*dest, value),
                    None => registers.scc = value != 0,
                }
            }
            Operation::Lanes(op) => lanes::run(op, instruction, wave, &entry.missing)?,
            Operation::ScalarLoad(load) => {
                scalar::load(load, registers, group)?;
                wave.waits.start_scalar_load(instruction);
            }
            Operation::Memory(access) => {
                memory::access::<HALVES>(access, instruction, wave, group)?
            }
            Operation::Buffer(access) => buffer::access(access, instruction, wave, group)?,
            Operation::Image(access) => image::access(access, instruction, wave, group)?,
            Operation::Cache(Some(counter)) => wave.waits.start(*counter, Pending::default()),
            Operation::Wait(counts) => wave.waits.wait(counts),
            Operation::Branch(condition, target) => {
                let taken = match *condition {
                    Condition::Always => true,
                    Condition::Scc(value) => registers.scc == value,
                    Condition::Mask(register, any) => (registers.mask(register) != 0) == any,
                };
                if taken {
                    wave.go_to(*target);
                    branches -= 1;
                }
            }
            Operation::Jump { target, link } => {
                let address = registers.uniform(*target);
                registers.set_pair(*link, CODE_BASE + u64::from(instruction.address) + 4);
                wave.go_to(group.follow(address)?);
                branches -= 1;
            }
            Operation::Sleep => break,
            Operation::Barrier(step) => {
                barrier(*step, wave, group)?;
                if wave.state == State::AtBarrier {
                    break;
                }
            }
            Operation::End => {
                wave.state = State::Ended;
                group.stats.cycles += wave.clock.as_ref().map_or(0, |clock| clock.now);
                break;
            }
            Operation::Trap => return Err(Error::new(ErrorKind::Trap, "the kernel trapped")),
            Operation::Invalid(reason) => {
                return Err(Error::new(ErrorKind::IllegalInstruction, &**reason));
            }
        }
    }
    Ok(())
}

/// A barrier orders what a wave had finished when it signalled.
fn barrier(step: Barrier, wave: &mut Wave<'_>, group: &mut Group<'_>) -> Result<()> {
    if wave.signalled != (step == Barrier::Wait) {
        let message = "a barrier cannot complete: its signals and waits do not alternate";
        return Err(Error::new(ErrorKind::Deadlock, message));
    }
    if step != Barrier::Wait {
        wave.waits.check_barrier()?;
        group.arriving.add(wave.index, wave.waits.stored_ranges());
    }
    wave.signalled = step == Barrier::Signal;
    if !wave.signalled {
        wave.state = State::AtBarrier;
    }
    Ok(())
}
