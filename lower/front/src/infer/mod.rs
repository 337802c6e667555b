//! Infers the types in one instance of a body, and gives its [`Body`].
//!
//! It follows rustc closely, since a literal's type or a method's choice changes the result: the
//! same order of checking, the same expectations, and the same defaults at the end.

mod call;
mod coerce;
mod control;
mod expr;
mod pattern;

use std::rc::Rc;

use crate::compiler::{At, Compiler, Instance, Result, ill_typed, refuse};
use crate::syntax::{DeclKind, Expr, Pat, Pos};
use crate::tree::{Body, Kind, LocalId, Node};
use crate::types::{Env, Head, Ty};
use isowave_ir::lean::*;

/// What the context of an expression says of its type.
#[derive(Clone, Copy)]
enum Expect {
    Nothing,
    Type(Ty),
    /// It is about to be cast to this, which decides only a bare literal.
    Cast(Ty),
}

/// Where the values of several branches meet.
struct Merge {
    ty: Ty,
    reached: bool,
}

struct Breakable<'e> {
    label: Option<&'e str>,
    is_loop: bool,
    has_continue: bool,
    merge: Merge,
}

/// The function or closure being inferred.
struct Frame<'e> {
    ret: Ty,
    has_return: bool,
    targets: Vec<Breakable<'e>>,
    /// Locals before this one are captured when used.
    first_local: LocalId,
    captures: Vec<LocalId>,
}

struct Infer<'c, 'a: 'e, 'e> {
    cx: &'c mut Compiler<'a>,
    env: Env,
    /// An item in a block hides outer locals with a `None`.
    names: Scopes<&'e str, Option<LocalId>>,
    frame: Frame<'e>,
    outer_frames: Vec<Frame<'e>>,
    /// Control cannot reach the present point.
    diverges: bool,
    /// The place of the expression being inferred.
    pos: Pos,
}

impl Compiler<'_> {
    /// The body of a function or constant. `instance` is concrete, and not a use through a trait.
    pub fn body(&mut self, instance: &Instance) -> Result<Rc<Body>> {
        match self.bodies.get(instance) {
            Some(Some(body)) => return Ok(body.clone()),
            Some(None) => return self.recursion(instance),
            None => {}
        }
        if instance.args.iter().any(|&ty| self.types.has_vars(ty)) {
            let name = &self.defs[instance.def].name;
            return ill_typed(format!(
                "cannot infer the generic arguments of `{name}`: write them"
            ));
        }
        self.bodies.insert(instance.clone(), None);
        let body = self.isolated(|this| this.infer_item(instance)).map(Rc::new);
        match &body {
            Ok(body) => self.bodies.insert(instance.clone(), Some(body.clone())),
            Err(_) => self.bodies.remove(instance),
        };
        body
    }

    pub fn recursion<T>(&self, instance: &Instance) -> Result<T> {
        refuse(format!(
            "`{}` depends on itself, and a kernel cannot recurse: write a loop, with an array as \
             its stack if it needs one",
            self.defs[instance.def].name
        ))
    }

    pub fn infer_item(&mut self, instance: &Instance) -> Result<Body> {
        let def = instance.def;
        let mut env = Env::new(def, instance.args.clone());
        if self.defs[def].item.is_some() && !env.args.is_empty() {
            let hidden = instance.args.iter().map(|&arg| self.types.opaque(arg));
            env.args = hidden.collect_few();
            for bound in self.bounds_of(def, &env.args)? {
                self.assume(bound)?;
            }
            // In ill-typed code an assumption can be false, and would mix up types if trusted.
            let stated = self
                .session
                .assumptions
                .iter()
                .such_that(|a| a.output.is_some());
            self.session.revealing.push_all(stated.cloned());
            self.solve()?;
        }
        let (params, ret, value) = match &self.decl(def)?.kind {
            DeclKind::Fn(function) => (
                &function.params[..],
                &function.ret,
                function.body.as_deref(),
            ),
            DeclKind::Const(ty, value) => (&[][..], ty, value.as_deref()),
            _ => return ill_typed("expected a function or a constant"),
        };
        let Some(value) = value else {
            return ill_typed(format!("this impl lacks `{}`", self.defs[def].name));
        };
        let mut typed = Vec::new();
        for param in params {
            typed.push((&param.pat, self.lower(&param.ty, &env).at(param.pat.pos)?));
        }
        let defining = Env {
            defining: true,
            ..env.clone()
        };
        let ret = self.lower(ret, &defining).at(value.pos)?;
        self.infer_root(env, &typed, ret, value)
    }

    /// Infers a body in the present session, and ends the session's work.
    pub fn infer_root(
        &mut self,
        env: Env,
        params: &[(&Pat, Ty)],
        ret: Ty,
        value: &Expr,
    ) -> Result<Body> {
        let mut infer = Infer {
            frame: Frame::new(ret, LocalId(self.locals.len())),
            cx: self,
            env,
            names: Scopes::default(),
            outer_frames: Vec::new(),
            diverges: false,
            pos: value.pos,
        };
        let body = infer.body(params, value)?;
        self.session.is_read = true;
        self.finish().at(value.pos)?;
        Ok(body)
    }

    fn finish(&mut self) -> Result<()> {
        self.solve()?;
        for &(var, default) in &std::mem::take(&mut self.session.defaults) {
            match self.types.head(var) {
                Head::Var(crate::types::Var::Any) => self.equate(var, default)?,
                Head::Var(_) if default != Ty::UNIT => self.equate(var, default)?,
                _ => {}
            }
        }
        self.solve()?;
        // Only now does a cast decide a type that is still open on either side.
        for &(from, to) in &std::mem::take(&mut self.session.casts) {
            if self.types.head(from).is_unknown() || self.types.head(to).is_unknown() {
                self.equate(to, from)?;
            }
        }
        loop {
            self.solve()?;
            self.reveal_projections()?;
            self.solve()?;
            let mut hidden = std::mem::take(&mut self.session.hidden);
            let known = |call: &Instance| !call.args.iter().any(|&ty| self.types.has_vars(ty));
            let Some(index) = hidden.iter().position(|(call, _)| known(call)) else {
                return self.reveal_projections();
            };
            let (mut call, seen) = hidden.remove(index);
            self.session.hidden = hidden;
            call.args = self.types.concrete_list(&call.args);
            if let Some(callee) = self.select(&call)? {
                let real = self.body(&callee)?.ret;
                let (seen, real) = (self.types.revealed(seen), self.types.concrete(real));
                self.equate(seen, real)?;
            }
        }
    }
}

