//! `dst[i] = src[i]`, 16 bytes at a time, in a grid-stride loop.

use isowave::prelude::*;

#[kernel(block = 256)]
pub fn copy_vec4(src: &[Align16<[f32; 4]>], dst: &mut [Align16<[f32; 4]>], n: u32) {
    let stride = grid_dim().x * block_dim().x;
    let mut i = global_idx().x;
    while i < n as usize {
        dst[i] = src[i];
        i += stride;
    }
}
