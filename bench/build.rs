//! Derives each `unchecked` twin from the checked one, so that the two cannot drift apart.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src/twins");
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    for entry in fs::read_dir("src/twins")? {
        let entry = entry?;
        let source = fs::read_to_string(entry.path())?
            .replace("//!", "//")
            .replace("#[kernel(", "#[kernel(unchecked, ")
            .replace("\npub fn ", "\npub unsafe fn ");
        fs::write(Path::new(&out).join(entry.file_name()), source)?;
    }
    Ok(())
}
