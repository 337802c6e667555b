//! Literals and inputs, which favour the values at which compilers go wrong.

use super::types::{SEQUENCE, TUPLE, Type};
use fastrand::Rng;

const FLOATS: [f64; 20] = [
    0.0,
    0.0,
    0.5,
    1.0,
    1.0,
    2.0,
    2.5,
    0.1,
    3.0,
    7.5,
    255.5,
    300.0,
    65536.0,
    16777217.0,
    2147483648.0,
    4294967296.0,
    9.223372036854776e18,
    1e-40,
    1e30,
    0.49999999999999994,
];

fn float(random: &mut Rng) -> f64 {
    let magnitude = match random.u32(..4) {
        0 => random.f64() * 1000.0,
        _ => FLOATS[random.usize(..FLOATS.len())],
    };
    if random.u32(..3) == 0 {
        -magnitude
    } else {
        magnitude
    }
}

fn integer(random: &mut Rng, bits: u32) -> u128 {
    match random.u32(..10) {
        ..3 => random.u128(..10),
        3 => random.u128(..300),
        4 => random.u128(..10).wrapping_neg(),
        5 | 6 => (1u128 << random.u32(..bits)) + random.u128(..3) - 1,
        7 => (1u128 << (bits / 8 * random.u32(1..=8) - 1)) - random.u128(..2),
        _ => random.u128(..) >> random.u32(128 - bits..128),
    }
}

/// One word of a program's input.
pub fn word(random: &mut Rng) -> u64 {
    match random.u32(..12) {
        0 => float(random).to_bits(),
        1 => (float(random) as f32).to_bits().into(),
        2..6 => random.u64(..),
        _ => integer(random, 64) as u64,
    }
}

pub fn literal(random: &mut Rng, ty: &Type) -> String {
    if ty.is_float() {
        return match random.u32(..30) {
            0 => format!("{ty}::NAN"),
            1 => format!("{ty}::INFINITY"),
            2 => format!("{ty}::MIN"),
            _ => format!("{:?}{ty}", float(random)),
        };
    }
    let unused = 128 - ty.bits();
    let value = integer(random, ty.bits()) << unused;
    match random.u32(..20) {
        0 => format!("{ty}::MAX"),
        _ if ty.is_signed() => format!("{}{ty}", value as i128 >> unused),
        _ => format!("{}{ty}", value >> unused),
    }
}

/// The plainest expression of a type that [`Type::is_value`].
pub fn plainest(ty: &Type) -> String {
    let parts: Vec<_> = ty.arguments.iter().map(plainest).collect();
    let types = ty
        .to_string()
        .split_off(ty.to_string().find('<').unwrap_or(0));
    match ty.name {
        "bool" => "true".to_owned(),
        TUPLE => format!("({})", parts.join(", ")),
        SEQUENCE => format!("[{}; {}]", parts[0], ty.arguments[1]),
        "Option" => format!("Some({})", parts[0]),
        "Result" => format!("Ok::{types}({})", parts[0]),
        "Couple" => format!("Couple {{ first: {}, second: {} }}", parts[0], parts[1]),
        "Choice" => format!("Choice::{types}::Empty"),
        "Vector" => format!("Vector({0}, {0})", parts[0]),
        "Level" => "Level::Low".to_owned(),
        name => format!("1{name}"),
    }
}

/// An expression of type `u64` that depends on all of `value`, which is a place.
pub fn digest(value: &str, ty: &Type) -> String {
    let part = |value: &str, index: usize| digest(value, &ty.arguments[index]);
    let field = |name: &str, index| part(&format!("{value}.{name}"), index);
    match ty.name {
        "f32" => format!("bits32({value}) as u64"),
        "f64" => format!("bits({value})"),
        "u128" | "i128" => format!("({value} ^ {value} >> 61 >> 3) as u64"),
        TUPLE => {
            let fields = (0..ty.arguments.len()).map(|index| field(&index.to_string(), index));
            fields
                .reduce(|all, next| format!("({all} * 31 + {next})"))
                .unwrap_or_default()
        }
        SEQUENCE => format!(
            "({{ let (s, mut h) = (&{value}, 0u64); for i in 0..s.len() {{ h = h * 31 + {}; }} h }})",
            part("s[i]", 0)
        ),
        "Option" => format!(
            "(match {value} {{ Some(x) => {}, None => 77 }})",
            part("x", 0)
        ),
        "Result" => {
            format!(
                "(match {value} {{ Ok(x) => {}, Err(x) => 77 + {} }})",
                part("x", 0),
                part("x", 1)
            )
        }
        "Choice" => format!(
            "(match {value} {{ Choice::Empty => 77, Choice::One(x) => {0}, \
             Choice::Both {{ left: x, right: y }} => {0} * 31 + {1} }})",
            part("x", 0),
            part("y", 1)
        ),
        "Couple" => format!("({} * 31 + {})", field("first", 0), field("second", 1)),
        "Vector" => format!("({} * 31 + {})", field("0", 0), field("1", 0)),
        _ => format!("{value} as u64"),
    }
}
