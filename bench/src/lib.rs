//! Rust twins of the C++ baselines, and what it takes to run and measure both.

pub mod inspect;
mod resident;
pub mod table;
mod twins;

pub use resident::Resident;
pub use twins::{TWINS, Twin, Variant};
