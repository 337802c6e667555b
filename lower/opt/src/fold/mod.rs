//! A builder that simplifies what it is given: constant folding, algebra, value numbering, and
//! range analysis under the conditions that hold at the point being written.
//!
//! Rules look only at operands, which are already simplified, and write their replacements through
//! the same builder, so one walk over a function reaches most of a fixed point.

mod address;
mod algebra;
mod below;
mod buffer;
mod bytewise;
mod casts;
mod chosen;
mod compare;
mod control;
mod divide;
mod facts;
mod halves;
mod identities;
mod joint;
mod logic;
mod narrow;
mod numbering;
mod orders;
mod periodic;
mod short;
mod signed;
mod threads;

use isowave_ir::lean::*;
use isowave_ir::{
    Exit, Flags, Function, Imm, InstId, Label, Loc, Mem, Module, Op, PieceKind, Site, Space, Stmt,
    Table, Type, Value, Width, eval,
};

use crate::promote::Offsets;
use crate::range::Range;
pub use address::MAX_OFFSET;
pub use compare::opposite;
use control::Arrivals;
pub use control::{MAX_SPECULATED, may_speculate};
use facts::Facts;
pub use facts::{Ranges, is_at_most};
pub use joint::Condition;
use numbering::{Key, Numbering};

/// How far along the optimiser is. Each phase also has the rules of those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// For the uniformity check: only the rules for pointers, which let locals be promoted.
    Literal,
    /// Only what back ends require.
    Plain,
    /// Rules that keep control flow and index arithmetic easy to analyse.
    Early,
    /// Small branches become selects.
    Middle,
    /// Rules that choose cheap instructions, and hide what they compute from the loop passes.
    Late,
    /// Rules that need halves to have been packed into words.
    Last,
}

/// What is known of loop parameters and of results only once all jumps to them are written. One walk
/// learns it for the next to use.
#[derive(Clone, Default)]
pub struct Hints {
    ranges: Table<Value, Range>,
    /// The parameter that another of its loop never exceeds, or itself if it never rises.
    pub ceilings: Map<Value, Value>,
    /// The parameters that never fall.
    pub rising: Set<Value>,
    /// The parameters and results that are given only 0, 1 and conditions as numbers.
    pub flags: Set<Value>,
    /// For checks that stay: the first value of a falling parameter, and whether the index is below that
    /// or only at most that.
    pub tops: Map<InstId, (Value, bool)>,
    /// The checks that the kernel's second binary does without. The session carries these along.
    pub proved: Set<Site>,
}

impl Hints {
    pub fn range(&self, value: Value) -> Range {
        self.ranges.get(value).copied().unwrap_or(Range::ANY)
    }

    pub fn set_range(&mut self, value: Value, range: Range) {
        self.ranges.grow(value.0 as usize + 1, Range::ANY);
        self.ranges[value] = range;
    }
}

pub struct Folder<'m> {
    module: &'m Module,
    wave_size: u32,
    pub phase: Phase,
    pub func: Function,
    pub loc: Loc,
    /// Control flow was simplified, so another walk may find more.
    pub reshaped: bool,
    /// What each `ptr_add` to a private pointer may add.
    pub offsets: Offsets,
    pub hints: Hints,
    /// The first values of the open loops' parameters that never rise.
    pub tops: Vec<Value>,
    /// The statements of all open regions, and the exit of the innermost once it has one.
    stmts: Vec<Stmt>,
    exit: Option<Exit>,
    arrivals: Table<Label, Arrivals>,
    facts: Facts,
    numbering: Numbering,
    /// Changes whenever writable memory may have.
    epoch: u32,
    /// For each loop that is open, the first value made inside it.
    loops: Vec<Value>,
    /// Pointers into short slices, and their forms with 32-bit indices.
    shortened: Map<Value, Value>,
    /// Rules call one another; this bounds how deep.
    depth: u32,
}

