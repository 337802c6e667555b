//! A context's streams, events and graphs: what is queued, and what must run before what.
//!
//! Work runs only when somebody waits for it, and then no more than that demands. So work that a
//! program failed to order runs in the order of its waits, not of its calls.

use crate::Live;
use crate::code::*;
use crate::context::Work;
use crate::driver::{Handle, new_handle};
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

const DEFAULT: Handle = 0;
/// `CU_STREAM_PER_THREAD`. Here all threads share it, and it is not ordered with the default one.
const PER_THREAD: Handle = 2;
const NON_BLOCKING: u32 = 1;
const DISABLE_TIMING: u32 = 2;

/// The place after the first so many steps of a stream.
#[derive(Clone, Copy)]
pub struct Point(Handle, u64);

enum Step {
    Run(Work),
    Record(Arc<OnceLock<Instant>>),
    Follow(Point),
}

#[derive(Default)]
struct Stream {
    queue: VecDeque<Step>,
    taken: u64,
    capture: Option<Result<Vec<Work>>>,
}

struct Event {
    timed: bool,
    place: Option<(Point, Arc<OnceLock<Instant>>)>,
}

pub struct Streams {
    streams: BTreeMap<Handle, Stream>,
    events: BTreeMap<Handle, Event>,
    /// Each with whether it has been instantiated.
    graphs: BTreeMap<Handle, (bool, Vec<Work>)>,
}

impl Streams {
    pub fn new() -> Self {
        Self {
            streams: BTreeMap::from(
                [DEFAULT, PER_THREAD].map(|handle| (handle, Stream::default())),
            ),
            events: BTreeMap::new(),
            graphs: BTreeMap::new(),
        }
    }

    pub fn count(&self, live: &mut Live) {
        live.streams += self.streams.len() - 2;
        live.events += self.events.len();
        live.graphs += self.graphs.len();
    }

    pub fn handles(&self) -> Vec<Handle> {
        self.streams.keys().copied().collect()
    }

    pub fn create(&mut self, flags: u32) -> Result<Handle> {
        // The implicit ordering of a blocking stream is not modelled.
        (flags == NON_BLOCKING).then_some(()).ok_or(NOT_SUPPORTED)?;
        let handle = new_handle();
        self.streams.insert(handle, Stream::default());
        Ok(handle)
    }

    pub fn destroy(&mut self, stream: Handle) -> Result {
        require(stream > PER_THREAD)?;
        self.streams.remove(&stream).map(drop).ok_or(INVALID_HANDLE)
    }

    /// For what a capture cannot hold, and is ruined by.
    fn running(&mut self, stream: Handle) -> Result<&mut Stream> {
        let stream = self.streams.get_mut(&stream).ok_or(INVALID_HANDLE)?;
        if let Some(capture) = &mut stream.capture {
            *capture = Err(CAPTURE_INVALIDATED);
            return Err(CAPTURE_UNSUPPORTED);
        }
        Ok(stream)
    }

    pub fn end_of(&mut self, stream: Handle) -> Result<Point> {
        let found = self.running(stream)?;
        Ok(Point(stream, found.taken + found.queue.len() as u64))
    }

    /// Gives the length of the queue.
    pub fn push(&mut self, stream: Handle, work: Work) -> Result<usize> {
        let stream = self.streams.get_mut(&stream).ok_or(INVALID_HANDLE)?;
        match &mut stream.capture {
            Some(capture) => capture.as_mut().map_err(|code| *code)?.push(work),
            None => stream.queue.push_back(Step::Run(work)),
        }
        Ok(stream.queue.len())
    }

    /// The next work that must run before `goal` is reached.
    pub fn next_before(&mut self, goal: Point) -> Option<Work> {
        loop {
            let stream = self.streams.get_mut(&goal.0).filter(|s| s.taken < goal.1)?;
            if let Some(&Step::Follow(other)) = stream.queue.front()
                && let Some(work) = self.next_before(other)
            {
                return Some(work);
            }
            let stream = self.streams.get_mut(&goal.0)?;
            stream.taken += 1;
            match stream.queue.pop_front()? {
                Step::Run(work) => return Some(work),
                Step::Record(time) => drop(time.set(Instant::now())),
                Step::Follow(_) => {}
            }
        }
    }

