//! Keeps streams out of each other's memory.
//!
//! Each piece of queued work gets a ticket from one counter, and each stream notes which addresses
//! its unfinished work uses. Before work that conflicts with another stream's, its own stream is
//! made to follow that one, unless its vector clock shows that it already does. With one stream
//! nothing is noted. Nothing here allocates, except in a capture.

use crate::driver::{DEFAULT_STREAM, Driver, Owned, Raw};
use crate::error::fail;
use crate::{Error, ErrorKind, Result};
use std::collections::BTreeMap;
use std::sync::Arc;

/// A stream notes this many uses. Past that, its oldest work counts as writing everything.
const NOTED_USES: usize = 128;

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

    pub const fn new(start: u64, bytes: usize, writes: bool) -> Self {
        Self {
            start,
            end: start + bytes as u64,
            writes,
            foreign: None,
        }
    }

    pub const fn image(id: u64, writes: bool) -> Self {
        Self::new(id, 1, writes)
    }

    fn conflicts_with(&self, other: &Self) -> bool {
        (self.writes || other.writes) && self.start.max(other.start) < self.end.min(other.end)
    }
}

/// Uses that can be gone through more than once.
pub(crate) trait Uses: IntoIterator<Item = Use> + Clone {}
impl<T: IntoIterator<Item = Use> + Clone> Uses for T {}

/// A driver's stream, with whatever keeps it alive.
pub(crate) struct Kept {
    pub raw: Raw,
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
    fn is_in_the_way(&self, uses: impl Uses, after: u64) -> bool {
        let after = after.max(self.done);
        let conflicts = |new: Use| {
            let mut noted = self.uses.iter();
            noted.any(|(old, ticket)| *ticket > after && old.conflicts_with(&new))
        };
        self.forgotten > after || uses.into_iter().any(conflicts)
    }

    fn note(&mut self, new: Use, ticket: u64) {
        if let Some(same) = self.uses.iter().rposition(|(old, _)| *old == new) {
            self.uses.remove(same);
        } else if self.uses.len() == NOTED_USES {
            self.forgotten = self.forgotten.max(self.uses.remove(0).1);
        }
        self.uses.push((new, ticket));
    }
}

/// What a graph uses, or `None` once some of that has been freed.
type Recording = Option<Vec<Use>>;

