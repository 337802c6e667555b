//! Addresses, loads and stores.

use isowave_ir::{Flags, Imm, Inst, Mem, Object, ObjectKind, Op, Space, Type, Value, Width};

use crate::writer::{Operand, Writer, emit, storage};

pub fn qualifier(space: Space) -> &'static str {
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

impl Writer<'_> {
    /// `None` if the instruction is of another family.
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
            (Op::Fence, Imm::Mem(mem)) => self.fence(mem),
            (op, Imm::Mem(mem)) => {
                let space = self.func.ty(inst.args[0]).space()?;
                let address = format!("[{}+{}]", self.register(inst.args[0]), mem.offset);
                match op.is(Flags::ATOMIC) {
                    true => self.atomic(inst, mem, space, &address),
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
}
