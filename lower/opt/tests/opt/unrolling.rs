use isowave_ir::{Stmt, parse};
use isowave_opt::optimise;

use crate::OPTIONS;

/// How many loops are left of `for i in 0..rounds { for j in 0..count { y[i + 4 * j] = 1u8 } }`.
fn loops_left(rounds: u32, count: &str) -> usize {
    let text = format!(
        "kernel k
        piece pointer 8 align 8
        object @0 align 4 writable 0
        fn k() {{
            %y: global = addr @0
            loop 'outer (%i = 0:i64) {{
                %done: bool = le_u {rounds}:i64, %i
                if 'a %done {{
                    break 'outer
                }}
                %count: i64 = {count}
                %row: global = ptr_add %y, %i
                loop 'inner (%j = 0:i64) {{
                    %ended: bool = le_u %count, %j
                    if 'b %ended {{
                        break 'inner
                    }}
                    %bytes: i64 = mul %j, 4:i64
                    %at: global = ptr_add %row, %bytes
                    store [0 align 1 u8] %at, 1:i32
                    %next: i64 = add %j, 1:i64
                    continue 'inner %next
                }}
                %again: i64 = add %i, 1:i64
                continue 'outer %again
            }}
        }}"
    );
    loops_in(&text)
}

fn loops_in(text: &str) -> usize {
    let mut module = parse(text).unwrap();
    optimise(&mut module, &OPTIONS).unwrap();
    let (func, mut loops) = (module.entry(), 0);
    func.walk(func.body, &mut |stmt| {
        loops += usize::from(matches!(stmt, Stmt::Construct(at) if func.constructs[at].is_loop()));
    });
    loops
}

#[test]
fn an_inner_loop_counts_towards_the_limit_in_every_round() {
    assert_eq!(loops_left(24, "add 16:i64, 0:i64"), 0);
    assert_eq!(loops_left(25, "add 16:i64, 0:i64"), 1);
}

#[test]
fn an_inner_loop_that_starts_short_is_costed_as_it_grows() {
    assert_eq!(loops_left(16, "shr_u %i, 2:i32"), 0);
    // The inner loop is one of batches and one for the rest.
    assert_eq!(loops_left(64, "shr_u %i, 2:i32"), 3);
}

#[test]
fn a_loop_with_a_barrier_runs_in_batches_only_if_its_end_is_plainly_shared() {
    let loops_until = |end: &str| {
        loops_in(&format!(
            "kernel k
            piece pointer 8 align 8
            piece value 4 align 4
            object @0 align 4 writable 0
            fn k() {{
                %y: global = addr @0
                %end: i32 = {end}
                loop 'l (%i = 0:i32) {{
                    %done: bool = le_u %end, %i
                    if 'a %done {{
                        break 'l
                    }}
                    store [0 align 4] %y, %i
                    barrier
                    %next: i32 = add %i, 1:i32
                    continue 'l %next
                }}
            }}"
        ))
    };
    assert_eq!(loops_until("param [8 align 4]"), 2);
    assert_eq!(loops_until("load [4 align 4] %y"), 1);
}
