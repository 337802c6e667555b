// The 16x16 sums of a product, and a value for each of their rows.
//
// AMD's units are given the operands the other way round, so that a lane holds part of one row.
//
// | Target | Values in a lane | Row                        | Column                             |
// | NVIDIA | 8                | lane / 4 + 8 * (i / 2 % 2) | 2 * (lane % 4) + i % 2 + 8 * (i / 4) |
// | RDNA3  | 8                | lane % 16                  | 2 * i + lane / 16                  |
// | RDNA4  | 8                | lane % 16                  | 8 * (lane / 16) + i                |
// | CDNA3  | 4                | lane % 16                  | 4 * (lane / 16) + i                |

pub struct Accumulator<S> {
    values: [S; 8],
}

pub struct Rows<S> {
    values: [S; 2],
}

fn values_in_lane() -> usize {
    256 / wave::size()
}

fn rows_in_lane() -> usize {
    if target::is_nvidia() { 2 } else { 1 }
}

/// Which of this lane's rows its value `i` is in.
fn own_row(i: usize) -> usize {
    i / 2 % rows_in_lane()
}

fn value_place(i: usize) -> (usize, usize) {
    let lane = wave::lane();
    if target::is_nvidia() {
        let column = 2 * (lane % 4) + (i % 2 + 8 * (i / 4));
        (lane / 4 + 8 * own_row(i), column)
    } else if target::is_rdna3() {
        (lane % 16, lane / 16 + 2 * i)
    } else {
        (lane % 16, values_in_lane() * (lane / 16) + i)
    }
}

impl<S> Clone for Accumulator<S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Accumulator<S> {
    fn by_value(value: impl FnMut(usize) -> S) -> Self {
        intrinsics::need_whole_wave();
        Accumulator {
            values: first_of(values_in_lane(), value),
        }
    }

    pub fn from_fn(element: impl Fn(usize, usize) -> S) -> Self {
        Self::by_value(|i| {
            let (row, column) = value_place(i);
            element(row, column)
        })
    }

    pub fn splat(value: S) -> Self {
        Self::by_value(|_| value)
    }

    pub fn load(source: &[S], #[uniform] stride: usize) -> Self {
        Self::from_fn(|row, column| source[row * stride + column])
    }

    pub fn store(self, destination: &mut [S], #[uniform] stride: usize) {
        self.for_each(|row, column, value| destination[row * stride + column] = value)
    }

    pub fn for_each(self, mut visit: impl FnMut(usize, usize, S)) {
        intrinsics::need_whole_wave();
        #[unroll]
        for i in 0..values_in_lane() {
            let (row, column) = value_place(i);
            visit(row, column, self.values[i]);
        }
    }

    pub fn map<U>(self, change: impl Fn(S) -> U) -> Accumulator<U> {
        Accumulator::by_value(|i| change(self.values[i]))
    }

    pub fn map_indexed<U>(self, change: impl Fn(usize, usize, S) -> U) -> Accumulator<U> {
        Accumulator::by_value(|i| {
            let (row, column) = value_place(i);
            change(row, column, self.values[i])
        })
    }

    pub fn zip<R, U>(self, other: Accumulator<R>, combine: impl Fn(S, R) -> U) -> Accumulator<U> {
        Accumulator::by_value(|i| combine(self.values[i], other.values[i]))
    }

    pub fn zip_rows<R, U>(self, rows: Rows<R>, combine: impl Fn(S, R) -> U) -> Accumulator<U> {
        Accumulator::by_value(|i| combine(self.values[i], rows.values[own_row(i)]))
    }

    pub fn reduce_rows(self, combine: impl Fn(S, S) -> S) -> Rows<S> {
        let v = self.values;
        let across = |own: S, apart: u32| combine(own, intrinsics::shuffle_xor(own, apart));
        let four = |a: usize, b: usize| combine(combine(v[a], v[a + 1]), combine(v[b], v[b + 1]));
        let values = if target::is_nvidia() {
            first_of(2, |row| across(across(four(2 * row, 2 * row + 4), 1), 2))
        } else if target::is_cdna3() {
            [across(across(four(0, 2), 16), 32); 2]
        } else {
            [across(combine(four(0, 2), four(4, 6)), 16); 2]
        };
        Rows { values }
    }
}

impl Accumulator<f32> {
    pub fn to_fragment<T>(self) -> Fragment<T> {
        intrinsics::need_whole_wave();
        let v = self.values;
        let own: [u32; 8] = first_of(values_in_lane() / 2, |i| {
            packed::Pair::<T>::from_f32(v[2 * i], v[2 * i + 1]).to_bits()
        });
        if !target::is_rdna3() {
            return Fragment::of_words(own);
        }
        // The other half of the wave has the columns in between.
        let other: [u32; 4] = first_of(4, |i| intrinsics::shuffle_xor(own[i], 16));
        Fragment::of_words(first_of(8, |i| {
            let zip = |even: u32, odd: u32| match i % 2 {
                0 => even & 0xffff | odd << 16,
                _ => even >> 16 | odd & 0xffff_0000,
            };
            let (own, other) = (own[i / 2], other[i / 2]);
            intrinsics::select(wave::lane() < 16, zip(own, other), zip(other, own))
        }))
    }
}

impl<S> Clone for Rows<S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Rows<S> {
    fn by_row(value: impl FnMut(usize) -> S) -> Self {
        intrinsics::need_whole_wave();
        Rows {
            values: first_of(rows_in_lane(), value),
        }
    }

    pub fn from_fn(value: impl Fn(usize) -> S) -> Self {
        Self::by_row(|row| value(value_place(2 * row).0))
    }

    pub fn splat(value: S) -> Self {
        Self::by_row(|_| value)
    }

    pub fn map<U>(self, change: impl Fn(S) -> U) -> Rows<U> {
        Rows::by_row(|row| change(self.values[row]))
    }

    pub fn zip<R, U>(self, other: Rows<R>, combine: impl Fn(S, R) -> U) -> Rows<U> {
        Rows::by_row(|row| combine(self.values[row], other.values[row]))
    }

    pub fn for_each(self, mut visit: impl FnMut(usize, S)) {
        intrinsics::need_whole_wave();
        #[unroll]
        for own in 0..rows_in_lane() {
            let row = value_place(2 * own).0;
            if value_place(0).1 == 0 {
                visit(row, self.values[own]);
            }
        }
    }
}
