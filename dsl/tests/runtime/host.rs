//! What needs no device.

use crate::assert_fails;
use isowave::prelude::*;
use isowave::{Error, ErrorKind, Event, Graph, Kernel, PinnedBuffer, Stream};
use std::sync::atomic::Ordering::Relaxed;

#[kernel(block = (8, 4))]
fn listed(y: &mut [u32]) {
    y[0] = 1;
}

#[test]
fn kernels_are_listed_with_their_binaries() {
    let found: Vec<_> = isowave::kernels()
        .filter(|k| k.name() == "listed")
        .collect();
    let [kernel] = found[..] else {
        panic!("{found:?}");
    };
    assert_eq!(kernel.module_path(), module_path!());
    assert_eq!(kernel.block().unwrap().to_string(), "(8, 4, 1)");
    let ptx = kernel.binary(Target::Ptx).unwrap();
    assert!(str::from_utf8(ptx).unwrap().contains(".entry listed"));
    assert_eq!(listed::KERNEL.binary(Target::Ptx), Some(ptx));
    let code_object = kernel.binary(Target::Gfx1100).unwrap();
    assert!(code_object.starts_with(b"\x7fELF"));
}

#[test]
fn an_unknown_name_lists_the_known_ones() {
    for name in ["", "cuda", "cuda:-1", "cuda:x", "emu", "hip", "emu:sm_70"] {
        let known = "hip:0 (or another card's number), emu:ptx, emu:gfx1100, emu:gfx942";
        assert_fails(Device::open(name), ErrorKind::NoDevice, known);
    }
}

#[test]
fn an_emulator_takes_only_its_own_targets_binary() {
    for device in Device::emulators() {
        for &target in Target::ALL {
            let binary = listed::KERNEL.binary(target).unwrap();
            let loaded = isowave::__private::Foreign::load(&device, binary, "listed");
            assert_eq!(loaded.is_ok(), target == device.target());
        }
    }
}

#[test]
fn handles_cross_threads() {
    fn shareable<T: Send + Sync + 'static>() {}
    shareable::<(Device, DeviceBuffer<f32>, Error, Kernel, Grid)>();
    shareable::<(Stream, Event, Graph, PinnedBuffer<f32>)>();
}

#[test]
#[should_panic(expected = "`wave::lane` only works in a kernel")]
fn a_gpu_function_panics_on_the_host() {
    wave::lane();
}

#[test]
fn atomic_floats_and_approximations_work_on_the_host() {
    let total = AtomicF32::new(0.0);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..1000).for_each(|_| _ = total.fetch_add(0.5, Relaxed)));
        }
    });
    assert_eq!(total.fetch_min(approx::rsqrt(0.25), Relaxed), 2000.0);
    assert_eq!(total.fetch_max(approx::exp2(3.0), Relaxed), 2.0);
    assert_eq!(total.compare_exchange(2.0, 1.0, Relaxed, Relaxed), Err(8.0));
    assert_eq!(total.into_inner(), 8.0);
}
