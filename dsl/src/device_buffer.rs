//! Typed device memory.
//!
//! Elements may have padding, so host memory is only ever handed on as a raw pointer.
#![allow(unsafe_code)]

use crate::driver::{DEFAULT_STREAM, Transfer};
use crate::error::fail;
use crate::session::{Lane, Use};
use crate::{Device, DeviceCopy, Error, ErrorKind, Result};
use bytemuck::Pod;
use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

/// Every driver aligns its allocations to at least this, so a cast need not check.
pub(crate) const ALIGNMENT: usize = 256;

/// An array of `T` in a device's memory. Dropping it waits for the launches that may use it.
///
/// ```
/// use isowave::{Align16, Device};
///
/// let mut y = Device::best()?.zeros::<f32>(8)?;
/// y.slice_mut(6..)?.copy_from(&[1.0, 2.0])?;
/// let fours = y.cast::<Align16<[f32; 4]>>()?.to_vec()?;
/// assert_eq!(fours[1].0, [0.0, 0.0, 1.0, 2.0]);
/// # Ok::<(), isowave::Error>(())
/// ```
#[repr(transparent)]
pub struct DeviceBuffer<T> {
    memory: Memory,
    element: PhantomData<T>,
}

/// An allocation, without its element type.
struct Memory {
    device: Device,
    address: u64,
    bytes: usize,
}

impl Drop for Memory {
    fn drop(&mut self) {
        if self.bytes != 0 {
            let (session, freed) = (
                self.device.session(),
                Use::new(self.address, self.bytes, true),
            );
            session.release(freed, || session.driver.free(self.address));
        }
    }
}

/// The size of a buffer's element, which is also where unfit types are refused.
pub(crate) const fn element_size<T>() -> usize {
    const {
        assert!(
            size_of::<T>() != 0,
            "a buffer's elements cannot be zero-sized"
        );
        assert!(
            align_of::<T>() <= ALIGNMENT,
            "a buffer's elements can be aligned to at most 256 bytes"
        );
        size_of::<T>()
    }
}

/// The bytes that `len` elements take, and what `allocate` makes of a size other than zero.
pub(crate) fn allocate<T, A>(
    device: &Device,
    len: usize,
    allocate: impl FnOnce(usize) -> Result<A>,
) -> Result<(usize, Option<A>)> {
    let allocated = match len.checked_mul(element_size::<T>()) {
        Some(0) => Ok((0, None)),
        Some(bytes) if bytes <= isize::MAX as usize => allocate(bytes).map(|at| (bytes, Some(at))),
        _ => Err(Error::new(
            ErrorKind::OutOfMemory,
            "that is more than the address space",
        )),
    };
    allocated.map_err(|error| {
        let element = type_name::<T>();
        error.context(format_args!(
            "cannot allocate {len} elements of `{element}` on {device}"
        ))
    })
}

/// How many `T` make up exactly `bytes`.
fn whole_elements<T>(bytes: usize) -> Result<usize> {
    let size = element_size::<T>();
    if !bytes.is_multiple_of(size) {
        fail!(
            Length,
            "cannot cast {bytes} bytes to `{}`, whose size is {size}",
            type_name::<T>()
        );
    }
    Ok(bytes / size)
}

impl Device {
    /// Copies `data` into a new buffer.
    pub fn upload<T: DeviceCopy>(&self, data: &[T]) -> Result<DeviceBuffer<T>> {
        let mut buffer = self.allocate(data.len())?;
        buffer.copy_from(data)?;
        Ok(buffer)
    }

    /// Copies the bytes of any [`Pod`] values into a new buffer of `T`.
    pub fn upload_pod<T: DeviceCopy>(&self, data: &[impl Pod]) -> Result<DeviceBuffer<T>> {
        self.upload(bytemuck::cast_slice::<_, u8>(data))?
            .into_cast()
    }

    /// A new buffer of `len` elements, with every byte zero.
    pub fn zeros<T: DeviceCopy>(&self, len: usize) -> Result<DeviceBuffer<T>> {
        let mut buffer = self.allocate(len)?;
        // An emulator's new memory is zero already, and costs nothing until it is touched.
        if !self.is_emulator() {
            buffer.fill_zero()?;
        }
        Ok(buffer)
    }

    fn allocate<T>(&self, len: usize) -> Result<DeviceBuffer<T>> {
        let driver = &self.session().driver;
        let (bytes, address) = allocate::<T, _>(self, len, |bytes| driver.allocate(bytes))?;
        // As with an empty slice, the address of no bytes is aligned and never used.
        let address = address.unwrap_or(ALIGNMENT as u64);
        Ok(DeviceBuffer {
            memory: Memory {
                device: self.clone(),
                address,
                bytes,
            },
            element: PhantomData,
        })
    }
}

