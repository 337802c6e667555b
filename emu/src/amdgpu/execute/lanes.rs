//! Moves between lanes, and between registers chosen at run time.

use crate::amdgpu::instruction::{Lanes, M0, Operand, RegisterSet, Route, VCC};
use crate::amdgpu::waits::{Order, Pending};
use crate::amdgpu::wave::{Registers, Wave};
use crate::amdgpu::{LANES, Row, bit, lanes_of};
use crate::{Error, ErrorKind, Result};
use std::array::from_fn;

pub fn run(op: &Lanes, wave: &mut Wave) -> Result<()> {
    let registers = &mut wave.registers;
    let exec = registers.exec();
    match *op {
        Lanes::Read { dest, source, lane } => {
            let lane = lane.map_or(exec.trailing_zeros().into(), |lane| registers.uniform(lane));
            registers.set_scalar(dest, registers.vector(source)[lane as usize % LANES]);
        }
        Lanes::Write { dest, value, lane } => {
            let (value, lane) = (registers.uniform(value), registers.uniform(lane));
            registers.vectors[usize::from(dest)][lane as usize % LANES] = value as u32;
        }
        Lanes::Permute {
            dest,
            data,
            ref route,
        } => {
            let moved = permute(route, registers.vector(data), registers);
            registers.set_vector(dest, &moved, exec);
            wave.waits.start_local(Pending {
                registers: RegisterSet::vectors(dest.into(), 1),
                writes_lds: false,
                order: Some(Order::Local),
            });
        }
        Lanes::Relative {
            mut dest,
            mut source,
            index_source,
        } => {
            let indexed = if index_source { &mut source } else { &mut dest };
            let used = advance(indexed, registers.scalar(M0))?;
            let reads = if index_source {
                used
            } else {
                RegisterSet::default()
            };
            wave.waits.check_registers(&used, &reads, None)?;
            let values = match source {
                Operand::Vector(source) => *registers.vector(source),
                source => [registers.uniform(source) as u32; LANES],
            };
            if let Operand::Vector(dest) = dest {
                registers.set_vector(dest, &values, exec);
            } else if let Operand::Scalar(dest) = dest {
                registers.set_scalar(dest, values[0]);
            }
        }
    }
    Ok(())
}

fn advance(operand: &mut Operand, step: u32) -> Result<RegisterSet> {
    let moved = |register: u8| register.checked_add(u8::try_from(step).ok()?);
    if let Operand::Vector(register) = operand
        && let Some(target) = moved(*register)
    {
        *register = target;
        Ok(RegisterSet::vectors(target.into(), 1))
    } else if let Operand::Scalar(register) = operand
        && let Some(target @ ..VCC) = moved(*register)
    {
        *register = target;
        Ok(RegisterSet::scalars(target.into(), 1))
    } else {
        let message = format!("the index {step} in M0 leads to no register");
        Err(Error::new(ErrorKind::IllegalInstruction, message))
    }
}

/// An inactive lane supplies zero.
fn permute(route: &Route, data: &Row, registers: &Registers) -> Row {
    let exec = registers.exec();
    let fetch = |lane: usize| {
        if bit(exec, lane as u32) {
            data[lane]
        } else {
            0
        }
    };
    let partner = |address: u8, offset: u32, lane: usize| {
        registers.vector(address)[lane].wrapping_add(offset) as usize / 4 % LANES
    };
    match *route {
        Route::Swizzle(sources) => sources.map(|source| fetch(source.into())),
        Route::Gather { address, offset } => from_fn(|lane| fetch(partner(address, offset, lane))),
        Route::Scatter { address, offset } => {
            let mut moved = [0; LANES];
            for lane in lanes_of(exec) {
                moved[partner(address, offset, lane)] = data[lane];
            }
            moved
        }
    }
}
