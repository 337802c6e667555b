//! What only shows with an asynchronous driver, or by watching its calls.

use crate::kernels::{CHECKED, MALFORMED, UNCHECKED, add, increase, last_shared};
use crate::{assert_fails, with_each_vendor, with_stand_in};
use cudarc::driver::sys::CUresult;
use isowave::__private::{Foreign, address};
use isowave::{AddressMode, Device, ErrorKind, Filter, Grid, Result, Shared};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::thread;

thread_local! {
    static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
    static BYTES: Cell<isize> = const { Cell::new(0) };
}

/// It does not see the stand-in's allocations, since a shared library has its own allocator.
#[global_allocator]
static COUNTING: Counting = Counting;

struct Counting;

// SAFETY: it passes every request to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        BYTES.set(BYTES.get() + layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        BYTES.set(BYTES.get() - layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[test]
fn a_launch_neither_allocates_nor_waits() {
    with_stand_in(|driver| {
        let device = Device::best()?;
        let mut y = device.zeros(2)?;
        let before_loading = ALLOCATIONS.get();
        add(&CHECKED, &device, 2, 1, &mut y)?;
        add(&UNCHECKED, &device, 2, 1, &mut y)?;
        device.sync()?;
        let activity = || {
            let functions = [
                "cuStreamSynchronize",
                "cuMemcpyHtoDAsync_v2",
                "cuMemcpyDtoHAsync_v2",
            ];
            functions.map(|function| driver.calls(function))
        };
        let (calls, allocations) = (activity(), ALLOCATIONS.get());
        assert!(allocations > before_loading);
        for _ in 0..50 {
            add(&CHECKED, &device, 2, 1, &mut y)?;
            add(&UNCHECKED, &device, 1, 1, &mut y)?;
        }
        assert_eq!(ALLOCATIONS.get(), allocations);
        assert_eq!(activity(), calls);
        assert_eq!(driver.calls("cuModuleLoadDataEx"), 2);
        assert_eq!(y.to_vec()?, [102, 52]);
        Ok(())
    });
}

#[test]
fn a_launch_binds_its_card_only_after_another() {
    with_stand_in(|driver| {
        let (device, other) = (Device::best()?, Device::open("cuda:1")?);
        let mut y = device.zeros(1)?;
        other.zeros::<u8>(1)?;
        let before = driver.calls("cuCtxSetCurrent");
        (0..5).try_for_each(|_| increase::launch(&device, Grid::new(1, 1), 1, &mut y))?;
        assert_eq!(driver.calls("cuCtxSetCurrent"), before + 1);
        assert_eq!(y.to_vec()?, [5]);
        Ok(())
    });
}

#[test]
fn a_launch_that_must_follow_another_stream_does_not_allocate() {
    with_each_vendor(|_, card| {
        let device = Device::open(card)?;
        let (streams, mut y) = ([device.stream()?, device.stream()?], device.zeros(200)?);
        let mut round = |len| -> Result<()> {
            for stream in &streams {
                increase::launch(stream, Grid::new(1, 1), 1, &mut y.slice_mut(..len)?)?;
            }
            Ok(())
        };
        round(1)?;
        let allocations = ALLOCATIONS.get();
        (2..=200).try_for_each(round)?;
        assert_eq!(ALLOCATIONS.get(), allocations);
        assert_eq!(y.to_vec()?[0], 400);
        Ok(())
    });
}

#[test]
fn only_a_kernel_that_can_panic_has_its_status_read() {
    with_stand_in(|driver| {
        let device = Device::best()?;
        let mut y = device.zeros(1)?;
        for (kernel, reads) in [(&UNCHECKED, 0), (&CHECKED, 1), (&UNCHECKED, 1)] {
            add(kernel, &device, 1, 1, &mut y)?;
            add(kernel, &device, 1, 1, &mut y)?;
            device.sync()?;
            assert_eq!(driver.calls("cuMemcpyDtoHAsync_v2"), reads);
        }
        Ok(())
    });
}

