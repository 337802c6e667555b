//! The functions of the library that have no body, marked `#[intrinsic = "name"]`.
//!
//! A name that is not listed here is an IR opcode, applied to the arguments as they are.

mod atomic;
mod buffer;

use isowave_ir::lean::*;
use isowave_ir::{Imm, Isa, Matrix, Op, Type, Value};

use super::place::{Address, Place};
use super::{Emit, Flow, Values};
use crate::compiler::{Instance, Result, refuse};
use crate::types::{Env, Int, Ty};

impl Emit<'_, '_> {
    pub(super) fn intrinsic(
        &mut self,
        name: &str,
        callee: &Instance,
        args: Vec<Values>,
    ) -> Flow<Values> {
        let (ty, flat) = (
            callee.args.first().copied().unwrap_or(Ty::UNIT),
            args.concat(),
        );
        Ok(match name {
            "same" => flat.into(),
            "len" => [flat[1]].into(),
            "fast_math" => [self.b.bool(self.frame.fast_math)].into(),
            "checked" => [self.b.bool(!self.frame.unchecked)].into(),
            "compile_time" => [self.b.bool(self.unit.compile_time)].into(),
            "is_constant" => [self.b.bool(flat.iter().all(|&v| self.known(v).is_some()))].into(),
            "is_signed" => {
                let signed = matches!(self.head(ty), crate::types::Head::Int(int) if int.signed);
                [self.b.bool(signed)].into()
            }
            "is_scalar" => {
                let is_scalar = self.head(ty).is_scalar();
                [self.b.bool(is_scalar)].into()
            }
            "is_float" => {
                let is_float = self.head(ty).is_float();
                [self.b.bool(is_float)].into()
            }
            "size_of" | "align_of" | "bytes" => {
                let layout = self.layout(ty)?;
                if !layout.portable && name != "bytes" {
                    return Ok(refuse(format!(
                        "`{}` is laid out differently in a kernel: ask only about numbers, arrays \
                         and `#[repr(C)]` structs",
                        self.cx.show(ty)
                    ))?);
                }
                [self.b.i64(if name == "align_of" {
                    layout.align
                } else {
                    layout.size
                })]
                .into()
            }
            "uninit" => match self.layout(ty)? {
                layout if layout.is_large() => [self.allocate(&layout)?.pointer].into(),
                layout => self.undefined(&layout),
            },
            "zeroed" => {
                let types = self.movable(ty)?.types().each();
                types.map_few(|ty| self.b.constant(ty, 0))
            }
            "loop_body" => self.loop_body(flat.into())?,
            "atomic" => self.plain_atomic(ty, &args)?,
            "scoped_fence" => self.fence(flat[0], flat[1]),
            "need_buffer" => self.need_buffer(&flat),
            "buffer_atomic" => self.buffer_atomic(ty, &args)?,
            "buffer_load" => self.buffer_load(ty, &args)?,
            "buffer_store" => self.buffer_store(ty, &args)?,
            "buffer_load_format" | "buffer_store_format" => self.formatted(&callee.args, &args)?,
            "plain_load" => self.plain_load(ty, &args)?,
            "plain_store" => self.plain_store(ty, &args)?,
            "offset" => {
                let layout = self.layout(ty)?;
                let first = Address::new(flat[0], layout.align);
                let element = self.element(first, args[1][0], layout.size);
                let rest = args.get(2).into_iter().flat().copied();
                [self.pointer(element)]
                    .each()
                    .followed_by(rest)
                    .collect_few()
            }
            "discriminant" => [self.discriminant(flat[0], ty)?].into(),
            "select" if !self.layout(ty)?.is_large() => {
                let pairs = args[1].iter().beside(&args[2]);
                pairs.map_few(|(&a, &b)| self.op(Op::Select, &[flat[0], a, b]))
            }
            "select" => [self.op(Op::Select, &flat)].into(),
            "refuse" => refuse(self.string_of(flat[0]).unwrap_or_default())?,
            _ => match Op::from_name(name) {
                Some(op) => self.opcode(op, callee, &args)?,
                None => refuse(format!("isowave has no intrinsic `{name}`"))?,
            },
        })
    }

