//! Static figures of a binary with one kernel, as the vendors' tools report them.

use crate::cache::cached;
use crate::sass::Sass;
use anyhow::{Context, Result};
use isowave_baselines::tools::run;
use std::fs;
use std::process::Command;

/// What a kernel occupies on one target.
pub struct Figures {
    /// Without padding, and without instructions that only pass time.
    pub instructions: u64,
    /// Registers of a thread; vector registers on AMD.
    pub registers: u64,
    /// Scalar registers on AMD.
    pub scalars: u64,
    pub shared_bytes: u64,
    /// Local memory on NVIDIA, scratch on AMD: spills, and arrays that are not in registers.
    pub spill_bytes: u64,
    pub listing: String,
}

fn number_before(text: &str, label: &str) -> Result<u64> {
    let before = text.split_once(label).map(|(before, _)| before);
    let word = before.and_then(|before| before.split_whitespace().last());
    Ok(word.with_context(|| format!("no `{label}`"))?.parse()?)
}

fn number_after(text: &str, label: &str) -> Result<u64> {
    let after = text.split_once(label).map(|(_, after)| after);
    let word = after.and_then(|after| after.split_whitespace().next());
    Ok(word.with_context(|| format!("no `{label}`"))?.parse()?)
}

/// Runs commands in a folder that holds `binary` as the file `kernel`, and gives all that they print.
fn printed(binary: &[u8], commands: [&str; 2]) -> Result<String> {
    let tool = |command: &str| command.split(' ').next().unwrap_or_default().to_owned();
    let make = || {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("kernel"), binary)?;
        let mut text = String::new();
        for command in commands {
            let args = command.split(' ').skip(1);
            let printed = run(Command::new(tool(command)).current_dir(&folder).args(args))?;
            text = text + &printed.stderr + &printed.stdout;
        }
        Ok(text.into_bytes())
    };
    let inputs = [binary, commands[0].as_bytes(), commands[1].as_bytes()];
    Ok(String::from_utf8(cached(
        &tool(commands[0]),
        &inputs,
        make,
    )?)?)
}

/// Assembles PTX for sm_90.
pub fn sass(ptx: &[u8]) -> Result<Figures> {
    let assemble = match String::from_utf8_lossy(ptx).contains(".target sm_90a") {
        true => "ptxas -O3 -v -arch=sm_90a kernel -o cubin",
        false => "ptxas -O3 -v -arch=sm_90 kernel -o cubin",
    };
    let listing = printed(ptx, [assemble, "nvdisasm -c cubin"])?;
    Ok(Figures {
        instructions: Sass::parse(&listing).count() as u64,
        registers: number_before(&listing, " registers")?,
        scalars: 0,
        // Not mentioned if there is none.
        shared_bytes: number_before(&listing, " bytes smem").unwrap_or(0),
        spill_bytes: number_before(&listing, " bytes stack frame")?,
        listing,
    })
}

/// Reads an AMD code object.
pub fn amdgpu(object: &[u8]) -> Result<Figures> {
    let commands = [
        "llvm-objdump-22 -d kernel",
        "llvm-readelf-22 --notes kernel",
    ];
    let listing = printed(object, commands)?;
    let code = listing.lines().filter(|line| line.contains("// "));
    let opcodes = code.filter_map(|line| line.split_whitespace().next());
    let counted = |opcode: &&str| !["s_nop", "s_delay_alu", "s_code_end"].contains(opcode);
    Ok(Figures {
        instructions: opcodes.filter(counted).count() as u64,
        registers: number_after(&listing, ".vgpr_count:")?,
        scalars: number_after(&listing, ".sgpr_count:")?,
        shared_bytes: number_after(&listing, ".group_segment_fixed_size:")?,
        spill_bytes: number_after(&listing, ".private_segment_fixed_size:")?,
        listing,
    })
}
