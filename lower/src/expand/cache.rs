//! Keeps each kernel's compiled form from one build of its crate to the next.
//!
//! A kernel has one file in cargo's target folder. It holds all that the result depends on, in full,
//! and then the result; it is replaced by a rename, so that nobody reads half of one. Any trouble
//! with it only means compiling again.

use isowave_ir::lean::*;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::{env, fs, process};

use super::record::{hash, this_crate};

const END: &str = "\nend";

struct Folder {
    path: PathBuf,
    /// Changes whenever the compiler is built again, even with the same version number.
    compiler: String,
}

/// `None` unless this process is a rustc that cargo started.
static FOLDER: LazyLock<Option<Folder>> = LazyLock::new(|| {
    let mut libraries = Vec::new();
    for argument in env::args_os() {
        let folder = argument
            .to_str()
            .and_then(|text| text.strip_prefix("dependency="));
        let Some(Ok(mut entries)) = folder.map(fs::read_dir) else {
            continue;
        };
        while let Some(Ok(entry)) = entries.next() {
            let name = entry.file_name().into_string().unwrap_or_default();
            if name.contains("isowave_macros-") && name.ends_with(env::consts::DLL_SUFFIX) {
                let facts = entry.metadata().ok()?;
                libraries.push((entry.path(), facts.len(), facts.modified().ok()?));
            }
        }
    }
    libraries.arrange();
    Some(Folder {
        path: libraries.first()?.0.parent()?.with_file_name("isowave"),
        compiler: format!("{} {libraries:?}", env!("CARGO_PKG_VERSION")),
    })
});

pub struct Entry {
    path: PathBuf,
    key: String,
}

impl Entry {
    /// The entry of the kernel `name` in `file`, whose result depends on what `describe` writes.
    pub fn new(file: &str, name: &str, describe: impl FnOnce(&mut String)) -> Option<Self> {
        static NAMESAKES: LazyLock<Mutex<Map<u64, u32>>> = LazyLock::new(Mutex::default);
        // A dump is a side effect of compiling.
        let folder = FOLDER
            .as_ref()
            .filter(|_| env::var_os("ISOWAVE_DUMP").is_none())?;
        let kernel = hash((this_crate(), file, name));
        let mut namesakes = NAMESAKES.lock().unwrap_or_else(PoisonError::into_inner);
        let number = namesakes.entry(kernel).or_default();
        *number += 1;
        let settings = ["ISOWAVE_VERIFY", "ISOWAVE_SCARCE_REGISTERS"].map_each(env::var_os);
        let mut key = format!(
            "{} {:?} {settings:?}\n",
            folder.compiler,
            crate::compile::TARGETS
        );
        describe(&mut key);
        Some(Self {
            path: folder.path.join(format!("{kernel:016x}-{number}")),
            key: format!("{}\n{key}", key.len()),
        })
    }

    fn read(&self) -> Option<String> {
        let text = fs::read_to_string(&self.path).ok()?;
        Some(text.strip_prefix(&self.key)?.strip_suffix(END)?.to_owned())
    }

    fn write(&self, result: &str) {
        let unfinished = self.path.with_extension(process::id().to_string());
        let written = fs::create_dir_all(self.path.parent().unwrap_or(Path::new("")))
            .and_then(|()| fs::write(&unfinished, [&self.key, result, END].concat()))
            .and_then(|()| fs::rename(&unfinished, &self.path));
        if written.is_err() {
            fs::remove_file(unfinished).ok();
        }
    }
}

/// The result that `entry` holds, or else the one that `compute` gives, which it holds from then on.
pub fn kept<T: ToString, E>(
    entry: Option<Entry>,
    parse: impl FnOnce(&str) -> Option<T>,
    compute: impl FnOnce() -> Result<T, E>,
) -> Result<T, E> {
    if let Some(kept) = entry.as_ref().and_then(|entry| parse(&entry.read()?)) {
        return Ok(kept);
    }
    let result = compute()?;
    entry.inspect(|entry| entry.write(&result.to_string()));
    Ok(result)
}
