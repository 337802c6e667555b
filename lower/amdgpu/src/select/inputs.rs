//! What a wave starts with: ids in registers, and the address of its arguments.

use super::{Selector, Val};
use crate::isa::Op::*;
use crate::mir::{File, Inst, Operand, Reg, Touches, imm};
use isowave_ir::lean::*;
use isowave_ir::{self as ir, Imm, ObjectKind, Op, Width};
use std::ops::Range;

/// Up to this many dwords of arguments are loaded on entry. Any others, and all of a parameter that is
/// larger, are loaded where they are read.
const PRELOADED: usize = 40;
/// Where the block's size is among the hidden arguments, which start with the grid's.
const HIDDEN_BLOCK_SIZE: u32 = 12;

#[derive(Default)]
pub(super) struct Inputs {
    /// The address of the arguments, the block ids unless they are in trap registers, and the packed
    /// thread ids.
    registers: Vec<Reg>,
    /// Arguments by dword.
    loaded: Map<u32, Operand>,
}

impl Inputs {
    pub fn thread_ids(&self) -> Operand {
        self.registers[self.registers.len() - 1].into()
    }

    pub fn all(&self) -> Vec<Operand> {
        self.registers.iter().map_vec(|&reg| reg.into())
    }
}

impl Selector<'_> {
    /// The bytes of the arguments that `inst` reads.
    fn argument_bytes(&self, inst: &ir::Inst) -> Option<Range<u32>> {
        let hidden = self.interface.hidden();
        let (start, size) = match (inst.op, inst.imm) {
            (Op::Param, Imm::Mem(mem)) => (
                mem.offset as u32,
                mem.width.bytes(self.func.ty(inst.result())) * inst.results.len() as u32,
            ),
            (Op::Addr, Imm::Object(object)) => match self.module.objects[object].kind {
                ObjectKind::Buffer { param, .. } => (param, 8),
                _ => return None,
            },
            (Op::StatusPtr, _) => (self.interface.status, 8),
            (Op::GridDim, Imm::Axis(axis)) => (hidden + 4 * u32::from(axis), 4),
            (Op::BlockDim, Imm::Axis(axis)) if self.module.kernel.block.is_none() => {
                (hidden + HIDDEN_BLOCK_SIZE + 2 * u32::from(axis), 2)
            }
            _ => return None,
        };
        Some(start..start + size)
    }

    /// Gives a callee's return address.
    pub(super) fn receive_inputs(&mut self) -> Option<Reg> {
        for &physical in &self.interface.input_registers(self.chip) {
            self.inputs.registers.push(self.program.new_fixed(physical));
        }
        let entry = Inst::new(inputs, &self.inputs.all(), &[]);
        if self.id != self.module.entry {
            return Some(self.enter(entry));
        }
        self.push(entry);
        self.preload_arguments();
        None
    }

    fn preload_arguments(&mut self) {
        let mut wanted = Set::default();
        let is_large = |bytes: &Range<u32>| {
            (self.module.kernel.piece_at(bytes.start))
                .is_some_and(|(_, piece)| piece.size > 4 * PRELOADED as u32)
        };
        self.func.walk_insts(self.func.body, |inst| {
            if let Some(bytes) = self
                .argument_bytes(inst)
                .filter(|bytes| wanted.len() < PRELOADED && !is_large(bytes))
            {
                wanted.extend(bytes.start / 4..bytes.end.div_ceil(4));
            }
        });
        // Each load starts on an even dword, so that 64-bit arguments land in aligned pairs.
        let end = self.interface.argument_bytes() / 4;
        let mut wanted = wanted.iter().copied().collect_vec();
        wanted.arrange();
        let mut wanted = wanted.as_slice();
        while let Some(first) = wanted.first().map(|first| first & !1) {
            let widest = [8, 4, 2]
                .each()
                .find(|size| first + size <= end)
                .expect("the size is even");
            let (covered, rest) =
                wanted.split_at(wanted.partition_point(|&at| at < first + widest));
            let last = covered[covered.len() - 1];
            wanted = rest;
            let loaded = self.load_arguments(first, (last + 1 - first).next_power_of_two() as u8);
            for n in 0..loaded.size {
                self.inputs
                    .loaded
                    .insert(first + u32::from(n), loaded.dword(n).into());
            }
        }
    }

    fn load_arguments(&mut self, first_dword: u32, size: u8) -> Reg {
        self.scalar_load(
            self.inputs.registers[0].into(),
            Operand::Null,
            4 * first_dword as i32,
            size,
        )
    }

    pub(super) fn scalar_load(
        &mut self,
        base: Operand,
        index: Operand,
        offset: i32,
        size: u8,
    ) -> Reg {
        let op = [s_load_b32, s_load_b64, s_load_b128, s_load_b256][size.ilog2() as usize];
        self.scalar_load_by(op, [base, index], offset)
    }

    pub(super) fn scalar_load_by(
        &mut self,
        op: crate::isa::Op,
        address: [Operand; 2],
        offset: i32,
    ) -> Reg {
        let result = self
            .program
            .new_tuple(File::Scalar, op.row().defs[0].size(1));
        let load = Inst::new(op, &[result.into()], &address).with_imm(offset);
        self.push(Inst {
            touches: Touches::Invariant,
            ..load
        });
        result
    }

    /// The dwords of the arguments that `inst` reads; a narrower argument is extended.
    pub(super) fn param(&mut self, inst: &ir::Inst) -> Vec<Operand> {
        let bytes = self.argument_bytes(inst).expect("it reads an argument");
        let dwords = bytes.start / 4..bytes.end.div_ceil(4);
        let preloaded = |dword| self.inputs.loaded.get(&dword).copied();
        let mut found = dwords.clone().map_while(preloaded).collect_vec();
        if found.len() < dwords.len() {
            let loaded = self.load_arguments(dwords.start, dwords.len() as u8);
            found = (0..loaded.size).map_vec(|n| loaded.dword(n).into());
        }
        if bytes.len() < 4 {
            let field = (8 * bytes.len() as u32) << 16 | (8 * (bytes.start % 4));
            found[0] = self.run32(s_bfe_u32, [found[0], imm(field)]);
            match inst.mem().map(|mem| mem.width) {
                Some(Width::I8) => found[0] = self.unary(Op::SExt8, found[0]),
                Some(Width::I16) => found[0] = self.unary(Op::SExt16, found[0]),
                _ => {}
            }
        }
        found
    }

    pub(super) fn argument(&mut self, inst: &ir::Inst) -> Val {
        let dwords = self.param(inst);
        Val {
            low: dwords[0],
            high: dwords.get(1).copied().unwrap_or(Operand::Null),
        }
    }

    pub(super) fn argument_address(&mut self, offset: u32) -> Val {
        let start = self.inputs.registers[0].into();
        self.carry_chain(Op::Add, start, Val::constant(offset.into(), 2))
    }

    pub(super) fn launch_value(&mut self, inst: &ir::Inst) -> Val {
        match (inst.op, inst.imm, self.module.kernel.block) {
            (Op::WaveSize, ..) => Val::word(self.chip.wave_size),
            (Op::BlockId, Imm::Axis(axis), _) if self.chip.block_ids_in_ttmp => {
                let (op, srcs): (_, &[Operand]) = match axis {
                    0 => (s_mov_b32, &[Operand::Ttmp(9)]),
                    1 => (s_and_b32, &[Operand::Ttmp(7), imm(0xffff)]),
                    _ => (s_lshr_b32, &[Operand::Ttmp(7), imm(16)]),
                };
                let id = self.program.new_tuple(File::Scalar, 1);
                self.finish(Inst::new(op, &[id.into()], srcs))
            }
            (Op::BlockId, Imm::Axis(axis), _) => {
                self.inputs.registers[1 + usize::from(axis)].into()
            }
            (Op::BlockDim, Imm::Axis(axis), Some(block)) => Val::word(block[usize::from(axis)]),
            (Op::ThreadId, Imm::Axis(axis), _) => {
                // Ten bits for each axis; those that were not asked for are zero.
                let (axis, axes) = (u32::from(axis), self.interface.thread_axes);
                let packed = self.inputs.thread_ids();
                Val::from(match axis {
                    _ if axis >= axes => imm(0),
                    0 if axes == 1 => packed,
                    0 => self.binary(Op::And, packed, imm(0x3ff)),
                    _ => self.run32(v_bfe_u32, [packed, imm(10 * axis), imm(10)]),
                })
            }
            _ => self.argument(inst),
        }
    }
}
