//! Seeded faults: each stands for a broken pass, and the emulator must catch it by running.

use crate::{compile, entry, module, run};
use isowave_emu::ErrorKind::NotUniform;

/// `%w` is the wave's index: the same in a wave, but not in the block.
const WAVE: &str = "%lane: i32 = shr_u %t, 5:i32\n%w: i32 = uniform %lane\n";

fn kernel(callees: &str, body: &str) -> String {
    compile(&module(&format!(
        "{callees}\n{}",
        entry(&format!("{WAVE}{body}"))
    )))
}

#[track_caller]
fn caught(sound: &str, broken: &str, words: &str) {
    run(sound, 96).unwrap();
    let error = run(broken, 96).unwrap_err();
    assert_eq!(error.kind(), NotUniform);
    assert!(error.to_string().contains(words), "{error}");
}

#[test]
fn a_stale_mark_on_a_parameter() {
    let call = |level: &str, argument: &str| {
        let callee = format!("fn f(%n: i32) -> i32 {level} {{\nreturn %n\n}}");
        let body = format!("%a: i32 = call $0 1:i32\n%r: i32 = call $0 {argument}");
        kernel(&callee, &body)
    };
    caught(&call("wave", "%w"), &call("wave", "%t"), "in lane 0");
    caught(
        &call("block", "2:i32"),
        &call("block", "%w"),
        "in the block",
    );
}

/// The waves pass the claims different numbers of times, in different rounds.
#[test]
fn a_wrong_instruction_under_divergent_control_flow() {
    let sound = kernel(
        "",
        "%r: i32 = loop 'l (%i = 0:i32) {
            %turn: bool = lt_u %w, %i
            if 't %turn {
                %b: i32 = block_id x
                %v: i32 = add %b, %i
                store [0 align 4] %own, %v
            }
            %done: bool = eq %i, %t
            if 'd %done {
                break 'l %i
            }
            %j: i32 = add %i, 1:i32
            continue 'l %j
        }",
    );
    caught(
        &sound,
        &sound.replace("%ctaid.x", "%warpid"),
        "in the block",
    );
}

/// Lanes come to a failed check in different rounds, and meet at its code, which lies outside the loop.
#[test]
fn nothing_is_claimed_on_the_way_to_a_panic() {
    let text = kernel(
        "site #0 \"late\"",
        "%r: i32 = loop 'l (%i = 0:i32) {
            %now: bool = eq %i, %t
            if 'n %now {
                %v: i32 = mul %i, 3:i32
                assert #0 false, %v
                unreachable
            }
            %j: i32 = add %i, 1:i32
            %done: bool = eq %j, 9:i32
            if 'd %done {
                break 'l %j
            }
            continue 'l %j
        }",
    );
    let [sums, status] = run(&text, 32).unwrap();
    assert_eq!((sums[9], status[0], status[8]), (9, 1, 3 * status[4]));
}

#[test]
fn a_barrier_copied_or_sunk_into_a_divergent_branch() {
    let branches = |cond: &str, barrier: &str| {
        let body = format!(
            "%r: i32 = block_id x\n%c: bool = eq {cond}, 0:i32
            if 'c %c {{\n{barrier}\n}} else {{\n{barrier}\n}}"
        );
        kernel("fn f() {\nbarrier\n}", &body)
    };
    for barrier in ["barrier", "call $0"] {
        caught(
            &branches("%r", barrier),
            &branches("%w", barrier),
            "different ways",
        );
    }
    let rounds = |when: &str| {
        let body = format!(
            "%r: i32 = loop 'l (%i = 0:i32) {{
                %now: bool = eq %i, {when}
                if 'n %now {{\nbarrier\nbreak 'l %i\n}}
                %j: i32 = add %i, 1:i32
                continue 'l %j
            }}"
        );
        kernel("", &body)
    };
    caught(&rounds("2:i32"), &rounds("%w"), "different ways");
}
