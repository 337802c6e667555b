//! Finds the edges in a picture: a blur, a Sobel filter, and a histogram that sets the contrast.
//!
//! ```text
//! cargo run --release --example edges -- photo.png out.png
//! ```

mod drawing;
mod kernels;
mod reference;
#[cfg(test)]
mod tests;

use anyhow::{Result, ensure};
use image::GrayImage;
use isowave::prelude::*;
use isowave_examples::{Output, Progress, read_grey};
use kernels::{PIXELS_PER_THREAD, TILE, blur, histogram, look_up, sobel};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

const USAGE: &str = "usage: edges [INPUT [OUTPUT]]

INPUT is a PNG or JPEG; without it, a picture is drawn. OUTPUT is edges.png unless given.
ISOWAVE_DEVICE chooses the device: cuda:0, hip:0, or an emulator such as emu:ptx.";

/// A grid has at most 65,535 blocks along y.
const MAX_BAND: usize = 65_535 * TILE;

#[derive(Debug, PartialEq)]
struct Edges {
    picture: GrayImage,
    /// How many pixels have each strength of edge, before the contrast is set.
    histogram: Vec<u32>,
}

fn main() -> ExitCode {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let given = |flag| arguments.iter().any(|argument| argument == Path::new(flag));
    if given("-h") || given("--help") {
        println!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    if arguments.len() > 2 {
        eprintln!("{USAGE}");
        return ExitCode::from(2);
    }
    let input = arguments.first().map(PathBuf::as_path);
    let output = arguments
        .get(1)
        .map_or("edges.png".as_ref(), PathBuf::as_path);
    let device = Device::best().map_err(Into::into);
    if let Err(error) = device.and_then(|device| run(&device, input, output)) {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run(device: &Device, input: Option<&Path>, output: &Path) -> Result<()> {
    println!("device: {device} ({})", device.model());
    let destination = Output::new(output, input)?;
    let (name, picture) = match input {
        Some(path) => (path.display().to_string(), read_grey(path)?),
        None => ("a drawing".to_owned(), drawing::seascape(960, 640)),
    };
    println!("input: {name}, {}x{}", picture.width(), picture.height());

    let start = Instant::now();
    let edges = find_edges(device, &picture)?;
    println!("kernels: {:.2?}", start.elapsed());
    println!("edge strengths: weak {} strong", chart(&edges.histogram));
    ensure!(
        edges == reference::find_edges(&picture),
        "{device} and the host reference disagree, which is a bug in isowave"
    );
    println!("every pixel and bin matches the host reference");
    destination.write(edges.picture)?;
    println!("wrote {}", output.display());
    Ok(())
}

fn find_edges(device: &Device, input: &GrayImage) -> isowave::Result<Edges> {
    let (width, height) = (input.width() as usize, input.height() as usize);
    let count = width * height;
    let mut pixels = device.upload(input.as_raw())?;
    let mut blurred = device.zeros::<u8>(count)?;
    let mut bins = device.zeros::<u32>(256)?;

    // Each stage runs in parts, and waits for each, only so that there is progress to report.
    let mut progress = Progress::default();
    progress.run("1/4 blur", height, TILE, |rows| {
        for top in rows.clone().step_by(MAX_BAND) {
            let grid = Grid::cover((width, MAX_BAND.min(rows.end - top)));
            blur::launch(device, grid, width, height, top, &pixels, &mut blurred)?;
        }
        device.sync()
    })?;
    progress.run("2/4 Sobel", height, TILE, |rows| {
        for top in rows.clone().step_by(MAX_BAND) {
            let grid = Grid::cover((width, MAX_BAND.min(rows.end - top)));
            sobel::launch(device, grid, width, height, top, &blurred, &mut pixels)?;
        }
        device.sync()
    })?;
    progress.run("3/4 histogram", count, 1 << 16, |part| {
        let grid = Grid::cover(part.len().div_ceil(PIXELS_PER_THREAD));
        histogram::launch(device, grid, part.start, part.end, &pixels, &mut bins)?;
        device.sync()
    })?;
    let histogram = bins.to_vec()?;
    let levels = device.upload(&levels(&histogram))?;
    progress.run("4/4 contrast", count, 1 << 16, |part| {
        let grid = Grid::cover(part.len());
        look_up::launch(device, grid, part.start, part.end, &levels, &mut pixels)?;
        device.sync()
    })?;

    let mut picture = GrayImage::new(input.width(), input.height());
    pixels.copy_to(&mut picture)?;
    Ok(Edges { picture, histogram })
}

/// The grey for each strength of edge, such that the strongest hundredth of the pixels is white.
fn levels(histogram: &[u32]) -> [u8; 256] {
    /// Keeps the noise of a nearly flat picture dark.
    const LOWEST_WHITE: usize = 16;
    let hundredth = histogram.iter().sum::<u32>() / 100;
    let mut stronger = 0;
    let white = histogram.iter().rposition(|count| {
        stronger += count;
        stronger > hundredth
    });
    let white = white.unwrap_or(0).max(LOWEST_WHITE);
    std::array::from_fn(|strength| (strength * 255 / white).min(255) as u8)
}

/// The histogram as 32 bars, on a logarithmic scale.
fn chart(histogram: &[u32]) -> String {
    const BARS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let digits = |count: u32| (u32::BITS - count.leading_zeros()) as usize;
    let most = digits(histogram.iter().sum()).max(1);
    let bar = |bins: &[u32]| BARS[(8 * digits(bins.iter().sum())).div_ceil(most)];
    histogram.chunks(8).map(bar).collect()
}
