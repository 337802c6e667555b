//! A path tracer on another crate's vector module and generic reduce.
//!
//! ```text
//! cargo run --release --example path_tracer -- spheres.png 32
//! ```
//!
//! The number is the samples for each pixel. The host traces the same paths, to the same bits.

mod tracing;

use anyhow::{Context, ensure};
use image::RgbImage;
use isowave::prelude::*;
use isowave_examples::{Output, Progress};
use isowave_toolbox::operator::Operator;
use isowave_toolbox::vector::Vec3;
use isowave_toolbox::{reduce, reduce_blocks};
use std::num::NonZeroU32;
use std::path::PathBuf;
use tracing::metering::Brightest;
use tracing::scene::{Camera, Sphere, develop};

isowave::instantiate!(reduce_blocks<Vec3, Brightest>);

/// Traces the rows from `top` on.
#[kernel(block = (8, 8))]
fn trace(camera: Camera, spheres: &[Sphere], top: u32, film: &mut [Vec3]) {
    let (x, y) = (global_idx().x as u32, top + global_idx().y as u32);
    if x < camera.width && y < camera.height {
        film[(y * camera.width + x) as usize] = camera.pixel(spheres, x, y);
    }
}

#[kernel]
fn develop_film(film: &[Vec3], exposure: f32, pixels: &mut [[u8; 3]]) {
    let i = global_idx().x;
    if let Some(&light) = film.get(i) {
        pixels[i] = develop(light, exposure);
    }
}

const fn sphere(centre: [f32; 3], radius: f32, colour: [f32; 3], finish: f32) -> Sphere {
    Sphere {
        centre: Vec3::new(centre[0], centre[1], centre[2]),
        radius,
        colour: Vec3::new(colour[0], colour[1], colour[2]),
        finish,
    }
}

const SPHERES: [Sphere; 6] = [
    sphere([0.0, -200.0, 0.0], 200.0, [0.35, 0.33, 0.3], 0.0),
    sphere([-2.1, 1.0, -0.5], 1.0, [0.7, 0.06, 0.04], 0.0),
    sphere([0.0, 1.0, 0.0], 1.0, [1.0, 1.0, 1.0], 1.5),
    sphere([2.1, 1.0, -0.5], 1.0, [0.9, 0.65, 0.25], 0.95),
    sphere([-1.0, 0.35, 1.8], 0.35, [0.85, 0.85, 0.9], 1.0),
    sphere([1.1, 0.4, 1.7], 0.4, [0.04, 0.15, 0.6], 0.0),
];

fn camera(width: u32, height: u32, samples: u32) -> Camera {
    Camera {
        eye: Vec3::new(0.0, 1.6, 8.0),
        width,
        height,
        samples,
    }
}

fn exposure(brightest: Option<Vec3>) -> f32 {
    brightest.map_or(1.0, |light| 15.0 / light.dot(Vec3::ONE))
}

fn render(device: &Device, camera: Camera) -> isowave::Result<Vec<[u8; 3]>> {
    let (width, height) = (camera.width as usize, camera.height as usize);
    let spheres = device.upload(&SPHERES)?;
    let mut film = device.zeros(width * height)?;
    Progress::default().run("tracing", height, 8, |rows| {
        let (grid, top) = (Grid::cover((width, rows.len())), rows.start as u32);
        trace::launch(device, grid, camera, &spheres, top, &mut film)?;
        device.sync()
    })?;
    let exposure = exposure(reduce::<Vec3, Brightest>(&film)?);
    let (grid, mut pixels) = (Grid::cover(film.len()), device.zeros(film.len())?);
    develop_film::launch(device, grid, &film, exposure, &mut pixels)?;
    pixels.to_vec()
}

fn render_on_host(camera: Camera) -> Vec<[u8; 3]> {
    let mut film = Vec::new();
    let Ok(()) = Progress::default().run("checking", camera.height as usize, 1, |rows| {
        for y in rows {
            film.extend((0..camera.width).map(|x| camera.pixel(&SPHERES, x, y as u32)));
        }
        Ok::<_, std::convert::Infallible>(())
    });
    let exposure = exposure(film.iter().copied().reduce(Brightest::combine));
    film.iter().map(|&light| develop(light, exposure)).collect()
}

fn main() -> anyhow::Result<()> {
    let mut arguments = std::env::args_os().skip(1);
    let path = PathBuf::from(arguments.next().unwrap_or("spheres.png".into()));
    let samples = arguments.next().unwrap_or("32".into());
    let samples: NonZeroU32 = (samples.to_string_lossy().parse())
        .context("usage: path_tracer [OUTPUT [SAMPLES]], with at least one sample")?;
    let output = Output::new(&path, None)?;
    let device = Device::best()?;
    println!("device: {device} ({})", device.model());

    let camera = camera(480, 300, samples.get());
    let pixels = render(&device, camera)?;
    ensure!(pixels == render_on_host(camera), "the host disagrees");
    println!("every pixel matches the host");
    let picture = RgbImage::from_raw(camera.width, camera.height, pixels.into_flattened());
    output.write(picture.context("the picture is incomplete")?)?;
    println!("wrote {}", path.display());
    Ok(())
}

#[cfg(test)]
isowave_examples::memory_tests!();

#[test]
fn every_device_renders_the_hosts_picture() -> isowave::Result<()> {
    let camera = camera(43, 27, 4);
    let expected = render_on_host(camera);
    let [red, green, _] = expected[13 * 43 + 10];
    assert!(red / 2 > green, "the left sphere is red");
    for device in isowave_examples::test_devices()? {
        assert!(render(&device, camera)? == expected, "on {device}");
    }
    Ok(())
}
