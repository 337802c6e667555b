//! Finds the manual's pages and their snippets, for the build script and the tests.
//!
//! docs/testing.md has the meaning of each tag. One that is unknown is a fault, so that no snippet
//! goes untested unnoticed.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

pub fn root() -> &'static Path {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    package.parent().expect("it is in the workspace")
}

pub struct Page {
    /// From the root.
    pub path: PathBuf,
    text: String,
}

pub fn pages() -> Vec<Page> {
    let docs = fs::read_dir(root().join("docs")).expect("docs/ is readable");
    let mut paths: Vec<_> = docs
        .map(|entry| Path::new("docs").join(entry.expect("docs/ is readable").file_name()))
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain(["README.md".into()])
        .collect();
    paths.sort();
    let read = |path: PathBuf| {
        let text = fs::read_to_string(root().join(&path)).expect("a page is text");
        Page::new(path, &text)
    };
    paths.into_iter().map(read).collect()
}

/// What must be true of a snippet.
#[derive(Clone, Debug, PartialEq)]
pub enum Check {
    Compiles,
    Runs,
    Fails,
    Refused,
    /// It is a part of this file.
    Excerpt(String),
    /// The things that it names exist.
    Commands,
    /// It is a part of a `Cargo.toml`, whose dependencies can be met.
    Manifest,
    /// It is a diagram, or the like.
    Nothing,
    /// It cannot be tested, for this reason.
    Fault(&'static str),
}

pub struct Snippet {
    pub line: usize,
    /// Its page and line, as a module's name.
    pub name: String,
    pub check: Check,
    pub source: String,
    /// The `text` block right after it.
    pub output: Option<String>,
}

impl Page {
    pub fn new(path: PathBuf, text: &str) -> Self {
        let text = text.replace("\r\n", "\n");
        Self { path, text }
    }

    /// Each with the line on which it starts.
    pub fn events(&self) -> impl Iterator<Item = (usize, Event<'_>)> {
        let ends: Vec<_> = self.text.match_indices('\n').map(|(at, _)| at).collect();
        let events = Parser::new_ext(&self.text, Options::ENABLE_TABLES).into_offset_iter();
        events.map(move |(event, at)| (ends.partition_point(|&end| end < at.start) + 1, event))
    }

    pub fn snippets(&self) -> Vec<Snippet> {
        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
        let stem = stem.to_lowercase().replace('-', "_");
        let (mut events, mut snippets) = (self.events(), Vec::<Snippet>::new());
        let (mut items, mut follows_a_block) = (String::new(), false);
        while let Some((line, event)) = events.next() {
            let Event::Start(Tag::CodeBlock(kind)) = event else {
                follows_a_block = false;
                continue;
            };
            let mut source = String::new();
            while let Some((_, Event::Text(text))) = events.next() {
                source += &text;
            }
            let info = match &kind {
                CodeBlockKind::Fenced(info) => info,
                CodeBlockKind::Indented => "",
            };
            if let Some(last) = snippets.last_mut()
                && follows_a_block
                && info == "text"
                && last.output.is_none()
                && matches!(last.check, Check::Runs | Check::Fails | Check::Refused)
            {
                last.output = Some(source);
                continue;
            }
            follows_a_block = true;

            let mut tags: Vec<_> = info.split(',').collect();
            let continued = tags.extract_if(.., |tag| *tag == "continued").count() > 0;
            let is_program = source.lines().any(|line| line.starts_with("fn main("));
            let check = check(&tags, &source, is_program);
            if tags[0] == "rust" && !matches!(check, Check::Excerpt(_)) {
                if continued {
                    source.insert_str(0, &items);
                } else if !is_program && !source.contains("isowave::prelude") {
                    source.insert_str(0, "#[allow(unused_imports)] use isowave::prelude::*; ");
                }
                if !is_program && check == Check::Compiles {
                    items.clone_from(&source);
                }
            }
            snippets.push(Snippet {
                line,
                name: format!("{stem}_{line}"),
                check,
                source,
                output: None,
            });
        }
        snippets
    }
}

fn check(tags: &[&str], source: &str, is_program: bool) -> Check {
    if let [_, tag] = tags
        && let Some(path) = tag.strip_prefix("from=")
    {
        return Check::Excerpt(path.into());
    }
    match tags {
        ["rust", ..] if source.lines().any(|line| line.starts_with("# ")) => {
            Check::Fault("readers see a line that starts with `# `: write a `fn main`")
        }
        ["rust"] if is_program => Check::Runs,
        ["rust"] | ["rust", "no_run"] => Check::Compiles,
        ["rust", "fails"] if is_program => Check::Fails,
        ["rust", "compile_fail"] => Check::Refused,
        ["toml"] => Check::Manifest,
        ["sh"] => Check::Commands,
        ["text"] if source.starts_with("error") || source.contains("panicked") => {
            Check::Fault("a message must follow the snippet that causes it, or have `from=`")
        }
        ["text"] => Check::Nothing,
        _ => Check::Fault("nothing tests a block with these tags: see docs/testing.md"),
    }
}
