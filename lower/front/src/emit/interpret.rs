//! Runs the IR of a constant.
//!
//! A pointer is an allocation's number, from 1, in its upper half and an offset in its lower.

use isowave_ir::lean::*;
use isowave_ir::{
    Def, Exit, Function, Id, Imm, Inst, Kind, Label, Mem, Module, Object, ObjectKind, Op, Region,
    Stmt, Type, Value, Width,
};

use crate::compiler::{At, MAX_DEPTH, Result, ill_typed, refuse};
use crate::syntax::Pos;

const MAX_STEPS: u32 = 10_000_000;
const MAX_BYTES: usize = 256 << 20;

struct Allocation {
    bytes: Vec<u8>,
    holds_pointers: bool,
}

#[derive(Default)]
pub struct Memory {
    allocations: Vec<Allocation>,
    /// The pointer to each object, at each depth of calls.
    objects: Map<(Object, u32), u64>,
    size: usize,
}

impl Memory {
    /// The allocation that `pointer` is in and its offset there, unless that holds pointers.
    pub fn plain_data(&self, pointer: u64) -> Option<(&[u8], u64)> {
        let allocation = self
            .allocations
            .get(((pointer >> 32) as usize).checked_sub(1)?)?;
        (!allocation.holds_pointers).then_some((&allocation.bytes, pointer & 0xffff_ffff))
    }

    fn locate(&mut self, pointer: u64, mem: Mem, ty: Type, stores: bool) -> Result<&mut [u8]> {
        let pointer = pointer.wrapping_add(mem.offset as u64);
        let (index, offset) = ((pointer >> 32) as usize, pointer as u32 as usize);
        let bytes = self
            .allocations
            .get_mut(index.wrapping_sub(1))
            .and_then(|allocation| {
                allocation.holds_pointers |= stores && ty == Type::FLAT;
                allocation
                    .bytes
                    .get_mut(offset..offset + mem.width.bytes(ty) as usize)
            });
        bytes.map_or_else(|| ill_typed("this constant goes out of bounds"), Ok)
    }
}

struct Machine<'m> {
    module: &'m Module,
    memory: Memory,
    steps: u32,
    depth: u32,
}

pub fn run(module: &Module, function: &Function) -> Result<(Memory, Vec<u64>)> {
    let mut machine = Machine {
        module,
        memory: Memory::default(),
        steps: 0,
        depth: 0,
    };
    let results = machine.call(function, &[])?;
    Ok((machine.memory, results))
}

fn gather(values: &[u64], args: &[Value]) -> Vec<u64> {
    args.iter().map_vec(|arg| values[arg.index()])
}

fn scatter(values: &mut [u64], to: impl IntoIterator<Item = Value>, from: &[u64]) {
    for (value, &bits) in to.into_iter().beside(from) {
        values[value.index()] = bits;
    }
}

