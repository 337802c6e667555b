//! The uniformity check, and its messages.
//!
//! Each message says what needs uniformity, the branch or value that breaks it, where that came from,
//! and the way out. What needs it is read from the opcode table.

use std::fmt::Write;

use isowave_ir::lean::*;
use isowave_ir::{
    Blame, Cause, Divergence, Error, Flags, Func, Function, Gathering, Imm, Inst, Loc, Module, Op,
    Stmt, Type, Uniformity,
};

fn is_demand(inst: &Inst) -> bool {
    inst.op.is(Flags::GATHERS.with(Flags::DEMAND)) || !inst.op.uniform_args().is_empty()
}

/// Whether anything could fail the check. A barrier in the kernel's outermost region cannot.
pub fn has_demands(module: &Module) -> bool {
    let (entry, mut count) = (module.entry(), 0);
    for func in module.functions.values() {
        count += func
            .insts
            .values()
            .such_that(|inst| is_demand(inst))
            .count();
    }
    for &stmt in &entry.regions[entry.body].stmts {
        if let Stmt::Inst(inst) = stmt {
            count -= usize::from(entry.insts[inst].op.is(Flags::BARRIER));
        }
    }
    count > 0
}

/// Whether the kernel passes even if all that it reads from locals, or gets from calls, is divergent.
/// Most do, and need no copy with those seen through.
pub fn passes_as_written(module: &Module) -> bool {
    let is_hidden = |(id, func): (Func, &Function)| {
        let has = |test: fn(&Inst) -> bool| func.insts.values().any(test);
        id != module.entry && has(is_demand) || has(|inst| inst.op == Op::NeedSpace)
    };
    !module.functions.iter().any(is_hidden)
        && check_with(module, Divergence::of(module.entry())).is_ok()
}

/// Gives each inlined copy of a helper's local an object of its own, so that one call's values say
/// nothing about another's.
pub fn separate_locals(module: &mut Module) {
    for inst in module.functions[module.entry].insts.values_mut() {
        if let (Op::Alloca, Imm::Object(object)) = (inst.op, &mut inst.imm) {
            *object = module.objects.push(module.objects[*object].clone());
        }
    }
}

pub fn check(module: &Module) -> Result<(), Error> {
    check_with(module, Divergence::through_locals(module.entry()))
}

fn check_with(module: &Module, divergence: Divergence) -> Result<(), Error> {
    let (func, checker) = (module.entry(), Checker { module, divergence });
    let mut result = Ok(());
    func.walk_insts(func.body, |inst| {
        if result.is_ok() {
            result = checker.operands(inst);
        }
    });
    result?;
    // Waves go last: the block's reductions use them too, but it is the block that they need.
    let mut gatherings = checker.divergence.gatherings().to_vec();
    gatherings.arrange_by_key(|gathering| func.insts[gathering.inst].op.is(Flags::WHOLE_WAVE));
    gatherings
        .iter()
        .try_for_each(|gathering| checker.gathering(gathering))
}

struct Checker<'m> {
    module: &'m Module,
    divergence: Divergence,
}

