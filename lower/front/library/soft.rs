// Float operations that no GPU has an instruction for.

/// The exact remainder: long division, one bit of the quotient at a time.
fn rem<T>(x: T, y: T) -> T {
    let (mut rest, divisor) = (x.abs(), y.abs());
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
