// Exponentials, hyperbolic functions and `erf`, from `e^x = 2^k e^r` with `|r| <= ln(2) / 2`.

/// Beyond this, `e^-x` is lost beside 1 in either precision.
const EXP_DOMINATES: Float = 40.0;

/// `k`, and `r` in two parts of which the first is exact.
fn reduce_exponent(x: Float) -> (i32, Pair) {
    let x = at_least(at_most(x, EXP_LIMIT), -EXP_LIMIT);
    let (k, integer) = nearest(x, LOG2_E.0);
    (integer, (k.mul_add(-LN_2.0, x), k * -LN_2.1))
}

fn exp_reduced(r: Float) -> Float {
    exp_tail(r).mul_add(r, 1.0).mul_add(r, 1.0)
}

/// `e^x * 2^n`.
fn exp_scaled(x: Float, n: i32) -> Float {
    let (k, r) = reduce_exponent(x);
    scale(exp_reduced(total(r)), k.wrapping_add(n))
}

pub fn exp(x: Float) -> Float {
    exp_scaled(x, 0)
}

pub fn exp2(x: Float) -> Float {
    let x = at_least(at_most(x, 1.5 * EXP_LIMIT), -1.5 * EXP_LIMIT);
    let (k, integer) = nearest(x, 1.0);
    let r = x - k;
    scale(exp_reduced(r.mul_add(LN_2.0, r * LN_2.1)), integer)
}

fn exp_of_pair(x: Pair) -> Float {
    let (k, r) = reduce_exponent(x.0);
    let correction = if x.0.abs() < EXP_LIMIT { x.1 } else { 0.0 };
    scale(exp_reduced(r.0 + (r.1 + correction)), k)
}

/// `e^x - 1` for `|x| <= 2 EXP_DOMINATES`.
fn exp_m1_pair(x: Float) -> Pair {
    let (k, integer) = nearest(x, LOG2_E.0);
    let (r, rest) = ordered_sum(k.mul_add(-LN_2.0, x), k * -LN_2.1);
    let (high, low) = ordered_sum(r, (r * r).mul_add(exp_tail(r), rest.mul_add(r, rest)));
    let power = two_to(integer);
    let (sum, error) = plus(exact_sum(power, -1.0), power * high);
    (sum, power.mul_add(low, error))
}

pub fn exp_m1(x: Float) -> Float {
    if x > EXP_DOMINATES {
        return exp(x);
    }
    total(exp_m1_pair(at_least(x, -EXP_DOMINATES))).copysign(x)
}

pub fn tanh(x: Float) -> Float {
    let grown = exp_m1_pair(at_most(2.0 * x.abs(), EXP_DOMINATES));
    total(over(grown, plus(grown, 2.0))).copysign(x)
}

pub fn sinh(x: Float) -> Float {
    if x.abs() > EXP_DOMINATES {
        return exp_scaled(x.abs(), -1).copysign(x);
    }
    let grown = exp_m1_pair(x.abs());
    let shrunk = over(grown, plus(grown, 1.0));
    let (sum, error) = plus(grown, shrunk.0);
    (0.5 * (sum + (error + shrunk.1))).copysign(x)
}

pub fn cosh(x: Float) -> Float {
    let half = exp_scaled(x.abs(), -1);
    half + 0.25 / half
}

pub fn erf(x: Float) -> Float {
    if x.abs() < 1.0 {
        return erf_near(x * x).mul_add(x, x);
    }
    let far = at_most(x.abs(), ERF_IS_ONE);
    let (k, r) = reduce_exponent(far.mul_add(-far, erf_far(far - 1.0)));
    exp_reduced(total(r)).mul_add(-two_to(k), 1.0).copysign(x)
}
