// Reductions and scans across a block: each wave leaves one value in shared memory.

/// A block has at most 1024 threads, and a wave at least 32.
const MOST_WAVES: usize = 32;

fn waves() -> usize {
    let size = block_dim();
    size.x * size.y * size.z / wave::size()
}

/// Combines the values that the last lanes of the first `count` waves hold, and at least the first.
fn across_waves<T>(value: T, count: usize, combine: impl Fn(T, T) -> T) -> T {
    intrinsics::need_whole_block();
    #[shared]
    let mut values: [T; MOST_WAVES];
    if wave::lane() == wave::size() - 1 {
        values[wave::index() % MOST_WAVES] = value;
    }
    sync_shared();
    let mut total = values[0];
    for index in 1..count {
        total = combine(total, values[index % MOST_WAVES]);
    }
    // A loop around this would otherwise overwrite values that a slower wave has yet to read.
    sync_shared();
    total
}

pub fn reduce<T>(value: T, combine: impl Fn(T, T) -> T) -> T {
    across_waves(wave::reduce(value, &combine), waves(), &combine)
}

/// Only for a `combine` that is the same in every thread, which a user's closure need not be.
fn uniform_total<T>(value: T, combine: impl Fn(T, T) -> T) -> T {
    intrinsics::block_uniform(across_waves(value, waves(), combine))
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
    let before = across_waves(within, wave::index(), &combine);
    if wave::index() == 0 {
        within
    } else {
        combine(before, within)
    }
}

pub fn inclusive_sum<T>(value: T) -> T {
    scan(value, |a: T, b: T| a + b)
}

pub fn exclusive_sum<T>(value: T) -> T {
    let through = wave::inclusive_sum(value);
    let previous = wave::shuffle_up(through, 1);
    let within = if wave::lane() == 0 {
        T::default()
    } else {
        previous
    };
    let before = across_waves(through, wave::index(), |a: T, b: T| a + b);
    if wave::index() == 0 {
        within
    } else {
        before + within
    }
}

pub fn any(condition: bool) -> bool {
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
