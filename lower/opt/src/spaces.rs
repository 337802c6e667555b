//! Infers the address space and the object behind each flat pointer.
//!
//! A fixed point over the lattice unknown > one object > one space > flat, through offsets, selects,
//! results and loop parameters, as in "gpucc: An Open-Source GPGPU Compiler". Pointers are then
//! retyped in place, and accesses learn their object and whether it is invariant.

use isowave_ir::{
    Exit, Function, Imm, Loc, Module, Object, Op, Region, Space, Stmt, Table, Type, Value,
};

use crate::edit::{Replacements, append};

#[derive(Clone, Copy, PartialEq)]
struct Origin {
    space: Space,
    object: Option<Object>,
    invariant: bool,
}

impl Origin {
    fn somewhere_in(space: Space) -> Self {
        Self {
            space,
            object: None,
            invariant: false,
        }
    }

    fn join(self, other: Origin) -> Origin {
        Origin {
            space: if self.space == other.space {
                self.space
            } else {
                Space::Flat
            },
            object: self.object.filter(|_| self.object == other.object),
            invariant: self.invariant && other.invariant,
        }
    }
}

/// `None` for pointers that come only from constants, which are never followed.
type Origins = Table<Value, Option<Origin>>;

pub fn infer_spaces(module: &mut Module) {
    let origins = origins(module);
    let func = module.entry_mut();
    for value in func.values.keys() {
        if let Some(origin) = origins[value] {
            func.values[value].ty = Type::Ptr(origin.space);
        }
    }
    let mut casts = Replacements::new(func);
    for region in func.regions_under(func.body) {
        for &stmt in &func.regions[region].stmts {
            if let Stmt::Inst(inst) = stmt
                && func.insts[inst].op == Op::ToFlat
            {
                casts.set(func.insts[inst].result(), func.insts[inst].args[0]);
            }
        }
    }
    casts.apply(func, func.body);
    for region in func.regions_under(func.body) {
        retype(func, region, &origins);
    }
}

fn origins(module: &Module) -> Origins {
    let func = module.entry();
    let mut origins = Origins::filled(func.values.len(), None);
    // Each edge says that a pointer may be, or be an offset from, another.
    let mut edges: Table<Value, Vec<Value>> = Table::filled(func.values.len(), Vec::new());
    let mut link = |from: &[Value], to: &[Value]| {
        for (&from, &to) in from.iter().zip(to) {
            if func.ty(to).space().is_some() {
                edges[from].push(to);
            }
        }
    };
    let mut pending = Vec::new();
    for region in func.regions_under(func.body) {
        for &stmt in &func.regions[region].stmts {
            let inst = match stmt {
                Stmt::Inst(inst) => &func.insts[inst],
                Stmt::Construct(label) => {
                    link(
                        func.constructs[label].args(),
                        func.constructs[label].params(),
                    );
                    continue;
                }
            };
            for result in inst.results.iter() {
                let Some(space) = func.ty(result).space() else {
                    continue;
                };
                origins[result] = match (inst.op, inst.imm) {
                    (Op::PtrAdd | Op::ToFlat | Op::Select, _) => {
                        let pointers = inst
                            .args
                            .iter()
                            .filter(|&&arg| func.ty(arg).space().is_some());
                        pointers.for_each(|&pointer| link(&[pointer], &[result]));
                        continue;
                    }
                    (_, Imm::Object(object)) => Some(Origin {
                        space,
                        object: Some(object),
                        invariant: module.objects[object].is_invariant(),
                    }),
                    (op, _) => Some(Origin {
                        invariant: op == Op::ConstantAt,
                        ..Origin::somewhere_in(space)
                    }),
                };
                pending.push(result);
            }
        }
        match &func.regions[region].exit {
            Exit::Break(label, args) => link(args, &func.constructs[*label].results),
            Exit::Continue(label, args) => link(args, func.constructs[*label].params()),
            Exit::Return(_) | Exit::Unreachable => {}
        }
    }
    while let Some(from) = pending.pop() {
        let Some(origin) = origins[from] else {
            continue;
        };
        for &to in &edges[from] {
            let joined = Some(origins[to].map_or(origin, |known| known.join(origin)));
            if std::mem::replace(&mut origins[to], joined) != joined {
                pending.push(to);
            }
        }
    }
    origins
}

/// Makes each use of a pointer in the region agree with the pointers' new types.
fn retype(func: &mut Function, region: Region, origins: &Origins) {
    let mut stmts = Vec::new();
    for stmt in std::mem::take(&mut func.regions[region].stmts) {
        let mut args = func.args(stmt).to_vec();
        match stmt {
            Stmt::Construct(label) => {
                let params = func.constructs[label].params().to_vec();
                convert_for(func, &mut stmts, &mut args, &params);
            }
            Stmt::Inst(id) => {
                let inst = &mut func.insts[id];
                if let (Imm::Mem(mem), Some(&pointer)) = (&mut inst.imm, args.first())
                    && let Some(origin) = origins[pointer]
                {
                    mem.object = origin.object;
                    mem.invariant =
                        origin.invariant && matches!(inst.op, Op::Load | Op::BufferLoad);
                }
                let (op, results) = (inst.op, inst.results);
                let (operands, ty) = match op {
                    Op::ToFlat => continue,
                    Op::Select => (&mut args[1..], func.ty(results.get(0))),
                    Op::Store => (&mut args[1..], Type::FLAT),
                    Op::Eq | Op::Ne => (&mut args[..], Type::FLAT),
                    _ => (&mut [][..], Type::FLAT),
                };
                operands
                    .iter_mut()
                    .for_each(|arg| convert(func, &mut stmts, arg, ty));
            }
        }
        func.args_mut(stmt).copy_from_slice(&args);
        stmts.push(stmt);
    }
    let mut exit = std::mem::take(&mut func.regions[region].exit);
    let receivers = match exit {
        Exit::Break(label, _) => func.constructs[label].results.clone(),
        Exit::Continue(label, _) => func.constructs[label].params().to_vec(),
        Exit::Return(_) | Exit::Unreachable => Vec::new(),
    };
    convert_for(func, &mut stmts, exit.args_mut(), &receivers);
    func.regions[region] = isowave_ir::RegionData { stmts, exit };
}

fn convert_for(
    func: &mut Function,
    stmts: &mut Vec<Stmt>,
    args: &mut [Value],
    receivers: &[Value],
) {
    for (arg, &receiver) in args.iter_mut().zip(receivers) {
        convert(func, stmts, arg, func.ty(receiver));
    }
}

fn convert(func: &mut Function, stmts: &mut Vec<Stmt>, value: &mut Value, to: Type) {
    let from = func.ty(*value);
    if from.space().is_some() && from != to {
        *value = match to {
            Type::FLAT => append(func, stmts, Op::ToFlat, &[*value], to, Loc::KERNEL),
            // Only a pointer with no origin can flow into a specific space that is not its own.
            _ => func.constant(to, 0),
        };
    }
}
