//! How the objects that a pointer may be in are aligned. There are several where a kernel chooses
//! between two slices, or swaps them in a loop.

use isowave_ir::lean::*;
use isowave_ir::{Arena, Function, Imm, Jumps, Kernel, Object, ObjectData, ObjectKind, Op, Value};

/// How many values are looked at for one pointer.
const MAX_VALUES: usize = 24;

/// What holds of each of the objects.
pub struct Origin {
    /// A power of two that its address is a multiple of.
    pub placed: u32,
    /// One that its size is a multiple of, or 0.
    pub unit: u32,
    /// Their places among the kernel's pieces. It is empty unless all are buffers.
    pub pieces: Few<usize>,
}

pub struct Origins<'m> {
    objects: &'m Arena<Object, ObjectData>,
    kernel: &'m Kernel,
    jumps: Option<Jumps>,
}

impl<'m> Origins<'m> {
    pub fn new(objects: &'m Arena<Object, ObjectData>, kernel: &'m Kernel) -> Self {
        Self {
            objects,
            kernel,
            jumps: None,
        }
    }

    /// `known` is the pointer's only object, if it has just one.
    pub fn of(&mut self, func: &Function, pointer: Value, known: Option<Object>) -> Origin {
        let objects = match known {
            Some(object) => Few::One([object]),
            None => self.candidates(func, pointer).unwrap_or_default(),
        };
        let least = |measure: fn(&ObjectData) -> u32| {
            objects.iter().map(|&id| measure(&self.objects[id])).least()
        };
        let piece = |&id: &Object| match self.objects[id].kind {
            ObjectKind::Buffer { param, .. } => Some(self.kernel.piece_at(param)?.0),
            _ => None,
        };
        let pieces = objects.iter().map_some(piece).collect_few();
        Origin {
            placed: least(ObjectData::placed_align).unwrap_or(1),
            unit: least(unit).unwrap_or(0),
            pieces: match pieces.len() == objects.len() {
                true => pieces,
                false => Few::None,
            },
        }
    }

    fn candidates(&mut self, func: &Function, pointer: Value) -> Option<Few<Object>> {
        let jumps = self.jumps.get_or_insert_with(|| func.jumps());
        let (mut values, mut objects, mut at) = (vec![pointer], Few::None, 0);
        while let Some(&value) = values.get(at) {
            let mut add = |source| {
                if values.len() <= MAX_VALUES && !values.contains(&source) {
                    values.push(source);
                }
            };
            match func.def(value).map(|inst| (inst.op, inst.imm, &*inst.args)) {
                Some((_, Imm::Object(object), _)) => objects.push(object),
                Some((Op::PtrAdd, _, &[base, _])) => add(base),
                _ => func.each_source(jumps, value, &mut add).then_some(())?,
            }
            at += 1;
        }
        (at <= MAX_VALUES).then_some(objects)
    }
}

fn unit(object: &ObjectData) -> u32 {
    match object.kind {
        ObjectKind::Buffer { element, .. } => element & element.wrapping_neg(),
        _ => 0,
    }
}
