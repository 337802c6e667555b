// Reductions among some lanes in one instruction, which NVIDIA has from sm_80.

pub fn compares<T>() -> bool {
    mem::size_of::<T>() <= 4
}

pub fn adds<T>() -> bool {
    compares::<T>() && !intrinsics::is_float::<T>()
}

pub fn sum<T>(value: T, lanes: u32) -> T {
    let total: u32 = ptx::compute("redux.sync.add.u32 %o0, %i;", (value as u32, lanes));
    total as T
}

/// Turns a float's bits into an integer of the same order, and back.
fn ordered(bits: i32) -> i32 {
    bits ^ (bits >> 31 & i32::MAX)
}

/// A NaN counts as `last`, which is the bits of one too.
fn of_floats(value: f32, last: i32, reduce: impl Fn(i32) -> i32) -> f32 {
    let key = intrinsics::select(value.is_nan(), last, ordered(value.to_bits() as i32));
    f32::from_bits(ordered(reduce(key)) as u32)
}

pub fn min<T>(value: T, lanes: u32) -> T {
    let signed = |key: i32| ptx::compute("redux.sync.min.s32 %o0, %i;", (key, lanes));
    if intrinsics::is_float::<T>() {
        return of_floats(value as f32, i32::MAX, signed) as T;
    }
    let least: i32 = match intrinsics::is_signed::<T>() {
        true => signed(value as i32),
        false => ptx::compute("redux.sync.min.u32 %o0, %i;", (value as u32, lanes)),
    };
    least as T
}

pub fn max<T>(value: T, lanes: u32) -> T {
    let signed = |key: i32| ptx::compute("redux.sync.max.s32 %o0, %i;", (key, lanes));
    if intrinsics::is_float::<T>() {
        return of_floats(value as f32, i32::MIN, signed) as T;
    }
    let most: i32 = match intrinsics::is_signed::<T>() {
        true => signed(value as i32),
        false => ptx::compute("redux.sync.max.u32 %o0, %i;", (value as u32, lanes)),
    };
    most as T
}
