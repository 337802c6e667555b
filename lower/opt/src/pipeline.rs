//! The passes, in order.

use isowave_ir::lean::*;
use isowave_ir::{Error, Inst, Module, ObjectData, Op, Width};
use isowave_precondition::Step;

use crate::memory::pitches::Pitches;
use crate::prove::Proof;
use crate::rewrite::Loops;
use crate::session::Pass::*;
use crate::session::{Options, Pass, Session, Watcher};
use crate::{calls, dead, features, regroup, spaces, uniformity};

/// Each round resolves one more level of references to references, or of nested `Option`s. What is
/// left after the last is slower, never wrong.
const MAX_ROUNDS: usize = 16;

/// Leaves the entry and the functions that stay, with no `global_id`, `wave_id`, `wave_size`, `extent` or
/// loose arithmetic, in which every offset is as wide as its pointer.
pub fn optimise(module: &mut Module, options: &Options) -> Result<(), Error> {
    optimise_watched(module, options, &mut |_, _| {})
}

pub fn optimise_watched(
    module: &mut Module,
    options: &Options,
    watcher: Watcher<'_>,
) -> Result<(), Error> {
    run(module, options, watcher, false).map(drop)
}

/// A kernel with fewer checks, less wide arithmetic or wider accesses, for the launches that pass a test.
pub struct Proved {
    pub module: Module,
    /// Steps of `isowave-precondition`.
    pub precondition: Vec<u8>,
}

/// As [`optimise`], and gives a second form of the kernel where one pays.
pub fn optimise_and_prove(module: &mut Module, options: &Options) -> Result<Option<Proved>, Error> {
    run(module, options, &mut |_, _| {}, true)
}

fn run(
    module: &mut Module,
    options: &Options,
    watcher: Watcher<'_>,
    prove: bool,
) -> Result<Option<Proved>, Error> {
    features::decide_features(module, Some(module.kernel.isa), options);
    calls::choose_kept(module);
    let is_nvidia = module.kernel.isa.is_nvidia();
    // AMD's back end merges words that are not aligned.
    let widest = if is_nvidia { 16 } else { 4 };
    let (mut proof, mut draft, mut pitches) = (Proof::default(), None, Pitches::default());
    let mut session = Session::new(module, options)?;
    session.watcher = Some(watcher);
    if options.optimise {
        session.each_function(&promote_locals)?;
        features::check_features(session.module())?;
        session.run(Spaces)?;
        session.each_function(&prepare)?;
        proof = session.find_proof().unwrap_or_default();
        if prove {
            pitches = Pitches::find(session.module(), widest);
            let may_pay = is_nvidia || has_narrow_accesses(session.module());
            draft = (proof.pays || may_pay).then(|| session.draft());
        }
        if proof.pays {
            session.rely_on(&proof);
        }
        session.each_function(&improve)?;
    } else {
        session.each_function(&|session| session.run_all(&[Inline, Contract]))?;
        features::check_features(session.module())?;
        session.each_function(&|session| session.run_all(&[Poll]))?;
    }
    let wish = session.wishes.least;
    finish(module);
    module.is_for_one_vendor |=
        wish.is_some() || pitches.has_groups || proof.keeps_warps_whole && !proof.pays;
    let pays = proof.pays
        || proof.keeps_warps_whole && is_nvidia
        || !pitches.is_empty()
        || wish.is_some_and(|bytes| bytes <= widest);
    let Some((mut second, hints)) = draft.filter(|_| pays) else {
        return Ok(None);
    };

    proof.apply(&mut second);
    let mut wishes = pitches.apply(&mut second);
    wishes.widest = widest;
    dead::remove_dead(second.entry_mut());
    let mut session = Session::resume(&mut second, hints, options)?;
    session.wishes = wishes;
    // Checks, which name their lines, kept the two sides of a branch apart.
    session.run(Common)?;
    // The loop passes are to know how far counters now go.
    if proof.shortens_numbers() && session.has_loops() {
        session.run_all(&[Hoist, Select, Hoist])?;
    }
    session.each_function(&improve)?;
    let (wishes, mut steps) = (session.wishes, proof.precondition);
    finish(&mut second);
    // Short slices are indexed as each vendor likes.
    module.is_for_one_vendor |=
        wishes.least.is_some() || second.objects.values().any(ObjectData::is_short);
    Ok(wishes.demand(&mut steps).map(|()| Proved {
        module: second,
        precondition: Step::encode(&steps),
    }))
}

fn has_narrow_accesses(module: &Module) -> bool {
    let is_narrow = |inst: &Inst| inst.mem().is_some_and(|mem| mem.width != Width::Full);
    module.entry().insts.values().any(is_narrow)
}

