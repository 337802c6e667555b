//! The passes, in order.

use isowave_ir::{Error, Module};

use crate::session::Pass::*;
use crate::session::{Options, Session, run_passes};
use crate::{features, uniformity};

/// Each round resolves one more level of references to references, or of nested `Option`s. What is
/// left after the last is slower, never wrong.
const MAX_ROUNDS: usize = 16;

/// Leaves one function with no `call`, `global_id`, `wave_id` or `wave_size`, in which every offset is
/// as wide as its pointer.
pub fn optimise(module: &mut Module, options: &Options) -> Result<(), Error> {
    features::decide_features(module, options);
    let mut session = Session::new(module, options)?;
    if !options.optimise {
        return session.run_all(&[Inline, Poll]);
    }
    for _ in 0..MAX_ROUNDS {
        if !(session.run(Simplify)? | session.run(Promote)?) {
            break;
        }
    }
    session.run_all(&[Spaces, Common, Select])?;
    if session.has_loops() {
        session.run_all(&[Hoist, Poll, Strength, Unroll, Rotate, Hoist, Narrow, Hoist])?;
    }
    session.run_all(&[Narrow, Hoist, Merge, Steps])
}

/// Refuses a module in which a barrier, a wave operation or a uniform operand may meet divergence.
/// It looks at a copy with calls inlined and locals promoted, and nothing else simplified, so what
/// compiles does not depend on the optimiser.
pub fn check_uniformity(module: &Module, options: &Options) -> Result<(), Error> {
    if !uniformity::has_demands(module) {
        return Ok(());
    }
    let mut module = module.clone();
    features::decide_features(&mut module, &Options::default());
    let mut session = Session::new(&mut module, options)?;
    session.run(Unfold)?;
    while session.run(Promote)? {
        session.run(Unfold)?;
    }
    uniformity::separate_locals(&mut module);
    run_passes(&mut module, &[Spaces], options)?;
    uniformity::check(&module)
}

/// Simplifies what a back end has expanded in an optimised module.
pub fn clean_up(module: &mut Module, options: &Options) -> Result<(), Error> {
    Session::new(module, options)?.run_all(if options.optimise {
        &[Hoist, Narrow]
    } else {
        &[]
    })
}
