//! `Option`, `Result`, and comparisons.

use super::digest::*;

values! { options: |x| {
    let (mut a, b) = ((x & 1 == 0).then_some(x % 5), (x & 2 == 0).then(|| x % 3));
}
    [a.map_or(9, |v| v + 1), a.map_or_else(|| 9, |v| v + 1), a.unwrap_or_else(|| 8), a.unwrap_or_default()],
    [a.is_some_and(|v| v > 1), a.is_none_or(|v| v > 1), a < b, a >= b],
    [a.and(b), a.and_then(|v| v.checked_rem(v - 1)), a.or(b), a.or_else(|| b), a.xor(b), a.filter(|v| *v > 2)],
    (a.zip(b), [a.ok_or(1u8), a.ok_or_else(|| 2)]),
    [a.as_ref().copied(), a.as_ref().cloned(), a.as_mut().copied(), a.map(|_| b).flatten(), a.max(b)],
    [a.take(), a, a.replace(3), a],
    { *a.get_or_insert(7) += 1; [a, Some(*a.insert(2))] },
    items(a.into_iter().chain(b.iter().copied())),
    { (&mut a).into_iter().for_each(|v| *v += 1); items((&a).into_iter().copied()) },
}

values! { results: |x| {
    let a: Result<i64, u8> = if x & 1 == 0 { Ok(x % 3) } else { Err(x as u8 % 3) };
    let b: Result<i64, u8> = if x & 2 == 0 { Ok(1) } else { Err(1) };
}
    [a.is_ok(), a.is_err(), a.is_ok_and(|v| v > 0), a == b],
    (a.ok(), a.err()),
    [a.map(|v| v + 1), a.map_err(|e| e + 1), a.and(b), a.or(b), a.and_then(|_| b), a.or_else(|e| Err(e + 2))],
    [a.unwrap_or(7), a.unwrap_or_else(i64::from), a.unwrap_or_default(), a.map_or(5, |v| -v)],
    if a.is_ok() { a.unwrap() + a.expect("checked") } else { a.unwrap_err().into() },
}

values! { comparisons: |x| {
    let (a, b, c, d) = (x % 2, x / 2 % 2, x / 4 % 2, x / 8 % 2);
    let (order, float) = (a.cmp(&b), [1.0, f32::NAN][d as usize]);
}
    [order.is_eq(), order.is_ne(), order.is_lt(), order.is_le(), order.is_gt(), order.is_ge()],
    [order.reverse(), order.then(c.cmp(&d)), order.then_with(|| d.cmp(&c))],
    [(a, b).cmp(&(c, d)), (1, a, b).cmp(&(1, c, d)), (a, 0, 0, b).cmp(&(c, 0, 0, d))],
    [(a, float).partial_cmp(&(b, 2.0)), [a as f32, float].partial_cmp(&[b as f32, 0.0])],
    [(a, b, c) < (b, c, d), [a, b] <= [c, d], [a, b][..c as usize + 1] < [d, a][..]],
    ([a, b].cmp(&[c, d]), (a, b).max((c, d))),
    [cmp::min_by_key((a, 1), (b, 2), |p| p.0), cmp::max_by_key((a, 1), (b, 2), |p| p.0)],
    [cmp::min_by((a, 1), (b, 2), |p, q| p.0.cmp(&q.0)), cmp::max_by((a, 1), (b, 2), |p, q| p.0.cmp(&q.0))],
    [(a..).contains(&b), (..a).contains(&b), (..=a).contains(&b), (a..=b).is_empty(), (a..b) == (c..d)],
    [*(a..=b).start(), *(a..=b).end()],
}
