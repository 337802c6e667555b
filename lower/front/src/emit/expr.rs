//! Evaluates expressions.

use isowave_ir::Exit;
use isowave_ir::lean::*;

use super::place::Place;
use super::{Emit, Flow, Stop, Values};
use crate::compiler::{Result, ill_typed};
use crate::tree::{Kind, Node};
use crate::types::{Head, Int, Layout, Scalar, Shape, Ty};

impl Emit<'_, '_> {
    pub(super) fn expr(&mut self, node: &Node) -> Flow<Values> {
        self.placed(node.pos, |this| {
            let values = this.evaluate(node)?;
            if this.ty(node) == Ty::NEVER {
                this.b.exit(Exit::Unreachable);
            }
            this.alive()?;
            Ok(values)
        })
    }

    pub(super) fn alive(&self) -> Flow<()> {
        if self.b.is_live() {
            Ok(())
        } else {
            Err(Stop::Diverged)
        }
    }

    fn evaluate(&mut self, node: &Node) -> Flow<Values> {
        match &node.kind {
            Kind::Bits(bits) => Ok(self.bits(*bits, node.ty)?),
            Kind::Float(text) => Ok(self.float(text, node.ty)?),
            Kind::Str(text) => Ok([self.string(text)].into()),
            Kind::Parameter(value) => match self.head(*value).value() {
                Some(bits) => Ok(self.bits(bits, node.ty)?),
                None => Ok(ill_typed("expected a constant, not a type")?),
            },
            Kind::Const(constant) => Ok(self.constant_value(constant, node.ty)?),
            Kind::Evaluated(block) => Ok(self.const_block(block)?),
            Kind::Local(_)
            | Kind::Field(..)
            | Kind::Deref(_)
            | Kind::Index(..)
            | Kind::Unsize(_) => {
                let place = self.place(node, false)?;
                Ok(self.read_as(&place, node.ty)?)
            }
            Kind::Callable => Ok(self.callable(node.ty)?),
            Kind::Aggregate(variant, fields, base) => {
                self.literal(node.ty, *variant, fields, base.as_deref())
            }
            Kind::Repeat(element) => self.repeat(element, node.ty),
            Kind::Borrow(mutable, operand) => {
                let place = self.place(operand, *mutable)?;
                Ok(self.borrow(&place, operand.ty)?)
            }
            Kind::Cast(operand) => {
                let value = self.expr(operand)?;
                self.cast(value, operand.ty, node.ty)
            }
            Kind::Unary(op, operand) => self.unary(*op, operand),
            Kind::Binary(op, left, right) => self.binary(*op, left, right),
            Kind::And(left, right) => self.short_circuit(left, right, true),
            Kind::Or(left, right) => self.short_circuit(left, right, false),
            Kind::Assign(place, value) => self.assign(place, value),
            Kind::Compound(op, place, value) => self.compound(*op, place, value),
            Kind::Call(callee, args) => self.call(callee, args),
            Kind::Block(stmts, tail) => self.block(stmts, tail.as_deref()),
            Kind::Labelled(block) => self.labelled(block, node.ty),
            Kind::If(test, then, otherwise) => {
                self.if_else(test, then, otherwise.as_deref(), node.ty)
            }
            Kind::Let(..) => Ok(ill_typed("`let` can only be a condition here")?),
            Kind::Match(scrutinee, arms) => self.match_arms(scrutinee, arms, node.ty),
            Kind::Loop(any) => self.any_loop(any, node.ty),
            Kind::Break(target, value) => self.leave(Some(*target), value.as_deref()),
            Kind::Return(value) => self.leave(None, value.as_deref()),
            Kind::Continue(target) => self.go_round(*target),
            Kind::Assert(test, message) => self.assert(test.as_deref(), message),
            Kind::Print(message) => self.print(message),
        }
    }

