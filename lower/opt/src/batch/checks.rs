//! What becomes of each of a loop's checks in its batches.

use isowave_ir::lean::*;
use isowave_ir::{Function, Stmt, Value};

use super::{AUTO_FACTOR, Limit, Round, counters, uncounted};
use crate::fold::Hints;
use crate::indices::is_loaded;
use crate::shape::Loop;

/// The most that become limits.
const MAX_CHECKS: usize = 16;

#[derive(Default)]
pub struct Checks {
    pub limits: Vec<Limit>,
    /// As in [`Batch`](super::Batch).
    pub trials: Vec<Value>,
    /// How many are the same in each round.
    pub fixed: usize,
    /// How many others stay, but do not hold up the loads of later rounds.
    pub harmless: usize,
}

impl Checks {
    /// `may_differ` says whether a thread's own checks may end the batches.
    pub fn of(
        func: &Function,
        shape: &Loop,
        round: &Round,
        ends: &[Limit],
        hints: &Hints,
        factor: u32,
        may_differ: &mut dyn FnMut() -> bool,
    ) -> Checks {
        let (mut all, mut unforeseen) = (Checks::default(), None);
        let is_own = |value| round.defined.contains(&value);
        let varies = |value| is_own(value) || shape.params.contains(&value);
        // Another counter may differ between threads that the loop keeps together.
        let parts_none = |limit: &Limit| {
            !round.is_convergent
                && limit.is_shared(func)
                && ends.iter().any(|end| end.param == limit.param)
        };
        for check in &round.checks {
            // One that most launches do without is worth less code.
            let lasts = !hints.proved.contains(&check.site);
            if !varies(check.cond) && !check.is_nested {
                all.fixed += 1;
            } else if (lasts || !round.is_convergent)
                && (!check.is_nested || lasts && round.is_plain)
                && all.limits.len() < MAX_CHECKS
                && let Some(limit) = Limit::of_check(func, shape, &varies, check.cond, lasts, ends)
                && (parts_none(&limit) || may_differ())
            {
                all.limits.push(limit);
            } else if lasts
                && !check.is_nested
                && factor <= AUTO_FACTOR
                && !unforeseen
                    .get_or_insert_with(|| unforeseen_in(func, shape, ends))
                    .contains(&check.cond)
                && may_differ()
            {
                all.trials.push(check.cond);
            } else if check.is_nested && lasts && round.loads_first
                || is_loaded(func, check.cond, &is_own)
            {
                all.harmless += 1;
            }
        }
        all
    }
}

/// The values of a round that do not follow from its counters by arithmetic alone.
fn unforeseen_in(func: &Function, shape: &Loop, limits: &[Limit]) -> Set<Value> {
    let mut values = uncounted(shape, &counters(shape, limits));
    for &stmt in &func.regions[shape.body].stmts {
        match stmt {
            Stmt::Construct(inner) => values.extend(func.constructs[inner].results.iter().copied()),
            Stmt::Inst(id) => {
                let inst = &func.insts[id];
                if !inst.op.is_pure() || inst.args.iter().any(|arg| values.contains(arg)) {
                    values.extend(inst.results.iter());
                }
            }
        }
    }
    values
}
