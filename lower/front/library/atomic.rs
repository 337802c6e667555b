// Atomics, at device scope. `AtomicF32` is ours; the rest are `core`'s.

#[repr(transparent)]
struct Atomic<T>(T);

pub type AtomicU32 = Atomic<u32>;
pub type AtomicI32 = Atomic<i32>;
pub type AtomicU64 = Atomic<u64>;
pub type AtomicI64 = Atomic<i64>;
pub type AtomicUsize = Atomic<usize>;
pub type AtomicIsize = Atomic<isize>;
pub type AtomicF32 = Atomic<f32>;

#[intrinsic = "fence"]
pub fn fence(order: Ordering) {}

pub fn spin_loop() {}

impl<T> Atomic<T> {
    pub fn new(value: T) -> Self {
        Atomic(value)
    }

    pub fn into_inner(self) -> T {
        self.0
    }

    pub fn load(&self, order: Ordering) -> T {
        assert!(
            !matches!(order, Ordering::Release),
            "there is no such thing as a release load"
        );
        assert!(
            !matches!(order, Ordering::AcqRel),
            "there is no such thing as an acquire-release load"
        );
        intrinsics::atomic_load(self, order)
    }

    pub fn store(&self, value: T, order: Ordering) {
        assert!(
            !matches!(order, Ordering::Acquire),
            "there is no such thing as an acquire store"
        );
        assert!(
            !matches!(order, Ordering::AcqRel),
            "there is no such thing as an acquire-release store"
        );
        intrinsics::atomic_store(self, value, order)
    }

    pub fn compare_exchange_weak(
        &self,
        current: T,
        new: T,
        success: Ordering,
        failure: Ordering,
    ) -> Result<T, T> {
        self.compare_exchange(current, new, success, failure)
    }

    pub fn fetch_update<F: FnMut(T) -> Option<T>>(
        &self,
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

    fn apply(&self, order: Ordering, change: impl Fn(T) -> T) -> T {
        match self.fetch_update(order, Ordering::Relaxed, |old| Some(change(old))) {
            Ok(old) | Err(old) => old,
        }
    }
}

impl<T: Integer> Atomic<T> {
    #[intrinsic = "atomic_swap"]
    pub fn swap(&self, value: T, order: Ordering) -> T {}

    #[intrinsic = "atomic_add"]
    pub fn fetch_add(&self, value: T, order: Ordering) -> T {}

    #[intrinsic = "atomic_and"]
    pub fn fetch_and(&self, value: T, order: Ordering) -> T {}

    #[intrinsic = "atomic_or"]
    pub fn fetch_or(&self, value: T, order: Ordering) -> T {}

    #[intrinsic = "atomic_xor"]
    pub fn fetch_xor(&self, value: T, order: Ordering) -> T {}

    pub fn fetch_sub(&self, value: T, order: Ordering) -> T {
        self.fetch_add(0 - value, order)
    }

    pub fn fetch_nand(&self, value: T, order: Ordering) -> T {
        self.apply(order, |old| !(old & value))
    }

    pub fn fetch_min(&self, value: T, order: Ordering) -> T {
        if intrinsics::is_signed::<T>() {
            intrinsics::atomic_min_s(self, value, order)
        } else {
            intrinsics::atomic_min_u(self, value, order)
        }
    }

    pub fn fetch_max(&self, value: T, order: Ordering) -> T {
        if intrinsics::is_signed::<T>() {
            intrinsics::atomic_max_s(self, value, order)
        } else {
            intrinsics::atomic_max_u(self, value, order)
        }
    }

    pub fn compare_exchange(
        &self,
        current: T,
        new: T,
        success: Ordering,
        failure: Ordering,
    ) -> Result<T, T> {
        // One instruction serves both outcomes, so it takes the stronger of the two orderings.
        let order = match (success, failure) {
            (_, Ordering::SeqCst) | (Ordering::Relaxed, _) => failure,
            (Ordering::Release, Ordering::Acquire) => Ordering::AcqRel,
            _ => success,
        };
        let old = intrinsics::atomic_cas(self, current, new, order);
        if old == current { Ok(old) } else { Err(old) }
    }
}

impl Atomic<f32> {
    #[intrinsic = "same"]
    fn bits(&self) -> &Atomic<u32> {}

    pub fn swap(&self, value: f32, order: Ordering) -> f32 {
        f32::from_bits(self.bits().swap(value.to_bits(), order))
    }

    #[intrinsic = "atomic_fadd"]
    pub fn fetch_add(&self, value: f32, order: Ordering) -> f32 {}

    pub fn fetch_sub(&self, value: f32, order: Ordering) -> f32 {
        self.fetch_add(-value, order)
    }

    pub fn fetch_min(&self, value: f32, order: Ordering) -> f32 {
        self.apply(order, |old| old.min(value))
    }

    pub fn fetch_max(&self, value: f32, order: Ordering) -> f32 {
        self.apply(order, |old| old.max(value))
    }

    pub fn compare_exchange(
        &self,
        current: f32,
        new: f32,
        success: Ordering,
        failure: Ordering,
    ) -> Result<f32, f32> {
        match self
            .bits()
            .compare_exchange(current.to_bits(), new.to_bits(), success, failure)
        {
            Ok(old) => Ok(f32::from_bits(old)),
            Err(old) => Err(f32::from_bits(old)),
        }
    }
}
