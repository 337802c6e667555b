// Every atomic operation, at any scope, on a plain cell or on an element of a `#[buffer]`.

/// Only an element of a buffer can be out of range.
struct AtomicRef<A, const BUFFERED: bool> {
    cells: &[A],
    index: usize,
    scope: Scope,
}

pub type Scoped<A> = AtomicRef<A, false>;

impl<T, const BUFFERED: bool> AtomicRef<Atomic<T>, BUFFERED> {
    /// Runs the IR's atomic `op` on the cell's address.
    fn direct<R, V>(self, op: &str, operands: V, order: Ordering) -> R {
        if !BUFFERED || self.index < self.cells.len() {
            let cell = intrinsics::element(self.cells, self.index);
            intrinsics::atomic(op, cell, operands, order, self.scope)
        } else {
            intrinsics::zeroed()
        }
    }

    fn modify<V>(self, op: &str, operands: V, order: Ordering) -> T {
        if BUFFERED {
            if intrinsics::has_buffers() {
                let at = access::structured(self.cells, self.index, 0);
                return intrinsics::buffer_atomic(op, at, operands, order);
            }
        }
        self.direct(op, operands, order)
    }

    pub fn load(self, order: Ordering) -> T {
        assert!(
            !matches!(order, Ordering::Release),
            "there is no such thing as a release load"
        );
        assert!(
            !matches!(order, Ordering::AcqRel),
            "there is no such thing as an acquire-release load"
        );
        self.direct("atomic_load", (), order)
    }

    pub fn store(self, value: T, order: Ordering) {
        assert!(
            !matches!(order, Ordering::Acquire),
            "there is no such thing as an acquire store"
        );
        assert!(
            !matches!(order, Ordering::AcqRel),
            "there is no such thing as an acquire-release store"
        );
        self.direct("atomic_store", value, order)
    }

    pub fn fetch_update<F: FnMut(T) -> Option<T>>(
        self,
        set: Ordering,
        fetch: Ordering,
        mut change: F,
    ) -> Result<T, T> {
        let mut old = self.load(fetch);
        while let Some(new) = change(old) {
            match self.compare_exchange(old, new, set, fetch) {
                Ok(_) => return Ok(old),
                Err(seen) => old = seen,
            }
        }
        Err(old)
    }

    fn apply(self, order: Ordering, change: impl Fn(T) -> T) -> T {
        let mut old = self.load(Ordering::Relaxed);
        loop {
            match self.compare_exchange(old, change(old), order, Ordering::Relaxed) {
                Ok(_) => return old,
                Err(seen) => old = seen,
            }
        }
    }
}

impl<T: Integer, const BUFFERED: bool> AtomicRef<Atomic<T>, BUFFERED> {
    pub fn swap(self, value: T, order: Ordering) -> T {
        self.modify("atomic_swap", value, order)
    }

    pub fn fetch_add(self, value: T, order: Ordering) -> T {
        self.modify("atomic_add", value, order)
    }

    pub fn fetch_sub(self, value: T, order: Ordering) -> T {
        self.fetch_add(0 - value, order)
    }

    pub fn fetch_and(self, value: T, order: Ordering) -> T {
        self.modify("atomic_and", value, order)
    }

    pub fn fetch_nand(self, value: T, order: Ordering) -> T {
        self.apply(order, |old| !(old & value))
    }

    pub fn fetch_or(self, value: T, order: Ordering) -> T {
        self.modify("atomic_or", value, order)
    }

    pub fn fetch_xor(self, value: T, order: Ordering) -> T {
        self.modify("atomic_xor", value, order)
    }

    pub fn fetch_min(self, value: T, order: Ordering) -> T {
        if intrinsics::is_signed::<T>() {
            self.modify("atomic_min_s", value, order)
        } else {
            self.modify("atomic_min_u", value, order)
        }
    }

    pub fn fetch_max(self, value: T, order: Ordering) -> T {
        if intrinsics::is_signed::<T>() {
            self.modify("atomic_max_s", value, order)
        } else {
            self.modify("atomic_max_u", value, order)
        }
    }

    pub fn fetch_inc(self, limit: T, order: Ordering) -> T {
        self.modify("atomic_inc", limit, order)
    }

    pub fn fetch_dec(self, limit: T, order: Ordering) -> T {
        self.modify("atomic_dec", limit, order)
    }

    pub fn compare_exchange(
        self,
        current: T,
        new: T,
        success: Ordering,
        failure: Ordering,
    ) -> Result<T, T> {
        assert!(
            !matches!(failure, Ordering::Release),
            "there is no such thing as a release failure ordering"
        );
        assert!(
            !matches!(failure, Ordering::AcqRel),
            "there is no such thing as an acquire-release failure ordering"
        );
        // One instruction serves both outcomes, so it takes the stronger of the two orderings.
        let order = match (success, failure) {
            (_, Ordering::SeqCst) | (Ordering::Relaxed, _) => failure,
            (Ordering::Release, Ordering::Acquire) => Ordering::AcqRel,
            _ => success,
        };
        let old = self.modify("atomic_cas", (current, new), order);
        if old == current { Ok(old) } else { Err(old) }
    }
}

impl<T: Float, const BUFFERED: bool> AtomicRef<Atomic<T>, BUFFERED> {
    #[intrinsic = "same"]
    fn bits(self) -> AtomicRef<Atomic<T::Bits>, BUFFERED> {}

    pub fn swap(self, value: T, order: Ordering) -> T {
        T::from_bits(self.bits().swap(value.to_bits(), order))
    }

    pub fn fetch_add(self, value: T, order: Ordering) -> T {
        if mem::size_of::<T>() == 8 {
            if !target::is_nvidia() & !target::is_cdna3() {
                return self.apply(order, |old| old + value);
            }
        }
        self.modify("atomic_fadd", value, order)
    }

    pub fn fetch_sub(self, value: T, order: Ordering) -> T {
        self.fetch_add(-value, order)
    }

    pub fn fetch_min(self, value: T, order: Ordering) -> T {
        self.keep(true, value, order)
    }

    pub fn fetch_max(self, value: T, order: Ordering) -> T {
        self.keep(false, value, order)
    }

    /// Positive floats are in the order of their bits as signed integers, and negative ones in the
    /// reverse of that as unsigned. A NaN beyond the end that is kept wins, which leaves the cell
    /// unchanged for the loop to mend.
    fn keep(self, least: bool, value: T, order: Ordering) -> T {
        if !value.is_nan() {
            let (cell, bits) = (self.bits(), value.to_bits());
            let old = T::from_bits(if value.is_sign_positive() {
                let op = if least {
                    "atomic_min_s"
                } else {
                    "atomic_max_s"
                };
                cell.modify(op, bits, order)
            } else {
                let op = if least {
                    "atomic_max_u"
                } else {
                    "atomic_min_u"
                };
                cell.modify(op, bits, order)
            });
            if !(old.is_nan() & (old.is_sign_negative() == least)) {
                return old;
            }
        }
        self.apply(order, |old| {
            if least {
                old.min(value)
            } else {
                old.max(value)
            }
        })
    }

    pub fn compare_exchange(
        self,
        current: T,
        new: T,
        success: Ordering,
        failure: Ordering,
    ) -> Result<T, T> {
        match (self.bits()).compare_exchange(current.to_bits(), new.to_bits(), success, failure) {
            Ok(old) => Ok(T::from_bits(old)),
            Err(old) => Err(T::from_bits(old)),
        }
    }
}
