//! Walks an item with Rust's scoping rules: finds its free paths, and renames the locals and labels
//! that only hygiene tells apart.
//!
//! Needs `#[cfg]` decided. What it takes on trust is listed in [`Scan`], for rustc to confirm.

mod macros;

use isowave_front::Separated;
use isowave_ir::lean::*;
use proc_macro2::Ident;
use syn::{Expr, Item, Pat, Stmt};

use super::hygiene::{Context, Hygiene};
use super::options::BodyOptions;
use super::paths::{FreePath, Path, Role, imports};
use super::walk::{self, VisitMut};
use super::{Errors, MAX_NESTING, cfg, header, is_capitalised, text, too_deep};

#[derive(Default)]
pub struct Scan {
    pub paths: Vec<FreePath>,
    /// Names taken as bindings in patterns where a constant could stand.
    pub bindings: Vec<Ident>,
    /// The standard macros that are called by their bare names.
    pub macros: Vec<Ident>,
}

pub fn item(item: &mut Item, hygiene: Hygiene, errors: &mut Errors) -> Scan {
    run(hygiene, errors, |scanner| scanner.visit_item_mut(item))
}

pub fn generic_arguments(
    arguments: &mut syn::AngleBracketedGenericArguments,
    errors: &mut Errors,
) -> Scan {
    run(Hygiene::default(), errors, |scanner| {
        scanner.visit_angle_bracketed_generic_arguments_mut(arguments)
    })
}

fn run(hygiene: Hygiene, errors: &mut Errors, visit: impl FnOnce(&mut Scanner)) -> Scan {
    let mut scanner = Scanner {
        hygiene,
        errors,
        found: Scan::default(),
        seen: Set::default(),
        locals: Scopes::default(),
        labels: Scopes::default(),
        declared: Scopes::default(),
        pattern: None,
        role: Role::Value,
        edits: 0,
        depth: 0,
    };
    visit(&mut scanner);
    scanner.found
}

struct Local {
    context: Context,
    renamed: Option<String>,
}

/// A name with no hygiene: a generic parameter, or an item or import in a block.
enum Declared {
    Item,
    Import(Path),
}

/// The name under which `use Enum::*` is declared.
const VARIANTS: &str = "*";

#[derive(Clone, Copy)]
struct Pattern {
    refutable: bool,
    /// Its bindings are the locals from here on.
    first_local: usize,
}

struct Scanner<'a> {
    hygiene: Hygiene,
    errors: &'a mut Errors,
    found: Scan,
    seen: Set<(Vec<String>, Role, bool)>,
    locals: Scopes<String, Local>,
    labels: Scopes<String, Local>,
    declared: Scopes<String, Declared>,
    pattern: Option<Pattern>,
    /// Of the next path.
    role: Role,
    edits: usize,
    depth: usize,
}

