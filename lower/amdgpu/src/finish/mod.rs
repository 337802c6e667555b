//! The passes over physical registers, from allocated functions to a code object, in order.

mod assemble;
mod branches;
mod clauses;
mod delays;
mod dual;
mod flow;
mod hazards;
mod latches;
mod link;
mod masks;
mod ordering;
mod panics;
mod shrink;
#[cfg(test)]
mod tests;
mod waits;

pub use assemble::{Code, Mark};

use crate::alloc::Frame;
use crate::interface::{Interface, fit};
use crate::isa::Op;
use crate::mir::Program;
use crate::object::{Object, Usage};
use crate::{Options, Output};
use isowave_ir::{Error, Module};

/// A function over physical registers.
pub struct Function {
    pub name: String,
    pub program: Program,
    pub frame: Frame,
}

/// The kernel is the first of `functions`. All their frames together take `scratch_bytes`.
/// `verify` sees the code after the last pass.
pub fn finish(
    module: &Module,
    interface: &Interface,
    mut functions: Vec<Function>,
    scratch_bytes: u64,
    options: &Options,
    verify: impl FnOnce(&Program) -> Result<(), Error>,
) -> Result<Output, Error> {
    let chip = options.target;
    let scratch_bytes = fit(
        scratch_bytes,
        chip.scratch_bytes,
        "local variables in each thread",
        chip,
    )?;
    let spare = functions[0].frame.spare;
    let spills = functions[0].frame.slots;
    for Function { program, frame, .. } in &mut functions {
        panics::lower(program, frame, interface, chip);
        ordering::lower(program, chip);
        masks::simplify(program, chip);
        latches::place(program);
    }
    let mut linked = link::link(functions, chip);
    shrink::shrink(&mut linked.program, chip);
    waits::insert(&mut linked, chip);
    if chip.has(Op::v_dual) {
        dual::pair_up(&mut linked.program, chip);
    }
    hazards::insert(&mut linked, chip);
    for block in &mut linked.program.blocks {
        if chip.has(Op::s_delay_alu) {
            delays::insert(block);
        }
        if chip.has(Op::s_clause) {
            clauses::insert(block);
        }
    }
    verify(&linked.program)?;

    let object = Object {
        module,
        interface,
        chip,
    };
    let assembler = assemble::Assembler {
        object,
        spare,
        options,
    };
    let code = assembler.assemble(&linked)?;
    let block_ids = if chip.block_ids_in_ttmp {
        0
    } else {
        interface.block_axes
    };
    let least_sgprs = match code.uses_spare {
        true => spare.indices().end as u32,
        false => interface.user_sgprs(chip) + block_ids,
    };
    let [sgprs, vgprs] = linked.program.registers_used();
    let usage = Usage {
        vgprs: vgprs.max(1),
        sgprs: sgprs.max(least_sgprs),
        spills,
        scratch_bytes,
        code_bytes: 4 * code.words.len(),
    };
    Ok(Output {
        assembly: code.text.as_ref().map(|text| object.listing(&usage, text)),
        code_object: object.write(&usage, &code),
        #[cfg(feature = "verify")]
        unscalarised: None,
        instructions: code.instructions,
        vgprs: usage.vgprs,
        sgprs: usage.sgprs,
        spills: usage.spills.iter().sum(),
        scratch_bytes,
        shared_bytes: interface.shared_bytes,
    })
}
