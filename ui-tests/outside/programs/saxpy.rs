use isowave::prelude::*;

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_idx().x;
    if i < y.len() {
        y[i] += a * x[i];
    }
}

fn main() -> isowave::Result<()> {
    let device = Device::best()?;
    let x = device.upload(&[1.0f32; 1000])?;
    let mut y = device.upload(&[2.0f32; 1000])?;
    saxpy::launch(&device, Grid::cover(1000), 2.0, &x, &mut y)?;
    assert_eq!(y.to_vec()?, [4.0; 1000]);
    Ok(())
}
