//! Builds packages outside the checkout, as a user's cargo does.
//!
//! They get isowave from what `cargo package` makes of the checkout or, with `ISOWAVE_FROM=git`,
//! from its last commit by a git URL. They share a target folder, so the compiler is built once.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

/// The root of this repository.
pub fn checkout() -> &'static Path {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    package.ancestors().nth(2).unwrap()
}

/// The target folder of all packages, inside that of the running test.
pub fn target() -> PathBuf {
    let program = env::current_exe().unwrap();
    program.ancestors().nth(3).unwrap().join("tmp/outside")
}

fn is_from_git() -> bool {
    env::var_os("ISOWAVE_FROM").is_some_and(|origin| origin == "git")
}

/// What it printed and its warnings, or else its errors.
fn finish(command: &mut Command) -> Result<(String, String), String> {
    let output = command.output().unwrap();
    let [printed, errors] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
    match output.status.success() {
        true => Ok((printed, errors)),
        false => Err(errors),
    }
}

fn succeed(command: &mut Command) -> String {
    finish(command)
        .unwrap_or_else(|errors| panic!("{errors}"))
        .0
}

fn cargo_in(folder: &Path) -> Command {
    command_in(env!("CARGO"), folder)
}

/// Cargo, or a program that runs it.
pub fn command_in(program: &str, folder: &Path) -> Command {
    let mut cargo = Command::new(program);
    cargo
        .current_dir(folder)
        .env("CARGO_TERM_QUIET", "true")
        .env("CARGO_NET_OFFLINE", (!is_from_git()).to_string())
        .env("CARGO_TARGET_DIR", target())
        .env("CARGO_INCREMENTAL", "0")
        // Lets the crate of that name, and no other, print its expansion.
        .env("RUSTC_BOOTSTRAP", "expanded")
        .env("ISOWAVE_DEVICE", "emu:ptx")
        .env_remove("ISOWAVE_VERIFY")
        .env_remove("ISOWAVE_DUMP");
    cargo
}

/// A folder that has each crate of the workspace, by name, as `cargo package` gives it.
pub static PACKAGES: LazyLock<PathBuf> = LazyLock::new(|| {
    let (archives, unpacked) = (target().join("package"), target().join("unpacked"));
    fs::remove_dir_all(&archives).ok();
    let arguments = ["package", "--workspace", "--no-verify", "--allow-dirty"];
    succeed(cargo_in(checkout()).args(arguments));
    let fresh = tempfile::tempdir().unwrap();
    for archive in children(&archives) {
        if let Some(name) = archive.to_str().and_then(|name| name.strip_suffix(ENDING)) {
            let folder = fresh.path().join(Path::new(name).file_name().unwrap());
            fs::create_dir(&folder).unwrap();
            let mut tar = Command::new("tar");
            tar.args(["--strip-components=1", "-xzf"]).arg(&archive);
            succeed(tar.current_dir(folder));
        }
    }
    mirror(fresh.path(), &unpacked);
    unpacked
});

const ENDING: &str = concat!("-", env!("CARGO_PKG_VERSION"), ".crate");

/// The paths of what is in a folder.
pub fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
}

/// Writes only the files that differ, so that cargo builds only what has changed.
fn mirror(from: &Path, to: &Path) {
    if from.is_file() {
        let bytes = fs::read(from).unwrap();
        if !fs::read(to).is_ok_and(|old| old == bytes) {
            fs::write(to, bytes).unwrap();
        }
        return;
    }
    fs::create_dir_all(to).unwrap();
    for old in children(to).filter(|old| !from.join(old.file_name().unwrap()).exists()) {
        let removed = fs::remove_file(&old).or_else(|_| fs::remove_dir_all(&old));
        removed.unwrap();
    }
    for new in children(from) {
        mirror(&new, &to.join(new.file_name().unwrap()));
    }
}

