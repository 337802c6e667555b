//! Infers blocks, branches and loops.

use std::rc::Rc;

use super::{Breakable, Expect, Infer, Merge};
use crate::compiler::{Result, ill_typed, refuse};
use crate::defs::DefKind;
use crate::syntax::{self, Block, Expr, ExprKind, Let, Type};
use crate::tree::{Arm, Kind, Loop, LoopHead, Node, PatternKind, Stmt, Target};
use crate::types::{Head, Ty};
use isowave_ir::lean::*;

impl<'e> Infer<'_, '_, 'e> {
    pub(super) fn block(&mut self, block: &'e Block, expect: Expect) -> Result<(Kind, Ty)> {
        let Some(label) = &block.label else {
            return self.statements(block, |this, tail| this.expr(tail, expect));
        };
        let diverges = self.diverges;
        let merge = self.merge(expect)?;
        let target = self.open(Some(label), false, merge);
        let (kind, ty) = self.statements(block, |this, tail| this.arrive(target, tail))?;
        let mut merge = self.close();
        if block.tail.is_none() && self.head(ty) != Head::Never {
            merge.reached = true;
            self.cx.equate(merge.ty, Ty::UNIT)?;
        }
        self.diverges = diverges;
        Ok((
            Kind::Labelled(Box::new(self.node(kind, ty))),
            merge.result(),
        ))
    }

