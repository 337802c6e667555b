//! A library of device code and generic kernels, as a crate would publish it.
//!
//! The `brackets` and `path_tracer` examples compile these kernels for their own types and
//! operators, with `isowave::instantiate!`.

mod parallel;

use isowave::device;
pub use parallel::{carry_blocks, reduce, reduce_blocks, scan, scan_blocks};

/// The ways to combine elements.
#[device]
pub mod operator {
    use core::ops::Add;

    /// An associative operation. It need not be commutative: elements are kept in order.
    pub trait Operator<T> {
        fn combine(left: T, right: T) -> T;
    }

    pub struct Sum;

    impl<T: Add<Output = T>> Operator<T> for Sum {
        fn combine(left: T, right: T) -> T {
            left + right
        }
    }

    pub struct Max;

    impl<T: PartialOrd> Operator<T> for Max {
        fn combine(left: T, right: T) -> T {
            if right > left { right } else { left }
        }
    }
}

/// Vectors in space, which give the same bits on the host and on every device.
#[device]
pub mod vector {
    use core::ops::{Add, Mul, Neg, Sub};
    use isowave::DeviceCopy;

    #[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy)]
    #[repr(C)]
    pub struct Vec3 {
        pub x: f32,
        pub y: f32,
        pub z: f32,
    }

    impl Vec3 {
        pub const ZERO: Self = Self::splat(0.0);
        pub const ONE: Self = Self::splat(1.0);

        pub const fn new(x: f32, y: f32, z: f32) -> Self {
            Self { x, y, z }
        }

        pub const fn splat(value: f32) -> Self {
            Self::new(value, value, value)
        }

        pub fn dot(self, other: Self) -> f32 {
            self.x * other.x + self.y * other.y + self.z * other.z
        }

        pub fn normalize(self) -> Self {
            self * (1.0 / self.dot(self).sqrt())
        }

        /// The mirror image in a plane with the unit normal `normal`.
        pub fn reflect(self, normal: Self) -> Self {
            self - normal * (2.0 * self.dot(normal))
        }

        pub fn map(self, change: impl Fn(f32) -> f32) -> Self {
            Self::new(change(self.x), change(self.y), change(self.z))
        }
    }

    impl Add for Vec3 {
        type Output = Self;

        fn add(self, other: Self) -> Self {
            Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
        }
    }

    impl Sub for Vec3 {
        type Output = Self;

        fn sub(self, other: Self) -> Self {
            Self::new(self.x - other.x, self.y - other.y, self.z - other.z)
        }
    }

    impl Neg for Vec3 {
        type Output = Self;

        fn neg(self) -> Self {
            self.map(|value| -value)
        }
    }

    impl Mul for Vec3 {
        type Output = Self;

        fn mul(self, other: Self) -> Self {
            Self::new(self.x * other.x, self.y * other.y, self.z * other.z)
        }
    }

    impl Mul<f32> for Vec3 {
        type Output = Self;

        fn mul(self, factor: f32) -> Self {
            self.map(|value| value * factor)
        }
    }
}
