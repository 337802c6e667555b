//! A loaded kernel and its launch, whatever its instruction set.

use crate::{Error, ErrorKind, Memory, Result, View};
use isowave_lean::*;
use std::sync::Arc;

const MAX_BLOCK_THREADS: u64 = 1024;

/// Where one parameter lies in the parameter bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Param {
    /// Bytes from the start.
    pub offset: usize,
    /// Its size in bytes.
    pub size: usize,
}

/// What a launch executed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Instructions issued, counting once for each wave.
    pub wave_instructions: u64,
    /// Instructions issued, counting once for each active lane.
    pub lane_instructions: u64,
    /// The cycles that the waves would take, each running alone, by [`Launch::count_cycles`].
    pub cycles: u64,
}

impl std::ops::AddAssign for Stats {
    fn add_assign(&mut self, other: Self) {
        self.wave_instructions += other.wave_instructions;
        self.lane_instructions += other.lane_instructions;
        self.cycles += other.cycles;
    }
}

/// The shape and arguments of one launch.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Launch<'a> {
    /// Blocks on each axis. An empty grid does nothing.
    pub blocks: [u32; 3],
    /// Threads of a block on each axis.
    pub threads: [u32; 3],
    /// The parameters, laid out as [`Kernel::params`] says.
    pub params: &'a [u8],
    /// Bytes of dynamic shared memory for each block.
    pub dynamic_shared: u32,
    /// Called from any thread after each block, with the blocks done and the blocks in all.
    pub progress: Option<&'a (dyn Fn(u64, u64) + Sync)>,
    /// The most host threads to use; one for each core unless set.
    pub workers: Option<usize>,
    /// Fails a block once it has issued about this many wave-instructions.
    pub instruction_limit: Option<u64>,
    /// Checks the claims of uniformity that a compiler left in the binary.
    pub check_uniformity: bool,
    /// Looks for races and other misuse of memory, on one host thread. It starts as true if the
    /// environment has `ISOWAVE_CHECK`, with any value but `0` or none.
    pub check_memory: bool,
    /// Estimates [`Stats::cycles`] from instruction latencies. Only AMD code has a model of them.
    pub count_cycles: bool,
    /// The NVIDIA card that PTX must suit, such as 75 for `sm_75`. It starts as 90.
    pub compute_level: u32,
}

impl<'a> Launch<'a> {
    /// A launch with no dynamic shared memory and no limit.
    pub fn new(blocks: [u32; 3], threads: [u32; 3], params: &'a [u8]) -> Self {
        Self {
            blocks,
            threads,
            params,
            dynamic_shared: 0,
            progress: None,
            workers: None,
            instruction_limit: None,
            check_uniformity: false,
            check_memory: std::env::var_os("ISOWAVE_CHECK")
                .is_some_and(|value| !value.is_empty() && value != "0"),
            count_cycles: false,
            compute_level: 90,
        }
    }

    /// Sets the bytes of dynamic shared memory.
    pub fn with_shared(mut self, bytes: u32) -> Self {
        self.dynamic_shared = bytes;
        self
    }

    /// The index on each axis of a block's `linear`th thread, x fastest.
    #[doc(hidden)]
    pub fn thread_index(&self, linear: u32) -> [u32; 3] {
        let [x, y, _] = self.threads;
        [linear % x, linear / x % y, linear / (x * y)]
    }

    /// The same for the grid's blocks.
    pub(crate) fn block_index(&self, linear: u64) -> [u32; 3] {
        let [x, y, _] = self.blocks.map_each(u64::from);
        [linear % x, linear / x % y, linear / (x * y)].map_each(|axis| axis as u32)
    }
}

/// One instruction set's way to run a kernel, on a launch that has been checked and is not empty.
pub trait Program: Send + Sync {
    fn run(&self, memory: View, launch: &Launch<'_>) -> Result<Stats>;

    fn flat_accesses(&self) -> usize;
}

/// An entry point of a [`Module`](crate::Module). It is cheap to clone.
#[derive(Clone)]
pub struct Kernel {
    pub(crate) name: Arc<str>,
    pub(crate) params: Arc<[Param]>,
    pub(crate) static_shared: u32,
    /// The target's limit on static and dynamic shared memory together.
    pub(crate) max_shared: u32,
    pub(crate) max_threads: u32,
    pub(crate) required_block: Option<[u32; 3]>,
    pub(crate) program: Arc<dyn Program>,
}

impl Kernel {
    /// The entry point's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The declared parameters, without any hidden ones.
    pub fn params(&self) -> &[Param] {
        &self.params
    }

    /// The bytes up to the end of the last parameter.
    pub fn params_size(&self) -> usize {
        let ends = self.params.iter().map(|param| param.offset + param.size);
        ends.greatest().unwrap_or(0)
    }

    /// Bytes of statically declared shared memory.
    pub fn static_shared(&self) -> u32 {
        self.static_shared
    }

    /// The most threads that a block may have.
    pub fn max_threads(&self) -> u32 {
        self.max_threads.min(MAX_BLOCK_THREADS as u32)
    }

    /// The only block shape that the kernel accepts, if it states one.
    pub fn required_block(&self) -> Option<[u32; 3]> {
        self.required_block
    }

    /// How many of its instructions, and its callees', access memory by a flat or generic address.
    pub fn flat_accesses(&self) -> usize {
        self.program.flat_accesses()
    }

    /// Runs the kernel to its end.
    pub fn launch(&self, memory: &Memory, launch: &Launch<'_>) -> Result<Stats> {
        let result = match self.objection(launch) {
            Some(message) => Err(Error::new(ErrorKind::InvalidLaunch, message)),
            None if launch.blocks.contains(&0) => Ok(Stats::default()),
            None => self.program.run(memory.view(), launch),
        };
        result.map_err(|error| error.in_kernel(&self.name))
    }

    fn objection(&self, launch: &Launch<'_>) -> Option<String> {
        let product = |axes: [u32; 3]| axes.map_each(u128::from).iter().product::<u128>();
        let (block, most) = (launch.threads, self.max_threads());
        let shared = u64::from(self.static_shared) + u64::from(launch.dynamic_shared);
        let (given, needed) = (launch.params.len(), self.params_size());
        Some(match self.required_block {
            Some(required) if required != block => {
                format!("the block is {block:?}, but must be {required:?}")
            }
            _ if !(1..=u128::from(most)).contains(&product(block)) => {
                format!("the block is {block:?}, but must have 1 to {most} threads")
            }
            _ if product(launch.blocks) >= 1 << 63 => {
                format!("a grid of {:?} blocks is too large", launch.blocks)
            }
            _ if shared > u64::from(self.max_shared) => {
                let limit = self.max_shared;
                format!("a block needs {shared} bytes of shared memory, but has {limit}")
            }
            _ if given < needed => format!("the parameters have {given} bytes, but need {needed}"),
            _ => return None,
        })
    }
}

impl std::fmt::Debug for Kernel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Kernel").field(&self.name).finish()
    }
}
