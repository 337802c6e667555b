//! A form of a short kernel in which each block does the work of several neighbours along x.
//!
//! A thread that loads a word or two and ends has too little in flight to keep a large card's memory
//! busy. Here it runs a copy of itself for each of the blocks, statement by statement, so their loads
//! overlap. Blocks have no order, so that is one of the ways in which the kernel could have run anyway.
//!
//! Where the copies part at one of the kernel's first tests, or the grid ends among them, nothing has
//! been written yet. The thread then starts again, and runs them in turn.

use isowave_ir::lean::*;
use isowave_ir::{
    Builder, Def, Exit, Function, Imm, Inst, Kind, Label, Mem, Module, Op, PieceKind, Region,
    Space, Stmt, Table, Type, Unroll, Value, Width,
};

use crate::shape::guard;

/// A longer kernel is bound by its arithmetic.
const MAX_STATEMENTS: u32 = 96;
/// What a thread loads, or stores, for all its copies.
const BYTES_IN_FLIGHT: u32 = 32;
const MAX_COPIES: u32 = 4;

/// The new module, and how many blocks each of its own stands for. It has one more piece: the number of
/// blocks along x that the launch asked for.
pub fn coarsen(module: &Module) -> Option<(Module, u32)> {
    let old = module.entry();
    let count = copies(old).filter(|_| module.kernel.cluster.is_none())?;
    let mut coarse = module.clone();
    let offset = coarse.kernel.add_piece(PieceKind::Value, 4, 4);
    let mut new = Builder::new(old.name.clone(), &[], &[]);
    let place = Imm::Mem(Mem::new(Width::Full, offset as i32, 4));
    let blocks = new.inst(Op::Param, place, &[], &[Type::I32]).get(0);
    let own = new
        .inst(Op::BlockId, Imm::Axis(0), &[], &[Type::I32])
        .get(0);
    let mut pass = Coarsen {
        old,
        new,
        blocks,
        copies: Vec::new(),
        labels: Map::default(),
    };
    let first = pass.with(Op::Mul, own, count);
    let end = pass.with(Op::Add, first, count);
    pass.together(first, end, count);
    pass.in_turn(first, end);
    *coarse.entry_mut() = pass.new.finish();
    Some((coarse, count))
}

/// How many copies suit the kernel, if it only computes, and loads and stores a little global memory.
fn copies(func: &Function) -> Option<u32> {
    let (mut size, mut loaded, mut stored, mut suits) = (0, 0, 0, true);
    let mut varies = Set::default();
    func.walk(func.body, &mut |stmt| {
        size += 1;
        let inst = match stmt {
            Stmt::Inst(id) => &func.insts[id],
            Stmt::Construct(label) => {
                suits &= !func.constructs[label].is_loop();
                return varies.extend(func.constructs[label].results.iter().copied());
            }
        };
        let is_own = is_x(inst, Op::BlockId) || inst.args.iter().any(|arg| varies.contains(arg));
        varies.extend(inst.results.iter().such_that(|_| is_own));
        let (total, first, count) = match inst.op {
            Op::Load => (&mut loaded, inst.result(), inst.results.len()),
            Op::Store => (&mut stored, inst.args[1], inst.args.len() - 1),
            op => return suits &= op.is_pure(),
        };
        suits &= func.ty(inst.args[0]).space() == Some(Space::Global);
        *total += u32::from(is_own) * func.ty(first).bytes() * count as u32;
    });
    let count = BYTES_IN_FLIGHT.checked_div(loaded.max(stored))?;
    (suits && size <= MAX_STATEMENTS && count > 1 && !scatters(func))
        .then(|| MAX_COPIES.min(1 << count.ilog2()))
}