impl<T: DeviceCopy> DeviceBuffer<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.memory.bytes / element_size::<T>()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.memory.bytes == 0
    }

    /// The device that holds the buffer.
    pub fn device(&self) -> &Device {
        &self.memory.device
    }

    /// Waits for the default stream and for whatever writes the buffer, and copies the elements
    /// out. Like [`Device::sync`], it reports the failure of an earlier launch.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        // SAFETY: any bytes are a valid `T`.
        unsafe { self.span().download() }
    }

    /// As [`to_vec`](Self::to_vec), with the bytes read as any [`Pod`] type.
    pub fn to_pod_vec<P: Pod>(&self) -> Result<Vec<P>> {
        // SAFETY: any bytes are a valid `P`.
        unsafe { self.span().download() }
    }

    /// As [`to_vec`](Self::to_vec), into a slice of the buffer's length.
    pub fn copy_to(&self, data: &mut [T]) -> Result<()> {
        self.span().copy_to(data)
    }

    /// Overwrites the buffer, after the launches so far, with a slice of its length.
    pub fn copy_from(&mut self, data: &[T]) -> Result<()> {
        self.span().copy_from(data)
    }

    /// Sets every byte to zero, after the launches so far.
    pub fn fill_zero(&mut self) -> Result<()> {
        self.span().fill_zero()
    }

    /// The same bytes as elements of `U`, such as `Align16<[f32; 4]>`. They must divide evenly.
    pub fn cast<U: DeviceCopy>(&self) -> Result<&DeviceBuffer<U>> {
        whole_elements::<U>(self.memory.bytes)?;
        // SAFETY: both types are transparent wrappers of `Memory`.
        Ok(unsafe { &*std::ptr::from_ref(self).cast() })
    }

    /// As [`cast`](Self::cast), for a buffer that a kernel writes.
    pub fn cast_mut<U: DeviceCopy>(&mut self) -> Result<&mut DeviceBuffer<U>> {
        whole_elements::<U>(self.memory.bytes)?;
        // SAFETY: both types are transparent wrappers of `Memory`. If the caller swaps in an
        // allocation that is not whole `T`s, `len` rounds down and `check_len` refuses copies.
        Ok(unsafe { &mut *std::ptr::from_mut(self).cast() })
    }

    /// As [`cast`](Self::cast), by value.
    pub fn into_cast<U: DeviceCopy>(self) -> Result<DeviceBuffer<U>> {
        whole_elements::<U>(self.memory.bytes)?;
        Ok(DeviceBuffer {
            memory: self.memory,
            element: PhantomData,
        })
    }

    #[inline]
    pub(crate) fn span(&self) -> Span<'_> {
        Span {
            device: &self.memory.device,
            address: self.memory.address,
            bytes: self.memory.bytes,
        }
    }
}

/// Part of an allocation. Whoever writes through it must have borrowed that part exclusively.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    pub device: &'a Device,
    pub address: u64,
    pub bytes: usize,
}

impl Span<'_> {
    fn used(self, writes: bool) -> Use {
        Use::new(self.address, self.bytes, writes)
    }

    pub fn copy_to<T: DeviceCopy>(self, data: &mut [T]) -> Result<()> {
        self.check_len::<T>(data.len())?;
        // SAFETY: `data` is as long as the span, and any bytes are a valid `T`.
        unsafe { self.read(data.as_mut_ptr().cast()) }
    }

    pub fn copy_from<T>(self, data: &[T]) -> Result<()> {
        self.check_len::<T>(data.len())?;
        let (from, to) = (data.as_ptr().cast(), self.address);
        // SAFETY: `data` is as long as the span.
        unsafe { self.transfer(Transfer::ToDevice { from, to }) }
    }

    pub fn fill_zero(self) -> Result<()> {
        let session = self.device.session();
        session.submit(Lane::DEFAULT, &[self.used(true)], |stream| {
            match self.bytes {
                0 => Ok(()),
                bytes => session.driver.zero(stream, self.address, bytes),
            }
        })
    }

    fn check_len<T>(self, len: usize) -> Result<()> {
        let elements = whole_elements::<T>(self.bytes)?;
        if len != elements {
            fail!(
                Length,
                "the buffer has {elements} elements, but the slice has {len}"
            );
        }
        Ok(())
    }

    /// # Safety
    /// Any bytes must be a valid `U`.
    pub unsafe fn download<U>(self) -> Result<Vec<U>> {
        let len = whole_elements::<U>(self.bytes)?;
        let mut data = Vec::<U>::new();
        if data.try_reserve_exact(len).is_err() {
            fail!(
                OutOfMemory,
                "cannot allocate {} bytes on the host",
                self.bytes
            );
        }
        // SAFETY: the vector has room for the buffer, and `read` fills all of it.
        unsafe {
            self.read(data.as_mut_ptr().cast())?;
            data.set_len(len);
        }
        Ok(data)
    }

    /// # Safety
    /// `to` must be valid for writing as many bytes as the span has.
    unsafe fn read(self, to: *mut u8) -> Result<()> {
        let from = self.address;
        // SAFETY: the caller's promise.
        unsafe { self.transfer(Transfer::ToHost { from, to }) }
    }

    /// # Safety
    /// The host's end must be valid for as many bytes as the span has.
    unsafe fn transfer(self, transfer: Transfer) -> Result<()> {
        let session = self.device.session();
        let to_host = matches!(transfer, Transfer::ToHost { .. });
        session.host_copy(self.used(!to_host), to_host, || match self.bytes {
            0 => Ok(()),
            // SAFETY: the caller's promise.
            bytes => unsafe { session.driver.copy_now(DEFAULT_STREAM, transfer, bytes) },
        })
    }
}

impl<T: DeviceCopy> fmt::Debug for DeviceBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceBuffer")
            .field("element", &type_name::<T>())
            .field("len", &self.len())
            .field("device", self.device())
            .finish()
    }
}