    /// An integer, `bool` or `char`.
    pub(super) fn bits(&mut self, bits: u128, ty: Ty) -> Result<Values> {
        Ok(match self.head(ty) {
            Head::Int(int) => self.integer(bits, int),
            Head::Bool => [self.b.bool(bits != 0)].into(),
            Head::Char => [self.b.i32(bits as u32)].into(),
            _ => return ill_typed(format!("`{}` is no integer", self.cx.show(ty))),
        })
    }

    pub(super) fn integer(&mut self, bits: u128, int: Int) -> Values {
        if int.bits == 128 {
            return [self.b.i64(bits as u64), self.b.i64((bits >> 64) as u64)].into();
        }
        [(self.b).constant(Scalar::Int(int).ty(), int.extend(bits) as u64)].into()
    }

    fn float(&mut self, text: &str, ty: Ty) -> Result<Values> {
        let value = match self.head(ty) {
            Head::Float(32) => text.parse().map(|value| self.b.f32(value)),
            _ => text.parse().map(|value| self.b.f64(value)),
        };
        value
            .map(|value| [value].into())
            .or_else(|_| ill_typed("this is no number"))
    }

    fn literal(
        &mut self,
        ty: Ty,
        variant: usize,
        fields: &[(usize, Node)],
        base: Option<&Node>,
    ) -> Flow<Values> {
        let mut parts = Vec::new();
        for (index, field) in fields {
            parts.push((*index, self.expr(field)?));
        }
        let base = base.map(|base| self.expr(base)).transpose()?;
        let layout = self.layout(ty)?;
        Ok(self.aggregate(&layout, variant, parts, base)?)
    }

    pub(super) fn aggregate(
        &mut self,
        layout: &Layout,
        variant: usize,
        parts: Vec<(usize, Values)>,
        base: Option<Values>,
    ) -> Result<Values> {
        let tag = layout.tag.as_ref();
        let tag = tag.map(|(int, tags)| (*int, self.integer(tags[variant], *int)[0]));
        if layout.is_large() {
            let whole = match base {
                Some(base) => super::place::Address::new(base[0], layout.align),
                None => self.allocate(layout)?,
            };
            if let Some((int, tag)) = tag {
                self.store(whole, Scalar::Int(int).first(), tag);
            }
            for (index, values) in parts {
                let (offset, _, part) = layout.part(variant, index);
                self.write(whole.plus(offset), &values, part)?;
            }
            return Ok([whole.pointer].into());
        }
        let mut whole = base.unwrap_or_else(|| self.undefined(layout));
        if let Some((_, tag)) = tag {
            whole[0] = tag;
        }
        for (index, values) in parts {
            let (_, first, _) = layout.part(variant, index);
            whole[first..][..values.len()].copy_from_slice(&values);
        }
        Ok(whole)
    }

    pub(super) fn undefined(&mut self, layout: &Layout) -> Values {
        let leaves = layout.leaves.iter();
        leaves.map_few(|leaf| self.b.undef(leaf.scalar.ty()))
    }

    fn repeat(&mut self, element: &Node, ty: Ty) -> Flow<Values> {
        let value = self.expr(element)?;
        let layout = self.layout(ty)?;
        let Shape::Array(part, length) = &layout.shape else {
            return Ok(ill_typed("expected an array")?);
        };
        if !layout.is_large() {
            let values = value.iter().copied().cycle();
            return Ok(values.take(layout.leaves.len()).collect_few());
        }
        let whole = self.allocate(&layout)?;
        self.for_each_index(*length, &mut |this, index| {
            let to = this.element(whole, index, part.size);
            this.write(to, &value, part)
        })?;
        Ok([whole.pointer].into())
    }

    fn assign(&mut self, target: &Node, value: &Node) -> Flow<Values> {
        let value = self.expr(value)?;
        let place = self.place(target, true)?;
        self.write_to(&place, &value, target.ty)?;
        Ok(Few::None)
    }

    pub(super) fn write_to(&mut self, place: &Place, value: &Values, ty: Ty) -> Result<()> {
        let (layout, address) = (self.layout(ty)?, self.in_memory(place, ty)?);
        self.write(address, value, &layout)
    }
}
