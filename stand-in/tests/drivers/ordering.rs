//! Streams keep out of each other's memory. The stand-ins run only what is waited for, so any
//! missing order gives a wrong value or a fault.

use crate::kernels::{accumulate, first_texel, increase, paint};
use crate::{assert_fails, with_each_vendor};
use isowave::ErrorKind;
use isowave::prelude::*;
use std::mem::ManuallyDrop;

const FOLLOW: [&str; 2] = ["cuStreamWaitEvent", "hipStreamWaitEvent"];

#[test]
fn random_work_gives_the_results_of_running_it_in_order() {
    with_each_vendor(|_, card| {
        let device = Device::open(card)?;
        let mut seed = 1u64;
        let mut below = |limit: usize| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (seed >> 33) as usize % limit
        };
        let mut streams = [device.default_stream(), device.stream()?, device.stream()?];
        let mut buffers = [device.zeros(24)?, device.zeros(24)?, device.zeros(24)?];
        let (mut pinned, mut event) = (device.pinned::<u32>(4)?, streams[0].record()?);
        let (mut models, mut pinned_model) = ([[0u32; 24]; 3], [0; 4]);
        for step in 0..3000 {
            let stream = &streams[below(3)];
            let [from, to] = [below(21), below(21)].map(|start| start..start + 4);
            let first = below(3);
            let pair = [first, (first + 1 + below(2)) % 3];
            let [x, y] = buffers.get_disjoint_mut(pair).unwrap();
            let (x, mut y) = (x.slice(from.clone())?, y.slice_mut(to.clone())?);
            let [x_model, y_model] = models.get_disjoint_mut(pair).unwrap();
            let (x_model, y_model) = (&x_model[from], &mut y_model[to]);
            match below(20) {
                0..=3 => {
                    increase::launch(stream, Grid::new(1, 4), step, &mut y)?;
                    y_model.iter_mut().for_each(|y| *y = y.wrapping_add(step));
                }
                4..=7 => {
                    accumulate::launch(stream, Grid::new(1, 4), &x, &mut y)?;
                    (0..4).for_each(|i| y_model[i] = y_model[i].wrapping_add(x_model[i]));
                }
                8 => stream
                    .copy(&x, &mut y)
                    .map(|()| y_model.copy_from_slice(x_model))?,
                9 => (stream.upload(&pinned, &mut y))
                    .map(|()| y_model.copy_from_slice(&pinned_model))?,
                10 => (stream.download(&x, &mut pinned))
                    .map(|()| pinned_model.copy_from_slice(x_model))?,
                11 => assert_eq!(pinned.as_slice()?, pinned_model, "at step {step}"),
                12 => [pinned.as_mut_slice()?[0], pinned_model[0]] = [step; 2],
                13 => assert_eq!(x.to_vec()?, x_model, "at step {step}"),
                14 => y.copy_from(&[step; 4]).map(|()| y_model.fill(step))?,
                15 => y.fill_zero().map(|()| y_model.fill(0))?,
                16 => event = stream.record()?,
                17 => stream.wait(&event)?,
                18 => {
                    let graph = device.capture(|on| on.copy(&x, &mut y))?;
                    graph.launch(stream)?;
                    y_model.copy_from_slice(x_model);
                    // Dropping it would wait for everything.
                    std::mem::forget(graph);
                }
                _ => match below(3) {
                    0 => stream.sync()?,
                    1 => event.sync()?,
                    _ => streams[1 + below(2)] = device.stream()?,
                },
            }
        }
        for (buffer, model) in buffers.iter().zip(models) {
            assert_eq!(buffer.to_vec()?, model);
        }
        Ok(())
    });
}

#[test]
fn only_a_conflict_makes_a_stream_wait() {
    with_each_vendor(|driver, card| {
        let follows = || driver.calls(FOLLOW[usize::from(card == "hip:0")]);
        let device = Device::open(card)?;
        let (a, b, one) = (device.stream()?, device.stream()?, Grid::new(1, 1));
        let (x, mut y) = (device.upload(&[1])?, device.upload(&[0, 0])?);
        let (mut left, mut right) = y.split_at_mut(1)?;
        accumulate::launch(&a, one, &x, &mut left)?;
        accumulate::launch(&b, one, &x, &mut right)?;
        assert_eq!(follows(), 0, "a shared input, and disjoint outputs");
        b.wait(&a.record()?)?;
        accumulate::launch(&b, one, &left, &mut right)?;
        assert_eq!(follows(), 1, "the program's own wait is enough");
        accumulate::launch(&a, one, &right, &mut left)?;
        accumulate::launch(&a, one, &right, &mut left)?;
        assert_eq!(follows(), 2);
        assert_eq!(y.to_vec()?, [5, 2]);
        Ok(())
    });
}

