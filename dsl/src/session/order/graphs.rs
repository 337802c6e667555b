//! What a graph uses is recorded once, and counts at each of its launches.

use isowave_lean::*;

use super::{Lane, NOTED_USES, Order};
use crate::driver::Raw;
use crate::error::fail;
use crate::session::uses::{Use, Uses, any_conflict};
use crate::{Error, ErrorKind, Result};

pub(super) struct Recording {
    number: u64,
    /// `None` once some of that has been freed.
    uses: Option<Vec<Use>>,
}

impl Order {
    /// Records the stream's uses from here on, and gives the number of the recording.
    #[inline]
    pub fn begin_capture(&mut self, lane: Lane) -> u64 {
        self.ticket += 1;
        let (number, uses) = (self.ticket, Some(Vec::new()));
        self.track(lane).capture = Some(number);
        self.graphs.push(Recording { number, uses });
        number
    }

    fn position_of(&self, graph: u64) -> usize {
        (self.graphs).partition_point(|recording| recording.number < graph)
    }

    pub(super) fn record(&mut self, graph: u64, uses: Uses<'_>) {
        let position = self.position_of(graph);
        let Some(recorded) = &mut self.graphs[position].uses else {
            return;
        };
        for &list in uses {
            for used in list {
                if !recorded[recorded.len().saturating_sub(NOTED_USES)..].contains(used) {
                    recorded.push(*used);
                }
            }
        }
    }

    /// Queues `work`, which replays a recording.
    pub fn replay(
        &mut self,
        lane: Lane,
        graph: u64,
        work: impl FnOnce(Raw) -> Result<()>,
    ) -> Result<()> {
        self.check_running(lane)?;
        let position = self.position_of(graph);
        let Some(uses) = self.graphs[position].uses.take() else {
            fail!(Graph, "a buffer or an image that it uses has been dropped");
        };
        let queued = match self.loans.iter().any(|loan| any_conflict(&[&uses], loan)) {
            true => Err(Error::new(
                ErrorKind::Graph,
                "a buffer that it uses is lent out",
            )),
            false => self.submit(lane, &[&uses], work),
        };
        self.graphs[position].uses = Some(uses);
        queued
    }

    #[inline]
    pub fn forget_graph(&mut self, graph: u64) {
        self.graphs.remove(self.position_of(graph));
    }

    /// Spoils the graphs that use memory which is about to be freed.
    pub fn retire(&mut self, freed: Use) {
        for recording in &mut self.graphs {
            recording.uses.take_if(|uses| any_conflict(&[uses], &freed));
        }
    }
}
