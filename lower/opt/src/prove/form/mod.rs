//! Integers as sums of multiples of atoms, modulo their width. That is exact, since wrapping
//! arithmetic is a ring, and it shows a tested sum inside an index however the two were grouped.

mod parts;

use isowave_ir::lean::*;
use isowave_ir::{Function, Imm, Inst, Label, Module, Op, Table, Type, Value};

use crate::range::Range;
use parts::Division;

/// A longer sum is an atom.
const MAX_TERMS: usize = 8;
pub const MAX_DEPTH: u32 = 16;
/// So is a product that has more products than this in it, counting each as often as it occurs.
const MAX_PRODUCTS: u32 = 32;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Atom {
    /// As an unsigned number.
    Value(Value),
    /// How many rounds a loop has finished.
    Rounds(Label),
    /// A place in [`Forms::products`].
    Product(usize),
    /// The remainder that goes with this quotient, the lesser that goes with this greater, or the reverse.
    Counterpart(Value),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Form {
    pub bits: u8,
    pub constant: u64,
    /// In order, and none times zero.
    pub terms: Vec<(Atom, u64)>,
}

impl Form {
    pub fn number(bits: u8, constant: u64) -> Self {
        Self {
            bits,
            constant: constant & u64::MAX >> (64 - bits),
            terms: Vec::new(),
        }
    }

    pub fn atom(bits: u8, atom: Atom) -> Self {
        Self {
            terms: vec![(atom, 1)],
            ..Self::number(bits, 0)
        }
    }

    pub fn signed(&self, bits: u64) -> i64 {
        (bits << (64 - self.bits)) as i64 >> (64 - self.bits)
    }

    pub fn signed_constant(&self) -> i64 {
        self.signed(self.constant)
    }

    pub fn without_constant(&self) -> Form {
        self.offset(self.constant.wrapping_neg())
    }

    pub fn offset(&self, by: u64) -> Form {
        Form {
            terms: self.terms.clone(),
            ..Form::number(self.bits, self.constant.wrapping_add(by))
        }
    }

    /// Adds the sign bit, which turns signed order into unsigned.
    pub fn biased(&self) -> Form {
        self.offset(1 << (self.bits - 1))
    }

    pub fn factor(&self, atom: Atom) -> u64 {
        let term = self.terms.iter().find(|term| term.0 == atom);
        term.map_or(0, |term| term.1)
    }

    /// `self + factor * other`, in the width of `self`, which must be no greater.
    pub fn plus(&self, other: &Form, factor: u64) -> Form {
        let mut sum = self.offset(other.constant.wrapping_mul(factor));
        let mask = u64::MAX >> (64 - self.bits);
        for &(atom, times) in &other.terms {
            let times = times.wrapping_mul(factor).wrapping_add(self.factor(atom)) & mask;
            match sum.terms.binary_search_by_key(&atom, |term| term.0) {
                Ok(at) if times == 0 => _ = sum.terms.remove(at),
                Ok(at) => sum.terms[at].1 = times,
                Err(_) if times == 0 => {}
                Err(at) => sum.terms.insert(at, (atom, times)),
            }
        }
        sum
    }

    pub fn times(&self, factor: u64) -> Form {
        Form::number(self.bits, 0).plus(self, factor)
    }

    /// The terms that it takes away, as a sum of their own.
    pub fn subtracted(&self) -> Form {
        let mut all = self.without_constant().times(u64::MAX);
        all.terms.keep(|term| self.signed(term.1) > 0);
        all
    }

    /// All its bits flipped, which reverses its order.
    pub fn complement(&self) -> Form {
        Form::number(self.bits, u64::MAX).plus(self, u64::MAX)
    }
}

pub struct Forms<'m> {
    func: &'m Function,
    block: Option<[u32; 3]>,
    known: Table<Value, Option<Form>>,
    /// The values that are the same in all threads and rounds, as far as the walk has come.
    fixed: Table<Value, bool>,
    pub products: Vec<[Form; 2]>,
    sizes: Vec<u32>,
    places: Map<[Form; 2], usize>,
    /// Those that the walk has passed.
    divisions: Map<Division, Value>,
}

