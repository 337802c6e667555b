//! The jumps to each construct, and the values that they bring.

use crate::{Def, Function, Label, Op, Region, Table, Value};
use isowave_lean::*;

/// For each construct, the regions that break or continue to it.
pub type Jumps = Table<Label, Few<Region>>;

impl Function {
    pub fn jumps(&self) -> Jumps {
        self.jumps_from(&self.regions_under(self.body))
    }

    pub fn jumps_from(&self, regions: &[Region]) -> Jumps {
        let mut jumps = Table::filled(self.constructs.len(), Few::None);
        for &region in regions {
            if let Some(label) = self.regions[region].exit.target() {
                jumps[label].push(region);
            }
        }
        jumps
    }

    /// Visits the values of which this one is a choice, and says whether it is one.
    pub fn each_source(&self, jumps: &Jumps, value: Value, visit: &mut dyn FnMut(Value)) -> bool {
        let (label, index, is_result) = match self.values[value].def {
            Def::Result(label, index) => (label, index as usize, true),
            Def::LoopParam(label, index) => (label, index as usize, false),
            _ => {
                let choice = self.args_of(value, Op::Select);
                for &arm in choice.map_or(&[][..], |args| &args[1..]) {
                    visit(arm);
                }
                return choice.is_some();
            }
        };
        if !is_result {
            visit(self.constructs[label].args()[index]);
        }
        for &region in &jumps[label] {
            let exit = &self.regions[region].exit;
            if exit.breaks_to(label) == is_result {
                visit(exit.args()[index]);
            }
        }
        true
    }
}
