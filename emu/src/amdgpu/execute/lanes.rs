//! Moves between lanes, and between registers chosen at run time.

use crate::amdgpu::entry::check_allocated;
use crate::amdgpu::instruction::{Instruction, Lanes, Operand, Route};
use crate::amdgpu::registers::{FIRST_AGPR, M0, RegisterSet, VCC, Vgpr};
use crate::amdgpu::waits::{Counter, Pending};
use crate::amdgpu::wave::{Registers, Wave, blend};
use crate::amdgpu::{LANES, MAX_LANES, ones};
use crate::{Error, ErrorKind, Result};
use isowave_lean::*;

/// `missing` are the registers that the wave does not have.
#[inline(never)]
pub fn run<'a>(
    op: &Lanes,
    instruction: &'a Instruction,
    wave: &mut Wave<'a>,
    missing: &RegisterSet,
) -> Result<()> {
    let registers = &mut wave.registers;
    let (exec, last_lane) = (registers.exec(), registers.halves * LANES - 1);
    match *op {
        Lanes::Read { dest, source, lane } => {
            let lane = lane.map_or(exec.trailing_zeros().into(), |lane| registers.uniform(lane));
            registers.set_scalar(dest, registers.lane(source, lane as usize & last_lane));
        }
        Lanes::Write { dest, value, lane } => {
            let (value, lane) = (registers.uniform(value), registers.uniform(lane));
            registers.set_lane(dest, lane as usize & last_lane, value as u32);
        }
        Lanes::Permute {
            dest,
            data,
            ref route,
            fetch_inactive,
        } => {
            let readable = if fetch_inactive { !0 } else { exec };
            let moved = permute(route, data, readable, registers);
            for lane in ones(exec) {
                registers.set_lane(dest, lane, moved[lane]);
            }
            wave.waits.start(Counter::Local, Pending::load(instruction));
        }
        Lanes::Relative {
            mut dest,
            mut source,
            index_dest,
            index_source,
            mask,
        } => {
            let step = registers.scalar(M0) & mask;
            let reads = index_source.then(|| advance(&mut source, step, missing));
            let writes = index_dest.then(|| advance(&mut dest, step, missing));
            let [reads, writes] =
                [reads, writes].map_each(|set| set.unwrap_or(Ok(Default::default())));
            wave.waits.check_registers(&reads?, &writes?)?;
            copy(dest, source, registers);
        }
    }
    Ok(())
}

fn copy(dest: Operand, source: Operand, registers: &mut Registers) {
    let uniform = registers.uniform(source) as u32;
    if let Operand::Scalar(dest) = dest {
        registers.set_scalar(dest, uniform);
    } else if let Operand::Vector(dest) = dest {
        for half in 0..registers.halves {
            let values = match source {
                Operand::Vector(source) => *registers.vector(half, source),
                _ => [uniform; LANES],
            };
            let lanes = registers.active(half);
            blend(registers.vector_mut(half, dest), &values, lanes);
        }
    }
}

fn advance(operand: &mut Operand, step: u32, missing: &RegisterSet) -> Result<RegisterSet> {
    let below = |first: Vgpr, limit: Vgpr| {
        let target = first.checked_add(step.try_into().ok()?)?;
        (target < limit).then_some(target)
    };
    let used = if let Operand::Vector(register) = operand
        && let Some(target) = below(*register, FIRST_AGPR)
    {
        *register = target;
        RegisterSet::vectors(target.into(), 1)
    } else if let Operand::Scalar(register) = operand
        && let Some(target) = below((*register).into(), VCC.into())
    {
        *register = target as u8;
        RegisterSet::scalars(target.into(), 1)
    } else {
        let message = format!("the index {step} in M0 leads to no register");
        return Err(Error::new(ErrorKind::IllegalInstruction, message));
    };
    check_allocated(&used, missing).map(|()| used)
}

/// A lane that is not `readable` supplies zero.
fn permute(route: &Route, data: Vgpr, readable: u64, registers: &Registers) -> [u32; MAX_LANES] {
    let fetch = |lane: usize| registers.lane(data, lane) * (readable >> lane & 1) as u32;
    let partner = |address: Vgpr, offset: u32, lane: usize| {
        let byte = registers.lane(address, lane).wrapping_add(offset) as usize;
        (byte / 4) & (registers.halves * LANES - 1)
    };
    let mut moved = [0; MAX_LANES];
    for lane in ones(registers.exec()) {
        match *route {
            Route::Swizzle(ref sources) => {
                moved[lane] = fetch(lane & LANES | usize::from(sources[lane % LANES]));
            }
            Route::Gather { address, offset } => {
                moved[lane] = fetch(partner(address, offset, lane))
            }
            Route::Scatter { address, offset } => {
                moved[partner(address, offset, lane)] = fetch(lane);
            }
        }
    }
    moved
}
