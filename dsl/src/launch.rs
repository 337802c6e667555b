//! The checks that stand between a typed launcher and the driver.
//!
//! Nothing here allocates unless it fails: the driver gets pointers into the caller's arguments.
#![allow(unsafe_code)]

use crate::argument::Region;
use crate::copy::ByValue;
use crate::driver::Launch;
use crate::error::fail;
use crate::gpu::sampler::Handle;
use crate::grid::divide;
use crate::kernel::{Param, ParamKind};
use crate::session::{Form, Lane, State, Use};
use crate::{BufferArg, BufferArgMut, Device, Extent, Grid, Kernel, Queue, Result};
use crate::{ImageArg, SamplerRef};
use std::ffi::c_void;
use std::marker::PhantomData;
use std::{ptr, slice};

const SHARED_ALIGNMENT: usize = 16;
/// What a buffer descriptor's count of records can hold. It is the limit on every target.
const MAX_DESCRIBED_BYTES: usize = u32::MAX as usize - 15;

/// The size of a `#[shared]` slice parameter, chosen at launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shared {
    len: usize,
}

impl Shared {
    /// Gives each block `len` elements. Their values are unspecified until the block writes them.
    pub const fn len(len: usize) -> Self {
        Self { len }
    }
}

/// The argument for one [`Param`].
pub struct Arg<'a>(Argument<'a>);

