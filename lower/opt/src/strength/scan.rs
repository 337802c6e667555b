//! Finds the values of a loop that are linear in its counters, and which of them are worth carrying.

use isowave_ir::lean::*;
use isowave_ir::{Function, Inst, Op, Region, Stmt, Value};

/// Each new parameter holds registers for the whole loop.
pub const MAX_NEW_PARAMS: usize = 8;

/// How many operations one instruction does.
const MULTIPLY_ADD: u32 = 2;

/// What is known of a value that is linear in a loop's counters.
#[derive(Clone, Copy, Default)]
pub struct Linear {
    /// A costly product is part of it.
    pub costly: bool,
    /// It is so only in batches: while no 32-bit part wraps, and no counter meets its cap.
    pub widened: bool,
    /// Its counter's step is not constant, so the addresses of a batch's rounds cannot share a base.
    pub strided: bool,
    /// It is widened only as a bare counter. The range of that usually shows that it does not wrap, so the
    /// rounds of a batch share a base, unless there is a product.
    pub is_bare: bool,
    /// The most operations from a counter to it.
    pub depth: u32,
}

pub struct Scan<'a> {
    pub func: &'a Function,
    pub inside: &'a Set<Value>,
    pub is_batched: bool,
    pub may_widen: bool,
    /// A counter that never wraps, and the widening for which that holds.
    pub exact: Option<(Op, Value)>,
    pub linear: Map<Value, Linear>,
    /// The linear values but for the counters, each after its operands.
    pub order: Vec<Value>,
    /// Each use by something that is not linear, and whether every round gets there.
    pub used: Vec<(Value, bool)>,
    /// The linear values of 32 bits that are widened, though that is not linear.
    pub indices: Vec<Value>,
    pub has_loops: bool,
}

