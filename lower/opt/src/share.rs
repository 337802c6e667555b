//! Computes once what several branches compute alike, such as the address of a row whose parts are
//! each loaded under a test of their own.
//!
//! When a cheap pure instruction repeats one that is out of scope, the earlier one moves up, in
//! front of the construct that hid it. Pure instructions can run anywhere, so this is right wherever
//! the operands are visible. Only near repeats are joined, since the value then holds a register.

use isowave_ir::lean::*;
use isowave_ir::{Function, Imm, InstId, Label, Op, Region, Stmt, Table, Type, Value};

use crate::edit::Replacements;

/// How many statements may lie between two uses.
const NEAR: u32 = 48;

pub fn share_repeats(func: &mut Function) {
    if func.constructs.is_empty() {
        return;
    }
    let mut pass = Share {
        seen: Map::default(),
        homes: Table::filled(func.insts.len(), func.body),
        parents: Table::filled(func.regions.len(), None),
        open: Table::filled(func.regions.len(), false),
        lifted: Table::filled(func.constructs.len(), Vec::new()),
        owners: Table::filled(func.constructs.len(), func.body),
        replacements: Replacements::default(),
        clock: 0,
        changed: false,
        func,
    };
    pass.region(pass.func.body);
    if pass.changed {
        pass.move_instructions();
    }
}

struct Share<'f> {
    func: &'f mut Function,
    /// The instruction that computes something, and when it was last wanted.
    seen: Map<(Op, [Value; 2], Type), (InstId, u32)>,
    homes: Table<InstId, Region>,
    parents: Table<Region, Option<Label>>,
    /// The regions around the point in hand.
    open: Table<Region, bool>,
    /// What is to stand just before each construct, and the region that the construct stands in.
    lifted: Table<Label, Vec<InstId>>,
    owners: Table<Label, Region>,
    replacements: Replacements,
    clock: u32,
    changed: bool,
}

impl Share<'_> {
    fn region(&mut self, region: Region) {
        self.open[region] = true;
        let mut stmts = std::mem::take(&mut self.func.regions[region].stmts);
        stmts.keep(|&stmt| {
            self.clock += 1;
            if self.changed {
                self.replacements.apply_to(self.func.args_mut(stmt));
            }
            match stmt {
                Stmt::Inst(inst) => return self.is_new(inst, region),
                Stmt::Construct(label) => {
                    self.owners[label] = region;
                    for inner in self.func.constructs[label].regions() {
                        self.parents[inner] = Some(label);
                        self.region(inner);
                    }
                }
            }
            true
        });
        self.func.regions[region].stmts = stmts;
        (self.replacements).apply_to(self.func.regions[region].exit.args_mut());
        self.open[region] = false;
    }

    fn is_new(&mut self, id: InstId, region: Region) -> bool {
        self.homes[id] = region;
        let inst = &self.func.insts[id];
        if !matches!(inst.args.len(), 1 | 2) || !inst.op.is_cheap() {
            return true;
        }
        let (result, ty) = (inst.result(), self.func.ty(inst.result()));
        // Back ends fuse comparisons and float operations with their users.
        if !ty.is_int() && ty.space().is_none() || inst.imm != Imm::None {
            return true;
        }
        let key = (inst.op, [inst.args[0], inst.args[inst.args.len() - 1]], ty);
        let earlier = self.seen.insert(key, (id, self.clock));
        let Some((earlier, _)) = earlier.filter(|&(_, when)| self.clock - when <= NEAR) else {
            return true;
        };
        self.bring_into_scope(earlier);
        self.seen.insert(key, (earlier, self.clock));
        self.replacements
            .set(result, self.func.insts[earlier].result());
        self.changed = true;
        false
    }

    /// The instruction's operands are those of one here, so they are visible both here and there, and
    /// so before the construct that the two do not share.
    fn bring_into_scope(&mut self, inst: InstId) {
        let (mut home, mut outermost) = (self.homes[inst], None);
        while let Some(label) = self.parents[home].filter(|_| !self.open[home]) {
            (home, outermost) = (self.owners[label], Some(label));
        }
        let Some(label) = outermost else { return };
        self.homes[inst] = home;
        self.lifted[label].push(inst);
    }

    fn move_instructions(&mut self) {
        for &region in &self.func.regions_under(self.func.body) {
            let mut stmts = Vec::new();
            for &stmt in &std::mem::take(&mut self.func.regions[region].stmts) {
                let at_home = |inst: &InstId| self.homes[*inst] == region;
                match stmt {
                    Stmt::Inst(inst) if !at_home(&inst) => continue,
                    Stmt::Inst(_) => {}
                    Stmt::Construct(label) => {
                        let lifted = self.lifted[label].iter().copied().such_that(at_home);
                        stmts.push_all(lifted.map(Stmt::Inst));
                    }
                }
                stmts.push(stmt);
            }
            self.func.regions[region].stmts = stmts;
        }
    }
}
