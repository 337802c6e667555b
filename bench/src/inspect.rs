//! Static figures of a binary with one kernel, as the vendors' tools report them.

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
    /// Spill stores on NVIDIA, scratch on AMD.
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

/// Assembles PTX for sm_90.
pub fn sass(ptx: &[u8]) -> Result<Figures> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("kernel.ptx"), ptx)?;
    let tool = |name: &str, args: &str| {
        let mut command = Command::new(name);
        run(command.current_dir(&folder).args(args.split(' ')))
    };
    let log = tool("ptxas", "-O3 -v -arch=sm_90 kernel.ptx -o kernel.cubin")?.stderr;
    let listing = tool("nvdisasm", "-c kernel.cubin")?.stdout;
    Ok(Figures {
        instructions: sass_instructions(&listing),
        registers: number_before(&log, " registers")?,
        spill_bytes: number_before(&log, " bytes spill stores")?,
        listing,
    })
}

/// Leaves out NOPs, and the branch to itself that ends each kernel.
fn sass_instructions(listing: &str) -> u64 {
    let (mut count, mut previous) = (0, "");
    for line in listing.lines().map(str::trim) {
        let addressed = line.strip_prefix("/*").and_then(|l| l.split_once("*/"));
        if let Some((_, instruction)) = addressed {
            let instruction = instruction.trim();
            let spins = (previous.strip_suffix(':'))
                .is_some_and(|label| instruction == format!("BRA `({label});"));
            count += u64::from(!spins && !instruction.starts_with("NOP"));
        }
        previous = line;
    }
    count
}

/// Reads an AMD code object.
pub fn amdgpu(object: &[u8]) -> Result<Figures> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, object)?;
    let tool = |name: &str, flag: &str| run(Command::new(name).arg(flag).arg(file.path()));
    let notes = tool("llvm-readelf-22", "--notes")?.stdout;
    let listing = tool("llvm-objdump-22", "-d")?.stdout;
    let code = listing.lines().filter(|line| line.contains("// "));
    let opcodes = code.filter_map(|line| line.split_whitespace().next());
    let counted = |opcode: &&str| !["s_nop", "s_delay_alu", "s_code_end"].contains(opcode);
    Ok(Figures {
        instructions: opcodes.filter(counted).count() as u64,
        registers: number_after(&notes, ".vgpr_count:")?,
        spill_bytes: number_after(&notes, ".private_segment_fixed_size:")?,
        listing,
    })
}
