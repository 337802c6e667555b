//! What memory each instruction may read and write, and whether two such places can overlap.
//!
//! An instruction that synchronises counts as reading and writing all that other threads can reach.
//! Images are no part of any space.

use isowave_ir::{
    Flags, Func, Function, Imm, Inst, Module, Object, Op, Order, Space, Table, Value,
};

const GLOBAL: u8 = 1;
const SHARED: u8 = 2;
const PRIVATE: u8 = 4;

/// A set of bytes. The default is empty.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Place {
    spaces: u8,
    pub object: Option<Object>,
    /// A pointer, and the offsets from it at which the bytes start and end.
    bytes: Option<(Value, i64, i64)>,
}

impl Place {
    fn anywhere_in(spaces: u8) -> Self {
        Self {
            spaces,
            ..Self::default()
        }
    }

    pub fn is_empty(self) -> bool {
        self.spaces == 0
    }

    pub fn may_be_private(self) -> bool {
        self.spaces & PRIVATE != 0
    }

    pub fn may_overlap(self, other: Place) -> bool {
        let apart = match (self.object, other.object, self.bytes, other.bytes) {
            (Some(a), Some(b), ..) if a != b => true,
            (.., Some((p, start, end)), Some((q, from, to))) => {
                p == q && (end <= from || to <= start)
            }
            _ => false,
        };
        self.spaces & other.spaces != 0 && !apart
    }

    pub fn covers(self, other: Place) -> bool {
        matches!((self.bytes, other.bytes), (Some((p, start, end)), Some((q, from, to)))
            if p == q && start <= from && to <= end)
    }

    /// The whole object, or all of its spaces if that is unknown.
    pub fn widened(self) -> Place {
        Place {
            bytes: None,
            ..self
        }
    }

    pub fn union(self, other: Place) -> Place {
        Place::anywhere_in(self.spaces | other.spaces)
    }
}

/// The pointer of a load or a store, and the offsets from it at which its bytes start and end.
pub fn bytes_of(func: &Function, inst: &Inst) -> Option<(Value, i64, i64)> {
    let mem = inst
        .mem()
        .filter(|_| matches!(inst.op, Op::Load | Op::Store))?;
    let data = inst.args.get(1).copied().unwrap_or_else(|| inst.result());
    let count = inst.args.len() - 1 + inst.results.len();
    let size = i64::from(mem.width.bytes(func.ty(data))) * count as i64;
    Some((
        inst.args[0],
        mem.offset.into(),
        i64::from(mem.offset) + size,
    ))
}

/// Reads of invariant memory are left out, since no write can reach them.
#[derive(Clone, Copy, Default)]
pub struct Effect {
    pub reads: Place,
    pub writes: Place,
}

impl Effect {
    /// Whether the two may not change places.
    pub fn conflicts(self, other: Effect) -> bool {
        self.writes.may_overlap(other.reads)
            || self.writes.may_overlap(other.writes)
            || self.reads.may_overlap(other.writes)
    }
}

/// The effect of a call of each function. A call's arguments and results are values, not memory.
#[derive(Default)]
pub struct Effects(Table<Func, Effect>);

impl Effects {
    pub fn of_calls(module: &Module) -> Self {
        let mut effects = Self(Table::filled(module.functions.len(), Effect::default()));
        for &id in &module.call_order() {
            let (func, mut all) = (&module.functions[id], Effect::default());
            if id != module.entry {
                func.walk_insts(func.body, |inst| {
                    let effect = effects.of(func, inst);
                    all.reads = all.reads.union(effect.reads);
                    all.writes = all.writes.union(effect.writes);
                });
            }
            effects.0[id] = all;
        }
        effects
    }

    #[inline]
    pub fn of(&self, func: &Function, inst: &Inst) -> Effect {
        match inst.op.is(const { Flags::READS.with(Flags::WRITES) }) {
            true => self.of_access(func, inst),
            false => Effect::default(),
        }
    }

    /// The one value that a plain load or store moves, and its place, which is empty if it is invariant.
    pub fn moved(&self, func: &Function, inst: &Inst) -> Option<(Value, Place)> {
        match (inst.op, &*inst.args, inst.results.len()) {
            (Op::Store, &[_, value], _) => Some((value, self.of(func, inst).writes)),
            (Op::Load, _, 1) => Some((inst.result(), self.of(func, inst).reads)),
            _ => None,
        }
    }

    fn of_access(&self, func: &Function, inst: &Inst) -> Effect {
        let everywhere = |spaces| Effect {
            reads: Place::anywhere_in(spaces),
            writes: Place::anywhere_in(spaces),
        };
        let mem = match (inst.op, inst.imm) {
            (Op::Sample | Op::SampleEach | Op::ImageStore, _) => None,
            (Op::PtxRead, _) => {
                let reads = Place::anywhere_in(GLOBAL | SHARED);
                return Effect {
                    reads,
                    ..Effect::default()
                };
            }
            (_, Imm::Callee(callee)) => return self.0[callee],
            (op, Imm::Mem(mem)) if op != Op::Fence => Some(mem).filter(|mem| !mem.invariant),
            _ => return everywhere(GLOBAL | SHARED),
        };
        let Some(mem) = mem else {
            return Effect::default();
        };
        let spaces = match func.ty(inst.args[0]).space() {
            Some(Space::Global) => GLOBAL,
            Some(Space::Shared) => SHARED,
            Some(Space::Private) => PRIVATE,
            _ => GLOBAL | SHARED | PRIVATE,
        };
        if mem.order != Order::Relaxed {
            return everywhere(spaces | GLOBAL | SHARED);
        }
        let place = Place {
            spaces,
            object: mem.object,
            bytes: bytes_of(func, inst),
        };
        let when = |flag| match inst.op.is(flag) {
            true => place,
            false => Place::default(),
        };
        Effect {
            reads: when(Flags::READS),
            writes: when(Flags::WRITES),
        }
    }
}
