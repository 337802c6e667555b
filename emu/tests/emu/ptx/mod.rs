//! Tests of the PTX emulator on small kernels.

mod asynchronous;
mod calls;
mod errors;
mod images;
mod instructions;
mod matrices;
mod parsing;
mod races;
mod spaces;
mod warps;

use isowave_emu::{Launch, Memory, Module, Result, Stats};

const HEADER: &str = ".version 7.8\n.target sm_90\n.address_size 64\n";

/// A module whose kernel `k` runs `body`, with `%t` the thread's x index, `%out` the address of a
/// buffer, and `%own` that of the thread's word in it.
fn module(declarations: &str, body: &str) -> String {
    format!(
        "{HEADER}{declarations}
.visible .entry k(.param .u64 out) {{
    .reg .b16 %g, %h;
    .reg .b32 %t, %r, %x, %v<4>;
    .reg .b64 %out, %own, %d, %y;
    .reg .pred %p, %q;
    ld.param.u64 %out, [out];
    mov.u32 %t, %tid.x;
    mad.wide.u32 %own, %t, 4, %out;
    {body}
}}"
    )
}

/// Runs `k` on a buffer that starts as `words`, and returns what the buffer then holds.
fn launch(text: &str, blocks: u32, threads: u32, words: &[u32]) -> Result<(Vec<u32>, Stats)> {
    launch_with(text, [blocks, threads], words, false)
}

fn launch_with(
    text: &str,
    [blocks, threads]: [u32; 2],
    words: &[u32],
    check_memory: bool,
) -> Result<(Vec<u32>, Stats)> {
    let memory = Memory::new(1 << 24);
    let mut bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let out = memory.allocate(bytes.len())?;
    memory.write(out, &bytes)?;
    let params = out.to_le_bytes();
    let mut launch = Launch::new([blocks, 1, 1], [threads, 1, 1], &params).with_shared(256);
    launch.instruction_limit = Some(20_000_000);
    launch.check_uniformity = true;
    launch.check_memory = check_memory;
    let stats = Module::load(text.as_bytes())?
        .kernel("k")?
        .launch(&memory, &launch)?;
    memory.read(out, &mut bytes)?;
    let words = bytes
        .as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_le_bytes(word));
    Ok((words.collect(), stats))
}

/// What `body` leaves in each thread's `%r`. A thread that exits early gives 0.
#[track_caller]
fn results(declarations: &str, threads: u32, body: &str) -> Vec<u32> {
    let text = module(declarations, &format!("{body} st.global.u32 [%own], %r;"));
    launch(&text, 1, threads, &vec![0; threads as usize])
        .unwrap()
        .0
}

fn each(threads: u32, f: impl Fn(u32) -> u32) -> Vec<u32> {
    (0..threads).map(f).collect()
}
