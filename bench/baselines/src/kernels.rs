//! Inputs and references. A reference follows the header's description, not the kernel's method.

mod floats;
mod integers;
mod matrices;

use crate::Baseline;
use fastrand::Rng;

macro_rules! baselines {
    ($($module:ident::$name:ident => $reference:ident,)*) => {
        /// Every baseline, in alphabetical order.
        pub static BASELINES: [Baseline; 16] = [$(Baseline {
            name: stringify!($name),
            source: include_str!(concat!("../", stringify!($name), ".cu")),
            workload: $module::$name,
            reference: $module::$reference,
        }),*];
    };
}

baselines! {
    integers::bitonic_block => sorted_runs,
    matrices::conv5x5 => convolved,
    floats::copy_vec4 => copied,
    integers::histogram256 => counted,
    floats::mandelbrot => escape_times,
    floats::nbody => accelerations,
    floats::reduce_sum => summed,
    floats::rmsnorm => normalised,
    floats::saxpy => scaled_and_added,
    integers::scan_block => scanned_runs,
    matrices::sgemm_naive => product,
    matrices::sgemm_tiled => product,
    integers::sha256_blocks => digests,
    floats::softmax_rows => softmaxed,
    matrices::spmv_csr => sparse_product,
    matrices::transpose => transposed,
}

/// `count` values spread evenly over `low..high`.
fn floats(seed: u64, count: u32, low: f32, high: f32) -> Vec<f32> {
    let mut rng = Rng::with_seed(seed);
    (0..count).map(|_| low + (high - low) * rng.f32()).collect()
}

fn bytes(seed: u64, count: u32) -> Vec<u8> {
    let mut bytes = vec![0; count as usize];
    Rng::with_seed(seed).fill(&mut bytes);
    bytes
}
