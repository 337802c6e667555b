use isowave::prelude::*;

#[kernel]
fn copy(from: &[f32], to: &mut [f32]) {
    to[0] = from[0];
}

#[kernel(unchecked)]
unsafe fn trusting() {}

fn wrong_element(device: &Device, from: &DeviceBuffer<u32>, to: &mut DeviceBuffer<f32>) {
    let _ = copy::launch(device, Grid::cover(1), from, to);
}

fn overlapping(device: &Device, both: &mut DeviceBuffer<f32>) {
    let _ = copy::launch(device, Grid::cover(1), both, both);
}

fn not_unsafe(device: &Device) {
    let _ = trusting::launch(device, Grid::cover(1));
}

fn main() {}
