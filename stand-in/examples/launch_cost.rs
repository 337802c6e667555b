//! The host's cost of a launch, beside a bare `cuLaunchKernel` of the same kernel and arguments.
//!
//! `cargo run --release -p isowave-stand-in --example launch_cost` uses the stand-in, whose launch
//! does far less than a real driver's. With `-- --card` it uses the machine's driver.
#![allow(unsafe_code)]

use cudarc::driver::sys::{self, CUresult::CUDA_SUCCESS};
use isowave::__private::address;
use isowave::prelude::*;
use std::ffi::{CString, c_void};
use std::ptr::null_mut;
use std::time::Instant;

/// Few enough that no driver's queue fills up.
const BATCH: u32 = 250;
const ROUNDS: usize = 200;
/// So many sizes take turns where each is new: far more than a kernel remembers.
const SIZES: usize = 2048;

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_idx().x;
    if i < y.len() {
        y[i] += a * x[i];
    }
}

/// The nanoseconds of one call, in a batch that starts with an idle device.
fn time(mut launch: impl FnMut()) -> f64 {
    // SAFETY: the context is current.
    assert_eq!(unsafe { sys::cuCtxSynchronize() }, CUDA_SUCCESS);
    let start = Instant::now();
    (0..BATCH).for_each(|_| launch());
    start.elapsed().as_secs_f64() * 1e9 / f64::from(BATCH)
}

fn main() -> isowave::Result<()> {
    if !std::env::args().any(|argument| argument == "--card") {
        isowave_stand_in::install();
    }
    let device = Device::open("cuda:0")?;
    let (x, mut y) = (device.zeros::<f32>(64)?, device.zeros::<f32>(64 + SIZES)?);
    let ptx = CString::new(saxpy::KERNEL.binary(Target::Ptx).expect("it has PTX")).unwrap();
    let (mut module, mut function) = (null_mut(), null_mut());
    // SAFETY: the allocations have made the context current, and the results go to locals.
    unsafe {
        sys::cuModuleLoadDataEx(&mut module, ptx.as_ptr().cast(), 0, null_mut(), null_mut());
        let found = sys::cuModuleGetFunction(&mut function, module, c"saxpy".as_ptr());
        assert_eq!(found, CUDA_SUCCESS);
    }
    let mut words = [2f32.to_bits().into(), address(&x), 64, address(&y), 32, 0];
    let mut pieces = words.each_mut().map(|word| std::ptr::from_mut(word).cast());
    let length: *mut c_void = pieces[4];
    let mut bare = |(blocks, len): (usize, usize)| {
        // SAFETY: that piece is the length of `y`, in `words`.
        unsafe { length.cast::<u64>().write(len as u64) };
        let (stream, pieces, extra) = (null_mut(), pieces.as_mut_ptr(), null_mut());
        let blocks = blocks as u32;
        // SAFETY: the pieces follow docs/abi.md, and no index is out of bounds.
        let code = unsafe {
            sys::cuLaunchKernel(function, blocks, 1, 1, 32, 1, 1, 0, stream, pieces, extra)
        };
        assert_eq!(code, CUDA_SUCCESS);
    };
    println!("{device:?}: nanoseconds of one launch, the best of {ROUNDS} batches");
    for (case, streams, sizes) in [
        ("one stream", 1, 1),
        ("one stream, eight sizes in turn", 1, 8),
        ("one stream, a new grid and length each time", 1, SIZES),
        ("two streams", 2, 1),
    ] {
        let _other = (streams == 2).then(|| device.stream()).transpose()?;
        let turns = || (0..sizes).map(|turn| (1 + turn % 2, 64 + turn)).cycle();
        let (mut our_turns, mut their_turns) = (turns(), turns());
        let mut ours = || {
            let (blocks, len) = our_turns.next().unwrap();
            let mut y = y.slice_mut(..len).unwrap();
            saxpy::launch(&device, Grid::new(blocks, 32), 2.0, &x, &mut y).unwrap();
        };
        let mut theirs = || bare(their_turns.next().unwrap());
        let (mut driver, mut typed) = (f64::MAX, f64::MAX);
        for _ in 0..ROUNDS {
            driver = driver.min(time(&mut theirs));
            typed = typed.min(time(&mut ours));
        }
        let (added, ratio) = (typed - driver, typed / driver);
        println!(
            "{case}: cuLaunchKernel {driver:.0}, saxpy::launch {typed:.0}, added {added:.0}, \
             ratio {ratio:.3}"
        );
    }
    device.sync()
}
