//! Choosing a device, on machines in every state.

use crate::{assert_fails, in_child, with_stand_in};
use cudarc::driver::sys::{self, CUresult};
use isowave::{Device, ErrorKind};

#[test]
fn a_card_is_preferred() {
    with_stand_in(|_| {
        let device = Device::best()?;
        assert_eq!(format!("{device:?}"), "cuda:0 (CUDA stand-in)");
        assert!(!device.is_emulator());
        let properties = device.properties();
        assert_eq!(properties.architecture, "sm_90");
        assert_eq!(properties.multiprocessors, 132);
        assert_eq!(properties.max_threads_per_multiprocessor, 2048);
        assert_eq!(properties.memory_bytes, 32 << 30);
        assert_eq!(Device::open("cuda:1")?.to_string(), "cuda:1");
        assert_fails(Device::open("cuda:2"), ErrorKind::NoDevice, "cards is 2");
        Ok(())
    });
}

#[test]
fn only_a_missing_driver_is_reported_as_missing() {
    in_child(&[], || {
        // SAFETY: it only loads this machine's driver, if there is one.
        if unsafe { sys::is_culib_present() } {
            let opened = format!("{:?}", Device::open("cuda:0"));
            assert!(!opened.contains("no CUDA driver"), "{opened}");
        } else {
            let opened = Device::open("cuda:0");
            assert_fails(opened, ErrorKind::NoDevice, "no CUDA driver is installed");
            assert_eq!(Device::best()?.name(), "emu:ptx");
        }
        Ok(())
    });
}

#[test]
fn a_driver_without_a_card_leaves_the_emulator() {
    with_stand_in(|driver| {
        for code in [
            CUresult::CUDA_ERROR_NO_DEVICE,
            CUresult::CUDA_ERROR_STUB_LIBRARY,
        ] {
            driver.fail_next("cuInit", code as u32);
            assert_eq!(Device::best()?.name(), "emu:ptx");
        }
        Ok(())
    });
}

#[test]
fn the_toolkits_stub_does_not_hide_the_driver() {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("behind-a-stub");
    if std::env::var_os(crate::CHILD).is_none() {
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::copy(
            isowave_stand_in::library_path(),
            folder.join("libcuda.so.1"),
        )
        .unwrap();
    }
    in_child(&[("LD_LIBRARY_PATH", folder.to_str().unwrap())], || {
        let stub = isowave_stand_in::install();
        stub.become_stub();
        assert_eq!(Device::best()?.name(), "cuda:0");
        assert_eq!(stub.calls("cuInit"), 0);
        Ok(())
    });
}

#[test]
fn a_broken_card_is_not_hidden() {
    with_stand_in(|driver| {
        for function in [
            "cuInit",
            "cuDeviceGetCount",
            "cuDeviceGet",
            "cuDeviceGetName",
            "cuDeviceTotalMem_v2",
            "cuDeviceGetAttribute",
            "cuDevicePrimaryCtxRetain",
        ] {
            driver.fail_next(function, CUresult::CUDA_ERROR_SYSTEM_DRIVER_MISMATCH as u32);
            assert_fails(Device::best(), ErrorKind::Driver, function);
        }
        driver.set_capability(6, 1);
        assert_fails(Device::best(), ErrorKind::Driver, "capability 6.1");
        assert_fails(Device::best(), ErrorKind::Driver, "ISOWAVE_DEVICE=emu:ptx");
        assert_eq!(driver.live(), Default::default());
        Ok(())
    });
}

#[test]
fn the_variable_overrides_a_card() {
    in_child(&[("ISOWAVE_DEVICE", " emu:gfx1100\r\n")], || {
        let driver = isowave_stand_in::install();
        assert_eq!(Device::best()?.name(), "emu:gfx1100");
        assert_eq!(driver.calls("cuInit"), 0);
        Ok(())
    });
}

#[test]
fn a_bad_variable_is_an_error() {
    in_child(&[("ISOWAVE_DEVICE", "cuda0")], || {
        let text = "ISOWAVE_DEVICE is set: cannot open the device `cuda0`: the names are cuda:0";
        assert_fails(Device::best(), ErrorKind::NoDevice, text);
        Ok(())
    });
}
