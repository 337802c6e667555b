//! Damaged source gets an error or valid IR, and never a panic.
//!
//! `ISOWAVE_MUTANTS=n` tries `n` mutants of each case, in place of the usual few.

use proc_macro2::{Group, TokenStream, TokenTree};

/// Each case gets as many mutants as fit in this much source.
const DEFAULT_BYTES: usize = 4000;

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }
}

fn flatten(stream: TokenStream, out: &mut Vec<TokenTree>) {
    for token in stream {
        out.push(token.clone());
        if let TokenTree::Group(group) = token {
            flatten(group.stream(), out);
        }
    }
}

/// Puts `with` in the place of the token that is `countdown` from the start.
fn replace(stream: TokenStream, countdown: &mut isize, with: &[TokenTree]) -> TokenStream {
    let mut out = Vec::new();
    for token in stream {
        *countdown -= 1;
        match token {
            _ if *countdown == -1 => out.extend_from_slice(with),
            TokenTree::Group(group) => {
                let inner = replace(group.stream(), countdown, with);
                out.push(Group::new(group.delimiter(), inner).into());
            }
            other => out.push(other),
        }
    }
    out.into_iter().collect()
}

pub fn survives(source: &str) {
    let usual = DEFAULT_BYTES / source.len();
    let wanted = std::env::var("ISOWAVE_MUTANTS").map_or(usual, |n| n.parse().unwrap());
    let source = format!("{source} fn kernel(x: i64, out: &mut i64) {{ *out = run(x); }}");
    let stream: TokenStream = source.parse().unwrap();
    let mut tokens = Vec::new();
    flatten(stream.clone(), &mut tokens);
    let mut random = Random(source.len() as u64);
    let mut tried = 0;
    while tried < wanted {
        let at = random.below(tokens.len());
        let other = tokens[random.below(tokens.len())].clone();
        let with = match random.below(6) {
            0 => Vec::new(),
            1 => vec![other, tokens[at].clone()],
            _ => vec![other],
        };
        let mutant = replace(stream.clone(), &mut (at as isize), &with).to_string();
        if syn::parse_file(&mutant).is_ok() {
            tried += 1;
            let outcome = std::panic::catch_unwind(|| drop(crate::compile(&mutant)));
            assert!(
                outcome.is_ok(),
                "`{}` became {with:?} in\n{mutant}",
                tokens[at]
            );
        }
    }
}
