//! Helpers for passes that change a function in place.

use isowave_ir::lean::*;
use isowave_ir::{
    Construct, Exit, Function, Imm, InstId, Kind, Label, Loc, Op, Region, RegionData, Stmt, Table,
    Type, Value, Width,
};

use crate::shape;

/// Appends an instruction with one result to a list of statements.
pub fn append(
    func: &mut Function,
    stmts: &mut Vec<Stmt>,
    op: Op,
    args: &[Value],
    ty: Type,
    loc: Loc,
) -> Value {
    let inst = func.add_inst(op, Imm::None, args, &[ty], loc);
    stmts.push(Stmt::Inst(inst));
    func.insts[inst].result()
}

/// Appends what makes the low bits of a value into the result of a load of this width.
pub fn extend(
    func: &mut Function,
    stmts: &mut Vec<Stmt>,
    low: Value,
    width: Width,
    loc: Loc,
) -> Value {
    let (op, args) = match width {
        Width::Full => return low,
        Width::U8 => (Op::And, vec![low, func.constant(Type::I32, 0xff)]),
        Width::U16 => (Op::And, vec![low, func.constant(Type::I32, 0xffff)]),
        Width::I8 => (Op::SExt8, vec![low]),
        Width::I16 => (Op::SExt16, vec![low]),
    };
    append(func, stmts, op, &args, Type::I32, loc)
}

/// Makes an `if` that runs these statements and gives these values. Otherwise its results are undefined.
pub fn branch(
    func: &mut Function,
    cond: Value,
    stmts: Vec<Stmt>,
    values: &[Value],
    loc: Loc,
) -> Label {
    let label = Label(func.constructs.len() as u32);
    let nothing = Few::mapping(values, |value| func.undef(func.ty(value)));
    let mut side = |stmts, values| {
        let exit = Exit::Break(label, values);
        func.regions.push(RegionData { stmts, exit })
    };
    let kind = Kind::If {
        cond,
        then: side(stmts, values.into()),
        otherwise: side(Vec::new(), nothing),
    };
    let results = Few::None;
    func.constructs.push(Construct { kind, results, loc });
    for &value in values {
        func.add_result(label, func.ty(value));
    }
    label
}

/// Does `work` on each loop, inner ones first, and puts the statements that it gives before the loop.
pub fn precede_loops(func: &mut Function, work: &mut dyn FnMut(&mut Function, Label) -> Vec<Stmt>) {
    replace_loops(func, &mut |func, label| {
        let mut stmts = work(func, label);
        stmts.push(Stmt::Construct(label));
        stmts
    });
}

/// The same, but the statements take the place of the loop.
pub fn replace_loops(func: &mut Function, work: &mut dyn FnMut(&mut Function, Label) -> Vec<Stmt>) {
    let mut loops = &*shape::loops(func);
    while let [(home, _), ..] = *loops {
        let mut stmts = Vec::new();
        for at in 0..func.regions[home].stmts.len() {
            let stmt = func.regions[home].stmts[at];
            if let [(_, label), ref later @ ..] = *loops
                && stmt == Stmt::Construct(label)
            {
                stmts.append(&mut work(func, label));
                loops = later;
            } else {
                stmts.push(stmt);
            }
        }
        func.regions[home].stmts = stmts;
    }
}

/// Moves an instruction, with all in `from` that it is computed from, to the end of `to`. Says whether it
/// could: each of those must be cheap, or else `may_move`.
pub fn move_up(
    func: &Function,
    inst: InstId,
    from: &mut Vec<Stmt>,
    to: &mut Vec<Stmt>,
    may_move: &dyn Fn(InstId) -> bool,
) -> bool {
    let moved = shape::slice(func, from, &[Stmt::Inst(inst)], Set::default());
    let gives = |stmt: &Stmt, value: &Value| match *stmt {
        Stmt::Construct(label) => func.constructs[label].results.contains(value),
        Stmt::Inst(_) => false,
    };
    let is_free = moved.iter().all(|&id| {
        let part = &func.insts[id];
        (id == inst || part.op.is_cheap() || may_move(id))
            && !(part.args.iter()).any(|arg| from.iter().any(|stmt| gives(stmt, arg)))
    });
    if is_free {
        from.keep(|stmt| !moved.iter().any(|&id| *stmt == Stmt::Inst(id)));
        to.push_all(moved.each().map(Stmt::Inst));
    }
    is_free
}

/// New statements, by the old one that they are to stand beside.
pub type Additions = Map<Stmt, Vec<Stmt>>;

pub fn insert_around(func: &mut Function, mut before: Additions, mut after: Additions) {
    for &region in &func.regions_under(func.body) {
        let mut stmts = Vec::new();
        for &stmt in &func.regions[region].stmts {
            stmts.append(&mut before.remove(&stmt).unwrap_or_default());
            stmts.push(stmt);
            stmts.append(&mut after.remove(&stmt).unwrap_or_default());
        }
        func.regions[region].stmts = stmts;
    }
}

/// Values that others are to stand in for.
#[derive(Default)]
pub struct Replacements(Table<Value, Option<Value>>);

impl Replacements {
    pub fn set(&mut self, old: Value, new: Value) {
        self.0.grow(old.0 as usize + 1, None);
        self.0[old] = Some(new);
    }

    pub fn apply_to(&self, values: &mut [Value]) {
        for value in values {
            while let Some(&Some(new)) = self.0.get(*value) {
                *value = new;
            }
        }
    }

    pub fn apply(&self, func: &mut Function, root: Region) {
        if self.0.is_empty() {
            return;
        }
        for &region in &func.regions_under(root) {
            for at in 0..func.regions[region].stmts.len() {
                self.apply_to(func.args_mut(func.regions[region].stmts[at]));
            }
            self.apply_to(func.regions[region].exit.args_mut());
        }
    }
}
