//! The entry point, which reads its parameters as the ABI lays them out.

use isowave_ir::lean::*;
use isowave_ir::{
    self as ir, Builder, Imm, Loc, Mem, ObjectKind, Op, PieceKind, Pin, Type, Value, Width,
};

use super::{Emit, Frame, Unit, Values};
use crate::api::{Param, ParamKind};
use crate::compiler::{At, Compiler, Instance, Result, refuse};
use crate::defs::DefId;
use crate::syntax::Segment;
use crate::types::{Env, Head, Layout, Scalar, Ty};

/// What the drivers let a kernel's parameters take, less the status pointer.
const MAX_PARAM_BYTES: u64 = 4088;

/// A kernel to compile.
pub struct Entry {
    pub def: DefId,
    pub arguments: Segment,
    /// Where the arguments are written.
    pub scope: DefId,
    pub kernel: ir::Kernel,
}

impl Compiler<'_> {
    pub fn kernel(&mut self, entry: &Entry) -> Result<(Unit, Vec<Param>)> {
        let function = self.function(entry.def)?;
        self.entry_point(entry).at(function.pos)
    }

    fn entry_point(&mut self, entry: &Entry) -> Result<(Unit, Vec<Param>)> {
        let (def, function) = (entry.def, self.function(entry.def)?);
        if self.defs.container(def).is_some() {
            return refuse("a kernel must be a free function");
        }
        let args = self.isolated(|this| {
            let env = Env::new(entry.scope, Default::default());
            let args = this.arguments(def, &[], &entry.arguments, &env, false)?;
            this.solve()?;
            Ok(this.types.concrete_list(&args))
        })?;
        let instance = Instance { def, args };
        let body = self.body(&instance)?;
        if !matches!(self.types.concrete(body.ret), Ty::UNIT | Ty::NEVER) {
            return refuse("a kernel returns nothing: write the result to a `&mut` parameter");
        }
        let mut unit = Unit::new(entry.kernel.clone(), false);
        let name = &entry.kernel.name;
        let func = unit
            .module
            .functions
            .push(ir::Function::new(name, &[], &[]));
        unit.functions.insert(instance, (func, false));
        let b = Builder::new(name, &[], &[]);
        let mut emit = Emit::new(self, &mut unit, b, Frame::of(function));
        let (mut params, mut values, mut dynamic) = (Vec::new(), Vec::new(), None);
        for (pattern, written) in body.params.iter().beside(&function.params) {
            let pos = written.pat.pos;
            emit.b.loc = pos.0.map_or(Loc::KERNEL, Loc);
            let (param, value) = emit
                .parameter(pattern.ty, written.pin, &mut dynamic)
                .at(pos)?;
            params.push(param);
            values.push(value);
        }
        emit.b.loc = Loc::KERNEL;
        emit.whole_body(&body, values, None)?;
        unit.module.functions[func] = emit.b.finish();
        Ok((unit, params))
    }
}

impl Emit<'_, '_> {
    fn piece(&mut self, kind: PieceKind, size: u64, align: u64) -> Result<u32> {
        let kernel = &mut self.unit.module.kernel;
        let offset = kernel.add_piece(kind, size.min(MAX_PARAM_BYTES) as u32, align as u32);
        if u64::from(offset) + size > MAX_PARAM_BYTES {
            return refuse(format!(
                "a kernel's parameters may take {MAX_PARAM_BYTES} bytes in all: pass this in a \
                 buffer, by reference"
            ));
        }
        Ok(offset)
    }

    fn read_param(&mut self, offset: u32, ty: Type, width: Width) -> Value {
        let mem = Mem::new(width, offset as i32, width.bytes(ty));
        self.b.inst(Op::Param, Imm::Mem(mem), &[], &[ty]).get(0)
    }

    fn number_piece(&mut self, kind: PieceKind, ty: Type) -> Result<Value> {
        let offset = self.piece(kind, ty.bytes().into(), ty.bytes().into())?;
        let value = self.read_param(offset, ty, Width::Full);
        Ok(if ty == Type::I32 {
            self.op(Op::ZExt, &[value])
        } else {
            value
        })
    }

