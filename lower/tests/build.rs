//! `Build` on files as users save them, good and bad. `ui-tests` runs what it writes.
#![cfg(all(feature = "build", feature = "ptx", feature = "gfx1100"))]

use std::fs;

use isowave_lower::Build;
use tempfile::TempDir;

/// Builds the first of `files` in a folder of its own, which `out` in it receives.
fn build(files: &[(&str, impl AsRef<[u8]>)]) -> Result<TempDir, String> {
    let folder = tempfile::tempdir().unwrap();
    for (path, contents) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    let out = folder.path().join("out");
    match Build::new()
        .file(folder.path().join(files[0].0))
        .out_dir(&out)
        .compile("kernels")
    {
        Ok(()) => Ok(folder),
        Err(error) => {
            assert!(!out.exists());
            Err(error
                .to_string()
                .replace(&format!("{}/", folder.path().display()), ""))
        }
    }
}

fn error(source: &str) -> String {
    build(&[("a.rs", source)]).unwrap_err()
}

const KERNEL: &str = "use isowave::prelude::*;

/// Two lines
/// of docs.
#[kernel]
fn check(x: &[u32]) {
    assert!(x[0] > 0, \"two
lines\");
}
";

#[test]
fn line_ends_a_byte_order_mark_and_the_folder_change_nothing() {
    let windows = format!("\u{feff}{}", KERNEL.replace('\n', "\r\n"));
    let [clean, windows] = [KERNEL, &windows].map(|text| build(&[("a.rs", text)]).unwrap());
    for name in [
        "kernels.rs",
        "kernels/check.ptx",
        "kernels/check.gfx1100.hsaco",
    ] {
        let read = |folder: &TempDir| fs::read(folder.path().join("out").join(name)).unwrap();
        assert!(read(&clean) == read(&windows), "{name}");
    }
}

#[test]
fn an_error_quotes_the_module_that_has_it() {
    let root = "mod b;\n#[kernel]\nfn k() { b::helper(); }\n#[kernel]\nfn l() { b::helper(); }";
    let module = "\u{feff}// é\r\npub fn helper() {\r\n    /* é */ missing();\r\n}";
    assert_eq!(
        build(&[("a.rs", root), ("b.rs", module)]).unwrap_err(),
        "\
error: cannot find `missing`: these kernels see only their own files and the modules that those declare
 --> b.rs:3:13
  |
3 |     /* é */ missing();
  |             ^^^^^^^"
    );
}

#[test]
fn the_compilers_errors_are_quoted_and_gathered() {
    let message =
        error("#[kernel] fn a() { let _ = vec![1]; }\n#[kernel] fn b() { let _ = vec![2]; }");
    assert!(
        message.contains("a.rs:1:28") && message.contains("a.rs:2:28"),
        "{message}"
    );
}

#[test]
fn bad_source_names_its_cause() {
    let deep = format!(
        "fn f() {{ {}0{} }}",
        "(".repeat(100_000),
        ")".repeat(100_000)
    );
    let long = format!("fn f() {{ 0{} }}", " + 1".repeat(5000));
    let negated = format!("fn f() {{ {}0 }}", "-".repeat(100_000));
    for (source, expected) in [
        ("fn f() {\n", "is not closed"),
        ("fn f() { let }", "a.rs:1:14"),
        ("\n\nfn f()", "a.rs:3:7"),
        ("mod b;", "`b` is in neither b.rs nor b/mod.rs"),
        ("#[path = \"a.rs\"] mod b;", "a.rs contains itself"),
        ("#[path = \"gone.rs\"] mod b;", "cannot read gone.rs"),
        ("#[cfg(a, b)] fn f() {}", "expected one predicate"),
        ("#[cfg(none(a))] fn f() {}", "expected `all(…)`"),
        ("#[kernel(block = 2000)] fn k() {}", "at most 1024 threads"),
        (
            "isowave::instantiate!(other::k<u8>);",
            "not a `#[kernel]` of these files",
        ),
        (
            "use a as b; use b as a; #[kernel] fn k() { a() }",
            "cannot find `a`",
        ),
        ("#[kernel] fn k() { super::f() }", "cannot find `super::f`"),
        (
            "struct s {} fn s(_: s) {} #[kernel] fn k(x: s) { s(x) }",
            "a type in one place",
        ),
        ("#[derive(DeviceCopy)] struct S(u8);", "add `#[repr(C)]`"),
        (&deep, "nests more than 256 levels"),
        (&long, "nests more than 256 levels"),
        (&negated, "nests more than 256 levels"),
    ] {
        let message = error(source);
        assert!(message.contains(expected), "{expected}: {message}");
    }
    let both = build(&[("a.rs", "mod b;"), ("b.rs", ""), ("b/mod.rs", "")]).unwrap_err();
    assert!(both.contains("in both b.rs and b/mod.rs"), "{both}");
    let utf16 = build(&[("a.rs", b"\xff\xfef\0n\0")]).unwrap_err();
    assert!(
        utf16.contains("cannot read a.rs") && utf16.contains("UTF-8"),
        "{utf16}"
    );
}

#[test]
fn options_that_would_do_nothing_are_refused() {
    let kernel = "#[kernel] fn k(x: &mut [f32]) { x[0] = m::S(m::C).get(); }";
    let module = "[mod] mod m {
        [const] pub const C: f32 = 1.0;
        [struct] pub struct S(pub f32);
        [impl] impl S { [method] pub fn get(&self) -> f32 { self.0 } }
    }";
    let with = |place: &str, attribute: &str| {
        let places = ["[mod]", "[const]", "[struct]", "[impl]", "[method]"];
        let marked = module.replace(place, attribute);
        let plain = places.iter().fold(marked, |text, at| text.replace(at, ""));
        plain + kernel
    };
    build(&[("a.rs", with("[method]", "#[device(fast_math)]"))]).unwrap();
    let message = error(&with("[method]", "#[device(fastmath)]"));
    assert!(message.contains("unknown option"), "{message}");
    for place in ["[mod]", "[const]", "[struct]", "[impl]"] {
        let message = error(&with(place, "#[device(fast_math)]"));
        assert!(message.contains("only on a function"), "{message}");
    }
}

