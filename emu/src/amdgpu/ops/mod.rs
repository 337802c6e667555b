//! What instructions compute, by mnemonic, after AMD's ISA guides.
//!
//! A vector operation is a function of one lane's values. Its Rust signature tells the decoder the
//! operands' types, and [`unary`] and its kin wrap it in a loop over a whole register. Those of
//! [`rare`] share a loop among all operations of one signature, which keeps the crate quick to build.

mod atomic;
mod compare;
mod division;
mod float;
mod format;
mod integer;
mod scalar;

pub use atomic::{AtomicFn, atomic};
pub use compare::{class, compare};
pub use format::{F16, Float};
pub use scalar::{ScalarFn, scalar};

use super::{LANES, Row};
use std::marker::PhantomData;

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    B16,
    F16,
    /// An f16 that an f32 operation converts as it reads or writes it.
    Mixed,
    B32,
    F32,
    U64,
    I64,
    F64,
    /// One bit of a scalar register for each lane.
    Mask,
}

impl Type {
    #[inline]
    pub const fn is_wide(self) -> bool {
        matches!(self, Self::U64 | Self::I64 | Self::F64)
    }

    pub fn is_half(self) -> bool {
        matches!(self, Self::B16 | Self::F16 | Self::Mixed)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::Mixed | Self::F32 | Self::F64)
    }
}

/// The low and high words of each source.
pub type Inputs<'a> = [[&'a Row; 2]; 4];

#[derive(Default)]
pub struct Output {
    pub words: [Row; 2],
    /// All ones or zero in each lane.
    pub flags: Row,
}

/// An operation on whole registers.
pub trait RowFn: Send + Sync {
    fn call(&self, inputs: &Inputs<'_>, output: &mut Output);
}

pub struct VectorOp {
    pub run: Box<dyn RowFn>,
    pub sources: &'static [Type],
    pub result: Option<Type>,
    pub has_flag: bool,
}

/// The vector operation with this mnemonic, less its `v_`.
pub fn vector(name: &str) -> Option<VectorOp> {
    integer::lookup(name).or_else(|| float::lookup(name))
}

pub use integer::{saturating, shift_by};

pub trait Value: Copy + 'static {
    const TYPE: Type;
    fn from_words(low: u32, high: u32) -> Self;
    fn to_bits(self) -> u64;
}

macro_rules! values {
    ($($ty:ty: $kind:ident, |$bits:ident| $from:expr, |$value:ident| $to:expr;)*) => {$(
        impl Value for $ty {
            const TYPE: Type = Type::$kind;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn from_words(low: u32, high: u32) -> Self {
                let $bits = (high as u64) << 32 | low as u64;
                $from
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn to_bits(self) -> u64 {
                let $value = self;
                $to
            }
        }
    )*};
}

values! {
    u16: B16, |bits| bits as u16, |value| value as u64;
    i16: B16, |bits| bits as i16, |value| value as u16 as u64;
    F16: F16, |bits| F16(bits as u16), |value| value.0 as u64;
    u32: B32, |bits| bits as u32, |value| value as u64;
    i32: B32, |bits| bits as i32, |value| value as u32 as u64;
    f32: F32, |bits| f32::from_bits(bits as u32), |value| f32::to_bits(value) as u64;
    u64: U64, |bits| bits, |value| value;
    i64: I64, |bits| bits as i64, |value| value as u64;
    f64: F64, |bits| f64::from_bits(bits), |value| f64::to_bits(value);
}

/// One lane's bit of a mask.
#[derive(Clone, Copy)]
struct Flag(bool);

values! {
    Flag: Mask, |bits| Flag(bits as u32 != 0), |value| value.0 as u64;
}

/// What an operation returns: a value, a flag, or both.
trait Outcome: 'static {
    const RESULT: Option<Type>;
    const HAS_FLAG: bool;
    fn write(self, output: &mut Output, lane: usize);
}

impl<T: Value> Outcome for T {
    const RESULT: Option<Type> = Some(T::TYPE);
    const HAS_FLAG: bool = false;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(self, output: &mut Output, lane: usize) {
        let bits = self.to_bits();
        output.words[0][lane] = bits as u32;
        if const { T::TYPE.is_wide() } {
            output.words[1][lane] = (bits >> 32) as u32;
        }
    }
}

impl Outcome for bool {
    const RESULT: Option<Type> = None;
    const HAS_FLAG: bool = true;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(self, output: &mut Output, lane: usize) {
        output.flags[lane] = if self { u32::MAX } else { 0 };
    }
}

impl<T: Value> Outcome for (T, bool) {
    const RESULT: Option<Type> = Some(T::TYPE);
    const HAS_FLAG: bool = true;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(self, output: &mut Output, lane: usize) {
        self.0.write(output, lane);
        self.1.write(output, lane);
    }
}

/// A function of one lane's values, with its signature.
struct EachLane<F, Signature>(F, PhantomData<Signature>);

macro_rules! arities {
    ($($name:ident: $($ty:ident $index:literal),*;)*) => {
        $(
            impl<$($ty: Value,)* R: Outcome, F> RowFn for EachLane<F, fn($($ty),*) -> R>
            where
                F: Fn($($ty),*) -> R + Send + Sync,
            {
                fn call(&self, &inputs: &Inputs<'_>, output: &mut Output) {
                    let mut lane = 0;
                    while lane < LANES {
                        (self.0)($($ty::from_words(inputs[$index][0][lane], inputs[$index][1][lane])),*)
                            .write(output, lane);
                        lane += 1;
                    }
                }
            }

            fn $name<$($ty: Value,)* R: Outcome>(
                f: impl Fn($($ty),*) -> R + Send + Sync + 'static,
            ) -> VectorOp {
                VectorOp {
                    run: Box::new(EachLane(f, PhantomData::<fn($($ty),*) -> R>)),
                    sources: const { &[$($ty::TYPE),*] },
                    result: R::RESULT,
                    has_flag: R::HAS_FLAG,
                }
            }
        )*

        mod rare {
            use super::{Outcome, Value, VectorOp};
            $(pub(super) fn $name<$($ty: Value,)* R: Outcome>(f: fn($($ty),*) -> R) -> VectorOp {
                super::$name(f)
            })*
        }
    };
}

arities! {
    unary: A 0;
    binary: A 0, B 1;
    ternary: A 0, B 1, C 2;
    quaternary: A 0, B 1, C 2, D 3;
}
