//! The verifier's refusals, the divergence analysis, and conversions to and from binary16.

use isowave_ir::{Divergence, Op, Type, Uniformity, eval, parse, verify};

fn source(body: &str) -> String {
    format!(
        "kernel k\npiece value 4 align 4\nsite #0 \"no\"\nfn k() {{\n%n: i32 = param [0 align 4]\n\
         %t: i32 = thread_id x\n%w: i32 = wave_id\n%out: global = status_ptr\n\
         %each: bool = lt_u %t, %n\n%waves: bool = lt_u %w, %n\n%all: bool = eq %n, 0:i32\n{body}\n}}"
    )
}

#[test]
fn the_verifier_names_each_fault() {
    verify(&parse(&source("")).unwrap()).unwrap();
    for (body, problem) in [
        ("%x: i32 = add %t, 1:i64", "has no form"),
        ("%x: f32 = add 1.0:f32, 1.0:f32", "has no form"),
        ("%x: i64 = bitcast %t", "changes the size"),
        ("%x: global = ptr_add %out, %t", "narrow offset"),
        (
            "block 'a {\n%x: i32 = not %t\n}\n%y: i32 = not %x",
            "out of its scope",
        ),
        ("block 'a {\n}\nbreak 'a", "does not enclose"),
        ("block 'a {\ncontinue 'a\n}", "not a loop"),
        ("%x: i32 = if 'a %each {\nbreak 'a %t\n}", "a jump carries"),
        ("if 'a %t {\n}", "wrong types"),
        ("store [0 align 2] %out, %t", "misaligned"),
        ("store [0 align 16] %out, %t, %t, %t", "1, 2 or 4"),
        ("store [0 align 4] %out, %each", "cannot hold"),
        ("%x: i32 = param [4 align 4]", "reads no parameter"),
        ("assert #1 %each", "names no site"),
        ("call $0 %t", "does not match"),
    ] {
        let error = verify(&parse(&source(body)).unwrap()).expect_err(body);
        assert!(error.message.contains(problem), "{body}: {error}");
    }
}

#[test]
fn a_syntax_error_names_its_line() {
    let error = parse("kernel k\r\nfn k() {\r\n  %x: i32 = frobnicate\r\n}").unwrap_err();
    assert_eq!(
        error.message,
        "line 3: expected a statement, found \"frobnicate\""
    );
}

/// The uniformity of `%x`.
fn uniformity(body: &str) -> Uniformity {
    let module = parse(&source(&format!("{body}\nstore [0 align 4] %out, %x"))).unwrap();
    verify(&module).unwrap();
    let (func, mut last) = (module.entry(), None);
    func.walk_insts(func.body, |inst| last = inst.args.last().copied());
    Divergence::of(func).value(last.unwrap())
}

#[test]
fn divergence_follows_data_joins_and_loop_exits() {
    use Uniformity::{Block, Lane, Wave};
    let choice =
        |cond| format!("%x: i32 = if 'a {cond} {{\nbreak 'a 1:i32\n}} else {{\nbreak 'a %n\n}}");
    let count = |step: &str| {
        format!(
            "%x: i32 = loop 'l (%i = 0:i32) {{\n%j: i32 = add %i, 1:i32\n{step}\ncontinue 'l %j\n}}"
        )
    };
    let leave = "%done: bool = eq %i, %n\nif 'd %done {\nbreak 'l %i\n}";
    for (body, expected) in [
        ("%x: i32 = add %n, %w".to_owned(), Wave),
        ("%x: i32 = first %t".to_owned(), Wave),
        ("%x: i32 = load [0 align 4 invariant] %out".to_owned(), Block),
        ("%x: i32 = load [0 align 4] %out".to_owned(), Lane),
        ("%x: i32 = atomic_add [0 align 4] %out, %n".to_owned(), Lane),
        (choice("%all"), Block),
        (choice("%waves"), Wave),
        (choice("%each"), Lane),
        (format!("if 'r %each {{\nreturn\n}}\n{}", choice("%all")), Block),
        (count(leave), Block),
        (count("if 'b %each {\nbreak 'l %i\n}"), Lane),
        (count("if 'b %each {\nbreak 'l 7:i32\n}"), Block),
        (count(&format!("{leave}\nif 'c %each {{\ncontinue 'l %j\n}}")), Block),
        (count(&format!("{leave}\nif 'c %each {{\ncontinue 'l %i\n}}")), Lane),
        (count(&format!("{leave}\nif 'p %each {{\nassert #0 false\nunreachable\n}}")), Block),
        // The lanes that wait at the inner block miss the uniform jump past it.
        (
            "%x: i32 = block 'y {\nblock 'z {\nif 'a %each {\nbreak 'z\n}\nif 'b %all {\nbreak 'y 1:i32\n}\n}\nbreak 'y 2:i32\n}".to_owned(),
            Lane,
        ),
    ] {
        assert_eq!(uniformity(&body), expected, "{body}");
    }
}

#[test]
fn halves_convert_exactly_and_round_to_even() {
    let widen =
        |half| f32::from_bits(eval(Op::HalfToF, Type::I32, Type::F32, &[half]).unwrap() as u32);
    let narrow = |x: f32| eval(Op::FToHalf, Type::F32, Type::I32, &[x.to_bits().into()]).unwrap();
    assert_eq!(
        [1, 0x3c00, 0xfbff, 0x7c00].map(widen),
        [2f32.powi(-24), 1.0, -65504.0, f32::INFINITY]
    );
    for half in 0..0x7bff {
        let middle = (widen(half) + widen(half + 1)) / 2.0;
        let found = [widen(half), middle.next_down(), middle, middle.next_up()].map(narrow);
        assert_eq!(found, [half, half, half + half % 2, half + 1]);
    }
}
