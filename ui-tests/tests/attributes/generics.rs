//! Generic kernels, instantiated where they are defined and downstream.

use crate::emulators;
use isowave::prelude::*;
use isowave_upstream::generic::{Add, Operator, combine, combined};

#[test]
fn the_defining_crate_instantiates() {
    for device in emulators() {
        assert_eq!(combined::<u32, Add>(&device, &[1, 2], 5).unwrap(), [6, 7]);
        assert_eq!(combined::<f32, Add>(&device, &[1.0], 0.5).unwrap(), [1.5]);
    }
    assert_eq!(combine::kernel::<f32, Add>().name(), "combine_f32_Add");
}

#[device]
mod own {
    use super::Operator;
    use isowave::DeviceCopy;

    #[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
    #[repr(C)]
    pub struct Point(pub u8, pub f64);

    impl core::ops::Add for Point {
        type Output = Self;

        fn add(self, other: Self) -> Self {
            Self(self.0 + other.0, self.1 + other.1)
        }
    }

    pub struct Max;

    impl Operator<i16> for Max {
        fn apply(a: i16, b: i16) -> i16 {
            if a > b { a } else { b }
        }
    }
}

use own::Point;
isowave::instantiate!(combine<Point, Add>, isowave_upstream::generic::combine<i16, own::Max>);

#[test]
fn a_downstream_crate_brings_its_own_types_and_operators() {
    for device in emulators() {
        let points = combined::<_, Add>(&device, &[Point(1, 0.5)], Point(2, 2.0));
        assert_eq!(points.unwrap(), [Point(3, 2.5)]);
        assert_eq!(
            combined::<i16, own::Max>(&device, &[-4, 9], 0).unwrap(),
            [0, 9]
        );
    }
}

#[device]
const LENGTH: usize = 3;

#[kernel(instantiate(<2, 10, true>, <LENGTH, { -1 }, false>))]
fn fill<const N: usize, const STEP: i32, const REVERSED: bool>(out: &mut [i32; N]) {
    #[unroll]
    for i in 0..N {
        out[if REVERSED { N - 1 - i } else { i }] = i as i32 * STEP;
    }
}

#[test]
fn const_arguments_choose_the_instance() {
    for device in emulators() {
        let (mut two, mut three) = (device.zeros(2).unwrap(), device.zeros(3).unwrap());
        fill::launch::<2, 10, true>(&device, Grid::new(1, 1), &mut two).unwrap();
        fill::launch::<3, -1, false>(&device, Grid::new(1, 1), &mut three).unwrap();
        assert_eq!(two.to_vec().unwrap(), [10, 0]);
        assert_eq!(three.to_vec().unwrap(), [0, -1, -2]);
    }
}
