//! What the runtime needs from a driver for images.

use crate::{AddressMode, Filter, Result};

/// How one channel of a texel is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    F32,
    F16,
    Unorm8,
}

/// The shape and format of an image, within the limits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub dimensions: u8,
    /// 1 on the axes that the image lacks.
    pub size: [u32; 3],
    pub levels: u32,
    pub channel: Channel,
    pub channels: u8,
}

impl Layout {
    pub fn channel_bytes(&self) -> usize {
        match self.channel {
            Channel::F32 => 4,
            Channel::F16 => 2,
            Channel::Unorm8 => 1,
        }
    }

    pub fn texel_bytes(&self) -> usize {
        self.channel_bytes() * usize::from(self.channels)
    }

    pub fn level_size(&self, level: u32) -> [usize; 3] {
        let side = |axis: usize| (self.size[axis] >> level).max(1) as usize;
        [side(0), side(1), side(2)]
    }

    pub fn level_texels(&self, level: u32) -> usize {
        let [width, height, depth] = self.level_size(level);
        width * height * depth
    }
}

/// An image that a driver has created.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Storage {
    pub id: u64,
    pub layout: Layout,
}

/// What a kernel can do through a handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Sample(Filter, AddressMode),
    /// To level 0.
    Store,
}

/// On the host, a level is exactly its texels, x fastest, with no gaps. Copies go after the work
/// of the default stream, and are complete when they return.
pub(crate) trait Images: Send + Sync {
    /// Gives the image's id, which no buffer contains as an address. Its texels hold any bytes.
    fn create_image(&self, layout: &Layout) -> Result<u64>;

    /// No queued work may use the image, and its handles must be destroyed.
    fn destroy_image(&self, image: &Storage) -> Result<()>;

    fn write_level(&self, image: &Storage, level: u32, texels: &[u8]) -> Result<()>;

    fn read_level(&self, image: &Storage, level: u32, texels: &mut [u8]) -> Result<()>;

    fn create_handle(&self, image: &Storage, access: Access) -> Result<u64>;

    /// No queued work may use the handle.
    fn destroy_handle(&self, handle: u64, access: Access) -> Result<()>;
}
