//! The steps of a test, and their form in a program's constant data.

use crate::{Binary, Interval};

/// An earlier step, by its place.
pub type Id = u16;

/// An unsigned number that the launcher knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// Up to eight little-endian bytes of one parameter, as the driver counts them.
    Param { piece: u16, offset: u16, bytes: u8 },
    /// The grid's size on an axis.
    Blocks(u8),
    /// A block's size on an axis.
    Threads(u8),
}

/// Each `u8` is the width in bits of the kernel's arithmetic. [`Interval`] has the meanings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Const(i64),
    Any,
    Input(Input),
    Unsigned(u8, Id),
    Binary(Binary, Id, Id),
    Meet(u8, Id, Id),
    Rounds(u8, Id, Id, Id),
    /// Fails the test if a number of the first can exceed one of the second.
    AtMost(Id, Id),
}

/// A tag, a small immediate and four 16-bit fields.
const STEP_BYTES: usize = 10;

impl Step {
    /// The step's interval, given those before it. `None` for an input or a demand.
    // Passing intervals through memory would double the time of a launch's test.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn evaluate(self, values: &[Interval]) -> Option<Interval> {
        let get = |id: Id| values[usize::from(id)];
        Some(match self {
            Step::Const(number) => Interval::exactly(number.into()),
            Step::Any => Interval::ANY,
            Step::Unsigned(bits, a) => get(a).unsigned(bits),
            Step::Binary(op, a, b) => get(a).apply(op, get(b)),
            Step::Meet(bits, a, b) => get(a).meet(get(b), bits),
            Step::Rounds(bits, start, last, step) => get(start).rounds(get(last), get(step), bits),
            Step::Input(_) | Step::AtMost(..) => return None,
        })
    }

    /// The same step with each operand replaced.
    pub fn map(self, mut new: impl FnMut(Id) -> Id) -> Step {
        match self {
            Step::Const(_) | Step::Any | Step::Input(_) => self,
            Step::Unsigned(bits, a) => Step::Unsigned(bits, new(a)),
            Step::Binary(op, a, b) => Step::Binary(op, new(a), new(b)),
            Step::Meet(bits, a, b) => Step::Meet(bits, new(a), new(b)),
            Step::Rounds(bits, a, b, c) => Step::Rounds(bits, new(a), new(b), new(c)),
            Step::AtMost(a, b) => Step::AtMost(new(a), new(b)),
        }
    }

    pub fn encode(steps: &[Step]) -> Vec<u8> {
        let fields =
            |a: u16, b: u16, c: u16| i64::from(a) | i64::from(b) << 16 | i64::from(c) << 32;
        let mut encoded = Vec::with_capacity(steps.len() * STEP_BYTES);
        for &step in steps {
            let (tag, small, wide) = match step {
                Step::Const(number) => (0, 0, number),
                Step::Any => (1, 0, 0),
                Step::Input(Input::Param {
                    piece,
                    offset,
                    bytes,
                }) => (2, bytes, fields(piece, offset, 0)),
                Step::Input(Input::Blocks(axis)) => (3, axis, 0),
                Step::Input(Input::Threads(axis)) => (4, axis, 0),
                Step::Unsigned(bits, a) => (5, bits, fields(a, 0, 0)),
                Step::Binary(op, a, b) => (6, op as u8, fields(a, b, 0)),
                Step::Meet(bits, a, b) => (7, bits, fields(a, b, 0)),
                Step::Rounds(bits, a, b, c) => (8, bits, fields(a, b, c)),
                Step::AtMost(a, b) => (9, 0, fields(a, b, 0)),
            };
            encoded.extend_from_slice(&[tag, small]);
            encoded.extend_from_slice(&wide.to_le_bytes());
        }
        encoded
    }

    pub(crate) fn decode(bytes: &[u8]) -> Option<Vec<Step>> {
        let (records, []) = bytes.as_chunks::<STEP_BYTES>() else {
            return None;
        };
        let step = |&[tag, small, ref wide @ ..]: &[u8; STEP_BYTES]| {
            let wide = i64::from_le_bytes(*wide);
            let [a, b, c] = [wide as u16, (wide >> 16) as u16, (wide >> 32) as u16];
            Some(match tag {
                0 => Step::Const(wide),
                1 => Step::Any,
                2 => Step::Input(Input::Param {
                    piece: a,
                    offset: b,
                    bytes: small,
                }),
                3 => Step::Input(Input::Blocks(small)),
                4 => Step::Input(Input::Threads(small)),
                5 => Step::Unsigned(small, a),
                6 => Step::Binary(*Binary::ALL.get(usize::from(small))?, a, b),
                7 => Step::Meet(small, a, b),
                8 => Step::Rounds(small, a, b, c),
                9 => Step::AtMost(a, b),
                _ => return None,
            })
        };
        let mut steps = Vec::with_capacity(records.len());
        for record in records {
            steps.push(step(record)?);
        }
        Some(steps)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_read_back() {
        let mut steps = vec![
            Step::Const(i64::MIN + 5),
            Step::Any,
            Step::Input(Input::Param {
                piece: 300,
                offset: 4000,
                bytes: 2,
            }),
            Step::Input(Input::Blocks(2)),
            Step::Input(Input::Threads(1)),
            Step::Unsigned(32, 40_000),
            Step::Meet(64, 1, 2),
            Step::Rounds(32, 3, 4, 65_535),
            Step::AtMost(5, 6),
        ];
        steps.extend(Binary::ALL.map(|op| Step::Binary(op, 7, 8)));
        let bytes = Step::encode(&steps);
        assert_eq!(Step::decode(&bytes), Some(steps));
        assert_eq!(Step::decode(&bytes[1..]), None);
    }
}
