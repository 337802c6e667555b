//! Addresses, loads and stores.

use isowave_ir::lean::*;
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

pub fn element(width: Width, ty: Type) -> &'static str {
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
                self.status_address(result);
            }
            (Op::ToFlat, _) => self.flat_address(inst)?,
            (Op::FromFlat, _) => self.specific_address(inst)?,
            (Op::GlobalAt | Op::ConstantAt, _) => {
                let (result, address) = (self.operand(inst.result()), self.register(inst.args[0]));
                emit!(self, "cvta.to.global.u64 {result}, {address}");
            }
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
            (op, Imm::Mem(mem)) if !op.is(Flags::DESCRIBED) => {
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

    pub fn status_address(&mut self, result: Operand) {
        match self.status {
            Some(record) => emit!(self, "mov.b64 {result}, {record}"),
            None => self.pointer_param(result, self.module.kernel.pieces.len()),
        }
    }

    /// Follows an access, so that the emulator can tell one variable's end from the next one's start.
    pub fn mark_bounds(&mut self, mem: Mem, space: Space) {
        let Some(object) = mem.object else { return };
        match (space, &self.module.objects[object].kind) {
            (Space::Shared, ObjectKind::Shared { size: 1.. })
                if self.facts.layout.offsets[object].is_some() =>
            {
                self.remark(format_args!("within $shared{}", object.0));
            }
            (Space::Private, _) if self.locals.contains(&object) => {
                self.remark(format_args!("within $local{}", object.0));
            }
            _ => {}
        }
    }

    fn pointer_param(&mut self, result: Operand, index: usize) {
        let generic = self.temporary(Type::FLAT);
        emit!(self, "ld.param.u64 {generic}, [$param{index}]");
        emit!(self, "cvta.to.global.u64 {result}, {generic}");
    }

    fn address_of(&mut self, result: Value, object: Object) -> Option<()> {
        let (result, data) = (self.operand(result), &self.module.objects[object]);
        match data.kind {
            ObjectKind::Buffer { param, .. } => {
                self.pointer_param(result, self.module.kernel.piece_at(param)?.0)
            }
            ObjectKind::Argument { param } => {
                let (index, _) = self.module.kernel.piece_at(param)?;
                emit!(self, "mov.u64 {result}, $param{index}")
            }
            ObjectKind::Table(_) => emit!(self, "mov.u64 {result}, $table{}", object.0),
            ObjectKind::DynamicShared => emit!(self, "mov.u32 {result}, $dynamic"),
            ObjectKind::Shared { size: 0 } | ObjectKind::Private { size: 0 } => {
                emit!(self, "mov.u32 {result}, {}", data.align)
            }
            ObjectKind::Shared { .. } => emit!(self, "mov.u32 {result}, $shared{}", object.0),
            ObjectKind::Private { .. } => {
                self.locals.insert(object);
                emit!(self, "mov.u32 {result}, $local{}", object.0);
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

    fn specific_address(&mut self, inst: &Inst) -> Option<()> {
        let (ty, result) = (self.func.ty(inst.result()), self.operand(inst.result()));
        let (flat, space) = (self.register(inst.args[0]), qualifier(ty.space()?));
        if ty.bits() == 32 {
            let wide = self.temporary(Type::I64);
            emit!(self, "cvta.to{space}.u64 {wide}, {flat}");
            emit!(self, "cvt.u32.u64 {result}, {wide}");
        } else {
            emit!(self, "cvta.to{space}.u64 {result}, {flat}");
        }
        Some(())
    }

    fn access(&mut self, inst: &Inst, mem: Mem, space: Space, address: &str) {
        let values: Vec<Value> = inst
            .results
            .iter()
            .followed_by(inst.args[1..].iter().copied())
            .collect_vec();
        let ty = element(mem.width, self.func.ty(values[0]));
        let (ty, data) = match values[..] {
            [value] => (ty.to_owned(), self.register(value).to_string()),
            _ => (format!("v{}.{ty}", values.len()), self.vector(values)),
        };
        let table = self
            .families
            .as_mut()
            .and_then(|all| all.table(inst.args[0]));
        let object = mem.object.map(|object| &self.module.objects[object].kind);
        let how = match space {
            _ if matches!(object, Some(ObjectKind::Argument { .. })) => ".param",
            _ if table.is_some_and(|table| self.facts.banked[table]) => ".const",
            Space::Global if mem.buffer.coherent => ".global.cg",
            Space::Global => match (mem.buffer.streaming, mem.invariant && inst.op == Op::Load) {
                (true, true) => ".global.cs.nc",
                (true, false) => ".global.cs",
                (false, true) => ".global.nc",
                (false, false) => ".global",
            },
            _ => qualifier(space),
        };
        match inst.op {
            Op::Load => emit!(self, "ld{how}.{ty} {data}, {address}"),
            _ => emit!(self, "st{how}.{ty} {address}, {data}"),
        }
        self.mark_bounds(mem, space);
    }
}
