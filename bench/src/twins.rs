//! The twins. Each takes its baseline's arguments, in the same order.
#![allow(unsafe_code)]

use crate::resident::{Resident, Slot};
use anyhow::{Result, bail};
use isowave::{Device, Grid, Kernel};
use isowave_baselines::Baseline;

/// A baseline's algorithm in Rust, with and without index checks.
pub struct Twin {
    pub name: &'static str,
    /// The checked kernel's source file.
    pub source: &'static str,
    pub checked: Variant,
    pub unchecked: Variant,
}

impl Twin {
    pub fn baseline(&self) -> &'static Baseline {
        Baseline::named(self.name)
    }
}

/// One of a twin's two kernels.
pub struct Variant {
    pub kernel: fn() -> &'static Kernel,
    launch: fn(&Device, Grid, &mut [Slot]) -> Result<()>,
}

impl Variant {
    /// Queues the kernel on its baseline's workload.
    pub fn launch(&self, resident: &mut Resident) -> Result<()> {
        (self.launch)(&resident.device, resident.grid, &mut resident.slots)
    }
}

macro_rules! twins {
    ($($name:ident($($arg:ident: $access:ident),*);)*) => {
        $(mod $name;)*

        /// Made by the build script.
        mod unchecked {$(
            pub mod $name {
                include!(concat!(env!("OUT_DIR"), "/", stringify!($name), ".rs"));
            }
        )*}

        /// Every twin.
        pub static TWINS: &[Twin] = &[$(Twin {
            name: stringify!($name),
            source: include_str!(concat!("twins/", stringify!($name), ".rs")),
            checked: Variant {
                kernel: || &$name::$name::KERNEL,
                launch: |device, grid, slots| {
                    let [$($arg),*] = slots else { bail!("wrong number of arguments") };
                    Ok($name::$name::launch(device, grid, $($arg.$access()?),*)?)
                },
            },
            unchecked: Variant {
                kernel: || &unchecked::$name::$name::KERNEL,
                launch: |device, grid, slots| {
                    let [$($arg),*] = slots else { bail!("wrong number of arguments") };
                    use unchecked::$name::$name as kernel;
                    // SAFETY: a baseline's workload keeps its kernel within the buffers.
                    Ok(unsafe { kernel::launch(device, grid, $($arg.$access()?),*) }?)
                },
            },
        }),*];
    };
}

twins! {
    saxpy(x: buffer, y: buffer, a: value, n: value);
    copy_vec4(src: buffer, dst: buffer, n: value);
    reduce_sum(x: buffer, sum: buffer, n: value);
    transpose(input: buffer, output: buffer, rows: value, cols: value);
    sgemm_naive(a: buffer, b: buffer, c: buffer, m: value, n: value, k: value);
    sgemm_tiled(a: buffer, b: buffer, c: buffer, n: value, k: value);
    mandelbrot(out: buffer, x0: value, y0: value, step: value,
        width: value, height: value, limit: value);
    nbody(bodies: buffer, accel: buffer, soften: value, n: value);
    conv5x5(input: buffer, output: buffer, weights: buffer, width: value, height: value);
    histogram256(data: buffer, bins: buffer, n: value);
    scan_block(input: buffer, output: buffer, totals: buffer, n: value);
    bitonic_block(input: buffer, output: buffer);
    softmax_rows(input: buffer, output: buffer, cols: value);
    rmsnorm(input: buffer, weight: buffer, output: buffer, eps: value, cols: value);
    spmv_csr(starts: buffer, columns: buffer, values: buffer, x: buffer, y: buffer, rows: value);
    sha256_blocks(messages: buffer, digests: buffer, blocks: value, n: value);
}
