//! Converts items, and enters them in the table of definitions.

use isowave_ir::lean::*;
use isowave_ir::{Inline, Pin, Uniformity};
use syn::punctuated::Punctuated;

use super::sugar::binding;
use super::{
    Adt, Converter, Decl, DeclKind, Function, Generics, MAX_NESTING, Param, PatKind, Path, Pos,
    Reach, Separated, Shape, Type, Variant, attribute, attribute_value, attribute_words, derive,
    is_named, name_of,
};
use crate::table::{Def, DefId, DefKind, Import};

impl Converter<'_> {
    /// Adds a definition to the current scope, to be filled in later.
    pub fn declare(&mut self, kind: DefKind, name: String) -> Option<DefId> {
        let def = Def::new(kind, name, Some(self.scope), Some(self.item));
        Some(self.table.as_mut()?.add(def))
    }

    fn define(
        &mut self,
        kind: DefKind,
        name: String,
        convert: impl FnOnce(&mut Self) -> Decl,
    ) -> Option<DefId> {
        if self.depth >= MAX_NESTING {
            return None;
        }
        let id = self.declare(kind, name)?;
        let outer = std::mem::replace(&mut self.scope, id);
        self.depth += 1;
        let decl = convert(self);
        self.depth -= 1;
        self.scope = outer;
        self.table.as_mut()?.get_mut(id).set_decl(decl);
        Some(id)
    }

    /// Enters an item in the current scope. Items that no kernel could use are left out.
    pub fn item(&mut self, item: &syn::Item) -> Option<DefId> {
        let (kind, name, attrs) = match item {
            syn::Item::Fn(i) => (DefKind::Fn, name_of(&i.sig.ident), &i.attrs),
            syn::Item::Const(i) => (DefKind::Const, name_of(&i.ident), &i.attrs),
            syn::Item::Static(i) => (DefKind::Const, name_of(&i.ident), &i.attrs),
            syn::Item::Struct(i) => (DefKind::Struct, name_of(&i.ident), &i.attrs),
            syn::Item::Union(i) => (DefKind::Struct, name_of(&i.ident), &i.attrs),
            syn::Item::Enum(i) => (DefKind::Enum, name_of(&i.ident), &i.attrs),
            syn::Item::Type(i) => (DefKind::Alias, name_of(&i.ident), &i.attrs),
            syn::Item::Trait(i) => (DefKind::Trait, name_of(&i.ident), &i.attrs),
            syn::Item::Mod(i) => (DefKind::Module, name_of(&i.ident), &i.attrs),
            syn::Item::Impl(i) if i.trait_.is_some() => {
                (DefKind::TraitImpl, String::new(), &i.attrs)
            }
            syn::Item::Impl(i) => (DefKind::Impl, String::new(), &i.attrs),
            syn::Item::Use(i) => {
                self.import(&i.tree, &mut Vec::new());
                return None;
            }
            _ => return None,
        };
        let id = self.define(kind, name, |this| {
            this.members(item);
            this.decl(item)
        })?;
        derive::add_impls(self.table.as_mut()?, id, &attribute_words(attrs, "derive"));
        Some(id)
    }

    fn members(&mut self, item: &syn::Item) {
        match item {
            syn::Item::Mod(module) => {
                for item in module.content.iter().flat_each(|(_, items)| items) {
                    self.item(item);
                }
            }
            syn::Item::Impl(block) => {
                for member in &block.items {
                    let (kind, name, visibility) = match member {
                        syn::ImplItem::Fn(m) => (DefKind::Fn, &m.sig.ident, &m.vis),
                        syn::ImplItem::Const(m) => (DefKind::Const, &m.ident, &m.vis),
                        syn::ImplItem::Type(m) => (DefKind::Alias, &m.ident, &m.vis),
                        _ => continue,
                    };
                    let id = self.define(kind, name_of(name), |this| this.impl_member(member));
                    if let (Some(id), Some(table), None) = (id, &mut self.table, &block.trait_) {
                        table.get_mut(id).reach = reach(visibility);
                    }
                }
            }
            syn::Item::Trait(block) => {
                for member in &block.items {
                    let (kind, name) = match member {
                        syn::TraitItem::Fn(m) => (DefKind::Fn, &m.sig.ident),
                        syn::TraitItem::Const(m) => (DefKind::Const, &m.ident),
                        syn::TraitItem::Type(m) => (DefKind::Alias, &m.ident),
                        _ => continue,
                    };
                    self.define(kind, name_of(name), |this| this.trait_member(member));
                }
            }
            _ => {}
        }
    }

    fn import(&mut self, tree: &syn::UseTree, prefix: &mut Vec<String>) {
        let (last, name) = match tree {
            syn::UseTree::Path(path) => {
                prefix.push(name_of(&path.ident));
                self.import(&path.tree, prefix);
                prefix.pop();
                return;
            }
            syn::UseTree::Group(group) => {
                for tree in group.items.values() {
                    self.import(tree, prefix);
                }
                return;
            }
            syn::UseTree::Name(leaf) => (Some(&leaf.ident), None),
            syn::UseTree::Rename(leaf) => (Some(&leaf.ident), Some(name_of(&leaf.rename))),
            syn::UseTree::Glob(_) => (None, None),
        };
        let mut path = prefix.clone();
        path.push_some(last.filter(|last| *last != "self").map(name_of));
        let name = last.and(name.or(path.last().cloned()));
        if let Some(table) = &mut self.table {
            let imports = table.get_mut(self.scope).imports.get_or_insert_default();
            let (is_glob, name) = (name.is_none(), name.unwrap_or(Import::GLOB.into()));
            (imports.entry(name).or_default()).push(Import { is_glob, path });
        }
    }

    /// What an item declares, apart from its members.
    pub fn decl(&mut self, item: &syn::Item) -> Decl {
        let (generics, kind) = match item {
            syn::Item::Fn(i) => return self.function(&i.attrs, &i.sig, Some(&i.block)),
            syn::Item::Const(i) => return self.constant(&i.ty, Some(&i.expr)),
            syn::Item::Type(i) => (&i.generics, DeclKind::Alias(Some(self.ty(&i.ty)), vec![])),
            syn::Item::Struct(i) => {
                let adt = Adt {
                    variants: vec![self.variant(&i.ident, &i.fields)],
                    ..representation(&i.attrs)
                };
                (&i.generics, DeclKind::Adt(adt))
            }
            syn::Item::Enum(i) => {
                let variants = i.variants.values().map_vec(|v| Variant {
                    discriminant: v.discriminant.as_ref().map(|(_, e)| self.expr(e)),
                    is_default: attribute(&v.attrs, "default").is_some(),
                    ..self.variant(&v.ident, &v.fields)
                });
                let adt = Adt {
                    is_enum: true,
                    by_name: by_name(variants.len(), &|at| &variants[at].name),
                    variants,
                    ..representation(&i.attrs)
                };
                (&i.generics, DeclKind::Adt(adt))
            }
            syn::Item::Trait(i) => {
                let mut generics = self.generics(&i.generics);
                for bound in self.bounds(&i.supertraits) {
                    generics.bounds.push((self_type(), bound));
                }
                let kind = DeclKind::Scope;
                return Decl { generics, kind };
            }
            syn::Item::Impl(i) => {
                let of_trait = i.trait_.as_ref().map(|(_, path, _)| self.path(None, path));
                (&i.generics, DeclKind::Impl(of_trait, self.ty(&i.self_ty)))
            }
            syn::Item::Static(_) => {
                return Decl::refused(
                    "a kernel cannot use a `static`: make it a `const`, or pass a buffer",
                );
            }
            syn::Item::Union(_) => {
                return Decl::refused(
                    "a kernel cannot use a `union`: use an enum, or `to_bits` and `from_bits`",
                );
            }
            _ => return Decl::default(),
        };
        Decl {
            generics: self.generics(generics),
            kind,
        }
    }

    fn impl_member(&mut self, member: &syn::ImplItem) -> Decl {
        match member {
            syn::ImplItem::Fn(m) => self.function(&m.attrs, &m.sig, Some(&m.block)),
            syn::ImplItem::Const(m) => self.constant(&m.ty, Some(&m.expr)),
            syn::ImplItem::Type(m) => Decl {
                generics: self.generics(&m.generics),
                kind: DeclKind::Alias(Some(self.ty(&m.ty)), Vec::new()),
            },
            _ => Decl::default(),
        }
    }

    pub fn trait_member(&mut self, member: &syn::TraitItem) -> Decl {
        match member {
            syn::TraitItem::Fn(m) => self.function(&m.attrs, &m.sig, m.default.as_ref()),
            syn::TraitItem::Const(m) => self.constant(&m.ty, m.default.as_ref().map(|(_, e)| e)),
            syn::TraitItem::Type(m) => Decl {
                generics: self.generics(&m.generics),
                kind: DeclKind::Alias(
                    m.default.as_ref().map(|(_, ty)| self.ty(ty)),
                    self.bounds(&m.bounds),
                ),
            },
            _ => Decl::default(),
        }
    }

    fn constant(&mut self, ty: &syn::Type, value: Option<&syn::Expr>) -> Decl {
        Decl {
            generics: Generics::default(),
            kind: DeclKind::Const(self.ty(ty), value.map(|value| self.boxed(value))),
        }
    }

    fn variant(&mut self, name: &syn::Ident, fields: &syn::Fields) -> Variant {
        let converted = fields.iter().enumerate().map_vec(|(index, field)| {
            let name = field.ident.as_ref().map_or(index.to_string(), name_of);
            (name, self.ty(&field.ty))
        });
        Variant {
            name: name_of(name),
            shape: match fields {
                syn::Fields::Named(_) => Shape::Named,
                syn::Fields::Unnamed(_) => Shape::Tuple,
                syn::Fields::Unit => Shape::Unit,
            },
            by_name: by_name(converted.len(), &|at| &converted[at].0),
            fields: converted,
            reach: fields.iter().map_vec(|field| reach(&field.vis)),
            discriminant: None,
            is_default: false,
        }
    }

    fn function(
        &mut self,
        attrs: &[syn::Attribute],
        sig: &syn::Signature,
        body: Option<&syn::Block>,
    ) -> Decl {
        if sig.asyncness.is_some() {
            return Decl::refused("a kernel cannot call an `async fn`: make it a plain `fn`");
        }
        let declared = self.generics(&sig.generics);
        let outer = self.anonymous.replace(declared);
        let params = sig.inputs.values().map_vec(|input| self.param(input));
        let generics = std::mem::replace(&mut self.anonymous, outer).unwrap_or_default();
        let options = ["device", "kernel"].map_each(|name| attribute_words(attrs, name));
        let has = |option: &str| options.iter().flat().any(|word| word == option);
        let intrinsic = match attribute_value(attrs, "intrinsic") {
            Some(syn::Lit::Str(name)) if self.table.is_none() => Some(name.value()),
            _ => None,
        };
        let function = Function {
            has_self: sig.receiver().is_some(),
            params,
            ret: self.return_type(&sig.output, Type::Tuple(Vec::new())),
            body: body.map(|body| self.block(body, None).into()),
            unchecked: self.unchecked || has("unchecked"),
            fast_math: self.fast_math || has("fast_math"),
            inline: match attribute_words(attrs, "inline").first().map(String::as_str) {
                Some("never") => Inline::Never,
                Some("always") => Inline::Always,
                _ => Inline::Auto,
            },
            intrinsic,
            pos: self.pos(sig.ident.span()),
        };
        let kind = DeclKind::Fn(Box::new(function));
        Decl { generics, kind }
    }

    fn param(&mut self, input: &syn::FnArg) -> Param {
        match input {
            syn::FnArg::Receiver(receiver) => {
                let mut pat = binding("self", self.pos(receiver.self_token.span));
                if let PatKind::Name { mutable, .. } = &mut pat.kind {
                    *mutable = receiver.reference.is_none() && receiver.mutability.is_some();
                }
                Param {
                    pat,
                    ty: self.ty(&receiver.ty),
                    pin: pin(&receiver.attrs),
                    uniform: uniformity(&receiver.attrs),
                }
            }
            syn::FnArg::Typed(param) => Param {
                pat: self.pat(&param.pat),
                ty: self.ty(&param.ty),
                pin: pin(&param.attrs),
                uniform: uniformity(&param.attrs),
            },
        }
    }
}

