//! Rules that turn an `Ordering` back into the comparison that is asked of it.
//!
//! An `Ordering` is a choice among constants. A test of that is a test of each, which leaves logic over
//! comparisons of one pair of numbers, and most such logic is one comparison.

use isowave_ir::lean::*;
use isowave_ir::{Imm, Op, Type, Value};

use super::Folder;

/// As many as the order of two triples has.
const MAX_CHOICES: u32 = 9;

/// The ways in which two numbers can compare, as bits.
const LESS: u8 = 1;
const EQUAL: u8 = 2;
const GREATER: u8 = 4;
const UNORDERED: u8 = 8;

/// Tests of one pair of numbers: their `<` and `<=`, unless they are integers and only `==` was asked.
#[derive(Clone, Copy)]
struct Pair {
    sides: [Value; 2],
    less: Option<[Op; 2]>,
}

impl Folder<'_> {
    /// An operation on a choice among constants, whose other operand is constant, as another choice.
    pub(super) fn for_each_choice(&mut self, op: Op, args: &[Value], ty: Type) -> Option<Value> {
        let at = usize::from(args.len() == 2 && self.func.is_literal(args[0]));
        let &[cond, yes, no] = self.func.args_of(args[at], Op::Select)? else {
            return None;
        };
        self.choices_left(args[at], MAX_CHOICES)?;
        if args
            .get(1 - at)
            .is_some_and(|&other| !self.func.is_literal(other))
        {
            return None;
        }
        let [yes, no] = [yes, no].map_each(|arm| {
            let mut args = Few::from(args);
            args[at] = arm;
            self.pure(op, &Imm::None, &args, ty)
        });
        Some(self.op(Op::Select, &[cond, yes, no]))
    }

    /// `room`, less the number of constants that a value chooses among.
    fn choices_left(&self, value: Value, room: u32) -> Option<u32> {
        let room = room.checked_sub(1)?;
        match self.func.args_of(value, Op::Select) {
            Some(&[_, yes, no]) => self.choices_left(no, self.choices_left(yes, room)? + 1),
            _ => self.func.as_const(value).map(|_| room),
        }
    }

    /// Logic over comparisons of one pair of numbers, as one comparison.
    pub(super) fn one_comparison(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let mut pair = None;
        let ways = self.joined_ways(op, [a, b], 3, &mut pair)?;
        let Pair {
            sides: [x, y],
            less,
        } = pair?;
        let (all, [equal, unequal]) = match self.ty(x).is_float() {
            true => (LESS | EQUAL | GREATER | UNORDERED, [Op::FEq, Op::FNe]),
            false => (LESS | EQUAL | GREATER, [Op::Eq, Op::Ne]),
        };
        let (op, args) = match ways & all {
            ways if ways == 0 || ways == all => {
                return Some(self.constant(Type::Bool, (ways != 0).into()));
            }
            EQUAL => (equal, [x, y]),
            ways if ways == all & !EQUAL => (unequal, [x, y]),
            ways if ways & !EQUAL == LESS => (less?[usize::from(ways != LESS)], [x, y]),
            ways if ways & !EQUAL == GREATER => (less?[usize::from(ways != GREATER)], [y, x]),
            _ => return None,
        };
        Some(self.op(op, &args))
    }

    fn joined_ways(
        &self,
        op: Op,
        tests: [Value; 2],
        depth: u32,
        pair: &mut Option<Pair>,
    ) -> Option<u8> {
        let (first, second) = (
            self.ways(tests[0], depth, pair)?,
            self.ways(tests[1], depth, pair)?,
        );
        Some(if op == Op::And {
            first & second
        } else {
            first | second
        })
    }

    /// The ways of comparing in which a test holds, if it is of the same pair as those before.
    fn ways(&self, test: Value, depth: u32, pair: &mut Option<Pair>) -> Option<u8> {
        let inst = self.func.def(test)?;
        let (&a, &b) = (inst.args.first()?, inst.args.last()?);
        let (ways, less) = match inst.op {
            Op::Not => return Some(!self.ways(a, depth.checked_sub(1)?, pair)?),
            Op::And | Op::Or => {
                return self.joined_ways(inst.op, [a, b], depth.checked_sub(1)?, pair);
            }
            Op::Eq | Op::FEq => (EQUAL, None),
            Op::Ne | Op::FNe => (!EQUAL, None),
            Op::LtU => (LESS, Some([Op::LtU, Op::LeU])),
            Op::LtS => (LESS, Some([Op::LtS, Op::LeS])),
            Op::FLt => (LESS, Some([Op::FLt, Op::FLe])),
            Op::LeU => (LESS | EQUAL, Some([Op::LtU, Op::LeU])),
            Op::LeS => (LESS | EQUAL, Some([Op::LtS, Op::LeS])),
            Op::FLe => (LESS | EQUAL, Some([Op::FLt, Op::FLe])),
            _ => return None,
        };
        let known = pair.get_or_insert(Pair {
            sides: [a, b],
            less,
        });
        known.less = known.less.or(less);
        match known.sides {
            _ if less.is_some() && less != known.less => None,
            sides if sides == [a, b] => Some(ways),
            sides if sides == [b, a] => {
                Some(ways & !(LESS | GREATER) | (ways & LESS) << 2 | (ways & GREATER) >> 2)
            }
            _ => None,
        }
    }
}
