//! The optimiser of the isowave compiler (internal).
