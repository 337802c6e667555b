//! Where a call's arguments and results go.
//!
//! The hardware's inputs stay in their registers in every function, so that any can read the ids and
//! report a panic. There is no recursion, so each function's part of the stack has a fixed address,
//! and a callee is allocated first: its callers know exactly which registers it overwrites.

use crate::mir::{File, Reg};
use isowave_ir::lean::*;
use isowave_ir::{Function, Type};
use std::ops::Range;

pub const RETURN_ADDRESS: Reg = Reg::scalar(16, 2);
/// Every register with a fixed role is below this index, in both files.
pub const FIXED_REGISTERS: u32 = 28;
/// The registers of each file that pass values.
const PASSING: [Range<u32>; 2] = [18..FIXED_REGISTERS, 2..FIXED_REGISTERS];

/// Where one dword is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Reg(Reg),
    /// So many bytes into the callee's part of the stack.
    Stack(u32),
}

/// A `bool` is passed as 0 or 1.
pub fn dwords(ty: Type) -> u32 {
    ty.bytes().div_ceil(4)
}

/// The slots of each value, given its type and whether it is uniform.
fn slots(values: impl Iterator<Item = (Type, bool)>) -> Vec<Vec<Slot>> {
    let (mut free, mut stack) = (PASSING, 0..);
    let mut place = |(ty, is_uniform): (Type, bool)| {
        let size = dwords(ty);
        let files = [File::Scalar, File::Vector];
        for file in files.each().skip(usize::from(!is_uniform)) {
            let free = &mut free[file as usize];
            let first = free.start.next_multiple_of(size);
            if first + size <= free.end {
                free.start = first + size;
                let slot = |index| {
                    Slot::Reg(Reg {
                        file,
                        index,
                        size: 1,
                    })
                };
                return (first..free.start).map_vec(slot);
            }
        }
        let dwords = stack.by_ref().take(size as usize);
        dwords.map_vec(|n| Slot::Stack(4 * n))
    };
    values.map_vec(&mut place)
}

pub fn parameters(func: &Function) -> Vec<Vec<Slot>> {
    let is_uniform = |n: usize| {
        func.uniform_params
            .get(n)
            .is_some_and(|level| !level.is_divergent())
    };
    slots((func.params.iter().enumerate()).map(|(n, &param)| (func.ty(param), is_uniform(n))))
}

pub fn results(func: &Function) -> Vec<Vec<Slot>> {
    slots(func.results.iter().map(|&ty| (ty, false)))
}

/// The size of a function's part of the stack. Its results overwrite its arguments.
pub fn stack_bytes(func: &Function) -> u32 {
    let mut end = 0;
    for slots in parameters(func).iter().followed_by(&results(func)) {
        for slot in slots {
            if let Slot::Stack(offset) = slot {
                end = end.max(offset + 4);
            }
        }
    }
    end
}
