//! A device's global memory: buffers at 64-bit addresses, with unmapped gaps between them.
//!
//! Addresses are never reused, so a use after free is a wild access. A buffer starts just below a
//! multiple of 4 GiB, so that address arithmetic that drops a carry goes wild too.

use crate::buffer::Buffer;
use crate::image::{Image, Sampler};
use crate::{Error, ErrorKind, Result};
use isowave_lean::*;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Addresses from here to 2^47 are left to an emulator: module data, arguments, windows.
pub const IMAGE_BASE: u64 = 0x7000_0000_0000;

const ALIGNMENT: u64 = 256;
const FIRST_ADDRESS: u64 = 1 << 36;
/// From here on buffers lie closer together, so that addresses outlast any program.
const DENSE_ADDRESSES: u64 = 1 << 45;
const GAP: u64 = 4096;

/// The global memory of one emulated device. Threads may share it.
#[derive(Debug)]
pub struct Memory {
    capacity: u64,
    heap: Mutex<Heap>,
}

#[derive(Debug)]
struct Heap {
    view: View,
    used: u64,
    end: u64,
    last_handle: u64,
}

impl Memory {
    /// A memory that holds up to `capacity` bytes, taken from the host as they are allocated.
    pub fn new(capacity: u64) -> Self {
        let heap = Mutex::new(Heap {
            view: View::default(),
            used: 0,
            end: FIRST_ADDRESS,
            last_handle: 0,
        });
        Self { capacity, heap }
    }

    /// The most bytes that can be allocated at once.
    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    /// The bytes now allocated.
    pub fn used(&self) -> u64 {
        self.heap().used
    }

    /// Allocates `size` zeroed bytes, aligned to 256, and returns their address.
    pub fn allocate(&self, size: usize) -> Result<u64> {
        let mut heap = self.heap();
        let base = if heap.end < DENSE_ADDRESSES {
            (heap.end + GAP).next_multiple_of(1 << 32) + (1 << 32) - ALIGNMENT
        } else {
            (heap.end + GAP).next_multiple_of(ALIGNMENT)
        };
        let free = (self.capacity - heap.used).min(IMAGE_BASE.saturating_sub(base + GAP));
        if size as u64 > free || base >= IMAGE_BASE {
            let capacity = self.capacity;
            let message = format!("cannot allocate {size} bytes: {free} of {capacity} are free");
            return Err(Error::new(ErrorKind::OutOfMemory, message));
        }
        heap.view.map(Arc::new(Buffer::filled(base, size, 0)?));
        heap.used += size as u64;
        heap.end = base + size as u64;
        Ok(base)
    }

    /// Frees the allocation that starts at `address`.
    pub fn free(&self, address: u64) -> Result<()> {
        let mut heap = self.heap();
        let Ok(index) = heap
            .view
            .buffers
            .binary_search_by_key(&address, |b| b.base())
        else {
            let message = format!("no allocation starts at {address:#x}");
            return Err(Error::new(ErrorKind::WildAddress, message));
        };
        let buffer = Arc::make_mut(&mut heap.view.buffers).remove(index);
        heap.used -= buffer.size() as u64;
        Ok(())
    }

