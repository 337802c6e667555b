//! The passes of the back end, in order.

use crate::alloc::{self, Frame, Limits};
use crate::finish::{assemble::Assembler, delays, dual, hazards, masks, panics, shrink, waits};
use crate::improve::{combine, dead, merge, schedule};
use crate::interface::{Interface, fit};
use crate::mir::{File, Program};
use crate::object::{self, Usage};
use crate::{Options, Output, expand, select};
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

/// Schedules and allocates. Batches of loads are not worth spilling for.
fn allocate(
    unscheduled: Program,
    limits: Limits,
    options: &Options,
) -> Result<(Program, Frame), Error> {
    let mut virtuals = unscheduled.clone();
    if options.optimise {
        schedule::schedule(&mut virtuals);
    }
    let (mut program, mut frame) = alloc::allocate(&virtuals, options.chip, limits)?;
    if frame.slots != [0, 0] {
        let plain = alloc::allocate(&unscheduled, options.chip, limits)?;
        if plain.1.spill_cost() < frame.spill_cost() {
            (virtuals, (program, frame)) = (unscheduled, plain);
        }
    }
    if options.verify {
        alloc::check(&virtuals, &program, &frame).map_err(|why| {
            Error::new(
                Loc::KERNEL,
                format!("internal error in AMD register allocation: {why}"),
            )
        })?;
    }
    Ok((program, frame))
}

pub fn compile(module: &Module, options: &Options) -> Result<Output, Error> {
    let chip = options.chip;
    let (virtuals, interface) = lower(module, options)?;
    let limits = Limits::new(&interface, chip, options.scarce_registers);
    let (mut program, frame) = allocate(virtuals, limits, options)?;
    panics::lower(&mut program, &frame, &interface, chip);
    masks::simplify(&mut program, chip);
    shrink::shrink(&mut program);
    waits::insert(&mut program);
    dual::pair_up(&mut program);
    hazards::insert(&mut program);
    delays::insert(&mut program);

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
        instructions: code.instructions,
        vgprs: usage.vgprs,
        sgprs: usage.sgprs,
        spills: usage.spills.iter().sum(),
        scratch_bytes: usage.scratch_bytes,
        shared_bytes: interface.shared_bytes,
    })
}
