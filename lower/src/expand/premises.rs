//! Has rustc confirm, beside each device item, that its calls go to the members that kernels take.
//!
//! The front end's [survey](front::survey) says what each call relies on. That is about the traits
//! in scope, so it must be asked where the item is written, and not where a kernel is.

use isowave_ir::lean::*;
use std::fmt::Write as _;

use isowave_front::{self as front, ItemId, Premise, Reliance};
use proc_macro2::{Ident, Span, TokenStream, TokenTree};

use super::cache;
use super::opened::Opened;
use super::outline::{Bodies, outline, without_bodies};
use super::record::{self, Record, Records};
use crate::host::scope::{self, Context};
use crate::source::{leaves, text};

/// The checks for the record `root` and its impls.
pub fn confirm(records: &Records, root: &Ident, name: &str) -> TokenStream {
    let Some((records, whole)) = outline(records, root, Bodies::Kept) else {
        return TokenStream::new();
    };
    let callers = &records[..whole];
    if !callers.iter().any(|(_, caller)| may_call(caller)) {
        return TokenStream::new();
    }
    let entry = cache::Entry::new(&callers[0].1.file, &format!("calls of {name}"), |key| {
        record::describe(&records, key);
    });
    let checks = entry
        .as_ref()
        .and_then(cache::Entry::read)
        .unwrap_or_else(|| {
            let checks = survey(&records, whole);
            entry.inspect(|entry| entry.write(&checks));
            checks
        });
    let mut by_function = Map::<_, Vec<_>>::default();
    for check in checks.lines().filter_map(Check::parse) {
        let checks = by_function.entry((check.caller, check.function));
        checks.or_default().push(check);
    }
    let numbers = records
        .iter()
        .map(|(id, _)| record::number(id))
        .collect_vec();
    let mut tokens = TokenStream::new();
    for ((caller, function), checks) in by_function.into_sorted() {
        let item = &records[caller].1.item;
        let Some(context) = Context::of(&without_bodies(item.clone()), function) else {
            continue;
        };
        let places = places(item);
        let checks = checks.iter().filter_map(|check| {
            let key = (check.member.to_owned(), check.line);
            let nearest = places.get(places.partition_point(|(other, _)| *other < key));
            let nearest = nearest.filter(|((name, _), _)| name == check.member);
            let at = nearest.map_or_else(Span::call_site, |&(_, span)| span);
            Some((check.member, check.statement.parse().ok()?, at))
        });
        tokens.extend(scope::confirm(&context, checks, &numbers));
    }
    tokens
}

/// Whether an item has a method call or a path, which most constants and types have not.
fn may_call(record: &Record) -> bool {
    leaves(record.item.clone()).any(|token| {
        matches!(token, TokenTree::Punct(sign) if sign.as_char() == '.'
            || sign.as_char() == ':' && sign.spacing() == proc_macro2::Spacing::Joint)
    })
}

/// The first identifier of each spelling on each line, in order of both.
fn places(item: &TokenStream) -> Vec<((String, usize), Span)> {
    let mut places = Map::default();
    for token in leaves(item.clone()) {
        if let TokenTree::Ident(word) = token {
            let key = (text(&word), word.span().start().line);
            places.entry(key).or_insert(word.span());
        }
    }
    places.into_sorted()
}

/// One line of what the cache keeps.
struct Check<'a> {
    caller: usize,
    /// Empty where no generic parameter can be named.
    function: &'a str,
    member: &'a str,
    line: usize,
    statement: &'a str,
}

impl<'a> Check<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let mut fields = line.splitn(5, '\t');
        Some(Self {
            caller: fields.next()?.parse().ok()?,
            function: fields.next()?,
            member: fields.next()?,
            line: fields.next()?.parse().ok()?,
            statement: fields.next()?,
        })
    }
}

fn survey(records: &[(Ident, Record)], callers: usize) -> String {
    let Ok(Some(opened)) = Opened::new(records) else {
        return String::new();
    };
    let callers = (0..callers).map(ItemId).collect_vec();
    let mut checks = String::new();
    for reliance in front::survey(&opened.program, &callers) {
        let Reliance {
            item: ItemId(caller),
            function,
            member,
            line,
            premise,
        } = reliance;
        let statement = match premise {
            Premise::NoMethod { receiver } => scope::no_method(&receiver, &member),
            Premise::NotInherent(ty) if !opened.hiding().needs_probe(ty, &member) => continue,
            Premise::NotInherent(ItemId(ty)) => scope::not_inherent(ty),
            Premise::InScope {
                name,
                ty,
                arguments,
            } => scope::in_scope(&name, &ty, &arguments),
            Premise::OperatorInScope => scope::operator_in_scope(&member),
            Premise::Reachable { ty } => scope::reachable(&ty, &member),
        };
        let function = function.unwrap_or_default();
        writeln!(
            checks,
            "{caller}\t{function}\t{member}\t{line}\t{statement}"
        )
        .ok();
    }
    checks
}
