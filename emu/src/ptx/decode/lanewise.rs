//! Makes an action from a function of one lane's operands.
//!
//! The typed forms compile to one vectorised loop each, and are for common instructions. The
//! general form shares one loop among all the rest, which keeps the crate quick to build.

use super::{Decoded, Decoder};
use crate::ptx::code::{Action, Lanewise};
use crate::ptx::registers::{LANES, Lane, Mask, Reg, Registers, active_lanes, every_lane};
use crate::ptx::types::Type;
use isowave_lean::*;
use std::marker::PhantomData;

/// Any function that an action can keep.
pub trait Keep: Send + Sync + 'static {}
impl<T: Send + Sync + 'static> Keep for T {}

type General = Box<dyn Fn([u64; 4]) -> u64 + Send + Sync>;

/// A function of one lane's operands, with its signature.
struct EachLane<F, Signature>(F, PhantomData<Signature>);

macro_rules! arities {
    ($($name:ident: $($ty:ident $index:literal),*;)*) => {$(
        impl<D: Lane, $($ty: Lane,)* F> Lanewise for EachLane<F, fn($($ty),*) -> D>
        where
            F: Fn($($ty),*) -> D + Keep,
        {
            fn run(&self, operands: &[Reg; 4], registers: &mut Registers, mask: Mask) {
                let sources = [$(registers.column::<$ty>(operands[1 + $index])),*];
                let (mut low, mut high) = ([0; LANES], [0; LANES]);
                every_lane!(lane => {
                    let bits = (self.0)($(sources[$index].get(lane)),*).raw();
                    low[lane] = bits as u32;
                    if D::WIDE {
                        high[lane] = (bits >> 32) as u32;
                    }
                });
                registers.write(operands[0], mask, &low);
                if D::WIDE {
                    registers.write(operands[0].word(1), mask, &high);
                }
            }
        }

        impl Decoder<'_> {
            pub fn $name<D: Lane, $($ty: Lane),*>(&mut self, f: impl Fn($($ty),*) -> D + Keep) -> Decoded {
                let f = EachLane(f, PhantomData::<fn($($ty),*) -> D>);
                self.typed(D::TYPE, const { &[$($ty::TYPE),*] }, Box::new(f))
            }
        }
    )*};
}

arities! {
    unary: A 0;
    binary: A 0, B 1;
    ternary: A 0, B 1, C 2;
}

impl Decoder<'_> {
    fn typed(&mut self, dest: Type, types: &[Type], f: Box<dyn Lanewise>) -> Decoded {
        let mut operands = [self.dest(dest)?; 4];
        for (index, &ty) in types.iter().enumerate() {
            operands[1 + index] = self.source(ty)?;
        }
        Ok(Action::Lanewise(f, operands))
    }

    pub fn operands<const N: usize>(
        &mut self,
        dest: Type,
        types: [Type; N],
    ) -> Decoded<(Reg, [Reg; N])> {
        let dest = self.dest(dest)?;
        let mut sources = [Reg::default(); N];
        for (source, ty) in sources.iter_mut().beside(types.each()) {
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
        let sources = types.iter().map(|&ty| Decoded::Ok((self.source(ty)?, ty)));
        Ok(Action::general(dest, sources.try_collect_vec()?, f))
    }
}

impl Action {
    pub fn unary<D: Lane, A: Lane>(dest: Reg, a: Reg, f: impl Fn(A) -> D + Keep) -> Self {
        let f = EachLane(f, PhantomData::<fn(A) -> D>);
        Self::Lanewise(Box::new(f), [dest, a, a, a])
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