#[test]
fn work_stays_ordered_past_what_a_stream_can_note() {
    with_each_vendor(|_, card| {
        let device = Device::open(card)?;
        let (mut y, mut z) = (device.zeros(300)?, device.zeros(1)?);
        // Before there is a second stream, nothing is noted at all.
        increase::launch(&device, Grid::new(1, 1), 5, &mut z)?;
        let (a, b) = (device.stream()?, device.stream()?);
        for start in 0..300 {
            increase::launch(&a, Grid::new(1, 1), 1, &mut y.slice_mut(start..=start)?)?;
        }
        accumulate::launch(&b, Grid::new(1, 1), &y.slice(..1)?, &mut z)?;
        b.sync()?;
        assert_eq!(z.to_vec()?, [6]);
        Ok(())
    });
}

#[test]
fn nothing_is_freed_under_any_stream() {
    with_each_vendor(|driver, card| {
        let device = Device::open(card)?;
        let (stream, mut y) = (device.stream()?, device.zeros(1)?);
        accumulate::launch(&stream, Grid::new(1, 1), &device.upload(&[7])?, &mut y)?;
        stream.download(&y, &mut device.pinned(1)?)?;
        paint::launch(
            &stream,
            Grid::new(1, 1),
            1.0,
            &mut device.zero_image::<f32, _>(1)?,
        )?;
        assert_eq!(driver.live().allocations, 3, "`y`, and two status records");
        stream.sync()?;
        assert_eq!(y.to_vec()?, [7]);
        Ok(())
    });
}

#[test]
fn a_graph_is_ordered_like_a_launch_even_if_it_and_its_stream_are_forgotten() {
    with_each_vendor(|_, card| {
        let (device, one) = (Device::open(card)?, Grid::new(1, 1));
        let (mut x, mut y) = (device.upload(&[7])?, device.zeros(1)?);
        let graph = device.capture(|on| accumulate::launch(on, one, &x, &mut y))?;
        let launch_and_forget = || {
            let stream = ManuallyDrop::new(device.stream()?);
            graph.launch(&*stream)
        };
        launch_and_forget()?;
        x.copy_from(&[20])?;
        launch_and_forget()?;
        assert_eq!(y.to_vec()?, [27]);
        launch_and_forget()?;
        drop(x);
        assert_fails(launch_and_forget(), ErrorKind::Graph, "has been dropped");
        std::mem::forget(graph);
        assert_eq!(y.to_vec()?, [47]);
        Ok(())
    });
}

#[test]
fn images_are_ordered_too_even_behind_a_slice_of_samplers() {
    with_each_vendor(|_, card| {
        let device = Device::open(card)?;
        let (a, b, one) = (device.stream()?, device.stream()?, Grid::new(1, 1));
        let (mut image, mut y) = (device.zero_image::<f32, _>(1)?, device.upload(&[0.0])?);
        paint::launch(&a, one, 2.0, &mut image)?;
        let samplers = [image.sampler(Filter::Nearest, AddressMode::Clamp)?];
        let samplers = device.upload_samplers(&samplers)?;
        first_texel::launch(&b, one, &samplers, &mut y)?;
        // Dropping them would wait for the launch.
        std::mem::forget(samplers);
        paint::launch(&a, one, 3.0, &mut image)?;
        assert_eq!(image.to_vec()?, [3.0]);
        assert_eq!(y.to_vec()?, [2.0]);
        Ok(())
    });
}

#[test]
fn a_panic_reaches_whoever_waits_for_its_results() {
    with_each_vendor(|_, card| {
        let device = Device::open(card)?;
        let (compute, copies) = (device.stream()?, device.stream()?);
        let (mut y, mut pinned) = (device.zeros(1)?, device.pinned(1)?);
        increase::launch(&compute, Grid::new(1, 2), 1, &mut y)?;
        copies.download(&y, &mut pinned)?;
        increase::launch(&compute, Grid::new(1, 1), 1, &mut y)?;
        assert_fails(pinned.as_slice(), ErrorKind::Panic, "the index is 1");
        device.sync()
    });
}

#[test]
fn waiting_for_one_stream_leaves_the_others_running() {
    with_each_vendor(|_, card| {
        let device = Device::open(card)?;
        let (a, b) = (device.stream()?, device.stream()?);
        let (mut y, mut z) = (device.upload(&[0])?, device.upload(&[0])?);
        increase::launch(&a, Grid::new(1, 1), 1, &mut y)?;
        increase::launch(&b, Grid::new(1, 1), 1, &mut z)?;
        let event = a.record()?;
        assert_eq!(z.to_vec()?, [1]);
        assert!(!event.is_reached()?);
        event.sync()?;
        assert!(event.is_reached()?);
        Ok(())
    });
}

#[test]
fn occupancy_is_the_drivers() {
    with_each_vendor(|_, card| {
        let device = Device::open(card)?;
        let half = device.max_shared_bytes() / 2;
        assert_eq!(device.occupancy(increase::KERNEL, (16, 16), 0)?, 8);
        assert_eq!(device.occupancy(increase::KERNEL, 64, half)?, 2);
        let refused = device.occupancy(increase::KERNEL, 64, 3 * half);
        assert_fails(refused, ErrorKind::SharedMemory, "limit");
        Ok(())
    });
}
