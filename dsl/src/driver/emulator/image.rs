//! Images in an emulator's memory. An image's id is its address.
//!
//! The PTX emulator keeps a table of handles, as NVIDIA's driver does. The AMD one reads real
//! descriptors from memory.

use super::{Emulator, error, rdna};
use crate::driver::Driver;
use crate::driver::image::{Access, Channel, Images, Layout, Storage};
use crate::{AddressMode, Filter, Result, Target};
use isowave_emu::image as emu;

impl Images for Emulator {
    fn create_image(&mut self, layout: &Layout) -> Result<u64> {
        self.allocate(match self.target {
            Target::Ptx => packed_bytes(layout, layout.levels),
            _ => rdna::bytes(layout),
        })
    }

    fn destroy_image(&mut self, image: &Storage) -> Result<()> {
        self.free(image.id)
    }

    fn write_level(&mut self, image: &Storage, level: u32, texels: &[u8]) -> Result<()> {
        let (len, addresses) = rows(self.target, image, level);
        let mut rows = addresses.zip(texels.chunks(len));
        rows.try_for_each(|(address, row)| self.memory.write(address, row).map_err(error))
    }

    fn read_level(&mut self, image: &Storage, level: u32, texels: &mut [u8]) -> Result<()> {
        let (len, addresses) = rows(self.target, image, level);
        let mut rows = addresses.zip(texels.chunks_mut(len));
        rows.try_for_each(|(address, row)| self.memory.read(address, row).map_err(error))
    }

    fn create_handle(&mut self, image: &Storage, access: Access) -> Result<u64> {
        let created = match (self.target, access) {
            (Target::Ptx, Access::Store) => self.memory.create_surface(packed(image)),
            (Target::Ptx, Access::Sample(filter, mode)) => {
                let sampler = sampler(filter, mode, image.layout.levels);
                self.memory.create_texture(packed(image), sampler)
            }
            (_, _) => {
                let words = rdna::descriptors(image, access);
                let address = self.allocate(size_of_val(&words))?;
                let written = self.memory.write(address, bytemuck::bytes_of(&words));
                written.map(|()| address)
            }
        };
        created.map_err(error)
    }

    fn destroy_handle(&mut self, handle: u64, _: Access) -> Result<()> {
        match self.target {
            Target::Ptx => self.memory.destroy_handle(handle).map_err(error),
            _ => self.free(handle),
        }
    }
}

fn packed_bytes(layout: &Layout, levels: u32) -> usize {
    let texels: usize = (0..levels).map(|level| layout.level_texels(level)).sum();
    texels * layout.texel_bytes()
}

/// The length of a level's rows, and their addresses.
fn rows(target: Target, image: &Storage, level: u32) -> (usize, impl Iterator<Item = u64> + use<>) {
    let Storage { id, layout } = *image;
    let [width, height, depth] = layout.level_size(level);
    let len = width * layout.texel_bytes();
    let [offset, pitch, slice] = match target {
        Target::Ptx => [packed_bytes(&layout, level), len, len * height],
        _ => rdna::placement(&layout, level),
    };
    let address = move |row| id + (offset + row / height * slice + row % height * pitch) as u64;
    (len, (0..height * depth).map(address))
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