impl Frame<'_> {
    fn new(ret: Ty, first_local: LocalId) -> Self {
        Self {
            ret,
            has_return: false,
            targets: Vec::new(),
            first_local,
            captures: Vec::new(),
        }
    }
}

impl<'e> Infer<'_, '_, 'e> {
    fn body(&mut self, params: &[(&'e Pat, Ty)], value: &'e Expr) -> Result<Body> {
        let params = params
            .iter()
            .try_map_vec(|&(pat, ty)| self.pattern(pat, ty))?;
        let value = self.coerced(value, self.frame.ret)?;
        Ok(Body {
            params,
            ret: self.frame.ret,
            value,
            has_return: self.frame.has_return,
        })
    }

    fn node(&self, kind: Kind, ty: Ty) -> Node {
        Node {
            kind,
            ty,
            pos: self.pos,
        }
    }

    fn head(&self, ty: Ty) -> Head {
        self.cx.types.head(ty)
    }

    /// Runs `work` with `pos` as the place of its nodes, goals and problems.
    fn placed<T>(&mut self, pos: Pos, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = std::mem::replace(&mut self.pos, pos);
        self.cx.session.pos = pos.0;
        let result = self.cx.enter().and_then(|()| work(self)).at(pos);
        self.cx.leave();
        self.pos = outer;
        self.cx.session.pos = outer.0;
        result
    }

    fn local_named(&mut self, name: &str) -> Option<LocalId> {
        let local = (*self.names.newest(name)?.1)?;
        for frame in self.outer_frames.iter_mut().followed_by([&mut self.frame]) {
            if local < frame.first_local && !frame.captures.contains(&local) {
                frame.captures.push(local);
            }
        }
        Some(local)
    }

    /// The expected type, if something is known of it.
    fn expected(&mut self, expect: Expect) -> Result<Option<(Ty, Head)>> {
        let Expect::Type(ty) = expect else {
            return Ok(None);
        };
        let head = self.cx.settle(ty)?;
        Ok((!head.is_unknown()).then_some((ty, head)))
    }
}
