//! Infers calls and closures.

use std::rc::Rc;

use super::{Expect, Frame, Infer};
use crate::compiler::{Result, ill_typed};
use crate::syntax::{self, DeclKind, Expr, ExprKind, Segment};
use crate::tree::{Closure, Kind, LocalId, Node};
use crate::types::{Head, List, Opaques, Ty};
use isowave_ir::lean::*;

impl<'e> Infer<'_, '_, 'e> {
    pub(super) fn call(
        &mut self,
        callee: &'e Expr,
        args: &'e [Expr],
        expect: Expect,
    ) -> Result<(Kind, Ty)> {
        let callee = self.expr(callee, Expect::Nothing)?;
        self.cx.known(callee.ty)?;
        let (mut steps, mut next) = (Vec::new(), Some(callee.ty));
        while let Some(ty) = next {
            if let Some((params, ret)) = self.callable(ty, args.len())? {
                let callee = self.adjust(callee, &steps);
                let args = self.arguments(args, &params, ret, expect)?;
                return Ok((Kind::Call(Box::new(callee), args), ret));
            }
            next = self.cx.step(ty, &mut steps)?;
        }
        ill_typed(format!("cannot call `{}`", self.cx.show(callee.ty)))
    }

    fn callable(&mut self, ty: Ty, count: usize) -> Result<Option<(Vec<Ty>, Ty)>> {
        if !matches!(self.head(ty), Head::Opaque(_)) {
            return self.cx.signature(ty);
        }
        let params = (0..count).map_vec(|_| self.cx.types.fresh());
        let tuple = self.cx.types.make(Head::Tuple, &params);
        if !self
            .cx
            .may_hold(self.cx.defs.lang("FnOnce"), &[ty, tuple])?
        {
            return Ok(None);
        }
        let ret = self.cx.project("FnOnce", &[ty, tuple], "Output")?;
        self.cx.solve()?;
        Ok(Some((params, ret)))
    }

    pub(super) fn method(
        &mut self,
        receiver: &'e Expr,
        name: &Segment,
        args: &'e [Expr],
        expect: Expect,
    ) -> Result<(Kind, Ty)> {
        let receiver = self.expr(receiver, Expect::Nothing)?;
        let (method, steps) = self.cx.method(receiver.ty, name, &self.env)?;
        let callee = self.cx.types.make(Head::Function(method.def), &method.args);
        let Some((params, ret)) = self.cx.signature(callee)? else {
            return ill_typed("expected a method");
        };
        let mut nodes = vec![self.adjust(receiver, &steps)];
        nodes.append(&mut self.arguments(args, &params[1..], ret, expect)?);
        let callee = self.node(Kind::Callable, callee);
        Ok((Kind::Call(Box::new(callee), nodes), ret))
    }

    /// What `types` would be if `result` were as expected, without deciding that it is.
    pub(super) fn hints(&mut self, result: Ty, expect: Expect, types: &[Ty]) -> Result<List> {
        let mut hints = List::from(types);
        if self.cx.types.has_vars(result)
            && let Some((expected, head)) = self.expected(expect)?
            && head != Head::Slice
        {
            let mark = self.cx.types.mark();
            if self.cx.types.unify(result, expected, Opaques::Distinct) {
                hints = types.iter().map_few(|&ty| self.cx.types.resolved(ty));
            }
            self.cx.types.undo(mark);
        }
        Ok(hints)
    }

    pub(super) fn argument(&mut self, arg: &'e Expr, hint: Ty, param: Ty) -> Result<Node> {
        let mut node = self.expr(arg, Expect::Type(hint))?;
        if hint != param && matches!(self.head(node.ty), Head::Ref(_)) {
            node = self.try_coerce(node, hint)?;
        }
        self.coerce(node, param)
    }

    fn arguments(
        &mut self,
        args: &'e [Expr],
        params: &[Ty],
        ret: Ty,
        expect: Expect,
    ) -> Result<Vec<Node>> {
        if args.len() != params.len() {
            let (wanted, given) = (params.len(), args.len());
            return ill_typed(format!("expected {wanted} arguments, found {given}"));
        }
        let hints = self.hints(ret, expect, params)?;
        let mut nodes = args.iter().map_vec(|_| None);
        // Closures come last, when the other arguments have told what they can of their types.
        for &closures in &[false, true] {
            for (index, arg) in args.iter().enumerate() {
                if matches!(arg.kind, ExprKind::Closure(_)) == closures {
                    nodes[index] = Some(self.argument(arg, hints[index], params[index])?);
                }
            }
        }
        Ok(nodes.into_iter().flat().collect_vec())
    }

    /// The parameters and result that a pending `Fn` bound asks of the expected type.
    fn expected_signature(&mut self, expect: Expect) -> Result<Option<(Ty, Option<Ty>)>> {
        let Expect::Type(ty) = expect else {
            return Ok(None);
        };
        self.cx.solve()?;
        let (types, calls) = (&self.cx.types, self.cx.defs.lang("FnOnce"));
        let bound = self.cx.session.pending.iter().find(|goal| {
            goal.of_trait == calls && types.shallow(goal.args[0]) == types.shallow(ty)
        });
        Ok(bound.map(|goal| (goal.args[1], goal.output.map(|(_, ret)| ret))))
    }

    pub(super) fn closure(
        &mut self,
        closure: &'e syntax::Closure,
        expect: Expect,
    ) -> Result<(Kind, Ty)> {
        let mut typed = Vec::new();
        for (pat, ty) in &closure.params {
            typed.push((pat, self.cx.lower(ty, &self.env)?));
        }
        let params = typed.iter().map_vec(|&(_, ty)| ty);
        let ret = self.cx.lower(&closure.ret, &self.env)?;
        if let Some((inputs, output)) = self.expected_signature(expect)? {
            let tuple = self.cx.types.make(Head::Tuple, &params);
            self.cx.equate(inputs, tuple)?;
            self.cx.equate(output.unwrap_or(ret), ret)?;
        }
        let inner = Frame::new(ret, LocalId(self.cx.locals.len()));
        let outer = std::mem::replace(&mut self.frame, inner);
        self.outer_frames.push(outer);
        let (names, diverges) = (self.names.top(), std::mem::take(&mut self.diverges));
        let body = self.body(&typed, &closure.body)?;
        self.names.truncate(names);
        self.diverges = diverges;
        let captures = std::mem::take(&mut self.frame.captures);
        if let Some(outer) = self.outer_frames.pop() {
            self.frame = outer;
        }
        let owner = &self.cx.defs[self.env.owner];
        let options = owner.item.map(|_| match &owner.decl().kind {
            DeclKind::Fn(owner) => (owner.unchecked, owner.fast_math),
            _ => (false, false),
        });
        self.cx.closures.push(Closure {
            session: self.cx.session.id,
            params,
            ret,
            moves: closure.moves,
            captures,
            options,
            body: Rc::new(body),
        });
        let head = Head::Closure(self.cx.closures.len() - 1);
        Ok((Kind::Callable, self.cx.types.make(head, &[])))
    }
}
