//! CUDA's images: mipmapped arrays, read through texture objects and written through surface objects.

use super::Vendor;
use super::api::{call, table};
use super::cuda::Cuda;
use crate::driver::image::{Access, Channel, Images, Layout, Storage};
use crate::driver::{DEFAULT_STREAM, Driver};
use crate::{AddressMode, Filter, Result};
use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

const ARRAY_SURFACE_LDST: u32 = 2;
const MEMORY_HOST: u32 = 1;
const MEMORY_ARRAY: u32 = 3;
const RESOURCE_ARRAY: u32 = 0;
const RESOURCE_MIPMAPPED_ARRAY: u32 = 1;
const NORMALIZED_COORDINATES: u32 = 2;
const DISABLE_TRILINEAR_OPTIMIZATION: u32 = 32;

table!(Functions {
    create_array "cuMipmappedArrayCreate" (*mut u64, *const ArrayDescriptor, u32);
    destroy_array "cuMipmappedArrayDestroy" (u64);
    level "cuMipmappedArrayGetLevel" (*mut u64, u64, u32);
    copy "cuMemcpy3D_v2" (*const Copy3d);
    create_surface "cuSurfObjectCreate" (*mut u64, *const Resource);
    destroy_surface "cuSurfObjectDestroy" (u64);
    create_texture "cuTexObjectCreate" (*mut u64, *const Resource, *const Texture, *const c_void);
    destroy_texture "cuTexObjectDestroy" (u64);
});

/// `CUDA_ARRAY3D_DESCRIPTOR`.
#[repr(C)]
pub(super) struct ArrayDescriptor {
    size: [usize; 3],
    format: u32,
    channels: u32,
    flags: u32,
}

/// `CUDA_MEMCPY3D`.
#[repr(C)]
pub(super) struct Copy3d {
    from: End,
    to: End,
    /// The width is in bytes.
    size: [usize; 3],
}

#[derive(Default)]
#[repr(C)]
struct End {
    origin_and_level: [usize; 4],
    memory: u32,
    host: *const u8,
    device: u64,
    array: u64,
    reserved: usize,
    pitch: usize,
    rows: usize,
}

/// `CUDA_RESOURCE_DESC`, for either kind of array.
#[derive(Default)]
#[repr(C)]
pub(super) struct Resource {
    kind: u32,
    array: u64,
    rest_of_union: [u64; 15],
    flags: u32,
}

/// `CUDA_TEXTURE_DESC`.
#[derive(Default)]
#[repr(C)]
pub(super) struct Texture {
    address_modes: [u32; 3],
    filter: u32,
    flags: u32,
    max_anisotropy: u32,
    level_filter: u32,
    level_bias: f32,
    level_range: [f32; 2],
    border: [f32; 4],
    reserved: [u32; 12],
}

pub(super) struct Textures(pub Arc<Cuda>, pub Arc<dyn Driver>);

/// Binds the card, and calls one of [`Functions`].
macro_rules! bound {
    ($textures:ident.$function:ident($($argument:expr),*)) => {{
        let library = $textures.0.library;
        $textures.0.bind()?;
        call!(library.api, library.textures.$function, $($argument),*)
    }};
}

impl Images for Textures {
    fn create_image(&self, layout: &Layout) -> Result<u64> {
        // An axis that the array lacks has the size 0.
        let axis = |axis: u8| match axis < layout.dimensions {
            true => layout.size[usize::from(axis)] as usize,
            false => 0,
        };
        let descriptor = ArrayDescriptor {
            size: [axis(0), axis(1), axis(2)],
            format: match layout.channel {
                Channel::F32 => 0x20,
                Channel::F16 => 0x10,
                // `UNORM_INT8X1` and its kin: a formatted store to plain bytes would take integers.
                Channel::Unorm8 => 0xc0 + layout.channels.ilog2(),
            },
            channels: layout.channels.into(),
            flags: ARRAY_SURFACE_LDST,
        };
        let mut array = 0;
        // SAFETY: both pointers are to locals.
        unsafe { bound!(self.create_array(&mut array, &descriptor, layout.levels)) }?;
        Ok(array)
    }

