//! The expected values come from outside. Fields and their bits are those of Mesa 25.0's
//! `gfx11-rsrc.json` and `gfx12-rsrc.json`, with which AMD's `resource_gfx11.h` and
//! `resource_gfx12.h` in ROCR-Runtime agree. Enumerations are those of AMD's headers. Layouts are
//! what AMD's AddrLib, built from ROCR-Runtime, computed for Navi 3 and Navi 4.

use super::*;

/// A name, its word, and its lowest and highest bits.
type Field = (&'static str, usize, u32, u32);

const BOTH: &[Field] = &[
    ("BASE_ADDRESS", 0, 0, 31),
    ("BASE_ADDRESS_HI", 1, 0, 7),
    ("WIDTH_LO", 1, 30, 31),
    ("DST_SEL_X", 3, 0, 2),
    ("DST_SEL_Y", 3, 3, 5),
    ("DST_SEL_Z", 3, 6, 8),
    ("DST_SEL_W", 3, 9, 11),
    ("TYPE", 3, 28, 31),
    ("CLAMP_X", 12, 0, 2),
    ("CLAMP_Y", 12, 3, 5),
    ("CLAMP_Z", 12, 6, 8),
    ("TRUNC_COORD", 12, 27, 27),
    ("XY_MAG_FILTER", 14, 20, 21),
    ("XY_MIN_FILTER", 14, 22, 23),
    ("Z_FILTER", 14, 24, 25),
    ("MIP_FILTER", 14, 26, 27),
];

const ONLY_GFX11: &[Field] = &[
    ("MAX_MIP", 1, 16, 19),
    ("FORMAT", 1, 20, 27),
    ("WIDTH_HI", 2, 0, 11),
    ("HEIGHT", 2, 14, 27),
    ("LAST_LEVEL", 3, 16, 19),
    ("DEPTH", 4, 0, 12),
    ("MAX_LOD", 13, 12, 23),
];

const ONLY_GFX12: &[Field] = &[
    ("MAX_MIP", 1, 12, 16),
    ("FORMAT", 1, 17, 24),
    ("WIDTH_HI", 2, 0, 13),
    ("HEIGHT", 2, 14, 29),
    ("LAST_LEVEL", 3, 15, 19),
    ("DEPTH", 4, 0, 13),
    ("MAX_LOD", 13, 13, 25),
];

/// With the number of each, and its `DST_SEL`s.
const FORMATS: [(Channel, u8, u32, [u32; 4]); 9] = [
    (Channel::Unorm8, 1, 1, [4, 0, 0, 1]),
    (Channel::F16, 1, 13, [4, 0, 0, 1]),
    (Channel::Unorm8, 2, 14, [4, 5, 0, 1]),
    (Channel::F32, 1, 22, [4, 0, 0, 1]),
    (Channel::F16, 2, 29, [4, 5, 0, 1]),
    (Channel::Unorm8, 4, 42, [4, 5, 6, 7]),
    (Channel::F32, 2, 50, [4, 5, 0, 1]),
    (Channel::F16, 4, 57, [4, 5, 6, 7]),
    (Channel::F32, 4, 63, [4, 5, 6, 7]),
];

/// Every bit outside the named fields is zero, which is linear tiling, base level 0, no
/// compression, normalised coordinates, no bias, and a transparent black border.
fn assemble(own: &[Field], values: &[(&str, u32)]) -> [u32; 16] {
    let mut words = [0; 16];
    for &(name, value) in values {
        let &(_, word, low, high) = BOTH.iter().chain(own).find(|f| f.0 == name).unwrap();
        assert_eq!(u64::from(value) >> (high - low + 1), 0, "{name} overflows");
        words[word] |= value << low;
    }
    words
}

fn layout(dimensions: u8, size: [u32; 3], levels: u32, channel: Channel, channels: u8) -> Layout {
    Layout {
        dimensions,
        size,
        levels,
        channel,
        channels,
    }
}

#[test]
fn descriptors_agree_with_the_register_tables() {
    let shapes = [
        (1, [16_384, 1, 1], 15, 8),
        (2, [1234, 16_384, 1], 6, 9),
        (3, [2047, 5, 2048], 1, 10),
    ];
    let modes = [
        (AddressMode::Repeat, 0),
        (AddressMode::Mirror, 1),
        (AddressMode::Clamp, 2),
        (AddressMode::Border, 6),
    ];
    let filters = [(Filter::Nearest, 1, 0, 1), (Filter::Linear, 0, 1, 2)];
    for (generation, own) in [(&GFX11, ONLY_GFX11), (&GFX12, ONLY_GFX12)] {
        for (channel, channels, format, [x, y, z, w]) in FORMATS {
            for (dimensions, size, levels, kind) in shapes {
                let storage = Storage {
                    id: 0xfe89_abcd_ef00,
                    layout: layout(dimensions, size, levels, channel, channels),
                };
                let image = [
                    ("BASE_ADDRESS", 0x89ab_cdef),
                    ("BASE_ADDRESS_HI", 0xfe),
                    ("MAX_MIP", levels - 1),
                    ("LAST_LEVEL", levels - 1),
                    ("FORMAT", format),
                    ("WIDTH_LO", (size[0] - 1) % 4),
                    ("WIDTH_HI", (size[0] - 1) / 4),
                    ("HEIGHT", size[1] - 1),
                    ("DEPTH", size[2] - 1),
                    ("DST_SEL_X", x),
                    ("DST_SEL_Y", y),
                    ("DST_SEL_Z", z),
                    ("DST_SEL_W", w),
                    ("TYPE", kind),
                ];
                let found = generation.descriptors(&storage, Access::Store);
                assert_eq!(found, assemble(own, &image));
                for (mode, clamp) in modes {
                    for (filter, truncate, across, between) in filters {
                        let sampler = [
                            ("CLAMP_X", clamp),
                            ("CLAMP_Y", clamp),
                            ("CLAMP_Z", clamp),
                            ("TRUNC_COORD", truncate),
                            ("MAX_LOD", (levels - 1) * 256),
                            ("XY_MAG_FILTER", across),
                            ("XY_MIN_FILTER", across),
                            ("Z_FILTER", between),
                            ("MIP_FILTER", between),
                        ];
                        let found = generation.descriptors(&storage, Access::Sample(filter, mode));
                        assert_eq!(found, assemble(own, &[&image[..], &sampler].concat()));
                    }
                }
            }
        }
    }
}

#[test]
fn layouts_agree_with_addrlib() {
    let check =
        |layout: Layout, offsets: &[usize], pitches: [&[usize]; 2], slice: Option<usize>| {
            for (generation, pitches) in [&GFX11, &GFX12].into_iter().zip(pitches) {
                let placed = |level| generation.placement(&layout, level);
                let levels: Vec<_> = (0..layout.levels).map(placed).collect();
                let found: Vec<_> = levels.iter().map(|level| level.offset).collect();
                assert_eq!(found, offsets, "{layout:?}");
                for (level, pitch) in levels.iter().zip(pitches) {
                    assert_eq!(level.row_pitch, *pitch, "{layout:?}");
                    assert!(slice.is_none_or(|slice| slice == level.slice_pitch));
                }
            }
        };
    check(
        layout(1, [300, 1, 1], 9, Channel::Unorm8, 1),
        &[2048, 1792, 1536, 1280, 1024, 768, 512, 256, 0],
        [&[], &[]],
        None,
    );
    check(
        layout(2, [100, 37, 1], 7, Channel::F32, 1),
        &[10240, 5376, 2816, 1536, 768, 256, 0],
        [&[512, 256, 256, 256], &[512, 256, 128, 128]],
        None,
    );
    check(
        layout(2, [129, 5, 1], 8, Channel::Unorm8, 1),
        &[2560, 1792, 1280, 1024, 768, 512, 256, 0],
        [&[256, 256, 256], &[256, 128, 128]],
        None,
    );
    check(
        layout(2, [33, 70, 1], 4, Channel::F32, 4),
        &[24832, 6912, 2304, 0],
        [&[768, 512, 256, 256], &[640, 384, 256, 128]],
        None,
    );
    check(
        layout(3, [20, 9, 5], 5, Channel::F16, 1),
        &[2816, 1536, 768, 256, 0],
        [&[256, 256], &[128, 128]],
        Some(5120),
    );
    check(
        layout(3, [40, 3, 2], 1, Channel::F16, 4),
        &[0],
        [&[512], &[384]],
        Some(1536),
    );
}
