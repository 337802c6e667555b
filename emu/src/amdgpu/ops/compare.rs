//! Vector comparisons.

use super::{F16, Float, Value, VectorOp, binary, rare};

/// `relations` has a bit for each outcome that gives true: less, equal, greater, unordered.
pub fn compare(ty: &str, relations: u32) -> Option<VectorOp> {
    Some(match ty {
        "f16" => ordered(relations, F16::widen),
        "f32" => ordered(relations, |a: f32| a),
        "f64" => ordered(relations, |a: f64| a),
        "i16" => ordered(relations, |a: i16| a),
        "u16" => ordered(relations, |a: u16| a),
        "i32" => ordered(relations, |a: i32| a),
        "u32" => ordered(relations, |a: u32| a),
        "i64" => ordered(relations, |a: i64| a),
        "u64" => ordered(relations, |a: u64| a),
        _ => return None,
    })
}

fn ordered<T: Value, K: PartialOrd>(
    relations: u32,
    key: impl Fn(T) -> K + Send + Sync + 'static,
) -> VectorOp {
    binary(move |a: T, b: T| {
        let (a, b) = (key(a), key(b));
        let outcome = u32::from(a < b) | u32::from(a == b) << 1 | u32::from(a > b) << 2;
        (outcome | u32::from(outcome == 0) << 3) & relations != 0
    })
}

pub fn class(ty: &str) -> Option<VectorOp> {
    Some(match ty {
        "f16" => rare::binary(|a: F16, classes: u16| is_in(a, classes.into())),
        "f32" => rare::binary(is_in::<f32>),
        "f64" => rare::binary(is_in::<f64>),
        _ => return None,
    })
}

/// The classes are the two kinds of NaN, then eight from minus to plus infinity.
fn is_in<F: Float>(a: F, classes: u32) -> bool {
    let value = a.widen();
    let size = match a.biased_exponent() {
        0 => u32::from(value != 0.0),
        _ => 2 + u32::from(value.is_infinite()),
    };
    let class = if value.is_nan() {
        u32::from(!a.is_signalling())
    } else if value.is_sign_negative() {
        5 - size
    } else {
        6 + size
    };
    classes >> class & 1 != 0
}