    fn statements(
        &mut self,
        block: &'e Block,
        tail: impl FnOnce(&mut Self, &'e Expr) -> Result<Node>,
    ) -> Result<(Kind, Ty)> {
        let (names, scope) = (self.names.top(), self.env.scope);
        let diverged = std::mem::take(&mut self.diverges);
        if let Some(inner) = block.scope {
            self.env.scope = inner;
            let defs = self.cx.defs;
            let items = defs[inner].children.iter().map(|&id| &defs[id]);
            let values = items.such_that(|item| matches!(item.kind, DefKind::Fn | DefKind::Const));
            for item in values {
                self.names.push(&item.name, None);
            }
        }
        let mut stmts = Vec::new();
        for stmt in &block.stmts {
            stmts.push(match stmt {
                syntax::Stmt::Expr(expr) => Stmt::Expr(self.expr(expr, Expect::Nothing)?),
                syntax::Stmt::Let(local) => self.placed(local.pat.pos, |this| this.local(local))?,
            });
        }
        let tail = block
            .tail
            .as_ref()
            .map(|expr| tail(self, expr))
            .transpose()?;
        let ty = match &tail {
            Some(tail) => tail.ty,
            None if self.diverges => Ty::NEVER,
            None => Ty::UNIT,
        };
        self.diverges |= diverged;
        self.names.truncate(names);
        self.env.scope = scope;
        Ok((Kind::Block(stmts, tail.map(Box::new)), ty))
    }

    fn local(&mut self, local: &'e Let) -> Result<Stmt> {
        let mut ty = self.cx.lower(&local.ty, &self.env)?;
        let Some(init) = &local.init else {
            let pattern = self.pattern(&local.pat, ty)?;
            if local.shared && !matches!(pattern.kind, PatternKind::Bind { .. }) {
                return refuse("write `#[shared] let mut name: Type;`");
            }
            let mut locals = Vec::new();
            pattern.locals(&mut locals);
            for id in &locals {
                self.cx.locals[id.0].mutable = true;
                self.cx.locals[id.0].shared = local.shared;
            }
            return Ok(Stmt::Declare(locals, self.pos));
        };
        if local.shared {
            return refuse(
                "a `#[shared]` variable cannot have an initial value: declare it, let the threads \
                 fill it, and call `sync_shared()`",
            );
        }
        let mut value = self.expr(init, Expect::Type(ty))?;
        if matches!(local.ty, Type::Infer) && self.head(value.ty) != Head::Never {
            ty = value.ty;
        } else {
            value = self.coerce(value, ty)?;
        }
        let diverges = self.diverges;
        let otherwise = local
            .otherwise
            .as_ref()
            .map(|e| self.plain(e))
            .transpose()?;
        self.diverges = diverges;
        Ok(Stmt::Let(self.pattern(&local.pat, ty)?, value, otherwise))
    }

    /// A condition, which may bind names with `let`.
    fn condition(&mut self, test: &'e Expr) -> Result<Node> {
        let kind = match &test.kind {
            ExprKind::Let(pat, value) => {
                let value = self.plain(value)?;
                Kind::Let(Box::new(self.pattern(pat, value.ty)?), value)
            }
            ExprKind::And(left, right) => {
                let left = self.condition(left)?;
                let diverges = self.diverges;
                let right = self.condition(right)?;
                self.diverges = diverges;
                Kind::And(Box::new(left), Box::new(right))
            }
            _ => return self.coerced(test, Ty::BOOL),
        };
        self.placed(test.pos, |this| Ok(this.node(kind, Ty::BOOL)))
    }

    pub(super) fn if_else(
        &mut self,
        test: &'e Expr,
        then: &'e Expr,
        otherwise: Option<&'e Expr>,
        expect: Expect,
    ) -> Result<(Kind, Ty)> {
        let names = self.names.top();
        let test = Box::new(self.condition(test)?);
        let diverges = self.diverges;
        let mut merge = match otherwise {
            Some(_) => self.merge(expect)?,
            None => Merge::unit(),
        };
        let then = self.open_branch(then, &mut merge)?;
        self.names.truncate(names);
        let then_diverges = std::mem::replace(&mut self.diverges, diverges);
        let otherwise = otherwise
            .map(|e| self.open_branch(e, &mut merge))
            .transpose()?;
        self.diverges &= then_diverges;
        let then = Box::new(self.widen(then, &merge)?);
        Ok((
            Kind::If(test, then, otherwise.map(Box::new)),
            merge.result(),
        ))
    }

    pub(super) fn match_arms(
        &mut self,
        scrutinee: &'e Expr,
        arms: &'e [syntax::Arm],
        expect: Expect,
    ) -> Result<(Kind, Ty)> {
        let scrutinee = self.plain(scrutinee)?;
        let (names, diverges) = (self.names.top(), self.diverges);
        // Every pattern is checked before any body, as each can tell the scrutinee's type.
        let mut patterns = Vec::new();
        for arm in arms {
            let pattern = self.pattern(&arm.pat, scrutinee.ty)?;
            patterns.push((pattern, self.names.since(names).to_vec()));
            self.names.truncate(names);
        }
        let mut merge = self.merge(expect)?;
        let (mut nodes, mut all_diverge) = (Vec::new(), true);
        for (arm, (pattern, bound)) in arms.iter().beside(patterns) {
            for &(name, local) in &bound {
                self.names.push(name, local);
            }
            let guard = arm.guard.as_ref().map(|g| self.condition(g)).transpose()?;
            self.diverges = false;
            let body = self.open_branch(&arm.body, &mut merge)?;
            all_diverge &= self.diverges;
            self.names.truncate(names);
            nodes.push(Arm {
                pattern,
                guard,
                body,
            });
        }
        self.diverges = diverges || all_diverge;
        let nodes = nodes.into_iter().try_map_vec(|arm| {
            let body = self.widen(arm.body, &merge)?;
            Result::Ok(Arm { body, ..arm })
        })?;
        Ok((Kind::Match(scrutinee, nodes), merge.result()))
    }

    fn open(&mut self, label: Option<&'e str>, is_loop: bool, merge: Merge) -> Target {
        self.frame.targets.push(Breakable {
            label,
            is_loop,
            has_continue: false,
            merge,
        });
        self.frame.targets.len() - 1
    }

    fn close(&mut self) -> Merge {
        self.frame.targets.pop().map_or(Merge::unit(), |t| t.merge)
    }

    /// Infers a value that ends up as that of `target`.
    fn arrive(&mut self, target: Target, value: &'e Expr) -> Result<Node> {
        let mut merge = Merge {
            reached: false,
            ..self.frame.targets[target].merge
        };
        let node = self.branch(value, &mut merge)?;
        merge.reached |= self.frame.targets[target].merge.reached;
        self.frame.targets[target].merge = merge;
        Ok(node)
    }

    pub(super) fn any_loop(&mut self, any: &'e syntax::Loop, expect: Expect) -> Result<(Kind, Ty)> {
        let (names, mut diverges) = (self.names.top(), self.diverges);
        let label = any.label.as_deref();
        let head = match &any.head {
            syntax::LoopHead::Forever => {
                let merge = self.merge(expect)?;
                self.open(label, true, merge);
                LoopHead::Forever
            }
            syntax::LoopHead::While(test) => {
                self.open(label, true, Merge::unit());
                LoopHead::While(self.condition(test)?)
            }
            syntax::LoopHead::For(pat, source) => {
                let source = self.expr(source, Expect::Nothing)?;
                diverges = self.diverges;
                let item = match self.cx.settle(source.ty)? {
                    Head::Adt(def) if self.cx.defs.is_lang(def, "Range") => {
                        self.cx.types.inner(source.ty)
                    }
                    _ => self.cx.project("IntoIterator", &[source.ty], "Item")?,
                };
                self.open(label, true, Merge::unit());
                LoopHead::For(self.pattern(pat, item)?, source)
            }
        };
        let body = self.coerced(&any.body, Ty::UNIT)?;
        self.names.truncate(names);
        self.diverges = diverges;
        let kind = Kind::Loop(Rc::new(Loop {
            unroll: any.unroll,
            has_continue: self.frame.targets.last().is_some_and(|t| t.has_continue),
            head,
            body,
        }));
        Ok((kind, self.close().result()))
    }

    fn target(&self, label: Option<&str>) -> Result<Target> {
        let named = |t: &Breakable| label.map_or(t.is_loop, |_| t.label == label);
        match self.frame.targets.iter().rposition(named) {
            Some(target) => Ok(target),
            None => ill_typed("there is no such loop around this"),
        }
    }

    pub(super) fn break_out(
        &mut self,
        label: Option<&str>,
        value: Option<&'e Expr>,
    ) -> Result<(Kind, Ty)> {
        let target = self.target(label)?;
        let value = value.map(|value| self.arrive(target, value)).transpose()?;
        if value.is_none() {
            let merge = &mut self.frame.targets[target].merge;
            merge.reached = true;
            self.cx.equate(merge.ty, Ty::UNIT)?;
        }
        Ok((Kind::Break(target, value.map(Box::new)), Ty::NEVER))
    }

    pub(super) fn continue_loop(&mut self, label: Option<&str>) -> Result<(Kind, Ty)> {
        let target = self.target(label)?;
        if !self.frame.targets[target].is_loop {
            return ill_typed("`continue` needs a loop");
        }
        self.frame.targets[target].has_continue = true;
        Ok((Kind::Continue(target), Ty::NEVER))
    }

    pub(super) fn return_value(&mut self, value: Option<&'e Expr>) -> Result<(Kind, Ty)> {
        self.frame.has_return = true;
        let ret = self.frame.ret;
        let value = value.map(|value| self.coerced(value, ret)).transpose()?;
        if value.is_none() {
            self.cx.equate(ret, Ty::UNIT)?;
        }
        Ok((Kind::Return(value.map(Box::new)), Ty::NEVER))
    }
}

impl Merge {
    fn unit() -> Self {
        Self {
            ty: Ty::UNIT,
            reached: true,
        }
    }
}
