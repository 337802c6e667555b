//! `output = input * weight / sqrt(mean(input^2) + eps)` for each row, which stays in registers.

use isowave::prelude::*;

#[kernel(block = 256)]
pub fn rmsnorm(
    input: &[Align16<[f32; 4]>],
    weight: &[Align16<[f32; 4]>],
    output: &mut [Align16<[f32; 4]>],
    eps: f32,
    cols: u32,
) {
    #[shared]
    let mut wave_sums: [f32; 256 / wave::MIN_SIZE];
    let (t, width) = (thread_idx().x, cols as usize / 4);
    let first = block_idx().x * width + t;

    let mut row = [[0.0f32; 4]; 4];
    #[unroll]
    for (j, v) in row.iter_mut().enumerate() {
        if t + j * 256 < width {
            *v = input[first + j * 256].0;
        }
    }

    let squares = row.as_flattened().iter();
    let sum = wave::sum(squares.fold(0.0, |sum, &x| x.mul_add(x, sum)));
    if wave::lane() == 0 {
        wave_sums[wave::index()] = sum;
    }
    sync_shared();
    let sum = match wave::size() {
        32 => wave::sum_lanes::<8>(wave_sums[t % 8]),
        _ => wave::sum_lanes::<4>(wave_sums[t % 4]),
    };
    let scale = approx::rsqrt(sum.mul_add(approx::recip(cols as f32), eps));

    #[unroll]
    for (j, v) in row.iter().enumerate() {
        if t + j * 256 >= width {
            return;
        }
        let w = weight[t + j * 256];
        output[first + j * 256] = Align16(core::array::from_fn(|c| v[c] * scale * w[c]));
    }
}
