//! Common loops over a slice have no check left, with no help from the launch. The random kernels of
//! `preconditions` run near misses of these, whose checks must stay.

use anyhow::{Result, ensure};
use isowave_bench::direct::compile;
use isowave_lower::pipeline::Target;

const LOOPS: &[&str] = &[
    // Indices that only fall
    "for j in (0..s.len()).rev() { r = r * 3 + s[j]; }",
    "for j in (1..s.len()).rev() { s[j] -= s[j - 1]; }",
    "let mut j = s.len(); while j > 0 && s[j - 1] == 0 { j -= 1; } r = j as u32;",
    "let mut j = n.min(s.len()); while j > 0 { r += s[j - 1]; j &= j - 1; }",
    "let mut j = n; if j < s.len() { while j > 0 && s[(j - 1) / 2] > s[j] { s.swap((j - 1) / 2, j); j = (j - 1) / 2; } }",
    "for i in 1..s.len() { let (v, mut j) = (s[i], i); while j > 0 && s[j - 1] > v { s[j] = s[j - 1]; j -= 1; } s[j] = v; }",
    "if !s.is_empty() { let (mut i, mut j) = (0, s.len() - 1); while i < j { s.swap(i, j); i += 1; j -= 1; } }",
    "let (mut i, mut j) = (0, s.len()); while i < j { let h = (i + j) / 2; if s[h] < 9 { i = h + 1 } else { j = h } } r = i as u32;",
    // One that stays behind another, or ahead of its start
    "let mut kept = 0; for j in 0..s.len() { if s[j] != 0 { s[kept] = s[j]; kept += 1; } }",
    "let mut best = 0; for j in 1..s.len() { if s[j] > s[best] { best = j; } } r = best as u32;",
    "for j in n..s.len() { r += s[j] * s[j - n]; }",
    // Indices that take turns, checked only in some rounds
    "if let Some(s) = s.get(..2) { let mut c = 0; for j in 0..n { if j % 3 == 0 { r += s[c]; } c ^= 1; } }",
    "if let Some(s) = s.get(..9) { let mut c = 8; for j in 0..n { if j % 3 == 0 { r += s[c]; } c = 8 - c; } }",
    "if let Some(s) = s.get(..3) { let (mut a, mut b, mut c) = (0, 1, 2); for j in 0..n { if j % 3 == 0 { r += s[a]; } (a, b, c) = (b, c, a); } }",
    // Sums and products
    "if !s.is_empty() { for j in 0..s.len() - 1 { r += s[j] * s[j + 1]; } r += s[s.len() / 2]; }",
    "for j in 1..s.len().saturating_sub(1) { r += s[j - 1] * s[j + 1]; }",
    "let mut j = 0; while j + 4 <= s.len() { r += s[j] * s[j + 3]; j += 4; }",
    "for j in 0..s.len() / 2 { r += s[2 * j + 1] * s[s.len() - 1 - j]; }",
    "for j in 0..s.len() / 3 { r += s[3 * j + 2]; }",
    "if n > 0 { for y in 0..s.len() / n { for x in 0..n { r += s[y * n + x]; } } }",
    "if n <= s.len() { for i in 0..=s.len() - n { for j in 0..n { r += s[i + j]; } } }",
    // Counts of bits
    "if let Some(s) = s.get(..32) { let mut bits = s[0]; while bits != 0 { r += s[bits.trailing_zeros() as usize]; bits &= bits - 1; } }",
    "if let Some(s) = s.get(..33) { for j in 0..s[0].leading_zeros() { r += s[j as usize + 1] * s[(j & 5).count_ones() as usize + 30]; } }",
    // A tree, whose index is also used before the test
    "if let Some(s) = s.get(..64) { let t = n % 32; r = s[2 * t + 1]; if t < 16 { r += s[2 * (2 * t + 1) + 1]; } }",
    "for j in 0..s.len() as u32 { r += s[j as usize]; }",
];

#[test]
fn no_check_is_left() -> Result<()> {
    let mut checked = Vec::<&str>::new();
    for &body in LOOPS {
        let source = format!(
            "#[kernel] fn k(s: &mut [u32], out: &mut u32, n: usize) {{ let mut r = 0; {body} *out = r; }}"
        );
        let binary = compile(&source, &[Target::Ptx])?.binaries.remove(0);
        checked.extend(binary.can_panic.then_some(body));
    }
    ensure!(checked.is_empty(), "{checked:#?}");
    Ok(())
}
