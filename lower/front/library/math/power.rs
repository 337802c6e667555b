// Powers and roots.

/// The logarithm of a positive finite `x`, with the dozen extra bits that `powf` needs. It comes from
/// `ln(1 + f) = 2 atanh(s)`, where `s = f / (2 + f)`.
fn log2_pair(x: Float) -> Pair {
    let (k, f) = split_exponent(x);
    let inverse = inverse_of_two_plus(f);
    let s = f * inverse;
    let rest = (-s).mul_add(f, s.mul_add(-2.0, f)) * inverse;
    let (z, z_error) = exact_product(s, s);
    let (cube, cube_error) = exact_product(z, s);

    let (high, low) = exact_mul_add(cube, THIRD.0, s);
    let low = z_error.mul_add(s, cube_error).mul_add(THIRD.0, low) + rest.mul_add(z, rest);
    let low = cube.mul_add(atanh_tail(z).mul_add(z, THIRD.1), low);

    // The product is just below a half only because `1 + f` is split at the root of 1/2 itself.
    let (sum, error) = exact_mul_add(high, 2.0 * LOG2_E.0, k);
    let error = low.mul_add(2.0 * LOG2_E.0, high.mul_add(2.0 * LOG2_E.1, error));
    ordered_sum(sum, error)
}

pub fn powf(x: Float, y: Float) -> Float {
    let (high, low) = log2_pair(x.abs());
    let (product, error) = exact_product(high, y);
    let (error, is_moderate) = (low.mul_add(y, error), product.abs() < EXP2_LIMIT);
    let power = exp2_plus(product, if is_moderate { error } else { 0.0 });
    let power = if (x > 0.0) & (x < INFINITY) & y.is_finite() {
        power
    } else {
        let growth = y * (x.abs() - 1.0);
        let extreme = if growth < 0.0 { 0.0 } else { growth * INFINITY };
        let is_extreme = (x == 0.0) | !x.is_finite();
        signed_power(x, y, if is_extreme { extreme } else { power })
    };
    // The same as a constant square gives.
    if y == 2.0 { x * x } else { power }
}

/// `x^y`, from `|x|^y`.
pub fn signed_power(x: Float, y: Float, power: Float) -> Float {
    let is_one = (y == 0.0) | (x == 1.0) | (x == -1.0) & !y.is_nan();
    let power = if is_one { 1.0 } else { power };
    let is_whole = y.trunc() == y;
    let is_odd = is_whole & ((0.5 * y).trunc() != 0.5 * y);
    let is_complex = (x < 0.0) & x.is_finite() & !is_whole;
    let power = if is_complex { NAN } else { power };
    if is_odd { power.copysign(x) } else { power }
}

/// A closer `x^(-1/3)`, with four times as many right bits.
fn refined_inverse_cbrt(x: Float, guess: Float) -> Float {
    let error = (x * guess).mul_add(-(guess * guess), 1.0);
    let series = error.mul_add(14.0 / 81.0, 2.0 / 9.0);
    (guess * error).mul_add(series.mul_add(error, THIRD.0), guess)
}

pub fn cbrt(x: Float) -> Float {
    let is_tiny = x.abs() < two_to(-60);
    let size = if is_tiny { x.abs() * two_to(96) } else { x.abs() };
    // Bits are roughly a logarithm, so this is within 3.5%.
    let start = ((BIAS as f64 - 0.0495) * 4.0 / 3.0 * (1 << EXPONENT_SHIFT) as f64) as u32;
    let mut inverse = refined_inverse_cbrt(size, from_high_word(start - high_word(size) / 3));
    if IS_DOUBLE {
        inverse = refined_inverse_cbrt(size, inverse);
    }
    let guess = size * (inverse * inverse);
    let square = exact_product(guess, guess);
    let excess = square.1.mul_add(guess, square.0.mul_add(guess, -size));
    let root = excess.mul_add(inverse * inverse * -THIRD.0, guess);
    let root = if is_tiny { root * two_to(-32) } else { root };
    if (x != 0.0) & x.is_finite() {
        root.copysign(x)
    } else {
        x
    }
}

pub fn hypot(x: Float, y: Float) -> Float {
    let (x, y) = (x.abs(), y.abs());
    let (small, large) = if x < y { (x, y) } else { (y, x) };
    let exponent = (high_word(large) >> EXPONENT_SHIFT) as i32 - BIAS;
    let exponent = exponent.max(1 - BIAS).min(BIAS - 1);
    let (small, large) = (small * two_to(-exponent), large * two_to(-exponent));
    let length = large.mul_add(large, small * small).sqrt() * two_to(exponent);
    if (x == INFINITY) | (y == INFINITY) {
        INFINITY
    } else {
        length
    }
}