    /// A number that orders the variants of an enum as their tags do.
    fn discriminant(&mut self, reference: Value, ty: Ty) -> Result<Value> {
        let layout = self.layout(ty)?;
        let place = Place::Memory(Address::new(reference, layout.align));
        let (Some(tag), Some((int, _))) = (self.tag(&place, &layout), &layout.tag) else {
            return Ok(self.b.i64(0));
        };
        let value = self.resize(&[tag], *int, Int::new(64, true))[0];
        if int.bits < 64 || int.signed {
            return Ok(value);
        }
        let top = self.b.i64(1 << 63);
        Ok(self.op(Op::Xor, &[value, top]))
    }

    fn opcode(&mut self, op: Op, callee: &Instance, args: &[Values]) -> Result<Values> {
        let written = &self.cx.function(callee.def)?.ret;
        let env = Env::new(callee.def, callee.args.clone());
        let ret = self.cx.normalized(|cx| cx.lower(written, &env))?;
        let (layout, flat) = (self.layout(ret)?, args.concat());
        let types = layout.types();
        let (imm, operands) = match op {
            Op::ThreadId | Op::BlockId | Op::BlockDim | Op::GridDim | Op::GlobalId => {
                (Imm::Axis(self.known(flat[0]).unwrap_or(0) as u8), &[][..])
            }
            Op::Shuffle
            | Op::ShuffleXor
            | Op::ShuffleUp
            | Op::ShuffleDown
            | Op::First
            | Op::ShuffleAmong
            | Op::Uniform
            | Op::BlockUniform => {
                if types.contains(&Type::FLAT) {
                    return refuse(
                        "a wave cannot exchange a reference or a large array: exchange an index, \
                         or use shared memory",
                    );
                }
                let (mask, rest) = flat.split_at(usize::from(op == Op::ShuffleAmong));
                let (value, lane) = rest.split_at(types.len());
                return Ok(value.iter().map_few(|&v| self.exchange(op, mask, v, lane)));
            }
            Op::PtxValue | Op::PtxPure | Op::PtxRead | Op::PtxEffect => {
                return self.inline_ptx(op, &layout, args);
            }
            Op::HasIsa => {
                let isa = self.known(flat[0]).and_then(Isa::numbered);
                (Imm::Isa(isa.unwrap_or_default()), &[][..])
            }
            Op::Lacks => {
                let what = self.string_of(flat[0]).unwrap_or_default();
                (Imm::Text(self.unit.module.texts.push(what)), &[][..])
            }
            Op::Mma => {
                let kind = self.known(flat[0]).unwrap_or(0) as usize;
                (Imm::Matrix(Matrix::NAMES[kind].0), &flat[1..])
            }
            Op::GlobalAt | Op::ConstantAt => {
                let at = self.op(op, &flat);
                return Ok([self.op(Op::ToFlat, &[at])].into());
            }
            _ if types.len() == 1 => return Ok([self.typed_op(op, &flat, types[0])].into()),
            _ => (Imm::None, &flat[..]),
        };
        Ok(self.b.inst(op, imm, operands, &types).iter().collect_few())
    }

    /// Moves one scalar between lanes, 32 bits at a time.
    fn exchange(&mut self, op: Op, mask: &[Value], value: Value, lane: &[Value]) -> Value {
        match self.b.ty(value) {
            Type::Bool => {
                let number = self.as_number(value);
                let moved = self.exchange(op, mask, number, lane);
                self.is_nonzero(moved)
            }
            Type::F64 => {
                let bits = self.typed_op(Op::Bitcast, &[value], Type::I64);
                let moved = self.exchange(op, mask, bits, lane);
                self.typed_op(Op::Bitcast, &[moved], Type::F64)
            }
            Type::I64 => {
                let halves = [Op::Trunc, Op::High].map_each(|half| {
                    let half = self.op(half, &[value]);
                    self.exchange(op, mask, half, lane)
                });
                self.op(Op::Pair, &halves)
            }
            _ => self.b.op(op, &[mask, &[value], lane].concat()),
        }
    }
}
