//! Images for the PTX emulator, which keeps a table of handles as NVIDIA's driver does.

use super::{Emulator, error};
use crate::driver::image::{Access, Channel, Images, Layout, Storage};
use crate::driver::linear::Linear;
use crate::{AddressMode, Filter, Result};
use isowave_emu::image as emu;
use std::sync::Arc;

pub(super) struct Textures {
    pub emulator: Arc<Emulator>,
    pub texels: Linear,
}

impl Images for Textures {
    fn create_image(&self, layout: &Layout) -> Result<u64> {
        self.texels.create_image(layout)
    }

    fn destroy_image(&self, image: &Storage) -> Result<()> {
        self.texels.destroy_image(image)
    }

    fn write_level(&self, image: &Storage, level: u32, texels: &[u8]) -> Result<()> {
        self.texels.write_level(image, level, texels)
    }

    fn read_level(&self, image: &Storage, level: u32, texels: &mut [u8]) -> Result<()> {
        self.texels.read_level(image, level, texels)
    }

    fn create_handle(&self, image: &Storage, access: Access) -> Result<u64> {
        let memory = &self.emulator.memory;
        let created = match access {
            Access::Store => memory.create_surface(packed(image)),
            Access::Sample(filter, mode) => {
                memory.create_texture(packed(image), sampler(filter, mode, image.layout.levels))
            }
        };
        created.map_err(error)
    }

    fn destroy_handle(&self, handle: u64, _: Access) -> Result<()> {
        self.emulator.memory.destroy_handle(handle).map_err(error)
    }
}

fn packed(&Storage { id, layout }: &Storage) -> emu::Image {
    emu::Image {
        address: id,
        size: layout.size,
        dimensions: layout.dimensions.into(),
        levels: layout.levels,
        channel: match layout.channel {
            Channel::F32 => emu::Channel::F32,
            Channel::F16 => emu::Channel::F16,
            Channel::Unorm8 => emu::Channel::Unorm8,
        },
        channels: layout.channels.into(),
    }
}

fn sampler(filter: Filter, mode: AddressMode, levels: u32) -> emu::Sampler {
    let filter = match filter {
        Filter::Nearest => emu::Filter::Nearest,
        Filter::Linear => emu::Filter::Linear,
    };
    let wrap = match mode {
        AddressMode::Clamp => emu::Wrap::Clamp,
        AddressMode::Repeat => emu::Wrap::Repeat,
        AddressMode::Mirror => emu::Wrap::Mirror,
        AddressMode::Border => emu::Wrap::Border,
    };
    emu::Sampler {
        filter,
        mip_filter: filter,
        wrap: [wrap; 3],
        border: [0.0; 4],
        max_lod: (levels - 1) as f32,
    }
}
