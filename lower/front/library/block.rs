// Reductions and scans across a block: each wave leaves one value in shared memory.

/// A block has at most 1024 threads, and a wave at least 32.
const MOST_WAVES: usize = 32;

fn waves() -> usize {
    let size = block_dim();
    size.x * size.y * size.z / wave::size()
}

/// What `read` makes of the values that the last lanes of the waves hold.
fn across_waves<T>(value: T, read: impl Fn(&[T; MOST_WAVES]) -> T) -> T {
    intrinsics::need_whole_block();
    #[shared]
    let mut values: [T; MOST_WAVES];
    if wave::lane() == wave::size() - 1 {
        values[wave::index() % MOST_WAVES] = value;
    }
    sync_shared();
    let total = read(&values);
    // A loop around this would otherwise overwrite values that a slower wave has yet to read.
    sync_shared();
    total
}

/// Combines the values of the first `count` waves, and at least the first.
fn of_first_waves<T>(value: T, count: usize, combine: impl Fn(T, T) -> T) -> T {
    across_waves(value, |values: &[T; MOST_WAVES]| {
        let mut total = values[0];
        for index in 1..count {
            total = combine(total, values[index % MOST_WAVES]);
        }
        total
    })
}

pub fn reduce<T>(value: T, combine: impl Fn(T, T) -> T) -> T {
    of_first_waves(wave::reduce(value, &combine), waves(), &combine)
}

/// Only for a `combine` that is the same in every thread, which a user's closure need not be.
fn uniform_total<T>(value: T, combine: impl Fn(T, T) -> T) -> T {
    intrinsics::block_uniform(of_first_waves(value, waves(), combine))
}

pub fn sum<T>(value: T) -> T {
    uniform_total(wave::sum(value), |a: T, b: T| a + b)
}

pub fn min<T>(value: T) -> T {
    uniform_total(wave::min(value), |a: T, b: T| a.min(b))
}

pub fn max<T>(value: T) -> T {
    uniform_total(wave::max(value), |a: T, b: T| a.max(b))
}

pub fn scan<T>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let within = wave::scan(value, &combine);
    let before = of_first_waves(within, wave::index(), &combine);
    if wave::index() == 0 {
        within
    } else {
        combine(before, within)
    }
}

/// `within`, plus the sums that the earlier waves have `through` their last lanes.
fn after_earlier_waves<T>(through: T, within: T) -> T {
    if intrinsics::is_float::<T>() {
        let before = of_first_waves(through, wave::index(), |a: T, b: T| a + b);
        return if wave::index() == 0 { within } else { before + within };
    }
    let part = across_waves(through, |values: &[T; MOST_WAVES]| {
        let is_earlier = wave::lane() < wave::index();
        if is_earlier { values[wave::lane() % MOST_WAVES] } else { T::default() }
    });
    wave::sum(part) + within
}

pub fn inclusive_sum<T>(value: T) -> T {
    let through = wave::inclusive_sum(value);
    after_earlier_waves(through, through)
}

pub fn exclusive_sum<T>(value: T) -> T {
    let through = wave::inclusive_sum(value);
    after_earlier_waves(through, wave::without_own(through, value))
}

pub fn any(condition: bool) -> bool {
    if target::is_nvidia() {
        intrinsics::need_whole_block();
        return intrinsics::block_uniform(intrinsics::barrier_any(condition));
    }
    uniform_total(wave::any(condition) as u32, |a, b| a | b) != 0
}

pub fn all(condition: bool) -> bool {
    !any(!condition)
}

pub fn broadcast<T>(value: T, #[uniform(block)] source: usize) -> T {
    intrinsics::need_whole_block();
    #[shared]
    let mut cell: T;
    let (size, thread) = (block_dim(), thread_idx());
    let threads = size.x * size.y * size.z;
    assert!(
        source < threads,
        "a block of {threads} threads has no thread {source}"
    );
    if (thread.z * size.y + thread.y) * size.x + thread.x == source {
        cell = value;
    }
    sync_shared();
    let shared = cell;
    sync_shared();
    intrinsics::block_uniform(shared)
}
