//! Sorts the words of a file with a radix sort, and lists the commonest.
//!
//! ```text
//! cargo run --release --example radix_sort -- book.txt
//! ```
//!
//! A word is a run of ASCII letters, of which the first 12 count, in either case. Without a file it
//! reads the project's licence.

#[path = "scan/lookback.rs"]
mod lookback;

use anyhow::ensure;
use isowave::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const LICENCE: &[u8] = include_bytes!("../LICENSE-APACHE");
/// Five bits each.
const LETTERS: usize = 12;

#[device]
const ROUNDS: usize = 4;
#[device]
const TILE: usize = 256 * ROUNDS;

/// Counts each digit in each tile. The counts go digit by digit, so their sums are the places.
#[kernel(block = 256)]
fn count_digits(keys: &[u64], shift: u32, counts: &mut [u32]) {
    #[shared]
    let bins: [AtomicU32; 256];
    let (t, tile) = (thread_idx().x, block_idx().x);
    bins[t].store(0, Relaxed);
    sync_shared();
    for round in 0..ROUNDS {
        if let Some(key) = keys.get(tile * TILE + round * 256 + t) {
            bins[(key >> shift) as u8 as usize].fetch_add(1, Relaxed);
        }
    }
    sync_shared();
    counts[t * grid_dim().x + tile] = bins[t].load(Relaxed);
}

/// How many earlier keys of this wave have the same digit. `seen` counts those of earlier rounds.
#[device]
fn rank(digit: u8, #[shared] seen: &[AtomicU32; 256]) -> u32 {
    let mut peers = wave::ballot(true);
    for bit in 0..8 {
        let is_set = digit >> bit & 1 == 1;
        let set = wave::ballot(is_set);
        peers &= if is_set { set } else { !set };
    }
    let (leader, mut earlier) = (peers.trailing_zeros() as usize, 0);
    if wave::lane() == leader {
        earlier = seen[digit as usize].fetch_add(peers.count_ones(), Relaxed);
    }
    wave::shuffle(earlier, leader) + (peers & ((1 << wave::lane()) - 1)).count_ones()
}

/// Moves each key to its place, keeping the order of those with one digit.
#[kernel(block = 256)]
fn scatter(#[buffer] keys: &[u64], shift: u32, places: &[u32], sorted: &mut [u64]) {
    #[shared]
    let seen: [[AtomicU32; 256]; 256 / wave::MIN_SIZE];
    let (t, tile) = (thread_idx().x, block_idx().x);
    for row in &seen {
        row[t].store(0, Relaxed);
    }
    sync_shared();

    // Past the end a key reads as zero. Those come last, so they displace no real one.
    let first = tile * TILE + wave::index() * wave::size() * ROUNDS + wave::lane();
    let (own, mut ranked) = (&seen[wave::index()], [(0, 0); ROUNDS]);
    #[unroll]
    for (round, slot) in ranked.iter_mut().enumerate() {
        let key = buffer::load(keys, first + round * wave::size());
        *slot = (key, rank((key >> shift) as u8, own));
    }
    sync_shared();

    let mut place = places[t * grid_dim().x + tile];
    for row in &seen {
        place += row[t].swap(place, Relaxed);
    }
    sync_shared();

    for (round, (key, rank)) in ranked.into_iter().enumerate() {
        if first + round * wave::size() < keys.len() {
            let start = own[(key >> shift) as u8 as usize].load(Relaxed);
            sorted[(start + rank) as usize] = key;
        }
    }
}

fn sort(device: &Device, keys: &[u64]) -> isowave::Result<Vec<u64>> {
    let tiles = keys.len().div_ceil(TILE);
    let (mut from, mut to) = (device.upload(keys)?, device.zeros(keys.len())?);
    let (grid, mut counts) = (Grid::new(tiles, 256), device.zeros(256 * tiles)?);
    for shift in (0..u64::BITS).step_by(8) {
        count_digits::launch(device, grid, &from, shift, &mut counts)?;
        lookback::exclusive_sums(&mut counts)?;
        scatter::launch(device, grid, &from, shift, &counts, &mut to)?;
        (from, to) = (to, from);
    }
    from.to_vec()
}

/// A key for each word. They are in the order of the alphabet.
fn words(text: &[u8]) -> Vec<u64> {
    let key = |word: &[u8]| {
        let letters = (0..LETTERS).map(|i| word.get(i).map_or(0, |letter| letter % 32));
        letters.fold(0, |key, letter| key << 5 | u64::from(letter))
    };
    let runs = text.split(|byte| !byte.is_ascii_alphabetic());
    runs.filter(|run| !run.is_empty()).map(key).collect()
}

fn spelling(key: u64) -> String {
    let letters = (0..LETTERS).rev().map(|i| (key >> (5 * i)) as u8 % 32);
    let letters = letters.take_while(|&letter| letter != 0);
    letters
        .map(|letter| char::from(b'a' - 1 + letter))
        .collect()
}

fn commonest(sorted: &[u64]) -> Vec<(usize, String)> {
    let mut runs: Vec<_> = sorted.chunk_by(|a, b| a == b).collect();
    runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
    let top = runs.into_iter().take(10);
    top.map(|run| (run.len(), spelling(run[0]))).collect()
}

fn main() -> anyhow::Result<()> {
    let mut keys = words(&isowave_examples::read_text(LICENCE)?);
    let device = Device::best()?;
    let sorted = sort(&device, &keys)?;
    keys.sort_unstable();
    ensure!(sorted == keys, "the host disagrees");
    println!("sorted {} words on {device}", keys.len());
    for (count, word) in commonest(&sorted) {
        println!("{count:>9} {word}");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    isowave_examples::memory_tests!();

    #[test]
    fn words_sort_as_on_the_host() -> isowave::Result<()> {
        let texts = [LICENCE, include_bytes!("radix_sort.rs")].concat();
        for device in isowave_examples::test_devices()? {
            for mut keys in [vec![], vec![u64::MAX, 0, 1 << 63], words(&texts)] {
                let sorted = sort(&device, &keys)?;
                keys.sort_unstable();
                assert!(sorted == keys, "{} keys on {device}", keys.len());
            }
        }
        Ok(())
    }

    #[test]
    fn words_are_counted_in_either_case() {
        let mut keys = words(b"To be,\r\nor not to BE: internationalisation, be");
        keys.sort_unstable();
        let found = commonest(&keys);
        let found: Vec<_> = found
            .iter()
            .map(|(count, word)| (*count, &**word))
            .collect();
        assert_eq!(found[..3], [(3, "be"), (2, "to"), (1, "internationa")]);
    }
}
