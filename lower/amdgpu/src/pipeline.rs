//! The passes of the back end, in order.

use crate::alloc::{self, Frame, Limits};
use crate::finish::{Function, finish};
use crate::improve::{combine, dead, merge, schedule};
use crate::interface::Interface;
use crate::mir::{File, Program};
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
    let mut program = select::select(module, interface, options.target, aim)?;
    dead::remove(&mut program);
    if options.optimise {
        combine::combine(&mut program, options.target);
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
    let chip = options.target;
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
    let (module, chip) = (expand::expand(module, options)?, options.target);
    let interface = Interface::of(&module, chip)?;
    let (virtuals, program, frame) = allocate(&module, &interface, options)?;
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
    let (name, scratch_bytes) = (module.kernel.name.clone(), frame.scratch_bytes().into());
    let functions = vec![Function {
        name,
        program,
        frame,
    }];
    let mut output = finish(&module, &interface, functions, scratch_bytes, options)?;
    output.unscalarised = options.report.then(|| divergence::report(&virtuals));
    Ok(output)
}

#[cfg(test)]
pub fn lower_text(text: &str) -> (Program, Interface) {
    let (module, options) = (isowave_ir::parse(text).unwrap(), Options::default());
    let interface = Interface::of(&module, options.target).unwrap();
    (
        lower(&module, &interface, &options, Aim::Speed).unwrap(),
        interface,
    )
}
