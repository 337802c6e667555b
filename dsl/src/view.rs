//! Borrowed parts of a buffer.
#![allow(unsafe_code)]

use crate::device_buffer::{Span, element_size};
use crate::error::fail;
use crate::{DeviceBuffer, DeviceCopy, Result};
use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Deref, RangeBounds};

/// Some elements of a [`DeviceBuffer`]. A launch takes it by `&`, like the buffer itself.
// It must not be `Clone`: a `BufferViewMut` hands out references to one.
pub struct BufferView<'a, T> {
    span: Span<'a>,
    element: PhantomData<&'a [T]>,
}

/// Some elements of a [`DeviceBuffer`], to be written. A launch takes it by `&mut`.
pub struct BufferViewMut<'a, T>(BufferView<'a, T>);

fn part<T>(whole: Span<'_>, range: impl RangeBounds<usize>) -> Result<BufferView<'_, T>> {
    let size = element_size::<T>();
    let len = whole.bytes / size;
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => last.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    if start > end || end > len {
        fail!(
            Length,
            "the range {start}..{end} is not within the buffer's {len} elements"
        );
    }
    let span = Span {
        device: whole.device,
        address: whole.address + (start * size) as u64,
        bytes: (end - start) * size,
    };
    let element = PhantomData;
    Ok(BufferView { span, element })
}

fn halves<T>(whole: Span<'_>, mid: usize) -> Result<(BufferViewMut<'_, T>, BufferViewMut<'_, T>)> {
    let (first, second) = (part(whole, ..mid)?, part(whole, mid..)?);
    Ok((BufferViewMut(first), BufferViewMut(second)))
}

impl<T: DeviceCopy> DeviceBuffer<T> {
    /// The elements in `range`, without a copy.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<BufferView<'_, T>> {
        part(self.span(), range)
    }

    /// As [`slice`](Self::slice), to be written.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<BufferViewMut<'_, T>> {
        part(self.span(), range).map(BufferViewMut)
    }

    /// The elements before `mid` and those from it on. Two streams can write them at once.
    ///
    /// ```
    /// let device = isowave::Device::best()?;
    /// let mut y = device.upload(&[1, 2, 0, 0])?;
    /// let (front, mut back) = y.split_at_mut(2)?;
    /// device.default_stream().copy(&front, &mut back)?;
    /// assert_eq!(y.slice(1..)?.to_vec()?, [2, 1, 2]);
    /// # Ok::<(), isowave::Error>(())
    /// ```
    pub fn split_at_mut(
        &mut self,
        mid: usize,
    ) -> Result<(BufferViewMut<'_, T>, BufferViewMut<'_, T>)> {
        halves(self.span(), mid)
    }
}

impl<T: DeviceCopy> BufferView<'_, T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.span.bytes / element_size::<T>()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.span.bytes == 0
    }

    /// As [`DeviceBuffer::slice`].
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<BufferView<'_, T>> {
        part(self.span, range)
    }

    /// As [`DeviceBuffer::to_vec`].
    pub fn to_vec(&self) -> Result<Vec<T>> {
        // SAFETY: any bytes are a valid `T`.
        unsafe { self.span.download() }
    }

    /// As [`DeviceBuffer::copy_to`].
    pub fn copy_to(&self, data: &mut [T]) -> Result<()> {
        self.span.copy_to(data)
    }

    #[inline]
    pub(crate) fn span(&self) -> Span<'_> {
        self.span
    }
}

impl<T: DeviceCopy> BufferViewMut<'_, T> {
    /// As [`DeviceBuffer::slice_mut`].
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<BufferViewMut<'_, T>> {
        part(self.span(), range).map(BufferViewMut)
    }

    /// As [`DeviceBuffer::split_at_mut`].
    pub fn split_at_mut(
        &mut self,
        mid: usize,
    ) -> Result<(BufferViewMut<'_, T>, BufferViewMut<'_, T>)> {
        halves(self.span(), mid)
    }

    /// As [`DeviceBuffer::copy_from`].
    pub fn copy_from(&mut self, data: &[T]) -> Result<()> {
        self.span().copy_from(data)
    }

    /// As [`DeviceBuffer::fill_zero`].
    pub fn fill_zero(&mut self) -> Result<()> {
        self.span().fill_zero()
    }
}

impl<'a, T> Deref for BufferViewMut<'a, T> {
    type Target = BufferView<'a, T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T: DeviceCopy> fmt::Debug for BufferView<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BufferView")
            .field("element", &type_name::<T>())
            .field("len", &self.len())
            .field("device", self.span.device)
            .finish()
    }
}

impl<T: DeviceCopy> fmt::Debug for BufferViewMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("BufferViewMut").field(&self.0).finish()
    }
}
