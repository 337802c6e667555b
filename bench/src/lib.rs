//! Rust twins of the C++ baselines, and what it takes to run and measure both.

pub mod cache;
pub mod direct;
pub mod inspect;
pub mod matrix;
#[cfg(feature = "launchers")]
mod resident;
pub mod sass;
pub mod table;
mod twins;

#[cfg(feature = "launchers")]
pub use resident::{Resident, Variant};
pub use twins::{TWINS, Twin};
