//! Which kernels the program finds, and what it calls their files.

use crate::{finish, folder_with, program, run_in};
use std::fs;

#[test]
fn reads_a_package_with_its_features_and_the_crates_that_it_uses() {
    let package =
        |name: &str, rest: &str| format!("[package]\nname = '{name}'\nedition = '2024'\n{rest}");
    let app = package(
        "my-app",
        "[features]\nmore = ['tools/wide']\n[dependencies]\ntools = { package = 'helpers', path = 'helpers' }\nisowave.path = 'isowave'\n[workspace]",
    );
    let helpers = package(
        "helpers",
        "[features]\nwide = []\n[dependencies]\ngpu = { package = 'isowave', path = '../isowave' }",
    );
    let folder = folder_with(&[
        ("Cargo.toml", &app),
        ("isowave/Cargo.toml", &package("isowave", "")),
        ("isowave/src/lib.rs", ""),
        ("helpers/Cargo.toml", &helpers),
        (
            "helpers/src/lib.rs",
            "#[device] const BASE: u32 = 1200;
             #[cfg(feature = \"wide\")] #[device] pub fn size() -> u32 { crate::BASE + 64 }
             #[cfg(not(feature = \"wide\"))] #[device] pub fn size() -> u32 { crate::BASE + 32 }
             #[gpu::kernel] fn theirs() { gpu::sync_threads() }",
        ),
        (
            "src/lib.rs",
            "use tools::*;
             #[device] pub fn twice() -> u32 { size() + ::tools::size() }
             #[cfg(feature = \"more\")] #[kernel] fn extra() {}",
        ),
        (
            "examples/demo.rs",
            "#[kernel] fn put(out: &mut u32) { *out = my_app::twice() }",
        ),
    ]);
    let run = |command| run_in(&folder, command).unwrap();
    assert_eq!(run("list"), "demo::put\n");
    assert_eq!(run("list . -F more"), "my_app::extra\ndemo::put\n");
    assert_eq!(run("list --all-features"), run("list . -F more"));
    assert_eq!(run("list helpers/Cargo.toml"), "helpers::theirs\n");
    assert!(run("show helpers/src/lib.rs theirs").contains(".entry theirs"));
    let text = run("show put");
    assert!(
        text.contains("2464") && text.contains("\"examples/demo.rs\""),
        "{text}"
    );
    assert!(run("show put -F more").contains("2528"));
}

#[test]
fn finds_kernels_in_functions_with_the_names_that_they_see() {
    let source = "
        const A: u32 = 1;
        const B: u32 = 20;
        fn main() {
            const A: u32 = 300;
            if true {
                const B: u32 = 4000;
                #[kernel] fn inner(out: &mut u32) { *out = A + B + self::A + near::f() }
            }
            mod near { pub fn f() -> u32 { super::B } }
        }
        impl Host { fn method() { #[kernel] fn inner(out: &mut u32) { *out = 50_000 + A } } }";
    let folder = folder_with(&[("k.rs", source)]);
    let run = |command| run_in(&folder, command).unwrap();
    assert_eq!(run("list k.rs"), "main::inner\nmethod::inner\n");
    assert!(run("show k.rs main::inner").contains("4321"));
    assert!(run("show k.rs method::inner").contains("50001"));
}

#[test]
fn cfg_is_that_of_this_machine() {
    let source = format!(
        "#!/usr/bin/env run
         #[cfg(target_os = {:?})] #[kernel] fn here() {{}}
         #[cfg(not(any(unix, windows)))] #[kernel] fn nowhere() {{}}",
        std::env::consts::OS
    );
    let folder = folder_with(&[("k.rs", &source)]);
    assert_eq!(run_in(&folder, "list k.rs").unwrap(), "here\n");
}

#[test]
fn warns_of_a_macro_outside_any_package() {
    let source = "macro_rules! plain { () => { #[inline] fn kernel() {} } }
        macro_rules! stamp { ($name:ident) => { #[isowave::kernel] fn $name() {} } }
        stamp!(a);";
    let message = run_in(&folder_with(&[("k.rs", source)]), "emit k.rs -o out").unwrap_err();
    assert!(
        message.starts_with("warning: k.rs:2: what this macro writes"),
        "{message}"
    );
    assert!(message.ends_with("there is no `#[kernel]` in this source\n"));
}

#[test]
fn emits_the_same_portable_files_from_any_folder_and_any_line_ends() {
    let files = [
        (
            "k.rs",
            "#[path = \"more/mod.rs\"] mod aux;\n#[kernel] fn get(x: &mut [u32]) {\n x[0] = aux::at(x) }",
        ),
        (
            "more/mod.rs",
            "pub fn at(x: &[u32]) -> u32 {\n x[9] }\n#[kernel] fn k() {}\n#[kernel] fn K() {}",
        ),
    ];
    let emitted = |inside: &str, is_absolute: bool, save: fn(&str) -> String| {
        let files = files.map(|(name, text)| (format!("{inside}{name}"), save(text)));
        let folder = folder_with(&files.each_ref().map(|(name, text)| (&**name, &**text)));
        let source = match is_absolute {
            true => folder.path().join(&files[0].0),
            false => files[0].0.clone().into(),
        };
        let names = finish(program(&folder, "emit -o . -t ptx,gfx942").arg(source)).unwrap();
        let read = |name| fs::read(folder.path().join(name)).unwrap();
        (Vec::from_iter(names.lines().map(read)), names)
    };
    let clean = emitted("", false, str::to_owned);
    assert!(clean.1.contains("_aux.k.sm_75.ptx") && clean.1.contains("_aux.K_.sm_75.ptx"));
    assert!(String::from_utf8_lossy(clean.0.last().unwrap()).contains("\"more/mod.rs\""));
    assert!(emitted("a b/é/", true, str::to_owned) == clean);
    assert!(
        emitted("deeper/", false, |text| format!(
            "\u{feff}{}",
            text.replace('\n', "\r\n")
        )) == clean
    );
}
