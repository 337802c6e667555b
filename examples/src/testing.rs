//! What the tests of every example use.

use isowave::Device;
use std::env;
use std::process::Command;

/// The devices for tests to run on: the one that `ISOWAVE_DEVICE` names, else every emulator.
pub fn test_devices() -> isowave::Result<Vec<Device>> {
    if env::var_os("ISOWAVE_DEVICE").is_some() {
        return Ok(vec![Device::best()?]);
    }
    Ok(Device::emulators().collect())
}

/// Adds the tests that every example must pass.
#[macro_export]
macro_rules! memory_tests {
    () => {
        #[test]
        fn no_flat_access_remains() {
            $crate::testing::assert_no_flat_access();
        }

        #[test]
        fn clean_under_the_memory_checks() {
            $crate::testing::assert_clean_under_checks();
        }
    };
}

/// Looks at every kernel of this program, on every target that it has.
pub fn assert_no_flat_access() {
    assert!(isowave::kernels().next().is_some());
    for kernel in isowave::kernels() {
        for target in Device::emulators().map(|device| device.target()) {
            let name = kernel.name();
            let Some(binary) = kernel.binary(target) else {
                continue;
            };
            let module = isowave_emu::Module::load(binary).expect("the binary loads");
            let flat = module.kernels().iter().map(|kernel| kernel.flat_accesses());
            assert_eq!(flat.sum::<usize>(), 0, "in `{name}` for {target}");
        }
    }
}

/// Runs this program's other tests again with `ISOWAVE_CHECK=1`, on the emulators.
pub fn assert_clean_under_checks() {
    let output = Command::new(env::current_exe().expect("the test has a path"))
        .args(["--skip", "clean_under_the_memory_checks"])
        .env("ISOWAVE_CHECK", "1")
        .env_remove("ISOWAVE_DEVICE")
        .output()
        .expect("the test runs again");
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{report}");
}
