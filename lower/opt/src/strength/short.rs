//! Finds the pointers of a loop whose steps have 32 bits, whatever those are made from. NVIDIA adds such a
//! step in one instruction.
//!
//! If every round accesses a short slice at a pointer, any later access there is less than 2^31 elements away.
//! A pointer that serves nothing else may be wrong where there is none.

use isowave_ir::lean::*;
use isowave_ir::{Arena, Function, Object, ObjectData, Op, Region, Stmt, Value};

/// Each such pointer, and the bytes of the elements that its step counts.
pub fn short_steps(
    func: &Function,
    objects: &Arena<Object, ObjectData>,
    body: Region,
) -> Map<Value, u32> {
    let (mut accessed, mut used) = (Vec::new(), Set::default());
    for &region in &func.regions_under(body) {
        used.extend(func.regions[region].exit.args().iter().copied());
        for &stmt in &func.regions[region].stmts {
            let mut args = func.args(stmt);
            if let Stmt::Inst(id) = stmt
                && let inst = &func.insts[id]
                && let (Op::Load | Op::Store, Some(mem)) = (inst.op, inst.mem())
                && let Some(slice) = mem.object.map(|object| &objects[object])
                && slice.is_short()
                && mem.align >= slice.align
            {
                accessed.push_some((region == body).then_some((args[0], slice.align)));
                args = &args[1..];
            }
            used.extend(args.iter().copied());
        }
    }
    accessed.keep(|(pointer, _)| !used.contains(pointer));
    accessed.each().collect()
}
