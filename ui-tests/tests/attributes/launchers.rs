//! What `#[kernel]` leaves in the program: options, parameter kinds and registration.

use crate::{INPUTS, emulators, gives};
use isowave::ErrorKind;
use isowave::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering};

#[kernel(block = 32, min_blocks = 2)]
fn every_kind(
    value: u32,
    #[global] slice: &[u32],
    #[constant] table: &[u32; 2],
    single: &u32,
    #[shared] scratch: &mut [u32],
    total: &[AtomicU32; 1],
    _: u8,
) {
    #[shared]
    let mut tile: [u32; 32];
    let t = thread_idx().x;
    tile[t] = value + table[1];
    scratch[t] = slice[t % slice.len()] + *single;
    sync_threads();
    total[0].fetch_add(tile[31 - t] + scratch[31 - t], Ordering::Relaxed);
}

#[test]
fn every_kind_of_parameter_arrives() {
    for device in emulators() {
        let slice = device.upload(&[0, 2]).unwrap();
        let table = device.upload(&[7, 10]).unwrap();
        let single = device.upload(&[100]).unwrap();
        let mut total = device.zeros(1).unwrap();
        let (grid, scratch) = (Grid::cover(32), Shared::len(32));
        every_kind::launch(
            &device, grid, 1000, &slice, &table, &single, scratch, &mut total, 0,
        )
        .unwrap();
        assert_eq!(total.to_vec().unwrap(), [32 * 1111]);
    }
}

#[test]
fn structs_have_the_hosts_layout() {
    #[device]
    #[derive(Clone, Copy, DeviceCopy)]
    #[repr(C, align(16))]
    struct Pair<T>(u8, T);

    #[kernel]
    fn sum(a: u8, pair: Pair<u32>, b: u16, out: &mut [Pair<u64>]) {
        let total = u32::from(a) + u32::from(pair.0) + pair.1 + u32::from(b);
        out[1] = Pair(9, total.into());
    }
    for device in emulators() {
        let mut out = device.zeros(2).unwrap();
        sum::launch(&device, Grid::new(1, 1), 1, Pair(20, 300), 4000, &mut out).unwrap();
        let out = out.to_vec().unwrap();
        assert_eq!((out[0].1, out[1].0, out[1].1), (0, 9, 4321));
    }
}

#[kernel(targets(ptx))]
fn only_ptx() {}

#[test]
fn a_kernel_limited_to_one_target_has_no_other_binary() {
    assert!(only_ptx::KERNEL.binary(Target::Ptx).is_some());
    assert!(only_ptx::KERNEL.binary(Target::Gfx1100).is_none());
    let launch = |name| only_ptx::launch(&Device::open(name).unwrap(), Grid::new(1, 1));
    launch("emu:ptx").unwrap();
    assert_eq!(
        launch("emu:gfx1100").unwrap_err().kind(),
        ErrorKind::NoBinary
    );
}

#[test]
fn kernels_are_registered_wherever_they_are_defined() {
    let is_listed = |kernel| isowave::kernels().any(|listed| std::ptr::eq(listed, kernel));
    #[kernel]
    fn in_a_function() {}
    assert!(is_listed(in_a_function::KERNEL) && is_listed(every_kind::KERNEL));
    assert_eq!(every_kind::KERNEL.module_path(), module_path!());
    assert_eq!(every_kind::KERNEL.block().unwrap().x, 32);
}

#[test]
#[allow(unsafe_code)]
fn unchecked_covers_only_its_own_body() {
    #[device(unchecked)]
    unsafe fn trusting(values: &[u32], i: usize) -> u32 {
        values[i]
    }

    #[kernel(unchecked)]
    unsafe fn all_unchecked(values: &mut [u32]) {
        // SAFETY: the launch below has two elements or more.
        values[0] = unsafe { trusting(values, 1) };
    }

    #[kernel(unchecked)]
    unsafe fn calls_checked(values: &mut [u32]) {
        values[0] = isowave_upstream::element(values, 1);
    }
    assert!(all_unchecked::KERNEL.descriptor().panics.is_empty());
    assert!(!calls_checked::KERNEL.descriptor().panics.is_empty());
    for device in emulators() {
        let mut values = device.upload(&[1, 2]).unwrap();
        // SAFETY: there are two elements.
        unsafe { all_unchecked::launch(&device, Grid::new(1, 1), &mut values) }.unwrap();
        assert_eq!(values.to_vec().unwrap(), [2, 2]);
    }
}

#[test]
fn fast_math_reaches_the_compiler() {
    #[kernel(fast_math)]
    fn fast(x: &mut [f32; 3]) {
        x[0] += x[1] * x[2];
    }

    #[kernel]
    fn exact(x: &mut [f32; 3]) {
        x[0] += x[1] * x[2];
    }
    let fused = |kernel: &isowave::Kernel| {
        String::from_utf8_lossy(kernel.binary(Target::Ptx).unwrap()).contains("fma.")
    };
    assert!(fused(fast::KERNEL) && !fused(exact::KERNEL));
}

#[test]
fn device_only_syntax_passes_rustc() {
    #[device]
    fn group_sum(x: u32, #[uniform] scale: u32) -> u32 {
        wave::sum_lanes::<2>(x) * scale
    }

    #[kernel(block = 64)]
    fn pairs(values: &mut [u32]) {
        let i = global_idx().x;
        let sum = group_sum(if i < values.len() { values[i] } else { 0 }, 2);
        if i < values.len() {
            values[i] = sum;
        }
    }
    let expected: [u32; 6] = std::array::from_fn(|i| 2 * (INPUTS[i] + INPUTS[i ^ 1]));
    gives!(pairs, expected);
}

#[test]
#[should_panic(expected = "#[shared]")]
fn the_host_has_no_shared_memory() {
    #[device]
    fn uses_shared() -> u32 {
        #[shared]
        let mut cell: u32;
        cell = 1;
        cell
    }
    uses_shared();
}

#[device]
type Picture = Sampler1D<f32>;

#[device]
type Canvas<T> = ImageMut1D<T>;

#[device]
type Gain = f32;

#[test]
fn aliases_may_stand_for_samplers_and_images() {
    #[kernel]
    fn scale(from: Picture, gain: Gain, to: Canvas<f32>) {
        let x = thread_idx().x;
        to.store(x, from.load(x) * gain);
    }
    for device in emulators() {
        let from = device.upload_image(2, &[1.0f32, 2.0]).unwrap();
        let mut to = device.upload_image(2, &[0.0f32; 2]).unwrap();
        let sampler = from.sampler(Filter::Nearest, AddressMode::Clamp).unwrap();
        scale::launch(&device, Grid::new(1, 2), sampler, 3.0, &mut to).unwrap();
        assert_eq!(to.to_vec().unwrap(), [3.0, 6.0], "on {device}");
    }
}

#[test]
fn an_assignment_for_other_threads_is_no_warning() {
    #[kernel]
    fn announce(values: &mut [u32]) {
        #[shared]
        let mut last: u32;
        let i = thread_idx().x;
        if i == 5 {
            last = values[i];
            return;
        }
        sync_shared();
        if i < 5 {
            values[i] = last;
        }
    }
    gives!(announce, [77; 6]);
}
