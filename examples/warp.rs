//! Warps and blends two pictures through three samplers: one picture as a swirling backdrop, the
//! other as a tiled floor that reflects it.
//!
//! ```text
//! cargo run --release --example warp -- backdrop.jpg floor.png out.png
//! ```
//!
//! Without arguments it draws its own pictures, and writes `warp.png`.

use anyhow::{Result, bail, ensure};
use image::imageops::{FilterType, resize};
use image::{RgbImage, Rgba, RgbaImage};
use isowave::prelude::*;
use isowave_examples::{Output, read};
use scene::{Place, blend, places};
use std::path::PathBuf;

/// Larger pictures are scaled down to this first.
const MAX_SIDE: u32 = 2048;
/// One step for each of three filter weights, and one for the rounding of the store.
const TOLERANCE: u8 = 4;
const MODES: [AddressMode; 3] = [
    AddressMode::Mirror,
    AddressMode::Repeat,
    AddressMode::Border,
];

#[device]
mod scene {
    const HORIZON: f32 = 0.6;

    /// Where a pixel reads one layer, and how much of the pixel that makes up.
    #[derive(Clone, Copy)]
    pub struct Place {
        pub u: f32,
        pub v: f32,
        /// How much of the picture's width the pixel covers.
        pub footprint: f32,
        pub weight: f32,
    }

    impl Place {
        pub fn lod(&self, width: usize) -> f32 {
            (self.footprint * width as f32).log2()
        }
    }

    fn backdrop(x: f32, y: f32, footprint: f32, weight: f32) -> Place {
        let (dx, dy) = (x - 0.5, (y - 0.5 * HORIZON) * 0.7);
        let angle = 2.5 * (-40.0 * (dx * dx + dy * dy)).exp();
        let (sin, cos) = (angle.sin(), angle.cos());
        Place {
            u: 0.5 + 1.6 * (dx * cos - dy * sin),
            v: 0.5 + 2.4 * (dx * sin + dy * cos),
            footprint: 2.0 * footprint,
            weight,
        }
    }

    /// The backdrop, the floor and the reflection, for a pixel `size` wide in a unit square.
    pub fn places(x: f32, y: f32, size: f32) -> [Place; 3] {
        let below = (y - HORIZON).max(0.001);
        let ground = if y > HORIZON { 1.0 } else { 0.0 };
        let floor = Place {
            u: (x - 0.5) / below,
            v: 0.5 / below,
            footprint: 0.7 * size / (below * below),
            weight: 0.7 * ground,
        };
        let ripple = 0.1 * below * (120.0 * y).sin();
        [
            backdrop(x, y, size, 1.0 - ground),
            floor,
            backdrop(x + ripple, 2.0 * HORIZON - y, 3.0 * size, 0.3 * ground),
        ]
    }

    pub fn blend(under: [f32; 4], [r, g, b, alpha]: [f32; 4], weight: f32) -> [f32; 4] {
        let k = weight * alpha;
        [under[0] + k * r, under[1] + k * g, under[2] + k * b, 1.0]
    }
}

#[kernel]
fn warp(layers: &[Sampler2D<[f32; 4]>], target: ImageMut2D<[f32; 4]>) {
    let at = global_idx();
    if at.x >= target.width() || at.y >= target.height() {
        return;
    }
    let (width, height) = (target.width() as f32, target.height() as f32);
    let places = places(
        (at.x as f32 + 0.5) / width,
        (at.y as f32 + 0.5) / height,
        1.0 / width,
    );
    let mut colour = [0.0; 4];
    for i in 0..3 {
        let (layer, place) = (layers[i], places[i]);
        // The branch differs between lanes, but those that take it agree on the sampler.
        if place.weight > 0.0 {
            let texel = layer.sample_lod(place.u, place.v, place.lod(layer.width()));
            colour = blend(colour, texel, place.weight);
        }
    }
    target.store(at.x, at.y, colour);
}

fn mip_levels(picture: RgbaImage) -> Vec<RgbaImage> {
    let halve = |level: &RgbaImage| {
        let (width, height) = ((level.width() / 2).max(1), (level.height() / 2).max(1));
        (level.dimensions() != (1, 1)).then(|| resize(level, width, height, FilterType::Triangle))
    };
    std::iter::successors(Some(picture), halve).collect()
}

fn render(
    device: &Device,
    pictures: &[Vec<RgbaImage>; 2],
    size: (usize, usize),
) -> Result<Vec<[u8; 4]>> {
    let upload = |levels: &[RgbaImage]| {
        let texels: Vec<&[[u8; 4]]> = levels.iter().map(|level| level.as_chunks().0).collect();
        let size = (levels[0].width() as usize, levels[0].height() as usize);
        device.upload_mipmap(size, &texels)
    };
    let (backdrop, floor) = (upload(&pictures[0])?, upload(&pictures[1])?);
    let layers = device.upload_samplers(&[
        backdrop.sampler(Filter::Linear, MODES[0])?,
        floor.sampler(Filter::Linear, MODES[1])?,
        backdrop.sampler(Filter::Linear, MODES[2])?,
    ])?;
    let mut target = device.zero_image::<[u8; 4], _>(size)?;
    warp::launch(device, Grid::cover(size), &layers, &mut target)?;
    Ok(target.to_vec()?)
}

