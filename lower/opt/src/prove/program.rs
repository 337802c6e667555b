//! Writes the steps of a launch's test, each once, and tries them on made-up launches to tell which
//! demands real ones are likely to meet. One that none meets would lose the others too.

use isowave_ir::lean::*;
use isowave_ir::{Kernel, PieceKind};
use isowave_precondition::{Binary, Id, Input, Interval, Step};

/// Checks that come after so many steps stay in the kernel.
const FULL: usize = 32_000;

/// The scalar arguments and the lengths of the made-up launches: a small one, a larger one, and the
/// same two with buffers that are long enough for any index that does not come from data.
const TRIALS: [(i128, i128); 4] = [
    (13, 1009),
    (10_007, 100_003),
    (13, 1 << 31),
    (10_007, 1 << 31),
];

/// An index from data that may be greater, as `loaded / 32` may, says nothing of its slice's length.
const LONGEST_TABLE: i128 = 1 << 21;

pub struct Program<'m> {
    kernel: &'m Kernel,
    steps: Vec<Step>,
    ids: Map<Step, Id>,
    trials: [Vec<Interval>; 4],
    /// Launches in which every fourth parameter is tiny, as a radius is, and last one in which all are.
    /// They are worked out only as far as they are asked.
    uneven: [Vec<Interval>; 5],
    /// Whether each step depends on something that no launch can know.
    blind: Vec<bool>,
    overflowed: bool,
}

/// Appends a step's value in a made-up launch, whose parameters are given by their places.
fn try_step(step: Step, values: &mut Vec<Interval>, param: &dyn Fn(usize) -> i128) {
    let input = || match step {
        Step::Input(Input::Param { piece, .. }) => param(piece.into()),
        Step::Input(Input::Threads(0)) => 32,
        _ => 2,
    };
    let value = step.evaluate(values);
    values.push(value.unwrap_or_else(|| Interval::exactly(input())));
}

impl<'m> Program<'m> {
    pub fn new(kernel: &'m Kernel) -> Self {
        Self {
            kernel,
            steps: Vec::new(),
            ids: Map::default(),
            trials: Default::default(),
            uneven: Default::default(),
            blind: Vec::new(),
            overflowed: false,
        }
    }

    pub fn is_full(&self) -> bool {
        self.steps.len() > FULL
    }

    /// What is left then is kept for checks.
    pub fn is_half_full(&self) -> bool {
        self.steps.len() > FULL / 2
    }

    pub fn step(&mut self, step: Step) -> Id {
        if let Some(&id) = self.ids.get(&step) {
            return id;
        }
        let Ok(id) = Id::try_from(self.steps.len()) else {
            self.overflowed = true;
            return 0;
        };
        for (values, &(scalar, length)) in self.trials.iter_mut().beside(&TRIALS) {
            try_step(
                step,
                values,
                &|piece| match self.kernel.pieces[piece].kind {
                    PieceKind::Length => length,
                    _ => scalar,
                },
            );
        }
        let mut blind = step == Step::Any;
        step.map(|operand| {
            blind |= self.blind[usize::from(operand)];
            operand
        });
        self.blind.push(blind);
        self.steps.push(step);
        self.ids.insert(step, id);
        id
    }

    pub fn constant(&mut self, number: i64) -> Id {
        self.step(Step::Const(number))
    }

    fn as_constant(&self, id: Id) -> Option<i64> {
        match self.steps[usize::from(id)] {
            Step::Const(number) => Some(number),
            _ => None,
        }
    }

    pub fn binary(&mut self, op: Binary, a: Id, b: Id) -> Id {
        let exact = |number: i64| Interval::exactly(number.into());
        match (op, self.as_constant(a), self.as_constant(b)) {
            (_, Some(x), Some(y))
                if let Some(result) = exact(x).apply(op, exact(y)).number()
                    && let Ok(result) = i64::try_from(result) =>
            {
                self.constant(result)
            }
            (Binary::Add, Some(0), _) => b,
            (Binary::Add, _, Some(0)) | (Binary::Mul, _, Some(1)) | (Binary::Given, _, Some(_)) => {
                a
            }
            _ => self.step(Step::Binary(op, a, b)),
        }
    }

    pub fn offset(&mut self, id: Id, by: i64) -> Id {
        let by = self.constant(by);
        self.binary(Binary::Add, id, by)
    }

    pub fn unsigned(&mut self, id: Id, bits: u8) -> Id {
        match self.steps[usize::from(id)] {
            Step::Const(number) if i128::from(number) >> bits == 0 => id,
            Step::Unsigned(narrower, _) if narrower <= bits => id,
            Step::Input(Input::Param { bytes, .. }) if bytes * 8 <= bits => id,
            _ => self.step(Step::Unsigned(bits, id)),
        }
    }