const MAX_RULE_DEPTH: u32 = 24;

impl<'m> Folder<'m> {
    pub fn new(module: &'m Module, wave_size: u32, phase: Phase) -> Self {
        let (source, mut arrivals) = (module.entry(), Table::default());
        arrivals.reserve(source.constructs.len());
        Self {
            module,
            wave_size,
            phase,
            func: source.blank(),
            loc: Loc::KERNEL,
            reshaped: false,
            offsets: Offsets::default(),
            hints: Hints::default(),
            tops: Vec::new(),
            stmts: Vec::with_capacity(source.insts.len()),
            exit: None,
            arrivals,
            facts: Facts::with_room_for(source.values.len()),
            numbering: Numbering::with_room_for(source.values.len()),
            epoch: 1,
            loops: Vec::new(),
            shortened: Map::default(),
            depth: 0,
        }
    }

    #[inline(always)]
    pub fn ty(&self, value: Value) -> Type {
        self.func.ty(value)
    }

    #[inline(always)]
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.func.constant(ty, bits)
    }

    fn is_plain(&self) -> bool {
        matches!(self.phase, Phase::Literal | Phase::Plain)
    }

    pub fn is_late(&self) -> bool {
        matches!(self.phase, Phase::Late | Phase::Last)
    }

    /// A pure operation whose result type follows from its operands.
    pub fn op(&mut self, op: Op, args: &[Value]) -> Value {
        let ty = op
            .result_type(|i| self.ty(args[i]))
            .expect("the operands settle the type");
        self.pure(op, &Imm::None, args, ty)
    }

    /// A binary operation whose second operand is a constant.
    pub fn op_with(&mut self, op: Op, value: Value, bits: u64) -> Value {
        let ty = match op {
            Op::Shl | Op::ShrU | Op::ShrS => Type::I32,
            Op::PtrAdd if self.ty(value).bits() == 32 => Type::I32,
            Op::PtrAdd => Type::I64,
            _ => self.ty(value),
        };
        let constant = self.constant(ty, bits);
        self.op(op, &[value, constant])
    }

    pub fn pure(&mut self, op: Op, imm: &Imm, args: &[Value], ty: Type) -> Value {
        let required = match self.phase {
            Phase::Literal => self.constant_address(op, args, ty),
            _ if args.is_empty() => self.thread_query(op, *imm),
            _ if matches!(op, Op::Extent) => self.extent(args[0], args[1]),
            _ => None,
        };
        if let Some(value) = required {
            return value;
        }
        let (mut operands, mut bits, mut constants) = ([Value(0); 3], [0; 3], 0);
        let mut rest = args;
        while let [before @ .., arg] = rest {
            let at = before.len();
            (operands[at], rest) = (*arg, before);
            if let Some(constant) = self.known(*arg) {
                (bits[at], constants) = (constant, constants + 1);
            }
        }
        if constants > 0
            && constants == args.len()
            && !self.is_plain()
            && let Some(result) = eval(op, self.ty(args[0]), ty, &bits)
        {
            return self.constant(ty, result);
        }
        let args = &mut operands[..args.len()];
        // Back ends count on an offset that is as wide as its pointer.
        if let (Op::PtrAdd, Type::Ptr(Space::Shared | Space::Private)) = (op, ty)
            && matches!(self.ty(args[1]), Type::I64)
            && !matches!(self.phase, Phase::Literal)
        {
            args[1] = self.op(Op::Trunc, &args[1..]);
        }
        if self.is_plain() {
            return self.place_one(op, imm, args, ty);
        }
        if constants > 0 {
            for arg in args.iter_mut() {
                *arg = self.refined(*arg);
            }
        }
        if op.is(Flags::COMMUTES) && self.rank(args[0]) > self.rank(args[1]) {
            args.swap(0, 1);
        }
        let key = Key::new(op, imm, args, ty, 0);
        if let Some(value) = self.numbering.find(&self.func, &key) {
            return self
                .decided(op, args)
                .unwrap_or_else(|| self.refined(value));
        }
        let range = self.range_after(op, imm, args, ty);
        if let Some(bits) = range.constant() {
            return self.constant(ty, bits);
        }
        if self.depth < MAX_RULE_DEPTH {
            self.depth += 1;
            let mut simpler = self.simplify(op, args, ty, range);
            if simpler.is_none() && self.is_late() {
                simpler = self.by_identity(op, args);
            }
            self.depth -= 1;
            if let Some(value) = simpler {
                self.restrict(value, range);
                return value;
            }
        }
        let value = self.place_one(op, imm, args, ty);
        if matches!((op, ty), (Op::PtrAdd, Type::Ptr(Space::Private))) {
            let added = self.range(args[1]);
            self.offsets
                .insert(value, (added, self.factor_of(args[1], added)));
        }
        if ty.is_int() {
            self.facts.define(value, range);
        }
        self.numbering.insert(&key, value);
        value
    }

    /// `a - b` of unsigned integers, or 0 if that is less.
    pub fn saturating_sub(&mut self, a: Value, b: Value) -> Value {
        let larger = self.op(Op::MaxU, &[a, b]);
        self.op(Op::Sub, &[larger, b])
    }

    /// The same integer, from its last `depth` definitions as the facts here simplify them.
    pub fn afresh(&mut self, value: Value, depth: u32) -> Value {
        let ty = self.ty(value);
        match self.func.def(value) {
            Some(inst) if depth > 0 && inst.op.is_pure() && (ty.is_int() || ty == Type::Bool) => {
                let (op, imm, args) = (inst.op, inst.imm, inst.args.clone());
                let args = Few::mapping(&args, |arg| self.afresh(arg, depth - 1));
                self.pure(op, &imm, &args, ty)
            }
            _ => value,
        }
    }

    /// The result of a pure operation that has been written, and is in scope.
    fn at_hand(&self, op: Op, args: &[Value], ty: Type) -> Option<Value> {
        (self.numbering).find(&self.func, &Key::new(op, &Imm::None, args, ty, 0))
    }

    /// Orders the operands of commutative operations, constants last.
    fn rank(&self, value: Value) -> u32 {
        if self.func.is_literal(value) {
            u32::MAX
        } else {
            value.0
        }
    }

    fn simplify(&mut self, op: Op, args: &[Value], ty: Type, range: Range) -> Option<Value> {
        let from = self.ty(*args.first()?);
        if let &[x, y] = args
            && op.is(Flags::COMMUTES)
            && let Some(&[cond, a, b]) = self.func.args_of(x, Op::Select)
            && self.func.args_of(y, Op::Select) == Some(&[cond, b, a])
        {
            return Some(self.op(op, &[a, b]));
        }
        match (from, ty) {
            (Type::Bool, _) => self.logic(op, args, ty),
            (Type::Ptr(_), _) => self.pointer(op, args),
            (Type::F32 | Type::F64, _) => self.float(op, args, ty),
            (_, Type::Bool) => self.compare(op, args[0], args[1]),
            _ => match *args {
                [a] => self.conversion(op, a, ty),
                [a, b] => self
                    .arithmetic(op, a, b)
                    .or_else(|| self.narrowed(op, a, b, range)),
                _ => None,
            },
        }
    }

    #[inline]
    fn range_after(&self, op: Op, imm: &Imm, args: &[Value], ty: Type) -> Range {
        match ty.is_int() && !matches!(op, Op::Address) {
            true => self.integer_range(op, imm, args, ty),
            false => Range::of(ty),
        }
    }

    fn integer_range(&self, op: Op, imm: &Imm, args: &[Value], ty: Type) -> Range {
        match (args, imm) {
            (_, Imm::Callee(_) | Imm::Text(_) | Imm::Matrix(_)) => Range::of(ty),
            (_, Imm::Mem(mem)) if op == Op::Param && self.is_length(*mem) => {
                Range::between(0, (1 << 56) - 1)
            }
            (_, Imm::Mem(mem)) => Range::of_load(mem.width, ty),
            ([], _) => self.thread_range(op, *imm),
            (&[_, a, b], _) if op == Op::Select => self.range(a).join(self.range(b)),
            (&[a, b], _) if self.module.kernel.block.is_none() && self.counts_threads(op, a, b) => {
                let most = u64::from(u32::MAX) - u64::from(op == Op::Add);
                Range::after(op, ty, self.range(a), self.range(b)).meet(Range::between(0, most))
            }
            (&[a, b], _) if op == Op::Sub && self.is_below(b, a, false) => {
                let least = self.is_below(b, a, true).into();
                let (a, b) = (self.range(a), self.range(b));
                Range::after(op, ty, a, b).meet(Range::between(least, a.max.saturating_sub(b.min)))
            }
            (&[a, b], _) if let Some((_, end)) = self.midpoint(op, a, b) => {
                let below = Range::between(0, self.range(end).max.saturating_sub(1));
                Range::after(op, ty, self.range(a), self.range(b)).meet(below)
            }
            (&[a, b], _) => {
                let range = Range::after(op, ty, self.range(a), self.range(b));
                (self.range_by_signs(op, ty, a, b)).map_or(range, |other| range.meet(other))
            }
            (&[_], _) if op == Op::Ballot => Range::between(0, u64::MAX >> (64 - self.wave_size)),
            (&[a], _) if op == Op::Uniform => self.range(a),
            (&[a], _) if matches!(op, Op::Clz | Op::Ctz | Op::Popcnt) => {
                self.range(a).counted(op, self.ty(a))
            }
            (&[a, ..], _) => Range::after(op, ty, self.range(a), Range::ANY),
        }
    }

    fn is_length(&self, mem: Mem) -> bool {
        let piece = self.module.kernel.piece_at(mem.offset as u32);
        piece.is_some_and(|(_, piece)| piece.kind == PieceKind::Length)
    }

    /// An instruction that is not pure. Gives its results.
    pub fn effect(
        &mut self,
        op: Op,
        mut imm: Imm,
        args: &mut [Value],
        types: &[Type],
    ) -> Few<Value> {
        if !matches!(self.phase, Phase::Plain)
            && !op.is(Flags::DESCRIBED)
            && let (Imm::Mem(mem), Some(pointer)) = (&mut imm, args.first_mut())
        {
            self.fold_address(pointer, mem);
            if self.is_late()
                && self.index_short(pointer, mem).is_none()
                && matches!(op, Op::Load | Op::Store)
            {
                self.learn_from_access(pointer, mem);
            }
        }
        if !matches!(self.phase, Phase::Literal) {
            match op {
                _ if op.is(Flags::DEMAND) => return Few::None,
                Op::BlockUniform => return self.effect(Op::Uniform, imm, args, types),
                _ => {}
            }
        }
        if self.is_plain() {
            return self.place(op, imm, args, types).iter().collect_few();
        }
        if let (true, Imm::Mem(mem)) = (op.is(Flags::DESCRIBED), &mut imm) {
            self.fold_buffer_access(args, mem, types);
        }
        if let (Op::Store, Imm::Mem(mem), [_, data]) = (op, &imm, &mut *args)
            && !matches!(mem.width, Width::Full)
            && self.is_late()
        {
            *data = self.low_part(*data, 8 * mem.width.bytes(Type::I32));
        }
        if let (Op::Load | Op::Store, Imm::Mem(mem)) = (op, imm)
            && let Some(results) = self.through_choice(op, mem, args, types)
        {
            return results;
        }
        match (op, imm, types) {
            (Op::Assert, ..) => self.assert(imm, args),
            (Op::Load, Imm::Mem(mem), &[ty]) => return Few::One([self.load(args[0], mem, ty)]),
            (Op::Store, ..) if args[1..].iter().all(|&data| self.func.is_undef(data)) => {}
            (Op::First | Op::Uniform | Op::Shuffle | Op::ShuffleXor, ..)
                if self.func.is_literal(args[0]) =>
            {
                return Few::One([args[0]]);
            }
            _ => {
                self.epoch += u32::from(op.is(Flags::WRITES.with(Flags::ATOMIC)));
                let results = self.place(op, imm, args, types);
                if let &[ty] = types {
                    self.facts
                        .define(results.get(0), self.range_after(op, &imm, args, ty));
                }
                return results.iter().collect_few();
            }
        }
        Few::None
    }

    fn load(&mut self, pointer: Value, mem: Mem, ty: Type) -> Value {
        if let Some(bits) = self.table_entry(pointer, mem, ty) {
            return self.constant(ty, bits);
        }
        let imm = Imm::Mem(mem);
        let key = Key::new(
            Op::Load,
            &imm,
            std::slice::from_ref(&pointer),
            ty,
            self.epoch_of(mem),
        );
        if let Some(value) = self.numbering.find(&self.func, &key) {
            return value;
        }
        let value = self.place_one(Op::Load, &imm, &[pointer], ty);
        if ty.is_int() {
            let range = self.integer_range(Op::Load, &imm, &[pointer], ty);
            self.facts.define(value, range);
        }
        self.numbering.insert(&key, value);
        value
    }

    fn epoch_of(&self, mem: Mem) -> u32 {
        if mem.invariant { 0 } else { self.epoch }
    }

    fn assert(&mut self, site: Imm, args: &mut [Value]) {
        args[0] = self.refined(args[0]);
        let known = self.func.as_const(args[0]);
        if known != Some(1) {
            self.note_top(args[0]);
            self.place(Op::Assert, site, args, &[]);
            self.assume(args[0], true);
        }
        if known == Some(0) {
            self.jump(Exit::Unreachable);
        }
    }

    /// Of the check that comes next, for a launch to test in its place.
    fn note_top(&mut self, cond: Value) -> Option<()> {
        let (wide, _) = self
            .binary(cond, Op::LtU)
            .filter(|_| !self.tops.is_empty())?;
        let top = self.tops.iter().rev().take(2).find_map(|&top| {
            let index = if self.ty(top) == self.ty(wide) {
                wide
            } else {
                self.unary(wide, Op::ZExt)?
            };
            (self.is_below(index, top, false)).then(|| (top, self.is_below(index, top, true)))
        })?;
        self.hints
            .tops
            .insert(InstId(self.func.insts.len() as u32), top);
        Some(())
    }

    fn place(&mut self, op: Op, imm: Imm, args: &[Value], types: &[Type]) -> isowave_ir::Values {
        let inst = self.func.add_inst(op, imm, args, types, self.loc);
        self.stmts.push(Stmt::Inst(inst));
        self.func.insts[inst].results
    }

    #[inline]
    fn place_one(&mut self, op: Op, imm: &Imm, args: &[Value], ty: Type) -> Value {
        let value = Value(self.func.values.len() as u32);
        let inst = self.func.add_inst(op, *imm, args, &[ty], self.loc);
        self.stmts.push(Stmt::Inst(inst));
        value
    }

    /// The operand of a value that is defined by this unary operation.
    #[inline]
    fn unary(&self, value: Value, op: Op) -> Option<Value> {
        Some(self.func.args_of(value, op)?[0])
    }

    fn binary(&self, value: Value, op: Op) -> Option<(Value, Value)> {
        let args = self.func.args_of(value, op)?;
        Some((args[0], args[1]))
    }

    /// The operands of a value that is defined by this operation with a constant second.
    fn with_const(&self, value: Value, op: Op) -> Option<(Value, u64)> {
        self.func.with_const(value, op)
    }
}
