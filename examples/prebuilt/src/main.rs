//! Blurs a drawing with a kernel that `build.rs` compiled, and prints it before and after.
//!
//! The program depends on `isowave` without its macros, so the compiler is no part of it.
#![forbid(unsafe_code)]

mod kernels {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

use isowave::{Device, Grid};
use kernels::{Size, blur, blurred};

const SIZE: Size = Size {
    width: 37,
    height: 19,
};

fn picture(pixel: impl Fn(usize, usize) -> u8) -> Vec<u8> {
    let indices = 0..SIZE.width * SIZE.height;
    indices
        .map(|i| pixel(i % SIZE.width, i / SIZE.width))
        .collect()
}

fn ring() -> Vec<u8> {
    picture(|x, y| {
        let radius = (x as f32 - 18.0).hypot(2.0 * (y as f32 - 9.0));
        if (8.0..15.0).contains(&radius) {
            255
        } else {
            0
        }
    })
}

/// Blurs on `device`, and checks the result against the host's.
fn checked_blur(device: &Device, pixels: &[u8]) -> isowave::Result<Vec<u8>> {
    let input = device.upload(pixels)?;
    let mut output = device.zeros(pixels.len())?;
    let grid = Grid::cover((SIZE.width, SIZE.height));
    blur::launch(device, grid, &input, SIZE, &mut output)?;
    let output = output.to_vec()?;
    assert_eq!(output, picture(|x, y| blurred(pixels, SIZE, x, y)));
    Ok(output)
}

fn main() -> isowave::Result<()> {
    let device = Device::best()?;
    let before = ring();
    let after = checked_blur(&device, &before)?;
    let shades = |row: &[u8]| -> String {
        let shade = |&pixel| char::from(b" .:-=+*#"[usize::from(pixel) / 32]);
        row.iter().map(shade).collect()
    };
    for (before, after) in before.chunks(SIZE.width).zip(after.chunks(SIZE.width)) {
        println!("{}{}", shades(before), shades(after));
    }
    println!("Blurred on {device}; the host gets the same pixels.");
    Ok(())
}

#[cfg(test)]
isowave_examples::memory_tests!();

#[test]
fn every_emulator_matches_the_host() {
    for target in isowave::Target::ALL {
        let device = Device::open(&format!("emu:{target}")).unwrap();
        assert_ne!(checked_blur(&device, &ring()).unwrap(), ring());
    }
    let names: Vec<_> = isowave::kernels().map(|kernel| kernel.name()).collect();
    assert_eq!(names, ["blur"]);
}
