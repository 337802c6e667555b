//! The matrix instructions with a 16 by 16 result of 32-bit values: WMMA and MFMA.

use super::memory::register_file;
use super::{Decoded, Decoder, FIRST_VGPR, refuse_if, unsupported};
use crate::amdgpu::family::Generation::*;
use crate::amdgpu::instruction::{Element, Matrix, Operand, Operation};
use crate::amdgpu::ops::Type;
use crate::amdgpu::{bit, bits};
use isowave_lean::*;

impl Decoder<'_> {
    /// The name is such as `mfma_f32_16x16x32_fp8_bf8`.
    pub(super) fn matrix(&mut self, name: &str, word: u32, second: u32) -> Decoded {
        let [_, "f32" | "i32", shape, ref types @ ..] = name.split('_').collect_vec()[..] else {
            return Err(unsupported());
        };
        let depth = shape.strip_prefix("16x16x").and_then(|k| k.parse().ok());
        let depth: u32 = depth.ok_or_else(unsupported)?;
        let (is_cdna, negations) = (self.generation == Gfx9, bits(second, 31, 29));
        let has_own_floats = self.chip.name == "gfx942";
        let element = |index: usize| match types[index.min(types.len() - 1)] {
            "f16" => Ok(Element::F16),
            "bf16" => Ok(Element::Bf16),
            "iu8" if !bit(negations, index as u32) => Ok(Element::U8),
            "i8" | "iu8" => Ok(Element::I8),
            "xf32" if has_own_floats => Ok(Element::Xf32),
            "fp8" if has_own_floats => Ok(Element::E4M3Fnuz),
            "bf8" if has_own_floats => Ok(Element::E5M2Fnuz),
            "fp8" => Ok(Element::E4M3),
            "bf8" => Ok(Element::E5M2),
            _ => Err(unsupported()),
        };
        let elements = [element(0)?, element(1)?];
        let signs = if types == ["iu8"] { 0b11 } else { 0 };
        let modifiers = if is_cdna {
            bits(word, 14, 8)
        } else {
            word & 0xbf00
        };
        refuse_if(modifiers | negations & !signs != 0, "a modifier")?;

        let groups = self.family.matrix_groups;
        let words = depth * elements[0].bits() / 32 / groups as u32;
        let mut factor = |index: u32| {
            let code = (second >> (9 * index) & 0x1ff).checked_sub(FIRST_VGPR);
            let file = register_file(is_cdna && bit(second, 27 + index));
            self.read_vgprs(code.ok_or("needs a vector source")? + file, words)
        };
        let factors = [factor(0)?, factor(1)?];
        let (file, results) = (
            register_file(is_cdna && bit(word, 15)),
            8 / self.mask_words(),
        );
        let addend = match bits(second, 26, 18) {
            code @ FIRST_VGPR.. => {
                Operand::Vector(self.read_vgprs(code - FIRST_VGPR + file, results)?)
            }
            code @ 128..=248 => self.operand(code, Type::B32)?,
            _ => return Err("needs a vector or a constant to add".to_owned()),
        };
        Ok(Operation::Matrix(Matrix {
            elements,
            factors,
            words: words as u8,
            addend,
            dest: self.write_vgprs(bits(word, 7, 0) + file, results)?,
        }))
    }
}
