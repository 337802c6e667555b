//! How uniform the contents of each private object are.

use super::{Blame, Uniformity};
use crate::{Function, Imm, Inst, Object, Op, Stmt, Value};
use isowave_lean::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    /// Stores through pointers to one of several objects.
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
    let size: u32 = data.map(|value| mem.width.bytes(func.ty(value))).sum();
    Some(mem.offset..mem.offset + size as i32)
}

#[derive(Default)]
pub struct Locals {
    stored: Map<Part, Blame>,
    /// The objects whose address is passed on, which are all that such a pointer can reach.
    exposed: Set<Object>,
    /// How many constructs, with the function, are open where each object is made.
    pub depths: Map<Object, usize>,
}

impl Locals {
    pub fn of(func: &Function) -> Self {
        let (mut locals, mut roots) = (Self::default(), Map::default());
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
            passed.extend(inst.args.iter().skip(usize::from(follows)));
        });
        for &region in &func.regions_under(func.body) {
            passed.extend(func.regions[region].exit.args());
        }
        locals
            .exposed
            .extend(passed.iter().map_some(|value| roots.get(value).copied()));
        locals
    }

    /// Says whether the store changed what is known.
    pub fn store(&mut self, func: &Function, inst: &Inst, blame: Blame) -> bool {
        let mut raise = |part| self.stored.entry(part).or_default().raise(blame);
        let Some(object) = inst.mem().and_then(|mem| mem.object) else {
            return raise(Part::Unknown) | raise(Part::Exposed);
        };
        let changed =
            raise(Part::All(object)) | (self.exposed.contains(&object) && raise(Part::Exposed));
        match bytes(func, inst) {
            Some(bytes) => bytes.fold(changed, |any, at| raise(Part::Byte(object, at)) | any),
            None => raise(Part::Indexed(object)) | changed,
        }
    }

    /// How uniform all is that a pointer to one of several objects may read.
    pub fn exposed_contents(&self) -> Uniformity {
        self.stored
            .get(&Part::Exposed)
            .map_or(Uniformity::Block, |blame| blame.level)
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
