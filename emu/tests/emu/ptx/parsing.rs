//! The text as tools really write it, and as nothing should.

use super::{HEADER, launch, module};
use isowave_emu::{Launch, Memory, Module};

fn sample() -> String {
    let declarations = ".file 1 \"a %22 b.rs\", 12, 34
        /* two
           lines */ .visible .global .align 8 .f64 g[] = {1.5e+0, -0d4000000000000000};
        .const .u16 c[2][2] = {010, 0b11, 7U}; .extern .shared .align 16 .b8 s[];
        .func (.param .b32 o) f(.param .align 4 .b8 i[8]);
        .func (.param .b32 o) f(.param .align 4 .b8 i[8]) {
            .reg .b32 %a; ld.param.b32 %a, [i+4]; st.param.b32 [o], %a; ret; }";
    let body = ".loc 1 2 3
        .local .align 4 .b8 l[8]; .pragma \"nounroll\";
        { .reg.b32 %r; same: mov.u32 %r, 9; } { same: ld.const.u16 %r, [c]; } // caf\u{e9}
        ld.global.nc.L1::evict_last.f64 %d, [g+8]; cvt.rzi.s32.f64 %x, %d;
        setp.lt.and.s32 %p|%q, %x, 0, 1; @!%p bra $L__end;
        shfl.sync.bfly.b32 %x|%q, %x, 1, 31, 0xffffffff; mov.b64 %y, {%r, %x}; bar.sync 0;
        atom.shared.exch.b32 %v0, [s], 1; st.local.u32 [l+4], %v0; shl.b32 %v1, %t, 3;
        bfe.s32 %v1, %v1, 2, 9; fma.rn.ftz.f32 %v2, %v1, 0f3f800000, %v0; div.s32 %v3, %r, %t;
        // loop begins
        // loop repeats
        { .param .align 4 .b8 a[8]; .param .b32 b; st.param.b32 [a+4], %t; call.uni (b), f, (a); }
        // uniform %out in block
        // loop ends
        fence.sc.gpu; ld.local.u32 %v0, [l]; // within $l
        st.global.u64 [%out], %y;
        $L__end: ret;";
    module(declarations, body) + "\n.section .debug_str { .b8 1, 2 }\n"
}

#[test]
fn line_ends_a_byte_order_mark_and_a_closing_nul_change_nothing() {
    let text = sample();
    for text in [
        text.replace('\n', "\r\n"),
        format!("\u{feff}{text}\0"),
        text,
    ] {
        assert_eq!(launch(&text, 1, 32, &[0, 0]).unwrap().0, [8, -2i32 as u32]);
    }
}

#[test]
fn deep_nesting_is_refused() {
    let text = format!(
        "{HEADER}.entry k {}{}",
        "{".repeat(100_000),
        "}".repeat(100_000)
    );
    assert!(
        Module::load(text.as_bytes())
            .unwrap_err()
            .to_string()
            .contains("nested")
    );
}

/// Loads and runs whatever `bytes` are, and says whether they loaded.
fn survives(bytes: &[u8]) -> bool {
    let Ok(module) = Module::load(bytes) else {
        return false;
    };
    let memory = Memory::new(256);
    let params = memory.allocate(256).unwrap().to_le_bytes();
    let mut launch = Launch::new([1; 3], [34, 1, 1], &params).with_shared(16);
    launch.instruction_limit = Some(100);
    (launch.check_memory, launch.check_uniformity) = (bytes.len().is_multiple_of(2), true);
    for kernel in module.kernels() {
        let _ = kernel.launch(&memory, &launch);
    }
    true
}

#[test]
fn truncated_and_mutated_text_never_panics() {
    let text = sample().into_bytes();
    let whole = (0..text.len())
        .filter(|&len| survives(&text[..len]))
        .count();
    assert!(whole < text.len() / 4);
    let mut random = fastrand::Rng::with_seed(2);
    let mut loaded = 0;
    for _ in 0..20_000 {
        let mut text = text.clone();
        let (at, from) = (
            random.usize(..text.len() - 9),
            random.usize(..text.len() - 9),
        );
        let piece = match random.u8(..3) {
            0 => vec![random.u8(..)],
            1 => b"18446744073709551615"[..random.usize(..=20)].to_vec(),
            _ => text[from..from + random.usize(..9)].to_vec(),
        };
        text.splice(at..at + random.usize(..9), piece);
        loaded += usize::from(survives(&text));
    }
    assert!(
        loaded > 500,
        "only {loaded} mutants reached the interpreter"
    );
}

#[test]
fn any_types_and_operands_on_any_instruction_never_panic() {
    const TYPES: [&str; 17] = [
        "b8", "b16", "b32", "b64", "u8", "u16", "u32", "u64", "s8", "s16", "s32", "s64", "f16",
        "f32", "f64", "bf16x2", "pred",
    ];
    const OPERANDS: [&str; 12] = [
        "%h",
        "%r",
        "%d",
        "%p",
        "%t",
        "_",
        "-1",
        "64",
        "0f7fc00000",
        "[%out]",
        "{%r, %x}",
        "%tid.y",
    ];
    let cases = include_str!("instructions.txt")
        .lines()
        .filter_map(|line| line.split_once(" => "));
    let others = [
        "ld.global.u32 %r, [%out]",
        "st.v2.u32 [%out], {%r, %x}",
        "atom.add.u32 %r, [%out], 1",
        "atom.cas.b32 %r, [%out], 1, 2",
        "mov.b64 {%r, %x}, %d",
    ];
    let codes: Vec<_> = cases.map(|(code, _)| code).chain(others).collect();
    let mut random = fastrand::Rng::with_seed(3);
    let mut loaded = 0;
    for _ in 0..40_000 {
        let code = random.choice(&codes).unwrap();
        let mutate = |piece: &str| {
            let (word, mark) = piece.split_at(piece.trim_end_matches(['.', ' ', ',']).len());
            let word = match random.u8(..3) {
                0 if TYPES.contains(&word) => random.choice(TYPES).unwrap(),
                0 if !word.is_empty() && mark != "." && !TYPES.contains(&word) => {
                    random.choice(OPERANDS).unwrap()
                }
                _ => word,
            };
            [word, mark].concat()
        };
        let code: String = code.split_inclusive(['.', ' ', ',']).map(mutate).collect();
        loaded += usize::from(survives(module("", &format!("{code};")).as_bytes()));
    }
    assert!(
        loaded > 4000,
        "only {loaded} mutants reached the interpreter"
    );
}
