//! Finds words that are put together from bytes of two others, which is one instruction on every target.
//!
//! Needs dead code removed. What a wave agrees on is left alone, since no scalar unit has it.

use isowave_ir::lean::*;
use isowave_ir::{Divergence, Function, Inst, InstId, Op, Stmt, Table, Type, Value, ZERO_BYTE};

use crate::dead::remove_dead;
use crate::range::Range;

/// How far an expression is followed.
const DEPTH: u32 = 3;
/// Two operations are mostly one instruction anyway.
const WORTHWHILE: u32 = 3;

/// Each byte of a word, from the lowest: which byte of which value it is, unless it is zero.
type Bytes = [Option<(Value, u32)>; 4];

pub const PLACES: [usize; 4] = [0, 1, 2, 3];

pub fn find_permutes(func: &mut Function) {
    let is_moved = |arg: &Value| {
        func.def(*arg)
            .is_some_and(|inst| movement(func, inst).is_some())
    };
    let joins_bytes = |inst: &Inst| is_join(func, inst) && inst.args.iter().any(is_moved);
    if !func.insts.values().any(joins_bytes) {
        return;
    }
    let mut pass = Permutes {
        uses: func.use_counts(),
        func,
        divergence: None,
    };
    let mut changed = false;
    for &region in &pass.func.regions_under(pass.func.body) {
        for at in 0..pass.func.regions[region].stmts.len() {
            if let Stmt::Inst(id) = pass.func.regions[region].stmts[at] {
                changed |= pass.join(id).is_some();
            }
        }
    }
    if changed {
        remove_dead(func);
        spare_zeros(func);
    }
}

/// Leaves out the zero bytes that the one user of a `permute` does not pick. PTX needs a mask for them.
fn spare_zeros(func: &mut Function) {
    let (uses, mut spared) = (func.use_counts(), Vec::new());
    func.walk_insts(func.body, |outer| {
        let Some(picked) = picks(func, outer) else {
            return;
        };
        for &source in outer.args[..2]
            .iter()
            .such_that(|&&source| uses[source] == 1)
        {
            if let Some(inner) = func.def(source).and_then(|inner| picks(func, inner))
                && (picked.iter().flat())
                    .all(|&(from, n)| from != source || inner[n as usize].is_some())
            {
                spared.push_some(func.inst_of(source));
            }
        }
    });
    for &id in &spared {
        let codes = func.as_const(func.insts[id].args[2]).unwrap_or_default() as u32;
        let codes = codes
            .to_le_bytes()
            .map_each(|code| if code == ZERO_BYTE { 0 } else { code });
        func.insts[id].args[2] = func.constant(Type::I32, u32::from_le_bytes(codes).into());
    }
}

/// The bytes of a `permute`.
pub fn picks(func: &Function, inst: &Inst) -> Option<Bytes> {
    let codes = func.as_const(*inst.args.get(2).filter(|_| inst.op == Op::Permute)?)? as u32;
    let byte = |code: u8| {
        (code != ZERO_BYTE).then(|| (inst.args[usize::from(code / 4)], u32::from(code % 4)))
    };
    Some(codes.to_le_bytes().map_each(byte))
}

fn is_join(func: &Function, inst: &Inst) -> bool {
    matches!(inst.op, Op::Or) && func.ty(inst.result()) == Type::I32
}

/// For each byte of a mask's or a shift's result, the byte of its operand that it is.
pub fn movement(func: &Function, inst: &Inst) -> Option<[Option<usize>; 4]> {
    let bits = func.as_const(*inst.args.get(1)?)? as usize;
    let is_whole = |n: &usize| matches!(bits >> (8 * n) & 0xff, 0 | 0xff);
    Some(match (inst.op, bits) {
        (Op::And, _) if PLACES.iter().all(is_whole) => {
            PLACES.map_each(|n| (bits >> (8 * n) & 1 == 1).then_some(n))
        }
        (Op::Shl, 8 | 16 | 24) => PLACES.map_each(|n| n.checked_sub(bits / 8)),
        (Op::ShrU, 8 | 16 | 24) => PLACES.map_each(|n| Some(n + bits / 8).filter(|&n| n < 4)),
        (Op::RotR, 8 | 16 | 24) => PLACES.map_each(|n| Some((n + bits / 8) % 4)),
        _ => return None,
    })
}

