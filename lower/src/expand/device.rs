//! `#[device]`: the item as ordinary Rust, and a carrier for it or for each item of a module.

use isowave_ir::lean::*;
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Item, ItemMod, parse_quote};

use super::carrier::{self, Site};
use super::premises;
use super::record::{self, Carried, Identities, Kind, Link, Meaning, Record, Records};
use crate::host::facts::Facts;
use crate::host::{checked, members, scope};
use crate::source::hygiene::Hygiene;
use crate::source::options::{BodyOptions, arguments_of};
use crate::source::paths::{Path, imports};
use crate::source::scan::{self, Scan};
use crate::source::{Errors, header, is_formatting, leaves, text};

pub fn expand(arguments: TokenStream, mut item: Item) -> syn::Result<TokenStream> {
    let mut errors = Errors::default();
    let mut identities = Identities::new(&item);
    let home = identities.home();
    let refusal = match &mut item {
        Item::Mod(module) if module.content.is_some() => {
            BodyOptions::parse(arguments, None, &mut errors);
            expand_module(module, &home, &mut identities);
            return Ok(quote!(#errors #item));
        }
        Item::Mod(_) => {
            "write the module's items between its braces, since a macro cannot read \
                         other files, or put `#[device]` on each item in the file"
        }
        Item::Impl(_) => IMPL_REMEDY,
        Item::Fn(function) if is_method(&function.sig) => IMPL_REMEDY,
        item @ Item::Fn(_) if !is_device_code(item) => {
            "a kernel or a test cannot also be `#[device]`"
        }
        item if header(item).is_none() || !is_device_code(item) => {
            "`#[device]` goes on a `fn`, `const`, `struct`, `enum`, `type`, `trait` or `mod`"
        }
        _ => {
            let attribute = parse_quote!(#[device(#arguments)]);
            if let Some(a) = super::attributes(&mut item) {
                a.insert(0, Clone::clone(&attribute));
            }
            return Ok(expand_items(vec![item], home, &mut identities));
        }
    };
    errors.push(syn::Error::new(proc_macro2::Span::call_site(), refusal));
    let checked = checked::copy(&item, &mut errors);
    Ok(quote!(#errors #checked))
}

const IMPL_REMEDY: &str =
    "kernels see an `impl` only beside its type or its trait: put both in one `#[device] mod`";

fn is_method(signature: &syn::Signature) -> bool {
    let words = leaves(signature.to_token_stream());
    signature.receiver().is_some() || words.any(|word| word.to_string() == "Self")
}

fn expand_module(module: &mut ItemMod, outer: &[String], identities: &mut Identities) {
    if let Some((_, items)) = &mut module.content {
        let mut home = outer.to_vec();
        home.push(text(&module.ident));
        *items = vec![Item::Verbatim(expand_items(
            std::mem::take(items),
            home,
            identities,
        ))];
    }
}

/// Formatting and tests stay on the host, and a kernel expands by itself.
fn is_device_code(item: &Item) -> bool {
    match item {
        Item::Fn(function) => ["kernel", "test"]
            .iter()
            .all(|name| arguments_of(&function.attrs, name).is_none()),
        Item::Impl(block) => !is_formatting(block),
        Item::Mod(module) => module.content.as_ref().is_some_and(|(_, items)| {
            !items
                .iter()
                .any(|item| matches!(item, Item::Fn(f) if arguments_of(&f.attrs, "test").is_some()))
        }),
        _ => header(item).is_some_and(|(name, ..)| name != "_"),
    }
}

/// The items of one scope that are expanded together, and the imports among them.
pub struct Scope {
    home: Vec<String>,
    items: Map<String, Ident>,
    imports: Map<String, Path>,
}

impl Scope {
    pub fn new(home: Vec<String>) -> Self {
        Self {
            home,
            items: Map::default(),
            imports: Map::default(),
        }
    }

    /// What the free paths of an item mean, and the carriers of those that lead out of the scope.
    pub fn links(&self, scan: &Scan, facts: &mut Facts) -> (Vec<Link>, Carried) {
        facts.add_scan(scan);
        let (mut links, mut carried) = (Vec::<Link>::new(), Carried::default());
        let mut linked = Set::default();
        for free in &scan.paths {
            let mut words = free.path.words();
            let first = usize::from(words[0] == "self");
            let own = |name: Option<&String>| self.items.get(name?).filter(|_| !free.path.global);
            let import = (self.imports.get(&words[0])).filter(|_| !free.path.global);
            let (len, meaning) = if let Some(id) = own(words.get(first)) {
                (first + 1, Meaning::Record(id.clone()))
            } else if let Some(real) =
                import.filter(|path| path.is_rooted() && !free.is_primitive())
            {
                facts.add_root(real);
                (1, Meaning::Builtin(real.real_words()))
            } else if let Some(builtin) = free.builtin() {
                facts.add_builtin(&free.path, &builtin);
                continue;
            } else if free.heap && import.is_none() {
                continue;
            } else {
                let len = free.path.item_len();
                (len, carried.place(&free.path.prefix(len)))
            };
            words.truncate(len);
            if linked.insert(words.clone()) {
                links.push((words, meaning));
            }
        }
        (links, carried)
    }
}

/// Device code, ready to be carried.
pub struct Member {
    pub id: Ident,
    pub record: Record,
    pub carried: Carried,
}

impl Member {
    /// Renames the locals of `item`, so its checked copy must be made afterwards.
    pub fn new(
        id: Ident,
        (kind, options): (Kind, TokenStream),
        item: &mut Item,
        scope: &Scope,
        facts: &mut Facts,
        errors: &mut Errors,
    ) -> Self {
        let tokens = item.to_token_stream();
        let scan = scan::item(item, Hygiene::of(tokens.clone()), errors);
        let is_dollar =
            |token: &TokenTree| matches!(token, TokenTree::Punct(p) if p.as_char() == '$');
        if errors.is_empty()
            && let Some(dollar) = leaves(tokens).find(is_dollar)
        {
            errors.at(dollar, "device code cannot contain `$`");
        }
        let (links, carried) = scope.links(&scan, facts);
        Self {
            id,
            record: Record::new(kind, options, item, scope.home.clone(), links),
            carried,
        }
    }

    pub fn poison(&mut self) {
        self.record.poison();
        self.carried = Carried::default();
    }
}

fn expand_items(items: Vec<Item>, home: Vec<String>, identities: &mut Identities) -> TokenStream {
    let mut scope = Scope::new(home);
    let mut tokens = TokenStream::new();
    let mut device = Vec::new();
    for mut item in items {
        if let Item::Use(declaration) = &item {
            let named = imports(declaration).into_iter();
            let named = named.map_some(|import| Some((text(&import.name?), import.path)));
            scope.imports.extend(named);
        }
        let id = identities.next();
        match &mut item {
            item if !is_device_code(item) => {}
            Item::Mod(module) => {
                let mut errors = Errors::default();
                BodyOptions::among(&module.attrs, None, &mut errors);
                errors.to_tokens(&mut tokens);
                module
                    .attrs
                    .keep(|attr| !crate::source::options::is_ours(attr, "device"));
                expand_module(module, &scope.home, identities);
            }
            _ => {
                scope
                    .items
                    .extend(header(&item).map(|(name, ..)| (text(name), id.clone())));
                device.push((id, item));
                continue;
            }
        }
        item.to_tokens(&mut tokens);
    }

    let mut facts = Facts::default();
    let mut members = Vec::new();
    for (id, item) in &mut device {
        let mut errors = Errors::default();
        let options = header(item).and_then(|(.., attrs)| arguments_of(attrs, "device"));
        let options = options.unwrap_or_default();
        let mut member = Member::new(
            id.clone(),
            (Kind::Device, options),
            item,
            &scope,
            &mut facts,
            &mut errors,
        );
        let mut checked = checked::copy(item, &mut errors);
        if let Item::Trait(declaration) = &mut checked {
            scope::mark(declaration);
            member.record.kind = Kind::Trait;
        }
        if !errors.is_empty() {
            member.poison();
        }
        tokens.extend(quote!(#errors #checked));
        members.push(member);
    }
    let items = device.into_iter().map_vec(|(_, item)| item);
    for (item, Member { id, record, .. }) in items.iter().beside(&mut members) {
        let guarded = members::from_traits(item, &items);
        facts.add_type(item, &guarded);
        record.guarded = guarded.iter().map_vec(text);
        members::register(item, record::number(id)).to_tokens(&mut tokens);
        scope::register(item, record::number(id)).to_tokens(&mut tokens);
    }

    let mut errors = Errors::default();
    attach_impls(&items, &mut members, &mut errors);
    let by_id = members.iter().map(|member| (&member.id, member)).collect();
    for (item, member) in items.iter().beside(&members) {
        if let Some((name, vis, _)) = header(item)
            && errors.keep(carrier::check_name(name)).is_some()
        {
            tokens.extend(carry(vis, name, member, &by_id, identities));
        }
    }
    quote!(#errors #tokens #facts)
}

/// An impl goes with the types of this scope that its header names, or else with its trait.
fn attach_impls(items: &[Item], members: &mut [Member], errors: &mut Errors) {
    let named: Map<_, _> = (items.iter().enumerate())
        .map_some(|(index, item)| Some((text(header(item)?.0), index)))
        .collect();
    for (index, item) in items.iter().enumerate() {
        let Item::Impl(block) = item else { continue };
        let (ty, implemented) = (&block.self_ty, block.trait_.as_ref().map(|t| &t.1));
        let mut pending = vec![quote!(#ty #implemented)];
        let mut mentioned = Vec::new();
        while let Some(tokens) = pending.pop() {
            for token in leaves(tokens) {
                let TokenTree::Ident(word) = token else {
                    continue;
                };
                if let Some(&found) = named.get(&text(&word))
                    && !mentioned.contains(&found)
                {
                    mentioned.push(found);
                    if let Item::Type(alias) = &items[found] {
                        pending.push(alias.ty.to_token_stream());
                    }
                }
            }
        }
        let of_kind = |kind: fn(&Item) -> bool| -> Vec<usize> {
            mentioned
                .iter()
                .copied()
                .such_that(|&m| kind(&items[m]))
                .collect_vec()
        };
        let mut owners = of_kind(|item| matches!(item, Item::Struct(_) | Item::Enum(_)));
        if owners.is_empty() {
            owners = of_kind(|item| matches!(item, Item::Trait(_)));
        }
        if owners.is_empty() {
            errors.at(ty, IMPL_REMEDY);
        }
        let id = members[index].id.clone();
        for &owner in &owners {
            members[owner].record.impls.push(id.clone());
        }
    }
}

/// The chain that ends in the carrier of `root`, which holds all that it reaches in its scope.
pub fn carry(
    vis: &syn::Visibility,
    name: &Ident,
    root: &Member,
    scope: &Map<&Ident, &Member>,
    identities: &mut Identities,
) -> TokenStream {
    let mut reached = vec![root];
    let mut seen = Set::from_iter([&root.id]);
    let (mut carried, mut records) = (Carried::default(), Records::default());
    while let Some(member) = reached.pop() {
        let needed = member.record.linked().followed_by(&member.record.impls);
        let new = needed.such_that(|id| seen.insert(id));
        reached.push_all(new.map_some(|id| scope.get(id).copied()));

        let (id, mut record) = (&member.id, member.record.clone());
        for (_, meaning) in &mut record.links {
            if let Meaning::Carrier(place) = *meaning {
                *meaning = carried.place(&member.carried.paths[place]);
            }
        }
        records.add(id.clone(), quote!(#record));
    }
    let id = &root.id;
    if carried.paths.is_empty() {
        let carrier = carrier::define(vis, name, id, quote!((#id) #records));
        let premises = premises::confirm(&records, id, &name.to_string());
        return quote!(#carrier #premises);
    }
    carrier::chain(
        &carried,
        quote!(carrier { (#vis) #name #records }),
        Site::Item(name),
        identities,
    )
}
