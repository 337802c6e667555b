//! Calls whose threads cooperate. `random` covers arguments, results, masks and spills.

use crate::harness::{checked, lines, listing, on_each, with_callees};
use crate::kernels::{STORE, output};
use isowave_amdgpu::compile;
use isowave_ir::{Func, Uniformity};

#[test]
fn a_callee_has_ids_shared_memory_barriers_and_a_stack() {
    let callee = "fn \"reverse\"(%v: i32) -> i32 {\n%s: shared = addr @2\n%t: i32 = thread_id x\n%n: i32 = block_dim x\n\
                  %p: private = alloca @3\n%bit: i32 = and %v, 4:i32\n%q: private = ptr_add %p, %bit\nstore [0 align 4] %q, %v\n\
                  %own: i32 = shl %t, 2:i32\n%to: shared = ptr_add %s, %own\n%kept: i32 = load [0 align 4] %q\n\
                  store [0 align 4] %to, %kept\nbarrier\n%size: i32 = shl %n, 2:i32\n%back: i32 = sub %size, %own\n\
                  %from: shared = ptr_add %s, %back\n%r: i32 = load [-4 align 4] %from\nbarrier\nreturn %r\n}";
    let body = format!(
        "%a: i32 = call $1 %t\n%b: i32 = mul %a, %a\n%c: i32 = call $1 %b\n%r: i32 = add %c, %a{STORE}"
    );
    let module = with_callees(
        "",
        "object @2 align 4 shared 400\nobject @3 align 4 private 8",
        &body,
        callee,
    );
    assert_eq!(
        output(&module, 100, &[]),
        Vec::from_iter((0..100).map(|t| t * t + 99 - t))
    );
    for options in on_each(checked()) {
        assert_eq!(lines(&listing(&module, &options), "s_call_b64").len(), 2);
    }
}

#[test]
fn a_uniform_argument_stays_scalar_and_a_caller_saves_nothing() {
    let callee = "fn \"scale\"(%v: i32, %n: i32) -> i32 {\n%m: i32 = mul %n, %n\n%r: i32 = add %v, %m\nreturn %r\n}";
    let body = format!(
        "%n: i32 = param [16 align 4]\n%kept: i32 = mul %t, 1000:i32\n%a: i32 = call $1 %t, %n\n%r: i32 = add %a, %kept{STORE}"
    );
    let mut module = with_callees("", "", &body, callee);
    module.functions[Func(1)].uniform_params = vec![Uniformity::Lane, Uniformity::Block];
    assert_eq!(output(&module, 2, &[5]), [25, 1026]);
    for options in on_each(checked()) {
        let compiled = compile(&module, &options).unwrap();
        let listing = compiled.assembly.unwrap();
        assert!(
            listing.contains("s_mul_i32") && !listing.contains("v_readfirstlane"),
            "{listing}"
        );
        assert!(
            compiled.scratch_bytes == 0 && compiled.vgprs <= 4,
            "{listing}"
        );
    }
}

/// The second load waits for the store before it, and so moves below the check. The thread ids are
/// dead there, and it gets their register.
#[test]
fn a_callee_may_reuse_an_input_register_where_it_cannot_return() {
    let callee = "fn \"fail\"(%p: private, %v: i32) -> i32 {\n%keeps: bool = lt_u %v, 1000:i32\n\
                  if 'keeps %keeps { return %v }\n%own: private = alloca @3\n\
                  %a: i32 = load [0 align 4 @3] %own\nstore [0 align 4 @3] %own, %a\n\
                  %b: i32 = load [0 align 4] %p\nstore [0 align 4] %p, %b\n\
                  assert #0 false\nunreachable\n}";
    let body = format!(
        "%p: private = alloca @2\n%a: i32 = call $1 %p, %t\n%id: i32 = thread_id x\n%r: i32 = add %a, %id{STORE}"
    );
    let declarations = "object @2 align 4 private 4\nobject @3 align 4 private 4\nsite #0 \"no\"";
    let module = with_callees("", declarations, &body, callee);
    assert_eq!(output(&module, 3, &[]), [0, 2, 4]);
}
