// Inverse circular functions, each as some right angles and a short series.

/// `quarters * pi / 2 + t + t * z * tail`.
fn turned(quarters: Float, t: Float, z: Float, tail: Float) -> Float {
    let large = quarters.mul_add(HALF_PI.0, t);
    large + (t * z).mul_add(tail, quarters * HALF_PI.1)
}

/// The angle of a point above the x axis, from the tangent of its angle to the nearest axis.
fn angle(tangent: Float, is_steep: bool, is_behind: bool) -> Float {
    let (level, z) = (if is_behind { 2.0 } else { 0.0 }, tangent * tangent);
    let t = negated_if(is_steep != is_behind, tangent);
    turned(if is_steep { 1.0 } else { level }, t, z, atan_tail(z))
}

pub fn atan2(y: Float, x: Float) -> Float {
    let (across, up) = (x.abs(), y.abs());
    let is_steep = up > across;
    let (small, large) = if is_steep { (across, up) } else { (up, across) };
    // Two zeros or two infinities have no quotient.
    let (quotient, of_equals) = (small / large, if x == 0.0 { 0.0 } else { 1.0 });
    let tangent = if up == across { of_equals } else { quotient };
    angle(tangent, is_steep, x.is_sign_negative()).copysign(y)
}

pub fn atan(x: Float) -> Float {
    let (size, inverse) = (x.abs(), inverse(x.abs().min(two_to(64))));
    angle(if size > 1.0 { inverse } else { size }, size > 1.0, false).copysign(x)
}

/// Whether `|x|` is over a half, and a sine up to a half with its square. The sine is `|x|`, or else that
/// of half the angle whose cosine `|x|` is.
fn reduce_sine(x: Float) -> (bool, Float, Float) {
    let is_far = x.abs() > 0.5;
    let of_half = x.abs().mul_add(-0.5, 0.5);
    let root = of_half.sqrt();
    let (sine, z) = if is_far {
        (root, of_half)
    } else {
        (x.abs(), x * x)
    };
    (is_far, sine, z)
}

pub fn asin(x: Float) -> Float {
    let (is_far, sine, z) = reduce_sine(x);
    let tail = z * asin_tail(z);
    // Its first sum may be above 1 where the result is below, so the error of that counts.
    let (large, error) = exact_mul_add(sine, -2.0, HALF_PI.0);
    let far = large + (-2.0 * sine).mul_add(tail, error + HALF_PI.1);
    (if is_far { far } else { sine.mul_add(tail, sine) }).copysign(x)
}

pub fn acos(x: Float) -> Float {
    let (is_far, sine, z) = reduce_sine(x);
    let (quarters, t) = if is_far {
        (if x < 0.0 { 2.0 } else { 0.0 }, (2.0 * sine).copysign(x))
    } else {
        (1.0, -x)
    };
    turned(quarters, t, z, asin_tail(z))
}