    pub fn create_event(&mut self, flags: u32) -> Result<Handle> {
        require(flags & !DISABLE_TIMING == 0)?;
        let (handle, timed) = (new_handle(), flags == 0);
        self.events.insert(handle, Event { timed, place: None });
        Ok(handle)
    }

    pub fn destroy_event(&mut self, event: Handle) -> Result {
        self.events.remove(&event).map(drop).ok_or(INVALID_HANDLE)
    }

    pub fn record(&mut self, event: Handle, stream: Handle) -> Result {
        let time = Arc::new(OnceLock::new());
        (self.running(stream)?.queue).push_back(Step::Record(time.clone()));
        let place = Some((self.end_of(stream)?, time));
        self.events.get_mut(&event).ok_or(INVALID_HANDLE)?.place = place;
        Ok(())
    }

    /// Where the event is, unless it has been reached or never recorded.
    pub fn pending(&self, event: Handle) -> Result<Option<Point>> {
        let place = self
            .events
            .get(&event)
            .ok_or(INVALID_HANDLE)?
            .place
            .as_ref();
        Ok(place.filter(|place| place.1.get().is_none()).map(|p| p.0))
    }

    pub fn follow(&mut self, stream: Handle, event: Handle) -> Result {
        let point = self.pending(event)?;
        self.running(stream)?.queue.extend(point.map(Step::Follow));
        Ok(())
    }

    pub fn milliseconds(&self, start: Handle, end: Handle) -> Result<f32> {
        let time = |event| {
            let event = self.events.get(&event).filter(|event| event.timed);
            let (_, time) = event.and_then(|e| e.place.as_ref()).ok_or(INVALID_HANDLE)?;
            time.get().copied().ok_or(NOT_READY)
        };
        let (start, end) = (time(start)?, time(end)?);
        Ok(((end - start).as_secs_f32() - (start - end).as_secs_f32()) * 1e3)
    }

    pub fn begin_capture(&mut self, stream: Handle) -> Result {
        (stream != DEFAULT)
            .then_some(())
            .ok_or(CAPTURE_UNSUPPORTED)?;
        self.running(stream)?.capture = Some(Ok(Vec::new()));
        Ok(())
    }

    pub fn is_capturing(&self, stream: Handle) -> Result<bool> {
        Ok(self
            .streams
            .get(&stream)
            .ok_or(INVALID_HANDLE)?
            .capture
            .is_some())
    }

    pub fn end_capture(&mut self, stream: Handle) -> Result<Handle> {
        let stream = self.streams.get_mut(&stream).ok_or(INVALID_HANDLE)?;
        let work = stream.capture.take().ok_or(INVALID_VALUE)??;
        Ok(self.add_graph(false, work))
    }

    fn add_graph(&mut self, instantiated: bool, work: Vec<Work>) -> Handle {
        let handle = new_handle();
        self.graphs.insert(handle, (instantiated, work));
        handle
    }

    fn graph(&self, graph: Handle, instantiated: bool) -> Result<Vec<Work>> {
        let found = self.graphs.get(&graph).filter(|g| g.0 == instantiated);
        Ok(found.ok_or(INVALID_VALUE)?.1.clone())
    }

    pub fn instantiate(&mut self, graph: Handle) -> Result<Handle> {
        Ok(self.add_graph(true, self.graph(graph, false)?))
    }

    pub fn destroy_graph(&mut self, graph: Handle, instantiated: bool) -> Result {
        self.graph(graph, instantiated)?;
        self.graphs.remove(&graph);
        Ok(())
    }

    pub fn launch_graph(&mut self, graph: Handle, stream: Handle) -> Result {
        let steps = self.graph(graph, true)?.into_iter().map(Step::Run);
        self.running(stream)?.queue.extend(steps);
        Ok(())
    }
}
