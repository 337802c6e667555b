//! Images on a device, and the samplers through which kernels read them.
//!
//! An image owns all of its handles. A sampler only borrows it, so no launch can both read and
//! write one image.

use isowave_lean::*;

use crate::argument::Region;
use crate::driver::image::{Access, Channel, Layout, Storage};
use crate::error::fail;
use crate::gpu::sampler::Handle;
use crate::sealed::Sealed;
use crate::session::Use;
use crate::{BufferArg, Device, DeviceBuffer, Dim3, Extent, Result};
use bytemuck::Pod;
use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

/// The longest side of an image of one, two and three dimensions, on every device.
const MAX_SIDE: [usize; 3] = [16_384, 16_384, 2048];
const NEAREST: Access = Access::Sample(Filter::Nearest, AddressMode::Clamp);

/// How a sampler reads between the centres of texels, and between levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// The texel that holds the point, in the nearest level.
    Nearest,
    /// A blend of the texels around the point, with weights in steps of 1/256.
    Linear,
}

/// What a sampler reads outside the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AddressMode {
    /// The nearest texel of the edge.
    Clamp,
    /// The image again.
    Repeat,
    /// The image again, reflected in each edge.
    Mirror,
    /// Zero in every channel.
    Border,
}

/// A texel as the host holds it: one `f32`, `u8` or `half::f16`, or an array of two or four.
/// The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a format of texel",
    note = "use `f32`, `u8` or `half::f16`, or an array of two or four of them; pad RGB to RGBA"
)]
pub trait Texel: Pod + Sealed {
    /// The texel in a kernel: `f32`, `[f32; 2]` or `[f32; 4]`. A `u8` stands for 0 to 1.
    type Value: crate::Channels;
    #[doc(hidden)]
    const FORMAT: (Channel, u8);
}

macro_rules! texels {
    ($number:ty, $channel:ident) => {
        texels!($number => f32, $channel 1);
        texels!([$number; 2] => [f32; 2], $channel 2);
        texels!([$number; 4] => [f32; 4], $channel 4);
    };
    ($texel:ty => $value:ty, $channel:ident $channels:literal) => {
        impl Sealed for $texel {}
        impl Texel for $texel {
            type Value = $value;
            const FORMAT: (Channel, u8) = (Channel::$channel, $channels);
        }
    };
}

texels!(f32, F32);
texels!(u8, Unorm8);
#[cfg(feature = "half")]
texels!(half::f16, F16);

/// Texels of format `P` on a device, with the size `E`. Dropping it waits for the launches
/// that may use it.
pub struct Image<P, E> {
    resources: Resources,
    size: E,
    writable: Handle,
    format: PhantomData<P>,
}

/// An image with one dimension.
pub type Image1D<P> = Image<P, usize>;
/// An image with two dimensions.
pub type Image2D<P> = Image<P, (usize, usize)>;
/// An image with three dimensions.
pub type Image3D<P> = Image<P, (usize, usize, usize)>;

struct Resources {
    device: Device,
    storage: Storage,
    handles: Mutex<Vec<(Access, u64)>>,
}

impl Resources {
    fn handle(&self, access: Access) -> Result<Handle> {
        let mut handles = self.handles.lock().unwrap_or_else(PoisonError::into_inner);
        let mut get = |access| -> Result<u64> {
            if let Some(known) = handles.iter().find(|known| known.0 == access) {
                return Ok(known.1);
            }
            let handle = self.device.images().create_handle(&self.storage, access)?;
            handles.push((access, handle));
            Ok(handle)
        };
        Ok(Handle {
            main: get(access)?,
            nearest: get(NEAREST)?,
            size: self.storage.layout.size,
            levels: self.storage.layout.levels,
        })
    }
}

impl Drop for Resources {
    fn drop(&mut self) {
        let handles = self.handles.get_mut();
        let handles = handles.unwrap_or_else(PoisonError::into_inner);
        let (images, freed) = (self.device.images(), Use::image(self.storage.id, true));
        self.device.session().release(freed, || {
            for &(access, handle) in &*handles {
                images.destroy_handle(handle, access)?;
            }
            images.destroy_image(&self.storage)
        });
    }
}

