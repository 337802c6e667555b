//! Queues of work that run beside each other, and events within them.
#![allow(unsafe_code)]

use crate::driver::{Owned, Transfer};
use crate::error::fail;
use crate::sealed::Sealed;
use crate::session::{Clock, Kept, Lane, Use};
use crate::{BufferArg, BufferArgMut, Device, PinnedBuffer, Result};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// Where a launch is queued: a [`Stream`], or a [`Device`] for its default stream. The trait is
/// sealed.
#[diagnostic::on_unimplemented(
    message = "a kernel is launched on a `&Device` or a `&Stream`, not on `&{Self}`"
)]
pub trait Queue: Sealed {
    #[doc(hidden)]
    fn place(&self) -> (&Device, Lane);
}

impl Sealed for Device {}
impl Queue for Device {
    #[inline]
    fn place(&self) -> (&Device, Lane) {
        (self, Lane::DEFAULT)
    }
}

impl Sealed for Stream {}
impl Queue for Stream {
    #[inline]
    fn place(&self) -> (&Device, Lane) {
        (&self.device, self.lane)
    }
}

impl<Q: Queue + ?Sized> Queue for &Q {
    fn place(&self) -> (&Device, Lane) {
        (**self).place()
    }
}

impl<Q: Queue + ?Sized> Queue for Arc<Q> {
    fn place(&self) -> (&Device, Lane) {
        (**self).place()
    }
}

/// A queue whose work runs in order, and beside that of other streams.
///
/// Work that uses memory which another stream's earlier work writes, or writes what that uses,
/// waits for it by itself. So results are those of running everything in the order of the calls.
/// Dropping a stream waits for its work.
///
/// ```
/// let device = isowave::Device::best()?;
/// let (first, second) = (device.stream()?, device.stream()?);
/// let (x, mut y) = (device.upload(&[1, 2, 3])?, device.zeros(3)?);
/// let mut host = device.pinned::<u32>(3)?;
/// first.copy(&x, &mut y)?;
/// let start = second.record()?;
/// second.download(&y, &mut host)?; // It follows the copy, with no event.
/// let elapsed = second.record()?.duration_since(&start)?;
/// assert_eq!(host.as_slice()?, [1, 2, 3]);
/// # Ok::<(), isowave::Error>(())
/// ```
pub struct Stream {
    device: Device,
    pub(crate) lane: Lane,
    #[cfg(feature = "cudarc")]
    pub(crate) wrapped: Option<Arc<cudarc::driver::CudaStream>>,
}

impl Device {
    /// A new stream.
    pub fn stream(&self) -> Result<Stream> {
        let stream = Owned::stream(&self.session().driver)?;
        Ok(self.adopt(Kept {
            raw: stream.raw,
            is_foreign: false,
            _owner: Box::new(stream),
        }))
    }

    /// The stream that launches on the device itself go to.
    pub fn default_stream(&self) -> Stream {
        Stream {
            device: self.clone(),
            lane: Lane::DEFAULT,
            #[cfg(feature = "cudarc")]
            wrapped: None,
        }
    }

    pub(crate) fn adopt(&self, kept: Kept) -> Stream {
        let mut stream = self.default_stream();
        stream.lane = self.session().lock().order.add(kept);
        stream
    }
}

impl Stream {
    /// The device that runs the stream.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Waits for the stream's work so far. Like [`Device::sync`], it reports a failed launch.
    pub fn sync(&self) -> Result<()> {
        self.device.session().sync(self.lane)
    }

    /// Queues a copy between two buffers or views of one length, on the stream's device.
    pub fn copy<T>(&self, from: &impl BufferArg<T>, to: &mut impl BufferArgMut<T>) -> Result<()> {
        let (from, to) = (from.region(), to.region_mut());
        from.check_on(&self.device, format_args!("the source"))?;
        to.check_on(&self.device, format_args!("the destination"))?;
        let transfer = Transfer::OnDevice {
            from: from.address,
            to: to.address,
        };
        self.transfer::<T>(transfer, [from.bytes, to.bytes], [from.used, to.used])
    }

    /// Queues a copy to the device, and returns at once.
    pub fn upload<T>(&self, from: &PinnedBuffer<T>, to: &mut impl BufferArgMut<T>) -> Result<()> {
        let to = to.region_mut();
        self.check_pinned(from)?;
        to.check_on(&self.device, format_args!("the destination"))?;
        let transfer = Transfer::ToDevice {
            from: from.start.as_ptr().cast(),
            to: to.address,
        };
        let uses = [from.used(false), to.used];
        self.transfer::<T>(transfer, [from.bytes(), to.bytes], uses)
    }

