//! The record through which a target without a texture unit reaches an image.
//!
//! docs/abi.md gives the layout, and the kernel library's `sampler_software.rs` reads it.

use crate::driver::image::{Access, Storage};
use crate::driver::linear::packed;
use crate::{AddressMode, Filter};

pub(in crate::driver) fn record(&Storage { id, layout }: &Storage, access: Access) -> Vec<u32> {
    let (filter, mode) = match access {
        Access::Sample(filter, mode) => (filter, mode),
        Access::Store => (Filter::Nearest, AddressMode::Clamp),
    };
    let mode = match mode {
        AddressMode::Clamp => 0,
        AddressMode::Repeat => 1,
        AddressMode::Mirror => 2,
        AddressMode::Border => 3,
    };
    let [width, height, depth] = layout.size;
    let mut words = vec![
        layout.channel_bytes() as u32,
        u32::from(filter == Filter::Linear),
        mode,
        layout.levels - 1,
        width,
        height,
        depth,
        0,
    ];
    for level in 0..layout.levels {
        let address = id + packed(&layout, level).offset as u64;
        words.extend_from_slice(&[address as u32, (address >> 32) as u32]);
    }
    words
}
