//! Reads source files into a tree of modules, following `mod` as rustc does, with `#[cfg]` decided.

use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{Item, ItemMod};

use super::error::{Error, File};
use super::local;
use super::predicate::Configuration;
use crate::source::dependency::Dependency;
use crate::source::options::BodyOptions;
use crate::source::{Errors, cfg, check_nesting, text};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ModuleId(pub usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct NodeId(pub usize);

pub const ROOT: ModuleId = ModuleId(0);

#[derive(Default)]
pub struct Module {
    pub parent: Option<ModuleId>,
    pub path: Vec<String>,
    pub nodes: Vec<NodeId>,
    /// In the root of a crate: the roots of the crates that it can name.
    pub externs: Vec<(String, ModuleId)>,
    /// It stands for a block: it sees the names around it, and `self` and `super` pass over it.
    pub is_block: bool,
}

/// An item of a module. A `mod` is emptied, and its contents are the module `child`.
pub struct Node {
    pub item: Item,
    pub module: ModuleId,
    pub file: usize,
    pub child: Option<ModuleId>,
}

pub struct Tree {
    pub files: Vec<File>,
    pub modules: Vec<Module>,
    pub nodes: Vec<Node>,
    /// The files being read, which a `#[path]` must not lead back to.
    open: Vec<PathBuf>,
    /// These two are of the crate being read.
    pub configuration: Configuration,
    pub dependency: Dependency,
    /// Whether to look for kernels inside functions, for which no launcher can be written.
    pub reads_blocks: bool,
}

/// Where the files of a module's children are looked for.
struct Folders {
    by_name: PathBuf,
    by_path_attribute: PathBuf,
}

impl Tree {
    pub fn new() -> Self {
        Self {
            files: Vec::new(),
            modules: vec![Module::default()],
            nodes: Vec::new(),
            open: Vec::new(),
            configuration: Configuration::from_cargo(),
            dependency: Dependency::find(),
            reads_blocks: false,
        }
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }

    pub fn module(&self, id: ModuleId) -> &Module {
        &self.modules[id.0]
    }

    pub fn ids(&self) -> impl Iterator<Item = NodeId> + Clone + use<> {
        (0..self.nodes.len()).map(NodeId)
    }

    /// `error`, shown in the source of `node`.
    pub fn error(&self, node: NodeId, error: syn::Error) -> Error {
        self.files[self.node(node).file].error(error)
    }

    /// Adds a file's items to the root. Its modules lie beside it, as those of `main.rs` do.
    pub fn add_root(&mut self, file: File) -> Result<(), Error> {
        self.add_crate(file, ROOT)
    }

    /// The same for any module without a parent.
    pub fn add_crate(&mut self, file: File, root: ModuleId) -> Result<(), Error> {
        self.add_file(file, root, None).map(drop)
    }

    /// A module and those around it, the root of its crate last.
    pub fn ancestors(&self, module: ModuleId) -> impl Iterator<Item = ModuleId> {
        std::iter::successors(Some(module), |&inner| self.module(inner).parent)
    }

    pub fn crate_of(&self, module: ModuleId) -> ModuleId {
        self.ancestors(module).last().unwrap_or(module)
    }

    /// The module that `self` means in `scope`.
    pub fn named(&self, scope: ModuleId) -> ModuleId {
        let mut around = self.ancestors(scope);
        around.find(|&id| !self.module(id).is_block).unwrap_or(ROOT)
    }

    /// Gives the file's inner attributes. `folder` holds its modules, if not its own folder.
    fn add_file(
        &mut self,
        file: File,
        module: ModuleId,
        folder: Option<PathBuf>,
    ) -> Result<Vec<syn::Attribute>, Error> {
        let syntax = self.parse(&file.text).map_err(|error| file.error(error))?;
        let own = file.path.parent().map(PathBuf::from).unwrap_or_default();
        let folders = Folders {
            by_name: folder.unwrap_or_else(|| own.clone()),
            by_path_attribute: own,
        };
        self.open.push(identity(&file.path));
        self.files.push(file);
        self.add_items(syntax.items, module, self.files.len() - 1, &folders)?;
        self.open.pop();
        Ok(syntax.attrs)
    }

    fn add_items(
        &mut self,
        items: Vec<Item>,
        module: ModuleId,
        file: usize,
        folders: &Folders,
    ) -> Result<(), Error> {
        for mut item in items {
            let child = match &mut item {
                Item::Mod(declaration) => {
                    Some(self.add_module(declaration, module, file, folders)?)
                }
                _ => None,
            };
            if self.reads_blocks {
                for (function, scope) in local::scopes(&mut item) {
                    self.add_block(scope, &function, module, file, folders)?;
                }
            }
            self.modules[module.0].nodes.push(NodeId(self.nodes.len()));
            self.nodes.push(Node {
                item,
                module,
                file,
                child,
            });
        }
        Ok(())
    }

    /// `name` is empty unless the block is a function's body.
    fn add_block(
        &mut self,
        scope: local::Scope,
        name: &str,
        parent: ModuleId,
        file: usize,
        folders: &Folders,
    ) -> Result<(), Error> {
        let block = self.new_module(parent, name);
        self.modules[block.0].is_block = true;
        self.add_items(scope.items, block, file, folders)?;
        (scope.inner.into_iter())
            .try_for_each(|inner| self.add_block(inner, "", block, file, folders))
    }

    fn new_module(&mut self, parent: ModuleId, name: &str) -> ModuleId {
        self.modules.push(Module {
            parent: Some(parent),
            path: [&self.module(parent).path[..], &[name.into()]].concat(),
            ..Module::default()
        });
        ModuleId(self.modules.len() - 1)
    }

    fn add_module(
        &mut self,
        declaration: &mut ItemMod,
        parent: ModuleId,
        file: usize,
        folders: &Folders,
    ) -> Result<ModuleId, Error> {
        let mut errors = Errors::default();
        BodyOptions::among(&declaration.attrs, None, &mut errors);
        (errors.into_result()).map_err(|error| self.files[file].error(error))?;
        let name = text(&declaration.ident);
        let module = self.new_module(parent, &name);
        let stated = (declaration.attrs)
            .extract_if(.., |attr| attr.path().is_ident("path"))
            .map(|attr| syn::parse2(attr.meta.require_name_value()?.value.to_token_stream()))
            .last()
            .transpose()
            .map_err(|error| self.files[file].error(error))?
            .map(|path: syn::LitStr| folders.by_path_attribute.join(path.value()));
        let folder = folders.by_name.join(&name);

        if let Some((_, items)) = declaration.content.take() {
            let folder = stated.unwrap_or(folder);
            let folders = Folders {
                by_name: folder.clone(),
                by_path_attribute: folder,
            };
            self.add_items(items, module, file, &folders)?;
            return Ok(module);
        }
        let refuse =
            |message| self.files[file].error(syn::Error::new_spanned(&declaration.ident, message));
        let (beside, inside) = (folder.with_extension("rs"), folder.join("mod.rs"));
        let (path, folder) = match (stated, beside.exists(), inside.exists()) {
            (Some(stated), ..) => (stated, None),
            (None, true, false) => (beside, Some(folder)),
            (None, false, true) => (inside, None),
            (None, both, _) => {
                let (beside, inside) = (beside.display(), inside.display());
                return Err(refuse(match both {
                    true => format!("the module `{name}` is in both {beside} and {inside}"),
                    false => format!("the module `{name}` is in neither {beside} nor {inside}"),
                }));
            }
        };
        if self.open.contains(&identity(&path)) {
            return Err(refuse(format!("{} contains itself", path.display())));
        }
        let contents = File::read(&path).map_err(refuse)?;
        let inner = self.add_file(contents, module, folder)?;
        declaration.attrs.extend(inner);
        Ok(module)
    }

    fn parse(&self, text: &str) -> syn::Result<syn::File> {
        let text = match text.strip_prefix("#!/") {
            Some(script) => &format!("// {script}"),
            None => text,
        };
        let tokens: TokenStream = text.parse().map_err(|error: proc_macro2::LexError| {
            let message =
                "this bracket, quote or comment is not closed, or this character is not Rust";
            syn::Error::new(error.span(), message)
        })?;
        check_nesting(tokens.clone())?;
        let mut file: syn::File = syn::parse2(self.dependency.incoming(tokens))?;
        let mut malformed = None;
        let mut holds = |tokens: &TokenStream| {
            self.configuration
                .holds(tokens.clone())
                .unwrap_or_else(|error| {
                    malformed.get_or_insert(error);
                    false
                })
        };
        if !cfg::enabled(&mut file.attrs, &mut holds) {
            file.items.clear();
        }
        cfg::configure(&mut file.items, &mut holds)?;
        malformed.map_or(Ok(file), Err)
    }
}

fn identity(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.into())
}
