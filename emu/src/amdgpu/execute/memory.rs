//! The instructions that take addresses: global, flat, scratch and LDS.

use super::transfer::{Addresses, Row4, Rows};
use super::{Group, plain};
use crate::Result;
use crate::amdgpu::LANES;
use crate::amdgpu::instruction::{Access, Action, Instruction, Space};
use crate::amdgpu::waits::{Counter, Pending};
use crate::amdgpu::wave::{Registers, Wave};
use isowave_lean::*;

#[inline]
pub fn access<'a, const HALVES: usize>(
    access: &Access,
    instruction: &'a Instruction,
    wave: &mut Wave<'a>,
    group: &mut Group<'_>,
) -> Result<()> {
    let transfer = &access.transfer;
    let mut reached_lds = 0;
    for half in 0..HALVES {
        let lanes = wave.registers.active(half);
        if lanes != 0 && plain::attempt(access, half, &mut wave.registers, group).is_none() {
            reached_lds |= u64::from(general(access, half, wave, group)?) << (half * LANES);
        }
    }
    let writes_lds = !matches!(transfer.action, Action::Load { .. });
    let mut pending = Pending::load(instruction);
    match transfer.space {
        Space::Local => {
            let writes_lds = writes_lds && wave.registers.exec() != 0;
            wave.waits.start(
                Counter::Local,
                Pending {
                    writes_lds,
                    ..pending
                },
            );
            return Ok(());
        }
        // It counts on both counters, but its data comes through the one that it reached.
        Space::Flat if reached_lds == 0 => wave.waits.start(Counter::Local, Pending::default()),
        Space::Flat => {
            wave.waits.start(
                Counter::Local,
                Pending {
                    writes_lds,
                    ..pending
                },
            );
            if reached_lds == wave.registers.exec() {
                pending = Pending::default();
            }
        }
        Space::Global | Space::Scratch => {}
    }
    wave.waits.start_vector(transfer, pending);
    Ok(())
}

/// Returns the lanes that reached the LDS.
#[inline(never)]
fn general(
    access: &Access,
    half: usize,
    wave: &mut Wave<'_>,
    group: &mut Group<'_>,
) -> Result<u32> {
    let transfer = &access.transfer;
    let bases = bases(access, half, &wave.registers);
    let lanes = wave.registers.active(half);
    let offsets = [Some(access.offset), access.second_offset];
    let mut elements: [Option<Row4>; 2] = array_of(|element| {
        offsets[element].map(|_| transfer.gather(element, half, &wave.registers))
    });
    let mut reached_lds = 0;
    for (element, values) in elements.iter_mut().flat().enumerate() {
        let rows = Rows {
            half,
            lanes,
            bases: &bases,
            offset: offsets[element].unwrap_or(0).into(),
        };
        reached_lds |= transfer.run(rows, values, wave, group)?;
        transfer.scatter(element, half, lanes, values, &mut wave.registers);
    }
    Ok(reached_lds)
}

/// Each lane's address before the instruction's offset.
fn bases(access: &Access, half: usize, registers: &Registers) -> Addresses {
    let scalar = access.scalar_address.map(|base| registers.uniform(base));
    let Some(register) = access.vector_address else {
        return [scalar.unwrap_or(0); LANES];
    };
    let low = registers.vector(half, register);
    if scalar.is_none() && matches!(access.transfer.space, Space::Global | Space::Flat) {
        let high = registers.vector(half, register + 1);
        array_of(|lane| u64::from(high[lane]) << 32 | u64::from(low[lane]))
    } else {
        let scalar = scalar.unwrap_or(0);
        array_of(|lane| scalar.wrapping_add(low[lane].into()))
    }
}
