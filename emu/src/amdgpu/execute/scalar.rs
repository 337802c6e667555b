//! The scalar unit: its arithmetic and its loads.

use super::Group;
use super::buffer::describe;
use super::transfer::misaligned;
use crate::Result;
use crate::amdgpu::instruction::{ExecUpdate, Scalar, ScalarLoad};
use crate::amdgpu::registers::EXEC;
use crate::amdgpu::wave::Registers;

#[inline]
pub fn compute(op: &Scalar, registers: &mut Registers) {
    let (a, b) = (
        registers.uniform(op.sources[0]),
        registers.uniform(op.sources[1]),
    );
    let mut result = (op.run)(a, b, &mut registers.scc);
    if op.exec != ExecUpdate::None {
        registers.set_mask(EXEC, result);
        if op.exec == ExecUpdate::Save {
            result = b;
        }
    }
    if op.wide {
        registers.set_pair(op.dest, result);
    } else {
        registers.set_scalar(op.dest, result as u32);
    }
}

/// From a buffer, each word past the end reads as zero.
#[inline(never)]
pub fn load(load: &ScalarLoad, registers: &mut Registers, group: &mut Group<'_>) -> Result<()> {
    let offset = (registers.uniform(load.index)).wrapping_add_signed(load.offset.into());
    let (base, room) = if load.from_buffer {
        let view = describe(load.base, false, registers, group)?;
        let bytes = view.records * view.stride.max(1);
        (view.base, bytes.saturating_sub(offset))
    } else {
        (registers.pair(load.base), u64::MAX)
    };
    let (address, piece) = (base.wrapping_add(offset), usize::from(load.size.min(4)));
    let dest = &mut registers.scalars[load.dest.into()..][..load.size.div_ceil(4).into()];
    let size = room.min(load.size.into()) as usize & !(piece - 1);
    dest.fill(0);
    group.global_accesses += 1;
    if size == 0 {
        return Ok(());
    }
    let (buffer, start) = group.memory.locate(address, size, false)?;
    if start & (piece - 1) != 0 {
        return Err(misaligned("scalar load", address));
    }
    for (word, register) in dest[..size.div_ceil(4)].iter_mut().enumerate() {
        *register = buffer.load(start + 4 * word, piece);
    }
    if load.signed {
        let unused = 32 - 8 * piece;
        dest[0] = ((dest[0] << unused) as i32 >> unused) as u32;
    }
    Ok(())
}
