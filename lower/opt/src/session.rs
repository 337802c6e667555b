//! Runs single passes over a module, verifying after each if asked to.

use isowave_ir::{Arena, Error, Module, verify};

use crate::fold::Phase;
use crate::rewrite::{Hints, Loops, rewrite};
use crate::{common, dead, hoist, merge, poll, promote, shape, spaces, steps, strength};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub wave_size: u32,
    /// Without it, only what the back ends require is done.
    pub optimise: bool,
    pub verify: bool,
    /// What `has_samplers` and `has_buffers` give.
    pub samplers: bool,
    pub buffers: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            wave_size: 32,
            optimise: true,
            verify: false,
            samplers: true,
            buffers: true,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// Inlines, and folds only addresses.
    Unfold,
    /// Inlines and expands, and simplifies nothing else.
    Inline,
    Simplify,
    /// Simplifies, and turns small branches into selects.
    Select,
    /// Simplifies, and applies `#[unroll(N)]`.
    Unroll,
    /// Simplifies, and moves loops' tests to the bottom.
    Rotate,
    /// Simplifies, and chooses cheap instructions: 32-bit arithmetic, division by multiplication.
    Narrow,
    Promote,
    Spaces,
    Common,
    Hoist,
    Strength,
    Poll,
    Merge,
    Steps,
}

impl Pass {
    pub const ALL: [Pass; 15] = {
        use Pass::*;
        [
            Unfold, Inline, Simplify, Select, Unroll, Rotate, Narrow, Promote, Spaces, Common,
            Hoist, Strength, Poll, Merge, Steps,
        ]
    };
}

/// Runs just these passes, for tests and debugging.
pub fn run_passes(module: &mut Module, passes: &[Pass], options: &Options) -> Result<(), Error> {
    Session::new(module, options)?.run_all(passes)
}

pub struct Session<'a> {
    module: &'a mut Module,
    options: &'a Options,
    hints: Hints,
}

impl<'a> Session<'a> {
    pub fn new(module: &'a mut Module, options: &'a Options) -> Result<Self, Error> {
        let session = Self {
            module,
            options,
            hints: Hints::default(),
        };
        session.check("the front end")?;
        Ok(session)
    }

    pub fn has_loops(&self) -> bool {
        !shape::loops(self.module.entry()).is_empty()
    }

    pub fn run_all(&mut self, passes: &[Pass]) -> Result<(), Error> {
        passes.iter().try_for_each(|&pass| self.run(pass).map(drop))
    }

    /// Says whether the pass changed something that may let the simplifier do more.
    pub fn run(&mut self, pass: Pass) -> Result<bool, Error> {
        let mut changed = false;
        let func = self.module.entry_mut();
        match pass {
            Pass::Unfold => changed = self.rewrite(Phase::Literal, Loops::Keep)?,
            Pass::Inline => changed = self.rewrite(Phase::Plain, Loops::Keep)?,
            Pass::Simplify => changed = self.rewrite(Phase::Early, Loops::Keep)?,
            Pass::Select => changed = self.rewrite(Phase::Middle, Loops::Keep)?,
            Pass::Unroll => changed = self.rewrite(Phase::Middle, Loops::Unroll)?,
            Pass::Rotate => changed = self.rewrite(Phase::Middle, Loops::Rotate)?,
            Pass::Narrow => changed = self.rewrite(Phase::Late, Loops::Keep)?,
            Pass::Promote => changed = promote::promote(func),
            Pass::Spaces => spaces::infer_spaces(self.module),
            Pass::Common => common::merge_common(func),
            Pass::Hoist => hoist::hoist_invariants(func),
            Pass::Strength => strength::reduce_strength(func),
            Pass::Steps => steps::delay_steps(func),
            Pass::Poll => poll::poll_for_panics(func),
            Pass::Merge => merge::merge_accesses(self.module),
        }
        if changed && pass == Pass::Promote {
            dead::remove_dead(self.module.entry_mut());
        }
        self.check(pass)?;
        Ok(changed)
    }

    fn rewrite(&mut self, phase: Phase, loops: Loops) -> Result<bool, Error> {
        let mut done = rewrite(
            self.module,
            &self.hints,
            self.options.wave_size,
            phase,
            loops,
        )?;
        dead::remove_dead(&mut done.func);
        self.module.functions = Arena::default();
        self.module.entry = self.module.functions.push(done.func);
        self.hints = done.hints;
        Ok(done.reshaped)
    }

    fn check(&self, after: impl std::fmt::Debug) -> Result<(), Error> {
        if !self.options.verify {
            return Ok(());
        }
        verify(self.module)
            .map_err(|error| Error::new(error.loc, format!("{error} (after {after:?})")))
    }
}
