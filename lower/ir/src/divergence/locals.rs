//! How uniform the contents of each private object are.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Blame;
use crate::{Function, Imm, Object, Op, Stmt, Value};

#[derive(Default)]
pub struct Locals {
    /// What has been stored in each object, and under `None` through pointers to one of several.
    stored: FxHashMap<Option<Object>, Blame>,
    /// The objects whose address is passed on, which are all that such a pointer can reach.
    exposed: FxHashSet<Object>,
}

impl Locals {
    pub fn of(func: &Function) -> Self {
        let (mut locals, mut roots) = (Self::default(), FxHashMap::default());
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
        for region in func.regions_under(func.body) {
            passed.extend(func.regions[region].exit.args());
        }
        locals
            .exposed
            .extend(passed.iter().filter_map(|value| roots.get(value)));
        locals
    }

    /// Says whether the store changed what is known.
    pub fn store(&mut self, object: Option<Object>, blame: Blame) -> bool {
        self.stored.entry(object).or_default().raise(blame)
    }

    pub fn contents(&self, object: Object) -> Blame {
        let stored = |key| self.stored.get(&key).copied().unwrap_or_default();
        let mut blame = stored(Some(object));
        if self.exposed.contains(&object) {
            blame.raise(stored(None));
        }
        blame
    }
}
