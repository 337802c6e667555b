//! Opens the invisible groups around those `macro_rules!` fragments that syn cannot parse in one:
//! labels, and statements. Around an expression or a type, the group carries meaning and stays.

use isowave_ir::lean::*;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

/// `None` if nothing changed, in which case the brackets keep their own spans.
pub fn open(tokens: TokenStream) -> Option<TokenStream> {
    let tokens = tokens.into_iter().collect_vec();
    let mut changed = false;
    let mut opened = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let TokenTree::Group(group) = token else {
            opened.push(token.clone());
            continue;
        };
        let inside = open(group.stream());
        if group.delimiter() == Delimiter::None && must_open(group, tokens.get(index + 1)) {
            opened.push_all(inside.unwrap_or_else(|| group.stream()));
        } else if let Some(inside) = inside {
            let mut rebuilt = Group::new(group.delimiter(), inside);
            rebuilt.set_span(group.span());
            opened.push(rebuilt.into());
        } else {
            opened.push(token.clone());
            continue;
        }
        changed = true;
    }
    changed.then(|| opened.into_iter().collect())
}

fn must_open(fragment: &Group, next: Option<&TokenTree>) -> bool {
    let ends_statement = match next {
        Some(TokenTree::Ident(word)) => word != "as",
        Some(TokenTree::Punct(punct)) => matches!(punct.as_char(), '#' | '\''),
        Some(TokenTree::Group(group)) => group.delimiter() == Delimiter::None,
        Some(TokenTree::Literal(_)) => true,
        None => false,
    };
    match fragment.stream().into_iter().next() {
        Some(TokenTree::Punct(punct)) => punct.as_char() == '\'',
        Some(TokenTree::Group(block)) => block.delimiter() == Delimiter::Brace && ends_statement,
        Some(TokenTree::Ident(word)) => match word.to_string().as_str() {
            "let" => true,
            "for" | "if" | "loop" | "match" | "unsafe" | "while" => ends_statement,
            _ => false,
        },
        _ => false,
    }
}
