//! Atomics and fences. An ordering or a scope that is not yet a constant becomes a branch for each
//! value, and the optimiser drops all but one once it has inlined the helper that was passed it.

use isowave_ir::lean::*;
use isowave_ir::{Exit, Imm, Mem, Op, Order, Scope, Type, Value};

use crate::compiler::{Result, refuse};
use crate::emit::{Emit, Values};
use crate::types::Ty;

/// The tags of the library's `Ordering` and `Scope`.
const ORDERS: [(u64, Order); 5] = [
    (2, Order::Relaxed),
    (3, Order::Acquire),
    (4, Order::Release),
    (5, Order::AcqRel),
    (6, Order::SeqCst),
];
const SCOPES: [(u64, Scope); 3] = [(0, Scope::Block), (1, Scope::Device), (2, Scope::System)];

impl Emit<'_, '_> {
    /// The arguments are the operation's name, the cell, the operands, the ordering and the scope.
    pub(super) fn plain_atomic(&mut self, result: Ty, args: &[Values]) -> Result<Values> {
        let (op, types) = (self.atomic_op(&args[0])?, self.layout(result)?.types());
        let ty = args[2].first().map(|&value| self.b.ty(value));
        let mem = Mem::atomic(ty.unwrap_or_else(|| types[0]), Order::Relaxed);
        let operands = args[1..3].concat();
        Ok(self.switch(args[4][0], &SCOPES, &types, &|this, scope| {
            this.ordered(op, Mem { scope, ..mem }, args[3][0], &operands, &types)
        }))
    }

    pub(super) fn fence(&mut self, order: Value, scope: Value) -> Values {
        let mem = Mem::atomic(Type::I32, Order::SeqCst);
        self.switch(scope, &SCOPES, &[], &|this, scope| {
            this.ordered(Op::Fence, Mem { scope, ..mem }, order, &[], &[])
        })
    }

    pub(super) fn atomic_op(&mut self, name: &[Value]) -> Result<Op> {
        let name = self.string_of(name[0]).unwrap_or_default();
        Op::from_name(&name).map_or_else(|| refuse(format!("isowave has no atomic `{name}`")), Ok)
    }

    /// The library has panicked already if `order` is one that `op` cannot have.
    pub(super) fn ordered(
        &mut self,
        op: Op,
        mem: Mem,
        order: Value,
        operands: &[Value],
        types: &[Type],
    ) -> Values {
        let mut orders = ORDERS.to_vec();
        orders.keep(|&(_, order)| match op {
            Op::AtomicLoad => !matches!(order, Order::Release | Order::AcqRel),
            Op::AtomicStore => !matches!(order, Order::Acquire | Order::AcqRel),
            Op::Fence => order != Order::Relaxed,
            _ => true,
        });
        self.switch(order, &orders, types, &|this, order| {
            let imm = Imm::Mem(Mem { order, ..mem });
            this.b.inst(op, imm, operands, types).iter().collect_few()
        })
    }

    /// The case that `tag` selects, or else the last.
    fn switch<T: Copy>(
        &mut self,
        tag: Value,
        cases: &[(u64, T)],
        types: &[Type],
        emit: &dyn Fn(&mut Self, T) -> Values,
    ) -> Values {
        let ((number, case), rest) = (cases[0], &cases[1..]);
        if rest.is_empty() {
            return emit(self, case);
        }
        let number = self.like(tag, number);
        let chosen = self.op(Op::Eq, &[tag, number]);
        self.either(
            chosen,
            types,
            |this| emit(this, case),
            |this| this.switch(tag, rest, types, emit),
        )
    }

    pub(super) fn either(
        &mut self,
        test: Value,
        types: &[Type],
        then: impl FnOnce(&mut Self) -> Values,
        otherwise: impl FnOnce(&mut Self) -> Values,
    ) -> Values {
        match self.known(test) {
            Some(0) => return otherwise(self),
            Some(_) => return then(self),
            None => {}
        }
        let label = self.b.begin_if(test);
        let values = then(self);
        self.b.exit(Exit::Break(label, values));
        self.b.begin_else();
        let values = otherwise(self);
        self.b.exit(Exit::Break(label, values));
        self.b.end(types)
    }
}