#[test]
fn a_panic_surfaces_once_and_outlasts_its_buffer() {
    with_stand_in(|_| {
        let device = Device::best()?;
        let mut y = device.zeros(3)?;
        add(&CHECKED, &device, 4, 1, &mut device.zeros(3)?)?;
        add(&CHECKED, &device, 3, 1, &mut y)?;
        let text = "kernel `add` panicked at add.rs:7: the len is 3 but the index is 3 \
                    (block (0, 0, 0), thread (3, 0, 0))";
        assert_fails(y.to_vec(), ErrorKind::Panic, text);
        add(&CHECKED, &device, 2, 1, &mut y)?;
        assert_eq!(y.to_vec()?, [2, 2, 1]);
        Ok(())
    });
}

#[test]
fn another_thread_cannot_swallow_a_panic() {
    with_stand_in(|_| {
        let device = Device::best()?;
        let mut y = device.zeros(3)?;
        add(&CHECKED, &device, 4, 1, &mut y)?;
        let other = thread::scope(|scope| scope.spawn(|| device.sync()).join().unwrap());
        assert_fails(other, ErrorKind::Panic, "add.rs:7");
        assert_fails(y.to_vec(), ErrorKind::Panic, "add.rs:7");
        device.sync()
    });
}

#[test]
fn a_dropped_buffer_waits_for_its_launch() {
    with_stand_in(|driver| {
        let device = Device::best()?;
        add(&UNCHECKED, &device, 4, 1, &mut device.zeros(4)?)?;
        assert_eq!(driver.live().allocations, 0);
        device.sync()
    });
}

#[test]
fn a_fault_surfaces_late_and_stays() {
    with_stand_in(|_| {
        let device = Device::best()?;
        let mut y = device.zeros(1)?;
        add(&UNCHECKED, &device, 64, 1, &mut y)?;
        assert_fails(y.to_vec(), ErrorKind::Fault, "illegal memory access");
        assert_fails(device.zeros::<u8>(1), ErrorKind::Fault, "all further work");
        assert_fails(device.sync(), ErrorKind::Fault, "CUDA error 700");
        Ok(())
    });
}

#[test]
fn two_cards_work_from_any_thread() {
    with_stand_in(|driver| {
        let devices = [Device::open("cuda:0")?, Device::open("cuda:1")?];
        let work = |n| -> Result<()> {
            let mut buffers = [devices[0].upload(&[10])?, devices[1].upload(&[20])?];
            for (device, y) in devices.iter().zip(&mut buffers) {
                add(&CHECKED, device, 1, n, y)?;
            }
            assert_eq!(buffers[0].to_vec()?, [10 + n]);
            assert_eq!(buffers[1].to_vec()?, [20 + n]);
            thread::spawn(move || drop(buffers)).join().unwrap();
            Ok(())
        };
        thread::scope(|scope| {
            let threads = [1, 2, 3, 4].map(|n| scope.spawn(move || work(n)));
            threads.into_iter().try_for_each(|t| t.join().unwrap())
        })?;
        assert_eq!(driver.live().allocations, 2, "the status records");
        devices.iter().try_for_each(Device::sync)
    });
}

#[test]
fn shared_memory_reaches_the_cards_limit() {
    with_stand_in(|driver| {
        let device = Device::best()?;
        let mut y = device.zeros(1)?;
        let most = device.max_shared_bytes() / 4;
        for (len, raises) in [(12_288, 0), (12_289, 1), (most, 2), (20_000, 2)] {
            last_shared(&device, Shared::len(len), &mut y)?;
            assert_eq!(y.to_vec()?, [len as u32]);
            assert_eq!(driver.calls("cuFuncSetAttribute"), raises);
        }
        let refused = last_shared(&device, Shared::len(most + 1), &mut y);
        assert_fails(refused, ErrorKind::SharedMemory, "limit is 232448");
        Ok(())
    });
}

