//! Lists what the calls in one item take on trust, so that rustc can be asked where that item stands.
//!
//! rustc tries a method call on one receiver after another (`T`, `&T`, `&mut T`, then the same for
//! `*T`), with every trait that is in scope. We know neither the host's traits nor the imports, so
//! one of those could take a call that we give to a later receiver, or to another trait.
//!
//! Each body is inferred once, with its generic parameters standing for themselves.

use crate::api::{ItemId, Program};
use crate::compiler::{Compiler, Instance};
use crate::defs::{DefId, DefKind, Defs};
use crate::resolve::{Namespace, Res};
use crate::syntax::{DeclKind, Pos, Type};
use crate::types::{Env, Head, Ty, Var};
use crate::worker;
use isowave_ir::lean::*;

/// One thing that must be so, for a member to be the one that rustc takes.
///
/// Types are Rust text. In it `Item[N (ARGUMENT…)]` is the type that is item `N` of the program,
/// `Other` is a type with no traits, and the function's generic parameters have their own names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Premise {
    /// No method of the name takes this receiver.
    NoMethod { receiver: String },
    /// The type that is this item has no inherent member of the name.
    NotInherent(ItemId),
    /// The user's trait, with these arguments, is in scope and has an impl for `ty`.
    InScope {
        name: String,
        ty: String,
        arguments: String,
    },
    /// The member's trait, one of `core::ops`, is in scope.
    OperatorInScope,
    /// The member, an inherent one of `ty`, is not too private.
    Reachable { ty: String },
}

/// A premise, and the call that relies on it.
pub struct Reliance {
    pub item: ItemId,
    /// The function whose generic parameters the premise may name.
    pub function: Option<String>,
    pub member: String,
    pub line: u32,
    pub premise: Premise,
}

/// How a member was found.
pub struct Lookup {
    pub found: Instance,
    pub env: Env,
    pub pos: Pos,
    /// The receivers that were tried in vain.
    pub passed: Vec<Ty>,
    /// It may be private, or belong to a trait that the user has not imported.
    pub doubtful: bool,
}

/// Const parameters get values from here on, which no integer type but the widest can hold.
const FIRST_CONST_PARAMETER: u128 = 0x5a5a << 100;

const MAX_TYPE_DEPTH: u32 = 6;

/// What the bodies in `items` rely on. Code that is refused gives what was found before the error,
/// which is reported when a kernel reaches it.
pub fn survey(program: &Program, items: &[ItemId]) -> Vec<Reliance> {
    let mut locations = Vec::new();
    let defs = Defs::new(program, &mut locations);
    let lines = locations.iter().map(|location| location.line).collect_vec();
    let all = worker::run(|| {
        let mut compiler = Compiler::new(&defs);
        let mut all = Vec::new();
        for (id, def) in defs.user.iter() {
            if let (DefKind::Fn | DefKind::Const, Some(item)) = (def.kind, def.item)
                && items.contains(&item)
            {
                compiler.survey_body(id, item, &lines, &mut all);
            }
        }
        Ok(all)
    });
    all.unwrap_or_default()
}

