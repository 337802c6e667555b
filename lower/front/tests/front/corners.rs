//! Corners of inference and name resolution that real code reaches.

case! { a_type_is_learned_from_a_later_use:
    fn take(v: Option<u16>) -> i64 { v.map_or(0, |v| v as i64) }
    fn run(x: i64) -> i64 {
        let (mut best, mut all, mut total) = (None, [Default::default(); 3], 0);
        for i in 0..3 {
            if best.is_none() || x > i as i64 { best = Some(i); }
            all[i as usize] = i as u8;
            total += i;
        }
        let copy: [u8; _] = all;
        let shift = 1 << 15;
        take(best) + take(Some(shift + total)) + copy[2] as i64 + (!total) as i64
    }
}

case! { iterator_chains_infer_through_closures:
    fn dot<T>(a: &[T], b: &[T]) -> T where T: Copy + core::ops::Mul<Output = T> + core::iter::Sum {
        a.iter().zip(b).map(|(&a, &b)| a * b).sum()
    }
    fn evens(values: &[i64]) -> impl Iterator<Item = i64> + '_ { values.iter().copied().filter(|v| v % 2 == 0) }
    fn run(x: i64) -> i64 {
        let all = [x % 100, 2, 3, 4];
        let mean = all.iter().map(|v| *v as f32).sum::<f32>() / all.len() as f32;
        let top = (0..4).map(|i| all[i] * 2).fold(0, |a, b| a.max(b));
        let (low, high) = all.iter().fold((i64::MAX, i64::MIN), |(l, h), &v| (l.min(v), h.max(v)));
        let halves = (1..4).map(|n| n as f64 * 0.5).fold(0.0, f64::max);
        let count: u8 = (0..3).map(|n| n * 2).sum();
        dot(&all, &all) + mean as i64 + top + high - low + evens(&all).count() as i64 + halves as i64 + count as i64
    }
}

case! { self_in_every_position:
    #[derive(Clone, Copy, PartialEq)]
    enum Op { Stop, Push(i64), Jump { by: i8 } }
    struct Meters(i64);
    type Alias = Op;
    impl Meters {
        const N: usize = 2;
        const ONE: Self = Self(1);
        fn all() -> [Self; Self::N] { [1, 2].map(Self) }
        fn get(self: &Self) -> i64 { let Self(n) = self; *n }
    }
    impl Op {
        const HALT: Self = Self::Stop;
        fn cost(self) -> i64 {
            match self { Self::HALT => 0, Self::Push(n) => n, Self::Jump { by: by @ ..0 } => -by as i64, _ => 9 }
        }
    }
    fn run(x: i64) -> i64 {
        let ops = [Alias::Stop, Alias::Push(x), Alias::Jump { by: x as i8 % 9 }, <Op>::Stop];
        ops.into_iter().map(Op::cost).sum::<i64>() + Meters::all()[1].get() + Meters { 0: 4 }.0 + Meters::ONE.0
            + Option::<u8>::None.is_none() as i64 + None::<u8>.is_some() as i64
    }
}

case! { binding_modes:
    fn run(x: i64) -> i64 {
        let mut pairs = [(x, Some(1u8)), (2, None)];
        for (n, flag) in &mut pairs {
            if let Some(f) = flag { *f += 1; *n -= 1 }
        }
        let &(ref first, _) = &pairs[0];
        let sum = pairs.iter().filter(|&&(n, _)| n > 0).map(|(n, f)| n + f.unwrap_or(5) as i64).sum::<i64>();
        let (mut a, ref mut b) = (*first, 2);
        *b += 1;
        a += *b;
        let whole @ (left, ..) = (a, 1, 2);
        let nested = match &&Some(&(x, b'q')) { Some((0, _)) => 1, Some((_, b'a'..=b'z')) => 2, _ => 3 };
        let bytes = match &b"ab"[..x as usize % 3] { b"a" => 1, b"ab" => 2, _ => 3 };
        let float = match x as f32 { 0.0 => 1, ..0.0 => 2, 1.0..=2.5 => 3, _ => 4 };
        sum + left + whole.2 + nested + bytes + float
    }
}

case! { diverging_expressions_take_any_type:
    fn pick(x: i64) -> u8 {
        let n: u8 = if x < 0 { return 1 } else { 2 };
        let m = match x { 0 => { return 3; } 1 => loop { break 4 }, 99 => unreachable!(), _ => 5 };
        let pair = (n, x > 2 && return 6);
        let lazy = Some(m).unwrap_or_else(|| panic!("none"));
        loop { if !pair.1 { return lazy + n } }
    }
    fn run(x: i64) -> i64 {
        let mut n = 0;
        while { n += 1; n < 3 } {}
        'a: while n < 9 { n += 1; let _: u8 = match n { 4 => continue 'a, 6 => break, _ => 0 }; }
        pick(x) as i64 + n
    }
}

