//! Compiles isowave kernels to PTX and AMD machine code from a build script.

mod compile;
#[doc(hidden)]
pub mod expand;
mod host;
#[doc(hidden)]
pub mod pipeline;
mod source;
