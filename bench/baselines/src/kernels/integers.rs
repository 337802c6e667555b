//! Sorting, counting, scanning and hashing.

use super::bytes;
use crate::{Arg, Expected, Size, Workload};
use sha2::{Digest, Sha256};

pub fn bitonic_block(size: Size) -> Workload {
    let n = size.pick(2048, 1 << 24);
    let args = vec![Arg::Buffer(bytes(1, n * 4)), Arg::output(n)];
    Workload::new([n / 1024, 1], [256, 1], args)
}

pub fn sorted_runs(workload: &Workload) -> Vec<Expected> {
    let mut keys = workload.args[0].values::<u32>();
    keys.chunks_mut(1024).for_each(<[u32]>::sort_unstable);
    vec![Expected::exact(1, &keys)]
}

pub fn histogram256(size: Size) -> Workload {
    let (n, blocks) = size.pick((20011, 2), (1 << 28, 1024));
    let bins = Arg::buffer(&[0u32; 256]);
    let args = vec![Arg::Buffer(bytes(2, n)), bins, Arg::U32(n)];
    Workload::new([blocks, 1], [256, 1], args)
}

pub fn counted(workload: &Workload) -> Vec<Expected> {
    let mut bins = [0u32; 256];
    for &byte in workload.args[0].bytes() {
        bins[usize::from(byte)] += 1;
    }
    vec![Expected::exact(1, &bins)]
}

pub fn scan_block(size: Size) -> Workload {
    let n: u32 = size.pick(2500, 1 << 26);
    let runs = n.div_ceil(1024);
    let input = Arg::Buffer(bytes(3, n * 4));
    let args = vec![input, Arg::output(n), Arg::output(runs), Arg::U32(n)];
    Workload::new([runs, 1], [256, 1], args)
}

pub fn scanned_runs(workload: &Workload) -> Vec<Expected> {
    let mut values = workload.args[0].values::<u32>();
    let mut totals = Vec::new();
    for run in values.chunks_mut(1024) {
        let mut total = 0u32;
        for value in run {
            total = total.wrapping_add(*value);
            *value = total;
        }
        totals.push(total);
    }
    vec![Expected::exact(1, &values), Expected::exact(2, &totals)]
}

/// The least that SHA-256 appends: the byte 0x80 and the length in bits.
const PADDING: usize = 9;

pub fn sha256_blocks(size: Size) -> Workload {
    let (n, blocks): (u32, u32) = size.pick((130, 2), (1 << 20, 4));
    let mut messages = bytes(4, n * blocks * 64);
    for message in messages.chunks_mut(blocks as usize * 64) {
        let length = message.len() - PADDING;
        message[length] = 0x80;
        message[length + 1..].copy_from_slice(&(length as u64 * 8).to_be_bytes());
    }
    let (messages, digests) = (Arg::Buffer(messages), Arg::output(n * 8));
    let args = vec![messages, digests, Arg::U32(blocks), Arg::U32(n)];
    Workload::new([n.div_ceil(128), 1], [128, 1], args)
}

pub fn digests(workload: &Workload) -> Vec<Expected> {
    let messages = workload.args[0].bytes().chunks(workload.size(2) * 64);
    let digest = |message: &[u8]| Sha256::digest(&message[..message.len() - PADDING]);
    let bytes = messages.flat_map(digest).collect();
    vec![Expected::Exact { arg: 1, bytes }]
}
