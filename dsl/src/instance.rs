//! How the launcher of a generic kernel finds its binaries.
#![allow(unsafe_code)]

use crate::Kernel;

/// Says that a generic kernel has been compiled for some generic arguments.
///
/// `#[kernel(instantiate(…))]` and `instantiate!` implement it. Generic host code names it as a
/// bound, `where reduce: Instance<T, Op>`, and writes a `const N: usize` argument as `[(); N]`.
///
/// # Safety
///
/// Do not implement it by hand: the launcher trusts `KERNEL` to have its own parameters.
#[diagnostic::on_unimplemented(
    message = "the kernel `{Self}` is not compiled for these generic arguments",
    note = "list them in its `#[kernel(instantiate(<…>))]`, or write `isowave::instantiate!({Self}<…>);`"
)]
pub unsafe trait Instance<A, B = (), C = (), D = (), E = (), F = (), G = (), H = ()> {
    /// The compiled kernel.
    const KERNEL: &'static Kernel;
}

/// Types that stand for const arguments, named after the type of the constant.
#[allow(non_camel_case_types)]
#[doc(hidden)]
pub mod constant {
    macro_rules! constants {
        ($($ty:ident)+) => {$(
            pub struct $ty<const VALUE: core::primitive::$ty>;
        )+};
    }
    constants!(bool char u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
}

/// Adds `unsafe` for generated code, which must also compile under `#![forbid(unsafe_code)]`.
#[doc(hidden)]
#[macro_export]
macro_rules! __unsafe_impl {
    (impl $($rest:tt)*) => { unsafe impl $($rest)* };
}
