//! How uniform the contents of each private object are.

use super::targets::targets;
use super::{Blame, Uniformity};
use crate::{Function, Imm, Inst, Jumps, Object, Op, Stmt, Value};
use isowave_lean::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    /// Stores through pointers that may be to any object.
    Unknown,
    /// Every store that such a pointer may read.
    Exposed,
    /// Every store to the object.
    All(Object),
    /// Those whose place in it is computed.
    Indexed(Object),
    Byte(Object, i32),
}

/// The bytes of its object that an access touches, if those are fixed.
fn bytes(func: &Function, inst: &Inst) -> Option<std::ops::Range<i32>> {
    let (mem, plain) = (inst.mem()?, matches!(inst.op, Op::Load | Op::Store));
    func.args_of(inst.args[0], Op::Alloca).filter(|_| plain)?;
    let data = inst.args[1..]
        .iter()
        .copied()
        .followed_by(inst.results.iter());
    let size: u32 = data.sum_of(|value| mem.width.bytes(func.ty(value)));
    Some(mem.offset..mem.offset + size as i32)
}

pub struct Locals {
    jumps: Jumps,
    stored: Map<Part, Blame>,
    /// The objects whose address is passed on, which are all that such a pointer can reach.
    exposed: Set<Object>,
    /// How many constructs, with the function, are open where each object is made.
    pub depths: Map<Object, usize>,
}

impl Locals {
    pub fn of(func: &Function) -> Self {
        let mut roots = Map::default();
        let mut passed: Vec<Value> = Vec::new();
        func.walk(func.body, &mut |stmt| {
            let Stmt::Inst(inst) = stmt else {
                return passed.extend(func.args(stmt));
            };
            let inst = &func.insts[inst];
            let root = match (inst.op, inst.imm) {
                (Op::Alloca, Imm::Object(object)) => Some(object),
                (Op::PtrAdd, _) => roots.get(&inst.args[0]).copied(),
                _ => None,
            };
            roots.extend(root.map(|object| (inst.result(), object)));
            let follows = inst.op == Op::PtrAdd || inst.mem().is_some();
            passed.push_all(inst.args.iter().skip(usize::from(follows)).copied());
        });
        for &region in &func.regions_under(func.body) {
            passed.extend(func.regions[region].exit.args());
        }
        Self {
            jumps: func.jumps(),
            stored: Map::default(),
            exposed: (passed.iter().map_some(|value| roots.get(value).copied())).collect(),
            depths: Map::default(),
        }
    }

    /// Says whether the store changed what is known.
    pub fn store(&mut self, func: &Function, inst: &Inst, blame: Blame) -> bool {
        let objects = match inst.mem().and_then(|mem| mem.object) {
            Some(object) => Some(Few::One([object])),
            None => targets(func, &self.jumps, inst.args[0]),
        };
        let mut changed = false;
        let mut raise = |part| changed |= self.stored.entry(part).or_default().raise(blame);
        let Some(objects) = objects else {
            raise(Part::Unknown);
            raise(Part::Exposed);
            return changed;
        };
        for &object in &objects {
            raise(Part::All(object));
            if self.exposed.contains(&object) {
                raise(Part::Exposed);
            }
            match bytes(func, inst) {
                Some(bytes) => bytes.for_each(|at| raise(Part::Byte(object, at))),
                None => raise(Part::Indexed(object)),
            }
        }
        changed
    }

    /// How uniform all is that a load may read from one of several objects.
    pub fn contents_of_several(&self, func: &Function, load: &Inst) -> Uniformity {
        let Some(objects) = targets(func, &self.jumps, load.args[0]) else {
            let exposed = self.stored.get(&Part::Exposed);
            return exposed.map_or(Uniformity::Block, |blame| blame.level);
        };
        let mut blame = Blame::default();
        for &object in &objects {
            blame.raise(self.contents(func, load, object));
        }
        blame.level
    }

    pub fn contents(&self, func: &Function, load: &Inst, object: Object) -> Blame {
        let mut blame = Blame::default();
        let mut add = |part| _ = blame.raise(self.stored.get(&part).copied().unwrap_or_default());
        match bytes(func, load) {
            Some(bytes) => {
                for at in bytes {
                    add(Part::Byte(object, at));
                }
                add(Part::Indexed(object));
            }
            None => add(Part::All(object)),
        }
        if self.exposed.contains(&object) {
            add(Part::Unknown);
        }
        blame
    }
}
