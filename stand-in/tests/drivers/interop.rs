//! cudarc's own code and ours, on the same memory and streams.

use crate::kernels::{accumulate, increase};
use crate::{assert_fails, with_stand_in};
use cudarc::driver::CudaContext;
use isowave::ErrorKind;
use isowave::prelude::*;

#[test]
fn kernels_run_on_cudarcs_slices_from_any_stream() {
    with_stand_in(|driver| {
        let (device, context) = (Device::best()?, CudaContext::new(0).unwrap());
        let [theirs, other] = [(); 2].map(|()| context.new_stream().unwrap());
        let streams = [device.wrap_stream(&theirs)?, device.stream()?];
        for stream in streams.iter().chain([&device.default_stream()]) {
            let x = other.clone_htod(&[1u32, 2, 3]).unwrap();
            let mut y = theirs.alloc_zeros::<u32>(3).unwrap();
            let copies = driver.calls("cuMemcpyDtoDAsync_v2");
            accumulate::launch(stream, Grid::new(1, 3), &x, &mut y)?;
            accumulate::launch(
                stream,
                Grid::new(1, 2),
                &x.slice(1..),
                &mut y.slice_mut(..2),
            )?;
            assert_eq!(driver.calls("cuMemcpyDtoDAsync_v2"), copies);
            drop(x);
            assert_eq!(other.clone_dtoh(&y).unwrap(), [3, 5, 3]);
        }
        device.sync()
    });
}

#[test]
fn cudarc_works_on_a_lent_buffer() {
    with_stand_in(|driver| {
        let (device, context) = (Device::best()?, CudaContext::new(0).unwrap());
        let [theirs, other] = [(); 2].map(|()| context.new_stream().unwrap());
        let stream = device.wrap_stream(&theirs)?;
        let (mut x, mut y) = (device.zeros(2)?, device.zeros(2)?);
        increase::launch(&device, Grid::new(1, 2), 4, &mut x)?;
        let copied = stream.lend(&x, |x| {
            stream.lend_mut(&mut y, |mut y| other.memcpy_dtod(&x, &mut y))
        });
        copied??.unwrap();
        increase::launch(&device, Grid::new(1, 1), 1, &mut x)?;
        increase::launch(&device, Grid::new(1, 1), 2, &mut y)?;
        assert_eq!((x.to_vec()?, y.to_vec()?), (vec![5, 4], vec![6, 4]));
        assert_eq!(driver.calls("cuMemFree_v2"), 0);

        let graph = device.capture(|on| increase::launch(on, Grid::new(1, 1), 1, &mut x))?;
        let launched = stream.lend(&x, |_| graph.launch(&device))?;
        assert_fails(launched, ErrorKind::Graph, "lent out");
        graph.launch(&device)
    });
}

#[test]
fn what_cannot_be_kept_safe_is_refused() {
    with_stand_in(|_| {
        let (device, context) = (Device::best()?, CudaContext::new(0).unwrap());
        let mut y = context.default_stream().alloc_zeros::<u32>(1).unwrap();
        for elsewhere in ["cuda:1", "emu:ptx"] {
            let elsewhere = Device::open(elsewhere)?;
            let launched = increase::launch(&elsewhere, Grid::new(1, 1), 1, &mut y);
            assert_fails(launched, ErrorKind::WrongDevice, "a context of cuda:0");
            let wrapped = elsewhere.wrap_stream(&context.default_stream());
            assert_fails(wrapped, ErrorKind::WrongDevice, "the stream belongs");
        }
        let captured = device.capture(|on| increase::launch(on, Grid::new(1, 1), 1, &mut y));
        assert_fails(captured, ErrorKind::Graph, "another library's memory");
        let wrapped = device.wrap_stream(&context.per_thread_stream());
        assert_fails(wrapped, ErrorKind::Driver, "per-thread");
        let lent = device.stream()?.lend(&device.zeros::<u8>(1)?, |_| ());
        assert_fails(lent, ErrorKind::Driver, "wrap_stream");
        Ok(())
    });
}
