//! Which local arrays stay out of memory.
#![cfg(feature = "build")]

use isowave_ir::Op;
use isowave_lower::inspect::{Source, default_options};
use isowave_lower::pipeline::{Options, Target};

fn source(value: &str) -> Source {
    let text = format!(
        "#[kernel(unchecked)] unsafe fn k(rows: &[[[u32; 3]; 3]], n: u32, out: &mut u32) {{
             let mut m = rows[0].map(|row| row.map(|x| x ^ n));
             *out = {{ {value} }};
         }}"
    );
    Source::from_text("k.rs", &text).unwrap()
}

fn uses_memory(value: &str) -> bool {
    let module = source(value).kernels().unwrap()[0].optimised(Target::Ptx, &default_options());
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
        "let mut f: [f32; 25] = core::array::from_fn(|i| rows[i][0][0] as f32); f.sort_by(f32::total_cmp); f[12] as u32",
    ] {
        assert!(!uses_memory(value), "{value}");
    }
}

#[test]
fn each_vendor_has_its_own_limit_whichever_comes_first() {
    let source = source("m.as_flattened()[thread_idx().x]");
    let options = Options {
        listing: true,
        ..default_options()
    };
    for targets in [
        [Target::Ptx, Target::Gfx1100],
        [Target::Gfx1100, Target::Ptx],
    ] {
        let binaries = source.kernels().unwrap()[0]
            .compile(&targets, &options)
            .unwrap()
            .binaries;
        assert_eq!(binaries.len(), 2);
        for binary in binaries {
            match binary.listing {
                Some(listing) => assert!(!listing.contains("scratch_load"), "{listing}"),
                None => assert!(
                    String::from_utf8(binary.bytes)
                        .unwrap()
                        .contains("ld.local")
                ),
            }
        }
    }
}
