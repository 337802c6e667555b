// Float operations that no GPU has an instruction for.

/// The exact remainder. A quotient that is too long for a float is found one bit at a time.
fn rem<T>(x: T, y: T) -> T {
    let (mut rest, divisor) = (x.abs(), y.abs());
    if intrinsics::is_constant(y) && is_whole_power_of_two(divisor) {
        return (-(rest / divisor).trunc()).mul_add(divisor, rest).copysign(x);
    }
    let quotient = (rest / divisor).trunc();
    if quotient < 1.0 / T::EPSILON && divisor < T::INFINITY {
        // Rounding may have made it one too large. Both steps are exact.
        let near = (-quotient).mul_add(divisor, rest);
        return intrinsics::select(near < 0.0, near + divisor, near).copysign(x);
    }
    if !(rest < T::INFINITY && divisor > 0.0) {
        return T::NAN;
    }
    let mut part = divisor;
    while part + part <= rest {
        part += part;
    }
    // `rest` is below twice `part` throughout, which makes each subtraction exact.
    while rest >= divisor {
        if rest >= part {
            rest -= part;
        }
        part *= 0.5;
    }
    rest.copysign(x)
}

/// Dividing by such a number is exact, unless the quotient is below 1.
fn is_whole_power_of_two<T>(x: T) -> bool {
    (x >= 1.0) & (x < T::INFINITY) & (x.to_bits().trailing_zeros() >= T::MANTISSA_DIGITS - 1)
}
