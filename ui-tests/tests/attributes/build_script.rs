//! The kernels that this package's build script compiles, from `kernels/`.

use crate::{INPUTS, emulators, gives};
use isowave::Grid;

#[forbid(unsafe_code)]
mod kernels {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}
use kernels::{Tagged, fill, renamed, resolved};

#[test]
fn names_resolve_as_rustc_resolves_them() {
    gives!(resolved, INPUTS.map(kernels::everything));
    assert_eq!(kernels::describe(1), "odd: 32001");
}

#[test]
fn a_panic_names_the_kernels_own_file() {
    for device in emulators() {
        let mut values = device.upload(&INPUTS).unwrap();
        let launched = renamed::resolved::launch(&device, Grid::new(1, 1), &mut values);
        let error = launched
            .and_then(|()| device.sync())
            .unwrap_err()
            .to_string();
        let place = format!(" kernels/elsewhere/moved.rs:{}", renamed::INDEX_LINE);
        assert!(error.contains(&place), "{error}");
    }
}

#[test]
fn generic_kernels_and_derives() {
    for device in emulators() {
        let (mut numbers, mut structs) = (device.zeros(2).unwrap(), device.zeros(1).unwrap());
        fill::launch(&device, Grid::cover(2), 7u16, &mut numbers).unwrap();
        fill::launch(&device, Grid::cover(1), Tagged(1, 0.5), &mut structs).unwrap();
        assert_eq!(numbers.to_vec().unwrap(), [7, 7]);
        assert_eq!(structs.to_vec().unwrap(), [Tagged(1, 0.5)]);
    }
}
