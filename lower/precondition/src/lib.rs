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

/// A test, with all that it computed for the last launch. The next one mostly repeats those
/// inputs, and only what depends on a new one is computed again.
#[derive(Clone, Debug)]
pub struct Precondition {
    /// Each with its place among the steps, and its last value.
    inputs: Vec<(usize, Input, u64)>,
    /// The steps that depend on inputs, each with its place and the [`bit`]s of those.
    varying: Vec<(usize, Step, u64)>,
    demands: Vec<(usize, usize)>,
    values: Vec<Interval>,
    holds: bool,
}

/// Inputs beyond the width of a word share bits with others.
#[inline]
fn bit(input: usize) -> u64 {
    1 << (input % 64)
}

impl Precondition {
    /// `None` unless the bytes came from [`Step::encode`].
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (mut inputs, mut varying, mut demands) = (Vec::new(), Vec::new(), Vec::new());
        let (mut values, mut sources) = (Vec::new(), Vec::<u64>::new());
        for &step in &Step::decode(bytes)? {
            let (at, mut own) = (values.len(), 0);
            step.map(|operand| {
                own |= sources[usize::from(operand)];
                operand
            });
            match step {
                Step::Input(input) => {
                    own = bit(inputs.len());
                    inputs.push((at, input, 0));
                }
                Step::AtMost(a, b) => demands.push((a.into(), b.into())),
                _ if own != 0 => varying.push((at, step, own)),
                _ => {}
            }
            sources.push(own);
            values.push(step.evaluate(&values).unwrap_or(Interval::exactly(0)));
        }
        let mut test = Self {
            inputs,
            varying,
            demands,
            values,
            holds: false,
        };
        test.update(0);
        Some(test)
    }

    /// Whether the launch that `read` describes passes. It allocates nothing.
    #[inline]
    pub fn holds(&mut self, read: impl Fn(Input) -> u64) -> bool {
        let mut changed = 0;
        for (index, (at, input, last)) in self.inputs.iter_mut().enumerate() {
            let value = read(*input);
            if *last != value {
                (*last, self.values[*at]) = (value, Interval::exactly(value.into()));
                changed |= bit(index);
            }
        }
        if changed != 0 {
            self.update(changed);
        }
        self.holds
    }

    fn update(&mut self, changed: u64) {
        let values = &mut self.values[..];
        for &(at, step, sources) in &self.varying {
            if sources & changed != 0
                && let Some(value) = step.evaluate(values)
            {
                values[at] = value;
            }
        }
        self.holds = true;
        for &(a, b) in &self.demands {
            self.holds &= values[a].at_most(values[b]);
        }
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
