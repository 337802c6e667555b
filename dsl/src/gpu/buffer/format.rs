//! The conversions of formatted accesses.

use super::Data;

/// One, two or four channels that a buffer converts to and from `f32`. It is sealed.
///
/// `u8` and `u16` stand for 0 to 1, `i8` and `i16` for -1 to 1, and `f16` and `f32` for themselves.
pub trait FloatFormat: Data {
    /// An `f32` for each channel.
    type Floats;
    #[doc(hidden)]
    fn to_floats(self) -> Self::Floats;
    #[doc(hidden)]
    fn from_floats(floats: Self::Floats) -> Self;
}

/// One, two or four integer channels that a buffer converts to and from 32 bits. It is sealed.
pub trait IntFormat: Data {
    /// A `u32` for each channel, or an `i32` if they are signed.
    type Ints;
    #[doc(hidden)]
    fn to_ints(self) -> Self::Ints;
    #[doc(hidden)]
    fn from_ints(ints: Self::Ints) -> Self;
}

/// Implements a format's trait for one channel, and for arrays of two and four.
macro_rules! channels {
    ($format:ident $values:ident $to:ident $from:ident, $channel:ty as $value:ty,
     $widen:expr, $narrow:expr) => {
        impl $format for $channel {
            type $values = $value;

            #[inline]
            fn $to(self) -> $value {
                $widen(self)
            }

            #[inline]
            fn $from(value: $value) -> Self {
                $narrow(value)
            }
        }

        channels!(@array $format $values $to $from, $channel as $value, 2 4);
    };
    (@array $format:ident $values:ident $to:ident $from:ident, $channel:ty as $value:ty,
     $($count:literal)+) => {$(
        impl $format for [$channel; $count] {
            type $values = [$value; $count];

            #[inline]
            fn $to(self) -> Self::$values {
                self.map(<$channel>::$to)
            }

            #[inline]
            fn $from(values: Self::$values) -> Self {
                values.map(<$channel>::$from)
            }
        }
    )+};
}

macro_rules! normalised {
    ($($t:ident)+) => {$(
        channels!(
            FloatFormat Floats to_floats from_floats, $t as f32,
            |number| (f32::from(number) / f32::from($t::MAX)).max(-1.0),
            |value| (f64::from(value).clamp(-1.0, 1.0) * f64::from($t::MAX)).round_ties_even() as $t
        );
    )+};
}
normalised!(u8 i8 u16 i16);

channels!(FloatFormat Floats to_floats from_floats, f32 as f32, f32::from, f32::from);
#[cfg(feature = "half")]
channels!(FloatFormat Floats to_floats from_floats, half::f16 as f32, f32::from, half::f16::from_f32);

macro_rules! integers {
    ($($t:ident as $wide:ident),+) => {$(
        channels!(
            IntFormat Ints to_ints from_ints, $t as $wide,
            $wide::from,
            |value: $wide| value.clamp($t::MIN.into(), $t::MAX.into()) as $t
        );
    )+};
}
integers!(
    u8 as u32, u16 as u32, u32 as u32, i8 as i32, i16 as i32, i32 as i32
);
