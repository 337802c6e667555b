//! `if`, `match`, `return` and short circuits, with the threads of a wave going different ways.

use crate::prelude::*;

#[device]
fn nested_ifs(a: u32, b: u32) -> u32 {
    let mut x = 1;
    if a & 1 == 0 {
        if b & 1 == 0 {
            x += a;
        } else if b > 100 {
            x = b / 3;
        }
        x *= 5;
    } else if a > b {
        x = if b == 0 { 77 } else { a % b };
    } else {
        if a == b {
            return 1234;
        }
        x ^= b;
    }
    x + 1
}

#[device]
fn matches_on_integers(a: u32, b: u32) -> u32 {
    let first = match a {
        0 => b,
        1 | 3 | 5 => b + 10,
        2 => return 99,
        4..=8 => b * 2,
        10..128 => 3,
        0x8000_0000.. => a >> 4,
        other => other + 7,
    };
    let second = match b as i8 {
        i8::MIN => 1,
        -127..=-3 => 2,
        -2 | -1 => 3,
        0 => 4,
        n @ 1..=i8::MAX => n as u32,
    };
    let third = match (a as u64) << 32 | b as u64 {
        1 => 100,
        0x1_0000_0001 => 200,
        u64::MAX => 300,
        _ => 400,
    };
    first * 1000 + second + third
}

#[device]
fn matches_on_tuples(a: u32, b: u32) -> u32 {
    match (a % 3, b % 4, a > b) {
        (0, 0, _) => 1,
        (0, n, true) | (n, 1, false) => 10 + n,
        (1, _, true) => 2,
        (m, n, _) if m == n => 3,
        (_, 2..=3, false) => 4,
        _ => 5,
    }
}

#[device]
fn bump(trace: &mut u32, digit: u32, result: bool) -> bool {
    *trace = *trace * 10 + digit;
    result
}

#[device]
fn short_circuits(a: u32, b: u32) -> u32 {
    let mut trace = 0;
    let (p, q, r) = (a & 1 == 1, b & 1 == 1, a & 2 == 2);
    let first = bump(&mut trace, 1, p) && bump(&mut trace, 2, q) || bump(&mut trace, 3, r);
    let second = (bump(&mut trace, 4, q) || bump(&mut trace, 5, p)) && !bump(&mut trace, 6, r);
    let third = bump(&mut trace, 7, p) & bump(&mut trace, 8, q);
    trace * 8 + first as u32 * 4 + second as u32 * 2 + third as u32
}

#[device]
fn guarded_division(a: u32, b: u32) -> u32 {
    let first = b != 0 && 10 / b > 1;
    let second = a == 0 || b % a == 1;
    first as u32 * 2 + second as u32
}

#[device]
fn first_factor(n: u32) -> u32 {
    if n < 2 {
        return 0;
    }
    for d in 2..12 {
        if n % d == 0 {
            return d;
        }
    }
    1
}

#[device]
fn helpers_return_early(a: u32, b: u32) -> u32 {
    let mut sum = first_factor(a) * 100;
    for i in 0..3 {
        sum += first_factor(b + i);
        sum *= 3;
    }
    sum
}

/// Booleans live in lane masks, where a write under a partial mask must keep the other lanes.
#[device]
fn merged_booleans(a: u32, b: u32) -> u32 {
    let (mut p, mut q) = (a > 5, false);
    if b & 1 == 1 {
        q = a % 3 == 0;
        if b & 2 == 2 {
            p = !p;
        } else if a != 0 {
            p = b / a > 2;
        }
    } else if b > 9 {
        p = true;
        q = b % (a | 1) == 1;
    }
    p as u32 + 2 * q as u32 + 4 * (p != q) as u32
}

#[device]
fn labelled_blocks(a: u32, b: u32) -> u32 {
    let mut trace = 0;
    let value = 'outer: {
        let inner = 'inner: {
            if a % 4 == 0 {
                break 'inner 5;
            }
            trace += 1;
            if b % 4 == 0 {
                break 'outer a;
            }
            trace += 2;
            b
        };
        if inner > 7 {
            break 'outer inner - 7;
        }
        trace += 4;
        inner * 3
    };
    value * 8 + trace
}

#[device]
#[allow(unused_assignments)]
fn evaluation_order(a: u32, b: u32) -> u32 {
    let mut x = a;
    let sum = x + {
        x = b;
        x * 2
    };
    let pair = (x, {
        x += 1;
        x
    });
    x += {
        x = 100;
        5
    };
    let mut cells = [0; 4];
    let mut at = 0;
    cells[{
        at += 1;
        at
    }] = {
        at += 2;
        at as u32
    };
    sum ^ pair.0 * 3 ^ pair.1 * 5 ^ x * 7 ^ cells[3] * 11 ^ cells[1] * 13
}

#[device]
fn diverging_expressions(a: u32, b: u32) -> u32 {
    let late;
    if a > b {
        late = a - b;
    } else {
        late = if a == 3 { return 17 } else { b };
    }
    let _ = a != 4 || return late;
    late + match b {
        0 => return 18,
        _ => 100 / b,
    }
}

/// Wide and narrow values merge differently from 32-bit ones.
#[device]
fn merged_types(a: u32, b: u32) -> u32 {
    let (mut byte, mut wide, mut double) = (a as i8, b as u64, 0.5f64);
    if a % 3 == 1 {
        byte = byte / 3 - 100;
        wide = wide << 31 | 5;
    } else if b != 0 {
        double = (a / b) as f64 * 0.25;
        wide = !wide;
    }
    (byte as i32 as u32) ^ (wide >> 20) as u32 ^ (double * 8.0) as u32
}

differential!(
    nested_ifs, matches_on_integers, matches_on_tuples, short_circuits, helpers_return_early,
    merged_booleans, labelled_blocks, evaluation_order, diverging_expressions, merged_types => u32
);
differential!(guarded_division(u32, u32) -> u32, reduced[(0, 0), (3, 4)]);
