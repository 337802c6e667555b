//! Methods of slices and arrays.

use super::digest::*;

values! { reading: |x| {
    let (cells, n) = ([1, 2, 2, 4, 7, x % 9 + 5, 20], (x >> 8) as usize % 4);
    let part = &cells[..(x >> 16) as usize % 8];
}
    [part.first(), part.last()],
    [part.split_first(), part.split_last()],
    (cells.split_at(n), part.split_at_checked(n)),
    (part.first_chunk::<3>(), part.as_chunks::<3>()),
    [part.contains(&7), part.starts_with(&cells[..n]), part.ends_with(&[2, 4]), part.is_sorted()],
    (part.binary_search(&(x % 5 * 3 + 1)), part.partition_point(|&v| v < 3)),
    part.binary_search_by_key(&1, |v| v / 3).is_ok(),
    [items(part.chunks(n + 1)), items(part.chunks_exact(n + 1)), items(part.windows(n + 1))],
    [ends(part.chunks(n + 1)), ends(part.chunks_exact(n + 1)), ends(part.windows(n + 1))],
    (part.chunks_exact(n + 1).remainder(), part.chunks(n + 1).len()),
    ([[x, 1], [2, 3]].as_flattened(), cells.map(|v| v as u8).as_slice()),
}

values! { writing: |x| {
    let (mut cells, n) = ([x % 7, 5, x % 4, 3, 0, x % 5, 2], (x >> 8) as usize % 4);
    let part = &mut cells[..(x >> 16) as usize % 5 + 3];
}
    { *part.first_mut().unwrap() = 8; *part.last_mut().unwrap() = 9; cells },
    { let (first, rest) = part.split_first_mut().unwrap(); *first += *rest.split_last_mut().unwrap().0; cells },
    { let (low, high) = part.split_at_mut(n); low.fill(x); high.reverse(); cells },
    { let mut count = 0; part.fill_with(|| { count += 1; count }); cells },
    { part[..2].copy_from_slice(&[x, 1]); part[2..3].clone_from_slice(&[6]); cells },
    { let mut other = [x, 1]; part[1..3].swap_with_slice(&mut other); (cells, other) },
    { cells.copy_within(2..=4, n); cells.copy_within(..n, 1); cells },
    { part.rotate_left(n); cells.rotate_right(n); cells },
    { part.sort(); cells },
    { part.sort_by_key(|v| v % 2); cells },
    { cells.sort(); cells },
    { cells.sort_by_key(|v| v % 2); cells },
    { let mut pairs = cells.map(|v| (v as u8 % 3, v)); pairs.sort_by(|a, b| b.0.cmp(&a.0)); pairs.map(|pair| pair.1) },
    { part.sort_unstable_by(|a, b| b.cmp(a)); cells },
    { part.chunks_mut(n + 1).for_each(|chunk| chunk.reverse()); cells },
    { part.chunks_exact_mut(n + 1).into_remainder().fill(9); cells },
    { for pair in part.as_chunks_mut::<2>().0 { pair.swap(0, 1); } cells },
    { let mut rows = [[x; 2]; 3]; rows.as_flattened_mut()[n] = 0; rows },
    { for (a, b) in part.iter_mut().rev().zip(1..) { *a += b; } cells },
}
