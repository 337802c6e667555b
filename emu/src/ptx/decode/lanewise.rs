//! Makes an action from a function of one lane's operands.
//!
//! The typed forms compile to one vectorised loop each, and are for common instructions. The
//! general form shares one loop among all the rest, which keeps the crate quick to build.

use super::{Decoded, Decoder};
use crate::ptx::code::Action;
use crate::ptx::registers::{Lane, Reg, active_lanes};
use crate::ptx::types::Type;

/// Any function that an action can keep.
pub trait Keep: Send + Sync + 'static {}
impl<T: Send + Sync + 'static> Keep for T {}

type General = Box<dyn Fn([u64; 4]) -> u64 + Send + Sync>;

impl Decoder<'_> {
    pub fn unary<D: Lane, A: Lane>(&mut self, f: impl Fn(A) -> D + Keep) -> Decoded {
        let (dest, a) = (self.dest(D::TYPE)?, self.source(A::TYPE)?);
        Ok(Action::unary(dest, a, f))
    }

    pub fn binary<D: Lane, A: Lane, B: Lane>(&mut self, f: impl Fn(A, B) -> D + Keep) -> Decoded {
        let (dest, [a, b]) = self.operands(D::TYPE, [A::TYPE, B::TYPE])?;
        Ok(Action::compute(move |registers, mask| {
            registers.map(
                dest,
                mask,
                [a, b, a],
                #[inline(always)]
                |a, b, _: A| f(a, b),
            );
        }))
    }

    pub fn ternary<D: Lane, A: Lane, C: Lane>(
        &mut self,
        f: impl Fn(A, A, C) -> D + Keep,
    ) -> Decoded {
        let (dest, sources) = self.operands(D::TYPE, [A::TYPE, A::TYPE, C::TYPE])?;
        Ok(Action::compute(move |registers, mask| {
            registers.map(dest, mask, sources, &f);
        }))
    }

    pub fn operands<const N: usize>(
        &mut self,
        dest: Type,
        types: [Type; N],
    ) -> Decoded<(Reg, [Reg; N])> {
        let dest = self.dest(dest)?;
        let mut sources = [Reg::default(); N];
        for (source, ty) in sources.iter_mut().zip(types) {
            *source = self.source(ty)?;
        }
        Ok((dest, sources))
    }

    /// `f` gets up to four operands, each extended to 64 bits by its type.
    pub fn general(
        &mut self,
        dest: Type,
        types: &[Type],
        f: impl Fn([u64; 4]) -> u64 + Keep,
    ) -> Decoded {
        self.general_boxed(dest, types, Box::new(f))
    }

    fn general_boxed(&mut self, dest: Type, types: &[Type], f: General) -> Decoded {
        let dest = self.dest(dest)?;
        let sources = types.iter().map(|&ty| Ok((self.source(ty)?, ty)));
        Ok(Action::general(dest, sources.collect::<Decoded<_>>()?, f))
    }
}

impl Action {
    pub fn unary<D: Lane, A: Lane>(dest: Reg, a: Reg, f: impl Fn(A) -> D + Keep) -> Self {
        Self::compute(move |registers, mask| {
            registers.map(
                dest,
                mask,
                [a; 3],
                #[inline(always)]
                |a, _: A, _: A| f(a),
            );
        })
    }

    pub fn general(dest: Reg, sources: Vec<(Reg, Type)>, f: General) -> Self {
        Self::compute(move |registers, mask| {
            active_lanes!(lane in mask => {
                let (mut values, mut index) = ([0; 4], 0);
                while index < sources.len() {
                    let (reg, ty) = sources[index];
                    values[index] = ty.extend(registers.get(reg, lane));
                    index += 1;
                }
                registers.set(dest, lane, f(values));
            });
        })
    }

    /// Copies a register, or as much of it as `dest` holds.
    pub fn copy(dest: Reg, source: Reg) -> Self {
        Self::compute(move |registers, mask| {
            registers.write(dest, mask, &{ *registers.row(source) });
            if dest.wide {
                registers.write(dest.word(1), mask, &{ *registers.row(source.word(1)) });
            }
        })
    }
}
