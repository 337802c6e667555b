//! Every way in which a kernel or its launch can fail.

use super::{HEADER, launch, module};
use isowave_emu::ErrorKind::{self, *};
use isowave_emu::{Launch, Memory, Module, Param};

#[track_caller]
fn fails(body: &str, kind: ErrorKind, words: &str) {
    let declarations = ".shared .align 8 .b8 s[8]; .const .u32 c;";
    let error = launch(&module(declarations, body), 1, 64, &[0; 64]).unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

#[test]
fn an_error_names_its_whole_place() {
    let body = "mov.u32 %x, %ctaid.x; mad.wide.u32 %d, %x, 28, %own;\n ld.global.u32 \t%r, [%d];";
    let error = launch(&module("", body), 2, 64, &[0; 64]).unwrap_err();
    assert_eq!(error.kind(), WildAddress);
    assert_eq!(error.kernel(), Some("k"));
    assert_eq!(
        (error.block(), error.thread()),
        (Some([1, 0, 0]), Some([57, 0, 0]))
    );
    assert_eq!(
        error.instruction(),
        Some("PTX line 14: `ld.global.u32 %r, [%d]`")
    );
}

#[test]
fn bad_addresses() {
    fails(
        "st.global.u32 [%own+4], 0;",
        WildAddress,
        "offset 256 of an allocation of 256",
    );
    fails(
        "ld.global.u8 %r, [%out+-1];",
        WildAddress,
        "outside every allocation",
    );
    fails("ld.u32 %r, [%d];", WildAddress, "outside every allocation");
    fails("ld.shared.u32 %r, [0];", WildAddress, "shared read");
    fails(
        "st.shared.u32 [s+264], 0;",
        WildAddress,
        "offset 264 of 264",
    );
    fails(
        ".local .u32 l; ld.local.u32 %r, [l+4];",
        WildAddress,
        "local read",
    );
    fails(
        ".local .u32 l; atom.add.u32 %r, [l], 1;",
        WildAddress,
        "atomic",
    );
    fails("ld.param.u32 %r, [out+8];", WildAddress, "param read");
    fails(
        "cvta.const.u64 %d, c; st.u32 [%d], 0;",
        WildAddress,
        "read-only",
    );
    fails(
        "cvta.shared.u64 %d, s; ld.global.u32 %r, [%d];",
        WildAddress,
        "outside",
    );
    fails(
        "ld.global.u32 %r, [%own+2];",
        MisalignedAddress,
        "thread (0, 0, 0)",
    );
    fails(
        "ld.global.v2.u32 {%r, %x}, [%own];",
        MisalignedAddress,
        "thread (1, 0, 0)",
    );
    fails("st.shared.u16 [s+1], 0;", MisalignedAddress, "shared write");
    fails(
        "atom.global.add.u64 %d, [%out+4], 1;",
        MisalignedAddress,
        "8 bytes",
    );
}

#[test]
fn waits_that_cannot_end() {
    let split = |below: u32, first: &str, second: &str| {
        format!("setp.lt.u32 %p, %t, {below}; @%p bra other; {first}; ret; other: {second};")
    };
    fails(
        &split(32, "bar.sync 0", "bar.sync 1"),
        Deadlock,
        "different barriers",
    );
    fails(
        &split(5, "bar.sync 0", "bar.sync 0"),
        Deadlock,
        "only part of a warp",
    );
    let shuffle = "shfl.sync.idx.b32 %r, %t, 0, 31, -1";
    fails(&split(5, shuffle, "barrier.sync 0"), Deadlock, "shfl.sync");
    fails(
        "bar.warp.sync 0xffff;",
        IllegalInstruction,
        "lane 16 is not in its member mask",
    );
    fails("forever: bra forever;", LimitReached, "ran past");
    fails(
        "setp.eq.u32 %p, %t, 40; @%p trap;",
        Trap,
        "thread (40, 0, 0)",
    );
}

#[test]
fn a_failure_ends_blocks_that_wait_for_it() {
    let body = "mov.u32 %x, %ctaid.x; setp.ne.u32 %p, %x, 0; forever: @%p bra forever; trap;";
    assert_eq!(
        launch(&module("", body), 9, 1, &[]).unwrap_err().kind(),
        Trap
    );
}

#[test]
fn instructions_that_are_not_understood() {
    for (body, words) in [
        ("frobnicate.b32 %r;", "`frobnicate` is not supported"),
        ("add.wrap.u32 %r, 1, 2;", "`.wrap` is not supported"),
        ("add.u32 %r, 1;", "too few"),
        ("add.u32 %r, 1, 2, 3;", "too many"),
        ("add.b32 %r, 1, 2;", "this type"),
        ("add.u32 %r, %d, 2;", "`%d` has 64 bits, but needs 32"),
        ("add.u32 %v4, 1, 2;", "`%v4` is not declared"),
        (
            "{ .reg .b32 inner; } mov.u32 inner, 1;",
            "`inner` is not declared",
        ),
        ("add.f32 %r, 1, 2;", "wrong type"),
        ("mul.u32 %r, 1, 2;", ".lo .hi .wide"),
        ("div.f32 %r, %r, %r;", "rounding"),
        ("cvt.s32.f32 %r, %r;", "rounding"),
        ("add.rz.f64 %d, %d, %d;", "nearest"),
        ("setp.lt.b32 %p, 1, 2;", "comparison"),
        ("@%r ret;", "not a predicate"),
        ("bra nowhere;", "no label"),
        ("twice: twice: ret;", "defined twice"),
        ("ld.global.u32 %r, [%r];", "too narrow"),
        ("ld.global.u32 %r, [s];", "another state space"),
        ("ld.relaxed.u32 %r, [%out];", ".cta"),
        ("st.const.u32 [c], 1;", "read-only"),
        ("bar.red.or.pred %p, 0, 32, %q;", "whole block"),
        (".shared .b8 big[49152];  mov.u32 %r, s;", "does not fit"),
    ] {
        fails(body, InvalidModule, words);
    }
}

#[test]
fn launches_are_checked_against_the_kernel() {
    let text = format!(
        "{HEADER}.entry exact(.param .u8 a, .param .align 16 .b8 b[20], .param .u16 c) .reqntid 8, 4 {{}}
         .entry bounded .maxntid 16, 4 {{ .shared .b8 s[100]; }}"
    );
    let module = Module::load(text.as_bytes()).unwrap();
    let (exact, bounded) = (
        module.kernel("exact").unwrap(),
        module.kernel("bounded").unwrap(),
    );
    let layout = [(0, 1), (16, 20), (36, 2)].map(|(offset, size)| Param { offset, size });
    assert_eq!(exact.params(), layout);
    assert_eq!((bounded.static_shared(), bounded.max_threads()), (100, 64));
    assert_eq!(module.kernel("missing").unwrap_err().kind(), KernelNotFound);

    let memory = Memory::new(0);
    let block = |threads| Launch::new([1; 3], threads, &[0; 38]);
    assert!(exact.launch(&memory, &block([8, 4, 1])).is_ok());
    assert!(bounded.launch(&memory, &block([64, 1, 1])).is_ok());
    for (kernel, launch) in [
        (exact, block([32, 1, 1])),
        (exact, Launch::new([1; 3], [8, 4, 1], &[0; 37])),
        (bounded, block([65, 1, 1])),
        (bounded, block([0, 1, 1])),
        (bounded, block([1; 3]).with_shared(u32::MAX)),
        (bounded, Launch::new([u32::MAX; 3], [1; 3], &[])),
    ] {
        assert_eq!(
            kernel.launch(&memory, &launch).unwrap_err().kind(),
            InvalidLaunch
        );
    }
}
