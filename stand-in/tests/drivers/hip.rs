//! What is particular to HIP: finding cards, and fitting code to their chips.

use crate::kernels::increase;
use crate::{assert_fails, in_child};
use isowave::prelude::*;
use isowave::{ErrorKind, Result};
use isowave_stand_in::StandIn;

/// A machine whose only cards are AMD's.
fn with_hip(body: impl FnOnce(&StandIn) -> Result<()>) {
    in_child(&[("CUDA_VISIBLE_DEVICES", "")], || {
        body(isowave_stand_in::install_hip())
    });
}

#[test]
fn a_hip_card_is_preferred_to_the_emulator() {
    with_hip(|_| {
        let device = Device::best()?;
        assert_eq!(format!("{device:?}"), "hip:0 (HIP stand-in)");
        let properties = device.properties();
        assert_eq!(properties.architecture, "gfx1101");
        assert_eq!(properties.target, Target::Gfx1100);
        assert_eq!(properties.memory_bytes, 32 << 30);
        assert_eq!(properties.multiprocessors, 48);
        assert_eq!(properties.max_threads_per_multiprocessor, 2048);
        assert_eq!(properties.max_shared_bytes, 64 << 10);
        assert_fails(Device::open("hip:3"), ErrorKind::NoDevice, "cards is 3");
        Ok(())
    });
}

#[test]
fn cuda_cards_come_first() {
    in_child(&[], || {
        isowave_stand_in::install();
        isowave_stand_in::install_hip().set_chip(1, "gfx1102");
        let names = Device::cards().take(4).map(|card| Ok(card?.to_string()));
        let names = names.collect::<Result<Vec<_>>>()?;
        assert_eq!(names, ["cuda:0", "cuda:1", "hip:0", "hip:1"]);
        Ok(())
    });
}

#[test]
fn every_chip_of_a_family_runs_its_code() {
    let families = [
        (Target::Gfx1100, "1100 1101 1102 1103 1150 1151 1152 1153"),
        (Target::Gfx942, "942:sramecc+:xnack- 950:sramecc+:xnack+"),
        (Target::Gfx1201, "1200 1201"),
    ];
    with_hip(|driver| {
        for (target, chips) in families {
            for chip in chips.split(' ') {
                driver.set_chip(2, &format!("gfx{chip}"));
                if increase::KERNEL.binary(target).is_none() {
                    let advice = format!("turn on isowave's `{target}` feature");
                    assert_fails(Device::open("hip:2"), ErrorKind::NoBinary, &advice);
                    continue;
                }
                let device = Device::open("hip:2")?;
                assert_eq!(device.target(), target);
                let mut y = device.upload(&[1, 2])?;
                increase::launch(&device, Grid::new(1, 2), 5, &mut y)?;
                assert_eq!(y.to_vec()?, [6, 7], "on {chip}");
            }
        }
        Ok(())
    });
}

#[test]
fn code_for_another_chip_is_refused_by_the_loader() {
    with_hip(|driver| {
        let device = Device::open("hip:0")?;
        driver.set_chip(0, "gfx1102");
        let refused = increase::launch(&device, Grid::new(1, 1), 1, &mut device.zeros(1)?);
        assert_fails(refused, ErrorKind::Driver, "209 from hipModuleLoadDataEx");
        Ok(())
    });
}

#[test]
fn an_unsupported_chip_is_named_with_the_targets_built_in() {
    with_hip(|driver| {
        driver.set_chip(0, "gfx1036");
        driver.set_chip(1, "gfx1100");
        let text = "the HIP stand-in is not supported: its chip is gfx1036, and the targets built \
                    in are ptx, gfx1100 (for gfx1100, gfx1101, ";
        assert_fails(Device::open("hip:0"), ErrorKind::NoBinary, text);
        assert_eq!(Device::best()?.name(), "hip:1");
        driver.set_chip(1, "gfx90a:sramecc+:xnack-");
        driver.set_chip(2, "gfx906");
        assert_fails(Device::best(), ErrorKind::NoBinary, text);
        Ok(())
    });
}

#[test]
fn only_a_runtime_without_a_card_leaves_the_emulator() {
    with_hip(|driver| {
        for (function, code) in [
            ("hipInit", 100),
            ("hipInit", 101),
            ("hipGetDeviceCount", 100),
        ] {
            driver.fail_next(function, code);
            assert_eq!(Device::best()?.name(), "emu:ptx");
        }
        for function in [
            "hipInit",
            "hipGetDeviceCount",
            "hipGetDevicePropertiesR0600",
        ] {
            driver.fail_next(function, 999);
            assert_fails(Device::best(), ErrorKind::Driver, function);
        }
        Ok(())
    });
}

#[test]
fn a_fault_surfaces_late_and_stays() {
    #[kernel(unchecked)]
    unsafe fn wild(y: &mut [u32]) {
        y[1 << 20] = 1;
    }
    with_hip(|_| {
        let device = Device::best()?;
        // SAFETY: the stand-in catches the access.
        unsafe { wild::launch(&device, Grid::new(1, 1), &mut device.zeros(1)?) }?;
        assert_fails(device.sync(), ErrorKind::Fault, "HIP error 700");
        assert_fails(device.zeros::<u8>(1), ErrorKind::Fault, "all further work");
        Ok(())
    });
}

#[test]
fn images_leak_nothing_whichever_call_fails() {
    with_hip(|driver| {
        let device = Device::best()?;
        let image = device.upload_mipmap((2, 1), &[&[1u8, 2][..], &[3]])?;
        let before = driver.live();
        for function in ["hipMalloc", "hipMemcpyHtoDAsync"] {
            driver.fail_next(function, 999);
            let sampler = image.sampler(Filter::Linear, AddressMode::Mirror);
            assert_fails(sampler, ErrorKind::Driver, function);
            driver.fail_next(function, 999);
            assert_fails(device.zero_image::<u8, _>(1), ErrorKind::Driver, function);
            assert_eq!(driver.live(), before, "after {function}");
        }
        assert_eq!(image.to_vec()?, [1, 2]);
        drop(image);
        assert_eq!(driver.live(), Default::default());
        Ok(())
    });
}
