//! Loops that the threads of a wave leave at different times and by different exits.

use crate::prelude::*;

#[device]
fn three_kinds(a: u32, b: u32) -> u32 {
    let mut x = b;
    for i in 0..a % 9 {
        x = x * 31 + i;
    }
    let mut n = a;
    while n != 0 {
        x += n & 3;
        n >>= 3;
    }
    let mut steps = 0;
    x + loop {
        steps += 1;
        if (b >> steps) & 1 == 0 || steps == 12 {
            break steps * 1000;
        }
    }
}

#[device]
fn labels(a: u32, b: u32) -> u32 {
    let mut trace = 0;
    'outer: for i in 0..a % 7 {
        'middle: for j in 0..b % 5 + 1 {
            let mut k = 0;
            while k < 4 {
                k += 1;
                trace = trace * 3 + 1;
                match (i * 5 + j * 3 + k + (a >> 3) + (b >> 4)) % 11 {
                    0 => continue 'outer,
                    1 => break 'middle,
                    2 => continue 'middle,
                    3 if i > 2 => break 'outer,
                    4 => break,
                    5 => continue,
                    6 if j == 3 => return !trace,
                    _ => trace ^= 0x55,
                }
                trace += k;
            }
            trace += 100;
        }
        trace += 10_000;
    }
    trace
}

#[device]
fn values_from_nested_breaks(a: u32, b: u32) -> u32 {
    let mut n = a % 50;
    let (code, last) = 'search: loop {
        let inner = loop {
            n += 1;
            if n % 13 == 0 {
                break 'search (1, n);
            }
            if n % (b % 5 + 2) == 0 {
                break n;
            }
        };
        if inner % 4 == 0 {
            break (2, inner * 2);
        }
    };
    last * 4 + code
}

/// The counter is the same in all threads still looping, but not after the loop.
#[device]
fn uniform_inside_divergent_after(a: u32, b: u32) -> u32 {
    let (mut i, mut wide, mut odd) = (0, 1u64, false);
    loop {
        i += 1;
        wide *= 1_000_003;
        odd = !odd;
        if i > a % 11 {
            break;
        }
    }
    let mut total = 0;
    for round in 0..3 {
        let mut j = round;
        while j * j < b % 40 {
            j += 1;
        }
        total = total * 16 + j;
    }
    (i * 7 + odd as u32) ^ (wide >> 24) as u32 ^ total << 12
}

#[device]
fn carried_booleans(a: u32, b: u32) -> u32 {
    let (mut seen, mut all, mut last) = (false, true, a == 7);
    for i in 0..b % 8 {
        let bit = a >> i & 1 == 1;
        if i == 2 && bit {
            continue;
        }
        seen |= bit && last;
        all &= bit;
        last = bit;
        if seen && i > 3 {
            break;
        }
    }
    seen as u32 + 2 * all as u32 + 4 * last as u32
}

/// The loop's variables trade places, so they have to be copied all at once.
#[device]
fn rotating_variables(a: u32, b: u32) -> u32 {
    let (mut x, mut y, mut z) = (a, b, 3);
    let (mut p, mut q) = (a as u64 * 0x1_0001_0001, !(b as u64));
    let mut previous = 0;
    for _ in 0..a % 8 {
        previous = x;
        (x, y, z) = (y, z, x);
        (p, q) = (q, p);
    }
    x + 3 * y + 5 * z + 7 * previous + (p >> 16) as u32 + 11 * q as u32
}

#[device]
fn fresh_each_round(a: u32, b: u32) -> u32 {
    let i = b;
    let mut sum = 0;
    for i in 0..a % 6 {
        let mut count = 0;
        let mut cells = [1u32; 4];
        count += i + 1;
        cells[((b + i) % 4) as usize] += count;
        sum = sum * 7 + cells[0] + 2 * cells[(b % 4) as usize] + count;
        let i = i * 2;
        sum += i;
    }
    sum + i
}

#[device]
fn bounds_are_read_once(a: u32, b: u32) -> u32 {
    let (mut end, mut sum) = (a % 7, 0);
    for mut i in b % 3..end {
        end += 1;
        i *= 2;
        sum += i;
    }
    sum * 100 + end
}

#[device]
fn ranges_at_the_limits(a: u32, b: u32) -> u32 {
    let mut sum = 0;
    for i in (a as u8 | 0xf0)..=u8::MAX {
        sum = sum * 3 + i as u32;
    }
    for i in -3..(b as i8) % 5 {
        sum = sum * 5 + i as u32;
    }
    for i in u32::MAX - 2..=a {
        sum = sum * 7 + i;
    }
    for i in i64::MIN..=i64::MIN + (b % 3) as i64 {
        sum = sum * 11 + (i >> 60) as u32;
    }
    for i in u32::MAX as usize - 1..u32::MAX as usize + (a % 4) as usize {
        sum = sum * 13 + (i >> 31) as u32;
    }
    for i in a % 4..=b % 4 {
        sum = sum * 17 + i;
    }
    sum
}