    /// The greatest number of so many bits.
    pub fn top(&mut self, bits: u8) -> Id {
        let ones = self.constant(-1);
        self.unsigned(ones, bits)
    }

    /// How far an unsigned number is below that.
    pub fn complement(&mut self, id: Id, bits: u8) -> Id {
        let minus_one = self.constant(-1);
        let (negated, top) = (self.binary(Binary::Mul, id, minus_one), self.top(bits));
        self.binary(Binary::Add, top, negated)
    }

    /// From 0 to `end`, and so much more.
    pub fn up_to(&mut self, end: Id, more: i64) -> Id {
        let (zero, last) = (self.constant(0), self.offset(end, more));
        self.binary(Binary::Span, zero, last)
    }

    /// Whether a launch can work it out.
    pub fn is_known(&self, id: Id) -> bool {
        !self.blind[usize::from(id)]
    }

    /// Whether real launches are likely to keep `left` at most `limit`. `exact` says that the two are
    /// the same in all threads, so that the demand is no stricter than its check.
    pub fn is_likely(&mut self, left: Id, limit: Id, exact: bool) -> bool {
        let (is_known, id) = (self.is_known(left) && self.is_known(limit), left);
        let [left, limit] = [left, limit].map_each(usize::from);
        let pair = |at: usize| (self.trials[at][left], self.trials[at + 2][limit]);
        let telling = [pair(0), pair(1)].each();
        let mut telling = telling
            .such_that(|(a, b)| !a.is_empty() && !b.is_empty())
            .peekable();
        if exact {
            return is_known;
        }
        if telling.peek().is_some() {
            return telling.any(|(a, b)| {
                a.at_most(b) && (is_known || a.at_most(Interval::exactly(LONGEST_TABLE)))
            });
        }
        // No thread got there. Where one does, its index must at least not seem to go below zero.
        let reached = self.unevenly(id);
        is_known
            && (reached.is_empty()
                || reached
                    .iter()
                    .any(|value| value.at_most(Interval::exactly(1 << 62))))
    }

    /// Whether small parameters keep `left` within a constant, such as the length of an array.
    pub fn may_fit(&mut self, left: Id, limit: Id) -> bool {
        let Some(limit) = self.as_constant(limit).filter(|_| self.is_known(left)) else {
            return false;
        };
        (self.unevenly(left).iter()).any(|value| value.at_most(Interval::exactly(limit.into())))
    }

    /// A step's value in each uneven launch that has a thread to compute it.
    fn unevenly(&mut self, id: Id) -> Vec<Interval> {
        let mut all = Vec::new();
        for (tiny, values) in self.uneven.iter_mut().enumerate() {
            for &step in &self.steps[values.len()..] {
                try_step(step, values, &|piece| {
                    if tiny == 4 || tiny == piece % 4 {
                        3
                    } else {
                        1009
                    }
                });
            }
            all.push_some(Some(values[usize::from(id)]).filter(|value| !value.is_empty()));
        }
        all
    }

    /// Whether real launches are likely to keep this below 2^32. The smaller one decides if it can, since
    /// differences are negative there, and products too large in the other.
    pub fn is_likely_short(&self, id: Id) -> bool {
        let trials = self.trials[..2]
            .iter()
            .map(|values| values[usize::from(id)]);
        let telling = trials.find(|interval| !interval.is_empty());
        telling.is_some_and(|interval| interval.at_most(Interval::exactly(u32::MAX.into())))
    }

    /// Whether it is below 2^32 even where the grid is larger than every parameter.
    pub fn is_short_for_tiny(&mut self, id: Id) -> bool {
        self.unevenly(id);
        self.uneven[4][usize::from(id)].at_most(Interval::exactly(u32::MAX.into()))
    }

    /// The demands, with just the steps that they need.
    pub fn finish(mut self, demands: Vec<Step>) -> Option<Vec<Step>> {
        let mut needed = vec![false; self.steps.len()];
        needed.resize(self.steps.len() + demands.len(), true);
        self.steps.extend_from_slice(&demands);
        if self.overflowed || self.steps.len() > Id::MAX.into() {
            return None;
        }
        for (at, step) in self.steps.iter().enumerate().rev() {
            if needed[at] {
                step.map(|operand| {
                    needed[usize::from(operand)] = true;
                    operand
                });
            }
        }
        let (mut kept, mut places) = (Vec::new(), Vec::new());
        for (step, needed) in self.steps.each().beside(needed.each()) {
            places.push(kept.len() as Id);
            kept.push_some(needed.then(|| step.map(|operand| places[usize::from(operand)])));
        }
        Some(kept)
    }
}
