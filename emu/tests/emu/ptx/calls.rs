//! Functions and calls.

use super::{each, launch, launch_with, module, results};
use isowave_emu::ErrorKind::InvalidModule;
use std::process::Command;

const TWICE: &str = ".func (.param .b32 o) twice(.param .b32 i) {
    .reg .b32 %a; ld.param.b32 %a, [i]; add.u32 %a, %a, %a; st.param.b32 [o], %a;
    bar.warp.sync -1;
}";

fn call(argument: &str) -> String {
    format!(
        "{{ .param .b32 a; .param .b32 b; st.param.b32 [a], {argument};
            call (b), twice, (a); ld.param.b32 %r, [b]; }}"
    )
}

#[test]
fn lanes_that_meet_in_a_function_return_to_their_own_callers() {
    let body = format!(
        "setp.lt.u32 %p, %t, 9; @%p bra low;
         {} add.u32 %r, %r, 1000; bra done;
         low: {}
         done: activemask.b32 %x; not.b32 %x, %x; add.u32 %r, %r, %x;",
        call("%t"),
        call("7"),
    );
    let expected = each(64, |t| if t < 9 { 14 } else { 2 * t + 1000 });
    assert_eq!(results(TWICE, 64, &body), expected);
}

#[test]
fn calls_that_cannot_run_are_refused() {
    for (declarations, body, words) in [
        (".func f() { call f; }", "call f;", "recursive"),
        (".extern .func f();", "call f;", "not a function"),
        (TWICE, "call twice;", "does not match"),
        (TWICE, "call (%r), twice, (%t);", "not a `.param`"),
        ("", "st.param.u64 [out], 0;", "read-only"),
    ] {
        let error = launch(&module(declarations, body), 1, 1, &[]).unwrap_err();
        assert_eq!(error.kind(), InvalidModule);
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
#[ignore = "needs the vendor tools"]
fn nvcc_calls_give_what_the_host_does() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("calls.cu"), include_str!("calls.cu")).unwrap();
    let run = |tool: &std::path::Path, args: &str| {
        let mut command = Command::new(tool);
        command.current_dir(&folder).args(args.split_whitespace());
        let output = command.output().expect("the tool is on PATH");
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    run("clang-22".as_ref(), "-x c++ calls.cu -o host");
    let expected = run(&folder.path().join("host"), "");
    let expected: Vec<u32> = expected.lines().map(|line| line.parse().unwrap()).collect();
    run("nvcc".as_ref(), "-ptx -lineinfo -arch=sm_75 calls.cu");
    let text = std::fs::read_to_string(folder.path().join("calls.ptx")).unwrap();
    assert!(text.matches("call.uni").count() >= 8 && text.contains("ld.const"));
    assert_eq!(
        launch_with(&text, [1, 96], &[0; 96], true).unwrap().0,
        expected
    );

    let racy = text.replace("bar.sync \t0;", "");
    let error = launch_with(&racy, [1, 96], &[0; 96], true).unwrap_err();
    let message = error.to_string();
    assert!(
        message.contains("calls.cu:50:") && message.contains("calls.cu:52:"),
        "{message}"
    );
}
