//! What cargo knows of a workspace: its crates, what they use, and what their macros and build scripts give.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use isowave_lower::inspect::{Configuration, Crate, FILES_VARIABLE, Source, TRANSCRIPT_FLAG};
use serde_json::Value;

use crate::{Input, Result};

/// The `cfg` options of a debug build for this machine. None without rustc.
pub fn host_configuration() -> Configuration {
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

pub fn with_features<'a>(
    host: &Configuration,
    names: impl Iterator<Item = &'a str>,
) -> Configuration {
    let features = names.map(|name| ("feature".into(), name.into()));
    Configuration(host.0.iter().cloned().chain(features).collect())
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn cargo(subcommand: &str) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.arg(subcommand);
    cargo
}

fn run(cargo: &mut Command) -> Result<Output> {
    Ok(cargo
        .output()
        .map_err(|error| format!("cannot run cargo: {error}"))?)
}

fn complaint<T>(output: &Output) -> Result<T> {
    Err(String::from_utf8_lossy(&output.stderr).trim_end().into())
}

/// The messages of one kind that a build printed.
fn messages(output: &Output, reason: &str) -> impl Iterator<Item = Value> {
    let lines = output.stdout.split(|&byte| byte == b'\n');
    let all = lines.filter_map(|line| serde_json::from_slice::<Value>(line).ok());
    all.filter(move |message| message["reason"] == reason)
}

pub struct Workspace {
    /// What `cargo metadata` says.
    metadata: Value,
    host: Configuration,
}

impl Workspace {
    pub fn read(manifest: Option<&Path>, input: &Input) -> Result<Self> {
        let mut cargo = cargo("metadata");
        cargo.args(["--format-version=1", "--filter-platform=host-tuple"]);
        cargo.args(["--features", &input.features.join(",")]);
        cargo.args(input.all_features.then_some("--all-features"));
        cargo.args(input.no_default_features.then_some("--no-default-features"));
        if let Some(manifest) = manifest {
            cargo.arg("--manifest-path").arg(manifest);
        }
        let output = run(&mut cargo)?;
        if !output.status.success() {
            return complaint(&output);
        }
        Ok(Self {
            metadata: serde_json::from_slice(&output.stdout)?,
            host: host_configuration(),
        })
    }

    /// The default members.
    pub fn members(&self) -> impl Iterator<Item = Package<'_>> {
        let ids = items(&self.metadata["workspace_default_members"]).iter();
        ids.map(|id| self.package(id))
    }

    fn package<'a>(&'a self, id: &Value) -> Package<'a> {
        let find = |list: &'a Value| {
            let found = items(list).iter().find(|item| item["id"] == *id);
            found.unwrap_or(&Value::Null)
        };
        Package {
            workspace: self,
            manifest: find(&self.metadata["packages"]),
            resolved: find(&self.metadata["resolve"]["nodes"]),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Package<'a> {
    workspace: &'a Workspace,
    manifest: &'a Value,
    /// Its features and dependencies in this build.
    resolved: &'a Value,
}

impl<'a> Package<'a> {
    /// Its crates, but for the build script.
    pub fn targets(self) -> impl Iterator<Item = Target<'a>> {
        let all = items(&self.manifest["targets"]).iter();
        all.filter(|facts| facts["kind"][0] != "custom-build")
            .map(move |facts| Target {
                package: self,
                facts,
            })
    }

    /// The files that its build script compiles, each set with what goes before its kernels' paths.
    pub fn built_sources(self) -> Result<Vec<(String, Source)>> {
        let has_script = self.depends_on("isowave-lower", "build".into());
        let Some(any) = self.targets().next().filter(|_| has_script) else {
            return Ok(Vec::new());
        };
        let output = run(&mut any.build("check"))?;
        let mut scripts = messages(&output, "build-script-executed");
        let Some(script) = scripts.find(|script| script["package_id"] == self.manifest["id"])
        else {
            return match output.status.success() {
                true => Ok(Vec::new()),
                false => complaint(&output),
            };
        };
        let builds = items(&script["env"]).iter().filter_map(|variable| {
            let name = text(&variable[0]).strip_prefix(FILES_VARIABLE)?;
            Some((name, env::split_paths(text(&variable[1]))))
        });
        let package = text(&self.manifest["name"]).replace('-', "_");
        let sources = builds.map(|(name, files)| {
            let files = Crate {
                roots: files.map(|file| self.folder().join(file)).collect(),
                configuration: self.configuration(),
                shown: (self.folder(), PathBuf::new()),
                ..Crate::default()
            };
            Ok((
                format!("{package}::{name}::"),
                Source::from_crates(&[files])?,
            ))
        });
        sources.collect()
    }

    fn folder(self) -> PathBuf {
        Path::new(text(&self.manifest["manifest_path"])).with_file_name("")
    }

    fn features(self) -> impl Iterator<Item = &'a str> {
        items(&self.resolved["features"]).iter().map(text)
    }

    fn configuration(self) -> Configuration {
        with_features(&self.workspace.host, self.features())
    }

    /// `kind` is null for an ordinary dependency.
    fn depends_on(self, name: &str, kind: Value) -> bool {
        let mut dependencies = items(&self.manifest["dependencies"]).iter();
        dependencies.any(|dependency| dependency["name"] == name && dependency["kind"] == kind)
    }

    /// Only one that depends on isowave can have `#[device]` items.
    fn device_library(self) -> Option<Target<'a>> {
        let is_library = |kind: &Value| kind == "lib" || kind == "rlib";
        let mut targets = self.targets();
        let library = targets.find(|target| items(&target.facts["kind"]).iter().any(is_library));
        library.filter(|_| self.depends_on("isowave", Value::Null))
    }
}

