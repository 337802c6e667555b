//! The passes over virtual registers, between selection and allocation.

pub mod combine;
pub mod dead;
pub mod merge;
pub mod schedule;