    fn destroy_image(&self, image: &Storage) -> Result<()> {
        // SAFETY: the array is live, and no work uses it.
        unsafe { bound!(self.destroy_array(image.id)) }
    }

    fn write_level(&self, image: &Storage, level: u32, texels: &[u8]) -> Result<()> {
        let (to, from, size) = self.ends(image, level, texels.as_ptr(), texels.len())?;
        // SAFETY: `texels` has the size of the copy, and the driver has done with it on return.
        unsafe { bound!(self.copy(&Copy3d { from, to, size })) }?;
        self.1.wait(DEFAULT_STREAM)
    }

    fn read_level(&self, image: &Storage, level: u32, texels: &mut [u8]) -> Result<()> {
        let (from, to, size) = self.ends(image, level, texels.as_mut_ptr(), texels.len())?;
        // SAFETY: `texels` has the size of the copy, which is complete on return.
        unsafe { bound!(self.copy(&Copy3d { from, to, size })) }
    }

    fn create_handle(&self, image: &Storage, access: Access) -> Result<u64> {
        let mut handle = 0;
        let resource = |kind, array| Resource {
            kind,
            array,
            ..Resource::default()
        };
        match access {
            Access::Store => {
                let resource = resource(RESOURCE_ARRAY, self.level(image, 0)?);
                // SAFETY: both pointers are to locals, and the array is live.
                unsafe { bound!(self.create_surface(&mut handle, &resource)) }?;
            }
            Access::Sample(filter, mode) => {
                let resource = resource(RESOURCE_MIPMAPPED_ARRAY, image.id);
                let (texture, view) = (texture(filter, mode, &image.layout), ptr::null());
                // SAFETY: the pointers are to locals, the view is optional, and the array is live.
                unsafe { bound!(self.create_texture(&mut handle, &resource, &texture, view)) }?;
            }
        }
        Ok(handle)
    }

    fn destroy_handle(&self, handle: u64, access: Access) -> Result<()> {
        // SAFETY: the object is live and of that kind, and no work uses it.
        unsafe {
            match access {
                Access::Store => bound!(self.destroy_surface(handle)),
                Access::Sample(..) => bound!(self.destroy_texture(handle)),
            }
        }
    }
}

impl Textures {
    /// The array of one level, which belongs to the image.
    fn level(&self, image: &Storage, level: u32) -> Result<u64> {
        let mut found = 0;
        // SAFETY: the array is live, and the result goes to a local.
        unsafe { bound!(self.level(&mut found, image.id, level)) }?;
        Ok(found)
    }

    /// For a copy of a whole level: its array, the host's memory, and the size.
    fn ends(
        &self,
        image: &Storage,
        level: u32,
        host: *const u8,
        host_bytes: usize,
    ) -> Result<(End, End, [usize; 3])> {
        let [width, rows, depth] = image.layout.level_size(level);
        let pitch = width * image.layout.texel_bytes();
        assert_eq!(host_bytes, pitch * rows * depth);
        let array = End {
            memory: MEMORY_ARRAY,
            array: self.level(image, level)?,
            ..End::default()
        };
        let host = End {
            memory: MEMORY_HOST,
            host,
            pitch,
            rows,
            ..End::default()
        };
        Ok((array, host, [pitch, rows, depth]))
    }
}

fn texture(filter: Filter, mode: AddressMode, layout: &Layout) -> Texture {
    let filter = u32::from(filter == Filter::Linear);
    let code = |mode| match mode {
        AddressMode::Repeat => 0,
        AddressMode::Clamp => 1,
        AddressMode::Mirror => 2,
        AddressMode::Border => 3,
    };
    // A card samples a line on the edge of its one row, so a border across it would get half the weight.
    let along = |axis| match axis < layout.dimensions {
        true => code(mode),
        false => code(AddressMode::Clamp),
    };
    Texture {
        address_modes: [along(0), along(1), along(2)],
        filter,
        flags: NORMALIZED_COORDINATES | DISABLE_TRILINEAR_OPTIMIZATION,
        max_anisotropy: 1,
        level_filter: filter,
        level_range: [0.0, (layout.levels - 1) as f32],
        ..Texture::default()
    }
}
