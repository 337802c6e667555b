//! Accesses through a buffer descriptor, which is made in scalar registers where it is first needed.
//!
//! The hardware adds the vector offset and the instruction's field modulo 2^32, and may leave the
//! scalar offset out of its range check. So a vector offset that could wrap is clamped first, and
//! only an access that is known to be in range gets a scalar offset.

use super::emit::Derived;
use super::{Selector, Val};
use crate::isa::{self, Op::*};
use crate::mir::{File, Inst, Operand, Reg, imm};
use crate::target::Family;
use isowave_ir::lean::*;
use isowave_ir::{self as ir, Mem, Op, Width};

/// Loads and stores by their size in dwords, and those that convert by their channels.
const PLAIN: [[isa::Op; 2]; 4] = [
    [buffer_load_b32, buffer_store_b32],
    [buffer_load_b64, buffer_store_b64],
    [buffer_load_b96, buffer_store_b96],
    [buffer_load_b128, buffer_store_b128],
];
const FORMATTED: [[isa::Op; 2]; 4] = [
    [buffer_load_format_x, buffer_store_format_x],
    [buffer_load_format_xy, buffer_store_format_xy],
    [buffer_load_format_xyz, buffer_store_format_xyz],
    [buffer_load_format_xyzw, buffer_store_format_xyzw],
];

fn opcodes(mem: &Mem, dwords: usize) -> [isa::Op; 2] {
    match mem.width {
        _ if mem.buffer.format.is_some() => FORMATTED[dwords - 1],
        Width::Full => PLAIN[dwords - 1],
        Width::U8 => [buffer_load_u8, buffer_store_b8],
        Width::I8 => [buffer_load_i8, buffer_store_b8],
        Width::U16 => [buffer_load_u16, buffer_store_b16],
        Width::I16 => [buffer_load_i16, buffer_store_b16],
    }
}

impl Selector<'_> {
    fn buffer_descriptor(&mut self, inst: &ir::Inst, mem: &Mem, channels: usize) -> Operand {
        let (base, records) = (self.demanded(inst.args[0]), self.demanded(inst.args[1]).low);
        let format = mem.buffer.format.map(|format| (format, channels));
        let [stride, flags] = self.chip.buffer_words(mem.buffer.stride, format);
        let key = Derived::Buffer(base, records, [stride, flags]);
        self.cached_tuple(key, 4, |this| {
            // An address has 48 bits.
            let high = this.scalar(base.high);
            let high = this.binary(Op::Or, high, imm(stride));
            this.gather(&[base.low, high, records, imm(flags)], File::Scalar)
        })
        .into()
    }

    /// The vector offset, the scalar offset and the field, for a raw or a structured access.
    fn buffer_offsets(&mut self, inst: &ir::Inst, mem: &Mem) -> (Operand, Operand, u32) {
        let (mut variable, mut constant) = (self.val(inst.args[3]).low, mem.offset as u64);
        // The last place in 4 GiB that is aligned as the access is. Nothing there is in range.
        let last = (1 << 32) - u64::from(mem.align.min(4));
        if let Some(bits) = variable.constant() {
            (variable, constant) = (imm(0), (constant + bits).min(last));
        }
        let field = constant as u32 % self.chip.buffer_offsets.end as u32;
        let rest = imm(constant as u32 - field);
        let add = |this: &mut Self, offset: Operand| {
            let key = Derived::Offset(offset.into(), (constant as u32 - field).into());
            this.cached(key, |this| this.binary(Op::Add, offset, rest).into())
                .low
        };
        if mem.buffer.in_range {
            return match variable.is_vector() {
                true => (variable, rest, field),
                false => (imm(0), add(self, variable), field),
            };
        }
        let may_wrap = variable != imm(0) && self.bound(inst.args[3]) + constant > u32::MAX.into();
        if may_wrap && mem.buffer.stride == 0 {
            variable = self.binary(Op::MinU, variable, imm((last - constant) as u32));
        }
        (add(self, variable), imm(0), field)
    }

    /// An access with its address but no data.
    pub(super) fn buffer_access(&mut self, op: isa::Op, inst: &ir::Inst, channels: usize) -> Inst {
        let mem = inst.mem().expect("it is an access");
        let descriptor = self.buffer_descriptor(inst, mem, channels);
        let (offset, scalar, field) = self.buffer_offsets(inst, mem);
        // Without an index, gfx9 checks bytes against the number of records.
        let is_needed = mem.buffer.stride > 0 && self.chip.family == Family::Gfx9;
        let index = Some(self.val(inst.args[2]).low).filter(|&index| index != imm(0) || is_needed);
        let address = match (index, offset) {
            (None, Operand::Const(0)) => Operand::Null,
            (None, only) | (Some(only), Operand::Const(0)) => {
                self.in_file(only.into(), File::Vector)
            }
            (Some(low), high) => self.in_file(Val { low, high }, File::Vector),
        };
        let scalar = match scalar {
            Operand::Const(0) => Operand::Null,
            _ => self.in_file(scalar.into(), File::Scalar),
        };
        let mut access = Inst::new(op, &[], &[address, descriptor, scalar]).with_imm(field as i32);
        self.describe(&mut access, inst);
        access.access.indexed = index.is_some();
        access
    }

    /// A load in range of memory that never changes, at a uniform offset, on the scalar unit.
    fn constant_buffer_load(&mut self, inst: &ir::Inst, mem: &Mem, size: u8) -> Option<Reg> {
        let is_plain = mem.width == Width::Full && mem.buffer.stride == 0 && size != 3;
        let is_constant = mem.invariant
            && mem.buffer.in_range
            && self.is_start(self.val(inst.args[0]), mem.object?);
        let offset = self.val(inst.args[3]).low;
        if !is_plain || !is_constant || offset.is_vector() {
            return None;
        }
        // The hardware drops the low two bits of each part of the offset.
        let field = (mem.offset as u32 % self.chip.buffer_offsets.end as u32) & !3;
        let offset = match self.binary(Op::Add, offset, imm(mem.offset as u32 - field)) {
            Operand::Const(0) => Operand::Null,
            offset => self.in_file(offset.into(), File::Scalar),
        };
        let op = [s_buffer_load_b32, s_buffer_load_b64, s_buffer_load_b128][size.ilog2() as usize];
        let descriptor = self.buffer_descriptor(inst, mem, 1);
        Some(self.scalar_load_by(op, [descriptor, offset], field as i32))
    }

    pub(super) fn buffer_load(&mut self, inst: &ir::Inst) -> Vec<Operand> {
        let mem = inst.mem().expect("a load is an access");
        let size = self.size(self.func.ty(inst.result())) * inst.results.len() as u8;
        let result = self
            .constant_buffer_load(inst, mem, size)
            .unwrap_or_else(|| {
                let mut load =
                    self.buffer_access(opcodes(mem, size.into())[0], inst, inst.results.len());
                let result = self.program.new_tuple(File::Vector, size);
                load.defs.push(result.into());
                self.push(load);
                result
            });
        (0..size).map_vec(|n| result.dword(n).into())
    }

    pub(super) fn buffer_store(&mut self, inst: &ir::Inst) -> Option<Val> {
        let values = &inst.args[4..];
        let data = self.vector_of(values);
        let size = data.reg().expect("data is in registers").size;
        let [_, op] = opcodes(inst.mem().expect("a store is an access"), size.into());
        let mut store = self.buffer_access(op, inst, values.len());
        store.srcs.push(data);
        self.push(store);
        None
    }
}
