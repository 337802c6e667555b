//! The 16 C++ baselines: for each its launch shape, seeded inputs and a host reference.
//!
//! Depends on the emulators alone, so that it can vouch for them without our compiler.

mod emulate;
mod kernels;
pub mod tools;
mod workload;

pub use emulate::{Emulation, Isa};
pub use kernels::BASELINES;
pub use workload::{Arg, Expected, Size, Workload};

/// What the binaries depend on besides their own sources: the header, and the compilers' options.
pub const BUILD_INPUTS: [&str; 2] = [include_str!("../portable.h"), include_str!("tools.rs")];

/// One kernel of `bench/baselines`, as its header describes it.
pub struct Baseline {
    /// The entry point, and the stem of the source file.
    pub name: &'static str,
    /// The CUDA and HIP source, which includes `portable.h`.
    pub source: &'static str,
    workload: fn(Size) -> Workload,
    reference: fn(&Workload) -> Vec<Expected>,
}

impl Baseline {
    /// The baseline of that name.
    ///
    /// # Panics
    /// If there is none.
    pub fn named(name: &str) -> &'static Baseline {
        let found = BASELINES.iter().find(|baseline| baseline.name == name);
        found.unwrap_or_else(|| panic!("no baseline is called `{name}`"))
    }

    /// The launch shape and the arguments, the same at each call.
    pub fn workload(&self, size: Size) -> Workload {
        (self.workload)(size)
    }

    /// What the kernel must leave in its output buffers, computed on the host.
    pub fn reference(&self, workload: &Workload) -> Vec<Expected> {
        (self.reference)(workload)
    }

    /// Checks the arguments `after` a run: outputs match the reference and inputs are untouched.
    pub fn check(&self, workload: &Workload, after: &[Arg]) -> anyhow::Result<()> {
        workload.check(&self.reference(workload), after)
    }
}
