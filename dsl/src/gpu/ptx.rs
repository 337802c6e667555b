//! Inline PTX, for what isowave does not wrap.
//!
//! The text is one or more statements, in a scope of their own. Inputs and outputs are numbers, or
//! tuples and arrays of them, counted from 0 as if flattened.
//!
//! | In the text | Stands for |
//! |---|---|
//! | `%i2`, `%o0` | The register of an input, or of an output. No output shares one with an input |
//! | `%i`, `%o` | All of them, with commas between |
//! | `%c1` | An input that is an integer constant, in decimal |
//!
//! The function declares what the text may do. Inline PTX is never moved into other control flow,
//! and its outputs count as differing between lanes. Text with `.aligned` in it needs the whole wave,
//! as a wave operation does.
//!
//! ```
//! use isowave::prelude::*;
//!
//! #[kernel(targets(ptx))]
//! fn swap_halves(words: &mut [u32]) {
//!     let word = &mut words[global_idx().x];
//!     // SAFETY: the instruction only computes its output.
//!     *word = unsafe { isowave::ptx::compute("prmt.b32 %o0, %i0, 0, %c1;", (*word, 0x1032u32)) };
//! }
//! ```
#![allow(unsafe_code)]

use super::gpu_only;

mod private {
    pub trait Sealed {}
}

/// What can be in registers: `bool`, numbers of 32 and 64 bits, and tuples and arrays of those.
pub trait Operands: Copy + private::Sealed {}

macro_rules! operands {
    ($([$($generics:tt)*] $ty:ty;)+) => {$(
        impl<$($generics)*> private::Sealed for $ty {}
        impl<$($generics)*> Operands for $ty {}
    )+};
}

operands! {
    [] (); [] bool; [] u32; [] i32; [] f32; [] u64; [] i64; [] usize; [] isize; [] f64;
    [A: Operands, const N: usize] [A; N];
    [A: Operands] (A,);
    [A: Operands, B: Operands] (A, B);
    [A: Operands, B: Operands, C: Operands] (A, B, C);
    [A: Operands, B: Operands, C: Operands, D: Operands] (A, B, C, D);
    [A: Operands, B: Operands, C: Operands, D: Operands, E: Operands] (A, B, C, D, E);
    [A: Operands, B: Operands, C: Operands, D: Operands, E: Operands, F: Operands] (A, B, C, D, E, F);
}

macro_rules! inline {
    ($($(#[$doc:meta])* fn $name:ident($($param:ident: $ty:ty),*);)+) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        ///
        /// The text must be valid for each level that it is compiled for, set every output, change no
        /// input, end at its last statement, and do no more than this function declares.
        ///
        /// # Panics
        ///
        /// On the host.
        #[track_caller]
        pub unsafe fn $name<O: Operands, I: Operands>(text: &'static str, $($param: $ty),*) -> O {
            let _ = (text, $($param),*);
            gpu_only(concat!("ptx::", stringify!($name)))
        }
    )+};
}

inline! {
    /// PTX that touches no memory. It is left out if its outputs go unused.
    fn compute(inputs: I);
    /// PTX that may also read shared and global memory.
    fn read(inputs: I);
    /// PTX that may also write shared and writable global memory, or synchronise. It always runs.
    fn effect(inputs: I);
    /// As [`effect`], where the outputs' registers start with the given values.
    fn update(outputs: O, inputs: I);
}

super::gpu_functions! { "ptx::"
    /// The address, in PTX's `.shared` space, of something in shared memory.
    fn shared_address[T](place: &T) -> u32;
    /// The address, in PTX's `.global` space, of something in a `#[global]` buffer.
    fn global_address[T](place: &T) -> u64;
}
