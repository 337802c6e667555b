//! What a case returns, and the comparison with what it should have been.

use anyhow::{Result, bail, ensure};
use std::fmt::Debug;
use std::ops::{Add, AddAssign};

/// A case's result, or what was wrong with it.
pub type Outcome = Result<Output>;

/// The results that must have the same bits on all devices. All NaNs count as one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Output {
    words: Vec<u64>,
    /// That of the device, if the results depend on it.
    pub(crate) wave_size: Option<usize>,
}

impl Output {
    pub(crate) fn of<T: Value>(values: &[T]) -> Output {
        let mut output = Output::default();
        (values.iter()).for_each(|value| value.push_to(&mut output.words));
        output
    }

    /// It is an error, which names the first difference, if `other` differs. Results that depend
    /// on the wave size are not compared across sizes: only the case's own check vouches for those.
    pub fn agrees_with(&self, other: &Output) -> Result<()> {
        if self.wave_size != other.wave_size {
            return Ok(());
        }
        same(&self.words, &other.words).map(drop)
    }
}

impl AddAssign for Output {
    fn add_assign(&mut self, other: Output) {
        self.words.extend(other.words);
    }
}

impl Add for Output {
    type Output = Output;

    fn add(mut self, other: Output) -> Output {
        self += other;
        self
    }
}

/// Something that a kernel can leave in a buffer.
pub(crate) trait Value: Copy + Debug {
    fn push_to(self, words: &mut Vec<u64>);
}

macro_rules! integer_values {
    ($($t:ty)*) => {$(
        impl Value for $t {
            fn push_to(self, words: &mut Vec<u64>) {
                words.push(self as u64);
            }
        }
    )*};
}
integer_values!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

macro_rules! float_values {
    ($($t:ty)*) => {$(
        impl Value for $t {
            fn push_to(self, words: &mut Vec<u64>) {
                words.push(if self.is_nan() { u64::MAX } else { self.to_bits().into() });
            }
        }
    )*};
}
float_values!(f32 f64 half::f16);

impl<T: Value, const N: usize> Value for [T; N] {
    fn push_to(self, words: &mut Vec<u64>) {
        self.into_iter().for_each(|value| value.push_to(words));
    }
}

/// Compares bit for bit, and returns what was found.
pub(crate) fn same<T: Value>(found: &[T], expected: &[T]) -> Outcome {
    same_at(found, expected, |index| format!("element {index}"))
}

/// As [`same`], with `describe` to say where an element came from.
pub(crate) fn same_at<T: Value>(
    found: &[T],
    expected: &[T],
    describe: impl Fn(usize) -> String,
) -> Outcome {
    let (has, needs) = (found.len(), expected.len());
    ensure!(has == needs, "found {has} elements, expected {needs}");
    let (output, right) = (Output::of(found), Output::of(expected));
    let mut wrong = (0..output.words.len()).filter(|&word| output.words[word] != right.words[word]);
    if let Some(word) = wrong.next() {
        let width = output.words.len() / has;
        let (index, part) = (word / width, word % width);
        bail!(
            "{}, part {part}: found {:#x}, expected {:#x} ({} of {} values differ)\n   \
             found {:?}\nexpected {:?}",
            describe(index),
            output.words[word],
            right.words[word],
            wrong.count() + 1,
            output.words.len(),
            found[index],
            expected[index],
        );
    }
    Ok(output)
}
