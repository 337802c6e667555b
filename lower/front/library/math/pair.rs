// Numbers held as an unevaluated sum of two floats.

/// A value and a much smaller correction to it.
type Pair = (Float, Float);

fn total(pair: Pair) -> Float {
    pair.0 + pair.1
}

/// `a + b` exactly, if `a` is zero or at least as large as `b`.
fn ordered_sum(a: Float, b: Float) -> Pair {
    let sum = a + b;
    (sum, (a - sum) + b)
}

fn exact_sum(a: Float, b: Float) -> Pair {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

fn exact_product(a: Float, b: Float) -> Pair {
    let product = a * b;
    (product, a.mul_add(b, -product))
}

/// `a * b + c` and nearly all of its error, if `c` is zero or at least twice the product.
fn exact_mul_add(a: Float, b: Float, c: Float) -> Pair {
    let sum = a.mul_add(b, c);
    (sum, a.mul_add(b, c - sum))
}

fn plus(a: Pair, b: Float) -> Pair {
    let (sum, error) = exact_sum(a.0, b);
    (sum, error + a.1)
}

fn times(a: Pair, b: Pair) -> Pair {
    let (product, error) = exact_product(a.0, b.0);
    (product, a.0.mul_add(b.1, a.1.mul_add(b.0, error)))
}

fn over(a: Pair, b: Pair) -> Pair {
    let inverse = inverse(b.0);
    let quotient = a.0 * inverse;
    let rest = (-quotient).mul_add(b.0, a.0) + (-quotient).mul_add(b.1, a.1);
    (quotient, rest * inverse)
}

fn root(a: Pair) -> Pair {
    let root = a.0.sqrt();
    let rest = (-root).mul_add(root, a.0) + a.1;
    let correction = rest * inverse(root + root);
    (root, if root > 0.0 { correction } else { 0.0 })
}
