//! Values that share a register across a branch, and those that must not.

use crate::{compile, entry, module, run};

fn check(body: &str, expected: impl Fn(u32) -> u32) -> String {
    let text = compile(&module(&entry(body)));
    let [words, _] = run(&text, 32).unwrap();
    assert_eq!(words, (0..32).map(expected).collect::<Vec<_>>(), "{text}");
    text
}

/// `%new` is three times `%old` in the threads below 5, and `%old` in the others.
const UPDATE: &str = "
    %new: i32 = if 'a %low {
        %tripled: i32 = mul %old, 3:i32
        break 'a %tripled
    } else {
        break 'a %old
    }";
const START: &str = "%low: bool = lt_u %t, 5:i32\n%old: i32 = add %t, 7:i32";

fn updated(t: u32, old: u32) -> u32 {
    if t < 5 { 3 * old } else { old }
}

#[test]
fn the_side_that_leaves_a_value_does_not_copy_it() {
    let body = format!("{START}{UPDATE}\n%r: i32 = add %new, 1:i32");
    let text = check(&body, |t| updated(t, t + 7) + 1);
    assert_eq!(text.matches("mov.b32").count(), 1, "{text}");
}

#[test]
fn an_old_value_that_is_read_later_survives() {
    let body = format!("{START}{UPDATE}\n%r: i32 = sub %new, %old");
    check(&body, |t| updated(t, t + 7) - (t + 7));
    // The shift reads `%old` itself, as a `mul.wide`.
    let body = format!(
        "{START}\n%long: i64 = zext %old{UPDATE}\n%far: i64 = shl %long, 8:i32
        %near: i32 = trunc %far\n%r: i32 = add %near, %new"
    );
    check(&body, |t| updated(t, t + 7) + ((t + 7) << 8));
}

#[test]
fn sides_can_swap_values() {
    let body = format!(
        "{START}\n%other: i32 = mul %t, 100:i32
        %x: i32, %y: i32 = if 'a %low {{
            break 'a %other, %old
        }} else {{
            break 'a %old, %other
        }}
        %r: i32 = sub %x, %y"
    );
    let difference = |t: u32| (t + 7).wrapping_sub(100 * t);
    check(&body, |t| match t {
        ..5 => difference(t).wrapping_neg(),
        _ => difference(t),
    });
}

#[test]
fn a_loop_can_leave_with_a_value_that_its_next_round_would_replace() {
    let body = format!(
        "%low: bool = lt_u %t, 5:i32
        %r: i32 = loop 'l (%old = %t, %i = 0:i32) {{{UPDATE}
            %done: bool = eq %i, 2:i32
            if 'b %done {{
                break 'l %new
            }}
            %next: i32 = add %new, 1:i32
            %j: i32 = add %i, 1:i32
            continue 'l %next, %j
        }}"
    );
    check(&body, |t| updated(t, updated(t, updated(t, t) + 1) + 1));
}

#[test]
fn a_pointer_that_steps_in_halves_takes_the_carry_along() {
    let body = "
        %far: i64 = shl %wide, 30:i32
        %there: i64 = add %far, 4294967292:i64
        %back: i64 = sub 0:i64, %there
        %start: global = ptr_add %own, %there
        loop 'a (%at = %start, %first = 1:bool) {
            %again: bool = not %first
            if 'b %again {
                store [0 align 4] %at, %t
                break 'a
            }
            %next: global = ptr_add %at, %back
            continue 'a %next, 0:bool
        }
        %r: i32 = load [0 align 4] %own";
    assert!(check(body, |t| t).contains("addc.u32"));
}
