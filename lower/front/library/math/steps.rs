// Small steps that the functions share.
//
// The files of this folder are compiled twice, after `single.rs` and after `double.rs`. They use
// only operations that IEEE 754 defines exactly, so every target gives the same bits. They are
// also plain Rust, which is how the conformance tests measure them.
//
// Where two ranges of the argument are both common, both results are computed: the lanes of a wave
// would take both branches anyway, and a branch keeps neighbouring calls from overlapping.

const IS_DOUBLE: bool = FRACTION_BITS > 23;

/// The integer nearest to `x * factor`, and one that has the same low 22 bits.
fn nearest(x: Float, factor: Float) -> (Float, i32) {
    let shifted = x.mul_add(factor, ROUNDER);
    (shifted - ROUNDER, shifted.to_bits() as i32)
}

/// The 32 bits that start with the sign and the exponent.
fn high_word(x: Float) -> u32 {
    (x.to_bits() >> (Bits::BITS - 32)) as u32
}

fn from_high_word(word: u32) -> Float {
    from_bits((word as Bits) << (Bits::BITS - 32))
}

/// Where the exponent starts in the high word.
const EXPONENT_SHIFT: u32 = FRACTION_BITS + 32 - Bits::BITS;

/// `2^n`, which must be a normal number.
fn two_to(n: i32) -> Float {
    from_high_word((n.wrapping_add(BIAS) as u32) << EXPONENT_SHIFT)
}

/// A guess at `1 / x`, with twice as many right bits.
fn twice_as_close(x: Float, guess: Float) -> Float {
    (-x).mul_add(guess, 1.0).mul_add(guess, guess)
}

fn thrice_as_close(x: Float, guess: Float) -> Float {
    let error = (-x).mul_add(guess, 1.0);
    error.mul_add(error, error).mul_add(guess, guess)
}

/// `1 / x` within about an ulp, from a guess that is right to 9 bits. A division also handles zeros,
/// subnormals and the like, and so is longer.
fn refined_inverse(x: Float, guess: Float) -> Float {
    let closer = thrice_as_close(x, guess);
    if IS_DOUBLE {
        twice_as_close(x, closer)
    } else {
        closer
    }
}

/// The same for any normal `x` that is far from overflow.
fn inverse(x: Float) -> Float {
    // Bits are roughly a logarithm, so this is within 5.1%.
    let start = ((2 * BIAS) as f64 - 0.101) * (1 << EXPONENT_SHIFT) as f64;
    let guess = from_high_word((start as u32).wrapping_sub(high_word(x)));
    let closer = thrice_as_close(x, guess);
    if IS_DOUBLE {
        refined_inverse(x, closer)
    } else {
        twice_as_close(x, closer)
    }
}

/// The greater of `x` and `limit`; a NaN stays one.
fn at_least(x: Float, limit: Float) -> Float {
    if x < limit { limit } else { x }
}

fn negated_if(condition: bool, x: Float) -> Float {
    if condition { -x } else { x }
}
