//! A context's mipmapped arrays, and its texture and surface objects.
//!
//! Descriptors are read through cudarc's bindings. Only whole levels can be copied.

use crate::code::*;
use crate::driver::{Handle, new_handle};
use cudarc::driver::sys::{
    self, CUaddress_mode, CUarray_format as Format, CUfilter_mode, CUmemorytype, CUresourcetype,
};
use isowave_emu::Memory;
use isowave_emu::image::{Channel, Filter, Image, Sampler, Wrap};
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Arrays {
    mipmaps: BTreeMap<Handle, Mipmap>,
    /// Each texture or surface object, and which it is.
    objects: BTreeMap<u64, Object>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Object {
    Texture,
    Surface,
}

struct Mipmap {
    image: Image,
    levels: Vec<Handle>,
    writable: bool,
}

impl Arrays {
    pub fn count(&self) -> usize {
        self.mipmaps.len() + self.objects.len()
    }

    pub fn create(
        &mut self,
        memory: &Memory,
        descriptor: &sys::CUDA_ARRAY3D_DESCRIPTOR,
        levels: u32,
    ) -> Result<Handle> {
        let (channel, channels) = match (descriptor.Format, descriptor.NumChannels) {
            (Format::CU_AD_FORMAT_FLOAT, n @ (1 | 2 | 4)) => (Channel::F32, n),
            (Format::CU_AD_FORMAT_HALF, n @ (1 | 2 | 4)) => (Channel::F16, n),
            (Format::CU_AD_FORMAT_UNORM_INT8X1, n @ 1)
            | (Format::CU_AD_FORMAT_UNORM_INT8X2, n @ 2)
            | (Format::CU_AD_FORMAT_UNORM_INT8X4, n @ 4) => (Channel::Unorm8, n),
            _ => return Err(INVALID_VALUE),
        };
        let size = [descriptor.Width, descriptor.Height, descriptor.Depth];
        let dimensions = match size {
            [1..=32_768, 0, 0] => 1,
            [1..=32_768, 1..=32_768, 0] => 2,
            [1..=16_384, 1..=16_384, 1..=16_384] => 3,
            _ => return Err(INVALID_VALUE),
        };
        require(descriptor.Flags & !sys::CUDA_ARRAY3D_SURFACE_LDST == 0)?;
        let size = size.map(|side| side.max(1) as u32);
        let mut image = Image {
            address: 0,
            size,
            dimensions,
            levels: levels.clamp(1, size.into_iter().fold(1, u32::max).ilog2() + 1),
            channel,
            channels,
        };
        image.address = (memory.allocate(image.bytes() as usize)).map_err(|_| OUT_OF_MEMORY)?;
        let mipmap = Mipmap {
            image,
            levels: (0..image.levels).map(|_| new_handle()).collect(),
            writable: descriptor.Flags != 0,
        };
        let handle = new_handle();
        self.mipmaps.insert(handle, mipmap);
        Ok(handle)
    }

    pub fn destroy(&mut self, memory: &Memory, handle: Handle) -> Result {
        let mipmap = self.mipmaps.remove(&handle).ok_or(INVALID_HANDLE)?;
        memory.free(mipmap.image.address).map_err(|_| INVALID_VALUE)
    }

    pub fn level(&self, handle: Handle, level: u32) -> Result<Handle> {
        let mipmap = self.mipmaps.get(&handle).ok_or(INVALID_HANDLE)?;
        let found = mipmap.levels.get(level as usize);
        found.copied().ok_or(INVALID_VALUE)
    }

    /// The level that `array` names, as an image of its own, and the mipmap that holds it.
    fn find_level(&self, array: sys::CUarray) -> Result<(Image, &Mipmap)> {
        let found = self.mipmaps.values().find_map(|mipmap| {
            let level = mipmap.levels.iter().position(|&l| l == array.addr())? as u32;
            let image = Image {
                address: mipmap.image.address + mipmap.image.level_offset(level),
                size: mipmap.image.level_size(level),
                levels: 1,
                ..mipmap.image
            };
            Some((image, mipmap))
        });
        found.ok_or(INVALID_HANDLE)
    }

    /// # Safety
    /// The copy's host pointer must be valid for all of it.
    pub unsafe fn copy(&self, memory: &Memory, copy: &sys::CUDA_MEMCPY3D) -> Result {
        use CUmemorytype::{CU_MEMORYTYPE_ARRAY as Array, CU_MEMORYTYPE_HOST as Host};
        let (array, host, pitch, rows) = match (copy.srcMemoryType, copy.dstMemoryType) {
            (Host, Array) => (copy.dstArray, copy.srcHost, copy.srcPitch, copy.srcHeight),
            (Array, Host) => (
                copy.srcArray,
                copy.dstHost.cast_const(),
                copy.dstPitch,
                copy.dstHeight,
            ),
            _ => return Err(NOT_SUPPORTED),
        };
        let (image, _) = self.find_level(array)?;
        let [width, height, depth] = image.size.map(|side| side as usize);
        let row = width * image.texel_bytes();
        let source = [copy.srcXInBytes, copy.srcY, copy.srcZ, copy.srcLOD];
        let target = [copy.dstXInBytes, copy.dstY, copy.dstZ, copy.dstLOD];
        require(!host.is_null() && source == [0; 4] && target == [0; 4])?;
        require([copy.WidthInBytes, copy.Height, copy.Depth] == [row, height, depth])?;
        require((pitch, rows) == (row, height))?;
        let len = image.bytes() as usize;
        // SAFETY: the caller's promise.
        let copied = unsafe {
            match copy.srcMemoryType {
                Host => memory.write(image.address, std::slice::from_raw_parts(host.cast(), len)),
                _ => memory.read(
                    image.address,
                    std::slice::from_raw_parts_mut(copy.dstHost.cast(), len),
                ),
            }
        };
        copied.map_err(|_| INVALID_VALUE)
    }

    pub fn create_texture(
        &mut self,
        memory: &Memory,
        resource: &sys::CUDA_RESOURCE_DESC,
        texture: &sys::CUDA_TEXTURE_DESC,
    ) -> Result<u64> {
        require(resource.resType == CUresourcetype::CU_RESOURCE_TYPE_MIPMAPPED_ARRAY)?;
        // A mipmap needs normalised coordinates, and without the other flag its blend is inexact.
        let flags =
            sys::CU_TRSF_NORMALIZED_COORDINATES | sys::CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION;
        require(resource.flags == 0 && texture.flags == flags && texture.reserved == [0; 12])?;
        require(texture.mipmapLevelBias == 0.0 && texture.minMipmapLevelClamp == 0.0)?;
        // SAFETY: the resource's type says that this member is set.
        let handle = unsafe { resource.res.mipmap.hMipmappedArray }.addr();
        let image = self.mipmaps.get(&handle).ok_or(INVALID_HANDLE)?.image;
        // A card would blend in the border of an axis that the array lacks.
        let lacking = &texture.addressMode[image.dimensions as usize..];
        require(!lacking.contains(&CUaddress_mode::CU_TR_ADDRESS_MODE_BORDER))?;
        let filter = |mode| match mode {
            CUfilter_mode::CU_TR_FILTER_MODE_POINT => Filter::Nearest,
            CUfilter_mode::CU_TR_FILTER_MODE_LINEAR => Filter::Linear,
        };
        let sampler = Sampler {
            filter: filter(texture.filterMode),
            mip_filter: filter(texture.mipmapFilterMode),
            wrap: texture.addressMode.map(|mode| match mode {
                CUaddress_mode::CU_TR_ADDRESS_MODE_WRAP => Wrap::Repeat,
                CUaddress_mode::CU_TR_ADDRESS_MODE_CLAMP => Wrap::Clamp,
                CUaddress_mode::CU_TR_ADDRESS_MODE_MIRROR => Wrap::Mirror,
                CUaddress_mode::CU_TR_ADDRESS_MODE_BORDER => Wrap::Border,
            }),
            border: texture.borderColor,
            max_lod: texture.maxMipmapLevelClamp,
        };
        let object = (memory.create_texture(image, sampler)).map_err(|_| INVALID_VALUE)?;
        self.objects.insert(object, Object::Texture);
        Ok(object)
    }

    pub fn create_surface(
        &mut self,
        memory: &Memory,
        resource: &sys::CUDA_RESOURCE_DESC,
    ) -> Result<u64> {
        require(resource.resType == CUresourcetype::CU_RESOURCE_TYPE_ARRAY && resource.flags == 0)?;
        // SAFETY: the resource's type says that this member is set.
        let (image, mipmap) = self.find_level(unsafe { resource.res.array.hArray })?;
        require(mipmap.writable)?;
        let object = memory.create_surface(image).map_err(|_| INVALID_VALUE)?;
        self.objects.insert(object, Object::Surface);
        Ok(object)
    }

    pub fn destroy_object(&mut self, memory: &Memory, object: u64, kind: Object) -> Result {
        require(self.objects.get(&object) == Some(&kind))?;
        self.objects.remove(&object);
        memory.destroy_handle(object).map_err(|_| INVALID_VALUE)
    }
}
