//! Turns a manifest's JSON into the descriptors that the compiler would have embedded.

use super::{Entry, Expected, spelling};
use crate::format::ValueType;
use crate::kernel::{Descriptor, Level, Param, ParamKind, Site};
use crate::{Kernel, Target};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

const VERSION: u64 = 1;

type Result<T> = std::result::Result<T, String>;

/// Devices know a kernel by its address, so it is never freed. The text holds the binaries' checksums.
static KNOWN: Mutex<BTreeMap<String, Result<&'static [Entry]>>> = Mutex::new(BTreeMap::new());

pub fn entries(path: &Path) -> Result<&'static [Entry]> {
    let bytes = fs::read(path).map_err(|error| error.to_string())?;
    let text = String::from_utf8_lossy(&bytes);
    let json: Value =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
            let cause = if error.is_eof() {
                "it is cut short"
            } else {
                "it is not a manifest"
            };
            format!("{cause}: {error}")
        })?;
    if json["format"] != "isowave" {
        return Err("it is not a manifest from `cargo isowave emit`".into());
    }
    if json["version"] != VERSION {
        let version = &json["version"];
        return Err(format!(
            "it has version {version}, and this isowave reads version {VERSION}"
        ));
    }
    let binaries = each(&json, "kernels", |kernel| {
        each(kernel, "binaries", |binary| contents(path, binary))
    })?;
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let entries = known.entry(text.into_owned()).or_insert_with(|| {
        let (json, mut binaries) = (&*Box::leak(Box::new(json)), binaries.into_iter());
        let entries = each(json, "kernels", |kernel| {
            entry(kernel, binaries.next().unwrap_or_default())
        });
        Ok(entries?.leak())
    });
    entries.clone()
}

fn field<'a, T>(
    object: &'a Value,
    key: &str,
    read: impl FnOnce(&'a Value) -> Option<T>,
) -> Result<T> {
    read(&object[key]).ok_or_else(|| format!("its `{key}` is missing or wrong"))
}

fn number<T: TryFrom<u64>>(object: &Value, key: &str) -> Result<T> {
    field(object, key, |value| value.as_u64()?.try_into().ok())
}

fn each<'a, T>(
    object: &'a Value,
    key: &str,
    read: impl FnMut(&'a Value) -> Result<T>,
) -> Result<Vec<T>> {
    field(object, key, Value::as_array)?
        .iter()
        .map(read)
        .collect()
}

fn contents(manifest: &Path, binary: &Value) -> Result<Vec<u8>> {
    let is_plain = |name: &&str| Path::new(name).file_name() == Some(name.as_ref());
    let name = field(binary, "file", |name| name.as_str().filter(is_plain))?;
    let mut bytes =
        fs::read(manifest.with_file_name(name)).map_err(|error| format!("{name}: {error}"))?;
    let (size, checksum): (usize, u32) = (number(binary, "bytes")?, number(binary, "crc32")?);
    if name.ends_with(".ptx") && bytes.len() > size {
        // Git on Windows changes the line ends of text.
        bytes.retain(|&byte| byte != b'\r');
    }
    if bytes.len() != size {
        return Err(format!(
            "{name} has {} bytes, but was written with {size}",
            bytes.len()
        ));
    }
    if crc32fast::hash(&bytes) != checksum {
        return Err(format!("{name} is not the file that was written with it"));
    }
    Ok(bytes)
}

fn entry(kernel: &'static Value, files: Vec<Vec<u8>>) -> Result<Entry> {
    let (mut binaries, mut levels, mut static_shared) = (Vec::new(), Vec::new(), 0);
    for (binary, bytes) in field(kernel, "binaries", Value::as_array)?
        .iter()
        .zip(files)
    {
        let (name, shared) = (
            field(binary, "target", Value::as_str)?,
            number(binary, "shared_bytes")?,
        );
        let sm = name
            .strip_prefix("sm_")
            .and_then(|level| level.trim_end_matches('a').parse().ok());
        let target = match sm {
            Some(_) => Some(&Target::Ptx),
            None => Target::ALL.iter().find(|target| target.to_string() == name),
        };
        // A later release may have more targets.
        let Some(&target) = target else { continue };
        let binary = &*bytes.leak();
        match sm {
            Some(sm) if binaries.iter().any(|(known, _)| *known == target) => levels.push(Level {
                sm,
                exact: name.ends_with('a'),
                binary,
                static_shared: shared,
                proved: &[],
                coarse: &[],
            }),
            _ => {
                binaries.push((target, binary));
                static_shared = shared.max(static_shared);
            }
        }
    }
    let (params, expected): (Vec<_>, _) = each(kernel, "params", param)?.into_iter().unzip();
    let buffers = (0..params.len()).filter(|&index| kernel["params"][index]["buffer"] == true);
    let size = |value: &Value| {
        value
            .as_u64()
            .filter(|size| (1..=1024).contains(size))
            .map(|size| size as u32)
    };
    let path = field(kernel, "path", Value::as_str)?;
    let descriptor = Descriptor {
        name: field(kernel, "entry", Value::as_str)?,
        module_path: path.rsplit_once("::").map_or("", |(module, _)| module),
        binaries: binaries.leak(),
        levels: levels.leak(),
        buffers: buffers.collect::<Vec<_>>().leak(),
        params: params.leak(),
        block: field(kernel, "block", |block| match block {
            Value::Null => Some(None),
            _ => Some(Some([size(&block[0])?, size(&block[1])?, size(&block[2])?])),
        })?,
        cluster: field(kernel, "cluster", size)?,
        static_shared,
        uses_waves: field(kernel, "uses_waves", Value::as_bool)?,
        panics: each(kernel, "panics", site)?.leak(),
        prints: each(kernel, "prints", site)?.leak(),
        ..Descriptor::EMPTY
    };
    Ok(Entry {
        path,
        kernel: Kernel::new(descriptor),
        params: expected,
    })
}

fn param(json: &'static Value) -> Result<(Param, Expected)> {
    let (size, declared) = (number(json, "size")?, field(json, "type", Value::as_str)?);
    let kind = field(json, "kind", |kind| match kind.as_str()? {
        "value" => Some(ParamKind::Value),
        "reference" => Some(ParamKind::Reference),
        "slice" if size > 0 => Some(ParamKind::Slice),
        "shared" if size > 0 => Some(ParamKind::SharedSlice),
        _ => None,
    })?;
    let align = field(json, "align", |align| {
        align.as_u64().filter(|align| align.is_power_of_two())
    })?;
    let array = declared
        .strip_prefix('[')
        .filter(|_| kind == ParamKind::Reference);
    let element = array.and_then(|array| Some(array.rsplit_once(';')?.0));
    let param = Param {
        name: field(json, "name", Value::as_str)?,
        kind,
        size,
        align: align as usize,
    };
    let expected = Expected {
        types: [declared]
            .into_iter()
            .chain(element)
            .map(spelling)
            .collect(),
        declared,
        writable: field(json, "writable", Value::as_bool)?,
    };
    Ok((param, expected))
}

fn site(json: &'static Value) -> Result<Site> {
    use ValueType::*;
    let ty = |name: &Value| {
        let mut all = [
            Bool, Char, U8, U16, U32, U64, U128, I8, I16, I32, I64, I128, F32, F64,
        ]
        .into_iter();
        all.find(|ty| *name == format!("{ty:?}"))
            .ok_or_else(|| format!("{name} is not the type of a value"))
    };
    Ok(Site {
        file: field(json, "file", Value::as_str)?,
        line: number(json, "line")?,
        message: field(json, "message", Value::as_str)?,
        values: each(json, "values", ty)?.leak(),
    })
}
