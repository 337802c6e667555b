//! What `ISOWAVE_CHECK=1` finds reaches the user as an error.

use crate::{assert_fails, in_child};
use isowave::ErrorKind;
use isowave::prelude::*;

const LINE: u32 = line!();

#[kernel]
fn races(limit: usize, y: &mut [u32]) {
    y[0] = thread_idx().x as u32;
    assert!(thread_idx().x < limit);
}

#[test]
fn a_race_is_a_fault_that_names_its_line_and_leaves_the_device_usable() {
    in_child(&[("ISOWAVE_CHECK", "1")], || {
        for device in Device::emulators() {
            let mut y = device.zeros(1)?;
            let mut run =
                |threads, limit| races::launch(&device, Grid::new(1, threads), limit, &mut y);
            let place = format!("checking.rs:{}", LINE + 4);
            assert_fails(run(128, 128), ErrorKind::Fault, &place);
            assert_fails(run(1, 0), ErrorKind::Panic, "assertion failed");
            run(1, 1)?;
        }
        Ok(())
    });
}
