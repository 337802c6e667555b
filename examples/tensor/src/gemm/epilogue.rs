//! What happens to each sum on its way out, in both kernels.

use isowave::prelude::*;

#[device]
pub mod output {
    use half::bf16;
    use isowave::matrix::{Accumulator, Fragment};
    use isowave::packed::Pair;
    use isowave::{Align16, DeviceCopy};

    /// Eight results, which one instruction stores.
    pub type Results = Align16<[Pair<bf16>; 4]>;

    /// `c = scale * sum + bias[column]`, over `rows` by `columns`. There is one bias for each column.
    #[derive(Clone, Copy, DeviceCopy)]
    #[repr(C)]
    pub struct Epilogue {
        pub rows: u32,
        pub columns: u32,
        pub scale: f32,
        /// What is below this becomes 0: so 0 for a ReLU, and minus infinity for none.
        pub floor: f32,
    }

    impl Epilogue {
        /// Writes 16 rows of `sums`, as far as they lie inside `c`, whose rows are padded with zeros.
        pub fn write<const N: usize>(
            &self,
            sums: [Accumulator<f32>; N],
            (top, left): (u32, u32),
            bias: &[f32],
            c: &mut [Results],
        ) {
            let bias = &bias[bias.len().min(left as usize)..];
            // Away from the edge no load needs a test, so they can all be under way together.
            let finished: [_; N] = match bias.get(..16 * N) {
                Some(all) => core::array::from_fn(|j| self.finish(sums[j], all, 16 * j)),
                None => core::array::from_fn(|j| self.finish(sums[j], bias, 16 * j)),
            };
            let pitch = self.columns.div_ceil(8) as usize;
            #[unroll]
            for (j, results) in finished.into_iter().enumerate() {
                results.for_each_chunk(|row, column, chunk| {
                    let at = left as usize / 8 + column / 8 + 2 * j;
                    let index = (top as usize + row) * pitch + at;
                    if (at < pitch) & (index < c.len()) {
                        c[index] = chunk;
                    }
                });
            }
        }

        /// The results for `bias[first..]`, and zeros past its end.
        fn finish(&self, sums: Accumulator<f32>, bias: &[f32], first: usize) -> Fragment<bf16> {
            let finished = sums.map_indexed(|_, column, sum| {
                let bias = bias.get(first + column);
                let value = self.scale.mul_add(sum, bias.copied().unwrap_or(0.0));
                let is_zero = bias.is_none() | (value < self.floor);
                if is_zero { 0.0 } else { value }
            });
            finished.to_fragment()
        }
    }
}