/// Whether neighbouring threads may store far apart, as in a transposition. More at once makes that slower.
fn scatters(func: &Function) -> bool {
    // How far each value is from that of the next thread along x, where it differs.
    let (mut gaps, mut found) = (Map::<Value, u64>::default(), false);
    func.walk(func.body, &mut |stmt| {
        let inst = match stmt {
            Stmt::Inst(id) => &func.insts[id],
            Stmt::Construct(label) => {
                let results = func.constructs[label].results.iter();
                return gaps.extend(results.map(|&result| (result, u64::MAX)));
            }
        };
        let of = |arg: &Value| gaps.get(arg).copied().unwrap_or(0);
        let most = inst.args.iter().map(of).greatest().unwrap_or(0);
        let gap = match (
            inst.op,
            inst.args.last().and_then(|&arg| func.as_const(arg)),
        ) {
            (Op::Store, _) => return found |= of(&inst.args[0]) > BYTES_IN_FLIGHT.into(),
            _ if most == 0 => is_x(inst, Op::ThreadId).into(),
            (Op::Add | Op::Sub | Op::PtrAdd | Op::ZExt | Op::SExt | Op::Trunc, _) => most,
            (Op::Mul, Some(factor)) => most.saturating_mul(factor),
            (Op::Shl, Some(by)) => most.saturating_mul(1 << (by % 64)),
            _ => u64::MAX,
        };
        gaps.extend(inst.results.iter().map(|result| (result, gap)));
    });
    found
}

fn is_x(inst: &Inst, op: Op) -> bool {
    inst.op == op && inst.imm == Imm::Axis(0)
}

/// One thread of the launch that was asked for.
struct Thread {
    block: Value,
    values: Table<Value, Option<Value>>,
}

struct Coarsen<'f> {
    old: &'f Function,
    new: Builder,
    blocks: Value,
    copies: Vec<Thread>,
    /// The constructs that are being copied. A jump out of any other ends the thread.
    labels: Map<Label, Label>,
}

impl<'f> Coarsen<'f> {
    fn with(&mut self, op: Op, value: Value, constant: u32) -> Value {
        let constant = self.new.i32(constant);
        self.new.op(op, &[value, constant])
    }

    fn add_copy(&mut self, block: Value) {
        let values = Table::filled(self.old.values.len(), None);
        self.copies.push(Thread { block, values });
    }

    /// Ends the thread, unless the copies part.
    fn together(&mut self, first: Value, end: Value, count: u32) {
        let (old, parted) = (self.old, self.new.begin_block());
        let parts = Exit::Break(parted, Few::None);
        let is_cut = self.new.op(Op::LtU, &[self.blocks, end]);
        self.new.exit_if(is_cut, parts.clone());
        for copy in 0..count {
            let block = self.with(Op::Add, first, copy);
            self.add_copy(block);
        }
        let (mut rest, mut is_pure) = (&old.regions[old.body].stmts[..], true);
        while let [stmt, ref later @ ..] = *rest {
            if is_pure && let Some((cond, truth, next)) = self.first_test(stmt, later) {
                let mut all = self.value(0, cond);
                for copy in 1..self.copies.len() {
                    let own = self.value(copy, cond);
                    all = self
                        .new
                        .op(if truth { Op::And } else { Op::Or }, &[all, own]);
                }
                let fails = if truth {
                    self.new.op(Op::Not, &[all])
                } else {
                    all
                };
                self.new.exit_if(fails, parts.clone());
                rest = next;
                continue;
            }
            if let (Stmt::Construct(label), []) = (stmt, later)
                && let Kind::Block { body } = old.constructs[label].kind
            {
                rest = &old.regions[body].stmts;
                continue;
            }
            if self.may_leave(stmt) {
                break;
            }
            is_pure &= matches!(stmt, Stmt::Inst(id) if old.insts[id].op.is_pure());
            for copy in 0..self.copies.len() {
                self.stmt(copy, stmt, parted);
            }
            rest = later;
        }
        for copy in 0..self.copies.len() {
            self.remainder(copy, rest);
        }
        self.new.exit(Exit::Return(Few::None));
        self.new.end(&[]);
        self.copies.clear();
    }

    fn in_turn(&mut self, first: Value, end: Value) {
        let end = self.new.op(Op::MinU, &[end, self.blocks]);
        let (label, block) = self.new.begin_loop(&[first], Unroll::By(1));
        self.add_copy(block[0]);
        self.remainder(0, &self.old.regions[self.old.body].stmts);
        let next = self.with(Op::Add, block[0], 1);
        let is_last = self.new.op(Op::LeU, &[end, next]);
        self.new.exit_if(is_last, Exit::Break(label, Few::None));
        self.new.exit(Exit::Continue(label, Few::One([next])));
        self.new.end(&[]);
    }

