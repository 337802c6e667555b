//! Cuts a set of records down to what the types in some of their bodies depend on.
//!
//! A carrier holds all that its item reaches. To parse all that for each item would cost the square
//! of a crate's size, so the bodies of other functions go, and with them all that only they name.

use isowave_ir::lean::*;
use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};

use super::record::{Kind, Record, Records};
use crate::source::{leaves, text};

/// What becomes of the bodies in the root and its impls.
#[derive(PartialEq)]
pub enum Bodies {
    Kept,
    Dropped,
}

/// The record `root` and its impls, and then what they need. Also gives how many come first.
/// `None` if an item had errors.
pub fn outline(
    records: &Records,
    root: &Ident,
    bodies: Bodies,
) -> Option<(Vec<(Ident, Record)>, usize)> {
    let unread: Map<_, _> = records
        .all
        .iter()
        .map(|(id, tokens)| (id, tokens))
        .collect();
    let read = |id: &Ident| Record::read(TokenStream::clone(unread.get(id)?), &[]).ok();
    let mut ids = vec![root.clone()];
    ids.extend(read(root)?.impls);
    let own = ids.len();
    // A body can call a trait's methods without naming it.
    let traits = records.of_kind(Kind::Trait);
    ids.push_all(traits.such_that(|id| *id != root).cloned());
    let mut seen: Set<_> = ids.iter().cloned().collect();
    let mut kept = Vec::new();
    while let Some(id) = ids.get(kept.len()).cloned() {
        let mut record = read(&id).filter(|record| !record.item.is_empty())?;
        if kept.len() >= own || bodies == Bodies::Dropped {
            record.item = without_bodies(record.item);
            let words: Set<_> = words(record.item.clone()).collect();
            (record.links).keep(|(path, _)| path.iter().all(|word| words.contains(word)));
        }
        let needed = record.linked().followed_by(&record.impls);
        ids.push_all(needed.such_that(|&id| seen.insert(id.clone())).cloned());
        kept.push((id, record));
    }
    Some((kept, own))
}

fn words(tokens: TokenStream) -> impl Iterator<Item = String> {
    leaves(tokens).map_some(|token| match token {
        TokenTree::Ident(word) => Some(text(&word)),
        _ => None,
    })
}

/// Empties the bodies of functions, but for those of a `const fn`, which a type may call.
pub fn without_bodies(tokens: TokenStream) -> TokenStream {
    #[derive(PartialEq)]
    enum Before {
        Nothing,
        Members,
        Body,
        Value,
    }
    let mut tokens = tokens.into_iter().collect_vec();
    let mut before = Before::Nothing;
    for index in 0..tokens.len() {
        let is_argument = matches!(tokens.get(index + 1), Some(TokenTree::Punct(next))
            if matches!(next.as_char(), '>' | ','));
        match &mut tokens[index] {
            TokenTree::Ident(word) if before == Before::Nothing => {
                before = match &*word.to_string() {
                    "impl" | "trait" => Before::Members,
                    "fn" => Before::Body,
                    "const" | "type" | "struct" | "enum" => Before::Value,
                    _ => Before::Nothing,
                };
            }
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace && !is_argument => {
                match std::mem::replace(&mut before, Before::Nothing) {
                    Before::Members => {
                        *group = Group::new(Delimiter::Brace, without_bodies(group.stream()));
                    }
                    Before::Body => *group = Group::new(Delimiter::Brace, TokenStream::new()),
                    Before::Nothing | Before::Value => {}
                }
            }
            TokenTree::Punct(end) if end.as_char() == ';' => before = Before::Nothing,
            _ => {}
        }
    }
    tokens.into_iter().collect()
}

#[test]
fn only_the_bodies_of_ordinary_functions_go() {
    let written = quote::quote! {
        impl<const N: usize> A<{ N }, { 1 }> {
            const B: u8 = if true { 1 } else { 2 };
            pub const fn c() -> u8 { 3 }
            pub fn d<const M: usize>(x: [u8; M]) -> impl E<{ 4 }> { 5 }
        }
    };
    let expected = written.to_string().replace("{ 5 }", "{ }");
    assert_eq!(without_bodies(written).to_string(), expected);
}
