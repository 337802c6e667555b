//! Traits and generics, and above all which method a call means.

case! { a_bound_beats_an_inherent_method:
    trait Size { fn abs(self) -> i64; const MAX: i64 = 5; }
    impl Size for i64 { fn abs(self) -> i64 { 1000 } }
    fn generic<T: Size>(x: T) -> i64 { x.abs() + T::MAX }
    fn items<I: Iterator>(mut all: I) -> i64 where I::Item: Size { all.next().unwrap().abs() }
    struct Wrap<T>(T);
    impl Wrap<i64> { fn abs(self) -> i64 { 7 } }
    impl<T> Size for Wrap<T> { fn abs(self) -> i64 { 30 } }
    fn wrapped<T>(x: T) -> i64 { Wrap(x).abs() }
    fn hidden(x: i64) -> impl Size { x }
    fn run(x: i64) -> i64 {
        x.abs() + generic(x) + items(x..x + 1) + wrapped(x) + Wrap(x).abs() + hidden(x).abs()
    }
}

case! { operator_traits:
    use core::ops::{Add, AddAssign, Deref, DerefMut, Index, IndexMut, Mul, Neg};
    #[derive(Clone, Copy)]
    struct V<T, const N: usize>([T; N]);
    impl<T: Add<Output = T> + Copy, const N: usize> Add for V<T, N> {
        type Output = Self;
        fn add(self, other: Self) -> Self { V(core::array::from_fn(|i| self.0[i] + other.0[i])) }
    }
    impl<T: Add<Output = T> + Copy, const N: usize> AddAssign for V<T, N> {
        fn add_assign(&mut self, other: Self) { *self = *self + other }
    }
    impl Mul<V<f32, 2>> for f32 {
        type Output = V<f32, 2>;
        fn mul(self, v: V<f32, 2>) -> Self::Output { V([self * v.0[0], self * v.0[1]]) }
    }
    impl Neg for V<f32, 2> { type Output = Self; fn neg(self) -> Self { -1.0 * self } }
    impl<T, const N: usize> Index<bool> for V<T, N> {
        type Output = T;
        fn index(&self, last: bool) -> &T { &self.0[if last { N - 1 } else { 0 }] }
    }
    impl<T, const N: usize> IndexMut<bool> for V<T, N> {
        fn index_mut(&mut self, last: bool) -> &mut T { &mut self.0[if last { N - 1 } else { 0 }] }
    }
    struct Boxed([i64; 3]);
    impl Deref for Boxed { type Target = [i64; 3]; fn deref(&self) -> &[i64; 3] { &self.0 } }
    impl DerefMut for Boxed { fn deref_mut(&mut self) -> &mut [i64; 3] { &mut self.0 } }
    fn first(values: &[i64; 3]) -> i64 { values[0] }
    fn run(x: i64) -> i64 {
        let mut v = 0.1 * V([x as f32, 2.0]);
        v += -v + v + v;
        v[true] += 1.0;
        let mut boxed = Boxed([1, 2, 3]);
        boxed[0] = x;
        boxed.swap(0, 1);
        v[x > 1].to_bits() as i64 + first(&boxed) + boxed.len() as i64 + x.add(2)
    }
}

case! { associated_items:
    trait Monoid: Copy {
        type Value: Copy + Into<i64>;
        const EMPTY: Self::Value;
        fn join(a: Self::Value, b: Self::Value) -> Self::Value;
        fn fold<const N: usize>(values: [Self::Value; N]) -> Self::Value {
            let mut total = Self::EMPTY;
            for value in values { total = Self::join(total, value) }
            total
        }
    }
    #[derive(Clone, Copy)]
    struct Max;
    #[derive(Clone, Copy)]
    struct Modulo<const M: u8>;
    impl Monoid for Max {
        type Value = i32;
        const EMPTY: i32 = i32::MIN;
        fn join(a: i32, b: i32) -> i32 { a.max(b) }
    }
    impl<const M: u8> Monoid for Modulo<M> {
        type Value = u8;
        const EMPTY: u8 = M - M;
        fn join(a: u8, b: u8) -> u8 { a.wrapping_add(b) % M }
    }
    type Seven = Modulo<{ 3 + 4 }>;
    fn total<M: Monoid>(a: M::Value, b: <M as Monoid>::Value) -> i64 { M::fold([a, b, a]).into() }
    fn one<T: From<u8>>() -> T { T::from(255) }
    fn run(x: i64) -> i64 { total::<Max>(x as i32, 2) + total::<Seven>(x as u8, 5) + one::<i64>() }
}

case! { own_iterators_and_blanket_impls:
    struct Halves(i64);
    impl Iterator for Halves {
        type Item = i64;
        fn next(&mut self) -> Option<i64> { self.0 /= 2; if self.0 == 0 { None } else { Some(self.0) } }
    }
    trait Total: Iterator<Item = i64> + Sized {
        fn total(self) -> i64 { let mut sum = 0; for n in self { sum += n } sum }
    }
    impl<I: Iterator<Item = i64>> Total for I {}
    trait Depth { fn depth(&self) -> i64; }
    impl Depth for u8 { fn depth(&self) -> i64 { 0 } }
    impl<T: Depth> Depth for (T, T) { fn depth(&self) -> i64 { 1 + self.0.depth() } }
    fn sum<C: IntoIterator<Item = i64>>(all: C) -> i64 { all.into_iter().total() }
    fn run(x: i64) -> i64 {
        Halves(x).step_by(2).total() + (0..5).total() + sum([x, 1]) + ((1, 2), (3, 4u8)).depth()
    }
}
