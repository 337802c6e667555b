//! Shows what the isowave compiler makes of a kernel.
