//! Loads, stores and atomics in every state space.

use super::{each, launch, module, results};

#[test]
fn narrow_loads_extend_by_their_type() {
    let table = ".const .align 4 .b8 c[8] = {1, 0x80, 0xfe, 0xff};";
    let load = |body: &str| results(table, 1, body)[0];
    assert_eq!(load("ld.const.u8 %r, [c+1];"), 0x80);
    assert_eq!(load("ld.const.s8 %r, [c+1];"), 0xffff_ff80);
    assert_eq!(load("ld.s16 %r, [c+2];"), 0xffff_fffe);
    assert_eq!(load("ld.const.s32 %d, [c]; mov.b64 {_, %r}, %d;"), u32::MAX);
    assert_eq!(load("ld.const.v2.u8 {%x, %r}, [c+2];"), 0xff);
    assert_eq!(load("ld.const.u32 %r, [c+4];"), 0);
}

#[test]
fn byte_stores_from_parallel_blocks_keep_their_neighbours() {
    let body = "mov.u32 %x, %ctaid.x; mad.wide.u32 %d, %x, 1, %own; st.global.u8 [%d], %x;";
    assert_eq!(
        launch(&module("", body), 4, 512, &[!0; 512]).unwrap().0,
        [0x0302_0100; 512]
    );
}

#[test]
fn each_thread_has_its_own_local_memory() {
    let body = ".local .align 8 .b8 frame[20];
        add.u32 %x, %t, 100; st.local.v2.u32 [frame+8], {%t, %x};
        cvta.local.u64 %d, frame; ld.u32 %r, [%d+12]; ld.local.u32 %x, [frame+8];
        add.u32 %r, %r, %x;";
    assert_eq!(results("", 40, body), each(40, |t| 2 * t + 100));
}

#[test]
fn one_generic_load_may_reach_several_spaces() {
    let declarations = ".shared .u32 s; .global .u32 g[2] = {7, 8};";
    let body = "st.shared.u32 [s], 5; cvta.shared.u64 %d, s; mov.u64 %y, g+4;
        setp.lt.u32 %p, %t, 3; selp.u64 %d, %d, %y, %p; ld.u32 %r, [%d];
        isspacep.shared %q, %d; @%q add.u32 %r, %r, 10;";
    assert_eq!(
        results(declarations, 32, body),
        each(32, |t| if t < 3 { 15 } else { 8 })
    );
}

#[test]
fn dynamic_shared_memory_follows_the_static_at_a_multiple_of_16() {
    let declarations = ".shared .b8 unused[99]; .shared .b8 s[5]; .extern .shared .b8 rest[];";
    let body = "mov.u32 %r, rest; mov.u32 %x, s; st.shared.u8 [rest+255], 1; sub.u32 %r, %r, %x;";
    assert_eq!(results(declarations, 1, body), [16]);
}

#[test]
fn a_32_bit_address_wraps_with_its_offset() {
    let body = "st.shared.u32 [s], 3; mov.u32 %x, s; sub.u32 %x, %x, 0x40000000;
        ld.shared.u32 %r, [%x+0x40000000];";
    assert_eq!(results(".shared .u32 s;", 32, body), [3; 32]);
}

#[test]
fn unwritten_storage_is_junk_in_every_block() {
    for read in [
        "mov.u32 %x, %r; mov.u32 %r, 0",
        "ld.shared.u32 %x, [s]; st.shared.u32 [s], 0",
    ] {
        let body = format!("{read}; red.global.min.u32 [%out], %x;");
        let (words, _) = launch(&module(".shared .u32 s;", &body), 9, 1, &[!0]).unwrap();
        assert!(
            f32::from_bits(words[0]).is_nan() && words[0] != !0,
            "{read}"
        );
    }
}

#[test]
fn atomics_return_the_old_value_and_store_the_new() {
    let cases = [
        ("inc.u32 %r, [%out], 5", 5, 0),
        ("inc.u32 %r, [%out], 5", 4, 5),
        ("dec.u32 %r, [%out], 5", 0, 5),
        ("dec.u32 %r, [%out], 5", 9, 5),
        ("min.s32 %r, [%out], -1", 3, !0),
        ("min.u32 %r, [%out], -1", 3, 3),
        ("cas.b32 %r, [%out], 2, 7", 3, 3),
        ("exch.b32 %r, [%out], 2", 3, 2),
        ("xor.b32 %r, [%out], 6", 3, 5),
        ("add.f32 %r, [%out], 0f00000001", 1, 0),
    ];
    for (operation, old, new) in cases {
        let body = format!("atom.global.{operation}; st.global.u32 [%out+4], %r;");
        assert_eq!(
            launch(&module("", &body), 1, 1, &[old, 0]).unwrap().0,
            [new, old],
            "{operation}"
        );
    }
    let shared = "st.shared.u32 [s], 1; red.shared.add.f32 [s], 0f00000001; ld.shared.u32 %r, [s];";
    assert_eq!(results(".shared .u32 s;", 1, shared), [2]);
}

#[test]
fn wide_atomics_are_atomic_across_blocks() {
    let body = "atom.global.add.u64 %d, [%out], 0x80000001;";
    assert_eq!(
        launch(&module("", body), 400, 256, &[0, 0]).unwrap().0,
        [102_400, 51_200]
    );
}
