//! Runs a block: starts its waves as the descriptor asks, and takes turns among them.

use super::entry::Entry;
use super::execute::{Group, run_wave};
use super::object::Preload;
use super::registers::EXEC;
use super::timing::Clock;
use super::waits::Waits;
use super::wave::{Registers, State, Wave, junk};
use super::{ARGUMENTS_BASE, LANES, PACKET_BASE, Row};
use crate::buffer::Buffer;
use crate::schedule::Block;
use crate::{Error, ErrorKind, Launch, Result, Stats, View};
use isowave_lean::*;
use std::sync::atomic::Ordering::Relaxed;

/// Turns without a barrier after which a block is watched for going round in circles.
const SUSPICIOUS_TURNS: u64 = 64;

/// One host thread's waves and LDS, reused from block to block.
pub struct Worker<'a> {
    entry: &'a Entry,
    launch: &'a Launch<'a>,
    group: Group<'a>,
    waves: Vec<Wave<'a>>,
    blank: Registers,
    /// The first v0 and EXEC of each row of threads.
    threads: Vec<(Row, u32)>,
}

impl<'a> Worker<'a> {
    pub fn new(entry: &'a Entry, memory: &'a View, launch: &'a Launch<'a>) -> Result<Self> {
        let (descriptor, family) = (&entry.descriptor, entry.code.family);
        let blank = Registers::junk(descriptor.vector_rows(), family.halves);
        let count = launch.threads.iter().product::<u32>() as usize;
        let waves = count.div_ceil(family.halves * LANES);
        let mut threads = vec![(*blank.vector(0, 0), 0); waves * family.halves];
        for thread in 0..count {
            let index = launch.thread_index(thread as u32);
            let (ids, exec) = &mut threads[thread / LANES];
            ids[thread % LANES] =
                (0..descriptor.thread_axes).sum_of(|axis| index[axis] << (10 * axis));
            *exec |= 1 << (thread % LANES);
        }
        let wave = |index| {
            Ok(Wave {
                registers: blank.clone(),
                state: State::Ended,
                signalled: false,
                waits: Waits::new(family),
                clock: None,
                scratch: Buffer::filled(0, family.halves * LANES * entry.scratch_bytes(), 0)?,
                index,
            })
        };
        let lds = Buffer::filled(0, entry.shared_bytes(launch) as usize, 0)?;
        Ok(Self {
            entry,
            launch,
            group: Group::new(entry, memory, launch, lds),
            waves: (0..waves).try_map_vec(wave)?,
            blank,
            threads,
        })
    }

    fn start(&mut self, block: &Block<'_>) {
        let spoil = |buffer: &Buffer| {
            for (position, word) in buffer.words().iter().enumerate() {
                word.store(junk(position), Relaxed);
            }
        };
        spoil(&self.group.lds);
        self.group.stats = Stats::default();
        self.group.unreleased.clear();
        self.group.arriving.clear();
        self.group.checks.begin_block();
        let (descriptor, family) = (&self.entry.descriptor, self.entry.code.family);
        for (wave, rows) in (self.waves.iter_mut()).beside(self.threads.chunks(family.halves)) {
            spoil(&wave.scratch);
            (wave.state, wave.signalled) = (State::Running, false);
            wave.waits.reset();
            wave.clock = (self.launch.count_cycles).then(|| Box::new(Clock::new(family)));
            let registers = &mut wave.registers;
            (registers.pc, registers.scc) = (self.entry.start, self.blank.scc);
            registers.scalars = self.blank.scalars;
            registers.set_pair(EXEC, 0);
            for (half, (ids, exec)) in rows.iter().enumerate() {
                registers.vectors[half].copy_from_slice(&self.blank.vectors[half]);
                registers.vectors[half][0] = *ids;
                registers.set_scalar(EXEC + half as u8, *exec);
            }
            for &(register, preload) in &descriptor.preloads {
                let [_, y, z] = block.index;
                let value = match preload {
                    Preload::PacketAddress => PACKET_BASE,
                    Preload::ArgumentsAddress => ARGUMENTS_BASE,
                    Preload::DispatchId => 0,
                    Preload::ScratchBytes => descriptor.scratch_bytes.into(),
                    Preload::BlockIndex(axis) => block.index[axis].into(),
                    Preload::PackedBlockIndex => (z << 16 | y).into(),
                    Preload::WaveIndex => (wave.index as u64) << 25,
                };
                match preload.words() {
                    1 => registers.set_scalar(register, value as u32),
                    _ => registers.set_pair(register, value),
                }
            }
        }
    }

