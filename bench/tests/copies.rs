//! An array that a kernel takes or reads by value is not copied to a thread's memory, nor spilled.

use anyhow::{Result, ensure};
use isowave_bench::direct::compile_with;
use isowave_lower::inspect::default_options;
use isowave_lower::pipeline::{Options, Target};

/// Whether each vendor's code keeps anything outside its registers.
fn keeps_a_copy(body: &str) -> Result<[bool; 2]> {
    let source = format!(
        "#[device] #[derive(Clone, Copy)] #[repr(C)] struct Shape {{ rank: u8, sizes: [u32; 8], steps: [u64; 8] }}
         #[device] fn at<const N: usize>(all: [u32; N], i: usize) -> u32 {{ all[i] }}
         #[kernel(block = 64)]
         fn k(x: &mut [u32], s: Shape, mut w: [u32; 200], long: [u32; 500], r: &[u32; 150], all: &[Shape], n: usize) {{
             let i = global_idx().x; let v = x[i]; x[i] = {{ {body} }}; }}"
    );
    let options = Options {
        listing: true,
        ..default_options()
    };
    let binaries = compile_with(&source, &[Target::Ptx, Target::Gfx1100], &options)?.binaries;
    let amd = binaries[1].listing.as_deref().unwrap_or_default();
    Ok([
        str::from_utf8(&binaries[0].bytes)?.contains(".local"),
        amd.contains("scratch_store") || amd.contains("v_writelane"),
    ])
}

#[test]
fn those_that_are_only_read_stay_where_they_are() -> Result<()> {
    let mut copied = Vec::<&str>::new();
    for body in [
        "w[v as usize] + long[v as usize]",
        "at(w, v as usize)",
        "at(long, v as usize)",
        "w[..n].iter().fold(0, |sum, w| sum * v + w)",
        "w.into_iter().take(n).fold(0, |sum, w| sum * v + w)",
        "long.into_iter().take(n).fold(0, |sum, w| sum * v + w)",
        "(0..s.rank as usize).map(|d| v % s.sizes[d] * s.steps[d] as u32).sum()",
        "let shape = all[i]; shape.sizes[v as usize] + shape.rank as u32",
        "at(*r, v as usize)",
        "all.iter().filter(|s| s.rank > 1).map(|&s| s.steps[n] as u32).sum()",
        "let mut sum = 0; #[unroll] for w in w { sum = sum * v + w; } sum",
        "let mut sum = 0; #[unroll] for w in long { sum = sum * v + w; } sum",
        "let mut sum = 0; for _ in 0..n { #[unroll] for w in w { sum = sum * v + w; } } sum",
        "let mut sum = 0; #[unroll] for w in *r { sum = sum * v + w; } sum",
    ] {
        copied.extend((keeps_a_copy(body)? != [false; 2]).then_some(body));
    }
    ensure!(copied.is_empty(), "{copied:#?}");
    Ok(())
}

#[test]
fn those_that_are_changed_or_read_over_and_over_are_copied() -> Result<()> {
    for body in [
        "w[n] = 1; w[v as usize]",
        "let own = all[i].steps; (0..v).map(|k| (0..n).map(|d| own[d] as u32 ^ k).sum::<u32>()).sum()",
    ] {
        ensure!(keeps_a_copy(body)? == [true; 2], "{body}");
    }
    Ok(())
}
