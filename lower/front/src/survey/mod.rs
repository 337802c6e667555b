//! Lists what the calls in one item take on trust, so that rustc can be asked where that item stands.
//!
//! rustc tries a method call on one receiver after another (`T`, `&T`, `&mut T`, then the same for
//! `*T`), with every trait that is in scope. We know neither the host's traits nor the imports, so
//! one of those could take a call that we give to a later receiver, or to another trait.
//!
//! Each body is inferred once, with its generic parameters standing for themselves.

mod spell;

use crate::api::{ItemId, Location, Program};
use crate::compiler::{Compiler, Instance};
use crate::defs::{DefId, DefKind, Defs};
use crate::resolve::{Namespace, Res};
use crate::syntax::{DeclKind, Pos};
use crate::types::{Env, Head, Ty};
use crate::worker;
use isowave_ir::lean::*;
use spell::{Speller, Unnamed};

/// One thing that must be so, for a member to be the one that rustc takes.
///
/// Types are Rust text. In it `Item[N (ARGUMENT…)]` is the type that is item `N` of the program,
/// `Other` is a type with no traits, `Iterating<T>` one with no trait but `Iterator`, and the
/// function's generic parameters have their own names.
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
    /// The member, of the inherent impl that is this item, is not too private.
    Reachable(ItemId),
}

/// A premise, and the call that relies on it.
pub struct Reliance {
    pub at: Location,
    /// The function whose generic parameters the premise may name.
    pub function: Option<String>,
    pub member: String,
    pub premise: Premise,
}

/// How a member was found.
pub struct Lookup {
    pub found: Instance,
    env: Env,
    pub pos: Pos,
    /// The receivers that were tried in vain.
    passed: Vec<Ty>,
    /// It may be private, or belong to a trait that the user has not imported.
    doubtful: bool,
}

/// The function for its generic parameters, the member, the call's place, and the premise.
type Found = (Option<DefId>, DefId, Pos, Premise);

/// What the calls in `items` rely on. A call is left out unless all its premises can be stated, and
/// so is a body that cannot be read to its end: a kernel must not make a [`Choice`](crate::Choice) there.
pub fn survey(program: &Program, items: &[ItemId]) -> Vec<Reliance> {
    let mut locations = Vec::new();
    let defs = Defs::new(program, &mut locations);
    let found = worker::run(|| {
        let mut compiler = Compiler::new(&defs);
        let mut found = Vec::new();
        for (id, def) in defs.user.iter() {
            if let (DefKind::Fn | DefKind::Const, Some(item)) = (def.kind, def.item)
                && items.contains(&item)
            {
                compiler.survey_body(id, item, &mut found);
            }
        }
        Ok(found)
    });
    let reliances = found.unwrap_or_default().into_iter();
    let reliances = reliances.map_some(|(function, member, pos, premise)| {
        Some(Reliance {
            at: locations[pos.0? as usize].clone(),
            function: function.map(|def| defs[def].name.to_string()),
            member: defs[member].name.to_string(),
            premise,
        })
    });
    reliances.collect_vec()
}

