//! Runs one block at a time: gives its warps turns, and opens its barriers.

use super::checks::Checks;
use super::code::{Action, Barrier, Code, Fault, Note, Reduction, Special, describe};
use super::registers::{ALL, JUNK, LANES, Registers, Row, active_lanes};
use super::space::{SPACE_BASE, Spaces};
use super::types::Space;
use super::warp::{Failure, Path, State, Turn, Warp, failure};
use crate::buffer::Buffer;
use crate::check::{Agreement, Shadow};
use crate::schedule::{Block, run_blocks};
use crate::{Error, ErrorKind, Launch, Program, Result, Stats, View};
use std::sync::atomic::Ordering::Relaxed;

impl Program for Code {
    fn flat_accesses(&self) -> usize {
        let is_flat =
            |note: &&Note| matches!(note, Note::Access(at, _) if at.space == Space::Generic);
        self.notes.iter().filter(is_flat).count()
    }

    fn run(&self, mut global: View, launch: &Launch<'_>) -> Result<Stats> {
        self.globals
            .iter()
            .for_each(|buffer| global.map(buffer.clone()));
        let threads: u32 = launch.threads.iter().product();
        let indices = |first: u32| {
            let row = |axis: usize| {
                std::array::from_fn(|lane| launch.thread_index(first + lane as u32)[axis])
            };
            [0, 1, 2].map(row)
        };
        let grid = &Grid {
            code: self,
            launch,
            global,
            params: Buffer::with_bytes(SPACE_BASE, launch.params, false)?,
            threads,
            thread_indices: (0..threads).step_by(LANES).map(indices).collect(),
        };
        run_blocks(launch, || {
            let mut worker = Worker::new(grid);
            move |block: &Block<'_>| worker.as_mut().map_err(|error| error.clone())?.run(block)
        })
    }
}

/// What all blocks of a launch have in common.
struct Grid<'a> {
    code: &'a Code,
    launch: &'a Launch<'a>,
    global: View,
    params: Buffer,
    threads: u32,
    thread_indices: Vec<[Row; 3]>,
}

/// What a warp holds from its first turn to its exit. The next warp to start takes it over, so a
/// kernel without barriers works in one set of registers, which stays in the host's cache.
struct Storage {
    registers: Registers,
    local: Buffer,
}

struct Worker<'a> {
    grid: &'a Grid<'a>,
    shared: Buffer,
    warps: Vec<(Warp, Option<Storage>)>,
    spare: Vec<Storage>,
    checks: Checks<'a>,
}

impl<'a> Worker<'a> {
    fn new(grid: &'a Grid<'a>) -> Result<Self> {
        let shared_size = grid.code.static_shared + grid.launch.dynamic_shared as usize;
        Ok(Self {
            grid,
            shared: Buffer::filled(SPACE_BASE, shared_size, JUNK)?,
            warps: grid
                .thread_indices
                .iter()
                .map(|_| Default::default())
                .collect(),
            spare: Vec::new(),
            checks: Checks {
                shadow: Shadow::new(grid.launch, &grid.global, &grid.code.lines, LANES),
                agreement: grid.launch.check_uniformity.then(Agreement::default),
            },
        })
    }

    fn run(&mut self, block: &Block<'_>) -> Result<Stats> {
        self.checks.agreement.iter_mut().for_each(Agreement::clear);
        if let Some(shadow) = &mut self.checks.shadow {
            shadow.begin_block();
        }
        let outcome = self.run_warps(block);
        match &mut self.checks.shadow {
            Some(shadow) => shadow.end_block(outcome),
            None => outcome,
        }
    }

    fn run_warps(&mut self, block: &Block<'_>) -> Result<Stats> {
        fill_with_junk(&self.shared);
        for (index, (warp, _)) in self.warps.iter_mut().enumerate() {
            let lanes = (self.grid.threads as usize - index * LANES).min(LANES);
            warp.start(self.grid.code.start, ALL >> (LANES - lanes));
        }
        let mut stats = Stats::default();
        loop {
            let mut idle = true;
            for index in 0..self.warps.len() {
                if self.warps[index].0.can_run() {
                    idle = false;
                    self.take_turn(index, block, &mut stats)?;
                    block.poll(stats.wave_instructions)?;
                }
            }
            if idle && !self.open_barrier()? {
                return Ok(stats);
            }
        }
    }

    fn take_turn(&mut self, index: usize, block: &Block<'_>, stats: &mut Stats) -> Result<()> {
        let grid = self.grid;
        let (warp, held) = &mut self.warps[index];
        let storage = match held {
            Some(storage) => storage,
            None => held.insert(grid.prepare(self.spare.pop(), index, block)?),
        };
        let spaces = &Spaces {
            global: &grid.global,
            shared: &self.shared,
            constants: &grid.code.constant_bank,
            params: &grid.params,
            local: &storage.local,
            local_size: grid.code.local_size,
        };
        let mut turn = Turn {
            code: grid.code,
            registers: &mut storage.registers,
            spaces,
            checks: &mut self.checks,
            index,
            stats,
        };
        warp.take_turn(&mut turn)
            .map_err(|failure| grid.locate(index, failure))?;
        if warp.paths.is_empty() {
            self.spare.extend(held.take());
        }
        Ok(())
    }

