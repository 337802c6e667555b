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

case! { generic_traits_and_defaults:
    trait Scale<By = Self> { type Out; fn scale(self, by: By) -> Self::Out; }
    impl Scale for i64 { type Out = i64; fn scale(self, by: i64) -> i64 { self * by } }
    impl Scale<bool> for i64 { type Out = u8; fn scale(self, by: bool) -> u8 { by as u8 } }
    impl<T: Scale<Out = T> + Copy, const N: usize> Scale<T> for [T; N] {
        type Out = Self;
        fn scale(mut self, by: T) -> Self { for v in &mut self { *v = v.scale(by) } self }
    }
    struct Grid<T = i64, const W: usize = 2>([[T; W]; W]);
    impl<T: Copy + Default, const W: usize> Grid<T, W> {
        const CELLS: usize = W * W;
        fn new() -> Self { Self([[T::default(); W]; W]) }
        fn map<U: Copy + Default>(&self, f: impl Fn(T) -> U) -> Grid<U, W> {
            let mut out = Grid::new();
            for i in 0..Self::CELLS { out.0[i / W][i % W] = f(self.0[i / W][i % W]) }
            out
        }
    }
    fn flag<const ON: bool, const BY: i8>() -> i64 { if ON { BY as i64 } else { 0 } }
    fn both<T>(x: T) -> i64 where T: Scale<bool, Out = u8> + Scale<Out = i64> + Copy {
        x.scale(true) as i64 + <T as Scale>::scale(x, x)
    }
    fn run(x: i64) -> i64 {
        let grid: Grid = Grid::new();
        let cells = [0u8; Grid::<u8, 3>::CELLS];
        both(x % 100) + [x, 2].scale(3)[0] + grid.map(|v| v + x).0[1][1] + flag::<true, -4>()
            + cells.len() as i64 + <[u8]>::len(&cells) as i64 + Scale::<bool>::scale(x, true) as i64
    }
}

case! { supertraits_and_nested_associated_types:
    use core::ops::{Add, Mul};
    trait Real: Copy + PartialOrd + Add<Output = Self> + Mul<Output = Self> + From<u8> {
        const HALF: Self;
        fn whole(self) -> i64;
    }
    impl Real for f32 { const HALF: f32 = 0.5; fn whole(self) -> i64 { self as i64 } }
    trait Space { type Scalar: Real; fn dot(&self, other: &Self) -> Self::Scalar; }
    trait Body { type Space: Space; fn at(&self) -> Self::Space; }
    impl<T: Real> Space for (T, T) {
        type Scalar = T;
        fn dot(&self, other: &Self) -> T { self.0 * other.0 + self.1 * other.1 }
    }
    struct Ball(f32);
    impl Body for Ball { type Space = (f32, f32); fn at(&self) -> (f32, f32) { (self.0, 2.0) } }
    impl<B: Body> Body for &B { type Space = B::Space; fn at(&self) -> B::Space { (**self).at() } }
    fn energy<B: Body>(body: B) -> <B::Space as Space>::Scalar {
        let square = body.at().dot(&body.at());
        let limit = 200.into();
        if square > limit { limit } else { square * <B::Space as Space>::Scalar::HALF }
    }
    fn squares<T: Mul<Output = T> + Copy>(x: &T) -> T where for<'a> &'a T: Mul<&'a T, Output = T> { x * x * *x }
    fn run(x: i64) -> i64 { energy(&Ball(x as f32)).whole() + squares(&(x % 9)) }
}

case! { functions_kept_in_structs:
    struct Stage<F> { apply: F, calls: u8 }
    impl<F: FnMut(i64) -> i64> Stage<F> {
        fn feed(&mut self, x: i64) -> i64 { self.calls += 1; (self.apply)(x) }
    }
    fn once<R>(f: impl FnOnce() -> R) -> R { f() }
    fn each<F>(values: &[(i64, u8)], f: &mut F) where F: FnMut(&(i64, u8)) { for v in values { f(v) } }
    fn pair(n: i64) -> (impl Fn() -> i64, Option<impl Copy + Into<i64>>) { (move || n, Some(3u8)) }
    fn run(x: i64) -> i64 {
        let mut sum = 0;
        let mut stage = Stage { apply: move |n| { sum += n; sum }, calls: 0 };
        let fed = stage.feed(x) + stage.feed(2) + stage.calls as i64;
        let mut seen = 0;
        each(&[(x, 1), (2, 3)], &mut |&(a, b)| seen += a * b as i64);
        let add = |a, b| a + b;
        let (get, three) = pair(x);
        fed + sum + seen + once(|| add(200u8, 55)) as i64 + once(|| i64::abs)(x) + get() + three.unwrap().into()
    }
}

case! { a_custom_clone_is_called:
    struct Count(i64);
    impl Clone for Count { fn clone(&self) -> Self { Count(self.0 + 1) } }
    #[derive(Clone)]
    struct Holder<T> { inner: T, range: core::ops::Range<u8> }
    fn twin<T: Clone>(value: &T) -> T { value.clone() }
    fn run(x: i64) -> i64 {
        let holder = Holder { inner: Count(x), range: 1..4 };
        twin(&holder).inner.0 + twin(&&holder).inner.0 + twin(&Some(x)).unwrap() + holder.range.clone().end as i64
    }
}

case! { a_trait_that_is_not_in_scope_does_not_count:
    mod elsewhere {
        pub trait Odd { fn max(self, other: u8) -> u8; }
        impl Odd for u8 { fn max(self, _: u8) -> u8 { 0 } }
    }
    fn run(x: i64) -> i64 { (x as u8).max(2) as i64 + elsewhere::Odd::max(1, 2) as i64 }
}

case! { bounds_on_associated_types:
    fn first(mut all: impl Iterator<Item: Into<i64>>) -> i64 { all.next().unwrap().into() }
    fn rows<I: IntoIterator<Item: IntoIterator<Item = i64>>>(rows: I) -> i64 {
        let mut sum = 0;
        for row in rows { for value in row { sum += value } }
        sum
    }
    fn run(x: i64) -> i64 { first(3..9u8) + rows([[x, 1], [2, 3]]) }
}
