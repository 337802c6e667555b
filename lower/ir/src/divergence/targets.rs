//! Which locals a pointer may point into, by following it back to where it is made.

use crate::{Def, Function, Imm, Label, Object, Op, Region, Table, Type, Value};
use isowave_lean::*;

/// A pointer that comes from more values than this may be to any local.
const MAX_SOURCES: usize = 64;

pub struct Targets {
    /// The regions that jump to each construct.
    jumps: Table<Label, Few<Region>>,
}

impl Targets {
    pub fn new(func: &Function) -> Self {
        let mut jumps = Table::filled(func.constructs.len(), Few::None);
        for &region in &func.regions_under(func.body) {
            if let Some(label) = func.regions[region].exit.target() {
                jumps[label].push(region);
            }
        }
        Self { jumps }
    }

    /// `None` if it may be any, as when it is read from memory.
    pub fn of(&self, func: &Function, pointer: Value) -> Option<Few<Object>> {
        let (mut sources, mut objects, mut next) = (vec![pointer], Few::None, 0);
        while let Some(&value) = sources.get(next) {
            next += 1;
            let mut earlier = Few::None;
            match func.values[value].def {
                _ if !matches!(func.ty(value), Type::FLAT | Type::PRIVATE) => {}
                Def::Const(_) | Def::Undef => {}
                Def::Param(_) => return None,
                Def::Inst(inst) => match (func.insts[inst].op, func.insts[inst].imm) {
                    (Op::Alloca, Imm::Object(object)) => objects.push(object),
                    (Op::PtrAdd | Op::ToFlat | Op::FromFlat | Op::Select, _) => {
                        earlier = func.insts[inst].args.clone()
                    }
                    _ => return None,
                },
                def @ (Def::Result(label, at) | Def::LoopParam(label, at)) => {
                    let is_result = matches!(def, Def::Result(..));
                    earlier
                        .push_all((!is_result).then(|| func.constructs[label].args()[at as usize]));
                    for &region in &self.jumps[label] {
                        let exit = &func.regions[region].exit;
                        if exit.breaks_to(label) == is_result {
                            earlier.push(exit.args()[at as usize]);
                        }
                    }
                }
            }
            for source in &earlier {
                if sources.len() == MAX_SOURCES {
                    return None;
                }
                if !sources.contains(source) {
                    sources.push(*source);
                }
            }
        }
        Some(objects)
    }
}
