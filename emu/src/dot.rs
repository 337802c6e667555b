//! The dot product of bytes, which both vendors define alike.

/// `signs` says of each word whether its bytes are signed. The sum wraps.
pub fn dot(words: [u32; 2], signs: [bool; 2], addend: u32) -> u32 {
    let byte = |word: usize, place: u32| match (words[word] >> (8 * place)) as u8 {
        byte if signs[word] => byte as i8 as u32,
        byte => byte.into(),
    };
    (0..4).fold(addend, |sum, place| {
        sum.wrapping_add(byte(0, place).wrapping_mul(byte(1, place)))
    })
}