impl<'m> Forms<'m> {
    pub fn new(module: &'m Module) -> Self {
        let func = module.entry();
        Self {
            func,
            block: module.kernel.block,
            known: Table::filled(func.values.len(), None),
            fixed: Table::filled(func.values.len(), false),
            products: Vec::new(),
            sizes: Vec::new(),
            places: Default::default(),
            divisions: Default::default(),
        }
    }

    pub fn define(&mut self, inst: &Inst) {
        let is_fixed = |&arg: &Value| self.fixed[arg] || self.func.is_literal(arg);
        if matches!(inst.op, Op::Param | Op::GridDim | Op::BlockDim)
            || !inst.args.is_empty() && inst.args.iter().all(is_fixed) && inst.op.is_pure()
        {
            self.fixed[inst.result()] = true;
        } else if matches!(
            inst.op,
            Op::DivU | Op::RemU | Op::DivS | Op::RemS | Op::ShrU | Op::And
        ) && let Some(division) = self.division(inst.result())
        {
            self.divisions.insert(division, inst.result());
        }
    }

    /// In 64 bits if `other` has so many, and else in its own width.
    pub fn as_wide_as(&mut self, other: &Form, value: Value) -> Form {
        match other.bits {
            64 => self.whole(value),
            _ => self.of(value),
        }
    }

    /// As a 64-bit sum.
    pub fn whole(&mut self, value: Value) -> Form {
        match self.func.ty(value) {
            Type::I32 => self.extended(value, MAX_DEPTH),
            _ => self.of(value),
        }
    }

    pub fn varies(&self, atom: Atom) -> bool {
        match atom {
            Atom::Value(value) | Atom::Counterpart(value) => !self.fixed[value],
            Atom::Rounds(_) => true,
            Atom::Product(at) => !self.products[at].iter().all(|form| self.is_fixed(form)),
        }
    }

    pub fn is_fixed(&self, form: &Form) -> bool {
        !form.terms.iter().any(|term| self.varies(term.0))
    }

    /// Whether all that varies in a sum is indices of threads and blocks.
    pub fn is_of_indices(&self, form: &Form) -> bool {
        form.terms.iter().all(|&(atom, _)| match atom {
            Atom::Product(at) => self.products[at]
                .iter()
                .all(|factor| self.is_of_indices(factor)),
            Atom::Value(value) if let Some(inst) = self.func.def(value) => {
                self.fixed[value] || matches!(inst.op, Op::ThreadId | Op::BlockId | Op::LaneId)
            }
            _ => false,
        })
    }

    pub fn varying_terms(&self, form: &Form) -> usize {
        form.terms
            .iter()
            .such_that(|term| self.varies(term.0))
            .count()
    }

    pub fn set(&mut self, value: Value, form: Form) {
        self.known[value] = Some(form);
    }

    pub fn of(&mut self, value: Value) -> Form {
        self.within(value, MAX_DEPTH)
    }

    fn within(&mut self, value: Value, depth: u32) -> Form {
        let (func, bits) = (self.func, self.func.ty(value).bits() as u8);
        if let Some(constant) = func.as_const(value) {
            return Form::number(bits, constant);
        }
        if let Some(known) = &self.known[value] {
            return known.clone();
        }
        let inst = func.def(value).filter(|_| depth > 0);
        let form = inst.and_then(|inst| self.result_of(inst, depth - 1));
        let form = form.filter(|form| form.terms.len() <= MAX_TERMS);
        let form = form.unwrap_or_else(|| Form::atom(bits, Atom::Value(value)));
        self.known[value].insert(form).clone()
    }

    fn result_of(&mut self, inst: &Inst, depth: u32) -> Option<Form> {
        let func = self.func;
        let mut arg = |at: usize| self.within(inst.args[at], depth);
        Some(match inst.op {
            Op::Add => arg(0).plus(&arg(1), 1),
            Op::Sub | Op::Extent => arg(0).plus(&arg(1), u64::MAX),
            Op::Not => arg(0).complement(),
            Op::Uniform => arg(0),
            Op::Shl => {
                let amount = func.as_const(inst.args[1])?;
                let shifted = arg(0);
                shifted.times(1 << (amount % u64::from(shifted.bits)))
            }
            Op::Mul => {
                let factors = [arg(0), arg(1)];
                self.product(factors)?
            }
            Op::Trunc => Form::number(32, 0).plus(&arg(0), 1),
            Op::ZExt => self.extended(inst.args[0], depth),
            _ => return None,
        })
    }

