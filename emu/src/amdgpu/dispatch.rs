//! Launches a kernel: lays out its arguments, starts each block's waves as the descriptor asks,
//! and takes turns among them.

use super::execute::{Group, run_wave};
use super::instruction::{Action, Code, Condition, EXEC, Operation, RegisterSet, Space};
use super::object::{Descriptor, Hidden, KernelInfo, Preload};
use super::waits::{Waits, missing_register};
use super::wave::{Registers, State, Wave, junk};
use super::{ARGUMENTS_BASE, CODE_BASE, LANES, PACKET_BASE, Row, invalid};
use crate::buffer::Buffer;
use crate::schedule::{Block, run_blocks};
use crate::{Error, ErrorKind, Launch, Param, Program, Result, Stats, View};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// Turns without a barrier after which a block is watched for going round in circles.
const SUSPICIOUS_TURNS: u64 = 64;

pub struct Entry {
    code: Arc<Code>,
    segments: Vec<Arc<Buffer>>,
    descriptor: Descriptor,
    params: Vec<Param>,
    hidden: Vec<(Param, Hidden)>,
    argument_bytes: usize,
    start: usize,
    missing: RegisterSet,
    has_barrier: bool,
    has_wide_atomics: bool,
}

impl Entry {
    /// Fails if any instruction that branches can reach is invalid.
    pub fn new(kernel: &KernelInfo, code: Arc<Code>, segments: Vec<Arc<Buffer>>) -> Result<Self> {
        let descriptor = kernel.descriptor.clone();
        let start = code.find(CODE_BASE.wrapping_add(descriptor.entry));
        let start = start.ok_or_else(|| invalid("its entry point is not an instruction"))?;
        let missing = RegisterSet::vectors(descriptor.vgprs, 256 - descriptor.vgprs);
        let (mut has_barrier, mut has_wide_atomics) = (false, false);
        let mut seen = vec![false; code.instructions.len()];
        let mut work = vec![start];
        while let Some(index) = work.pop() {
            if std::mem::replace(&mut seen[index], true) {
                continue;
            }
            let instruction = &code.instructions[index];
            if instruction.uses.meets(&missing) {
                let register = instruction.uses.first_shared(&missing).unwrap_or_default();
                return Err(
                    invalid(missing_register(&register)).at_instruction(instruction.describe())
                );
            }
            match &instruction.operation {
                Operation::Invalid(reason) => {
                    return Err(invalid(reason).at_instruction(instruction.describe()));
                }
                Operation::End | Operation::Trap => continue,
                Operation::Jump { .. } => {
                    (has_barrier, has_wide_atomics) = (true, true);
                    continue;
                }
                Operation::Branch(condition, target) => {
                    work.push(*target);
                    if *condition == Condition::Always {
                        continue;
                    }
                }
                Operation::Barrier => has_barrier = true,
                Operation::Memory(access) if access.size == 8 && access.space != Space::Local => {
                    has_wide_atomics |=
                        access.coherent || matches!(access.action, Action::Atomic(_));
                }
                _ => {}
            }
            work.push(index + 1);
        }
        Ok(Self {
            code,
            segments,
            descriptor,
            params: kernel.params.clone(),
            hidden: kernel.hidden.clone(),
            argument_bytes: kernel.argument_bytes,
            start,
            missing,
            has_barrier,
            has_wide_atomics,
        })
    }

    /// What no argument covers is junk. Compilers widen loads up to the segment's alignment.
    fn arguments(&self, launch: &Launch<'_>) -> Vec<u8> {
        let mut bytes = vec![0xdb; self.argument_bytes.next_multiple_of(16)];
        for &Param { offset, size } in &self.params {
            bytes[offset..][..size].copy_from_slice(&launch.params[offset..][..size]);
        }
        for &(Param { offset, size }, kind) in &self.hidden {
            let value = match kind {
                Hidden::Blocks(axis) => launch.blocks[axis],
                Hidden::Threads(axis) => launch.threads[axis],
                Hidden::Dimensions => dimensions(launch),
                Hidden::DynamicShared => launch.dynamic_shared,
                Hidden::Zero => 0,
            };
            let value = value.to_le_bytes().into_iter().chain(std::iter::repeat(0));
            bytes.splice(offset..offset + size, value.take(size));
        }
        bytes
    }

    fn shared_bytes(&self, launch: &Launch<'_>) -> u32 {
        self.descriptor.shared_bytes + launch.dynamic_shared
    }

    /// The HSA kernel dispatch packet.
    fn packet(&self, launch: &Launch<'_>) -> Vec<u8> {
        const KERNEL_DISPATCH: u32 = 2;
        let [x, y, z] = launch.threads;
        let mut words = vec![dimensions(launch) << 16 | KERNEL_DISPATCH, y << 16 | x, z];
        words.extend((0..3).map(|axis| launch.blocks[axis].wrapping_mul(launch.threads[axis])));
        words.extend([
            self.descriptor.scratch_bytes,
            self.shared_bytes(launch),
            0,
            0,
        ]);
        words.extend([
            ARGUMENTS_BASE as u32,
            (ARGUMENTS_BASE >> 32) as u32,
            0,
            0,
            0,
            0,
        ]);
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }
}

