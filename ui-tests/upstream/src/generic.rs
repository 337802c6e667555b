//! A generic kernel for other crates to instantiate.

use isowave::Instance;
use isowave::prelude::*;
pub use operators::{Add, Operator};

#[device]
mod operators {
    /// A way to combine two values.
    pub trait Operator<T> {
        /// Combines them.
        fn apply(a: T, b: T) -> T;
    }

    /// Addition, under a name that is also a standard trait's.
    pub struct Add;

    impl<T: core::ops::Add<Output = T>> Operator<T> for Add {
        fn apply(a: T, b: T) -> T {
            a + b
        }
    }
}

/// Combines each of `values` with `operand`.
#[kernel(instantiate(<u32, Add>, <f32, Add>))]
pub fn combine<T: DeviceCopy, Op: Operator<T>>(values: &mut [T], operand: T) {
    let i = global_idx().x;
    if i < values.len() {
        values[i] = Op::apply(values[i], operand);
    }
}

/// Generic host code over whichever instances exist, here or downstream.
pub fn combined<T, Op>(device: &Device, values: &[T], operand: T) -> isowave::Result<Vec<T>>
where
    T: DeviceCopy,
    Op: Operator<T>,
    combine: Instance<T, Op>,
{
    let mut buffer = device.upload(values)?;
    combine::launch::<T, Op>(device, Grid::cover(values.len()), &mut buffer, operand)?;
    buffer.to_vec()
}
