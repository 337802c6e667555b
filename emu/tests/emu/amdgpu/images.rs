//! Image instructions, on descriptors that the kernels build over their own buffer.

use super::faults::check;
use super::{assemble_for, launch};
use isowave_emu::ErrorKind::{Hazard, InvalidImage, InvalidModule, WildAddress};

/// A 2 by 2 image of f32 with two levels in s[16:23], and a linear sampler that clamps in s[24:27].
/// The second level is word 0, and the rows of the first start at words 64 and 128.
const DESCRIPTORS: &str = "s_lshr_b64 s[16:17], s[10:11], 8; s_or_b32 s17, s17, 0x41610000
    s_mov_b32 s18, 0x4000; s_mov_b32 s19, 0x90010204; s_mov_b64 s[20:21], 0; s_mov_b64 s[22:23], 0
    s_mov_b32 s24, 0x92; s_mov_b32 s25, 0x100000; s_mov_b32 s26, 0xa500000; s_mov_b32 s27, 0
    v_and_b32 v4, 1, v0; v_bfe_u32 v5, v0, 1, 1";
const STORE: &str = "image_store v[8:11], [v4, v5], s[16:23] dmask:15 dim:SQ_RSRC_IMG_2D";
const SAMPLE: &str = "image_sample_lz v2, v[4:5], s[16:23], s[24:27] dmask:1 dim:SQ_RSRC_IMG_2D";

#[test]
#[ignore = "needs the vendor tools"]
fn stored_texels_are_filtered_within_and_between_levels() {
    filter("gfx1100", "", 128);
    // The format and the levels have moved, and the first level's rows are closer.
    let changes =
        "s_xor_b32 s17, s17, 0x14d1000; s_mov_b32 s19, 0x90008204; s_mov_b32 s25, 0x200000";
    filter("gfx1201", changes, 96);
}

fn filter(chip: &str, changes: &str, second_row: usize) {
    let body = format!(
        "{DESCRIPTORS}; {changes}; v_cvt_f32_u32 v8, v0; {STORE}
        v_mov_b32 v2, 0; v_mov_b32 v3, 10.0; global_store_b32 v2, v3, s[10:11]
        v_mov_b32 v6, 0.5; v_mul_f32 v7, 0.5, v8; v_lshlrev_b32 v1, 3, v0
        image_sample_l v[2:3], [v6, v6, v7], s[16:23], s[24:27] dmask:9 dim:SQ_RSRC_IMG_2D
        s_waitcnt vmcnt(0); global_store_b64 v1, v[2:3], s[10:11] offset:768"
    );
    let words: Vec<_> = launch(&assemble_for(chip, &body, ""), [1; 3], [4, 1, 1])
        .unwrap()
        .0
        .into_iter()
        .map(f32::from_bits)
        .collect();
    assert_eq!(
        [&words[64..66], &words[second_row..][..2]],
        [[0.0, 1.0], [2.0, 3.0]]
    );
    assert_eq!(words[192..200], [1.5, 1.0, 5.75, 1.0, 10.0, 1.0, 10.0, 1.0]);
}

#[test]
#[ignore = "needs the vendor tools"]
fn faults() {
    let with = |change: &str, access: &str| format!("{DESCRIPTORS}; {change}; {access}");
    check(
        &with("s_xor_b32 s17, s17, ?", SAMPLE),
        ["0x100000", "0"],
        InvalidImage,
        "format",
    );
    check(
        &with("s_or_b32 s19, s19, ?", SAMPLE),
        ["0x100000", "0"],
        InvalidImage,
        "tiling",
    );
    check(
        &with("s_add_u32 s16, s16, ?", SAMPLE),
        ["2", "1"],
        WildAddress,
        "allocation",
    );
    check(
        &with("v_mov_b32 v4, ?", STORE),
        ["2", "1"],
        WildAddress,
        "outside an image",
    );
    let flat = "image_sample_lz v2, v4, s[16:23], s[24:27] dmask:1 dim:SQ_RSRC_IMG_1D";
    check(&with("", "?"), [flat, SAMPLE], InvalidImage, "dimensions");
    check(
        &with("", &format!("{SAMPLE} ?")),
        ["d16", ""],
        InvalidModule,
        "16-bit",
    );
    let load = "global_load_b32 v2, v1, s[10:11]";
    check(
        &with(SAMPLE, "?"),
        [load, SAMPLE],
        Hazard,
        "v2 is overwritten",
    );
}
