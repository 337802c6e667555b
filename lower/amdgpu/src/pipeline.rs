//! The passes of the back end, in order.

use crate::alloc::{self, Assignment, Limits, LiveOut, MIN_VGPRS};
use crate::convention::FIXED_REGISTERS;
use crate::finish::{Function, finish};
use crate::improve::pressure::Pressure;
use crate::improve::{
    bytes, combine, dead, halves, interleave, merge, pack, schedule, sink, steps,
};
use crate::interface::Interface;
use crate::isa::Op;
use crate::mir::Program;
use crate::select::{Aim, Callee, Context};
use crate::{Options, Output, expand, select};
use isowave_ir::lean::*;
use isowave_ir::{Error, Func, Loc, Module, Table};

/// About the most that merging and scheduling add to a function that is short of vector registers.
const SCHEDULING_VGPRS: u32 = 16;

/// One function over virtual registers, and their homes.
struct Unit {
    id: Func,
    virtuals: Program,
    assignment: Assignment,
}

/// A function over virtual registers, ready for allocation.
fn lower(
    context: Context,
    id: Func,
    optimise: bool,
    aim: Aim,
) -> Result<(Program, LiveOut), Error> {
    let mut program = select::select(context, id, aim)?;
    dead::remove(&mut program);
    if optimise && combine::combine(&mut program, context.chip) {
        dead::remove(&mut program);
    }
    if optimise && aim == Aim::Speed {
        for block in 0..program.blocks.len() {
            bytes::join(&mut program, block);
            merge::merge(&mut program, block);
        }
        if context.chip.has(Op::ds_load_u16_d16_hi) {
            halves::join(&mut program);
        }
        let (chip, occupancy) = (context.chip, context.interface.occupancy(context.chip));
        let mut pressure = Pressure::of(&program, occupancy, chip);
        if sink::sink(&mut program, &pressure) {
            pressure = Pressure::of(&program, occupancy, chip);
        }
        schedule::schedule(&mut program, &pressure);
        if chip.has(Op::v_pk_fma_f32) && pack::pack(&mut program) {
            dead::remove(&mut program);
            pressure = Pressure::of(&program, occupancy, chip);
        }
        interleave::interleave(&mut program, &pressure, chip);
        steps::delay(&mut program);
        program.vgpr_budget = pressure.budget;
        // Instructions have since moved only within their blocks.
        return Ok((program, pressure.live_out));
    }
    let live_out = alloc::live_out(&program);
    Ok((program, live_out))
}

/// Lowers and allocates. Speed is not worth spills, or a third of the waves that a SIMD can hold.
fn allocate(
    context: Context,
    id: Func,
    limits: Limits,
    optimise: bool,
    aim: Aim,
) -> Result<(Program, Assignment), Error> {
    let (chip, most) = (
        context.chip,
        context.interface.occupancy(context.chip).waves,
    );
    let attempt = |aim: Aim| {
        let (virtuals, live_out) = lower(context, id, optimise, aim)?;
        let assignment = alloc::assign(&virtuals, &live_out, chip, limits);
        let waves = chip.waves_with(assignment.vgprs()).min(most);
        Ok::<_, Error>((assignment.frame.spill_cost(), waves, (virtuals, assignment)))
    };
    let (spills, waves, fast) = attempt(aim)?;
    if aim != Aim::Speed || fast.1.frame.temporaries == [None; 2] && 3 * waves > 2 * most {
        return Ok(fast);
    }
    // A second attempt doubles the time, so it must have a chance to save a fair share.
    let avoidable = fast.0.shared_copies + SCHEDULING_VGPRS;
    let may_gain = match spills {
        (0, 0) => 3 * waves <= 2 * chip.waves_with(fast.1.vgprs().saturating_sub(avoidable)),
        (vector_slots, _) => vector_slots <= 4 * avoidable,
    };
    if !may_gain {
        return Ok(fast);
    }
    let (fewer_spills, more_waves, frugal) = attempt(Aim::FewRegisters)?;
    let is_better = fewer_spills < spills || fewer_spills == spills && 3 * waves <= 2 * more_waves;
    Ok(if is_better { frugal } else { fast })
}

/// Allocates each function after those that it calls. The kernel is the first of the result.
fn allocate_each(
    module: &Module,
    interface: &Interface,
    options: &Options,
    limits: Limits,
    aim: Aim,
) -> Result<Vec<Unit>, Error> {
    let (order, chip) = (module.call_order(), options.target);
    let mut callees = Table::filled(module.functions.len(), Callee::default());
    let (mut units, inputs) = (Vec::new(), interface.input_registers(chip));
    for (index, &id) in order.iter().rev().enumerate().rev() {
        let called = module.functions[id].callees();
        let callee_slots = [0, 1].map_each(|file| {
            called
                .iter()
                .map(|&callee| callees[callee].slots[file])
                .greatest()
                .unwrap_or(0)
        });
        let context = Context {
            module,
            interface,
            chip,
            callees: &callees,
        };
        let (virtuals, assignment) = allocate(
            context,
            id,
            Limits {
                callee_slots,
                ..limits
            },
            options.optimise,
            aim,
        )?;
        let mut clobbers = assignment.taken.clone();
        clobbers.keep(|&reg| !inputs.iter().any(|input| input.overlaps(reg)));
        callees[id] = Callee {
            index,
            clobbers,
            slots: assignment.frame.slots,
        };
        units.push(Unit {
            id,
            virtuals,
            assignment,
        });
    }
    units.reverse();
    Ok(units)
}

