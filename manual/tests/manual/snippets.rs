//! Programs run, refusals are refused in the words shown, and excerpts are up to date.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::pages::{Check, Page, Snippet, root};
use crate::{assert_no_faults, faulty_lines};

#[test]
fn snippets_do_what_they_show() {
    assert_no_faults(faults);
}

#[test]
fn wrong_snippets_are_caught() {
    let refused = "```rust,compile_fail\n#[kernel]\nfn k() -> u32 { 1 }\n```\n";
    let right = format!("{refused}```text\nerror: a kernel … nothing\n```");
    assert_eq!(faulty_lines(&right, faults), [0; 0]);
    for wrong in [
        refused,
        &format!("{refused}```text\nerror: other words\n```"),
        "```rust,compile_fail\nfn unused() {}\n```\n```text\nunused\n```",
        "```rust,ignore\n```",
        "```\nuntagged\n```",
        "    indented",
        "```text\nerror: made up\n```",
        "```rust,from=manual/build.rs\nfn elsewhere() {}\n```",
        "```rust\nfn main() { /* The build script has not seen this. */ }\n```",
    ] {
        assert_eq!(faulty_lines(wrong, faults), [1], "{wrong}");
    }
}

fn faults(page: &Page) -> Vec<(usize, String)> {
    let fault = |snippet: Snippet| Some((snippet.line, verify(&snippet).err()?));
    page.snippets().into_iter().filter_map(fault).collect()
}

fn verify(snippet: &Snippet) -> Result<(), String> {
    match &snippet.check {
        Check::Compiles | Check::Commands | Check::Manifest | Check::Nothing => Ok(()),
        Check::Fault(fault) => Err(fault.to_string()),
        Check::Fails | Check::Refused if snippet.output.is_none() => {
            Err("a `text` block with the message must follow".into())
        }
        Check::Runs | Check::Fails => isowave::Device::emulators().try_for_each(|device| {
            run(snippet, device.name()).map_err(|fault| format!("on {device}, {fault}"))
        }),
        Check::Refused => refuse(snippet),
        Check::Excerpt(path) => {
            let file = fs::read_to_string(root().join(path));
            let file = file.map_err(|error| format!("{path}: {error}"))?;
            let is_there = words(&file).contains(&words(&snippet.source));
            is_there
                .then_some(())
                .ok_or(format!("{path} has no such text"))
        }
    }
}

fn run(snippet: &Snippet, device: &str) -> Result<(), String> {
    let mut program = Command::new(env!("CARGO_BIN_EXE_snippets"));
    program.env("SNIPPET", &snippet.name);
    program
        .env("ISOWAVE_DEVICE", device)
        .env("ISOWAVE_CHECK", "1");
    expect(snippet, &mut program, tempfile::tempdir().unwrap().path())
}

fn refuse(snippet: &Snippet) -> Result<(), String> {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("src")).unwrap();
    fs::write(folder.path().join("src/main.rs"), &snippet.source).unwrap();
    let library = library();
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args([
        "--edition=2024",
        "--crate-type=lib",
        "--emit=metadata",
        "src/main.rs",
    ]);
    rustc.arg(format!("--extern=isowave={}", library.display()));
    rustc.arg(format!(
        "-Ldependency={}",
        library.parent().unwrap().display()
    ));
    expect(snippet, rustc.env_remove("ISOWAVE_DUMP"), folder.path())
}

/// The newest build of this package's library, which lies beside the test.
fn library() -> PathBuf {
    let test = env::current_exe().unwrap();
    let files = fs::read_dir(test.parent().unwrap()).unwrap().flatten();
    let builds = files.filter(|file| {
        let name = file.file_name().to_string_lossy().into_owned();
        name.starts_with("libisowave_manual-") && name.ends_with(".rlib")
    });
    let newest = builds.max_by_key(|file| file.metadata().unwrap().modified().unwrap());
    newest.expect("cargo has built the library").path()
}

/// Runs `command`, which must end as the snippet's tags say, and print what is shown after it.
fn expect(snippet: &Snippet, command: &mut Command, folder: &Path) -> Result<(), String> {
    let output = command.current_dir(folder).output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.code() != Some((snippet.check != Check::Runs).into()) {
        return Err(format!("it ends with {}:\n{printed}", output.status));
    }
    let printed = printed.replace(&format!("{}.rs", snippet.name), "src/main.rs");
    let printed = printed.replace("isowave_manual::", "isowave::");
    let all = words(&printed);
    let mut rest = all.as_str();
    let shown = snippet.output.as_deref().unwrap_or_default();
    for piece in shown.split(['\n', '…']).map(words) {
        let parts = rest.split_once(&piece);
        rest = parts
            .ok_or_else(|| format!("{piece:?} is not in:\n{printed}"))?
            .1;
    }
    Ok(())
}

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
