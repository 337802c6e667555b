//! Casts with `as`.

use isowave_ir::{Op, Type, Value};

use super::{Emit, Flow, Values};
use crate::compiler::{ill_typed, refuse};
use crate::types::{Head, Int, Scalar, Ty};

impl Emit<'_, '_> {
    pub(super) fn cast(&mut self, mut value: Values, from: Ty, to: Ty) -> Flow<Values> {
        let (from, to) = (self.cx.types.concrete(from), self.cx.types.concrete(to));
        if from == to {
            return Ok(value);
        }
        let integer = match self.head(from) {
            Head::Int(int) => Some(int),
            Head::Char => Some(Int::new(32, false)),
            Head::Bool => {
                value[0] = self.as_number(value[0]);
                Some(Int::new(8, false))
            }
            Head::Adt(_) if value.len() == 1 => self.layout(from)?.tag.as_ref().map(|tag| tag.0),
            Head::Function(_) | Head::Closure(_) => {
                return Ok(refuse(
                    "a function has no address in a kernel: call it directly",
                )?);
            }
            _ => None,
        };
        Ok(match (integer, self.head(from), self.head(to)) {
            (Some(int), _, Head::Int(other)) => self.resize(&value, int, other),
            // Rust has no such cast, but the library's generic code uses it.
            (Some(_), _, Head::Bool) => [self.is_nonzero(value[0])].into(),
            (Some(int), _, Head::Char) if int.bits == 8 => value,
            (Some(int), _, Head::Float(_)) if int.bits == 128 => {
                let name = if int.signed {
                    "wide::s_to_f"
                } else {
                    "wide::u_to_f"
                };
                self.call_library(name, &[to], vec![value])?
            }
            (Some(int), _, Head::Float(bits)) => {
                let op = if int.signed { Op::SToF } else { Op::UToF };
                let ty = if bits == 32 { Type::F32 } else { Type::F64 };
                [self.typed_op(op, &value, ty)].into()
            }
            (_, Head::Float(_), Head::Int(int)) if int.bits == 128 => {
                let value = self.cast(value, from, Ty::F64)?;
                let name = if int.signed {
                    "wide::f_to_s"
                } else {
                    "wide::f_to_u"
                };
                self.call_library(name, &[], vec![value])?
            }
            (_, Head::Float(_), Head::Int(int)) => [self.saturate(value[0], int)].into(),
            (_, Head::Float(32), Head::Float(_)) => [self.op(Op::FExt, &value)].into(),
            (_, Head::Float(_), Head::Float(_)) => [self.op(Op::FNarrow, &value)].into(),
            _ => {
                let (from, to) = (self.cx.show(from), self.cx.show(to));
                ill_typed(format!("cannot cast `{from}` to `{to}`"))?
            }
        })
    }

    pub(super) fn resize(&mut self, value: &[Value], from: Int, to: Int) -> Values {
        let mut low = value[0];
        match (from.bits, to.bits) {
            (128, 128) => return value.into(),
            (..=32, 64..) => low = self.op(if from.signed { Op::SExt } else { Op::ZExt }, &[low]),
            (64.., ..=32) => low = self.op(Op::Trunc, &[low]),
            _ => {}
        }
        if to.bits == 128 {
            let top = self.b.i32(63);
            let high = match from.signed {
                true => self.op(Op::ShrS, &[low, top]),
                false => self.b.i64(0),
            };
            return [low, high].into();
        }
        let fits = from.bits < to.bits && (to.signed || !from.signed);
        [if fits { low } else { self.wrap(low, to) }].into()
    }

    fn saturate(&mut self, float: Value, int: Int) -> Value {
        let op = if int.signed { Op::FToS } else { Op::FToU };
        let value = self.typed_op(op, &[float], Scalar::Int(int).ty());
        if int.bits >= 32 {
            return value;
        }
        let max = (int.mask() >> u32::from(int.signed)) as u32;
        let (high, low) = (self.b.i32(max), self.b.i32(!max));
        if !int.signed {
            return self.op(Op::MinU, &[value, high]);
        }
        let value = self.op(Op::MinS, &[value, high]);
        self.op(Op::MaxS, &[value, low])
    }
}
