//! Runs one cluster at a time, which is usually one block, by giving its warps turns.

use super::checks::Checks;
use super::code::{Action, Barrier, Code, Fault, Note, Special, describe};
use super::engine::Engine;
use super::registers::{ALL, JUNK, LANES, Registers, Row};
use super::space::{SPACE_BASE, Spaces};
use super::types::Space;
use super::warp::{Failure, Path, State, Turn, Warp, failure};
use crate::buffer::Buffer;
use crate::check::{Agreement, Shadow};
use crate::schedule::{Block, run_blocks};
use crate::{Error, ErrorKind, Launch, Program, Result, Stats, View};
use isowave_lean::*;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

/// After this many rounds in which every warp only failed to pass an `mbarrier`, none ever will.
const MOST_STALLED_ROUNDS: u32 = 256;

impl Program for Code {
    fn flat_accesses(&self) -> usize {
        let is_flat =
            |note: &&Note| matches!(note, Note::Access(at, _) if at.space == Space::Generic);
        self.notes.iter().such_that(is_flat).count()
    }

    fn run(&self, mut global: View, launch: &Launch<'_>) -> Result<Stats> {
        self.admit(launch)?;
        for buffer in self.globals.iter() {
            global.map(buffer.clone());
        }
        let threads: u32 = launch.threads.iter().product();
        let indices = |first: u32| {
            let row = |axis: usize| array_of(|lane| launch.thread_index(first + lane as u32)[axis]);
            [0, 1, 2].map_each(row)
        };
        let grid = &Grid {
            code: self,
            launch,
            global,
            params: Buffer::with_bytes(SPACE_BASE, launch.params, false)?,
            threads,
            thread_indices: (0..threads).step_by(LANES).map_vec(indices),
        };
        let mut clusters = *launch;
        clusters.blocks[0] /= self.cluster as u32;
        run_blocks(&clusters, &|| {
            let mut worker = Worker::new(grid);
            Box::new(move |block| worker.as_mut().map_err(|error| error.clone())?.run(block))
        })
    }
}

impl Code {
    fn admit(&self, launch: &Launch<'_>) -> Result<()> {
        let ((needed, exact), level) = (self.target, launch.compute_level);
        if level < needed || exact && level != needed {
            let suffix = if exact { "a" } else { "" };
            let message = format!("PTX for sm_{needed}{suffix} does not run on sm_{level}");
            return Err(Error::new(ErrorKind::InvalidModule, message));
        }
        let (blocks, cluster) = (launch.blocks[0] as usize, self.cluster);
        if blocks % cluster != 0 {
            let message =
                format!("{blocks} blocks along x do not make whole clusters of {cluster}");
            return Err(Error::new(ErrorKind::InvalidLaunch, message));
        }
        Ok(())
    }
}

/// What all blocks of a launch have in common.
pub struct Grid<'a> {
    pub code: &'a Code,
    pub launch: &'a Launch<'a>,
    global: View,
    params: Buffer,
    threads: u32,
    thread_indices: Vec<[Row; 3]>,
}

/// What a warp holds from its first turn to its exit. The next warp to start takes it over, so a
/// kernel without barriers works in one set of registers, which stays in the host's cache.
pub struct Storage {
    pub registers: Registers,
    local: Buffer,
}

pub struct Worker<'a> {
    pub grid: &'a Grid<'a>,
    /// The index of the cluster's first block.
    first: [u32; 3],
    /// Each block's.
    pub shared: Vec<Buffer>,
    /// Those of one block after another.
    pub warps: Vec<(Warp, Option<Storage>)>,
    spare: Vec<Storage>,
    pub checks: Checks<'a>,
    pub engine: Engine,
}

impl<'a> Worker<'a> {
    fn new(grid: &'a Grid<'a>) -> Result<Self> {
        let (code, launch, warps) = (grid.code, grid.launch, grid.thread_indices.len());
        let shared_size = code.static_shared + launch.dynamic_shared as usize;
        let shared = (0..code.cluster).map(|_| Buffer::filled(SPACE_BASE, shared_size, JUNK));
        Ok(Self {
            grid,
            first: [0; 3],
            shared: shared.try_collect_vec()?,
            warps: (0..warps * code.cluster).map_vec(|_| Default::default()),
            spare: Vec::new(),
            checks: Checks {
                shadow: Shadow::for_clusters(
                    launch,
                    &grid.global,
                    &code.lines,
                    LANES,
                    code.cluster,
                ),
                agreement: launch.check_uniformity.then(Agreement::default),
                block_warps: warps,
            },
            engine: Engine::default(),
        })
    }

    pub fn warps_of(&self, rank: usize) -> Range<usize> {
        let count = self.grid.thread_indices.len();
        rank * count..(rank + 1) * count
    }

    /// A warp's block in the cluster, and its place in that block.
    fn place_of(&self, warp: usize) -> (usize, usize) {
        let count = self.grid.thread_indices.len();
        (warp / count, warp % count)
    }

    fn block_index(&self, rank: usize) -> [u32; 3] {
        let [x, y, z] = self.first;
        [x + rank as u32, y, z]
    }