/// Where a dependency comes from, and the table that a manifest then needs.
static ORIGIN: LazyLock<(String, String)> = LazyLock::new(|| {
    if is_from_git() {
        let commit = succeed(Command::new("git").args(["rev-parse", "HEAD"]));
        let (folder, commit) = (checkout().display(), commit.trim());
        return (
            format!("git = 'file://{folder}', rev = '{commit}'"),
            String::new(),
        );
    }
    let patches = children(&PACKAGES)
        .filter(|folder| is_released(folder))
        .map(|folder| {
            let name = folder.file_name().unwrap().display();
            format!("{name}.path = '{}'\n", folder.display())
        });
    let version = concat!("version = '", env!("CARGO_PKG_VERSION"), "'");
    (
        version.into(),
        format!("[patch.crates-io]\n{}", String::from_iter(patches)),
    )
});

/// Whether the package in this folder is part of the product, not of its tests.
pub fn is_released(folder: &Path) -> bool {
    let name = folder.file_name().unwrap().to_str().unwrap();
    let parts = "amdgpu emu front ir lean lower macros opt precondition ptx syntax";
    let is_part = |part| parts.split(' ').any(|known| known == part);
    ["isowave", "cargo-isowave"].contains(&name)
        || name.strip_prefix("isowave-").is_some_and(is_part)
}

/// A user's package. Those that are built at the same time must have different names.
pub struct Package {
    pub folder: PathBuf,
    _parent: tempfile::TempDir,
}

impl Package {
    /// `tables` ends its manifest. `ORIGIN` there stands for the keys that locate isowave.
    pub fn new(name: &str, edition: u32, tables: &str) -> Self {
        Self::in_folder("package", name, edition, tables)
    }

    /// The same, in a folder whose path ends in `inside`.
    pub fn in_folder(inside: &str, name: &str, edition: u32, tables: &str) -> Self {
        let parent = tempfile::tempdir().unwrap();
        let package = Self {
            folder: parent.path().join(inside),
            _parent: parent,
        };
        let manifest = format!(
            "[package]\nname = '{name}'\nedition = '{edition}'\n[profile.dev]\ndebug = false\n{}{tables}",
            ORIGIN.1
        );
        package.write("Cargo.toml", &manifest);
        let lock = "Cargo.lock";
        fs::copy(checkout().join(lock), package.folder.join(lock)).unwrap();
        package
    }

    /// `ORIGIN` in `text` stands for the keys that locate isowave.
    pub fn write(&self, path: &str, text: &str) {
        let path = self.folder.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text.replace("ORIGIN", &ORIGIN.0)).unwrap();
    }

    /// What it prints on success, when there must be no warning, or else its errors.
    pub fn try_cargo(&self, arguments: &str) -> Result<String, String> {
        let (printed, warnings) = finish(cargo_in(&self.folder).args(arguments.split(' ')))?;
        assert!(warnings.is_empty(), "{warnings}");
        Ok(printed)
    }

    /// What it prints. It must succeed without a warning.
    pub fn cargo(&self, arguments: &str) -> String {
        (self.try_cargo(arguments)).unwrap_or_else(|errors| panic!("{errors}"))
    }

    /// As [`Self::cargo`], but no kernel comes from the cache of an earlier build.
    pub fn cargo_afresh(&self, arguments: &str) -> String {
        let mut cargo = cargo_in(&self.folder);
        cargo.env("ISOWAVE_DUMP", self.folder.join("dump"));
        let printed = succeed(cargo.args(arguments.split(' ')));
        assert!(self.folder.join("dump").exists(), "nothing was compiled");
        printed
    }

    /// The crates that it needs by these kinds of dependency, each once.
    pub fn crates(&self, edges: &str) -> Vec<String> {
        let tree = self.cargo(&format!("tree --prefix none --edges {edges}"));
        let mut crates: Vec<_> = tree.lines().map(|line| line.replace(" (*)", "")).collect();
        crates.sort();
        crates.dedup();
        crates
    }
}
