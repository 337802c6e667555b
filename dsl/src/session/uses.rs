//! What a piece of work reads and writes.

use crate::driver::Raw;

/// An access to a range of device or pinned addresses, or to an image, by its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Use {
    start: u64,
    end: u64,
    writes: bool,
    /// For another library's memory, the stream on which that library orders its uses.
    pub foreign: Option<Raw>,
}

impl Use {
    pub const EVERYTHING: Self = Self::new(0, usize::MAX, true);

    #[inline]
    pub const fn new(start: u64, bytes: usize, writes: bool) -> Self {
        Self {
            start,
            end: start + bytes as u64,
            writes,
            foreign: None,
        }
    }

    /// No device has addresses this high, so even an emulator's cannot be taken for the host's.
    pub const fn pinned(address: usize, bytes: usize, writes: bool) -> Self {
        Self::new(1 << 63 | address as u64, bytes, writes)
    }

    pub const fn image(id: u64, writes: bool) -> Self {
        Self::new(id, 1, writes)
    }

    #[inline]
    fn conflicts_with(&self, other: &Self) -> bool {
        (self.writes || other.writes) && self.start.max(other.start) < self.end.min(other.end)
    }
}

/// The uses of one piece of work, in lists that lie where its arguments keep them.
pub(crate) type Uses<'a> = &'a [&'a [Use]];

pub(super) fn any_conflict(uses: Uses<'_>, other: &Use) -> bool {
    for &list in uses {
        for used in list {
            if used.conflicts_with(other) {
                return true;
            }
        }
    }
    false
}
