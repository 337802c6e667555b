use isowave_ir::{Module, parse};
use isowave_opt::{check_uniformity, optimise};

use crate::OPTIONS;

const OBJECTS: &str = "kernel k
    piece pointer 8 align 8
    piece pointer 8 align 8
    object @0 align 4 writable 0
    object @1 align 4 readonly 8 constant
    object @2 align 4 shared 4\n";

/// A kernel that calls a function of `size` multiplications `calls` times.
fn chain(size: usize, calls: usize, mark: &str) -> Module {
    let mut text = format!("{OBJECTS}fn k() {{\n%y: global = addr @0\n%v: i32 = thread_id x\n");
    text += &"%v: i32 = call $1 %v\n".repeat(calls);
    text += &format!("store [0 align 4] %y, %v\n}}\nfn f(%v: i32) -> i32 {mark} {{\n");
    text += &"%v: i32 = mul_hi_s %v, %v\n".repeat(size);
    parse(&(text + "return %v\n}")).unwrap()
}

#[test]
fn only_large_functions_that_are_called_often_stay_unasked() {
    for (size, calls, mark, functions) in [
        (1_000, 9, "", 2),
        (1_000, 9, "inline", 1),
        (1_000, 2, "", 1),
        (100, 100, "", 1),
        (1, 1, "noinline", 2),
    ] {
        let mut module = chain(size, calls, mark);
        optimise(&mut module, &OPTIONS).unwrap();
        assert_eq!(module.functions.len(), functions, "{size} {calls} {mark}");
    }
}

#[test]
fn a_pinned_space_is_checked_through_a_choice() {
    let check = |first: &str, pin: &str| {
        let text = format!(
            "{OBJECTS}fn k() {{
                %y: global = addr @0
                %c: global = addr @1
                %s: shared = addr @2
                %n: i32 = block_id x
                %zero: bool = eq %n, 0:i32
                %a: flat = to_flat {first}
                %b: flat = to_flat %s
                %either: flat = select %zero, %a, %b
                need_space {pin} %either
            }}"
        );
        let result = check_uniformity(&parse(&text).unwrap(), &OPTIONS);
        result.err().map(|error| error.message).unwrap_or_default()
    };
    assert_eq!(check("%s", "shared"), "");
    assert!(check("%s", "global").contains("but it refers to shared memory"));
    assert!(check("%c", "shared").contains("but it may refer to constant memory"));
    assert!(check("%y", "shared").contains("but it may refer to a `#[global]` buffer"));
}
