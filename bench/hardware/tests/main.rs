//! Checks that need every kernel, or the hardware check's program.

mod rehearsal;
mod vendor;
