//! Finds the values of a loop that are linear in its counters, and which of them are worth carrying.

use isowave_ir::lean::*;
use isowave_ir::{Function, Inst, Op, Region, Stmt, Value};

/// Each new parameter holds registers for the whole loop.
pub const MAX_NEW_PARAMS: usize = 8;

/// What is known of a value that is linear in a loop's counters.
#[derive(Clone, Copy, Default)]
pub struct Linear {
    /// A costly product is part of it.
    pub costly: bool,
    /// It is so only in batches: while no 32-bit part wraps, and no counter meets its cap.
    pub widened: bool,
    /// Its counter's step is not constant, so the addresses of a batch's rounds cannot share a base.
    pub strided: bool,
}

pub struct Scan<'a> {
    pub func: &'a Function,
    pub inside: &'a Set<Value>,
    pub is_batched: bool,
    pub may_widen: bool,
    pub linear: Map<Value, Linear>,
    /// The linear values but for the counters, each after its operands.
    pub order: Vec<Value>,
    /// Each use by something that is not linear, and whether every round gets there.
    pub used: Vec<(Value, bool)>,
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
            for &arg in func.args(stmt) {
                self.read(arg, always);
            }
            if let Stmt::Construct(label) = stmt {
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
            // The range of a bare counter usually shows that it does not wrap.
            (Op::ZExt, _) if func.def(a).is_none() => return None,
            (Op::ZExt | Op::SExt, _) if self.may_widen && x.is_some() => {
                return Some(Linear {
                    costly: true,
                    widened: true,
                    strided: false,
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
        })
    }

    /// The values that are worth a parameter. A 32-bit multiply-add costs what the addition would, so
    /// those are 64 bits wide: products that every round or a batch computes, and addresses that are
    /// widened, or are all that a counter or a sum is kept for.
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
                Linear { widened: true, .. } => !func.ty(value).is_int(),
                Linear { strided: true, .. } if always && !func.ty(value).is_int() => true,
                Linear { costly, .. } => {
                    freed == 2 || always && freed == 1 || costly && (always || self.is_batched)
                }
            };
            let is_new = chosen.len() <= MAX_NEW_PARAMS && !chosen.contains(&value);
            if gains && func.ty(value).bits() == 64 && is_new {
                chosen.push(value);
            }
        }
        chosen
    }
}
