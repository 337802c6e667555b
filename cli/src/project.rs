//! Finds the source to read: one file, or every target of a package with the crates that it uses.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use isowave_lower::inspect::{Configuration, Crate, Source};
use serde_json::Value;

use crate::{Input, Named, Result};

/// Each source, with what goes before the paths of its kernels.
pub struct Project(Vec<(String, Source)>);

impl Project {
    /// Warns of kernels that it cannot read.
    pub fn read(input: &Input) -> Result<Self> {
        let project = match &input.path {
            Some(path) if path.is_dir() => Self::package(Some(&path.join("Cargo.toml")), input),
            Some(path) if !path.ends_with("Cargo.toml") => Self::file(path, input),
            path => Self::package(path.as_deref(), input),
        }?;
        let macros = project.0.iter().flat_map(|(_, source)| source.macros());
        for (file, line) in macros.collect::<BTreeSet<_>>() {
            eprintln!(
                "warning: {}:{line}: the kernels of this macro are left out; \
                 a build with ISOWAVE_DUMP=folder writes their binaries",
                file.display()
            );
        }
        Ok(project)
    }

    fn file(path: &Path, input: &Input) -> Result<Self> {
        if path
            .extension()
            .is_some_and(|end| end == "ptx" || end == "hsaco" || end == "json")
        {
            return Err(format!(
                "{} is not Rust source; give a source file or a package",
                path.display()
            )
            .into());
        }
        let file = Crate {
            root: path.into(),
            configuration: with_features(
                &host_configuration(),
                input.features.iter().map(String::as_str),
            ),
            shown: (path.with_file_name(""), PathBuf::new()),
            ..Crate::default()
        };
        Ok(Self(vec![(String::new(), Source::from_crates(&[file])?)]))
    }

    fn package(manifest: Option<&Path>, input: &Input) -> Result<Self> {
        let workspace = Workspace::read(manifest, input)?;
        let mut sources = Vec::new();
        for id in items(&workspace.metadata["workspace_default_members"]) {
            let package = workspace.package(id);
            if depends_on(package, "isowave-lower", "build".into()) {
                eprintln!(
                    "warning: the kernels that the build script of `{}` compiles are left out; \
                     give their file",
                    text(&package["name"])
                );
            }
            for target in items(&package["targets"]) {
                if target["kind"][0] != "custom-build" {
                    let mut crates = Vec::new();
                    workspace.add(id, target, &mut crates);
                    let prefix = format!("{}::", crates[0].name);
                    sources.push((prefix, Source::from_crates(&crates)?));
                }
            }
        }
        Ok(Self(sources))
    }

    pub fn all(&self) -> Result<Vec<Named<'_>>> {
        let (mut all, mut taken) = (Vec::new(), BTreeSet::new());
        for (prefix, source) in &self.0 {
            for kernel in source.kernels()? {
                // A library and a program may share a name, as may two instances of a kernel.
                let mut path = format!("{prefix}{}", kernel.path());
                while !taken.insert(path.clone()) {
                    path.push('_');
                }
                all.push(Named { path, kernel });
            }
        }
        Ok(all)
    }

    /// The kernels with these names, or all of them if there are no names. There is at least one.
    pub fn kernels(&self, names: &[String]) -> Result<Vec<Named<'_>>> {
        let all = self.all()?;
        if all.is_empty() {
            return Err("there is no `#[kernel]` in this source".into());
        }
        let paths: Vec<_> = all.iter().map(|named| named.path.as_str()).collect();
        let chosen = names.iter().map(|name| find(&paths, name));
        let chosen = chosen.collect::<Result<Vec<_>, _>>()?;
        let all = all.into_iter().enumerate();
        let kept = all.filter(|(index, _)| names.is_empty() || chosen.contains(index));
        Ok(kept.map(|(_, named)| named).collect())
    }
}

/// The `cfg` options of a debug build for this machine. None without rustc.
fn host_configuration() -> Configuration {
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    let printed = rustc
        .arg("--print=cfg")
        .output()
        .map(|output| output.stdout);
    let printed = String::from_utf8_lossy(printed.as_deref().unwrap_or_default());
    let options = printed.lines().map(|line| {
        let (name, value) = line.split_once('=').unwrap_or((line, ""));
        (name.into(), value.trim_matches('"').into())
    });
    Configuration(options.collect())
}

