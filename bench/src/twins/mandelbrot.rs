//! Escape time: steps of `z = z^2 + c` from 0 until `|z| > 2`, at most `limit`.

use isowave::prelude::*;

#[kernel(block = (8, 32))]
pub fn mandelbrot(
    out: &mut [u32],
    x0: f32,
    y0: f32,
    step: f32,
    width: u32,
    height: u32,
    limit: u32,
) {
    let (x, y) = (global_idx().x, global_idx().y);
    if x >= width as usize || y >= height as usize {
        return;
    }

    let (cr, ci) = ((x as f32).mul_add(step, x0), (y as f32).mul_add(step, y0));
    let (mut zr, mut zi) = (0.0f32, 0.0f32);
    let mut count = 0;
    loop {
        let next = zr.mul_add(zr, (-zi).mul_add(zi, cr));
        zi = (zr + zr).mul_add(zi, ci);
        zr = next;
        count += 1;
        let going = (count < limit) & (zr.mul_add(zr, zi * zi) <= 4.0);
        if !going {
            break;
        }
    }
    out[y * width as usize + x] = count;
}
