//! Functions: values, instructions, constructs and regions, each in its arena.
//!
//! The arenas may hold entries that the tree under `body` no longer reaches.

use crate::{
    Arena, Func, Isa, Loc, Matrix, Mem, Object, Op, Pin, Site, Table, Text, Type, Uniformity,
};
use isowave_lean::*;
use std::hash::{Hash, Hasher};

crate::ids! {
    pub struct Value;
    pub struct InstId;
    /// A construct, as the target of jumps.
    pub struct Label;
    pub struct Region;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Def {
    /// Zero-extended bits. Constants belong to no region, and equal ones are one value.
    Const(u64),
    /// Any bits at all, which nothing observable depends on.
    Undef,
    Param(u32),
    Inst(InstId),
    LoopParam(Label, u32),
    Result(Label, u32),
}

#[derive(Clone, Copy, Debug)]
pub struct ValueData {
    pub ty: Type,
    pub def: Def,
}

/// An instruction's results, which are numbered consecutively.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Values {
    first: u32,
    count: u32,
}

impl Values {
    #[inline(always)]
    pub fn len(self) -> usize {
        self.count as usize
    }

    pub fn is_empty(self) -> bool {
        self.count == 0
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> Value {
        assert!(index < self.len());
        Value(self.first + index as u32)
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator {
        (self.first..self.first + self.count).map(Value)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Imm {
    None,
    /// 0 for x, 1 for y, 2 for z.
    Axis(u8),
    Mem(Mem),
    Object(Object),
    Site(Site),
    Callee(Func),
    Pin(Pin),
    Isa(Isa),
    Matrix(Matrix),
    Text(Text),
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub imm: Imm,
    pub args: Few<Value>,
    pub results: Values,
    pub loc: Loc,
}

impl Inst {
    #[inline(always)]
    pub fn result(&self) -> Value {
        self.results.get(0)
    }

    pub fn mem(&self) -> Option<&Mem> {
        match &self.imm {
            Imm::Mem(mem) => Some(mem),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unroll {
    /// The optimiser chooses.
    Auto,
    Full,
    /// 1 keeps the loop rolled.
    By(u32),
}

#[derive(Clone, Debug)]
pub enum Kind {
    Block {
        body: Region,
    },
    If {
        cond: Value,
        then: Region,
        otherwise: Region,
    },
    Loop {
        params: Few<Value>,
        inits: Few<Value>,
        body: Region,
        unroll: Unroll,
    },
}

/// A statement with regions of its own. It ends only by a `break` to its label, which gives its results.
#[derive(Clone, Debug)]
pub struct Construct {
    pub kind: Kind,
    pub results: Few<Value>,
    pub loc: Loc,
}

impl Construct {
    pub fn regions(&self) -> impl Iterator<Item = Region> + use<> {
        let (regions, count) = match self.kind {
            Kind::Block { body } | Kind::Loop { body, .. } => ([body, body], 1),
            Kind::If {
                then, otherwise, ..
            } => ([then, otherwise], 2),
        };
        regions.each().take(count)
    }

    /// The values that it reads on entry.
    pub fn args(&self) -> &[Value] {
        match &self.kind {
            Kind::Block { .. } => &[],
            Kind::If { cond, .. } => std::slice::from_ref(cond),
            Kind::Loop { inits, .. } => inits,
        }
    }

    pub fn args_mut(&mut self) -> &mut [Value] {
        match &mut self.kind {
            Kind::Block { .. } => &mut [],
            Kind::If { cond, .. } => std::slice::from_mut(cond),
            Kind::Loop { inits, .. } => inits,
        }
    }

    pub fn params(&self) -> &[Value] {
        match &self.kind {
            Kind::Loop { params, .. } => params,
            _ => &[],
        }
    }

    pub fn is_loop(&self) -> bool {
        matches!(self.kind, Kind::Loop { .. })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stmt {
    Inst(InstId),
    Construct(Label),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Exit {
    /// To the end of an enclosing construct, with its results.
    Break(Label, Few<Value>),
    /// To the head of an enclosing loop, with its parameters.
    Continue(Label, Few<Value>),
    Return(Few<Value>),
    /// No thread gets here: it follows a failed `assert`, or a construct that nothing breaks to.
    #[default]
    Unreachable,
}

impl Exit {
    pub fn args(&self) -> &[Value] {
        match self {
            Exit::Break(_, args) | Exit::Continue(_, args) | Exit::Return(args) => args,
            Exit::Unreachable => &[],
        }
    }

    pub fn args_mut(&mut self) -> &mut [Value] {
        match self {
            Exit::Break(_, args) | Exit::Continue(_, args) | Exit::Return(args) => args,
            Exit::Unreachable => &mut [],
        }
    }

    pub fn target(&self) -> Option<Label> {
        match self {
            Exit::Break(label, _) | Exit::Continue(label, _) => Some(*label),
            Exit::Return(_) | Exit::Unreachable => None,
        }
    }

    pub fn breaks_to(&self, label: Label) -> bool {
        matches!(self, Exit::Break(target, _) if *target == label)
    }
}

#[derive(Clone, Debug, Default)]
pub struct RegionData {
    pub stmts: Vec<Stmt>,
    pub exit: Exit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inline {
    /// The optimiser chooses.
    Auto,
    Always,
    Never,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub params: Vec<Value>,
    pub results: Vec<Type>,
    pub inline: Inline,
    /// For each parameter, which of the threads that make a call together agree on it. It is empty
    /// until the optimiser has looked at all the calls.
    pub uniform_params: Vec<Uniformity>,
    pub body: Region,
    pub values: Arena<Value, ValueData>,
    pub insts: Arena<InstId, Inst>,
    pub constructs: Arena<Label, Construct>,
    pub regions: Arena<Region, RegionData>,
    constants: Map<Literal, Value>,
}

/// The bits of a constant, or none for an undefined value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Literal(Type, Option<u64>);

impl Hash for Literal {
    /// Few constants differ only in their types.
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.1.unwrap_or(u64::MAX / 3));
    }
}

impl Function {
    /// A function whose body is empty and unreachable.
    pub fn new(name: impl Into<String>, params: &[Type], results: &[Type]) -> Self {
        let mut regions = Arena::default();
        let mut values = Arena::default();
        let params = (0..).beside(params).map(|(i, &ty)| {
            values.push(ValueData {
                ty,
                def: Def::Param(i),
            })
        });
        Self {
            name: name.into(),
            params: params.collect_vec(),
            results: results.to_vec(),
            inline: Inline::Auto,
            uniform_params: Vec::new(),
            body: regions.push(RegionData::default()),
            values,
            insts: Arena::default(),
            constructs: Arena::default(),
            regions,
            constants: Map::default(),
        }
    }

    /// A function with this one's name and signature, an empty body, and room for one like this one's.
    pub fn blank(&self) -> Self {
        let params: Vec<Type> = self.params.iter().map_vec(|&param| self.ty(param));
        let mut blank = Self {
            inline: self.inline,
            uniform_params: self.uniform_params.clone(),
            ..Self::new(self.name.clone(), &params, &self.results)
        };
        blank.values.reserve(self.values.len());
        blank.insts.reserve(self.insts.len());
        blank.constructs.reserve(self.constructs.len());
        blank.regions.reserve(self.regions.len());
        blank.constants.reserve(self.constants.len());
        blank
    }

    #[inline(always)]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    #[inline(always)]
    pub fn as_const(&self, value: Value) -> Option<u64> {
        match self.values[value].def {
            Def::Const(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn is_undef(&self, value: Value) -> bool {
        matches!(self.values[value].def, Def::Undef)
    }

    /// Whether the value is a constant or undefined, and so visible everywhere.
    pub fn is_literal(&self, value: Value) -> bool {
        matches!(self.values[value].def, Def::Const(_) | Def::Undef)
    }

    /// The instruction that defines the value, if one does.
    #[inline(always)]
    pub fn def(&self, value: Value) -> Option<&Inst> {
        match self.values[value].def {
            Def::Inst(inst) => Some(&self.insts[inst]),
            _ => None,
        }
    }

    pub fn inst_of(&self, value: Value) -> Option<InstId> {
        match self.values[value].def {
            Def::Inst(inst) => Some(inst),
            _ => None,
        }
    }

    /// The operands of the value's definition, if that is an `op`.
    #[inline(always)]
    pub fn args_of(&self, value: Value, op: Op) -> Option<&[Value]> {
        match self.def(value) {
            Some(inst) if inst.op as u8 == op as u8 => Some(&inst.args),
            _ => None,
        }
    }

    /// The operands of the `op` that gives a value, if the second is a constant.
    #[inline]
    pub fn with_const(&self, value: Value, op: Op) -> Option<(Value, u64)> {
        let args = self.args_of(value, op)?;
        Some((args[0], self.as_const(args[1])?))
    }

    /// The other operand of a product or a left shift by a constant, and what it is multiplied by.
    pub fn with_factor(&self, value: Value) -> Option<(Value, u64)> {
        match self.with_const(value, Op::Shl) {
            Some((x, by)) => Some((x, 1 << (by % u64::from(self.ty(value).bits())))),
            None => self.with_const(value, Op::Mul),
        }
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.literal(ty, Some(bits & ty.mask()))
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.literal(ty, None)
    }

    fn literal(&mut self, ty: Type, bits: Option<u64>) -> Value {
        let def = bits.map_or(Def::Undef, Def::Const);
        *self
            .constants
            .entry(Literal(ty, bits))
            .or_insert_with(|| self.values.push(ValueData { ty, def }))
    }

    /// Makes an instruction and its results, without placing it in a region.
    #[inline]
    pub fn add_inst(
        &mut self,
        op: Op,
        imm: Imm,
        args: impl Into<Few<Value>>,
        types: &[Type],
        loc: Loc,
    ) -> InstId {
        let results = Values {
            first: self.values.len() as u32,
            count: types.len() as u32,
        };
        let inst = self.insts.push(Inst {
            op,
            imm,
            args: args.into(),
            results,
            loc,
        });
        for &ty in types {
            self.values.push(ValueData {
                ty,
                def: Def::Inst(inst),
            });
        }
        inst
    }

    /// Gives a construct one more result. Its breaks need one more argument.
    pub fn add_result(&mut self, label: Label, ty: Type) -> Value {
        let results = &mut self.constructs[label].results;
        let value = self.values.push(ValueData {
            ty,
            def: Def::Result(label, results.len() as u32),
        });
        results.push(value);
        value
    }

    /// Gives a loop one more parameter. Its continues need one more argument.
    pub fn add_loop_param(&mut self, label: Label, init: Value) -> Value {
        let ty = self.ty(init);
        let Kind::Loop { params, inits, .. } = &mut self.constructs[label].kind else {
            unreachable!("only loops have parameters")
        };
        let value = self.values.push(ValueData {
            ty,
            def: Def::LoopParam(label, params.len() as u32),
        });
        params.push(value);
        inits.push(init);
        value
    }

    /// The region and all those nested in it, each before its children, in program order.
    pub fn regions_under(&self, root: Region) -> Vec<Region> {
        let mut order = Vec::with_capacity(if root == self.body {
            self.regions.len()
        } else {
            0
        });
        self.walk_regions(root, &mut |region| order.push(region));
        order
    }

    fn walk_regions(&self, region: Region, visit: &mut dyn FnMut(Region)) {
        visit(region);
        for &stmt in &self.regions[region].stmts {
            if let Stmt::Construct(label) = stmt {
                for inner in self.constructs[label].regions() {
                    self.walk_regions(inner, visit);
                }
            }
        }
    }

    /// How many of the region's exit and those nested in it are `wanted`.
    pub fn count_exits(&self, root: Region, wanted: &dyn Fn(&Exit) -> bool) -> u32 {
        let mut count = 0;
        self.walk_regions(root, &mut |region| {
            count += u32::from(wanted(&self.regions[region].exit))
        });
        count
    }

    /// Visits every statement under the region in program order, a construct before its contents.
    pub fn walk(&self, region: Region, visit: &mut dyn FnMut(Stmt)) {
        for &stmt in &self.regions[region].stmts {
            visit(stmt);
            if let Stmt::Construct(label) = stmt {
                for inner in self.constructs[label].regions() {
                    self.walk(inner, visit);
                }
            }
        }
    }

    /// Visits every instruction under the region in program order.
    pub fn walk_insts<'f>(&'f self, region: Region, mut visit: impl FnMut(&'f Inst)) {
        self.walk(region, &mut |stmt| {
            if let Stmt::Inst(inst) = stmt {
                visit(&self.insts[inst]);
            }
        });
    }

    /// The functions that it calls, once for each call.
    pub fn callees(&self) -> Vec<Func> {
        let mut callees = Vec::new();
        self.walk_insts(self.body, |inst| {
            if let Imm::Callee(callee) = inst.imm {
                callees.push(callee);
            }
        });
        callees
    }

    /// The values that a statement reads itself, leaving out those read in its regions.
    #[inline(always)]
    pub fn args(&self, stmt: Stmt) -> &[Value] {
        match stmt {
            Stmt::Inst(inst) => &self.insts[inst].args,
            Stmt::Construct(label) => self.constructs[label].args(),
        }
    }

    pub fn args_mut(&mut self, stmt: Stmt) -> &mut [Value] {
        match stmt {
            Stmt::Inst(inst) => &mut self.insts[inst].args,
            Stmt::Construct(label) => self.constructs[label].args_mut(),
        }
    }

    /// How often each value is read.
    pub fn use_counts(&self) -> Table<Value, u32> {
        let mut counts = Table::filled(self.values.len(), 0);
        for &region in &self.regions_under(self.body) {
            let region = &self.regions[region];
            for &stmt in &region.stmts {
                for &arg in self.args(stmt) {
                    counts[arg] += 1;
                }
            }
            for &arg in region.exit.args() {
                counts[arg] += 1;
            }
        }
        counts
    }
}
