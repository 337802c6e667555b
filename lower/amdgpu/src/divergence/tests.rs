//! The verifier against seeded faults, and the report's reasons.

use super::*;
use crate::mir::Reg;

fn lower(body: &str) -> Program {
    let text = format!(
        "kernel \"k\" entry 0\npiece pointer 8 align 8\npiece pointer 8 align 8\npiece value 4 align 4\n\
         object @0 align 4 readonly 0\nobject @1 align 4 writable 8\nobject @2 align 4 private 4\nobject @3 align 4 shared 4\n\
         fn \"k\"() {{\n%in: global = addr @0\n%out: global = addr @1\n%t: i32 = thread_id x\n%n: i32 = param [16 align 4]\n\
         {body}\nstore [0 align 4] %out, %r\nreturn\n}}"
    );
    let program = crate::pipeline::lower_text(&text).0;
    verify(&program).unwrap();
    program
}

/// The register that the kernel stores last.
fn stored(program: &Program) -> Reg {
    let mut insts = program.blocks.iter().flat_map(|block| &block.insts);
    insts
        .rfind(|inst| inst.op == Op::mem_store_b32)
        .unwrap()
        .srcs[2]
        .reg()
        .unwrap()
}

const BRANCH: &str =
    "%c: bool = lt_u X, 5:i32\n%r: i32 = if 'a %c { break 'a 1:i32 } else { break 'a %n }";
const EXIT: &str = "%r: i32 = loop 'l (%i = 0:i32) {\n%c: bool = eq %i, X\nif 'a %c { break 'l %i }\n\
                    %j: i32 = add %i, 1:i32\ncontinue 'l %j\n}";
const ROUND: &str = "%r: i32 = loop 'l (%i = 0:i32) {\n%c: bool = eq %i, X\nif 'a %c { continue 'l 7:i32 }\n\
                     store [4 align 4] %out, %i\n%d: bool = eq %n, 3:i32\nif 'b %d { break 'l %i }\ncontinue 'l %n\n}";

#[test]
fn a_wrong_mark_is_caught_for_each_source_of_divergence() {
    let data = [
        "%r: i32 = add %t, %n",
        "%r: i32 = lane_id",
        "%f: f32 = u_to_f %n\n%r: f32 = shuffle_xor %f, 1:i32",
        "%f: f32 = u_to_f %n\n%r: f32 = shuffle_xor %f, 16:i32",
        "%r: i32 = shuffle_up %t, 1:i32",
        "%r: i32 = atomic_add [0 align 4] %out, 1:i32",
        "%p: private = alloca @2\n%r: i32 = load [0 align 4] %p",
        "%p: flat = to_flat %in\n%r: i32 = load [0 align 4] %p",
        "%a: i64 = pair %t, %n\n%b: i64 = add %a, 5:i64\n%r: i32 = high %b",
    ];
    let control = [BRANCH, EXIT, ROUND].map(|body| body.replace('X', "%t"));
    for body in data.into_iter().chain(control.iter().map(String::as_str)) {
        let mut program = lower(body);
        let index = stored(&program).index as usize;
        program.virtuals[index].uniform = true;
        assert!(verify(&program).is_err(), "{body}");
    }
}

#[test]
fn uniform_control_and_lane_reads_stay_uniform() {
    let data = [
        "%r: i32 = shuffle %t, %n",
        "%r: i32 = first %t",
        "%c: bool = eq %t, %n\n%b: i64 = ballot %c\n%r: i32 = trunc %b",
    ];
    let control = [BRANCH, EXIT, ROUND].map(|body| body.replace('X', "%n"));
    for body in data.into_iter().chain(control.iter().map(String::as_str)) {
        let program = lower(body);
        assert!(
            !analyse(&program)[stored(&program).index as usize],
            "{body}"
        );
    }
}

#[test]
fn a_pass_that_feeds_a_uniform_value_from_a_divergent_one_is_caught() {
    let mut program = lower("%f: f32 = u_to_f %n\n%r: f32 = fmul %f, %f");
    let thread = program.inputs.last().unwrap().0;
    let mut insts = program.blocks.iter_mut().flat_map(|block| &mut block.insts);
    insts.find(|inst| inst.op == Op::v_mul_f32).unwrap().srcs[1] = thread.into();
    assert!(verify(&program).unwrap_err().contains("v_mul_f32"));
}

#[test]
fn the_report_gives_each_reason() {
    let cases: [(&str, &[Reason]); 7] = [
        (
            "%x: i32 = load [0 align 4 invariant] %in\n%y: i32 = mul %x, %n\n%r: i32 = add %y, %t",
            &[],
        ),
        ("%r: f32 = u_to_f %n", &[Reason::FloatArithmetic]),
        ("%r: i32 = byteswap %n", &[Reason::NoScalarInstruction]),
        (
            "%s: shared = addr @3\n%r: i32 = load [0 align 4] %s",
            &[Reason::SharedMemory],
        ),
        ("%r: i32 = load [0 align 4] %out", &[Reason::WritableMemory]),
        (
            "%r: i32 = load [0 align 1 u8 invariant] %in",
            &[Reason::NarrowLoad],
        ),
        (
            "%x: i32 = byteswap %n\n%r: i32 = mul %x, %x",
            &[Reason::NoScalarInstruction, Reason::VectorOperand],
        ),
    ];
    for (body, expected) in cases {
        let reasons: Vec<Reason> = report(&lower(body))
            .iter()
            .map(|entry| entry.reason)
            .collect();
        assert_eq!(reasons, expected, "{body}");
    }
}
