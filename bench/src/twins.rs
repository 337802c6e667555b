//! The twins. Each takes its baseline's arguments, in the same order.
#![allow(unsafe_code)]

#[cfg(feature = "launchers")]
use crate::resident::Variant;
use isowave_baselines::Baseline;

/// A baseline's algorithm in Rust, with and without index checks.
pub struct Twin {
    pub name: &'static str,
    /// The checked kernel's source file.
    pub source: &'static str,
    pub unchecked_source: &'static str,
    /// For a kernel with a hot loop, the SASS opcode that occurs a fixed number of times for each
    /// element of work there. It tells how far a compiler has unrolled the loop.
    pub marker: Option<&'static str>,
    #[cfg(feature = "launchers")]
    pub checked: Variant,
    #[cfg(feature = "launchers")]
    pub unchecked: Variant,
}

impl Twin {
    pub fn baseline(&self) -> &'static Baseline {
        Baseline::named(self.name)
    }
}

macro_rules! twins {
    ($($name:ident($($arg:ident: $access:ident),*) $(per $marker:literal)?;)*) => {
        $(#[cfg(feature = "launchers")] mod $name;)*

        /// Made by the build script.
        #[cfg(feature = "launchers")]
        mod unchecked {$(
            pub mod $name {
                include!(concat!(env!("OUT_DIR"), "/", stringify!($name), ".rs"));
            }
        )*}

        /// Every twin.
        pub static TWINS: &[Twin] = &[$(Twin {
            name: stringify!($name),
            source: include_str!(concat!("twins/", stringify!($name), ".rs")),
            unchecked_source: include_str!(concat!(env!("OUT_DIR"), "/", stringify!($name), ".rs")),
            marker: [$($marker)?].first().copied(),
            #[cfg(feature = "launchers")]
            checked: Variant {
                kernel: || &$name::$name::KERNEL,
                launch: |device, grid, slots| {
                    let [$($arg),*] = slots else { anyhow::bail!("wrong number of arguments") };
                    Ok($name::$name::launch(device, grid, $($arg.$access()?),*)?)
                },
            },
            #[cfg(feature = "launchers")]
            unchecked: Variant {
                kernel: || &unchecked::$name::$name::KERNEL,
                launch: |device, grid, slots| {
                    let [$($arg),*] = slots else { anyhow::bail!("wrong number of arguments") };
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
    copy_vec4(src: buffer, dst: buffer, n: value) per "STG";
    reduce_sum(x: buffer, sum: buffer, n: value) per "LDG";
    transpose(input: buffer, output: buffer, rows: value, cols: value);
    sgemm_naive(a: buffer, b: buffer, c: buffer, m: value, n: value, k: value) per "FFMA";
    sgemm_tiled(a: buffer, b: buffer, c: buffer, n: value, k: value) per "FFMA";
    mandelbrot(out: buffer, x0: value, y0: value, step: value,
        width: value, height: value, limit: value) per "FSETP";
    nbody(bodies: buffer, accel: buffer, soften: value, n: value) per "MUFU";
    conv5x5(input: buffer, output: buffer, weights: buffer, width: value, height: value);
    histogram256(data: buffer, bins: buffer, n: value) per "ATOMS";
    scan_block(input: buffer, output: buffer, totals: buffer, n: value);
    bitonic_block(input: buffer, output: buffer);
    softmax_rows(input: buffer, output: buffer, cols: value);
    rmsnorm(input: buffer, weight: buffer, output: buffer, eps: value, cols: value);
    spmv_csr(starts: buffer, columns: buffer, values: buffer, x: buffer, y: buffer, rows: value)
        per "FFMA";
    sha256_blocks(messages: buffer, digests: buffer, blocks: value, n: value) per "LDG";
}
