//! Shares memory and streams with cudarc, and so with cuBLAS, NCCL and candle, without a copy.
//!
//! cudarc orders the uses of a slice by events, on the stream that it was made for. So a launch
//! borrows the slice for that stream, and then goes between that stream's earlier and later work.
#![allow(unsafe_code)]

use crate::argument::{Owner, Region};
use crate::device_buffer::element_size;
use crate::driver::Raw;
use crate::error::fail;
use crate::sealed::Sealed;
use crate::session::{Kept, Use};
use crate::{BufferArg, BufferArgMut, Device, DeviceCopy, Result, Stream};
use cudarc::driver::{
    CudaEvent, CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice,
    SyncOnDrop,
};
use std::fmt;
use std::sync::Arc;

/// `CU_STREAM_PER_THREAD`, which is another stream on each thread.
const PER_THREAD: Raw = Raw(2);

fn raw(stream: &CudaStream) -> Raw {
    Raw(stream.cu_stream().expose_provenance())
}

pub(crate) fn check_context(
    stream: &CudaStream,
    device: &Device,
    what: fmt::Arguments<'_>,
) -> Result<()> {
    let context = Raw(stream.context().cu_ctx().addr());
    if device.session().driver.cuda_context() != Some(context) {
        fail!(
            WrongDevice,
            "{what} belongs to a context of cuda:{}, which is not the one of {device}",
            stream.context().ordinal()
        );
    }
    Ok(())
}

/// The event by which cudarc knows of a slice's readers, for one who reads it again and again.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Readers<'a>(Option<(&'a CudaEvent, &'a CudaStream)>);

impl<'a> Readers<'a> {
    pub fn of(region: &Region<'a>) -> Self {
        match region.guard {
            Some(SyncOnDrop::Record(event)) => Self(event),
            _ => Self(None),
        }
    }

    pub fn guard(self) -> Option<SyncOnDrop<'a>> {
        Some(SyncOnDrop::Record(self.0))
    }
}

fn region<'a>(
    stream: &'a CudaStream,
    (address, guard): (u64, SyncOnDrop<'a>),
    bytes: usize,
    writes: bool,
) -> Region<'a> {
    let mut used = Use::new(address, bytes, writes);
    used.foreign = Some(raw(stream));
    Region {
        owner: Owner::Cudarc(stream),
        address,
        bytes,
        used,
        behind: &[],
        guard: Some(guard),
    }
}

macro_rules! theirs {
    (mut $slice:ty) => {
        theirs!($slice);
        impl<T: DeviceCopy> BufferArgMut<T> for $slice {
            fn region_mut(&mut self) -> Region<'_> {
                let bytes = self.len() * element_size::<T>();
                // SAFETY: the slice keeps its stream alive, in an `Arc`, and stays borrowed.
                let stream = unsafe { &*Arc::as_ptr(DeviceSlice::stream(self)) };
                region(stream, self.device_ptr_mut(stream), bytes, true)
            }
        }
    };
    ($slice:ty) => {
        impl<T> Sealed for $slice {}
        impl<T: DeviceCopy> BufferArg<T> for $slice {
            fn region(&self) -> Region<'_> {
                let (stream, bytes) = (DeviceSlice::stream(self), self.len() * element_size::<T>());
                region(stream, self.device_ptr(stream), bytes, false)
            }
        }
    };
}

theirs!(mut CudaSlice<T>);
theirs!(mut CudaViewMut<'_, T>);
theirs!(CudaView<'_, T>);

impl Device {
    /// One of cudarc's streams as one of ours, so that launches run in order with cudarc's work.
    /// It must belong to this card's primary context, as those of `CudaContext::new` do.
    pub fn wrap_stream(&self, stream: &Arc<CudaStream>) -> Result<Stream> {
        check_context(stream, self, format_args!("the stream"))?;
        if raw(stream) == PER_THREAD {
            fail!(
                Driver,
                "the per-thread stream cannot be wrapped, since a `Stream` is the same on all"
            );
        }
        let mut ours = self.adopt(Kept {
            raw: raw(stream),
            is_foreign: true,
            _owner: Box::new(stream.clone()),
        });
        ours.wrapped = Some(stream.clone());
        Ok(ours)
    }
}

impl Stream {
    /// Shows a buffer to cudarc for as long as `work` runs. What `work` queues comes after the
    /// buffer's earlier uses and before its later ones. The stream must come from
    /// [`Device::wrap_stream`].
    ///
    /// The loan ends with `work`, so work that is queued later, as at the end of an NCCL group, must
    /// go to this stream, and be there before the buffer or the stream is used or dropped.
    pub fn lend<T: DeviceCopy, R>(
        &self,
        buffer: &impl BufferArg<T>,
        work: impl FnOnce(CudaView<'_, T>) -> R,
    ) -> Result<R> {
        let mut loan = Loan::new(self, buffer.region())?;
        Ok(work(loan.slice().as_view()))
    }

    /// As [`lend`](Self::lend), for work that writes the buffer.
    pub fn lend_mut<T: DeviceCopy, R>(
        &self,
        buffer: &mut impl BufferArgMut<T>,
        work: impl FnOnce(CudaViewMut<'_, T>) -> R,
    ) -> Result<R> {
        let mut loan = Loan::new(self, buffer.region_mut())?;
        Ok(work(loan.slice().as_view_mut()))
    }
}

/// Memory that cudarc takes for its own until this is dropped.
struct Loan<'a, T> {
    stream: &'a Stream,
    region: Region<'a>,
    slice: Option<CudaSlice<T>>,
}

impl<'a, T> Loan<'a, T> {
    fn new(stream: &'a Stream, region: Region<'a>) -> Result<Self> {
        let Some(theirs) = &stream.wrapped else {
            fail!(Driver, "only a stream from `wrap_stream` can lend");
        };
        region.check_on(stream.device(), format_args!("the buffer"))?;
        {
            let order = &mut stream.device().session().lock().order;
            order.submit(stream.lane, &[&[region.used]], |_| Ok(()))?;
            order.loans.push(region.used);
        }
        let (address, len) = (region.address, region.bytes / element_size::<T>());
        let mut loan = Self {
            stream,
            region,
            slice: None,
        };
        // SAFETY: the memory holds that many elements and is borrowed, and `drop` leaks the slice.
        loan.slice = Some(unsafe { theirs.upgrade_device_ptr(address, len) });
        // cudarc's other streams are to wait for what this one has so far.
        drop(loan.slice().device_ptr_mut(theirs));
        Ok(loan)
    }

    fn slice(&mut self) -> &mut CudaSlice<T> {
        self.slice.as_mut().expect("the loan has begun")
    }
}

impl<T> Drop for Loan<'_, T> {
    fn drop(&mut self) {
        // Leaking makes the slice's own stream follow its uses on others.
        self.slice.take().map(CudaSlice::leak);
        let (session, used) = (self.stream.device().session(), self.region.used);
        let mut state = session.lock();
        if let Some(position) = state.order.loans.iter().position(|loan| *loan == used) {
            state.order.loans.swap_remove(position);
        }
        // It counts as in use even if its stream refuses more work.
        let noted = state.order.note(self.stream.lane, &[&[used]]);
        let linked = state.order.submit(self.stream.lane, &[&[used]], |_| Ok(()));
        if let Err(error) = noted.and(linked) {
            state.kernels.keep(error);
        }
    }
}
