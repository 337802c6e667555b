//! Ranges for loop parameters that a round may leave as they are, such as the place of the best element
//! so far. A walk cannot learn those, since the next value is known no better than the parameter.

use isowave_ir::{Def, Jumps, Value};

use crate::fold::Folder;
use crate::range::Range;
use crate::shape;

/// How many values are looked at for one parameter.
const MAX_VALUES: usize = 24;

/// Hints at the range of all that each parameter may be given. No fact of a region may be in force.
pub fn hint_kept(out: &mut Folder) {
    let loops = shape::loops(&out.func);
    if loops.is_empty() {
        return;
    }
    let jumps = out.func.jumps();
    for &(_, label) in &loops {
        for at in 0..out.func.constructs[label].params().len() {
            let param = out.func.constructs[label].params()[at];
            if out.func.ty(param).is_int()
                && let Some(range) = range_of_sources(out, &jumps, param)
            {
                out.hints
                    .set_range(param, out.hints.range(param).meet(range));
            }
        }
    }
}

fn range_of_sources(out: &Folder, jumps: &Jumps, param: Value) -> Option<Range> {
    let (mut values, mut all, mut at) = (vec![param], None::<Range>, 0);
    while let Some(&value) = values.get(at) {
        let range = out.range(value).meet(out.hints.range(value));
        let has_many = matches!(out.func.values[value].def,
            Def::Result(label, _) | Def::LoopParam(label, _) if jumps[label].len() > MAX_VALUES);
        let is_open = !has_many && (at == 0 || range.max > out.ty(value).mask() / 2);
        let mut add = |source| {
            if !values.contains(&source) {
                values.push(source);
            }
        };
        if !(out.func.is_undef(value) || is_open && out.func.each_source(jumps, value, &mut add)) {
            all = Some(all.map_or(range, |all| all.join(range)));
        }
        if values.len() > MAX_VALUES {
            return None;
        }
        at += 1;
    }
    all
}
