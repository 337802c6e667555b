//! Every method of the library against `core`'s own. The conformance cases run a selection of them
//! through the back ends.

/// A test that each expression has rustc's value, for every `$x`. Each is compiled alone, after
/// the statements, so that a failure names it.
macro_rules! values {
    ($name:ident: |$x:ident| $setup:tt $($value:expr),+ $(,)?) => {
        #[test]
        fn $name() {
            crate::library::all_agree(&[$(values!(@one $x $setup $value)),+]);
        }
    };
    (@one $x:ident { $($setup:tt)* } $value:expr) => {
        (
            stringify!($value),
            stringify!(fn run(seed: i64) -> i64 {
                (0..5).fold(0, |all, round| {
                    let $x = mix(seed, round);
                    $($setup)*
                    let value = ($value).digest();
                    join(all, value)
                })
            }),
            |$x| {
                $($setup)*
                let value = ($value).digest();
                value
            },
        )
    };
}

mod digest;
mod iterators;
mod numbers;
mod options;
mod slices;

use digest::{join, mix};
use std::panic::catch_unwind;

/// An expression, a function `run` around it, and its digest on the host.
type Value = (&'static str, &'static str, fn(i64) -> i64);

fn all_agree(values: &[Value]) {
    let digest = include_str!("library/digest.rs");
    let mut failed = Vec::new();
    for &(text, source, host) in values {
        let run = |seed| (0..5).fold(0, |all, round| join(all, host(mix(seed, round))));
        if catch_unwind(|| crate::agree(&format!("{digest}{source}"), run)).is_err() {
            failed.push(text);
        }
    }
    assert!(failed.is_empty(), "{failed:#?}");
}
