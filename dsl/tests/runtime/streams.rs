//! Streams, events, pinned memory and graphs.

use crate::{assert_fails, on_each_device};
use isowave::prelude::*;
use isowave::{ErrorKind, Result};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;
use std::time::Duration;

#[kernel]
fn step(factor: u32, y: &mut [u32]) {
    let i = global_idx().x;
    y[i] = y[i] * factor + 1;
}

#[test]
fn a_pipeline_of_three_streams_needs_no_events() {
    on_each_device(|device| {
        let (up, compute, down) = (device.stream()?, device.stream()?, device.stream()?);
        let (mut input, mut output) = (device.pinned(2)?, device.pinned(2)?);
        let (mut x, mut y) = (device.zeros(2)?, device.zeros(2)?);
        assert_eq!(input.as_slice()?, [0, 0]);
        for round in 0..3 {
            input.as_mut_slice()?.copy_from_slice(&[round, 10]);
            up.upload(&input, &mut x)?;
            step::launch(&compute, Grid::new(1, 2), 2, &mut x)?;
            compute.copy(&x, &mut y)?;
            down.download(&y, &mut output)?;
            input.as_mut_slice()?.fill(99);
            assert_eq!(output.as_slice()?, [2 * round + 1, 21]);
        }
        up.upload(&device.pinned::<u8>(0)?, &mut device.zeros(0)?)
    });
}

#[test]
fn events_time_the_work_between_them() {
    on_each_device(|device| {
        let (stream, mut y) = (device.stream()?, device.zeros(1024)?);
        let start = stream.record()?;
        step::launch(&stream, Grid::cover(1024), 2, &mut y)?;
        let end = stream.record()?;
        assert!(end.duration_since(&start)? > Duration::ZERO);
        assert_eq!(start.duration_since(&end)?, Duration::ZERO);
        assert!(end.is_reached()?);
        Ok(())
    });
}

#[test]
fn many_threads_share_a_device_and_an_input() {
    on_each_device(|device| {
        let x = device.upload(&[1u32, 2])?;
        let work = |factor: u32| -> Result<()> {
            let (stream, mut y) = (device.stream()?, device.zeros(2)?);
            for _ in 0..10 {
                stream.copy(&x, &mut y)?;
                step::launch(&stream, Grid::new(1, 2), factor, &mut y)?;
                assert_eq!(y.to_vec()?, [factor + 1, 2 * factor + 1]);
            }
            Ok(())
        };
        thread::scope(|scope| {
            let threads = [2, 3, 4, 5].map(|factor| scope.spawn(move || work(factor)));
            threads.into_iter().try_for_each(|t| t.join().unwrap())
        })
    });
}

#[test]
fn lengths_and_devices_must_agree() {
    on_each_device(|device| {
        let (stream, other) = (device.stream()?, Device::open("emu:ptx")?);
        let (x, mut y) = (device.zeros::<u32>(2)?, device.zeros(3)?);
        let text = "the source has 2 elements, but the destination has 3";
        assert_fails(stream.copy(&x, &mut y), ErrorKind::Length, text);
        assert_fails(
            stream.upload(&device.pinned(2)?, &mut y),
            ErrorKind::Length,
            text,
        );
        let wrong = ErrorKind::WrongDevice;
        assert_fails(stream.copy(&other.zeros(3)?, &mut y), wrong, "the source");
        assert_fails(stream.download(&x, &mut other.pinned(2)?), wrong, "pinned");
        assert_fails(stream.wait(&other.stream()?.record()?), wrong, "the event");
        assert_fails(
            other.capture(|_| Ok(()))?.launch(device),
            wrong,
            "the graph",
        );
        assert_fails(
            device.pinned::<u32>(usize::MAX),
            ErrorKind::OutOfMemory,
            "u32",
        );
        Ok(())
    });
}

#[test]
fn a_graph_runs_only_when_launched_and_sees_new_contents() {
    on_each_device(|device| {
        let (mut x, mut y) = (device.upload(&[1])?, device.zeros(1)?);
        let graph = device.capture(|stream| {
            step::launch(stream, Grid::new(1, 1), 2, &mut x)?;
            stream.copy(&x, &mut y)?;
            step::launch(stream, Grid::new(1, 1), 10, &mut y)
        })?;
        assert_eq!(y.to_vec()?, [0]);
        graph.launch(&device.stream()?)?;
        graph.launch(device)?;
        assert_eq!(y.to_vec()?, [71]);
        x.copy_from(&[0])?;
        graph.launch(device)?;
        assert_eq!(y.to_vec()?, [11]);
        drop(device.zeros::<u32>(1)?);
        graph.launch(device)?;
        drop(x);
        assert_fails(graph.launch(device), ErrorKind::Graph, "has been dropped");
        Ok(())
    });
}

#[test]
fn each_launch_of_a_graph_reports_its_panic() {
    on_each_device(|device| {
        let mut y = device.zeros(1)?;
        let graph = device.capture(|stream| step::launch(stream, Grid::new(1, 2), 2, &mut y))?;
        device.sync()?;
        for _ in 0..2 {
            let finished = graph.launch(device).and(device.sync());
            assert_fails(finished, ErrorKind::Panic, "the index is 1");
        }
        Ok(())
    });
}

#[test]
fn a_capture_that_goes_wrong_leaves_the_device_usable() {
    on_each_device(|device| {
        let (mut y, mut pinned) = (device.zeros::<u32>(1)?, device.pinned(1)?);
        let (graph, event) = (device.capture(|_| Ok(()))?, device.stream()?.record()?);
        for refused in [
            device.capture(|stream| stream.sync()),
            device.capture(|stream| stream.record().map(drop)),
            device.capture(|stream| stream.wait(&event)),
            device.capture(|stream| stream.download(&y, &mut pinned)),
            device.capture(|stream| graph.launch(stream)),
        ] {
            assert_fails(refused, ErrorKind::Graph, "takes only kernels and `copy`");
        }
        let unwound = catch_unwind(AssertUnwindSafe(|| {
            device.capture(|_| panic!("on purpose"))
        }));
        assert!(unwound.is_err());
        step::launch(&device.stream()?, Grid::new(1, 1), 2, &mut y)?;
        assert_eq!(y.to_vec()?, [1]);
        Ok(())
    });
}
