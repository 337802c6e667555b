//! A kernel's precondition: a test of a launch's shape and arguments that, if it holds, shows that
//! some of the kernel's checks cannot fail in any thread. Internal: nothing here is stable.
//!
//! The test is a straight line of [`Step`]s in interval arithmetic. The optimiser writes it, and the
//! launcher runs it to choose between two binaries.
#![doc(hidden)]

mod interval;
mod step;

pub use interval::{Binary, Interval};
pub use step::{Id, Input, Step};

/// A program mostly repeats a few sizes, so answers are kept in 2^this pairs of rows.
const PAIRS_LOG2: u32 = u64::BITS.ilog2();

#[derive(Clone, Debug)]
pub struct Precondition {
    inputs: Vec<Source>,
    /// Rows of a launch's inputs and then its answer, each in the pair that those inputs hash to.
    kept: Vec<u64>,
    /// A bit for each pair.
    older: u64,
    /// The steps that depend on inputs, each with its place and the [`bit`]s of those.
    varying: Vec<(usize, Step, u64)>,
    demands: Vec<(usize, usize)>,
    /// Of the last launch that was worked out. Only what depends on a new input is computed again.
    values: Vec<Interval>,
}

#[derive(Clone, Copy, Debug)]
struct Source {
    input: Input,
    at: usize,
    now: u64,
    /// What [`Precondition::values`] were computed from.
    before: u64,
}

/// Inputs beyond the width of a word share bits with others.
#[inline]
fn bit(input: usize) -> u64 {
    1 << (input % 64)
}

impl Precondition {
    /// `None` unless the bytes came from [`Step::encode`].
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let mut test = Self {
            inputs: Vec::new(),
            kept: Vec::new(),
            older: 0,
            varying: Vec::new(),
            demands: Vec::new(),
            values: Vec::new(),
        };
        let mut sources = Vec::<u64>::new();
        for &step in &Step::decode(bytes)? {
            let (at, mut own) = (sources.len(), 0);
            step.map(|operand| {
                own |= sources[usize::from(operand)];
                operand
            });
            match step {
                Step::Input(input) => {
                    own = bit(test.inputs.len());
                    test.inputs.push(Source {
                        input,
                        at,
                        now: 0,
                        before: 0,
                    });
                }
                Step::AtMost(a, b) => test.demands.push((a.into(), b.into())),
                _ if own != 0 => test.varying.push((at, step, own)),
                _ => {}
            }
            sources.push(own);
            let value = step.evaluate(&test.values);
            test.values.push(value.unwrap_or(Interval::exactly(0)));
        }
        // Every row starts as the launch whose inputs are all zero.
        test.kept = vec![0; test.inputs.len() + 1];
        test.work_out(0);
        test.kept = test.kept.repeat(2 << PAIRS_LOG2);
        Some(test)
    }

    /// Whether the launch that `read` describes passes. It allocates nothing.
    #[inline]
    pub fn holds(&mut self, read: impl Fn(Input) -> u64) -> bool {
        let mut hash = 0u64;
        for source in &mut self.inputs {
            source.now = read(source.input);
            hash = (hash.rotate_left(26) ^ source.now).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
        let (len, pair) = (self.inputs.len(), (hash >> (64 - PAIRS_LOG2)) as usize);
        for row in [2 * pair, 2 * pair + 1] {
            let kept = &self.kept[row * (len + 1)..][..=len];
            let mut differs = 0;
            for (kept, source) in kept.iter().zip(&self.inputs) {
                differs |= kept ^ source.now;
            }
            if differs == 0 {
                return kept[len] != 0;
            }
        }
        self.work_out(pair)
    }

    /// The answer takes the place of the older row of its pair.
    fn work_out(&mut self, pair: usize) -> bool {
        let row = 2 * pair + (self.older >> pair & 1) as usize;
        self.older ^= 1 << pair;
        let len = self.inputs.len();
        let kept = &mut self.kept[row * (len + 1)..][..=len];
        let (values, mut changed) = (&mut self.values[..], 0);
        for (index, source) in self.inputs.iter_mut().enumerate() {
            kept[index] = source.now;
            if source.now != source.before {
                source.before = source.now;
                values[source.at] = Interval::exactly(source.now.into());
                changed |= bit(index);
            }
        }
        for &(at, step, sources) in &self.varying {
            if sources & changed != 0
                && let Some(value) = step.evaluate(values)
            {
                values[at] = value;
            }
        }
        let mut holds = true;
        for &(a, b) in &self.demands {
            holds &= values[a].at_most(values[b]);
        }
        kept[len] = holds.into();
        holds
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_is_kept_only_while_the_inputs_are() {
        let length = Input::Param {
            piece: 1,
            offset: 0,
            bytes: 8,
        };
        let steps = [
            Step::Input(Input::Blocks(0)),
            Step::Const(256),
            Step::Binary(Binary::Mul, 0, 1),
            Step::Input(length),
            Step::AtMost(2, 3),
        ];
        let mut test = Precondition::decode(&Step::encode(&steps)).unwrap();
        for (blocks, len) in [
            (0, 0),
            (4, 1024),
            (4, 1024),
            (4, 1023),
            (3, 1023),
            (4, 1023),
        ] {
            let holds = test.holds(|input| if input == length { len } else { blocks });
            assert_eq!(holds, blocks * 256 <= len);
        }
    }

    #[test]
    fn launches_that_share_a_row_get_their_own_answers() {
        let steps = [
            Step::Input(Input::Blocks(0)),
            Step::Input(Input::Blocks(1)),
            Step::AtMost(0, 1),
        ];
        let mut test = Precondition::decode(&Step::encode(&steps)).unwrap();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let (a, b) = (random.u64(..16), random.u64(..16));
            let holds = test.holds(|input| if input == Input::Blocks(0) { a } else { b });
            assert_eq!(holds, a <= b);
        }
    }

    #[test]
    fn each_of_many_inputs_counts() {
        let input = |piece| Input::Param {
            piece,
            offset: 0,
            bytes: 8,
        };
        let mut steps = vec![Step::Const(1), Step::Const(0)];
        for piece in 0..100 {
            let sum = steps.len() as Id - 1;
            steps.extend([
                Step::Input(input(piece)),
                Step::Binary(Binary::Add, sum, sum + 1),
            ]);
        }
        steps.push(Step::AtMost(steps.len() as Id - 1, 0));
        let mut test = Precondition::decode(&Step::encode(&steps)).unwrap();
        for piece in 0..100 {
            for value in [1, 2, 0] {
                let holds = test.holds(|read| if read == input(piece) { value } else { 0 });
                assert_eq!(holds, value <= 1);
            }
        }
    }
}
