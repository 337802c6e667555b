//! Tests of a number against constants, as the values for which they hold.

use isowave_ir::lean::*;
use isowave_ir::{Function, Op, Type, Value};

use crate::fold::opposite;

/// The numbers from the first up to just before the second, which may wrap. Never all, and never none.
pub type Span = [u32; 2];

pub fn outside([start, end]: Span) -> Span {
    [end, start]
}

pub fn union(a: Span, b: Span) -> Option<Span> {
    let from = |[start, end]: Span, [other, other_end]: Span| {
        let (length, gap) = (end.wrapping_sub(start), other.wrapping_sub(start));
        let reach = gap.checked_add(other_end.wrapping_sub(other))?;
        (gap <= length).then(|| [start, start.wrapping_add(length.max(reach))])
    };
    from(a, b).or(from(b, a))
}

/// The 32-bit number that a test is of, and the values for which it holds.
pub fn span(func: &Function, test: Value) -> Option<(Value, Span)> {
    let inst = func.def(test)?;
    let (contrary, &[a, b]) = (opposite(inst.op)?, &*inst.args) else {
        return None;
    };
    let (x, op, bits) = match func.as_const(a) {
        Some(bits) => (b, contrary, bits as u32),
        None => (a, inst.op, func.as_const(b)? as u32),
    };
    let least = u32::from(matches!(op, Op::LtS | Op::LeS)) << 31;
    let span = match op {
        Op::LtU | Op::LtS => [least, bits],
        Op::LeU | Op::LeS => [least, bits.wrapping_add(1)],
        Op::Eq => [bits, bits.wrapping_add(1)],
        _ => [bits.wrapping_add(1), bits],
    };
    let span = if x == a { span } else { outside(span) };
    let (number, added) = func.with_const(x, Op::Add).unwrap_or((x, 0));
    (func.ty(x) == Type::I32 && span[0] != span[1])
        .then(|| (number, span.map_each(|end| end.wrapping_sub(added as u32))))
}