impl Compiler<'_> {
    /// Keeps a lookup in the user's code, unless nothing could change its result.
    pub fn note_lookup(
        &mut self,
        found: &Instance,
        mut passed: Vec<Ty>,
        doubtful: bool,
        env: &Env,
    ) {
        let (defs, types) = (self.defs, &self.types);
        let (Some(_), Some(container)) = (defs[env.owner].item, defs.container(found.def)) else {
            return;
        };
        // `core` indexes an array as the slice that we go on to.
        let indexes = defs.is_lang(container, "Index") || defs.is_lang(container, "IndexMut");
        passed.keep(|&ty| {
            let is_indexed = indexes && types.head(types.peel(ty)) == Head::Array;
            // No method takes these by value.
            !is_indexed && !matches!(types.head(ty), Head::Str | Head::Never)
        });
        let doubtful = doubtful && !self.is_brought_into(container, env.scope);
        if doubtful || !passed.is_empty() {
            self.lookups.push(Lookup {
                found: found.clone(),
                env: env.clone(),
                pos: Pos(self.session.pos),
                passed,
                doubtful,
            });
        }
    }

    fn survey_body(&mut self, def: DefId, item: ItemId, found: &mut Vec<Found>) {
        let defs = self.defs;
        let container = defs.container(def);
        // The bounds of an item inside a body may name what cannot be named outside.
        let is_outermost = defs.items[item.0] == Some(container.unwrap_or(def));
        let (mut names, mut args) = (Vec::new(), Vec::new());
        if container.is_some_and(|container| defs[container].kind == DefKind::Trait) {
            names.push(is_outermost.then(|| "Self".to_owned()));
            args.push(self.types.fresh());
        }
        for owner in container.into_iter().followed_by([def]) {
            for param in &defs[owner].decl().generics.params {
                let is_named = is_outermost && !param.name.contains('#');
                names.push(is_named.then(|| format!("r#{}", param.name)));
                args.push(match param.const_type {
                    Some(_) => self.types.constant(1),
                    None => self.types.fresh(),
                });
            }
        }
        let instance = Instance {
            def,
            args: args.into(),
        };
        let function = (is_outermost && !names.is_empty()).then_some(def);
        // Another body may have asked for the lengths in this one's signature.
        self.lengths = Map::default();
        _ = self.isolated(|this| {
            // The last steps can fail for want of other functions' bodies, but choose no member.
            _ = this.infer_item(&instance);
            let lookups = std::mem::take(&mut this.lookups);
            let trait_calls = std::mem::take(&mut this.trait_calls);
            if !this.session.is_read {
                return Ok(());
            }
            this.session.pending.clear();
            for lookup in lookups.iter().such_that(|lookup| lookup.env.owner == def) {
                for premise in this.premises(lookup, &names).unwrap_or_default() {
                    found.push((function, lookup.found.def, lookup.pos, premise));
                }
            }
            for &(ty, member, user, pos) in &trait_calls {
                if let Some(ty) = this.item_of(ty).filter(|_| user == def) {
                    found.push((None, member, pos, Premise::NotInherent(ty)));
                }
            }
            Ok(())
        });
    }

    fn premises(&mut self, lookup: &Lookup, names: &[Option<String>]) -> Option<Vec<Premise>> {
        let mut premises = Vec::new();
        for &ty in &lookup.passed {
            let iterator = self.iterator_behind(ty);
            let speller = Speller::new(self, &lookup.env.args, names, iterator);
            let receiver = speller.spell(ty, Unnamed::AsOther)?;
            premises.push(Premise::NoMethod { receiver });
        }
        if lookup.doubtful {
            premises.push(self.availability(lookup, names)?);
        }
        Some(premises)
    }

    /// The iterator that `ty` is or refers to, and its item.
    fn iterator_behind(&mut self, mut ty: Ty) -> Option<(Ty, Ty)> {
        while let Head::Ref(_) = self.types.head(ty) {
            ty = self.types.inner(ty);
        }
        let may_iterate = matches!(self.types.head(ty), Head::Adt(_) | Head::Opaque(_));
        if !may_iterate || !self.may_hold(self.defs.lang("Iterator"), &[ty]).ok()? {
            return None;
        }
        let item = self.project("Iterator", &[ty], "Item").ok()?;
        _ = self.solve();
        Some((self.types.shallow(ty), item))
    }

    /// That the member which was found can be used where it was looked for.
    fn availability(&self, lookup: &Lookup, names: &[Option<String>]) -> Option<Premise> {
        let (defs, Instance { def, args }) = (self.defs, &lookup.found);
        let container = defs.container(*def)?;
        let Some(item) = defs[container].item else {
            return Some(Premise::OperatorInScope);
        };
        if defs.items[item.0] != Some(container) {
            return None;
        }
        if defs[container].kind == DefKind::Impl {
            return Some(Premise::Reachable(item));
        }
        let speller = Speller::new(self, &lookup.env.args, names, None);
        Some(Premise::InScope {
            name: defs[container].name.to_string(),
            ty: speller.spell(args[0], Unnamed::Fails)?,
            arguments: speller.trait_arguments(container, &args[1..])?,
        })
    }

    /// Whether `scope` is in the trait or an impl of it, or in a block that imports it.
    fn is_brought_into(&self, of_trait: DefId, scope: DefId) -> bool {
        let defs = self.defs;
        std::iter::successors(Some(scope), |&id| defs[id].parent).any(|id| {
            let imports = defs[id].imports.iter().flat_each(|all| all.values());
            let imports = imports.flat().any(|import| {
                let path = import.path.iter().map_vec(String::as_str);
                defs.resolve_names(id, &path, Namespace::Type) == Some((Res::Def(of_trait), 0))
            });
            let implements = matches!(&defs[id].decl().kind, DeclKind::Impl(Some(path), _)
                if self.resolve_trait(path, id) == Some(of_trait));
            id == of_trait || imports || implements
        })
    }
}
