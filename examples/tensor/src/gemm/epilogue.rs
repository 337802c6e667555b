//! What happens to each sum on its way out, in both kernels.

use isowave::prelude::*;

#[device]
pub mod output {
    use half::bf16;
    use isowave::DeviceCopy;
    use isowave::matrix::Accumulator;
    use isowave::packed::Pair;

    /// `c = max(scale * sum + bias[column], floor)`, over `rows` by `columns`.
    #[derive(Clone, Copy, DeviceCopy)]
    #[repr(C)]
    pub struct Epilogue {
        pub rows: usize,
        pub columns: usize,
        pub scale: f32,
        /// 0 for a ReLU, and minus infinity for none.
        pub floor: f32,
    }

    impl Epilogue {
        /// Writes the part of `sums` that lies inside `c`, whose rows are padded with zeros.
        pub fn write(
            &self,
            sums: Accumulator<f32>,
            (top, left): (usize, usize),
            bias: &[f32],
            c: &mut [Pair<bf16>],
        ) {
            let pitch = self.columns.next_multiple_of(8) / 2;
            let finished = sums.map_indexed(|_, column, sum| match bias.get(left + column) {
                Some(&bias) => self.scale.mul_add(sum, bias).max(self.floor),
                None => 0.0,
            });
            finished.to_fragment().for_each_pair(|row, column, pair| {
                let (row, at) = (top + row, (left + column) / 2);
                if at < pitch
                    && let Some(place) = c.get_mut(row * pitch + at)
                {
                    *place = pair;
                }
            });
        }
    }
}
