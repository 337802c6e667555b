//! Shows by induction that 64-bit variables of loops keep within 32 bits, as the ends of a search do.
//!
//! A walk is told that they do. If it then finds that each one's first and next values fit, that is
//! true of every round, and its copy stands. Otherwise the copy is wrong, and is dropped.

use isowave_ir::lean::*;
use isowave_ir::{Error, Function, Type};

use super::Rewritten;
use crate::fold::{Hints, Ranges, is_at_most};
use crate::range::Range;
use crate::shape::{self, Loop};

/// The second does without the guesses that the first could not confirm.
const MAX_WALKS: usize = 2;

/// The copy that `walk` makes, given more hints, if any are true.
pub fn guess_narrow(
    func: &Function,
    hints: &Hints,
    ranges: &Ranges,
    walk: &dyn Fn(&Hints) -> Result<Rewritten, Error>,
) -> Result<Option<Rewritten>, Error> {
    let mut guesses = Vec::new();
    for shape in (shape::loops(func).each()).map_some(|(_, label)| Loop::of(func, label)) {
        for (at, &param) in shape.params.iter().enumerate() {
            // Only its test bounds a counter, and any walk sees that.
            if func.ty(param) == Type::I64
                && shape.step(at).is_none()
                && !hints.range(param).fits_u32()
                && is_at_most(func, ranges, shape.inits[at], u32::MAX)
            {
                guesses.push(param);
            }
        }
    }
    for _ in 0..MAX_WALKS {
        if guesses.is_empty() {
            break;
        }
        let (mut bolder, count) = (hints.clone(), guesses.len());
        for &param in &guesses {
            bolder.set_range(param, hints.range(param).meet(Range::of(Type::I32)));
        }
        let done = walk(&bolder)?;
        guesses.keep(|param| !done.unconfirmed.contains(param));
        if guesses.len() == count {
            return Ok(Some(done));
        }
    }
    Ok(None)
}
