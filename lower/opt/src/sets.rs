//! Makes one test of a bit from many tests of one number, as in `matches!(c, b' ' | b'\t' | b',' | b';')`.
//!
//! Needs dead code removed.

use isowave_ir::lean::*;
use isowave_ir::{Function, Inst, InstId, Loc, Op, Stmt, Table, Type, Value};

use crate::dead::remove_dead;
use crate::edit::append;
use crate::spans::{Span, outside, span};

/// Fewer comparisons cost no more than the shift and what goes with it.
const LEAST_TESTS: usize = 4;
/// The most numbers that a mask tells apart. Its last bit stands for all others.
const WINDOW: u32 = 63;

/// A test, the number that it is of, and the values that decide the chain.
type Member = (Value, Span, Value);

fn is_chain(func: &Function, inst: &Inst) -> bool {
    matches!(inst.op, Op::Or | Op::And) && func.ty(inst.result()) == Type::Bool
}

pub fn test_bits(func: &mut Function) {
    let links = func.insts.values().such_that(|inst| is_chain(func, inst));
    if links.count() < LEAST_TESTS - 1 {
        return;
    }
    let (uses, mut changed) = (func.use_counts(), false);
    let mut is_inner = Table::filled(func.values.len(), false);
    for &region in &func.regions_under(func.body) {
        let (old, mut stmts) = (std::mem::take(&mut func.regions[region].stmts), Vec::new());
        mark_inner_links(func, &old, &uses, &mut is_inner);
        for &stmt in &old {
            if let Some(id) = link(func, stmt)
                && !is_inner[func.insts[id].result()]
            {
                changed |= shorten(func, id, &is_inner, &mut stmts);
            }
            stmts.push(stmt);
        }
        func.regions[region].stmts = stmts;
    }
    if changed {
        remove_dead(func);
    }
}

fn link(func: &Function, stmt: Stmt) -> Option<InstId> {
    match stmt {
        Stmt::Inst(id) if is_chain(func, &func.insts[id]) => Some(id),
        _ => None,
    }
}

/// Those that serve only a link of their own kind among the same statements, so that none enters a loop.
fn mark_inner_links(
    func: &Function,
    stmts: &[Stmt],
    uses: &Table<Value, u32>,
    is_inner: &mut Table<Value, bool>,
) {
    let mut earlier = Set::default();
    for id in stmts.iter().map_some(|&stmt| link(func, stmt)) {
        let inst = &func.insts[id];
        for &arg in &inst.args {
            is_inner[arg] |=
                uses[arg] == 1 && earlier.contains(&arg) && func.args_of(arg, inst.op).is_some();
        }
        earlier.insert(inst.result());
    }
}

/// Rewrites the chain that ends in `last`, if enough of its tests are of near values.
fn shorten(
    func: &mut Function,
    last: InstId,
    is_inner: &Table<Value, bool>,
    stmts: &mut Vec<Stmt>,
) -> bool {
    let Inst { op, loc, .. } = func.insts[last];
    let (mut pending, mut members) = (func.insts[last].args.to_vec(), Vec::<Member>::new());
    let (mut others, mut joined) = (Vec::new(), Vec::new());
    while let Some(test) = pending.pop() {
        let deciding = span(func, test).map(|(number, holds)| match op {
            Op::Or => (number, holds),
            _ => (number, outside(holds)),
        });
        match deciding {
            Some((number, [start, end])) if start < end => {
                members.push((number, [start, end], test))
            }
            _ if is_inner[test] => pending.extend_from_slice(func.args_of(test, op).unwrap_or(&[])),
            _ => others.push(test),
        }
    }
    members.arrange();
    let mut rest = members.as_slice();
    while let [(number, [first, _], test), ..] = *rest {
        let is_near = |member: &Member| member.0 == number && member.1[1] - first <= WINDOW;
        let count = rest.iter().count_while(is_near);
        // Large numbers take a subtraction first.
        if count < LEAST_TESTS + usize::from(first > WINDOW) {
            others.push(test);
            rest = &rest[1..];
        } else {
            joined.push(bit_test(func, stmts, &rest[..count], op, loc));
            rest = &rest[count..];
        }
    }
    let Some((&first, more)) = joined.split_first() else {
        return false;
    };
    let mut all = first;
    for &test in more.iter().followed_by(&others) {
        all = append(func, stmts, op, &[all, test], Type::Bool, loc);
    }
    // The chain's own last instruction takes the place of the new one.
    let whole = func.def(all).expect("it was appended").clone();
    (func.insts[last].op, func.insts[last].args) = (whole.op, whole.args);
    true
}

/// What the members' tests give, joined by `op`. They are in order.
fn bit_test(
    func: &mut Function,
    stmts: &mut Vec<Stmt>,
    members: &[Member],
    op: Op,
    loc: Loc,
) -> Value {
    let (number, [mut first, _], _) = members[0];
    let end = members.iter().gather(0, |end, member| member.1[1].max(end));
    let ty = if end - first < 32 {
        Type::I32
    } else {
        Type::I64
    };
    if end < ty.bits() {
        first = 0;
    }
    // From the top down, so that the bit which a shift brings up is a sign.
    let mut mask = 0u64;
    for &(_, [start, end], _) in members {
        mask |= ((1 << (end - start)) - 1) << (ty.bits() - (end - first));
    }
    let mask = func.constant(ty, mask);
    let [back, cap, zero] = [first.wrapping_neg(), ty.bits() - 1, 0]
        .map_each(|bits| func.constant(Type::I32, bits.into()));
    let mut make = |op, args: &[Value], ty| append(func, stmts, op, args, ty, loc);
    let place = match first {
        0 => number,
        _ => make(Op::Add, &[number, back], Type::I32),
    };
    let place = make(Op::MinU, &[place, cap], Type::I32);
    let mut bits = make(Op::Shl, &[mask, place], ty);
    if ty == Type::I64 {
        bits = make(Op::High, &[bits], Type::I32);
    }
    match op {
        Op::Or => make(Op::LtS, &[bits, zero], Type::Bool),
        _ => make(Op::LeS, &[zero, bits], Type::Bool),
    }
}
