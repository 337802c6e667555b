//! Finds the source to read: one file, or every target of a package with the crates that it uses.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use isowave_lower::inspect::{Crate, Source};

use crate::workspace::{Workspace, host_configuration, with_features};
use crate::{Input, Named, Result};

/// Each source, with what goes before the paths of its kernels.
pub struct Project(Vec<(String, Source)>);

impl Project {
    pub fn read(input: &Input) -> Result<Self> {
        match &input.path {
            Some(path) if path.is_dir() => Self::package(Some(&path.join("Cargo.toml")), input),
            Some(path) if !path.ends_with("Cargo.toml") => Self::file(path, input),
            path => Self::package(path.as_deref(), input),
        }
    }

    /// Warns of macros that cannot be expanded.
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
            roots: vec![path.into()],
            configuration: with_features(
                &host_configuration(),
                input.features.iter().map(String::as_str),
            ),
            shown: (path.with_file_name(""), PathBuf::new()),
            ..Crate::default()
        };
        let mut source = Source::from_crates(&[file])?;
        if source.macros().next().is_some()
            && let Some(expanded) = Self::target_at(&path.canonicalize()?, input)?
        {
            source = expanded;
        } else {
            for (file, line) in source.macros().collect::<BTreeSet<_>>() {
                eprintln!(
                    "warning: {}:{line}: what this macro writes is left out, since only cargo can \
                     expand it; give a package, or the root file of one of its crates",
                    file.display()
                );
            }
        }
        Ok(Self(vec![(String::new(), source)]))
    }

    /// The crate of some package whose root is this file.
    fn target_at(file: &Path, input: &Input) -> Result<Option<Source>> {
        let mut manifests = file.ancestors().map(|folder| folder.join("Cargo.toml"));
        let Some(manifest) = manifests.find(|manifest| manifest.is_file()) else {
            return Ok(None);
        };
        let workspace = Workspace::read(Some(&manifest), input)?;
        let mut targets = workspace.members().flat_map(|member| member.targets());
        let found =
            targets.find(|target| target.root().canonicalize().is_ok_and(|root| root == file));
        found.map(|target| target.source()).transpose()
    }

    fn package(manifest: Option<&Path>, input: &Input) -> Result<Self> {
        let workspace = Workspace::read(manifest, input)?;
        let mut sources = Vec::new();
        for member in workspace.members() {
            for target in member.targets() {
                sources.push((format!("{}::", target.name()), target.source()?));
            }
            sources.extend(member.built_sources()?);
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
