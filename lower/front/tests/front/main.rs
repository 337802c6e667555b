//! Checks the front end alone against rustc.
//!
//! rustc compiles each case into this test. The front end compiles the same text, and runs its IR
//! as it does for a constant.

#![allow(
    clippy::all,
    unused,
    overflowing_literals,
    reason = "the cases are odd on purpose"
)]

use isowave_front::{Error, Item, ItemId, Kernel, Output, Program};
use isowave_ir::Op;

const INPUTS: [i64; 8] = [0, 1, 2, 3, 7, -1, -300, 0x1234_5678_9abc];

/// A test that `fn run(x: i64) -> i64` gives what it does when rustc compiles it, or passes another `check`.
macro_rules! case {
    ($name:ident: $($item:item)*) => {
        case! { $name by agree: $($item)* }
    };
    ($name:ident by $check:ident: $($item:item)*) => {
        #[test]
        fn $name() {
            $($item)*
            crate::$check(stringify!($($item)*), run);
        }
    };
}

mod control;
mod corners;
mod data;
mod generics;
mod kernels;
mod library;
mod lines;
mod mutation;
mod numbers;
mod refusals;
mod scale;

/// Compiles the function `kernel` of a module with this text.
fn compile(source: &str) -> Result<Output, Error> {
    let item = Item {
        syntax: syn::parse_str(&format!("mod cases {{ {source}\n}}")).expect("the case parses"),
        file: "case.rs".into(),
        home: Vec::new(),
        unchecked: false,
        fast_math: false,
        links: Vec::new(),
    };
    let kernel = Kernel {
        inner: vec!["kernel".into()],
        ..Kernel::new(ItemId(0), "kernel")
    };
    let output = isowave_front::compile(&Program { items: vec![item] }, &kernel)?;
    if let Err(error) = isowave_ir::verify(&output.module) {
        panic!("{error}");
    }
    Ok(output)
}

#[track_caller]
fn accepted(source: &str) -> Output {
    compile(source).unwrap_or_else(|error| {
        let text = error.at.span.source_text().unwrap_or_default();
        panic!("line {}, at `{text}`: {}", error.at.line, error.message)
    })
}

fn agree(source: &str, run: impl Fn(i64) -> i64) {
    let output = accepted(&format!(
        "{source}
        fn kernel(x: i64, out: &mut [i64; {0}], live: &mut i64) {{
            *out = const {{ [{1}] }};
            *live = run(x);
        }}",
        INPUTS.len(),
        INPUTS.map(|x| format!("run({x})")).join(", ")
    ));
    let entry = output.module.entry();
    let stores = entry.insts.values().filter(|inst| inst.op == Op::Store);
    let results = stores.filter_map(|store| entry.as_const(store.args[1]));
    let results: Vec<_> = results.map(|bits| bits as i64).collect();
    assert_eq!(results, INPUTS.map(run));
    mutation::survives(source);
}

/// For a `run` that panics for some inputs only, and says "refused" then.
fn same_panics(source: &str, run: fn(i64) -> i64) {
    let ours = INPUTS.map(|x| {
        let kernel = format!("{source} fn kernel(out: &mut i64) {{ *out = const {{ run({x}) }} }}");
        compile(&kernel).is_err_and(|error| error.message.contains("refused"))
    });
    let theirs = INPUTS.map(|x| std::panic::catch_unwind(|| run(x)).is_err());
    assert_eq!(ours, theirs);
    assert!(theirs.contains(&true) && theirs.contains(&false));
}
