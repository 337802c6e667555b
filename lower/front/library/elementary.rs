// The elementary functions: the hardware's approximations for `f32` under `fast_math`, and
// otherwise those of `math/`.

fn approximates<T>() -> bool {
    intrinsics::fast_math() && T::MANTISSA_DIGITS == 24
}

/// Being compiled apart from its caller, this is exact even under `fast_math`, and is translated
/// only once.
#[inline(never)]
fn precisely<T, S: Fn(f32) -> f32, D: Fn(f64) -> f64>(x: T, single: S, double: D) -> T {
    if T::MANTISSA_DIGITS == 24 {
        single(x as f32) as T
    } else {
        double(x as f64) as T
    }
}

#[inline(never)]
fn precisely_of_two<T, S: Fn(f32, f32) -> f32, D: Fn(f64, f64) -> f64>(
    x: T,
    y: T,
    single: S,
    double: D,
) -> T {
    if T::MANTISSA_DIGITS == 24 {
        single(x as f32, y as f32) as T
    } else {
        double(x as f64, y as f64) as T
    }
}

#[inline(never)]
fn precise_sin_cos<T>(x: T) -> (T, T) {
    if T::MANTISSA_DIGITS == 24 {
        let (sine, cosine) = math32::sin_cos(x as f32);
        (sine as T, cosine as T)
    } else {
        let (sine, cosine) = math64::sin_cos(x as f64);
        (sine as T, cosine as T)
    }
}

/// Near zero the quotient would cancel, and a short series is as good.
fn approximate_tanh(x: f32) -> f32 {
    let square = x * x;
    let series = (square * x).mul_add(square.mul_add(2.0 / 15.0, -1.0 / 3.0), x);
    let grown = approx::exp2(x * (2.0 * f32_consts::LOG2_E));
    intrinsics::select(
        square < 0.01,
        series,
        approx::recip(grown + 1.0).mul_add(-2.0, 1.0),
    )
}

fn approximate_powf(x: f32, y: f32) -> f32 {
    math32::signed_power(x, y, approx::exp2(y * approx::log2(x.abs())))
}

pub fn erf<T: Float>(x: T) -> T {
    precisely(x, math32::erf, math64::erf)
}

impl<T: Float> T {
    pub fn exp(self) -> T {
        if approximates::<T>() {
            return approx::exp2(self as f32 * f32_consts::LOG2_E) as T;
        }
        precisely(self, math32::exp, math64::exp)
    }

    pub fn exp2(self) -> T {
        if approximates::<T>() {
            return approx::exp2(self as f32) as T;
        }
        precisely(self, math32::exp2, math64::exp2)
    }

    pub fn exp_m1(self) -> T {
        precisely(self, math32::exp_m1, math64::exp_m1)
    }

    pub fn ln(self) -> T {
        if approximates::<T>() {
            return (approx::log2(self as f32) * f32_consts::LN_2) as T;
        }
        precisely(self, math32::ln, math64::ln)
    }

    pub fn log2(self) -> T {
        if approximates::<T>() {
            return approx::log2(self as f32) as T;
        }
        precisely(self, math32::log2, math64::log2)
    }

    pub fn log10(self) -> T {
        if approximates::<T>() {
            return (approx::log2(self as f32) * f32_consts::LOG10_2) as T;
        }
        precisely(self, math32::log10, math64::log10)
    }

    pub fn ln_1p(self) -> T {
        precisely(self, math32::ln_1p, math64::ln_1p)
    }

    pub fn powf(self, other: T) -> T {
        // Without `fast_math`, these two give the same bits as the long way.
        if intrinsics::is_constant(other) && other == 2.0 {
            return self * self;
        }
        if intrinsics::is_constant(self) && self == 2.0 {
            return other.exp2();
        }
        if approximates::<T>() {
            return approximate_powf(self as f32, other as f32) as T;
        }
        precisely_of_two(self, other, math32::powf, math64::powf)
    }

    pub fn cbrt(self) -> T {
        precisely(self, math32::cbrt, math64::cbrt)
    }

    pub fn hypot(self, other: T) -> T {
        precisely_of_two(self, other, math32::hypot, math64::hypot)
    }

    pub fn sin(self) -> T {
        if approximates::<T>() {
            return approx::sin(self as f32) as T;
        }
        precisely(self, math32::sin, math64::sin)
    }

    pub fn cos(self) -> T {
        if approximates::<T>() {
            return approx::cos(self as f32) as T;
        }
        precisely(self, math32::cos, math64::cos)
    }

    pub fn tan(self) -> T {
        if approximates::<T>() {
            return self.sin() * self.cos().recip();
        }
        precisely(self, math32::tan, math64::tan)
    }

    pub fn asin(self) -> T {
        precisely(self, math32::asin, math64::asin)
    }

    pub fn acos(self) -> T {
        precisely(self, math32::acos, math64::acos)
    }

    pub fn atan(self) -> T {
        precisely(self, math32::atan, math64::atan)
    }

    pub fn atan2(self, other: T) -> T {
        precisely_of_two(self, other, math32::atan2, math64::atan2)
    }

    pub fn sinh(self) -> T {
        precisely(self, math32::sinh, math64::sinh)
    }

    pub fn cosh(self) -> T {
        precisely(self, math32::cosh, math64::cosh)
    }

    pub fn tanh(self) -> T {
        if approximates::<T>() {
            return approximate_tanh(self as f32) as T;
        }
        precisely(self, math32::tanh, math64::tanh)
    }

    pub fn asinh(self) -> T {
        precisely(self, math32::asinh, math64::asinh)
    }

    pub fn acosh(self) -> T {
        precisely(self, math32::acosh, math64::acosh)
    }

    pub fn atanh(self) -> T {
        precisely(self, math32::atanh, math64::atanh)
    }

    pub fn sin_cos(self) -> (T, T) {
        if approximates::<T>() {
            return (self.sin(), self.cos());
        }
        precise_sin_cos(self)
    }

    pub fn log(self, base: T) -> T {
        if approximates::<T>() {
            return self.log2() * base.log2().recip();
        }
        self.ln() / base.ln()
    }

    pub fn powi(self, n: i32) -> T {
        let power = raised(self, n.unsigned_abs());
        if n < 0 { power.recip() } else { power }
    }
}
