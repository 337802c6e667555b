//! `#[unroll]` with trip counts that do not divide, and with exits from the middle.

use crate::prelude::*;

#[device]
fn whole(a: u32, b: u32) -> u32 {
    let mut x = a;
    #[unroll]
    for i in 0..7 {
        x = x * 3 + (b >> i);
    }
    #[unroll]
    for i in 5..5 {
        x += i;
    }
    #[unroll]
    for i in 9..2 {
        x += i;
    }
    #[unroll]
    for i in 4..=4 {
        x *= i + 1;
    }
    #[unroll]
    for i in 253..=u8::MAX {
        x = x * 5 + i as u32;
    }
    #[unroll]
    for i in -2i32..2 {
        x = x * 7 + i as u32;
    }
    let mut step = 16;
    #[unroll]
    while step > 0 {
        x ^= x >> step;
        step /= 2;
    }
    x
}

#[device]
fn whole_with_exits(a: u32, b: u32) -> u32 {
    let mut x = 0;
    #[unroll]
    'rows: for i in 0..3 {
        #[unroll]
        for j in i..3 {
            if (a >> i + j) & 3 == 3 {
                continue 'rows;
            }
            if b % 16 == i * 3 + j {
                break 'rows;
            }
            if b == 10 + j {
                return x;
            }
            x = x * 5 + i + 2 * j + 1;
        }
        x += 1000;
    }
    !x
}

#[device]
fn partial(a: u32, b: u32) -> u32 {
    let mut x = b;
    #[unroll(4)]
    for i in 0..a % 19 {
        x = x * 3 + i;
    }
    #[unroll(3)]
    for i in (b % 7) as usize..(a % 11) as usize {
        x = x * 5 + i as u32;
    }
    #[unroll(8)]
    for i in 0..13 {
        x = x * 7 + i;
    }
    #[unroll(8)]
    for i in 0..3 {
        x = x * 9 + i;
    }
    #[unroll(1)]
    for i in 0..4 {
        x = x * 11 + i;
    }
    x
}

/// `i + 4 <= end` would overflow in each of these.
#[device]
fn partial_at_the_limits(a: u32, b: u32) -> u32 {
    let mut x = 0;
    #[unroll(4)]
    for i in u32::MAX - a % 11..u32::MAX - b % 3 {
        x = x * 3 + i;
    }
    #[unroll(4)]
    for i in (a as u8 | 0xf0)..=u8::MAX {
        x = x * 5 + i as u32;
    }
    #[unroll(4)]
    for i in i32::MIN..i32::MIN + (b % 7) as i32 {
        x = x * 7 + i as u32;
    }
    #[unroll(3)]
    for i in (a as i8 | 0x70)..b as i8 {
        x = x * 9 + i as u32;
    }
    #[unroll(2)]
    for i in u64::MAX - (a % 5) as u64..u64::MAX {
        x = x * 11 + i as u32;
    }
    x
}

#[device]
fn partial_with_exits(a: u32, b: u32) -> u32 {
    let (mut x, mut last) = (1, 0);
    #[unroll(4)]
    for i in 0..a % 23 {
        last = i;
        if i % 3 == b % 3 {
            continue;
        }
        if i == b % 29 {
            break;
        }
        x = x * 3 + i;
    }
    let mut i = b % 5;
    #[unroll(3)]
    while i < a % 31 {
        x = x * 5 + i;
        i += 1 + b % 4;
    }
    let mut n = a;
    #[unroll(2)]
    loop {
        x += n & 7;
        n >>= 5;
        if n == 0 {
            break;
        }
    }
    x + (last << 24) + (i << 16)
}

#[device]
fn partial_with_steps(a: u32, b: u32) -> u32 {
    let (mut x, mut up, mut down) = (0, b % 4, (a % 17) as i32);
    #[unroll(4)]
    while up < a % 37 {
        x = x * 3 + up;
        up += 3;
    }
    #[unroll(4)]
    while down >= (b % 3) as i32 {
        x = x * 5 + down as u32;
        down -= 2;
    }
    let mut wraps = u32::MAX - a % 6;
    #[unroll(4)]
    while wraps != b % 5 {
        x = x * 7 + wraps;
        wraps += 1;
    }
    x + (up << 24) + ((down as u32) << 16)
}

/// `i - 3 > end` would overflow in the first four, and the last two may step over their ends.
#[device]
fn partial_downwards(a: u32, b: u32) -> u32 {
    let (mut x, mut i) = (0, u32::MAX - b % 3);
    #[unroll(4)]
    while i > u32::MAX - a % 11 {
        (x, i) = (x * 3 + i, i - 1);
    }
    let mut i = i32::MAX - (b % 3) as i32;
    #[unroll(4)]
    while i > i32::MAX - (a % 23) as i32 {
        (x, i) = (x * 5 + i as u32, i - 2);
    }
    let mut i = i64::MIN + (a % 13) as i64;
    #[unroll(3)]
    while i > i64::MIN + (b % 3) as i64 {
        (x, i) = (x * 7 + i as u32, i - 1);
    }
    #[unroll(4)]
    for i in (b as usize % 3..a as usize % 19).rev() {
        x = x * 9 + i as u32;
    }
    let mut i = 1001;
    #[unroll(4)]
    while i > -6 {
        (x, i) = (x * 11 + (i as u32 ^ a), i - 3);
    }
    let mut left = a % 29;
    #[unroll(4)]
    while left != 0 {
        (x, left) = (x * 13 + left, left - 3);
        if left == -10i32 as u32 || left == -20i32 as u32 {
            break;
        }
    }
    x + left + i as u32
}

/// Each count varies, and reaches the array's length in some threads.
#[device]
fn up_to_a_length(a: u32, b: u32) -> u32 {
    let (mut sums, source) = ([a, b, 3, 4, 5, 6], [7, a ^ b, 9, b, 11, a, 13, 14, 15]);
    for round in 0..b % 3 {
        for (sum, item) in sums.iter_mut().zip(&source[(a + round) as usize % 10..]) {
            *sum = *sum * 3 + item;
        }
    }
    let mut x = 0;
    for (i, sum) in sums.iter().enumerate().take(b as usize % 8) {
        if sum % 7 == 0 {
            break;
        }
        x = x * 5 + (sum >> i);
    }
    for (sum, i) in sums.into_iter().zip((a % 9..20).step_by(3)) {
        x = x * 7 + sum + i;
    }
    x
}

differential!(
    whole, whole_with_exits, up_to_a_length, partial, partial_at_the_limits, partial_with_exits,
    partial_with_steps, partial_downwards => u32
);
