//! cudarc's own code and ours, on the same memory and streams.

use crate::kernels::{accumulate, increase};
use crate::{assert_fails, with_stand_in};
use cudarc::driver::sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
use cudarc::driver::{CudaContext, result};
use isowave::__private::address;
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

/// That is where candle keeps its tensors.
#[test]
fn a_launch_goes_between_the_work_of_the_per_thread_stream() {
    with_stand_in(|_| {
        let (device, theirs) = (
            Device::best()?,
            CudaContext::new(0).unwrap().per_thread_stream(),
        );
        let mut y = theirs.alloc_zeros::<u32>(2).unwrap();
        increase::launch(&device, Grid::new(1, 1), 3, &mut y)?;
        assert_eq!(theirs.clone_dtoh(&y).unwrap(), [3, 0]);
        device.sync()
    });
}

#[test]
fn cudarc_waits_for_a_launch_that_reads_its_slice_through_a_tensor_map() {
    #[kernel]
    fn hold(_map: &isowave::hopper::TensorMap<u32, 1, 8>, y: &mut u32) {
        *y = 1;
    }

    with_stand_in(|_| {
        let (device, context) = (Device::best()?, CudaContext::new(0).unwrap());
        let [theirs, other] = [(); 2].map(|()| context.new_stream().unwrap());
        let (mut matrix, mut y) = (theirs.alloc_zeros::<u32>(8).unwrap(), device.zeros(1)?);
        let map = device.tensor_map(&matrix, 1, 8, 8)?;
        hold::launch(&device, Grid::new(1, 1), &map, &mut y)?;
        other.memset_zeros(&mut matrix).unwrap();
        other.synchronize().unwrap();
        assert_eq!(peek(&y), 1);
        Ok(())
    });
}

/// What the buffer holds now, without running the work that is queued for it.
fn peek(buffer: &DeviceBuffer<u32>) -> u32 {
    let (stream, mut value) = (CudaContext::new(0).unwrap().per_thread_stream(), [0]);
    // SAFETY: the buffer has an element.
    unsafe { result::memcpy_dtoh_async(&mut value, address(buffer), stream.cu_stream()) }.unwrap();
    value[0]
}

#[test]
fn cudarcs_own_capture_cannot_take_our_work() {
    with_stand_in(|_| {
        let device = Device::best()?;
        let theirs = CudaContext::new(0).unwrap().new_stream().unwrap();
        let (stream, mut ours) = (device.wrap_stream(&theirs)?, device.zeros(1)?);
        let (mut slice, one) = (theirs.alloc_zeros::<u32>(1).unwrap(), Grid::new(1, 1));
        theirs
            .begin_capture(CU_STREAM_CAPTURE_MODE_RELAXED)
            .unwrap();
        for refused in [
            increase::launch(&stream, one, 1, &mut ours),
            increase::launch(&device, one, 1, &mut slice),
            stream.lend(&ours, |_| ()),
        ] {
            assert_fails(refused, ErrorKind::Graph, "another library is capturing");
        }
        Ok(())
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
