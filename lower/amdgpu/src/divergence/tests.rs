//! The verifier against seeded faults, and the report's reasons.

use super::*;
use crate::alloc::{self, Limits};
use crate::mir::{Reg, insts_in, insts_in_mut};
use crate::{CHIPS, Chip, GFX942, GFX1100, GFX1201};

fn lower(body: &str) -> Program {
    lower_on(&GFX1100, body).0
}

fn lower_on(chip: &Chip, body: &str) -> (Program, Limits) {
    let text = format!(
        "kernel \"k\" entry 0\npiece pointer 8 align 8\npiece pointer 8 align 8\npiece value 4 align 4\n\
         object @0 align 4 readonly 0\nobject @1 align 4 writable 8\nobject @2 align 4 private 4\nobject @3 align 4 shared 4\n\
         fn \"k\"() {{\n%in: global = addr @0\n%out: global = addr @1\n%t: i32 = thread_id x\n%n: i32 = param [16 align 4]\n\
         {body}\nstore [0 align 4] %out, %r\nreturn\n}}"
    );
    let lowered = crate::pipeline::lower_text(&text, chip);
    verify(&lowered.0).unwrap();
    lowered
}

/// The allocated program, with what verifies it.
fn allocate(virtuals: &Program, limits: Limits, chip: &Chip) -> (Program, Origins) {
    let mut assignment = alloc::assign(virtuals, &alloc::live_out(virtuals), chip, limits);
    let mut origins = Origins::default();
    assignment.frame.first_holder = 100;
    origins.add(virtuals, &assignment);
    (
        alloc::rewrite(virtuals.clone(), &assignment, Some(0), chip),
        origins,
    )
}

/// The register that the kernel stores last.
fn stored(program: &Program) -> Reg {
    insts_in(&program.blocks)
        .filter(|inst| inst.op == Op::mem_store_b32)
        .last()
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
        "%f: i32 = byteswap %n\n%r: i32 = shuffle_xor %f, 1:i32",
        "%f: i32 = byteswap %n\n%r: i32 = shuffle_xor %f, 16:i32",
        "%r: i32 = shuffle_up %t, 1:i32",
        "%r: i32 = atomic_add [0 align 4] %out, 1:i32",
        "%p: private = alloca @2\n%r: i32 = load [0 align 4] %p",
        "%p: flat = to_flat %in\n%r: i32 = load [0 align 4] %p",
        "%a: i64 = pair %t, %n\n%b: i64 = add %a, 5:i64\n%r: i32 = high %b",
    ];
    let control = [BRANCH, EXIT, ROUND].map(|body| body.replace('X', "%t"));
    for body in data.into_iter().chain(control.iter().map(String::as_str)) {
        for (chip, scarce) in CHIPS.into_iter().zip([None, Some(0), None]) {
            let (mut program, limits) = lower_on(chip, body);
            let late = |program: &Program| {
                let (allocated, origins) = allocate(program, Limits { scarce, ..limits }, chip);
                origins.verify(&allocated)
            };
            late(&program).unwrap();
            let index = stored(&program).index as usize;
            program.virtuals[index].uniform = true;
            assert!(
                verify(&program).is_err() && late(&program).is_err(),
                "{body}"
            );
        }
    }
}

#[test]
fn the_table_names_each_source_of_divergence() {
    let sources = [
        Op::v_mbcnt_lo_u32_b32,
        Op::v_permlanex16_b32,
        Op::ds_bpermute_b32,
        Op::ds_swizzle_b32,
        Op::call,
    ];
    assert!(sources.into_iter().all(|op| is_source(&Inst::bare(op))));
    let swizzles = lower_on(
        &GFX942,
        "%f: i32 = byteswap %n\n%r: i32 = shuffle_xor %f, 16:i32",
    )
    .0;
    assert!(
        swizzles.blocks[0]
            .insts
            .iter()
            .any(|inst| inst.op == Op::ds_swizzle_b32)
    );
}

#[test]
fn a_late_pass_that_overwrites_a_uniform_register_is_caught() {
    let body = "%f: f32 = u_to_f %n\n%c: bool = lt_u %t, 5:i32\n\
                if 'a %c { store [4 align 4] %out, %t\nbreak 'a }\n%r: f32 = fmul %f, %f";
    let (virtuals, limits) = lower_on(&GFX1100, body);
    let (mut program, origins) = allocate(&virtuals, limits, &GFX1100);
    origins.verify(&program).unwrap();
    let uniform = program.blocks[0]
        .insts
        .iter()
        .find(|inst| inst.op == Op::v_cvt_f32_u32)
        .unwrap()
        .defs[0];
    let arm = &mut program.blocks[1].insts;
    arm.insert(
        1,
        Inst::new(Op::v_mov_b32, &[uniform], &[Reg::vector(0, 1).into()]),
    );
    assert!(origins.verify(&program).unwrap_err().contains("v_mul_f32"));
}

#[test]
fn uniform_control_and_lane_reads_stay_uniform() {
    let data = [
        "%r: i32 = shuffle %t, %n",
        "%r: i32 = first %t",
        "%p: flat = to_flat %in\n%r: i32 = load [0 align 1 u8 invariant] %p",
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
    let thread = program.fixed.last().unwrap().0;
    let product = insts_in_mut(&mut program.blocks).find(|inst| inst.op == Op::v_mul_f32);
    product.unwrap().srcs[1] = thread.into();
    assert!(verify(&program).unwrap_err().contains("v_mul_f32"));
}

#[test]
fn the_report_gives_each_reason() {
    let cases: [(&str, &[Reason]); 8] = [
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
            &[Reason::NoScalarInstruction, Reason::VectorResult],
        ),
        (
            "%c: bool = eq %t, %n\n%x: i32 = if 'a %c { store [4 align 4] %out, %t\nbreak 'a %n } else { break 'a %n }\n\
             %r: i32 = mul %x, %x",
            &[Reason::VectorOperand],
        ),
    ];
    for (body, expected) in cases {
        let reasons: Vec<Reason> = report([lower(body)].iter(), &GFX1100)
            .iter()
            .map(|entry| entry.reason)
            .collect();
        assert_eq!(reasons, expected, "{body}");
    }
}

#[test]
fn gfx12_needs_no_vector_unit_for_floats_or_bytes() {
    let body = "%x: i32 = load [0 align 1 u8 invariant] %in\n%f: f32 = u_to_f %x\n%g: f32 = fma %f, %f, 3.0:f32\n\
                %h: f32 = rsqrt %g\n%c: bool = flt %h, %f\n%r: f32 = select %c, %g, %h";
    assert_eq!(report([lower_on(&GFX1201, body).0].iter(), &GFX1201), []);
}