    /// With no lane able to run, releases the barrier at which all must be. False if all exited.
    fn open_barrier(&mut self) -> Result<bool> {
        let (mut first, mut waiting, mut votes) = (None, 0, 0);
        let mut orders_global = false;
        for (index, (warp, storage)) in self.warps.iter().enumerate() {
            let stuck = |path: &Path, message: &str| {
                Err(self.grid.locate(
                    index,
                    failure(path.pc, path.mask, ErrorKind::Deadlock, message),
                ))
            };
            if let Some(path) = warp
                .paths
                .iter()
                .find(|path| path.state != State::AtBarrier)
            {
                return stuck(path, "a warp operation waits for lanes that never reach it");
            }
            for (path, barrier) in self.grid.barriers(warp) {
                if *first.get_or_insert(barrier.id) != barrier.id {
                    return stuck(path, "threads wait at different barriers");
                }
                if barrier.aligned && warp.paths.len() > 1 {
                    return stuck(path, "only part of a warp reaches an aligned barrier");
                }
                orders_global |= barrier.orders_global;
                waiting += path.mask.count_ones();
                if let (Some((vote, _)), Some(storage)) = (barrier.reduction, storage) {
                    votes += (storage.registers.predicate(vote) & path.mask).count_ones();
                }
            }
        }
        if self.grid.launch.check_uniformity && self.grid.code.claims_blocks {
            self.check_gathering()?;
        }
        if let Some(shadow) = &mut self.checks.shadow {
            shadow.barrier(orders_global)?;
        }
        for (warp, storage) in &mut self.warps {
            let Some(Storage { registers, .. }) = storage else {
                continue;
            };
            for (&Path { mask, .. }, barrier) in self.grid.barriers(warp) {
                let spread = |holds| if holds { ALL } else { 0 };
                match barrier.reduction.map(|(_, reduction)| reduction) {
                    Some(Reduction::Count(dest)) => registers.fill(dest, mask, votes.into()),
                    Some(Reduction::All(dest)) => {
                        registers.set_predicate(dest, mask, spread(votes == waiting));
                    }
                    Some(Reduction::Any(dest)) => {
                        registers.set_predicate(dest, mask, spread(votes > 0));
                    }
                    None => {}
                }
            }
            warp.pass_barrier();
        }
        Ok(waiting > 0)
    }

    /// All threads must have come to one barrier, by the same calls and in the same round of each loop.
    fn check_gathering(&self) -> Result<()> {
        if self.warps.iter().any(|(warp, _)| warp.tainted) {
            return Ok(());
        }
        let mut first = None;
        for (index, (warp, storage)) in self.warps.iter().enumerate() {
            let Some(Storage { registers, .. }) = storage else {
                continue;
            };
            for (path, barrier) in self.grid.barriers(warp) {
                active_lanes!(lane in path.mask => {
                    let way = (path.pc, registers.get(barrier.context, lane));
                    if *first.get_or_insert(way) != way {
                        let message = "control flow is claimed uniform in the block, but threads reach a barrier by different ways";
                        let failure = failure(path.pc, 1 << lane, ErrorKind::NotUniform, message);
                        return Err(self.grid.locate(index, failure));
                    }
                });
            }
        }
        Ok(())
    }
}

impl Grid<'_> {
    /// Makes `spare`, or new storage, ready for a warp's first turn.
    fn prepare(&self, spare: Option<Storage>, warp: usize, block: &Block<'_>) -> Result<Storage> {
        let (code, launch) = (self.code, self.launch);
        let mut storage = match spare {
            Some(storage) => storage,
            None => {
                let mut registers = Registers::new(code.rows, code.predicates);
                for &(reg, bits) in &code.constants {
                    registers.fill(reg, ALL, bits);
                }
                let local_bytes = code.local_size.next_multiple_of(16) * LANES;
                Storage {
                    registers,
                    local: Buffer::filled(SPACE_BASE, local_bytes, JUNK)?,
                }
            }
        };
        fill_with_junk(&storage.local);
        for &reg in &code.exposed {
            *storage.registers.row_mut(reg) = [JUNK; LANES];
        }
        for &(reg, special) in &code.specials {
            *storage.registers.row_mut(reg) = match special {
                Special::Thread(axis) => self.thread_indices[warp][axis],
                Special::BlockSize(axis) => [launch.threads[axis]; LANES],
                Special::Block(axis) => [block.index[axis]; LANES],
                Special::GridSize(axis) => [launch.blocks[axis]; LANES],
                Special::Warp => [warp as u32; LANES],
                Special::DynamicShared => [launch.dynamic_shared; LANES],
                Special::Lane(value) => std::array::from_fn(|lane| value.of(lane)),
            };
        }
        Ok(storage)
    }

    fn barriers<'w>(&'w self, warp: &'w Warp) -> impl Iterator<Item = (&'w Path, &'w Barrier)> {
        warp.paths
            .iter()
            .filter_map(|path| match &self.code.ops[path.pc].action {
                Action::Barrier(barrier) => Some((path, &**barrier)),
                _ => None,
            })
    }

    fn locate(&self, warp: usize, (pc, Fault { lane, error }): Failure) -> Error {
        let thread = self.launch.thread_index((warp * LANES + lane) as u32);
        let (line, text) = &self.code.sources[pc];
        error
            .in_thread(thread)
            .at_instruction(describe(*line, text))
            .at_source(self.code.lines.at(pc))
    }
}

fn fill_with_junk(buffer: &Buffer) {
    for word in buffer.words() {
        word.store(JUNK, Relaxed);
    }
}
