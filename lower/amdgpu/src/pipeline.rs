//! The passes of the back end, in order.

use crate::alloc::{self, Frame, Limits};
use crate::finish::{
    assemble::Assembler, clauses, delays, dual, hazards, masks, panics, shrink, waits,
};
use crate::improve::{combine, dead, merge, schedule};
use crate::interface::{Interface, fit};
use crate::mir::{File, Program};
use crate::object::{self, Usage};
use crate::select::Aim;
use crate::{Options, Output, divergence, expand, select};
use isowave_ir::{Error, Loc, Module};

/// The program over virtual registers, ready for allocation.
pub fn lower(
    module: &Module,
    interface: &Interface,
    options: &Options,
    aim: Aim,
) -> Result<Program, Error> {
    let mut program = select::select(module, interface, options.chip, aim)?;
    dead::remove(&mut program);
    if options.optimise {
        combine::combine(&mut program, options.chip);
        dead::remove(&mut program);
    }
    if options.optimise && aim == Aim::Speed {
        merge::merge(&mut program);
        schedule::schedule(&mut program);
    }
    Ok(program)
}

/// Lowers and allocates. Speed is not worth spills, or a third of the waves that a SIMD can hold.
fn allocate(
    module: &Module,
    interface: &Interface,
    options: &Options,
) -> Result<(Program, Program, Frame), Error> {
    let chip = options.chip;
    let attempt = |aim: Aim| {
        let virtuals = lower(module, interface, options, aim)?;
        let limits = Limits::new(interface, chip, options.scarce_registers);
        let (program, frame) = alloc::allocate(&virtuals, chip, limits)?;
        let waves = chip.waves_with(program.registers_used(File::Vector));
        Ok::<_, Error>((frame.spill_cost(), waves, (virtuals, program, frame)))
    };
    let (spills, waves, fast) = attempt(Aim::Speed)?;
    if spills == (0, 0) && 3 * waves > 2 * chip.max_waves {
        return Ok(fast);
    }
    let (fewer_spills, more_waves, frugal) = attempt(Aim::FewRegisters)?;
    let is_better = fewer_spills < spills || fewer_spills == spills && 3 * waves <= 2 * more_waves;
    Ok(if is_better { frugal } else { fast })
}

pub fn compile(module: &Module, options: &Options) -> Result<Output, Error> {
    let (module, chip) = (expand::expand(module, options)?, options.chip);
    let interface = Interface::of(&module, chip)?;
    let (virtuals, mut program, frame) = allocate(&module, &interface, options)?;
    if options.verify {
        divergence::verify(&virtuals)
            .and_then(|()| alloc::check(&virtuals, &program, &frame))
            .map_err(|why| {
                Error::new(
                    Loc::KERNEL,
                    format!("internal error in the AMD back end: {why}"),
                )
            })?;
    }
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
        code_object: object::write(
            &module.kernel,
            &interface,
            &usage,
            code.words,
            options.verify.then_some(&code.claims),
            chip,
        ),
        unscalarised: options.report.then(|| divergence::report(&virtuals)),
        instructions: code.instructions,
        vgprs: usage.vgprs,
        sgprs: usage.sgprs,
        spills: usage.spills.iter().sum(),
        scratch_bytes: usage.scratch_bytes,
        shared_bytes: interface.shared_bytes,
    })
}

#[cfg(test)]
pub fn lower_text(text: &str) -> (Program, Interface) {
    let (module, options) = (isowave_ir::parse(text).unwrap(), Options::default());
    let interface = Interface::of(&module, options.chip).unwrap();
    (
        lower(&module, &interface, &options, Aim::Speed).unwrap(),
        interface,
    )
}
