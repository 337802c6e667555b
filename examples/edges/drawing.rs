//! The picture for a run without arguments: a sun and a sailing boat over hills and waves.

use image::GrayImage;

pub fn seascape(width: u32, height: u32) -> GrayImage {
    GrayImage::from_fn(width, height, |x, y| {
        let unit = height as f32;
        [shade(x as f32 / unit, y as f32 / unit) as u8].into()
    })
}

/// The nearest thing at a point. The picture is 1 high, and `y` runs down.
fn shade(x: f32, y: f32) -> f32 {
    let hull = (0.76..0.83).contains(&y) && (x - 0.5).abs() < 0.24 - (y - 0.76);
    let mainsail = x > 0.505 && y < 0.74 && y - 0.3 > 2.1 * (x - 0.505);
    let jib = x < 0.485 && y < 0.74 && y - 0.38 > 1.9 * (0.485 - x);
    let sun = (x - 1.15).hypot(y - 0.22);
    let ray = (0.13..0.2).contains(&sun) && (12.0 * (y - 0.22).atan2(x - 1.15)).sin() > 0.6;
    let hills = 0.54 + 0.05 * (4.0 * x).sin() + 0.02 * (13.0 * x + 1.0).sin();
    if hull {
        20.0
    } else if mainsail || jib {
        250.0
    } else if y > 0.64 {
        let wave = (30.0 * (y - 0.6).sqrt() + 0.25 * (22.0 * x).sin()) as u32;
        95.0 + 35.0 * (wave % 2) as f32
    } else if y > hills {
        50.0
    } else if sun < 0.1 || ray {
        255.0
    } else {
        140.0 + 90.0 * y
    }
}
