//! What a loop's parameter never exceeds: its first value, if it only falls, or another parameter, as the
//! place of the best element so far stays behind the counter. One that only rises has its first value for a floor.
//! One walk learns these for the next to use.

use isowave_ir::lean::*;
use isowave_ir::{Label, Value};

use super::{Loops, Rewriter};
use crate::fold::Phase;
use crate::range::Range;
use crate::shape::Loop;

/// With more parameters than this, a loop's are not compared with each other.
const MAX_COMPARED: usize = 8;

impl Rewriter<'_> {
    /// Later walks reshape loops, and find few checks to remove.
    pub(super) fn minds_ceilings(&self) -> bool {
        matches!(self.out.phase, Phase::Early | Phase::Middle)
            && matches!(self.loops, Loops::Rolled | Loops::Keep)
    }

    /// The places of the pairs that are in order before the loop.
    pub(super) fn ordered_pairs(&self, firsts: &[Value]) -> Vec<[usize; 2]> {
        let mut pairs = Vec::new();
        for (low, &a) in firsts.iter().enumerate() {
            if firsts.len() > MAX_COMPARED || !self.out.ty(a).is_int() {
                continue;
            }
            for (high, &b) in firsts.iter().enumerate() {
                let is_pair = low != high && self.out.ty(a) == self.out.ty(b);
                pairs.push_some((is_pair && self.out.is_below(a, b, false)).then_some([low, high]));
            }
        }
        pairs
    }

    /// At the head of a copy of the loop that has these parameters in the source.
    pub(super) fn recall_ceilings(&mut self, source: &[Value], firsts: &[Value], state: &[Value]) {
        for (at, own) in source.iter().enumerate() {
            if state[at] == firsts[at] {
                continue;
            }
            if self.old_hints.rising.contains(own) {
                self.out.set_floor(state[at], firsts[at]);
            }
            let limit = self.old_hints.ceilings.get(own);
            let ceiling = match source.iter().position(|param| Some(param) == limit) {
                Some(other) if other == at => *self.out.tops.push_mut(firsts[at]),
                Some(other) => state[other],
                None => continue,
            };
            let most = self.out.range(ceiling).max;
            self.out.restrict(state[at], Range::between(0, most));
            self.out.set_ceiling(state[at], ceiling);
        }
    }

    /// At the same place: a signed counter that cannot wrap is not negative unless it starts so.
    pub(super) fn recall_sign(&mut self, source: Label, firsts: &[Value], state: &[Value]) {
        if let Some(at) = Loop::of(self.frame.func, source).and_then(|shape| shape.keeps_sign())
            && let (ty, first) = (self.out.ty(firsts[at]), self.out.range(firsts[at]))
            && first.is_non_negative(ty)
        {
            (self.out).restrict(state[at], Range::between(first.min, ty.mask() >> 1));
        }
    }

    /// At the bottom of a loop.
    pub(super) fn learn_ceilings(
        &mut self,
        params: &[Value],
        next: &[Value],
        pairs: &[[usize; 2]],
    ) {
        let out = &mut self.out;
        for (at, &param) in params.iter().enumerate() {
            if !out.ty(param).is_int() {
                continue;
            }
            if out.is_below(param, next[at], false) {
                out.hints.rising.insert(param);
            } else if out.is_below(next[at], param, false) {
                out.hints.ceilings.insert(param, param);
            }
        }
        for &[low, high] in pairs {
            if out.is_compared(params[high])
                && !out.hints.ceilings.contains_key(&params[low])
                && out.keeps_order([params[low], params[high]], [next[low], next[high]])
            {
                out.hints.ceilings.insert(params[low], params[high]);
            }
        }
    }
}
