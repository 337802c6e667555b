//! Remainders that need no division, or only short ones, as in `(x + 1) % width` and `(x + width - 1) % width`.

use isowave_ir::lean::*;
use isowave_ir::{Op, Type, Value};

use super::Folder;

impl Folder<'_> {
    /// `value % period`, if the value is known to be less than two periods.
    pub(super) fn wrapped_once(&mut self, value: Value, period: Value) -> Option<Value> {
        if !self.is_late() || !self.is_below_twice(value, period, 2) {
            return None;
        }
        let is_narrow = self.is_narrow(period);
        if self.ty(value) == Type::I32 || is_narrow && self.is_narrow(value) {
            let [value, period] = [value, period].map_each(|each| self.low_half(each));
            // A difference that wraps is the greater.
            let less = self.op(Op::Sub, &[value, period]);
            let rest = self.op(Op::MinU, &[value, less]);
            return Some(if is_narrow {
                self.op(Op::ZExt, &[rest])
            } else {
                rest
            });
        }
        let is_within = self.op(Op::LtU, &[value, period]);
        let less = self.op(Op::Sub, &[value, period]);
        if !is_narrow {
            return Some(self.op(Op::Select, &[is_within, value, less]));
        }
        let [value, less] = [value, less].map_each(|wide| self.low_half(wide));
        let rest = self.op(Op::Select, &[is_within, value, less]);
        Some(self.op(Op::ZExt, &[rest]))
    }

    /// `(x + y) % period` from the remainders of its parts, where only the sum takes more than 32 bits.
    pub(super) fn remainder_of_sum(&mut self, sum: Value, period: Value) -> Option<Value> {
        let (x, y) = self.binary(sum, Op::Add).filter(|_| self.is_late())?;
        if self.is_narrow(sum) || ![x, y, period].each().all(|part| self.is_narrow(part)) {
            return None;
        }
        let [x, y, period] = [x, y, period].map_each(|wide| self.low_half(wide));
        let [x, y] = [x, y].map_each(|part| self.op(Op::RemU, &[part, period]));
        let room = self.op(Op::Sub, &[period, x]);
        let is_within = self.op(Op::LtU, &[y, room]);
        let (within, past) = (self.op(Op::Add, &[x, y]), self.op(Op::Sub, &[y, room]));
        let rest = self.op(Op::Select, &[is_within, within, past]);
        Some(self.op(Op::ZExt, &[rest]))
    }

    /// A sum that wraps is only less for it.
    fn is_below_twice(&self, value: Value, period: Value, depth: u32) -> bool {
        let value = self.unextended(value);
        if self.range(value).max / 2 < self.range(period).min {
            return true;
        }
        let Some(inst) = self.func.def(value).filter(|_| depth > 0) else {
            return false;
        };
        let fit = |a, b| self.is_below(a, period, true) && self.is_below(b, period, false);
        match (inst.op, &*inst.args) {
            (Op::Add, &[a, b]) if fit(a, b) || fit(b, a) => true,
            (Op::Add | Op::Sub, &[a, _]) => {
                self.is_below(value, a, false) && self.is_below_twice(a, period, depth - 1)
            }
            _ => false,
        }
    }
}
