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

pub fn scan<T>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let mut total = value;
    #[unroll]
    for step in 0..size().trailing_zeros() {
        let earlier = shuffle_up(total, 1 << step);
        if lane() >= 1 << step {
            total = combine(earlier, total);
        }
    }
    total
}

pub fn inclusive_sum<T>(value: T) -> T {
    scan(value, |a: T, b: T| a + b)
}

pub fn exclusive_sum<T>(value: T) -> T {
    let previous = shuffle_up(inclusive_sum(value), 1);
    if lane() == 0 { T::default() } else { previous }
}
