//! Floating-point arithmetic.
//!
//! An instruction with no rounding modifier rounds to nearest and is never contracted. The
//! approximate ones are computed in `f64` and rounded, so they are closer than the hardware's.

use crate::ptx::code::Action;
use crate::ptx::decode::{Decoded, Decoder, unsupported_type};
use crate::ptx::registers::{
    LANES, Mask, Reg, Registers, Row, active_lanes, every_lane, lanes_where,
};
use crate::ptx::types::Type;
use crate::rounding::{Format, Rounding, sum_for_rounding};
use isowave_lean::*;

/// What happens to operands and result around the operation itself.
#[derive(Clone, Copy)]
pub struct Mode {
    pub format: Format,
    pub rounding: Rounding,
    pub flush: bool,
    pub saturate: bool,
}

impl Mode {
    pub fn read(self, bits: u64) -> f64 {
        self.format.value(if self.flush {
            self.format.flush(bits)
        } else {
            bits
        })
    }

    pub fn write(self, value: f64) -> u64 {
        let value = match self.saturate {
            true if value > 0.0 => value.min(1.0),
            true => 0.0,
            false => value,
        };
        let bits = self.format.round(value, self.rounding);
        if self.flush {
            self.format.flush(bits)
        } else {
            bits
        }
    }

    /// A sum that [`Self::write`] rounds correctly.
    pub fn sum(self, a: f64, b: f64) -> f64 {
        if self.format == Format::DOUBLE {
            a + b
        } else {
            sum_for_rounding(a, b, self.rounding)
        }
    }
}

type Operation = fn(Mode, [f64; 3]) -> f64;

pub fn decode(d: &mut Decoder<'_>, mnemonic: &str, ty: Type, format: Format) -> Decoded {
    let (rounds, approximates) = match mnemonic {
        "add" | "sub" | "mul" | "fma" | "mad" => (true, false),
        "div" | "sqrt" | "rcp" => (true, true),
        "rsqrt" | "ex2" | "lg2" | "sin" | "cos" | "tanh" => (false, true),
        _ => (false, false),
    };
    let approximate = approximates && d.flag("approx");
    let full = mnemonic == "div" && ty == Type::F32 && !approximate && d.flag("full");
    let rounding = if rounds && !approximate && !full {
        d.lookup(&Rounding::TO_FLOAT)
    } else {
        None
    };
    let needs_one = approximates || matches!(mnemonic, "fma" | "mad");
    if needs_one && rounding.is_none() && !approximate && !full {
        return Err("expected a rounding modifier or `.approx`".to_owned());
    }
    let mode = Mode {
        format,
        rounding: rounding.unwrap_or(Rounding::Nearest),
        flush: (ty != Type::F64 || approximate) && mnemonic != "copysign" && d.flag("ftz"),
        saturate: ty != Type::F64 && rounds && !approximates && d.flag("sat"),
    };
    if ty == Type::F64 && mode.rounding != Rounding::Nearest {
        return Err("`f64` arithmetic is supported only with rounding to nearest".to_owned());
    }
    let keeps_nan = matches!(mnemonic, "min" | "max") && ty != Type::F64 && d.flag("NaN");
    let plain = mode.rounding == Rounding::Nearest && !mode.flush && !mode.saturate && !keeps_nan;
    if plain
        && !approximate
        && let Some(action) = common(d, mnemonic, ty)
    {
        return action;
    }
    let (arity, f): (usize, Operation) = match mnemonic {
        "add" => (2, |mode, [a, b, _]| mode.sum(a, b)),
        "sub" => (2, |mode, [a, b, _]| mode.sum(a, -b)),
        "mul" => (2, |_, [a, b, _]| a * b),
        "fma" | "mad" => (3, |mode, [a, b, c]| mode.sum(a * b, c)),
        // This one multiplies by a reciprocal that is flushed to zero.
        "div" if approximate => (2, |_, [a, b, _]| {
            if b.abs() > 2f64.powi(126) {
                a * 0f64.copysign(b)
            } else {
                a / b
            }
        }),
        "div" => (2, |_, [a, b, _]| a / b),
        "sqrt" => (1, |_, [a, ..]| a.sqrt()),
        "rcp" => (1, |mode, [a, ..]| coarse(mode, 1.0 / a)),
        "rsqrt" => (1, |mode, [a, ..]| coarse(mode, 1.0 / a.sqrt())),
        "ex2" if ty != Type::F64 => (1, |_, [a, ..]| a.exp2()),
        "tanh" if ty != Type::F64 => (1, |_, [a, ..]| a.tanh()),
        "lg2" if ty == Type::F32 => (1, |_, [a, ..]| a.log2()),
        "sin" if ty == Type::F32 => (1, |_, [a, ..]| a.sin()),
        "cos" if ty == Type::F32 => (1, |_, [a, ..]| a.cos()),
        "neg" => (1, |_, [a, ..]| -a),
        "abs" => (1, |_, [a, ..]| a.abs()),
        "min" | "max" => match (mnemonic, keeps_nan) {
            ("min", false) => (2, |_, [a, b, _]| min(a, b)),
            (_, false) => (2, |_, [a, b, _]| -min(-a, -b)),
            ("min", true) => (2, |_, [a, b, _]| min_or_nan(a, b)),
            (_, true) => (2, |_, [a, b, _]| -min_or_nan(-a, -b)),
        },
        _ => return Err(unsupported_type()),
    };
    let one = move |[a, b, c, _]: [u64; 4]| {
        mode.write(f(mode, [mode.read(a), mode.read(b), mode.read(c)]))
    };
    if ty.is_pair() {
        d.general(ty, &[ty; 3][..arity], move |pairs| {
            one(pairs.map_each(|pair| pair & 0xffff)) | one(pairs.map_each(|pair| pair >> 16)) << 16
        })
    } else {
        d.general(ty, &[ty; 3][..arity], one)
    }
}

