//! Every adapter on every kind of iterator, since each kind takes its own path through them.

use super::digest::*;

/// `$source` gives about `$len` numbers, from either end, and knows how many.
macro_rules! adapters {
    ($($name:ident: |$cells:ident, $len:ident, $calls:ident| $source:expr;)*) => {$(
        values! { $name: |x| {
            let ($cells, $len) = ([3, x % 7, 4, 1, 5, x % 3, 2, 6], (x >> 8) as usize % 9);
            let (n, m, mut $calls) = ((x >> 16) as usize % 5, (x >> 24) as usize % 7, 0);
            let mut it = $source;
        }
            (items(it.step_by(n + 1)), $calls),
            items(it.step_by(n + 1).rev()),
            ends(it.step_by(n + 1)),
            (items(it.rev().step_by(n + 1)), $calls),
            (items(it.skip(n).take(m)), $calls),
            (items(it.take(m).skip(n).step_by(2)), $calls),
            items(it.take(m).rev()),
            ends(it.skip(n).take(m)),
            items(it.rev().skip(n).take(m).rev()),
            items(it.enumerate().skip(n).step_by(m + 1)),
            items(it.skip(n).enumerate().rev().skip(1)),
            ends(it.enumerate()),
            ends(it.rev().skip(1).enumerate().zip((0..9).take(m)).zip(1..9).take(n)),
            items(it.zip(&$cells[..m]).rev()),
            items((0..m).zip(it).skip(n).step_by(2)),
            ends(it.zip((0..m).map(|i| i * 2))),
            (it.step_by(n + 1).skip(1).take(m).zip(0..3).len(), $calls),
            ([it.nth(n), it.nth_back(m / 2)], it.len()),
            (items(it.by_ref().zip(0..n)), items(it)),
            (it.skip(n).count(), $calls),
            ends(it.chain(0..n as _)),
        }
    )*};
}

adapters! {
    on_ranges: |cells, len, calls| 2..len as i32;
    on_slices: |cells, len, calls| cells[..len].iter().copied();
    on_closures_with_effects: |cells, len, calls| (0..len).map(|i| { calls += i + 1; cells[i] });
}

values! { ranges_at_the_ends_of_their_type: |x| {
    let (n, m) = ([0, 1, 5, 127, 255, 256, usize::MAX - 1][x as usize % 7], (x >> 8) as u8 % 9);
}
    [items((245..255u8).skip(n)), items((245..=255u8).skip(n)), items((245 + m..=250).rev().skip(n))],
    [items((0..m).rev().step_by(n + 1)), items((0..=m).rev().step_by(n + 1)), items((0..m).take(n).rev())],
    [(-128..127i8).nth(n), (-128..=127i8).nth(n), (-128..127i8).nth_back(n), (-128..=127i8).nth_back(n)],
    [(0..u64::MAX).nth(n), (0..=u64::MAX).nth(n), (5..m as u64).nth(n)],
    (items((u128::MAX - 9..u128::MAX).step_by(n + 1)), items((0..u128::MAX).take(m.into()))),
    [(m..4).len(), (m..=4).len(), (-128..127i8).step_by(n + 1).len(), (m..4).count()],
    [items((m as u32..).step_by(3).take(4)), items((m as u32..).skip(2).zip(0..m))],
    ends((m as i16 - 9..=3).step_by(n + 1)),
}

