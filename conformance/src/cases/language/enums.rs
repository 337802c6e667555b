//! Enums, patterns, `Option`, `Result` and `?`.

use crate::prelude::*;

#[device]
#[derive(Clone, Copy, PartialEq)]
enum Token {
    End,
    Byte(u8),
    Wide(u64, bool),
    Scaled { by: f32, times: i16 },
}

#[device]
#[derive(Clone, Copy, PartialEq, Default)]
#[repr(i8)]
enum Level {
    Low = -2,
    #[default]
    Middle,
    High = 100,
}

#[device]
fn token(x: u32) -> Token {
    match x % 4 {
        0 => Token::End,
        1 => Token::Byte((x >> 2) as u8),
        2 => Token::Wide(x as u64 * 0x1_0001, x > 100),
        _ => Token::Scaled {
            times: x as i16,
            by: (x % 16) as f32 * 0.5,
        },
    }
}

#[device]
fn payloads(a: u32, b: u32) -> u32 {
    let mut tokens = [token(a), token(b), token(a + b)];
    if let Token::Byte(byte) = &mut tokens[b as usize % 3] {
        *byte ^= 0x81;
    }
    if let Token::Scaled { ref mut times, by } = tokens[0] {
        *times += by as i16;
    }
    let mut sum = (tokens[0] == tokens[1]) as u32;
    for token in &tokens {
        sum *= 31;
        sum += match token {
            Token::End => 1,
            Token::Byte(small @ 0..=9) => 2 + *small as u32,
            &Token::Byte(byte) => byte as u32 * 3,
            Token::Wide(wide, true) if wide % 3 == 0 => (wide >> 20) as u32,
            Token::Wide(_, flag) => 4 + *flag as u32,
            Token::Scaled { by, times } => (by * *times as f32) as i32 as u32,
        };
    }
    sum
}

#[device]
fn discriminants(a: u32, b: u32) -> u32 {
    let level = [Level::Low, Level::default(), Level::High][a as usize % 3];
    let high = matches!(level, Level::High | Level::Low if b > 3);
    level as u32 + level as u8 as u32 * 2 + high as u32 * 1000 + (level == Level::Middle) as u32
}

#[device]
fn slice_patterns(a: u32, b: u32) -> u32 {
    let cells = [a, b, a ^ b, 7, a % 3];
    let [first, middle @ .., _] = cells;
    let score = match &cells[..b as usize % 6] {
        [] => 1,
        [only] => *only,
        [0 | 1, second] => second + 2,
        [x, .., y] if x == y => 3,
        [_, rest @ .., 7] => rest.len() as u32 + rest.len() as u32 * first,
        [.., last] => last * 5,
    };
    score + middle[2] + middle[a as usize % 3]
}

/// A guard runs again for each alternative that matches.
#[device]
fn guards_and_alternatives(a: u32, b: u32) -> u32 {
    let mut tries = 0;
    let found = match (a % 4, b % 4) {
        (x, _) | (_, x)
            if {
                tries += 1;
                x == 2
            } =>
        {
            10
        }
        whole @ (1 | 3, low @ ..=1) => whole.0 * 20 + low,
        _ => 30,
    };
    found * 4 + tries
}

#[device]
fn halve(x: u32) -> Option<u32> {
    if x % 2 == 0 && x != 0 {
        Some(x / 2)
    } else {
        None
    }
}

#[device]
fn conditional_bindings(a: u32, b: u32) -> u32 {
    let (mut odd, mut twos) = (a, 0);
    while let Some(half) = halve(odd) {
        (odd, twos) = (half, twos + 1);
    }
    let Some(half) = halve(b + twos) else {
        return twos;
    };
    if let Some(quarter) = halve(half)
        && quarter > 1
        && let Token::Byte(byte) = token(quarter)
    {
        return byte as u32;
    }
    odd + half
}

#[device]
fn quarter(x: u32) -> Option<u32> {
    halve(halve(x)?)
}

#[device]
fn parse(x: u32) -> Result<u16, u8> {
    let half = halve(x).ok_or(x as u8)?;
    if half > 0xffff {
        Err(200)
    } else {
        Ok(half as u16)
    }
}

#[device]
fn parse_both(a: u32, b: u32) -> Result<u32, u64> {
    Ok(parse(a)? as u32 + parse(b)? as u32)
}

#[device]
fn question_marks(a: u32, b: u32) -> u32 {
    let nested = if a > b { Some(quarter(a)) } else { None };
    let first = match nested {
        Some(Some(x)) => x,
        Some(None) => 1,
        None => 2,
    };
    first * 1000
        + match parse_both(a, b) {
            Ok(sum) => sum,
            Err(code) => !(code as u32),
        }
}

#[device]
fn option_methods(a: u32, b: u32) -> [u32; 12] {
    let (x, y) = (halve(a), halve(b));
    let mut slot = x;
    let taken = slot.take();
    [
        x.unwrap_or(9),
        x.map(|x| x + b).unwrap_or_default(),
        x.and_then(halve).unwrap_or_else(|| b),
        x.or(y).map_or(1, |x| x * 3),
        x.filter(|x| *x > 3).is_some() as u32,
        x.is_some_and(|x| x > b) as u32 + 2 * y.is_none() as u32,
        x.zip(y).map_or(0, |(x, y)| x ^ y),
        (x == y) as u32 + 2 * (taken == x) as u32 + 4 * (slot == None) as u32,
        (a > b).then_some(a).unwrap_or(b),
        parse(a).ok().map_or(5, u32::from),
        parse(a).map(|x| x + 1).unwrap_or(0) as u32,
        parse(b).is_err() as u32,
    ]
}

differential!(
    payloads, discriminants, slice_patterns, guards_and_alternatives, conditional_bindings,
    question_marks => u32
);
differential!(option_methods => [u32; 12]);
