//! Atomics and fences.

use isowave_ir::lean::*;
use isowave_ir::{Flags, Inst, Mem, Op, Order, Scope, Space, Type, Width};

use crate::memory::{element, qualifier};
use crate::writer::{Operand, Writer, emit, storage};

fn scope(scope: Scope) -> &'static str {
    match scope {
        Scope::Block => "cta",
        Scope::Device => "gpu",
        Scope::System => "sys",
    }
}

/// What a read-modify-write does, less its width. Most are ordinary instructions' names too.
fn operation(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::AtomicSwap => "exch.b",
        Op::AtomicCas => "cas.b",
        Op::AtomicAdd => "add.u",
        Op::AtomicAnd => "and.b",
        Op::AtomicOr => "or.b",
        Op::AtomicXor => "xor.b",
        Op::AtomicMinU => "min.u",
        Op::AtomicMinS => "min.s",
        Op::AtomicMaxU => "max.u",
        Op::AtomicMaxS => "max.s",
        Op::AtomicFAdd => "add.f",
        Op::AtomicInc => "inc.u",
        Op::AtomicDec => "dec.u",
        _ => return None,
    })
}

impl Writer<'_> {
    pub fn fence(&mut self, mem: Mem) {
        let strength = if mem.order == Order::SeqCst {
            "sc"
        } else {
            "acq_rel"
        };
        emit!(self, "fence.{strength}.{}", scope(mem.scope));
    }

    /// PTX has no atomics on local memory, so a flat pointer that may lead there is asked first.
    pub fn atomic(&mut self, inst: &Inst, mem: Mem, space: Space, address: &str) {
        let data: Vec<Operand> = inst.args[1..].iter().map_vec(|&arg| self.register(arg));
        match space {
            Space::Private => self.unshared(inst, space, address, &data),
            Space::Flat if self.facts.layout.private_bytes > 0 => {
                let (pointer, is_local) = (self.register(inst.args[0]), self.temporary(Type::Bool));
                let place = self.text.len();
                emit!(self, "isspacep.local {is_local}, {pointer}");
                emit!(self, "@{is_local} bra $own{place}");
                self.shared(inst, mem, space, address, &data);
                emit!(self, "bra $done{place}");
                self.label(format_args!("$own{place}"));
                self.unshared(inst, space, address, &data);
                self.label(format_args!("$done{place}"));
            }
            _ => {
                self.shared(inst, mem, space, address, &data);
                self.mark_bounds(mem, space);
            }
        }
    }

    /// Sequential consistency is a fence and then the access, as in NVIDIA's own `cuda::atomic`.
    fn shared(&mut self, inst: &Inst, mem: Mem, space: Space, address: &str, data: &[Operand]) {
        let reach = scope(if space == Space::Shared {
            Scope::Block
        } else {
            mem.scope
        });
        if mem.order == Order::SeqCst {
            emit!(self, "fence.sc.{reach}");
        }
        let acquires = mem.order.acquires() && inst.op.is(Flags::READS);
        let releases =
            mem.order.releases() && mem.order != Order::SeqCst && inst.op.is(Flags::WRITES);
        let order = [["relaxed", "release"], ["acquire", "acq_rel"]][usize::from(acquires)]
            [usize::from(releases)];
        let how = format!(".{order}.{reach}{}", qualifier(space));
        let Some(operation) = operation(inst.op) else {
            return self.transfer(inst, &how, address, data);
        };
        let (result, width) = (
            self.operand(inst.result()),
            self.func.ty(inst.result()).bits(),
        );
        let data = data
            .iter()
            .map_vec(|operand| format!(", {operand}"))
            .join("");
        // Never `red`, which a later fence does not count as a read. ptxas makes it where it may.
        emit!(
            self,
            "atom{how}.{operation}{width} {result}, {address}{data}"
        );
    }

    /// No other thread can see the memory, so plain accesses serve.
    fn unshared(&mut self, inst: &Inst, space: Space, address: &str, data: &[Operand]) {
        self.transfer(inst, qualifier(space), address, data);
        let Some(operation) = operation(inst.op) else {
            return;
        };
        let (old, ty) = (self.operand(inst.result()), self.func.ty(inst.result()));
        let (new, width) = (self.copy(ty, data[0]), ty.bits());
        match inst.op {
            Op::AtomicSwap => {}
            Op::AtomicCas => {
                let expected = self.temporary(Type::Bool);
                emit!(self, "setp.eq.b{width} {expected}, {old}, {new}");
                emit!(self, "selp.b{width} {new}, {}, {old}, {expected}", data[1]);
            }
            Op::AtomicInc | Op::AtomicDec => {
                let (stepped, wraps) = (self.temporary(ty), self.temporary(Type::Bool));
                let (step, tested, restart) = match inst.op {
                    Op::AtomicInc => (1, old, Operand::Constant(ty, 0)),
                    _ => (-1, stepped, data[0]),
                };
                emit!(self, "add.s32 {stepped}, {old}, {step}");
                emit!(self, "setp.ge.u32 {wraps}, {tested}, {}", data[0]);
                emit!(self, "selp.b32 {new}, {restart}, {stepped}, {wraps}");
            }
            Op::AtomicFAdd => emit!(self, "add.rn.f{width} {new}, {old}, {new}"),
            _ => emit!(self, "{operation}{width} {new}, {old}, {new}"),
        }
        emit!(
            self,
            "st{}.{} {address}, {new}",
            qualifier(space),
            storage(ty)
        );
    }

    /// The store of an `atomic_store`, or the load of any other atomic.
    fn transfer(&mut self, inst: &Inst, how: &str, address: &str, data: &[Operand]) {
        let width = inst.mem().map_or(Width::Full, |mem| mem.width);
        if inst.op == Op::AtomicStore {
            emit!(
                self,
                "st{how}.{} {address}, {}",
                element(width, self.func.ty(inst.args[1])),
                data[0]
            );
        } else {
            let (result, ty) = (self.operand(inst.result()), self.func.ty(inst.result()));
            emit!(self, "ld{how}.{} {result}, {address}", element(width, ty));
        }
    }
}
