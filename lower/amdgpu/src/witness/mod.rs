//! Checks a compiled kernel against LLVM's tools, which must be on `PATH`. For tests only.

mod lift;

pub use lift::missing_waits;

use crate::{Chip, Options, Output};
use isowave_ir::Module;
use std::io::Write;
use std::process::{Command, Stdio};

/// Runs a tool from `PATH` on `input`. Any message on its standard error is a failure.
pub fn run(tool: &str, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, String> {
    let mut child = Command::new(tool)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(|error| format!("cannot run {tool}: {error}"))?;
    let mut stdin = child.stdin.take().expect("stdin is piped");
    let output = std::thread::scope(|scope| {
        // A tool that stops reading says why on its standard error.
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output()
    });
    let output = output.map_err(|error| format!("{tool}: {error}"))?;
    if !output.status.success() || !output.stderr.is_empty() {
        // LLVM's machine verifier reports on the standard output.
        let all = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
        let message: String = all[all.find("*** Bad").unwrap_or(0)..]
            .chars()
            .take(1000)
            .collect();
        return Err(format!("{tool} ({}): {message}", output.status));
    }
    Ok(output.stdout)
}

/// The bytes of a section of an ELF file.
pub fn section(file: &[u8], name: &str) -> Result<Vec<u8>, String> {
    let field = |at: usize, size: usize| {
        Some(
            file.get(at..at + size)?
                .iter()
                .rfold(0, |value, &byte| value << 8 | usize::from(byte)),
        )
    };
    let find = || {
        let (headers, name) = (field(40, 8)?, format!("{name}\0"));
        let names = field(headers + 64 * field(62, 2)? + 24, 8)?;
        let is_named = |&header: &usize| {
            field(header, 4)
                .and_then(|at| file.get(names + at..))
                .is_some_and(|rest| rest.starts_with(name.as_bytes()))
        };
        let header = (0..field(60, 2)?)
            .map(|n| headers + 64 * n)
            .find(is_named)?;
        file.get(field(header + 24, 8)?..)?
            .get(..field(header + 32, 8)?)
    };
    find()
        .map(<[u8]>::to_vec)
        .ok_or_else(|| format!("there is no section {name}"))
}

/// Compiles `module` with the allocation checker on, and has [`check_object`] read the result.
pub fn check(module: &Module, options: &Options) -> Result<Output, String> {
    let options = Options {
        verify: true,
        assembly: true,
        ..*options
    };
    let output = crate::compile(module, &options).map_err(|error| error.message)?;
    check_object(
        &output.code_object,
        output.assembly.as_deref().unwrap_or_default(),
        options.target,
    )?;
    Ok(output)
}

/// Checks that `llvm-mc` assembles `listing` to the same code and descriptor, that `llvm-readelf`
/// and `llvm-objdump` understand all of the code object, and that LLVM finds no wait missing.
pub fn check_object(ours: &[u8], listing: &str, chip: &Chip) -> Result<(), String> {
    let cpu = format!("-mcpu={}", chip.name);
    let assemble = [
        "-triple=amdgcn-amd-amdhsa",
        &cpu,
        "-filetype=obj",
        "-o",
        "-",
    ];
    let theirs = run("llvm-mc-22", &assemble, listing.as_bytes())?;

    let (our_code, their_code) = (section(ours, ".text")?, section(&theirs, ".text")?);
    if let Some(at) = (0..their_code.len()).find(|&at| our_code.get(at) != Some(&their_code[at])) {
        return Err(format!(
            "llvm-mc encodes byte {at:#x} of the code differently"
        ));
    }
    // The assembler leaves the offset of the code, in bytes 16 to 24, to the linker.
    let (our_data, their_data) = (section(ours, ".rodata")?, section(&theirs, ".rodata")?);
    if (&our_data[..16], &our_data[24..64]) != (&their_data[..16], &their_data[24..64]) {
        return Err("llvm-mc builds a different kernel descriptor".into());
    }

    let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
    let notes = text(run("llvm-readelf-22", &["--all", "-"], ours)?);
    if !notes.contains("amdhsa.kernels:") || notes.contains("Invalid AMDGPU Metadata") {
        return Err(format!("llvm-readelf rejects the metadata:\n{notes}"));
    }
    // The descriptor alone, since the disassembler may crash on the constants after it.
    let name = notes
        .split_whitespace()
        .find(|word| word.ends_with(".kd"))
        .ok_or("there is no descriptor")?;
    let symbol = format!("--disassemble-symbols={name}");
    let descriptor = text(run(
        "llvm-objdump-22",
        &["-D", "-j", ".rodata", &symbol, "-"],
        ours,
    )?);
    if !descriptor.contains(".end_amdhsa_kernel") {
        return Err(format!(
            "llvm-objdump rejects the descriptor:\n{descriptor}"
        ));
    }
    let code = text(run("llvm-objdump-22", &["-d", "-"], ours)?);
    if code.contains(".long") || code.contains("Invalid") {
        return Err("llvm-objdump finds an invalid instruction".into());
    }
    match missing_waits(listing, chip)?.as_slice() {
        [] => Ok(()),
        added => Err(format!("LLVM's wait and hazard passes add {added:?}")),
    }
}