impl Scan<'_> {
    pub fn read(&mut self, value: Value, always: bool) {
        if self.linear.contains_key(&value) {
            self.used.push((value, always));
        }
    }

    pub fn region(&mut self, region: Region, always: bool) {
        let func = self.func;
        for &stmt in &func.regions[region].stmts {
            if let Stmt::Inst(inst) = stmt
                && let Some(linear) = self.linearity(&func.insts[inst])
            {
                self.linear.insert(func.insts[inst].result(), linear);
                self.order.push(func.insts[inst].result());
                continue;
            }
            if let Stmt::Inst(id) = stmt
                && let (Op::ZExt | Op::SExt, &[index]) = (func.insts[id].op, &*func.insts[id].args)
                && self.linear.contains_key(&index)
            {
                // Neighbours share what comes before their constants.
                let rest = func.with_const(index, Op::Add).map_or(index, |sum| sum.0);
                self.indices.push(rest);
            }
            for &arg in func.args(stmt) {
                self.read(arg, always);
            }
            if let Stmt::Construct(label) = stmt {
                self.has_loops |= func.constructs[label].is_loop();
                for inner in func.constructs[label].regions() {
                    self.region(inner, false);
                    let exit = func.regions[inner].exit.args();
                    for &arg in exit.iter() {
                        self.read(arg, false);
                    }
                }
            }
        }
    }

    fn linearity(&self, inst: &Inst) -> Option<Linear> {
        let (func, a) = (self.func, *inst.args.first()?);
        let x = self.linear.get(&a).copied();
        let b = match (inst.op, &*inst.args) {
            (Op::Add | Op::Sub | Op::PtrAdd | Op::Shl | Op::Mul, &[_, b]) => b,
            (op, _) if self.exact == Some((op, a)) => return x,
            (Op::ZExt, _) if func.def(a).is_none() => {
                return x.filter(|_| self.may_widen).map(|_| Linear {
                    widened: true,
                    is_bare: true,
                    ..Linear::default()
                });
            }
            (Op::ZExt | Op::SExt, _) if self.may_widen && x.is_some() => {
                return Some(Linear {
                    costly: true,
                    widened: true,
                    ..Linear::default()
                });
            }
            (Op::Trunc, _) if self.may_widen => return x,
            _ => return None,
        };
        let y = self.linear.get(&b).copied();
        let usable = |arg, known: Option<Linear>| known.is_some() || !self.inside.contains(&arg);
        let is_product = match (inst.op, x, y) {
            _ if !usable(a, x) || !usable(b, y) || x.or(y).is_none() => return None,
            (Op::Add | Op::Sub | Op::PtrAdd, ..) | (Op::Shl, _, None) => false,
            (Op::Mul, _, None) => !func.is_literal(b),
            (Op::Mul, None, _) => true,
            _ => return None,
        };
        let (x, y) = (x.unwrap_or_default(), y.unwrap_or_default());
        Some(Linear {
            costly: is_product | x.costly | y.costly,
            widened: x.widened | y.widened,
            strided: x.strided | y.strided,
            is_bare: x.is_bare | y.is_bare,
            depth: x.depth.max(y.depth) + 1,
        })
    }

    /// The values that are worth a parameter. A 32-bit multiply-add costs what the addition would, so
    /// those are 64 bits wide: products that every round or a batch computes, and addresses that are
    /// widened, or are all that a counter or a sum is kept for. So is a 32-bit index that takes more.
    pub fn choose(&self) -> Vec<Value> {
        let func = self.func;
        let operands = |value| func.def(value).map_or(&[][..], |inst| &inst.args);
        let numbers = self.used.iter().map(|used| used.0);
        let mut wanted: Set<Value> = numbers.such_that(|&v| func.ty(v).is_int()).collect();
        for value in self.order.iter().rev() {
            if wanted.contains(value) {
                wanted.extend(operands(*value).iter().copied());
            }
        }
        // What carrying a value would make needless: 2 for a counter, 1 for a sum with an invariant.
        let mut frees: Map<Value, u8> = Map::default();
        for &value in &self.order {
            let of_operand = |arg: &Value| match frees.get(arg) {
                Some(&freed) => freed,
                None if self.linear.contains_key(arg) && func.ty(*arg).is_int() => {
                    2 * u8::from(!wanted.contains(arg))
                }
                None => u8::from(func.args_of(value, Op::Add).is_some() && !func.is_literal(*arg)),
            };
            let freed = operands(value)
                .iter()
                .map(of_operand)
                .greatest()
                .unwrap_or(0);
            frees.insert(value, if wanted.contains(&value) { 0 } else { freed });
        }
        let mut chosen = Vec::new();
        for &(value, always) in &self.used {
            let freed = frees.get(&value).copied().unwrap_or(0);
            let gains = match self.linear[&value] {
                Linear {
                    is_bare: true,
                    costly: false,
                    ..
                } => false,
                Linear { widened: true, .. } => !func.ty(value).is_int(),
                Linear { strided: true, .. } if always && !func.ty(value).is_int() => true,
                Linear { costly, .. } => {
                    freed == 2 || always && freed == 1 || costly && (always || self.is_batched)
                }
            };
            // A fixed distance from such a pointer costs what a step would, and no registers.
            let mut base = value;
            while !chosen.contains(&base)
                && let Some(&[nearer, by]) = func.args_of(base, Op::PtrAdd)
                && !self.inside.contains(&by)
            {
                base = nearer;
            }
            let is_new = chosen.len() <= MAX_NEW_PARAMS && !chosen.contains(&base);
            if gains && func.ty(value).bits() == 64 && is_new {
                chosen.push(value);
            }
        }
        for &index in self.indices.iter().such_that(|_| !self.has_loops) {
            let Linear { depth, widened, .. } = self.linear[&index];
            if depth > MULTIPLY_ADD
                && !widened
                && chosen.len() < MAX_NEW_PARAMS
                && !chosen.contains(&index)
            {
                chosen.push(index);
            }
        }
        chosen
    }
}
