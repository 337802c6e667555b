//! Which loops have the loads of several rounds in flight together.

use anyhow::{Result, ensure};
use isowave_bench::direct::{compile, loops_in};
use isowave_lower::pipeline::Target;

/// The most global loads that a loop issues before its first atomic or slow operation. `ptxas` itself moves read-only
/// loads ahead of stores.
fn most_in_flight(body: &str) -> Result<usize> {
    let source = format!(
        "#[kernel(block = 256, unchecked)]
         unsafe fn k(a: &[f32], wide: &[Align16<[f32; 4]>], out: &mut [f32], count: &AtomicU32, n: usize) {{
             let (g, all, mut s) = (global_idx().x, grid_dim().x * 256, 0.0); {body} out[g] = s; }}"
    );
    let binary = compile(&source, &[Target::Ptx])?.binaries.remove(0);
    let text = String::from_utf8(binary.proved.map_or(binary.bytes, |proved| proved.bytes))?;
    let waits = ["red.", "atom.", "shfl.", "div.", "sqrt."];
    let loads = |round: &str| {
        let early = (round.lines()).take_while(|line| !waits.iter().any(|op| line.contains(op)));
        early.filter(|line| line.contains("ld.global")).count()
    };
    Ok(loops_in(&text).map(loads).max().unwrap_or(0))
}

#[test]
fn narrow_rounds_load_four_at_a_time() -> Result<()> {
    for body in [
        "for i in (g..n).step_by(all) { s += a[i]; }",
        "let mut i = g; while i < n { out[i] = a[i] * 2.0; i += all; }",
        "for i in 0..n { s += 1.0 / a[i * 256 + g].sqrt(); }",
        "for i in 0..n { s += wave::shuffle_xor(a[i * 256 + g], 1); }",
        "for i in 0..n { s += wave::sum(a[i * 256 + g]); }",
        "for i in 0..wave::sum(g) { s += wave::shuffle_xor(a[i * 256 + g], 1); }",
        "for i in (g..n).step_by(all) { out[i % (n >> 1) * 3] = a[i]; }",
        "for i in (g..n).step_by(all) { count.fetch_add(a[i] as u32, Ordering::Relaxed); }",
    ] {
        ensure!(most_in_flight(body)? == 4, "{body}");
    }
    Ok(())
}

#[test]
fn a_counted_loop_has_batches_however_it_is_written() -> Result<()> {
    for body in [
        "for i in (g..=n).step_by(256) { s += a[i]; }",
        "for i in (g..n).rev().step_by(256) { s += a[i]; }",
        "for i in (g..=n).rev().step_by(256) { s += a[i]; }",
        "s = a.iter().cloned().skip(g).step_by(256).sum();",
        "s = a.iter().skip(g).step_by(256).rev().sum();",
        "s = a.iter().skip(g).take(n).rev().sum();",
        "let mut i = g; loop { s += a[i]; i += 256; if i >= n { break; } }",
        "let mut i = 0; loop { s += a[i * 256 + g]; i += 1; if i == n { break; } }",
        "let mut i = 0; let next = || if i == n { None } else { i += 1; Some(a[i * 256 + g]) };
         s = core::iter::from_fn(next).zip(a).map(|(x, y)| x * y).sum();",
        "for k in 0.. { let i = k * 256 + g; if i >= n { break; } s += a[i]; }",
        "for k in 0..99 { let i = k * 256 + g as i32; if i >= n as i32 { break; } s += a[i as usize]; }",
    ] {
        ensure!(most_in_flight(body)? >= 4, "{body}");
    }
    Ok(())
}

#[test]
fn others_keep_to_one_round() -> Result<()> {
    for body in [
        // The memory is busy enough.
        "for i in (g..n).step_by(all) { s += wide[i].0.iter().sum::<f32>(); }",
        // The block might be in two loops at once.
        "for i in 0..block::sum(g) { s += wave::shuffle_xor(a[i * 256 + g], 1); sync_shared(); }",
        "for i in 0..n { count.fetch_add(a[i * 256 + g] as u32, Ordering::AcqRel); }",
    ] {
        ensure!(most_in_flight(body)? == 1, "{body}");
    }
    Ok(())
}
