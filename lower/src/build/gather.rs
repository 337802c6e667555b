//! Finds the kernels of a [`Tree`], and gathers what each reaches into a program for the front end.

use std::collections::{HashMap, HashSet};

use isowave_front::{self as front, ItemId, Program};
use proc_macro2::Span;
use syn::punctuated::Punctuated;
use syn::{AngleBracketedGenericArguments, Item, ItemFn, Token};

use super::error::Error;
use super::resolve::{Definition, Namespace, Resolver};
use super::tree::{ModuleId, NodeId, ROOT, Tree};
use crate::compile::Unit;
use crate::host::facts::Facts;
use crate::host::{descriptor, launcher};
use crate::source::hygiene::Hygiene;
use crate::source::options::{BodyOptions, KernelOptions, arguments_of};
use crate::source::paths::{FreePath, Path, Role, split_instance};
use crate::source::scan::{self, Scan};
use crate::source::{Errors, is_formatting};

/// A kernel, or one instance of a generic one, with all that it needs.
#[derive(Clone)]
pub struct Entry {
    pub kernel: NodeId,
    /// The kernel, or the `instantiate!` that asks for it.
    pub origin: NodeId,
    /// The kernel's path from `origin`.
    pub launcher: Path,
    pub unit: Unit,
    /// The node of each item of the program.
    pub nodes: Vec<NodeId>,
    /// Why it cannot be compiled. The other kernels still can.
    pub problem: Result<(), Error>,
}

pub struct Gatherer<'a> {
    tree: &'a Tree,
    pub resolver: Resolver<'a>,
    /// The impls that go with each type. Those with no type of ours go with every kernel.
    impls: HashMap<Option<NodeId>, Vec<NodeId>>,
    pub facts: HashMap<ModuleId, Facts>,
    /// What any kernel reaches.
    pub reached: HashSet<NodeId>,
    /// Each `instantiate!` of a kernel that is not in the tree.
    pub unknown: Vec<Error>,
}

/// The items of one program, in the order in which they were reached.
#[derive(Default)]
struct Reached {
    nodes: Vec<NodeId>,
    ids: HashMap<NodeId, ItemId>,
}

impl Reached {
    fn add(&mut self, node: NodeId) -> ItemId {
        *self.ids.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            ItemId(self.nodes.len() - 1)
        })
    }
}

pub fn as_kernel(item: &Item) -> Option<(&ItemFn, proc_macro2::TokenStream)> {
    let Item::Fn(function) = item else {
        return None;
    };
    Some((function, arguments_of(&function.attrs, "kernel")?))
}

pub fn is_instantiation(item: &Item) -> bool {
    matches!(item, Item::Macro(call) if Path::of(&call.mac.path).words().join("::").trim_start_matches("isowave::") == "instantiate")
}

