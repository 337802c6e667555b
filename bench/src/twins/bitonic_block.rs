//! Sorts each run of 1024 keys with an unrolled bitonic network: four keys in each thread, shuffles
//! within a wave, and shared memory between waves.

use isowave::prelude::*;

#[kernel(block = 256)]
pub fn bitonic_block(input: &[Align16<[u32; 4]>], output: &mut [Align16<[u32; 4]>]) {
    fn order(keys: &mut [u32; 4], a: usize, b: usize) {
        (keys[a], keys[b]) = (keys[a].min(keys[b]), keys[a].max(keys[b]));
    }

    // Used in turn, so that an exchange needs only one barrier.
    #[shared]
    let mut buffers: [[Align16<[u32; 4]>; 256]; 2];
    let mut turn = 0;
    let (t, i) = (thread_idx().x, global_idx().x);

    let mut keys = input[i].0;
    #[unroll]
    for (a, b) in [(0, 1), (2, 3), (0, 2), (1, 3), (1, 2)] {
        order(&mut keys, a, b);
    }
    #[unroll]
    for level in 1..9 {
        #[unroll]
        for step in (0..level).rev() {
            // A level starts by comparing each run with the mirror image of its neighbour.
            let (bit, mirror) = (1usize << step, step + 1 == level);
            let mask = if mirror { 2 * bit - 1 } else { bit };
            let theirs = if mask < wave::size() {
                wave::shuffle_xor(keys, mask)
            } else {
                let buffer = &mut buffers[turn];
                turn ^= 1;
                buffer[t] = Align16(keys);
                sync_shared();
                buffer[t ^ mask].0
            };
            let upper = t & bit != 0;
            #[unroll]
            for (j, key) in keys.iter_mut().enumerate() {
                let other = theirs[if mirror { 3 - j } else { j }];
                let (low, high) = (other.min(*key), other.max(*key));
                *key = if upper { high } else { low };
            }
        }
        #[unroll]
        for (a, b) in [(0, 2), (1, 3), (0, 1), (2, 3)] {
            order(&mut keys, a, b);
        }
    }
    output[i] = Align16(keys);
}
