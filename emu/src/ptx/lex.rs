//! Splits PTX text into tokens, dropping spaces and comments.

use super::invalid;
use super::syntax::Remark;
use super::types::Literal;
use crate::Result;
use isowave_lean::*;
use std::collections::VecDeque;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    /// An identifier, or an opcode with its modifiers.
    Word(&'a str),
    /// One name after a dot.
    Directive(&'a str),
    Number(Literal),
    Text(&'a str),
    Mark(u8),
    End,
}

#[derive(Clone, Copy)]
pub struct Lexeme<'a> {
    pub token: Token<'a>,
    pub line: u32,
    /// The byte offset in the text.
    pub start: usize,
}

/// Remarks, each with the number of tokens before it and its line.
pub type Remarks<'a> = VecDeque<(usize, u32, Remark<'a>)>;

/// The tokens of `text`, closed by [`Token::End`].
pub fn lex(text: &str) -> Result<(Vec<Lexeme<'_>>, Remarks<'_>)> {
    let bytes = text.as_bytes();
    let (mut lexemes, mut remarks) = (Vec::new(), Remarks::new());
    let (mut start, mut line) = (0, 1);
    while let Some(&first) = bytes.get(start) {
        let rest = &text[start..];
        let (token, len) = match first {
            b' ' | b'\t' | b'\r' | b'\n' => (None, 1),
            b'/' if rest.starts_with("//") => {
                let len = rest.find('\n').unwrap_or(rest.len());
                if let Some(remark) = remark(rest[2..len].trim()) {
                    remarks.push_back((lexemes.len(), line, remark));
                }
                (None, len)
            }
            b'/' if rest.starts_with("/*") => {
                let end = rest[2..].find("*/");
                (
                    None,
                    end.ok_or_else(|| invalid(line, "a comment is not closed"))? + 4,
                )
            }
            b'"' => {
                let len =
                    string_len(rest).ok_or_else(|| invalid(line, "a string is not closed"))?;
                (Some(Token::Text(&rest[1..len - 1])), len)
            }
            b'.' => {
                let len = word_len(rest, false);
                (Some(Token::Directive(&rest[1..len])), len)
            }
            b'0'..=b'9' => {
                let word = &rest[..number_len(rest)];
                let bad = || invalid(line, format_args!("`{word}` is not a number"));
                (
                    Some(Token::Number(number(word).ok_or_else(bad)?)),
                    word.len(),
                )
            }
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | b'%' => {
                let len = word_len(rest, true);
                (Some(Token::Word(&rest[..len])), len)
            }
            b'!'..=b'~' => (Some(Token::Mark(first)), 1),
            _ => return Err(invalid(line, format_args!("byte {first:#04x} is not PTX"))),
        };
        match token {
            Some(token) => lexemes.push(Lexeme { token, line, start }),
            None => line += rest[..len].bytes().such_that(|&b| b == b'\n').count() as u32,
        }
        start += len;
    }
    lexemes.push(Lexeme {
        token: Token::End,
        line,
        start,
    });
    Ok((lexemes, remarks))
}

fn remark(comment: &str) -> Option<Remark<'_>> {
    let named = |name: &str, sigil| name.starts_with(sigil) && word_len(name, false) == name.len();
    Some(match comment.split_once(' ')? {
        ("uniform", name) if named(name, '%') => Remark::WaveUniform(name),
        ("uniform", rest) => Remark::BlockUniform(
            rest.strip_suffix(" in block")
                .filter(|name| named(name, '%'))?,
        ),
        ("within", name) if named(name, '$') => Remark::Within(name),
        ("loop", "begins") => Remark::LoopBegins,
        ("loop", "repeats") => Remark::LoopRepeats,
        ("loop", "ends") => Remark::LoopEnds,
        ("orders", "shared memory only") => Remark::SharedOnly,
        _ => return None,
    })
}

fn word_len(text: &str, dotted: bool) -> usize {
    let bytes = text.as_bytes();
    let mut len = 1;
    loop {
        len += match bytes[len..] {
            [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$', ..] => 1,
            [b'.', ..] if dotted => 1,
            [b':', b':', ..] => 2,
            _ => return len,
        };
    }
}

/// A string has no escapes.
fn string_len(text: &str) -> Option<usize> {
    let end = 1 + text[1..].find(['"', '\n'])?;
    text[end..].starts_with('"').then_some(end + 1)
}

fn is_decimal(digits: &str) -> bool {
    digits
        .bytes()
        .all(|byte| byte.is_ascii_digit() || byte == b'.')
}

fn number_len(text: &str) -> usize {
    let len = word_len(text, true);
    let in_exponent = text[..len].strip_suffix(['e', 'E']).is_some_and(is_decimal);
    if in_exponent && text[len..].starts_with(['+', '-']) {
        len + word_len(&text[len..], false)
    } else {
        len
    }
}

fn number(word: &str) -> Option<Literal> {
    let integer = |digits: &str, radix| {
        let digits = digits.strip_suffix('U').unwrap_or(digits);
        u64::from_str_radix(digits, radix)
            .ok()
            .map(Literal::Integer)
    };
    match word.split_at(word.len().min(2)) {
        ("0x" | "0X", digits) => integer(digits, 16),
        ("0b" | "0B", digits) => integer(digits, 2),
        ("0f" | "0F", digits) if digits.len() == 8 => {
            u32::from_str_radix(digits, 16).ok().map(Literal::Single)
        }
        ("0d" | "0D", digits) if digits.len() == 16 => {
            u64::from_str_radix(digits, 16).ok().map(Literal::Double)
        }
        _ if word.contains(['.', 'e', 'E']) => {
            Some(Literal::Double(word.parse::<f64>().ok()?.to_bits()))
        }
        _ => integer(word, if word.starts_with('0') { 8 } else { 10 }),
    }
}