impl<'a> Gatherer<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        let mut gatherer = Self {
            tree,
            resolver: Resolver::new(tree),
            impls: HashMap::new(),
            facts: HashMap::new(),
            reached: HashSet::new(),
            unknown: Vec::new(),
        };
        for id in tree.ids() {
            if let Item::Impl(block) = &tree.node(id).item {
                for owner in gatherer.owners(tree.node(id).module, block) {
                    gatherer.impls.entry(owner).or_default().push(id);
                }
            }
        }
        gatherer
    }

    /// None for an impl that only the host can use.
    fn owners(&self, module: ModuleId, block: &syn::ItemImpl) -> Vec<Option<NodeId>> {
        if is_formatting(block) {
            return Vec::new();
        }
        let header = Item::Impl(syn::ItemImpl {
            items: Vec::new(),
            ..block.clone()
        });
        let (mut owners, mut aliases) = (Vec::new(), HashSet::new());
        let mut pending = vec![(module, header)];
        while let Some((module, mut item)) = pending.pop() {
            if let Item::Impl(block) = &mut item {
                block.generics.where_clause = None;
            }
            for free in scan::item(&mut item, Hygiene::default(), &mut Errors::default()).paths {
                match self.definition(module, &free) {
                    Some((Definition::Item(id), _)) => match self.tree.node(id) {
                        node if matches!(node.item, Item::Struct(_) | Item::Enum(_)) => {
                            owners.push(Some(id))
                        }
                        node if matches!(node.item, Item::Type(_)) && aliases.insert(id) => {
                            pending.push((node.module, node.item.clone()))
                        }
                        _ => {}
                    },
                    None if free.builtin().is_none() => return Vec::new(),
                    _ => {}
                }
            }
        }
        if owners.is_empty() {
            owners.push(None);
        }
        owners
    }

    fn definition(&self, module: ModuleId, free: &FreePath) -> Option<(Definition, usize)> {
        // A const argument looks like a type, and a struct literal like a value.
        let namespaces = match free.role {
            Role::Value => [Namespace::Values, Namespace::Types],
            Role::Type | Role::Trait => [Namespace::Types, Namespace::Values],
        };
        let resolve = |namespace| self.resolver.resolve(module, &free.path, namespace);
        namespaces
            .into_iter()
            .filter_map(resolve)
            .find(|(found, _)| match found {
                Definition::Module(_) => false,
                Definition::Foreign(_) => !free.is_primitive(),
                _ => true,
            })
    }

    pub fn entries(&mut self) -> Result<Vec<Entry>, Error> {
        let tree = self.tree;
        let own = tree
            .ids()
            .filter(|&id| tree.crate_of(tree.node(id).module) == ROOT);
        let found = own.map(|id| self.entries_of(id));
        Ok(Error::gather(found)?.into_iter().flatten().collect())
    }

    fn entries_of(&mut self, origin: NodeId) -> Result<Vec<Entry>, Error> {
        let tree = self.tree;
        let (node, locate) = (tree.node(origin), |error| tree.error(origin, error));
        let mut wanted = Vec::new();
        if let Some((function, _)) = as_kernel(&node.item) {
            let path = Path::of(&function.sig.ident.clone().into());
            if !launcher::is_generic(&function.sig) {
                wanted.push((origin, path.clone(), None));
            }
            let instances = self.options(origin)?.instances.into_iter();
            wanted.extend(instances.map(|arguments| (origin, path.clone(), Some(arguments))));
        } else if let Item::Macro(call) = &node.item
            && is_instantiation(&node.item)
        {
            let list = Punctuated::<syn::Path, Token![,]>::parse_terminated;
            for written in call.mac.parse_body_with(list).map_err(locate)? {
                let (path, arguments) = split_instance(&written).map_err(locate)?;
                match self.resolver.resolve(node.module, &path, Namespace::Values) {
                    Some((Definition::Item(id), _)) if as_kernel(&tree.node(id).item).is_some() => {
                        wanted.push((id, path, Some(arguments)))
                    }
                    _ => {
                        let message = "this is not a `#[kernel]` of these files";
                        self.unknown
                            .push(locate(syn::Error::new_spanned(path, message)));
                    }
                }
            }
        }
        let entries = wanted.into_iter();
        Error::gather(
            entries.map(|(kernel, path, arguments)| self.entry(origin, kernel, path, arguments)),
        )
    }

    fn options(&self, kernel: NodeId) -> Result<KernelOptions, Error> {
        let Some((function, arguments)) = as_kernel(&self.tree.node(kernel).item) else {
            return Ok(KernelOptions::default());
        };
        let mut errors = Errors::default();
        let options = KernelOptions::parse(arguments, &function.sig, &mut errors);
        launcher::check(function, &options, &mut errors);
        errors
            .into_result()
            .map_err(|error| self.tree.error(kernel, error))?;
        Ok(options)
    }

    fn entry(
        &mut self,
        origin: NodeId,
        kernel: NodeId,
        launcher: Path,
        mut arguments: Option<AngleBracketedGenericArguments>,
    ) -> Result<Entry, Error> {
        let tree = self.tree;
        let options = self.options(kernel)?;
        let mut reached = Reached::default();
        reached.add(kernel);
        let (mut argument_links, mut problems) = (Vec::new(), Vec::new());
        if let (Some(arguments), Item::Fn(function)) = (&mut arguments, &tree.node(kernel).item) {
            let mut errors = Errors::default();
            errors.keep(descriptor::check_arguments(function, arguments));
            let scan = scan::generic_arguments(arguments, &mut errors);
            argument_links = self.links(origin, &scan, &mut reached, &mut errors);
            problems.push(
                errors
                    .into_result()
                    .map_err(|error| tree.error(origin, error)),
            );
        }
        for &block in self.impls.get(&None).into_iter().flatten() {
            reached.add(block);
        }

        let mut program = Program::default();
        while let Some(&id) = reached.nodes.get(program.items.len()) {
            let node = tree.node(id);
            let (mut syntax, mut errors) = (node.item.clone(), Errors::default());
            let scan = scan::item(&mut syntax, Hygiene::default(), &mut errors);
            let links = self.links(id, &scan, &mut reached, &mut errors);
            let body = match &syntax {
                _ if id == kernel => options.body,
                // The scan has reported their errors.
                Item::Fn(function) => {
                    BodyOptions::among(&function.attrs, Some(&function.sig), &mut Errors::default())
                }
                _ => BodyOptions::default(),
            };
            problems.push(errors.into_result().map_err(|error| tree.error(id, error)));
            program.items.push(front::Item {
                syntax,
                file: tree.files[node.file].name.clone(),
                home: [&[String::new()], &tree.module(node.module).path[..]].concat(),
                unchecked: body.unchecked,
                fast_math: body.fast_math,
                links,
            });
            for &block in self.impls.get(&Some(id)).into_iter().flatten() {
                reached.add(block);
            }
        }
        self.reached.extend(&reached.nodes);
        Ok(Entry {
            kernel,
            origin,
            launcher,
            unit: Unit {
                program,
                item: ItemId(0),
                options,
                arguments,
                argument_links,
            },
            nodes: reached.nodes,
            problem: Error::gather(problems).map(drop),
        })
    }

    fn links(
        &mut self,
        user: NodeId,
        scan: &Scan,
        reached: &mut Reached,
        errors: &mut Errors,
    ) -> Vec<front::Link> {
        let node = self.tree.node(user);
        let mut facts = self.facts.remove(&node.module).unwrap_or_default();
        facts.add_scan(scan);
        let (mut links, mut places) = (Vec::<front::Link>::new(), HashMap::new());
        for free in &scan.paths {
            let mut item = |id, inner| front::Target::Item {
                item: reached.add(id),
                inner,
            };
            let (target, len) = match self.definition(node.module, free) {
                Some((Definition::Item(id), len)) => (item(id, Vec::new()), len),
                Some((Definition::Variant(id, name), len)) => (item(id, vec![name]), len),
                Some((Definition::Foreign(real), len)) => {
                    (front::Target::Builtin(real.real_words()), len)
                }
                _ => {
                    // An impl may have methods for the host, which matter only if they are called.
                    let lazy = free.heap || matches!(node.item, Item::Impl(_) | Item::Trait(_));
                    match free.builtin() {
                        Some(builtin) => facts.add_builtin(&free.path, &builtin),
                        None if lazy => {}
                        None => errors.push(not_found(&free.path)),
                    }
                    continue;
                }
            };
            let path = free.path.prefix(len).words();
            match links.get(*places.entry(path.clone()).or_insert(links.len())) {
                Some(known) if format!("{:?}", known.target) == format!("{target:?}") => {}
                Some(_) => errors.at(
                    &free.path,
                    "this name means a type in one place and a value in another; rename one of them",
                ),
                None => links.push(front::Link {
                    scope: Vec::new(),
                    path,
                    target,
                }),
            }
        }
        self.facts.insert(node.module, facts);
        links
    }
}

fn not_found(path: &Path) -> syn::Error {
    let span = path
        .segments
        .last()
        .map_or_else(Span::call_site, |last| last.span());
    let message = format!(
        "cannot find `{}`: these kernels see only their own files and the modules that those declare",
        path.words().join("::")
    );
    syn::Error::new(span, message)
}
