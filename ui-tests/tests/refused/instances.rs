use isowave::prelude::*;

#[kernel(instantiate(<u32>))]
fn plain() {}

#[kernel(instantiate(<u32, u32>, <u32>))]
fn generic<T: DeviceCopy>(_: T) {}

#[device]
fn helper<T>() {}

isowave::instantiate!(generic);
isowave::instantiate!(helper<u32>);

fn launch(device: &Device) -> isowave::Result<()> {
    generic::launch::<f32>(device, Grid::cover(1), 1.0)
}

fn main() {}
