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

/// Whether `a` is less than `b`, or if `down` greater; `rest` decides a tie. No `Ordering` has to come
/// out of a branch, as one would from `partial_cmp` of the whole.
fn goes_first<T: PartialOrd, F: FnOnce() -> bool>(a: &T, b: &T, down: bool, rest: F) -> bool {
    if intrinsics::is_scalar::<T>() {
        let (low, high) = if down { (b, a) } else { (a, b) };
        return *low < *high || *low <= *high && rest();
    }
    match PartialOrd::partial_cmp(a, b) {
        Some(Ordering::Equal) => rest(),
        Some(order) => order.is_gt() == down,
        None => false,
    }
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

    fn _goes_first(&self, other: &Self, down: bool, tie: bool) -> bool {
        let rest = || goes_first(&self.1, &other.1, down, || tie);
        goes_first(&self.0, &other.0, down, rest)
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

    fn _goes_first(&self, other: &Self, down: bool, tie: bool) -> bool {
        let rest = || goes_first(&self.2, &other.2, down, || tie);
        let rest = || goes_first(&self.1, &other.1, down, rest);
        goes_first(&self.0, &other.0, down, rest)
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

    fn _goes_first(&self, other: &Self, down: bool, tie: bool) -> bool {
        let rest = || goes_first(&self.3, &other.3, down, || tie);
        let rest = || goes_first(&self.2, &other.2, down, rest);
        let rest = || goes_first(&self.1, &other.1, down, rest);
        goes_first(&self.0, &other.0, down, rest)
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

    /// Short arrays of numbers are compared whole, from the last item on, which takes no branch.
    fn _goes_first(&self, other: &Self, down: bool, tie: bool) -> bool {
        if !intrinsics::is_scalar::<T>() || N > 16 {
            return goes_first(self, other, down, || tie);
        }
        let (low, high) = if down { (other, self) } else { (self, other) };
        let mut is_first = tie;
        #[unroll]
        for at in (0..N).rev() {
            is_first = (low[at] < high[at]) | (low[at] <= high[at]) & is_first;
        }
        is_first
    }
}

impl<T: Ord, const N: usize> Ord for [T; N] {
    fn cmp(&self, other: &Self) -> Ordering {
        Ord::cmp(self.as_slice(), other.as_slice())
    }
}
