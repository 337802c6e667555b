//! Finds words whose bytes are clamped numbers, as a pixel's are. One instruction clamps and packs two
//! of them, and also converts them if they are floats.

use isowave_ir::lean::*;
use isowave_ir::{Function, Inst, InstId, Op, Stmt, Type, Value};

use crate::dead::remove_dead;
use crate::edit::{Additions, append, insert_around};
use crate::permutes::{PLACES, movement, picks};

/// Far enough for four bytes that are each masked, shifted and joined in turn.
const DEPTH: u32 = 6;

#[derive(Clone, Copy, PartialEq)]
enum Byte {
    Constant(u8),
    /// The operation that would pack it, and its signed integer or `f32`.
    Clamped(Op, Value),
    Other,
}

const ZERO: Byte = Byte::Constant(0);

pub fn pack_clamped(func: &mut Function) {
    if !(func.insts.values()).any(|inst| clamped(func, inst).is_some()) {
        return;
    }
    let mut before = Additions::default();
    for &region in &func.regions_under(func.body) {
        // Backwards, so that a whole word is seen before its parts have changed.
        for at in (0..func.regions[region].stmts.len()).rev() {
            if let Stmt::Inst(id) = func.regions[region].stmts[at]
                && let Some(stmts) = pack(func, id)
            {
                before.insert(Stmt::Inst(id), stmts);
            }
        }
    }
    if !before.is_empty() {
        insert_around(func, before, Additions::default());
        remove_dead(func);
    }
}

/// The bytes of a number that is clamped to a `u8` or an `i8`.
fn clamped(func: &Function, inst: &Inst) -> Option<[Byte; 4]> {
    let (inner, limit, op) = match (inst.op, func.as_const(*inst.args.get(1)?)?) {
        _ if !inst.op.is_pure() || func.ty(inst.result()) != Type::I32 => return None,
        (Op::MinU | Op::MinS, 0xff) => (Op::MaxS, 0, Op::PackU),
        (Op::MaxS, 0) => (Op::MinS, 0xff, Op::PackU),
        (Op::MinS, 0x7f) => (Op::MaxS, 0xffff_ff80, Op::PackS),
        (Op::MaxS, 0xffff_ff80) => (Op::MinS, 0x7f, Op::PackS),
        _ => return None,
    };
    let number = match func.with_const(inst.args[0], inner) {
        Some((number, bits)) if bits == limit => number,
        _ if inst.op != Op::MinU => return None,
        _ => Some(func.args_of(inst.args[0], Op::FToU)?[0]).filter(|&x| func.ty(x) == Type::F32)?,
    };
    let rest = if op == Op::PackU { ZERO } else { Byte::Other };
    Some([Byte::Clamped(op, number), rest, rest, rest])
}

fn bytes(func: &Function, value: Value, depth: u32) -> [Byte; 4] {
    if let Some(bits) = func.as_const(value) {
        return (bits as u32).to_le_bytes().map_each(Byte::Constant);
    }
    let Some(inst) = func.def(value).filter(|_| depth > 0) else {
        return [Byte::Other; 4];
    };
    let of = |n: usize| bytes(func, inst.args[n], depth - 1);
    if inst.op == Op::Or {
        let (a, b) = (of(0), of(1));
        PLACES.map_each(|n| match (a[n], b[n]) {
            (ZERO, byte) | (byte, ZERO) => byte,
            _ => Byte::Other,
        })
    } else if let Some(picked) = picks(func, inst) {
        let sources = [of(0), of(1)];
        let pick = |(source, n)| sources[usize::from(source != inst.args[0])][n as usize];
        PLACES.map_each(|n| picked[n].map_or(ZERO, pick))
    } else if let Some(places) = movement(func, inst) {
        let source = of(0);
        PLACES.map_each(|n| places[n].map_or(ZERO, |from| source[from]))
    } else {
        clamped(func, inst).unwrap_or([Byte::Other; 4])
    }
}

/// Rewrites an instruction that joins such bytes, and gives what must come before it.
fn pack(func: &mut Function, id: InstId) -> Option<Vec<Stmt>> {
    let inst = &func.insts[id];
    if !matches!(inst.op, Op::Or | Op::Permute) || func.ty(inst.result()) != Type::I32 {
        return None;
    }
    let (found, loc) = (bytes(func, inst.result(), DEPTH), inst.loc);
    let count = |op| {
        let is_its = |byte: &Byte| matches!(*byte, Byte::Clamped(own, _) if own == op);
        found.each().such_that(is_its).count()
    };
    let op = match (count(Op::PackU), count(Op::PackS)) {
        _ if found.contains(&Byte::Other) => return None,
        (2.., 0) => Op::PackU,
        (0, 2..) => Op::PackS,
        _ => return None,
    };
    let mut stmts = Vec::new();
    let [a, b, c, d] = found.map_each(|byte| match byte {
        Byte::Clamped(_, number) if func.ty(number) == Type::I32 => number,
        Byte::Clamped(_, float) => append(func, &mut stmts, Op::FToS, &[float], Type::I32, loc),
        Byte::Constant(bits) if op == Op::PackS => {
            func.constant(Type::I32, (bits as i8 as u32).into())
        }
        Byte::Constant(bits) => func.constant(Type::I32, bits.into()),
        Byte::Other => unreachable!("it was ruled out"),
    });
    let above = match found {
        [.., Byte::Constant(low), Byte::Constant(high)] => {
            func.constant(Type::I32, u16::from_le_bytes([low, high]).into())
        }
        _ => {
            let zero = func.constant(Type::I32, 0);
            append(func, &mut stmts, op, &[d, c, zero], Type::I32, loc)
        }
    };
    let inst = &mut func.insts[id];
    (inst.op, inst.args) = (op, Few::Three([b, a, above]));
    Some(stmts)
}
