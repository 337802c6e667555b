//! Structs, arrays, references, closures and constants.

case! { structs_and_derives:
    #[derive(Clone, Copy, PartialEq, PartialOrd, Default)]
    struct Point { x: i64, r#type: u8, on: bool }
    #[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Default)]
    enum Level { Low(u8), #[default] Middle, High { by: i64 } }
    #[derive(Clone, Copy)]
    enum Code { A = -3, B, C = 1 << 20 }
    struct Pair(Point, [u16; 2]);
    impl Point {
        const ORIGIN: Self = Self { x: 0, r#type: 0, on: false };
        fn shift(&mut self, by: i64) -> &mut Self { self.x += by; self }
    }
    fn run(x: i64) -> i64 {
        let mut p = Point { x, ..Default::default() };
        let same = p == Point::ORIGIN;
        p.shift(1).shift(2).on = true;
        let mut pair = Pair(p, [1, 2]);
        pair.1[x as usize & 1] = 9;
        let level = if x > 2 { Level::High { by: x } } else if x < 0 { Level::Low(1) } else { Level::default() };
        let code = [Code::A, Code::B, Code::C][x as usize % 3];
        pair.0.x + pair.1[0] as i64 + same as i64 + (p > Point { x: 4, ..p }) as i64 * 2 + code as i64
            + (level.clone() < Level::High { by: 5 }) as i64 * 4 + (level.cmp(&Level::Middle) as i64) * 8
            + (Some(x) == Some(1)) as i64 + ((x, 1) != (2, 1)) as i64 + ([x, 1] == [3, 1]) as i64
    }
}

case! { parts_are_compared_in_order:
    use core::cmp::Ordering;
    /// Its `==` sees what its order does not, and a negative one must not be compared.
    #[derive(Clone, Copy, PartialEq)]
    struct Tens(i64);
    impl PartialOrd for Tens {
        fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
            assert!(self.0 >= 0);
            (self.0 < 30).then(|| (self.0 / 10).cmp(&(other.0 / 10)))
        }
    }
    #[derive(Clone, Copy, PartialEq, PartialOrd)]
    struct Key<T> { first: f32, tens: Tens, last: T }
    #[derive(PartialEq, PartialOrd)]
    struct Nothing;
    fn ways<T: PartialOrd>(a: T, b: T) -> i64 {
        let order = a.partial_cmp(&b).map_or(3, |order| order as i64 + 1);
        (a < b) as i64 + 2 * (a <= b) as i64 + 4 * (a > b) as i64 + 8 * (a >= b) as i64 + 16 * order
    }
    fn run(x: i64) -> i64 {
        let mut all = ways(Nothing, Nothing) + ways((0, Tens(-1)), (1, Tens(0)));
        for n in 0..48 {
            let (first, tens) = ([f32::NAN, -1.0, -0.0, x as f32][n % 4], Tens([3, 12, 25, 31][n / 4 % 4]));
            let (last, middle) = ((n / 16) as i8 - 1, Tens(17));
            all = all % 1_000_003 * 64 + ways(Key { first, tens, last }, Key { first: 0.0, tens: middle, last: 0 });
            all = all * 64 + ways((first, tens), (0.0, middle));
            all = all * 64 + ways((tens, last > 0, first), (middle, false, 0.0));
            all = all * 64 + ways((last, first, tens, x), (0, 0.0, middle, 1));
            all = all % 1_000_003 * 64 + ways([last as f32, first, x as f32], [0.0, 0.0, 1.0]);
            all = all * 64 + ways([tens, Tens(n as i64)], [middle; 2]) + ways([0u8; 0], []);
            all = all * 64 + ways(core::array::from_fn(|at| (at == n % 20) as i8 * last), [0; 17]);
        }
        all
    }
}

case! { large_values_are_copied:
    struct Big { rows: [[i32; 40]; 20], tag: u8 }
    fn make(x: i64) -> Big {
        let mut big = Big { rows: [[1; 40]; 20], tag: x as u8 };
        big.rows[x as usize % 20][3] = 50;
        big
    }
    fn spoil(mut rows: [[i32; 40]; 20]) -> i32 { rows[0][3] += 1; rows[0][3] }
    fn run(x: i64) -> i64 {
        let big = if x > 1 { make(x) } else { make(0) };
        let mut copy = big.rows;
        copy[0][3] = -7;
        let maybe = if x & 1 == 0 { Some(copy) } else { None };
        let extra = if let Some(rows) = maybe { rows[0][3] } else { 0 };
        (spoil(big.rows) + big.rows[0][3] + big.rows[2][3] + extra) as i64 + big.tag as i64
    }
}

case! { slices:
    fn double(values: &mut [i64]) { for value in values { *value *= 2 } }
    fn larger<'a>(a: &'a mut i64, b: &'a mut i64) -> &'a mut i64 { if *a > *b { a } else { b } }
    fn run(x: i64) -> i64 {
        let mut all = [1, x, 3, 4, 5];
        double(&mut all[1..=2]);
        all.swap(0, 4);
        let (mut a, mut b) = (x, 2);
        *larger(&mut a, &mut b) = 0;
        core::mem::swap(&mut a, &mut b);
        let mut total = a * 3 + b + all.get(x as usize..4).map(|part| part.len()).unwrap_or(9) as i64;
        for (i, &value) in all[1..].iter().enumerate() { total += value * i as i64 }
        for value in all.iter().rev().step_by(2) { total ^= value }
        total + b"abc"[x as usize % 3] as i64
    }
}

case! { closures:
    fn twice(mut f: impl FnMut(i64) -> i64) -> i64 { f(1) + f(2) }
    fn adder(n: i64) -> impl Fn(i64) -> i64 { move |x| x + n }
    fn compose<A, B, C>(f: impl Fn(A) -> B, g: impl Fn(B) -> C) -> impl Fn(A) -> C { move |x| g(f(x)) }
    fn counter(n: u8) -> impl Iterator<Item = u8> { (0..n).rev() }
    fn negate(x: i64) -> i64 { -x }
    fn run(x: i64) -> i64 {
        let (mut seen, mut own) = (0, 10);
        let a = twice(|n| { seen += n; seen * x });
        let mut private = move || { own += 1; own };
        let b = private() + private() + own;
        let table = [x, 2, 3];
        let pick = |i| { if i > 2 { return 0 } let inner = || table[i]; inner() };
        let mut c = compose(adder(x), |n| n as u8)(300) as i64;
        for i in counter(3) { c = c * 2 + i as i64 }
        a + b + c + seen + pick(x as usize) + twice(negate) + twice(&adder(1)) + Some(x).map(Some).is_some() as i64
    }
}

case! { constants:
    const N: usize = 3 * 100 + SMALL.len();
    const SMALL: [u8; 2] = [7, 9];
    const VIEW: &[i16] = &[-1, 2, -3];
    const fn fib(n: u32) -> u32 { if n < 2 { n } else { fib(n - 1) + fib(n - 2) } }
    const FIB: u32 = fib(10);
    const SQUARES: [u32; N] = {
        let (mut table, mut i) = ([0; N], 0);
        while i < N { table[i] = (i * i) as u32; i += 1 }
        table
    };
    const MAYBE: Option<(bool, f32)> = Some((true, 1.5));
    mod inner {
        pub const SCALE: i64 = deeper::TWO + 1;
        pub fn scaled(x: i64) -> i64 { x * SCALE }
        mod deeper { pub const TWO: i64 = 2; }
    }
    fn run(x: i64) -> i64 {
        let mut copy = SMALL;
        copy[0] += 1;
        SQUARES[x as usize % N] as i64 + VIEW[x as usize % 3] as i64 + FIB as i64 + copy[0] as i64
            + SMALL[0] as i64 + MAYBE.unwrap().1 as i64 + inner::scaled(x) + size_of::<[u16; N]>() as i64
    }
}

case! { items_in_blocks_shadow:
    fn value() -> i64 { 1 }
    fn run(x: i64) -> i64 {
        let (first, n) = (value(), 5);
        let inner = {
            let early = value() + n();
            fn value() -> i64 { 20 }
            fn n() -> i64 { 300 }
            use self_made::{Kind as K, Kind::*};
            mod self_made { #[derive(PartialEq)] #[repr(u8)] pub enum Kind { A = 2, B = Kind::BASE + 1 } impl Kind { const BASE: u8 = 9; } }
            early + K::B as i64 + (A != B) as i64
        };
        let value = |k| k + x;
        let deferred;
        if x > 1 { deferred = 3 } else { deferred = x as _ }
        first + inner + n + value(deferred)
    }
}

case! { coercions:
    fn total(values: &[i64]) -> i64 { let mut t = 0; for v in values { t += v } t }
    struct View<'a> { rows: [&'a [i64]; 2], extra: Option<&'a [i64]> }
    fn fallback(x: i64) -> &'static [i64] { if x > 0 { &[1, 2, 3] } else { &[] } }
    fn run(x: i64) -> i64 {
        let (mut a, b) = ([x, 1], [2, 3, 4]);
        let view = View { rows: [&a, &b], extra: Some(&b) };
        let mut sum = total(view.rows[x as usize & 1]) + total(view.extra.unwrap()) + total(&&fallback(x));
        let either = if x > 1 { &b[..] } else { &a };
        let reversed = if x > 1 { &a } else { &b[1..] };
        let matched = match x { 0 => &b, _ => either };
        sum += total(either) + total(reversed) + total(&b as &[i64]) + total(matched);
        let borrowed = &mut a;
        let again: &mut [i64] = borrowed;
        again[0] = 9;
        sum + total(borrowed)
    }
}

case! { empty_and_zero_sized:
    struct Unit;
    enum Never {}
    struct Tagged<T>(u8, core::marker::PhantomData<T>);
    fn safe(x: i64) -> Result<i64, Never> { Ok(x) }
    fn stop() -> ! { panic!() }
    fn run(x: i64) -> i64 {
        let (units, none): ([Unit; 3], [u32; 0]) = ([Unit, Unit, Unit], []);
        let Unit = units[1];
        let Ok(n) = safe(x);
        let m = match safe(x) { Ok(m) => m, Err(never) => match never {} };
        let tagged = Tagged::<f32>(2, core::marker::PhantomData);
        let mut count = if x == 99 { stop() } else { none.len() };
        for _ in &units { count += 1 }
        n + m + count as i64 + tagged.0 as i64
    }
}
