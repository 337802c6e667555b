// Atomics. Their own methods are those of `AtomicRef`, at device scope.

#[repr(transparent)]
struct Atomic<T>(T);

pub type AtomicU32 = Atomic<u32>;
pub type AtomicI32 = Atomic<i32>;
pub type AtomicU64 = Atomic<u64>;
pub type AtomicI64 = Atomic<i64>;
pub type AtomicUsize = Atomic<usize>;
pub type AtomicIsize = Atomic<isize>;
pub type AtomicF32 = Atomic<f32>;
pub type AtomicF64 = Atomic<f64>;

pub enum Scope {
    Block,
    Device,
    System,
}

impl PartialEq for Scope {
    fn eq(&self, other: &Scope) -> bool {
        *self as u32 == *other as u32
    }
}

impl Scope {
    pub fn atomic<A>(self, cell: &A) -> Scoped<A> {
        AtomicRef {
            cells: intrinsics::same((cell, 1usize)),
            index: 0,
            scope: self,
        }
    }

    pub fn fence(self, order: Ordering) {
        assert!(
            !matches!(order, Ordering::Relaxed),
            "there is no such thing as a relaxed fence"
        );
        intrinsics::fence(order, self)
    }
}

pub fn fence(order: Ordering) {
    Scope::Device.fence(order)
}

pub fn spin_loop() {}

impl<T> Atomic<T> {
    pub fn new(value: T) -> Self {
        Atomic(value)
    }

    pub fn into_inner(self) -> T {
        self.0
    }

    pub fn load(&self, order: Ordering) -> T {
        Scope::Device.atomic(self).load(order)
    }

    pub fn store(&self, value: T, order: Ordering) {
        Scope::Device.atomic(self).store(value, order)
    }

    pub fn swap(&self, value: T, order: Ordering) -> T {
        Scope::Device.atomic(self).swap(value, order)
    }

    pub fn fetch_add(&self, value: T, order: Ordering) -> T {
        Scope::Device.atomic(self).fetch_add(value, order)
    }

    pub fn fetch_sub(&self, value: T, order: Ordering) -> T {
        Scope::Device.atomic(self).fetch_sub(value, order)
    }

    pub fn fetch_and(&self, value: T, order: Ordering) -> T {
        Scope::Device.atomic(self).fetch_and(value, order)
    }

    pub fn fetch_nand(&self, value: T, order: Ordering) -> T {
        Scope::Device.atomic(self).fetch_nand(value, order)
    }

    pub fn fetch_or(&self, value: T, order: Ordering) -> T {
        Scope::Device.atomic(self).fetch_or(value, order)
    }

    pub fn fetch_xor(&self, value: T, order: Ordering) -> T {
        Scope::Device.atomic(self).fetch_xor(value, order)
    }

    pub fn fetch_min(&self, value: T, order: Ordering) -> T {
        Scope::Device.atomic(self).fetch_min(value, order)
    }

    pub fn fetch_max(&self, value: T, order: Ordering) -> T {
        Scope::Device.atomic(self).fetch_max(value, order)
    }

    pub fn compare_exchange(
        &self,
        current: T,
        new: T,
        success: Ordering,
        failure: Ordering,
    ) -> Result<T, T> {
        (Scope::Device.atomic(self)).compare_exchange(current, new, success, failure)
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
        change: F,
    ) -> Result<T, T> {
        Scope::Device.atomic(self).fetch_update(set, fetch, change)
    }
}
