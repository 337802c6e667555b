//! Steers vector registers to the banks in which the scheduler's pairs can issue together.

use super::coalesce::Groups;
use crate::mir::{Dual, File, Program};
use isowave_ir::lean::*;

pub struct Banks<'a> {
    groups: &'a Groups,
    /// For each group, the pairs that name it, and its home once it has one.
    duals: Vec<Few<&'a Dual>>,
    homes: Vec<Option<u32>>,
    budget: u32,
}

impl<'a> Banks<'a> {
    pub fn new(program: &'a Program, groups: &'a Groups, file: File) -> Banks<'a> {
        let mut duals: Vec<Few<&Dual>> = Vec::new();
        for dual in program.duals.iter().such_that(|_| file == File::Vector) {
            duals.resize(groups.groups.len(), Few::None);
            for index in dual.registers() {
                let list = &mut duals[groups.position(index).0];
                if !list.last().is_some_and(|&last| std::ptr::eq(last, dual)) {
                    list.push(dual);
                }
            }
        }
        Banks {
            groups,
            homes: vec![None; duals.len()],
            duals,
            budget: program.vgpr_budget,
        }
    }

    /// How much is lost, by the homes so far, among the pairs of group `at`.
    fn loss(&self, at: usize) -> u32 {
        let home = |index: u32| {
            let (group, column) = self.groups.position(index);
            Some(self.homes[group]? + u32::from(column))
        };
        let lost = self.duals[at]
            .iter()
            .such_that(|dual| !dual.suits(|a, b| Some(home(a)?.abs_diff(home(b)?))));
        lost.sum_of(|dual| 1 << (3 * dual.loop_depth.min(4)))
    }

    /// The home for group `at`: `lowest`, unless one within the budget that `is_free` loses fewer pairs.
    pub fn choose(&mut self, at: usize, lowest: u32, is_free: impl Fn(u32) -> bool) -> u32 {
        if self.duals.get(at).is_none_or(|duals| duals.is_empty()) {
            return lowest;
        }
        let last = self
            .budget
            .saturating_sub(self.groups.groups[at].size.into());
        let (mut best, mut tried) = ((u32::MAX, lowest), [false; 4]);
        for first in lowest..=last.max(lowest) {
            if best.0 == 0 || tried == [true; 4] {
                break;
            }
            if !tried[first as usize % 4] && (first == lowest || is_free(first)) {
                (tried[first as usize % 4], self.homes[at]) = (true, Some(first));
                best = best.min((self.loss(at), first));
            }
        }
        self.homes[at] = Some(best.1);
        best.1
    }
}
