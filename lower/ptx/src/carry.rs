//! Gives one register to a value that only one side of a branch updates: to its old value, its new
//! one, and the result that is either.
//!
//! ptxas often fails to merge the three, and then copies the value on both sides.

use isowave_ir::lean::*;
use isowave_ir::{Function, Label, Region, Stmt, Table, Value};

use crate::arithmetic::{FUSION_DEPTH, may_be_fused};

/// For each such result and new value, the old value whose register it takes.
pub fn carried(func: &Function) -> Map<Value, Value> {
    let mut pass = Carry {
        func,
        time: 0,
        births: Table::filled(func.values.len(), None),
        last_reads: Table::filled(func.values.len(), 0),
        breaks: Table::filled(func.constructs.len(), Vec::new()),
        last_loop: 0,
        carried: Map::default(),
    };
    pass.region(func.body, &[]);
    pass.carried
}

struct Carry<'f> {
    func: &'f Function,
    /// Rises with each statement and jump.
    time: u32,
    /// When each value is defined, and in which region. Nothing reads it beyond that region.
    births: Table<Value, Option<(u32, Region)>>,
    last_reads: Table<Value, u32>,
    /// The regions that break to each construct.
    breaks: Table<Label, Vec<Region>>,
    last_loop: u32,
    carried: Map<Value, Value>,
}

impl Carry<'_> {
    fn read(&mut self, values: &[Value]) {
        self.time += 1;
        for &v in values {
            self.mark(v, FUSION_DEPTH);
        }
    }

    fn mark(&mut self, value: Value, depth: u32) {
        self.last_reads[value] = self.time;
        let def = self.func.def(value);
        if let Some(inst) = def.filter(|inst| depth > 0 && may_be_fused(inst.op)) {
            for &v in &inst.args {
                self.mark(v, depth - 1);
            }
        }
    }

    fn define(&mut self, values: impl IntoIterator<Item = Value>, region: Region) {
        for value in values {
            self.births[value] = Some((self.time, region));
        }
    }

    fn region(&mut self, region: Region, params: &[Value]) {
        let (func, mut ends) = (self.func, Vec::new());
        self.define(params.iter().copied(), region);
        for &stmt in &func.regions[region].stmts {
            self.read(func.args(stmt));
            let label = match stmt {
                Stmt::Construct(label) => label,
                Stmt::Inst(inst) => {
                    self.define(func.insts[inst].results.iter(), region);
                    continue;
                }
            };
            let (construct, start) = (&func.constructs[label], self.time);
            if construct.is_loop() {
                self.last_loop = start;
            }
            // Only one side runs, so the one that passes old values on can count as the earlier.
            let mut sides = construct.regions().collect_vec();
            sides.arrange_by_key(|&side| func.regions[side].stmts.len());
            for &side in &sides {
                self.region(side, construct.params());
            }
            self.define(construct.results.iter().copied(), region);
            // A loop may write the results of its way out in every round, and so too early.
            if self.last_loop < start {
                ends.push((label, self.time));
            }
        }
        let exit = &func.regions[region].exit;
        self.read(exit.args());
        if let Some(label) = exit.target().filter(|&label| exit.breaks_to(label)) {
            self.breaks[label].push(region);
        }
        self.choose(region, ends);
    }

    /// `ends` are constructs that stand in `region`, and the times at which they end.
    fn choose(&mut self, region: Region, ends: Vec<(Label, u32)>) {
        let (func, mut taken) = (self.func, Set::default());
        for &(label, end) in &ends {
            for (i, &result) in func.constructs[label].results.iter().enumerate() {
                let sides = self.breaks[label].iter();
                let passed = sides.map(|&side| (side, func.regions[side].exit.args()[i]));
                let is_free = |&(_, old): &(Region, Value)| {
                    self.births[old].is_some_and(|(_, home)| home == region)
                        && self.last_reads[old] <= end
                        && taken.insert(old)
                };
                let Some((_, old)) = passed.clone().find(is_free) else {
                    continue;
                };
                self.carried.insert(result, old);
                // Strictly later, since inline PTX may write an output before it reads an input.
                let mut updates = passed.such_that(|&(side, new)| {
                    let is_late = |(at, home)| home == side && at > self.last_reads[old];
                    func.def(new).is_some() && self.births[new].is_some_and(is_late)
                });
                if let Some((_, new)) = updates.next() {
                    self.carried.entry(new).or_insert(old);
                }
            }
        }
    }
}
