//! Finds where each line of a file starts, with a single-pass scan.
//!
//! ```text
//! cargo run --release --example scan -- book.txt
//! ```
//!
//! Without a file it reads its own source.

mod lookback;

use anyhow::ensure;
use isowave::prelude::*;

#[kernel]
fn mark(text: &[u8], marks: &mut [u32]) {
    let i = global_idx().x;
    if i < text.len() {
        marks[i] = (i == 0 || text[i - 1] == b'\n') as u32;
    }
}

/// `earlier` counts the lines that start before each byte, and before the end.
#[kernel]
fn gather(earlier: &[u32], starts: &mut [u32]) {
    let i = global_idx().x;
    if i + 1 < earlier.len() && earlier[i + 1] > earlier[i] {
        starts[earlier[i] as usize] = i as u32;
    }
}

fn line_starts(device: &Device, text: &[u8]) -> isowave::Result<Vec<u32>> {
    let (grid, mut marks) = (Grid::cover(text.len()), device.zeros(text.len() + 1)?);
    mark::launch(device, grid, &device.upload(text)?, &mut marks)?;
    lookback::exclusive_sums(&mut marks)?;
    let mut starts = device.zeros(marks.to_vec()?[text.len()] as usize)?;
    gather::launch(device, grid, &marks, &mut starts)?;
    starts.to_vec()
}

fn line_starts_on_host(text: &[u8]) -> Vec<u32> {
    let lines = text.split_inclusive(|&byte| byte == b'\n');
    let start = |end: &mut u32, line: &[u8]| Some(std::mem::replace(end, *end + line.len() as u32));
    lines.scan(0, start).collect()
}

fn main() -> anyhow::Result<()> {
    let text = isowave_examples::read_text(include_bytes!("main.rs"))?;
    let device = Device::best()?;
    let starts = line_starts(&device, &text)?;
    ensure!(starts == line_starts_on_host(&text), "the host disagrees");
    println!(
        "{} lines in {} bytes, on {device}",
        starts.len(),
        text.len()
    );
    let ends = starts.iter().skip(1).copied().chain([text.len() as u32]);
    let lengths = starts.iter().zip(ends).map(|(start, end)| end - start);
    if let Some((length, number)) = lengths.zip(1..).max() {
        println!("line {number} is the longest, with {length} bytes");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::lookback::{TILE, exclusive_sums};
    use super::*;
    use isowave_examples::test_devices;

    isowave_examples::memory_tests!();

    #[test]
    fn lines_match_the_host() -> isowave::Result<()> {
        let licence = include_bytes!("../../LICENSE-APACHE");
        for device in test_devices()? {
            assert_eq!(line_starts(&device, b"a\r\n\nbc")?, [0, 3, 4]);
            for text in [&b""[..], b"\n", licence] {
                let starts = line_starts(&device, text)?;
                assert!(starts == line_starts_on_host(text), "on {device}");
            }
        }
        Ok(())
    }

    /// The last has more tiles than a wave can watch at once.
    #[test]
    fn sums_match_the_host() -> isowave::Result<()> {
        for device in test_devices()? {
            for len in [0, 1, TILE, TILE + 1, 70 * TILE - 3] {
                let values = (0..len as u32).map(|i| i * 7919 % 50_000);
                let mut buffer = device.upload(&values.clone().collect::<Vec<_>>())?;
                exclusive_sums(&mut buffer)?;
                let sums = values.scan(0, |sum, value| Some(std::mem::replace(sum, *sum + value)));
                assert!(sums.eq(buffer.to_vec()?), "{len} on {device}");
            }
        }
        Ok(())
    }

    /// The third tile never publishes a sum, and every later one waits for it.
    #[test]
    fn a_panic_in_one_block_ends_the_launch() -> isowave::Result<()> {
        let mut values = vec![1; 12 * TILE];
        values[2 * TILE] = u32::MAX;
        for device in test_devices()? {
            let mut buffer = device.upload(&values)?;
            let result = exclusive_sums(&mut buffer).and_then(|()| device.sync());
            let error = result.expect_err("the sum overflows");
            let message = error.panic().map(|panic| &*panic.message);
            assert_eq!(
                message,
                Some("the sum 4294968318 does not fit 32 bits"),
                "{error}"
            );
            assert_eq!(line_starts(&device, b"still\nusable")?, [0, 6]);
        }
        Ok(())
    }
}
