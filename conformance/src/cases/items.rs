//! `#[device]` functions and constants, reached by each kind of path.

use crate::prelude::*;

mod far {
    use isowave::prelude::*;

    #[device]
    const SECRET: u32 = 0x9e37_79b9;

    #[device]
    fn private(x: u32) -> u32 {
        x * SECRET
    }

    #[device]
    pub fn scramble(x: u32) -> u32 {
        private(x) ^ x >> 15
    }

    #[device]
    pub fn twin(x: u32) -> u32 {
        x + 1
    }

    pub mod farther {
        use isowave::prelude::*;

        #[device]
        pub const SECRET: u32 = 41;

        #[device]
        pub fn twin(x: u32) -> u32 {
            super::twin(x) * SECRET
        }
    }
}

mod globbed {
    use isowave::prelude::*;

    #[device]
    pub fn by_glob(x: u32) -> u32 {
        super::far::scramble(x) + 3
    }
}

#[device]
mod whole {
    pub const BASE: u32 = 10;

    fn square(x: u32) -> u32 {
        x * x
    }

    pub fn polynomial(x: u32) -> u32 {
        square(x) + BASE * x + inner::OFFSET
    }

    pub mod inner {
        pub const OFFSET: u32 = super::BASE + 7;
    }
}

use far::farther::twin as renamed;
use globbed::*;

#[device]
fn paths(a: u32, b: u32) -> [u32; 8] {
    [
        far::scramble(a),
        far::twin(a),
        renamed(b),
        by_glob(b),
        crate::cases::items::far::farther::SECRET,
        whole::polynomial(a),
        whole::inner::OFFSET,
        self::defined_later(a, b),
    ]
}

#[device]
fn defined_later(a: u32, b: u32) -> u32 {
    const LOCAL: u32 = 5;
    fn nested(x: u32) -> u32 {
        x * LOCAL
    }
    let by_glob = nested(a);
    by_glob + b
}

#[device]
const WIDTH: usize = 3;
#[device]
const AREA: usize = WIDTH * WIDTH - 1;
#[device]
const PRIMES: [u16; AREA] = [2, 3, 5, 7, 11, 13, 17, 65521];
#[device]
const KERNEL_ROWS: [[i8; WIDTH]; 2] = [[-1, 0, 1], [-128, 2, 127]];
#[device]
const WEIGHTS: [f64; 2] = [1.0 / 3.0, -2.5e10];
#[device]
const PAIRS: [(u8, u64); 2] = [(1, 1 << 40), (255, u64::MAX / 3)];
#[device]
const SLICE: &[u32] = &[10, 20, 30];
#[device]
const LIMIT: u32 = 7;

#[device]
fn tables(a: u32, b: u32) -> [u32; 8] {
    let (i, j) = (a as usize, b as usize);
    let mut copy = PRIMES;
    copy[i % AREA] = 0;
    let (tag, wide) = PAIRS[j % 2];
    [
        PRIMES[i % AREA] as u32,
        copy[j % PRIMES.len()] as u32,
        KERNEL_ROWS[i % 2][j % WIDTH] as u32,
        (WEIGHTS[i % 2] * 1e-3).to_bits() as u32,
        tag as u32 + (wide >> 20) as u32,
        SLICE[i % SLICE.len()],
        match a {
            LIMIT => 1,
            0..LIMIT => 2,
            _ => 3,
        },
        (core::f32::consts::PI * b as f32) as u32,
    ]
}

differential!(paths, tables => [u32; 8]);
