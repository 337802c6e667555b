//! Addresses, loads, stores and atomics.

use isowave_ir::{
    Flags, Imm, Inst, Mem, Object, ObjectKind, Op, Order, Scope, Space, Type, Value, Width,
};

use crate::writer::{Operand, Writer, emit, storage};

fn qualifier(space: Space) -> &'static str {
    match space {
        Space::Flat => "",
        Space::Global => ".global",
        Space::Shared => ".shared",
        Space::Private => ".local",
    }
}

fn element(width: Width, ty: Type) -> &'static str {
    match width {
        Width::Full => storage(ty),
        Width::U8 => "u8",
        Width::I8 => "s8",
        Width::U16 => "u16",
        Width::I16 => "s16",
    }
}

fn scope(scope: Scope) -> &'static str {
    match scope {
        Scope::Block => "cta",
        Scope::Device => "gpu",
        Scope::System => "sys",
    }
}

impl Writer<'_> {
    /// `None` if the instruction is of another family, or an atomic on a thread's own memory.
    pub fn memory(&mut self, inst: &Inst) -> Option<()> {
        match (inst.op, inst.imm) {
            (_, Imm::Object(object)) => self.address_of(inst.result(), object)?,
            (Op::StatusPtr, _) => {
                let result = self.operand(inst.result());
                self.pointer_param(result, self.module.kernel.pieces.len());
            }
            (Op::ToFlat, _) => self.flat_address(inst)?,
            (Op::Param, Imm::Mem(mem)) => {
                let (index, piece) = self.module.kernel.piece_at(mem.offset as u32)?;
                let (result, ty) = (
                    self.operand(inst.result()),
                    element(mem.width, self.func.ty(inst.result())),
                );
                emit!(
                    self,
                    "ld.param.{ty} {result}, [$param{index}+{}]",
                    mem.offset as u32 - piece.offset
                );
            }
            (Op::Fence, Imm::Mem(mem)) => {
                emit!(
                    self,
                    "fence.{}.{}",
                    if mem.order == Order::SeqCst {
                        "sc"
                    } else {
                        "acq_rel"
                    },
                    scope(mem.scope)
                );
            }
            (op, Imm::Mem(mem)) => {
                let space = self.func.ty(inst.args[0]).space()?;
                let address = format!("[{}+{}]", self.register(inst.args[0]), mem.offset);
                match op.is(Flags::ATOMIC) {
                    true => self.atomic(inst, mem, space, &address)?,
                    false => self.access(inst, mem, space, &address),
                }
            }
            _ => return None,
        }
        Some(())
    }

    pub fn pointer_param(&mut self, result: Operand, index: usize) {
        let generic = self.temporary(Type::FLAT);
        emit!(self, "ld.param.u64 {generic}, [$param{index}]");
        emit!(self, "cvta.to.global.u64 {result}, {generic}");
    }

    fn address_of(&mut self, result: Value, object: Object) -> Option<()> {
        let (result, offset) = (self.operand(result), self.layout.offsets[object]?);
        match self.module.objects[object].kind {
            ObjectKind::Buffer { param, .. } => {
                self.pointer_param(result, self.module.kernel.piece_at(param)?.0)
            }
            ObjectKind::Table(_) => emit!(self, "mov.u64 {result}, $table{}", object.0),
            ObjectKind::DynamicShared => emit!(self, "mov.u32 {result}, $dynamic"),
            ref kind => {
                let area = if matches!(kind, ObjectKind::Shared { .. }) {
                    "$shared"
                } else {
                    "$local"
                };
                let start = self.temporary(Type::I32);
                emit!(self, "mov.u32 {start}, {area}");
                emit!(self, "add.s32 {result}, {start}, {offset}");
            }
        }
        Some(())
    }

    fn flat_address(&mut self, inst: &Inst) -> Option<()> {
        let (ty, result) = (self.func.ty(inst.args[0]), self.operand(inst.result()));
        let mut source = self.register(inst.args[0]);
        if ty.bits() == 32 {
            let narrow = std::mem::replace(&mut source, self.temporary(Type::I64));
            emit!(self, "cvt.u64.u32 {source}, {narrow}");
        }
        match ty.space()? {
            Space::Flat => emit!(self, "mov.b64 {result}, {source}"),
            space => emit!(self, "cvta{}.u64 {result}, {source}", qualifier(space)),
        }
        Some(())
    }

    fn access(&mut self, inst: &Inst, mem: Mem, space: Space, address: &str) {
        let values: Vec<Value> = inst
            .results
            .iter()
            .chain(inst.args[1..].iter().copied())
            .collect();
        let ty = element(mem.width, self.func.ty(values[0]));
        let (ty, data) = match values[..] {
            [value] => (ty.to_owned(), self.register(value).to_string()),
            _ => (format!("v{}.{ty}", values.len()), self.vector(values)),
        };
        let cached = if mem.invariant && space == Space::Global {
            ".nc"
        } else {
            ""
        };
        match inst.op {
            Op::Load => emit!(
                self,
                "ld{}{cached}.{ty} {data}, {address}",
                qualifier(space)
            ),
            _ => emit!(self, "st{}.{ty} {address}, {data}", qualifier(space)),
        }
    }

    /// Sequential consistency is a fence and then the access, as in NVIDIA's own `cuda::atomic`.
    fn atomic(&mut self, inst: &Inst, mem: Mem, space: Space, address: &str) -> Option<()> {
        let reach = match space {
            Space::Private => return None,
            Space::Shared => scope(Scope::Block),
            Space::Global | Space::Flat => scope(mem.scope),
        };
        if mem.order == Order::SeqCst {
            emit!(self, "fence.sc.{reach}");
        }
        let acquires = mem.order.acquires() && inst.op.is(Flags::READS);
        let releases =
            mem.order.releases() && mem.order != Order::SeqCst && inst.op.is(Flags::WRITES);
        let order = [["relaxed", "release"], ["acquire", "acq_rel"]][usize::from(acquires)]
            [usize::from(releases)];
        let how = format!("{order}.{reach}{}", qualifier(space));
        let data: Vec<String> = inst.args[1..]
            .iter()
            .map(|&arg| self.register(arg).to_string())
            .collect();
        let data = data.join(", ");
        if inst.op == Op::AtomicStore {
            emit!(
                self,
                "st.{how}.{} {address}, {data}",
                storage(self.func.ty(inst.args[1]))
            );
            return Some(());
        }
        let (result, ty) = (self.operand(inst.result()), self.func.ty(inst.result()));
        let operation = match inst.op {
            Op::AtomicLoad => {
                emit!(self, "ld.{how}.{} {result}, {address}", storage(ty));
                return Some(());
            }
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
            _ => return None,
        };
        // `red` is no read as far as a later fence is concerned, and ptxas makes it where it may.
        emit!(
            self,
            "atom.{how}.{operation}{} {result}, {address}, {data}",
            ty.bits()
        );
        Some(())
    }
}
