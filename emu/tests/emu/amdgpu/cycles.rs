//! The cycle model against llvm-mca, on blocks that are repeated until their start is forgotten.

use super::{CHIPS, assemble_for, run_tool};
use isowave_emu::{Launch, Memory, Module};
use std::fs;
use std::process::Command;

const REPEATS: u64 = 50;
const BLOCKS: [&str; 12] = [
    "s_add_u32 s4, s4, 1; s_lshl_b32 s4, s4, 1",
    "v_add_f32 v2, v2, v2; v_xor_b32 v2, v2, v0",
    "v_fma_f32 v2, v2, v0, v0; v_fma_f32 v3, v3, v0, v0; v_fma_f32 v4, v4, v0, v0",
    "v_mul_lo_u32 v2, v2, v0; v_mul_hi_u32 v2, v2, v0",
    "v_mad_u64_u32 v[2:3], vcc?, v2, v0, v[2:3]",
    "v_lshlrev_b64 v[2:3], 1, v[2:3]",
    "v_rcp_f32 v2, v2; v_sqrt_f32 v2, v2",
    "v_fma_f64 v[2:3], v[2:3], v[2:3], v[2:3]",
    "v_rcp_f64 v[2:3], v[2:3]",
    "s_load_dword s4, s[0:1], 0; s_waitcnt 0; s_add_u32 s5, s4, 1",
    "ds_read_b32 v2, v1; ds_read_b32 v3, v1; s_waitcnt 0; v_add_f32 v4, v2, v3",
    "global_load_dword v2, v1, s[10:11]; v_rcp_f32 v5, v5; s_waitcnt 0; v_add_f32 v4, v2, v5",
];

/// Each block's cycles, from one kernel that holds them all.
fn emulated(chip: &str, blocks: &[String]) -> Vec<u64> {
    let mut body = String::from("s_load_dword s5, s[0:1], 8; s_waitcnt 0;");
    for (at, block) in blocks.iter().enumerate() {
        body += &format!(
            "s_cmp_eq_u32 s5, {}; s_cbranch_scc0 skip{at}; .rept {REPEATS}; {block}; .endr; skip{at}:;",
            at + 1
        );
    }
    let module = Module::load(&assemble_for(chip, &body, "")).unwrap();
    let memory = Memory::new(1 << 20);
    let params = memory.allocate(1024).unwrap().to_le_bytes();
    let cycles = |count: u32| {
        let mut launch = Launch::new([count, 1, 1], [32, 1, 1], &params);
        launch.count_cycles = true;
        module.kernels()[0].launch(&memory, &launch).unwrap().cycles / u64::from(count)
    };
    // The size of the grid chooses the block, and the last size chooses none.
    let idle = cycles(blocks.len() as u32 + 1);
    (1..=blocks.len() as u32)
        .map(|count| cycles(count) - idle)
        .collect()
}

fn analysed(chip: &str, block: &str) -> u64 {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, block.replace(';', "\n")).unwrap();
    let mut mca = Command::new("llvm-mca-22");
    mca.args([
        "-mtriple=amdgcn",
        &format!("-mcpu={chip}"),
        &format!("-iterations={REPEATS}"),
    ]);
    let report = String::from_utf8(run_tool(mca.arg(file.path()))).unwrap();
    let total = report
        .lines()
        .find_map(|line| line.strip_prefix("Total Cycles:"));
    total.unwrap().trim().parse().unwrap()
}

#[test]
#[ignore = "needs the vendor tools"]
fn the_model_agrees_with_llvm_mca() {
    let mut failures = Vec::new();
    for chip in CHIPS {
        let blocks =
            BLOCKS.map(|block| block.replace('?', if chip == "gfx942" { "" } else { "_lo" }));
        for (block, ours) in blocks.iter().zip(emulated(chip, &blocks)) {
            let theirs = analysed(chip, block);
            // Ours also counts a branch that is not taken where the others are.
            if ours.abs_diff(theirs) > 40 + theirs / 20 {
                failures.push(format!("{chip}: {ours}, not {theirs}, for `{block}`"));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
