//! Which values, and which jumps, are the same for all threads that get to them together.
//!
//! A jump is *partial* if threads that entered its target together may reach it apart: it is under
//! a divergent `if` inside the target, or other threads are already waiting at a construct there.
//! Partial jumps make the target's results (or a loop's parameters) divergent, unless they all carry
//! one value that no loop in between can change. This is the join and temporal divergence of LLVM's
//! "Convergence and Uniformity", which structured control flow reduces to a walk. Panics count for
//! nothing. Calls must have been inlined for the answers to be precise.

use crate::{Exit, Flags, Function, Inst, Kind, Label, Op, Region, Space, Stmt, Table, Value};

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

    /// Makes this at least as divergent as `other`, and says whether it changed.
    fn raise(&mut self, other: Uniformity) -> bool {
        let changed = other as u8 > *self as u8;
        if changed {
            *self = other;
        }
        changed
    }
}

pub struct Divergence {
    values: Table<Value, Uniformity>,
    exits: Table<Region, Uniformity>,
    breaks: Table<Label, Uniformity>,
    continues: Table<Label, Uniformity>,
    returns: Uniformity,
}

impl Divergence {
    pub fn of(func: &Function) -> Self {
        let labels = Table::filled(func.constructs.len(), Uniformity::Block);
        let facts = Divergence {
            values: Table::filled(func.values.len(), Uniformity::Block),
            exits: Table::filled(func.regions.len(), Uniformity::Block),
            breaks: labels.clone(),
            continues: labels,
            returns: Uniformity::Block,
        };
        let carried = Table::filled(func.constructs.len(), Vec::new());
        let mut walk = Walk {
            func,
            facts,
            carried,
            open: Vec::new(),
            again: true,
        };
        for &param in &func.params {
            walk.facts.values[param] = Uniformity::Lane;
        }
        while std::mem::take(&mut walk.again) {
            walk.open = vec![Open::default()];
            walk.region(func.body);
        }
        walk.facts
    }

    pub fn value(&self, value: Value) -> Uniformity {
        self.values[value]
    }

    /// Whether a wave's active lanes may disagree on the value.
    pub fn is_divergent(&self, value: Value) -> bool {
        self.values[value].is_divergent()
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
        self.continues[label]
    }

    pub fn returns(&self) -> Uniformity {
        self.returns
    }
}

/// A place that jumps lead to.
#[derive(Default)]
struct Join<'f> {
    /// How divergent the jumps so far were: whether threads may be waiting here.
    waiting: Uniformity,
    /// The first jump's arguments.
    first: Option<&'f [Value]>,
    /// For each argument, whether it depends on which jump was taken, or when.
    mixed: Vec<bool>,
}

/// A construct being walked, or the function.
#[derive(Default)]
struct Open<'f> {
    label: Option<Label>,
    is_loop: bool,
    cond: Uniformity,
    end: Join<'f>,
    head: Join<'f>,
}

struct Walk<'f> {
    func: &'f Function,
    facts: Divergence,
    /// For each loop, the threads that an earlier round may have left waiting at the end and the
    /// head of each open construct.
    carried: Table<Label, Vec<[Uniformity; 2]>>,
    open: Vec<Open<'f>>,
    again: bool,
}

