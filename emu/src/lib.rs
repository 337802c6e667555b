//! Runs PTX text and AMD code objects on the CPU, for `isowave`. Internal: nothing here is a stable
//! interface.
//!
//! The emulators take the bytes that a GPU would, and share no code with the compiler.
//!
//! ```
//! use isowave_emu::{Launch, Memory, Module};
//!
//! let module = Module::load(
//!     b".version 6.3 .target sm_75 .address_size 64
//!       .entry answer(.param .u64 out) {
//!           .reg .b64 %p;
//!           ld.param.u64 %p, [out];
//!           st.global.u32 [%p], 42;
//!       }",
//! )?;
//! let memory = Memory::new(1 << 20);
//! let out = memory.allocate(4)?;
//! let params = out.to_le_bytes();
//! module.kernel("answer")?.launch(&memory, &Launch::new([1; 3], [1; 3], &params))?;
//! let mut bytes = [0; 4];
//! memory.read(out, &mut bytes)?;
//! assert_eq!(u32::from_le_bytes(bytes), 42);
//! # Ok::<(), isowave_emu::Error>(())
//! ```
#![doc(hidden)]
#![forbid(unsafe_code)]

mod amdgpu;
pub mod buffer;
pub mod check;
mod dot;
mod error;
pub mod image;
mod kernel;
pub mod lines;
mod load;
mod memory;
mod ptx;
mod rounding;
pub mod schedule;
pub mod tensor_map;

pub use error::{Error, ErrorKind, Result};
pub use kernel::{Kernel, Launch, Param, Program, Stats};
pub use load::Module;
pub use memory::{IMAGE_BASE, Memory, View};