    /// Copies from one allocation to the host.
    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        if !bytes.is_empty() {
            let view = self.view();
            let (buffer, offset) = view.locate(address, bytes.len(), false)?;
            buffer.read(offset, bytes);
        }
        Ok(())
    }

    /// Copies from the host into one allocation.
    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<()> {
        if !bytes.is_empty() {
            let view = self.view();
            let (buffer, offset) = view.locate(address, bytes.len(), true)?;
            buffer.write(offset, bytes);
        }
        Ok(())
    }

    /// Makes the handle through which PTX samples an image.
    #[doc(hidden)]
    pub fn create_texture(&self, image: Image, sampler: Sampler) -> Result<u64> {
        self.create_handle(image, Some(sampler))
    }

    /// Makes the handle through which PTX writes to an image.
    #[doc(hidden)]
    pub fn create_surface(&self, image: Image) -> Result<u64> {
        self.create_handle(image, None)
    }

    fn create_handle(&self, image: Image, sampler: Option<Sampler>) -> Result<u64> {
        image.check()?;
        let heap = &mut *self.heap();
        heap.view
            .locate(image.address, image.bytes() as usize, false)?;
        heap.last_handle += 1;
        Arc::make_mut(&mut heap.view.images).insert(heap.last_handle, (image, sampler));
        Ok(heap.last_handle)
    }

    /// Ends a texture or surface, but not its allocation.
    #[doc(hidden)]
    pub fn destroy_handle(&self, handle: u64) -> Result<()> {
        let view = &mut self.heap().view;
        view.image(handle)?;
        Arc::make_mut(&mut view.images).remove(&handle);
        Ok(())
    }

    pub(crate) fn view(&self) -> View {
        self.heap().view.clone()
    }

    fn heap(&self) -> MutexGuard<'_, Heap> {
        self.heap.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The buffers that one launch sees, sorted by address. Using it takes no lock.
#[derive(Clone, Debug, Default)]
pub struct View {
    buffers: Arc<Vec<Arc<Buffer>>>,
    /// Textures, which have a sampler, and surfaces, by handle.
    images: Arc<Map<u64, (Image, Option<Sampler>)>>,
}

impl View {
    /// Adds a buffer to this view alone. An emulator's own lie at or above [`IMAGE_BASE`].
    pub fn map(&mut self, buffer: Arc<Buffer>) {
        let index = self.buffers.partition_point(|b| b.base() < buffer.base());
        Arc::make_mut(&mut self.buffers).insert(index, buffer);
    }

    /// The only buffer that could hold `address`. Look it up once for a wave, then check each
    /// lane with [`Buffer::offset`].
    #[inline]
    pub fn nearest(&self, address: u64) -> Option<&Buffer> {
        // Branches that the host predicts beat a binary search's chain of dependent loads.
        let buffers = self.buffers.as_slice();
        let mut after = buffers.len();
        if after > 16 {
            after = buffers.partition_point(|b| b.base() <= address);
        }
        while after > 0 && buffers[after - 1].base() > address {
            after -= 1;
        }
        Some(&buffers[after.checked_sub(1)?])
    }

    /// The buffer and byte offset of an access of any alignment, or the error that describes it.
    #[inline]
    pub fn locate(&self, address: u64, size: usize, write: bool) -> Result<(&Buffer, usize)> {
        self.nearest(address)
            .filter(|buffer| buffer.is_writable() || !write)
            .and_then(|buffer| Some((buffer, buffer.offset(address, size)?)))
            .ok_or_else(|| self.wild(address, size, write))
    }

    pub(crate) fn image(&self, handle: u64) -> Result<&(Image, Option<Sampler>)> {
        self.images.get(&handle).ok_or_else(|| {
            let message = format!("{handle:#x} is not the handle of a texture or surface");
            Error::new(ErrorKind::InvalidImage, message)
        })
    }

    #[cold]
    fn wild(&self, address: u64, size: usize, write: bool) -> Error {
        let verb = if write { "write" } else { "read" };
        let place = match self.nearest(address) {
            Some(buffer) if buffer.offset(address, size).is_some() => {
                "is in read-only memory".to_owned()
            }
            Some(buffer) if address - buffer.base() < buffer.size() as u64 + (1 << 30) => {
                let (offset, len) = (address - buffer.base(), buffer.size());
                format!("is at offset {offset} of an allocation of {len} bytes")
            }
            _ => "is outside every allocation".to_owned(),
        };
        let message = format!("a {verb} of {size} bytes at {address:#x} {place}");
        Error::new(ErrorKind::WildAddress, message)
    }
}
