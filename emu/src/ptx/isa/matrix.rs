//! A warp's matrix instructions: `mma` and `ldmatrix`.
//!
//! Lane `4 * g + t` holds part of row `g` of each 8 by 8 tile of words: the `t`th word. Products are
//! summed in `f32`, in order and rounding to nearest; a card's order and rounding are unspecified.

use crate::ptx::code::{Action, Effect, Fault};
use crate::ptx::decode::{Decoded, Decoder, Fit, unsupported_type};
use crate::ptx::registers::{LANES, Reg, Registers, Row, every_lane};
use crate::ptx::types::Type;
use isowave_lean::*;

/// The left factor by row and depth, a tile of the right by depth and column, and their product.
pub type Left = [[f32; 32]; 16];
pub type Right = [[f32; 8]; 32];
pub type Product = [[f32; 8]; 16];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Element {
    F16,
    Bf16,
    Tf32,
    S8,
    U8,
    E4m3,
    E5m2,
}

impl Element {
    pub fn parse(d: &mut Decoder<'_>) -> Decoded<Self> {
        use Element::*;
        let names = [
            ("f16", F16),
            ("bf16", Bf16),
            ("tf32", Tf32),
            ("s8", S8),
            ("u8", U8),
            ("e4m3", E4m3),
            ("e5m2", E5m2),
        ];
        d.lookup(&names).ok_or_else(unsupported_type)
    }

