//! Which locals a pointer may point into, by following it back to where it is made.

use crate::{Def, Function, Imm, Jumps, Object, Op, Type, Value};
use isowave_lean::*;

/// A pointer that comes from more values than this may be to any local.
const MAX_SOURCES: usize = 64;

/// `None` if it may be any, as when it is read from memory.
pub fn targets(func: &Function, jumps: &Jumps, pointer: Value) -> Option<Few<Object>> {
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
            Def::Result(..) | Def::LoopParam(..) => {
                func.each_source(jumps, value, &mut |source| earlier.push(source));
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