impl Decl {
    pub fn refused(message: impl Into<String>) -> Self {
        Self {
            generics: Generics::default(),
            kind: DeclKind::Refused(message.into()),
        }
    }
}

fn self_type() -> Type {
    Type::Path(Path::plain("Self", Pos(None)))
}

fn reach(visibility: &syn::Visibility) -> Reach {
    match visibility {
        syn::Visibility::Public(_) => Reach::Everywhere,
        syn::Visibility::Restricted(to) if to.path.is_ident("crate") => Reach::Crate,
        _ => Reach::Module,
    }
}

fn pin(attrs: &[syn::Attribute]) -> Option<Pin> {
    let pins = [
        ("global", Pin::Global),
        ("constant", Pin::Constant),
        ("buffer", Pin::Buffer),
        ("shared", Pin::Shared),
        ("private", Pin::Private),
    ];
    let found = pins
        .iter()
        .find(|(name, _)| attribute(attrs, name).is_some());
    found.map(|&(_, pin)| pin)
}

fn uniformity(attrs: &[syn::Attribute]) -> Uniformity {
    match attribute(attrs, "uniform") {
        None => Uniformity::Lane,
        Some(_) if attribute_words(attrs, "uniform") == ["block"] => Uniformity::Block,
        Some(_) => Uniformity::Wave,
    }
}

