//! Formats the values that a kernel recorded, as `format!` would have.
//!
//! `core` does the digits. Only what it cannot take at run time, such as the fill, is done here.

use isowave_lean::*;

use crate::kernel::Site;
use std::fmt::{Debug, Display, LowerExp, UpperExp};

trait Plain: Display + Debug {}
impl<T: Display + Debug> Plain for T {}

trait Number: Plain + LowerExp + UpperExp {}
impl<T: Plain + LowerExp + UpperExp> Number for T {}

/// The type of a recorded value. It fills the low bits of one 8-byte word, whose other bits mean
/// nothing; a 128-bit value is listed twice, and fills two words, low first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum ValueType {
    Bool,
    Char,
    U8,
    U16,
    U32,
    U64,
    U128,
    I8,
    I16,
    I32,
    I64,
    I128,
    F32,
    F64,
}

/// The site's message, with `words` as its arguments.
pub(crate) fn message(site: &Site, words: &[u64]) -> String {
    let mut values = Vec::new();
    let mut recorded = site.values.iter().beside(words);
    while let Some((&ty, &low)) = recorded.next() {
        let high = match ty {
            ValueType::U128 | ValueType::I128 => recorded.next().map_or(0, |word| *word.1),
            _ => 0,
        };
        values.push((ty, u128::from(high) << 64 | u128::from(low)));
    }

    let mut text = String::new();
    let mut rest = site.message;
    let mut implicit = 0..;
    while let Some(brace) = rest.find(['{', '}']) {
        text += &rest[..brace];
        rest = &rest[brace..];
        if rest.starts_with("{{") || rest.starts_with("}}") {
            text += &rest[..1];
            rest = &rest[2..];
            continue;
        }
        let mut after = &rest[1..];
        let index = number(&mut after).or_else(|| implicit.next());
        let spec = Spec::parse(&mut after);
        match (index.and_then(|i| values.get(i)), after.strip_prefix('}')) {
            (Some(&(ty, bits)), Some(after)) if rest.starts_with('{') => {
                text += &spec.apply(ty, bits);
                rest = after;
            }
            // Not a placeholder for a recorded value, so it is shown as written.
            _ => {
                text += &rest[..1];
                rest = &rest[1..];
            }
        }
    }
    text + rest
}

fn number(text: &mut &str) -> Option<usize> {
    let digits = text.bytes().count_while(|byte| byte.is_ascii_digit());
    let number = text[..digits].parse::<u16>().ok()?;
    *text = &text[digits..];
    Some(number.into())
}

fn eat(text: &mut &str, prefix: char) -> bool {
    text.strip_prefix(prefix).map(|rest| *text = rest).is_some()
}

/// What follows the colon of a placeholder.
#[derive(Default)]
struct Spec<'a> {
    fill: Option<char>,
    align: Option<char>,
    plus: bool,
    alternate: bool,
    zero: bool,
    width: usize,
    precision: Option<usize>,
    style: &'a str,
}

impl<'a> Spec<'a> {
    fn parse(text: &mut &'a str) -> Self {
        let mut spec = Self::default();
        if !eat(text, ':') {
            return spec;
        }
        let mut chars = text.chars();
        if let (Some(fill), Some('<' | '^' | '>')) = (chars.next(), chars.next()) {
            eat(text, fill);
            spec.fill = Some(fill);
        }
        spec.align = ['<', '^', '>'].each().find(|&align| eat(text, align));
        spec.plus = eat(text, '+');
        eat(text, '-');
        spec.alternate = eat(text, '#');
        spec.zero = eat(text, '0');
        spec.width = number(text).unwrap_or(0);
        if eat(text, '.') {
            spec.precision = number(text);
        }
        let (style, rest) = text.split_at(text.find('}').unwrap_or(0));
        spec.style = style.trim_end();
        *text = rest;
        spec
    }

    fn apply(&self, ty: ValueType, bits: u128) -> String {
        let spare = match ty {
            ValueType::U8 | ValueType::I8 => 120,
            ValueType::U16 | ValueType::I16 => 112,
            ValueType::U32 | ValueType::I32 => 96,
            ValueType::U64 | ValueType::I64 => 64,
            _ => 0,
        };
        let number = match ty {
            ValueType::Bool => return self.pad(&self.plain(&(bits & 1 != 0)), '<'),
            ValueType::Char => {
                let text = self.plain(&char::from_u32(bits as u32).unwrap_or('\u{fffd}'));
                // `core` ignores the width of a quoted character.
                return match self.style.ends_with('?') {
                    true => text,
                    false => self.pad(&text, '<'),
                };
            }
            ValueType::U8 | ValueType::U16 | ValueType::U32 | ValueType::U64 | ValueType::U128 => {
                self.integer(bits << spare >> spare, &(bits << spare >> spare))
            }
            ValueType::I8 | ValueType::I16 | ValueType::I32 | ValueType::I64 | ValueType::I128 => {
                self.integer(bits << spare >> spare, &((bits << spare) as i128 >> spare))
            }
            ValueType::F32 => self.decimal(&f32::from_bits(bits as u32)),
            ValueType::F64 => self.decimal(&f64::from_bits(bits as u64)),
        };
        let (sign, digits) = match number.strip_prefix('-') {
            Some(digits) => ("-", digits),
            None if self.plus && number != "NaN" => ("+", &*number),
            None => ("", &*number),
        };
        let float = matches!(ty, ValueType::F32 | ValueType::F64);
        let radix = match self.style {
            _ if float || !self.alternate => "",
            "x" | "X" | "x?" | "X?" => "0x",
            "o" => "0o",
            "b" => "0b",
            _ => "",
        };
        let room = match self.zero {
            true => self.width.saturating_sub(sign.len() + radix.len()),
            false => 0,
        };
        self.pad(&format!("{sign}{radix}{digits:0>room$}"), '>')
    }