impl Checker<'_> {
    fn operands(&self, inst: &Inst) -> Result<(), Error> {
        for &(index, needed) in inst.op.uniform_args() {
            let arg = inst.args[index];
            if self.divergence.value(arg) > needed {
                let (need, help) = match needed {
                    _ if inst.op.is(Flags::DESCRIBED) => (
                        "a buffer must be the same in every active lane of the wave, since they share its descriptor",
                        "use each buffer in its own branch, or pass the whole buffer and put what differs in the index",
                    ),
                    _ if !inst.op.is(Flags::DEMAND) => (
                        "a sampler or image must be the same in every active lane of the wave",
                        "choose it with a uniform index, such as `wave::first(index)`, or use it in each \
                         branch instead of choosing it there; `sampler.per_lane()` lets each lane have its own",
                    ),
                    Uniformity::Block => (
                        "this argument is for a `#[uniform(block)]` parameter, so it must be the same in every thread of the block",
                        "pass `block::broadcast(value, 0)`, which gives every thread the first one's value",
                    ),
                    _ => (
                        "this argument is for a `#[uniform]` parameter, so it must be the same in every lane of the wave",
                        "pass `wave::first(value)`, which gives every lane the first one's value",
                    ),
                };
                return Err(self.error(inst.loc, need, Cause::Value(arg), "", help));
            }
        }
        Ok(())
    }

    fn gathering(
        &self,
        &Gathering {
            inst,
            parted,
            returned,
        }: &Gathering,
    ) -> Result<(), Error> {
        let inst = &self.module.entry().insts[inst];
        let splits_wave = |blame: Blame| blame.level.is_divergent();
        let (need, blame, effect, help) = if inst.op.is(Flags::BARRIER) {
            if parted.level == Uniformity::Block {
                return Ok(());
            }
            (
                "a barrier needs every thread of the block that has not returned",
                parted,
                "lets only some threads get here, or get here as often",
                "move the barrier out of the branch or loop, or make the threads agree on the condition \
                 with `block::any(condition)` or `block::broadcast(value, 0)`",
            )
        } else if inst.op.is(Flags::WHOLE_BLOCK) {
            if returned.level == Uniformity::Block {
                return Ok(());
            }
            (
                "a `block` function needs every thread of the block",
                returned,
                "lets some threads return before this",
                "keep those threads running with a neutral value, and return after the call",
            )
        } else if splits_wave(parted) {
            (
                "a wave operation needs every lane of the wave",
                parted,
                "lets only some lanes get here, or get here as often",
                "move the operation out of the branch or loop, with a neutral value for the other lanes, \
                 or make the lanes agree on the condition with `wave::any(condition)`",
            )
        } else if splits_wave(returned) {
            (
                "a wave operation needs every lane of the wave",
                returned,
                "lets some lanes return before this",
                "keep those lanes running with a neutral value, and return after the wave operation",
            )
        } else {
            return Ok(());
        };
        Err(self.error(inst.loc, need, blame.cause, effect, help))
    }

    /// `effect` is what the first branch does, if the cause is a branch.
    fn error(&self, at: Loc, need: &str, mut cause: Cause, effect: &str, help: &str) -> Error {
        let func = self.module.entry();
        let (mut message, mut subject, mut branches) = (need.to_owned(), "the value", 0);
        let (mut source, mut direct) = (None, matches!(cause, Cause::Branch(_)));
        // Causes form no cycle, and the bound keeps a mistake in that from hanging a build.
        for _ in 0..=2 * func.values.len() {
            cause = match cause {
                Cause::Itself => break,
                Cause::Value(value) => {
                    source = func.def(value);
                    self.divergence.cause(value)
                }
                Cause::Branch(label) => {
                    let place = self.place(func.constructs[label].loc);
                    branches += 1;
                    if std::mem::take(&mut direct) {
                        _ = write!(message, "\nnote: the branch at {place} {effect}");
                    } else if branches <= 2 {
                        _ = write!(
                            message,
                            "\nnote: {subject} depends on the branch at {place}"
                        );
                    }
                    subject = "its condition";
                    Cause::Value(func.constructs[label].args()[0])
                }
            };
        }
        if let Some(source) = source {
            let (what, place) = (self.describe(source), self.place(source.loc));
            let group = if source.op.is(Flags::WAVE_UNIFORM) {
                "waves"
            } else {
                "threads"
            };
            _ = write!(
                message,
                "\nnote: {subject} depends on {what} at {place}, which can differ between {group}"
            );
        }
        Error::new(at, format!("{message}\nhelp: {help}"))
    }

    fn describe(&self, source: &Inst) -> &'static str {
        match source.op {
            Op::ThreadId => "`thread_idx()`",
            Op::GlobalId => "`global_idx()`",
            Op::LaneId => "`wave::lane()`",
            Op::WaveId => "`wave::index()`",
            Op::Load | Op::BufferLoad => match self.module.entry().ty(source.args[0]) {
                Type::SHARED => "a read of shared memory",
                Type::PRIVATE => "a read through a reference to one of several locals",
                _ if source.mem().is_some_and(|mem| mem.invariant) => {
                    "a read through a reference that may be to a local"
                }
                _ => "a read of writable memory",
            },
            Op::PtxValue | Op::PtxRead | Op::PtxEffect => "the result of inline PTX",
            op if op.is(Flags::ATOMIC) => "the result of an atomic",
            _ => "the result of a wave operation",
        }
    }

    fn place(&self, loc: Loc) -> String {
        let location = &self.module.locations[loc];
        format!("{}:{}", location.file, location.line)
    }
}
