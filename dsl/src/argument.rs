//! What a launch or a copy accepts as a buffer.

use crate::device_buffer::Span;
use crate::sealed::Sealed;
use crate::session::Use;
use crate::{BufferView, BufferViewMut, Device, DeviceBuffer, DeviceCopy, Result};
use std::fmt;

/// Where a buffer argument lies, and how it is used.
pub struct Region<'a> {
    pub(crate) owner: Owner<'a>,
    pub(crate) address: u64,
    pub(crate) bytes: usize,
    pub(crate) used: Use,
    /// What a kernel can reach through the buffer's contents.
    pub(crate) behind: &'a [Use],
    /// Tells cudarc of the use, when that has been queued.
    #[cfg(feature = "cudarc")]
    pub(crate) guard: Option<cudarc::driver::SyncOnDrop<'a>>,
}

pub(crate) enum Owner<'a> {
    Device(&'a Device),
    #[cfg(feature = "cudarc")]
    Cudarc(&'a cudarc::driver::CudaStream),
}

impl<'a> Region<'a> {
    #[inline]
    fn of(span: Span<'a>, writes: bool) -> Self {
        Self {
            owner: Owner::Device(span.device),
            address: span.address,
            bytes: span.bytes,
            used: Use::new(span.address, span.bytes, writes),
            behind: &[],
            #[cfg(feature = "cudarc")]
            guard: None,
        }
    }

    /// Refuses `what`, which lies here, unless that is on `device`.
    #[inline]
    pub(crate) fn check_on(&self, device: &Device, what: fmt::Arguments<'_>) -> Result<()> {
        match &self.owner {
            Owner::Device(owner) => device.check_owns(owner, what),
            #[cfg(feature = "cudarc")]
            Owner::Cudarc(stream) => crate::interop::check_context(stream, device, what),
        }
    }
}

/// Device memory that a kernel can take as `&[T]` or `&T`. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "the kernel takes a buffer of `{T}` here, not `{Self}`",
    note = "`device.upload(&data)` and `device.zeros(len)` make a `DeviceBuffer`"
)]
pub trait BufferArg<T>: Sealed {
    #[doc(hidden)]
    fn region(&self) -> Region<'_>;
}

/// Device memory that a kernel can take as `&mut [T]`, `&mut T` or atomics. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "the kernel takes a writable buffer of `{T}` here, not `{Self}`",
    note = "`device.upload(&data)` and `device.zeros(len)` make a `DeviceBuffer`"
)]
pub trait BufferArgMut<T>: BufferArg<T> {
    #[doc(hidden)]
    fn region_mut(&mut self) -> Region<'_>;
}

macro_rules! ours {
    (mut $buffer:ty) => {
        ours!($buffer);
        impl<T: DeviceCopy> BufferArgMut<T> for $buffer {
            #[inline]
            fn region_mut(&mut self) -> Region<'_> {
                Region::of(self.span(), true)
            }
        }
    };
    ($buffer:ty) => {
        impl<T> Sealed for $buffer {}
        impl<T: DeviceCopy> BufferArg<T> for $buffer {
            #[inline]
            fn region(&self) -> Region<'_> {
                Region::of(self.span(), false)
            }
        }
    };
}

ours!(mut DeviceBuffer<T>);
ours!(mut BufferViewMut<'_, T>);
ours!(BufferView<'_, T>);

macro_rules! pointers {
    ($($pointer:ty),+) => {$(
        impl<T, B: BufferArg<T> + ?Sized> BufferArg<T> for $pointer {
            fn region(&self) -> Region<'_> {
                (**self).region()
            }
        }
    )+};
}

pointers!(&B, &mut B, std::sync::Arc<B>);

impl<T, B: BufferArgMut<T> + ?Sized> BufferArgMut<T> for &mut B {
    fn region_mut(&mut self) -> Region<'_> {
        (**self).region_mut()
    }
}
