//! One item as it travels through carriers:
//! `ID { kind "file" "home" (options) [links] (impls) "guarded" portable { item } }`.
//!
//! The item stays tokens, which keep their spans and lines in any crate. Only a kernel's own link
//! opens it, so passing a record on costs the same whatever its size.

use isowave_ir::lean::*;
use std::env;
use std::fmt::Write as _;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use proc_macro2::{Delimiter, Group, Ident, Literal, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};

use crate::source::dependency::PORTABLE;
use crate::source::paths::Path;
use crate::source::walk::VisitMut;

pub fn hash(key: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(key)
}

pub fn this_crate() -> u64 {
    let variables = ["PKG_NAME", "PKG_VERSION", "CRATE_NAME", "BIN_NAME"];
    hash(variables.map_each(|name| env::var_os(format!("CARGO_{name}"))))
}

/// An identity as a const argument.
pub fn number(id: &Ident) -> u64 {
    hash(id.to_string())
}

/// Names for the items of one macro invocation that no other invocation uses, in any crate.
pub struct Identities {
    invocation: u64,
    count: usize,
}

impl Identities {
    pub fn new(tokens: &impl ToTokens) -> Self {
        // Two items that one `macro_rules!` stamps out differ only in their syntax context, which
        // shows in the `Debug` form. None of this reaches a binary.
        let here = format!("{:?}", Span::call_site());
        Self {
            invocation: hash((here, this_crate(), tokens.to_token_stream().to_string())),
            count: 0,
        }
    }

    /// The [`home`](isowave_front::Item::home) of the invocation's own item.
    pub fn home(&self) -> Vec<String> {
        let words = [this_crate(), self.invocation];
        words.map_each(|word| format!("{word:x}")).into()
    }

    pub fn next(&mut self) -> Ident {
        self.count += 1;
        format_ident!("i{:016x}_{}", self.invocation, self.count)
    }
}

#[derive(Clone)]
pub enum Meaning {
    Record(Ident),
    /// Whatever the carrier at this place in the chain holds. The end of the chain replaces it.
    Carrier(usize),
    Builtin(Vec<String>),
}

/// A free path, cut at its item, and what it means.
pub type Link = (Vec<String>, Meaning);

