//! The softmax of each row, with its maximum subtracted first. The row is read once, into registers.

use isowave::prelude::*;

#[kernel(block = 256)]
pub fn softmax_rows(input: &[Align16<[f32; 4]>], output: &mut [Align16<[f32; 4]>], cols: u32) {
    use core::f32::consts::LOG2_E;
    // Maps a float's bits to an integer of the same order, and back: those cross lanes more cheaply.
    let ordered = |bits: i32| bits ^ ((bits >> 31) & i32::MAX);

    #[shared]
    let mut wave_tops: Align16<[i32; 256 / wave::MIN_SIZE]>;
    #[shared]
    let mut wave_sums: [f32; 256 / wave::MIN_SIZE];
    let (t, width) = (thread_idx().x, cols as usize / 4);
    let first = block_idx().x * width + t;

    let mut row = [[f32::NEG_INFINITY; 4]; 4];
    #[unroll]
    for (j, v) in row.iter_mut().enumerate() {
        if t + j * 256 < width {
            *v = input[first + j * 256].0;
        }
    }

    let values = row.as_flattened().iter();
    let top = values.fold(f32::NEG_INFINITY, |top, &x| top.max(x));
    let key = wave::max(ordered(top.to_bits() as i32));
    if wave::lane() == 0 {
        wave_tops[wave::index()] = key;
    }
    sync_shared();
    let mut key = wave_tops[0];
    #[unroll]
    for w in 1..block_dim().x / wave::size() {
        key = key.max(wave_tops[w]);
    }
    let bias = -LOG2_E * f32::from_bits(ordered(key) as u32);

    let mut sum = -0.0;
    #[unroll]
    for v in &mut row {
        *v = v.map(|x| approx::exp2(x.mul_add(LOG2_E, bias)));
        sum += (v[0] + v[1]) + (v[2] + v[3]);
    }
    let sum = wave::sum(sum);
    if wave::lane() == 0 {
        wave_sums[wave::index()] = sum;
    }
    sync_shared();
    let scale = approx::recip(match wave::size() {
        32 => wave::sum_lanes::<8>(wave_sums[t % 8]),
        _ => wave::sum_lanes::<4>(wave_sums[t % 4]),
    });

    #[unroll]
    for (j, v) in row.iter().enumerate() {
        if t + j * 256 >= width {
            return;
        }
        output[first + j * 256] = Align16(v.map(|x| x * scale));
    }
}
