// Methods of the integer types. Arithmetic wraps here, as it does in any kernel.

impl<T: Integer> T {
    pub const BITS: u32 = mem::size_of::<T>() as u32 * 8;
    pub const MIN: T = (intrinsics::is_signed::<T>() as T) << (T::BITS - 1);
    pub const MAX: T = !T::MIN;

    pub fn cast_signed(self) -> T::Signed {
        self as T::Signed
    }

    pub fn cast_unsigned(self) -> T::Unsigned {
        self as T::Unsigned
    }

    pub fn wrapping_add(self, other: T) -> T {
        self + other
    }

    pub fn wrapping_sub(self, other: T) -> T {
        self - other
    }

    pub fn wrapping_mul(self, other: T) -> T {
        self * other
    }

    pub fn wrapping_neg(self) -> T {
        0 - self
    }

    pub fn wrapping_shl(self, amount: u32) -> T {
        self << amount
    }

    pub fn wrapping_shr(self, amount: u32) -> T {
        self >> amount
    }

    pub fn overflowing_add(self, other: T) -> (T, bool) {
        let sum = self + other;
        (
            sum,
            if T::MIN == 0 {
                sum < self
            } else {
                (sum < self) != (other < 0)
            },
        )
    }

    pub fn overflowing_sub(self, other: T) -> (T, bool) {
        let rest = self - other;
        (
            rest,
            if T::MIN == 0 {
                self < other
            } else {
                (rest > self) != (other < 0)
            },
        )
    }

    pub fn checked_add(self, other: T) -> Option<T> {
        let (sum, overflowed) = self.overflowing_add(other);
        if overflowed { None } else { Some(sum) }
    }

    pub fn checked_sub(self, other: T) -> Option<T> {
        let (rest, overflowed) = self.overflowing_sub(other);
        if overflowed { None } else { Some(rest) }
    }

    /// A sum or difference of a type that is narrower than it, brought into that type's range.
    fn saturated(exact: i32) -> T {
        exact.max(T::MIN as i32).min(T::MAX as i32) as T
    }

    pub fn saturating_add(self, other: T) -> T {
        if T::BITS < 32 {
            return T::saturated(self as i32 + other as i32);
        }
        if T::MIN == 0 && T::BITS == 32 {
            return self.min(!other) + other;
        }
        let (sum, overflowed) = self.overflowing_add(other);
        intrinsics::select(
            overflowed,
            intrinsics::select(other < 0, T::MIN, T::MAX),
            sum,
        )
    }

    pub fn saturating_sub(self, other: T) -> T {
        if T::BITS < 32 && T::MIN != 0 {
            return T::saturated(self as i32 - other as i32);
        }
        if T::MIN == 0 {
            return self.max(other) - other;
        }
        let (rest, overflowed) = self.overflowing_sub(other);
        intrinsics::select(
            overflowed,
            intrinsics::select(other < 0, T::MAX, T::MIN),
            rest,
        )
    }

    pub fn abs_diff(self, other: T) -> T::Unsigned {
        (self.max(other) - self.min(other)) as T::Unsigned
    }

    pub fn count_ones(self) -> u32 {
        let bits = self.cast_unsigned();
        match T::BITS {
            128 => intrinsics::popcnt(bits as u64) + intrinsics::popcnt((bits >> 64) as u64),
            _ => intrinsics::popcnt(bits),
        }
    }

    pub fn leading_zeros(self) -> u32 {
        let bits = self.cast_unsigned();
        match T::BITS {
            128 if bits >> 64 == 0 => 64 + intrinsics::clz(bits as u64),
            128 => intrinsics::clz((bits >> 64) as u64),
            64 => intrinsics::clz(bits),
            _ => intrinsics::clz(bits) - (32 - T::BITS),
        }
    }

    pub fn trailing_zeros(self) -> u32 {
        match T::BITS {
            128 if self as u64 == 0 => 64 + intrinsics::ctz((self >> 64) as u64),
            128 => intrinsics::ctz(self as u64),
            32 | 64 => intrinsics::ctz(self),
            _ => intrinsics::ctz(self as u32 | 1 << T::BITS),
        }
    }

    pub fn rotate_right(self, amount: u32) -> T {
        if T::BITS == 32 {
            return intrinsics::rotr(self as u32, amount) as T;
        }
        let bits = self.cast_unsigned();
        (bits >> amount | bits << (0 - amount)) as T
    }

    pub fn rotate_left(self, amount: u32) -> T {
        self.rotate_right(0 - amount)
    }
}

impl<T: Signed + Integer> T {
    pub fn abs(self) -> T {
        self.max(-self)
    }

    pub fn unsigned_abs(self) -> T::Unsigned {
        self.abs().cast_unsigned()
    }
}

impl<T: Unsigned> T {
    pub fn div_ceil(self, other: T) -> T {
        self / other + (self % other != 0) as T
    }

    pub fn is_power_of_two(self) -> bool {
        self.count_ones() == 1
    }

    pub fn is_multiple_of(self, other: T) -> bool {
        if other == 0 {
            self == 0
        } else {
            self % other == 0
        }
    }
}