/// An end that is not a constant may be the greatest value of its type, or below the start.
#[device]
fn inclusive_ends(a: u32, b: u32) -> u32 {
    let mut sum = 0;
    for i in (a as i8 | 0x78)..=(b as i8 | 0x7c) {
        sum = sum * 3 + i as u32;
    }
    for i in (a as u16 | 0xfff8)..=(b as u16 | 0xfffc) {
        sum = sum * 5 + i as u32;
    }
    for i in i32::MAX - (a % 7) as i32..=i32::MAX - (b % 3) as i32 {
        sum = sum * 7 + i as u32;
    }
    let radius = b as i32 % 4;
    for i in -radius..=radius {
        if i == a as i32 % 3 {
            continue;
        }
        sum = sum * 11 + i as u32;
    }
    sum
}

/// What is invariant here may panic, so it must not run before a loop that makes no trip.
#[device]
fn invariants_stay_guarded(a: u32, b: u32) -> u32 {
    let table = [a, 2, 3, 4];
    let mut sum = 0;
    for i in 0..b % 4 {
        sum += a / b + i;
    }
    for i in 0..3 {
        if a < 4 {
            sum += table[a as usize] * i;
        }
    }
    sum
}

/// No thread of a wave may enter the branch, and the loop there would then never end.
#[device]
fn loop_in_a_rare_branch(a: u32, b: u32) -> u32 {
    let mut steps = 0;
    if a == 3 && b % 2 == 1 {
        let mut n = b % 64;
        while n != 1 {
            n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
            steps += 1;
        }
    }
    steps
}

/// The last product may take more than 32 bits.
#[device]
fn doubling_counters(a: u32, b: u32) -> u32 {
    let (start, end, mut trips) = ((a as usize).max(1), b as usize, 0);
    let mut size = start;
    while size < end {
        size *= 2;
        trips += 1;
    }
    size = start;
    while size <= end {
        size *= 8;
        trips += 100;
    }
    for shift in 0..a % 8 {
        let wide = ((a >> shift) as usize) << 2;
        trips += 10_000 * (wide < end) as u32 + 100_000 * (wide > end) as u32;
    }
    trips
}

#[device]
fn wrapping_counters(a: u32, b: u32) -> u32 {
    let (mut byte, mut trips) = (a as u8, 0);
    while byte >= 64 {
        byte += 37;
        trips += 1;
    }
    let mut down = b % 5;
    while down < 10 {
        down -= 1;
        trips += 100;
    }
    let mut signed = i32::MAX - (a % 3) as i32;
    while signed > 0 {
        signed += 1;
        trips += 10_000;
    }
    trips + byte as u32
}

#[device]
fn float_loop(a: u32, b: u32) -> u32 {
    let (mut x, mut sum) = ((a % 100) as f32 * 0.37, 0.0f64);
    while x < (b % 64) as f32 {
        x = x * 1.25 + 0.1;
        sum += x as f64;
    }
    x.to_bits() ^ sum.to_bits() as u32
}

differential!(
    three_kinds, labels, values_from_nested_breaks, uniform_inside_divergent_after,
    carried_booleans, rotating_variables, fresh_each_round, bounds_are_read_once,
    ranges_at_the_limits, invariants_stay_guarded, loop_in_a_rare_branch, wrapping_counters,
    float_loop, inclusive_ends, doubling_counters => u32
);

/// Each round of these starts with a search for its item. The counts must not include what was skipped.
#[device]
fn searched_items(a: u32, b: u32) -> u32 {
    let (mut x, mut count) = (0, 0);
    for (place, item) in (0..b % 23).filter(|i| a >> i & 1 == 1).enumerate() {
        x = x * 3 + item * place as u32;
        if x % 7 == 3 {
            continue;
        }
        count += 1;
    }
    for item in (a % 5..19).skip_while(|i| i * b % 4 != 1) {
        x = x * 5 + item;
        if x % 11 == 0 {
            break;
        }
    }
    for (i, j) in (0..a % 4).flat_map(|i| (i..b % 5).map(move |j| (i, j))) {
        x = x * 7 + i * 8 + j;
    }
    // The search goes past every place at which a round starts.
    let (mut from, mut rounds) = (a & 3, 0);
    x += loop {
        while b >> (from % 16) & 1 == 0 && from < 40 {
            from += 1;
        }
        rounds += 1;
        if rounds > a % 3 {
            break from / 8;
        }
        from = b >> (rounds + from % 4) & 3;
    };
    // Here the rest of the round needs the place from before the search.
    let mut place = 0;
    loop {
        let start = place;
        while place < 20 && a >> place & 1 == 0 {
            place += 1;
        }
        x = x * 9 + place - start;
        place += 1;
        if place > 20 {
            break x + count;
        }
    }
}

differential!(searched_items => u32);