fn dimensions(launch: &Launch<'_>) -> u32 {
    let used = |&axis: &usize| launch.blocks[axis] > 1 || launch.threads[axis] > 1;
    (0..3).rfind(used).unwrap_or(0) as u32 + 1
}

impl Program for Entry {
    fn run(&self, mut memory: View, launch: &Launch<'_>) -> Result<Stats> {
        for segment in &self.segments {
            memory.map(segment.clone());
        }
        for (base, bytes) in [
            (ARGUMENTS_BASE, self.arguments(launch)),
            (PACKET_BASE, self.packet(launch)),
        ] {
            memory.map(Arc::new(Buffer::with_bytes(base, &bytes, false)?));
        }
        run_blocks(launch, || {
            let mut worker = Worker::new(self, &memory, launch);
            move |block: &Block<'_>| worker.as_mut().map_err(|error| error.clone())?.run(block)
        })
    }
}

/// One host thread's waves and LDS, reused from block to block.
struct Worker<'a> {
    entry: &'a Entry,
    launch: &'a Launch<'a>,
    group: Group<'a>,
    waves: Vec<Wave>,
    blank: Registers,
    /// Each wave's first v0 and EXEC.
    threads: Vec<(Row, u32)>,
}

impl<'a> Worker<'a> {
    fn new(entry: &'a Entry, memory: &'a View, launch: &'a Launch<'a>) -> Result<Self> {
        let descriptor = &entry.descriptor;
        let blank = Registers::junk(descriptor.vgprs);
        let count = launch.threads.iter().product::<u32>() as usize;
        let mut threads = vec![(blank.vectors[0], 0); count.div_ceil(LANES)];
        for thread in 0..count {
            let index = launch.thread_index(thread as u32);
            let (ids, exec) = &mut threads[thread / LANES];
            ids[thread % LANES] = (0..descriptor.thread_axes)
                .map(|axis| index[axis] << (10 * axis))
                .sum();
            *exec |= 1 << (thread % LANES);
        }
        let scratch_bytes = LANES * descriptor.scratch_bytes.next_multiple_of(4) as usize;
        let wave = |index| {
            Ok(Wave {
                registers: blank.clone(),
                state: State::Ended,
                waits: Waits::default(),
                scratch: Buffer::filled(0, scratch_bytes, 0)?,
                index,
            })
        };
        let lds = Buffer::filled(0, entry.shared_bytes(launch) as usize, 0)?;
        Ok(Self {
            entry,
            launch,
            group: Group::new(
                &entry.code,
                memory,
                launch,
                lds,
                entry.has_barrier,
                entry.has_wide_atomics,
            ),
            waves: (0..threads.len()).map(wave).collect::<Result<_>>()?,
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
        let descriptor = &self.entry.descriptor;
        for (wave, (ids, exec)) in self.waves.iter_mut().zip(&self.threads) {
            spoil(&wave.scratch);
            wave.state = State::Running;
            wave.waits.reset(self.entry.missing);
            let registers = &mut wave.registers;
            (registers.pc, registers.scc) = (self.entry.start, self.blank.scc);
            registers.scalars = self.blank.scalars;
            registers.vectors.copy_from_slice(&self.blank.vectors);
            registers.vectors[0] = *ids;
            registers.set_pair(EXEC, (*exec).into());
            for &(register, preload) in &descriptor.preloads {
                let register = register as u8;
                match preload {
                    Preload::PacketAddress => registers.set_pair(register, PACKET_BASE),
                    Preload::ArgumentsAddress => registers.set_pair(register, ARGUMENTS_BASE),
                    Preload::DispatchId => registers.set_pair(register, 0),
                    Preload::ScratchBytes => {
                        registers.set_scalar(register, descriptor.scratch_bytes)
                    }
                    Preload::BlockIndex(axis) => registers.set_scalar(register, block.index[axis]),
                }
            }
        }
    }

    fn run(&mut self, block: &Block<'_>) -> Result<Stats> {
        self.start(block);
        let mut turns = 0;
        let mut snapshot = None;
        loop {
            for wave in self
                .waves
                .iter_mut()
                .filter(|wave| wave.state == State::Running)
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
        let waiting = |wave: &&Wave| wave.state == State::AtBarrier && wave.registers.exec() != 0;
        let mut places = self
            .waves
            .iter()
            .filter(waiting)
            .map(|wave| wave.registers.pc - 1);
        if let Some(first) = places.next()
            && let Some(other) = places.find(|&place| place != first)
        {
            let [first, other] =
                [first, other].map(|at| self.entry.code.instructions[at].describe());
            let message = format!("a barrier cannot complete: another wave waits at {other}");
            return Err(Error::new(ErrorKind::Deadlock, message).at_instruction(first));
        }
        self.group.unreleased.clear();
        for wave in self
            .waves
            .iter_mut()
            .filter(|wave| wave.state == State::AtBarrier)
        {
            wave.state = State::Running;
            let ranges = wave.waits.stores.iter().flat_map(|store| store.ranges());
            self.group.unreleased.add(wave.index, ranges);
        }
        self.group.unreleased.sort();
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
            let place = self.entry.code.instructions[place].describe();
            return Err(Error::new(ErrorKind::Deadlock, message).at_instruction(place));
        }
        if turns.is_power_of_two() {
            *snapshot = Some((events, registers().cloned().collect()));
        }
        Ok(())
    }
}
