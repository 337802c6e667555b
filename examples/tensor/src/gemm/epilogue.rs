//! What happens to each sum on its way out, in both kernels.

use isowave::prelude::*;

#[device]
pub mod output {
    use half::bf16;
    use isowave::matrix::Accumulator;
    use isowave::packed::Pair;
    use isowave::{Align16, DeviceCopy};

    /// Eight results, which one instruction stores.
    pub type Results = Align16<[Pair<bf16>; 4]>;

    /// `c = scale * sum + bias[column]`, over `rows` by `columns`.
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
        /// Writes the part of `sums` that lies inside `c`, whose rows are padded with zeros.
        pub fn write(
            &self,
            sums: Accumulator<f32>,
            (top, left): (u32, u32),
            bias: &[f32],
            c: &mut [Results],
        ) {
            let bias = &bias[..bias.len().min(self.columns as usize)];
            let finished = sums.map_indexed(|_, column, sum| {
                let bias = bias.get(left as usize + column);
                let value = self.scale.mul_add(sum, bias.copied().unwrap_or(0.0));
                let is_zero = bias.is_none() | (value < self.floor);
                if is_zero { 0.0 } else { value }
            });
            let pitch = self.columns.div_ceil(8) as usize;
            (finished.to_fragment()).for_each_chunk(|row, column, results| {
                let (row, at) = (top as usize + row, left as usize / 8 + column / 8);
                if at < pitch
                    && let Some(place) = c.get_mut(row * pitch + at)
                {
                    *place = results;
                }
            });
        }
    }
}