impl Scanner<'_> {
    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let (locals, labels, declared) =
            (self.locals.top(), self.labels.top(), self.declared.top());
        visit(self);
        self.locals.truncate(locals);
        self.labels.truncate(labels);
        self.declared.truncate(declared);
    }

    fn function(
        &mut self,
        attrs: &[syn::Attribute],
        signature: &mut syn::Signature,
        body: Option<&mut syn::Block>,
    ) {
        BodyOptions::among(attrs, Some(signature), self.errors);
        self.visit_signature_mut(signature);
        if let Some(body) = body {
            self.visit_block_mut(body);
        }
    }

    fn with_generics(&mut self, generics: &syn::Generics) {
        let types = generics.type_params().map(|param| &param.ident);
        let consts = generics.const_params().map(|param| &param.ident);
        for name in types.followed_by(consts) {
            self.declared.push(text(name), Declared::Item);
        }
    }

    fn new_local(&mut self, ident: &Ident) -> (String, Local) {
        let name = text(ident);
        let local = Local {
            context: self.hygiene.context(ident),
            renamed: self.hygiene.rename(&name),
        };
        (name, local)
    }

    fn apply(&mut self, renamed: Option<String>, ident: &mut Ident) {
        if let Some(renamed) = renamed {
            *ident = Ident::new(&renamed, ident.span());
            self.edits += 1;
        }
    }

    /// The position of the local that `ident` means, and its new name if it has one.
    ///
    /// Contexts can differ and still see each other, as in the output of a procedural macro, so
    /// unless `exact`, the nearest local of that spelling serves when none has the same context.
    fn find(
        &self,
        locals: &Scopes<String, Local>,
        ident: &Ident,
        exact: bool,
    ) -> Option<(usize, Option<String>)> {
        let (name, context) = (text(ident), self.hygiene.context(ident));
        let same = locals.find(&name, &|_, local| local.context == context);
        let found = same.or_else(|| locals.newest(&name).filter(|_| !exact));
        found.map(|(at, local)| (at, local.renamed.clone()))
    }

    fn use_local(&mut self, ident: &mut Ident, called: bool) -> bool {
        let exact = called || is_capitalised(&text(ident));
        let found = self.find(&self.locals, ident, exact);
        found
            .map(|(_, renamed)| self.apply(renamed, ident))
            .is_some()
    }

    fn bind_pattern(&mut self, pat: &mut Pat, refutable: bool) {
        let outer = self.pattern.replace(Pattern {
            refutable,
            first_local: self.locals.top(),
        });
        self.visit_pat_mut(pat);
        self.pattern = outer;
    }

    fn bind_label(&mut self, label: &mut Option<syn::Label>) {
        if let Some(label) = label {
            let (name, local) = self.new_local(&label.name.ident);
            self.apply(local.renamed.clone(), &mut label.name.ident);
            self.labels.push(name, local);
        }
    }

    fn use_label(&mut self, label: &mut Option<syn::Lifetime>) {
        if let Some(label) = label {
            let renamed = self
                .find(&self.labels, &label.ident, false)
                .and_then(|found| found.1);
            self.apply(renamed, &mut label.ident);
        }
    }

    /// Records a path that is no local, unless something in the item declares it.
    fn use_path(&mut self, mut path: Path, role: Role, heap: bool) {
        let mut followed = Vec::new();
        while !path.global {
            let first = text(&path.segments[0]);
            if matches!(first.as_str(), "Self" | "_") || first == "self" && path.segments.len() == 1
            {
                return;
            }
            let variant = role == Role::Value
                && followed.is_empty()
                && path.segments.len() == 1
                && is_capitalised(&first)
                && (first.len() == 1 || first.contains(char::is_lowercase));
            let named = self
                .declared
                .find(&first, &|index, _| !followed.contains(&index));
            let glob = self.declared.newest(VARIANTS).filter(|_| variant);
            match named {
                _ if glob.map(|glob| glob.0) > named.map(|named| named.0) => return,
                None => break,
                Some((_, Declared::Item)) => return,
                Some((index, Declared::Import(target))) => {
                    path = target.join(&path.segments[1..]);
                    followed.push(index);
                }
            }
        }
        if self.seen.insert((path.words(), role, heap)) {
            self.found.paths.push(FreePath { path, role, heap });
        }
    }

    fn declare_items(&mut self, block: &syn::Block) {
        let (mut named, mut declared) = (Vec::new(), Vec::new());
        for stmt in &block.stmts {
            let Stmt::Item(item) = stmt else { continue };
            if let Some((name, ..)) = header(item) {
                declared.push((text(name), Declared::Item));
            }
            let Item::Use(item) = item else { continue };
            for import in imports(item) {
                let last = import.path.words().pop().unwrap_or_default();
                if is_capitalised(&last) {
                    named.push(import.path.clone());
                }
                match import.name {
                    Some(name) => declared.push((text(&name), Declared::Import(import.path))),
                    None if is_capitalised(&last) => {
                        self.declared.push(VARIANTS.into(), Declared::Item)
                    }
                    None if import.path.words() == ["isowave", "prelude"] => {}
                    None => self.errors.at(
                        item,
                        "device code cannot see through this glob; import the names one by one",
                    ),
                }
            }
        }
        // After the globs, which they shadow.
        for (name, meaning) in declared {
            self.declared.push(name, meaning);
        }
        // A trait is often imported only for its methods, and its carrier brings the impls.
        for path in named {
            self.use_path(path, Role::Trait, false);
        }
    }

    fn visit_qualified(
        &mut self,
        qself: &mut Option<syn::QSelf>,
        path: &mut syn::Path,
        role: Role,
    ) {
        self.role = role;
        let Some(qself) = qself else {
            return self.visit_path_mut(path);
        };
        self.visit_type_mut(&mut qself.ty);
        if qself.position > 0 {
            self.use_path(Path::of(path).prefix(qself.position), Role::Trait, false);
        }
        walk::visit_path_mut(self, path);
    }

    fn visit_value(&mut self, value: &mut syn::ExprPath, called: bool) {
        let single = value.qself.is_none() && value.path.get_ident().is_some();
        if !(single && self.use_local(&mut value.path.segments[0].ident, called)) {
            self.visit_qualified(&mut value.qself, &mut value.path, Role::Value);
        }
    }
}

/// Geometry has boxes and arcs of its own, so those count only with a type argument.
fn names_heap_type(path: &syn::Path) -> bool {
    let first = &path.segments[0];
    match first.ident.to_string().as_str() {
        "Vec" | "String" | "VecDeque" | "HashMap" | "HashSet" | "BTreeMap" | "BTreeSet" | "Rc" => {
            true
        }
        "Box" | "Arc" => !first.arguments.is_none(),
        _ => false,
    }
}

