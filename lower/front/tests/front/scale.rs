//! Large and deep programs compile, or are refused, without exponential time or a stack overflow.

use crate::{accepted, compile};

fn repeated(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

#[track_caller]
fn refused(source: &str, words: &str) {
    let message = compile(source).err().expect("it is refused").message;
    assert!(message.contains(words), "{message}");
}

#[test]
fn a_long_body() {
    let lines = repeated(3000, |i| {
        format!("let v{} = v{i}.max(2) + t[{i} % 4] * &x;", i + 1)
    });
    let source = format!("fn kernel(x: u32) {{ let (v0, t) = (0u32, [1; 4]); {lines} }}");
    assert!(accepted(&source).module.entry().insts.len() > 3000);
}

#[test]
fn many_open_goals() {
    let lines = repeated(1000, |i| format!("let v{} = v{i} + &1; [1].len();", i + 1));
    accepted(&format!(
        "fn kernel() {{ let v0 = Default::default(); {lines} let w: u8 = v0; }}"
    ));
}

#[test]
fn many_impls_of_one_trait_for_one_type() {
    let impls = repeated(1000, |i| {
        format!("struct S{i}; impl From<S{i}> for u32 {{ fn from(_: S{i}) -> u32 {{ {i} }} }}")
    });
    let uses = repeated(1000, |i| format!("*x ^= u32::from(S{i});"));
    let source = format!("{impls} fn kernel(x: &mut u32) {{ {uses} }}");
    assert_eq!(accepted(&source).module.functions.len(), 1001);
}

#[test]
fn a_long_match_and_a_long_table() {
    let arms = repeated(2000, |i| format!("{i} => {},", i * 7));
    let table = repeated(20_000, |i| format!("{i},"));
    accepted(&format!(
        "const T: [u32; 20000] = [{table}];
        fn kernel(x: &mut u32) {{ *x = T[match *x {{ {arms} _ => 0 }}] }}"
    ));
}

#[test]
fn calls_as_deep_as_the_limit() {
    let chain = |depth: usize, around: &str| {
        let calls = repeated(depth, |i| {
            format!("fn f{i}(x: u8) -> u8 {{ f{}(x){around} }}", i + 1)
        });
        format!("{calls} fn f{depth}(x: u8) -> u8 {{ x }} fn kernel() {{ f0(1); }}")
    };
    assert_eq!(accepted(&chain(240, " + 1")).module.functions.len(), 242);
    refused(&chain(300, ""), "more than 256 deep");
    refused(&chain(50, &" + x".repeat(200)), "more than 8192 deep");
}

#[test]
fn types_that_double() {
    let doubling = |name: &str| {
        let steps = repeated(60, |_| format!("let {name} = ({name}, {name});"));
        format!("let {name} = 1; {steps}")
    };
    let (a, b) = (doubling("a"), doubling("b"));
    refused(&format!("fn kernel() {{ {a} {b} [a, b]; }}"), "too large");
    let aliases = repeated(60, |i| format!("type T{} = (T{i}, T{i});", i + 1));
    refused(
        &format!("type T0 = (); {aliases} fn kernel(t: T60) {{}}"),
        "too large",
    );
}

#[test]
fn closures_that_double() {
    let steps = repeated(60, |_| "let f = |x: u8| f(f(x));".into());
    refused(
        &format!("fn kernel(x: u8) {{ let f = |x: u8| x; {steps} f(x); }}"),
        "",
    );
}

#[test]
fn nested_adapters() {
    accepted(&format!(
        "fn kernel() {{ for _ in (0..4){} {{}} }}",
        ".enumerate()".repeat(30)
    ));
}

#[test]
fn imports_that_go_in_circles() {
    let modules = repeated(20, |i| {
        format!("mod m{i} {{ pub use super::*; }} pub use m{i}::*;")
    });
    let lets = repeated(100, |i| format!("let v{i}: u32 = 1;"));
    accepted(&format!(
        "{modules} use a as b; use b as a; fn kernel() {{ {lets} }}"
    ));
}
