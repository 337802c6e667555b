//! The `approx` functions. Their last bits are the hardware's own, so devices are compared only
//! at arguments with an exact result.

use crate::prelude::*;
use std::f32::consts::PI;

#[device]
fn all_six(x: [f32; 6]) -> [f32; 6] {
    [
        approx::exp2(x[0]),
        approx::log2(x[1]),
        approx::rsqrt(x[2]),
        approx::recip(x[3]),
        approx::sin(x[4]),
        approx::cos(x[5]),
    ]
}

#[kernel]
fn approximate(x: &[[f32; 6]], out: &mut [[[f32; 6]; 3]]) {
    let (block, i) = (block_idx().x, global_idx().x);
    let constants = all_six([1.5, 10.0, 3.0, -7.0, 1.0, 2.0]);
    out[i] = [all_six(x[i]), all_six(x[block]), constants];
}

fn run(device: &Device, x: &[[f32; 6]]) -> isowave::Result<Vec<[[f32; 6]; 3]>> {
    let (input, mut out) = (device.upload(x)?, device.zeros(x.len())?);
    approximate::launch(device, Grid::new(x.len() / 2, 2), &input, &mut out)?;
    out.to_vec()
}

fn within_the_hardware_bounds(device: &Device) -> Outcome {
    const NAMES: [&str; 6] = ["exp2", "log2", "rsqrt", "recip", "sin", "cos"];
    let arguments = |i: i32| {
        let unit = i as f32 / 500.0;
        let (large, angle) = ((unit * 100.0).exp2(), unit * PI);
        [
            unit * 100.0,
            large,
            large,
            large.copysign(unit),
            angle,
            angle,
        ]
    };
    let x: Vec<[f32; 6]> = (-500..500).map(arguments).collect();
    for (i, found) in run(device, &x)?.into_iter().enumerate() {
        let arguments = [x[i], x[i / 2], [1.5, 10.0, 3.0, -7.0, 1.0, 2.0]];
        for (found, x) in found.into_iter().zip(arguments) {
            for (f, right) in all_six(x).into_iter().enumerate() {
                // Near their zeros, the errors of `log2`, `sin` and `cos` are absolute.
                let floor = [0.0, 1.0, 0.0, 0.0, 1.0, 1.0][f];
                let (name, x, found) = (NAMES[f], x[f], found[f]);
                ensure!(
                    (found - right).abs() <= 1e-6 * right.abs().max(floor),
                    "{name}({x:e}) is {found:e}, expected about {right:e}"
                );
            }
        }
    }
    Ok(Output::default())
}

fn special_values(device: &Device) -> Outcome {
    const INFINITY: f32 = f32::INFINITY;
    let x = [
        [0.0; 6],
        [INFINITY; 6],
        [-INFINITY; 6],
        [f32::NAN; 6],
        [200.0, -1.0, -1.0, -0.0, 0.0, 0.0],
        [-200.0, -0.0, -0.0, 0.0, 0.0, -0.0],
    ];
    let found: Vec<[f32; 6]> = run(device, &x)?.into_iter().map(|row| row[0]).collect();
    same(&found, &x.map(all_six))
}

cases!(within_the_hardware_bounds, special_values);
