//! Divergence, warp operations, barriers and forward progress.

use super::{each, launch, module, results};

const SHARED: &str = ".shared .align 16 .b32 s[64];";

#[test]
fn lanes_reconverge_after_a_loop_of_different_lengths() {
    let body = "mov.u32 %x, 0;
        again: add.u32 %x, %x, 1; setp.lt.u32 %p, %x, %t; @%p bra again;
        activemask.b32 %r; add.u32 %r, %r, %x;";
    assert_eq!(results("", 32, body), each(32, |t| t.max(1) - 1));
}

#[test]
fn a_partial_warp_has_only_its_own_lanes() {
    let expected = each(37, |t| if t < 32 { u32::MAX } else { 31 });
    assert_eq!(results("", 37, "vote.sync.ballot.b32 %r, 1, -1;"), expected);
}

#[test]
fn instructions_are_counted_by_warp_and_by_lane() {
    let body = "setp.lt.u32 %p, %t, 8; @%p bra done; mov.u32 %r, 0; done: ret;";
    let (_, stats) = launch(&module("", body), 3, 32, &[]).unwrap();
    assert_eq!(stats.wave_instructions, 3 * 7);
    assert_eq!(stats.lane_instructions, 3 * (6 * 32 + 24));
}

#[test]
fn shuffles_respect_segments() {
    let shuffle = |mode: &str| results("", 32, &format!("shfl.sync.{mode}, -1;"));
    assert_eq!(
        shuffle("up.b32 %r, %t, 3, 0"),
        each(32, |t| if t < 3 { t } else { t - 3 })
    );
    assert_eq!(
        shuffle("up.b32 %r, %t, 1, 0x1800"),
        each(32, |t| t - (t % 8).min(1))
    );
    assert_eq!(
        shuffle("down.b32 %r, %t, 2, 0x181f"),
        each(32, |t| t + 2 * u32::from(t % 8 < 6))
    );
    assert_eq!(shuffle("bfly.b32 %r, %t, 37, 31"), each(32, |t| t ^ 5));
    assert_eq!(
        shuffle("idx.b32 %r, %t, 9, 0x181f"),
        each(32, |t| t / 8 * 8 + 1)
    );
    let valid = "shfl.sync.down.b32 %x|%p, %t, 4, 31, -1; selp.u32 %r, 1, 0, %p;";
    assert_eq!(results("", 32, valid), each(32, |t| u32::from(t < 28)));
}

#[test]
fn a_shuffle_waits_for_lanes_that_are_later_in_the_text() {
    let body = "mov.u32 %x, %t; setp.ge.u32 %p, %t, 16; @%p bra detour;
        meet: shfl.sync.bfly.b32 %r, %x, 16, 31, -1; bra done;
        detour: add.u32 %x, %x, 100; bra meet;
        done:";
    assert_eq!(
        results("", 32, body),
        each(32, |t| if t < 16 { t + 116 } else { t - 16 })
    );
}

#[test]
fn votes_and_reductions_leave_out_exited_lanes() {
    let run = |operation: &str| {
        let body = format!(
            "setp.ge.u32 %p, %t, 4; @%p bra leave; {operation}; bra done; leave: exit; done:"
        );
        results("", 32, &body)[0]
    };
    assert_eq!(run("vote.sync.ballot.b32 %r, !%p, -1"), 15);
    assert_eq!(
        run("vote.sync.all.pred %q, !%p, -1; selp.u32 %r, 7, 8, %q"),
        7
    );
    assert_eq!(
        run("vote.sync.any.pred %q, %p, -1; selp.u32 %r, 7, 8, %q"),
        8
    );
    assert_eq!(run("redux.sync.add.u32 %r, %t, -1"), 6);
    assert_eq!(
        run("sub.u32 %x, %t, 2; redux.sync.min.s32 %r, %x, -1"),
        -2i32 as u32
    );
    assert_eq!(run("and.b32 %x, %t, 1; match.any.sync.b32 %r, %x, -1"), 5);
}

#[test]
fn each_half_of_a_warp_can_reduce_alone() {
    let body = "and.b32 %x, %t, 16; shl.b32 %x, 0xffff, %x; redux.sync.max.u32 %r, %t, %x;";
    assert_eq!(results("", 32, body), each(32, |t| t | 15));
}

