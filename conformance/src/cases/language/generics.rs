//! Traits, associated items, and type and const generics.

use crate::prelude::*;
use core::ops::{Add, Mul};

#[device]
mod algebra {
    pub trait Monoid {
        type Value: Copy;
        const IDENTITY: Self::Value;
        const NAME: u32 = 0;

        fn combine(a: Self::Value, b: Self::Value) -> Self::Value;

        fn twice(a: Self::Value) -> Self::Value {
            Self::combine(a, a)
        }
    }

    pub struct Sum;
    pub struct Largest;
    pub struct Both<A, B>(pub A, pub B);

    impl Monoid for Sum {
        type Value = u8;
        const IDENTITY: u8 = 0;

        fn combine(a: u8, b: u8) -> u8 {
            a + b
        }
    }

    impl Monoid for Largest {
        type Value = i64;
        const IDENTITY: i64 = i64::MIN;
        const NAME: u32 = 5;

        fn combine(a: i64, b: i64) -> i64 {
            if a > b { a } else { b }
        }

        fn twice(a: i64) -> i64 {
            a - 1
        }
    }

    impl<A: Monoid, B: Monoid> Monoid for Both<A, B> {
        type Value = (A::Value, B::Value);
        const IDENTITY: Self::Value = (A::IDENTITY, B::IDENTITY);
        const NAME: u32 = A::NAME * 10 + B::NAME + 100;

        fn combine(a: Self::Value, b: Self::Value) -> Self::Value {
            (A::combine(a.0, b.0), B::combine(a.1, b.1))
        }
    }

    pub fn fold<M: Monoid, const N: usize>(values: [M::Value; N]) -> M::Value {
        let mut total = M::IDENTITY;
        for value in values {
            total = M::combine(total, value);
        }
        M::twice(total)
    }

    pub trait Weigh {
        fn weight(&self) -> u32;

        fn describe(&self) -> u32 {
            self.weight() + 1000
        }
    }

    impl Weigh for u32 {
        fn weight(&self) -> u32 {
            *self % 100
        }
    }

    impl<T: Weigh, const N: usize> Weigh for [T; N] {
        fn weight(&self) -> u32 {
            self[N - 1].weight() * N as u32
        }
    }

    impl Weigh for Sum {
        fn weight(&self) -> u32 {
            1
        }
    }

    impl Sum {
        /// An inherent method comes before a trait's, except behind a generic parameter.
        pub fn weight(&self) -> u32 {
            2
        }
    }

    pub fn weigh(thing: impl Weigh) -> u32 {
        thing.weight() + thing.describe()
    }

    pub struct Stack<T, const N: usize> {
        items: [T; N],
        len: usize,
    }

    impl<T: Copy + Default, const N: usize> Stack<T, N> {
        pub fn new() -> Self {
            Self {
                items: [T::default(); N],
                len: 0,
            }
        }

        pub fn push(&mut self, item: T) {
            if self.len < N {
                self.items[self.len] = item;
                self.len += 1;
            }
        }

        pub fn pop(&mut self) -> Option<T> {
            if self.len == 0 {
                return None;
            }
            self.len -= 1;
            Some(self.items[self.len])
        }
    }
}

use algebra::{Both, Largest, Monoid, Stack, Sum, Weigh, fold, weigh};

#[device]
fn square_plus<T>(x: T, y: T) -> T
where
    T: Copy + Add<Output = T> + Mul<Output = T>,
{
    x * x + y
}

#[device]
fn traits(a: u32, b: u32) -> [u32; 10] {
    let pairs = [(a as u8, -(a as i64)), (b as u8, -(b as i64))];
    let (sum, largest) = fold::<Both<Sum, Largest>, 2>(pairs);
    [
        fold::<Sum, 3>([a as u8, b as u8, 200]) as u32,
        fold::<Largest, 1>([a as i64]) as u32,
        sum as u32 + largest as u32,
        <Both<Largest, Sum> as Monoid>::NAME,
        weigh(a) + weigh([[a, b]; 3]),
        weigh(Sum) + Sum.weight() * 10 + Weigh::weight(&Sum) * 100,
        square_plus(a, b),
        square_plus(a as i8, 1) as u32,
        square_plus(a as f32, b as f32).to_bits(),
        size_of::<[u64; 2]>() as u32 + align_of::<[u16; 3]>() as u32,
    ]
}

#[device]
fn generic_structs(a: u32, b: u32) -> u32 {
    let mut stack = Stack::<_, 5>::new();
    for i in 0..a % 8 {
        stack.push((b + i) as u16);
    }
    let mut hash = 0;
    while let Some(item) = stack.pop() {
        hash = hash * 31 + item as u32;
    }
    hash
}

#[device]
const fn crc_table<const N: usize>(polynomial: u32) -> [u32; N] {
    let (mut table, mut i) = ([0; N], 0);
    while i < N {
        let (mut crc, mut bit) = (i as u32, 0);
        while bit < 8 {
            crc = if crc & 1 == 1 {
                crc >> 1 ^ polynomial
            } else {
                crc >> 1
            };
            bit += 1;
        }
        table[i] = crc;
        i += 1;
    }
    table
}

#[device]
const CRC: [u32; 256] = crc_table(0xedb8_8320);

#[device]
fn const_fn_tables(a: u32, b: u32) -> u32 {
    let mut crc = !b;
    for shift in [0, 8, 16, 24] {
        crc = CRC[(crc ^ a >> shift) as u8 as usize] ^ crc >> 8;
    }
    crc + crc_table::<2>(b)[1]
}

differential!(traits => [u32; 10]);
differential!(generic_structs, const_fn_tables => u32);
