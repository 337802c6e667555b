//! Opens the barriers at which a cluster's threads wait.

use super::block::{Storage, Worker};
use super::code::{Barrier, Party, Reduction};
use super::registers::{ALL, LANES, Mask, active_lanes};
use super::warp::{Path, State, Warp, failure};
use crate::check::Signal;
use crate::{Error, ErrorKind, Result};
use isowave_lean::*;
use std::ops::Range;

impl Worker<'_> {
    fn waiting(&self, warp: usize) -> impl Iterator<Item = (&Path, &Barrier)> {
        self.grid.barriers(&self.warps[warp].0)
    }

    fn stuck(&self, warp: usize, path: &Path, message: &str) -> Error {
        self.locate(
            warp,
            failure(path.pc, path.mask, ErrorKind::Deadlock, message),
        )
    }

    /// With nothing able to move, the error of any thread that has not exited.
    pub fn deadlock(&self) -> Option<Error> {
        let paths = self.warps.iter().enumerate();
        let paths =
            paths.flat_each(|(index, (warp, _))| warp.paths.iter().map(move |path| (index, path)));
        let (index, path) = paths.min_by_key(|(_, path)| path.state == State::AtBarrier)?;
        Some(match path.state {
            State::AtBarrier => self.stuck(
                index,
                path,
                "a barrier waits for threads that never reach it",
            ),
            _ => self.stuck(
                index,
                path,
                "a warp operation waits for lanes that never reach it",
            ),
        })
    }

    /// Releases a block's own barrier, if all its threads that have not exited are there.
    pub fn open_block_barrier(&mut self, rank: usize) -> Result<bool> {
        let (mut first, mut waiting, mut votes, mut orders_global) = (None, 0, 0, false);
        let is_there = |index: usize| {
            let there = self
                .waiting(index)
                .such_that(|(_, barrier)| barrier.party == Party::Block);
            there.count() == self.warps[index].0.paths.len()
        };
        if !self.warps_of(rank).all(is_there) {
            return Ok(false);
        }
        for index in self.warps_of(rank) {
            let (warp, Some(Storage { registers, .. })) = &self.warps[index] else {
                continue;
            };
            for (path, barrier) in self.waiting(index) {
                let id = registers.get(barrier.id, path.mask.trailing_zeros() as usize);
                if *first.get_or_insert(id) != id {
                    return Err(self.stuck(index, path, "threads wait at different barriers"));
                }
                if barrier.aligned && warp.paths.len() > 1 {
                    return Err(self.stuck(
                        index,
                        path,
                        "only part of a warp reaches an aligned barrier",
                    ));
                }
                orders_global |= barrier.orders_global;
                waiting += path.mask.count_ones();
                if let Some((vote, _)) = barrier.reduction {
                    votes += (registers.predicate(vote) & path.mask).count_ones();
                }
            }
        }
        if waiting == 0 {
            return Ok(false);
        }
        if self.grid.launch.check_uniformity && self.grid.code.claims_blocks {
            self.check_gathering(rank)?;
        }
        if let Some(shadow) = &mut self.checks.shadow {
            shadow.barrier_in(rank, orders_global)?;
        }
        for index in self.warps_of(rank) {
            let (warp, Some(Storage { registers, .. })) = &mut self.warps[index] else {
                continue;
            };
            for (&Path { mask, .. }, barrier) in self.grid.barriers(warp) {
                let spread = |holds| if holds { ALL } else { 0 };
                match barrier.reduction.map(|(_, reduction)| reduction) {
                    Some(Reduction::Count(dest)) => registers.fill(dest, mask, votes.into()),
                    Some(Reduction::All(dest)) => {
                        registers.set_predicate(dest, mask, spread(votes == waiting))
                    }
                    Some(Reduction::Any(dest)) => {
                        registers.set_predicate(dest, mask, spread(votes > 0))
                    }
                    None => {}
                }
            }
            warp.pass_barrier(ALL);
        }
        Ok(true)
    }

    /// All threads must have come to one barrier, by the same calls and in the same round of each loop.
    fn check_gathering(&self, rank: usize) -> Result<()> {
        if self.warps_of(rank).any(|index| self.warps[index].0.tainted) {
            return Ok(());
        }
        let mut first = None;
        for index in self.warps_of(rank) {
            let Some(Storage { registers, .. }) = &self.warps[index].1 else {
                continue;
            };
            for (path, barrier) in self.waiting(index) {
                active_lanes!(lane in path.mask => {
                    let way = (path.pc, registers.get(barrier.context, lane));
                    if *first.get_or_insert(way) != way {
                        let message = "control flow is claimed uniform in the block, but threads reach a barrier by different ways";
                        return Err(self.locate(index, failure(path.pc, 1 << lane, ErrorKind::NotUniform, message)));
                    }
                });
            }
        }
        Ok(())
    }

    /// Releases what it can of the barriers that are for more or less than a block.
    pub fn open_other_barriers(&mut self) -> bool {
        let mut opened = self.open_cluster_barrier();
        for rank in 0..self.shared.len() {
            let warps = self.warps_of(rank);
            for first in warps.clone().step_by(4) {
                opened |= self.open_warpgroup(first..warps.end.min(first + 4));
            }
            for index in warps {
                opened |= self.open_counted(rank, index);
            }
        }
        opened
    }

    /// The barrier at which all of a warp's lanes wait.
    fn whole(&self, warp: usize) -> Option<&Barrier> {
        let alone = self.warps[warp].0.paths.len() == 1;
        self.waiting(warp)
            .next()
            .filter(|_| alone)
            .map(|(_, barrier)| barrier)
    }

    fn open_warpgroup(&mut self, warps: Range<usize>) -> bool {
        let living = warps.such_that(|&index| !self.warps[index].0.paths.is_empty());
        let pending = living.map(|index| match self.whole(index)?.party {
            Party::Warpgroup { pending } => Some((index, pending)),
            _ => None,
        });
        let pending = pending.collect_some().unwrap_or_default();
        let mut warps = Vec::new();
        for &(index, pending) in &pending {
            warps.push(index);
            self.engine.wait_for_products(index, pending);
        }
        self.pass_together(&warps, Signal::default());
        !warps.is_empty()
    }

    /// The number and the count of threads of such a barrier, if a warp waits at one.
    fn counted(&self, warp: usize) -> Option<(u64, u64)> {
        let (barrier, (Warp { paths, .. }, storage)) = (self.whole(warp)?, &self.warps[warp]);
        let Party::Threads(count) = barrier.party else {
            return None;
        };
        let lane = paths[0].mask.trailing_zeros() as usize;
        let registers = &storage.as_ref()?.registers;
        Some((registers.get(barrier.id, lane), registers.get(count, lane)))
    }

    fn open_counted(&mut self, rank: usize, first: usize) -> bool {
        let Some((id, count)) = self.counted(first) else {
            return false;
        };
        let arrived = self
            .engine
            .arrivals
            .get(&(rank, id))
            .map_or(0, |entry| entry.0);
        let needed = count.saturating_sub(arrived).div_ceil(LANES as u64).max(1) as usize;
        let there = self
            .warps_of(rank)
            .such_that(|&index| self.counted(index) == Some((id, count)));
        let warps = there.take(needed).collect_vec();
        if warps.len() == needed {
            let (_, signal) = self.engine.arrivals.remove(&(rank, id)).unwrap_or_default();
            self.pass_together(&warps, signal);
        }
        warps.len() == needed
    }

    fn pass_together(&mut self, warps: &[usize], mut signal: Signal) {
        if let Some(shadow) = &mut self.checks.shadow {
            for &index in warps {
                active_lanes!(lane in self.warps[index].0.alive => shadow.signal(index * LANES + lane, &mut signal));
            }
        }
        for &index in warps {
            self.pass(index, self.warps[index].0.alive, &signal);
        }
    }

    fn pass(&mut self, warp: usize, lanes: Mask, signal: &Signal) {
        if let Some(shadow) = &mut self.checks.shadow {
            active_lanes!(lane in lanes => shadow.receive(warp * LANES + lane, signal));
        }
        self.warps[warp].0.pass_barrier(lanes);
    }

    fn open_cluster_barrier(&mut self) -> bool {
        let engine = &mut self.engine;
        let lanes = self.warps.iter().beside(&engine.cluster_lanes);
        if lanes.all(|((warp, _), [arrived, _])| warp.alive & !arrived == 0) {
            for [arrived, free] in &mut engine.cluster_lanes {
                *free = std::mem::take(arrived);
            }
            engine.cluster_signals[1] = engine.cluster_signals[0].clone();
        }
        let (signal, mut opened) = (engine.cluster_signals[1].clone(), false);
        for index in 0..self.warps.len() {
            let free = self.engine.cluster_lanes[index][1];
            let passing = self.waiting(index).such_that(|(path, barrier)| {
                barrier.party == Party::Cluster && path.mask & !free == 0
            });
            let lanes = passing.gather(0, |lanes, (path, _)| lanes | path.mask);
            if lanes != 0 {
                self.engine.cluster_lanes[index][1] &= !lanes;
                self.pass(index, lanes, &signal);
                opened = true;
            }
        }
        opened
    }
}
