//! The kernel and device attributes of isowave.
