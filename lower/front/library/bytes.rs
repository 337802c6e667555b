// The order of a number's bits and bytes. Every target is little-endian.

impl<T: Integer> T {
    pub fn count_zeros(self) -> u32 {
        (!self).count_ones()
    }

    pub fn leading_ones(self) -> u32 {
        (!self).leading_zeros()
    }

    pub fn trailing_ones(self) -> u32 {
        (!self).trailing_zeros()
    }

    pub fn swap_bytes(self) -> T {
        mirrored(self, intrinsics::byteswap)
    }

    pub fn reverse_bits(self) -> T {
        mirrored(self, intrinsics::bitrev)
    }

    pub fn to_le(self) -> T {
        self
    }

    pub fn to_be(self) -> T {
        self.swap_bytes()
    }

    pub fn from_le(value: T) -> T {
        value
    }

    pub fn from_be(value: T) -> T {
        value.swap_bytes()
    }
}

/// Reverses the order of the 32-bit words, and mirrors each.
fn mirrored<T, F: Fn(u32) -> u32>(value: T, mirror: F) -> T {
    if T::BITS <= 32 {
        return (mirror(value as u32) >> (32 - T::BITS)) as T;
    }
    let mut result = 0 as T;
    #[unroll]
    for word in 0..T::BITS / 32 {
        result |= (mirror((value >> (32 * word)) as u32) as T) << (T::BITS - 32 - 32 * word);
    }
    result
}

/// A number, with the unsigned integer and the array of bytes that have its size.
trait Bytes {
    type Word;
    type Array;
}

impl Bytes for u8 {
    type Word = u8;
    type Array = [u8; 1];
}

impl Bytes for i8 {
    type Word = u8;
    type Array = [u8; 1];
}

impl Bytes for u16 {
    type Word = u16;
    type Array = [u8; 2];
}

impl Bytes for i16 {
    type Word = u16;
    type Array = [u8; 2];
}

impl Bytes for u32 {
    type Word = u32;
    type Array = [u8; 4];
}

impl Bytes for i32 {
    type Word = u32;
    type Array = [u8; 4];
}

impl Bytes for f32 {
    type Word = u32;
    type Array = [u8; 4];
}

impl Bytes for u64 {
    type Word = u64;
    type Array = [u8; 8];
}

impl Bytes for i64 {
    type Word = u64;
    type Array = [u8; 8];
}

impl Bytes for usize {
    type Word = u64;
    type Array = [u8; 8];
}

impl Bytes for isize {
    type Word = u64;
    type Array = [u8; 8];
}

impl Bytes for f64 {
    type Word = u64;
    type Array = [u8; 8];
}

impl Bytes for u128 {
    type Word = u128;
    type Array = [u8; 16];
}

impl Bytes for i128 {
    type Word = u128;
    type Array = [u8; 16];
}

fn word_of<T: Bytes>(value: T) -> T::Word {
    if intrinsics::is_float::<T>() {
        intrinsics::bitcast(value)
    } else {
        value as T::Word
    }
}

fn number_of<T: Bytes>(word: T::Word) -> T {
    if intrinsics::is_float::<T>() {
        intrinsics::bitcast(word)
    } else {
        word as T
    }
}

fn split_word<W, const N: usize>(word: W) -> [u8; N] {
    array::from_fn(|index| (word >> (8 * index)) as u8)
}

fn join_word<W, const N: usize>(bytes: [u8; N]) -> W {
    let mut word = 0u8 as W;
    #[unroll]
    for index in 0..N {
        word |= (*intrinsics::element(&bytes, index) as W) << (8 * index);
    }
    word
}

impl<T: Numeric + Bytes> T {
    pub fn to_le_bytes(self) -> T::Array {
        split_word(word_of(self))
    }

    pub fn to_ne_bytes(self) -> T::Array {
        self.to_le_bytes()
    }

    pub fn to_be_bytes(self) -> T::Array {
        split_word(word_of(self).swap_bytes())
    }

    pub fn from_le_bytes(bytes: T::Array) -> T {
        number_of::<T>(join_word(bytes))
    }

    pub fn from_ne_bytes(bytes: T::Array) -> T {
        T::from_le_bytes(bytes)
    }

    pub fn from_be_bytes(bytes: T::Array) -> T {
        let word: T::Word = join_word(bytes);
        number_of::<T>(word.swap_bytes())
    }
}