pub fn write_links(links: &[Link]) -> TokenStream {
    let links = links.iter().map(|(path, meaning)| {
        let path = path.join("::");
        let meaning: TokenTree = match meaning {
            Meaning::Record(id) => id.clone().into(),
            Meaning::Carrier(place) => Literal::usize_unsuffixed(*place).into(),
            Meaning::Builtin(real) => Literal::string(&real.join("::")).into(),
        };
        quote!(#path #meaning)
    });
    quote!([#(#links)*])
}

/// Reads back what this module and its siblings wrote.
pub struct Reader(std::iter::Peekable<proc_macro2::token_stream::IntoIter>);

fn malformed() -> syn::Error {
    syn::Error::new(
        Span::call_site(),
        "this names a macro that `#[device]` of this version of isowave did not define",
    )
}

impl Reader {
    pub fn new(tokens: TokenStream) -> Self {
        Self(tokens.into_iter().peekable())
    }

    pub fn is_empty(&mut self) -> bool {
        self.0.peek().is_none()
    }

    pub fn ident(&mut self) -> syn::Result<Ident> {
        match self.0.next() {
            Some(TokenTree::Ident(ident)) => Ok(ident),
            _ => Err(malformed()),
        }
    }

    pub fn idents(mut self) -> syn::Result<Vec<Ident>> {
        std::iter::from_fn(|| (!self.is_empty()).then(|| self.ident())).try_collect_vec()
    }

    pub fn group(&mut self) -> syn::Result<TokenStream> {
        match self.0.next() {
            Some(TokenTree::Group(group)) => Ok(group.stream()),
            _ => Err(malformed()),
        }
    }

    fn literal(&mut self) -> syn::Result<syn::Lit> {
        match self.0.next() {
            Some(TokenTree::Literal(literal)) => Ok(syn::Lit::new(literal)),
            _ => Err(malformed()),
        }
    }

    fn string(&mut self) -> syn::Result<String> {
        match self.literal()? {
            syn::Lit::Str(string) => Ok(string.value()),
            _ => Err(malformed()),
        }
    }

    fn words(&mut self) -> syn::Result<Vec<String>> {
        Ok(self.string()?.split_whitespace().map_vec(String::from))
    }

    /// `carried` is what each carrier of the chain was for.
    pub fn links(&mut self, carried: &[Ident]) -> syn::Result<Vec<Link>> {
        let split = |path: String| path.split("::").map_vec(String::from);
        let mut reader = Self::new(self.group()?);
        let mut links = Vec::new();
        while !reader.is_empty() {
            let path = split(reader.string()?);
            let meaning = match reader.0.peek() {
                Some(TokenTree::Ident(_)) => Meaning::Record(reader.ident()?),
                _ => match reader.literal()? {
                    syn::Lit::Str(real) => Meaning::Builtin(split(real.value())),
                    syn::Lit::Int(place) => {
                        let id = carried.get(place.base10_parse::<usize>()?);
                        Meaning::Record(id.ok_or_else(malformed)?.clone())
                    }
                    _ => return Err(malformed()),
                },
            };
            links.push((path, meaning));
        }
        Ok(links)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Kernel,
    Device,
    Trait,
}

impl Kind {
    fn read(reader: &mut Reader) -> syn::Result<Self> {
        let word = reader.ident()?;
        let kinds = [Self::Kernel, Self::Device, Self::Trait].each();
        (kinds.find(|kind| word == format!("{kind:?}"))).ok_or_else(malformed)
    }
}

#[derive(Clone)]
pub struct Record {
    pub kind: Kind,
    pub file: String,
    pub home: Vec<String>,
    pub options: TokenStream,
    pub links: Vec<Link>,
    /// The impls that go wherever it goes.
    pub impls: Vec<Ident>,
    /// For a type, the members that it is guarded against.
    pub guarded: Vec<String>,
    /// Empty if the item had errors, which were reported where it is defined.
    pub item: TokenStream,
}

impl Record {
    pub fn new(
        kind: Kind,
        options: TokenStream,
        item: &syn::Item,
        home: Vec<String>,
        links: Vec<Link>,
    ) -> Self {
        struct WithoutDocs;
        impl VisitMut for WithoutDocs {
            fn visit_attributes_mut(&mut self, attrs: &mut Vec<syn::Attribute>) {
                attrs.keep(|attr| !attr.path().is_ident("doc"));
            }
        }
        let mut item = item.clone();
        WithoutDocs.visit_item_mut(&mut item);
        Self {
            file: super::file_of(&item),
            kind,
            home,
            impls: Vec::new(),
            guarded: Vec::new(),
            options,
            links,
            item: item.into_token_stream(),
        }
    }

    /// The records that its links lead to.
    pub fn linked(&self) -> impl Iterator<Item = &Ident> {
        self.links.iter().map_some(|(_, meaning)| match meaning {
            Meaning::Record(id) => Some(id),
            _ => None,
        })
    }

    pub fn poison(&mut self) {
        self.links.clear();
        self.options = TokenStream::new();
        self.item = TokenStream::new();
    }

    pub fn read(tokens: TokenStream, carried: &[Ident]) -> syn::Result<Self> {
        let mut reader = Reader::new(tokens);
        Ok(Self {
            kind: Kind::read(&mut reader)?,
            file: reader.string()?,
            home: reader.words()?,
            options: reader.group()?,
            links: reader.links(carried)?,
            impls: Reader::new(reader.group()?).idents()?,
            guarded: reader.words()?,
            item: reader.ident().and_then(|_| reader.group())?,
        })
    }
}

impl ToTokens for Record {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self {
            file,
            impls,
            options,
            item,
            ..
        } = self;
        let links = write_links(&self.links);
        let portable = format_ident!("{PORTABLE}");
        let kind = format_ident!("{}", format!("{:?}", self.kind));
        let [home, guarded] = [&self.home, &self.guarded].map_each(|words| words.join(" "));
        tokens.extend(
            quote!(#kind #file #home (#options) #links (#(#impls)*) #guarded #portable { #item }),
        );
    }
}

/// Unopened records, each once.
#[derive(Default)]
pub struct Records {
    seen: Set<String>,
    pub all: Vec<(Ident, TokenStream)>,
}

impl Records {
    /// Says whether it is new.
    pub fn add(&mut self, id: Ident, record: TokenStream) -> bool {
        let is_new = self.seen.insert(id.to_string());
        if is_new {
            self.all.push((id, record));
        }
        is_new
    }

    /// Adds those that `reader` has left.
    pub fn add_all(&mut self, mut reader: Reader) -> syn::Result<()> {
        while !reader.is_empty() {
            self.add(reader.ident()?, reader.group()?);
        }
        Ok(())
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Ident> {
        self.all.iter().map_some(move |(id, record)| {
            (Kind::read(&mut Reader::new(record.clone())).ok()? == kind).then_some(id)
        })
    }

    pub fn read(&self) -> syn::Result<Vec<(Ident, Record)>> {
        let read = |(id, record)| Ok((id, Record::read(record, &[])?));
        self.all.iter().cloned().try_map_vec(read)
    }
}

/// Writes all that a compilation of `records` depends on. That leaves out identities, which change
/// with any edit earlier in a file.
pub fn describe(records: &[(Ident, Record)], key: &mut String) {
    let places: Map<_, _> = records.iter().map(|(id, _)| id).beside(0usize..).collect();
    let mut homes = Map::default();
    for (_, record) in records {
        let home = record.home.iter().map_vec(|word| {
            let next = homes.len();
            *homes.entry(word).or_insert(next)
        });
        let impls = record.impls.iter().map_vec(|id| places.get(id));
        let header = (record.kind, &record.file, home, impls, &record.guarded);
        write!(key, "{header:?}").ok();
        for (path, meaning) in &record.links {
            match meaning {
                Meaning::Record(id) => write!(key, "{:?}", (path, places.get(id))),
                Meaning::Builtin(real) => write!(key, "{:?}", (path, real)),
                Meaning::Carrier(place) => write!(key, "{:?}", (path, place)),
            }
            .ok();
        }
        for &tokens in &[&record.options, &record.item] {
            key.push('\n');
            super::transcript::write(tokens.clone(), key);
        }
        key.push('\n');
    }
}

impl ToTokens for Records {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.all.iter().flat_each(|(id, record)| {
            let record = Group::new(Delimiter::Brace, record.clone());
            [TokenTree::from(id.clone()), record.into()]
        }));
    }
}

/// The paths whose carriers a chain calls, each once.
#[derive(Default)]
pub struct Carried {
    pub paths: Vec<Path>,
    places: Map<(bool, Vec<String>), usize>,
}

impl Carried {
    pub fn place(&mut self, path: &Path) -> Meaning {
        let place = self.places.entry((path.global, path.words()));
        Meaning::Carrier(*place.or_insert_with(|| {
            self.paths.push(path.clone());
            self.paths.len() - 1
        }))
    }
}
