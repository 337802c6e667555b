//! Maths gives the bits of the same source compiled by rustc, whose error `tests/accuracy.rs`
//! measures. Under `fast_math` it is only close.

use crate::prelude::*;

macro_rules! precision {
    ($module:ident, $t:ident, $host:ident) => {
        mod $module {
            use crate::differential::Plan;
            use crate::maths::$host as host;
            use crate::prelude::*;

            family!(exponentials, $t, 7, |x, y| exp exp2 exp_m1 sinh cosh tanh; [erf(x)], [host::erf(x)]);
            family!(logarithms, $t, 5, |x, y| ln log2 log10 ln_1p; [x.powf(y)], [host::powf(x, y)]);
            family!(roots, $t, 5, |x, y| cbrt asinh acosh atanh; [x.hypot(y)], [host::hypot(x, y)]);
            family!(circular, $t, 4, |x, y| sin cos tan; [y.sin_cos().1], [host::cos(y)]);
            family!(squares, $t, 1, |x, y| ; [x.powf(2.0)], [host::powf(x, 2.0)]);
            family!(powers_of_two, $t, 1, |x, y| ; [$t::powf(2.0, x)], [host::powf(2.0, x)]);
            family!(fractions, $t, 1, |x, y| ; [x % 1.0], [x % 1.0]);
            family!(remainders, $t, 1, |x, y| ; [x % -256.0], [x % -256.0]);
            family!(of_bytes, $t, 1, |x, y| ; [x.to_bits() as u8 as $t / 255.0], [x.to_bits() as u8 as $t / 255.0]);
            family!(of_words, $t, 1, |x, y| ; [x.to_bits() as i64 as $t / -0.3], [x.to_bits() as i64 as $t / -0.3]);
            family!(inverses, $t, 4, |x, y| asin acos atan; [x.atan2(y)], [host::atan2(x, y)]);
        }
    };
}

macro_rules! family {
    ($name:ident, $t:ident, $count:literal, |$x:ident, $y:ident| $($method:ident)*;
     [$other:expr], [$expected:expr]) => {
        mod $name {
            use crate::prelude::*;

            #[kernel]
            pub fn evaluate(a: &[$t], b: &[$t], out: &mut [[$t; $count]]) {
                let i = global_idx().x;
                if i < out.len() {
                    let ($x, $y) = (a[i], b[i]);
                    let _ = $y;
                    out[i] = [$($x.$method(),)* $other];
                }
            }
        }

        fn $name(device: &Device) -> Outcome {
            let expected = |$x: $t, $y: $t| {
                let _ = $y;
                [$(host::$method($x),)* $expected]
            };
            Plan::pairs(8000).compare(device, expected, |a, b, out| {
                $name::evaluate::launch(device, Grid::cover(out.len()), a, b, out)
            })
        }
        cases!($name);
    };
}

precision!(on_f32, f32, single);
precision!(on_f64, f64, double);

#[device(fast_math)]
fn hasty(x: f32, y: f32) -> [f32; 16] {
    let (sine, cosine) = x.sin_cos();
    [
        x.exp(),
        x.exp2(),
        x.ln(),
        x.log2(),
        x.log10(),
        sine,
        cosine,
        (x / 4.0).tan(),
        x.tanh(),
        x.powf(y),
        2f32.powf(x),
        x.sqrt(),
        y / x.sqrt(),
        x.recip(),
        x.powi(-2),
        x.log(3.0),
    ]
}

#[kernel]
fn hasty_kernel(inputs: &[[f32; 2]], out: &mut [[f32; 16]]) {
    let i = global_idx().x;
    if i < out.len() {
        out[i] = hasty(inputs[i][0], inputs[i][1]);
    }
}

fn fast_math_is_close_and_keeps_special_values(device: &Device) -> Outcome {
    let special = [0.0, 1.0, -1.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    let values = (-40..40).map(|step| step as f32 * 0.077).chain(special);
    let powers = [0.0, 2.0, 3.0, -1.5, f32::INFINITY, f32::NAN];
    let inputs: Vec<_> = values.flat_map(|x| powers.map(|y| [x, y])).collect();
    let mut out = device.zeros(inputs.len())?;
    hasty_kernel::launch(
        device,
        Grid::cover(inputs.len()),
        &device.upload(&inputs)?,
        &mut out,
    )?;
    for (&[x, y], found) in inputs.iter().zip(out.to_vec()?) {
        for (index, (found, right)) in found.into_iter().zip(hasty(x, y)).enumerate() {
            let close = right.is_finite() && (found - right).abs() <= 1e-5 * right.abs().max(1.0);
            let agrees = close || found == right || found.is_nan() && right.is_nan();
            ensure!(
                agrees,
                "function {index} of ({x}, {y}) gave {found}, not {right}"
            );
        }
    }
    Ok(Output::default())
}

#[device(fast_math)]
fn loose_product(a: f32, b: f32) -> f32 {
    a * b
}

#[device]
fn exact_product(a: f32, b: f32) -> f32 {
    a * b
}

#[device]
fn exact_difference(a: f32, b: f32) -> f32 {
    a - b
}

#[kernel(fast_math)]
fn errors_of_a_product(inputs: &[f32; 3], out: &mut [f32; 7]) {
    let [a, b, rounded] = *inputs;
    let mut running = a;
    running *= b;
    running -= rounded;
    let terms = [-rounded, a].into_iter().zip([1.0, b]);
    *out = [
        running,
        loose_product(a, b) - rounded,
        -(rounded - a * b),
        terms.map(|(x, y)| x * y).sum(),
        inputs[2..].iter().fold(b, |factor, last| a * factor - last),
        exact_product(a, b) - rounded,
        exact_difference(a * b, rounded),
    ];
}

/// Only a fused operation sees what the product loses in rounding.
fn a_sum_and_a_product_fuse_if_both_are_fast_math(device: &Device) -> Outcome {
    let (a, b, mut out) = (1.1f32, 3.7, device.zeros(7)?);
    let (inputs, lost) = (device.upload(&[a, b, a * b])?, a.mul_add(b, -(a * b)));
    errors_of_a_product::launch(device, Grid::new(1, 1), &inputs, &mut out)?;
    ensure!(lost != 0.0);
    same(&out.to_vec()?, &[lost, lost, lost, lost, lost, 0.0, 0.0])
}

#[kernel(fast_math)]
fn whole_roots(values: &mut [u32]) {
    values[global_idx().x] = values[global_idx().x].isqrt();
}

fn fast_math_leaves_integers_exact(device: &Device) -> Outcome {
    let roots = (1..=u32::from(u16::MAX)).step_by(16);
    let squares: Vec<_> = roots.flat_map(|n| [n * n - 1, n * n]).collect();
    let mut values = device.upload(&squares)?;
    whole_roots::launch(device, Grid::cover(squares.len()), &mut values)?;
    same(
        &values.to_vec()?,
        &Vec::from_iter(squares.iter().map(|n| n.isqrt())),
    )
}

cases!(
    fast_math_is_close_and_keeps_special_values,
    a_sum_and_a_product_fuse_if_both_are_fast_math,
    fast_math_leaves_integers_exact
);
