//! The links, paths, commands and names in the manual lead somewhere.
//!
//! A name or an option only has to occur in the source, which catches what is renamed or removed.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Tag, TagEnd};
use serde_json::Value;

use crate::pages::{Check, Page, pages, root};
use crate::{assert_no_faults, faulty_lines};

#[test]
fn references_lead_somewhere() {
    assert_no_faults(faults);
}

#[test]
fn wrong_references_are_caught() {
    let right = "[a](../README.md#limits) `dsl/src/` `cargo test -p isowave --test runtime`";
    assert_eq!(faulty_lines(right, faults), [0; 0]);
    for wrong in [
        "[a](nowhere.md)",
        "[a](../README.md#nowhere)",
        "`dsl/src/nowhere.rs`",
        "`select/nowhere.rs`",
        "`ISOWAVE_NOWHERE=1`",
        "```toml\n[dependencies]\nisowave = { features = ['nowhere'] }\n```",
        "`wave::no_such_function`",
        "`device.no_such_method()`",
        "`cargo test -p no-such-package`",
        "`cargo run -p isowave --example saxpy`",
        "```sh\ncargo isowave show --no-such-option\n```",
    ] {
        assert_eq!(faulty_lines(wrong, faults), [1], "{wrong}");
    }
}

#[test]
fn the_readme_lists_every_page() {
    let readme = fs::read_to_string(root().join("README.md")).unwrap();
    for page in pages().iter().filter(|page| page.path.starts_with("docs")) {
        let link = format!("(docs/{})", page.path.file_name().unwrap().display());
        assert!(readme.contains(&link), "README.md has no link to {link}");
    }
}

fn faults(page: &Page) -> Vec<(usize, String)> {
    let mut faults = Vec::new();
    // The first column of that page's tables has the names of other products.
    let (has_foreign_column, mut column) = (page.path.ends_with("cuda.md"), 0);
    for (line, event) in page.events() {
        let result = match event {
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                link(page, &dest_url)
            }
            Event::Start(Tag::TableCell) => {
                column += 1;
                continue;
            }
            Event::End(TagEnd::TableHead | TagEnd::TableRow) => {
                column = 0;
                continue;
            }
            Event::Code(_) if has_foreign_column && column == 1 => continue,
            Event::Code(text) => code(&text),
            _ => continue,
        };
        faults.extend(result.err().map(|fault| (line, fault)));
    }
    for snippet in page.snippets() {
        if snippet.check == Check::Manifest {
            faults.extend(
                manifest(&snippet.source)
                    .err()
                    .map(|fault| (snippet.line, fault)),
            );
        } else if snippet.check == Check::Commands {
            let lines = snippet.source.lines();
            let commands = lines.filter_map(|line| line.split('#').next());
            faults.extend(commands.filter_map(|text| Some((snippet.line, code(text).err()?))));
        }
    }
    faults
}

fn require(holds: bool, what: &str, name: &str) -> Result<(), String> {
    holds
        .then_some(())
        .ok_or(format!("there is no {what} `{name}`"))
}

fn link(page: &Page, url: &str) -> Result<(), String> {
    if url.starts_with("https://") {
        return Ok(());
    }
    let (file, anchor) = url.split_once('#').unwrap_or((url, ""));
    let mut path = root().join(&page.path);
    if !file.is_empty() {
        path.set_file_name(file);
    }
    require(path.exists(), "file", file)?;
    require(
        anchor.is_empty() || anchors(&path).contains(anchor),
        "heading",
        url,
    )
}

/// As GitHub makes them.
fn anchors(path: &Path) -> HashSet<String> {
    let text = fs::read_to_string(path).unwrap().to_lowercase();
    let headings = text.lines().filter(|line| line.starts_with('#'));
    let anchor = |heading: &str| {
        let kept = heading.replace(|c| !is_in_name(c) && c != ' ' && c != '-', "");
        kept.trim().replace(' ', "-")
    };
    headings.map(anchor).collect()
}

fn code(text: &str) -> Result<(), String> {
    let words: Vec<_> = text.split_whitespace().collect();
    words.iter().try_for_each(|word| path(word))?;
    names(text)?;
    match words.iter().position(|&word| word == "cargo") {
        Some(at) => cargo(&words[at + 1..]),
        None => options(words.iter().take_while(|_| text.starts_with("--"))),
    }
}

/// A word is a path if it starts with one of the top folders, or ends as the path of a source file
/// within a crate. Users' files are in `src/` or `kernels/`.
fn path(word: &str) -> Result<(), String> {
    let is_plain = word.chars().all(|c| is_in_name(c) || "./-".contains(c));
    let Some((top, _)) = word.split_once('/').filter(|_| is_plain) else {
        return Ok(());
    };
    let mut files = TREE.files.iter();
    if files
        .clone()
        .any(|file| file.starts_with(&format!("/{top}/")))
    {
        return require(root().join(word).exists(), "path", word);
    }
    let is_ours = word.ends_with(".rs") && !["src", "kernels", "target"].contains(&top);
    let ending = format!("/{word}");
    require(
        !is_ours || files.any(|file| file.ends_with(&ending)),
        "file",
        word,
    )
}

