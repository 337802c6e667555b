//! Identities of integer arithmetic whose right side is cheaper, as a table that a test evaluates.

use isowave_ir::lean::*;
use isowave_ir::{Flags, Op, Type, Value};

use super::Folder;

/// All integers in one identity have the same type.
enum Term {
    /// Each of these has its place among the bound values.
    Any(usize),
    Constant(usize),
    Condition,
    Number(i64),
    /// The number of the highest bit.
    Top,
    Apply(Op, &'static [Term]),
}

struct Identity {
    operands: &'static [Term],
    result: Term,
    /// Conditions on the constants.
    given: &'static [Term],
}

#[rustfmt::skip]
macro_rules! term {
    (x) => { Term::Any(0) };
    (y) => { Term::Any(1) };
    (c) => { Term::Constant(2) };
    (d) => { Term::Constant(3) };
    (b) => { Term::Condition };
    (top) => { Term::Top };
    (ones) => { Term::Number(-1) };
    (($op:ident $($arg:tt)*)) => { Term::Apply(Op::$op, &[$(term!($arg)),*]) };
    ($number:literal) => { Term::Number($number) };
}

macro_rules! identities {
    ($($op:ident { $([$($operand:tt)*] => $result:tt $(if $given:tt)*;)* })*) => {
        fn identities(op: Op) -> &'static [Identity] {
            match op {
                $(Op::$op => &[$(Identity {
                    operands: &[$(term!($operand)),*],
                    result: term!($result),
                    given: &[$(term!($given)),*],
                }),*],)*
                _ => &[],
            }
        }
    };
}

// Operands that commute match in either order, but the first way in which one matches is final. So a
// lone variable goes before a term that has it too.
identities! {
    Add {
        [x (Sub 0 y)] => (Sub x y);
        [(Not x) c] => (Sub (Sub c 1) x);
        [(Sub c x) d] => (Sub (Add c d) x);
        [(Mul x c) (Mul x d)] => (Mul x (Add c d));
    }
    Sub {
        [x (Sub 0 y)] => (Add x y);
        [x (Sub x y)] => y;
        [x (Add x y)] => (Sub 0 y);
        [0 (Sub x y)] => (Sub y x);
        [c (Add x d)] => (Sub (Sub c d) x);
        [c (Sub d x)] => (Add x (Sub c d));
    }
    Mul {
        [x ones] => (Sub 0 x);
        [x (Select b 1 0)] => (Select b x 0);
    }
    And {
        [x (Or x y)] => x;
        [x (Select b ones 0)] => (Select b x 0);
        [(Eq x 0) (Eq y 0)] => (Eq (Or x y) 0);
    }
    Or {
        [x (And x y)] => x;
        [(Ne x 0) (Ne y 0)] => (Ne (Or x y) 0);
        [(Shl x y) (ShrU x (Sub c y))] => (RotR x (Sub c y)) if (Eq top 31) if (Eq (And c top) 0);
        [(ShrU x y) (Shl x (Sub c y))] => (RotR x y) if (Eq top 31) if (Eq (And c top) 0);
    }
    Shl {
        [(Add x c) d] => (Shl x d) if (Eq top 31) if (Eq (Shl c d) 0);
    }
    Xor {
        [x (Xor x y)] => y;
    }
    Eq {
        [(Xor x y) 0] => (Eq x y);
    }
    Ne {
        [(Xor x y) 0] => (Ne x y);
    }
    Select {
        [(LtS x 0) (Sub 0 x) x] => (MaxS x (Sub 0 x));
        [(LeS 0 x) x (Sub 0 x)] => (MaxS x (Sub 0 x));
        [(LtS 0 x) x (Sub 0 x)] => (MaxS x (Sub 0 x));
        [(LtS x 0) 1 0] => (ShrU x top);
        [(LtS x 0) ones 0] => (ShrS x top);
        [(Ne (And x 1) 0) 1 0] => (And x 1);
        // A difference that wraps is the greater.
        [(LeU y x) (Sub x y) x] => (MinU x (Sub x y)) if (Eq top 31);
        [(LtU x y) x (Sub x y)] => (MinU x (Sub x y)) if (Eq top 31);
        [(LeU c x) (Add x d) x] => (MinU x (Add x d)) if (Eq top 31) if (Eq (Add c d) 0);
        [(LtU y x) (Sub x y) 0] => (Sub (MaxU x y) y) if (Eq top 31);
        [(LeU y x) (Sub x y) 0] => (Sub (MaxU x y) y) if (Eq top 31);
        [(LtU y x) (Sub x y) (Sub y x)] => (Sub (MaxU x y) (MinU x y)) if (Eq top 31);
    }
}

#[derive(Clone, Copy, Default)]
struct Bound {
    values: [Option<Value>; 4],
    condition: Option<Value>,
    ty: Option<Type>,
}