#[test]
fn a_load_error_carries_the_jit_log() {
    with_stand_in(|_| {
        let device = Device::best()?;
        let refused = add(&MALFORMED, &device, 1, 1, &mut device.zeros(1)?);
        let text = "218 from cuModuleLoadDataEx)\nstand-in JIT: ";
        assert_fails(refused, ErrorKind::Driver, text);
        Ok(())
    });
}

#[test]
fn ten_thousand_rounds_leak_nothing() {
    with_each_vendor(|driver, card| {
        let round = |number: u32| -> Result<()> {
            let device = Device::open(card)?;
            let (stream, mut y) = (device.stream()?, device.zeros(1)?);
            increase::launch(&stream, Grid::new(1, 1), 1, &mut y)?;
            if number.is_multiple_of(100) {
                let graph =
                    device.capture(|on| increase::launch(on, Grid::new(1, 1), 1, &mut y))?;
                graph.launch(&device)?;
                stream.download(&y, &mut device.pinned(1)?)?;
                stream.record()?;
                device.zero_image::<u8, _>(1)?;
            }
            drop(device);
            assert_eq!(driver.live().modules, 1);
            Ok(())
        };
        // Ending the context would hide what was left in it.
        let keeper = Device::open(card)?;
        round(0)?;
        let (handles, bytes) = (driver.live(), BYTES.get());
        (0..10_000).try_for_each(round)?;
        assert_eq!((driver.live(), BYTES.get()), (handles, bytes));
        drop(keeper);
        assert_eq!(driver.live(), Default::default());
        Ok(())
    });
}

#[test]
fn nor_do_they_on_a_device_that_stays_open() {
    with_stand_in(|driver| {
        for name in ["cuda:0", "emu:ptx"] {
            let device = Device::open(name)?;
            let round = |_| -> Result<()> {
                let (stream, mut y) = (device.stream()?, device.zeros(1)?);
                let graph =
                    device.capture(|on| increase::launch(on, Grid::new(1, 1), 1, &mut y))?;
                graph.launch(&stream)?;
                stream.record()?.sync()
            };
            (0..100).try_for_each(round)?;
            let before = (driver.live(), BYTES.get());
            (0..10_000).try_for_each(round)?;
            assert_eq!((driver.live(), BYTES.get()), before, "on {name}");
        }
        Ok(())
    });
}

#[test]
fn foreign_ptx_is_launched() {
    with_stand_in(|_| {
        let device = Device::best()?;
        let y = device.upload(&[1u32, 2])?;
        let kernel = Foreign::load(&device, include_bytes!("kernels.ptx"), "add_unchecked")?;
        let (n, y_address) = (5u32.to_le_bytes(), address(&y).to_le_bytes());
        let params: [&[u8]; 4] = [&n, &y_address, &[0; 8], &[0; 8]];
        // SAFETY: the parameters match, and `y` has an element for each thread.
        unsafe { kernel.launch(Grid::new(1, 2), 0, &params) }?;
        assert_eq!(y.to_vec()?, [6, 7]);
        Ok(())
    });
}

#[test]
fn images_leak_nothing_whichever_call_fails() {
    with_stand_in(|driver| {
        let device = Device::best()?;
        let round = || -> Result<Vec<u8>> {
            let image = device.upload_mipmap((2, 1), &[&[1u8, 2][..], &[3]])?;
            for _ in 0..3 {
                image.sampler(Filter::Linear, AddressMode::Mirror)?;
            }
            assert_eq!(driver.live().images, 4, "an array, a surface, two textures");
            image.to_vec()
        };
        for function in [
            "cuMipmappedArrayCreate",
            "cuMipmappedArrayGetLevel",
            "cuSurfObjectCreate",
            "cuTexObjectCreate",
            "cuMemcpy3D_v2",
        ] {
            driver.fail_next(function, CUresult::CUDA_ERROR_UNKNOWN as u32);
            assert_fails(round(), ErrorKind::Driver, function);
            assert_eq!(round()?, [1, 2], "after {function}");
            assert_eq!(driver.live().images, 0, "after {function}");
        }
        Ok(())
    });
}
