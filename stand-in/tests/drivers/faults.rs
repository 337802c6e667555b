//! Each call of a driver fails in turn.

use crate::kernels::{increase, last_shared};
use crate::{assert_fails, with_each_vendor, with_stand_in};
use isowave::prelude::*;
use isowave::{ErrorKind, Result};

const UNKNOWN: u32 = 999;

/// CUDA's name and HIP's.
const CALLS: [[&str; 2]; 22] = [
    ["cuCtxSetCurrent", "hipSetDevice"],
    ["cuMemAlloc_v2", "hipMalloc"],
    ["cuMemFree_v2", "hipFree"],
    ["cuMemHostAlloc", "hipHostMalloc"],
    ["cuMemFreeHost", "hipHostFree"],
    ["cuMemsetD8Async", "hipMemsetD8Async"],
    ["cuMemcpyHtoDAsync_v2", "hipMemcpyHtoDAsync"],
    ["cuMemcpyDtoHAsync_v2", "hipMemcpyDtoHAsync"],
    ["cuMemcpyDtoDAsync_v2", "hipMemcpyDtoDAsync"],
    ["cuModuleLoadDataEx", "hipModuleLoadDataEx"],
    ["cuModuleGetFunction", "hipModuleGetFunction"],
    ["cuLaunchKernel", "hipModuleLaunchKernel"],
    ["cuStreamCreate", "hipStreamCreateWithFlags"],
    ["cuStreamSynchronize", "hipStreamSynchronize"],
    ["cuStreamWaitEvent", "hipStreamWaitEvent"],
    ["cuEventCreate", "hipEventCreateWithFlags"],
    ["cuEventRecord", "hipEventRecord"],
    ["cuEventSynchronize", "hipEventSynchronize"],
    ["cuStreamBeginCapture_v2", "hipStreamBeginCapture"],
    ["cuStreamEndCapture", "hipStreamEndCapture"],
    [
        "cuGraphInstantiateWithFlags",
        "hipGraphInstantiateWithFlags",
    ],
    ["cuGraphLaunch", "hipGraphLaunch"],
];

fn round(device: &Device) -> Result<Vec<u32>> {
    let (mut y, mut z) = (device.upload(&[1, 2])?, device.zeros(2)?);
    let stream = device.stream()?;
    increase::launch(device, Grid::new(1, 2), 5, &mut y)?;
    stream.copy(&y, &mut z)?;
    let graph = device.capture(|on| increase::launch(on, Grid::new(1, 1), 1, &mut z))?;
    graph.launch(device)?;
    stream.download(&z, &mut device.pinned(2)?)?;
    stream.record()?.sync()?;
    drop(y);
    z.to_vec()
}

#[test]
fn every_failed_call_is_reported_and_survived() {
    with_each_vendor(|driver, card| {
        for names in CALLS {
            let function = names[usize::from(card == "hip:0")];
            let (device, before) = (Device::open(card)?, driver.live());
            // SAFETY: it only leaves the thread without a context, which must then be bound.
            unsafe { cudarc::driver::sys::cuCtxSetCurrent(std::ptr::null_mut()) };
            driver.fail_next(function, UNKNOWN);
            assert_fails(round(&device), ErrorKind::Driver, function);
            assert_eq!(round(&device)?, [7, 7], "after {function}");
            drop(device);
            let after = driver.live();
            let leaked = after.allocations - before.allocations.min(after.allocations);
            // Only memory whose own release failed is lost.
            let lost = usize::from(function.contains("Free"));
            assert!(leaked <= lost, "after {function}: {after:?}");
        }
        Ok(())
    });
}

#[test]
fn codes_become_kinds() {
    with_each_vendor(|driver, card| {
        let (device, hip) = (Device::open(card)?, usize::from(card == "hip:0"));
        driver.fail_next(CALLS[1][hip], 2);
        let text = format!("cannot allocate 2 elements of `u32` on {card}: out of memory");
        assert_fails(round(&device), ErrorKind::OutOfMemory, &text);
        driver.fail_next(CALLS[11][hip], 701);
        assert_fails(round(&device), ErrorKind::BlockSize, "use a smaller block");
        driver.fail_next(CALLS[13][hip], 700);
        let text = format!("{} error 700", ["CUDA", "HIP"][hip]);
        assert_fails(round(&device), ErrorKind::Fault, &text);
        Ok(())
    });
}

#[test]
fn so_are_those_for_large_shared_memory() {
    with_stand_in(|driver| {
        for function in ["cuFuncGetAttribute", "cuFuncSetAttribute"] {
            let device = Device::best()?;
            let round = || last_shared(&device, Shared::len(20_000), &mut device.zeros(1)?);
            driver.fail_next(function, UNKNOWN);
            assert_fails(round(), ErrorKind::Driver, function);
            round()?;
        }
        Ok(())
    });
}
