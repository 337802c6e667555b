//! The passes over virtual registers, between selection and allocation.

pub mod bytes;
pub mod combine;
pub mod dead;
mod graph;
pub mod halves;
pub mod interleave;
pub mod merge;
pub mod pack;
pub mod pressure;
pub mod schedule;
pub mod sink;
pub mod steps;
