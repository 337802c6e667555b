//! Packages outside the checkout, built by cargo as a user's are. They share a target folder.

use std::fs;
use std::path::Path;
use std::process::Command;

struct Package(tempfile::TempDir);

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

impl Package {
    /// `CHECKOUT` in `dependencies` stands for the path to this repository.
    fn new(name: &str, dependencies: &str) -> Self {
        let package = Self(tempfile::tempdir().unwrap());
        let dependencies = dependencies.replace("CHECKOUT", checkout().to_str().unwrap());
        let manifest = format!(
            "[package]\nname = '{name}'\nedition = '2024'\n[profile.dev]\ndebug = false\n{dependencies}"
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
            .env(
                "CARGO_TARGET_DIR",
                Path::new(env!("CARGO_TARGET_TMPDIR")).join("outside"),
            )
            .env("CARGO_INCREMENTAL", "0")
            .env("ISOWAVE_DEVICE", "emu:ptx")
            .env_remove("ISOWAVE_VERIFY")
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
