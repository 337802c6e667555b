// Equality and order.

/// Both of `core`'s orderings, since a bare `Ordering` could be either.
#[repr(i8)]
pub enum Ordering {
    Less = -1,
    Equal,
    Greater,
    Relaxed,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

pub trait PartialEq<Rhs = Self> {
    fn eq(&self, other: &Rhs) -> bool;

    fn ne(&self, other: &Rhs) -> bool {
        !(*self == *other)
    }
}

pub trait PartialOrd<Rhs = Self>: PartialEq<Rhs> {
    fn partial_cmp(&self, other: &Rhs) -> Option<Ordering>;

    /// Not `core`'s: whether it is the less, or if `down` the greater, and `tie` if they are equal.
    fn _goes_first(&self, other: &Rhs, down: bool, tie: bool) -> bool {
        let holds = |order: i8| {
            let (low, high) = if down { (0, order) } else { (order, 0) };
            if tie { low <= high } else { low < high }
        };
        matches!(PartialOrd::partial_cmp(self, other), Some(order) if holds(order as i8))
    }

    fn lt(&self, other: &Rhs) -> bool {
        PartialOrd::_goes_first(self, other, false, false)
    }

    fn le(&self, other: &Rhs) -> bool {
        PartialOrd::_goes_first(self, other, false, true)
    }

    fn gt(&self, other: &Rhs) -> bool {
        PartialOrd::_goes_first(self, other, true, false)
    }

    fn ge(&self, other: &Rhs) -> bool {
        PartialOrd::_goes_first(self, other, true, true)
    }
}

pub trait Ord: Eq + PartialOrd {
    fn cmp(&self, other: &Self) -> Ordering;

    fn max(self, other: Self) -> Self {
        if other < self { self } else { other }
    }

    fn min(self, other: Self) -> Self {
        if other < self { other } else { self }
    }

    fn clamp(self, min: Self, max: Self) -> Self {
        assert!(min <= max, "min > max. min = {min:?}, max = {max:?}");
        if self < min {
            min
        } else if self > max {
            max
        } else {
            self
        }
    }
}

impl<T: Scalar> PartialEq for T {
    fn eq(&self, other: &T) -> bool {
        *self == *other
    }

    fn ne(&self, other: &T) -> bool {
        *self != *other
    }
}

impl<T: Scalar> PartialOrd for T {
    fn partial_cmp(&self, other: &T) -> Option<Ordering> {
        let (a, b) = (*self, *other);
        let order = Ordering::of(a < b, a == b);
        if (a <= b) | (a >= b) { Some(order) } else { None }
    }

    fn lt(&self, other: &T) -> bool {
        *self < *other
    }

    fn le(&self, other: &T) -> bool {
        *self <= *other
    }

    fn gt(&self, other: &T) -> bool {
        *self > *other
    }

    fn ge(&self, other: &T) -> bool {
        *self >= *other
    }
}

impl<T: Discrete> Ord for T {
    fn cmp(&self, other: &T) -> Ordering {
        Ordering::of(*self < *other, *self == *other)
    }

    fn max(self, other: T) -> T {
        if mem::size_of::<T>() == 16 || mem::size_of::<T>() == 1 {
            intrinsics::select(self > other, self, other)
        } else if intrinsics::is_signed::<T>() {
            intrinsics::max_s(self, other)
        } else {
            intrinsics::max_u(self, other)
        }
    }

    fn min(self, other: T) -> T {
        if mem::size_of::<T>() == 16 || mem::size_of::<T>() == 1 {
            intrinsics::select(self < other, self, other)
        } else if intrinsics::is_signed::<T>() {
            intrinsics::min_s(self, other)
        } else {
            intrinsics::min_u(self, other)
        }
    }

    fn clamp(self, min: T, max: T) -> T {
        assert!(min <= max, "min > max. min = {min:?}, max = {max:?}");
        Ord::min(Ord::max(self, min), max)
    }
}

impl<A: PartialEq<B>, B> PartialEq<&B> for &A {
    fn eq(&self, other: &&B) -> bool {
        **self == **other
    }

    fn ne(&self, other: &&B) -> bool {
        **self != **other
    }
}

impl<A: PartialEq<B>, B> PartialEq<&mut B> for &mut A {
    fn eq(&self, other: &&mut B) -> bool {
        **self == **other
    }

    fn ne(&self, other: &&mut B) -> bool {
        **self != **other
    }
}

impl<A: PartialEq<B>, B> PartialEq<&mut B> for &A {
    fn eq(&self, other: &&mut B) -> bool {
        **self == **other
    }

    fn ne(&self, other: &&mut B) -> bool {
        **self != **other
    }
}

impl<A: PartialEq<B>, B> PartialEq<&B> for &mut A {
    fn eq(&self, other: &&B) -> bool {
        **self == **other
    }

    fn ne(&self, other: &&B) -> bool {
        **self != **other
    }
}

impl<A: PartialOrd<B>, B> PartialOrd<&B> for &A {
    fn partial_cmp(&self, other: &&B) -> Option<Ordering> {
        PartialOrd::partial_cmp(*self, *other)
    }

    fn lt(&self, other: &&B) -> bool {
        **self < **other
    }

    fn le(&self, other: &&B) -> bool {
        **self <= **other
    }

    fn gt(&self, other: &&B) -> bool {
        **self > **other
    }

    fn ge(&self, other: &&B) -> bool {
        **self >= **other
    }
}

impl<A: Ord> Ord for &A {
    fn cmp(&self, other: &Self) -> Ordering {
        Ord::cmp(*self, *other)
    }
}

impl<A: PartialOrd<B>, B> PartialOrd<&mut B> for &mut A {
    fn partial_cmp(&self, other: &&mut B) -> Option<Ordering> {
        PartialOrd::partial_cmp(&**self, &**other)
    }

    fn lt(&self, other: &&mut B) -> bool {
        **self < **other
    }

    fn le(&self, other: &&mut B) -> bool {
        **self <= **other
    }

    fn gt(&self, other: &&mut B) -> bool {
        **self > **other
    }

    fn ge(&self, other: &&mut B) -> bool {
        **self >= **other
    }
}

impl<A: Ord> Ord for &mut A {
    fn cmp(&self, other: &Self) -> Ordering {
        Ord::cmp(&**self, &**other)
    }
}

impl PartialEq for Ordering {
    fn eq(&self, other: &Self) -> bool {
        *self as i8 == *other as i8
    }
}

impl PartialEq for () {
    fn eq(&self, _: &()) -> bool {
        true
    }
}

impl<A: PartialEq, B: PartialEq> PartialEq for (A, B) {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 && self.1 == other.1
    }
}

impl<A: PartialEq, B: PartialEq, C: PartialEq> PartialEq for (A, B, C) {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 && self.1 == other.1 && self.2 == other.2
    }
}

impl<A: PartialEq, B: PartialEq, C: PartialEq, D: PartialEq> PartialEq for (A, B, C, D) {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 && self.1 == other.1 && self.2 == other.2 && self.3 == other.3
    }
}
