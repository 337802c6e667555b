//! Page-locked host memory, which a stream copies from and to while the host goes on.
#![allow(unsafe_code)]

use crate::device_buffer::allocate;
use crate::session::Use;
use crate::{Device, DeviceCopy, Result};
use std::any::type_name;
use std::fmt;
use std::ptr::NonNull;

/// An array of `T` on the host, for [`Stream::upload`](crate::Stream::upload) and
/// [`Stream::download`](crate::Stream::download). Reaching its elements, or dropping it, waits for
/// the copies that are in the way.
pub struct PinnedBuffer<T> {
    pub(crate) device: Device,
    pub(crate) start: NonNull<T>,
    len: usize,
}

// SAFETY: it owns its elements, as a `Box` does.
unsafe impl<T: Send> Send for PinnedBuffer<T> {}
// SAFETY: the same.
unsafe impl<T: Sync> Sync for PinnedBuffer<T> {}

impl Device {
    /// A new pinned buffer of `len` elements, with every byte zero.
    pub fn pinned<T: DeviceCopy>(&self, len: usize) -> Result<PinnedBuffer<T>> {
        let driver = &self.session().driver;
        let (_, host) = allocate::<T, _>(self, len, |bytes| driver.allocate_pinned(bytes))?;
        let start = host.and_then(|host| NonNull::new(host.cast()));
        let start = start.unwrap_or(NonNull::dangling());
        // SAFETY: the allocation has room for `len` elements, and is aligned for any.
        unsafe { start.write_bytes(0, len) };
        let device = self.clone();
        Ok(PinnedBuffer { device, start, len })
    }
}

impl<T> PinnedBuffer<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The elements, once downloads into them have finished. Like [`Device::sync`], it reports the
    /// failure of an earlier launch.
    pub fn as_slice(&self) -> Result<&[T]> {
        self.settle(false)?;
        // SAFETY: any bytes are a valid `T`, and a download needs `&mut self`.
        Ok(unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len) })
    }

    /// The same, once uploads from them have finished too.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        self.settle(true)?;
        // SAFETY: any bytes are a valid `T`, and any copy needs a borrow of `self`.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.len) })
    }

    fn settle(&self, writes: bool) -> Result<()> {
        let session = self.device.session();
        session.report(session.wait_for(self.used(writes)))
    }

    pub(crate) fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    pub(crate) fn used(&self, writes: bool) -> Use {
        Use::pinned(self.start.addr().get(), self.bytes(), writes)
    }
}

impl<T> Drop for PinnedBuffer<T> {
    fn drop(&mut self) {
        if !self.is_empty() {
            let (session, host) = (self.device.session(), self.start.as_ptr().cast());
            // SAFETY: this is the whole allocation, and `release` waits for its copies.
            let free = || unsafe { session.driver.free_pinned(host, self.bytes()) };
            session.release(self.used(true), free);
        }
    }
}

impl<T> fmt::Debug for PinnedBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PinnedBuffer")
            .field("element", &type_name::<T>())
            .field("len", &self.len)
            .field("device", &self.device)
            .finish()
    }
}
