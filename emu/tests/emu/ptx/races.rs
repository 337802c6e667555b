//! The checks of memory: what races with what, and what orders it.

use super::{launch_with, module};
use isowave_emu::ErrorKind::{self, Race, Uninitialised, WildAddress};
use isowave_emu::Result;

const DECLARATIONS: &str = ".file 1 \"caf%C3%A9.rs\"
    .shared .align 16 .b8 $s[256]; .shared .align 16 .b8 $next[16];";

/// `%x` is the block's index, and `%v0` the address of the thread's word in shared memory.
fn run(shape: [u32; 2], body: &str) -> Result<()> {
    let body = format!("mov.u32 %x, %ctaid.x; mad.lo.u32 %v0, %t, 4, $s; {body}");
    let text = module(DECLARATIONS, &body);
    launch_with(&text, shape, &[0; 4096], false).expect("nothing is checked unless asked");
    launch_with(&text, shape, &[0; 4096], true).map(drop)
}

fn verdict(shape: [u32; 2], body: &str) -> Option<ErrorKind> {
    run(shape, body).err().map(|error| error.kind())
}

#[test]
fn a_race_names_both_threads_and_lines() {
    let body = "setp.eq.u32 %p, %t, 5; setp.eq.u32 %q, %x, 1; @%q bra later;
        .loc 1 10 3
        @%p st.global.u32 [%out+8], 1; ret;
        .loc 1 20 7
        later: ld.global.u32 %r, [%own];";
    assert_eq!(
        run([2, 8], body).unwrap_err().to_string(),
        "a race in global memory, at offset 8 of an allocation of 16384 bytes: nothing orders the write \
         by block (0, 0, 0), thread (5, 0, 0) at café.rs:10:3 and this read, in kernel `k`, \
         block (1, 0, 0), thread (2, 0, 0), at café.rs:20:7 (PTX line 18: `ld.global.u32 %r, [%own]`)"
    );
}

#[test]
fn barriers_order_what_they_say() {
    let shared = |between: &str, partner: u32| {
        let body = format!(
            "st.shared.u32 [%v0], 1; {between} xor.b32 %v1, %v0, {}; ld.shared.u32 %r, [%v1];",
            4 * partner
        );
        verdict([2, 64], &body)
    };
    let shared_only = "bar.sync 0; // orders shared memory only\n";
    assert_eq!(shared("", 0), None);
    assert_eq!(shared("", 1), Some(Race));
    assert_eq!(shared("", 32), Some(Race), "though the read comes first");
    assert_eq!(shared(shared_only, 32), None);
    assert_eq!(shared("bar.warp.sync -1;", 1), None);
    assert_eq!(shared("bar.warp.sync -1;", 32), Some(Race));
    assert_eq!(
        shared("shfl.sync.bfly.b32 %r, %t, 1, 31, -1;", 1),
        Some(Race)
    );
    let global = |blocks, between: &str| {
        let body = format!("ld.u32 %r, [%own+4]; {between} st.u32 [%own], 1;");
        verdict([blocks, 64], &body)
    };
    assert_eq!(global(1, "bar.sync 0;"), None);
    assert_eq!(global(1, shared_only), Some(Race));
    assert_eq!(global(2, "bar.sync 0;"), Some(Race));
}

#[test]
fn a_write_races_with_any_of_many_reads() {
    let last_writes = |shape: [u32; 2], between: &str| {
        let body = format!(
            "ld.u32 %r, [%out]; {between} setp.eq.u32 %p, %t, {}; setp.eq.and.u32 %p, %x, {}, %p;
             @%p st.u32 [%out], 1;",
            shape[1] - 1,
            shape[0] - 1
        );
        verdict(shape, &body)
    };
    assert_eq!(last_writes([1, 96], "bar.sync 0;"), None);
    assert_eq!(last_writes([1, 32], "bar.warp.sync -1;"), None);
    assert_eq!(last_writes([1, 96], "bar.warp.sync -1;"), Some(Race));
    assert_eq!(last_writes([3, 96], "bar.sync 0;"), Some(Race));
}

#[test]
fn bytes_are_told_apart() {
    let own_byte = "mad.wide.u32 %d, %t, 1, %out; st.u8 [%d], %t;";
    assert_eq!(verdict([1, 64], own_byte), None);
    let word = format!("{own_byte} setp.eq.u32 %p, %t, 0; @%p ld.u32 %r, [%out];");
    assert_eq!(verdict([1, 64], &word), Some(Race));
    let mixed = |at| {
        format!("mad.wide.u32 %d, %t, 2, %out; st.relaxed.gpu.u8 [%d], 1; ld.u8 %r, [%d+{at}];")
    };
    assert_eq!(verdict([1, 64], &mixed(3)), None);
    assert_eq!(verdict([1, 64], &mixed(2)), Some(Race));
    let read = |ty| format!("st.shared.u16 [%v0], 1; ld.shared.{ty} %r, [%v0];");
    assert_eq!(verdict([1, 4], &read("u16")), None);
    assert_eq!(verdict([1, 4], &read("u32")), Some(Uninitialised));
}

