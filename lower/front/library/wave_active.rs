// Operations among whichever lanes of a wave run together, which divergent code may use.

pub fn ballot(condition: bool) -> u64 {
    intrinsics::ballot_among(intrinsics::active_mask(), condition)
}

pub fn any(condition: bool) -> bool {
    ballot(condition) != 0
}

pub fn all(condition: bool) -> bool {
    ballot(!condition) == 0
}

pub fn first<T>(value: T) -> T {
    let lanes = intrinsics::active_mask();
    intrinsics::shuffle_among(lanes, value, intrinsics::ctz(lanes))
}

/// The butterfly of a whole wave, with gaps. After each step every active lane of a group holds
/// the group's total, so any one of them can speak for it.
fn butterfly<T>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let (lanes, lane) = (intrinsics::active_mask(), intrinsics::lane_id());
    let mut total = value;
    #[unroll]
    for step in 0..intrinsics::ctz(intrinsics::wave_size()) {
        let start = (lane >> step ^ 1) << step;
        let group = (lanes >> start) as u32 & u32::MAX >> (32 - (1u32 << step));
        let speaker = intrinsics::select(group != 0, start + intrinsics::ctz(group), lane);
        let other = intrinsics::shuffle_among(lanes, total, speaker);
        total = intrinsics::select(group != 0, combine(total, other), total);
    }
    total
}

pub fn sum<T>(value: T) -> T {
    if redux::adds::<T>() && intrinsics::has_isa(80) {
        return redux::sum(value, intrinsics::active_mask() as u32);
    }
    butterfly(value, |a, b| a + b)
}

pub fn min<T>(value: T) -> T {
    if redux::compares::<T>() && intrinsics::has_isa(80) {
        return redux::min(value, intrinsics::active_mask() as u32);
    }
    butterfly(value, |a, b| a.min(b))
}

pub fn max<T>(value: T) -> T {
    if redux::compares::<T>() && intrinsics::has_isa(80) {
        return redux::max(value, intrinsics::active_mask() as u32);
    }
    butterfly(value, |a, b| a.max(b))
}
