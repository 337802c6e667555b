//! The passes of the back end, in order.

use crate::alloc::{self, Frame, Limits};
use crate::finish::{
    assemble::Assembler, clauses, delays, dual, hazards, masks, panics, shrink, waits,
};
use crate::improve::{combine, dead, merge, schedule};
use crate::interface::{Interface, fit};
use crate::mir::{File, Program};
use crate::object::{self, Usage};
use crate::{Options, Output, divergence, expand, select};
use isowave_ir::{Error, Loc, Module};

/// The program over virtual registers, ready for allocation.
pub fn lower(module: &Module, options: &Options) -> Result<(Program, Interface), Error> {
    let (module, chip) = (expand::expand(module, options)?, options.chip);
    let interface = Interface::of(&module, chip)?;
    let mut program = select::select(&module, &interface, chip)?;
    dead::remove(&mut program);
    if options.optimise {
        combine::combine(&mut program, chip);
        dead::remove(&mut program);
        merge::merge(&mut program);
    }
    Ok((program, interface))
}

/// Schedules and allocates. Batches of loads are not worth spills, or a third of the waves.
fn allocate(
    unscheduled: Program,
    limits: Limits,
    options: &Options,
) -> Result<(Program, Frame), Error> {
    let chip = options.chip;
    let cost = |(program, frame): &(Program, Frame)| {
        (
            frame.spill_cost(),
            chip.waves_with(program.registers_used(File::Vector)),
        )
    };
    let mut virtuals = unscheduled.clone();
    if options.optimise {
        schedule::schedule(&mut virtuals);
    }
    let mut allocated = alloc::allocate(&virtuals, chip, limits)?;
    let (spills, waves) = cost(&allocated);
    if options.optimise && (spills != (0, 0) || 3 * waves <= 2 * chip.max_waves) {
        let plain = alloc::allocate(&unscheduled, chip, limits)?;
        let (plain_spills, plain_waves) = cost(&plain);
        if plain_spills < spills || plain_spills == spills && 3 * waves <= 2 * plain_waves {
            (virtuals, allocated) = (unscheduled, plain);
        }
    }
    if options.verify {
        divergence::verify(&virtuals)
            .and_then(|()| alloc::check(&virtuals, &allocated.0, &allocated.1))
            .map_err(|why| {
                Error::new(
                    Loc::KERNEL,
                    format!("internal error in the AMD back end: {why}"),
                )
            })?;
    }
    Ok(allocated)
}

pub fn compile(module: &Module, options: &Options) -> Result<Output, Error> {
    let chip = options.chip;
    let (virtuals, interface) = lower(module, options)?;
    let unscalarised = options.report.then(|| divergence::report(&virtuals));
    let limits = Limits::new(&interface, chip, options.scarce_registers);
    let (mut program, frame) = allocate(virtuals, limits, options)?;
    panics::lower(&mut program, &frame, &interface, chip);
    masks::simplify(&mut program, chip);
    shrink::shrink(&mut program, chip);
    waits::insert(&mut program);
    dual::pair_up(&mut program);
    hazards::insert(&mut program);
    delays::insert(&mut program);
    clauses::insert(&mut program);

    let constants = object::constants_distance(&interface);
    let assembler = Assembler {
        chip,
        spare: frame.spare,
        reach: options.branch_reach.into(),
        constants,
    };
    let mut text = options.assembly.then(String::new);
    let code = assembler.assemble(&program, text.as_mut());
    let input_sgprs = interface.user_sgprs(chip) + interface.block_axes;
    let usage = Usage {
        vgprs: program.registers_used(File::Vector).max(1),
        sgprs: if code.uses_spare {
            chip.sgprs
        } else {
            program.registers_used(File::Scalar).max(input_sgprs)
        },
        spills: frame.slots,
        scratch_bytes: fit(
            frame.scratch_bytes().into(),
            chip.scratch_bytes,
            "local variables in each thread",
            chip,
        )?,
        code_bytes: 4 * code.words.len(),
    };
    Ok(Output {
        assembly: text.map(|text| object::listing(&module.kernel, &interface, &usage, &text, chip)),
        code_object: object::write(&module.kernel, &interface, &usage, code.words, chip),
        unscalarised,
        instructions: code.instructions,
        vgprs: usage.vgprs,
        sgprs: usage.sgprs,
        spills: usage.spills.iter().sum(),
        scratch_bytes: usage.scratch_bytes,
        shared_bytes: interface.shared_bytes,
    })
}