fn layout<P: Texel, E: Extent>(size: E, levels: usize) -> Result<Layout> {
    let (axes, limit) = (size.axes(), MAX_SIDE[usize::from(E::DIMENSIONS) - 1]);
    if let Some(side) = axes.iter().find(|side| !(1..=limit).contains(side)) {
        fail!(
            ImageSize,
            "each side of the image must have 1 to {limit} texels, but one has {side}"
        );
    }
    let most = axes.each().gather(1, usize::max).ilog2() as usize + 1;
    if !(1..=most).contains(&levels) {
        fail!(
            ImageSize,
            "an image of this size has 1 to {most} levels, but {levels} were given"
        );
    }
    Ok(Layout {
        dimensions: E::DIMENSIONS,
        size: axes.map(|side| side as u32),
        levels: levels as u32,
        channel: P::FORMAT.0,
        channels: P::FORMAT.1,
    })
}

fn check_texels(layout: &Layout, level: u32, given: usize) -> Result<()> {
    let needed = layout.level_texels(level);
    if given != needed {
        fail!(
            ImageSize,
            "level {level} of the image has {needed} texels, but {given} were given"
        );
    }
    Ok(())
}

fn zeroed<P: Pod>(len: usize) -> Result<Vec<P>> {
    let mut texels = Vec::new();
    if texels.try_reserve_exact(len).is_err() {
        fail!(OutOfMemory, "cannot allocate {len} texels on the host");
    }
    texels.resize(len, P::zeroed());
    Ok(texels)
}

impl Device {
    /// Copies `texels`, x fastest, into a new image. `size` is a `usize` or a tuple of two or three.
    pub fn upload_image<P: Texel, E: Extent>(&self, size: E, texels: &[P]) -> Result<Image<P, E>> {
        self.upload_mipmap(size, &[texels])
    }

    /// As [`upload_image`](Self::upload_image), with the texels of each mip level. Each side of a
    /// level is half of the one before, rounded down, and at least 1.
    pub fn upload_mipmap<P: Texel, E: Extent>(
        &self,
        size: E,
        levels: &[impl AsRef<[P]>],
    ) -> Result<Image<P, E>> {
        let layout = layout::<P, E>(size, levels.len())?;
        let levels: Vec<&[P]> = levels.iter().map(AsRef::as_ref).collect();
        for (level, texels) in (0..).beside(&levels) {
            check_texels(&layout, level, texels.len())?;
        }
        let image = self.allocate_image(size, layout)?;
        for (level, texels) in (0..).beside(levels) {
            image.write(level, texels)?;
        }
        Ok(image)
    }

    /// A new image of one level, with every channel zero.
    pub fn zero_image<P: Texel, E: Extent>(&self, size: E) -> Result<Image<P, E>> {
        let layout = layout::<P, E>(size, 1)?;
        let image = self.allocate_image(size, layout)?;
        image.write(0, &zeroed(layout.level_texels(0))?)?;
        Ok(image)
    }

    fn allocate_image<P, E>(&self, size: E, layout: Layout) -> Result<Image<P, E>> {
        let id = self.images().create_image(&layout);
        let id = id.map_err(|error| {
            let size = Dim3::from_axes(layout.size);
            error.context(format_args!("cannot allocate an image of {size} on {self}"))
        })?;
        let resources = Resources {
            device: self.clone(),
            storage: Storage { id, layout },
            handles: Mutex::default(),
        };
        Ok(Image {
            writable: resources.handle(Access::Store)?,
            resources,
            size,
            format: PhantomData,
        })
    }

    /// Copies samplers to the device, for a parameter such as `&[Sampler2D<T>]`.
    pub fn upload_samplers<'a, S>(
        &self,
        samplers: &[SamplerRef<'a, S>],
    ) -> Result<SamplerBuffer<'a, S>> {
        let mut words = Vec::<u32>::new();
        for (index, SamplerRef { device, handle, .. }) in samplers.iter().enumerate() {
            self.check_owns(device, format_args!("sampler {index}"))?;
            words.extend_from_slice(&bytemuck::cast::<_, [u32; 4]>([
                handle.main,
                handle.nearest,
            ]));
            words.extend_from_slice(&handle.size);
            words.push(handle.levels);
        }
        Ok(SamplerBuffer {
            words: self.upload(&words)?,
            images: samplers.iter().map(|sampler| sampler.image).collect(),
            samplers: PhantomData,
        })
    }
}

impl<P: Texel, E: Extent> Image<P, E> {
    /// The size of level 0.
    pub fn size(&self) -> E {
        self.size
    }

    /// The number of mip levels.
    pub fn levels(&self) -> usize {
        self.resources.storage.layout.levels as usize
    }