impl Machine<'_> {
    fn call(&mut self, function: &Function, args: &[u64]) -> Result<Vec<u64>> {
        if self.depth >= MAX_DEPTH {
            return refuse(format!(
                "this constant recurses over {MAX_DEPTH} deep: write a loop"
            ));
        }
        let mut values = function.values.values().map_vec(|value| match value.def {
            Def::Const(bits) => bits,
            _ => 0,
        });
        scatter(&mut values, function.params.iter().copied(), args);
        self.depth += 1;
        let exit = self.region(function, function.body, &mut values)?;
        self.depth -= 1;
        match exit {
            Exit::Return(results) => Ok(gather(&values, results)),
            _ => ill_typed("this constant has no value"),
        }
    }

    /// Runs a region, and gives the exit that leaves it.
    fn region<'f>(
        &mut self,
        f: &'f Function,
        region: Region,
        values: &mut [u64],
    ) -> Result<&'f Exit> {
        let region = &f.regions[region];
        self.steps += region.stmts.len() as u32 + 1;
        if self.steps > MAX_STEPS {
            return refuse(format!(
                "this constant takes over {MAX_STEPS} steps to compute: compute it on the host, \
                 and pass it in"
            ));
        }
        for &stmt in &region.stmts {
            match stmt {
                Stmt::Inst(inst) => self.inst(f, &f.insts[inst], values)?,
                Stmt::Construct(label) => match self.construct(f, label, values)? {
                    Exit::Break(target, args) if *target == label => {
                        let results = f.constructs[label].results.iter().copied();
                        scatter(values, results, &gather(values, args));
                    }
                    exit => return Ok(exit),
                },
            }
        }
        Ok(&region.exit)
    }

    fn construct<'f>(
        &mut self,
        f: &'f Function,
        label: Label,
        values: &mut [u64],
    ) -> Result<&'f Exit> {
        match &f.constructs[label].kind {
            Kind::Block { body } => self.region(f, *body, values),
            Kind::If {
                cond,
                then,
                otherwise,
            } => {
                let taken = if values[cond.index()] != 0 {
                    then
                } else {
                    otherwise
                };
                self.region(f, *taken, values)
            }
            Kind::Loop {
                params,
                inits,
                body,
                ..
            } => {
                let mut args = inits;
                loop {
                    scatter(values, params.iter().copied(), &gather(values, args));
                    match self.region(f, *body, values)? {
                        Exit::Continue(target, next) if *target == label => args = next,
                        exit => return Ok(exit),
                    }
                }
            }
        }
    }

    fn inst(&mut self, f: &Function, inst: &Inst, values: &mut [u64]) -> Result<()> {
        let mut args = [0; 3];
        let count = inst.args.len().min(3);
        for i in 0..count {
            args[i] = values[inst.args[i].index()];
        }
        let result = match (inst.op, inst.imm) {
            (Op::ToFlat, _) => args[0],
            (Op::PtrAdd, _) => args[0].wrapping_add(args[1]),
            (Op::Load, Imm::Mem(mem)) => {
                let bytes = self
                    .memory
                    .locate(args[0], mem, f.ty(inst.result()), false)?;
                let mut word = [0; 8];
                word[..bytes.len()].copy_from_slice(bytes);
                match (mem.width, u64::from_le_bytes(word)) {
                    (Width::I8, bits) => u64::from(bits as i8 as u32),
                    (Width::I16, bits) => u64::from(bits as i16 as u32),
                    (_, bits) => bits,
                }
            }
            (Op::Store, Imm::Mem(mem)) => {
                let bytes = self.memory.locate(args[0], mem, f.ty(inst.args[1]), true)?;
                bytes.copy_from_slice(&args[1].to_le_bytes()[..bytes.len()]);
                return Ok(());
            }
            (Op::Assert, Imm::Site(site)) if args[0] == 0 => {
                let mut message = self.module.sites[site].message.clone();
                for (index, bits) in gather(values, &inst.args[1..]).iter().enumerate() {
                    message = message.replace(&format!("{{{index}}}"), &bits.to_string());
                }
                let pos = Pos(Some(inst.loc.0).filter(|&loc| loc != 0));
                return refuse(format!("this constant panics: {message}")).at(pos);
            }
            (Op::Assert, _) => return Ok(()),
            (_, Imm::Callee(callee)) => {
                let results =
                    self.call(&self.module.functions[callee], &gather(values, &inst.args))?;
                scatter(values, inst.results.iter(), &results);
                return Ok(());
            }
            (_, Imm::Object(object)) => self.object(object)?,
            (op, _) if op.is_pure() && count > 0 => {
                let (from, to) = (f.ty(inst.args[0]), f.ty(inst.result()));
                match isowave_ir::eval(op, from, to, &args[..count]) {
                    Some(bits) => bits,
                    None => return not_constant(),
                }
            }
            _ => return not_constant(),
        };
        values[inst.result().index()] = result;
        Ok(())
    }

    fn object(&mut self, object: Object) -> Result<u64> {
        let memory = &mut self.memory;
        if let Some(&pointer) = memory.objects.get(&(object, self.depth)) {
            return Ok(pointer);
        }
        let bytes = match &self.module.objects[object].kind {
            ObjectKind::Table(bytes) => bytes.clone(),
            ObjectKind::Private { size } => vec![0; *size as usize],
            _ => return not_constant(),
        };
        memory.size += bytes.len();
        if memory.size > MAX_BYTES {
            return refuse("this constant needs too much memory: compute it on the host");
        }
        memory.allocations.push(Allocation {
            bytes,
            holds_pointers: false,
        });
        let pointer = (memory.allocations.len() as u64) << 32;
        memory.objects.insert((object, self.depth), pointer);
        Ok(pointer)
    }
}

fn not_constant<T>() -> Result<T> {
    ill_typed("this needs a running kernel, so it cannot be a constant")
}