    fn run(&mut self, cluster: &Block<'_>) -> Result<Stats> {
        let code = self.grid.code;
        self.first = cluster.index;
        self.first[0] *= code.cluster as u32;
        for buffer in self.shared.iter() {
            fill_with_junk(buffer);
        }
        for index in 0..self.warps.len() {
            let lanes = (self.grid.threads as usize - self.place_of(index).1 * LANES).min(LANES);
            self.warps[index]
                .0
                .start(code.start, ALL >> (LANES - lanes));
        }
        if code.is_async {
            self.engine = Engine::new(code, self.shared[0].size(), self.warps.len());
        }
        if let Some(agreement) = &mut self.checks.agreement {
            agreement.clear();
        }
        if let Some(shadow) = &mut self.checks.shadow {
            shadow.begin_block();
        }
        let outcome = self.run_warps(cluster);
        match &mut self.checks.shadow {
            Some(shadow) => shadow.end_block(outcome),
            None => outcome,
        }
    }

    fn run_warps(&mut self, cluster: &Block<'_>) -> Result<Stats> {
        let (mut stats, mut stalled_rounds) = (Stats::default(), 0);
        loop {
            let (mut moved, mut stalled) = (false, None);
            for index in 0..self.warps.len() {
                if self.warps[index].0.can_run() {
                    self.take_turn(index, &mut stats)?;
                    cluster.poll(stats.wave_instructions)?;
                    match self.engine.stalled_at.take() {
                        Some(pc) => stalled = Some((index, pc)),
                        None => moved = true,
                    }
                }
            }
            moved |= std::mem::take(&mut self.engine.signalled);
            for rank in 0..self.shared.len() {
                moved |= self.open_block_barrier(rank)?;
            }
            moved |= self.grid.code.is_async && self.open_other_barriers();
            stalled_rounds = if moved { 0 } else { stalled_rounds + 1 };
            match stalled {
                Some((index, pc)) if stalled_rounds == MOST_STALLED_ROUNDS => {
                    let message = "an `mbarrier` waits for arrivals or bytes that never come";
                    let lanes = self.warps[index].0.alive | 1 << 31;
                    return Err(
                        self.locate(index, failure(pc, lanes, ErrorKind::Deadlock, message))
                    );
                }
                None if !moved => return self.deadlock().map_or(Ok(stats), Err),
                _ => {}
            }
        }
    }

    fn take_turn(&mut self, index: usize, stats: &mut Stats) -> Result<()> {
        let (grid, (rank, warp_in_block)) = (self.grid, self.place_of(index));
        let block = self.block_index(rank);
        let (warp, held) = &mut self.warps[index];
        let storage = match held {
            Some(storage) => storage,
            None => held.insert(grid.prepare(self.spare.pop(), warp_in_block, block)?),
        };
        let spaces = &Spaces {
            global: &grid.global,
            shared: &self.shared[rank],
            cluster: &self.shared,
            rank,
            warp_in_block,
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
            engine: &mut self.engine,
            index,
            stats,
        };
        if let Err(failure) = warp.take_turn(&mut turn) {
            return Err(self.locate(index, failure));
        }
        if warp.paths.is_empty() {
            self.spare.push_some(held.take());
            let ended = self
                .warps_of(rank)
                .rev()
                .all(|index| self.warps[index].0.alive == 0);
            self.engine.ended |= u32::from(ended && grid.code.is_async) << rank;
        }
        Ok(())
    }

    pub fn locate(&self, warp: usize, (pc, Fault { lane, error }): Failure) -> Error {
        let (grid, (rank, warp)) = (self.grid, self.place_of(warp));
        let (line, text) = &grid.code.sources[pc];
        error
            .in_block(self.block_index(rank))
            .in_thread(grid.launch.thread_index((warp * LANES + lane) as u32))
            .at_instruction(describe(*line, text))
            .at_source(grid.code.lines.at(pc))
    }
}

impl Grid<'_> {
    /// Makes `spare`, or new storage, ready for a warp's first turn.
    fn prepare(&self, spare: Option<Storage>, warp: usize, block: [u32; 3]) -> Result<Storage> {
        let (code, launch) = (self.code, self.launch);
        let cluster = [code.cluster as u32, 1, 1];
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
                Special::Block(axis) => [block[axis]; LANES],
                Special::ClusterSize(axis) => [cluster[axis]; LANES],
                Special::InCluster(axis) => [block[axis] % cluster[axis]; LANES],
                Special::Cluster(axis) => [block[axis] / cluster[axis]; LANES],
                Special::Clusters(axis) => [launch.blocks[axis] / cluster[axis]; LANES],
                Special::GridSize(axis) => [launch.blocks[axis]; LANES],
                Special::Warp => [warp as u32; LANES],
                Special::DynamicShared => [launch.dynamic_shared; LANES],
                Special::Lane(value) => array_of(|lane| value.of(lane)),
            };
        }
        Ok(storage)
    }

    pub fn barriers<'w>(&'w self, warp: &'w Warp) -> impl Iterator<Item = (&'w Path, &'w Barrier)> {
        let waiting = warp
            .paths
            .iter()
            .such_that(|path| path.state == State::AtBarrier);
        waiting.map_some(|path| match &self.code.ops[path.pc].action {
            Action::Barrier(barrier) => Some((path, &**barrier)),
            _ => None,
        })
    }
}

fn fill_with_junk(buffer: &Buffer) {
    for word in buffer.words() {
        word.store(JUNK, Relaxed);
    }
}
