//! Chooses among a kernel's variants by timing them.

use crate::error::fail;
use crate::{Device, Error, ErrorKind, Kernel, Result, Stream};
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{fs, io, process, ptr};

/// The variants take turns, so that a drifting clock falls on all alike.
const ROUNDS: usize = 5;

/// The card's model, the kernels' addresses, and the size.
type Problem = (String, Vec<usize>, Vec<usize>);

/// Times variants of a kernel on a device, and remembers the fastest for each model of card and
/// size of problem. Threads can share one.
#[derive(Debug, Default)]
pub struct Tuner {
    /// It stays locked during a timing, so that two do not disturb each other.
    known: Mutex<HashMap<Problem, usize>>,
    folder: Option<PathBuf>,
}

impl Tuner {
    /// One that remembers for as long as it lives.
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }

    /// One that also keeps each winner in a small file in `folder`, which programs can share. A
    /// winner is timed again when any variant's code has changed, or its file is damaged.
    pub fn stored_in(folder: impl Into<PathBuf>) -> Self {
        Self {
            known: Mutex::default(),
            folder: Some(folder.into()),
        }
    }

    /// The position of the fastest of `variants` for a problem of `size`.
    ///
    /// Unless that is known, `launch` is called several times for each position, to queue that
    /// variant on the stream. A variant that the device cannot run, for want of a binary or of room,
    /// is passed over. An emulator runs each once, and takes the fewest instructions.
    pub fn choose(
        &self,
        device: &Device,
        variants: &[&'static Kernel],
        size: &[usize],
        launch: impl FnMut(&Stream, usize) -> Result<()>,
    ) -> Result<usize> {
        let properties = device.properties();
        let card = format!("{} {}", properties.model, properties.architecture);
        let addresses = variants.iter().map(|&kernel| ptr::from_ref(kernel).addr());
        let key = (card, addresses.collect(), size.to_vec());
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&winner) = known.get(&key) {
            return Ok(winner);
        }
        let name = || file_name(device, &key.0, variants, size);
        let file = self.folder.as_ref().map(|folder| folder.join(name()));
        let stored = file.as_ref().and_then(|file| {
            let winner = fs::read_to_string(file).ok()?.trim().parse().ok()?;
            (winner < variants.len()).then_some(winner)
        });
        let winner = stored.map_or_else(|| fastest(device, variants.len(), launch), Ok)?;
        if let (Some(file), None) = (file, stored) {
            store(&file, winner).map_err(|reason| {
                let message = format!("cannot store the winner in {}: {reason}", file.display());
                Error::new(ErrorKind::Io, message)
            })?;
        }
        known.insert(key, winner);
        Ok(winner)
    }
}

#[inline]
fn file_name(device: &Device, card: &str, variants: &[&'static Kernel], size: &[usize]) -> String {
    // If another release of Rust hashes differently, that only costs a timing.
    let mut hasher = DefaultHasher::new();
    (card, size).hash(&mut hasher);
    for kernel in variants {
        let chosen = kernel.best_for(device.properties());
        chosen.ok().map(|level| level.binary).hash(&mut hasher);
    }
    format!("winner-1-{:016x}", hasher.finish())
}

/// Readers see the whole file or none.
#[inline]
fn store(file: &Path, winner: usize) -> io::Result<()> {
    let draft = file.with_extension(format!(
        "{}-{:?}",
        process::id(),
        std::thread::current().id()
    ));
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(&draft, format!("{winner}\n"))?;
    fs::rename(draft, file)
}

fn fastest(
    device: &Device,
    variants: usize,
    mut launch: impl FnMut(&Stream, usize) -> Result<()>,
) -> Result<usize> {
    use ErrorKind::{BlockSize, GridSize, NoBinary, SharedMemory};
    device.sync()?;
    let (stream, driver) = (device.default_stream(), &device.session().driver);
    let mut cost = |variant| -> Result<u128> {
        let start = stream.record()?;
        driver.take_executed();
        launch(&stream, variant)?;
        let elapsed = stream.record()?.duration_since(&start)?.as_nanos();
        Ok((driver.take_executed()).map_or(elapsed, |executed| executed.wave_instructions.into()))
    };
    let (mut costs, mut refusal) = (Vec::new(), None);
    for variant in 0..variants {
        match cost(variant) {
            Ok(first) => costs.push((first, variant)),
            Err(error)
                if matches!(error.kind(), NoBinary | BlockSize | GridSize | SharedMemory) =>
            {
                refusal.get_or_insert(error);
            }
            Err(error) => return Err(error),
        }
    }
    // The first launch also loaded the kernel, so it is hardly ever the least.
    for _ in 0..if device.is_emulator() { 0 } else { ROUNDS } {
        for (least, variant) in &mut costs {
            *least = cost(*variant)?.min(*least);
        }
    }
    match (costs.into_iter().min(), refusal) {
        (Some((_, winner)), _) => Ok(winner),
        (None, Some(refusal)) => Err(refusal.context("no variant can run")),
        (None, None) => fail!(Length, "there are no variants to choose from"),
    }
}
