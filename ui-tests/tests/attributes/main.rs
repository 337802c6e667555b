//! The attributes, from outside. Generated code must cause no warning.
#![deny(warnings)]

mod build_script;
mod carriers;
mod configuration;
mod generics;
mod hygiene;
mod launchers;
mod members;
mod scale;
mod uniformity;

use isowave::prelude::*;

#[test]
fn refusals_explain_themselves() {
    trybuild::TestCases::new().compile_fail("tests/refused/*.rs");
}

fn emulators() -> impl Iterator<Item = Device> {
    Device::emulators()
}

const INPUTS: [u32; 6] = [0, 1, 2, 3, 10, 77];

/// Asserts that a kernel which calls `$function` gets what the host gets.
macro_rules! agrees {
    ($function:path) => {{
        #[isowave::kernel]
        fn apply(values: &mut [u32]) {
            let i = isowave::global_idx().x;
            if i < values.len() {
                values[i] = $function(values[i]);
            }
        }
        $crate::gives!(apply, $crate::INPUTS.map($function));
    }};
}

/// Asserts what a kernel over one slice makes of [`INPUTS`].
macro_rules! gives {
    ($kernel:ident, $expected:expr) => {
        for device in $crate::emulators() {
            let mut values = device.upload(&$crate::INPUTS).unwrap();
            let grid = isowave::Grid::cover(values.len());
            $kernel::launch(&device, grid, &mut values).unwrap();
            assert_eq!(values.to_vec().unwrap(), $expected, "on {device}");
        }
    };
}
use {agrees, gives};