impl Compiler<'_> {
    fn survey_body(&mut self, def: DefId, item: ItemId, lines: &[u32], all: &mut Vec<Reliance>) {
        let defs = self.defs;
        let container = defs.container(def);
        // The bounds of an item inside a body may name what cannot be named outside.
        let is_outermost = defs.items[item.0] == Some(container.unwrap_or(def));
        let (mut names, mut args) = (Vec::new(), Vec::new());
        if container.is_some_and(|container| defs[container].kind == DefKind::Trait) {
            names.push(is_outermost.then(|| "Self".to_owned()));
            args.push(self.types.fresh());
        }
        for owner in container.into_iter().chain([def]) {
            for param in &defs[owner].decl().generics.params {
                let is_named = is_outermost && !param.name.contains('#');
                names.push(is_named.then(|| format!("r#{}", param.name)));
                args.push(match param.const_type {
                    Some(_) => (self.types).constant(FIRST_CONST_PARAMETER + args.len() as u128),
                    None => self.types.fresh(),
                });
            }
        }
        let instance = Instance {
            def,
            args: args.into(),
        };
        self.lookups = Some(Vec::new());
        _ = self.isolated(|this| this.infer_item(&instance));
        let mut found = Vec::new();
        for lookup in self.lookups.take().unwrap_or_default() {
            if lookup.env.owner == def {
                for premise in self.premises(&lookup, &names) {
                    found.push((lookup.found.def, lookup.pos, premise));
                }
            }
        }
        for (ty, member, user, pos) in std::mem::take(&mut self.trait_calls) {
            if let Some(ty) = self.item_of(ty).filter(|_| user == def) {
                found.push((member, pos, Premise::NotInherent(ty)));
            }
        }
        let mut seen = Set::default();
        for (member, pos, premise) in found {
            let member = defs[member].name.to_string();
            if seen.insert((member.clone(), premise.clone())) {
                let is_generic = is_outermost
                    && !names.is_empty()
                    && !matches!(premise, Premise::NotInherent(_));
                all.push(Reliance {
                    item,
                    function: is_generic.then(|| defs[def].name.to_string()),
                    member,
                    line: pos.0.map_or(0, |index| lines[index as usize]),
                    premise,
                });
            }
        }
    }

    fn premises(&mut self, lookup: &Lookup, names: &[Option<String>]) -> Vec<Premise> {
        let mut premises = Vec::new();
        let speller = Speller::new(self, lookup, names);
        // `core` indexes an array as the slice that we go on to.
        let indexes = self
            .defs
            .container(lookup.found.def)
            .is_some_and(|container| {
                self.defs.is_lang(container, "Index") || self.defs.is_lang(container, "IndexMut")
            });
        for &ty in &lookup.passed {
            let is_indexed = indexes && self.types.head(self.types.peel(ty)) == Head::Array;
            // No method takes these by value.
            if !is_indexed && !matches!(self.types.head(ty), Head::Str | Head::Never) {
                let receiver = speller.spell(ty, Unnamed::AsOther, MAX_TYPE_DEPTH);
                premises.push_all(receiver.map(|receiver| Premise::NoMethod { receiver }));
            }
        }
        if lookup.doubtful {
            premises.push_all(self.availability(lookup, names));
        }
        premises
    }

    /// That the member which was found can be used where it was looked for.
    fn availability(&mut self, lookup: &Lookup, names: &[Option<String>]) -> Option<Premise> {
        let (defs, Instance { def, args }) = (self.defs, &lookup.found);
        let container = defs.container(*def)?;
        let inherited = self.arity(container);
        if defs[container].kind == DefKind::Impl {
            let env = Env::new(container, args.clone());
            let ty = self.isolated(|this| this.self_type(&env)).ok()?;
            let ty = Speller::new(self, lookup, names).spell(ty, Unnamed::Fails, MAX_TYPE_DEPTH)?;
            // The arguments of a generic method cannot all be written.
            return (args.len() == inherited).then_some(Premise::Reachable { ty });
        }
        if self.is_brought_into(container, lookup.env.scope) {
            return None;
        }
        let Some(item) = defs[container].item else {
            return Some(Premise::OperatorInScope);
        };
        let speller = Speller::new(self, lookup, names);
        (defs.items[item.0] == Some(container)).then_some(Premise::InScope {
            name: defs[container].name.to_string(),
            ty: speller.spell(args[0], Unnamed::Fails, MAX_TYPE_DEPTH)?,
            arguments: speller.arguments(container, &args[1..], Unnamed::Fails, MAX_TYPE_DEPTH)?,
        })
    }

    /// Whether `scope` is in the trait or an impl of it, or in a block that imports it.
    fn is_brought_into(&self, of_trait: DefId, scope: DefId) -> bool {
        let defs = self.defs;
        std::iter::successors(Some(scope), |&id| defs[id].parent).any(|id| {
            let imports = defs[id].imports.iter().any(|import| {
                let path = import.path.iter().map(String::as_str).collect_vec();
                defs.resolve_names(id, &path, Namespace::Type) == Some((Res::Def(of_trait), 0))
            });
            let implements = matches!(&defs[id].decl().kind, DeclKind::Impl(Some(path), _)
                if self.resolve_trait(path, id) == Some(of_trait));
            id == of_trait || imports || implements
        })
    }
}

/// What becomes of a type that has no name outside its body, such as a closure.
#[derive(Clone, Copy)]
enum Unnamed {
    AsOther,
    Fails,
}

/// Writes types as a [`Premise`] has them.
struct Speller<'c, 'a> {
    cx: &'c Compiler<'a>,
    /// The function's generic parameters.
    parameters: &'c [Ty],
    names: &'c [Option<String>],
}

