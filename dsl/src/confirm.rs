//! Lets generated code ask rustc, at build time, whether the kernel compiler was right.

use crate::DeviceCopy;
use std::marker::PhantomData;

/// The host's layout of a type.
pub struct Layout {
    size: usize,
    align: usize,
    offsets: Option<u64>,
}

impl Layout {
    /// `offsets` is `Offsets::<T>::CHECKSUM`.
    pub const fn of<T>(offsets: Option<u64>) -> Self {
        Self {
            size: size_of::<T>(),
            align: align_of::<T>(),
            offsets,
        }
    }

    pub const fn is(&self, size: usize, align: usize, offsets: u64) -> bool {
        self.size == size
            && self.align == align
            && !matches!(self.offsets, Some(known) if known != offsets)
    }
}

/// `CHECKSUM` is that of `T`'s field offsets, or through [`NoOffsets`], `None`.
pub struct Offsets<T>(PhantomData<T>);

impl<T: DeviceCopy> Offsets<T> {
    pub const CHECKSUM: Option<u64> = T::__OFFSETS;
}

/// For the types that are not [`DeviceCopy`], such as `bool` and the atomics.
pub trait NoOffsets {
    const CHECKSUM: Option<u64> = None;
}

impl<T> NoOffsets for Offsets<T> {}

/// The checksum of a struct, from each field's offset and own checksum.
pub const fn checksum(mut fields: &[(usize, Option<u64>)]) -> Option<u64> {
    let mut sum = 0u64;
    while let [earlier @ .., (offset, inner)] = fields {
        let Some(inner) = inner else { return None };
        let weighted = (fields.len() as u64).wrapping_mul(*offset as u64);
        sum = sum.wrapping_add(weighted).wrapping_add(*inner);
        fields = earlier;
    }
    Some(sum)
}

/// Never implemented. Its name appears in rustc's error for a member that a trait also gives.
pub trait OnlyInTheDeviceMod {}

/// Knows each device type, through [`Numbered`].
pub struct Types;

/// Each number has one impl, so rustc infers `T` from it.
pub trait Numbered<T: ?Sized, const NUMBER: u64> {
    /// `T` again.
    type Type: ?Sized;
    /// `T` with some generic arguments.
    type Example: ?Sized;
}

/// As [`Numbered`], for exactly the generic arguments in a tuple of markers.
pub trait Applied<T: ?Sized, const NUMBER: u64, Arguments> {
    /// `T` again.
    type Type: ?Sized;
}

/// Stands for a type that cannot be named. It has no methods but those of blanket impls.
pub struct Other;

/// Stands for an iterator that cannot be named.
pub struct Iterating<T>(PhantomData<T>);

impl<T> Iterator for Iterating<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        None
    }
}

/// Has each method of `core::ops` once, so that a path to one compiles if its trait is in scope.
pub enum OperatorTraitMustBeInScope {}

macro_rules! operators {
    ($($name:ident$(<$operand:ty>)? { $(type $output:ident;)? fn $method:ident $arguments:tt $(-> $result:ty)? })+) => {$(
        impl core::ops::$name$(<$operand>)? for OperatorTraitMustBeInScope {
            $(type $output = ();)?

            fn $method $arguments $(-> $result)? {
                unreachable!()
            }
        }
    )+};
    ($($name:ident $method:ident $assign:ident $assign_method:ident,)+) => {
        operators!($(
            $name<()> { type Output; fn $method(self, (): ()) }
            $assign<()> { fn $assign_method(&mut self, (): ()) }
        )+);
    };
}

operators! {
    Add add AddAssign add_assign, Sub sub SubAssign sub_assign, Mul mul MulAssign mul_assign,
    Div div DivAssign div_assign, Rem rem RemAssign rem_assign, Shl shl ShlAssign shl_assign,
    Shr shr ShrAssign shr_assign, BitAnd bitand BitAndAssign bitand_assign,
    BitOr bitor BitOrAssign bitor_assign, BitXor bitxor BitXorAssign bitxor_assign,
}

operators! {
    Neg { type Output; fn neg(self) }
    Not { type Output; fn not(self) }
    Deref { type Target; fn deref(&self) -> &() }
    DerefMut { fn deref_mut(&mut self) -> &mut () }
    Index<()> { type Output; fn index(&self, (): ()) -> &() }
    IndexMut<()> { fn index_mut(&mut self, (): ()) -> &mut () }
}

/// What `T::NAME` gives through a trait that every type has, unless an inherent `NAME` wins.
pub struct FromTrait<T: ?Sized>(PhantomData<T>);

impl<T: ?Sized> FromTrait<T> {
    pub const NEW: Self = Self(PhantomData);
}

#[diagnostic::on_unimplemented(
    message = "rustc prefers an inherent method of this name, which kernels cannot see",
    label = "a kernel would call the trait's instead",
    note = "move that method into the `#[device] mod` of its type, or write `Trait::method(value)`"
)]
pub trait NotInherent {
    type Probed: ?Sized;
}

#[diagnostic::do_not_recommend]
impl<T: ?Sized> NotInherent for FromTrait<T> {
    type Probed = T;
}

pub fn not_inherent<M: NotInherent>(_: M) -> PhantomData<M::Probed> {
    PhantomData
}

/// Settles a numbered type's generic arguments, which were left open to find every inherent impl.
pub fn settle<const NUMBER: u64, T: ?Sized>(_: PhantomData<T>)
where
    Types: Numbered<T, NUMBER, Example = T>,
{
}

/// Keeps code that names `half`'s types, or says why it cannot.
#[cfg(feature = "half")]
#[doc(hidden)]
#[macro_export]
macro_rules! __with_half {
    ($item:item) => {
        $item
    };
}

#[cfg(not(feature = "half"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __with_half {
    ($item:item) => {
        ::core::compile_error!("`f16` and `bf16` in kernels need isowave's `half` feature");
    };
}

#[test]
fn another_offset_is_another_layout() {
    let offsets = |second| checksum(&[(0, Some(0)), (second, Some(5))]);
    assert_eq!(offsets(4), Some(13));
    assert!(Layout::of::<u64>(offsets(4)).is(8, align_of::<u64>(), 13));
    assert!(!Layout::of::<u64>(offsets(2)).is(8, align_of::<u64>(), 13));
}
