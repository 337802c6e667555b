//! Methods mean what they do to rustc, and asking it so refuses no ordinary code.
//!
//! `tests/refused/hidden_*.rs` has the cases where they would not.

use crate::agrees;
use isowave::prelude::*;

#[device]
mod traits {
    pub trait Weight {
        fn weight(&self) -> u32;

        fn double(&self) -> u32 {
            2 * self.weight()
        }
    }

    impl Weight for super::Bare {
        fn weight(&self) -> u32 {
            self.0
        }
    }

    impl<T, const N: usize> Weight for super::Many<'_, T, N> {
        fn weight(&self) -> u32 {
            (N + self.0.len()) as u32
        }
    }

    pub trait Triple {
        fn triple(&self) -> u32;
    }

    impl<T: Weight> Triple for T {
        fn triple(&self) -> u32 {
            3 * self.weight()
        }
    }
}

#[device]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Bare(u32);

#[device]
struct Many<'a, T, const N: usize>(&'a [T; N]);

/// Methods for the host alone hide nothing.
impl Bare {
    fn describe(self) -> String {
        self.0.to_string()
    }
}

#[device]
fn make(x: u32) -> Bare {
    Bare(x).max(Bare::default())
}

mod closed {
    use isowave::device;

    #[device]
    struct Unreachable(u32);

    #[device]
    pub fn through_a_private_type(x: u32) -> u32 {
        Unreachable(x).0
    }
}

#[device]
fn from_other_modules(x: u32) -> u32 {
    use traits::{Triple, Weight};
    let many = Many(&[x, x]);
    make(x).triple() + many.double() + many.triple() + closed::through_a_private_type(x)
}

#[test]
fn impls_beside_their_traits() {
    agrees!(from_other_modules);
    assert_eq!(make(4).describe(), "4");
}

#[device]
mod own {
    use super::traits::Weight;

    pub struct Bounded<T: Copy>(pub T);

    impl<T: Copy> Bounded<T> {
        fn double(&self) -> u32 {
            1000
        }
    }

    impl<T: Copy + Into<u32>> Weight for Bounded<T> {
        fn weight(&self) -> u32 {
            self.0.into()
        }
    }

    pub struct Row<T: ?Sized>(T);

    impl<T: ?Sized> core::ops::Deref for Row<T> {
        type Target = T;

        fn deref(&self) -> &T {
            &self.0
        }
    }

    pub fn private_and_deref(x: u32) -> u32 {
        let (bounded, row) = (Bounded(x), Row([x, 1]));
        bounded.double() + bounded.weight() + row.iter().sum::<u32>() + row.len() as u32
    }
}

#[test]
fn private_methods_in_their_module_and_deref() {
    agrees!(own::private_and_deref);
}

#[test]
fn a_type_inside_a_function() {
    #[device]
    #[derive(Clone, Default, PartialEq)]
    struct Local(u32);

    #[device]
    fn compares(x: u32) -> u32 {
        u32::from(Local(x).clone().ne(&Local::default()))
    }
    agrees!(compares);
}

/// The host's traits have methods of the same names, but rustc comes to ours first.
#[deny(redundant_lifetimes)]
mod beside_host_traits {
    use super::own::Bounded;
    use super::traits::Weight as _;
    use core::ops::{Index, Neg};
    use isowave::device;

    #[allow(dead_code)]
    trait Host {
        fn len(&mut self) {}
        fn pow(self)
        where
            Self: Sized,
        {
        }
    }

    impl Host for u32 {}
    impl Host for [u8; 3] {}

    #[device]
    mod scales {
        #[derive(Clone, Copy)]
        pub struct Scale<'a, T: ?Sized, const BY: i8, const ON: bool>(pub &'a T)
        where
            Self: Sized;

        impl<T: ?Sized, const BY: i8, const ON: bool> Scale<'_, T, BY, ON> {
            pub(super) fn by(&self) -> i32 {
                if ON { BY as i32 } else { 1 }
            }

            pub fn twice(&mut self) -> i32
            where
                Self: Sized,
            {
                self.by() * 2
            }
        }

        pub trait Mix<T, const N: usize> {
            fn mix(&self, with: [T; N]) -> u32;

            fn again(&mut self, with: [T; N]) -> u32 {
                with.len() as u32 + self.mix(with)
            }
        }

        impl<T: ?Sized, const BY: i8> Mix<u8, 2> for Scale<'_, T, BY, true> {
            fn mix(&self, with: [u8; 2]) -> u32 {
                with.iter().map(|&byte| u32::from(byte)).sum()
            }
        }

        #[allow(clippy::needless_lifetimes)]
        impl<'a, T: ?Sized, const BY: i8> Mix<u16, 1> for Scale<'a, T, BY, true> {
            fn mix(&self, with: [u16; 1]) -> u32 {
                u32::from(with[0]) + with.len() as u32
            }
        }
    }

    use scales::*;

    #[device]
    fn weighs<T: Copy + Into<u32>>(value: T, mut more: impl Iterator<Item = T>) -> u32 {
        Bounded(value).weight() + more.next().map_or(0, |next| Bounded(next).weight())
    }

    #[device]
    #[allow(clippy::needless_borrow, clippy::unnecessary_mut_passed)]
    pub fn calls(mut x: u32) -> u32 {
        let (words, mut y) = ([x, 2, 3], 7);
        let mut scale = Scale::<[u32], -3, true>(&words);
        let order = (&mut x).cmp(&&mut y) as i32;
        let signed = (scale.by() + scale.twice() + order).neg() as u32;
        let mixed = scale.mix([1u8, 2]) + scale.again([9u16]);
        x.pow(*words.index(1)) + words.len() as u32 + signed + mixed + weighs(x, words.into_iter())
    }
}

#[test]
fn host_traits_that_take_no_call() {
    agrees!(beside_host_traits::calls);
}

/// An impl for one value of a const parameter does not apply to the parameter.
#[device]
mod lengths {
    pub trait Single: Sized {
        fn weight(self) -> u32 {
            1
        }
    }

    impl Single for [u32; 1] {}

    pub trait Any {
        fn weight(&self) -> u32 {
            2
        }
    }

    impl<const N: usize> Any for [u32; N] {}

    pub trait From<T> {
        fn with(&self, value: T) -> u32;
    }

    impl<const N: usize> From<u8> for [u32; N] {
        fn with(&self, value: u8) -> u32 {
            value.wrapping_add(200).into()
        }
    }

    impl From<i32> for [u32; 1] {
        fn with(&self, value: i32) -> u32 {
            value as u32
        }
    }

    fn generic<const N: usize>(array: [u32; N]) -> u32 {
        #[allow(unused_imports)]
        use self::{Any, From, Single};
        array.weight() + array.with(100)
    }

    pub fn both(x: u32) -> u32 {
        generic([x]) * 1000 + Single::weight([x])
    }
}

#[test]
fn const_parameters_stand_for_themselves() {
    assert_eq!(lengths::both(0), 46_001);
    agrees!(lengths::both);
}
