//! The cases, one file for each subject.
#![allow(
    clippy::style,
    clippy::complexity,
    clippy::eq_op,
    clippy::erasing_op,
    clippy::min_max,
    clippy::modulo_one,
    clippy::mut_range_bound,
    clippy::never_loop,
    clippy::panicking_overflow_checks,
    clippy::reversed_empty_ranges,
    reason = "the cases spell things awkwardly on purpose"
)]

/// Defines `as_each_integer`, which casts a `$t` to every integer type.
macro_rules! casts_to_integers {
    ($t:ident) => {
        casts_to_integers!($t => u8 i8 u16 i16 u32 i32 u64 i64 usize isize);
    };
    ($t:ident => $($to:ident)+) => {
        #[device]
        fn as_each_integer(x: $t) -> [u64; 10] {
            [$(x as $to as u64),+]
        }
    };
}

mod approximations;
mod arguments;
mod arrays;
mod atomics;
mod batches;
mod branches;
mod buffers;
mod calls;
mod carries;
mod coarse;
mod copies;
mod drivers;
mod endings;
mod floats;
mod harness;
mod identities;
mod idioms;
mod integers;
mod items;
mod language;
mod launches;
mod library;
mod locals;
mod long_strides;
mod loops;
mod matrix;
mod memory;
mod packing;
mod panics;
mod parts;
mod pitfalls;
mod pressure;
mod ranges;
mod rounds;
mod scopes;
mod shared;
mod sharing;
mod signs;
mod spaces;
mod sweeps;
mod unrolling;
mod waves;
