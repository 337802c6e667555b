//! The kernels that macros and build scripts write, in packages that really depend on isowave.

use crate::{finish, line_of};
use isowave_outside::{Package, command_in};
use std::fs;

fn run(package: &Package, words: &str) -> Result<String, String> {
    let mut command = command_in(env!("CARGO_BIN_EXE_cargo-isowave"), &package.folder);
    finish(command.args(words.split(' ')))
}

const LIBRARY: &str = "
#[isowave::device]
pub fn offset() -> i32 { 1000 }

#[macro_export]
macro_rules! exported {
    ($name:ident) => {
        #[isowave::kernel]
        fn $name(out: &mut i32) { *out = $crate::offset() }
    };
}";

/// `scaled` is 15 only if `$by` stays in its brackets, and each `x` is its own.
const PROGRAM: &str = r#"
use isowave::prelude::*;

macro_rules! stamp {
    ($name:ident, $x:ident, $by:expr, $less:literal) => {
        #[kernel]
        fn $name(out: &mut [i32]) {
            let $x = 4;
            let x = 2;
            assert!(out.len() != 7, "seven,
                \"é\"");
            out[0] = x * $by - $less;
        }
    };
}

macro_rules! helper {
    ($name:ident) => { #[device] fn $name<T>(r#in: T) -> T { r#in } };
}

mod r#mod {
    use super::*;
    stamp!(scaled, x, x + 3, -1);
}
helper!(same);
stamps::exported!(from_the_library);

macro_rules! instances {
    ($($ty:ty)*) => { $(isowave::instantiate!(fill<$ty>);)* };
}

#[kernel]
fn fill<T: DeviceCopy>(value: T, out: &mut T) { *out = same(value) }
instances!(u8 f64);

fn main() {
    #[kernel]
    fn plain(out: &mut u32) { *out = same(4321) }

    for kernel in isowave::kernels() {
        let binary = kernel.binary(isowave::Target::Gfx942).unwrap();
        std::fs::write(format!("{}.embedded", kernel.name()), binary).unwrap();
    }
}"#;

#[test]
fn the_kernels_of_macros_are_those_that_the_program_has() {
    let package = Package::new("stamps", 2024, "[dependencies]\nisowave = { ORIGIN }\n");
    package.write("src/lib.rs", LIBRARY);
    package.write("src/main.rs", PROGRAM);
    let listed = run(&package, "list src/main.rs").unwrap();
    let mut paths = Vec::from_iter(listed.lines());
    paths.sort();
    let expected = [
        "fill_f64",
        "fill_u8",
        "from_the_library",
        "main::plain",
        "mod::scaled",
    ];
    assert_eq!(paths, expected);

    package.cargo("run");
    run(&package, "emit -t gfx942 -o out").unwrap();
    let read = |name: String| fs::read(package.folder.join(name)).unwrap();
    for path in paths {
        let emitted = read(format!(
            "out/stamps.{}.gfx942.hsaco",
            path.replace("::", ".")
        ));
        let name = path.rsplit("::").next().unwrap();
        assert!(emitted == read(format!("{name}.embedded")), "{path}");
    }
    let shown = run(&package, "show scaled --source").unwrap();
    assert!(
        shown.contains("out[0] = x * $by - $less;") && shown.contains(", 15;"),
        "{shown}"
    );

    package.write(
        "src/main.rs",
        &PROGRAM.replace(
            "let x = 2;",
            "let x = if thread_idx().x == 0 { sync_threads(); 1 } else { 2 };",
        ),
    );
    let message = run(&package, "show scaled").unwrap_err();
    let place = format!("main.rs:{}:13", line_of(PROGRAM, "let x = 2;"));
    assert!(message.contains(&place), "{message}");

    package.write(
        "src/main.rs",
        &PROGRAM.replace("helper!(same);", "helper!(1);"),
    );
    let message = run(&package, "list").unwrap_err();
    assert!(message.contains("cannot be expanded") && message.contains("no rules expected"));
}

#[test]
fn finds_the_files_that_a_build_script_compiles() {
    let tables =
        "[dependencies]\nisowave = { ORIGIN }\n[build-dependencies]\nisowave-lower = { ORIGIN }";
    let package = Package::new("with-script", 2024, tables);
    let script = r#"fn main() -> Result<(), isowave_lower::Error> {
        isowave_lower::Build::new().file("gpu/a.rs").file("gpu/b.rs").compile("gpu")
    }"#;
    package.write("build.rs", script);
    package.write("gpu/a.rs", "const N: u32 = 4321;");
    package.write(
        "gpu/b.rs",
        "#[isowave::kernel] fn put(out: &mut u32) { *out = N }",
    );
    package.write(
        "src/lib.rs",
        r#"include!(concat!(env!("OUT_DIR"), "/gpu.rs"));"#,
    );
    assert_eq!(run(&package, "list").unwrap(), "with_script::gpu::put\n");
    let shown = run(&package, "show put").unwrap();
    assert!(
        shown.contains("4321") && shown.contains("\"gpu/b.rs\""),
        "{shown}"
    );

    package.write("gpu/a.rs", "");
    assert!(
        run(&package, "list")
            .unwrap_err()
            .contains("cannot find `N`")
    );
}
