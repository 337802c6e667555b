//! Programs that run their kernels, however they name isowave and whichever part of it they take.

use crate::PLAIN;
use isowave_outside::{Package, command_in, target};
use std::fs;

const KERNELS: &str = include_str!("../../programs/kernels.rs");
const MAIN: &str = include_str!("../../programs/tour.rs");
const HEADER: &str = "//! Kernels.\n#![warn(clippy::pedantic, missing_docs)]\n";
const ALL_TARGETS: &str = "[Ptx, Gfx1100, Gfx942, Gfx1201]";

/// A library of kernels and a program that checks them, which calls isowave `alias`.
fn tour(name: &str, edition: u32, alias: &str, rest: &str) -> Package {
    let tables = format!(
        "[lib]\nname = 'tour'\n[dependencies]\n{alias} = {{ package = 'isowave', ORIGIN{rest}"
    );
    let package = Package::new(name, edition, &tables);
    let named = |text: &str| text.replace("gpu::", &format!("{alias}::"));
    package.write("src/lib.rs", &format!("{HEADER}pub mod kernels;"));
    package.write("src/kernels.rs", &named(KERNELS));
    package.write("src/main.rs", &named(MAIN));
    package
}

/// Clippy says nothing of the tour, and not because it passes over kernels.
fn lint(package: &Package) {
    package.cargo("clippy");
    let path = "src/kernels.rs";
    let clean = fs::read_to_string(package.folder.join(path)).unwrap();
    let flawed = "#[kernel] fn narrow(x: &mut [u32]) { x[0] = x.len() as u32; }";
    package.write(path, &format!("{clean}{flawed}"));
    let errors = package.try_cargo("clippy --lib -- -Dwarnings").unwrap_err();
    assert!(errors.contains("cast_possible_truncation"), "{errors}");
    package.write(path, &clean);
}

#[test]
fn one_dependency_makes_a_whole_program() {
    let package = Package::new("saxpy", 2024, PLAIN);
    package.write("src/main.rs", include_str!("../../programs/saxpy.rs"));
    package.cargo("run");
    let crates = package.crates("normal,build");
    assert!(crates.len() <= 40, "{crates:#?}");
}

#[test]
fn verifying_without_the_verifiers_is_an_error() {
    let package = Package::new("unverified", 2024, PLAIN);
    package.write("src/main.rs", include_str!("../../programs/saxpy.rs"));
    let mut cargo = command_in(env!("CARGO"), &package.folder);
    let output = cargo.env("ISOWAVE_VERIFY", "1").arg("build").output();
    let errors = String::from_utf8(output.unwrap().stderr).unwrap();
    let expected = "error: ISOWAVE_VERIFY=1 needs isowave's feature `verify`";
    assert!(errors.contains(expected), "{errors}");
}

#[test]
fn any_one_target_runs_on_either_edition_under_either_name() {
    for (target, edition, alias) in [
        ("Ptx", 2021, "isowave"),
        ("Gfx1100", 2024, "gpu"),
        ("Gfx942", 2021, "gpu"),
        ("Gfx1201", 2024, "isowave"),
    ] {
        let feature = target.to_lowercase();
        let rest = format!(", default-features = false, features = ['macros', '{feature}'] }}");
        let package = tour("single", edition, alias, &rest);
        assert_eq!(package.cargo("run"), format!("[{target}]"));
    }
}

#[test]
fn pedantic_clippy_is_silent_and_a_launcher_has_its_kernels_docs() {
    tour("linted", 2021, "gpu", " }").cargo("clippy");
    let package = tour("linted", 2024, "isowave", " }");
    lint(&package);
    let pages = target().join("doc/tour/kernels");
    fs::remove_dir_all(&pages).ok();
    package.cargo("doc --no-deps --lib");
    for (kernel, words) in [
        ("scaled", "Scales each value, and sums eight lanes."),
        ("mirror", "Reverses each block"),
    ] {
        let page = fs::read_to_string(pages.join(format!("enum.{kernel}.html"))).unwrap();
        assert!(page.contains(words) && page.contains("method.launch"));
        assert!(!page.contains("__layouts"));
    }
}

#[test]
fn a_build_script_needs_no_macros_and_reruns_when_a_module_changes() {
    let rest = ", default-features = false }\n[build-dependencies]\nisowave-lower = { ORIGIN }";
    let package = tour("prebuilt", 2021, "gpu", rest);
    package.write(
        "build.rs",
        r#"fn main() -> Result<(), isowave_lower::Error> {
            isowave_lower::Build::new().file("src/kernels.rs").compile("kernels")
        }"#,
    );
    let include = r#"pub mod kernels { include!(concat!(env!("OUT_DIR"), "/kernels.rs")); }"#;
    package.write("src/lib.rs", &format!("{HEADER}/// Built.\n{include}"));
    assert_eq!(package.cargo("run"), ALL_TARGETS);
    lint(&package);
    let crates = package.crates("normal").join("\n");
    assert!(crates.contains("isowave-emu") && !crates.contains("isowave-lower"));

    package.write("src/lib.rs", include);
    package.write(
        "src/kernels.rs",
        "use gpu::kernel; mod value; #[kernel] pub fn answer(out: &mut u32) { *out = value::f() }",
    );
    package.write(
        "src/main.rs",
        r#"fn main() -> gpu::Result<()> {
            let device = gpu::Device::best()?;
            let mut out = device.zeros(1)?;
            tour::kernels::answer::launch(&device, gpu::Grid::new(1, 1), &mut out)?;
            print!("{:?}", out.to_vec()?);
            Ok(())
        }"#,
    );
    let run = |body: &str| {
        package.write("src/value.rs", &format!("pub fn f() -> u32 {{ {body} }}"));
        package.try_cargo("run")
    };
    assert_eq!(run("42").unwrap(), "[42]");
    assert_eq!(run("43").unwrap(), "[43]");
    // We compile this, and rustc vets the checked copy.
    let borrowed_twice = run("let mut a = 1; let b = &mut a; let c = &mut a; *b + *c");
    assert!(borrowed_twice.unwrap_err().contains("E0499"));
}
