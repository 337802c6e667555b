//! An address as a pointer and a sum of products, so that two can be subtracted.

use isowave_ir::lean::*;
use isowave_ir::{Arena, Function, Mem, Object, ObjectData, Op, Value};

/// How many operations of one address are looked at.
const MAX_VISITS: u32 = 128;
const MAX_FACTORS: usize = 3;

/// Values in order, and then none.
pub type Product = [Option<Value>; MAX_FACTORS];
const ONE: Product = [None; MAX_FACTORS];

/// Products in order, each times a number that is not zero.
pub type Terms = Vec<(Product, i64)>;

pub struct Sum {
    pub start: Value,
    pub terms: Terms,
    pub constant: i64,
    /// If there is one, the sum counts elements of so many bytes, and is right only in its low 32 bits.
    /// Otherwise it counts bytes.
    pub unit: Option<u32>,
    visits: u32,
}

impl Sum {
    /// The unit for an access's address. In a short slice, the low 32 bits of an index say all of it.
    pub fn unit(objects: &Arena<Object, ObjectData>, mem: &Mem) -> Option<u32> {
        let slice = &objects[mem.object?];
        slice.is_short().then_some(slice.align)
    }

    /// `None` if the address is too involved.
    pub fn of(func: &Function, start: Value, unit: Option<u32>) -> Option<Sum> {
        let mut sum = Sum {
            start,
            terms: Vec::new(),
            constant: 0,
            unit,
            visits: 0,
        };
        let size = i64::from(unit.unwrap_or(1));
        while let Some(&[base, offset]) = func.args_of(sum.start, Op::PtrAdd)
            && let (index, bytes) = scaled(func, offset)
            && bytes % size == 0
        {
            sum.expand(func, &[index], ONE, bytes / size)?;
            sum.start = base;
        }
        Some(sum)
    }

    pub fn moved(mut self, bytes: i32) -> Option<Sum> {
        let size = self.unit.unwrap_or(1) as i32;
        self.add(ONE, (bytes / size).into());
        (bytes % size == 0).then_some(self)
    }

    /// The same sum, with another value plus a constant in the place of each.
    pub fn with(
        &self,
        func: &Function,
        other: &dyn Fn(Value) -> Option<(Value, i64)>,
    ) -> Option<Sum> {
        let mut sum = Sum {
            terms: Vec::new(),
            visits: 0,
            ..*self
        };
        for (factors, times) in &self.terms {
            let mut products = vec![(Few::None, *times)];
            for &factor in factors.iter().flat() {
                let (value, more) = other(factor)?;
                for at in 0..products.len() {
                    if more != 0 {
                        products.push((products[at].0.clone(), products[at].1.wrapping_mul(more)));
                    }
                    products[at].0.push(value);
                }
            }
            for (factors, times) in &products {
                sum.expand(func, factors, ONE, *times)?;
            }
        }
        Some(sum)
    }

    pub fn is_same(&self, other: &Sum) -> bool {
        let [own, theirs] =
            [self, other].map_each(|it| (it.start, it.unit, it.constant, &it.terms));
        own == theirs
    }

    /// Adds a multiple of a product, of whose factors some have yet to be taken apart.
    fn expand(&mut self, func: &Function, open: &[Value], done: Product, times: i64) -> Option<()> {
        let [rest @ .., value] = open else {
            self.add(done, times);
            return Some(());
        };
        self.visits += 1;
        if self.visits > MAX_VISITS {
            return None;
        }
        if let Some(bits) = func.as_const(*value) {
            return self.expand(func, rest, done, times.wrapping_mul(bits as i64));
        }
        let in_low_half = self.unit.is_some();
        let mut with = |parts: &[Value], factor: i64| {
            let mut open = Few::from(rest);
            open.push_all(parts.iter().copied());
            self.expand(func, &open, done, times.wrapping_mul(factor))
        };
        match func.def(*value).map(|inst| (inst.op, &*inst.args)) {
            Some((Op::Add, &[a, b])) => with(&[a], 1).and_then(|()| with(&[b], 1)),
            Some((Op::Sub, &[a, b])) => with(&[a], 1).and_then(|()| with(&[b], -1)),
            Some((Op::Mul, factors)) => with(factors, 1),
            Some((Op::Shl, &[a, by])) if let Some(by @ ..32) = func.as_const(by) => {
                with(&[a], 1 << by)
            }
            Some((Op::ZExt | Op::SExt | Op::Trunc, whole)) if in_low_half => with(whole, 1),
            _ => {
                let at = (done.iter()).position(|factor| factor.is_none_or(|it| it > *value));
                let (at, mut done) = (at.filter(|_| done[MAX_FACTORS - 1].is_none())?, done);
                done[at..].rotate_right(1);
                done[at] = Some(*value);
                self.expand(func, rest, done, times)
            }
        }
    }

    fn add(&mut self, product: Product, times: i64) {
        let unit = self.unit;
        let plus = |before: i64| wrapped(before.wrapping_add(times), unit);
        if product == ONE {
            self.constant = plus(self.constant);
            return;
        }
        let at = self.terms.iter().position(|term| term.0 >= product);
        let at = at.unwrap_or(self.terms.len());
        if self.terms.get(at).is_none_or(|term| term.0 != product) {
            self.terms.insert(at, (product, 0));
        }
        self.terms[at].1 = plus(self.terms[at].1);
        if self.terms[at].1 == 0 {
            self.terms.remove(at);
        }
    }

    pub fn minus(&self, other: &Sum) -> Sum {
        let mut rest = Sum {
            terms: self.terms.clone(),
            ..*self
        };
        rest.add(ONE, other.constant.wrapping_neg());
        for &(product, times) in &other.terms {
            rest.add(product, times.wrapping_neg());
        }
        rest
    }
}

fn wrapped(number: i64, unit: Option<u32>) -> i64 {
    match unit {
        Some(_) => (number as i32).into(),
        None => number,
    }
}

/// An offset as an index times a constant.
pub fn scaled(func: &Function, offset: Value) -> (Value, i64) {
    let product = func.with_factor(offset);
    product.map_or((offset, 1), |(index, bytes)| (index, bytes as i64))
}