    pub fn per_word(self) -> usize {
        match self {
            Self::Tf32 => 1,
            Self::F16 | Self::Bf16 => 2,
            _ => 4,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn value(self, word: u32, index: usize) -> f32 {
        match self {
            Self::F16 => half(word >> (16 * index)),
            Self::Bf16 => f32::from_bits(word >> (16 * index) << 16),
            Self::Tf32 => f32::from_bits(word & !0x1fff),
            Self::S8 => (word >> (8 * index)) as i8 as f32,
            Self::U8 => (word >> (8 * index)) as u8 as f32,
            Self::E5m2 => half(word >> (8 * index) << 8),
            Self::E4m3 => match word >> (8 * index) {
                byte if byte & 0x7f == 0x7f => f32::NAN,
                byte => 256.0 * half((byte & 0x80) << 8 | (byte & 0x7f) << 7),
            },
        }
    }

    /// Calls `put` with the row and column of each element of a register's tile.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn unpack(self, row: &Row, mut put: impl FnMut(usize, usize, f32)) {
        let count = self.per_word();
        every_lane!(lane => {
            let mut index = 0;
            while index < count {
                put(lane / 4, lane % 4 * count + index, self.value(row[lane], index));
                index += 1;
            }
        });
    }

    /// The registers' tiles go down, and then along.
    pub fn left(self, registers: &Registers, fragment: &[Reg]) -> Left {
        let mut left = [[0.0; 32]; 16];
        for (i, &reg) in fragment.iter().enumerate() {
            let (top, start) = (i % 2 * 8, i / 2 * 4 * self.per_word());
            self.unpack(registers.row(reg), |row, k, value| {
                left[top + row][start + k] = value
            });
        }
        left
    }
}

/// The `f16` in the low bits.
#[cfg_attr(not(debug_assertions), inline(always))]
fn half(bits: u32) -> f32 {
    let magnitude = match bits & 0x7fff {
        0x7c00.. => 0x7f80_0000 | (bits & 0x3ff) << 13,
        0x400.. => ((bits & 0x7fff) << 13) + (112 << 23),
        small => (small as f32 / (1 << 24) as f32).to_bits(),
    };
    f32::from_bits(magnitude | (bits & 0x8000) << 16)
}

pub fn multiply(left: &Left, right: &Right, depth: usize) -> Product {
    let mut product = [[0.0; 8]; 16];
    for (sums, row) in product.iter_mut().zip(left) {
        let (mut s, mut k) = ([0.0; 8], 0);
        while k < depth {
            let (a, b) = (row[k], &right[k]);
            s = [
                s[0] + a * b[0],
                s[1] + a * b[1],
                s[2] + a * b[2],
                s[3] + a * b[3],
                s[4] + a * b[4],
                s[5] + a * b[5],
                s[6] + a * b[6],
                s[7] + a * b[7],
            ];
            k += 1;
        }
        *sums = s;
    }
    product
}

/// The `index`th of the four registers that hold a product, added to `old`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn accumulate(
    product: &Product,
    index: usize,
    old: &Row,
    add: impl Fn(u32, f32) -> u32,
) -> Row {
    let mut row = [0; LANES];
    every_lane!(lane => row[lane] = add(old[lane], product[index / 2 * 8 + lane / 4][lane % 4 * 2 + index % 2]));
    row
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn add_float(old: u32, sum: f32) -> u32 {
    (f32::from_bits(old) + sum).to_bits()
}

/// `m16n8k16` as its three numbers.
pub fn shape(d: &mut Decoder<'_>) -> Decoded<[usize; 3]> {
    let shape = d.modifier(|name| {
        let (m, rest) = name.strip_prefix('m')?.split_once('n')?;
        let (n, k) = rest.split_once('k')?;
        Some([m.parse().ok()?, n.parse().ok()?, k.parse().ok()?])
    });
    shape.ok_or_else(|| "expected a shape".to_owned())
}

pub fn sources(d: &mut Decoder<'_>, count: usize) -> Decoded<Vec<Reg>> {
    let operands = d.vector(count)?.iter();
    operands.try_map_vec(|operand| d.source_of(operand, Type::B32, Fit::Exact))
}

pub fn dests(d: &mut Decoder<'_>, count: usize) -> Decoded<Vec<Reg>> {
    let operands = d.vector(count)?.iter();
    operands.try_map_vec(|operand| d.dest_of(operand, Type::B32, Fit::Exact))
}

pub fn multiply_add(d: &mut Decoder<'_>) -> Decoded {
    d.all(&["sync", "aligned", "row", "col"])?;
    let ([m, n, k], sum) = (shape(d)?, d.required(&["f32", "s32"])?);
    let (a, b) = (Element::parse(d)?, Element::parse(d)?);
    d.required(&[sum])?;
    let (is_float, tile) = (sum == "f32", 4 * a.per_word());
    let suits = |element: Element| is_float != matches!(element, Element::S8 | Element::U8);
    let known =
        n == 8 && (m == 16 && k == 2 * tile || k == tile && (m == 16 || m == 8 && !is_float));
    if !known || !suits(a) || !suits(b) || a != b && (tile, b.per_word()) != (16, 4) {
        return Err("this shape is not supported for these types".to_owned());
    }
    let results = dests(d, m / 4)?;
    let (lefts, rights) = (sources(d, m / 8 * k / tile)?, sources(d, k / tile)?);
    let olds = sources(d, m / 4)?;
    Ok(Action::whole_warp(move |context, _| {
        let (registers, mut right) = (&mut *context.registers, [[0.0; 8]; 32]);
        for (i, &reg) in rights.iter().enumerate() {
            b.unpack(registers.row(reg), |column, k, value| {
                right[i * tile + k][column] = value
            });
        }
        let product = multiply(&a.left(registers, &lefts), &right, k);
        let mut rows = [[0; LANES]; 4];
        for (i, &old) in olds.iter().enumerate() {
            let old = registers.row(old);
            // A sum of 32 products of bytes is exact in `f32`.
            rows[i] = match is_float {
                true => accumulate(&product, i, old, add_float),
                false => accumulate(&product, i, old, |old, sum| {
                    old.wrapping_add_signed(sum as i32)
                }),
            };
        }
        for (&reg, row) in results.iter().beside(rows.each()) {
            *registers.row_mut(reg) = row;
        }
        Ok(Effect::Progress)
    }))
}

/// Lane `8 * i + r` gives the address of row `r` of tile `i`.
pub fn load(d: &mut Decoder<'_>) -> Decoded {
    d.all(&["sync", "aligned", "m8n8", "b16"])?;
    let count = d.lookup(&[("x1", 1), ("x2", 2), ("x4", 4)]);
    let (count, transposed) = (count.ok_or("expected one of .x1 .x2 .x4")?, d.flag("trans"));
    let (space, results) = (d.space(), dests(d, count)?);
    let address = d.address(space)?;
    Ok(Action::whole_warp(move |context, _| {
        let mut tiles = [[0; LANES]; 4];
        for lane in 0..8 * count {
            let fault = |error| Fault { lane, error };
            let spot = context.spot(&address, lane, 16).map_err(fault)?;
            let buffer = context.shared(lane, spot, 16, false).map_err(fault)?;
            for word in 0..4 {
                tiles[lane / 8][lane % 8 * 4 + word] = buffer.load(spot.offset() + 4 * word, 4);
            }
        }
        for (&reg, tile) in results.iter().beside(&tiles) {
            let at = |row: usize, column: usize| {
                tile[4 * row + column / 2] >> (column % 2 * 16) & 0xffff
            };
            let result = context.registers.row_mut(reg);
            match transposed {
                true => {
                    every_lane!(lane => result[lane] = at(lane % 4 * 2, lane / 4) | at(lane % 4 * 2 + 1, lane / 4) << 16)
                }
                false => *result = *tile,
            }
        }
        Ok(Effect::Progress)
    }))
}
