//! `emit`: binaries and their manifest, which docs/tools.md describes.

use std::fs;
use std::path::{Path, PathBuf};

use isowave_lower::inspect::{Compiled, ParamKind, Site, Stems, default_options};
use isowave_lower::pipeline::Target;
use serde_json::{Value, json};

use crate::{Named, Result};

pub const MANIFEST: &str = "isowave.json";

/// Writes nothing unless every kernel compiles, and the manifest last. Gives the files' paths.
pub fn emit(kernels: &[Named<'_>], targets: &[Target], folder: &Path) -> Result<Vec<PathBuf>> {
    let (mut files, mut entries, mut stems) = (Vec::new(), Vec::new(), Stems::default());
    for named in kernels {
        let compiled = named.kernel.compile(targets, &default_options())?;
        let stem = stems.take(&named.path);
        let binaries = compiled.binaries.iter().map(|binary| {
            let extension = if binary.target == Target::Ptx {
                "ptx"
            } else {
                "hsaco"
            };
            let (name, _) = files.push_mut((
                format!("{stem}.{}.{extension}", binary.isa),
                binary.bytes.clone(),
            ));
            json!({
                "target": binary.isa.to_string(),
                "file": name,
                "bytes": binary.bytes.len(),
                "crc32": crc32fast::hash(&binary.bytes),
                "shared_bytes": binary.shared_bytes,
            })
        });
        entries.push(entry(named, &compiled, binaries.collect()));
    }
    let manifest = json!({
        "format": "isowave",
        "version": 1,
        "compiler": env!("CARGO_PKG_VERSION"),
        "kernels": entries,
    });
    files.push((MANIFEST.into(), format!("{manifest:#}\n").into_bytes()));
    let write = |(name, bytes): (String, Vec<u8>)| {
        let path = folder.join(name);
        match fs::create_dir_all(folder).and_then(|()| fs::write(&path, bytes)) {
            Ok(()) => Ok(path),
            Err(error) => Err(format!("cannot write {}: {error}", path.display()).into()),
        }
    };
    files.into_iter().map(write).collect()
}

fn entry(named: &Named<'_>, compiled: &Compiled, binaries: Value) -> Value {
    let params = compiled.params.iter().zip(named.kernel.param_names());
    let params = params.map(|(param, name)| {
        json!({
            "name": name,
            "kind": match param.kind {
                ParamKind::Value => "value",
                ParamKind::Reference => "reference",
                ParamKind::Slice => "slice",
                ParamKind::SharedSlice => "shared",
            },
            "type": param.type_name,
            "size": param.size,
            "align": param.align,
            "writable": param.writable,
            "buffer": param.described,
        })
    });
    let site = |site: &Site| {
        json!({
            "file": site.file,
            "line": site.line,
            "message": site.message,
            "values": site.values,
        })
    };
    let can_panic = compiled.binaries.iter().any(|binary| binary.can_panic);
    json!({
        "path": named.path,
        "entry": compiled.name,
        "block": compiled.block,
        "cluster": named.kernel.cluster(),
        "uses_waves": compiled.binaries.iter().any(|binary| binary.uses_waves),
        "params": Value::from_iter(params),
        "panics": Value::from_iter(compiled.panics.iter().filter(|_| can_panic).map(site)),
        "prints": Value::from_iter(compiled.prints.iter().map(site)),
        "binaries": binaries,
    })
}