/// One crate.
pub struct Target<'a> {
    package: Package<'a>,
    facts: &'a Value,
}

impl Target<'_> {
    pub fn name(&self) -> String {
        text(&self.facts["name"]).replace('-', "_")
    }

    pub fn root(&self) -> &Path {
        Path::new(text(&self.facts["src_path"]))
    }

    pub fn source(&self) -> Result<Source> {
        let mut crates = Vec::new();
        self.add_to(&mut crates);
        let mut source = Source::from_crates(&crates)?;
        if source.macros().next().is_some() {
            self.expand(&mut source)?;
        }
        Ok(source)
    }

    /// A command that builds it, with the features that its source is read with.
    fn build(&self, subcommand: &str) -> Command {
        let (mut cargo, manifest) = (cargo(subcommand), self.package.manifest);
        cargo.args(["--quiet", "--message-format=json", "--no-default-features"]);
        cargo.args(["--manifest-path", text(&manifest["manifest_path"])]);
        cargo.args(["--package", text(&manifest["id"])]);
        let required = items(&self.facts["required-features"]).iter().map(text);
        let features = self.package.features().chain(required);
        cargo.args(features.flat_map(|name| ["--features", name]));
        match text(&self.facts["kind"][0]) {
            kind @ ("bin" | "example" | "test" | "bench") => {
                cargo.args([&format!("--{kind}"), text(&self.facts["name"])])
            }
            _ => cargo.arg("--lib"),
        };
        cargo
    }

    /// Has rustc expand the crate, and adds the kernels that it finds.
    fn expand(&self, source: &mut Source) -> Result<()> {
        let output = run(self
            .build("rustc")
            .args(["--profile=check", "--", TRANSCRIPT_FLAG]))?;
        let (mut has_kernels, mut errors) = (false, String::new());
        for message in messages(&output, "compiler-message") {
            let message = &message["message"];
            if source.add_transcript(text(&message["message"])) {
                has_kernels = true;
            } else if message["level"] == "error" && !items(&message["spans"]).is_empty() {
                errors += text(&message["rendered"]);
            }
        }
        if !errors.is_empty() {
            let name = self.name();
            return Err(format!(
                "the macros of `{name}` cannot be expanded\n\n{}",
                errors.trim_end()
            )
            .into());
        }
        match has_kernels || output.status.success() {
            true => Ok(()),
            false => complaint(&output),
        }
    }

    /// Adds the crate and those that it may take items from, and gives its place.
    fn add_to(&self, crates: &mut Vec<Crate>) -> usize {
        let (package, root) = (self.package, self.root());
        if let Some(known) = crates.iter().position(|known| known.roots == [root]) {
            return known;
        }
        let workspace = Path::new(text(&package.workspace.metadata["workspace_root"]));
        let index = crates.len();
        crates.push(Crate {
            name: self.name(),
            roots: vec![root.into()],
            configuration: package.configuration(),
            dependencies: Vec::new(),
            shown: match root.starts_with(workspace) {
                true => (workspace.into(), PathBuf::new()),
                false => (package.folder(), text(&package.manifest["name"]).into()),
            },
        });
        let is_used = |dependency: &&Value| {
            let kinds = items(&dependency["dep_kinds"]);
            index == 0 || kinds.iter().any(|kind| kind["kind"].is_null())
        };
        let used = items(&package.resolved["deps"]).iter().filter(is_used);
        let used = used.map(|used| {
            (
                package.workspace.package(&used["pkg"]),
                used["name"].as_str(),
            )
        });
        for (other, name) in used.chain([(package, None)]) {
            if let Some(library) = other
                .device_library()
                .filter(|library| library.facts != self.facts)
            {
                let place = library.add_to(crates);
                let name = name.map_or_else(|| library.name(), String::from);
                crates[index].dependencies.push((name, place));
            }
        }
        index
    }
}
