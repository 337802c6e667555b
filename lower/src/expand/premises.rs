//! Has rustc confirm, beside each device item, that its calls go to the members that kernels take.
//!
//! The front end's [survey](front::survey) says what each call relies on. That is about the traits
//! in scope, so it must be asked where the item is written, and not where a kernel is.

use isowave_ir::lean::*;
use std::fmt::Write as _;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use isowave_front::{self as front, Choice, ItemId, Premise};
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;

use super::cache;
use super::opened::Opened;
use super::outline::{Bodies, outline, without_bodies};
use super::record::{self, Record, Records};
use crate::host::context::Context;
use crate::host::scope::{self, Question};
use crate::source::{leaves, text};

/// A call that rustc is asked about: the number of its item, its ordinal and member, and for a
/// probe the number of the type.
type Call = (u64, u32, String, Option<u64>);

/// The calls that [`confirm`] has written questions for. This only saves working them out again.
fn asked() -> MutexGuard<'static, Set<Call>> {
    static ASKED: LazyLock<Mutex<Set<Call>>> = LazyLock::new(Mutex::default);
    ASKED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether a kernel's choice is asked about where its item stands, which may be in another crate.
pub fn is_confirmed(records: &[(Ident, Record)], choice: &Choice) -> bool {
    let Some(ordinal) = choice.at.ordinal else {
        return false;
    };
    let (id, number) = (&records[choice.at.item.0].0, record::number);
    let ty = choice.ty.map(|ty| number(&records[ty.0].0));
    let call = (number(id), ordinal, choice.member.clone(), ty);
    if !asked().contains(&call) {
        let owner = records.iter().find(|(_, owner)| owner.impls.contains(id));
        let root = owner.map_or(id, |(owner, _)| owner);
        ask(&carried_by(records, root), root, None);
    }
    asked().contains(&call)
}

/// The records that `root` had where it is defined.
fn carried_by(records: &[(Ident, Record)], root: &Ident) -> Records {
    let by_id: Map<_, _> = records.iter().map(|(id, record)| (id, record)).collect();
    let (mut carried, mut pending) = (Records::default(), vec![root]);
    while let Some(id) = pending.pop() {
        let record = by_id[id];
        if carried.add(id.clone(), record.to_token_stream()) {
            pending.push_all(record.linked().followed_by(&record.impls));
        }
    }
    carried
}

/// The checks for the record `root` and its impls.
pub fn confirm(records: &Records, root: &Ident, name: &str) -> TokenStream {
    ask(records, root, Some(name)).unwrap_or_default()
}

/// The cache is used only for a root with a `name`.
fn ask(records: &Records, root: &Ident, name: Option<&str>) -> Option<TokenStream> {
    let (records, whole) = outline(records, root, Bodies::Kept)?;
    if !records[..whole].iter().any(|(_, caller)| may_call(caller)) {
        return None;
    }
    let entry = name.and_then(|name| {
        cache::Entry::new(&records[0].1.file, &format!("calls of {name}"), |key| {
            record::describe(&records, key);
        })
    });
    let keep = |checks: &str| Some(checks.to_owned());
    let checks = cache::kept(entry, keep, || survey(&records, whole)).ok()?;
    let mut by_caller = Map::<_, Map<_, Vec<_>>>::default();
    for check in checks.lines().map_some(Check::parse) {
        let by_function = by_caller.entry(check.caller).or_default();
        by_function.entry(check.function).or_default().push(check);
    }
    let numbers = records.iter().map_vec(|(id, _)| record::number(id));
    let mut tokens = TokenStream::new();
    for (&caller, by_function) in by_caller.sorted() {
        let item = &records[caller].1.item;
        let (places, mut outline) = (places(item), None);
        for (&function, checks) in by_function.sorted() {
            let context = if function.is_empty() {
                Some(Context::default())
            } else {
                let outline =
                    outline.get_or_insert_with(|| syn::parse2(without_bodies(item.clone())));
                (outline.as_ref().ok()).and_then(|outline| Context::of(outline, function))
            };
            let Some(context) = context else { continue };
            asked().extend(checks.iter().map(|check| check.call(&numbers)));
            let mut seen = Set::default();
            let new =
                (checks.iter()).such_that(|check| seen.insert((check.member, check.question)));
            let questions = new.map(|check| (check.member, check.question, check.span(&places)));
            tokens.extend(scope::confirm(&context, questions, &numbers));
        }
    }
    Some(tokens)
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
    places.sorted().map_vec(|(key, &span)| (key.clone(), span))
}

/// One line of what the cache keeps.
struct Check<'a> {
    caller: usize,
    /// Empty where no generic parameter can be named.
    function: &'a str,
    member: &'a str,
    line: usize,
    ordinal: u32,
    question: Question<'a>,
}

impl<'a> Check<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let mut fields = line.splitn(7, '\t');
        Some(Self {
            caller: fields.next()?.parse().ok()?,
            function: fields.next()?,
            member: fields.next()?,
            line: fields.next()?.parse().ok()?,
            ordinal: fields.next()?.parse().ok()?,
            question: match (fields.next()?, fields.next()?) {
                ("probe", ty) => Question::NotInherent(ty.parse().ok()?),
                (_, statement) => Question::Compiles(statement),
            },
        })
    }

    fn call(&self, numbers: &[u64]) -> Call {
        let ty = match self.question {
            Question::NotInherent(ty) => Some(numbers[ty]),
            Question::Compiles(_) => None,
        };
        (numbers[self.caller], self.ordinal, self.member.into(), ty)
    }

    fn span(&self, places: &[((String, usize), Span)]) -> Span {
        let key = (self.member.to_owned(), self.line);
        let nearest = places.get(places.partition_point(|(other, _)| *other < key));
        let nearest = nearest.filter(|((name, _), _)| name == self.member);
        nearest.map_or_else(Span::call_site, |&(_, span)| span)
    }
}

fn survey(records: &[(Ident, Record)], callers: usize) -> syn::Result<String> {
    let mut checks = String::new();
    let Some(opened) = Opened::new(records)? else {
        return Ok(checks);
    };
    let (callers, hiding) = ((0..callers).map_vec(ItemId), opened.hiding());
    for reliance in front::survey(&opened.program, &callers) {
        let (member, at) = (&reliance.member, &reliance.at);
        let Some(ordinal) = at.ordinal else { continue };
        let (kind, question) = match &reliance.premise {
            &Premise::NotInherent(ty) if hiding.is_guarded(ty, member) || !hiding.can_probe(ty) => {
                continue;
            }
            Premise::NotInherent(ty) => ("probe", ty.0.to_string()),
            Premise::NoMethod { receiver } => ("", scope::no_method(receiver, member)),
            Premise::InScope {
                name,
                ty,
                arguments,
            } => ("", scope::in_scope(name, ty, arguments)),
            Premise::OperatorInScope => ("", scope::operator_in_scope(member)),
            Premise::Reachable(block) => ("", scope::reachable(block.0, member)),
        };
        let (caller, line) = (at.item.0, at.line);
        let function = reliance.function.as_deref().unwrap_or_default();
        writeln!(
            checks,
            "{caller}\t{function}\t{member}\t{line}\t{ordinal}\t{kind}\t{question}"
        )
        .ok();
    }
    Ok(checks)
}
