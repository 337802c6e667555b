//! Clusters, barriers for part of a block, and what is an error while a copy is in flight.

use super::{each, launch_with, module};
use isowave_emu::ErrorKind::*;
use isowave_emu::{ErrorKind, Launch, Memory, Module, Result};

/// Runs two clusters of two blocks, where `%x` is the rank, `%v0` the thread's word of shared memory
/// and `%v1` that word in the other block. Gives each thread's `%r` in the last block.
fn run(body: &str, check_memory: bool) -> Result<Vec<u32>> {
    let body = format!(
        "mov.u32 %x, %cluster_ctarank; mad.lo.u32 %v0, %t, 4, s; xor.b32 %v1, %x, 1;
         mapa.shared::cluster.u32 %v1, %v0, %v1; {body}
         mov.u32 %x, %ctaid.x; setp.eq.u32 %p, %x, 3; @%p st.global.u32 [%own+256], %r;"
    );
    let text = module(".shared .align 16 .b8 s[256]; .shared .b64 flag;", &body);
    let text = text.replace("out) {", "out) .reqnctapercluster 2 {");
    let (words, _) = launch_with(&text, [4, 64], &each(128, |i| 0x1100 + i), check_memory)?;
    Ok(words[64..].to_vec())
}

#[track_caller]
fn fails(body: &str, check_memory: bool, kind: ErrorKind) {
    assert_eq!(
        run(body, check_memory).map_err(|error| error.kind()),
        Err(kind)
    );
}

const MEET: &str = "barrier.cluster.arrive; barrier.cluster.wait;";

#[test]
fn blocks_of_a_cluster_share_memory_while_they_run() {
    let swap = |before: &str, after: &str| {
        format!(
            "mov.u32 %r, %ctaid.x; mad.lo.u32 %r, %r, 100, %t; st.shared.u32 [%v0], %r;
             {before} ld.shared::cluster.u32 %r, [%v1]; {after}"
        )
    };
    assert_eq!(run(&swap(MEET, MEET), true), Ok(each(64, |t| 200 + t)));
    fails(&swap("bar.sync 0;", MEET), true, Race);
    fails(&swap(MEET, ""), false, WildAddress);
    fails("barrier.cluster.wait;", false, Deadlock);
}

#[test]
fn a_copy_may_be_read_only_after_its_wait() {
    let copy = |wait: &str, partner: u32| {
        format!(
            "cp.async.ca.shared.global [%v0], [%own], 4, 1; cp.async.commit_group; cp.async.commit_group;
             {wait} xor.b32 %v0, %v0, {partner}; ld.shared.u32 %r, [%v0];"
        )
    };
    assert_eq!(
        run(&copy("cp.async.wait_group 1;", 0), true),
        Ok(each(64, |t| t))
    );
    assert_eq!(
        run(&copy("cp.async.wait_all; bar.sync 0;", 128), true),
        Ok(each(64, |t| t ^ 32))
    );
    fails(&copy("cp.async.wait_group 2;", 0), false, Hazard);
    fails(&copy("bar.sync 0; cp.async.wait_all;", 128), false, Hazard);
    fails(&copy("bar.sync 0; cp.async.wait_all;", 4), true, Race);
}

#[test]
fn one_warp_hands_over_to_another() {
    let hand_over = |arrive: &str, wait: &str| {
        format!(
            "setp.eq.u32 %p, %t, 0; @%p mbarrier.init.shared.b64 [flag], 32; bar.sync 0;
             setp.lt.u32 %p, %t, 32; @%p bra taker;
             st.shared.u32 [%v0], %t; {arrive} mov.u32 %r, 0; bra done;
             taker: {wait} ld.shared.u32 %r, [%v0+128];
             done:"
        )
    };
    let parity =
        |n| format!("mbarrier.try_wait.parity.shared.b64 %q, [flag], {n}; @!%q bra taker;");
    let arrive = "mbarrier.arrive.shared.b64 _, [flag];";
    let expected = Ok(each(64, |t| if t < 32 { t + 32 } else { 0 }));
    assert_eq!(run(&hand_over(arrive, &parity(0)), true), expected);
    assert_eq!(
        run(&hand_over("bar.arrive 1, 64;", "bar.sync 1, 64;"), true),
        expected
    );
    fails(&hand_over(arrive, &parity(1)), true, Race);
    fails(&hand_over("", &parity(0)), false, Deadlock);
    fails(&hand_over("", "bar.sync 1, 64;"), false, Deadlock);
    fails(
        "mbarrier.arrive.shared.b64 _, [flag];",
        false,
        IllegalInstruction,
    );
}

#[test]
fn a_matrix_instruction_needs_every_lane() {
    let ones = |before: &str| {
        format!(
            "setp.eq.u32 %p, %t, 7; {before} mov.b32 %v0, 0x01010101;
             mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {{%r, %v1}}, {{%v0}}, {{%v0}}, {{%t, %t}};"
        )
    };
    let detour =
        "bra start; late: bra joined; start: @%p bra far; bra joined; far: bra late; joined:";
    assert_eq!(run(&ones(detour), false), Ok(each(64, |t| t + 16)));
    fails(&ones("@%p exit;"), false, IllegalInstruction);
}

#[test]
fn a_launch_must_suit_the_target_and_the_cluster() {
    let launch = |target: &str, level, blocks| {
        let text = format!(
            ".version 8.0 .target {target} .address_size 64 .entry k .reqnctapercluster 2 {{}}"
        );
        let mut launch = Launch::new([blocks, 1, 1], [1; 3], &[]);
        launch.compute_level = level;
        let module = Module::load(text.as_bytes()).unwrap();
        let outcome = module.kernels()[0].launch(&Memory::new(0), &launch);
        outcome.err().map(|error| error.kind())
    };
    assert_eq!(launch("sm_80", 89, 2), None);
    assert_eq!(launch("sm_80", 75, 2), Some(InvalidModule));
    assert_eq!(launch("sm_90a", 100, 2), Some(InvalidModule));
    assert_eq!(launch("sm_90a", 90, 3), Some(InvalidLaunch));
}
