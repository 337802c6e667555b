//! Infers values, places and operators.

use super::{Expect, Infer};
use crate::compiler::{Result, ill_typed, refuse};
use crate::syntax::{BinOp, DeclKind, Expr, ExprKind, Format, Literal, Path, Shape, Type, UnOp};
use crate::tree::{Kind, Message, Node};
use crate::types::{Env, Goal, Head, Step, Ty, Value, Var};
use isowave_ir::lean::*;

impl<'e> Infer<'_, '_, 'e> {
    pub(super) fn expr(&mut self, expr: &'e Expr, expect: Expect) -> Result<Node> {
        let mut node = self.placed(expr.pos, |this| {
            let (kind, ty) = this.expr_kind(&expr.kind, expect)?;
            Ok(this.node(kind, ty))
        })?;
        // As in rustc, a panic in `Index::index` names the brackets' line.
        if let (ExprKind::Index(.., brackets), Kind::Index(base, index)) = (&expr.kind, &node.kind)
            && !(matches!(self.head(base.ty), Head::Array | Head::Slice)
                && self.head(index.ty).is_integer())
        {
            node.pos = *brackets;
        }
        self.diverges |= self.head(node.ty) == Head::Never;
        Ok(node)
    }

    pub(super) fn plain(&mut self, expr: &'e Expr) -> Result<Box<Node>> {
        self.expr(expr, Expect::Nothing).map(Box::new)
    }

