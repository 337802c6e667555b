//! Makes a table of a long `match` from numbers or variants to constants.

use std::ops::RangeInclusive;

use isowave_ir::lean::*;
use isowave_ir::{Op, Type, Value};

use super::pattern::MAX_NESTED_ARMS;
use super::place::Place;
use super::{Emit, Flow, Values};
use crate::tree::{Arm, Kind, Node, Pattern, PatternKind};
use crate::types::{Head, Int, Scalar, Ty};

/// Fewer arms become selects, which need no memory.
const LEAST_ARMS: usize = MAX_NESTED_ARMS + 1;
const MAX_KEYS: i128 = 256;
const CHAR: Int = Int::new(32, false);

/// What the first arms give for each of their keys.
#[derive(Default)]
struct Entries {
    results: Map<i128, u64>,
    /// The least key and the greatest.
    ends: Option<(i128, i128)>,
}

impl Entries {
    /// Gives `result` to those of `keys` that have none, unless the table would be too long.
    fn add(&mut self, keys: &[RangeInclusive<i128>], result: u64) -> Option<()> {
        let (mut first, mut last) = self.ends.unwrap_or((i128::MAX, i128::MIN));
        for keys in keys {
            (first, last) = (first.min(*keys.start()), last.max(*keys.end()));
        }
        (last.checked_sub(first)? < MAX_KEYS).then_some(())?;
        self.ends = Some((first, last));
        for key in keys.iter().cloned().flat() {
            self.results.entry(key).or_insert(result);
        }
        Some(())
    }
}

/// Whether it is so plainly a constant that evaluating it does nothing else.
fn is_plain(node: &Node) -> bool {
    match &node.kind {
        Kind::Bits(_) | Kind::Float(_) | Kind::Const(_) => true,
        Kind::Unary(_, inner) => matches!(inner.kind, Kind::Bits(_) | Kind::Float(_)),
        Kind::Block(stmts, Some(inner)) => stmts.is_empty() && is_plain(inner),
        _ => false,
    }
}

impl Emit<'_, '_> {
    /// The value of the `match`, if it starts with enough such arms.
    pub(super) fn look_up(&mut self, place: &Place, arms: &[Arm], ty: Ty) -> Flow<Option<Values>> {
        let plain = (arms.iter()).count_while(|arm| arm.guard.is_none() && is_plain(&arm.body));
        let scalar = match self.head(ty) {
            _ if plain < LEAST_ARMS => return Ok(None),
            Head::Int(int) if int.bits <= 64 => Scalar::Int(int),
            Head::Char => Scalar::Int(CHAR),
            Head::Float(32) => Scalar::F32,
            Head::Float(_) => Scalar::F64,
            _ => return Ok(None),
        };
        let Some((key, int)) = self.key(place, arms[0].pattern.ty)? else {
            return Ok(None);
        };
        let (mut entries, mut rest, mut default) = (Entries::default(), arms, None);
        for arm in &arms[..plain] {
            let (Some(result), mut keys) = (self.bits_of(&arm.body)?, Vec::new()) else {
                break;
            };
            if let PatternKind::Wild = arm.pattern.kind {
                default = Some(result);
            } else if !self.keys(&arm.pattern, int, &mut keys)?
                || entries.add(&keys, result).is_none()
            {
                break;
            }
            rest = &rest[1..];
            if default.is_some() {
                break;
            }
        }
        let Some((first, last)) = entries.ends else {
            return Ok(None);
        };
        let mut results = (first..=last).map_vec(|key| entries.results.get(&key).copied());
        let is_whole = rest.is_empty() || default.is_some();
        if arms.len() - rest.len() < LEAST_ARMS || !is_whole && results.contains(&None) {
            return Ok(None);
        }
        results.push_some(default.map(Some));
        let results = results.iter().map_vec(|own| own.or(default).unwrap_or(0));
        let [first, last] =
            [first as u64, results.len() as u64 - 1].map_each(|n| self.like(key, n));
        let index = self.op(Op::Sub, &[key, first]);
        let is_inside = match is_whole {
            true => self.b.bool(true),
            false => self.op(Op::LeU, &[index, last]),
        };
        let read = |this: &mut Self| {
            let index = this.op(Op::MinU, &[index, last]);
            Ok([this.entry(&results, scalar, index)].into())
        };
        let others = |this: &mut Self| this.try_arms(place, rest, ty);
        self.choose(is_inside, ty, read, others).map(Some)
    }

    /// The number or tag that is matched, unless it is known already.
    fn key(&mut self, place: &Place, ty: Ty) -> Flow<Option<(Value, Int)>> {
        let (place, ty) = self.peel(place.clone(), ty)?;
        let (key, int) = match self.head(ty) {
            Head::Int(int) if int.bits <= 64 => (self.read_as(&place, ty)?[0], int),
            Head::Char => (self.read_as(&place, ty)?[0], CHAR),
            Head::Adt(_)
                if let layout = self.layout(ty)?
                    && let (Some(tag), Some((int, _))) =
                        (self.tag(&place, &layout), &layout.tag) =>
            {
                (tag, *int)
            }
            _ => return Ok(None),
        };
        Ok(self.known(key).is_none().then_some((key, int)))
    }

    fn bits_of(&mut self, constant: &Node) -> Flow<Option<u64>> {
        let value = self.expr(constant)?[0];
        Ok(self.known(value))
    }

    /// Adds the keys that `pattern` matches, or says that it is of another kind.
    fn keys(
        &mut self,
        pattern: &Pattern,
        int: Int,
        keys: &mut Vec<RangeInclusive<i128>>,
    ) -> Flow<bool> {
        let (low, high, closed) = match &pattern.kind {
            PatternKind::Equals(value) if self.head(pattern.ty).is_scalar() => (value, value, true),
            PatternKind::Range(Some(low), Some(high), closed) => (low, high, *closed),
            PatternKind::Fields(variant, fields) if fields.is_empty() => {
                let layout = self.layout(pattern.ty)?;
                let tag = (layout.tag.as_ref()).map(|(_, tags)| int.extend(tags[*variant]));
                keys.push_some(tag.map(|tag| tag..=tag));
                return Ok(tag.is_some());
            }
            PatternKind::Deref(inner) => return self.keys(inner, int, keys),
            PatternKind::Or(cases) => {
                for case in cases {
                    if !self.keys(case, int, keys)? {
                        return Ok(false);
                    }
                }
                return Ok(true);
            }
            _ => return Ok(false),
        };
        let (Some(low), Some(high)) = (self.bits_of(low)?, self.bits_of(high)?) else {
            return Ok(false);
        };
        keys.push(int.extend(low.into())..=int.extend(high.into()) - i128::from(!closed));
        Ok(true)
    }

    fn entry(&mut self, results: &[u64], scalar: Scalar, mut index: Value) -> Value {
        let (size, mut bytes) = (scalar.size(), Vec::new());
        for result in results {
            bytes.extend_from_slice(&result.to_le_bytes()[..size as usize]);
        }
        if self.b.ty(index) == Type::I32 {
            index = self.op(Op::ZExt, &[index]);
        }
        let table = self.table_address(&bytes.into(), size);
        let address = self.element(table, index, size);
        let entry = self.load(address, scalar.first());
        if !matches!(scalar, Scalar::Int(_)) {
            return entry;
        }
        // It changes nothing, but tells the optimiser which checks of an index it can leave out.
        let most = self.like(entry, results.iter().copied().greatest().unwrap_or(0));
        self.op(Op::MinU, &[entry, most])
    }
}