impl<'c, 'a> Speller<'c, 'a> {
    fn new(cx: &'c Compiler<'a>, lookup: &'c Lookup, names: &'c [Option<String>]) -> Self {
        let parameters = &lookup.env.args;
        Self {
            cx,
            parameters,
            names,
        }
    }

    fn spell(&self, ty: Ty, unnamed: Unnamed, depth: u32) -> Option<String> {
        let spelled = (depth.checked_sub(1)).and_then(|depth| self.by_name(ty, unnamed, depth));
        spelled.or_else(|| matches!(unnamed, Unnamed::AsOther).then(|| "Other".into()))
    }

    fn by_name(&self, ty: Ty, unnamed: Unnamed, depth: u32) -> Option<String> {
        let (types, defs) = (&self.cx.types, self.cx.defs);
        let args = types.args(ty);
        let part = |index: usize| self.spell(args[index], unnamed, depth);
        let parts = || {
            let parts = (0..args.len()).map(|index| Some(part(index)? + ","));
            parts.collect::<Option<String>>()
        };
        Some(match types.head(ty) {
            Head::Bool | Head::Char | Head::Str | Head::Int(_) | Head::Float(_) => {
                format!("::core::primitive::{}", self.cx.show(ty))
            }
            Head::Var(Var::Int) => "::core::primitive::i32".into(),
            Head::Var(Var::Float) => "::core::primitive::f64".into(),
            Head::Tuple => format!("({})", parts()?),
            Head::Slice => format!("[{}]", part(0)?),
            Head::Array => format!("[{}; {}]", part(0)?, self.constant(args[1], "usize")?),
            Head::Ref(true) => format!("&mut {}", part(0)?),
            Head::Ref(false) => format!("&{}", part(0)?),
            Head::Opaque(_) => self.parameter(ty)?,
            Head::Adt(def) if defs.in_library(def) => match &*defs[def].name {
                "Half" => format!("::isowave::__private::half::{}", self.cx.show(ty)),
                "Option" => format!("::core::option::Option<{}>", parts()?),
                "Result" => format!("::core::result::Result<{}>", parts()?),
                "Ordering" => "::core::cmp::Ordering".into(),
                name if name.starts_with("Range") => format!("::core::ops::{name}<{}>", parts()?),
                _ => return None,
            },
            Head::Adt(def) => {
                let item = self.cx.item_of(ty)?;
                let is_bounded = !defs[def].decl().generics.bounds.is_empty();
                let unnamed = if is_bounded { Unnamed::Fails } else { unnamed };
                let arguments = self.arguments(def, &args, unnamed, depth)?;
                format!("Item[{} {arguments}]", item.0)
            }
            _ => return None,
        })
    }

    fn parameter(&self, ty: Ty) -> Option<String> {
        let ty = self.cx.types.shallow(ty);
        let index = self.parameters.iter().position(|&param| param == ty)?;
        self.names[index].clone()
    }

    fn constant(&self, value: Ty, primitive: &str) -> Option<String> {
        let Head::Const(bits) = self.cx.types.head(value) else {
            return None;
        };
        match primitive {
            _ if self.parameters.contains(&self.cx.types.shallow(value)) => self.parameter(value),
            "bool" => Some((bits != 0).to_string()),
            "char" => Some(format!("{:?}", char::from_u32(bits as u32)?)),
            _ => Some(format!(
                "{{ {bits}u128 as ::core::primitive::{primitive} }}"
            )),
        }
    }

    /// The arguments of a type or trait as one type: a tuple with a marker for each.
    fn arguments(&self, def: DefId, args: &[Ty], unnamed: Unnamed, depth: u32) -> Option<String> {
        let params = self.cx.defs[def].decl().generics.params.iter();
        let markers = params.zip(args).map(|(param, &arg)| {
            Some(match &param.const_type {
                None => {
                    let ty = self.spell(arg, unnamed, depth)?;
                    format!("::core::marker::PhantomData<{ty}>,")
                }
                Some(Type::Path(path)) => {
                    let primitive = path.as_name().filter(|name| Ty::named(name).is_some())?;
                    let value = self.constant(arg, primitive)?;
                    format!("::isowave::__private::constant::{primitive}<{value}>,")
                }
                Some(_) => return None,
            })
        });
        Some(format!("({})", markers.collect::<Option<String>>()?))
    }
}
