//! Dense and sparse matrices, and images.

use super::{bytes, floats};
use crate::{Arg, Expected, Size, Workload};
use fastrand::Rng;

fn factors_and_product(m: u32, n: u32, k: u32) -> Vec<Arg> {
    vec![
        Arg::buffer(&floats(13, m * k, -1.0, 1.0)),
        Arg::buffer(&floats(14, k * n, -1.0, 1.0)),
        Arg::output(m * n),
    ]
}

pub fn sgemm_naive(size: Size) -> Workload {
    let [m, n, k] = match size {
        Size::Check => [20, 40, 19],
        Size::Emulate => [192; 3],
        Size::Time => [2048; 3],
    };
    let mut args = factors_and_product(m, n, k);
    args.extend([m, n, k].map(Arg::U32));
    Workload::new([n.div_ceil(32), m.div_ceil(8)], [32, 8], args)
}

pub fn sgemm_tiled(size: Size) -> Workload {
    let [m, n, k] = size.pick([128, 256, 24], [4096; 3]);
    let mut args = factors_and_product(m, n, k);
    args.extend([n, k].map(Arg::U32));
    Workload::new([n / 128, m / 128], [256, 1], args)
}

/// Both kernels end their arguments with `n, k`, and fuse their products in the order of `k`.
pub fn product(workload: &Workload) -> Vec<Expected> {
    let [a, b] = [0, 1].map(|arg| workload.args[arg].values::<f32>());
    let [n, k] = [2, 1].map(|back| workload.size(workload.args.len() - back));
    let mut c = vec![0f32; a.len() / k * n];
    for (a_row, c_row) in a.chunks(k).zip(c.chunks_mut(n)) {
        for (a, b_row) in a_row.iter().zip(b.chunks(n)) {
            for (c, &b) in c_row.iter_mut().zip(b_row) {
                *c = a.mul_add(b, *c);
            }
        }
    }
    vec![Expected::exact(2, &c)]
}

pub fn transpose(size: Size) -> Workload {
    let (rows, cols) = size.pick((64, 96), (8192, 8192));
    let input = Arg::buffer(&floats(15, rows * cols, -1.0, 1.0));
    let mut args = vec![input, Arg::output(rows * cols)];
    args.extend([rows, cols].map(Arg::U32));
    Workload::new([cols / 32, rows / 32], [32, 8], args)
}

pub fn transposed(workload: &Workload) -> Vec<Expected> {
    let input = workload.args[0].values::<u32>();
    let cols = workload.size(3);
    let column = |col: usize| input[col..].iter().copied().step_by(cols);
    let output: Vec<u32> = (0..cols).flat_map(column).collect();
    vec![Expected::exact(1, &output)]
}

pub fn conv5x5(size: Size) -> Workload {
    let (width, height): (u32, u32) = size.pick((140, 37), (8192, 8192));
    // Multiples of 1/64 keep every sum exact in any order; these reach both clamps.
    let weights = floats(16, 25, -20.0, 23.0).into_iter();
    let weights: Vec<f32> = weights.map(|weight| weight.round() / 64.0).collect();
    let args = vec![
        Arg::Buffer(bytes(17, width * height)),
        Arg::output(width * height / 4),
        Arg::buffer(&weights),
        Arg::U32(width),
        Arg::U32(height),
    ];
    Workload::new([width.div_ceil(128), height.div_ceil(32)], [32, 8], args)
}

pub fn convolved(workload: &Workload) -> Vec<Expected> {
    let (image, weights) = (workload.args[0].bytes(), workload.args[2].values::<f32>());
    let [width, height] = [3, 4].map(|arg| workload.size(arg));
    let pixel = |at: usize| {
        let mut sum = 0.0;
        for (tap, &weight) in weights.iter().enumerate() {
            let x = (at % width + tap % 5).wrapping_sub(2);
            let y = (at / width + tap / 5).wrapping_sub(2);
            if x < width && y < height {
                sum += f64::from(weight) * f64::from(image[y * width + x]);
            }
        }
        (sum + 0.5).floor().clamp(0.0, 255.0) as u8
    };
    let bytes = (0..width * height).map(pixel).collect();
    vec![Expected::Exact { arg: 1, bytes }]
}

pub fn spmv_csr(size: Size) -> Workload {
    let (rows, cols, most): (u32, u32, u32) = size.pick((70, 90, 40), (1 << 20, 1 << 20, 64));
    let mut rng = Rng::with_seed(18);
    let (mut starts, mut columns) = (vec![0], Vec::new());
    for row in 0..rows {
        let entries = if row == 1 { 0 } else { rng.u32(0..=most) };
        columns.extend((0..entries).map(|_| rng.u32(0..cols)));
        starts.push(columns.len() as u32);
    }
    let args = vec![
        Arg::buffer(&starts),
        Arg::buffer(&columns),
        Arg::buffer(&floats(19, columns.len() as u32, -1.0, 1.0)),
        Arg::buffer(&floats(20, cols, -1.0, 1.0)),
        Arg::output(rows),
        Arg::U32(rows),
    ];
    Workload::new([rows.div_ceil(32), 1], [256, 1], args)
}

pub fn sparse_product(workload: &Workload) -> Vec<Expected> {
    let [starts, columns] = [0, 1].map(|arg| workload.args[arg].values::<u32>());
    let [entries, x] = [2, 3].map(|arg| workload.args[arg].values::<f32>());
    let term = |i: u32| f64::from(entries[i as usize]) * f64::from(x[columns[i as usize] as usize]);
    let rows = starts.windows(2);
    vec![Expected::Close {
        arg: 4,
        values: rows.map(|row| (row[0]..row[1]).map(term).sum()).collect(),
        tolerance: 1e-5,
        floor: 1.0,
    }]
}
