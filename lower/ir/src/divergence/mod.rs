//! Which values, and which jumps, are the same for all threads that get to them together.
//!
//! A jump is *partial* if threads that entered its target together may reach it apart: it is under
//! a divergent `if` inside the target, or other threads are already waiting at a construct there.
//! Partial jumps make the target's results (or a loop's parameters) divergent, unless they all carry
//! one value that no loop in between can change. This is the join and temporal divergence of LLVM's
//! "Convergence and Uniformity", which structured control flow reduces to a walk. Panics count for
//! nothing. Calls must have been inlined for the answers to be precise.

mod locals;
mod targets;
mod walk;

use crate::{Function, InstId, Label, Region, Table, Value};

/// The widest group of threads that agree. Ordered, so that `max` combines two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Uniformity {
    #[default]
    Block,
    Wave,
    Lane,
}

impl Uniformity {
    pub fn is_divergent(self) -> bool {
        matches!(self, Uniformity::Lane)
    }
}

/// Why a value differs between threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cause {
    /// Its own instruction makes it so.
    #[default]
    Itself,
    /// It is computed from this value.
    Value(Value),
    /// It depends on which way this `if` went.
    Branch(Label),
}

/// A uniformity, and the reason that it is no wider.
#[derive(Clone, Copy, Debug, Default)]
pub struct Blame {
    pub level: Uniformity,
    pub cause: Cause,
}

impl Blame {
    /// Makes this at least as divergent as `other`, and says whether it changed.
    fn raise(&mut self, other: Blame) -> bool {
        let changed = other.level as u8 > self.level as u8;
        if changed {
            *self = other;
        }
        changed
    }
}

/// Which threads are together at an instruction that needs a whole wave or block.
#[derive(Clone, Copy, Debug)]
pub struct Gathering {
    pub inst: InstId,
    /// How threads that are still running may have parted.
    pub parted: Blame,
    /// How threads may have returned.
    pub returned: Blame,
}

pub struct Divergence {
    values: Table<Value, Blame>,
    exits: Table<Region, Uniformity>,
    breaks: Table<Label, Uniformity>,
    continues: Table<Label, Blame>,
    returns: Uniformity,
    gatherings: Vec<Gathering>,
}

impl Divergence {
    /// For back ends, to whom whatever comes out of private memory is a value for each lane.
    pub fn of(func: &Function) -> Self {
        walk::analyse(func, walk::Outlook::Worst)
    }

    /// Also follows values through private memory, by fields where it can. Needs spaces inferred.
    /// A flat load that is marked invariant may still read any local whose address is kept.
    pub fn through_locals(func: &Function) -> Self {
        walk::analyse(func, walk::Outlook::ThroughLocals)
    }

    /// Takes parameters, results of calls and the contents of memory to be uniform. What is divergent
    /// even so cannot have passed the uniformity check.
    pub fn at_best(func: &Function) -> Self {
        walk::analyse(func, walk::Outlook::Best)
    }

    /// Following causes from here ends at an instruction that is a source of divergence.
    pub fn cause(&self, value: Value) -> Cause {
        self.values[value].cause
    }

    /// In program order.
    pub fn gatherings(&self) -> &[Gathering] {
        &self.gatherings
    }

    pub fn value(&self, value: Value) -> Uniformity {
        self.values[value].level
    }

    /// Whether a wave's active lanes may disagree on the value.
    pub fn is_divergent(&self, value: Value) -> bool {
        self.value(value).is_divergent()
    }

    /// `Lane` if the region's exit may be taken by only some of the lanes that are still inside its
    /// target (the function, for a `return`). Otherwise a plain jump serves the whole wave.
    pub fn exit(&self, region: Region) -> Uniformity {
        self.exits[region]
    }

    /// The most divergent of the breaks to a construct.
    pub fn breaks(&self, label: Label) -> Uniformity {
        self.breaks[label]
    }

    /// The most divergent of the continues to a loop. Lanes that have left it do not count.
    pub fn continues(&self, label: Label) -> Uniformity {
        self.continues[label].level
    }

    pub fn returns(&self) -> Uniformity {
        self.returns
    }
}
