//! A launch as plain data, and the comparison of its results with a reference.

use anyhow::{Result, bail, ensure};
use bytemuck::Pod;

/// How large a workload is. A baseline's header gives its `Check` and `Time` sizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// Small and ragged, for the emulators.
    Check,
    /// Enough to time an emulator, for `saxpy` and `sgemm_naive`; otherwise as `Check`.
    Emulate,
    /// Large enough to fill a card.
    Time,
}

impl Size {
    pub(crate) fn pick<T>(self, check: T, time: T) -> T {
        match self {
            Size::Check | Size::Emulate => check,
            Size::Time => time,
        }
    }
}

/// One argument of the C++ kernel.
#[derive(Clone, Debug, PartialEq)]
pub enum Arg {
    /// A pointer to device memory that holds these bytes.
    Buffer(Vec<u8>),
    U32(u32),
    U64(u64),
    F32(f32),
}

impl Arg {
    pub(crate) fn buffer<T: Pod>(values: &[T]) -> Arg {
        Arg::Buffer(bytemuck::cast_slice(values).to_vec())
    }

    /// An output of `words` 32-bit values, filled so that a missing store shows.
    pub(crate) fn output(words: u32) -> Arg {
        Arg::Buffer(vec![0xcd; words as usize * 4])
    }

    /// A buffer's contents, or a scalar's own bytes.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Arg::Buffer(bytes) => bytes,
            Arg::U32(value) => bytemuck::bytes_of(value),
            Arg::U64(value) => bytemuck::bytes_of(value),
            Arg::F32(value) => bytemuck::bytes_of(value),
        }
    }

    /// The bytes as a list of `T`.
    pub fn values<T: Pod>(&self) -> Vec<T> {
        bytemuck::pod_collect_to_vec(self.bytes())
    }

    /// A scalar's value.
    pub fn value<T: Pod>(&self) -> T {
        bytemuck::pod_read_unaligned(self.bytes())
    }
}

/// A launch shape and the arguments, in the C++ kernel's order.
#[derive(Clone, Debug)]
pub struct Workload {
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    pub args: Vec<Arg>,
}

/// The right contents of one output buffer.
pub enum Expected {
    /// Bit for bit.
    Exact { arg: usize, bytes: Vec<u8> },
    /// `f32` values within `tolerance * max(|value|, floor)`, where the kernel uses hardware
    /// approximations or the order of its additions is not fixed.
    Close {
        arg: usize,
        values: Vec<f64>,
        tolerance: f64,
        floor: f64,
    },
}

impl Expected {
    pub(crate) fn exact<T: Pod>(arg: usize, values: &[T]) -> Expected {
        let bytes = bytemuck::cast_slice(values).to_vec();
        Expected::Exact { arg, bytes }
    }

    fn arg(&self) -> usize {
        match self {
            Expected::Exact { arg, .. } | Expected::Close { arg, .. } => *arg,
        }
    }
}

impl Workload {
    pub(crate) fn new(blocks: [u32; 2], threads: [u32; 2], args: Vec<Arg>) -> Workload {
        Workload {
            blocks: [blocks[0], blocks[1], 1],
            threads: [threads[0], threads[1], 1],
            args,
        }
    }

    pub(crate) fn size(&self, arg: usize) -> usize {
        self.args[arg].value::<u32>() as usize
    }

    /// Checks the arguments `after` a run: outputs are as `expected` and the rest are untouched.
    pub fn check(&self, expected: &[Expected], after: &[Arg]) -> Result<()> {
        ensure!(after.len() == self.args.len(), "wrong number of arguments");
        for (index, (before, after)) in self.args.iter().zip(after).enumerate() {
            match expected.iter().find(|output| output.arg() == index) {
                None => same_bytes(index, after.bytes(), before.bytes())?,
                Some(Expected::Exact { bytes, .. }) => same_bytes(index, after.bytes(), bytes)?,
                Some(Expected::Close {
                    values,
                    tolerance,
                    floor,
                    ..
                }) => {
                    let found = after.values::<f32>();
                    ensure!(found.len() == values.len(), "argument {index} changed size");
                    for (at, (&found, &right)) in found.iter().zip(values).enumerate() {
                        ensure!(
                            (f64::from(found) - right).abs() <= tolerance * right.abs().max(*floor),
                            "argument {index}, element {at}: found {found}, expected {right}"
                        );
                    }
                }
            }
        }
        Ok(())
    }
}

fn same_bytes(arg: usize, found: &[u8], right: &[u8]) -> Result<()> {
    ensure!(found.len() == right.len(), "argument {arg} changed size");
    if found == right {
        return Ok(());
    }
    let words = found.chunks(4).zip(right.chunks(4)).enumerate();
    let mut wrong = words.filter(|(_, (found, right))| found != right);
    let (at, (found, right)) = wrong.next().expect("the buffers differ");
    let word = |bytes: &[u8]| (bytes.iter().rev()).fold(0, |word, &b| word << 8 | u32::from(b));
    bail!(
        "argument {arg}, word {at}: found {:#010x}, expected {:#010x} ({} words differ)",
        word(found),
        word(right),
        wrong.count() + 1
    )
}
