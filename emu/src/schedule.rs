//! Runs a grid's blocks on the host's cores.
//!
//! Blocks start in order, x fastest, and each runs to its end on one thread. So a block may wait
//! for an earlier one, but not for a later one.

use crate::{Error, ErrorKind, Launch, Result, Stats};
use isowave_lean::*;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread;

/// The block that a worker is to run.
pub struct Block<'a> {
    pub index: [u32; 3],
    limit: u64,
    failure: &'a Failure,
}

impl Block<'_> {
    /// To be called every few thousand instructions with the block's count so far. It ends a block
    /// that has run too long, or that may be waiting for one that failed.
    #[inline]
    pub fn poll(&self, wave_instructions: u64) -> Result<()> {
        if let Some(error) = self.failure.get() {
            Err(error.clone())
        } else if wave_instructions > self.limit {
            let message = format!("the block ran past {} instructions", self.limit);
            Err(Error::new(ErrorKind::LimitReached, message))
        } else {
            Ok(())
        }
    }
}

type Worker<'w> = Box<dyn FnMut(&Block<'_>) -> Result<Stats> + 'w>;

type Failure = OnceLock<Error>;

/// Runs every block. `worker` is called once on each thread; the closure that it returns keeps
/// that thread's registers and shared memory from one block to the next.
pub fn run_blocks<'w>(
    launch: &Launch<'_>,
    worker: &(dyn Fn() -> Worker<'w> + Sync),
) -> Result<Stats> {
    let total = launch.blocks.map_each(u64::from).iter().product::<u64>();
    let workers = match launch.check_memory {
        true => 1,
        false => launch.workers.unwrap_or_else(cores),
    };
    let (next, done) = (AtomicU64::new(0), AtomicU64::new(0));
    let failure = Failure::new();
    let sum = Mutex::new(Stats::default());
    let work = || {
        let mut run = worker();
        let mut stats = Stats::default();
        while failure.get().is_none() {
            let linear = next.fetch_add(1, Relaxed);
            if linear >= total {
                break;
            }
            let block = Block {
                index: launch.block_index(linear),
                limit: launch.instruction_limit.unwrap_or(u64::MAX),
                failure: &failure,
            };
            match run(&block) {
                Ok(block_stats) => stats += block_stats,
                Err(error) => {
                    failure.get_or_init(|| error.in_block(block.index));
                    break;
                }
            }
            if let Some(progress) = launch.progress {
                progress(done.fetch_add(1, Relaxed) + 1, total);
            }
        }
        *sum.lock().unwrap_or_else(PoisonError::into_inner) += stats;
    };
    thread::scope(|scope| {
        for _ in 1..total.min(workers as u64) {
            scope.spawn(work);
        }
        work();
    });
    match failure.into_inner() {
        Some(error) => Err(error),
        None => Ok(sum.into_inner().unwrap_or_else(PoisonError::into_inner)),
    }
}

fn cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| thread::available_parallelism().map_or(1, usize::from))
}