    fn integer(&self, bits: u128, value: &dyn Number) -> String {
        match self.style {
            "x" | "x?" => format!("{bits:x}"),
            "X" | "X?" => format!("{bits:X}"),
            "o" => format!("{bits:o}"),
            "b" => format!("{bits:b}"),
            _ => self.decimal(value),
        }
    }

    fn decimal(&self, value: &dyn Number) -> String {
        match (self.style, self.precision) {
            ("e", None) => format!("{value:e}"),
            ("e", Some(precision)) => format!("{value:.precision$e}"),
            ("E", None) => format!("{value:E}"),
            ("E", Some(precision)) => format!("{value:.precision$E}"),
            _ => self.plain(value),
        }
    }

    fn plain(&self, value: &dyn Plain) -> String {
        match (self.style.ends_with('?'), self.precision) {
            (true, None) => format!("{value:?}"),
            (true, Some(precision)) => format!("{value:.precision$?}"),
            (false, None) => format!("{value}"),
            (false, Some(precision)) => format!("{value:.precision$}"),
        }
    }

    fn pad(&self, text: &str, default_align: char) -> String {
        let room = self.width.saturating_sub(text.chars().count());
        let before = match self.align.unwrap_or(default_align) {
            '<' => 0,
            '^' => room / 2,
            _ => room,
        };
        let fill = self.fill.unwrap_or(' ').to_string();
        fill.repeat(before) + text + &fill.repeat(room - before)
    }
}

#[cfg(test)]
mod tests {
    use super::ValueType::*;
    use super::*;

    fn ours(text: &'static str, values: &'static [ValueType], words: &[u64]) -> String {
        let site = Site {
            file: "",
            line: 1,
            message: text,
            values,
        };
        message(&site, words)
    }

    macro_rules! agree {
        ($ty:ident, $value:expr, $word:expr; $($text:literal)+) => {$(
            assert_eq!(ours($text, &[$ty], &[$word]), format!($text, $value), "{}", $text);
        )+};
    }

    #[test]
    fn integers_match_core() {
        macro_rules! integers {
            ($($ty:ident $rust:ty),+) => {$(
                for word in [0, 7, 200, 0x8000, 0xdead_beef_8000_0001, u64::MAX] {
                    agree!($ty, word as $rust, word;
                        "{}" "{:?}" "{:x}" "{:#X}" "{:#010x}" "{:+}" "{:+08}" "{:<6}|" "{:é^9}"
                        "{:#b}" "{:#o}" "{:e}" "{:.2E}" "{:#06x?}" "{:<06}" "{0:}>7}" "{:5.1}");
                }
            )+};
        }
        integers!(U8 u8, U16 u16, U32 u32, U64 u64, I8 i8, I16 i16, I32 i32, I64 i64);
    }

    #[test]
    fn floats_match_core() {
        for value in [
            0.0,
            -0.0,
            1.0,
            -2.5,
            0.1,
            1e30,
            1e-9,
            f64::NAN,
            f64::INFINITY,
        ] {
            agree!(F64, value, value.to_bits();
                "{}" "{:?}" "{:.3}" "{:+.0}" "{:10.2}" "{:+010.2}" "{:e}" "{:.1E}" "{:*<8?}" "{:#x?}");
            agree!(F32, value as f32, u64::from((value as f32).to_bits()) | 5 << 32;
                "{}" "{:?}" "{:.3?}" "{:08}");
        }
    }

    #[test]
    fn other_types_match_core() {
        agree!(Bool, true, 1; "{}" "{:?}" "{:7}|" "{:>7?}" "{:.2}");
        agree!(Char, 'é', 0xe9; "{}" "{:?}" "{:3}|" "{:5?}|");
        let wide = ours("{} {:x}", &[I128, I128, U8], &[0, u64::MAX, 255]);
        assert_eq!(wide, format!("{} ff", -1i128 << 64));
    }

    #[test]
    fn arguments_and_braces() {
        let text = ours("{{{1}}} {} {0} {}", &[U32, U32], &[3, 4]);
        assert_eq!(text, "{4} 3 3 4");
        assert_eq!(ours("if a { b } {} {", &[], &[]), "if a { b } {} {");
    }
}
