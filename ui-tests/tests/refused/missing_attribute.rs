use isowave::prelude::*;

fn helper() -> u32 {
    1
}

#[kernel]
fn calls(out: &mut u32) {
    *out = helper();
}

fn launch(device: &Device, out: &mut DeviceBuffer<u32>) -> isowave::Result<()> {
    calls::launch(device, Grid::cover(1), out)
}

fn main() {}
