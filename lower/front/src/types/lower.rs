//! Gives written types their meaning, with the arguments of the generic parameters put in.
//!
//! An associated type becomes a variable and a pending goal that will bind it.

use super::{Head, List, Ty, Value};
use crate::compiler::{At, Compiler, Instance, Result, ill_typed, refuse};
use crate::defs::{DefId, DefKind};
use crate::resolve::{Namespace, Res};
use crate::syntax::{Adt, Decl, DeclKind, Expr, ExprKind, Function, Path, Segment, Type};
use isowave_ir::lean::*;

/// Where a type or expression is written.
#[derive(Clone)]
pub struct Env {
    /// The definition whose generic parameters are in scope.
    pub owner: DefId,
    pub scope: DefId,
    pub args: List,
    /// This is the body that decides what its `impl Trait` result is.
    pub defining: bool,
}

impl Env {
    pub fn new(owner: DefId, args: List) -> Self {
        Self {
            owner,
            scope: owner,
            args,
            defining: false,
        }
    }
}

impl<'a> Compiler<'a> {
    pub fn decl(&self, def: DefId) -> Result<&'a Decl> {
        let decl = self.defs[def].decl();
        match &decl.kind {
            DeclKind::Refused(message) => refuse(message),
            _ => Ok(decl),
        }
    }

    pub fn adt(&self, def: DefId) -> Result<&'a Adt> {
        match &self.decl(def)?.kind {
            DeclKind::Adt(adt) if adt.packed => refuse(format!(
                "a kernel cannot use the packed type `{}`: remove `packed`, or hold its bytes in \
                 an array",
                self.defs[def].name
            )),
            DeclKind::Adt(adt) => Ok(adt),
            _ => ill_typed(format!("`{}` is not a struct", self.defs[def].name)),
        }
    }

    pub fn function(&self, def: DefId) -> Result<&'a Function> {
        match &self.decl(def)?.kind {
            DeclKind::Fn(function) => Ok(function),
            _ => ill_typed(format!("`{}` is not a function", self.defs[def].name)),
        }
    }

    /// How many arguments come before those of `def`'s own parameters.
    pub fn inherited(&self, def: DefId) -> usize {
        match self.defs.container(def) {
            Some(container) => self.arity(container),
            None => usize::from(self.defs[def].kind == DefKind::Trait),
        }
    }

    pub fn arity(&self, def: DefId) -> usize {
        self.inherited(def) + self.defs[def].decl().generics.params.len()
    }

    /// The generic parameter `name`, with its type if it is a constant.
    pub fn generic_param(&self, env: &Env, name: &str) -> Option<(Ty, Option<&'a Type>)> {
        let owners = [Some(env.owner), self.defs.container(env.owner)];
        owners.each().flat().find_map(|owner| {
            let params = &self.defs[owner].decl().generics.params;
            let index = params.iter().position(|param| param.name == name)?;
            let arg = *env.args.get(self.inherited(owner) + index)?;
            Some((arg, params[index].const_type.as_ref()))
        })
    }

    pub fn self_type(&mut self, env: &Env) -> Result<Ty> {
        let owner = self.defs.container(env.owner).unwrap_or(env.owner);
        match (self.defs[owner].kind, &self.decl(owner)?.kind) {
            (DefKind::Trait, _) => Ok(env.args[0]),
            (_, DeclKind::Adt(_)) => Ok(self.types.make(Head::Adt(owner), &env.args)),
            (_, DeclKind::Impl(_, ty)) => {
                self.deeper(|this| this.lower(ty, &Env::new(owner, env.args.clone())))
            }
            _ => ill_typed("`Self` means nothing here"),
        }
    }

    pub fn lower(&mut self, ty: &Type, env: &Env) -> Result<Ty> {
        let (head, args) = match ty {
            Type::Path(path) => {
                return self
                    .lower_path(path, path.segments.len(), env, false)
                    .at(path.pos);
            }
            Type::Ref(mutable, to) => (Head::Ref(*mutable), Few::One([self.lower(to, env)?])),
            Type::Slice(element) => (Head::Slice, Few::One([self.lower(element, env)?])),
            Type::Array(element, length) => {
                let element = self.lower(element, env)?;
                let length = self.lower_const(length, Ty::USIZE, env)?;
                (Head::Array, Few::Two([element, length]))
            }
            Type::Tuple(fields) => {
                let fields = fields.iter().map(|field| self.lower(field, env));
                (Head::Tuple, fields.try_collect_vec()?.into())
            }
            Type::Never => return Ok(Ty::NEVER),
            Type::Infer => return Ok(self.types.fresh()),
            Type::Impl(bounds) => return self.lower_impl_trait(bounds, env),
            Type::Const(value) => return ill_typed("expected a type, not a value").at(value.pos),
            Type::Refused(message, pos) => return refuse(*message).at(*pos),
        };
        Ok(self.types.make(head, &args))
    }

    fn lower_impl_trait(&mut self, bounds: &[Path], env: &Env) -> Result<Ty> {
        let real = self.types.fresh();
        let ty = if env.defining {
            real
        } else {
            self.types.opaque(real)
        };
        for bound in bounds {
            for goal in self.lower_bound(ty, bound, env)? {
                if env.defining {
                    self.require(goal);
                } else {
                    self.assume(goal)?;
                }
            }
        }
        Ok(ty)
    }

    /// An array length or const argument.
    pub fn lower_const(&mut self, arg: &Type, ty: Ty, env: &Env) -> Result<Ty> {
        let path = match arg {
            Type::Infer => return Ok(self.types.fresh()),
            Type::Path(path) => Some(path),
            Type::Const(expr) => lone_path(expr),
            _ => None,
        };
        if let Some((param, _)) = path.and_then(|path| self.generic_param(env, path.as_name()?)) {
            return Ok(param);
        }
        let value = match arg {
            Type::Const(expr) => self.evaluate_integer(expr, ty, env)?,
            Type::Path(path) => self
                .isolated(|this| match this.value_path(path, env)? {
                    Value::Const(constant) => this.scalar_constant(&constant, ty),
                    _ => ill_typed("expected a constant"),
                })
                .at(path.pos)?,
            _ => return ill_typed("expected a constant, not a type"),
        };
        Ok(self.types.constant(value))
    }

    /// The type that the first `len` segments name. In an expression, absent arguments are
    /// inferred; elsewhere they take their defaults.
    pub fn lower_path(&mut self, path: &Path, len: usize, env: &Env, infer: bool) -> Result<Ty> {
        let segments = &path.segments[..len];
        let (mut ty, used) = match (&path.qualifier, segments) {
            (Some(qualifier), _) => {
                let ty = self.lower(&qualifier.0, env)?;
                match (&qualifier.1, segments.first()) {
                    (Some(of_trait), Some(member)) => {
                        let goal = self.lower_trait(ty, of_trait, env, false)?;
                        let Some(projected) = self.project_named(&goal, &member.name)? else {
                            return self.no_such_type(ty, &member.name);
                        };
                        (projected, 1)
                    }
                    _ => (ty, 0),
                }
            }
            (None, [first, ..]) if first.name == "Self" => (self.self_type(env)?, 1),
            (None, [first, ..])
                if !path.in_library
                    && let Some((param, _)) = self.generic_param(env, &first.name) =>
            {
                (param, 1)
            }
            _ => self.lower_named(path, len, env, infer)?,
        };
        for (index, member) in segments.iter().enumerate().skip(used) {
            let subject = (index == 1).then(|| &*segments[0].name);
            ty = self.deeper(|this| this.associated_type(ty, subject, member, env))?;
        }
        Ok(ty)
    }

    fn lower_named(
        &mut self,
        path: &Path,
        len: usize,
        env: &Env,
        infer: bool,
    ) -> Result<(Ty, usize)> {
        let Some((res, left)) = self.defs.resolve(env.scope, path, Namespace::Type) else {
            return self.unknown_path(path);
        };
        let used = path
            .segments
            .len()
            .saturating_sub(left)
            .clamp(1, len.max(1));
        let def = match res {
            Res::Primitive(ty) => return Ok((ty, used)),
            Res::Def(def) => def,
            Res::Variant(..) => return ill_typed("expected a type, not a variant"),
        };
        let segment = &path.segments[used - 1];
        let ty = match &self.decl(def)?.kind {
            DeclKind::Adt(_) => {
                let args = self.arguments(def, &[], segment, env, infer)?;
                self.types.make(Head::Adt(def), &args)
            }
            DeclKind::Alias(Some(aliased), _) => {
                let args = self.arguments(def, &[], segment, env, infer)?;
                self.deeper(|this| this.lower(aliased, &Env::new(def, args)))?
            }
            _ => return ill_typed(format!("`{}` is not a type", segment.name)),
        };
        Ok((ty, used))
    }

    /// `inherited`, and then the arguments for `def`'s own parameters, as `segment` writes them.
    pub fn arguments(
        &mut self,
        def: DefId,
        inherited: &[Ty],
        segment: &Segment,
        env: &Env,
        infer: bool,
    ) -> Result<List> {
        let params = &self.decl(def)?.generics.params;
        if segment.args.len() > params.len() {
            let name = &self.defs[def].name;
            return ill_typed(format!("`{name}` is given too many generic arguments"));
        }
        let infer = infer && (segment.args.is_empty() || self.defs[def].kind == DefKind::Fn);
        let mut args = Few::from(inherited);
        for (index, param) in params.iter().enumerate() {
            let own = |args: &[Ty]| Env::new(def, args.into());
            let (arg, env) = match (segment.args.get(index), &param.default) {
                (Some(written), _) => (written, env.clone()),
                (None, Some(default)) if !infer => (default, own(&args)),
                _ => {
                    args.push(self.types.fresh());
                    continue;
                }
            };
            let arg = self.deeper(|this| match &param.const_type {
                Some(ty) => {
                    let ty = this.lower(ty, &own(&args))?;
                    this.lower_const(arg, ty, &env)
                }
                None => this.lower(arg, &env),
            })?;
            args.push(arg);
        }
        Ok(args)
    }

    pub fn fresh_args(&mut self, def: DefId) -> List {
        (0..self.arity(def)).map_few(|_| self.types.fresh())
    }

    /// The type of one field of a tuple or struct.
    pub fn field_type(&mut self, ty: Ty, index: usize) -> Result<Ty> {
        let args = self.types.args(ty);
        match self.types.head(ty) {
            Head::Adt(def) => self.lower(
                &self.adt(def)?.variants[0].fields[index].1,
                &Env::new(def, args),
            ),
            _ => Ok(args[index]),
        }
    }

    pub fn field_types(&mut self, adt: Ty, variant: usize) -> Result<Vec<Ty>> {
        let Head::Adt(def) = self.types.head(adt) else {
            return Ok(self.types.args(adt).to_vec());
        };
        let env = Env::new(def, self.types.args(adt));
        let fields = self.adt(def)?.variants[variant].fields.iter();
        fields.try_map_vec(|(_, ty)| self.lower(ty, &env))
    }

    /// The parameter and result types of a function, constructor or closure.
    pub fn signature(&mut self, callee: Ty) -> Result<Option<(Vec<Ty>, Ty)>> {
        let args = self.types.args(callee);
        Ok(Some(match self.types.head(callee) {
            Head::Function(def) => {
                let (function, env) = (self.function(def)?, Env::new(def, args.clone()));
                let params = function
                    .params
                    .iter()
                    .try_map_vec(|p| self.lower(&p.ty, &env))?;
                let ret = self.lower(&function.ret, &env)?;
                if hides_type(&function.ret) {
                    self.session.hidden.push((Instance { def, args }, ret));
                }
                (params, ret)
            }
            Head::Constructor(def, variant) => {
                let adt = self.types.make(Head::Adt(def), &args);
                (self.field_types(adt, variant)?, adt)
            }
            Head::Closure(id) => {
                let closure = &self.closures[id];
                let (params, ret) = (closure.params.clone(), closure.ret);
                if closure.session == self.session.id {
                    (params, ret)
                } else {
                    let params = params.iter().map_vec(|&ty| self.types.revealed(ty));
                    (params, self.types.revealed(ret))
                }
            }
            _ => return Ok(None),
        }))
    }

    pub fn unknown_path<T>(&self, path: &Path) -> Result<T> {
        let names = path.names();
        let text = names.join("::");
        let heap = ["Vec", "Box", "String", "Rc", "Arc", "HashMap", "VecDeque"];
        if names.iter().any(|name| heap.contains(name)) {
            refuse(format!(
                "a kernel has no heap, so it cannot use `{text}`: use an array, or take a slice"
            ))
        } else if crate::builtin(&names).is_some() {
            refuse(format!(
                "a kernel cannot use `{text}`: write a `#[device]` item that does its work"
            ))
        } else {
            ill_typed(format!(
                "cannot find `{text}`: a kernel can name only locals, `#[device]` items, and the \
                 parts of `core` that docs/library.md lists"
            ))
        }
    }
}

/// The path that `expr` consists of, braces aside.
fn lone_path(expr: &Expr) -> Option<&Path> {
    match &expr.kind {
        ExprKind::Path(path) => Some(path),
        ExprKind::Block(block) if block.stmts.is_empty() => lone_path(block.tail.as_ref()?),
        _ => None,
    }
}

fn hides_type(ty: &Type) -> bool {
    match ty {
        Type::Impl(_) => true,
        Type::Ref(_, inner) | Type::Slice(inner) | Type::Array(inner, _) => hides_type(inner),
        Type::Tuple(fields) => fields.iter().any(hides_type),
        Type::Path(path) => path.segments.iter().flat_each(|s| &s.args).any(hides_type),
        _ => false,
    }
}
