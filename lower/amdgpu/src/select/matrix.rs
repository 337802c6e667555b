//! Matrix instructions, and arithmetic on pairs of halves.
//!
//! The result is tied to the accumulator, and the allocator lays a loop's variables and the loads
//! of each fragment over the operands, so a main loop needs no moves.

use super::emit::Derived;
use super::{Selector, Val};
use crate::isa::{self, Op::*};
use crate::mir::{File, Inst, Operand, imm};
use isowave_ir::lean::*;
use isowave_ir::{self as ir, Error, Imm, Matrix, Op, Value};

/// The opcodes for one kind of element. No chip has two of them.
fn opcodes(kind: Matrix) -> &'static [isa::Op] {
    match kind {
        Matrix::F16 => &[
            v_wmma_f32_16x16x16_f16,
            v_wmma_f32_16x16x16_f16_gfx12,
            v_mfma_f32_16x16x16_f16,
        ],
        Matrix::Bf16 => &[
            v_wmma_f32_16x16x16_bf16,
            v_wmma_f32_16x16x16_bf16_gfx12,
            v_mfma_f32_16x16x16_bf16,
        ],
        Matrix::I8 => &[
            v_wmma_i32_16x16x16_iu8,
            v_wmma_i32_16x16x16_iu8_gfx12,
            v_mfma_i32_16x16x32_i8,
        ],
        Matrix::Tf32 => &[v_mfma_f32_16x16x8_xf32],
        Matrix::F8E4M3 => &[
            v_wmma_f32_16x16x16_fp8_fp8_gfx12,
            v_mfma_f32_16x16x32_fp8_fp8,
        ],
        Matrix::F8E5M2 => &[
            v_wmma_f32_16x16x16_bf8_bf8_gfx12,
            v_mfma_f32_16x16x32_bf8_bf8,
        ],
    }
}

impl Selector<'_> {
    fn fragment(&mut self, words: &[Value]) -> Operand {
        let key = Derived::Fragment(std::array::from_fn(|n| words[n % words.len()]));
        let gather = |this: &mut Self| this.gather(&this.dwords_of(words), File::Vector);
        self.cached_tuple(key, words.len() as u8, gather).into()
    }

    pub(super) fn multiply_matrices(&mut self, inst: &ir::Inst) -> Result<Vec<Operand>, Error> {
        let Imm::Matrix(kind) = inst.imm else {
            unreachable!("a matrix product has a kind")
        };
        let sizes = |op: &isa::Op| [0, 1, 2].map_each(|n| usize::from(op.row().srcs[n].size(1)));
        let suits = |op: &&isa::Op| {
            self.chip.has(**op) && sizes(op).iter().sum::<usize>() == inst.args.len()
        };
        let Some(op) = opcodes(kind).iter().find(suits) else {
            let message = format!(
                "{} has no instruction for this matrix product",
                self.chip.name
            );
            return Err(Error::new(inst.loc, message));
        };
        let (a, rest) = inst.args.split_at(sizes(op)[0]);
        let (b, sums) = rest.split_at(sizes(op)[1]);
        let (a, b, sums) = (self.fragment(a), self.fragment(b), self.dwords_of(sums));
        let accumulator = match sums.iter().all(|&sum| sum == imm(0)) {
            true => imm(0),
            false => self.fresh_copy(&sums, File::Vector).into(),
        };
        let result = self.program.new_tuple(File::Vector, sums.len() as u8);
        self.push(Inst::new(*op, &[result.into()], &[a, b, accumulator]));
        Ok((0..result.size).map_vec(|n| result.dword(n).into()))
    }

    /// An operation on the halves or the bytes of words.
    pub(super) fn packed(&mut self, inst: &ir::Inst) -> Val {
        let op = match inst.op {
            Op::Half2Add => v_pk_add_f16,
            Op::Half2Mul => v_pk_mul_f16,
            Op::Half2Fma => v_pk_fma_f16,
            Op::DotU => v_dot4_u32_u8,
            _ if self.chip.has(v_dot4_i32_i8) => v_dot4_i32_i8,
            _ => v_dot4_i32_iu8,
        };
        let vals: Vec<Val> = inst.args.iter().map_vec(|&arg| self.val(arg));
        if inst.op != Op::DotMixed {
            return self.run(op, &vals);
        }
        // Each unsigned byte less 128 is a signed one, and a second product takes the 128s back.
        let (bias, signed) = (imm(0x8080_8080), vals[1].low);
        let lowered = self.binary(Op::Xor, vals[0].low, bias);
        let sum = self.run32(op, [lowered, signed, vals[2].low]);
        let lost = self.run32(op, [bias, signed, imm(0)]);
        self.binary(Op::Sub, sum, lost).into()
    }
}