fn finish(module: &mut Module) {
    calls::find_uniform_params(module);
    regroup::regroup_warps(module);
}

fn promote_locals(session: &mut Session<'_>) -> Result<(), Error> {
    // What is promoted before unrolling leaves less to copy.
    if !(session.run(Tidy)? | session.run(Promote)?
        || session.has_loops()
        || session.run(Rescue)?)
    {
        return Ok(());
    }
    for _ in 0..MAX_ROUNDS {
        if !(session.run(Simplify)? | session.run(Promote)? || session.run(Rescue)?) {
            break;
        }
    }
    Ok(())
}

fn prepare(session: &mut Session<'_>) -> Result<(), Error> {
    if session.run(Collapse)? {
        session.run(Simplify)?;
    }
    let ceilings = session.ceilings();
    session.run_all(&[Forward, Common, Select])?;
    // Those may have made an index constant, as one that a local holds beside its array, or shown that
    // one only falls.
    if session.run(Reread)? | session.run(Promote)?
        || session.ceilings() > ceilings && session.checks_in_loops()
    {
        session.run(Select)?;
    }
    session.run_all(&[Contract, Hoist])
}

fn improve(session: &mut Session<'_>) -> Result<(), Error> {
    if session.has_loops() {
        if session.run(Relay)? {
            session.run_all(&[Select, Hoist])?;
        }
        // Few launches run a binary whose checks a proof has taken from another.
        if !session.is_fallback() && session.run(Split)? {
            session.run(Hoist)?;
            if session.run(Relay)? {
                session.run_all(&[Select, Hoist])?;
            }
        }
        if session.run(Guess)? {
            session.run(Hoist)?;
        }
        if session.run(Rungs)? {
            session.run(Hoist)?;
        }
        session.run_all(&[Poll, Strength])?;
        for &(pass, loops) in &[(Unroll, Loops::Unroll), (Rotate, Loops::Rotate)] {
            if session.has_work(loops) {
                session.run(pass)?;
            }
        }
        session.run_all(&[Hoist, Join, Forward, Hoist, Narrow])?;
    } else {
        session.run(Join)?;
    }
    session.run(Lift)?;
    let packed = session.run(Pack)?;
    if session
        .module()
        .entry()
        .insts
        .values()
        .any(|inst| matches!(inst.op, Op::FToHalf | Op::FToBrain))
    {
        session.run(Halves)?;
    } else if packed {
        session.run(Narrow)?;
    }
    session.run_all(&[Hoist, Merge, Sink])?;
    if session.run(Describe)? {
        session.run_all(&[Narrow, Hoist])?;
    }
    if session.run(Ladders)? {
        session.run(Hoist)?;
    }
    session.run_all(&[Aside, Products, Remainders, Rows, Dots, Sets, Share, Steps])?;
    session.run_all(&[Carries, Extremes, Permutes])
}

/// Refuses a module in which a barrier, a wave operation or a uniform operand may meet divergence, or
/// a reference is not in its pinned space. It looks at a copy with calls inlined and locals
/// promoted, and nothing else simplified, so what compiles does not depend on the optimiser.
pub fn check_uniformity(module: &Module, options: &Options) -> Result<(), Error> {
    if !uniformity::has_demands(module) || uniformity::passes_as_written(module) {
        return Ok(());
    }
    uniformity::check(&analysed(module, options)?)
}

/// The copy that the uniformity check looks at.
pub fn analysed(module: &Module, options: &Options) -> Result<Module, Error> {
    let mut module = module.clone();
    features::decide_features(&mut module, None, &Options::default());
    unfold(&mut module, options)?;
    // A pinned reference to a local keeps that in memory until its demand is gone.
    if spaces::check_pins(&mut module)? {
        unfold(&mut module, options)?;
    }
    uniformity::separate_locals(&mut module);
    spaces::infer_spaces(&mut module, true);
    Ok(module)
}

fn unfold(module: &mut Module, options: &Options) -> Result<(), Error> {
    Session::new(module, options)?.each_function(&|session| {
        session.run(Unfold)?;
        while session.run(Promote)? {
            session.run(Unfold)?;
        }
        Ok(())
    })
}

/// Simplifies what a back end has expanded in an optimised module.
pub fn clean_up(module: &mut Module, options: &Options) -> Result<(), Error> {
    let passes: &[Pass] = if options.optimise {
        &[Hoist, Narrow, Products, Carries]
    } else {
        &[]
    };
    Session::new(module, options)?.each_function(&|session| session.run_all(passes))?;
    calls::find_uniform_params(module);
    Ok(())
}