/// The bytes of two words together, if at each place one has a zero.
fn joined(a: Bytes, b: Bytes) -> Option<Bytes> {
    let are_apart = (0..4).all(|n| a[n].is_none() || b[n].is_none());
    are_apart.then(|| PLACES.map_each(|n| a[n].or(b[n])))
}

/// The two operands of a `permute`, and its selector, if two will do.
fn selector(bytes: Bytes) -> Option<([Value; 2], u32)> {
    let (mut sources, mut selector) = (Few::None, 0);
    for (place, byte) in bytes.iter().enumerate() {
        let code = byte.map_or(ZERO_BYTE.into(), |(source, n)| {
            sources.push_all((!sources.contains(&source)).then_some(source));
            n + 4 * u32::from(source != sources[0])
        });
        selector |= code << (8 * place);
    }
    (sources.len() <= 2).then_some(([*sources.first()?, *sources.last()?], selector))
}

struct Permutes<'f> {
    func: &'f mut Function,
    uses: Table<Value, u32>,
    divergence: Option<Divergence>,
}

impl Permutes<'_> {
    /// The bytes of `value`, and how many operations that serve nothing else put them there.
    fn bytes(&self, value: Value, depth: u32) -> (Bytes, u32) {
        let func = &*self.func;
        let moved = func.def(value).filter(|_| depth > 0).and_then(|inst| {
            let of = |n: usize| self.bytes(inst.args[n], depth - 1);
            Some(match inst.op {
                Op::Or => {
                    let ((a, first), (b, second)) = (of(0), of(1));
                    (joined(a, b)?, first + second)
                }
                Op::Permute => (picks(func, inst)?, 0),
                _ => {
                    let (places, (bytes, cost)) = (movement(func, inst)?, of(0));
                    (places.map_each(|from| bytes[from?]), cost)
                }
            })
        });
        match moved {
            Some((bytes, cost)) if self.uses[value] == 1 => (bytes, cost + 1),
            // Others keep it alive, and need not keep its operands so.
            Some((bytes, _)) => (own(value, bytes), 0),
            None => {
                let most = Range::anywhere(func, None, value, 2).max;
                (
                    [0, 1, 2, 3].map_each(|n| (most >> (8 * n) != 0).then_some((value, n))),
                    0,
                )
            }
        }
    }

    fn join(&mut self, id: InstId) -> Option<()> {
        let inst = Some(&self.func.insts[id]).filter(|inst| is_join(self.func, inst))?;
        let [(a, a_whole), (b, b_whole)] = [0, 1].map_each(|n| {
            let found = self.bytes(inst.args[n], DEPTH);
            (found, (own(inst.args[n], found.0), 0))
        });
        let (sources, codes) = [(a, b), (a_whole, b), (a, b_whole)]
            .each()
            .find_map(|(a, b)| {
                selector(joined(a.0, b.0).filter(|_| a.1 + b.1 + 1 >= WORTHWHILE)?)
            })?;
        let divergence = self
            .divergence
            .get_or_insert_with(|| Divergence::of(self.func));
        if !divergence.is_divergent(inst.result()) {
            return None;
        }
        let codes = self.func.constant(Type::I32, codes.into());
        let inst = &mut self.func.insts[id];
        (inst.op, inst.args) = (Op::Permute, [sources[0], sources[1], codes].into());
        Some(())
    }
}

/// A value's bytes as its own, given which are zero.
fn own(value: Value, bytes: Bytes) -> Bytes {
    PLACES.map_each(|n| bytes[n].map(|_| (value, n as u32)))
}
