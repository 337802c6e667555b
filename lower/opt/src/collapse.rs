//! Makes one loop of two, where each round of the outer starts with an inner that looks for its item.
//!
//! That is what `for` over a `filter` leaves. In the two loops each thread is soon at another place,
//! and the wave waits for its longest search in every round. In one, they go through the items together.

use isowave_ir::lean::*;
use isowave_ir::{Exit, Function, Kind, Label, Op, Stmt, Table, Uniformity, Value};

use crate::edit::Replacements;
use crate::shape::{self, Parting};

/// A longer loop gains more from the threads' running its body together, which two loops bring about.
const MAX_STATEMENTS: u32 = 80;

/// Says whether there were any.
pub fn collapse_searches(func: &mut Function) -> bool {
    let mut changed = false;
    let (mut uses, mut parting, mut replacements) =
        (None, Parting::default(), Replacements::default());
    for &(_, outer) in &shape::loops(func) {
        if let Some(inner) = first_loop(func, outer)
            && is_short_and_plain(func, outer)
            && let Some(places) = places(
                func,
                outer,
                inner,
                uses.get_or_insert_with(|| func.use_counts()),
            )
            && parting.is_unseen(func, outer, Uniformity::Lane)
        {
            collapse(func, [outer, inner], &places, &mut replacements);
            changed = true;
        }
    }
    replacements.apply(func, func.body);
    changed
}

/// The loop that a round starts with, perhaps within blocks.
fn first_loop(func: &Function, outer: Label) -> Option<Label> {
    let mut region = shape::body(func, outer);
    loop {
        let &Stmt::Construct(label) = func.regions[region].stmts.first()? else {
            return None;
        };
        match func.constructs[label].kind {
            Kind::Block { body } => region = body,
            Kind::Loop { .. } => return Some(label),
            Kind::If { .. } => return None,
        }
    }
}

/// Nothing in it depends on which threads run together, and it has just one inner loop.
fn is_short_and_plain(func: &Function, outer: Label) -> bool {
    let (mut size, mut loops, mut is_plain) = (0, 0, true);
    func.walk(shape::body(func, outer), &mut |stmt| {
        size += 1;
        match stmt {
            Stmt::Construct(label) => loops += u32::from(func.constructs[label].is_loop()),
            Stmt::Inst(inst) => {
                let op = func.insts[inst].op;
                is_plain &= op.is_pure() || matches!(op, Op::Load | Op::Store | Op::Assert);
            }
        }
    });
    is_plain && loops == 1 && size <= MAX_STATEMENTS
}

/// For each of the inner loop's parameters, the outer one that it starts as, if that has no other use.
fn places(
    func: &Function,
    outer: Label,
    inner: Label,
    uses: &Table<Value, u32>,
) -> Option<Vec<usize>> {
    let params = func.constructs[outer].params();
    let place = |&init: &Value| {
        params
            .iter()
            .position(|&param| param == init && uses[init] == 1)
    };
    func.constructs[inner]
        .args()
        .iter()
        .map(place)
        .collect_some()
}

fn collapse(
    func: &mut Function,
    [outer, inner]: [Label; 2],
    places: &[usize],
    replacements: &mut Replacements,
) {
    let (params, body) = (
        Few::from(func.constructs[outer].params()),
        shape::body(func, inner),
    );
    for (&own, &place) in func.constructs[inner].params().iter().beside(places) {
        replacements.set(own, params[place]);
    }
    for &region in &func.regions_under(body) {
        let exit = &mut func.regions[region].exit;
        if matches!(*exit, Exit::Continue(label, _) if label == inner) {
            let mut state = params.clone();
            for (&next, &place) in exit.args().iter().beside(places) {
                state[place] = next;
            }
            *exit = Exit::Continue(outer, state);
        }
    }
    func.constructs[inner].kind = Kind::Block { body };
}