/// The `.approx.ftz.f64` forms give only the high word of their result.
fn coarse(mode: Mode, value: f64) -> f64 {
    if mode.format == Format::DOUBLE && mode.flush {
        f64::from_bits(value.to_bits() & !0xffff_ffff)
    } else {
        value
    }
}

/// Ignores one NaN, and puts -0 below +0.
fn min(a: f64, b: f64) -> f64 {
    if a < b || b.is_nan() || a == b && a.is_sign_negative() {
        a
    } else {
        b
    }
}

fn min_or_nan(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() {
        f64::NAN
    } else {
        min(a, b)
    }
}

/// The hardware's `f32` arithmetic has one NaN.
#[cfg_attr(not(debug_assertions), inline(always))]
fn canonical(value: f32) -> u32 {
    if value.is_nan() {
        0x7fff_ffff
    } else {
        value.to_bits()
    }
}

/// The instructions that the host has too.
fn common(d: &mut Decoder<'_>, mnemonic: &str, ty: Type) -> Option<Decoded> {
    Some(match (mnemonic, ty) {
        ("add", Type::F32) => d.binary(|a: f32, b: f32| canonical(a + b)),
        ("sub", Type::F32) => d.binary(|a: f32, b: f32| canonical(a - b)),
        ("mul", Type::F32) => d.binary(|a: f32, b: f32| canonical(a * b)),
        ("div", Type::F32) => d.binary(|a: f32, b: f32| canonical(a / b)),
        ("sqrt", Type::F32) => d.unary(|a: f32| canonical(a.sqrt())),
        ("neg", Type::F32) => d.unary(|a: f32| -a),
        ("abs", Type::F32) => d.unary(f32::abs),
        ("min", Type::F32) => d.binary(|a: f32, b: f32| canonical(min(a.into(), b.into()) as f32)),
        ("max", Type::F32) => {
            d.binary(|a: f32, b: f32| canonical(-min((-a).into(), (-b).into()) as f32))
        }
        ("copysign", Type::F32) => d.binary(|sign: f32, b: f32| b.copysign(sign)),
        ("fma" | "mad", Type::F32) => d.operands(ty, [ty; 3]).map(|(dest, sources)| {
            Action::compute(move |registers, mask| {
                registers.write(dest, mask, &fused_multiply_add(registers, sources, mask));
            })
        }),
        ("add", Type::F64) => d.binary(|a: f64, b: f64| a + b),
        ("sub", Type::F64) => d.binary(|a: f64, b: f64| a - b),
        ("mul", Type::F64) => d.binary(|a: f64, b: f64| a * b),
        ("div", Type::F64) => d.binary(|a: f64, b: f64| a / b),
        ("copysign", Type::F64) => d.binary(|sign: f64, b: f64| b.copysign(sign)),
        ("fma" | "mad", Type::F64) => d.ternary(f64::mul_add),
        _ => return None,
    })
}

/// `mul_add` is a call for each lane unless the build targets FMA hardware. In `f64` the product
/// is exact, and rounding the sum twice is harmless unless the first rounding lands halfway
/// between two `f32`s or the result is subnormal; only then is the call needed.
fn fused_multiply_add(registers: &Registers, [a, b, c]: [Reg; 3], mask: Mask) -> Row {
    let (a, b, c) = (registers.row(a), registers.row(b), registers.row(c));
    let float = f32::from_bits;
    let (mut row, mut dropped) = ([0; LANES], [0; LANES]);
    every_lane!(lane => {
        let sum = float(a[lane]) as f64 * float(b[lane]) as f64 + float(c[lane]) as f64;
        (row[lane], dropped[lane]) = ((sum as f32).to_bits(), sum.to_bits() as u32);
    });
    let doubtful = lanes_where(
        #[cfg_attr(not(debug_assertions), inline(always))]
        |lane| {
            let magnitude = (row[lane] & 0x7fff_ffff) as i32;
            let unusual = (magnitude > 0) & (magnitude <= 0x80_0000) | (magnitude > 0x7f80_0000);
            (dropped[lane] << 3 == 1 << 31) | unusual
        },
    );
    active_lanes!(lane in mask & doubtful => {
        row[lane] = canonical(float(a[lane]).mul_add(float(b[lane]), float(c[lane])));
    });
    row
}
