// `Ordering`'s methods, and the order of compound values: by the first part that differs.

impl Ordering {
    fn of(is_less: bool, is_equal: bool) -> Ordering {
        let rest = intrinsics::select(is_equal, 0i8, 1);
        intrinsics::same(intrinsics::select(is_less, -1, rest))
    }

    pub fn is_eq(self) -> bool {
        (self as i8) == 0
    }

    pub fn is_ne(self) -> bool {
        (self as i8) != 0
    }

    pub fn is_lt(self) -> bool {
        (self as i8) < 0
    }

    pub fn is_le(self) -> bool {
        (self as i8) <= 0
    }

    pub fn is_gt(self) -> bool {
        (self as i8) > 0
    }

    pub fn is_ge(self) -> bool {
        (self as i8) >= 0
    }

    pub fn reverse(self) -> Ordering {
        intrinsics::same(-(self as i8))
    }

    pub fn then(self, other: Ordering) -> Ordering {
        intrinsics::select(self.is_eq(), other, self)
    }

    pub fn then_with<F: FnOnce() -> Ordering>(self, other: F) -> Ordering {
        if self.is_eq() { other() } else { self }
    }
}

fn unless_equal<F: FnOnce() -> Option<Ordering>>(
    first: Option<Ordering>,
    rest: F,
) -> Option<Ordering> {
    if first?.is_eq() { rest() } else { first }
}

impl<T: PartialOrd> PartialOrd for Option<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Some(a), Some(b)) => PartialOrd::partial_cmp(a, b),
            _ => Some(Ord::cmp(&self.is_some(), &other.is_some())),
        }
    }
}

impl<T: Ord> Ord for Option<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Some(a), Some(b)) => Ord::cmp(a, b),
            _ => Ord::cmp(&self.is_some(), &other.is_some()),
        }
    }
}

impl<A: PartialOrd, B: PartialOrd> PartialOrd for (A, B) {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        let rest = || PartialOrd::partial_cmp(&self.1, &other.1);
        unless_equal(PartialOrd::partial_cmp(&self.0, &other.0), rest)
    }
}

impl<A: Ord, B: Ord> Ord for (A, B) {
    fn cmp(&self, other: &Self) -> Ordering {
        let rest = || Ord::cmp(&self.1, &other.1);
        Ord::cmp(&self.0, &other.0).then_with(rest)
    }
}

impl<A: PartialOrd, B: PartialOrd, C: PartialOrd> PartialOrd for (A, B, C) {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        let rest = || PartialOrd::partial_cmp(&(&self.1, &self.2), &(&other.1, &other.2));
        unless_equal(PartialOrd::partial_cmp(&self.0, &other.0), rest)
    }
}

impl<A: Ord, B: Ord, C: Ord> Ord for (A, B, C) {
    fn cmp(&self, other: &Self) -> Ordering {
        let rest = || Ord::cmp(&(&self.1, &self.2), &(&other.1, &other.2));
        Ord::cmp(&self.0, &other.0).then_with(rest)
    }
}

impl<A: PartialOrd, B: PartialOrd, C: PartialOrd, D: PartialOrd> PartialOrd for (A, B, C, D) {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        let rest = || {
            PartialOrd::partial_cmp(
                &(&self.1, &self.2, &self.3),
                &(&other.1, &other.2, &other.3),
            )
        };
        unless_equal(PartialOrd::partial_cmp(&self.0, &other.0), rest)
    }
}

impl<A: Ord, B: Ord, C: Ord, D: Ord> Ord for (A, B, C, D) {
    fn cmp(&self, other: &Self) -> Ordering {
        let rest = || {
            Ord::cmp(
                &(&self.1, &self.2, &self.3),
                &(&other.1, &other.2, &other.3),
            )
        };
        Ord::cmp(&self.0, &other.0).then_with(rest)
    }
}

impl<T: PartialOrd> PartialOrd for [T] {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        for (a, b) in self.iter().zip(other) {
            let order = PartialOrd::partial_cmp(a, b)?;
            if order.is_ne() {
                return Some(order);
            }
        }
        Some(Ord::cmp(&self.len(), &other.len()))
    }
}

impl<T: Ord> Ord for [T] {
    fn cmp(&self, other: &Self) -> Ordering {
        for (a, b) in self.iter().zip(other) {
            let order = Ord::cmp(a, b);
            if order.is_ne() {
                return order;
            }
        }
        Ord::cmp(&self.len(), &other.len())
    }
}

impl<T: PartialOrd, const N: usize> PartialOrd for [T; N] {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        PartialOrd::partial_cmp(self.as_slice(), other.as_slice())
    }
}

impl<T: Ord, const N: usize> Ord for [T; N] {
    fn cmp(&self, other: &Self) -> Ordering {
        Ord::cmp(self.as_slice(), other.as_slice())
    }
}
