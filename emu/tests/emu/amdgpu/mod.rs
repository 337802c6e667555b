//! The AMD emulator, on code objects that LLVM's tools make.

mod arithmetic;
mod buffers;
mod checks;
mod cycles;
mod families;
mod faults;
mod images;
mod loader;
mod matrix;
mod programs;

use isowave_emu::{Launch, Memory, Module, Result, Stats};
use std::fs;
use std::process::Command;

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/emu/amdgpu");
const CHIPS: [&str; 3] = ["gfx1100", "gfx942", "gfx1201"];
/// The words of the buffer that a test kernel is given.
const WORDS: usize = 256;

/// Returns the tool's standard output.
fn run_tool(command: &mut Command) -> Vec<u8> {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let messages = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {messages}");
    output.stdout
}

/// Compiles a HIP source of this folder.
fn compile(chip: &str, file: &str, flags: &[&str]) -> Vec<u8> {
    const HIP: &str = "-x hip --offload-device-only --no-gpu-bundle-output -nogpulib -nogpuinc -O2 \
                       -mllvm -amdgpu-atomic-optimizer-strategy=None";
    let folder = tempfile::tempdir().unwrap();
    let object = folder.path().join("k.hsaco");
    let mut clang = Command::new("clang-22");
    clang
        .args(HIP.split(' '))
        .arg(format!("--offload-arch={chip}"))
        .args(flags);
    run_tool(
        clang
            .arg(format!("{SOURCES}/{file}"))
            .arg("-o")
            .arg(&object),
    );
    fs::read(object).unwrap()
}

fn assemble(body: &str, directives: &str) -> Vec<u8> {
    assemble_for("gfx1100", body, directives)
}

/// Assembles kernel `k` from lines separated by `;`, with extra descriptor `directives`.
///
/// It has 16 vector registers, 256 bytes of LDS and 16 of scratch. The body finds its arguments at
/// s[0:1], its buffer in s[10:11], the thread in v0, and four times that in v1.
fn assemble_for(chip: &str, body: &str, directives: &str) -> Vec<u8> {
    let (lanes, family) = match chip {
        "gfx942" => ("64", ".amdhsa_next_free_vgpr 24\n.amdhsa_accum_offset 16"),
        _ => (
            "32",
            ".amdhsa_next_free_vgpr 16\n.amdhsa_wavefront_size32 1",
        ),
    };
    let source = include_str!("kernel.s")
        .replace("LANES", lanes)
        .replace("FAMILY", family)
        .replace("BODY", &body.replace(';', "\n"))
        .replace("DIRECTIVES", &directives.replace(';', "\n"));
    let folder = tempfile::tempdir().unwrap();
    let [text, object] = ["k.s", "k.hsaco"].map(|name| folder.path().join(name));
    fs::write(&text, source).unwrap();
    let flags = [
        "--target=amdgcn-amd-amdhsa",
        &format!("-mcpu={chip}"),
        "-nogpulib",
        "-o",
    ];
    run_tool(Command::new("clang-22").args(flags).arg(&object).arg(text));
    fs::read(object).unwrap()
}

/// Launches on a zeroed buffer, and returns its words.
fn launch(object: &[u8], blocks: [u32; 3], threads: [u32; 3]) -> Result<(Vec<u32>, Stats)> {
    let memory = Memory::new(1 << 20);
    let buffer = memory.allocate(4 * WORDS)?;
    let params = buffer.to_le_bytes();
    let mut launch = Launch::new(blocks, threads, &params);
    launch.check_memory = false;
    launch.instruction_limit = Some(1_000_000);
    let stats = Module::load(object)?
        .kernel("k")?
        .launch(&memory, &launch)?;
    let mut bytes = [0; 4 * WORDS];
    memory.read(buffer, &mut bytes)?;
    let words = bytes
        .as_chunks()
        .0
        .iter()
        .map(|word| u32::from_le_bytes(*word));
    Ok((words.collect(), stats))
}

/// Runs one block.
fn run(body: &str, threads: u32) -> Result<Vec<u32>> {
    launch(&assemble(body, ""), [1; 3], [threads, 1, 1]).map(|(words, _)| words)
}
