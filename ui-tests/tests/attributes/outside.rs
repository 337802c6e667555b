//! Packages outside the checkout, built by cargo as a user's are. They share a target folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

struct Package(tempfile::TempDir);

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn target() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("outside")
}

impl Package {
    /// `CHECKOUT` in `dependencies` stands for the path to this repository.
    fn new(name: &str, dependencies: &str) -> Self {
        Self::of_edition(2024, name, dependencies)
    }

    fn of_edition(edition: u32, name: &str, dependencies: &str) -> Self {
        let package = Self(tempfile::tempdir().unwrap());
        let dependencies = dependencies.replace("CHECKOUT", checkout().to_str().unwrap());
        let manifest = format!(
            "[package]\nname = '{name}'\nedition = '{edition}'\n[profile.dev]\ndebug = false\n{dependencies}"
        );
        package.write("Cargo.toml", &manifest);
        fs::copy(
            checkout().join("Cargo.lock"),
            package.0.path().join("Cargo.lock"),
        )
        .unwrap();
        package
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Whether it succeeded, and what it printed: on success, there must be no warning.
    fn try_cargo(&self, arguments: &str) -> Result<String, String> {
        let output = Command::new(env!("CARGO"))
            .args(["--quiet", "--offline"])
            .args(arguments.split(' '))
            .current_dir(self.0.path())
            .env("CARGO_TARGET_DIR", target())
            .env("CARGO_INCREMENTAL", "0")
            .env("ISOWAVE_DEVICE", "emu:ptx")
            .env_remove("ISOWAVE_VERIFY")
            .env_remove("ISOWAVE_DUMP")
            .output()
            .unwrap();
        let errors = String::from_utf8(output.stderr).unwrap();
        if !output.status.success() {
            return Err(errors);
        }
        assert!(
            !errors.contains(" src/") && !errors.contains("kernels.rs"),
            "{errors}"
        );
        Ok(String::from_utf8(output.stdout).unwrap())
    }

    fn cargo(&self, arguments: &str) -> String {
        self.try_cargo(arguments)
            .unwrap_or_else(|errors| panic!("{errors}"))
    }

    fn crates(&self, edges: &str) -> Vec<String> {
        let tree = self.cargo(&format!("tree --prefix none --edges {edges}"));
        let mut crates: Vec<_> = tree.lines().map(|line| line.replace(" (*)", "")).collect();
        crates.sort();
        crates.dedup();
        crates
    }
}

#[test]
fn one_dependency_makes_a_whole_program() {
    let package = Package::new("saxpy", "[dependencies]\nisowave.path = 'CHECKOUT/dsl'");
    package.write("src/main.rs", include_str!("../outside/saxpy.rs"));
    package.cargo("run");
    let crates = package.crates("normal,build");
    assert!(crates.len() <= 40, "{crates:#?}");
}

#[test]
fn a_renamed_dependency_with_one_target_on_edition_2021_passes_pedantic_clippy() {
    let package = Package::of_edition(
        2021,
        "renamed",
        "[dependencies.gpu]\npackage = 'isowave'\npath = 'CHECKOUT/dsl'\n\
         default-features = false\nfeatures = ['macros', 'gfx942']",
    );
    package.write("src/main.rs", include_str!("../outside/renamed.rs"));
    assert_eq!(package.cargo("run"), "192 [Gfx942]");
    package.cargo("clippy");
    package.cargo("doc --no-deps");
    let page = fs::read_to_string(target().join("doc/renamed/enum.scaled.html")).unwrap();
    assert!(page.contains("Scales and sums each wave.") && page.contains("method.launch"));
}

#[test]
fn a_rebuild_compiles_only_the_kernels_that_changed() {
    let package = Package::new("rebuilt", "[dependencies]\nisowave.path = 'CHECKOUT/dsl'");
    let run = |above: &str, divisor: &str, host: &str| {
        let source = format!(
            "{above}#[isowave::device] const DIVISOR: u32 = {divisor};
            #[isowave::kernel] fn rebuilt(x: &mut [u32]) {{ x[0] = 12 / DIVISOR; }}
            fn main() -> isowave::Result<()> {{
                let device = isowave::Device::best()?;
                let mut x = device.zeros(1)?;
                rebuilt::launch(&device, isowave::Grid::new(1, 1), &mut x)?;
                print!(\"{host} {{:?}} {{}}\", x.to_vec()?, rebuilt::KERNEL.descriptor().panics[0].line);
                Ok(())
            }}"
        );
        package.write("src/main.rs", &source);
        package.cargo("run")
    };
    let entry = || {
        let paths = fs::read_dir(target().join("debug/isowave")).unwrap();
        let mut paths = paths.map(|entry| entry.unwrap().path());
        let is_ours = |text: String| text.contains("DIVISOR");
        let path = paths
            .find(|path| fs::read_to_string(path).is_ok_and(is_ours))
            .unwrap();
        (fs::metadata(&path).unwrap().modified().unwrap(), path)
    };
    assert_eq!(run("", "3", "first"), "first [4] 2");
    let first = entry();
    assert_eq!(run("/* moved */", "3", "host"), "host [4] 2");
    assert_eq!(entry(), first);
    assert_eq!(run("", "4", "item"), "item [3] 2");
    assert_eq!(run("\n", "4", "line"), "line [3] 3");

    let text = fs::read(&first.1).unwrap();
    fs::write(&first.1, &text[..text.len() - 100]).unwrap();
    assert_eq!(run("\n", "4", "damaged"), "damaged [3] 3");
}

#[test]
fn a_dependencys_panic_has_no_absolute_path() {
    let package = Package::new(
        "downstream",
        "[dependencies]\nisowave.path = 'CHECKOUT/dsl'\n\
         isowave-upstream.path = 'CHECKOUT/ui-tests/upstream'",
    );
    package.write(
        "src/main.rs",
        r#"
        #[isowave::kernel]
        fn read(values: &mut [u32]) {
            values[0] = isowave_upstream::element(values, 9);
        }

        fn main() {
            println!("{:?}", read::KERNEL.descriptor().panics);
            for &target in isowave::Target::ALL {
                println!("{}", String::from_utf8_lossy(read::KERNEL.binary(target).unwrap()));
            }
        }
        "#,
    );
    let printed = package.cargo("run");
    let line = isowave_upstream::ELEMENT_LINE;
    assert!(printed.contains(&format!(r#""isowave-upstream/src/lib.rs", line: {line}"#)));
    assert!(printed.contains(r#""src/main.rs", line: 4"#));
    for folder in [checkout(), package.0.path()] {
        assert!(!printed.contains(folder.to_str().unwrap()));
    }
}

#[test]
fn a_build_script_needs_no_macros_and_reruns_when_a_module_changes() {
    let package = Package::new(
        "prebuilt",
        "[dependencies]\nisowave = { path = 'CHECKOUT/dsl', default-features = false }\n\
         [build-dependencies]\nisowave-lower.path = 'CHECKOUT/lower'",
    );
    package.write(
        "build.rs",
        r#"
        fn main() -> Result<(), isowave_lower::Error> {
            isowave_lower::Build::new().file("kernels/answer.rs").compile("kernels")
        }
        "#,
    );
    package.write(
        "kernels/answer.rs",
        "use isowave::kernel; mod value; #[kernel] fn answer(out: &mut u32) { *out = value::VALUE; }",
    );
    package.write(
        "src/main.rs",
        r#"
        include!(concat!(env!("OUT_DIR"), "/kernels.rs"));

        fn main() -> isowave::Result<()> {
            let device = isowave::Device::best()?;
            let mut out = device.zeros(1)?;
            answer::launch(&device, isowave::Grid::new(1, 1), &mut out)?;
            print!("{:?}", out.to_vec()?);
            Ok(())
        }
        "#,
    );
    for value in [42, 43] {
        package.write(
            "kernels/value.rs",
            &format!("pub const VALUE: u32 = {value};"),
        );
        assert_eq!(package.cargo("run"), format!("[{value}]"));
    }
    let crates = package.crates("normal").join("\n");
    assert!(crates.contains("isowave-emu") && !crates.contains("isowave-lower"));

    // We compile this, and rustc vets the checked copy.
    package.write(
        "kernels/value.rs",
        "pub fn f() { let mut a = 1; let b = &mut a; let c = &mut a; *b = *c; }",
    );
    package.write(
        "kernels/answer.rs",
        "mod value; #[isowave::kernel] fn answer(_: &mut u32) { value::f() }",
    );
    assert!(package.try_cargo("run").unwrap_err().contains("E0499"));
}
