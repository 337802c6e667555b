//! Neighbouring bytes and halves, which may be loaded and stored a word at a time.

use crate::prelude::*;

/// The arrays' accesses merge, so each must start on 16 bytes although a short variable precedes it.
#[kernel]
fn after_short_variables(out: &mut [[u32; 2]]) {
    #[shared]
    let mut word: u32;
    #[shared]
    let mut words: [[u32; 4]; 64];
    #[shared]
    let mut half: u16;
    #[shared]
    let mut bytes: [[u8; 4]; 64];
    let (i, n) = (thread_idx().x % 64, thread_idx().x as u32);
    if i == 0 {
        (word, half) = (1000, 7);
    }
    words[i] = [n, n + 1, n * 2, n * 3];
    bytes[i] = [n as u8, 1, 2, !n as u8];
    sync_shared();
    let ([a, b, c, d], [e, f, g, h]) = (words[63 - i], bytes[63 - i]);
    out[i] = [
        a + b + c + d + word,
        (e ^ h) as u32 + (f + g) as u32 + half as u32,
    ];
}

fn shared_arrays_are_aligned(device: &Device) -> Outcome {
    let mut out = device.zeros(64)?;
    after_short_variables::launch(device, Grid::new(1, 64), &mut out)?;
    let expected = Vec::from_iter((0..64).rev().map(|n| [7 * n + 1001, 265]));
    same(&out.to_vec()?, &expected)
}

cases!(shared_arrays_are_aligned);

/// The fifth and the last three are no dot product, or not only one.
#[device]
fn dot_products(a: u32, b: u32) -> [u32; 9] {
    let (p, q) = (a.to_le_bytes(), b.to_le_bytes());
    let unsigned = |i: usize, j: usize| p[i] as u32 * q[j] as u32;
    let signed = |i: usize| (p[i] as i8 as i32 * q[i] as i8 as i32) as u32;
    let shifted = |word: u32, i: u32| (word << (24 - 8 * i)) as i32 >> 24;
    let half_way = unsigned(0, 0) + unsigned(1, 1);
    [
        (0..4).fold(a, |sum, i| sum + unsigned(i, i)),
        signed(3) + signed(1) + (signed(0) + signed(2)) + b,
        (0..4).map(|i| shifted(a, i) * shifted(!b, i)).sum::<i32>() as u32,
        p.iter().map(|&byte| byte as u32 * byte as u32).sum(),
        (0..4).map(|i| unsigned(i, 3 - i)).sum(),
        (0..4)
            .map(|i| (p[i] as i32 * q[i] as i8 as i32) as u32)
            .sum(),
        signed(0) + signed(1) + signed(2) + unsigned(3, 3),
        signed(0) + signed(0) + signed(1) + 7 + signed(2) + signed(3) + signed(2),
        half_way ^ (half_way + unsigned(2, 2) + unsigned(3, 3)),
    ]
}
differential!(dot_products => [u32; 9]);

#[device]
fn picked_bytes(a: u32, b: u32) -> [u32; 12] {
    let byte = |word: u32, n: u32| word >> (8 * n) & 0xff;
    let (c, d) = (a * 77, b * 99);
    let shared = byte(c, 3) | byte(d, 2) << 8;
    let joined = |low: u32, high: u32| low & 0xff00 | high << 16 | low >> 24;
    [
        a & 0xff00_ff00 | byte(a, 2) | byte(a, 0) << 16,
        byte(b, 1) << 24 | byte(b, 3) << 8,
        (a ^ 1) >> 24 | byte(b ^ 1, 2) << 16,
        u32::from_le_bytes([a + 1, b + 1, c + 1, d + 1].map(|word| word as u8)),
        u32::from_be_bytes([a + 2, b + 2, c + 2, 0].map(|word| (word >> 8) as u8)),
        // Its zero bytes are wanted in one place, and not in the other.
        shared | (a + 3 & 0xff) << 16,
        shared,
        (byte(c + 4, 1) | byte(d + 4, 1) << 8).rotate_right(8) & 0xffff_ff00 | byte(a + 4, 1),
        if a < b {
            joined(a + 5, b + 5)
        } else {
            joined(b + 5, a + 5)
        },
        // These overlap, or are no whole bytes.
        (a + 6) & 0xffff | byte(b + 6, 1) << 8,
        (a + 7) & 0x1ff | byte(b + 7, 1) << 8,
        byte(a + 8, 1) | (b + 8 >> 8 & 0x7f) << 8 | c << 20,
    ]
}
differential!(picked_bytes => [u32; 12]);

#[device]
fn parts_as_floats(a: u32, b: u32) -> [f32; 12] {
    let [p, q, r, s] = a.to_le_bytes().map(|byte| byte as i8 as f32);
    [
        p,
        q,
        r,
        s,
        b as i16 as f32,
        (b >> 16) as i16 as f32,
        b as u16 as f32,
        (b >> 16) as f32,
        ((b << 16) as i32 >> 24) as f32,
        (b as i32 >> 8) as f32,
        (b >> 8) as i16 as f32,
        a as i8 as u32 as f32,
    ]
}
differential!(parts_as_floats => [f32; 12]);

