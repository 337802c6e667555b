//! Finds the source to read: one file, or every target of a package with the crates that it uses.

use std::path::{Path, PathBuf};
use std::process::Command;

use isowave_lower::inspect::{Crate, Source};
use serde_json::Value;

use crate::{Input, Named, Result};

/// Each source, with what goes before the paths of its kernels.
pub struct Project(Vec<(String, Source)>);

impl Project {
    pub fn read(input: &Input) -> Result<Self> {
        let manifest = match &input.path {
            Some(path) if path.is_dir() => Some(path.join("Cargo.toml")),
            Some(path) if !path.ends_with("Cargo.toml") => {
                let file = Crate {
                    root: path.clone(),
                    features: input.features.clone(),
                    ..Crate::default()
                };
                return Ok(Self(vec![(String::new(), Source::from_crates(&[file])?)]));
            }
            path => path.clone(),
        };
        let workspace = Workspace::read(manifest.as_deref(), &input.features)?;
        let mut sources = Vec::new();
        for id in items(&workspace.0["workspace_default_members"]) {
            for target in items(&workspace.package(id)["targets"]) {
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

    /// The kernels with these names, or all of them if there are no names.
    pub fn kernels(&self, names: &[String]) -> Result<Vec<Named<'_>>> {
        let mut all = Vec::new();
        for (prefix, source) in &self.0 {
            all.extend(source.kernels()?.into_iter().map(|kernel| Named {
                path: format!("{prefix}{}", kernel.path()),
                kernel,
            }));
        }
        let paths: Vec<_> = all.iter().map(|named| named.path.as_str()).collect();
        let chosen = names.iter().map(|name| find(&paths, name));
        let chosen = chosen.collect::<Result<Vec<_>, _>>()?;
        let all = all.into_iter().enumerate();
        let kept = all.filter(|(index, _)| names.is_empty() || chosen.contains(index));
        Ok(kept.map(|(_, named)| named).collect())
    }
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
        [] if paths.is_empty() => {
            Err("there is no `#[kernel]` outside functions and macros".into())
        }
        [] => Err(format!(
            "there is no kernel `{name}`; there are {}",
            paths.join(", ")
        )),
        _ => Err(format!("`{name}` could be any of {}", matches.join(", "))),
    }
}

/// What `cargo metadata` says.
struct Workspace(Value);

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Workspace {
    fn read(manifest: Option<&Path>, features: &[String]) -> Result<Self> {
        let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.args([
            "metadata",
            "--format-version=1",
            "--filter-platform=host-tuple",
        ]);
        cargo.args(["--features", &features.join(",")]);
        if let Some(manifest) = manifest {
            cargo.arg("--manifest-path").arg(manifest);
        }
        let output = cargo
            .output()
            .map_err(|error| format!("cannot run cargo: {error}"))?;
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).trim_end().into());
        }
        Ok(Self(serde_json::from_slice(&output.stdout)?))
    }

    fn find<'a>(list: &'a Value, id: &Value) -> &'a Value {
        let found = items(list).iter().find(|item| item["id"] == *id);
        found.unwrap_or(&Value::Null)
    }

    fn package(&self, id: &Value) -> &Value {
        Self::find(&self.0["packages"], id)
    }

    /// Only one that depends on isowave can have `#[device]` items.
    fn device_library(&self, id: &Value) -> Option<&Value> {
        let package = self.package(id);
        let mut dependencies = items(&package["dependencies"]).iter();
        dependencies
            .find(|dependency| dependency["name"] == "isowave" && dependency["kind"].is_null())?;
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
            Self::find(&self.0["resolve"]["nodes"], id),
        );
        let workspace = Path::new(text(&self.0["workspace_root"]));
        let folder = Path::new(text(&package["manifest_path"])).with_file_name("");
        let index = crates.len();
        crates.push(Crate {
            name: text(&target["name"]).replace('-', "_"),
            features: items(&node["features"])
                .iter()
                .map(|name| text(name).into())
                .collect(),
            dependencies: Vec::new(),
            shown: Some(match root.starts_with(workspace) {
                true => (workspace.into(), PathBuf::new()),
                false => (folder, text(&package["name"]).into()),
            }),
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
