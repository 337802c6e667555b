//! One contiguous piece of device memory, which parallel blocks may share.
//!
//! It is stored as relaxed 32-bit atomics, so a racing kernel gets unspecified values and nothing
//! worse. Accessors take byte offsets that the caller has checked with [`Buffer::offset`].

use crate::{Error, ErrorKind, Result};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Mutex, PoisonError};

/// Bytes at a device address.
#[derive(Debug)]
pub struct Buffer {
    base: u64,
    len: usize,
    writable: bool,
    words: Box<[AtomicU32]>,
    /// Makes the two words of a 64-bit atomic one.
    wide_atomics: Mutex<()>,
}

impl Buffer {
    /// `len` bytes at `base`, with every word set to `fill`.
    pub fn filled(base: u64, len: usize, fill: u32) -> Result<Self> {
        // Zeroed pages cost the host nothing until they are touched.
        let zeroed = bytemuck::try_zeroed_slice_box(len.div_ceil(4));
        let mut words: Box<[AtomicU32]> = zeroed.map_err(|()| {
            let message = format!("the host cannot allocate {len} bytes");
            Error::new(ErrorKind::OutOfMemory, message)
        })?;
        if fill != 0 {
            words.fill_with(|| AtomicU32::new(fill));
        }
        Ok(Self {
            base,
            len,
            writable: true,
            words,
            wide_atomics: Mutex::new(()),
        })
    }

    /// A copy of `bytes` at `base`.
    pub fn with_bytes(base: u64, bytes: &[u8], writable: bool) -> Result<Self> {
        let buffer = Self::filled(base, bytes.len(), 0)?;
        buffer.write(0, bytes);
        Ok(Self { writable, ..buffer })
    }

    #[inline]
    pub fn base(&self) -> u64 {
        self.base
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn is_writable(&self) -> bool {
        self.writable
    }

    /// The storage, for a whole wave's access. The last word may reach past [`Self::size`].
    #[inline]
    pub fn words(&self) -> &[AtomicU32] {
        &self.words
    }

    /// The byte offset of `address`, if all `size` bytes from there lie inside.
    #[inline]
    pub fn offset(&self, address: u64, size: usize) -> Option<usize> {
        let offset = address.wrapping_sub(self.base);
        (size <= self.len && offset <= (self.len - size) as u64).then_some(offset as usize)
    }

    /// Loads 1, 2 or 4 bytes that lie within one word, zero-extended.
    #[inline]
    pub fn load(&self, offset: usize, size: usize) -> u32 {
        let word = self.words[offset / 4].load(Relaxed);
        (word >> (offset % 4 * 8)) & (u32::MAX >> (32 - 8 * size))
    }

    /// Stores the low 1, 2 or 4 bytes of `value` within one word.
    #[inline]
    pub fn store(&self, offset: usize, size: usize, value: u32) {
        let word = &self.words[offset / 4];
        if size == 4 {
            word.store(value, Relaxed);
        } else {
            let shift = offset % 4 * 8;
            let mask = (u32::MAX >> (32 - 8 * size)) << shift;
            word.update(Relaxed, Relaxed, |old| {
                old & !mask | (value << shift) & mask
            });
        }
    }

    /// Atomically replaces an aligned word with `f` of it, and returns the old value.
    #[inline]
    pub fn update_u32(&self, offset: usize, f: impl FnMut(u32) -> u32) -> u32 {
        self.words[offset / 4].update(SeqCst, SeqCst, f)
    }

    /// The same for 64 bits. Atomic 64-bit loads and stores must come through here too.
    pub fn update_u64(&self, offset: usize, f: impl FnOnce(u64) -> u64) -> u64 {
        let lock = self.wide_atomics.lock();
        let _held = lock.unwrap_or_else(PoisonError::into_inner);
        let (low, high) = (&self.words[offset / 4], &self.words[offset / 4 + 1]);
        let old = u64::from(low.load(SeqCst)) | u64::from(high.load(SeqCst)) << 32;
        let new = f(old);
        if new != old {
            low.store(new as u32, SeqCst);
            high.store((new >> 32) as u32, SeqCst);
        }
        old
    }

    /// Copies bytes out, at any alignment.
    pub fn read(&self, offset: usize, bytes: &mut [u8]) {
        let (head, rest) = bytes.split_at_mut((offset.wrapping_neg() % 4).min(bytes.len()));
        let start = offset + head.len();
        let (body, tail) = rest.as_chunks_mut::<4>();
        for (chunk, word) in body.iter_mut().zip(&self.words[start / 4..]) {
            *chunk = word.load(Relaxed).to_le_bytes();
        }
        let tail = (start + body.len() * 4..).zip(tail);
        for (at, byte) in (offset..).zip(head).chain(tail) {
            *byte = self.load(at, 1) as u8;
        }
    }

    /// Copies bytes in, at any alignment.
    pub fn write(&self, offset: usize, bytes: &[u8]) {
        let (head, rest) = bytes.split_at((offset.wrapping_neg() % 4).min(bytes.len()));
        let start = offset + head.len();
        let (body, tail) = rest.as_chunks::<4>();
        for (chunk, word) in body.iter().zip(&self.words[start / 4..]) {
            word.store(u32::from_le_bytes(*chunk), Relaxed);
        }
        let tail = (start + body.len() * 4..).zip(tail);
        for (at, byte) in (offset..).zip(head).chain(tail) {
            self.store(at, 1, u32::from(*byte));
        }
    }
}
