//! What machine instructions touch, and so which may change places.

use super::{Inst, Operand, Segment};
use crate::isa::{Flags, Format};
use isowave_ir::Order;
use std::ops::Range;

/// What a memory instruction may touch, for the scheduler.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Touches {
    #[default]
    Anything,
    /// Memory that nothing writes while the kernel runs.
    Invariant,
    /// One object, which overlaps no other.
    Object(u16),
}

impl Inst {
    /// The sources that make up an access's address.
    pub fn address(&self) -> &[Operand] {
        let parts = match self.op.row().format {
            Format::Ds => 1,
            Format::Mubuf => 3,
            _ => 2,
        };
        &self.srcs[..parts]
    }

    /// The bytes after its address that a plain access touches, at most.
    fn extent(&self) -> Option<Range<i32>> {
        let is_plain = matches!(self.op.row().format, Format::Ds | Format::Flat)
            && !self.atomic
            && !self.op.has(Flags::TWO_OFFSETS);
        let data = self
            .defs
            .first()
            .or(self.srcs.last())?
            .reg()
            .filter(|_| is_plain)?;
        Some(self.imm..self.imm + 4 * i32::from(data.size))
    }

    /// Whether nothing may move across it, since it orders other threads' view of memory.
    pub fn synchronises(&self) -> bool {
        self.atomic && self.access.order != Order::Relaxed
    }

    /// Whether two memory accesses must keep their order, if no variable is written between them.
    /// Buffers and images are global memory, so they never meet shared memory or the stack.
    pub fn conflicts_with(&self, other: &Inst) -> bool {
        let accesses = |inst: &Inst| inst.op.has(Flags::LOADS | Flags::STORES);
        let writes = |inst: &Inst| inst.op.has(Flags::STORES) || inst.atomic;
        if !(accesses(self) && accesses(other) && (writes(self) || writes(other))) {
            return false;
        }
        let space = |inst: &Inst| (inst.op.row().format == Format::Ds, inst.segment);
        match (self.touches, other.touches) {
            _ if self.atomic && other.atomic => true,
            (Touches::Invariant, _) | (_, Touches::Invariant) => false,
            (Touches::Object(a), Touches::Object(b)) if a != b => false,
            _ if space(self) != space(other) => {
                [self.segment, other.segment].contains(&Segment::Flat)
            }
            _ => !self.extent().zip(other.extent()).is_some_and(|(a, b)| {
                self.address() == other.address() && (a.end <= b.start || b.end <= a.start)
            }),
        }
    }
}
