//! What machine instructions touch, and so which may change places.

use super::{Inst, Segment};
use crate::isa::{Flags, Format};

/// What a memory instruction may touch, for the scheduler.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Touches {
    #[default]
    Anything,
    /// Memory that nothing writes while the kernel runs.
    Invariant,
    /// One object, which overlaps no other.
    Object(u32),
}

impl Inst {
    /// Whether two memory accesses must keep their order.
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
            (Touches::Object(a), Touches::Object(b)) => a == b,
            _ => {
                space(self) == space(other)
                    || [self.segment, other.segment].contains(&Segment::Flat)
            }
        }
    }
}
