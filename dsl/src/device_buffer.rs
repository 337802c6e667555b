//! Typed device memory.
//!
//! Elements may have padding, so host memory is only ever handed on as a raw pointer.
#![allow(unsafe_code)]

use crate::error::fail;
use crate::sealed::Sealed;
use crate::{Device, DeviceCopy, Error, ErrorKind, Result};
use bytemuck::Pod;
use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

/// Every driver aligns its allocations to at least this, so a cast need not check.
pub(crate) const ALIGNMENT: usize = 256;

/// An array of `T` in a device's memory. Dropping it waits for the launches that may use it.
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
            self.device.session().free(self.address);
        }
    }
}

/// The size of a buffer's element, which is also where unfit types are refused.
const fn element_size<T>() -> usize {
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
        buffer.fill_zero()?;
        Ok(buffer)
    }

    fn allocate<T>(&self, len: usize) -> Result<DeviceBuffer<T>> {
        let address_and_bytes = match len.checked_mul(element_size::<T>()) {
            // As with an empty slice, the address is aligned and never used.
            Some(0) => Ok((ALIGNMENT as u64, 0)),
            Some(bytes) if bytes <= isize::MAX as usize => {
                let address = self.session().driver.allocate(bytes);
                address.map(|address| (address, bytes))
            }
            _ => Err(Error::new(
                ErrorKind::OutOfMemory,
                "that is more than the address space",
            )),
        };
        let (address, bytes) = address_and_bytes.map_err(|error| {
            let element = type_name::<T>();
            error.context(format_args!(
                "cannot allocate {len} elements of `{element}` on {self}"
            ))
        })?;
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

    /// Waits for the device and copies the elements out. Like [`Device::sync`], it reports the
    /// failure of any earlier launch.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        // SAFETY: any bytes are a valid `T`.
        unsafe { self.download() }
    }

    /// As [`to_vec`](Self::to_vec), with the bytes read as any [`Pod`] type.
    pub fn to_pod_vec<P: Pod>(&self) -> Result<Vec<P>> {
        // SAFETY: any bytes are a valid `P`.
        unsafe { self.download() }
    }

    /// As [`to_vec`](Self::to_vec), into a slice of the buffer's length.
    pub fn copy_to(&self, data: &mut [T]) -> Result<()> {
        self.check_len(data.len())?;
        // SAFETY: `data` is as long as the buffer, and any bytes are a valid `T`.
        unsafe { self.read(data.as_mut_ptr().cast()) }
    }

    /// Overwrites the buffer, after the launches so far, with a slice of its length.
    pub fn copy_from(&mut self, data: &[T]) -> Result<()> {
        self.check_len(data.len())?;
        if self.is_empty() {
            return Ok(());
        }
        let Memory { address, bytes, .. } = self.memory;
        let driver = &mut self.device().session().driver;
        // SAFETY: `data` and the allocation both have `bytes` bytes.
        unsafe { driver.write(address, data.as_ptr().cast(), bytes) }
    }

    /// Sets every byte to zero, after the launches so far.
    pub fn fill_zero(&mut self) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        let Memory { address, bytes, .. } = self.memory;
        self.device().session().zero(address, bytes)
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

    fn check_len(&self, len: usize) -> Result<()> {
        if len != whole_elements::<T>(self.memory.bytes)? {
            fail!(
                Length,
                "the buffer has {} elements, but the slice has {len}",
                self.len()
            );
        }
        Ok(())
    }

    /// # Safety
    /// Any bytes must be a valid `U`.
    unsafe fn download<U>(&self) -> Result<Vec<U>> {
        let len = whole_elements::<U>(self.memory.bytes)?;
        let mut data = Vec::<U>::new();
        if data.try_reserve_exact(len).is_err() {
            fail!(
                OutOfMemory,
                "cannot allocate {} bytes on the host",
                self.memory.bytes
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
    /// `host` must be valid for writing as many bytes as the buffer has.
    unsafe fn read(&self, host: *mut u8) -> Result<()> {
        let Memory { address, bytes, .. } = self.memory;
        let mut session = self.device().session();
        session.sync()?;
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: the caller's promise.
        unsafe { session.driver.read(address, host, bytes) }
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

/// Where a buffer argument lies.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    pub(crate) device: &'a Device,
    pub(crate) address: u64,
    pub(crate) bytes: usize,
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
pub trait BufferArgMut<T>: BufferArg<T> {}

impl<T> Sealed for DeviceBuffer<T> {}
impl<T: DeviceCopy> BufferArgMut<T> for DeviceBuffer<T> {}
impl<T: DeviceCopy> BufferArg<T> for DeviceBuffer<T> {
    fn region(&self) -> Region<'_> {
        Region {
            device: &self.memory.device,
            address: self.memory.address,
            bytes: self.memory.bytes,
        }
    }
}

impl<T, B: BufferArg<T> + ?Sized> BufferArg<T> for &B {
    fn region(&self) -> Region<'_> {
        (**self).region()
    }
}

impl<T, B: BufferArgMut<T> + ?Sized> BufferArgMut<T> for &mut B {}
impl<T, B: BufferArg<T> + ?Sized> BufferArg<T> for &mut B {
    fn region(&self) -> Region<'_> {
        (**self).region()
    }
}

impl<T, B: BufferArg<T> + ?Sized> BufferArg<T> for std::sync::Arc<B> {
    fn region(&self) -> Region<'_> {
        (**self).region()
    }
}
