//! A kernel that has been found fit to run, and the arguments that each launch gives it.

use super::code::Code;
use super::dispatch::Worker;
use super::family::Generation::Gfx12;
use super::instruction::{Action, Operation, Scope, Space, Transfer};
use super::object::{Descriptor, Hidden, KernelInfo};
use super::registers::RegisterSet;
use super::waits::Counter;
use super::{ARGUMENTS_BASE, CODE_BASE, PACKET_BASE, invalid, wait_states};
use crate::buffer::Buffer;
use crate::schedule::run_blocks;
use crate::{Error, ErrorKind, Launch, Param, Program, Result, Stats, View};
use isowave_lean::*;
use std::sync::Arc;

pub struct Entry {
    pub code: Arc<Code>,
    pub descriptor: Descriptor,
    pub start: usize,
    /// The registers that the descriptor does not allocate.
    pub missing: RegisterSet,
    /// Whether a wave might pass a barrier while its stores are in flight.
    pub tracks_stores: bool,
    /// Whether a 64-bit store might be an atomic one, and so must not tear.
    pub has_wide_atomics: bool,
    segments: Vec<Arc<Buffer>>,
    params: Vec<Param>,
    hidden: Vec<(Param, Hidden)>,
    argument_bytes: usize,
}

pub fn check_allocated(used: &RegisterSet, missing: &RegisterSet) -> Result<()> {
    used.first_shared(missing).map_or(Ok(()), |register| {
        let message = format!("{register} is beyond the registers that the descriptor allocates");
        Err(Error::new(ErrorKind::IllegalInstruction, message))
    })
}

fn is_wide_atomic(transfer: &Transfer) -> bool {
    let is_atomic = transfer.scope > Scope::Unit || matches!(transfer.action, Action::Atomic(_));
    is_atomic && transfer.size == 8 && transfer.space != Space::Local
}

impl Entry {
    /// Fails if any instruction that branches can reach is invalid.
    pub fn new(kernel: &KernelInfo, code: Arc<Code>, segments: Vec<Arc<Buffer>>) -> Result<Self> {
        let descriptor = kernel.descriptor.clone();
        let start = code.find(CODE_BASE.wrapping_add(descriptor.entry));
        let start = start.ok_or_else(|| invalid("its entry point is not an instruction"))?;
        let mut entry = Self {
            code: code.clone(),
            start,
            missing: descriptor.missing_registers(),
            descriptor,
            tracks_stores: false,
            has_wide_atomics: false,
            segments,
            params: kernel.params.clone(),
            hidden: kernel.hidden.clone(),
            argument_bytes: kernel.argument_bytes,
        };
        for &index in &code.reach(start, &mut vec![false; code.instructions.len()]) {
            match &code.instructions[index].operation {
                Operation::Invalid(reason) => return Err(code.locate(invalid(reason), index)),
                Operation::Jump { .. } => {
                    (entry.tracks_stores, entry.has_wide_atomics) = (true, true)
                }
                Operation::Barrier(_) => entry.tracks_stores = true,
                Operation::Memory(a) => entry.has_wide_atomics |= is_wide_atomic(&a.transfer),
                Operation::Buffer(a) => entry.has_wide_atomics |= is_wide_atomic(&a.transfer),
                _ => {}
            }
            entry.vet(index).map_err(|error| match error.kind() {
                ErrorKind::IllegalInstruction => invalid(error),
                _ => error,
            })?;
        }
        // Where stores share the loads' counter, a block's waves share a cache that keeps order.
        entry.tracks_stores &= code.family.stores == Counter::Store;
        Ok(entry)
    }

    /// The checks of an instruction that need not be made each time that it runs.
    pub fn vet(&self, index: usize) -> Result<()> {
        let used = self.code.instructions[index].registers();
        check_allocated(&used, &self.missing).map_err(|error| self.code.locate(error, index))?;
        match self.code.family.needs_wait_states {
            true => wait_states::check(&self.code, index),
            false => Ok(()),
        }
    }

    /// For each lane.
    pub fn scratch_bytes(&self) -> usize {
        self.descriptor.scratch_bytes.next_multiple_of(4) as usize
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
            let (field, written) = (&mut bytes[offset..offset + size], size.min(4));
            field.fill(0);
            field[..written].copy_from_slice(&value.to_le_bytes()[..written]);
        }
        bytes
    }

    pub fn shared_bytes(&self, launch: &Launch<'_>) -> u32 {
        self.descriptor.shared_bytes + launch.dynamic_shared
    }

    /// The HSA kernel dispatch packet.
    fn packet(&self, launch: &Launch<'_>) -> Vec<u8> {
        const KERNEL_DISPATCH: u32 = 2;
        let [x, y, z] = launch.threads;
        let mut words = vec![dimensions(launch) << 16 | KERNEL_DISPATCH, y << 16 | x, z];
        words.push_all((0..3).map(|axis| launch.blocks[axis].wrapping_mul(launch.threads[axis])));
        words.extend_from_slice(&[
            self.descriptor.scratch_bytes,
            self.shared_bytes(launch),
            0,
            0,
        ]);
        words.extend_from_slice(&[
            ARGUMENTS_BASE as u32,
            (ARGUMENTS_BASE >> 32) as u32,
            0,
            0,
            0,
            0,
        ]);
        let mut bytes = Vec::new();
        for word in &words {
            bytes.extend_from_slice(&word.to_le_bytes());
        }
        bytes
    }
}

fn dimensions(launch: &Launch<'_>) -> u32 {
    let used = |&axis: &usize| launch.blocks[axis] > 1 || launch.threads[axis] > 1;
    (0..3).rfind(used).unwrap_or(0) as u32 + 1
}

impl Program for Entry {
    /// Jumps are not followed, so a kernel that makes any has those of the whole code object.
    fn flat_accesses(&self) -> usize {
        let operation = |index: usize| &self.code.instructions[index].operation;
        let count = self.code.instructions.len();
        let mut reached = self.code.reach(self.start, &mut vec![false; count]);
        if (reached.iter()).any(|&index| matches!(operation(index), Operation::Jump { .. })) {
            reached = (0..count).collect_vec();
        }
        let is_flat = |&index: &usize| matches!(operation(index), Operation::Memory(access) if access.transfer.space == Space::Flat);
        reached.each().such_that(is_flat).count()
    }

    fn run(&self, mut memory: View, launch: &Launch<'_>) -> Result<Stats> {
        let is_packed = self.code.family.generation == Gfx12;
        if is_packed && launch.blocks[1..].iter().any(|&blocks| blocks > 1 << 16) {
            let message = "a grid may have at most 65536 blocks on its second and third axes";
            return Err(Error::new(ErrorKind::InvalidLaunch, message));
        }
        for segment in &self.segments {
            memory.map(segment.clone());
        }
        for (base, bytes) in [
            (ARGUMENTS_BASE, self.arguments(launch)),
            (PACKET_BASE, self.packet(launch)),
        ] {
            memory.map(Arc::new(Buffer::with_bytes(base, &bytes, false)?));
        }
        run_blocks(launch, &|| {
            let mut worker = Worker::new(self, &memory, launch);
            Box::new(move |block| worker.as_mut().map_err(|error| error.clone())?.run(block))
        })
    }
}