fn by_name<'a>(count: usize, name_at: &dyn Fn(usize) -> &'a str) -> Vec<u32> {
    let mut indices = (0..count as u32).collect_vec();
    indices.arrange_by_key(|&at| name_at(at as usize));
    indices
}

fn representation(attrs: &[syn::Attribute]) -> Adt {
    let mut adt = Adt {
        derives: attribute_words(attrs, "derive"),
        ..Adt::default()
    };
    let mut hints = Vec::new();
    for attr in attrs.iter().such_that(|attr| is_named(attr, "repr")) {
        let list = attr.parse_args_with(Punctuated::<syn::Meta, syn::Token![,]>::parse_terminated);
        hints.push_some(list.ok());
    }
    for hint in hints.iter().flat_each(Separated::values) {
        match hint.path().get_ident().map(name_of).as_deref() {
            Some("C" | "transparent") => adt.fixed_layout = true,
            Some("packed") => adt.packed = true,
            Some("align") => {
                let bytes = hint.require_list().and_then(syn::MetaList::parse_args);
                let bytes = bytes.and_then(|bytes: syn::LitInt| bytes.base10_parse());
                adt.align = adt.align.max(bytes.unwrap_or(1));
            }
            Some("Rust") | None => {}
            Some(tag) => adt.tag = Some(tag.into()),
        }
    }
    adt
}
