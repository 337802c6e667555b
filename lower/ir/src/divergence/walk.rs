//! The walk over a function, repeated until what loops carry stops changing.

use super::locals::Locals;
use super::{Blame, Cause, Divergence, Gathering, Uniformity};
use crate::lean::*;
use crate::{
    Exit, Flags, Function, Imm, Inst, InstId, Kind, Label, Op, Region, Space, Stmt, Table, Type,
    Value,
};

const LANE: Blame = Blame {
    level: Uniformity::Lane,
    cause: Cause::Itself,
};

/// What to think of values that come out of memory or calls.
#[derive(Clone, Copy, PartialEq)]
pub enum Outlook {
    Worst,
    ThroughLocals,
    Best,
}

pub fn analyse(func: &Function, outlook: Outlook) -> Divergence {
    let labels = func.constructs.len();
    let facts = Divergence {
        values: Table::filled(func.values.len(), Blame::default()),
        exits: Table::filled(func.regions.len(), Uniformity::Block),
        breaks: Table::filled(labels, Uniformity::Block),
        continues: Table::filled(labels, Blame::default()),
        returns: Uniformity::Block,
        gatherings: Vec::new(),
    };
    let (carried, locals) = (
        Table::filled(labels, Vec::new()),
        (outlook == Outlook::ThroughLocals).then(|| Locals::of(func)),
    );
    let mut walk = Walk {
        func,
        facts,
        carried,
        locals,
        outlook,
        open: Vec::new(),
        again: true,
    };
    for (i, &param) in func
        .params
        .iter()
        .enumerate()
        .such_that(|_| outlook != Outlook::Best)
    {
        let level = func.uniform_params.get(i).copied().unwrap_or(LANE.level);
        walk.facts.values[param] = Blame { level, ..LANE };
    }
    while std::mem::take(&mut walk.again) {
        walk.open = vec![Open::default()];
        walk.facts.gatherings.clear();
        walk.region(func.body);
    }
    walk.facts
}

/// A place that jumps lead to.
#[derive(Default)]
struct Join<'f> {
    /// How divergent the jumps so far were: whether threads may be waiting here.
    waiting: Blame,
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
    cond: Blame,
    end: Join<'f>,
    head: Join<'f>,
}

/// How the threads that entered the first of these nested constructs together may have parted.
fn parted(constructs: &[Open<'_>]) -> Blame {
    let mut blame = Blame::default();
    for open in constructs {
        blame.raise(open.cond);
        blame.raise(open.end.waiting);
        blame.raise(open.head.waiting);
    }
    blame
}

struct Walk<'f> {
    func: &'f Function,
    facts: Divergence,
    /// For each loop, the threads that an earlier round may have left waiting at the end and the
    /// head of each open construct.
    carried: Table<Label, Vec<[Blame; 2]>>,
    locals: Option<Locals>,
    outlook: Outlook,
    open: Vec<Open<'f>>,
    again: bool,
}

