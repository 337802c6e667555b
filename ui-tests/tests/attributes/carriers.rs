//! Kernels find device items however Rust lets them be named.

use crate::{INPUTS, agrees, emulators, gives};
use isowave::prelude::*;

#[test]
fn an_item_may_be_used_above_its_definition() {
    agrees!(uses_later);
}

#[device]
fn uses_later(x: u32) -> u32 {
    later(x) + LATER
}

#[device]
fn later(x: Word) -> Word {
    x * 3
}

#[device]
const LATER: u32 = 5;

#[device]
type Word = u32;

mod left {
    use isowave::device;

    #[device]
    fn same_name(x: u32) -> u32 {
        x + 100
    }

    #[device]
    pub fn from_left(x: u32) -> u32 {
        same_name(super::later(x))
    }
}

mod right {
    use isowave::device;

    #[device]
    fn same_name(x: u32) -> u32 {
        x + 20_000
    }

    #[device]
    pub(super) fn from_right(x: u32) -> u32 {
        same_name(crate::carriers::later(x))
    }
}

#[test]
fn globs_renames_diamonds_and_private_namesakes() {
    use left::*;
    use right::from_right as renamed;

    #[device]
    fn both(x: u32) -> u32 {
        from_left(x) + renamed(x) + self::left::from_left(1)
    }
    agrees!(both);
}

#[test]
fn imports_and_items_inside_a_body() {
    #[device]
    fn inside(x: u32) -> u32 {
        use left::from_left as imported;
        const LATER: u32 = 9;
        fn later(x: u32) -> u32 {
            x + LATER
        }
        imported(later(x))
    }
    agrees!(inside);
}

#[test]
fn an_import_in_a_block_ends_with_it() {
    #[device]
    fn two_meanings(x: u32) -> u32 {
        let inner = {
            use left::from_left as later;
            later(x)
        };
        later(inner)
    }
    agrees!(two_meanings);
}

#[test]
fn a_type_may_have_the_name_of_a_standard_trait() {
    #[device]
    struct Sum(u32);

    #[device]
    fn wrapped(x: u32) -> u32 {
        let sum: Sum = Sum(x + <u32 as Default>::default());
        sum.0
    }
    agrees!(wrapped);
}

#[test]
fn a_local_shadows_an_item() {
    #[device]
    fn shadows(x: u32) -> u32 {
        let later = later(x);
        let wave = later + 1;
        wave + wave::MIN_SIZE as u32
    }
    agrees!(shadows);
}

#[test]
fn a_constant_in_a_pattern_is_no_binding() {
    #[device]
    const THREE: u32 = 3;

    #[device]
    #[allow(non_snake_case)]
    fn matches_constant(N: u32) -> u32 {
        match N {
            THREE => 30,
            small @ 0..=1 => small,
            other => other + 1,
        }
    }
    agrees!(matches_constant);
}

#[device]
mod ping {
    pub fn start(x: u32) -> u32 {
        super::pong::middle(x) + 1
    }

    pub fn end(x: u32) -> u32 {
        x * 7
    }
}

#[device]
mod pong {
    pub fn middle(x: u32) -> u32 {
        super::ping::end(x) + nested::STEP
    }

    mod nested {
        pub const STEP: u32 = 10;
    }
}

#[test]
fn two_modules_call_each_other() {
    agrees!(ping::start);
}

#[device]
mod shapes {
    use core::f32::consts::PI;
    use core::ops::Add;
    use std::fmt;

    pub trait Area {
        fn area(&self) -> f32;

        fn rounded(&self) -> u32 {
            self.area() as u32
        }
    }

    #[derive(Clone, Copy)]
    pub struct Circle(pub f32);

    pub struct Square {
        pub side: f32,
    }

    impl Circle {
        pub fn around(self) -> Square {
            Square { side: self.0 * 2.0 }
        }
    }

    impl Square {
        pub fn inside(&self) -> Circle {
            Circle(self.side / 2.0)
        }
    }

    impl Area for Circle {
        fn area(&self) -> f32 {
            PI * self.0 * self.0
        }
    }

    impl Area for u32 {
        fn area(&self) -> f32 {
            (*self * *self) as f32
        }
    }

    impl Add for Circle {
        type Output = Self;

        fn add(self, other: Self) -> Self {
            Self(self.0 + other.0)
        }
    }

    impl fmt::Display for Circle {
        fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str(&format!("radius {}", self.0))
        }
    }
}

#[test]
fn a_type_brings_its_impls() {
    use shapes::{Area, Circle};

    #[device]
    fn measure(x: u32) -> u32 {
        (Circle(x as f32) + Circle(1.0)).around().inside().rounded()
    }
    agrees!(measure);
    assert_eq!(Circle(2.0).to_string(), "radius 2");
}

#[device]
mod elsewhere {
    use super::shapes::Circle as Renamed;

    pub trait Around {
        fn around(self) -> u32;
    }

    impl Around for Renamed {
        fn around(self) -> u32 {
            1000
        }
    }
}

#[test]
fn a_visible_inherent_method_beats_a_traits() {
    #[device]
    fn both(x: u32) -> u32 {
        let circle = shapes::Circle(x as f32);
        circle.around().side as u32 + elsewhere::Around::around(circle)
    }
    assert_eq!(both(4), 1008);
    agrees!(both);
}

#[test]
fn a_trait_imported_in_a_body_brings_its_impls() {
    #[device]
    fn square(x: u32) -> u32 {
        use shapes::Area;
        x.rounded()
    }
    agrees!(square);
}

#[test]
fn enums_and_their_imported_variants() {
    #[device]
    enum Size {
        Small,
        Large(u32),
    }

    #[device]
    fn classify(x: u32) -> u32 {
        use Size::*;
        match if x < 3 { Small } else { Size::Large(x) } {
            Small => 0,
            Large(n) => n * 2,
        }
    }
    agrees!(classify);
}

#[test]
fn another_crate_lends_its_private_helpers() {
    agrees!(isowave_upstream::shifted);
}

#[test]
fn another_crates_macro_stamps_out_a_kernel() {
    isowave_upstream::shifting_kernel!(stamped);
    gives!(stamped, INPUTS.map(|x| x + 1000));
}

#[test]
fn a_panic_names_the_helpers_own_file_and_line() {
    #[kernel]
    fn read(values: &[u32], far: usize, near: usize, out: &mut u32) {
        *out = isowave_upstream::element(values, far) + values[near];
    }
    let own_line = line!() - 2;
    let upstream = (
        "ui-tests/upstream/src/lib.rs",
        isowave_upstream::ELEMENT_LINE,
    );
    for device in emulators() {
        let values = device.upload(&INPUTS).unwrap();
        let mut out = device.zeros(1).unwrap();
        for (far, near, (file, line)) in [(9, 0, upstream), (0, 9, (file!(), own_line))] {
            let launched = read::launch(&device, Grid::new(1, 1), &values, far, near, &mut out);
            let error = launched.and_then(|()| device.sync()).unwrap_err();
            let place = format!(" {file}:{line}");
            assert!(error.to_string().contains(&place), "{place} in {error}");
        }
    }
}