/// Variables of ours, what follows `::`, and what is called.
fn names(text: &str) -> Result<(), String> {
    let mut at = 0;
    for name in text.split(|c| !is_in_name(c)) {
        let (before, after) = (&text[..at], &text[at + name.len()..]);
        at += name.len() + after.chars().next().map_or(0, char::len_utf8);
        // AMD's assembly has fields such as `va_vdst(0)`.
        let is_called = after.starts_with('(') && !after.starts_with("(0)");
        if name.starts_with("ISOWAVE_") || before.ends_with("::") || is_called {
            let is_known = ["", "ISOWAVE_"].contains(&name) || TREE.names.contains(name);
            require(is_known, "name", name)?;
        }
    }
    Ok(())
}

/// Our crates have the versions and features that it asks for.
fn manifest(text: &str) -> Result<(), String> {
    let manifest = text
        .parse::<toml::Table>()
        .map_err(|error| error.to_string())?;
    let tables = manifest
        .iter()
        .filter(|(key, _)| key.ends_with("dependencies"));
    let all = tables.filter_map(|(_, table)| table.as_table()).flatten();
    for (name, wanted) in all.filter(|(name, _)| name.starts_with("isowave")) {
        let package = TREE
            .packages
            .iter()
            .find(|package| package["name"] == **name);
        let package = package.ok_or(format!("there is no package `{name}`"))?;
        let version = wanted
            .get("version")
            .unwrap_or(wanted)
            .as_str()
            .unwrap_or_default();
        require(
            package["version"].as_str().unwrap().starts_with(version),
            "version",
            version,
        )?;
        let features = wanted.get("features").and_then(toml::Value::as_array);
        for feature in features
            .into_iter()
            .flatten()
            .filter_map(toml::Value::as_str)
        {
            require(
                package["features"].get(feature).is_some(),
                "feature",
                feature,
            )?;
        }
    }
    Ok(())
}

fn cargo(words: &[&str]) -> Result<(), String> {
    let mut parts = words.splitn(2, |&word| word == "--");
    let (own, passed) = (
        parts.next().unwrap_or_default(),
        parts.next().unwrap_or_default(),
    );
    let mut package = None;
    for pair in own.windows(2) {
        let (option, name) = (pair[0], pair[1]);
        if option == "-p" {
            package = TREE.packages.iter().find(|package| package["name"] == name);
            require(package.is_some(), "package", name)?;
        } else if let "--example" | "--test" | "--bin" = option {
            let packages = package.map_or(&TREE.packages[..], std::slice::from_ref);
            let mut targets = packages
                .iter()
                .flat_map(|p| p["targets"].as_array().unwrap());
            let kind = &option[2..];
            let exists = targets.any(|target| target["name"] == name && target["kind"][0] == kind);
            require(exists || name == "NAME", kind, name)?;
        }
    }
    match own {
        ["isowave", ..] => options(own.iter()),
        ["run", ..] => options(passed.iter()),
        _ => Ok(()),
    }
}

fn options<'a>(words: impl Iterator<Item = &'a &'a str>) -> Result<(), String> {
    let mut names = words.filter_map(|word| word.strip_prefix("--")?.split('=').next());
    names.try_for_each(|name| {
        // As a field for clap, or as it is typed.
        let is_known = TREE.names.contains(&name.replace('-', "_"))
            || TREE.names.contains(&format!("--{name}"));
        require(is_known, "option", name)
    })
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

#[derive(Default)]
struct Tree {
    /// From the root, each with a `/` in front.
    files: Vec<String>,
    /// Every name and option outside the manual and these tests.
    names: HashSet<String>,
    packages: Vec<Value>,
}

static TREE: LazyLock<Tree> = LazyLock::new(|| {
    let mut metadata = Command::new(env!("CARGO"));
    let output = metadata
        .args(["metadata", "--no-deps", "--format-version=1"])
        .output();
    let metadata: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    let mut tree = Tree {
        packages: metadata["packages"].as_array().unwrap().clone(),
        ..Tree::default()
    };
    tree.add("");
    let snippets = pages().iter().flat_map(Page::snippets).collect::<Vec<_>>();
    for snippet in snippets
        .iter()
        .filter(|snippet| matches!(snippet.check, Check::Compiles | Check::Runs))
    {
        tree.learn(&snippet.source);
    }
    tree
});

impl Tree {
    fn add(&mut self, folder: &str) {
        for entry in fs::read_dir(root().join(format!(".{folder}")))
            .unwrap()
            .flatten()
        {
            let name = entry.file_name().to_string_lossy().into_owned();
            let path = format!("{folder}/{name}");
            if ["target", ".git", "hardware-check"].contains(&name.as_str()) {
                continue;
            }
            if entry.file_type().unwrap().is_dir() {
                self.add(&path);
                continue;
            }
            if !name.ends_with(".md") && !path.starts_with("/manual/tests/") {
                self.learn(&fs::read_to_string(entry.path()).unwrap_or_default());
            }
            self.files.push(path);
        }
    }

    fn learn(&mut self, text: &str) {
        let words = text.split(|c| !is_in_name(c) && c != '-');
        for word in words.filter(|word| !word.is_empty()) {
            let option = word.starts_with("--").then_some(word);
            self.names
                .extend(word.split('-').chain(option).map(String::from));
        }
    }
}
