//! Local arrays stay out of memory under the library's iterators and sorts.
#![cfg(feature = "build")]

use isowave_ir::Op;
use isowave_lower::inspect::{Source, default_options};
use isowave_lower::pipeline::Target;

fn uses_memory(value: &str) -> bool {
    let text = format!(
        "#[kernel(unchecked)] unsafe fn k(rows: &[[[u32; 3]; 3]], n: u32, out: &mut u32) {{
             let mut m = rows[0];
             *out = {{ {value} }};
         }}"
    );
    let source = Source::from_text("k.rs", &text).unwrap();
    let module = source.kernels().unwrap()[0].optimised(Target::Ptx, &default_options());
    module.unwrap().contains(|op| op == Op::Alloca)
}

#[test]
fn only_an_index_that_varies_needs_memory() {
    assert!(uses_memory("m.as_flattened()[n as usize]"));
    for value in [
        "let mut sum = 0; for x in m.iter().flatten() { sum = sum * n + x; } sum",
        "m.iter().flatten().skip(1).position(|&x| x == n).unwrap_or(9) as u32",
        "let mut sum = 0; for x in m.as_flattened().iter().filter(|&&x| x > n) { sum = sum * n + x; } sum",
        "m.as_flattened().iter().copied().filter(|&x| x > n).min().unwrap_or(0)",
        "(0..3).flat_map(|j| (0..3).map(move |i| m[j][i] * m[i][j])).sum()",
        "m.as_flattened().iter().zip(rows).map(|(x, row)| x * row[0][0]).sum()",
        "m.as_flattened().iter().zip(rows.iter().step_by(7)).map(|(x, row)| x * row[0][0]).sum()",
        "m.as_flattened().iter().filter(|&&x| x > n).all(|x| x % 2 == 0) as u32",
        "m.as_flattened_mut().sort(); m[1][1]",
    ] {
        assert!(!uses_memory(value), "{value}");
    }
}