#[test]
fn a_barrier_orders_warps_and_ignores_exited_threads() {
    let body = "setp.ge.u32 %p, %t, 50; @%p exit;
        mov.u32 %v0, s; mad.lo.u32 %x, %t, 4, %v0; st.shared.u32 [%x], %t;
        bar.sync 0;
        mad.lo.s32 %x, %t, -4, %v0; ld.shared.u32 %r, [%x+196];";
    assert_eq!(
        results(SHARED, 96, body),
        each(96, |t| 49u32.saturating_sub(t))
    );
}

#[test]
fn barriers_reduce_predicates() {
    let run = |body: &str| results("", 70, &format!("setp.lt.u32 %p, %t, 40; {body};"));
    assert_eq!(run("bar.red.popc.u32 %r, 0, %p"), [40; 70]);
    assert_eq!(
        run("bar.red.and.pred %q, 0, %p; selp.u32 %r, 1, 2, %q"),
        [2; 70]
    );
    assert_eq!(
        run("barrier.red.or.pred %q, 0, !%p; selp.u32 %r, 1, 2, %q"),
        [1; 70]
    );
}

#[test]
fn an_unaligned_barrier_may_be_reached_by_two_paths() {
    let body = "mov.u32 %r, 1; setp.lt.u32 %p, %t, 9; @%p bra other;
        barrier.sync 0; ld.shared.u32 %r, [s]; bra done;
        other: st.shared.u32 [s], 5; barrier.sync 0;
        done:";
    assert_eq!(
        results(SHARED, 32, body),
        each(32, |t| if t < 9 { 1 } else { 5 })
    );
}

#[test]
fn a_spin_lock_is_passed_among_lanes_warps_and_blocks() {
    let body = "spin: atom.acquire.gpu.global.cas.b32 %r, [%out], 0, 1;
        setp.ne.u32 %p, %r, 0; @%p bra spin;
        ld.global.u32 %x, [%out+4]; add.u32 %x, %x, 1; st.global.u32 [%out+4], %x;
        st.release.gpu.global.u32 [%out], 0;";
    assert_eq!(
        launch(&module("", body), 8, 96, &[0, 0]).unwrap().0,
        [0, 8 * 96]
    );
}

#[test]
fn spinning_threads_do_not_starve_the_one_that_they_wait_for() {
    for (load, threads) in [("ld.volatile", 256), ("ld", 32)] {
        let body = format!(
            "mov.u32 %x, %ntid.x; sub.u32 %x, %x, 1; setp.eq.u32 %p, %t, %x; @%p bra signal;
             spin: {load}.global.u32 %r, [%out]; setp.eq.u32 %p, %r, 0; @%p bra spin;
             red.global.add.u32 [%out+4], %r; ret;
             signal: st.volatile.global.u32 [%out], 1;"
        );
        assert_eq!(
            launch(&module("", &body), 1, threads, &[0, 0]).unwrap().0,
            [1, threads - 1]
        );
    }
}

#[test]
fn a_block_may_wait_for_the_one_before_it() {
    let body = "mov.u32 %x, %ctaid.x;
        spin: ld.acquire.gpu.u32 %r, [%out]; setp.ne.u32 %p, %r, %x; @%p bra spin;
        red.release.gpu.add.u32 [%out], 1;";
    assert_eq!(launch(&module("", body), 20, 1, &[0]).unwrap().0, [20]);
}

#[test]
fn claims_of_uniformity_are_checked_among_the_lanes_that_run_together() {
    let run = |claim: &str| {
        let body = format!(
            "shr.u32 %r, %t, 4; setp.eq.u32 %p, %r, 0; setp.eq.u32 %q, %t, 3; @%p bra low;
             // uniform %r
             // uniform is also just a word
             ret;
             low: // uniform {claim}
             ret;"
        );
        launch(&module("", &body), 1, 32, &[]).map(|(_, stats)| stats.wave_instructions)
    };
    assert_eq!((run("%out"), run("%p")), (Ok(9), Ok(9)));
    for (claim, lane) in [("%t", 1), ("%own", 1), ("%q", 3)] {
        let error = run(claim).unwrap_err();
        assert_eq!(
            (error.kind(), error.thread()),
            (isowave_emu::ErrorKind::NotUniform, Some([lane, 0, 0]))
        );
    }
}