#[test]
fn a_web_of_globs_resolves_quickly() {
    let globs: String = (0..30)
        .map(|m| format!("pub use crate::m{m}::*;"))
        .collect();
    let modules: String = (0..30)
        .map(|m| format!("mod m{m} {{ {globs} pub fn f{m}() {{}} }}"))
        .collect();
    build(&[(
        "a.rs",
        format!("{modules} use m0::*; #[kernel] fn k(_: u32) {{ f29() }}"),
    )])
    .unwrap();
}

#[test]
fn many_globs_bring_in_what_full_paths_name() {
    let mut items = "
        mod hidden { fn a() -> u32 { 1 } use crate::other::*; }
        mod other { pub fn a() -> u32 { 2 } pub fn b() -> u32 { 3 } }
        mod plain { pub fn a() -> u32 { 4 } pub mod inner { pub fn c() -> u32 { 5 } } }
        mod far { pub fn b() -> u32 { 6 } }
        mod passing { pub(crate) use crate::far::*; }
        enum Kind { First = 7, Second }
        use {hidden::*, inner::*, passing::*, plain::*, Kind::*, isowave::prelude::*};"
        .to_owned();
    items.extend((0..20).map(|m| format!("mod m{m} {{ use super::*; }} use m{m}::*;")));
    let ptx = |values: &str| {
        let kernel = format!("#[kernel] fn k(y: &mut [[u32; 4]]) {{ y[0] = [{values}]; }}");
        let folder = build(&[("a.rs", format!("{items}\n{kernel}"))]).unwrap();
        fs::read_to_string(folder.path().join("out/kernels/k.ptx")).unwrap()
    };
    assert_eq!(
        ptx("a(), b(), c(), Second as u32"),
        ptx("plain::a(), far::b(), plain::inner::c(), Kind::Second as u32")
    );
}

#[test]
fn misuse_names_its_remedy() {
    let message = |build: &mut Build, name| build.compile(name).unwrap_err().to_string();
    assert!(message(&mut Build::new(), "kernels").contains("call `file` first"));
    assert!(message(Build::new().file("a.rs"), "../kernels.rs").contains("a plain name"));
    let folder = tempfile::tempdir().unwrap();
    let (source, occupied) = (folder.path().join("a.rs"), folder.path().join("occupied"));
    fs::write(&source, KERNEL).unwrap();
    fs::write(&occupied, "").unwrap();
    assert!(message(Build::new().file(source).out_dir(occupied), "k").contains("cannot write"));
}