fn with_features<'a>(host: &Configuration, names: impl Iterator<Item = &'a str>) -> Configuration {
    let features = names.map(|name| ("feature".into(), name.into()));
    Configuration(host.0.iter().cloned().chain(features).collect())
}

fn find(paths: &[&str], name: &str) -> Result<usize, String> {
    if let Some(index) = paths.iter().position(|&path| path == name) {
        return Ok(index);
    }
    let ending = format!("::{name}");
    let matches = paths
        .iter()
        .enumerate()
        .filter(|(_, path)| path.ends_with(&ending));
    let (indices, matches): (Vec<usize>, Vec<&str>) = matches.unzip();
    match indices[..] {
        [index] => Ok(index),
        [] => Err(format!(
            "there is no kernel `{name}`; there are {}",
            paths.join(", ")
        )),
        _ => Err(format!("`{name}` could be any of {}", matches.join(", "))),
    }
}

struct Workspace {
    /// What `cargo metadata` says.
    metadata: Value,
    host: Configuration,
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// `kind` is null for an ordinary dependency.
fn depends_on(package: &Value, name: &str, kind: Value) -> bool {
    let mut dependencies = items(&package["dependencies"]).iter();
    dependencies.any(|dependency| dependency["name"] == name && dependency["kind"] == kind)
}

impl Workspace {
    fn read(manifest: Option<&Path>, input: &Input) -> Result<Self> {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.args([
            "metadata",
            "--format-version=1",
            "--filter-platform=host-tuple",
        ]);
        cargo.args(["--features", &input.features.join(",")]);
        cargo.args(input.all_features.then_some("--all-features"));
        cargo.args(input.no_default_features.then_some("--no-default-features"));
        if let Some(manifest) = manifest {
            cargo.arg("--manifest-path").arg(manifest);
        }
        let output = cargo
            .output()
            .map_err(|error| format!("cannot run cargo: {error}"))?;
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).trim_end().into());
        }
        Ok(Self {
            metadata: serde_json::from_slice(&output.stdout)?,
            host: host_configuration(),
        })
    }

    fn find<'a>(list: &'a Value, id: &Value) -> &'a Value {
        let found = items(list).iter().find(|item| item["id"] == *id);
        found.unwrap_or(&Value::Null)
    }

    fn package(&self, id: &Value) -> &Value {
        Self::find(&self.metadata["packages"], id)
    }

    /// Only one that depends on isowave can have `#[device]` items.
    fn device_library(&self, id: &Value) -> Option<&Value> {
        let package = self.package(id);
        if !depends_on(package, "isowave", Value::Null) {
            return None;
        }
        let is_library = |kind: &Value| kind == "lib" || kind == "rlib";
        let mut targets = items(&package["targets"]).iter();
        targets.find(|target| items(&target["kind"]).iter().any(is_library))
    }

    /// Adds a crate and those that it may take items from, and gives its place.
    fn add(&self, id: &Value, target: &Value, crates: &mut Vec<Crate>) -> usize {
        let root = PathBuf::from(text(&target["src_path"]));
        if let Some(known) = crates.iter().position(|known| known.root == root) {
            return known;
        }
        let (package, node) = (
            self.package(id),
            Self::find(&self.metadata["resolve"]["nodes"], id),
        );
        let workspace = Path::new(text(&self.metadata["workspace_root"]));
        let folder = Path::new(text(&package["manifest_path"])).with_file_name("");
        let index = crates.len();
        crates.push(Crate {
            name: text(&target["name"]).replace('-', "_"),
            configuration: with_features(&self.host, items(&node["features"]).iter().map(text)),
            dependencies: Vec::new(),
            shown: match root.starts_with(workspace) {
                true => (workspace.into(), PathBuf::new()),
                false => (folder, text(&package["name"]).into()),
            },
            root,
        });
        let is_used = |dependency: &&Value| {
            let kinds = items(&dependency["dep_kinds"]);
            index == 0 || kinds.iter().any(|kind| kind["kind"].is_null())
        };
        let used = items(&node["deps"]).iter().filter(is_used);
        for (id, name) in used
            .map(|used| (&used["pkg"], used["name"].as_str()))
            .chain([(id, None)])
        {
            if let Some(library) = self.device_library(id).filter(|&library| library != target) {
                let place = self.add(id, library, crates);
                let name = name.map_or_else(|| crates[place].name.clone(), String::from);
                crates[index].dependencies.push((name, place));
            }
        }
        index
    }
}