case! { references_to_traits_and_iterators:
    trait Sink { fn put(&mut self, v: i64); }
    impl Sink for i64 { fn put(&mut self, v: i64) { *self += v } }
    impl<S: Sink + ?Sized> Sink for &mut S { fn put(&mut self, v: i64) { (**self).put(v * 2) } }
    impl Sink for [i64] { fn put(&mut self, v: i64) { self[0] = v } }
    fn feed(mut sink: impl Sink, v: i64) { sink.put(v) }
    struct Rows<'a> { data: &'a mut [i64] }
    impl<'a> IntoIterator for &'a Rows<'_> {
        type Item = &'a i64;
        type IntoIter = core::slice::Iter<'a, i64>;
        fn into_iter(self) -> Self::IntoIter { self.data.iter() }
    }
    fn run(x: i64) -> i64 {
        let (mut total, mut all) = (0, [1, 2]);
        feed(&mut total, x);
        (&mut total).put(1);
        all.put(7);
        feed(&mut all[1..], 3);
        for v in &(Rows { data: &mut all }) { total += v }
        let mut range = 0..9;
        for v in &mut range { if v == 2 { break } }
        total + range.start
    }
}

case! { constants_in_generic_code:
    trait Lanes { const N: usize; const TABLE: [u8; 2] = [Self::N as u8, 1]; }
    impl Lanes for u8 { const N: usize = 4; }
    impl<T: Lanes> Lanes for Option<T> { const N: usize = T::N * 2; }
    const fn sum<const N: usize>(all: &[usize; N]) -> usize {
        let (mut i, mut total) = (0, 0);
        while i < N { total += all[i]; i += 1 }
        total
    }
    const TOTAL: usize = sum(&[1, 2, u8::BITS as usize]).next_power_of_two();
    const SCALE: f32 = 1.0 / TOTAL as f32;
    const NAME: &str = "unused";
    fn width<T: Lanes, const K: usize>(i: usize) -> usize { const { assert!(K > 0) }; T::TABLE[i] as usize + const { T::N * K } }
    fn run(x: i64) -> i64 {
        let room = [const { None::<u8> }; TOTAL];
        (width::<Option<u8>, TOTAL>(x as usize & 1) + width::<u8, 1>(0) + room.len()) as i64 + (SCALE * 64.0) as i64
    }
}

case! { operators_on_wrappers:
    use core::ops::{BitOr, Div, MulAssign, Not, Shl, Sub};
    use core::cmp::Ordering;
    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Fixed(i32);
    impl Sub<&Fixed> for &Fixed { type Output = Fixed; fn sub(self, o: &Fixed) -> Fixed { Fixed(self.0 - o.0) } }
    impl Div<i32> for Fixed { type Output = Fixed; fn div(self, o: i32) -> Fixed { Fixed(self.0 / o) } }
    impl Div for Fixed { type Output = f64; fn div(self, o: Fixed) -> f64 { self.0 as f64 / o.0 as f64 } }
    impl MulAssign<Fixed> for i64 { fn mul_assign(&mut self, o: Fixed) { *self *= o.0 as i64 } }
    impl Shl<u8> for Fixed { type Output = u8; fn shl(self, o: u8) -> u8 { !o } }
    impl Not for Fixed { type Output = bool; fn not(self) -> bool { self.0 == 0 } }
    impl PartialEq<i32> for Fixed { fn eq(&self, o: &i32) -> bool { self.0 == *o } }
    impl PartialOrd<i32> for Fixed { fn partial_cmp(&self, o: &i32) -> Option<Ordering> { self.0.partial_cmp(o) } }
    impl From<Fixed> for f32 { fn from(v: Fixed) -> f32 { v.0 as f32 / 4.0 } }
    fn run(x: i64) -> i64 {
        let (a, mut total) = (Fixed(x as i32 % 50), 3i64);
        let b = (&a - &Fixed(9)) / 2;
        total *= b;
        let single: f32 = a.into();
        assert_ne!(b, Fixed(1000));
        total + (a / Fixed(2)).floor() as i64 + (a << 3) as i64 + !a as i64 + (a == 2) as i64 + (a >= 3) as i64 + single as i64
            + match x.cmp(&2) { Ordering::Less => 1, Ordering::Equal => 2, Ordering::Greater => 3 }
    }
}

case! { a_derived_clone_of_a_generic_type_clones_its_fields:
    struct Next(i64);
    impl Clone for Next { fn clone(&self) -> Self { Next(self.0 + 1) } }
    #[derive(Clone, Copy)]
    struct Pair<T>(T, T);
    #[derive(Clone, Copy)]
    enum Either<T, const N: usize> { Left(T), Right([u8; N]) }
    fn run(x: i64) -> i64 {
        let pair = Pair(Next(x), Next(5)).clone();
        let either = Either::<_, 2>::Left(Next(x)).clone();
        pair.0.0 * 3 + pair.1.0 + Pair(x, x).clone().1 + match either { Either::Left(next) => next.0, _ => 0 }
    }
}

case! { a_guard_runs_for_each_alternative_that_matches:
    fn run(x: i64) -> i64 {
        let mut runs = 0;
        match (x, x & 1) {
            (1 | 3, _) | (_, 1) if { runs += 1; false } => {}
            (0..=3 | 1..=7, 0) if { runs += 10; false } => {}
            (-1 | -300 | 7, _) if { runs += 100; false } => {}
            _ => {}
        }
        runs
    }
}

case! { skipped_items_are_still_cloned by same_panics:
    struct Fussy(i64);
    impl Clone for Fussy { fn clone(&self) -> Self { assert!(self.0 != 3, "refused"); Fussy(self.0 + 1) } }
    fn run(x: i64) -> i64 {
        let all = [Fussy(x), Fussy(5), Fussy(x + 2), Fussy(9)];
        let mut items = all.iter().cloned();
        items.nth(1).unwrap().0 * 100 + items.skip(1).next().unwrap().0
    }
}
