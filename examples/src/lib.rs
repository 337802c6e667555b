//! What the examples share: files, a progress report, and what all their tests check.

mod picture;
mod progress;
pub mod testing;

use anyhow::{Context, Result, ensure};
pub use picture::{Output, read, read_grey};
pub use progress::Progress;
use std::io::Read;
pub use testing::test_devices;

/// The file that the program's first argument names, or else `default`.
pub fn read_text(default: &[u8]) -> Result<Vec<u8>> {
    const LIMIT: u64 = 256 << 20;
    let Some(path) = std::env::args_os().nth(1) else {
        return Ok(default.to_vec());
    };
    let mut text = Vec::new();
    std::fs::File::open(&path)
        .and_then(|file| file.take(LIMIT + 1).read_to_end(&mut text))
        .with_context(|| format!("cannot read {path:?}"))?;
    ensure!(text.len() as u64 <= LIMIT, "the limit is 256 MiB of text");
    Ok(text)
}
