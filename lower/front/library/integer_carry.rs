// The steps of arithmetic on numbers of several words.

impl<T: Unsigned + Integer> T {
    pub fn carrying_add(self, other: T, carry: bool) -> (T, bool) {
        let (part, first) = self.overflowing_add(other);
        let (sum, second) = part.overflowing_add(carry as T);
        (sum, first | second)
    }

    pub fn borrowing_sub(self, other: T, borrow: bool) -> (T, bool) {
        let (part, first) = self.overflowing_sub(other);
        let (rest, second) = part.overflowing_sub(borrow as T);
        (rest, first | second)
    }

    pub fn carrying_mul(self, other: T, carry: T) -> (T, T) {
        self.carrying_mul_add(other, carry, 0)
    }

    pub fn carrying_mul_add(self, other: T, carry: T, addend: T) -> (T, T) {
        if T::BITS <= 32 {
            let exact = self as u64 * other as u64 + (carry as u64 + addend as u64);
            return (exact as T, (exact >> T::BITS) as T);
        }
        // Of halves, each step is a product and two sums that cannot overflow.
        let halves = |x: T| (x & T::MAX >> (T::BITS / 2), x >> (T::BITS / 2));
        let (a, b, c, d) = (halves(self), halves(other), halves(carry), halves(addend));
        let lowest = halves(a.0 * b.0 + (c.0 + d.0));
        let first = halves(a.1 * b.0 + (c.1 + lowest.1));
        let second = halves(a.0 * b.1 + (d.1 + first.0));
        (
            lowest.0 | second.0 << (T::BITS / 2),
            a.1 * b.1 + (first.1 + second.1),
        )
    }
}