    /// The device that holds the image.
    pub fn device(&self) -> &Device {
        &self.resources.device
    }

    /// The argument for a kernel's [`Sampler2D`](crate::Sampler2D), or its kin, of this image.
    /// Asking again for the same one is cheap.
    ///
    /// It borrows the image, which therefore cannot be written or dropped meanwhile:
    ///
    /// ```compile_fail,E0502
    /// # use isowave::prelude::*;
    /// # fn launch(_: isowave::SamplerRef<Sampler1D<f32>>, _: &mut isowave::Image1D<f32>) {}
    /// # fn f(mut image: isowave::Image1D<f32>) -> isowave::Result<()> {
    /// launch(image.sampler(Filter::Linear, AddressMode::Clamp)?, &mut image);
    /// # Ok(()) }
    /// ```
    pub fn sampler(
        &self,
        filter: Filter,
        mode: AddressMode,
    ) -> Result<SamplerRef<'_, E::Sampler<P::Value>>> {
        Ok(SamplerRef {
            device: self.device(),
            handle: self.resources.handle(Access::Sample(filter, mode))?,
            image: self.used(false),
            sampler: PhantomData,
        })
    }

    /// As [`DeviceBuffer::to_vec`], for level 0.
    pub fn to_vec(&self) -> Result<Vec<P>> {
        let storage = &self.resources.storage;
        let mut texels = zeroed(storage.layout.level_texels(0))?;
        let (device, bytes) = (self.device(), bytemuck::cast_slice_mut(&mut texels));
        let read = || device.images().read_level(storage, 0, bytes);
        device.session().host_copy(self.used(false), true, read)?;
        Ok(texels)
    }

    /// Overwrites level 0, after the launches so far.
    pub fn copy_from(&mut self, texels: &[P]) -> Result<()> {
        check_texels(&self.resources.storage.layout, 0, texels.len())?;
        self.write(0, texels)
    }

    fn write(&self, level: u32, texels: &[P]) -> Result<()> {
        let (device, bytes) = (self.device(), bytemuck::cast_slice(texels));
        let write = || (device.images()).write_level(&self.resources.storage, level, bytes);
        device.session().host_copy(self.used(true), false, write)
    }

    fn used(&self, writes: bool) -> Use {
        Use::image(self.resources.storage.id, writes)
    }
}

impl<P: Texel, E: Extent> fmt::Debug for Image<P, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Image")
            .field("texel", &type_name::<P>())
            .field("size", &&self.size.axes()[..E::DIMENSIONS.into()])
            .field("levels", &self.levels())
            .field("device", self.device())
            .finish()
    }
}

/// An image that a kernel can take as `I`, an [`ImageMut2D`](crate::ImageMut2D) or its kin. The
/// trait is sealed.
#[diagnostic::on_unimplemented(
    message = "the kernel takes an image that it can write as `{I}` here, not `{Self}`",
    note = "the dimensions and the number of channels must agree"
)]
pub trait ImageArg<I>: Sealed {
    #[doc(hidden)]
    fn writable(&self) -> SamplerRef<'_, ()>;
}

impl<P, E> Sealed for Image<P, E> {}
impl<P: Texel, E: Extent> ImageArg<E::ImageMut<P::Value>> for Image<P, E> {
    fn writable(&self) -> SamplerRef<'_, ()> {
        SamplerRef {
            device: self.device(),
            handle: self.writable,
            image: self.used(true),
            sampler: PhantomData,
        }
    }
}

/// The host's side of the sampler `S`, from [`Image::sampler`]. It borrows its image.
#[derive(Clone, Copy, Debug)]
pub struct SamplerRef<'a, S> {
    pub(crate) device: &'a Device,
    pub(crate) handle: Handle,
    pub(crate) image: Use,
    sampler: PhantomData<S>,
}

/// Samplers in device memory, from [`Device::upload_samplers`]. It borrows their images.
#[derive(Debug)]
pub struct SamplerBuffer<'a, S> {
    words: DeviceBuffer<u32>,
    images: Vec<Use>,
    samplers: PhantomData<SamplerRef<'a, S>>,
}

impl<S> Sealed for SamplerBuffer<'_, S> {}
impl<S> BufferArg<S> for SamplerBuffer<'_, S> {
    fn region(&self) -> Region<'_> {
        Region {
            behind: &self.images,
            ..self.words.region()
        }
    }
}
