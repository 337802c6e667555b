//! Infers the address space and the object behind each flat pointer, as in "gpucc: An Open-Source
//! GPGPU Compiler", and copies a function for each combination of spaces that it is called with.
//!
//! Pointers are retyped in place, and accesses learn their object and whether it is invariant.

mod flow;
mod origin;
mod pins;

use isowave_ir::lean::*;
use isowave_ir::{
    Arena, Exit, Func, Function, Imm, InstId, Loc, Module, Op, Region, RegionData, Space, Stmt,
    Table, Type, Value,
};

use crate::edit::{Replacements, append};
use flow::{Version, VersionData};
use origin::Origin;
pub use pins::check_pins;

/// With `apart_from_locals`, a flat load is also marked invariant if it may read locals, which is what
/// [`Divergence::through_locals`](isowave_ir::Divergence::through_locals) expects and no pass does.
pub fn infer_spaces(module: &mut Module, apart_from_locals: bool) {
    let (versions, entry) = flow::analyse(module);
    let sources = std::mem::take(&mut module.functions);
    let mut copier = Copier {
        copies: Table::filled(versions.len(), None),
        versions: &versions,
        sources: &sources,
        functions: &mut module.functions,
        apart_from_locals,
    };
    module.entry = copier.copy(entry);
}

struct Copier<'a> {
    versions: &'a Table<Version, VersionData>,
    sources: &'a Arena<Func, Function>,
    copies: Table<Version, Option<Func>>,
    functions: &'a mut Arena<Func, Function>,
    apart_from_locals: bool,
}

impl Copier<'_> {
    fn copy(&mut self, version: Version) -> Func {
        if let Some(copy) = self.copies[version] {
            return copy;
        }
        let data = &self.versions[version];
        let mut func = self.sources[data.func].clone();
        for id in func.insts.keys().such_that(|_| !data.calls.is_empty()) {
            if let Some(&callee) = data.calls.get(&id) {
                func.insts[id].imm = Imm::Callee(self.copy(callee));
            }
        }
        let retyper = Retyper {
            replacements: Replacements::default(),
            func: &mut func,
            origins: &data.origins,
            callees: self.functions,
            apart_from_locals: self.apart_from_locals,
            stmts: Vec::new(),
        };
        retyper.run(&data.results);
        *self.copies[version].insert(self.functions.push(func))
    }
}

struct Retyper<'a> {
    func: &'a mut Function,
    origins: &'a flow::Origins,
    callees: &'a Arena<Func, Function>,
    apart_from_locals: bool,
    replacements: Replacements,
    /// The region being rewritten.
    stmts: Vec<Stmt>,
}

impl Retyper<'_> {
    fn run(mut self, results: &[Option<Origin>]) {
        for (value, origin) in self.origins.iter() {
            if let Some(origin) = origin {
                self.func.values[value].ty = origin.ty();
            }
        }
        for (ty, origin) in self.func.results.iter_mut().beside(results) {
            *ty = origin.map_or(*ty, Origin::ty);
        }
        for &region in &self.func.regions_under(self.func.body) {
            self.region(region);
        }
        self.replacements.apply(self.func, self.func.body);
    }

    /// Makes each use of a pointer in the region agree with the pointers' new types.
    fn region(&mut self, region: Region) {
        let RegionData { stmts, mut exit } = std::mem::take(&mut self.func.regions[region]);
        for &stmt in &stmts {
            match stmt {
                Stmt::Inst(id) => self.inst(id),
                Stmt::Construct(label) => {
                    let types = self.types(self.func.constructs[label].params());
                    self.convert_args(stmt, 0, &types);
                    self.stmts.push(stmt);
                }
            }
        }
        let types = match exit {
            Exit::Break(label, _) => self.types(&self.func.constructs[label].results),
            Exit::Continue(label, _) => self.types(self.func.constructs[label].params()),
            Exit::Return(_) | Exit::Unreachable => self.func.results.clone(),
        };
        for (arg, ty) in exit.args_mut().iter_mut().beside(types.each()) {
            *arg = self.convert(*arg, ty);
        }
        let stmts = std::mem::take(&mut self.stmts);
        self.func.regions[region] = RegionData { stmts, exit };
    }

    fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map_vec(|&value| self.func.ty(value))
    }

    fn inst(&mut self, id: InstId) {
        let (inst, stmt) = (&mut self.func.insts[id], Stmt::Inst(id));
        if let (Imm::Mem(mem), Some(&pointer)) = (&mut inst.imm, inst.args.first())
            && let Some(origin) = self.origins[pointer]
        {
            mem.object = origin.object;
            let is_fixed = origin.space() == Space::Global
                || origin.space() == Space::Flat && self.apart_from_locals;
            mem.invariant =
                origin.settled && is_fixed && matches!(inst.op, Op::Load | Op::BufferLoad);
        }
        let (results, first) = (inst.results, inst.args.first().copied());
        match (inst.op, inst.imm, first) {
            (Op::ToFlat | Op::FromFlat, _, Some(pointer)) => {
                let same = self.convert(pointer, self.func.ty(results.get(0)));
                return self.replacements.set(results.get(0), same);
            }
            (Op::Select, ..) => self.convert_args(stmt, 1, &[self.func.ty(results.get(0)); 2]),
            (Op::Store, ..) => self.convert_args(stmt, 1, &[Type::FLAT; 2]),
            (Op::Eq | Op::Ne, ..) => self.convert_args(stmt, 0, &[Type::FLAT; 2]),
            (Op::Load, ..) if self.func.ty(results.get(0)).space().is_some() => {
                return self.produce(id, &vec![Type::FLAT; results.len()]);
            }
            (_, Imm::Callee(callee), _) => {
                let callee = &self.callees[callee];
                let types: Vec<Type> = callee.params.iter().map_vec(|&p| callee.ty(p));
                self.convert_args(stmt, 0, &types);
                return self.produce(id, &callee.results);
            }
            _ => {}
        }
        self.stmts.push(stmt);
    }

    /// Places an instruction whose results have fixed types, and converts them to those inferred.
    fn produce(&mut self, id: InstId, types: &[Type]) {
        let old = self.func.insts[id].clone();
        let new = self
            .func
            .add_inst(old.op, old.imm, old.args, types, old.loc);
        self.stmts.push(Stmt::Inst(new));
        for (old, new) in old
            .results
            .iter()
            .beside(self.func.insts[new].results.iter())
        {
            let converted = self.convert(new, self.func.ty(old));
            self.replacements.set(old, converted);
        }
    }

    fn convert_args(&mut self, stmt: Stmt, first: usize, types: &[Type]) {
        for (at, &ty) in (first..self.func.args(stmt).len()).beside(types) {
            self.func.args_mut(stmt)[at] = self.convert(self.func.args(stmt)[at], ty);
        }
    }

    fn convert(&mut self, value: Value, to: Type) -> Value {
        let from = self.func.ty(value);
        let op = match (from, to) {
            _ if from == to || from.space().is_none() => return value,
            _ if self.func.is_undef(value) => return self.func.undef(to),
            (_, Type::FLAT) => Op::ToFlat,
            (Type::FLAT, _) if !matches!(self.origins.get(value), Some(None)) => Op::FromFlat,
            // A pointer with no origin is never followed.
            _ => return self.func.constant(to, 0),
        };
        append(self.func, &mut self.stmts, op, &[value], to, Loc::KERNEL)
    }
}
