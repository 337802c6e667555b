//! The AMD back end of the isowave compiler: optimised IR to a loadable HSA code object, with no
//! assembler and no linker. Internal: nothing here is a stable interface.
#![doc(hidden)]

mod alloc;
mod convention;
mod divergence;
mod expand;
mod finish;
mod improve;
mod interface;
mod isa;
mod mir;
mod object;
mod pipeline;
mod select;
mod target;
#[cfg(feature = "verify")]
mod verifier;
#[cfg(feature = "witness")]
pub mod witness;
mod worklist;

#[cfg(feature = "verify")]
pub use divergence::{Reason, Unscalarised};
pub use target::{CHIPS, Chip, GFX942, GFX1100, GFX1201};

use isowave_ir::{Error, Module};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub target: &'static Chip,
    /// Simplifies what the back end expands, and combines, merges and schedules instructions.
    pub optimise: bool,
    /// Proves the register allocation and the divergence marks right. It needs the feature `verify`.
    pub verify: bool,
    /// Also gives the assembly text.
    pub assembly: bool,
    /// Also gives the scalarisation report.
    #[cfg(feature = "verify")]
    pub report: bool,
    /// For tests: keeps values in at most this many registers of each file, and spills the rest.
    pub scarce_registers: Option<u32>,
    /// For tests: branches further than this many words, at least 32, become computed jumps.
    pub branch_reach: u16,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            target: &GFX1100,
            optimise: true,
            verify: false,
            assembly: false,
            #[cfg(feature = "verify")]
            report: false,
            scarce_registers: None,
            branch_reach: 1 << 15,
        }
    }
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    pub code_object: Vec<u8>,
    /// Text that `llvm-mc` assembles to the same code and descriptor.
    pub assembly: Option<String>,
    /// The uniform values that the vector unit computes, in order of location.
    #[cfg(feature = "verify")]
    pub unscalarised: Option<Vec<Unscalarised>>,
    /// Instructions in the code, panic stubs included.
    pub instructions: usize,
    pub vgprs: u32,
    pub sgprs: u32,
    /// Spill slots of both register files, in dwords.
    pub spills: u32,
    /// For each thread: private variables and spills.
    pub scratch_bytes: u32,
    /// For each block, before any that is sized at launch.
    pub shared_bytes: u32,
}

/// Compiles a module that the optimiser has finished.
pub fn compile(module: &Module, options: &Options) -> Result<Output, Error> {
    pipeline::compile(module, options)
}
