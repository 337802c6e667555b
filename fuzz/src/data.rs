//! The read-only data of every program. The host's harness includes this file too.

pub const PAIRS: [[i16; 2]; 6] = [
    [0, -1],
    [32767, -32768],
    [1, -32767],
    [12345, -300],
    [16384, 255],
    [-7, 21845],
];

pub fn source() -> Vec<u32> {
    (1..=9300u32).map(|i| i.wrapping_mul(2654435761)).collect()
}

/// A texel of one of three pictures, each 4 by 4.
pub fn texel(picture: usize, index: usize) -> f32 {
    (1 + 40 * picture + index * 7 % 16) as f32
}
