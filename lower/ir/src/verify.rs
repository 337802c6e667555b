//! Checks that a module is well formed: scopes, jump targets, and the opcode table's signatures.

use crate::op::{Carries, Slot};
use crate::{
    Def, Error, Exit, Flags, Function, Imm, Inst, Kind, Label, Loc, Mem, Module, ObjectKind, Op,
    Region, Space, Stmt, Table, Type, Value, Width, status,
};
use isowave_lean::*;

pub fn verify(module: &Module) -> Result<(), Error> {
    let functions = module.functions.values();
    functions.try_for_each(|func| verify_function(module, func))
}

pub fn verify_function(module: &Module, func: &Function) -> Result<(), Error> {
    let mut verifier = Verifier {
        module,
        func,
        visible: Table::filled(func.values.len(), false),
        defined: Table::filled(func.values.len(), false),
        scope: Vec::new(),
        open: Vec::new(),
        loc: Loc::KERNEL,
    };
    let params = (0..)
        .beside(&func.params)
        .try_for_each(|(i, &p)| verifier.define(p, Def::Param(i)));
    params
        .and_then(|()| verifier.region(func.body))
        .map_err(|problem| {
            Error::new(
                verifier.loc,
                format!("internal error: invalid IR in `{}`: {problem}", func.name),
            )
        })
}

type Check = Result<(), String>;

fn require(holds: bool, problem: &str) -> Check {
    if holds {
        Ok(())
    } else {
        Err(problem.to_owned())
    }
}

struct Verifier<'m> {
    module: &'m Module,
    func: &'m Function,
    visible: Table<Value, bool>,
    defined: Table<Value, bool>,
    scope: Vec<Value>,
    open: Vec<Label>,
    loc: Loc,
}

