//! A warp's registers, and the loops that apply one operation to all its lanes.
//!
//! A register is a row of 32 words; a 64-bit one is two rows, low then high. Constants and special
//! registers are rows too, so an operation sees one kind of operand. Bits above a register's
//! width are unspecified. The loops are plain `while`s, which stay quick without optimisation.

use super::types::{Class, Type};

pub const LANES: usize = 32;
/// One bit for each lane.
pub type Mask = u32;
pub type Row = [u32; LANES];
pub const ALL: Mask = u32::MAX;
/// What unwritten storage holds: a large integer, a wild address, and a NaN of either width.
pub const JUNK: u32 = 0x7ffd_ead5;

const LANE_BITS: Row = {
    let (mut bits, mut lane) = ([0; LANES], 0);
    while lane < LANES {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

/// Runs the body with `$lane` from 0 to 31.
macro_rules! every_lane {
    ($lane:ident => $body:expr) => {{
        let mut $lane = 0;
        while $lane < $crate::ptx::registers::LANES {
            $body;
            $lane += 1;
        }
    }};
}

/// Runs the body with each `$lane` of a mask, lowest first.
macro_rules! active_lanes {
    ($lane:ident in $mask:expr => $body:expr) => {{
        let mut rest: u32 = $mask;
        while rest != 0 {
            let $lane = rest.trailing_zeros() as usize % $crate::ptx::registers::LANES;
            rest &= rest - 1;
            $body;
        }
    }};
}
pub(super) use {active_lanes, every_lane};

/// A register or constant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reg {
    pub row: u32,
    pub wide: bool,
}

impl Reg {
    /// The low or high word of a 64-bit register.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn word(self, index: usize) -> Self {
        Self {
            row: self.row + index as u32,
            wide: false,
        }
    }

    pub fn words(self) -> impl Iterator<Item = Self> {
        (0..=usize::from(self.wide)).map(move |index| self.word(index))
    }
}

/// A predicate register, perhaps negated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pred {
    pub index: u32,
    pub flip: Mask,
}

impl Pred {
    pub const TRUE: Self = Self { index: 0, flip: 0 };
    /// Takes results that nothing reads.
    pub const SINK: Self = Self { index: 1, flip: 0 };
    pub const RESERVED: u32 = 2;

    pub fn negated(self) -> Self {
        Self {
            flip: !self.flip,
            ..self
        }
    }
}

/// A Rust type that one lane of a register can hold.
pub trait Lane: Copy + Send + Sync + 'static {
    const TYPE: Type;
    const WIDE: bool = Self::TYPE.bits == 64;
    fn from_raw(bits: u64) -> Self;
    fn raw(self) -> u64;
}

macro_rules! lane_types {
    ($($ty:ty: $class:ident, |$bits:ident| $from:expr, |$value:ident| $raw:expr;)*) => {$(
        impl Lane for $ty {
            const TYPE: Type = Type::new(Class::$class, 8 * size_of::<$ty>() as u32);
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn from_raw($bits: u64) -> Self {
                $from
            }
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn raw(self) -> u64 {
                let $value = self;
                $raw
            }
        }
    )*};
}

lane_types! {
    u16: Bits, |bits| bits as u16, |value| value as u64;
    i16: Signed, |bits| bits as i16, |value| value as u64;
    u32: Bits, |bits| bits as u32, |value| value as u64;
    i32: Signed, |bits| bits as i32, |value| value as u64;
    u64: Bits, |bits| bits, |value| value;
    i64: Signed, |bits| bits as i64, |value| value as u64;
    f32: Float, |bits| f32::from_bits(bits as u32), |value| value.to_bits() as u64;
    f64: Float, |bits| f64::from_bits(bits), |value| value.to_bits();
}

/// A register's rows, read as one type.
#[derive(Clone, Copy)]
pub struct Column<'a>(&'a Row, &'a Row);

impl Column<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn get<T: Lane>(self, lane: usize) -> T {
        let high = if T::WIDE {
            (self.1[lane] as u64) << 32
        } else {
            0
        };
        T::from_raw(self.0[lane] as u64 | high)
    }
}

pub struct Registers {
    rows: Vec<Row>,
    predicates: Vec<Mask>,
}

impl Registers {
    pub fn new(rows: usize, predicates: usize) -> Self {
        let mut predicates = vec![JUNK; predicates];
        predicates[Pred::TRUE.index as usize] = ALL;
        Self {
            rows: vec![[JUNK; LANES]; rows],
            predicates,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn row(&self, reg: Reg) -> &Row {
        &self.rows[reg.row as usize]
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn row_mut(&mut self, reg: Reg) -> &mut Row {
        &mut self.rows[reg.row as usize]
    }

    #[inline]
    pub fn column<T: Lane>(&self, reg: Reg) -> Column<'_> {
        let low = self.row(reg);
        Column(low, if T::WIDE { self.row(reg.word(1)) } else { low })
    }

    /// One lane's bits.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn get(&self, reg: Reg, lane: usize) -> u64 {
        let high = if reg.wide {
            self.row(reg.word(1))[lane]
        } else {
            0
        };
        self.row(reg)[lane] as u64 | (high as u64) << 32
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn set(&mut self, reg: Reg, lane: usize, bits: u64) {
        self.row_mut(reg)[lane] = bits as u32;
        if reg.wide {
            self.row_mut(reg.word(1))[lane] = (bits >> 32) as u32;
        }
    }

    /// Gives the lanes of `mask` one value.
    pub fn fill(&mut self, reg: Reg, mask: Mask, bits: u64) {
        self.write(reg, mask, &[bits as u32; LANES]);
        if reg.wide {
            self.write(reg.word(1), mask, &[(bits >> 32) as u32; LANES]);
        }
    }

    /// Writes one row in the lanes of `mask`.
    #[inline]
    pub fn write(&mut self, reg: Reg, mask: Mask, values: &Row) {
        let row = self.row_mut(reg);
        if mask == ALL {
            *row = *values
        } else {
            blend(row, mask, values)
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn predicate(&self, pred: Pred) -> Mask {
        self.predicates[pred.index as usize] ^ pred.flip
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn set_predicate(&mut self, pred: Pred, mask: Mask, value: Mask) {
        let bits = &mut self.predicates[pred.index as usize];
        *bits = *bits & !mask | value & mask;
    }

    /// The lanes in which `f` holds.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn test<T: Lane>(&self, a: Reg, b: Reg, f: impl Fn(T, T) -> bool) -> Mask {
        let (a, b) = (self.column::<T>(a), self.column::<T>(b));
        lanes_where(
            #[cfg_attr(not(debug_assertions), inline(always))]
            |lane| f(a.get(lane), b.get(lane)),
        )
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn lanes_where(holds: impl Fn(usize) -> bool) -> Mask {
    let (mut mask, bits) = (0, &LANE_BITS);
    every_lane!(lane => mask |= if holds(lane) { bits[lane] } else { 0 });
    mask
}

/// Copies the lanes of `mask`.
#[inline(never)]
pub fn blend(row: &mut Row, mask: Mask, values: &Row) {
    let bits = &LANE_BITS;
    every_lane!(lane => {
        let keep = if mask & bits[lane] == 0 { u32::MAX } else { 0 };
        row[lane] = row[lane] & keep | values[lane] & !keep;
    });
}
