//! Element-wise kernels, reductions and simulations.

use super::floats;
use crate::{Arg, Expected, Size, Workload};

fn close(arg: usize, values: Vec<f64>, tolerance: f64, floor: f64) -> Vec<Expected> {
    vec![Expected::Close {
        arg,
        values,
        tolerance,
        floor,
    }]
}

fn doubles(arg: &Arg) -> Vec<f64> {
    arg.values::<f32>().into_iter().map(f64::from).collect()
}

pub fn saxpy(size: Size) -> Workload {
    let n = match size {
        Size::Check => 1000,
        Size::Emulate => 1 << 20,
        Size::Time => 1 << 26,
    };
    let [x, y] = [5, 6].map(|seed| Arg::buffer(&floats(seed, n, -1.0, 1.0)));
    let args = vec![x, y, Arg::F32(1.7), Arg::U32(n)];
    Workload::new([n.div_ceil(256), 1], [256, 1], args)
}

pub fn scaled_and_added(workload: &Workload) -> Vec<Expected> {
    let [x, y] = [0, 1].map(|arg| workload.args[arg].values::<f32>());
    let a: f32 = workload.args[2].value();
    let y: Vec<f32> = x.iter().zip(y).map(|(&x, y)| a.mul_add(x, y)).collect();
    vec![Expected::exact(1, &y)]
}

pub fn copy_vec4(size: Size) -> Workload {
    let (n, blocks) = size.pick((1500, 2), (1 << 24, 8192));
    let source = Arg::buffer(&floats(7, n * 4, -1.0, 1.0));
    let args = vec![source, Arg::output(n * 4), Arg::U32(n)];
    Workload::new([blocks, 1], [256, 1], args)
}

pub fn copied(workload: &Workload) -> Vec<Expected> {
    vec![Expected::exact(1, workload.args[0].bytes())]
}

pub fn reduce_sum(size: Size) -> Workload {
    let (n, blocks) = size.pick((5003, 2), (1 << 26, 2048));
    // At the check size, each value is ten times the tolerance or more: losing one shows.
    let x = Arg::buffer(&floats(8, n, 0.5, 1.5));
    let args = vec![x, Arg::buffer(&[0f32]), Arg::U32(n)];
    Workload::new([blocks, 1], [256, 1], args)
}

pub fn summed(workload: &Workload) -> Vec<Expected> {
    let sum = doubles(&workload.args[0]).iter().sum();
    close(1, vec![sum], 1e-5, 0.0)
}

pub fn mandelbrot(size: Size) -> Workload {
    let (width, height, limit): (u32, u32, u32) = size.pick((45, 35, 50), (4096, 4096, 1000));
    let mut args = vec![Arg::output(width * height)];
    args.extend([-2.0, -1.5, 3.0 / width as f32].map(Arg::F32));
    args.extend([width, height, limit].map(Arg::U32));
    Workload::new([width.div_ceil(8), height.div_ceil(32)], [8, 32], args)
}

/// The iteration is chaotic, so the reference has to round where the kernel does.
pub fn escape_times(workload: &Workload) -> Vec<Expected> {
    let [x0, y0, step] = [1, 2, 3].map(|arg| workload.args[arg].value::<f32>());
    let [width, height, limit] = [4, 5, 6].map(|arg| workload.size(arg));
    let escape_time = |pixel: usize| {
        let cr = ((pixel % width) as f32).mul_add(step, x0);
        let ci = ((pixel / width) as f32).mul_add(step, y0);
        let (mut r, mut i) = (0f32, 0f32);
        let escaped = (1..limit).find(|_| {
            (r, i) = (r.mul_add(r, (-i).mul_add(i, cr)), (2.0 * r).mul_add(i, ci));
            r.mul_add(r, i * i) > 4.0
        });
        escaped.unwrap_or(limit) as u32
    };
    let times: Vec<u32> = (0..width * height).map(escape_time).collect();
    vec![Expected::exact(0, &times)]
}

pub fn nbody(size: Size) -> Workload {
    let n = size.pick(600, 1 << 18);
    let bodies = Arg::buffer(&floats(9, n * 4, 0.25, 2.0));
    let args = vec![bodies, Arg::output(n * 4), Arg::F32(0.01), Arg::U32(n)];
    Workload::new([n.div_ceil(512), 1], [256, 1], args)
}

pub fn accelerations(workload: &Workload) -> Vec<Expected> {
    let bodies = doubles(&workload.args[0]);
    let soften = f64::from(workload.args[2].value::<f32>());
    let acceleration = |body: &[f64]| {
        let mut sum = [0.0; 4];
        for other in bodies.chunks(4) {
            let d = [0, 1, 2].map(|axis| other[axis] - body[axis]);
            let pull = other[3] / (d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + soften).powf(1.5);
            (0..3).for_each(|axis| sum[axis] += d[axis] * pull);
        }
        sum
    };
    // The pulls cancel, so the error scales with their number and not with their sum.
    let floor = workload.size(3) as f64;
    let values = bodies.chunks(4).flat_map(acceleration).collect();
    close(1, values, 1e-5, floor)
}

pub fn rmsnorm(size: Size) -> Workload {
    let (rows, cols) = size.pick((3, 1100), (16384, 4096));
    let args = vec![
        Arg::buffer(&floats(10, rows * cols, -3.0, 3.0)),
        Arg::buffer(&floats(11, cols, 0.5, 1.5)),
        Arg::output(rows * cols),
        Arg::F32(0.01),
        Arg::U32(cols),
    ];
    Workload::new([rows, 1], [256, 1], args)
}

pub fn normalised(workload: &Workload) -> Vec<Expected> {
    let [input, weights] = [0, 1].map(|arg| doubles(&workload.args[arg]));
    let eps = f64::from(workload.args[3].value::<f32>());
    let mut values = Vec::new();
    for row in input.chunks(weights.len()) {
        let root = (row.iter().map(|x| x * x).sum::<f64>() / row.len() as f64 + eps).sqrt();
        values.extend(row.iter().zip(&weights).map(|(x, w)| x * w / root));
    }
    close(2, values, 1e-5, 0.0)
}

pub fn softmax_rows(size: Size) -> Workload {
    let (rows, cols) = size.pick((3, 1100), (16384, 4096));
    let input = Arg::buffer(&floats(12, rows * cols, -4.0, 4.0));
    let args = vec![input, Arg::output(rows * cols), Arg::U32(cols)];
    Workload::new([rows, 1], [256, 1], args)
}

pub fn softmaxed(workload: &Workload) -> Vec<Expected> {
    let mut values = Vec::new();
    for row in doubles(&workload.args[0]).chunks(workload.size(2)) {
        let sum: f64 = row.iter().map(|x| x.exp()).sum();
        values.extend(row.iter().map(|x| x.exp() / sum));
    }
    close(1, values, 1e-5, 0.0)
}