impl Verifier<'_> {
    fn define(&mut self, value: Value, def: Def) -> Check {
        require(
            self.func.values[value].def == def,
            "a value misnames its definition",
        )?;
        require(
            !std::mem::replace(&mut self.defined[value], true),
            "a value is defined twice",
        )?;
        self.visible[value] = true;
        self.scope.push(value);
        Ok(())
    }

    fn read(&self, values: &[Value]) -> Check {
        match values
            .iter()
            .find(|&&value| !self.visible[value] && !self.func.is_literal(value))
        {
            Some(&value) => Err(format!(
                "a value is used out of its scope ({:?})",
                self.func.values[value]
            )),
            None => Ok(()),
        }
    }

    fn leave_scope(&mut self, mark: usize) {
        for value in self.scope.drain(mark..) {
            self.visible[value] = false;
        }
    }

    fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map_vec(|&value| self.func.ty(value))
    }

    fn region(&mut self, region: Region) -> Check {
        let (func, mark) = (self.func, self.scope.len());
        for &stmt in &func.regions[region].stmts {
            match stmt {
                Stmt::Inst(id) => {
                    let inst = &func.insts[id];
                    self.loc = inst.loc;
                    self.inst(inst)
                        .map_err(|problem| format!("`{}`: {problem}", inst.op.name()))?;
                    for result in inst.results.iter() {
                        self.define(result, Def::Inst(id))?;
                    }
                }
                Stmt::Construct(label) => self.construct(label)?,
            }
        }
        self.exit(&func.regions[region].exit)?;
        self.leave_scope(mark);
        Ok(())
    }

    fn construct(&mut self, label: Label) -> Check {
        let (construct, mark) = (&self.func.constructs[label], self.scope.len());
        self.loc = construct.loc;
        self.read(construct.args())?;
        let expected = match construct.kind {
            Kind::If { .. } => vec![Type::Bool],
            _ => self.types(construct.params()),
        };
        require(
            self.types(construct.args()) == expected,
            "a construct's operands have the wrong types",
        )?;
        for (i, &param) in (0..).beside(construct.params()) {
            self.define(param, Def::LoopParam(label, i))?;
        }
        self.open.push(label);
        for region in construct.regions() {
            self.region(region)?;
        }
        self.open.pop();
        self.leave_scope(mark);
        (0..)
            .beside(&construct.results)
            .try_for_each(|(i, &result)| self.define(result, Def::Result(label, i)))
    }

    fn exit(&self, exit: &Exit) -> Check {
        self.read(exit.args())?;
        require(
            exit.target().is_none_or(|label| self.open.contains(&label)),
            "a jump's target does not enclose it",
        )?;
        let expected = match *exit {
            Exit::Break(label, _) => self.types(&self.func.constructs[label].results),
            Exit::Continue(label, _) => {
                require(
                    self.func.constructs[label].is_loop(),
                    "`continue` to what is not a loop",
                )?;
                self.types(self.func.constructs[label].params())
            }
            Exit::Return(_) => self.func.results.clone(),
            Exit::Unreachable => Vec::new(),
        };
        let found = self.types(exit.args());
        if found == expected {
            Ok(())
        } else {
            Err(format!("a jump carries {found:?}, not {expected:?}"))
        }
    }

    fn inst(&self, inst: &Inst) -> Check {
        self.read(&inst.args)?;
        let row = inst.op.row();
        let args = self.types(&inst.args);
        let results: Vec<Type> = inst.results.iter().map_vec(|value| self.func.ty(value));
        let mut same = None;
        let mut fits = |slots: &[Slot], types: &[Type]| {
            let open = slots.last() == Some(&Slot::Rest);
            (types.len() == slots.len() || open && types.len() + 1 >= slots.len())
                && slots.iter().beside(types).all(|(slot, &ty)| match *slot {
                    Slot::Same => row.domain.contains(ty) && *same.get_or_insert(ty) == ty,
                    Slot::Is(expected) => ty == expected,
                    Slot::In(set) => set.contains(ty),
                    Slot::Rest => true,
                })
        };
        if !(fits(row.args, &args) && fits(row.results, &results)) {
            return Err(format!("has no form {args:?} -> {results:?}"));
        }
        match (row.carries, inst.imm) {
            (Carries::Nothing, Imm::None) => match inst.op {
                Op::Bitcast => require(args[0].bits() == results[0].bits(), "changes the size"),
                Op::Sample | Op::SampleEach | Op::ImageStore => {
                    let coordinates = &args[row.args.len() - 2..];
                    require(
                        coordinates.len() <= 3
                            && coordinates.iter().all(|&ty| ty == coordinates[0]),
                        "has bad coordinates",
                    )
                }
                Op::PtrAdd => require(args[1].bits() >= args[0].bits(), "has a narrow offset"),
                _ => Ok(()),
            },
            (Carries::Axis, Imm::Axis(axis)) => require(axis < 3, "has no such axis"),
            (Carries::Mem, Imm::Mem(_)) if inst.op == Op::Fence => Ok(()),
            (Carries::Pin, Imm::Pin(_))
            | (Carries::Isa, Imm::Isa(_))
            | (Carries::Matrix, Imm::Matrix(_)) => Ok(()),
            (Carries::Text, Imm::Text(text)) => {
                require(self.module.texts.get(text).is_some(), "names no text")
            }
            (Carries::Mem, Imm::Mem(mem)) if inst.op.is(Flags::DESCRIBED) => {
                require(args[0].bits() == 64, "has a base that is not global")?;
                let data = if results.is_empty() {
                    &args[4..]
                } else {
                    &results
                };
                buffer_access(inst.op, mem, data)
            }
            (Carries::Mem, Imm::Mem(mem)) => {
                let data = if results.is_empty() {
                    &args[1..]
                } else {
                    &results
                };
                self.access(inst.op, mem, data)
            }
            (Carries::Object, Imm::Object(object)) => {
                let object = self.module.objects.get(object).ok_or("names no object")?;
                require(
                    results[0] == Type::Ptr(object.space()),
                    "is not in the object's space",
                )?;
                let private = matches!(object.kind, ObjectKind::Private { .. });
                require(
                    private == (inst.op == Op::Alloca),
                    "is for another kind of object",
                )
            }
            (Carries::Site, Imm::Site(site)) => {
                require(self.module.sites.get(site).is_some(), "names no site")?;
                require(
                    args.len() <= 1 + status::MAX_VALUES,
                    "records too many values",
                )?;
                require(
                    args[1..].iter().all(|ty| ty.is_int() || ty.is_float()),
                    "records what is not a number",
                )
            }
            (Carries::Callee, Imm::Callee(callee)) => {
                let callee = self
                    .module
                    .functions
                    .get(callee)
                    .ok_or("names no function")?;
                let params = callee.params.iter().map(|&param| callee.ty(param));
                require(
                    params.collect_vec() == args && callee.results == results,
                    "does not match its callee",
                )
            }
            _ => Err("has the wrong kind of immediate".to_owned()),
        }
    }

    fn access(&self, op: Op, mem: Mem, data: &[Type]) -> Check {
        require(
            matches!(data.len(), 1 | 2 | 4),
            "moves other than 1, 2 or 4 values",
        )?;
        let ty = data[0];
        require(data.iter().all(|&other| other == ty), "mixes types")?;
        let storable = ty != Type::Bool && ty.space().is_none_or(|space| space == Space::Flat);
        require(storable, "moves a type that memory cannot hold")?;
        let plain = matches!(
            op,
            Op::Load | Op::Store | Op::Param | Op::AtomicLoad | Op::AtomicStore
        );
        require(
            mem.width == Width::Full || plain && data == [Type::I32],
            "cannot be narrow",
        )?;
        let size = mem.width.bytes(ty) * data.len() as u32;
        require(
            mem.align.is_power_of_two() && size <= mem.align.min(16),
            "is misaligned or too wide",
        )?;
        if op == Op::Param {
            let (offset, piece) = (
                mem.offset as u32,
                self.module.kernel.piece_at(mem.offset as u32),
            );
            let inside = piece.is_some_and(|(_, piece)| offset + size <= piece.offset + piece.size);
            require(inside && offset.is_multiple_of(size), "reads no parameter")?;
        }
        Ok(())
    }
}

fn buffer_access(op: Op, mem: Mem, data: &[Type]) -> Check {
    let (access, &ty) = (mem.buffer, data.first().ok_or("moves nothing")?);
    require(data.iter().all(|&other| other == ty), "mixes types")?;
    require(mem.offset >= 0, "has a negative offset")?;
    require(
        access.atomic.is_some() == (op == Op::BufferAtomic),
        "names an atomic if and only if it is one",
    )?;
    let fits = match (access.format, mem.width) {
        (Some(format), width) => {
            let channel = [Type::I32, Type::F32][usize::from(format.is_float())];
            let whole = width == Width::Full && access.stride != 0;
            whole && ty == channel && matches!(data.len(), 1 | 2 | 4)
        }
        (None, Width::Full) => {
            (ty.is_int() || ty.is_float()) && mem.align >= 4 && data.len() as u32 * ty.bytes() <= 16
        }
        (None, _) => data == [Type::I32],
    };
    require(fits, "moves what a buffer operation cannot")
}