/// Allocates all functions, and places the registers that hold spilled scalars above all others.
fn allocate_all(
    module: &Module,
    interface: &Interface,
    options: &Options,
) -> Result<Vec<Unit>, Error> {
    let vgprs = interface.occupancy(options.target).vgprs;
    let scarce = options
        .scarce_registers
        .map_or_else(scarce_registers, |count| Ok(Some(count)))?;
    let (mut reserved, mut aim) = (0, Aim::Speed);
    loop {
        let limits = Limits {
            vgprs: vgprs - reserved,
            scarce,
            private_bytes: interface.private_bytes,
            callee_slots: [0; 2],
        };
        let mut units = allocate_each(module, interface, options, limits, aim)?;
        let (holders, used) = (
            units[0].assignment.frame.holders(),
            units[0].assignment.vgprs(),
        );
        let first = used.max(FIXED_REGISTERS);
        if first + holders <= vgprs {
            for unit in units.iter_mut() {
                unit.assignment.frame.first_holder = first;
            }
            return Ok(units);
        }
        (reserved, aim) = match aim {
            _ if holders + MIN_VGPRS <= vgprs => (holders, aim),
            Aim::Speed => (0, Aim::FewScalars),
            _ => {
                let (most, name) = (32 * (vgprs - MIN_VGPRS), options.target.name);
                let message = format!(
                    "the kernel keeps more than {most} `bool`s at once, which is too many for {name}"
                );
                return Err(Error::new(Loc::KERNEL, message));
            }
        };
    }
}

/// What `ISOWAVE_SCARCE_REGISTERS` asks for.
fn scarce_registers() -> Result<Option<u32>, Error> {
    let text = std::env::var("ISOWAVE_SCARCE_REGISTERS")
        .ok()
        .filter(|text| !text.is_empty());
    let refuse = |_| {
        Error::new(
            Loc::KERNEL,
            "ISOWAVE_SCARCE_REGISTERS must be a number of registers, such as 8",
        )
    };
    text.map(|text| text.trim().parse().map_err(refuse))
        .transpose()
}

pub fn compile(module: &Module, options: &Options) -> Result<Output, Error> {
    let (module, chip) = (expand::expand(module, options)?, options.target);
    let interface = Interface::of(&module, chip)?;
    let units = allocate_all(&module, &interface, options)?;
    #[cfg(feature = "verify")]
    let unscalarised = (options.report)
        .then(|| crate::divergence::report(units.iter().map(|unit| &unit.virtuals), chip));
    #[cfg(feature = "verify")]
    let mut verifier = options.verify.then(crate::verifier::Verifier::default);

    let mut functions = Vec::new();
    for unit in units {
        let (virtuals, assignment) = (unit.virtuals, &unit.assignment);
        let is_kernel = unit.id == module.entry;
        #[cfg(feature = "verify")]
        let mut program = match &mut verifier {
            Some(verifier) => verifier.rewrite(&virtuals, assignment, is_kernel, chip)?,
            None => alloc::rewrite(virtuals, assignment, None, chip),
        };
        #[cfg(not(feature = "verify"))]
        let mut program = alloc::rewrite(virtuals, assignment, None, chip);
        alloc::widen(&mut program, chip);
        let name = match is_kernel {
            true => &module.kernel.name,
            false => &module.functions[unit.id].name,
        };
        functions.push(Function {
            name: name.clone(),
            program,
            frame: unit.assignment.frame,
        });
    }
    let scratch_bytes = functions[0].frame.scratch_bytes().into();
    let verify = |_finished: &Program| {
        #[cfg(feature = "verify")]
        if let Some(verifier) = &verifier {
            verifier.marks(_finished)?;
        }
        Ok(())
    };
    let output = finish(
        &module,
        &interface,
        functions,
        scratch_bytes,
        options,
        verify,
    )?;
    #[cfg(feature = "verify")]
    let output = Output {
        unscalarised,
        ..output
    };
    Ok(output)
}

/// The kernel of a module that makes no calls.
#[cfg(test)]
pub fn lower_text(text: &str, chip: &crate::Chip) -> (Program, Limits) {
    let module = &isowave_ir::parse(text).unwrap();
    let (interface, callees) = (&Interface::of(module, chip).unwrap(), &Table::default());
    let limits = Limits {
        vgprs: chip.vgprs,
        scarce: None,
        private_bytes: interface.private_bytes,
        callee_slots: [0; 2],
    };
    let context = Context {
        module,
        interface,
        chip,
        callees,
    };
    (
        lower(context, module.entry, true, Aim::Speed).unwrap().0,
        limits,
    )
}