    fn expr_kind(&mut self, kind: &'e ExprKind, expect: Expect) -> Result<(Kind, Ty)> {
        match kind {
            ExprKind::Literal(literal) => self.literal(literal, expect),
            ExprKind::Path(path) => self.path(path),
            ExprKind::Tuple(fields) => self.tuple(fields, expect),
            ExprKind::Array(elements) => self.array(elements, expect),
            ExprKind::Repeat(element, length) => self.repeat(element, length, expect),
            ExprKind::Struct(path, fields, base) => {
                self.struct_literal(path, fields, base.as_deref(), expect)
            }
            ExprKind::Field(base, name) => self.field(base, name),
            ExprKind::Index(base, index, _) => self.index(base, index),
            ExprKind::Deref(operand) => self.deref(operand),
            ExprKind::Borrow(mutable, operand) => self.borrow(*mutable, operand, expect),
            ExprKind::Cast(operand, to) => self.cast(operand, to),
            ExprKind::Unary(op, operand) => self.unary(*op, operand, expect),
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right),
            ExprKind::And(left, right) => self.logic(Kind::And, left, right),
            ExprKind::Or(left, right) => self.logic(Kind::Or, left, right),
            ExprKind::Assign(place, value) => {
                let place = self.plain(place)?;
                let value = Box::new(self.coerced(value, place.ty)?);
                Ok((Kind::Assign(place, value), Ty::UNIT))
            }
            ExprKind::Compound(op, place, value) => self.compound(*op, place, value),
            ExprKind::Call(callee, args) => self.call(callee, args, expect),
            ExprKind::Method(receiver, name, args) => self.method(receiver, name, args, expect),
            ExprKind::Closure(closure) => self.closure(closure, expect),
            ExprKind::Block(block) => self.block(block, expect),
            ExprKind::Const(block) => {
                let block = self.expr(block, expect)?;
                let ty = block.ty;
                Ok((Kind::Evaluated(Box::new(block)), ty))
            }
            ExprKind::If(test, then, otherwise) => {
                self.if_else(test, then, otherwise.as_deref(), expect)
            }
            ExprKind::Let(..) => ill_typed("`let` can only be a condition here"),
            ExprKind::Match(scrutinee, arms) => self.match_arms(scrutinee, arms, expect),
            ExprKind::Loop(any) => self.any_loop(any, expect),
            ExprKind::Break(label, value) => self.break_out(label.as_deref(), value.as_deref()),
            ExprKind::Continue(label) => self.continue_loop(label.as_deref()),
            ExprKind::Return(value) => self.return_value(value.as_deref()),
            ExprKind::Assert(test, format) => self.assert(test.as_deref(), format),
            ExprKind::Print(format) => Ok((Kind::Print(self.message(format)?), Ty::UNIT)),
            ExprKind::Refused(message) => refuse(message),
        }
    }

    fn literal(&mut self, literal: &Literal, expect: Expect) -> Result<(Kind, Ty)> {
        let (kind, suffix, var, default) = match literal {
            Literal::Bool(value) => return Ok((Kind::Bits((*value).into()), Ty::BOOL)),
            Literal::Char(value) => return Ok((Kind::Bits((*value).into()), Ty::CHAR)),
            Literal::Str(text) => {
                let ty = self.cx.types.reference(false, Ty::STR);
                return Ok((Kind::Str(text.clone()), ty));
            }
            Literal::Int(value, suffix) => (Kind::Bits(*value), suffix, Var::Int, Ty::I32),
            Literal::Float(text, suffix) => {
                (Kind::Float(text.clone()), suffix, Var::Float, Ty::F64)
            }
        };
        let fits = |head| {
            matches!(
                (var, head),
                (Var::Int, Head::Int(_)) | (Var::Float, Head::Float(_))
            )
        };
        let ty = match expect {
            _ if !suffix.is_empty() => match Ty::named(suffix) {
                Some(ty) if fits(self.head(ty)) => ty,
                _ => return ill_typed(format!("`{suffix}` is no suffix for this number")),
            },
            Expect::Type(ty) | Expect::Cast(ty) if fits(self.head(ty)) => ty,
            Expect::Cast(ty) if var == Var::Int && self.head(ty) == Head::Char => Ty::U8,
            _ => {
                let ty = self.cx.types.var(var);
                self.cx.session.defaults.push((ty, default));
                ty
            }
        };
        Ok((kind, ty))
    }

    fn path(&mut self, path: &Path) -> Result<(Kind, Ty)> {
        if let Some(local) = path.as_name().and_then(|name| self.local_named(name)) {
            return Ok((Kind::Local(local), self.cx.locals[local.0].ty));
        }
        let value = self.cx.value_path(path, &self.env)?;
        self.value(value)
    }

    pub(super) fn value(&mut self, value: Value) -> Result<(Kind, Ty)> {
        Ok(match value {
            Value::Function(ty) => (Kind::Callable, ty),
            Value::Parameter(value, ty) => (Kind::Parameter(value), ty),
            Value::Const(constant) => {
                let DeclKind::Const(ty, _) = &self.cx.decl(constant.def)?.kind else {
                    return ill_typed("expected a value");
                };
                let ty = self
                    .cx
                    .lower(ty, &Env::new(constant.def, constant.args.clone()))?;
                (Kind::Const(constant), ty)
            }
            Value::Variant(ty, index) => match self.cx.variant_shape(ty, index)? {
                (_, Shape::Unit) => (Kind::Aggregate(index, Vec::new(), None), ty),
                (def, Shape::Tuple) => {
                    let args = self.cx.types.args(ty);
                    let function = self.cx.types.make(Head::Constructor(def, index), &args);
                    (Kind::Callable, function)
                }
                (_, Shape::Named) => return ill_typed("this needs its fields, in braces"),
            },
        })
    }

    fn tuple(&mut self, fields: &'e [Expr], expect: Expect) -> Result<(Kind, Ty)> {
        let expected = match self.expected(expect)? {
            Some((ty, Head::Tuple)) => self.cx.types.args(ty),
            _ => Default::default(),
        };
        let (mut nodes, mut types) = (Vec::new(), Vec::new());
        for (index, field) in fields.iter().enumerate() {
            let hint = expected.get(index).copied();
            let mut node = self.expr(field, hint.map_or(Expect::Nothing, Expect::Type))?;
            if let Some(hint) = hint {
                node = self.try_coerce(node, hint)?;
            }
            types.push(match self.head(node.ty) {
                Head::Never => hint.unwrap_or_else(|| self.cx.types.fresh()),
                _ => node.ty,
            });
            nodes.push((index, node));
        }
        let ty = self.cx.types.make(Head::Tuple, &types);
        Ok((Kind::Aggregate(0, nodes, None), ty))
    }

    fn expected_element(&mut self, expect: Expect) -> Result<Expect> {
        Ok(match self.expected(expect)? {
            Some((ty, Head::Array | Head::Slice)) => Expect::Type(self.cx.types.inner(ty)),
            _ => Expect::Nothing,
        })
    }

    fn array(&mut self, elements: &'e [Expr], expect: Expect) -> Result<(Kind, Ty)> {
        let expect = self.expected_element(expect)?;
        let mut merge = self.merge(expect)?;
        let mut nodes = Vec::new();
        for (index, element) in elements.iter().enumerate() {
            nodes.push((index, self.branch(element, &mut merge)?));
        }
        let ty = self.cx.types.array(merge.ty, nodes.len());
        Ok((Kind::Aggregate(0, nodes, None), ty))
    }

    fn repeat(&mut self, element: &'e Expr, length: &Type, expect: Expect) -> Result<(Kind, Ty)> {
        let length = self.cx.lower_const(length, Ty::USIZE, &self.env)?;
        let expect = self.expected_element(expect)?;
        let mut merge = self.merge(expect)?;
        let element = self.branch(element, &mut merge)?;
        let ty = self.cx.types.make(Head::Array, &[merge.ty, length]);
        Ok((Kind::Repeat(Box::new(element)), ty))
    }

    fn struct_literal(
        &mut self,
        path: &Path,
        fields: &'e [(String, Expr)],
        base: Option<&'e Expr>,
        expect: Expect,
    ) -> Result<(Kind, Ty)> {
        let (ty, variant) = self.cx.struct_path(path, &self.env)?;
        let types = self.cx.field_types(ty, variant)?;
        let hints = self.hints(ty, expect, &types)?;
        let (mut nodes, mut given) = (Vec::new(), vec![false; types.len()]);
        for (name, value) in fields {
            let Some(index) = self.field_index(ty, variant, name)? else {
                return self.no_field(ty, name);
            };
            if std::mem::replace(&mut given[index], true) {
                return ill_typed(format!("the field `{name}` is given twice"));
            }
            nodes.push((index, self.argument(value, hints[index], types[index])?));
        }
        if base.is_none() && nodes.len() != types.len() {
            return ill_typed(format!("`{}` has more fields", self.cx.show(ty)));
        }
        let base = base.map(|base| self.coerced(base, ty)).transpose()?;
        Ok((Kind::Aggregate(variant, nodes, base.map(Box::new)), ty))
    }

    pub(super) fn field_index(&self, ty: Ty, variant: usize, name: &str) -> Result<Option<usize>> {
        Ok(match self.head(ty) {
            Head::Tuple => name
                .parse()
                .ok()
                .filter(|&i| i < self.cx.types.args(ty).len()),
            Head::Adt(def) => self.cx.adt(def)?.variants[variant].field_named(name),
            _ => None,
        })
    }

    pub(super) fn no_field<T>(&self, ty: Ty, name: &str) -> Result<T> {
        ill_typed(format!("`{}` has no field `{name}`", self.cx.show(ty)))
    }

    fn field(&mut self, base: &'e Expr, name: &str) -> Result<(Kind, Ty)> {
        let base = self.expr(base, Expect::Nothing)?;
        self.cx.known(base.ty)?;
        let (mut steps, mut next) = (Vec::new(), Some(base.ty));
        while let Some(ty) = next {
            let is_enum = matches!(self.head(ty), Head::Adt(def) if self.cx.adt(def)?.is_enum);
            if !is_enum && let Some(index) = self.field_index(ty, 0, name)? {
                self.check_reach(ty, index, name)?;
                let field = self.cx.field_type(ty, index)?;
                let base = self.adjust(base, &steps);
                return Ok((Kind::Field(Box::new(base), index), field));
            }
            next = self.cx.step(ty, &mut steps)?;
        }
        self.no_field(base.ty, name)
    }

    /// rustc looks past a field that is out of reach, to one of the same name behind `Deref`.
    fn check_reach(&mut self, mut ty: Ty, index: usize, name: &str) -> Result<()> {
        let Head::Adt(def) = self.head(ty) else {
            return Ok(());
        };
        let reach = self.cx.adt(def)?.variants[0].reach[index];
        if self.cx.can_use(self.env.owner, def, reach) {
            return Ok(());
        }
        let mut steps = Vec::new();
        while let Some(target) = self.cx.step(ty, &mut steps)? {
            let is_enum = matches!(self.head(target), Head::Adt(def) if self.cx.adt(def)?.is_enum);
            if !is_enum && self.field_index(target, 0, name)?.is_some() {
                return refuse(format!(
                    "this type and its `Deref` target both have a field `{name}`, and a kernel \
                     cannot tell if the private one is in reach: rename it, make it `pub`, or \
                     write the `*`"
                ));
            }
            ty = target;
        }
        Ok(())
    }

    fn index(&mut self, base: &'e Expr, index: &'e Expr) -> Result<(Kind, Ty)> {
        let base = self.expr(base, Expect::Nothing)?;
        let index = self.plain(index)?;
        self.cx.known(base.ty)?;
        let by_position = self.cx.settle(index.ty)?.is_integer();
        let (mut steps, mut next) = (Vec::<Step>::new(), Some(base.ty));
        while let Some(ty) = next {
            let element = match self.head(ty) {
                Head::Array | Head::Slice if by_position => {
                    self.placed(index.pos, |this| this.cx.equate(Ty::USIZE, index.ty))?;
                    Some(self.cx.types.inner(ty))
                }
                Head::Ref(_) => None,
                _ if self
                    .cx
                    .may_hold(self.cx.defs.lang("Index"), &[ty, index.ty])? =>
                {
                    Some(self.cx.project("Index", &[ty, index.ty], "Output")?)
                }
                _ => None,
            };
            if let Some(element) = element {
                let base = self.adjust(base, &steps);
                return Ok((Kind::Index(Box::new(base), index), element));
            }
            next = self.cx.step(ty, &mut steps)?;
        }
        let (base, index) = (self.cx.show(base.ty), self.cx.show(index.ty));
        ill_typed(format!("a kernel cannot index `{base}` by `{index}`"))
    }

    fn deref(&mut self, operand: &'e Expr) -> Result<(Kind, Ty)> {
        let operand = self.plain(operand)?;
        self.cx.known(operand.ty)?;
        match self.cx.pointee(operand.ty)? {
            Some(ty) => Ok((Kind::Deref(operand), ty)),
            None => ill_typed(format!("cannot dereference `{}`", self.cx.show(operand.ty))),
        }
    }

    fn borrow(&mut self, mutable: bool, operand: &'e Expr, expect: Expect) -> Result<(Kind, Ty)> {
        let expect = match self.expected(expect)? {
            Some((ty, Head::Ref(_))) => Expect::Type(self.cx.types.inner(ty)),
            _ => Expect::Nothing,
        };
        let operand = self.expr(operand, expect)?;
        let ty = self.cx.types.reference(mutable, operand.ty);
        Ok((Kind::Borrow(mutable, Box::new(operand)), ty))
    }

    fn cast(&mut self, operand: &'e Expr, to: &Type) -> Result<(Kind, Ty)> {
        let to = self.cx.lower(to, &self.env)?;
        let head = self.cx.settle(to)?;
        if !head.is_scalar() && !head.is_unknown() {
            let node = self.coerced(operand, to)?;
            return Ok((Kind::Block(Vec::new(), Some(Box::new(node))), to));
        }
        let operand = self.expr(operand, Expect::Cast(to))?;
        self.cx.session.casts.push((operand.ty, to));
        Ok((Kind::Cast(Box::new(operand)), to))
    }

    fn unary(&mut self, op: UnOp, operand: &'e Expr, expect: Expect) -> Result<(Kind, Ty)> {
        let operand = self.expr(operand, expect)?;
        let head = self.cx.known(operand.ty)?;
        let ty = if head.is_scalar() || head == Head::Never {
            operand.ty
        } else {
            self.cx.project(op.names().0, &[operand.ty], "Output")?
        };
        Ok((Kind::Unary(op, Box::new(operand)), ty))
    }

    /// Whether both operands are scalars, in which case they are now related as `op` needs.
    fn primitive(&mut self, op: BinOp, left: &Node, right: &Node) -> Result<bool> {
        let heads = [self.cx.settle(left.ty)?, self.cx.settle(right.ty)?];
        if heads.contains(&Head::Never) {
            return Ok(true);
        }
        let primitive = heads.iter().all(|head| head.is_scalar());
        if primitive && !op.shifts() {
            self.cx.equate(left.ty, right.ty)?;
        }
        Ok(primitive)
    }

    fn binary(&mut self, op: BinOp, left: &'e Expr, right: &'e Expr) -> Result<(Kind, Ty)> {
        let (left, right) = (self.plain(left)?, self.plain(right)?);
        let operands = [left.ty, right.ty];
        let ty = match (self.primitive(op, &left, &right)?, op.compares()) {
            (true, true) => Ty::BOOL,
            (true, false) => left.ty,
            (false, true) => {
                let of_trait = self.cx.defs.lang(op.names().0);
                self.cx.require(Goal::new(of_trait, operands.into()));
                Ty::BOOL
            }
            (false, false) => self.cx.project(op.names().0, &operands, "Output")?,
        };
        Ok((Kind::Binary(op, left, right), ty))
    }

    fn compound(&mut self, op: BinOp, place: &'e Expr, value: &'e Expr) -> Result<(Kind, Ty)> {
        let (place, value) = (self.plain(place)?, self.plain(value)?);
        if !self.primitive(op, &place, &value)? {
            let of_trait = self.cx.defs.lang(&format!("{}Assign", op.names().0));
            self.cx
                .require(Goal::new(of_trait, [place.ty, value.ty].into()));
        }
        Ok((Kind::Compound(op, place, value), Ty::UNIT))
    }

    fn logic(
        &mut self,
        make: fn(Box<Node>, Box<Node>) -> Kind,
        left: &'e Expr,
        right: &'e Expr,
    ) -> Result<(Kind, Ty)> {
        let left = self.coerced(left, Ty::BOOL)?;
        let diverges = self.diverges;
        let right = self.coerced(right, Ty::BOOL)?;
        self.diverges = diverges;
        Ok((make(Box::new(left), Box::new(right)), Ty::BOOL))
    }

    fn assert(&mut self, test: Option<&'e Expr>, format: &'e Format) -> Result<(Kind, Ty)> {
        let test = test.map(|test| self.coerced(test, Ty::BOOL)).transpose()?;
        let diverges = self.diverges;
        let message = self.message(format)?;
        self.diverges = diverges;
        let ty = if test.is_some() { Ty::UNIT } else { Ty::NEVER };
        Ok((Kind::Assert(test.map(Box::new), message), ty))
    }

    fn message(&mut self, format: &'e Format) -> Result<Message> {
        let args = format
            .args
            .iter()
            .map(|arg| self.expr(arg, Expect::Nothing));
        Ok(Message {
            pieces: format.pieces.clone(),
            args: args.try_collect_vec()?,
        })
    }
}