impl Term {
    fn number(&self, ty: Type) -> Option<u64> {
        match *self {
            Term::Number(number) => Some(number as u64 & ty.mask()),
            Term::Top => Some(u64::from(ty.bits()) - 1),
            _ => None,
        }
    }
}

impl Folder<'_> {
    pub(super) fn by_identity(&mut self, op: Op, args: &[Value]) -> Option<Value> {
        for identity in identities(op) {
            let mut bound = Bound::default();
            if self.all_match(op, identity.operands, args, &mut bound)
                && identity.given.iter().all(|given| {
                    let truth = self.write(given, &bound);
                    self.func.as_const(truth) == Some(1)
                })
            {
                return Some(self.write(&identity.result, &bound));
            }
        }
        None
    }

    fn all_match(&self, op: Op, terms: &[Term], args: &[Value], bound: &mut Bound) -> bool {
        let before = *bound;
        let mut at = 0;
        while at < terms.len() && self.matches(&terms[at], args[at], bound) {
            at += 1;
        }
        if at == terms.len() {
            return true;
        }
        *bound = before;
        op.is(Flags::COMMUTES)
            && self.matches(&terms[0], args[1], bound)
            && self.matches(&terms[1], args[0], bound)
    }

    fn matches(&self, term: &Term, value: Value, bound: &mut Bound) -> bool {
        let ty = self.ty(value);
        match *term {
            Term::Apply(op, terms) => (self.func.args_of(value, op))
                .is_some_and(|args| self.all_match(op, terms, args, bound)),
            Term::Condition => *bound.condition.get_or_insert(value) == value,
            _ if !ty.is_int() || *bound.ty.get_or_insert(ty) != ty => false,
            Term::Constant(_) if self.func.as_const(value).is_none() => false,
            Term::Any(at) | Term::Constant(at) => *bound.values[at].get_or_insert(value) == value,
            Term::Number(_) | Term::Top => self.func.as_const(value) == term.number(ty),
        }
    }

    fn write(&mut self, term: &Term, bound: &Bound) -> Value {
        let value = match *term {
            Term::Any(at) | Term::Constant(at) => bound.values[at],
            Term::Condition => bound.condition,
            Term::Number(_) | Term::Top => bound
                .ty
                .and_then(|ty| Some(self.constant(ty, term.number(ty)?))),
            Term::Apply(op, terms) => {
                let mut args = terms.iter().map_few(|term| self.write(term, bound));
                if matches!(op, Op::ShrU | Op::ShrS) && self.ty(args[1]) == Type::I64 {
                    args[1] = self.op(Op::Trunc, &args[1..]);
                }
                Some(self.op(op, &args))
            }
        };
        value.expect("the operands bind all that the result names")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The type and bits of a term, given x, y, c, d and b.
    fn evaluate(term: &Term, ty: Type, values: &[u64; 5]) -> (Type, u64) {
        match *term {
            Term::Any(at) | Term::Constant(at) => (ty, values[at]),
            Term::Condition => (Type::Bool, values[4]),
            Term::Number(_) | Term::Top => (ty, term.number(ty).unwrap()),
            Term::Apply(op, terms) => {
                let (types, bits): (Vec<_>, Vec<_>) =
                    terms.iter().map(|term| evaluate(term, ty, values)).unzip();
                let to = op.result_type(|at| types[at]).unwrap();
                (to, isowave_ir::eval(op, types[0], to, &bits).unwrap())
            }
        }
    }

    fn edge_cases(ty: Type) -> Vec<[u64; 5]> {
        let half = ty.mask() >> 1;
        let edges = [0, 1, 5, 32, 0x9e37_79b9_7f4a_7c15, half, half + 1, !4, !0];
        let case = |n: usize| {
            let edge = |place: u32| edges[n / edges.len().pow(place) % edges.len()] & ty.mask();
            [
                edge(0),
                edge(1),
                edge(2),
                edge(3),
                (n / edges.len().pow(4)) as u64,
            ]
        };
        (0..2 * edges.len().pow(4)).map(case).collect()
    }

    #[test]
    fn both_sides_of_each_identity_are_equal() {
        let cases = [Type::I32, Type::I64].map(|ty| (ty, edge_cases(ty)));
        for &op in Op::ALL {
            for (number, identity) in identities(op).iter().enumerate() {
                let (left, mut tried) = (Term::Apply(op, identity.operands), 0);
                for (ty, cases) in &cases {
                    for values in cases {
                        let of = |term| evaluate(term, *ty, values);
                        if identity.given.iter().all(|given| of(given).1 == 1) {
                            assert_eq!(
                                of(&left),
                                of(&identity.result),
                                "{op:?} {number}: {values:x?}"
                            );
                            tried += 1;
                        }
                    }
                }
                assert!(tried > 500, "{op:?} {number} was tried {tried} times");
            }
        }
    }
}
