// The integer methods that multiply and divide, with each way of handling overflow.

/// Squares and multiplies. A constant exponent leaves no loop.
fn raised<T>(base: T, exponent: u32) -> T {
    let (mut power, mut square) = (1u8 as T, base);
    let mut step = |bit: u32| {
        power = intrinsics::select(exponent >> bit & 1 == 1, power * square, power);
        square *= square;
    };
    if intrinsics::is_constant(exponent) {
        #[unroll]
        for bit in 0..32 - exponent.leading_zeros() {
            step(bit);
        }
    } else {
        for bit in 0..32 - exponent.leading_zeros() {
            step(bit);
        }
    }
    power
}

impl<T: Integer> T {
    pub fn overflowing_mul(self, other: T) -> (T, bool) {
        let product = self * other;
        let overflowed = match (T::BITS, T::MIN == 0) {
            (128, _) => self != 0 && (self.divides_over(product) || product / self != other),
            (32 | 64, true) => intrinsics::mul_hi_u(self, other) != 0,
            (32 | 64, false) => intrinsics::mul_hi_s(self, other) != product >> (T::BITS - 1),
            _ => self as i32 * other as i32 != product as i32,
        };
        (product, overflowed)
    }

    /// Whether `dividend / self` is the one quotient that does not fit.
    fn divides_over(self, dividend: T) -> bool {
        T::MIN != 0 && (dividend == T::MIN) & (self == !0)
    }

    pub fn checked_mul(self, other: T) -> Option<T> {
        unless_overflowed(self.overflowing_mul(other))
    }

    pub fn saturating_mul(self, other: T) -> T {
        let (product, overflowed) = self.overflowing_mul(other);
        intrinsics::select(
            overflowed,
            intrinsics::select(self ^ other < 0, T::MIN, T::MAX),
            product,
        )
    }

    pub fn overflowing_neg(self) -> (T, bool) {
        (0 as T).overflowing_sub(self)
    }

    pub fn checked_neg(self) -> Option<T> {
        unless_overflowed(self.overflowing_neg())
    }

    pub fn overflowing_shl(self, amount: u32) -> (T, bool) {
        (self << amount, amount >= T::BITS)
    }

    pub fn overflowing_shr(self, amount: u32) -> (T, bool) {
        (self >> amount, amount >= T::BITS)
    }

    pub fn checked_shl(self, amount: u32) -> Option<T> {
        unless_overflowed(self.overflowing_shl(amount))
    }

    pub fn checked_shr(self, amount: u32) -> Option<T> {
        unless_overflowed(self.overflowing_shr(amount))
    }

    pub fn unbounded_shl(self, amount: u32) -> T {
        intrinsics::select(amount < T::BITS, self << amount, 0)
    }

    pub fn unbounded_shr(self, amount: u32) -> T {
        intrinsics::select(amount < T::BITS, self >> amount, self >> (T::BITS - 1) >> 1)
    }

    pub fn checked_div(self, other: T) -> Option<T> {
        if other == 0 || other.divides_over(self) {
            None
        } else {
            Some(self / other)
        }
    }

    pub fn checked_rem(self, other: T) -> Option<T> {
        if other == 0 || other.divides_over(self) {
            None
        } else {
            Some(self % other)
        }
    }

    pub fn wrapping_div(self, other: T) -> T {
        if other.divides_over(self) {
            self
        } else {
            self / other
        }
    }

    pub fn wrapping_rem(self, other: T) -> T {
        if other.divides_over(self) {
            0
        } else {
            self % other
        }
    }

    pub fn saturating_div(self, other: T) -> T {
        if other.divides_over(self) {
            T::MAX
        } else {
            self / other
        }
    }

    fn is_known_power_of_two(self) -> bool {
        intrinsics::is_constant(self) && self > 0 && self & (self - 1) == 0
    }

    pub fn div_euclid(self, other: T) -> T {
        if other.is_known_power_of_two() {
            return self >> other.trailing_zeros();
        }
        // The checks, and all that an unsigned number needs.
        let towards_zero = self / other;
        if T::MIN == 0 {
            return towards_zero;
        }
        // The same division as in `rem_euclid`.
        let size = other.max(0 - other).cast_unsigned();
        let whole = (self.max(!self).cast_unsigned() / size) as T;
        let floor = whole ^ self >> (T::BITS - 1);
        intrinsics::select(other < 0, 0 - floor, floor)
    }

    pub fn rem_euclid(self, other: T) -> T {
        if other.is_known_power_of_two() {
            return self & (other - 1);
        }
        if T::MIN == 0 {
            return self % other;
        }
        // Only for its checks.
        let _ = self % other;
        let size = other.max(0 - other).cast_unsigned();
        let rest = self.max(!self).cast_unsigned() % size;
        intrinsics::select(self < 0, size - rest - 1, rest) as T
    }

    pub fn pow(self, exponent: u32) -> T {
        if intrinsics::is_constant(self) && self == 2 {
            return (1 as T).unbounded_shl(exponent);
        }
        raised(self, exponent)
    }

    pub fn wrapping_pow(self, exponent: u32) -> T {
        self.pow(exponent)
    }