    /// A 32-bit value as a 64-bit sum.
    pub fn extended(&mut self, value: Value, depth: u32) -> Form {
        let narrow = self.within(value, depth);
        (self.widened(&narrow)).unwrap_or(Form::atom(64, Atom::Value(value)))
    }

    /// `(x + c) * y` is `x * y + c * y` for a fixed `y`, so that neighbouring rows share an atom.
    pub fn product(&mut self, mut factors: [Form; 2]) -> Option<Form> {
        let rank = |form: &Form| (self.is_fixed(form), form.terms.is_empty());
        if rank(&factors[0]) > rank(&factors[1]) {
            factors.reverse();
        }
        let [x, y] = &factors;
        if y.terms.is_empty() {
            return Some(x.times(y.constant));
        }
        let mut size = 1;
        for &(atom, _) in x.terms.iter().followed_by(&y.terms) {
            if let Atom::Product(at) = atom {
                size += self.sizes[at];
            }
        }
        if size > MAX_PRODUCTS {
            return None;
        }
        let constant = if self.is_fixed(y) { x.constant } else { 0 };
        let mut key = [x.offset(constant.wrapping_neg()), y.clone()];
        // One atom serves in both widths.
        if self.block_axis(&key).is_some() {
            (key[0].bits, key[1].bits) = (64, 64);
        }
        let at = *self.places.entry(key).or_insert_with_key(|key| {
            self.products.push(key.clone());
            self.sizes.push(size);
            self.products.len() - 1
        });
        Some(Form::atom(x.bits, Atom::Product(at)).plus(y, constant))
    }

    /// The axis of a query of the thread or the grid.
    fn axis(&self, atom: Atom, op: Op) -> Option<Imm> {
        let Atom::Value(value) = atom else {
            return None;
        };
        let inst = self.func.def(value)?;
        (inst.op == op).then_some(inst.imm)
    }

    /// The axis along which these factors give a block's first thread.
    fn block_axis(&self, [x, y]: &[Form; 2]) -> Option<Imm> {
        let (&[(index, 1)], &[(size, 1)], 0) = (&*x.terms, &*y.terms, x.constant | y.constant)
        else {
            return None;
        };
        let axis = self.axis(index, Op::BlockId)?;
        (self.axis(size, Op::BlockDim)? == axis).then_some(axis)
    }

    /// A 32-bit sum as a 64-bit one, if it cannot wrap.
    pub fn widened(&self, form: &Form) -> Option<Form> {
        let (mut most, mut started) = (form.constant, None);
        // Products come after values.
        for &(atom, times) in form.terms.iter().rev() {
            let own = match atom {
                // A launch has fewer than 2^32 threads along an axis.
                Atom::Product(at) => {
                    started = Some(self.block_axis(&self.products[at])?);
                    Type::I32.mask() - 1
                }
                _ if times == 1
                    && started.is_some()
                    && self.axis(atom, Op::ThreadId) == started =>
                {
                    started = None;
                    0
                }
                Atom::Value(value) => Range::anywhere(self.func, self.block, value, 1).max,
                _ => return None,
            };
            most = most.checked_add(own.checked_mul(times)?)?;
        }
        (most <= Type::I32.mask()).then(|| Form {
            bits: 64,
            ..form.clone()
        })
    }

    /// The 64-bit sum with the terms of a 32-bit one, which equals that wherever it is below 2^32.
    pub fn stretched(&self, form: &Form) -> Option<Form> {
        // The constant may be a little below zero, or near the bias of a signed comparison.
        let raised = form.offset(1 << 30).constant;
        let mut wide = Form::number(64, raised.wrapping_sub(1 << 30));
        for &(atom, times) in &form.terms {
            // A narrow product is not known beyond its width.
            if matches!(atom, Atom::Product(at) if self.products[at][0].bits < 64) {
                return None;
            }
            wide.terms.push((atom, form.signed(times) as u64));
        }
        Some(wide)
    }
}
