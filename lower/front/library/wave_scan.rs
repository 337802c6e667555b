// Reductions and scans across a wave with any associative operation.

pub fn reduce<T>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let mut total = value;
    #[unroll]
    for step in 0..size().trailing_zeros() {
        let other = shuffle_xor(total, 1 << step);
        let is_later = lane() & (1 << step) != 0;
        let (earlier, later) = if is_later {
            (other, total)
        } else {
            (total, other)
        };
        total = combine(earlier, later);
    }
    // The lanes agree already, unless `combine` has captured something of their own.
    first(total)
}

/// Within rows of 16 lanes and then across them, which makes each step one instruction on AMD.
pub fn scan<T>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let mut total = value;
    #[unroll]
    for step in 0..4 {
        let earlier = shuffle_up(total, 1 << step);
        if lane() % 16 >= 1 << step {
            total = combine(earlier, total);
        }
    }
    let earlier = shuffle(total, (lane() & (size() - 32)) | 15);
    if lane() & 16 != 0 {
        total = combine(earlier, total);
    }
    if size() == 64 {
        let earlier = shuffle(total, 31);
        if lane() >= 32 {
            total = combine(earlier, total);
        }
    }
    total
}

/// NVIDIA's shuffle tells a lane whether it had a source. Integers may be added in any order.
fn sum_of_words(value: u32) -> u32 {
    let mut total = value;
    #[unroll]
    for step in 0..5 {
        total = ptx::compute(
            ".reg .pred has;
            .reg .b32 sum;
            shfl.sync.up.b32 sum|has, %i0, %i1, 0, -1;
            @has add.u32 sum, sum, %i0;
            mov.b32 %o0, sum;",
            (total, 1u32 << step),
        );
    }
    total
}

pub fn inclusive_sum<T>(value: T) -> T {
    if redux::adds::<T>() && target::is_nvidia() {
        return sum_of_words(value as u32) as T;
    }
    scan(value, |a: T, b: T| a + b)
}

/// What comes before `value` in `through`, which is its inclusive sum.
fn without_own<T>(through: T, value: T) -> T {
    if !intrinsics::is_float::<T>() {
        return through - value;
    }
    let previous = shuffle_up(through, 1);
    if lane() == 0 { T::default() } else { previous }
}

pub fn exclusive_sum<T>(value: T) -> T {
    without_own(inclusive_sum(value), value)
}
