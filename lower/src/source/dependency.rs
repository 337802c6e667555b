//! Lets a package call its dependency on `isowave` by another name.
//!
//! The compiler knows only the real name. So the other is replaced in what comes in, and put back
//! in what goes out.

use isowave_ir::lean::*;
use std::path::{Path, PathBuf};
use std::{env, fs};

use proc_macro2::{Group, Ident, Spacing, TokenStream, TokenTree};

const REAL: &str = "isowave";

/// Comes before a group that may travel to another package, and so keeps the real name.
pub const PORTABLE: &str = "__isowave_portable";

/// The other name, if there is one.
pub struct Dependency(Option<String>);

impl Dependency {
    /// That of the package which is being built.
    pub fn find() -> Self {
        let folder = env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
        Self::of(folder.as_deref())
    }

    /// That of the package in `folder`.
    pub fn of(folder: Option<&Path>) -> Self {
        Self(folder.and_then(other_name))
    }

    pub fn incoming(&self, tokens: TokenStream) -> TokenStream {
        match &self.0 {
            Some(other) => replace(tokens, other, REAL, true),
            None => tokens,
        }
    }

    pub fn outgoing(&self, tokens: TokenStream) -> TokenStream {
        match &self.0 {
            Some(other) => replace(tokens, REAL, other, false),
            None => tokens,
        }
    }
}

fn other_name(folder: &Path) -> Option<String> {
    let manifest = |folder: &Path| fs::read_to_string(folder.join("Cargo.toml")).ok();
    let own = dependencies(&manifest(folder)?);
    if own.iter().any(|(name, _)| name == REAL) {
        return None;
    }
    // A workspace can do the renaming for its members.
    let inherited = folder.ancestors().skip(1).map_some(manifest);
    let inherited = inherited.flat_each(|text| dependencies(&text));
    let all = own.iter().cloned().followed_by(inherited);
    let (name, _) = all.find(|(name, is_ours)| *is_ours && own.iter().any(|own| own.0 == *name))?;
    Some(name.replace('-', "_")).filter(|name| syn::parse_str::<Ident>(name).is_ok())
}

/// The dependency that each line of a manifest is about, and whether the line says that its package
/// is ours. A parser of TOML would double the time that the macros take to build.
fn dependencies(manifest: &str) -> Vec<(String, bool)> {
    let (mut found, mut table) = (Vec::new(), String::new());
    for line in manifest.lines() {
        let mut line = line.split('#').next().unwrap_or_default().to_owned();
        line.retain(|c| !c.is_whitespace() && !"\"'\u{feff}".contains(c));
        if let Some(header) = line.strip_prefix('[') {
            table = header.replace(['[', ']'], "");
        } else if let Some((_, entry)) = format!("{table}.{line}").split_once("dependencies.")
            && let Some((name, rest)) = entry.split_once(['.', '='])
        {
            let fields = rest.split(['{', ',', '}']);
            found.push((name.into(), fields.any(|field| field == "package=isowave")));
        }
    }
    found
}

fn replace(tokens: TokenStream, from: &str, to: &str, only_in_paths: bool) -> TokenStream {
    let mut tokens = tokens.into_iter().collect_vec();
    for index in 0..tokens.len() {
        let is_portable =
            matches!(&tokens[..index], [.., TokenTree::Ident(word)] if word == PORTABLE);
        let starts_path = matches!(tokens.get(index + 1), Some(TokenTree::Punct(colon))
            if colon.as_char() == ':' && colon.spacing() == Spacing::Joint);
        match &mut tokens[index] {
            TokenTree::Group(group) if !is_portable => {
                let inside = replace(group.stream(), from, to, only_in_paths);
                let span = group.span();
                *group = Group::new(group.delimiter(), inside);
                group.set_span(span);
            }
            TokenTree::Ident(word) if word == from && (starts_path || !only_in_paths) => {
                *word = Ident::new(to, word.span());
            }
            _ => {}
        }
    }
    tokens.into_iter().collect()
}

#[test]
fn each_spelling_of_a_manifest_is_read() {
    for manifest in [
        "[dependencies]\ngpu = { version = '1', package = \"isowave\" } # ours",
        "\u{feff}[dependencies]\r\ngpu.package = 'isowave'\r\n",
        "[target.'cfg(unix)'.dev-dependencies.gpu]\npackage = 'isowave'",
        "[workspace.dependencies]\n'gpu' = {package='isowave'}\n[package]\nname = 'isowave'",
    ] {
        assert_eq!(dependencies(manifest), [("gpu".into(), true)], "{manifest}");
    }
    let other = "[dependencies]\ngpu = { package = 'isowave-emu' }\n# x.package = 'isowave'";
    assert_eq!(dependencies(other), [("gpu".into(), false)]);
}
