//! Writes a [`Tree`] back as one file of ordinary Rust: checked copies, launchers and facts.

use std::collections::{BTreeSet, HashMap, HashSet};

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::{Item, Token, UseTree, parse_quote};

use super::error::Error;
use super::gather::{Gatherer, as_kernel, is_instantiation};
use super::tree::{ModuleId, NodeId, Tree};
use crate::host::{checked, derive, launcher};
use crate::source::options::is_ours;
use crate::source::{Errors, text};

pub struct Emitter<'a> {
    pub tree: &'a Tree,
    pub gatherer: Gatherer<'a>,
    /// The value of each plain kernel's `KERNEL`.
    pub kernels: HashMap<NodeId, TokenStream>,
    /// The instances that each generic kernel or `instantiate!` asks for.
    pub instances: HashMap<NodeId, TokenStream>,
    /// For each type, the members that kernels take from traits or through `Deref`.
    pub guarded: HashMap<NodeId, BTreeSet<String>>,
}

impl Emitter<'_> {
    pub fn module(&mut self, id: ModuleId) -> Result<TokenStream, Error> {
        let tree = self.tree;
        let mut imports = HashSet::new();
        // Several files share the root, and each may have the same imports.
        let nodes = tree.module(id).nodes.iter().filter(|&&node| {
            let item = &tree.node(node).item;
            !matches!(item, Item::Use(_)) || imports.insert(item.to_token_stream().to_string())
        });
        let items = Error::gather(nodes.map(|&node| self.node(node)))?;

        let mut facts = self.gatherer.facts.remove(&id).unwrap_or_default();
        for node in &tree.module(id).nodes {
            if self.gatherer.reached.contains(node) {
                let guarded = self.guarded.get(node).into_iter().flatten();
                let guarded = guarded.map(|name| Ident::new_raw(name, Span::call_site()));
                facts.add_type(&tree.node(*node).item, &guarded.collect::<Vec<_>>());
            }
        }
        let facts = self.relocate(facts.into_token_stream(), id);
        Ok(quote!(#(#items)* #facts))
    }

    fn node(&mut self, id: NodeId) -> Result<TokenStream, Error> {
        let node = self.tree.node(id);
        let mut errors = Errors::default();
        let mut item = checked::copy(&node.item, &mut errors);
        let derived = errors.keep(take_device_copy(&mut item));
        errors
            .into_result()
            .map_err(|error| self.tree.error(id, error))?;
        let instances = self.instances.remove(&id);
        let tokens = match (item, node.child) {
            (Item::Mod(mut module), Some(child)) => {
                let contents = Item::Verbatim(self.module(child)?);
                module.content = Some((Default::default(), vec![contents]));
                module.semi = None;
                return Ok(module.into_token_stream());
            }
            (Item::Fn(mut checked), _) if let Some((kernel, _)) = as_kernel(&node.item) => {
                checked.attrs.retain(|attr| !is_ours(attr, "kernel"));
                launcher::launcher(
                    kernel,
                    checked,
                    self.kernels.remove(&id).unwrap_or_default(),
                )
            }
            (Item::Use(mut import), _) if matches!(&import.tree, UseTree::Path(root) if root.ident == "isowave") =>
            {
                remove_macros(&mut import.tree);
                quote!(#[allow(unused_imports)] #import)
            }
            (item, _) if is_instantiation(&item) => TokenStream::new(),
            (item, _) => item.into_token_stream(),
        };
        Ok(self.relocate(quote!(#tokens #derived #instances), node.module))
    }

    /// `crate::` means the root of our files, wherever in the program they are included.
    fn relocate(&self, tokens: TokenStream, module: ModuleId) -> TokenStream {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let relocated = (0..tokens.len()).map(|index| match &tokens[index..] {
            [TokenTree::Group(group), ..] => {
                Group::new(group.delimiter(), self.relocate(group.stream(), module)).into_token_stream()
            }
            [TokenTree::Ident(word), TokenTree::Punct(colon), _, next, ..]
                if word == "crate"
                    && colon.as_char() == ':'
                    && !matches!(next, TokenTree::Ident(name) if !self.gatherer.resolver.root_has(&text(name)))
                    && !matches!(tokens[..index], [.., TokenTree::Punct(ref sign)] if sign.as_char() == '$') =>
            {
                let ups = self.tree.module(module).path.iter().map(|_| quote!(::super));
                quote!(self #(#ups)*)
            }
            rest => rest[0].to_token_stream(),
        });
        relocated.collect()
    }
}

/// Without its `macros` feature, `isowave` has none of these.
fn remove_macros(tree: &mut UseTree) {
    match tree {
        UseTree::Path(path) => remove_macros(&mut path.tree),
        UseTree::Group(group) => group.items.iter_mut().for_each(remove_macros),
        UseTree::Name(name)
            if ["kernel", "device", "instantiate"]
                .iter()
                .any(|m| name.ident == m) =>
        {
            *tree = parse_quote!({});
        }
        _ => {}
    }
}

/// Takes `DeviceCopy` out of the item's derives, and gives its impl.
fn take_device_copy(item: &mut Item) -> syn::Result<TokenStream> {
    let attrs = match item {
        Item::Enum(item) => &mut item.attrs,
        Item::Struct(item) => &mut item.attrs,
        Item::Union(item) => &mut item.attrs,
        _ => return Ok(TokenStream::new()),
    };
    let mut derived = false;
    for attr in attrs
        .iter_mut()
        .filter(|attr| attr.path().is_ident("derive"))
    {
        let traits = attr.parse_args_with(Punctuated::<syn::Path, Token![,]>::parse_terminated)?;
        let (ours, others): (Vec<_>, Vec<_>) = (traits.iter()).partition(|path| {
            path.segments
                .last()
                .is_some_and(|last| last.ident == "DeviceCopy")
        });
        derived |= !ours.is_empty();
        *attr = parse_quote!(#[derive(#(#others),*)]);
    }
    match derived {
        true => derive::device_copy(&parse_quote!(#item)),
        false => Ok(TokenStream::new()),
    }
}
