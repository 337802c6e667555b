//! Closures, and what they capture.

use crate::prelude::*;

#[device]
fn apply_twice(f: impl Fn(u32) -> u32, x: u32) -> u32 {
    f(f(x))
}

#[device]
fn repeat<F: FnMut(u32)>(times: u32, mut f: F) {
    for i in 0..times {
        f(i);
    }
}

#[device]
fn triple(x: u32) -> u32 {
    x * 3
}

#[device]
#[allow(unused_assignments)]
fn captures(a: u32, b: u32) -> [u32; 8] {
    let mut offset = a;
    let frozen = move |x: u32| x + offset;
    offset += 100;
    let mut count = b;
    let mut counter = move || {
        count += 1;
        count
    };
    counter();
    let mut pair = (1, [0; 4]);
    repeat(a % 7, |i| {
        if i == b % 4 {
            return;
        }
        pair.0 *= 3;
        pair.1[i as usize % 4] += i;
    });
    let nested = |x: u32| apply_twice(|y| y * x + offset, b);
    let offset = 5;
    let destructure = |(x, y): (u32, u32), &z: &u32| x - y + z + offset;
    [
        apply_twice(frozen, b),
        counter(),
        count,
        pair.0,
        pair.1[b as usize % 4] + pair.1[1],
        nested(2) + nested(a),
        destructure((a, b), &7),
        apply_twice(triple, a),
    ]
}

differential!(captures => [u32; 8]);