#[test]
fn shared_memory_is_unwritten_in_each_block() {
    let first_writes = "setp.eq.u32 %p, %x, 0; @%p st.shared.u32 [%v0], 1; bar.sync 0;";
    for read in [
        "ld.shared.u32 %r, [%v0];",
        "atom.shared.add.u32 %r, [%v0], 1;",
    ] {
        let error = run([2, 8], &format!("{first_writes} {read}")).unwrap_err();
        assert_eq!(
            (error.kind(), error.block()),
            (Uninitialised, Some([1, 0, 0]))
        );
    }
    let atomic = "st.relaxed.cta.shared.u32 [$s], 1; bar.sync 0; ld.shared.u32 %r, [$s];";
    assert_eq!(verdict([2, 8], atomic), None);
}

#[test]
fn an_access_stays_in_its_variable() {
    let body = "st.shared.u32 [%v0], 1; // within $s\n mov.u32 %r, $next;";
    assert_eq!(verdict([1, 64], body), None);
    let error = run([1, 65], body).unwrap_err();
    assert_eq!(
        (error.kind(), error.thread()),
        (WildAddress, Some([64, 0, 0]))
    );
}

/// Each block's threads read what the last two blocks wrote, once its first thread has seen a flag.
#[test]
fn a_chain_of_blocks_is_ordered_by_release_and_acquire() {
    let chain = |acquire: &str, release: &str| {
        let body = format!(
            "mad.wide.u32 %y, %x, 4, %out; mad.wide.u32 %d, %x, 160, %own; setp.ne.u32 %q, %t, 0;
             @%q bra heard; {acquire}
             heard: bar.sync 0;
             ld.u32 %r, [%d+1028]; ld.u32 %r, [%d+1184]; st.u32 [%d+1344], %r;
             bar.sync 0; @%q ret; {release}"
        );
        verdict([40, 39], &body)
    };
    let load = |how| format!("ld.{how}.u32 %r, [%y];");
    let store = |how| format!("st.{how}.u32 [%y+4], 1;");
    let (acquire, release) = (load("acquire.gpu"), store("release.sys"));
    let (peek, poke) = (load("relaxed.gpu"), store("relaxed.gpu"));
    let (fence, near) = ("fence.acq_rel.gpu;", "fence.sc.cta;");
    assert_eq!(chain(&acquire, &release), None);
    assert_eq!(
        chain(&(peek.clone() + fence), &(fence.to_owned() + &poke)),
        None
    );
    for (acquire, release) in [
        (peek.clone(), release.clone()),
        (acquire.clone(), poke.clone()),
        (load("acquire.cta"), release.clone()),
        (acquire.clone(), store("release.cta")),
        (peek.clone() + near, release.clone()),
        (acquire.clone(), near.to_owned() + &poke),
        (fence.to_owned() + &peek, release.clone()),
        (acquire.clone(), poke.clone() + fence),
        (acquire.clone(), release.clone() + &poke),
        (acquire.clone(), release.clone() + "st.u32 [%d+1344], 0;"),
    ] {
        assert_eq!(chain(&acquire, &release), Some(Race), "{acquire} {release}");
    }
}

#[test]
fn the_last_thread_to_count_sees_all_that_the_others_released() {
    let gather = |order: &str| {
        let body = format!(
            "mad.wide.u32 %d, %x, 256, %own; st.u32 [%d+4], 1;
             atom.{order}.add.u32 %r, [%out], 1; setp.ne.u32 %p, %r, 3199; @%p ret;
             again: mad.wide.u32 %d, %r, 4, %out; ld.u32 %x, [%d+4];
             sub.u32 %r, %r, 1; setp.ge.s32 %p, %r, 0; @%p bra again;"
        );
        verdict([50, 64], &body)
    };
    assert_eq!(gather("acq_rel.gpu"), None);
    assert_eq!(gather("release.gpu"), Some(Race));
}

#[test]
fn atomics_race_with_plain_accesses_and_beyond_their_scope() {
    let add = |scope| format!("atom.{scope}.add.u32 %r, [%out], 1;");
    assert_eq!(verdict([3, 64], &add("gpu")), None);
    assert_eq!(verdict([1, 64], &add("cta")), None);
    assert_eq!(verdict([2, 64], &add("cta")), Some(Race));
    let read = "ld.u32 %r, [%out];";
    assert_eq!(verdict([1, 2], &(add("gpu") + read)), Some(Race));
    assert_eq!(
        verdict([1, 2], &(read.to_owned() + &add("gpu"))),
        Some(Race)
    );
    assert_eq!(verdict([1, 64], &(add("gpu") + "bar.sync 0;" + read)), None);
}

#[test]
fn a_lock_orders_a_block() {
    let locked = |unlock: &str| {
        let body = format!(
            "spin: atom.acquire.cta.cas.b32 %r, [%out], 0, 1; setp.ne.u32 %p, %r, 0; @%p bra spin;
             ld.u32 %r, [%out+4]; st.u32 [%out+4], %t; st.{unlock}.cta.u32 [%out], 0;"
        );
        verdict([1, 40], &body)
    };
    assert_eq!((locked("release"), locked("relaxed")), (None, Some(Race)));
}