impl VisitMut for Scanner<'_> {
    /// A function's do not come here.
    fn visit_attributes_mut(&mut self, attrs: &mut Vec<syn::Attribute>) {
        BodyOptions::among(attrs, None, self.errors);
    }

    fn visit_item_fn_mut(&mut self, function: &mut syn::ItemFn) {
        self.function(
            &function.attrs,
            &mut function.sig,
            Some(&mut function.block),
        );
    }

    fn visit_impl_item_fn_mut(&mut self, function: &mut syn::ImplItemFn) {
        self.function(
            &function.attrs,
            &mut function.sig,
            Some(&mut function.block),
        );
    }

    fn visit_trait_item_fn_mut(&mut self, function: &mut syn::TraitItemFn) {
        self.function(
            &function.attrs,
            &mut function.sig,
            function.default.as_mut(),
        );
    }

    fn visit_visibility_mut(&mut self, _: &mut syn::Visibility) {}

    fn visit_item_mut(&mut self, item: &mut Item) {
        let generics = match &*item {
            Item::Enum(item) => Some(&item.generics),
            Item::Impl(item) => Some(&item.generics),
            Item::Struct(item) => Some(&item.generics),
            Item::Trait(item) => Some(&item.generics),
            Item::Type(item) => Some(&item.generics),
            Item::Use(_) => return,
            Item::Mod(item) => {
                let message = "device code cannot have a module inside a function; \
                               move it out and mark it `#[device]`";
                return self.errors.at(&item.ident, message);
            }
            Item::Macro(item) => {
                let message = "device code cannot define macros; write a function or a closure, \
                               or define the macro outside and have it write the whole item";
                return self.errors.at(&item.mac.path, message);
            }
            _ => None,
        }
        .cloned();
        let locals = std::mem::take(&mut self.locals);
        self.scoped(|this| {
            generics.inspect(|generics| this.with_generics(generics));
            walk::visit_item_mut(this, item);
        });
        self.locals = locals;
    }

    fn visit_item_impl_mut(&mut self, item: &mut syn::ItemImpl) {
        self.visit_attributes_mut(&mut item.attrs);
        self.visit_generics_mut(&mut item.generics);
        if let Some((_, path, _)) = &mut item.trait_ {
            self.visit_qualified(&mut None, path, Role::Trait);
        }
        self.visit_type_mut(&mut item.self_ty);
        for member in &mut item.items {
            self.scoped(|this| this.visit_impl_item_mut(member));
        }
    }

    fn visit_trait_item_mut(&mut self, member: &mut syn::TraitItem) {
        self.scoped(|this| walk::visit_trait_item_mut(this, member));
    }

    fn visit_signature_mut(&mut self, signature: &mut syn::Signature) {
        self.with_generics(&signature.generics);
        walk::visit_signature_mut(self, signature);
    }

    fn visit_fn_arg_mut(&mut self, argument: &mut syn::FnArg) {
        if let syn::FnArg::Typed(typed) = argument {
            self.visit_type_mut(&mut typed.ty);
            self.bind_pattern(&mut typed.pat, false);
        }
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        self.scoped(|this| {
            this.declare_items(block);
            walk::visit_block_mut(this, block);
        });
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        let mut refutable = false;
        if let Some(init) = &mut local.init {
            refutable = init.diverge.is_some();
            self.visit_local_init_mut(init);
        }
        self.bind_pattern(&mut local.pat, refutable);
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.scoped(|this| {
            this.bind_pattern(&mut arm.pat, true);
            if let Some((_, guard)) = &mut arm.guard {
                this.visit_expr_mut(guard);
            }
            this.visit_expr_mut(&mut arm.body);
        });
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Expr::Group(_) = expr {
            cfg::ungroup(expr);
            self.edits += 1;
        }
        // Only a macro's arguments can be this deep here, since they were tokens until now.
        if self.depth > MAX_NESTING {
            if self.errors.is_empty() {
                self.errors.push(too_deep(proc_macro2::Span::call_site()));
            }
            return;
        }
        self.depth += 1;
        match expr {
            Expr::Path(value) => self.visit_value(value, false),
            Expr::Call(call) => {
                let boxes = call.args.len() == 1
                    && matches!(&*call.func, Expr::Path(callee)
                        if Path::of(&callee.path).words() == ["Box", "new"]);
                match &mut *call.func {
                    Expr::Path(callee) if boxes => {
                        self.use_path(Path::of(&callee.path), Role::Value, true)
                    }
                    Expr::Path(callee) => self.visit_value(callee, true),
                    callee => self.visit_expr_mut(callee),
                }
                for a in call.args.values_mut() {
                    self.visit_expr_mut(a);
                }
            }
            Expr::Let(test) => {
                self.visit_expr_mut(&mut test.expr);
                self.bind_pattern(&mut test.pat, true);
            }
            Expr::If(branch) => {
                self.scoped(|this| {
                    this.visit_expr_mut(&mut branch.cond);
                    this.visit_block_mut(&mut branch.then_branch);
                });
                if let Some((_, otherwise)) = &mut branch.else_branch {
                    self.visit_expr_mut(otherwise);
                }
            }
            Expr::While(repeat) => self.scoped(|this| {
                this.bind_label(&mut repeat.label);
                this.visit_expr_while_mut(repeat);
            }),
            Expr::Loop(repeat) => self.scoped(|this| {
                this.bind_label(&mut repeat.label);
                this.visit_block_mut(&mut repeat.body);
            }),
            Expr::Block(block) => self.scoped(|this| {
                this.bind_label(&mut block.label);
                this.visit_block_mut(&mut block.block);
            }),
            Expr::ForLoop(repeat) => self.scoped(|this| {
                this.visit_expr_mut(&mut repeat.expr);
                this.bind_label(&mut repeat.label);
                this.bind_pattern(&mut repeat.pat, false);
                this.visit_block_mut(&mut repeat.body);
            }),
            Expr::Break(jump) => {
                self.use_label(&mut jump.label);
                self.visit_expr_break_mut(jump);
            }
            Expr::Continue(jump) => self.use_label(&mut jump.label),
            Expr::Closure(closure) => self.scoped(|this| {
                for input in closure.inputs.values_mut() {
                    this.bind_pattern(input, false);
                }
                this.visit_return_type_mut(&mut closure.output);
                this.visit_expr_mut(&mut closure.body);
            }),
            Expr::Struct(literal) => {
                self.visit_qualified(&mut literal.qself, &mut literal.path, Role::Value);
                for field in literal.fields.values_mut() {
                    let edits = self.edits;
                    self.visit_expr_mut(&mut field.expr);
                    if self.edits > edits {
                        field.colon_token.get_or_insert_default();
                    }
                }
                if let Some(rest) = &mut literal.rest {
                    self.visit_expr_mut(rest);
                }
            }
            _ => walk::visit_expr_mut(self, expr),
        }
        self.depth -= 1;
    }

    fn visit_pat_mut(&mut self, pat: &mut Pat) {
        match pat {
            Pat::Path(constant) => {
                self.visit_qualified(&mut constant.qself, &mut constant.path, Role::Value)
            }
            Pat::TupleStruct(tuple) => {
                self.visit_qualified(&mut tuple.qself, &mut tuple.path, Role::Value);
                for p in tuple.elems.values_mut() {
                    self.visit_pat_mut(p);
                }
            }
            Pat::Struct(record) => {
                self.visit_qualified(&mut record.qself, &mut record.path, Role::Value);
                for field in record.fields.values_mut() {
                    let edits = self.edits;
                    self.visit_pat_mut(&mut field.pat);
                    if self.edits > edits {
                        field.colon_token.get_or_insert_default();
                    }
                }
            }
            _ => walk::visit_pat_mut(self, pat),
        }
    }

    fn visit_pat_ident_mut(&mut self, binding: &mut syn::PatIdent) {
        let Some(pattern) = self.pattern else { return };
        let bare =
            binding.by_ref.is_none() && binding.mutability.is_none() && binding.subpat.is_none();
        let name = text(&binding.ident);
        if bare && pattern.refutable {
            if is_capitalised(&name) {
                return self.use_path(Path::of(&binding.ident.clone().into()), Role::Value, false);
            } else if self.declared.newest(&name).is_some() {
                let message = format!(
                    "`{name}` also names an item here; write `{name} @ _` to bind it, \
                     or give a constant an upper-case name"
                );
                self.errors.at(&binding.ident, message);
            } else {
                self.found.bindings.push(binding.ident.clone());
            }
        }
        // The alternatives of `a | b` bind the same locals.
        let renamed = match self.find(&self.locals, &binding.ident, true) {
            Some((at, renamed)) if at >= pattern.first_local => renamed,
            _ => {
                let (name, local) = self.new_local(&binding.ident);
                let renamed = local.renamed.clone();
                self.locals.push(name, local);
                renamed
            }
        };
        self.apply(renamed, &mut binding.ident);
        if let Some((_, subpattern)) = &mut binding.subpat {
            self.visit_pat_mut(subpattern);
        }
    }

    fn visit_type_path_mut(&mut self, ty: &mut syn::TypePath) {
        self.visit_qualified(&mut ty.qself, &mut ty.path, Role::Type);
    }

    fn visit_trait_bound_mut(&mut self, bound: &mut syn::TraitBound) {
        self.visit_qualified(&mut None, &mut bound.path, Role::Trait);
    }

    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        self.use_path(Path::of(path), self.role, names_heap_type(path));
        walk::visit_path_mut(self, path);
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        self.visit_standard_macro(call);
    }
}
