//! Writes a function in program order.
//!
//! Whatever is written after a region's exit is dropped, so callers need not track reachability.

use crate::{
    Construct, Exit, Function, Imm, Kind, Label, Loc, Mem, Op, Region, RegionData, Site, Stmt,
    Table, Type, Unroll, Value, Values,
};
use isowave_lean::*;

pub struct Builder {
    pub func: Function,
    /// Given to whatever is written next.
    pub loc: Loc,
    /// The region being written, or `None` in dead code.
    current: Option<Region>,
    /// Each open construct, and the region that it stands in.
    open: Vec<(Label, Option<Region>)>,
    reached: Table<Label, bool>,
}

impl Builder {
    pub fn new(name: impl Into<String>, params: &[Type], results: &[Type]) -> Self {
        let func = Function::new(name, params, results);
        let current = Some(func.body);
        Self {
            func,
            loc: Loc::KERNEL,
            current,
            open: Vec::new(),
            reached: Table::default(),
        }
    }

    /// The function. Its body returns nothing if it has no exit yet.
    pub fn finish(mut self) -> Function {
        assert!(self.open.is_empty(), "a construct is still open");
        self.exit(Exit::Return(Few::None));
        self.func
    }

    /// Whether any thread can get to what is written next.
    #[inline(always)]
    pub fn is_live(&self) -> bool {
        self.current.is_some()
    }

    pub fn region(&self) -> Option<Region> {
        self.current
    }

    #[inline(always)]
    pub fn ty(&self, value: Value) -> Type {
        self.func.ty(value)
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.func.constant(ty, bits)
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.func.undef(ty)
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.constant(Type::Bool, value.into())
    }

    pub fn i32(&mut self, value: u32) -> Value {
        self.constant(Type::I32, value.into())
    }

    pub fn i64(&mut self, value: u64) -> Value {
        self.constant(Type::I64, value)
    }

    pub fn f32(&mut self, value: f32) -> Value {
        self.constant(Type::F32, value.to_bits().into())
    }

    pub fn f64(&mut self, value: f64) -> Value {
        self.constant(Type::F64, value.to_bits())
    }

    /// Any instruction at all.
    pub fn inst(&mut self, op: Op, imm: Imm, args: &[Value], types: &[Type]) -> Values {
        let inst = self.func.add_inst(op, imm, args, types, self.loc);
        self.place(Stmt::Inst(inst));
        self.func.insts[inst].results
    }

    /// An instruction with no immediate and one result, whose type follows from its operands.
    pub fn op(&mut self, op: Op, args: &[Value]) -> Value {
        let ty = op
            .result_type(|i| self.ty(args[i]))
            .expect("the result type must be given");
        self.inst(op, Imm::None, args, &[ty]).get(0)
    }

    pub fn convert(&mut self, op: Op, value: Value, to: Type) -> Value {
        self.inst(op, Imm::None, &[value], &[to]).get(0)
    }

    pub fn load(&mut self, ty: Type, pointer: Value, mem: Mem) -> Value {
        self.inst(Op::Load, Imm::Mem(mem), &[pointer], &[ty]).get(0)
    }

    pub fn store(&mut self, pointer: Value, value: Value, mem: Mem) {
        self.inst(Op::Store, Imm::Mem(mem), &[pointer, value], &[]);
    }

    pub fn assert(&mut self, cond: Value, site: Site) {
        self.inst(Op::Assert, Imm::Site(site), &[cond], &[]);
    }

    /// Panics, recording `values` for the message, and ends the region.
    pub fn panic(&mut self, site: Site, values: &[Value]) {
        let args = [&[self.bool(false)], values].concat();
        self.inst(Op::Assert, Imm::Site(site), &args, &[]);
        self.exit(Exit::Unreachable);
    }

    /// Ends the current region.
    pub fn exit(&mut self, exit: Exit) {
        if let Some(region) = self.current.take() {
            if let Exit::Break(label, _) = exit {
                self.reached[label] = true;
            }
            self.func.regions[region].exit = exit;
        }
    }

    pub fn begin_block(&mut self) -> Label {
        let body = self.new_region();
        self.begin(Kind::Block { body }, body)
    }

    pub fn begin_if(&mut self, cond: Value) -> Label {
        let (then, otherwise) = (self.new_region(), self.new_region());
        self.begin(
            Kind::If {
                cond,
                then,
                otherwise,
            },
            then,
        )
    }

    /// Moves to the other side of the innermost construct, an `if`. Every `if` needs this call.
    pub fn begin_else(&mut self) {
        let (label, outer) = *self.open.last().expect("no construct is open");
        self.exit(Exit::Break(label, Few::None));
        let Kind::If { otherwise, .. } = self.func.constructs[label].kind else {
            unreachable!("`else` outside an `if`")
        };
        self.current = outer.and(Some(otherwise));
    }

    /// Opens a loop, and gives its label and parameters. Its body must `Continue` to go round.
    pub fn begin_loop(&mut self, inits: &[Value], unroll: Unroll) -> (Label, Few<Value>) {
        let body = self.new_region();
        let label = self.begin(
            Kind::Loop {
                params: Few::None,
                inits: Few::None,
                body,
                unroll,
            },
            body,
        );
        (
            label,
            inits
                .iter()
                .map_few(|&init| self.func.add_loop_param(label, init)),
        )
    }

    /// Closes the innermost construct, and gives its results. A region that has no exit yet breaks
    /// to the construct's end with no values, here and in `begin_else`.
    pub fn end(&mut self, results: &[Type]) -> Few<Value> {
        let (label, outer) = self.open.pop().expect("no construct is open");
        self.exit(Exit::Break(label, Few::None));
        self.current = outer.filter(|_| self.reached[label]);
        results
            .iter()
            .map_few(|&ty| self.func.add_result(label, ty))
    }

    /// Takes the exit if `cond` holds, and goes on otherwise.
    pub fn exit_if(&mut self, cond: Value, exit: Exit) {
        self.begin_if(cond);
        self.exit(exit);
        self.begin_else();
        self.end(&[]);
    }

    fn new_region(&mut self) -> Region {
        self.func.regions.push(RegionData::default())
    }

    fn begin(&mut self, kind: Kind, first: Region) -> Label {
        let label = self.func.constructs.push(Construct {
            kind,
            results: Few::None,
            loc: self.loc,
        });
        self.reached.grow(self.func.constructs.len(), false);
        self.place(Stmt::Construct(label));
        self.open.push((label, self.current));
        self.current = self.current.and(Some(first));
        label
    }

    fn place(&mut self, stmt: Stmt) {
        if let Some(region) = self.current {
            self.func.regions[region].stmts.push(stmt);
        }
    }
}
