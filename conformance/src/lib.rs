//! Kernels with known results, as named cases that run on any device.
//!
//! A case is a `fn(&Device) -> Outcome`. It checks its own result, against rustc wherever the
//! same code can run on the host, and returns it so that devices can be compared. The host must
//! compute as a release build does, so the workspace turns off this crate's overflow checks.

#[macro_use]
mod case;
#[macro_use]
mod differential;
#[macro_use]
mod panicking;

mod cases;
mod flat;
mod maths;
mod output;
mod sample;

pub use case::{Case, cases};
pub use output::{Outcome, Output};

/// What every file of cases needs.
mod prelude {
    pub(crate) use crate::output::{Outcome, Output, same};
    pub(crate) use crate::sample::samples;
    pub(crate) use anyhow::ensure;
    pub(crate) use isowave::prelude::*;
}