    /// A test on one side of which the thread just ends: its condition, what that is on the other side,
    /// and all that then remains to do.
    fn first_test(&self, stmt: Stmt, later: &'f [Stmt]) -> Option<(Value, bool, &'f [Stmt])> {
        let regions = &self.old.regions;
        if let Some((cond, body)) = guard(self.old, stmt)
            && regions[body].stmts.is_empty()
        {
            return Some((cond, false, later));
        }
        let Stmt::Construct(label) = stmt else {
            return None;
        };
        let Kind::If {
            cond,
            then,
            otherwise,
        } = self.old.constructs[label].kind
        else {
            return None;
        };
        match (
            &regions[then].stmts[..],
            &regions[otherwise].stmts[..],
            later,
        ) {
            (work, [], []) => Some((cond, true, work)),
            ([], work, []) => Some((cond, false, work)),
            _ => None,
        }
    }

    /// Whether the thread may end within the statement.
    fn may_leave(&self, stmt: Stmt) -> bool {
        let Stmt::Construct(label) = stmt else {
            return false;
        };
        let (old, mut inner) = (self.old, vec![label]);
        for region in old.constructs[label].regions() {
            old.walk(region, &mut |stmt| {
                if let Stmt::Construct(label) = stmt {
                    inner.push(label);
                }
            });
        }
        let leaves = |exit: &Exit| exit.target().is_none_or(|to| !inner.contains(&to));
        (old.constructs[label].regions()).any(|region| old.count_exits(region, &leaves) > 0)
    }

    /// The last statements of one copy.
    fn remainder(&mut self, copy: usize, stmts: &[Stmt]) {
        let end = self.new.begin_block();
        for &stmt in stmts {
            self.stmt(copy, stmt, end);
        }
        self.new.end(&[]);
    }

    fn value(&mut self, copy: usize, value: Value) -> Value {
        let data = self.old.values[value];
        match data.def {
            Def::Const(bits) => self.new.constant(data.ty, bits),
            Def::Undef => self.new.undef(data.ty),
            _ => self.copies[copy].values[value].expect("it is defined before its use"),
        }
    }

    fn values(&mut self, copy: usize, values: &[Value]) -> Few<Value> {
        values.iter().map_few(|&value| self.value(copy, value))
    }

    /// A thread that ends goes to `end`.
    fn stmt(&mut self, copy: usize, stmt: Stmt, end: Label) {
        let old = self.old;
        let (olds, news) = match stmt {
            Stmt::Inst(id) => {
                let inst = &old.insts[id];
                (inst.results.iter().collect_few(), self.inst(copy, inst))
            }
            Stmt::Construct(label) => {
                let construct = &old.constructs[label];
                self.new.loc = construct.loc;
                let opened = match construct.kind {
                    Kind::If { cond, .. } => {
                        let cond = self.value(copy, cond);
                        self.new.begin_if(cond)
                    }
                    _ => self.new.begin_block(),
                };
                self.labels.insert(label, opened);
                for (side, region) in construct.regions().enumerate() {
                    if side == 1 {
                        self.new.begin_else();
                    }
                    self.region(copy, region, end);
                }
                self.labels.remove(&label);
                let types = construct.results.iter().map(|&result| old.ty(result));
                (
                    construct.results.clone(),
                    self.new.end(&types.collect_few()),
                )
            }
        };
        for (&old, &new) in olds.iter().beside(&news) {
            self.copies[copy].values[old] = Some(new);
        }
    }

    fn region(&mut self, copy: usize, region: Region, end: Label) {
        let region = &self.old.regions[region];
        for &stmt in &region.stmts {
            self.stmt(copy, stmt, end);
        }
        let exit = match region.exit.target().and_then(|to| self.labels.get(&to)) {
            Some(&to) => Exit::Break(to, self.values(copy, region.exit.args())),
            None => Exit::Break(end, Few::None),
        };
        self.new.exit(exit);
    }

    /// What the copies have in common is left for `ptxas` to share.
    fn inst(&mut self, copy: usize, inst: &Inst) -> Few<Value> {
        if is_x(inst, Op::BlockId) {
            return Few::One([self.copies[copy].block]);
        } else if is_x(inst, Op::GridDim) {
            return Few::One([self.blocks]);
        }
        let args = self.values(copy, &inst.args);
        let types = inst.results.iter().map(|result| self.old.ty(result));
        self.new.loc = inst.loc;
        let results = self
            .new
            .inst(inst.op, inst.imm, &args, &types.collect_few());
        results.iter().collect_few()
    }
}
