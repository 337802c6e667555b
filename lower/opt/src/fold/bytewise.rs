//! Does to a whole word the logic that is done alike to each of its bytes or halves, where those are
//! put together again.

use isowave_ir::{Op, Type, Value};

use super::Folder;

/// How many operations on a part are followed.
const DEPTH: u32 = 5;

/// A byte or a half of a word.
#[derive(Clone, Copy)]
struct Part {
    start: u64,
    /// All its bits, moved down to the bottom.
    ones: u64,
}

impl Folder<'_> {
    /// `lower | upper`, where `upper` is one more part above those in `lower`.
    pub(super) fn by_word(&mut self, lower: Value, upper: Value) -> Option<Value> {
        let (own, start @ (8 | 16 | 24)) = self.with_const(upper, Op::Shl)? else {
            return None;
        };
        let is_half = start == 16 && self.range(own).max > 0xff;
        let (ones, below) = (if is_half { 0xffff } else { 0xff }, (1 << start) - 1);
        let fits = self.range(own).max <= ones && self.range(lower).max <= below;
        if !fits || !self.is_late() || self.ty(own) != Type::I32 {
            return None;
        }
        let word = self.spread(own, Part { start, ones }, DEPTH)?;
        let is_alike = match below == ones {
            true => self.spread(lower, Part { start: 0, ones }, DEPTH)? == word,
            false => self.op_with(Op::And, word, below) == lower,
        };
        is_alike.then(|| self.op_with(Op::And, word, below | ones << start))
    }

    /// A word that has the low bits of `value` as that part.
    fn spread(&mut self, value: Value, part: Part, depth: u32) -> Option<Value> {
        if let Some(bits) = self.func.as_const(value) {
            let copies = u64::from(u32::MAX) / part.ones;
            return Some(self.constant(Type::I32, (bits & part.ones) * copies));
        }
        let inst = self.func.def(value).filter(|_| depth > 0);
        match inst.map(|inst| (inst.op, &*inst.args)) {
            Some((Op::Not, &[a])) => {
                let a = self.spread(a, part, depth - 1)?;
                Some(self.op(Op::Not, &[a]))
            }
            Some((op @ (Op::And | Op::Or | Op::Xor), &[a, b])) => {
                let a = self.spread(a, part, depth - 1)?;
                let b = self.spread(b, part, depth - 1)?;
                Some(self.op(op, &[a, b]))
            }
            _ if part.start == 0 => Some(value),
            _ => (self.with_const(value, Op::ShrU))
                .and_then(|(word, by)| (by == part.start).then_some(word)),
        }
    }
}
