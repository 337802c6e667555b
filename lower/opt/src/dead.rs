//! Removes instructions, constructs, results and loop parameters that nothing observable needs.
//!
//! Marks from the effects outwards, so dead cycles go too. Loops stay, since one may never end.

use isowave_ir::lean::*;
use isowave_ir::{Def, Exit, Function, InstId, Jumps, Kind, Label, Region, Stmt, Table, Value};

pub fn remove_dead(func: &mut Function) {
    let regions = func.regions_under(func.body);
    let mut marks = Marks {
        func,
        jumps: func.jumps_from(&regions),
        owners: Table::filled(func.regions.len(), None),
        inst_homes: Table::filled(func.insts.len(), func.body),
        construct_homes: Table::filled(func.constructs.len(), func.body),
        live: Live {
            values: Table::filled(func.values.len(), false),
            insts: Table::filled(func.insts.len(), false),
            constructs: Table::filled(func.constructs.len(), false),
        },
        swept: func.values.len() as u32,
        values: Vec::new(),
        constructs: Vec::new(),
    };
    for &region in &regions {
        marks.seed(region);
    }
    marks.spread();
    let live = marks.live;
    sweep(func, &regions, &live);
}

struct Live {
    values: Table<Value, bool>,
    insts: Table<InstId, bool>,
    constructs: Table<Label, bool>,
}

struct Marks<'f> {
    func: &'f Function,
    jumps: Jumps,
    owners: Table<Region, Option<Label>>,
    inst_homes: Table<InstId, Region>,
    construct_homes: Table<Label, Region>,
    live: Live,
    /// Values are followed from the last down, which is about the order of memory, and have been from here.
    swept: u32,
    /// Found live, and not yet followed, though the sweep has passed them.
    values: Vec<Value>,
    constructs: Vec<Label>,
}

impl Marks<'_> {
    fn seed(&mut self, region: Region) {
        let func = self.func;
        for &stmt in &func.regions[region].stmts {
            match stmt {
                Stmt::Inst(inst) => {
                    self.inst_homes[inst] = region;
                    if func.insts[inst].op.has_effect() {
                        self.inst(inst);
                    }
                }
                Stmt::Construct(label) => {
                    self.construct_homes[label] = region;
                    for inner in func.constructs[label].regions() {
                        self.owners[inner] = Some(label);
                    }
                    if func.constructs[label].is_loop() {
                        self.constructs.push(label);
                    }
                }
            }
        }
        if let Exit::Return(values) = &func.regions[region].exit {
            for &value in values {
                self.need(value);
            }
            self.region(region);
        }
    }

    fn region(&mut self, region: Region) {
        if let Some(owner) = self.owners[region]
            && !self.live.constructs[owner]
        {
            self.constructs.push(owner);
        }
    }

    #[inline]
    fn need(&mut self, value: Value) {
        if !std::mem::replace(&mut self.live.values[value], true) && value.0 >= self.swept {
            self.values.push(value);
        }
    }

    #[inline]
    fn inst(&mut self, inst: InstId) {
        if !self.live.insts[inst] {
            self.live.insts[inst] = true;
            for &arg in &self.func.insts[inst].args {
                self.need(arg);
            }
            self.region(self.inst_homes[inst]);
        }
    }

    fn spread(&mut self) {
        loop {
            if let Some(value) = self.values.pop() {
                self.value(value);
            } else if let Some(label) = self.constructs.pop() {
                self.construct(label);
            } else {
                let mut rest = &self.live.values.values().as_slice()[..self.swept as usize];
                while let [before @ .., false] = rest {
                    rest = before;
                }
                let [before @ .., _] = rest else { return };
                self.swept = before.len() as u32;
                self.value(Value(self.swept));
            }
        }
    }

    fn value(&mut self, value: Value) {
        let func = self.func;
        let (label, index, is_result) = match func.values[value].def {
            Def::Inst(inst) => return self.inst(inst),
            Def::Result(label, index) => (label, index as usize, true),
            Def::LoopParam(label, index) => (label, index as usize, false),
            Def::Const(_) | Def::Undef | Def::Param(_) => return,
        };
        self.constructs.push(label);
        if !is_result {
            self.need(func.constructs[label].args()[index]);
        }
        for at in 0..self.jumps[label].len() {
            let exit = &func.regions[self.jumps[label][at]].exit;
            if exit.breaks_to(label) == is_result {
                self.need(exit.args()[index]);
            }
        }
    }

    fn construct(&mut self, label: Label) {
        if std::mem::replace(&mut self.live.constructs[label], true) {
            return;
        }
        if let Kind::If { cond, .. } = self.func.constructs[label].kind {
            self.need(cond);
        }
        self.region(self.construct_homes[label]);
        for at in 0..self.jumps[label].len() {
            self.region(self.jumps[label][at]);
        }
    }
}

fn sweep(func: &mut Function, regions: &[Region], live: &Live) {
    let keep_for = |args: &mut Few<Value>, receivers: &[Value]| {
        if receivers.iter().all(|&receiver| live.values[receiver]) && args.len() == receivers.len()
        {
            return;
        }
        let mut receivers = receivers.iter();
        args.retain(&mut |_| {
            receivers
                .next()
                .is_some_and(|&receiver| live.values[receiver])
        });
    };
    for &region in regions {
        let region = &mut func.regions[region];
        region.stmts.keep(|stmt| match *stmt {
            Stmt::Inst(inst) => live.insts[inst],
            Stmt::Construct(label) => live.constructs[label],
        });
        match &mut region.exit {
            Exit::Break(label, args) => keep_for(args, &func.constructs[*label].results),
            Exit::Continue(label, args) => keep_for(args, func.constructs[*label].params()),
            Exit::Return(_) | Exit::Unreachable => {}
        }
    }
    for label in func
        .constructs
        .keys()
        .such_that(|&label| live.constructs[label])
    {
        let construct = &mut func.constructs[label];
        construct.results.retain(&mut |result| live.values[result]);
        for (i, &result) in (0..).beside(&construct.results) {
            func.values[result].def = Def::Result(label, i);
        }
        if let Kind::Loop { params, inits, .. } = &mut construct.kind {
            keep_for(inits, params);
            params.retain(&mut |param| live.values[param]);
            for (i, &param) in (0..).beside(&*params) {
                func.values[param].def = Def::LoopParam(label, i);
            }
        }
    }
}
