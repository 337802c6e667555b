// Operations across a wave. A reduction is a butterfly: lanes 1 apart, then 2, 4 and so on.

pub const MIN_SIZE: usize = 32;
pub const MAX_SIZE: usize = 64;

pub trait Number: Copy {}

pub fn size() -> usize {
    intrinsics::wave_size() as usize
}

pub fn lane() -> usize {
    intrinsics::lane_id() as usize
}

pub fn index() -> usize {
    intrinsics::wave_id() as usize
}

pub fn shuffle<T>(value: T, source: usize) -> T {
    intrinsics::shuffle(value, source as u32)
}

pub fn shuffle_xor<T>(value: T, mask: usize) -> T {
    intrinsics::shuffle_xor(value, mask as u32)
}

/// Past the edge every lane keeps its own value, as it does at a distance of zero.
fn distance(delta: usize) -> u32 {
    intrinsics::select(delta < size(), delta as u32, 0)
}

pub fn shuffle_up<T>(value: T, delta: usize) -> T {
    intrinsics::shuffle_up(value, distance(delta))
}

pub fn shuffle_down<T>(value: T, delta: usize) -> T {
    intrinsics::shuffle_down(value, distance(delta))
}

#[intrinsic = "first"]
pub fn first<T>(value: T) -> T {}

#[intrinsic = "ballot"]
pub fn ballot(condition: bool) -> u64 {}

pub fn any(condition: bool) -> bool {
    ballot(condition) != 0
}

pub fn all(condition: bool) -> bool {
    ballot(!condition) == 0
}

fn butterfly<T>(value: T, lanes: u32, combine: impl Fn(T, T) -> T) -> T {
    let mut total = value;
    #[unroll]
    for step in 0..intrinsics::ctz(lanes) {
        total = combine(total, intrinsics::shuffle_xor(total, 1 << step));
    }
    total
}

/// Of two NaNs an operation keeps the first, and each lane has its own first. Only NVIDIA's `f32`
/// operations always give the same one, and AMD's back end reads an `f32` from one lane.
fn agreed<T>(total: T) -> T {
    if intrinsics::is_float::<T>() && mem::size_of::<T>() == 8 {
        first(total)
    } else {
        intrinsics::uniform(total)
    }
}

pub fn sum<T>(value: T) -> T {
    if redux::adds::<T>() && intrinsics::has_isa(80) {
        return intrinsics::uniform(redux::sum(value, u32::MAX));
    }
    agreed(butterfly(value, intrinsics::wave_size(), |a, b| a + b))
}

pub fn min<T>(value: T) -> T {
    if redux::compares::<T>() && intrinsics::has_isa(80) {
        return intrinsics::uniform(redux::min(value, u32::MAX));
    }
    agreed(butterfly(value, intrinsics::wave_size(), |a, b| a.min(b)))
}

pub fn max<T>(value: T) -> T {
    if redux::compares::<T>() && intrinsics::has_isa(80) {
        return intrinsics::uniform(redux::max(value, u32::MAX));
    }
    agreed(butterfly(value, intrinsics::wave_size(), |a, b| a.max(b)))
}

pub fn sum_lanes<const N: usize, T>(value: T) -> T {
    if N == 0 || N > MIN_SIZE || N & (N - 1) != 0 {
        intrinsics::refuse("`wave::sum_lanes` takes a power of two up to `wave::MIN_SIZE`");
    }
    butterfly(value, N as u32, |a, b| a + b)
}
