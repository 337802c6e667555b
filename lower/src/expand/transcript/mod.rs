//! Hands a kernel to `cargo isowave` as the compiler would get it, after rustc has expanded macros.
//!
//! That program passes [`FLAG`] to rustc for one crate. Each kernel is then not compiled, but becomes
//! an error whose message is its records. A build that fails is never taken for fresh, and leaves nothing.

#[cfg(feature = "build")]
pub mod read;

use isowave_ir::lean::*;
use std::env;
use std::fmt::Write as _;

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use quote::quote;

pub const FLAG: &str = "--cfg=isowave_transcript";

/// The first line of the message. The module's path and the tokens follow.
pub const HEADING: &str = concat!("isowave ", env!("CARGO_PKG_VERSION"), " transcript\n");

const DELIMITERS: [Delimiter; 4] = [
    Delimiter::Parenthesis,
    Delimiter::Bracket,
    Delimiter::Brace,
    Delimiter::None,
];

pub fn is_wanted() -> bool {
    env::args_os().any(|argument| argument == FLAG)
}

/// `request` is the kernel's identity, its generic arguments and their links, and the records.
pub fn error(request: TokenStream) -> TokenStream {
    let mut text = "\n".to_owned();
    write(request, &mut text);
    quote!(::core::compile_error!(::core::concat!(#HEADING, ::core::module_path!(), #text));)
}

/// Writes each token as `LINE KIND LENGTH TEXT`. Rust's own syntax would lose the lines, which reach
/// the binaries, and the invisible brackets around a macro's fragments.
pub fn write(tokens: TokenStream, text: &mut String) {
    for token in tokens {
        let (kind, spelling) = match &token {
            TokenTree::Group(group) => {
                let place = DELIMITERS.iter().position(|&d| d == group.delimiter());
                ("open", place.unwrap_or_default().to_string())
            }
            TokenTree::Ident(word) => ("word", word.to_string()),
            TokenTree::Literal(literal) => ("literal", literal.to_string()),
            TokenTree::Punct(sign) => match sign.spacing() {
                Spacing::Joint => ("joint", sign.as_char().into()),
                Spacing::Alone => ("sign", sign.as_char().into()),
            },
        };
        let line = token.span().start().line;
        write!(text, "{line} {kind} {} {spelling} ", spelling.len()).ok();
        if let TokenTree::Group(group) = token {
            write(group.stream(), text);
            text.push_str("0 close 0  ");
        }
    }
}
