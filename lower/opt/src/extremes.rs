//! Takes the lesser and the greater of two 64-bit numbers with one comparison, as sorting wants both.
//!
//! The choices are made word by word, or ptxas would find the two operations again, and compare for each.

use isowave_ir::lean::*;
use isowave_ir::{Function, Inst, Op, Stmt, Type, Value};

use crate::edit::append;

pub fn compare_once(func: &mut Function) {
    let is_maximum =
        |inst: &Inst| matches!(inst.op, Op::MaxU | Op::MaxS) && order(func, inst).is_some();
    if !func.insts.values().any(is_maximum) {
        return;
    }
    for &region in &func.regions_under(func.body) {
        let old = std::mem::take(&mut func.regions[region].stmts);
        // How many operations each comparison decides, and its result once it is written.
        let mut found: Map<_, (u32, Option<Value>)> = Map::default();
        let key = |func: &Function, stmt| match stmt {
            Stmt::Inst(id) => Some((id, order(func, &func.insts[id])?)),
            Stmt::Construct(_) => None,
        };
        for (_, key) in old.iter().map_some(|&stmt| key(func, stmt)) {
            found.entry(key).or_default().0 += 1;
        }
        let mut stmts = Vec::new();
        for &stmt in &old {
            if let Some((id, key @ (op, [a, b]))) = key(func, stmt)
                && let Some((2.., is_less)) = found.get_mut(&key)
            {
                let (takes_less, loc) = (
                    matches!(func.insts[id].op, Op::MinU | Op::MinS),
                    func.insts[id].loc,
                );
                let mut write =
                    |op, args: &[Value], ty| append(func, &mut stmts, op, args, ty, loc);
                let is_less = *is_less.get_or_insert_with(|| write(op, &[a, b], Type::Bool));
                let words = [Op::Trunc, Op::High].map_each(|half| {
                    let [x, y] = if takes_less { [a, b] } else { [b, a] }
                        .map_each(|whole| write(half, &[whole], Type::I32));
                    write(Op::Select, &[is_less, x, y], Type::I32)
                });
                (func.insts[id].op, func.insts[id].args) = (Op::Pair, words.into());
            }
            stmts.push(stmt);
        }
        func.regions[region].stmts = stmts;
    }
}

/// The comparison that decides a 64-bit minimum or maximum.
fn order(func: &Function, inst: &Inst) -> Option<(Op, [Value; 2])> {
    let op = match inst.op {
        Op::MinU | Op::MaxU => Op::LtU,
        Op::MinS | Op::MaxS => Op::LtS,
        _ => return None,
    };
    let (a, b) = (inst.args[0], inst.args[1]);
    (func.ty(a) == Type::I64).then_some((op, [a.min(b), a.max(b)]))
}
