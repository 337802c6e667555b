//! Launches that are recorded once, and then queued together for the cost of one.
#![allow(unsafe_code)]

use crate::driver::{Kind, Owned};
use crate::session::{State, Use};
use crate::{Device, Queue, Result, Stream};
use std::fmt;
use std::panic::{self, AssertUnwindSafe};

/// Recorded launches and copies, from [`Device::capture`]: a CUDA or HIP graph.
///
/// It keeps the values of its arguments, and refers to its buffers and images without borrowing
/// them, so their contents can change between launches. Dropping it waits for the device.
pub struct Graph {
    graph: Option<Owned>,
    recording: u64,
    /// Positions among the device's loaded kernels.
    kernels: Vec<usize>,
    device: Device,
}

impl Device {
    /// Records what `work` queues on the stream that it is given, without running it. That can be
    /// launches and [`Stream::copy`].
    ///
    /// ```
    /// let device = isowave::Device::best()?;
    /// let (mut x, mut y) = (device.upload(&[1u8])?, device.zeros(1)?);
    /// let graph = device.capture(|stream| stream.copy(&x, &mut y))?;
    /// x.copy_from(&[2])?;
    /// graph.launch(&device)?;
    /// assert_eq!(y.to_vec()?, [2]);
    /// drop(x);
    /// assert!(graph.launch(&device).is_err());
    /// # Ok::<(), isowave::Error>(())
    /// ```
    pub fn capture(&self, work: impl FnOnce(&Stream) -> Result<()>) -> Result<Graph> {
        let (session, stream) = (self.session(), self.stream()?);
        let raw = session.lock().order.end_of(stream.lane)?.0.raw;
        session.driver.begin_capture(raw)?;
        let mut graph = Graph {
            graph: None,
            recording: session.lock().order.begin_capture(stream.lane),
            kernels: Vec::new(),
            device: self.clone(),
        };
        session.lock().captured.push((stream.lane, Vec::new()));
        // The driver's capture must end however `work` does.
        let queued = panic::catch_unwind(AssertUnwindSafe(|| work(&stream)));
        let ours = |capture: &mut (_, _)| capture.0 == stream.lane;
        let mut state = session.lock();
        graph.kernels = state
            .captured
            .extract_if(.., ours)
            .flat_map(|c| c.1)
            .collect();
        drop(state);
        graph.kernels.sort_unstable();
        graph.kernels.dedup();
        let ended = session.driver.end_capture(raw);
        let ended = ended.map(|raw| Owned::new(&session.driver, Kind::Graph, raw));
        queued.unwrap_or_else(|payload| panic::resume_unwind(payload))?;
        graph.graph = Some(ended?);
        Ok(graph)
    }
}

impl Graph {
    /// Queues all that was recorded. It fails if a buffer or an image that the graph uses has been
    /// dropped.
    pub fn launch(&self, queue: &(impl Queue + ?Sized)) -> Result<()> {
        let (device, lane) = queue.place();
        device.check_owns(&self.device, format_args!("the graph"))?;
        let session = device.session();
        let graph = self.graph.as_ref().expect("the capture succeeded").raw;
        let queued = {
            let _alone = session.without_host_copies();
            let State { order, kernels, .. } = &mut *session.lock();
            // SAFETY: each launch was checked when it was recorded, and `replay` sees that their
            // memory is still there, and that no other stream is using it.
            let launch = |stream| unsafe { session.driver.launch_graph(stream, graph) };
            let queued = order.replay(lane, self.recording, launch);
            for &index in &self.kernels {
                kernels.launched(index, order.now());
            }
            queued
        };
        let finished = match device.is_emulator() {
            true => session.sync(lane),
            false => Ok(()),
        };
        match queued {
            Ok(()) => finished,
            Err(error) => Err(error.after(finished, "launching a graph")),
        }
    }
}

impl Drop for Graph {
    #[inline]
    fn drop(&mut self) {
        let session = self.device.session();
        session.lock().order.forget_graph(self.recording);
        if let Err(error) = session.wait_for(Use::EVERYTHING) {
            session.lock().kernels.keep(error);
            std::mem::forget(self.graph.take());
        }
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Graph");
        fields.field("device", &self.device).finish_non_exhaustive()
    }
}
