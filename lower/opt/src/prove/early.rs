//! Moves the loads whose checks are proved ahead of the checks that stay. In `x[a[i]] + y[b[i]]`, the
//! load of `b[i]` would otherwise wait for that of `a[i]`, which the first check needs.
//!
//! Any other load may be safe only thanks to a check before it.

use isowave_ir::lean::*;
use isowave_ir::{Function, Imm, Inst, InstId, Module, ObjectKind, Op, Stmt, Value};

use super::bounds::Bounds;
use super::form::Form;
use crate::edit::move_up;
use crate::shape::is_quiet;

/// The most values that move ahead of one check, and from how far. They take registers meanwhile.
const MAX_VALUES: usize = 16;
const MAX_STATEMENTS: usize = 160;

/// Whether a load is from a read-only element that a check vouches for, given its index and length: that
/// one, or one at a constant place before a constant index.
pub fn is_vouched_for(
    module: &Module,
    bounds: &mut Bounds<'_>,
    load: &Inst,
    sides: &[Value],
) -> bool {
    let (func, index, length) = (module.entry(), sides[0], sides[1]);
    let Some((mem, slice)) = load.mem().and_then(|mem| Some((mem, mem.object?))) else {
        return false;
    };
    let ObjectKind::Buffer { param, element, .. } = module.objects[slice].kind else {
        return false;
    };
    let given_at = func.def(length).and_then(|param| param.mem());
    if !mem.invariant || given_at.is_none_or(|at| at.offset as u32 != param + 8) {
        return false;
    }
    let (mut start, mut offset) = (load.args[0], Form::number(64, mem.offset as u64));
    while let Some(&[base, added]) = func.args_of(start, Op::PtrAdd) {
        (start, offset) = (base, offset.plus(&bounds.forms.of(added), 1));
    }
    let mut within = offset.plus(&bounds.forms.of(index), u64::from(element).wrapping_neg());
    let first = func
        .as_const(index)
        .and_then(|at| at.checked_mul(element.into()));
    if offset.terms.is_empty() && first.is_some_and(|first| offset.constant < first) {
        within.constant = offset.constant % u64::from(element);
    }
    let bytes = mem.width.bytes(func.ty(load.results.get(0))) * load.results.len() as u32;
    func.def(start)
        .is_some_and(|addr| addr.imm == Imm::Object(slice))
        && within.terms.is_empty()
        && within.constant.saturating_add(bytes.into()) <= element.into()
}

pub fn load_early(func: &Function, stmts: &[Stmt], safe: &Set<InstId>) -> Vec<Stmt> {
    // The second starts with a check, or is empty.
    let (mut done, mut behind, mut values) = (Vec::new(), Vec::new(), 0);
    for &stmt in stmts {
        let is_check = |id| func.insts[id].op == Op::Assert;
        behind.push(stmt);
        let goes_on = match stmt {
            Stmt::Inst(id) if behind.len() == 1 => is_check(id),
            Stmt::Inst(id) if safe.contains(&id) => {
                if move_up(func, id, &mut behind, &mut done, &|id| safe.contains(&id)) {
                    values += func.insts[id].results.len();
                }
                values < MAX_VALUES
            }
            Stmt::Inst(id) => is_check(id) || is_quiet(&func.insts[id]),
            Stmt::Construct(_) => false,
        };
        if !goes_on || behind.len() > MAX_STATEMENTS {
            done.append(&mut behind);
            values = 0;
        }
    }
    done.append(&mut behind);
    done
}
