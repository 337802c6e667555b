//! Decides which jumps the whole wave takes, and where lanes must be gathered under a mask.
//!
//! A divergent `if` is a *guard* and a rest: one arm runs under a narrowed mask, and the other
//! simply follows with the lanes that are left. A jump out of a guard, or past a place where lanes
//! may be waiting, makes its target *masked*. So in `if c { break } ...; continue` only the loop's
//! end is masked, and the `continue` stays a plain branch.

use isowave_ir::lean::*;
use isowave_ir::{Divergence, Exit, Function, Kind, Label, Region, Stmt, Table};

/// A place that jumps lead to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Target {
    End(Label),
    Head(Label),
    Return,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Join {
    pub reached: bool,
    /// Lanes get here at different times.
    pub masked: bool,
    /// Some of the lanes that set out for it may go elsewhere.
    pub leaks: bool,
}

pub(super) struct Structure {
    pub ends: Table<Label, Join>,
    pub heads: Table<Label, Join>,
    pub returns: Join,
    /// Constructs after which the function only returns, with no results.
    pub is_last: Table<Label, bool>,
}

/// The jumps that leave a region, each with whether only some lanes may take it.
type Jumps = Vec<(Target, bool)>;

fn add(jumps: &mut Jumps, (target, partial): (Target, bool)) {
    match jumps.iter_mut().find(|jump| jump.0 == target) {
        Some(jump) => jump.1 |= partial,
        None => jumps.push((target, partial)),
    }
}

fn close(jumps: &mut Jumps, target: Target) -> Join {
    let own = jumps
        .iter()
        .position(|jump| jump.0 == target)
        .map(|at| jumps.swap_remove(at));
    let masked = own.is_some_and(|jump| jump.1);
    for jump in jumps.iter_mut() {
        jump.1 |= masked;
    }
    Join {
        reached: own.is_some(),
        masked,
        leaks: !jumps.is_empty(),
    }
}

impl Structure {
    pub fn of(func: &Function, divergence: &Divergence) -> Structure {
        let joins = Table::filled(func.constructs.len(), Join::default());
        let is_last = Table::filled(func.constructs.len(), false);
        let mut structure = Structure {
            ends: joins.clone(),
            heads: joins,
            returns: Join::default(),
            is_last,
        };
        let mut jumps = structure.region(func, divergence, func.body);
        structure.returns = close(&mut jumps, Target::Return);
        structure
    }

    pub fn target(&self, exit: &Exit) -> Option<Target> {
        match *exit {
            Exit::Break(label, _) if !self.is_last[label] => Some(Target::End(label)),
            Exit::Continue(label, _) => Some(Target::Head(label)),
            Exit::Break(..) | Exit::Return(_) => Some(Target::Return),
            Exit::Unreachable => None,
        }
    }

    /// Whether the first arm of an `if` is better run first than the second: it leaves, or is empty.
    pub fn goes_first(&self, func: &Function, label: Label, first: Region, second: Region) -> bool {
        let rank = |region: Region| {
            let region = &func.regions[region];
            match self.target(&region.exit) {
                Some(Target::Head(_)) => (1, !region.stmts.is_empty()),
                Some(target) if target == Target::End(label) => (2, !region.stmts.is_empty()),
                _ => (0, !region.stmts.is_empty()),
            }
        };
        rank(first) <= rank(second)
    }

    fn region(&mut self, func: &Function, divergence: &Divergence, region: Region) -> Jumps {
        let region = &func.regions[region];
        let exit = self.target(&region.exit);
        let mut jumps = Jumps::new();
        for (at, &stmt) in region.stmts.iter().enumerate() {
            let Stmt::Construct(label) = stmt else {
                continue;
            };
            self.is_last[label] = at + 1 == region.stmts.len()
                && exit == Some(Target::Return)
                && func.results.is_empty();
            let construct = &func.constructs[label];
            let guard = match construct.kind {
                Kind::If {
                    cond,
                    then,
                    otherwise,
                } if divergence.is_divergent(cond) => {
                    Some(if self.goes_first(func, label, then, otherwise) {
                        then
                    } else {
                        otherwise
                    })
                }
                _ => None,
            };
            let mut inner = Jumps::new();
            for arm in construct.regions() {
                for &(target, partial) in &self.region(func, divergence, arm) {
                    add(&mut inner, (target, partial || guard == Some(arm)));
                }
            }
            self.heads[label] = close(&mut inner, Target::Head(label));
            self.ends[label] = close(&mut inner, Target::End(label));
            for &jump in &inner {
                add(&mut jumps, jump);
            }
            if !self.ends[label].reached {
                return jumps;
            }
        }
        if let Some(target) = exit {
            add(&mut jumps, (target, false));
        }
        jumps
    }
}