pub(crate) struct Order {
    driver: Arc<dyn Driver>,
    /// Tickets only grow, so a clock stays true when a position is used again.
    tracks: Vec<Option<Track>>,
    ticket: u64,
    /// The event by which one stream follows another.
    marker: Option<Owned>,
    graphs: BTreeMap<u64, Recording>,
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
            graphs: BTreeMap::new(),
            loans: Vec::new(),
        };
        order.add(Kept {
            raw: DEFAULT_STREAM,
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
        for track in self.tracks.iter_mut().flatten() {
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

    fn track(&mut self, lane: Lane) -> &mut Track {
        self.tracks[lane.0].as_mut().expect("the stream is live")
    }

    fn live(&self) -> impl Iterator<Item = (usize, &Track)> {
        let tracks = self.tracks.iter().enumerate();
        tracks.filter_map(|(position, track)| Some((position, track.as_ref()?)))
    }

    /// The last ticket given out.
    pub fn now(&self) -> u64 {
        self.ticket
    }

    /// Queues `work`, which has these uses, after all that conflicts with it.
    #[inline]
    pub fn submit(
        &mut self,
        lane: Lane,
        uses: impl Uses,
        work: impl FnOnce(Raw) -> Result<()>,
    ) -> Result<()> {
        let foreign = || uses.clone().into_iter().filter_map(|used| used.foreign);
        let has_foreign = cfg!(feature = "cudarc") && foreign().next().is_some();
        let (raw, capture) = (self.track(lane).stream.raw, self.track(lane).capture);
        if let Some(graph) = capture {
            if has_foreign {
                fail!(Graph, "a graph cannot hold another library's memory");
            }
            if let Some(Some(recorded)) = self.graphs.get_mut(&graph) {
                recorded.extend(uses);
            }
            return work(raw);
        }
        self.note(lane, uses.clone())?;
        if !has_foreign {
            return work(raw);
        }
        foreign().try_for_each(|theirs| self.link(raw, theirs))?;
        let queued = work(raw);
        // Their stream frees the memory, so it must follow ours whatever has failed.
        let linked = foreign().try_for_each(|theirs| self.link(theirs, raw));
        queued.and(linked.or_else(|_| self.driver.wait(raw)))
    }

    #[inline]
    fn note(&mut self, lane: Lane, uses: impl Uses) -> Result<()> {
        if self.tracks.len() == 1 {
            self.track(lane).forgotten = self.tick(lane);
            return Ok(());
        }
        self.clear_the_way(lane, uses.clone())?;
        let ticket = self.tick(lane);
        let track = self.track(lane);
        uses.into_iter().for_each(|used| track.note(used, ticket));
        Ok(())
    }

    #[inline]
    fn tick(&mut self, lane: Lane) -> u64 {
        self.ticket += 1;
        self.track(lane).clock.0[lane.0] = self.ticket;
        self.ticket
    }

    /// Makes the stream follow every other whose unfinished work conflicts with `uses`.
    pub fn clear_the_way(&mut self, lane: Lane, uses: impl Uses) -> Result<()> {
        for other in (0..self.tracks.len()).filter(|&other| other != lane.0) {
            let ours = self.track(lane);
            let (raw, after) = (ours.stream.raw, ours.clock.0[other]);
            let Some(theirs) = &self.tracks[other] else {
                continue;
            };
            if theirs.is_in_the_way(uses.clone(), after) {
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
        let busy = self.live().filter(|(position, track)| {
            let is_busy = track.clock.0[*position] > track.done;
            is_busy && (used == Use::EVERYTHING || track.is_in_the_way([used], 0))
        });
        let ends = busy.map(|(_, track)| (track.stream.clone(), track.clock.clone()));
        ends.collect()
    }

    /// All that lies before `clock` has finished.
    pub fn reached(&mut self, clock: &Clock) {
        for (track, &ticket) in self.tracks.iter_mut().zip(&clock.0) {
            if let Some(track) = track {
                track.done = track.done.max(ticket);
                track.uses.retain(|(_, used)| *used > ticket);
            }
        }
    }

    /// Whether all work up to `ticket` is known to have finished.
    pub fn has_finished(&self, ticket: u64) -> bool {
        let mut tracks = self.live();
        tracks.all(|(position, track)| track.done >= ticket.min(track.clock.0[position]))
    }

    /// Records the stream's uses from here on, and gives the number of the recording.
    pub fn begin_capture(&mut self, lane: Lane) -> u64 {
        self.ticket += 1;
        self.track(lane).capture = Some(self.ticket);
        self.graphs.insert(self.ticket, Some(Vec::new()));
        self.ticket
    }

    /// Queues `work`, which replays a recording.
    pub fn replay(
        &mut self,
        lane: Lane,
        graph: u64,
        work: impl FnOnce(Raw) -> Result<()>,
    ) -> Result<()> {
        self.check_running(lane)?;
        let Some(uses) = self.graphs.get_mut(&graph).and_then(Option::take) else {
            fail!(Graph, "a buffer or an image that it uses has been dropped");
        };
        let is_lent = |used: &Use| self.loans.iter().any(|loan| loan.conflicts_with(used));
        let queued = match uses.iter().any(is_lent) {
            true => Err(Error::new(
                ErrorKind::Graph,
                "a buffer that it uses is lent out",
            )),
            false => self.submit(lane, uses.iter().copied(), work),
        };
        self.graphs.insert(graph, Some(uses));
        queued
    }

    pub fn forget_graph(&mut self, graph: u64) {
        self.graphs.remove(&graph);
    }

    /// Spoils the graphs that use memory which is about to be freed.
    pub fn retire(&mut self, freed: Use) {
        for recording in self.graphs.values_mut() {
            recording.take_if(|uses| uses.iter().any(|used| used.conflicts_with(&freed)));
        }
    }
}
