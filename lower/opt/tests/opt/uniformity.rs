//! Which local arrays a store through a per-thread choice of reference makes divergent.

use isowave_ir::parse;
use isowave_opt::check_uniformity;

use crate::OPTIONS;

fn accepts_a_barrier_that_depends_on(array: &str) -> bool {
    let text = format!(
        "kernel k
        piece value 4 align 4
        object @0 align 4 private 8
        fn k() {{
          %n: i32 = param [0 align 4]
          %t: i32 = thread_id x
          %a: private = alloca @0
          %b: private = alloca @0
          %other: private = alloca @0
          %low: bool = lt_u %t, %n
          %chosen: private = select %low, %a, %b
          store [0 align 4] %chosen, %n
          %at: private = ptr_add {array}, %n
          %flag: i32 = load [0 align 4] %at
          %set: bool = ne %flag, 0:i32
          if 'a %set {{
            barrier
          }}
        }}"
    );
    check_uniformity(&parse(&text).unwrap(), &OPTIONS).is_ok()
}

#[test]
fn a_chosen_reference_reaches_only_its_candidates() {
    assert!(!accepts_a_barrier_that_depends_on("%a"));
    assert!(accepts_a_barrier_that_depends_on("%other"));
}
