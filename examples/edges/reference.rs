//! The same filters on the host, written from their definitions and sharing no code with the
//! kernels.

use crate::{Edges, levels};
use image::GrayImage;

const BINOMIAL: [i32; 5] = [1, 4, 6, 4, 1];
const SMOOTH: [i32; 3] = [1, 2, 1];
const DIFFERENCE: [i32; 3] = [-1, 0, 1];

pub fn find_edges(input: &GrayImage) -> Edges {
    let (width, height) = input.dimensions();
    let blurred = GrayImage::from_fn(width, height, |x, y| {
        [((convolve(input, x, y, BINOMIAL, BINOMIAL) + 128) / 256) as u8].into()
    });
    let mut picture = GrayImage::from_fn(width, height, |x, y| {
        let gx = convolve(&blurred, x, y, DIFFERENCE, SMOOTH);
        let gy = convolve(&blurred, x, y, SMOOTH, DIFFERENCE);
        [((gx * gx + gy * gy).isqrt() / 2).min(255) as u8].into()
    });
    let mut histogram = vec![0; 256];
    for &strength in picture.iter() {
        histogram[usize::from(strength)] += 1;
    }
    let levels = levels(&histogram);
    for pixel in picture.iter_mut() {
        *pixel = levels[usize::from(*pixel)];
    }
    Edges { picture, histogram }
}

/// The weighted sum around a pixel. The picture's border repeats outwards.
fn convolve<const N: usize>(
    picture: &GrayImage,
    x: u32,
    y: u32,
    across: [i32; N],
    down: [i32; N],
) -> i32 {
    let near = |centre: u32, tap: usize, size: u32| {
        (i64::from(centre) + tap as i64 - N as i64 / 2).clamp(0, i64::from(size) - 1) as u32
    };
    let mut sum = 0;
    for (j, row_weight) in down.into_iter().enumerate() {
        for (i, weight) in across.into_iter().enumerate() {
            let place = (near(x, i, picture.width()), near(y, j, picture.height()));
            sum += row_weight * weight * i32::from(picture[place].0[0]);
        }
    }
    sum
}