/// Trilinear filtering from its definition, with exact weights.
fn sample_on_host(levels: &[RgbaImage], mode: AddressMode, place: Place) -> [f32; 4] {
    let taps = |position: f32| {
        let (first, fraction) = (position.floor() as i64, position - position.floor());
        [(first, 1.0 - fraction), (first + 1, fraction)]
    };
    let wrap = |index: i64, size: u32| {
        let size = i64::from(size);
        let (turn, inside) = (index.div_euclid(size), index.rem_euclid(size));
        match mode {
            AddressMode::Border if turn != 0 => None,
            AddressMode::Mirror if turn % 2 != 0 => Some((size - 1 - inside) as u32),
            _ => Some(inside as u32),
        }
    };
    let mut sum = [0.0; 4];
    for (level, weight) in taps(place.lod(levels[0].width() as usize).max(0.0)) {
        let level = &levels[(level as usize).min(levels.len() - 1)];
        let (width, height) = level.dimensions();
        for (y, down) in taps(place.v * height as f32 - 0.5) {
            for (x, across) in taps(place.u * width as f32 - 0.5) {
                let inside = wrap(x, width).zip(wrap(y, height));
                for (sum, byte) in sum.iter_mut().zip(inside.map_or([0; 4], |at| level[at].0)) {
                    *sum += weight * down * across * f32::from(byte) / 255.0;
                }
            }
        }
    }
    sum
}

/// The largest difference in any channel between `pixels` and the host's picture.
fn largest_error(pixels: &[[u8; 4]], pictures: &[Vec<RgbaImage>; 2], width: usize) -> u8 {
    let size = [width as f32, (pixels.len() / width) as f32];
    let errors = pixels.iter().enumerate().flat_map(|(i, pixel)| {
        let (x, y) = ((i % width) as f32 + 0.5, (i / width) as f32 + 0.5);
        let mut colour = [0.0; 4];
        for (layer, place) in places(x / size[0], y / size[1], 1.0 / size[0])
            .into_iter()
            .enumerate()
        {
            let texel = sample_on_host(&pictures[layer % 2], MODES[layer], place);
            colour = blend(colour, texel, place.weight);
        }
        (0..4).map(move |c| pixel[c].abs_diff((colour[c] * 255.0).round() as u8))
    });
    errors.max().unwrap_or(0)
}

fn drawings(side: u32) -> [RgbaImage; 2] {
    let stripes = RgbaImage::from_fn(side * 3 / 2, side, |x, y| {
        let (red, blue) = ((x * 170 / side) as u8, (y * 255 / side) as u8);
        Rgba([red, 60 + 150 * (y * 10 / side % 2) as u8, blue, 255])
    });
    let tiles = RgbaImage::from_fn(side, side, |x, y| match (x * 4 / side + y * 4 / side) % 2 {
        0 => Rgba([240, 230, 210, 255]),
        _ => Rgba([40, 30, 30, 255]),
    });
    [stripes, tiles]
}

fn main() -> Result<()> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let load = |path: &PathBuf, output: &PathBuf| -> Result<RgbaImage> {
        Output::new(output, Some(path))?;
        let mut picture = read(path)?;
        if picture.width().max(picture.height()) > MAX_SIDE {
            picture = picture.thumbnail(MAX_SIDE, MAX_SIDE);
        }
        Ok(picture.into_rgba8())
    };
    let (pictures, path) = match &paths[..] {
        [] => (drawings(256), "warp.png".into()),
        [a, b, output] => ([load(a, output)?, load(b, output)?], output.clone()),
        _ => bail!("usage: warp [BACKDROP FLOOR OUTPUT]"),
    };
    let output = Output::new(&path, None)?;
    let device = Device::best()?;
    println!("device: {device} ({})", device.model());

    let (pictures, (width, height)) = (pictures.map(mip_levels), (900, 600));
    let pixels = render(&device, &pictures, (width, height))?;
    let error = largest_error(&pixels, &pictures, width);
    ensure!(error <= TOLERANCE, "the host differs by {error}/255");
    println!("the host's exact filter differs by at most {error}/255");
    output.write(RgbImage::from_fn(width as u32, height as u32, |x, y| {
        let [red, green, blue, _] = pixels[y as usize * width + x as usize];
        [red, green, blue].into()
    }))?;
    println!("wrote {}", path.display());
    Ok(())
}

#[cfg(test)]
isowave_examples::memory_tests!();

#[test]
fn every_device_is_close_to_the_host() -> Result<()> {
    let pictures = drawings(74).map(mip_levels);
    for device in isowave_examples::test_devices()? {
        let mut pixels = render(&device, &pictures, (90, 61))?;
        assert!(
            largest_error(&pixels, &pictures, 90) <= TOLERANCE,
            "on {device}"
        );
        pixels.rotate_left(1);
        assert!(largest_error(&pixels, &pictures, 90) > TOLERANCE);
    }
    Ok(())
}