enum Argument<'a> {
    Value(*const c_void, PhantomData<&'a ()>),
    Buffer { region: Region<'a>, len: u64 },
    Image(&'a Device, Handle, Use),
    Shared { len: usize, pieces: [u32; 2] },
}

impl<'a> Arg<'a> {
    /// For [`ParamKind::Value`].
    #[inline]
    pub fn value<T: ByValue>(value: &'a T) -> Self {
        Self(Argument::Value(ptr::from_ref(value).cast(), PhantomData))
    }

    /// For [`ParamKind::Slice`] and [`ParamKind::Reference`]. A reference needs a buffer of
    /// exactly the referent's size.
    #[inline]
    pub fn buffer<T>(buffer: &'a impl BufferArg<T>) -> Self {
        let region = buffer.region();
        Self(Argument::Buffer { region, len: 0 })
    }

    /// The same, for a buffer that the kernel can write.
    #[inline]
    pub fn buffer_mut<T>(buffer: &'a mut impl BufferArgMut<T>) -> Self {
        let region = buffer.region_mut();
        Self(Argument::Buffer { region, len: 0 })
    }

    /// For a sampler, which is a [`ParamKind::Value`].
    #[inline]
    pub fn sampler<S>(sampler: &'a SamplerRef<'_, S>) -> Self {
        Self(Argument::Image(
            sampler.device,
            sampler.handle,
            sampler.image,
        ))
    }

    /// For a writable image, which is a [`ParamKind::Value`].
    #[inline]
    pub fn image<I>(image: &'a (impl ImageArg<I> + ?Sized)) -> Self {
        let image = image.writable();
        Self(Argument::Image(image.device, image.handle, image.image))
    }

    /// For [`ParamKind::SharedSlice`].
    #[inline]
    pub fn shared(Shared { len }: Shared) -> Self {
        let pieces = [0; 2];
        Self(Argument::Shared { len, pieces })
    }

    #[inline]
    fn uses(&self) -> [&[Use]; 2] {
        match &self.0 {
            Argument::Buffer { region, .. } => [slice::from_ref(&region.used), region.behind],
            Argument::Image(_, _, used) => [slice::from_ref(used), &[]],
            Argument::Value(..) | Argument::Shared { .. } => [&[], &[]],
        }
    }
}

/// Launches `kernel`, with one argument for each of its parameters.
///
/// # Safety
///
/// The descriptor must be true of the binaries, each argument must have its parameter's type, and
/// the buffers that the kernel writes must be borrowed exclusively. The kernel must stay within
/// its buffers.
#[inline]
pub unsafe fn launch<const N: usize>(
    kernel: &'static Kernel,
    queue: &(impl Queue + ?Sized),
    grid: Grid,
    mut args: [Arg<'_>; N],
) -> Result<()> {
    // An argument has at most two pieces. The status record and a coarse binary take one more each.
    let mut room = [[ptr::null_mut(); 4]; N];
    let mut status_only = [ptr::null_mut(); 2];
    let pieces = match N {
        0 => &mut status_only,
        _ => room.as_flattened_mut(),
    };
    let (device, lane) = queue.place();
    // SAFETY: the caller's promise.
    unsafe {
        launch_on(
            device,
            lane,
            kernel,
            &grid,
            &mut args,
            pieces,
            &mut [[&[][..]; 2]; N],
        )
    }
}

/// # Safety
/// As for [`launch`]. `pieces` has room for two for each argument, and two more, and `uses` for one.
unsafe fn launch_on<'a>(
    device: &Device,
    lane: Lane,
    kernel: &'static Kernel,
    grid: &Grid,
    args: &'a mut [Arg<'_>],
    pieces: &mut [*mut c_void],
    uses: &mut [[&'a [Use]; 2]],
) -> Result<()> {
    let refused = |error: crate::Error| {
        error.context(format_args!(
            "cannot launch `{}` on {device}",
            kernel.name()
        ))
    };
    let Some(mut launch) = prepare(device, kernel, grid, args, pieces).map_err(refused)? else {
        return Ok(());
    };
    for (uses, arg) in uses.iter_mut().zip(&*args) {
        *uses = arg.uses();
    }
    let session = device.session();
    let mut state = session.lock();
    let State {
        order,
        kernels,
        captured,
    } = &mut *state;
    let index = (kernels.load(kernel, device.properties())).map_err(refused)?;
    let (loaded, large) = (&mut kernels.loaded[index], kernels.large);
    check_shared(device, loaded.static_shared, launch.dynamic_shared as usize).map_err(refused)?;
    let form = match kernels.ignores_proofs {
        true => Form::Ordinary,
        // SAFETY: a precondition reads only within the kernel's parameters.
        false => loaded
            .forms
            .choose(launch.shape, large, |input| unsafe { launch.read(input) }),
    };
    let (mut status, mut blocks) = (loaded.status_address(), launch.shape.blocks[0]);
    let mut last = launch.pieces.len() - 2;
    if let Form::Coarse(each) = form {
        launch.shape.blocks[0] = blocks.div_ceil(each);
        launch.pieces[last] = (&raw mut blocks).cast();
        last += 1;
    }
    launch.pieces[last] = (&raw mut status).cast();
    launch.pieces = &mut launch.pieces[..=last];
    let function = (loaded.forms.function(&*session.driver, form)).map_err(refused)?;
    let queued = order.submit(lane, uses.as_flattened(), |stream| {
        // SAFETY: the pieces point into `args`, which the caller vouches for and `prepare`
        // checked, and no other stream is using their memory.
        unsafe { session.driver.launch(stream, function, launch) }
    });
    let mut waits = false;
    match captured.iter_mut().find(|capture| capture.0 == lane) {
        Some((_, launched)) => launched.push(index),
        None => {
            kernels.launched(index, order.now());
            // That keeps printed lines in the order of their launches, and is free on an emulator.
            waits = device.is_emulator() || !kernel.0.prints.is_empty();
        }
    }
    drop(state);
    let finished = if waits { session.sync(lane) } else { Ok(()) };
    match queued {
        Ok(()) => finished,
        Err(error) => Err(error.after(finished, format_args!("launching `{}`", kernel.name()))),
    }
}

impl Device {
    /// How many blocks of `kernel` one multiprocessor runs at once, by the driver's reckoning, if
    /// each has `threads` threads and `#[shared]` slices of `shared_bytes` in all.
    pub fn occupancy(
        &self,
        kernel: &'static Kernel,
        threads: impl Extent,
        shared_bytes: usize,
    ) -> Result<usize> {
        let shape = Grid::new(1, threads).resolve(kernel.0.block, 1)?;
        let threads = shape.expect("it has a block").threads.iter().product();
        let kernels = &mut self.session().lock().kernels;
        let index = kernels.load(kernel, self.properties())?;
        let (driver, loaded) = (&*self.session().driver, &mut kernels.loaded[index]);
        check_shared(self, loaded.static_shared, shared_bytes)?;
        driver.occupancy(
            loaded.forms.function(driver, Form::Ordinary)?,
            threads,
            shared_bytes as u32,
        )
    }
}

/// Checks a launch and points `pieces` at its arguments, leaving the last two for the
/// runtime's own. An empty grid gives `None`.
#[inline]
fn prepare<'a>(
    device: &Device,
    kernel: &Kernel,
    grid: &Grid,
    args: &mut [Arg<'_>],
    pieces: &'a mut [*mut c_void],
) -> Result<Option<Launch<'a>>> {
    let descriptor = kernel.descriptor();
    assert_eq!(args.len(), descriptor.params.len());
    for &position in descriptor.buffers {
        if let Arg(Argument::Buffer { region, .. }) = &args[position]
            && region.bytes > MAX_DESCRIBED_BYTES
        {
            fail!(
                Length,
                "the buffer for `{}` has {} bytes, and a `#[buffer]` parameter can have at most \
                 {MAX_DESCRIBED_BYTES}; pass a part of it, or remove the attribute",
                descriptor.params[position].name,
                region.bytes
            );
        }
    }
    let mut count = 0;
    let mut push = |piece: *const c_void| {
        pieces[count] = piece.cast_mut();
        count += 1;
    };
    let mut dynamic_shared = 0usize;
    for (param, Arg(argument)) in descriptor.params.iter().zip(args) {
        match argument {
            Argument::Value(..) if param.size == 0 => {}
            Argument::Value(value, _) => push(*value),
            Argument::Buffer { region, len } => {
                check_buffer(device, param, region)?;
                push((&raw const region.address).cast());
                if param.kind == ParamKind::Slice {
                    *len = divide(region.bytes, param.size) as u64;
                    push(ptr::from_ref(len).cast());
                }
            }
            Argument::Image(owner, handle, _) => {
                device.check_owns(owner, format_args!("the image for `{}`", param.name))?;
                push(ptr::from_ref(handle).cast());
            }
            Argument::Shared { len, pieces } => {
                let offset = dynamic_shared
                    .checked_next_multiple_of(param.align.max(SHARED_ALIGNMENT))
                    .unwrap_or(usize::MAX);
                dynamic_shared = offset.saturating_add(len.saturating_mul(param.size));
                // What does not fit 32 bits is refused below.
                *pieces = [offset as u32, *len as u32];
                push((&raw const pieces[0]).cast());
                push((&raw const pieces[1]).cast());
            }
        }
    }

    if dynamic_shared > device.max_shared_bytes() {
        check_shared(device, descriptor.static_shared, dynamic_shared)?;
    }
    let wave = match descriptor.uses_waves {
        true => device.target().wave_size(),
        false => 1,
    };
    let Some(shape) = grid.resolve(descriptor.block, wave)? else {
        return Ok(None);
    };
    if descriptor.cluster > 1 && !shape.blocks[0].is_multiple_of(descriptor.cluster) {
        fail!(
            GridSize,
            "the kernel runs in clusters of {} blocks, but the grid has {} along x",
            descriptor.cluster,
            shape.blocks[0]
        );
    }
    Ok(Some(Launch {
        shape,
        dynamic_shared: dynamic_shared as u32,
        pieces: &mut pieces[..count + 2],
    }))
}

#[inline]
fn check_shared(device: &Device, fixed: u32, dynamic: usize) -> Result<()> {
    let fixed = (fixed as usize).next_multiple_of(SHARED_ALIGNMENT);
    let limit = device.max_shared_bytes();
    if fixed.saturating_add(dynamic) > limit {
        fail!(
            SharedMemory,
            "a block needs {fixed} bytes of static and {dynamic} of dynamic shared memory, and the \
             device's limit is {limit} in all"
        );
    }
    Ok(())
}

#[inline]
fn check_buffer(device: &Device, param: &Param, region: &Region<'_>) -> Result<()> {
    let Param { name, size, .. } = *param;
    region.check_on(device, format_args!("the buffer for `{name}`"))?;
    if param.kind == ParamKind::Reference && region.bytes != size {
        fail!(
            Length,
            "`{name}` refers to {size} bytes, but its buffer has {}",
            region.bytes
        );
    }
    Ok(())
}

/// [`launch`] for the launcher of a safe kernel. The `unsafe` block is in this crate's macro, so
/// that the launcher can be included in a crate that forbids unsafe code.
#[doc(hidden)]
#[macro_export]
macro_rules! __launch_checked {
    ($kernel:expr, $queue:expr, $grid:expr, $args:expr $(,)?) => {{
        let (kernel, queue, grid, args) = ($kernel, $queue, $grid, $args);
        // SAFETY: the compiler made the binaries, the descriptor and the launcher from one source.
        unsafe { $crate::__private::launch(kernel, queue, grid, args) }
    }};
}
