// `core::cmp`'s functions.

pub fn min<T>(a: T, b: T) -> T {
    Ord::min(a, b)
}

pub fn max<T>(a: T, b: T) -> T {
    Ord::max(a, b)
}
