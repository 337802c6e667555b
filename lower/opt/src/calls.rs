//! Which functions stay functions, and what their callers' threads agree on.

use isowave_ir::lean::*;
use isowave_ir::{Arena, Divergence, Func, Function, Imm, Inline, Module, Table, Uniformity};

/// A function with fewer instructions than this, once its own calls are inlined, is always inlined.
const LARGE: u64 = 1_000;
/// A larger one stays if its second and later copies would add this many.
const TOO_MUCH_GROWTH: u64 = 8_000;

/// Marks as `Never` the large functions that are called often.
pub fn choose_kept(module: &mut Module) {
    if module.functions.len() == 1 {
        return;
    }
    let order = module.call_order();
    let mut calls = Table::filled(module.functions.len(), 0_u64);
    for &id in &order {
        for &callee in &module.functions[id].callees() {
            calls[callee] += 1;
        }
    }
    let mut sizes = Table::filled(module.functions.len(), 1_u64);
    for &id in &order {
        let (func, mut size) = (&mut module.functions[id], 0_u64);
        func.walk_insts(func.body, |inst| {
            size = size.saturating_add(match inst.imm {
                Imm::Callee(callee) => sizes[callee],
                _ => 1,
            })
        });
        let growth = size.saturating_mul(calls[id].saturating_sub(1));
        if func.inline == Inline::Auto && size >= LARGE && growth >= TOO_MUCH_GROWTH {
            func.inline = Inline::Never;
        }
        if func.inline != Inline::Never {
            sizes[id] = size;
        }
    }
}

/// Drops the functions that nothing calls any more.
pub fn prune(module: &mut Module) {
    if module.functions.len() == 1 {
        return;
    }
    let order = module.call_order();
    let mut old = std::mem::take(&mut module.functions);
    let mut renamed: Table<Func, Func> = Table::filled(old.len(), module.entry);
    let mut kept = Arena::default();
    for &id in &order {
        let mut func = std::mem::replace(&mut old[id], Function::new("", &[], &[]));
        for inst in func.insts.values_mut() {
            if let Imm::Callee(callee) = &mut inst.imm {
                *callee = renamed[*callee];
            }
        }
        renamed[id] = kept.push(func);
    }
    (module.functions, module.entry) = (kept, renamed[module.entry]);
}

/// A callee may be reached by only some waves of a block, so no more than a wave is claimed.
pub fn find_uniform_params(module: &mut Module) {
    if module.functions.len() == 1 {
        return;
    }
    for func in module.functions.values_mut() {
        func.uniform_params = vec![Uniformity::Wave; func.params.len()];
    }
    for id in module.call_order().into_iter().rev() {
        let caller = &module.functions[id];
        let (divergence, mut divergent) = (Divergence::of(caller), Vec::new());
        caller.walk_insts(caller.body, |inst| {
            if let Imm::Callee(callee) = inst.imm {
                let places =
                    (0..inst.args.len()).such_that(|&i| divergence.is_divergent(inst.args[i]));
                divergent.push_all(places.map(|i| (callee, i)));
            }
        });
        for &(callee, i) in &divergent {
            module.functions[callee].uniform_params[i] = Uniformity::Lane;
        }
    }
}