impl Walk<'_> {
    fn region(&mut self, region: Region) {
        let func = self.func;
        for &stmt in &func.regions[region].stmts {
            match stmt {
                Stmt::Inst(inst) => self.inst(&func.insts[inst]),
                Stmt::Construct(label) => self.construct(label),
            }
        }
        self.exit(region);
    }

    fn inst(&mut self, inst: &Inst) {
        let mut level = Uniformity::Block;
        for &arg in &inst.args {
            level.raise(self.facts.values[arg]);
        }
        if inst.op.is(Flags::DIVERGENT) {
            level = Uniformity::Lane;
        } else if inst.op.is(Flags::WAVE_UNIFORM) {
            level = Uniformity::Wave;
        } else if inst.op == Op::Load && !inst.mem().is_some_and(|mem| mem.invariant) {
            level = Uniformity::Lane;
        } else if inst.op == Op::ToFlat
            && self.func.ty(inst.args[0]).space() == Some(Space::Private)
        {
            // Whether threads' private memory has one flat address is the hardware's business.
            level = Uniformity::Lane;
        }
        for result in inst.results.iter() {
            self.facts.values[result] = level;
        }
    }

    fn construct(&mut self, label: Label) {
        let construct = &self.func.constructs[label];
        let mut open = Open {
            label: Some(label),
            is_loop: construct.is_loop(),
            ..Open::default()
        };
        if let Kind::If { cond, .. } = construct.kind {
            open.cond = self.facts.values[cond];
        }
        self.open.push(open);
        for (&param, &init) in construct.params().iter().zip(construct.args()) {
            let level = self.facts.values[init];
            self.facts.values[param].raise(level);
        }
        for (open, &[end, head]) in self.open.iter_mut().zip(&self.carried[label]) {
            open.end.waiting.raise(end);
            open.head.waiting.raise(head);
        }
        construct.regions().for_each(|region| self.region(region));
        if construct.is_loop() {
            self.carry(label);
        }

        let open = self.open.pop().expect("pushed above");
        self.facts.breaks[label] = open.end.waiting;
        for (&result, &mixed) in construct.results.iter().zip(&open.end.mixed) {
            if mixed {
                self.facts.values[result].raise(open.end.waiting);
            }
        }
        for (&param, &mixed) in construct.params().iter().zip(&open.head.mixed) {
            self.again |= mixed && self.facts.values[param].raise(self.facts.continues[label]);
        }
    }

    /// Notes who may be waiting when the innermost loop starts its next round.
    fn carry(&mut self, label: Label) {
        let own = self.open.last_mut().expect("the loop is open");
        self.facts.continues[label] = std::mem::take(&mut own.head.waiting);
        let carried = &mut self.carried[label];
        carried.resize(self.open.len(), Default::default());
        for (open, [end, head]) in self.open.iter().zip(carried) {
            self.again |= end.raise(open.end.waiting) | head.raise(open.head.waiting);
        }
    }

    fn exit(&mut self, region: Region) {
        let func = self.func;
        let exit = &func.regions[region].exit;
        if matches!(exit, Exit::Unreachable) {
            return;
        }
        let depth = self
            .open
            .iter()
            .rposition(|open| open.label == exit.target());
        let (target, between) = self.open[depth.expect("jumps go outwards")..].split_at_mut(1);
        let target = &mut target[0];
        let mut level = target.cond;
        let mut repeats = false;
        for open in between {
            level = level
                .max(open.cond)
                .max(open.end.waiting)
                .max(open.head.waiting);
            repeats |= open.is_loop;
        }
        level.raise(target.head.waiting);
        let (join, receivers) = match *exit {
            Exit::Continue(label, _) => (&mut target.head, func.constructs[label].params()),
            Exit::Break(label, _) => {
                repeats |= target.is_loop;
                (&mut target.end, &func.constructs[label].results[..])
            }
            _ => (&mut target.end, &[][..]),
        };
        join.waiting.raise(level);
        self.facts.exits[region] = join.waiting;
        if matches!(exit, Exit::Return(_)) {
            self.facts.returns.raise(join.waiting);
        }

        let first = *join.first.get_or_insert(exit.args());
        join.mixed.resize(receivers.len(), false);
        for (i, (&receiver, &arg)) in receivers.iter().zip(exit.args()).enumerate() {
            join.mixed[i] |= arg != first[i] || repeats && !func.is_literal(arg);
            let level = self.facts.values[arg];
            self.again |=
                self.facts.values[receiver].raise(level) && matches!(exit, Exit::Continue(..));
        }
    }
}
