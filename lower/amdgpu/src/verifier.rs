//! Runs the checks of register allocation and of divergence marks.

use crate::alloc::{self, Assignment};
use crate::divergence::{self, Origins};
use crate::mir::Program;
use crate::target::Chip;
use isowave_ir::{Error, Loc};

#[derive(Default)]
pub struct Verifier(Origins);

impl Verifier {
    /// As [`alloc::rewrite`], and proves the result.
    pub fn rewrite(
        &mut self,
        virtuals: &Program,
        assignment: &Assignment,
        is_kernel: bool,
        chip: &Chip,
    ) -> Result<Program, Error> {
        let (frame, first_origin) = (&assignment.frame, self.0.count());
        let program = alloc::rewrite(virtuals.clone(), assignment, Some(first_origin), chip);
        divergence::verify(virtuals).map_err(internal)?;
        alloc::check(virtuals, &program, frame, chip).map_err(internal)?;
        if !is_kernel {
            // Callers expect to lose all these but the inputs, which `check` has just found
            // intact at each return.
            alloc::check_clobbers(&program, &assignment.taken, frame).map_err(internal)?;
        }
        self.0.add(virtuals, assignment);
        self.marks(&program)?;
        Ok(program)
    }

    /// Checks the marks of code that was made of the functions rewritten so far.
    pub fn marks(&self, program: &Program) -> Result<(), Error> {
        self.0.verify(program).map_err(internal)
    }
}

fn internal(why: String) -> Error {
    let message = format!("internal error in the AMD back end: {why}");
    Error::new(Loc::KERNEL, message)
}
