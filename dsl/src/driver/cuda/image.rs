//! Images as mipmapped arrays, read through texture objects and written through surface objects.

use super::{Cuda, error};
use crate::driver::image::{Access, Channel, Images, Layout, Storage};
use crate::{AddressMode, Filter, Result};
use cudarc::driver::sys::{
    self, CUaddress_mode, CUarray_format as Format, CUfilter_mode, CUmemorytype, CUresourcetype,
};
use std::ffi::c_void;
use std::ptr;

impl Images for Cuda {
    fn create_image(&mut self, layout: &Layout) -> Result<u64> {
        self.bind()?;
        // An axis that the array lacks has the size 0.
        let axis = |axis: u8| match axis < layout.dimensions {
            true => layout.size[usize::from(axis)] as usize,
            false => 0,
        };
        let descriptor = sys::CUDA_ARRAY3D_DESCRIPTOR {
            Width: axis(0),
            Height: axis(1),
            Depth: axis(2),
            Format: match (layout.channel, layout.channels) {
                (Channel::F32, _) => Format::CU_AD_FORMAT_FLOAT,
                (Channel::F16, _) => Format::CU_AD_FORMAT_HALF,
                // A formatted store to plain bytes would take integers, not floats.
                (Channel::Unorm8, 1) => Format::CU_AD_FORMAT_UNORM_INT8X1,
                (Channel::Unorm8, 2) => Format::CU_AD_FORMAT_UNORM_INT8X2,
                (Channel::Unorm8, _) => Format::CU_AD_FORMAT_UNORM_INT8X4,
            },
            NumChannels: layout.channels.into(),
            Flags: sys::CUDA_ARRAY3D_SURFACE_LDST,
        };
        let mut array = ptr::null_mut();
        // SAFETY: both pointers are to locals.
        unsafe {
            call!(cuMipmappedArrayCreate(
                &mut array,
                &descriptor,
                layout.levels
            ))
        }?;
        Ok(array.expose_provenance() as u64)
    }

    fn destroy_image(&mut self, image: &Storage) -> Result<()> {
        self.bind()?;
        // SAFETY: the array is live, and the device is idle.
        unsafe { call!(cuMipmappedArrayDestroy(array(image))) }
    }

    fn write_level(&mut self, image: &Storage, level: u32, texels: &[u8]) -> Result<()> {
        let copy = sys::CUDA_MEMCPY3D {
            srcMemoryType: CUmemorytype::CU_MEMORYTYPE_HOST,
            srcHost: texels.as_ptr().cast(),
            dstArray: self.level(image, level)?,
            ..whole_level(&image.layout, level, texels.len())
        };
        // SAFETY: `texels` has the size of the copy, and the driver has done with it on return.
        unsafe { call!(cuMemcpy3D_v2(&copy)) }
    }

    fn read_level(&mut self, image: &Storage, level: u32, texels: &mut [u8]) -> Result<()> {
        let len = texels.len();
        let copy = sys::CUDA_MEMCPY3D {
            srcArray: self.level(image, level)?,
            dstMemoryType: CUmemorytype::CU_MEMORYTYPE_HOST,
            dstHost: texels.as_mut_ptr().cast(),
            ..whole_level(&image.layout, level, len)
        };
        // SAFETY: `texels` has the size of the copy, which is complete on return.
        unsafe { call!(cuMemcpy3D_v2(&copy)) }
    }

    fn create_handle(&mut self, image: &Storage, access: Access) -> Result<u64> {
        self.bind()?;
        let mut handle = 0;
        // SAFETY: all zeros is a valid descriptor, and the driver requires it of unused fields.
        let mut resource: sys::CUDA_RESOURCE_DESC = unsafe { std::mem::zeroed() };
        match access {
            Access::Store => {
                resource.resType = CUresourcetype::CU_RESOURCE_TYPE_ARRAY;
                resource.res.array.hArray = self.level(image, 0)?;
                // SAFETY: both pointers are to locals, and the array is live.
                unsafe { call!(cuSurfObjectCreate(&mut handle, &resource)) }?;
            }
            Access::Sample(filter, mode) => {
                resource.resType = CUresourcetype::CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
                resource.res.mipmap.hMipmappedArray = array(image);
                let texture = texture(filter, mode, image.layout.levels);
                // SAFETY: the pointers are to locals, the view is optional, and the array is live.
                unsafe {
                    call!(cuTexObjectCreate(
                        &mut handle,
                        &resource,
                        &texture,
                        ptr::null()
                    ))
                }?;
            }
        }
        Ok(handle)
    }

