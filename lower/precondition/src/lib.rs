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

/// A test, with its last result, since most launches repeat the sizes of the one before.
#[derive(Clone, Debug)]
pub struct Precondition {
    steps: Vec<Step>,
    /// Each with its place among the steps, and its last value.
    inputs: Vec<(usize, Input, u64)>,
    values: Vec<Interval>,
    last: Option<bool>,
}

impl Precondition {
    /// `None` unless the bytes came from [`Step::encode`].
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let steps = Step::decode(bytes)?;
        let input = |(at, step): (usize, &Step)| match *step {
            Step::Input(input) => Some((at, input, 0)),
            _ => None,
        };
        Some(Self {
            inputs: steps.iter().enumerate().filter_map(input).collect(),
            values: vec![Interval::exactly(0); steps.len()],
            steps,
            last: None,
        })
    }

    /// Whether the launch that `read` describes passes. It allocates nothing.
    #[inline]
    pub fn holds(&mut self, read: impl Fn(Input) -> u64) -> bool {
        for (at, input, last) in &mut self.inputs {
            let value = read(*input);
            if *last != value {
                (*last, self.last) = (value, None);
                self.values[*at] = Interval::exactly(value.into());
            }
        }
        self.last.unwrap_or_else(|| self.run())
    }

    fn run(&mut self) -> bool {
        let mut holds = true;
        for (at, step) in self.steps.iter().enumerate() {
            if let Some(value) = step.evaluate(&self.values) {
                self.values[at] = value;
            }
            holds &= step.holds(&self.values);
        }
        *self.last.insert(holds)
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
        for (blocks, len) in [(4, 1024), (4, 1024), (4, 1023), (3, 1023), (4, 1023)] {
            let holds = test.holds(|input| if input == length { len } else { blocks });
            assert_eq!(holds, blocks * 256 <= len);
        }
    }
}
