// Traits without methods, which hold of every type here since rustc has checked them, and the
// classes of types that the compiler knows.

pub trait Copy: Clone {}
pub trait Debug {}
pub trait DeviceCopy: Copy {}
pub trait Display {}
pub trait Eq: PartialEq {}
pub trait Hash {}
pub trait Send {}
pub trait Sized {}
pub trait Sync {}

/// `Fn` and `FnMut` are this too.
pub trait FnOnce<Args> {
    type Output;
}

trait Integer {
    type Signed;
    type Unsigned;
}

trait Float {
    type Bits;
}

trait Signed {}
trait Unsigned {}
/// An integer or a float.
trait Numeric {}
/// An integer, `bool` or `char`.
trait Discrete {}
/// Any of those.
trait Scalar {}
/// One of `core`'s types, whose clone is a copy.
trait Plain {}

pub struct PhantomData<T>;

pub trait Clone {
    fn clone(&self) -> Self;
}

impl<T: Plain> Clone for T {
    fn clone(&self) -> T {
        *self
    }
}

pub trait Default {
    fn default() -> Self;
}

impl<T: Scalar> Default for T {
    fn default() -> T {
        0u8 as T
    }
}

impl<T> Default for PhantomData<T> {
    fn default() -> Self {
        PhantomData
    }
}

impl<T: Default, const N: usize> Default for [T; N] {
    fn default() -> Self {
        array::from_fn(|_| T::default())
    }
}

impl<A: Default, B: Default> Default for (A, B) {
    fn default() -> Self {
        (A::default(), B::default())
    }
}

impl<A: Default, B: Default, C: Default> Default for (A, B, C) {
    fn default() -> Self {
        (A::default(), B::default(), C::default())
    }
}

impl<A: Default, B: Default, C: Default, D: Default> Default for (A, B, C, D) {
    fn default() -> Self {
        (A::default(), B::default(), C::default(), D::default())
    }
}