    pub fn run(&mut self, block: &Block<'_>) -> Result<Stats> {
        self.start(block);
        let outcome = self.take_turns(block);
        match &mut self.group.checks.shadow {
            Some(shadow) => shadow.end_block(outcome),
            None => outcome,
        }
    }

    fn take_turns(&mut self, block: &Block<'_>) -> Result<Stats> {
        let mut turns = 0;
        let mut snapshot = None;
        loop {
            for wave in self
                .waves
                .iter_mut()
                .such_that(|wave| wave.state == State::Running)
            {
                run_wave(wave, &mut self.group)?;
            }
            let any = |state| self.waves.iter().any(|wave| wave.state == state);
            if any(State::Running) {
                turns += 1;
                if turns >= SUSPICIOUS_TURNS {
                    self.watch(turns, &mut snapshot)?;
                }
            } else if any(State::AtBarrier) {
                self.release()?;
                (turns, snapshot) = (0, None);
            } else {
                return Ok(self.group.stats);
            }
            block.poll(self.group.stats.wave_instructions)?;
        }
    }

    /// Lets the waves past a barrier. Those that have ended do not count.
    fn release(&mut self) -> Result<()> {
        let code = &self.entry.code;
        let waiting = |wave: &&Wave| wave.state == State::AtBarrier && wave.registers.exec() != 0;
        let mut places = (self.waves.iter().filter(waiting)).map(|wave| wave.registers.pc - 1);
        let first = places.next();
        if let Some(first) = first
            && let Some(other) = places.find(|&place| place != first)
        {
            let other = code.describe(other);
            let message = format!("a barrier cannot complete: another wave waits at {other}");
            return Err(code.locate(Error::new(ErrorKind::Deadlock, message), first));
        }
        let group = &mut self.group;
        if let Some(shadow) = &mut group.checks.shadow {
            let notes = first.and_then(|first| code.instructions[first].notes.as_ref());
            shadow.barrier(!notes.is_some_and(|notes| notes.orders_shared_only))?;
        }
        std::mem::swap(&mut group.unreleased, &mut group.arriving);
        group.unreleased.sort();
        group.arriving.clear();
        for wave in &mut self.waves {
            if wave.state == State::AtBarrier {
                wave.state = State::Running;
            }
        }
        Ok(())
    }

    /// Fails once the block is back in an earlier state and nothing outside can change that.
    /// Snapshots at powers of two find a cycle of any length (Brent's method).
    fn watch(&self, turns: u64, snapshot: &mut Option<(u64, Vec<Registers>)>) -> Result<()> {
        let alone = self.launch.blocks == [1; 3];
        let events = self.group.writes + if alone { 0 } else { self.group.global_accesses };
        let registers = || self.waves.iter().map(|wave| &wave.registers);
        if let Some((then, earlier)) = snapshot
            && *then == events
            && registers().eq(earlier.iter())
        {
            let stuck = |state| self.waves.iter().find(|wave| wave.state == state);
            let message = match stuck(State::AtBarrier) {
                Some(_) => "a barrier cannot complete: a wave loops for ever without reaching it",
                None => "a wave loops for ever",
            };
            let place = stuck(State::Running).map_or(0, |wave| wave.registers.pc);
            let error = Error::new(ErrorKind::Deadlock, message);
            return Err(self.entry.code.locate(error, place));
        }
        if turns.is_power_of_two() {
            *snapshot = Some((events, registers().cloned().collect_vec()));
        }
        Ok(())
    }
}
