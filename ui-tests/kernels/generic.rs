use isowave::prelude::*;

#[derive(Clone, Copy, Debug, DeviceCopy, PartialEq)]
#[repr(C)]
pub struct Tagged(pub u8, pub f64);

#[kernel(instantiate(<u16>))]
pub fn fill<T: DeviceCopy>(value: T, out: &mut [T]) {
    let i = global_idx().x;
    if i < out.len() {
        out[i] = value;
    }
}

isowave::instantiate!(fill<Tagged>);
