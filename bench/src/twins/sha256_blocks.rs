//! SHA-256 of `n` equally long, already padded messages, one for each thread.

use isowave::prelude::*;

#[device]
const ROUND_CONSTANTS: [u32; 64] = [
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
];

#[device]
fn compress(state: &mut [u32; 8], mut w: [u32; 16]) {
    let big = |x: u32, a, b, c| x.rotate_right(a) ^ x.rotate_right(b) ^ x.rotate_right(c);
    let small = |x: u32, a, b, shift: u32| x.rotate_right(a) ^ x.rotate_right(b) ^ (x >> shift);
    let [mut a, mut b, mut c, mut d, mut e, mut f, mut g, mut h] = *state;
    #[unroll]
    for i in 0..64 {
        if i >= 16 {
            let mixed = small(w[(i - 15) % 16], 7, 18, 3)
                .wrapping_add(w[(i - 7) % 16])
                .wrapping_add(small(w[(i - 2) % 16], 17, 19, 10));
            w[i % 16] = w[i % 16].wrapping_add(mixed);
        }
        let t1 = (h.wrapping_add(big(e, 6, 11, 25)))
            .wrapping_add(((f ^ g) & e) ^ g)
            .wrapping_add(ROUND_CONSTANTS[i])
            .wrapping_add(w[i % 16]);
        let t2 = big(a, 2, 13, 22).wrapping_add((a & b) | (c & (a | b)));
        (h, g, f, e) = (g, f, e, d.wrapping_add(t1));
        (d, c, b, a) = (c, b, a, t1.wrapping_add(t2));
    }
    for (word, add) in state.iter_mut().zip([a, b, c, d, e, f, g, h]) {
        *word = word.wrapping_add(add);
    }
}

#[kernel(block = 128)]
pub fn sha256_blocks(
    messages: &[Align16<[u32; 16]>],
    digests: &mut [Align16<[u32; 8]>],
    blocks: u32,
    n: u32,
) {
    let (i, blocks) = (global_idx().x, blocks as usize);
    if i >= n as usize {
        return;
    }

    let mut state = [
        0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab,
        0x5be0cd19,
    ];
    #[unroll(1)]
    for block in 0..blocks {
        compress(
            &mut state,
            messages[i * blocks + block].0.map(u32::swap_bytes),
        );
    }
    digests[i] = Align16(state.map(u32::swap_bytes));
}
