//! Work on another library's stream or memory goes between that library's earlier and later work.

use isowave_lean::*;

use super::{Lane, Order};
use crate::Result;
use crate::driver::Raw;
use crate::error::fail;
use crate::session::uses::Uses;

/// The streams on which another library orders these uses. None comes twice in a row.
#[inline]
pub(super) fn foreign_streams(uses: Uses<'_>) -> impl Iterator<Item = Raw> {
    let mut last = None;
    let streams = uses.iter().copied().flat().map_some(|used| used.foreign);
    streams.such_that(move |&stream| last.replace(stream) != Some(stream))
}

impl Order {
    pub(super) fn follow_foreign(&mut self, lane: Lane, uses: Uses<'_>) -> Result<()> {
        let track = self.track(lane);
        if track.capture.is_some() {
            fail!(Graph, "a graph cannot hold another library's memory");
        }
        let raw = track.stream.raw;
        let wrapped = track.stream.is_foreign.then_some(raw);
        let others = || foreign_streams(uses).such_that(move |&theirs| theirs != raw);
        for theirs in wrapped.into_iter().followed_by(others()) {
            // Its graph could run after our buffers and kernels have gone.
            if self.driver.is_capturing(theirs)? {
                fail!(Graph, "another library is capturing a graph on that stream");
            }
        }
        self.note(lane, uses)?;
        others().try_for_each(|theirs| self.link(raw, theirs))
    }

    /// Their stream frees the memory, so it must follow ours whatever has failed.
    pub(super) fn lead_foreign(&mut self, ours: Raw, uses: Uses<'_>) -> Result<()> {
        let linked = foreign_streams(uses).try_for_each(|theirs| self.link(theirs, ours));
        linked.or_else(|_| self.driver.wait(ours))
    }
}
