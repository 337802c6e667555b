//! Implicit conversions, and the meeting of branches.

use super::{Expect, Infer, Merge};
use crate::compiler::{At, Result};
use crate::syntax::Expr;
use crate::tree::{Kind, Node};
use crate::types::{Head, Opaques, Step, Ty};

impl<'e> Infer<'_, '_, 'e> {
    /// Infers `expr` where a `ty` is needed.
    pub(super) fn coerced(&mut self, expr: &'e Expr, ty: Ty) -> Result<Node> {
        let node = self.expr(expr, Expect::Type(ty))?;
        self.coerce(node, ty)
    }

    pub(super) fn coerce(&mut self, node: Node, to: Ty) -> Result<Node> {
        let node = self.try_coerce(node, to)?;
        if self.head(node.ty) != Head::Never {
            self.cx.equate(to, node.ty).at(node.pos)?;
        }
        Ok(node)
    }

    /// Converts `node` to `to` if it can be, and otherwise leaves it alone.
    pub(super) fn try_coerce(&mut self, node: Node, to: Ty) -> Result<Node> {
        if self.head(node.ty).is_unknown() {
            self.cx.solve()?;
        }
        match self.head(node.ty) {
            Head::Never => self.cx.session.defaults.push((to, Ty::UNIT)),
            Head::Ref(_) if let Head::Ref(mutable) = self.cx.settle(to)? => {
                return self.reborrow(node, mutable, to);
            }
            _ => _ = self.cx.types.unify(node.ty, to, Opaques::Revealed),
        }
        Ok(node)
    }

    fn reborrow(&mut self, node: Node, mutable: bool, to: Ty) -> Result<Node> {
        let wanted = self.cx.types.inner(to);
        self.cx.settle(wanted)?;
        let first = self.cx.types.inner(node.ty);
        self.cx.settle(first)?;
        let (mut steps, mut next) = (vec![Step::Deref(first)], Some(first));
        while let Some(ty) = next {
            if self.cx.types.unify(ty, wanted, Opaques::Distinct) {
                if steps.len() == 1 {
                    return Ok(if self.head(node.ty) == Head::Ref(mutable) {
                        node
                    } else {
                        self.adjust(node, &[steps[0], Step::Borrow(mutable, to)])
                    });
                }
                steps.push(Step::Borrow(mutable, to));
                return Ok(self.adjust(node, &steps));
            }
            next = self.cx.step(ty, &mut steps)?;
        }
        Ok(node)
    }

    pub(super) fn adjust(&mut self, node: Node, steps: &[Step]) -> Node {
        steps.iter().fold(node, |node, &step| {
            let pos = node.pos;
            let kind = match step {
                Step::Deref(_) => Kind::Deref(Box::new(node)),
                Step::Unsize(_) => Kind::Unsize(Box::new(node)),
                Step::Borrow(mutable, _) => Kind::Borrow(mutable, Box::new(node)),
            };
            let ty = step.ty();
            Node { kind, ty, pos }
        })
    }

    pub(super) fn merge(&mut self, expect: Expect) -> Result<Merge> {
        let ty = match self.expected(expect)? {
            Some((ty, head)) if !matches!(head, Head::Slice | Head::Str | Head::Never) => ty,
            _ => self.cx.types.fresh(),
        };
        Ok(Merge { ty, reached: false })
    }

    pub(super) fn branch(&mut self, expr: &'e Expr, merge: &mut Merge) -> Result<Node> {
        let node = self.expr(expr, Expect::Type(merge.ty))?;
        if self.head(node.ty) == Head::Never {
            return Ok(node);
        }
        self.meet(node, merge)
    }

    /// As [`branch`](Self::branch), where [`widen`](Self::widen) will revisit the earlier ones.
    pub(super) fn open_branch(&mut self, expr: &'e Expr, merge: &mut Merge) -> Result<Node> {
        let node = self.expr(expr, Expect::Type(merge.ty))?;
        self.cx.settle(node.ty)?;
        self.cx.settle(self.cx.types.peel(node.ty))?;
        let referent = |ty| self.head(self.cx.types.peel(ty));
        match (self.head(merge.ty), referent(merge.ty), referent(node.ty)) {
            (Head::Ref(_), Head::Array, Head::Slice) => merge.ty = node.ty,
            _ if self.head(node.ty) == Head::Never => return Ok(node),
            _ => {}
        }
        self.meet(node, merge)
    }

    /// A later branch can turn a reference to an array into one to a slice.
    pub(super) fn widen(&mut self, node: Node, merge: &Merge) -> Result<Node> {
        match self.head(node.ty) {
            Head::Ref(_) => self.coerce(node, merge.ty),
            _ => Ok(node),
        }
    }

    fn meet(&mut self, node: Node, merge: &mut Merge) -> Result<Node> {
        merge.reached = true;
        // A shared reference after a mutable one makes both shared; their values are alike.
        if (self.head(merge.ty), self.head(node.ty)) == (Head::Ref(true), Head::Ref(false)) {
            let referent = self.cx.types.inner(merge.ty);
            merge.ty = self.cx.types.reference(false, referent);
        }
        self.coerce(node, merge.ty)
    }
}

impl Merge {
    pub(super) fn result(&self) -> Ty {
        if self.reached { self.ty } else { Ty::NEVER }
    }
}