/// Words of clamped bytes. The last four mix kinds, limits or places that one instruction cannot have.
#[device]
fn clamped_integers(a: i32, b: i32) -> [u32; 11] {
    let numbers = |k: i32| [a + k, b - k, (a >> 23) + k, b % 300 + k];
    let unsigned = |n: i32| n.clamp(0, 255) as u32;
    let signed = |n: i32| n.clamp(-128, 127) as u8 as u32;
    let word = |[p, q, r, s]: [u32; 4]| p | q << 8 | r << 16 | s << 24;
    let ([p, q, r, _], [t, u, v, w]) = (numbers(4), numbers(5));
    [
        word(numbers(0).map(unsigned)),
        word(numbers(1).map(signed)),
        u32::from_be_bytes(numbers(2).map(|n| n.min(255).max(0) as u8)),
        u32::from_le_bytes(numbers(3).map(|n| n.min(127).max(-128) as u8)),
        word([unsigned(r), unsigned(q), unsigned(p), 0xff]),
        word([0x9c, signed(p), 0x80, signed(r)]),
        word([signed(q), signed(r), 0xfe, 1]),
        word([unsigned(t), signed(u), unsigned(v), signed(w)]),
        word([t, u, v, w].map(|n| (n as u32).min(255))),
        word([t, u, v, w].map(|n| n.clamp(1, 255) as u32)),
        word([t, u, v, w].map(|n| n.clamp(-128, 127) as u32)),
    ]
}
differential!(clamped_integers(i32, i32) -> [u32; 11], folded[(300, -7)]);

#[device]
fn clamped_floats(a: f32, b: f32) -> [u32; 6] {
    let numbers = |k: f32| [a + k, b - k, a * 100.0 - k, b * -77.0 + k];
    let [red, green, blue, _] = numbers(3.0).map(|x| x as u8);
    [
        u32::from_le_bytes(numbers(0.5).map(|x| x as u8)),
        u32::from_le_bytes(numbers(1.0).map(|x| x as i8 as u8)),
        u32::from_be_bytes(numbers(2.0).map(|x| x.round_ties_even() as i8 as u8)),
        u32::from_le_bytes([blue, green, red, 0xff]),
        u16::from_le_bytes([a as u8, b as u8]).into(),
        u32::from_le_bytes(numbers(4.0).map(|x| (x as f64 * 0.999_999_999) as u8)),
    ]
}
differential!(clamped_floats(f32, f32) -> [u32; 6], folded[(300.0, -7.5)]);

/// A module for each element type, alignment and length of a row.
macro_rules! rows {
    ($($module:ident $t:ident $align:tt $len:tt),*) => {$(
        mod $module {
            use crate::prelude::*;

            #[device]
            #[derive(Clone, Copy, DeviceCopy)]
            #[repr(C, align($align))]
            struct Row([$t; $len]);

            /// The results overflow their type, and element 5 of `to` must keep its value.
            #[device]
            fn mix(from: &Row, to: &mut Row) -> i32 {
                let mut sum = 0;
                for i in 0..$len {
                    sum = sum * 3 + from.0[i] as i32;
                }
                for i in 0..$len {
                    if i != 5 {
                        to.0[i] = (from.0[$len - 1 - i] as i32 * 77 - sum) as $t;
                    }
                }
                sum
            }

            /// The store at `at` comes between neighbouring loads, and then between stores.
            #[device]
            fn interrupt(row: &mut Row, at: usize) -> i32 {
                let (a, b) = (row.0[0], row.0[1]);
                row.0[at] = !a;
                let (c, d) = (row.0[2], row.0[3]);
                (row.0[0], row.0[1]) = (d, c);
                let seen = row.0[3 - at];
                (row.0[2], row.0[3]) = (b, a);
                seen as i32
            }

            #[kernel]
            fn shuffle(from: &[Row], to: &mut [Row], copies: &mut [Row], sums: &mut [[i32; 3]]) {
                #[shared]
                let mut staged: [Row; 64];
                let i = thread_idx().x;
                staged[i] = from[i];
                let first = mix(&from[63 - i], &mut staged[i]);
                sync_shared();
                let second = mix(&staged[(i + 9) % 64], &mut to[i]);
                sums[i] = [first, second, interrupt(&mut to[i], i % 4)];
                copies[i] = from[i ^ 1];
            }

            fn words_hold_their_parts(device: &Device) -> Outcome {
                let rows = |seed| -> Vec<Row> {
                    let all = samples::<$t>(seed, 64 * $len);
                    all.as_chunks().0.iter().map(|&row| Row(row)).collect()
                };
                let plain = |rows: &[Row]| Vec::from_iter(rows.iter().map(|row| row.0));
                let (from, mut expected) = (rows(1), rows(2));
                let (source, mut to) = (device.upload(&from)?, device.upload(&expected)?);
                let (mut copies, mut sums) = (device.zeros(64)?, device.zeros(64)?);
                shuffle::launch(device, Grid::new(1, 64), &source, &mut to, &mut copies, &mut sums)?;

                let (mut staged, mut right) = (from.clone(), [[0; 3]; 64]);
                for i in 0..64 {
                    right[i][0] = mix(&from[63 - i], &mut staged[i]);
                }
                for (i, row) in expected.iter_mut().enumerate() {
                    right[i][1] = mix(&staged[(i + 9) % 64], row);
                    right[i][2] = interrupt(row, i % 4);
                }
                let swapped = Vec::from_iter((0..64).map(|i| from[i ^ 1].0));
                Ok(same(&plain(&to.to_vec()?), &plain(&expected))?
                    + same(&plain(&copies.to_vec()?), &swapped)?
                    + same(&sums.to_vec()?, &right)?)
            }

            cases!(words_hold_their_parts);
        }
    )*};
}
rows!(aligned_u8 u8 4 12, aligned_i8 i8 16 16, aligned_u16 u16 4 6, aligned_i16 i16 16 8,
    paired_i8 i8 2 10, loose_u8 u8 1 9, loose_i8 i8 1 7, loose_u16 u16 2 7, loose_i16 i16 2 9);
