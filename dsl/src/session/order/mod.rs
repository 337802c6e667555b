//! Keeps streams out of each other's memory.
//!
//! Each piece of queued work gets a ticket from one counter, and each stream notes which addresses
//! its unfinished work uses. Before work that conflicts with another stream's, its own stream is
//! made to follow that one, unless its vector clock shows that it already does. With one stream
//! nothing is noted. Nothing here allocates, except in a capture.

#[cfg(feature = "cudarc")]
mod foreign;
mod graphs;

use isowave_lean::*;

use super::uses::{Use, Uses, any_conflict};
use crate::Result;
use crate::driver::{DEFAULT_STREAM, Driver, Owned, Raw};
use crate::error::fail;
use graphs::Recording;
use std::sync::Arc;

/// A stream notes this many uses. Past that, its oldest work counts as writing everything.
const NOTED_USES: usize = 128;

/// A driver's stream, with whatever keeps it alive.
pub(crate) struct Kept {
    pub raw: Raw,
    /// Whether another library queues work there too.
    #[cfg_attr(not(feature = "cudarc"), allow(dead_code))]
    pub is_foreign: bool,
    pub _owner: Box<dyn Send + Sync>,
}

/// For each stream, the last ticket that lies before some point.
#[derive(Clone)]
pub(crate) struct Clock(Vec<u64>);

/// A stream, by its position in an [`Order`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lane(usize);

impl Lane {
    pub(crate) const DEFAULT: Self = Self(0);
}

struct Track {
    stream: Arc<Kept>,
    /// What the next work here will come after. The stream's own entry is its last ticket.
    clock: Clock,
    /// The last ticket known to be finished.
    done: u64,
    /// With the last ticket of each, oldest first.
    uses: Vec<(Use, u64)>,
    /// The last ticket whose uses are not noted.
    forgotten: u64,
    /// The graph that is being captured here.
    capture: Option<u64>,
}

impl Track {
    /// Whether work here with a ticket above `after` may still be in the way of `uses`.
    fn is_in_the_way(&self, uses: Uses<'_>, after: u64) -> bool {
        let (after, mut older) = (after.max(self.done), &self.uses[..]);
        while let [rest @ .., (old, ticket)] = older
            && *ticket > after
        {
            if any_conflict(uses, old) {
                return true;
            }
            older = rest;
        }
        self.forgotten > after
    }

    #[inline]
    fn note(&mut self, new: Use, ticket: u64) {
        if let Some(same) = self.uses.iter().rposition(|(old, _)| *old == new) {
            // Most often it is among the last few, for which this is quicker than `remove`.
            for later in same + 1..self.uses.len() {
                self.uses.swap(later - 1, later);
            }
            self.uses.pop();
        } else if self.uses.len() == NOTED_USES {
            self.forgotten = self.forgotten.max(self.uses.remove(0).1);
        }
        self.uses.push((new, ticket));
    }
}

pub(crate) struct Order {
    driver: Arc<dyn Driver>,
    /// Tickets only grow, so a clock stays true when a position is used again.
    tracks: Vec<Option<Track>>,
    ticket: u64,
    /// The event by which one stream follows another.
    marker: Option<Owned>,
    /// In the order of their numbers.
    graphs: Vec<Recording>,
    /// What another library is using now, with no ticket yet.
    pub loans: Vec<Use>,
}

impl Order {
    pub fn new(driver: Arc<dyn Driver>) -> Self {
        let mut order = Self {
            driver,
            tracks: Vec::new(),
            ticket: 0,
            marker: None,
            graphs: Vec::new(),
            loans: Vec::new(),
        };
        order.add(Kept {
            raw: DEFAULT_STREAM,
            is_foreign: false,
            _owner: Box::new(()),
        });
        order
    }

    pub fn add(&mut self, stream: Kept) -> Lane {
        let vacant = self.tracks.iter().position(Option::is_none);
        let position = vacant.unwrap_or_else(|| {
            self.tracks.push(None);
            self.tracks.len() - 1
        });
        self.tracks[position] = Some(Track {
            stream: Arc::new(stream),
            clock: Clock(Vec::new()),
            done: 0,
            uses: Vec::with_capacity(NOTED_USES),
            forgotten: 0,
            capture: None,
        });
        let len = self.tracks.len();
        for track in self.tracks.iter_mut().flat() {
            track.clock.0.resize(len, 0);
        }
        Lane(position)
    }

    /// The stream must be idle.
    pub fn remove(&mut self, lane: Lane) {
        self.tracks[lane.0] = None;
        while let Some(None) = self.tracks.last() {
            self.tracks.pop();
        }
    }

    #[inline]
    fn track(&mut self, lane: Lane) -> &mut Track {
        self.tracks[lane.0].as_mut().expect("the stream is live")
    }

