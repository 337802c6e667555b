//! Which kernels get a coarse binary, and that it has the loads of all its blocks in flight together.

use anyhow::Result;
use isowave_bench::direct::compile;
use isowave_lower::pipeline::{Coarse, Target};

fn coarse(element: &str, body: &str) -> Result<Option<Coarse>> {
    let source = format!(
        "#[kernel] fn k(x: &[{element}], y: &mut [{element}], count: &AtomicU32, n: usize) {{
             let i = global_idx().x; {body} }}"
    );
    Ok(compile(&source, &[Target::Ptx])?.binaries.remove(0).coarse)
}

#[test]
fn short_kernels_load_for_all_their_blocks_before_they_store() -> Result<()> {
    for (element, body, blocks, loads) in [
        ("f32", "y[i] += 2.0 * x[i];", 4, 2),
        ("u8", "if i < n { y[i] = !x[i]; }", 4, 1),
        ("f32", "if i >= n { return; } y[i] = x[i].tanh();", 4, 1),
        ("u32", "if i > 0 && i < n { y[i] = x[i] - x[i - 1]; }", 4, 2),
        ("u32", "y[global_idx().y * n + i] = x[i];", 4, 1),
        ("f64", "y[i] *= x[i];", 2, 2),
        ("[f32; 4]", "y[i] = x[i];", 2, 1),
    ] {
        let found = coarse(element, body)?.expect(body);
        let text = String::from_utf8(found.bytes)?;
        let (before, _) = text.split_once("st.global").expect(body);
        let in_flight = before.matches("ld.global").count() as u32;
        assert_eq!(
            (found.blocks, in_flight),
            (blocks, blocks * loads),
            "{body}"
        );
    }
    Ok(())
}

#[test]
fn other_kernels_have_none() -> Result<()> {
    let long = format!(
        "let mut v = x[i]; {} y[i] = v;",
        "v ^= v * v >> 7;".repeat(40)
    );
    for (element, body) in [
        ("u32", "y[i] = x[x[i] as usize];"),
        ("u32", "y[i] = wave::sum(x[i]);"),
        ("u32", "y[i] = x[i]; sync_threads(); y[i] += y[i ^ 1];"),
        ("u32", "y[i] = count.fetch_add(x[i], Relaxed);"),
        ("u32", "for _ in 0..n { y[i] *= y[i]; }"),
        ("u32", "y[i * n + global_idx().y] = x[i];"),
        ("u32", "y[i] = 1; println!(\"{i}\");"),
        ("[f32; 8]", "y[i] = x[i];"),
        ("u32", &long),
    ] {
        assert!(coarse(element, body)?.is_none(), "{body}");
    }
    Ok(())
}
