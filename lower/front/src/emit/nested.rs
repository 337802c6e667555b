//! A `for` over an iterator that is several loops, such as a `chain` or a `flat_map`.
//!
//! The library writes those loops, and calls `loop_body` for each item. Its code is expanded in
//! place, so the body can stand there, and still leave the `for` or the function.

use std::rc::Rc;

use isowave_ir::lean::*;

use super::control::{Join, Target};
use super::{Emit, Flow, Frame, Values};
use crate::compiler::{Result, ill_typed};
use crate::syntax::Unroll;
use crate::tree::{Loop, LoopHead};
use crate::types::Ty;

/// Each such loop may copy its body, so only this many of the user's go inside one another.
const MAX_DEPTH: u32 = 3;

/// Those of one IR function.
#[derive(Default)]
pub struct Nests {
    /// The loops whose items the library is finding, innermost last.
    waiting: Vec<Waiting>,
    /// How many of the user's bodies are being written.
    depth: u32,
}

struct Waiting {
    any: Rc<Loop>,
    /// Of the code around the loop.
    frame: Frame,
    end: Join,
}

impl Emit<'_, '_> {
    /// An `#[unroll]` counts the items, so it needs one loop.
    pub(super) fn should_nest(&mut self, any: &Loop, iterator: Ty) -> Result<bool> {
        Ok(self.cx.may_nest
            && matches!(any.unroll, Unroll::Auto)
            && self.nests.depth < MAX_DEPTH
            && self.implements(iterator, "Nested")?)
    }

    pub(super) fn nest(&mut self, any: &Rc<Loop>, iterator: Values, ty: Ty) -> Flow<Values> {
        self.cx.has_nested = true;
        let (end, inner) = (self.open_block(Ty::UNIT)?, self.frame.for_library());
        self.nests.waiting.push(Waiting {
            any: any.clone(),
            frame: std::mem::replace(&mut self.frame, inner),
            end: end.clone(),
        });
        let value = self.call_library("Nested::_run", &[ty], vec![iterator]);
        if let Some(waiting) = self.nests.waiting.pop() {
            self.frame = waiting.frame;
        }
        self.deliver(&end, value)?;
        self.close(&end)
    }

    /// One round of the innermost loop that waits.
    pub(super) fn loop_body(&mut self, item: Values) -> Flow<Values> {
        let Some(mut waiting) = self.nests.waiting.pop() else {
            return Ok(ill_typed("no loop waits for this item")?);
        };
        let is_users = u32::from(waiting.any.body.pos.0.is_some());
        self.nests.depth += is_users;
        std::mem::swap(&mut self.frame, &mut waiting.frame);
        let round = self.round_of(&waiting, item);
        std::mem::swap(&mut self.frame, &mut waiting.frame);
        self.nests.depth -= is_users;
        self.nests.waiting.push(waiting);
        round.map(|()| Few::None)
    }

    fn round_of(&mut self, Waiting { any, end, .. }: &Waiting, item: Values) -> Flow<()> {
        let LoopHead::For(pattern, _) = &any.head else {
            return Ok(ill_typed("only a `for` has items")?);
        };
        self.frame.targets.push(Target {
            join: end.clone(),
            next: None,
        });
        let round = (self.bind_value(pattern, item)).and_then(|()| self.body_of(any, None));
        self.frame.targets.pop();
        round
    }
}
