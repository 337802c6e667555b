//! The passes, in order.

use isowave_ir::{Error, Module};

use crate::session::Pass::*;
use crate::session::{Options, Session};

/// Each round resolves one more level of references to references, or of nested `Option`s. What is
/// left after the last is slower, never wrong.
const MAX_ROUNDS: usize = 16;

/// Leaves one function with no `call`, `global_id`, `wave_id` or `wave_size`, in which every offset is
/// as wide as its pointer.
pub fn optimise(module: &mut Module, options: &Options) -> Result<(), Error> {
    let mut session = Session::new(module, options)?;
    if !options.optimise {
        return session.run_all(&[Inline, Poll]);
    }
    for _ in 0..MAX_ROUNDS {
        if !(session.run(Simplify)? | session.run(Promote)?) {
            break;
        }
    }
    session.run_all(&[Spaces, Select])?;
    if session.has_loops() {
        session.run_all(&[Hoist, Poll, Strength, Unroll, Rotate, Hoist, Narrow, Hoist])?;
    }
    session.run_all(&[Narrow, Hoist, Merge])
}

/// Simplifies what a back end has expanded in an optimised module.
pub fn clean_up(module: &mut Module, options: &Options) -> Result<(), Error> {
    Session::new(module, options)?.run_all(if options.optimise {
        &[Hoist, Narrow]
    } else {
        &[]
    })
}