    fn parameter(
        &mut self,
        ty: Ty,
        pin: Option<Pin>,
        dynamic: &mut Option<ir::Object>,
    ) -> Result<(Param, Values)> {
        let ty = self.cx.types.concrete(ty);
        let (head, referent) = (self.head(ty), self.cx.types.peel(ty));
        let (kind, element) = match (head, self.head(referent), pin) {
            (Head::Ref(_), Head::Slice, Some(Pin::Shared)) => {
                (ParamKind::SharedSlice, self.cx.types.inner(referent))
            }
            (_, _, Some(Pin::Shared)) => {
                return refuse(
                    "a `#[shared]` parameter is a slice, `&mut [T]`; for a fixed size, write \
                     `#[shared] let mut name: Type;` in the body",
                );
            }
            (_, _, Some(Pin::Private)) => {
                return refuse(
                    "the host cannot pass a thread's private memory: take the value itself, or \
                     remove `#[private]`",
                );
            }
            (Head::Ref(_), Head::Slice, _) => (ParamKind::Slice, self.cx.types.inner(referent)),
            (Head::Ref(_), ..) => (ParamKind::Reference, referent),
            _ => (ParamKind::Value, ty),
        };
        let layout = match self.head(element) {
            Head::Str => return refuse("a kernel cannot take a string: pass its bytes, `&[u8]`"),
            _ => self.layout(element)?,
        };
        if !layout.portable {
            return refuse(format!(
                "`{}` has no layout that the host and a GPU agree on: pass numbers, arrays, or a \
                 `#[repr(C)]` struct of those, and each slice as its own parameter",
                self.cx.show(element)
            ));
        }
        let writable = kind != ParamKind::Value && (head == Head::Ref(true) || layout.has_atomic);
        if let Some(pin) = pin {
            self.check_pin(pin, ty)?;
        }
        if layout.size == 0 && matches!(kind, ParamKind::Slice | ParamKind::SharedSlice) {
            return refuse("the elements of this slice have no size: pass its length instead");
        }
        let values = match kind {
            ParamKind::Value => self.by_value(&layout)?,
            ParamKind::SharedSlice => self.shared_slice(&layout, dynamic)?,
            _ => {
                let param = self.piece(PieceKind::Pointer, 8, 8)?;
                let is_slice = matches!(kind, ParamKind::Slice);
                let size = layout.size.try_into().unwrap_or(0);
                let object = self.object(
                    ObjectKind::Buffer {
                        param,
                        writable,
                        pin: pin.unwrap_or(Pin::Global),
                        element: if is_slice { size } else { 0 },
                        size: if is_slice { 0 } else { size },
                        is_short: false,
                    },
                    layout.align,
                );
                let mut values = Few::One([self.address_of(object)]);
                if kind == ParamKind::Slice {
                    values.push(self.number_piece(PieceKind::Length, Type::I64)?);
                }
                values
            }
        };
        let param = Param {
            kind,
            type_name: self.cx.show(element),
            size: layout.size,
            align: layout.align,
            offsets: layout.checksum(),
            writable,
            atomic: layout.has_atomic,
            described: pin == Some(Pin::Buffer),
        };
        Ok((param, values))
    }

    fn by_value(&mut self, layout: &Layout) -> Result<Values> {
        if layout.size == 0 {
            return Ok(Few::None);
        }
        let start = self.piece(PieceKind::Value, layout.size, layout.align)?;
        let mut leaves = Vec::new();
        layout.flatten(0, &mut leaves);
        let values = leaves.iter().map(|leaf| {
            let (offset, width) = (start + leaf.offset as u32, leaf.scalar.width());
            if leaf.scalar != Scalar::Bool {
                return self.read_param(offset, leaf.scalar.ty(), width);
            }
            let byte = self.read_param(offset, Type::I32, width);
            self.is_nonzero(byte)
        });
        let values: Values = values.collect_few();
        if !layout.is_large() {
            return Ok(values);
        }
        let copy = self.allocate(layout)?;
        for (leaf, &value) in leaves.each().beside(&values) {
            self.store(copy, leaf, value);
        }
        Ok([copy.pointer].into())
    }

    fn shared_slice(
        &mut self,
        element: &Layout,
        dynamic: &mut Option<ir::Object>,
    ) -> Result<Values> {
        element.check_shareable()?;
        if element.align > 1024 {
            return refuse(
                "the elements of a `#[shared]` slice can be aligned to 1,024 bytes at most: declare \
                 an array with `#[shared] let` instead",
            );
        }
        let object = *dynamic.get_or_insert_with(|| self.object(ObjectKind::DynamicShared, 16));
        let align = &mut self.unit.module.objects[object].align;
        *align = (element.align as u32).max(*align);
        let offset = self.number_piece(PieceKind::Value, Type::I32)?;
        let length = self.number_piece(PieceKind::Value, Type::I32)?;
        // The ABI makes it a multiple of 16, and this tells the optimiser.
        let (start, mask) = (self.address_of(object), self.b.i64(!15));
        let offset = self.b.op(Op::And, &[offset, mask]);
        Ok([self.b.op(Op::PtrAdd, &[start, offset]), length].into())
    }
}
