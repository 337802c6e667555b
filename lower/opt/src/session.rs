//! Runs single passes over a module, verifying after each if asked to.

use isowave_ir::lean::*;
use isowave_ir::{Error, Module, Op, Table, verify, verify_function};

use crate::batch::Shortcuts;
use crate::fold::{Hints, Phase, Ranges};
use crate::memory::alias::Effects;
use crate::memory::alignment::Wishes;
use crate::memory::{dead_stores, describe, forward, lift, merge, relay, sink};
use crate::promote::{Offsets, Slot};
use crate::prove::Proof;
use crate::rewrite::{Loops, Rewritten, guess_narrow, rewrite};
use crate::{
    aside, calls, carries, collapse, common, contract, dead, dots, extremes, hoist, ladders,
    permutes, poll, products, promote, remainders, rows, sets, shape, share, spaces, steps,
    strength,
};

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

/// The most statements of a loop that is split once, twice and three times.
const SPLIT_SIZES: [usize; 3] = [96, 48, 24];

macro_rules! passes {
    ($($(#[$doc:meta])* $pass:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Pass {
            $($(#[$doc])* $pass,)*
        }

        impl Pass {
            pub const ALL: &[Pass] = &[$(Pass::$pass),*];
        }
    };
}

passes! {
    /// Inlines every call, and folds only addresses.
    Unfold,
    /// Inlines and expands, and simplifies nothing else.
    Inline,
    /// Simplifies, but leaves loops rolled.
    Tidy,
    Simplify,
    /// Simplifies, and turns small branches into selects.
    Select,
    /// The same, if that shows more variables of loops to have 32 bits.
    Guess,
    /// Simplifies, and copies short loops for each answer to a question that their rounds ask alike.
    Split,
    /// Simplifies, and applies `#[unroll(N)]`.
    Unroll,
    /// Simplifies, and moves loops' tests to the bottom.
    Rotate,
    /// Simplifies, and chooses cheap instructions: 32-bit arithmetic, division by multiplication.
    Narrow,
    /// The same, and makes one test of neighbouring checks.
    Join,
    /// As `Narrow`, and computes with `f16`s in pairs.
    Halves,
    Promote,
    /// Keeps locals out of memory that `Promote` cannot.
    Rescue,
    /// Reads an indexed local from what it is a copy of.
    Reread,
    /// The one pass that works on the whole module.
    Spaces,
    /// Forwards stores to loads, and removes dead stores.
    Forward,
    /// Does so from one round of a loop to the next.
    Relay,
    Common,
    Collapse,
    Contract,
    Hoist,
    /// `Ladders`, in loops only, so that `Strength` carries one pointer for each.
    Rungs,
    Strength,
    Poll,
    /// Moves loads ahead of stores.
    Lift,
    /// Merges bytes and halves into words.
    Pack,
    Merge,
    Sink,
    Describe,
    /// Computes once what neighbouring branches compute alike.
    Share,
    Steps,
    /// Takes 32-bit products from the 64-bit ones that hold them.
    Products,
    Remainders,
    /// Reaches an address by one step from an earlier one.
    Ladders,
    Rows,
    Dots,
    Sets,
    Carries,
    Extremes,
    Permutes,
    /// Moves the arithmetic that only a panic needs behind the test for it.
    Aside,
}

/// Runs just these passes, for tests and debugging.
pub fn run_passes(module: &mut Module, passes: &[Pass], options: &Options) -> Result<(), Error> {
    let mut session = Session::new(module, options)?;
    passes.iter().try_for_each(|&pass| match pass {
        Pass::Spaces => session.run_all(&[pass]),
        _ => session.each_function(&|session| session.run_all(&[pass])),
    })
}

/// Is shown the module after each pass. Its entry is then the function that the pass worked on.
pub type Watcher<'a> = &'a mut dyn FnMut(Pass, &Module);

/// What calls may touch. Passes only remove effects, so it holds until functions are renumbered.
#[derive(Default)]
struct KnownEffects(Option<Effects>);

impl KnownEffects {
    fn of(&mut self, module: &Module) -> &Effects {
        self.0.get_or_insert_with(|| Effects::of_calls(module))
    }
}

pub struct Session<'a> {
    module: &'a mut Module,
    options: &'a Options,
    /// Holds from one walk to the next. A pass that changes what a value may be must clear it.
    hints: Hints,
    /// Holds from a walk of the simplifier to the next pass.
    offsets: Offsets,
    /// From the last walk of the kernel's own function. Once another pass has run, only estimates may read them.
    ranges: Ranges,
    are_ranges_fresh: bool,
    /// Holds from a `Promote` or a `Reread` that changes nothing to the next pass.
    slots: Option<Vec<Slot>>,
    /// Those of the longer arrays that `Rescue` has put in registers.
    chosen_bytes: u32,
    /// Holds from `Strength` to the next pass.
    shortcuts: Shortcuts,
    effects: KnownEffects,
    /// Those of all the merges so far.
    pub wishes: Wishes,
    pub watcher: Option<Watcher<'a>>,
}

impl<'a> Session<'a> {
    pub fn new(module: &'a mut Module, options: &'a Options) -> Result<Self, Error> {
        let session = Self {
            module,
            options,
            hints: Hints::default(),
            offsets: Offsets::default(),
            ranges: Ranges::default(),
            are_ranges_fresh: false,
            slots: None,
            chosen_bytes: 0,
            shortcuts: Shortcuts::default(),
            effects: KnownEffects::default(),
            wishes: Wishes::default(),
            watcher: None,
        };
        if options.verify {
            verify(session.module).map_err(|error| blame(error, "the front end"))?;
        }
        Ok(session)
    }

    /// Makes each function the entry in turn, callers first, since passes work on the entry. Then
    /// drops those that are no longer called.
    pub fn each_function(
        &mut self,
        work: &dyn Fn(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        work(self)?;
        self.are_ranges_fresh = false;
        if self.module.functions.len() == 1 {
            return Ok(());
        }
        (self.offsets, self.slots) = Default::default();
        self.shortcuts.clear();
        let (entry, hints) = (self.module.entry, std::mem::take(&mut self.hints));
        let ranges = std::mem::take(&mut self.ranges);
        let mut done = Table::filled(self.module.functions.len(), false);
        let mut pending = self.module.entry().callees();
        while let Some(callee) = pending.pop() {
            if !std::mem::replace(&mut done[callee], true) {
                (self.module.entry, self.hints) = (callee, Hints::default());
                work(self)?;
                (self.offsets, self.slots, self.are_ranges_fresh) = Default::default();
                pending.extend(self.module.entry().callees());
            }
        }
        (self.module.entry, self.hints, self.ranges) = (entry, hints, ranges);
        calls::prune(self.module);
        self.effects = KnownEffects::default();
        Ok(())
    }

    /// The checks and the wide arithmetic that a test at launch can stand in for.
    pub fn find_proof(&self) -> Option<Proof> {
        Proof::find(
            self.module,
            &self.ranges,
            &self.hints,
            self.options.wave_size,
        )
    }

    /// Lets the loop passes know which checks most launches do without.
    pub fn rely_on(&mut self, proof: &Proof) {
        self.hints.proved = proof.sites(self.module.entry());
    }

    pub fn is_fallback(&self) -> bool {
        !self.hints.proved.is_empty()
    }

    pub fn has_work(&self, loops: Loops) -> bool {
        loops.has_work_in(self.module.entry(), &self.hints)
    }

    /// A copy of the module as it is now, and what is known of it.
    pub fn draft(&self) -> (Module, Hints) {
        (self.module.clone(), self.hints.clone())
    }

    /// Goes on with such a copy.
    pub fn resume(
        module: &'a mut Module,
        hints: Hints,
        options: &'a Options,
    ) -> Result<Self, Error> {
        Ok(Self {
            hints,
            ..Self::new(module, options)?
        })
    }

    pub fn module(&self) -> &Module {
        self.module
    }

    pub fn has_loops(&self) -> bool {
        !shape::loops(self.module.entry()).is_empty()
    }

    /// For how many parameters of loops the last walk found a ceiling.
    pub fn ceilings(&self) -> usize {
        self.hints.ceilings.len()
    }

    pub fn checks_in_loops(&self) -> bool {
        let func = self.module.entry();
        shape::loops(func).iter().any(|&(_, label)| {
            let (body, mut checks) = (shape::body(func, label), false);
            func.walk_insts(body, |inst| checks |= inst.op == Op::Assert);
            checks
        })
    }

    pub fn run_all(&mut self, passes: &[Pass]) -> Result<(), Error> {
        passes.iter().try_for_each(|&pass| self.run(pass).map(drop))
    }

    /// Says whether the pass changed something that may let the simplifier do more.
    pub fn run(&mut self, pass: Pass) -> Result<bool, Error> {
        let mut changed = false;
        let (func, offsets) = (self.module.entry_mut(), std::mem::take(&mut self.offsets));
        let (slots, are_ranges_fresh) = (
            self.slots.take(),
            std::mem::take(&mut self.are_ranges_fresh),
        );
        if pass != Pass::Unroll {
            self.shortcuts.clear();
        }
        match pass {
            Pass::Unfold => changed = self.rewrite(Phase::Literal, Loops::Keep)?,
            Pass::Inline => changed = self.rewrite(Phase::Plain, Loops::Keep)?,
            Pass::Tidy => changed = self.rewrite(Phase::Early, Loops::Rolled)?,
            Pass::Simplify => changed = self.rewrite(Phase::Early, Loops::Keep)?,
            Pass::Select => changed = self.rewrite(Phase::Middle, Loops::Keep)?,
            Pass::Guess => changed = self.guess()?,
            Pass::Split => changed = self.split()?,
            Pass::Unroll => changed = self.rewrite(Phase::Middle, Loops::Unroll)?,
            Pass::Rotate => changed = self.rewrite(Phase::Middle, Loops::Rotate)?,
            Pass::Narrow => changed = self.rewrite(Phase::Late, Loops::Keep)?,
            Pass::Join => changed = self.rewrite(Phase::Late, Loops::JoinChecks)?,
            Pass::Halves => changed = self.rewrite(Phase::Last, Loops::Keep)?,
            Pass::Promote => {
                let slots = slots.unwrap_or_else(|| promote::find(func, &offsets));
                changed = promote::promote(func, &slots);
                self.slots = (!changed).then_some(slots);
            }
            Pass::Rescue => {
                changed =
                    promote::load_before_choosing(func) || promote::carry_pointees(self.module) || {
                        let slots =
                            slots.unwrap_or_else(|| promote::find(self.module.entry(), &offsets));
                        promote::replace_indexed(self.module, &slots, &mut self.chosen_bytes)
                    }
            }
            Pass::Reread => {
                let slots = promote::find(func, &offsets);
                changed = promote::read_originals(self.module, &slots);
                (self.offsets, self.slots) = (offsets, (!changed).then_some(slots));
            }
            Pass::Spaces => {
                spaces::infer_spaces(self.module, false);
                self.effects = KnownEffects::default();
            }
            Pass::Forward => {
                let effects = self.effects.of(self.module);
                let func = self.module.entry_mut();
                if forward::forward_stores(func, effects) {
                    dead::remove_dead(func);
                    changed = true;
                }
                changed |= dead_stores::remove_dead_stores(func, effects);
            }
            Pass::Relay => {
                let effects = self.effects.of(self.module);
                changed = relay::relay_across_rounds(self.module, effects, &self.hints);
            }
            Pass::Lift => {
                let effects = self.effects.of(self.module);
                let unknown = &Ranges::default();
                let ranges = if are_ranges_fresh {
                    &self.ranges
                } else {
                    unknown
                };
                lift::lift_loads(self.module.entry_mut(), effects, ranges);
            }
            Pass::Sink => sink::sink_loads(func),
            Pass::Describe => {
                changed = self.options.buffers && describe::describe_accesses(self.module)
            }
            Pass::Common => common::merge_common(func),
            Pass::Collapse => {
                changed = collapse::collapse_searches(func);
                if changed {
                    // The outer loop's parameters now take the inner one's values too.
                    self.hints = Hints::default();
                }
            }
            Pass::Contract => contract::contract(func),
            Pass::Hoist => hoist::hoist_invariants(self.module),
            Pass::Strength => self.shortcuts = strength::reduce_strength(self.module, &self.hints),
            Pass::Share => share::share_repeats(func),
            Pass::Steps => steps::delay_steps(func),
            Pass::Poll => poll::poll_for_panics(self.module),
            Pass::Products => products::reuse_wide_products(func),
            Pass::Remainders => remainders::restore_remainders(func),
            Pass::Aside => aside::set_aside(func),
            Pass::Dots => dots::find_dots(func),
            Pass::Sets => sets::test_bits(func),
            Pass::Carries => carries::find_carries(func),
            Pass::Permutes => permutes::find_permutes(func),
            Pass::Extremes => extremes::compare_once(func),
            Pass::Ladders | Pass::Rungs => {
                changed = ladders::climb_ladders(self.module, pass == Pass::Rungs)
            }
            Pass::Rows => rows::share_rows(func),
            Pass::Pack | Pass::Merge => {
                let effects = self.effects.of(self.module);
                let sizes = match pass {
                    Pass::Pack => merge::Sizes::BelowWords,
                    _ => merge::Sizes::Words,
                };
                changed = merge::merge_accesses(self.module, effects, sizes, &mut self.wishes);
            }
        }
        if changed
            && matches!(
                pass,
                Pass::Promote | Pass::Rescue | Pass::Reread | Pass::Forward | Pass::Relay
            )
        {
            dead::remove_dead(self.module.entry_mut());
        }
        self.check(pass)?;
        if let Some(watcher) = &mut self.watcher {
            watcher(pass, self.module);
        }
        Ok(changed)
    }

    fn rewrite(&mut self, phase: Phase, loops: Loops) -> Result<bool, Error> {
        let shortcuts = std::mem::take(&mut self.shortcuts);
        let wave_size = self.options.wave_size;
        let done = rewrite(
            self.module,
            &self.hints,
            &shortcuts,
            wave_size,
            phase,
            loops,
        )?;
        Ok(self.adopt(done))
    }

    fn split(&mut self) -> Result<bool, Error> {
        let mut changed = false;
        for &most in &SPLIT_SIZES {
            if !self.has_work(Loops::Split(most)) {
                break;
            }
            self.rewrite(Phase::Middle, Loops::Split(most))?;
            changed = true;
        }
        Ok(changed)
    }

    fn guess(&mut self) -> Result<bool, Error> {
        let (module, wave_size) = (&*self.module, self.options.wave_size);
        let walk = |hints: &Hints| {
            rewrite(
                module,
                hints,
                &self.shortcuts,
                wave_size,
                Phase::Middle,
                Loops::Keep,
            )
        };
        let done = guess_narrow(module.entry(), &self.hints, &self.ranges, &walk)?;
        Ok(done.map(|done| self.adopt(done)).is_some())
    }

    fn adopt(&mut self, mut done: Rewritten) -> bool {
        dead::remove_dead(&mut done.func);
        *self.module.entry_mut() = done.func;
        done.hints.proved = std::mem::take(&mut self.hints.proved);
        (self.hints, self.offsets, self.ranges) = (done.hints, done.offsets, done.ranges);
        self.are_ranges_fresh = true;
        done.reshaped
    }

    fn check(&self, pass: Pass) -> Result<(), Error> {
        match pass {
            _ if !self.options.verify => Ok(()),
            Pass::Spaces => verify(self.module),
            _ => verify_function(self.module, self.module.entry()),
        }
        .map_err(|error| blame(error, pass))
    }
}

fn blame(error: Error, after: impl std::fmt::Debug) -> Error {
    Error::new(error.loc, format!("{error} (after {after:?})"))
}
