//! Finds sums of the products of two words' four bytes, which every target has an instruction for.
//!
//! Needs bytes packed into words, and dead code removed.

use isowave_ir::lean::*;
use isowave_ir::{Function, Inst, InstId, Op, Region, Stmt, Table, Type, Value};

use crate::dead::remove_dead;
use crate::edit::append;

/// How many additions deep a sum is taken apart.
const DEPTH: u32 = 5;

/// The operation, and its two words in order.
type Dot = (Op, [Value; 2]);

/// The product of the bytes at one place in two words.
#[derive(Clone, Copy)]
struct Product {
    dot: Dot,
    place: u64,
}

pub fn find_dots(func: &mut Function) {
    let is_product = |inst: &Inst| inst.op == Op::Mul && product(func, inst.result()).is_some();
    if !func.insts.values().any(is_product) {
        return;
    }
    let mut pass = Dots {
        uses: func.use_counts(),
        homes: Table::filled(func.values.len(), None),
        func,
    };
    for &region in &pass.func.regions_under(pass.func.body) {
        let mut stmts = Vec::new();
        for &stmt in &std::mem::take(&mut pass.func.regions[region].stmts) {
            if let Stmt::Inst(id) = stmt {
                pass.sum(id, region, &mut stmts);
            }
            stmts.push(stmt);
        }
        pass.func.regions[region].stmts = stmts;
    }
    remove_dead(func);
}

/// The operation that suits a byte's sign, its word, and how far up in that it is.
fn byte(func: &Function, value: Value) -> Option<(Op, Value, u64)> {
    let (op, low) = match func.def(value)?.op {
        Op::SExt8 => (Op::DotS, func.def(value)?.args[0]),
        _ if let Some((low, 0xff)) = func.with_const(value, Op::And) => (Op::DotU, low),
        _ if let Some((word, 24)) = func.with_const(value, Op::ShrU) => {
            return Some((Op::DotU, word, 24));
        }
        _ if let Some((raised, 24)) = func.with_const(value, Op::ShrS) => {
            return Some(match func.with_const(raised, Op::Shl) {
                Some((word, by @ (8 | 16 | 24))) => (Op::DotS, word, 24 - by),
                _ => (Op::DotS, raised, 24),
            });
        }
        _ => return None,
    };
    Some(
        match func
            .with_const(low, Op::ShrU)
            .or(func.with_const(low, Op::ShrS))
        {
            Some((word, by @ (8 | 16 | 24))) => (op, word, by),
            _ => (op, low, 0),
        },
    )
}

fn product(func: &Function, value: Value) -> Option<Product> {
    let factors = func
        .args_of(value, Op::Mul)
        .filter(|_| func.ty(value) == Type::I32)?;
    let ((op, a, place), (other, b, same)) = (byte(func, factors[0])?, byte(func, factors[1])?);
    let dot = match op {
        _ if op == other => (op, [a.min(b), a.max(b)]),
        Op::DotU => (Op::DotMixed, [a, b]),
        _ => (Op::DotMixed, [b, a]),
    };
    (place == same).then_some(Product { dot, place })
}

struct Dots<'f> {
    func: &'f mut Function,
    uses: Table<Value, u32>,
    /// The region of each sum that has been passed.
    homes: Table<Value, Option<Region>>,
}

impl Dots<'_> {
    /// Whether a sum serves only the one in hand, and stands beside it.
    fn is_part(&self, value: Value, region: Region) -> bool {
        self.homes.get(value) == Some(&Some(region)) && self.uses[value] == 1
    }

    /// Lists a value's terms, and says whether any is a product of bytes.
    fn terms(&self, value: Value, region: Region, depth: u32, all: &mut Vec<Value>) -> bool {
        let before = all.len();
        if let Some(&[a, b]) = self.func.args_of(value, Op::Add)
            && depth > 0
            && self.is_part(value, region)
            && self.terms(a, region, depth - 1, all) | self.terms(b, region, depth - 1, all)
        {
            return true;
        }
        all.truncate(before);
        all.push(value);
        product(self.func, value).is_some()
    }

    /// Rewrites an addition that completes a dot product, or adds something to one.
    fn sum(&mut self, id: InstId, region: Region, stmts: &mut Vec<Stmt>) -> Option<()> {
        let inst = &self.func.insts[id];
        let (Op::Add, &[a, b], loc) = (inst.op, &*inst.args, inst.loc) else {
            return None;
        };
        self.homes[inst.result()] = Some(region);
        let ((op, [x, y]), rest) = (self.added_to(a, b, region))
            .or_else(|| self.added_to(b, a, region))
            .or_else(|| self.completed(a, b, region))?;
        let add = |sum, term| append(self.func, stmts, Op::Add, &[sum, term], Type::I32, loc);
        let rest = rest.each().reduce(add);
        let rest = rest.unwrap_or_else(|| self.func.constant(Type::I32, 0));
        (self.func.insts[id].op, self.func.insts[id].args) = (op, [x, y, rest].into());
        Some(())
    }

    fn added_to(&self, dot: Value, more: Value, region: Region) -> Option<(Dot, Vec<Value>)> {
        let inst = self.func.def(dot).filter(|_| self.is_part(dot, region))?;
        let &[x, y, zero] = &*inst.args else {
            return None;
        };
        // A product may be the start of the next one.
        let is_plain = !self.terms(more, region, DEPTH, &mut Vec::new());
        (is_plain && self.func.as_const(zero) == Some(0)).then(|| ((inst.op, [x, y]), vec![more]))
    }

    /// A dot product that is all among the terms of `a + b`, and the other terms.
    fn completed(&self, a: Value, b: Value, region: Region) -> Option<(Dot, Vec<Value>)> {
        let mut terms = Vec::new();
        self.terms(a, region, DEPTH, &mut terms);
        self.terms(b, region, DEPTH, &mut terms);
        let products = terms.iter().map_vec(|&term| product(self.func, term));
        products.iter().flat().find_map(|&Product { dot, .. }| {
            let find = |place| {
                let is_wanted = |found: Product| found.dot == dot && found.place == place;
                products
                    .iter()
                    .position(|found| found.is_some_and(is_wanted))
            };
            let taken = [find(0)?, find(8)?, find(16)?, find(24)?];
            let rest = (0..terms.len()).such_that(|at| !taken.contains(at));
            Some((dot, rest.map_vec(|at| terms[at])))
        })
    }
}