    pub fn overflowing_pow(self, exponent: u32) -> (T, bool) {
        let (mut power, mut overflowed) = (1 as T, false);
        // From the top bit down, every intermediate power is a factor of the result.
        for bit in (0..32 - exponent.leading_zeros()).rev() {
            let (square, first) = power.overflowing_mul(power);
            let (product, second) =
                square.overflowing_mul(intrinsics::select(exponent >> bit & 1 == 1, self, 1));
            power = product;
            overflowed |= first | second;
        }
        (power, overflowed)
    }

    pub fn checked_pow(self, exponent: u32) -> Option<T> {
        unless_overflowed(self.overflowing_pow(exponent))
    }

    pub fn saturating_pow(self, exponent: u32) -> T {
        let limit = if self < 0 && exponent & 1 == 1 {
            T::MIN
        } else {
            T::MAX
        };
        self.checked_pow(exponent).unwrap_or(limit)
    }

    /// Rounds towards zero.
    pub fn midpoint(self, other: T) -> T {
        let floor = (self & other) + ((self ^ other) >> 1);
        floor + ((floor < 0) as T & (self ^ other))
    }

    pub fn checked_ilog2(self) -> Option<u32> {
        if self > 0 {
            Some(T::BITS - 1 - self.leading_zeros())
        } else {
            None
        }
    }

    pub fn ilog2(self) -> u32 {
        assert!(self > 0, "argument of integer logarithm must be positive");
        T::BITS - 1 - self.leading_zeros()
    }

    pub fn ilog(self, base: T) -> u32 {
        assert!(base >= 2, "base of integer logarithm must be at least 2");
        assert!(self > 0, "argument of integer logarithm must be positive");
        let (mut rest, mut digits) = (self, 0u32);
        while rest >= base {
            rest /= base;
            digits += 1;
        }
        digits
    }

    pub fn ilog10(self) -> u32 {
        if T::BITS > 32 {
            return self.ilog(10);
        }
        assert!(self > 0, "argument of integer logarithm must be positive");
        let (mut power, mut digits) = (1u32, 0u32);
        #[unroll]
        for _ in 0..9 {
            power *= 10;
            digits += (self as u32 >= power) as u32;
        }
        digits
    }

    /// Corrects a float's root, which is within one, or else finds one bit at a time.
    pub fn isqrt(self) -> T {
        assert!(
            self >= 0,
            "argument of integer square root cannot be negative"
        );
        let (square, mut root) = (self.cast_unsigned(), (0 as T).cast_unsigned());
        if T::BITS <= 64 {
            let near = match T::BITS {
                64 => (square as f64).sqrt() as u32,
                _ => intrinsics::sqrt(square as f32) as u32,
            };
            root = (near.min(u32::MAX >> (32 - T::BITS / 2)) as T).cast_unsigned();
            root -= ((root * root > square) as T).cast_unsigned();
            return root as T + (square - root * root > 2 * root) as T;
        }
        for bit in (0..(T::BITS + 1 - self.leading_zeros()) / 2).rev() {
            let trial = root | 1 << bit;
            root = intrinsics::select(trial * trial <= square, trial, root);
        }
        root as T
    }
}

fn unless_overflowed<T>(result: (T, bool)) -> Option<T> {
    if result.1 { None } else { Some(result.0) }
}

impl<T: Signed + Integer> T {
    pub fn signum(self) -> T {
        self.max(-1).min(1)
    }

    pub fn is_positive(self) -> bool {
        self > 0
    }

    pub fn is_negative(self) -> bool {
        self < 0
    }

    pub fn wrapping_abs(self) -> T {
        self.abs()
    }

    pub fn checked_abs(self) -> Option<T> {
        unless_overflowed((self.abs(), self == T::MIN))
    }

    pub fn saturating_abs(self) -> T {
        self.max(-T::MAX).abs()
    }

    pub fn saturating_neg(self) -> T {
        -self.max(-T::MAX)
    }

    pub fn wrapping_add_unsigned(self, other: T::Unsigned) -> T {
        self + other as T
    }
}

impl<T: Unsigned + Integer> T {
    pub fn next_multiple_of(self, other: T) -> T {
        if other.is_known_power_of_two() {
            return (self + (other - 1)) & !(other - 1);
        }
        self.div_ceil(other) * other
    }

    /// Zero if it does not fit, as in a release build.
    pub fn next_power_of_two(self) -> T {
        T::MAX.unbounded_shr(self.saturating_sub(1).leading_zeros()) + 1
    }

    pub fn checked_next_power_of_two(self) -> Option<T> {
        let power = self.next_power_of_two();
        unless_overflowed((power, power == 0))
    }

    pub fn wrapping_add_signed(self, other: T::Signed) -> T {
        self + other as T
    }

    pub fn overflowing_add_signed(self, other: T::Signed) -> (T, bool) {
        let sum = self + other as T;
        (sum, (sum < self) != (other < 0))
    }

    pub fn checked_add_signed(self, other: T::Signed) -> Option<T> {
        unless_overflowed(self.overflowing_add_signed(other))
    }

    pub fn saturating_add_signed(self, other: T::Signed) -> T {
        let (up, down) = (other.max(0) as T, 0 - other.min(0) as T);
        self.saturating_sub(down).saturating_add(up)
    }
}
