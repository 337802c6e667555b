//! The functions that the two APIs have alike.

use super::put;
use crate::code::*;
use crate::context::{Call, End};
use crate::driver::Handle;
use std::ffi::{CStr, c_char, c_void};

const CAPTURE_MODE_RELAXED: u32 = 2;

exports! { driver, vendor;
    fn cuDeviceGetCount | hipGetDeviceCount(count: *mut i32) {
        put(count, vendor.cards() as i32)
    }

    fn cuMemAlloc_v2 | hipMalloc(address: *mut u64, bytes: usize) {
        put(address, driver.current(vendor)?.allocate(bytes)?)
    }

    fn cuMemFree_v2 | hipFree(address: u64) {
        driver.current(vendor)?.free(address)
    }

    fn cuMemHostAlloc | hipHostMalloc(host: *mut usize, bytes: usize, flags: u32) {
        require(flags == 0)?;
        put(host, driver.current(vendor)?.allocate_pinned(bytes)?)
    }

    fn cuMemFreeHost | hipHostFree(host: usize) {
        driver.current(vendor)?.free_pinned(host)
    }

    fn cuMemsetD8Async | hipMemsetD8Async(address: u64, value: u8, bytes: usize, stream: Handle) {
        driver.current(vendor)?.fill(stream, address, value, bytes)
    }

    fn cuMemcpyHtoDAsync_v2 | hipMemcpyHtoDAsync(to: u64, from: usize, bytes: usize, stream: Handle) {
        driver.current(vendor)?.copy(stream, End::Host(from), End::Device(to), bytes)
    }

    fn cuMemcpyDtoHAsync_v2 | hipMemcpyDtoHAsync(to: usize, from: u64, bytes: usize, stream: Handle) {
        driver.current(vendor)?.copy(stream, End::Device(from), End::Host(to), bytes)
    }

    fn cuMemcpyDtoDAsync_v2 | hipMemcpyDtoDAsync(to: u64, from: u64, bytes: usize, stream: Handle) {
        driver.current(vendor)?.copy(stream, End::Device(from), End::Device(to), bytes)
    }

    fn cuModuleUnload | hipModuleUnload(module: Handle) {
        driver.current(vendor)?.unload(module)
    }

    fn cuModuleGetFunction | hipModuleGetFunction(
        function: *mut Handle,
        module: Handle,
        name: *const c_char
    ) {
        require(!name.is_null())?;
        let name = CStr::from_ptr(name).to_string_lossy();
        put(function, driver.current(vendor)?.find_function(module, &name)?)
    }

    fn cuLaunchKernel | hipModuleLaunchKernel(
        function: Handle,
        blocks_x: u32, blocks_y: u32, blocks_z: u32,
        threads_x: u32, threads_y: u32, threads_z: u32,
        dynamic_shared: u32,
        stream: Handle,
        pieces: *const *const u8,
        extra: *const c_void
    ) {
        let context = driver.current(vendor)?;
        let kernel = &context.function(function)?.kernel;
        require(extra.is_null() && (kernel.params().is_empty() || !pieces.is_null()))?;
        let mut params = vec![0; kernel.params_size()];
        for (index, param) in kernel.params().iter().enumerate() {
            let piece = *pieces.add(index);
            require(!piece.is_null())?;
            piece.copy_to_nonoverlapping(params[param.offset..].as_mut_ptr(), param.size);
        }
        context.launch(stream, Call {
            function,
            blocks: [blocks_x, blocks_y, blocks_z],
            threads: [threads_x, threads_y, threads_z],
            dynamic_shared,
            params,
        })
    }

    fn cuOccupancyMaxActiveBlocksPerMultiprocessor
        | hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: *mut i32,
        function: Handle,
        threads: i32,
        dynamic_shared: usize
    ) {
        require(threads > 0)?;
        let function = driver.current(vendor)?.function(function)?;
        let shared = function.kernel.static_shared() as usize + dynamic_shared;
        let fitting = vendor.max_shared() as usize / shared.max(1);
        let allowed = dynamic_shared <= function.max_dynamic_shared as usize;
        put(blocks, (2048 / threads).min(fitting as i32) * i32::from(allowed))
    }

    fn cuStreamCreate | hipStreamCreateWithFlags(stream: *mut Handle, flags: u32) {
        put(stream, driver.current(vendor)?.streams.create(flags)?)
    }

    fn cuStreamDestroy_v2 | hipStreamDestroy(stream: Handle) {
        let context = driver.current(vendor)?;
        // The stream's work outlives it.
        let _ = context.synchronize(stream);
        context.streams.destroy(stream)
    }

    fn cuStreamSynchronize | hipStreamSynchronize(stream: Handle) {
        driver.current(vendor)?.synchronize(stream)
    }

    fn cuStreamWaitEvent | hipStreamWaitEvent(stream: Handle, event: Handle, flags: u32) {
        require(flags == 0)?;
        driver.current(vendor)?.streams.follow(stream, event)
    }

    fn cuEventCreate | hipEventCreateWithFlags(event: *mut Handle, flags: u32) {
        put(event, driver.current(vendor)?.streams.create_event(flags)?)
    }

    fn cuEventDestroy_v2 | hipEventDestroy(event: Handle) {
        driver.current(vendor)?.streams.destroy_event(event)
    }

    fn cuEventRecord | hipEventRecord(event: Handle, stream: Handle) {
        driver.current(vendor)?.streams.record(event, stream)
    }

    fn cuEventSynchronize | hipEventSynchronize(event: Handle) {
        driver.current(vendor)?.await_event(event).map(drop)
    }

    // Asking lets the work run, so that a loop which polls does end.
    fn cuEventQuery | hipEventQuery(event: Handle) {
        let was_reached = driver.current(vendor)?.await_event(event)?;
        was_reached.then_some(()).ok_or(NOT_READY)
    }

    fn cuEventElapsedTime | hipEventElapsedTime(milliseconds: *mut f32, start: Handle, end: Handle) {
        put(milliseconds, driver.current(vendor)?.streams.milliseconds(start, end)?)
    }

    fn cuStreamBeginCapture_v2 | hipStreamBeginCapture(stream: Handle, mode: u32) {
        (mode == CAPTURE_MODE_RELAXED).then_some(()).ok_or(NOT_SUPPORTED)?;
        driver.current(vendor)?.streams.begin_capture(stream)
    }

    fn cuStreamIsCapturing | hipStreamIsCapturing(stream: Handle, status: *mut u32) {
        put(status, driver.current(vendor)?.streams.is_capturing(stream)?.into())
    }

    fn cuStreamEndCapture | hipStreamEndCapture(stream: Handle, graph: *mut Handle) {
        put(graph, driver.current(vendor)?.streams.end_capture(stream)?)
    }

    fn cuGraphInstantiateWithFlags | hipGraphInstantiateWithFlags(
        instance: *mut Handle,
        graph: Handle,
        flags: u64
    ) {
        require(flags == 0)?;
        put(instance, driver.current(vendor)?.streams.instantiate(graph)?)
    }

    fn cuGraphDestroy | hipGraphDestroy(graph: Handle) {
        driver.current(vendor)?.streams.destroy_graph(graph, false)
    }

    fn cuGraphExecDestroy | hipGraphExecDestroy(graph: Handle) {
        driver.current(vendor)?.streams.destroy_graph(graph, true)
    }

    fn cuGraphLaunch | hipGraphLaunch(graph: Handle, stream: Handle) {
        driver.current(vendor)?.streams.launch_graph(graph, stream)
    }
}
