//! Prepares one item of the user's for the front end. The attributes and `Build` share all of it.

pub mod cfg;
pub mod dependency;
pub mod hygiene;
pub mod options;
pub mod paths;
pub mod scan;
pub mod walk;

use std::env;
use std::path::{Path, PathBuf};

use proc_macro2::{Ident, TokenStream, TokenTree};

/// How deeply brackets, and expressions, may nest. Parsing and compiling recurse on rustc's stack.
pub const MAX_NESTING: usize = 256;

/// An identifier's text, without `r#`.
pub fn text(ident: &Ident) -> String {
    let text = ident.to_string();
    text.strip_prefix("r#").map(String::from).unwrap_or(text)
}

pub fn is_capitalised(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

/// Every token that is not a group, in order.
pub fn leaves(tokens: TokenStream) -> impl Iterator<Item = TokenTree> {
    let mut open = vec![tokens.into_iter()];
    std::iter::from_fn(move || {
        loop {
            match open.last_mut()?.next() {
                Some(TokenTree::Group(group)) => open.push(group.stream().into_iter()),
                Some(leaf) => return Some(leaf),
                None => drop(open.pop()),
            }
        }
    })
}

/// Refuses tokens that would overflow the stack of a recursive parser.
pub fn check_nesting(tokens: TokenStream) -> syn::Result<()> {
    let mut open = vec![(tokens.into_iter(), 0)];
    while let Some((tokens, prefixes)) = open.last_mut() {
        let Some(token) = tokens.next() else {
            open.pop();
            continue;
        };
        // A run of prefix operators nests as brackets do.
        *prefixes = match token {
            TokenTree::Punct(_) => *prefixes + 1,
            _ => 0,
        };
        if *prefixes + open.len() > MAX_NESTING {
            return Err(too_deep(token.span()));
        }
        if let TokenTree::Group(group) = token {
            open.push((group.stream().into_iter(), 0));
        }
    }
    Ok(())
}

fn too_deep(span: proc_macro2::Span) -> syn::Error {
    syn::Error::new(
        span,
        format!("this code nests more than {MAX_NESTING} levels deep; name its parts with `let`"),
    )
}

/// The name, visibility and attributes of an item that kernels can name.
pub fn header(item: &syn::Item) -> Option<(&Ident, &syn::Visibility, &[syn::Attribute])> {
    use syn::Item::{Const, Enum, Fn, Static, Struct, Trait, Type};
    Some(match item {
        Const(item) => (&item.ident, &item.vis, &item.attrs),
        Enum(item) => (&item.ident, &item.vis, &item.attrs),
        Fn(item) => (&item.sig.ident, &item.vis, &item.attrs),
        Static(item) => (&item.ident, &item.vis, &item.attrs),
        Struct(item) => (&item.ident, &item.vis, &item.attrs),
        Trait(item) => (&item.ident, &item.vis, &item.attrs),
        Type(item) => (&item.ident, &item.vis, &item.attrs),
        _ => return None,
    })
}

/// `Debug` and `Display` are for the host alone.
pub fn is_formatting(block: &syn::ItemImpl) -> bool {
    let implemented = block
        .trait_
        .as_ref()
        .and_then(|(_, path, _)| path.segments.last());
    implemented.is_some_and(|last| last.ident == "Debug" || last.ident == "Display")
}

/// A file as panic messages name it: as the build does, but never by an absolute path.
pub fn portable_path(path: &Path) -> String {
    let inside = |variable| path.strip_prefix(env::var_os(variable)?).ok();
    let portable = match inside("CARGO_MANIFEST_DIR") {
        _ if path.is_relative() => path.into(),
        Some(inside) if env::var_os("OUT_DIR").is_none_or(|out| !path.starts_with(out)) => {
            Path::new(&env::var_os("CARGO_PKG_NAME").unwrap_or_default()).join(inside)
        }
        _ => PathBuf::from(path.file_name().unwrap_or_default()),
    };
    portable.display().to_string().replace('\\', "/")
}

/// Errors that gather instead of stopping at the first.
#[derive(Default)]
pub struct Errors(Option<syn::Error>);

impl Errors {
    pub fn push(&mut self, error: syn::Error) {
        match &mut self.0 {
            Some(first) => first.combine(error),
            None => self.0 = Some(error),
        }
    }

    pub fn at(&mut self, tokens: impl quote::ToTokens, message: impl std::fmt::Display) {
        self.push(syn::Error::new_spanned(tokens, message));
    }

    pub fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    #[cfg(feature = "build")]
    pub fn into_result(self) -> syn::Result<()> {
        self.0.map_or(Ok(()), Err)
    }
}

impl quote::ToTokens for Errors {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        if let Some(error) = &self.0 {
            tokens.extend(error.to_compile_error());
        }
    }
}
