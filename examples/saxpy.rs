//! The smallest whole program: `y += a * x`, on the best device there is.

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
    println!("2 * 1 + 2 = 4, a thousand times, on {device}");
    Ok(())
}

#[cfg(test)]
isowave_examples::memory_tests!();

#[test]
fn runs_on_every_device() -> isowave::Result<()> {
    for device in isowave_examples::test_devices()? {
        let mut y = device.upload(&[2.0f32; 3])?;
        saxpy::launch(
            &device,
            Grid::cover(3),
            2.0,
            &device.upload(&[1.0, 2.0, 3.0])?,
            &mut y,
        )?;
        assert_eq!(y.to_vec()?, [4.0, 6.0, 8.0]);
    }
    main()
}