    /// Queues a copy to the host, and returns at once.
    pub fn download<T>(&self, from: &impl BufferArg<T>, to: &mut PinnedBuffer<T>) -> Result<()> {
        let from = from.region();
        from.check_on(&self.device, format_args!("the source"))?;
        self.check_pinned(to)?;
        let transfer = Transfer::ToHost {
            from: from.address,
            to: to.start.as_ptr().cast(),
        };
        let uses = [from.used, to.used(true)];
        self.transfer::<T>(transfer, [from.bytes, to.bytes()], uses)
    }

    /// A graph cannot hold a pinned buffer, since it could run while the host borrows the elements.
    fn check_pinned<T>(&self, pinned: &PinnedBuffer<T>) -> Result<()> {
        (self.device).check_owns(&pinned.device, format_args!("the pinned buffer"))?;
        self.device.session().lock().order.check_running(self.lane)
    }

    fn transfer<T>(&self, transfer: Transfer, bytes: [usize; 2], uses: [Use; 2]) -> Result<()> {
        if bytes[0] != bytes[1] {
            let (from, to) = (bytes[0] / size_of::<T>(), bytes[1] / size_of::<T>());
            fail!(
                Length,
                "the source has {from} elements, but the destination has {to}"
            );
        }
        let session = self.device.session();
        session.submit(self.lane, &uses, |stream| match bytes[0] {
            0 => Ok(()),
            // SAFETY: both ends have that size, and nothing reaches or frees them until their
            // uses have finished.
            bytes => unsafe { session.driver.copy(stream, transfer, bytes) },
        })
    }

    /// An event that is reached when the stream's work so far has finished.
    pub fn record(&self) -> Result<Event> {
        let session = self.device.session();
        let event = Owned::event(&session.driver, true)?;
        let (stream, clock) = session.lock().order.end_of(self.lane)?;
        session.driver.record(event.raw, stream.raw)?;
        Ok(Event {
            event,
            clock,
            device: self.device.clone(),
        })
    }

    /// Holds the stream's later work back until `event` is reached. The host does not wait.
    pub fn wait(&self, event: &Event) -> Result<()> {
        (self.device).check_owns(&event.device, format_args!("the event"))?;
        let session = self.device.session();
        let order = &mut session.lock().order;
        let (stream, _) = order.end_of(self.lane)?;
        session.driver.follow(stream.raw, event.event.raw)?;
        order.has_followed(self.lane, &event.clock);
        Ok(())
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.lane == Lane::DEFAULT {
            return;
        }
        let session = self.device.session();
        // A stream that only captured has no work.
        let end = session.lock().order.end_of(self.lane).ok();
        match session.wait(end.as_slice()) {
            Ok(()) => session.lock().order.remove(self.lane),
            // Its work may still be running, so it stays in the way of others.
            Err(error) => session.lock().kernels.keep(error),
        }
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Stream");
        fields.field("device", &self.device).finish_non_exhaustive()
    }
}

/// A point in a stream's work, from [`Stream::record`].
pub struct Event {
    event: Owned,
    clock: Clock,
    device: Device,
}

impl Event {
    /// Waits until the event is reached. Like [`Device::sync`], it reports a failed launch.
    pub fn sync(&self) -> Result<()> {
        let session = self.device.session();
        let waited = session.driver.wait_for_event(self.event.raw);
        session.report(waited.map(|()| session.lock().order.reached(&self.clock)))
    }

    /// Whether the event has been reached. It does not wait.
    pub fn is_reached(&self) -> Result<bool> {
        self.device.session().driver.is_reached(self.event.raw)
    }

    /// Waits for both events, and gives the time on the device from `earlier` to this one, or zero
    /// if this one came first.
    pub fn duration_since(&self, earlier: &Event) -> Result<Duration> {
        (self.device).check_owns(&earlier.device, format_args!("the earlier event"))?;
        self.sync()?;
        earlier.sync()?;
        (self.device.session().driver).elapsed(earlier.event.raw, self.event.raw)
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Event");
        fields.field("device", &self.device).finish_non_exhaustive()
    }
}