    /// The last ticket given out.
    #[inline]
    pub fn now(&self) -> u64 {
        self.ticket
    }

    /// Queues `work`, which has these uses, after all that conflicts with it.
    #[inline]
    pub fn submit(
        &mut self,
        lane: Lane,
        uses: Uses<'_>,
        work: impl FnOnce(Raw) -> Result<()>,
    ) -> Result<()> {
        let track = self.track(lane);
        let (raw, capture) = (track.stream.raw, track.capture);
        #[cfg(feature = "cudarc")]
        if track.stream.is_foreign || foreign::foreign_streams(uses).next().is_some() {
            self.follow_foreign(lane, uses)?;
            let queued = work(raw);
            return queued.and(self.lead_foreign(raw, uses));
        }
        match capture {
            Some(graph) => self.record(graph, uses),
            None => self.note(lane, uses)?,
        }
        work(raw)
    }

    /// Takes account of work that has these uses, and makes its stream follow what is in its way.
    #[inline]
    pub fn note(&mut self, lane: Lane, uses: Uses<'_>) -> Result<()> {
        if self.tracks.len() == 1 {
            self.track(lane).forgotten = self.tick(lane);
            return Ok(());
        }
        self.clear_the_way(lane, uses)?;
        let ticket = self.tick(lane);
        let track = self.track(lane);
        for &list in uses {
            for &used in list {
                track.note(used, ticket);
            }
        }
        Ok(())
    }

    #[inline]
    fn tick(&mut self, lane: Lane) -> u64 {
        self.ticket += 1;
        self.track(lane).clock.0[lane.0] = self.ticket;
        self.ticket
    }

    /// Makes the stream follow every other whose unfinished work conflicts with `uses`.
    pub fn clear_the_way(&mut self, lane: Lane, uses: Uses<'_>) -> Result<()> {
        for other in 0..self.tracks.len() {
            let ours = self.track(lane);
            let (raw, after) = (ours.stream.raw, ours.clock.0[other]);
            let Some(theirs) = &self.tracks[other] else {
                continue;
            };
            if other != lane.0 && theirs.is_in_the_way(uses, after) {
                self.link(raw, theirs.stream.raw)?;
                let theirs = Clock(std::mem::take(&mut self.track(Lane(other)).clock.0));
                self.has_followed(lane, &theirs);
                self.track(Lane(other)).clock = theirs;
            }
        }
        Ok(())
    }

    fn link(&mut self, follower: Raw, leader: Raw) -> Result<()> {
        if follower == leader {
            return Ok(());
        }
        let marker = match &self.marker {
            Some(marker) => marker.raw,
            None => self.marker.insert(Owned::event(&self.driver, false)?).raw,
        };
        self.driver.record(marker, leader)?;
        self.driver.follow(follower, marker)
    }

    /// The stream's later work now comes after `clock`.
    pub fn has_followed(&mut self, lane: Lane, clock: &Clock) {
        for (ours, theirs) in self.track(lane).clock.0.iter_mut().zip(&clock.0) {
            *ours = (*ours).max(*theirs);
        }
        self.tick(lane);
    }

    /// Refuses a stream that is capturing, for something that a graph cannot hold.
    pub fn check_running(&mut self, lane: Lane) -> Result<()> {
        if self.track(lane).capture.is_some() {
            fail!(
                Graph,
                "a stream that is capturing takes only kernels and `copy`"
            );
        }
        Ok(())
    }

    /// A running stream, and the end of its work so far.
    pub fn end_of(&mut self, lane: Lane) -> Result<(Arc<Kept>, Clock)> {
        self.check_running(lane)?;
        let track = self.track(lane);
        Ok((track.stream.clone(), track.clock.clone()))
    }

    /// The same for each stream whose unfinished work conflicts with `used`.
    pub fn in_the_way(&self, used: Use) -> Vec<(Arc<Kept>, Clock)> {
        let mut ends = Vec::new();
        for position in 0..self.tracks.len() {
            if let Some(track) = &self.tracks[position]
                && track.clock.0[position] > track.done
                && (used == Use::EVERYTHING || track.is_in_the_way(&[&[used]], 0))
            {
                ends.push((track.stream.clone(), track.clock.clone()));
            }
        }
        ends
    }

    /// All that lies before `clock` has finished.
    pub fn reached(&mut self, clock: &Clock) {
        for (track, &ticket) in self.tracks.iter_mut().zip(&clock.0) {
            if let Some(track) = track {
                track.done = track.done.max(ticket);
                track.uses.keep(|(_, used)| *used > ticket);
            }
        }
    }

    /// Whether all work up to `ticket` is known to have finished.
    pub fn has_finished(&self, ticket: u64) -> bool {
        (0..self.tracks.len()).all(|position| match &self.tracks[position] {
            Some(track) => track.done >= ticket.min(track.clock.0[position]),
            None => true,
        })
    }
}
