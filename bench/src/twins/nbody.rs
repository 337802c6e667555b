//! All-pairs gravity, for two bodies in each thread, with the others staged through shared memory
//! 256 at a time. A body is x, y, z and its mass.

use isowave::prelude::*;

#[kernel(block = 256)]
pub fn nbody(bodies: &[Align16<[f32; 4]>], accel: &mut [Align16<[f32; 4]>], soften: f32, n: u32) {
    #[shared]
    let mut tile: [Align16<[f32; 4]>; 256];
    let last = n.wrapping_sub(1) as usize;
    let n = n as usize;
    let t = thread_idx().x;
    let i = block_idx().x * 512 + t;
    let own = [bodies[i.min(last)].0, bodies[(i + 256).min(last)].0];
    let mut sums = [[0.0f32; 4]; 2];

    #[unroll(1)]
    for base in (0..n).step_by(256) {
        // Massless past the end.
        tile[t] = if base + t < n {
            bodies[base + t]
        } else {
            Align16([0.0; 4])
        };
        sync_shared();
        #[unroll(4)]
        for other in &tile {
            let [x, y, z, mass] = other.0;
            for (body, sum) in own.iter().zip(&mut sums) {
                let (dx, dy, dz) = (x - body[0], y - body[1], z - body[2]);
                let square = dz.mul_add(dz, dy.mul_add(dy, dx.mul_add(dx, soften)));
                let inverse = approx::rsqrt(square);
                let pull = (mass * inverse) * (inverse * inverse);
                sum[0] = dx.mul_add(pull, sum[0]);
                sum[1] = dy.mul_add(pull, sum[1]);
                sum[2] = dz.mul_add(pull, sum[2]);
            }
        }
        sync_shared();
    }
    if i < n {
        accel[i] = Align16(sums[0]);
    }
    if i + 256 < n {
        accel[i + 256] = Align16(sums[1]);
    }
}
