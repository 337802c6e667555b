//! A long `match` of constants becomes a table, and the compiler still knows what it knew of its value.

use anyhow::Result;
use isowave_bench::direct::compile_with;
use isowave_lower::inspect::default_options;
use isowave_lower::pipeline::Target;

fn ptx(body: &str) -> Result<String> {
    let source = format!(
        "#[device] fn size(key: usize) -> usize {{
             match &key {{ 0 => 3, 1 => 1, 2 => 4, 3 => 1, 4 => 5, 5 => 9, 6 => 2, 7 => 6, 9 => 5, _ => 3 }}
         }}
         #[kernel(block = 64)]
         fn k(x: &mut [usize; 64], ten: &[usize; 10], n: usize) {{
             let i = thread_idx().x; let v = x[i]; x[i] = {{ {body} }}; }}"
    );
    let mut binaries = compile_with(&source, &[Target::Ptx], &default_options())?.binaries;
    Ok(String::from_utf8(binaries.remove(0).bytes)?)
}

#[test]
fn it_takes_no_branch_and_its_value_needs_no_check() -> Result<()> {
    assert!(!ptx("ten[size(v)]")?.contains("bra"));
    assert!(ptx("ten[size(v) + 1]")?.contains("bra"));
    Ok(())
}

#[test]
fn its_value_is_as_uniform_as_its_key() {
    assert!(ptx("if size(n) > 3 { sync_shared(); } v").is_ok());
    assert!(ptx("if size(v) > 3 { sync_shared(); } v").is_err());
}

#[test]
fn its_value_is_constant_once_its_key_is() -> Result<()> {
    let nest = "let mut all = v;
                #[unroll] for key in 0..4 { #[unroll] for _ in 0..size(key) { all *= all + 1; } }
                all";
    assert!(!ptx(nest)?.contains("bra"));
    Ok(())
}
