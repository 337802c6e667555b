//! Runs PTX text and AMD code objects on the CPU.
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
#![forbid(unsafe_code)]

mod amdgpu;
#[doc(hidden)]
pub mod buffer;
#[doc(hidden)]
pub mod check;
mod error;
#[doc(hidden)]
pub mod image;
mod kernel;
#[doc(hidden)]
pub mod lines;
mod load;
mod memory;
mod ptx;
mod rounding;
#[doc(hidden)]
pub mod schedule;
#[doc(hidden)]
pub mod tensor_map;

pub use error::{Error, ErrorKind, Result};
#[doc(hidden)]
pub use kernel::Program;
pub use kernel::{Kernel, Launch, Param, Stats};
pub use load::Module;
pub use memory::Memory;
#[doc(hidden)]
pub use memory::{IMAGE_BASE, View};