values! { consumers: |x| {
    let cells = [3, x % 7, 4, 1, 5, x % 6, 1, 5];
    let part = &cells[..(x >> 8) as usize % 9];
    let (mut it, n) = (part.iter(), x % 5);
}
    [it.clone().sum::<i64>(), it.clone().product(), it.cloned().map(|v| v + 1).sum()],
    [it.clone().map(|&v| v as f32 / 3.0).sum::<f32>(), it.map(|&v| v as f32 / 3.0).product()],
    [it.clone().min(), it.clone().max(), it.last()],
    [it.clone().enumerate().min_by_key(|p| p.1), it.enumerate().max_by_key(|p| p.1)],
    it.map(|&v| v as f32).max_by(f32::total_cmp),
    (it.clone().copied().reduce(|a, b| a * 3 - b), it.rfold(1, |a, b| a * 3 - b)),
    ([it.any(|&v| v == n), it.all(|&v| v != 1)], it.len()),
    ([it.find(|&&v| v > n), it.rfind(|&&v| v < n)], it.find_map(|v| (v % 2 == 1).then_some(v + 1))),
    ([it.position(|&v| v == n), it.rposition(|&v| v == 1)], it.len()),
    { let mut all = 0; it.for_each(|v| all = join(all, *v)); all },
    [items(it.clone().filter(|v| **v > n)), ends(it.clone().filter(|v| **v > n)), it.filter(|v| **v > n).sum()],
    { let mut large = it.filter(|v| **v > n); ((large.any(|v| v % 2 == 0), large.find(|v| **v < 5)), items(large)) },
    { let odd = it.filter_map(|v| v.checked_rem(v % 2)); [items(odd.clone()), ends(odd.clone()), odd.count() as i64] },
    (items(it.by_ref().take_while(|v| **v != n)), items(it.skip_while(|v| **v < 5))),
    items(it.scan(0, |sum, v| { *sum += v; (*sum < 14).then_some(*sum) })),
    [items(it.clone().flat_map(|&v| 2..v)), it.flat_map(|&v| 2..v).skip(1).sum()],
    { let mut all = part.chunks(3).flatten(); (all.next(), all.fold(0, |a, v| join(a, *v))) },
    it.chain(&cells).fold(0, |a, v| join(a, *v)),
    items(iter::zip(it, iter::once(n).chain(iter::repeat(2)))),
    items(iter::successors(Some(n), |v| (*v < 9).then(|| v * 2 + 1))),
    items(iter::from_fn(|| it.nth(1))),
    items(cells.into_iter().rev().step_by(3)),
}

values! { several_loops: |x| {
    let (cells, n) = ([3, x % 7, 4, 1, 5, x % 6, 1, 5], x % 6);
    let (part, mut calls) = (&cells[..(x >> 8) as usize % 9], 0);
    let mut it = (part.iter().flat_map(|&v| { calls += 1; 2..v })).chain(n..4);
}
    (items(it.map(|v| v * 3).enumerate()), calls),
    (items(it.filter(|v| v % 2 == 0).filter_map(|v| v.checked_rem(v - 2))), calls),
    (items(it.zip(&cells[..n as usize])), calls),
    ((it.nth(1), items(it)), calls),
    (items(it.skip(n as usize).take(x as usize % 5)), calls),
    { let mut few = it.take(n as usize); ((few.any(|v| v == 3), items(few)), calls) },
    (it.filter(|v| v % 3 != 0).enumerate().min_by_key(|p| p.1), calls),
    (it.reduce(|a, b| a * 3 - b), part.iter().filter(|&&v| v < n).max()),
    ((it.any(|v| v == n), it.next()), (it.position(|v| v < n), items(it))),
    ([it.find(|&v| v > n), it.find_map(|v| (v < 3).then_some(-v))], (it.all(|v| v != 3), calls)),
    { let mut pairs = it.enumerate().zip(0..n); (pairs.any(|p| p.0.1 == 3), items(pairs)) },
    { let mut both = part.iter().chain(&cells[6..]); (both.nth_back(n as usize), items(both.cloned())) },
    items([[cells; 2]; 2].iter().flatten().flatten().copied()),
    items([[x; 300], [n; 300]].into_iter().flatten()),
    items(part.iter().map(|v| v.checked_rem(v % 2)).flatten()),
    {
        let mut all = 0;
        'rows: for a in it {
            for b in (0..a).chain(n..3) {
                match (a + b + n) % 7 {
                    0 => continue,
                    1 => continue 'rows,
                    2 => break,
                    3 if all % 3 == 1 => break 'rows,
                    _ => all = join(all, b),
                }
            }
            all = join(all, a);
        }
        (all, calls)
    },
    (|| { for v in it { if v > n { return v; } } -1 })(),
    {
        let (mut all, two) = (0, || (0..1).chain(n..n + 1));
        for a in two() { for b in two() { for c in two() { for d in two() { for e in two() {
            all = join(all, a + 2 * b + 3 * c + 5 * d + 7 * e);
        } } } } }
        all
    },
}

case! { own_iterators_get_the_adapters:
    struct Halves(i64);
    impl Iterator for Halves {
        type Item = i64;
        fn next(&mut self) -> Option<i64> {
            self.0 /= 2;
            (self.0 != 0).then_some(self.0)
        }
    }
    struct Total(i64);
    impl core::iter::Sum<i64> for Total {
        fn sum<I: Iterator<Item = i64>>(items: I) -> Total {
            Total(items.fold(1, |a, b| a ^ b))
        }
    }
    fn run(x: i64) -> i64 {
        let total: Total = Halves(x).skip(1).step_by(2).take(9).zip(1..).map(|(a, b)| a * b).sum();
        total.0 + Halves(x).count() as i64
    }
}