    fn destroy_handle(&mut self, handle: u64, access: Access) -> Result<()> {
        self.bind()?;
        // SAFETY: the object is live and of that kind, and the device is idle.
        unsafe {
            match access {
                Access::Store => call!(cuSurfObjectDestroy(handle)),
                Access::Sample(..) => call!(cuTexObjectDestroy(handle)),
            }
        }
    }
}

impl Cuda {
    /// The array of one level, which belongs to the image.
    fn level(&self, image: &Storage, level: u32) -> Result<sys::CUarray> {
        self.bind()?;
        let mut found = ptr::null_mut();
        // SAFETY: the array is live, and the result goes to a local.
        unsafe { call!(cuMipmappedArrayGetLevel(&mut found, array(image), level)) }?;
        Ok(found)
    }
}

fn array(image: &Storage) -> sys::CUmipmappedArray {
    ptr::with_exposed_provenance_mut(image.id as usize)
}

/// A copy of a level between two arrays, of which the caller replaces one by `host_bytes` of memory.
fn whole_level(layout: &Layout, level: u32, host_bytes: usize) -> sys::CUDA_MEMCPY3D {
    let [width, height, depth] = layout.level_size(level);
    let row = width * layout.texel_bytes();
    assert_eq!(host_bytes, row * height * depth);
    let none = ptr::null_mut::<c_void>();
    sys::CUDA_MEMCPY3D {
        srcXInBytes: 0,
        srcY: 0,
        srcZ: 0,
        srcLOD: 0,
        srcMemoryType: CUmemorytype::CU_MEMORYTYPE_ARRAY,
        srcHost: none,
        srcDevice: 0,
        srcArray: none.cast(),
        reserved0: none,
        srcPitch: row,
        srcHeight: height,
        dstXInBytes: 0,
        dstY: 0,
        dstZ: 0,
        dstLOD: 0,
        dstMemoryType: CUmemorytype::CU_MEMORYTYPE_ARRAY,
        dstHost: none,
        dstDevice: 0,
        dstArray: none.cast(),
        reserved1: none,
        dstPitch: row,
        dstHeight: height,
        WidthInBytes: row,
        Height: height,
        Depth: depth,
    }
}

fn texture(filter: Filter, mode: AddressMode, levels: u32) -> sys::CUDA_TEXTURE_DESC {
    let filter = match filter {
        Filter::Nearest => CUfilter_mode::CU_TR_FILTER_MODE_POINT,
        Filter::Linear => CUfilter_mode::CU_TR_FILTER_MODE_LINEAR,
    };
    let mode = match mode {
        AddressMode::Clamp => CUaddress_mode::CU_TR_ADDRESS_MODE_CLAMP,
        AddressMode::Repeat => CUaddress_mode::CU_TR_ADDRESS_MODE_WRAP,
        AddressMode::Mirror => CUaddress_mode::CU_TR_ADDRESS_MODE_MIRROR,
        AddressMode::Border => CUaddress_mode::CU_TR_ADDRESS_MODE_BORDER,
    };
    sys::CUDA_TEXTURE_DESC {
        addressMode: [mode; 3],
        filterMode: filter,
        flags: sys::CU_TRSF_NORMALIZED_COORDINATES | sys::CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION,
        maxAnisotropy: 1,
        mipmapFilterMode: filter,
        mipmapLevelBias: 0.0,
        minMipmapLevelClamp: 0.0,
        maxMipmapLevelClamp: (levels - 1) as f32,
        borderColor: [0.0; 4],
        reserved: [0; 12],
    }
}
