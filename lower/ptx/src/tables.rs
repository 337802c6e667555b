//! Chooses the tables that go in the constant bank.
//!
//! The bank gives one word to a whole wave for less than a global load, but serves different words one
//! after another. So a table goes there if every load of it has a uniform address. Its pointers are
//! then of another space, so they must lead nowhere else and serve for nothing but loads.

use isowave_ir::lean::*;
use isowave_ir::{
    Divergence, Exit, Function, Imm, Module, Object, ObjectKind, Op, Stmt, Table, Type, Value,
};
use isowave_opt::Layout;

const BANK_BYTES: usize = 64 << 10;

/// Sets of global pointers that flow into one another (a union-find forest).
pub struct Families {
    parents: Table<Value, Value>,
    /// The table that each set's root points into, if it is loaded as the bank needs.
    tables: Table<Value, Option<Object>>,
}

impl Families {
    /// Strikes from `banked` the tables that `func` uses in any other way.
    fn of(func: &Function, banked: &mut Table<Object, bool>) -> Option<Self> {
        let mut starts = Vec::new();
        func.walk_insts(func.body, |inst| match inst.imm {
            Imm::Object(object) if banked[object] => starts.push((inst.result(), object)),
            _ => {}
        });
        if starts.is_empty() {
            return None;
        }
        let mut families = Self {
            parents: Table::filled(func.values.len(), Value(0)),
            tables: Table::filled(func.values.len(), None),
        };
        for (value, _) in func.values.iter() {
            families.parents[value] = value;
        }
        let mut spoilt = Table::filled(func.values.len(), false);
        for &value in &families.connect(func, banked) {
            spoilt[families.root(value)] = true;
        }
        for &(start, object) in &starts {
            let root = families.root(start);
            spoilt[root] |= *families.tables[root].get_or_insert(object) != object;
        }
        for &(start, object) in &starts {
            banked[object] &= !spoilt[families.root(start)];
        }
        Some(families)
    }

    /// Joins the sets, and gives the values that are made or used in a way that the bank rules out.
    fn connect(&mut self, func: &Function, banked: &Table<Object, bool>) -> Vec<Value> {
        let (divergence, mut others) = (Divergence::of(func), func.params.clone());
        let mut join = |receivers: &[Value], args: &[Value]| {
            for (&receiver, &arg) in receivers.iter().beside(args) {
                if func.ty(arg) == Type::GLOBAL && !func.is_literal(arg) {
                    let (from, to) = (self.root(receiver), self.root(arg));
                    self.parents[from] = to;
                }
            }
        };
        for &region in &func.regions_under(func.body) {
            for &stmt in &func.regions[region].stmts {
                let inst = match stmt {
                    Stmt::Inst(inst) => &func.insts[inst],
                    Stmt::Construct(label) => {
                        join(func.constructs[label].params(), func.args(stmt));
                        continue;
                    }
                };
                match (inst.op, inst.imm) {
                    (Op::Addr, Imm::Object(object)) if banked[object] => {}
                    (Op::PtrAdd | Op::Select, _) => join(&[inst.result(); 3], &inst.args),
                    (Op::Load, _) if !divergence.is_divergent(inst.args[0]) => {}
                    _ => {
                        others.push_all(inst.results.iter().followed_by(inst.args.iter().copied()))
                    }
                }
            }
            match &func.regions[region].exit {
                Exit::Break(label, args) => join(&func.constructs[*label].results, args),
                Exit::Continue(label, args) => join(func.constructs[*label].params(), args),
                exit => others.extend(exit.args()),
            }
        }
        others
    }

    fn root(&mut self, mut value: Value) -> Value {
        while self.parents[value] != value {
            self.parents[value] = self.parents[self.parents[value]];
            value = self.parents[value];
        }
        value
    }

    /// The table that a pointer leads into, which may or may not have gone in the bank.
    pub fn table(&mut self, pointer: Value) -> Option<Object> {
        let root = self.root(pointer);
        self.tables[root]
    }
}

/// Which objects are in the bank, and the pointers of each of `functions`.
pub fn choose<'m>(
    module: &Module,
    layout: &Layout,
    functions: impl Iterator<Item = &'m Function>,
) -> (Table<Object, bool>, Vec<Option<Families>>) {
    let mut banked = Table::filled(module.objects.len(), false);
    for (id, object) in module.objects.iter() {
        banked[id] = matches!(object.kind, ObjectKind::Table(_)) && layout.offsets[id].is_some();
    }
    let families = functions.map_vec(|func| Families::of(func, &mut banked));
    let mut free = BANK_BYTES;
    for (id, object) in module.objects.iter() {
        if let (ObjectKind::Table(bytes), true) = (&object.kind, banked[id]) {
            let left = free.checked_sub(bytes.len() + object.align as usize);
            (banked[id], free) = (left.is_some(), left.unwrap_or(free));
        }
    }
    (banked, families)
}