impl Walk<'_> {
    fn blame(&self, value: Value) -> Blame {
        Blame {
            level: self.facts.values[value].level,
            cause: Cause::Value(value),
        }
    }

    fn region(&mut self, region: Region) {
        for &stmt in &self.func.regions[region].stmts {
            match stmt {
                Stmt::Inst(inst) => self.inst(inst),
                Stmt::Construct(label) => self.construct(label),
            }
        }
        self.exit(region);
    }

    fn inst(&mut self, id: InstId) {
        let inst = &self.func.insts[id];
        let mut blame = Blame::default();
        for &arg in &inst.args {
            blame.raise(self.blame(arg));
        }
        if inst.op.is(Flags::WRITES) {
            self.store(inst, blame);
        }
        if let (Some(locals), Op::Alloca, Imm::Object(object)) =
            (&mut self.locals, inst.op, inst.imm)
        {
            let depth = locals.depths.entry(object).or_insert(self.open.len());
            *depth = self.open.len().min(*depth);
        }
        if inst.op.is(Flags::GATHERS) {
            let (parted, returned) = (parted(&self.open[1..]), self.open[0].end.waiting);
            self.facts.gatherings.push(Gathering {
                inst: id,
                parted,
                returned,
            });
        }
        match inst.op {
            Op::Call if self.outlook == Outlook::Best => blame = Blame::default(),
            Op::Load | Op::BufferLoad if self.outlook == Outlook::Best => {}
            op if op.is(Flags::DIVERGENT) => blame = LANE,
            op if op.is(Flags::WAVE_UNIFORM) => {
                blame = Blame {
                    level: Uniformity::Wave,
                    ..LANE
                }
            }
            op if op.is(Flags::BLOCK_UNIFORM) => blame = Blame::default(),
            Op::Load | Op::BufferLoad => _ = blame.raise(self.loaded(inst)),
            // Whether threads' private memory has one flat address is the hardware's business.
            Op::ToFlat
                if self.outlook == Outlook::Worst
                    && self.func.ty(inst.args[0]) == Type::PRIVATE =>
            {
                blame = LANE
            }
            _ => {}
        }
        for result in inst.results.iter() {
            self.facts.values[result].raise(blame);
        }
    }

    /// How what is in memory differs between threads that read one address.
    fn loaded(&self, load: &Inst) -> Blame {
        let (Some(mem), ty) = (load.mem(), self.func.ty(load.args[0])) else {
            return LANE;
        };
        match (&self.locals, ty, mem.object) {
            (Some(locals), Type::PRIVATE, Some(object)) => locals.contents(self.func, load, object),
            (Some(locals), ..) if ty == Type::PRIVATE || ty == Type::FLAT && mem.invariant => {
                Blame {
                    level: locals.contents_of_several(self.func, load),
                    ..LANE
                }
            }
            _ if mem.invariant => Blame::default(),
            _ => LANE,
        }
    }

    fn store(&mut self, inst: &Inst, mut blame: Blame) {
        let space = inst
            .args
            .first()
            .and_then(|&pointer| self.func.ty(pointer).space());
        if let (Some(locals), Some(mem), Some(Space::Private | Space::Flat)) =
            (&mut self.locals, inst.mem(), space)
        {
            // Threads that parted before a local was made have each made their own.
            let depth = mem.object.and_then(|object| locals.depths.get(&object));
            blame.raise(parted(
                &self.open[depth.map_or(1, |&at| at.min(self.open.len()))..],
            ));
            self.again |= locals.store(self.func, inst, blame);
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
            open.cond = Blame {
                cause: Cause::Branch(label),
                ..self.blame(cond)
            };
        }
        self.open.push(open);
        for (&param, &init) in construct.params().iter().beside(construct.args()) {
            let blame = self.blame(init);
            self.facts.values[param].raise(blame);
        }
        for (open, &[end, head]) in self.open.iter_mut().beside(&self.carried[label]) {
            open.end.waiting.raise(end);
            open.head.waiting.raise(head);
        }
        for region in construct.regions() {
            self.region(region);
        }
        if construct.is_loop() {
            self.carry(label);
        }

        let open = self.open.pop().expect("pushed above");
        self.facts.breaks[label] = open.end.waiting.level;
        for (&result, &mixed) in construct.results.iter().beside(&open.end.mixed) {
            if mixed {
                self.facts.values[result].raise(open.end.waiting);
            }
        }
        for (&param, &mixed) in construct.params().iter().beside(&open.head.mixed) {
            self.again |= mixed && self.facts.values[param].raise(self.facts.continues[label]);
        }
    }

    /// Notes who may be waiting when the innermost loop starts its next round.
    fn carry(&mut self, label: Label) {
        let own = self.open.last_mut().expect("the loop is open");
        self.facts.continues[label] = std::mem::take(&mut own.head.waiting);
        let carried = &mut self.carried[label];
        carried.resize(self.open.len(), Default::default());
        for (open, [end, head]) in self.open.iter().beside(carried) {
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
        let mut blame = parted(between);
        blame.raise(target.cond);
        blame.raise(target.head.waiting);
        let mut repeats = between.iter().any(|open| open.is_loop);
        let (join, receivers) = match *exit {
            Exit::Continue(label, _) => (&mut target.head, func.constructs[label].params()),
            Exit::Break(label, _) => {
                repeats |= target.is_loop;
                (&mut target.end, &func.constructs[label].results[..])
            }
            _ => (&mut target.end, &[][..]),
        };
        join.waiting.raise(blame);
        self.facts.exits[region] = join.waiting.level;
        if matches!(exit, Exit::Return(_)) {
            self.facts.returns = self.facts.returns.max(join.waiting.level);
        }

        let first = *join.first.get_or_insert(exit.args());
        join.mixed.resize(receivers.len(), false);
        for (i, (&receiver, &arg)) in receivers.iter().beside(exit.args()).enumerate() {
            join.mixed[i] |= arg != first[i] || repeats && !func.is_literal(arg);
            let blame = Blame {
                level: self.facts.values[arg].level,
                cause: Cause::Value(arg),
            };
            self.again |=
                self.facts.values[receiver].raise(blame) && matches!(exit, Exit::Continue(..));
        }
    }
}
