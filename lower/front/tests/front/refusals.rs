//! What a kernel cannot do is one error, at the user's token, that says what to write.

use crate::compile;

#[track_caller]
fn refused(source: &str, token: &str, words: &str) {
    let Err(error) = compile(source) else {
        panic!("accepted: {source}");
    };
    assert!(error.message.contains(words), "{}", error.message);
    let at = error.at.span.source_text().unwrap_or_default();
    assert!(at.starts_with(token), "at `{at}`: {}", error.message);
}

#[test]
fn the_heap() {
    refused("fn kernel() { let v = Vec::new(); }", "new", "use an array");
    refused("fn kernel() { let v = vec![1]; }", "vec", "write an array");
    refused(
        "fn kernel(x: &[u8]) { x.to_vec(); }",
        "to_vec",
        "needs a heap",
    );
}

#[test]
fn indirect_calls() {
    refused(
        "trait T {} fn f(x: &dyn T) {} fn kernel() { f(&1) }",
        "dyn",
        "impl Trait",
    );
    refused(
        "fn g() {} fn kernel() { let f: fn() = g; }",
        "fn",
        "impl Fn",
    );
    refused(
        "fn f() {} fn g() {} fn kernel(n: u8) { (if n > 0 { f } else { g })() }",
        "{ g",
        "choose between the calls",
    );
}

#[test]
fn recursion() {
    refused(
        "fn f(n: u8) { g(n) } fn g(n: u8) { f(n) } fn kernel() { f(1) }",
        "f",
        "write a loop",
    );
    refused(
        "fn f<T: Copy>(x: T) { f(&x) } fn kernel() { f(1) }",
        "",
        "write a loop",
    );
    refused(
        "const A: u8 = B; const B: u8 = A; fn kernel() { let x = A; }",
        "A",
        "depends on itself",
    );
    refused("type A = [A; 2]; fn kernel(a: A) {}", "A", "nest more than");
    refused(
        "struct A(u8, A); fn kernel(a: A) {}",
        "a",
        "contains itself",
    );
}

#[test]
fn limits() {
    refused(
        "const A: u8 = loop {}; fn kernel() { let x = A; }",
        "loop",
        "steps",
    );
    refused(
        "fn kernel() { let x = [0u8; 1 << 40]; }",
        "[",
        "keep it in a buffer",
    );
    refused("fn kernel(x: [u8; 5000]) {}", "x", "pass this in a buffer");
    refused(
        &format!("fn kernel(x: u8) {{ x{}; }}", " + 1".repeat(400)),
        "+",
        "256 levels",
    );
}

#[test]
fn layouts_that_the_host_does_not_share() {
    refused(
        "struct P(u8, u32); fn kernel(p: &[P]) {}",
        "p",
        "#[repr(C)]",
    );
    refused(
        "fn kernel() { size_of::<Option<u8>>(); }",
        "size_of",
        "#[repr(C)]",
    );
}

#[test]
fn misplaced_attributes() {
    refused(
        "fn kernel() { #[shared] let mut t = [0; 4]; }",
        "t",
        "initial value",
    );
    refused(
        "fn kernel() { #[unroll(0)] for i in 0..4 {} }",
        "for",
        "from 1 up",
    );
    refused(
        "fn kernel() { wave::sum_lanes::<3>(1); }",
        "sum_lanes",
        "power of two",
    );
}

#[test]
fn constants_that_panic() {
    refused(
        "const A: u8 = [1, 2][N]; const N: usize = 2; fn kernel() { let x = A; }",
        "[N]",
        "the len is 2",
    );
}

#[test]
fn type_errors() {
    refused("fn kernel(x: u8) { x += 1; }", "x", "needs `mut`");
    refused(
        "fn kernel(x: u8, y: u32) { x + y; }",
        "+",
        "expected `u8`, found `u32`",
    );
    refused(
        "fn kernel(x: f32) { x.frobnicate(); }",
        "frobnicate",
        "#[device] fn",
    );
    refused("fn kernel() { let x = None; }", "None", "cannot infer");
    refused(
        "struct S; fn kernel() { S == S; }",
        "=",
        "no impl of `PartialEq<S>`",
    );
}

#[test]
fn a_choice_that_hangs_on_an_unseen_import() {
    let source =
        "mod m { pub trait Size { fn len(&self) -> usize { 9 } } impl Size for [u8; 2] {} }
        fn kernel() { [1u8, 2].len(); }";
    refused(source, "len", "write `Trait::len(..)`");
    let source = "struct S; impl S { fn add(&self, s: S) {} }
        impl Add for S { type Output = (); fn add(self, s: S) {} }
        fn kernel() { S.add(S); }";
    refused(source, "add", "write `Trait::add(..)`");
}

#[test]
fn macros_that_are_not_the_standard_ones() {
    refused(
        "fn kernel() { square!(2); }",
        "square",
        "write a `#[device] fn`",
    );
    refused(
        "fn kernel() { core::assert!(true); other::assert!(true); }",
        "assert",
        "`other::assert!`",
    );
}

#[test]
fn addresses_in_shared_memory() {
    for source in [
        "fn kernel() { #[shared] let s: [Option<&[u8]>; 2]; }",
        "fn kernel() { #[shared] let s: (u8, Sampler2D<f32>); }",
        "fn kernel(#[shared] s: &mut [ImageMut1D<f32>]) {}",
    ] {
        refused(source, "", "share an index instead");
    }
}

#[test]
fn a_call_that_a_marker_trait_decides() {
    let types = "struct Big; struct Box2<T>(T);
        trait Any { fn kind(&self) -> u8 { 2 } }";
    for (impls, call) in [
        (
            "impl<T: Copy> Box2<T> { fn kind(&self) -> u8 { 1 } } impl<T> Any for Box2<T> {}",
            "Box2(Big).kind()",
        ),
        (
            "trait Cheap { fn kind(&self) -> u8 { 1 } }
             impl<T: Copy> Cheap for Box2<T> {} impl<T> Any for &Box2<T> {}",
            "(&Box2(Big)).kind()",
        ),
    ] {
        let source = format!("{types} {impls} fn kernel(out: &mut u8) {{ *out = {call}; }}");
        refused(&source, "kind", "a bound such as `Copy`");
        assert!(compile(&format!("#[derive(Clone, Copy)] {source}")).is_ok());
    }
}
