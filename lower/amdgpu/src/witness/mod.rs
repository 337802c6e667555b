//! Checks compiled kernels against LLVM's tools, which must be on `PATH`. For tests only.
//!
//! Starting a tool costs more than a small kernel does, so each check takes many kernels at once.

mod lift;
mod names;
mod waits;

pub use waits::missing_waits;

use crate::Chip;
use std::io::Write;
use std::process::{Command, Stdio};

/// A code object, with the listing that says what the back end meant it to hold.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// For messages.
    pub name: String,
    pub code_object: Vec<u8>,
    pub listing: String,
}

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

/// The same for a tool that writes text.
fn run_text(tool: &str, arguments: &[&str], input: &[u8]) -> Result<String, String> {
    String::from_utf8(run(tool, arguments, input)?).map_err(|error| format!("{tool}: {error}"))
}

/// A little-endian number in a file.
fn field(file: &[u8], at: usize, size: usize) -> Option<usize> {
    let bytes = file.get(at..at + size)?;
    Some(
        bytes
            .iter()
            .rfold(0, |value, &byte| value << 8 | usize::from(byte)),
    )
}

/// Where a section of an ELF file is.
pub fn section_range(file: &[u8], name: &str) -> Result<std::ops::Range<usize>, String> {
    let field = |at, size| field(file, at, size);
    let find = || {
        let (headers, name) = (field(40, 8)?, format!("{name}\0"));
        let names = field(headers + 64 * field(62, 2)? + 24, 8)?;
        let is_named = |&header: &usize| {
            let rest = field(header, 4).and_then(|at| file.get(names + at..));
            rest.is_some_and(|rest| rest.starts_with(name.as_bytes()))
        };
        let header = (0..field(60, 2)?)
            .map(|n| headers + 64 * n)
            .find(is_named)?;
        let start = field(header + 24, 8)?;
        Some(start..start + field(header + 32, 8)?).filter(|range| range.end <= file.len())
    };
    find().ok_or_else(|| format!("there is no section {name}"))
}

pub fn section<'a>(file: &'a [u8], name: &str) -> Result<&'a [u8], String> {
    Ok(&file[section_range(file, name)?])
}

/// What `llvm-mc` makes of one listing.
pub struct Assembled {
    pub code: Vec<u8>,
    pub descriptor: Vec<u8>,
}

/// Assembles all of `listings` as one file, each with labels and a symbol of its own.
pub fn assemble(listings: &[&str], cpu: &str) -> Result<Vec<Assembled>, String> {
    let mut source = String::new();
    for (n, listing) in listings.iter().enumerate() {
        let symbol = listing
            .lines()
            .find_map(|line| line.strip_prefix(".globl "));
        let symbol = symbol.ok_or("a listing has no kernel")?;
        let start = listing.find(".text\n").ok_or("a listing has no code")?;
        if n == 0 {
            source += &listing[..start];
        }
        let renamed = listing[start..]
            .replace(symbol, &format!("k{n}"))
            .replace(".L", &format!(".L{n}_"));
        source += &renamed.replacen("\n.rodata\n", &format!("\n.Lend{n}:\n.rodata\n"), 1);
        source += &format!(".data\n.long k{n} - k0, .Lend{n} - k0\n");
    }
    let arguments = [
        "-triple=amdgcn-amd-amdhsa",
        "-mcpu",
        cpu,
        "-filetype=obj",
        "-o",
        "-",
    ];
    let file = run("llvm-mc-22", &arguments, source.as_bytes())?;
    let (code, descriptors) = (section(&file, ".text")?, section(&file, ".rodata")?);
    let each = section(&file, ".data")?
        .chunks(8)
        .zip(descriptors.chunks(64));
    let assembled = each.map(|(bounds, descriptor)| {
        let code = code.get(field(bounds, 0, 4)?..field(bounds, 4, 4)?)?;
        Some(Assembled {
            code: code.into(),
            descriptor: descriptor.into(),
        })
    });
    let all = assembled
        .collect::<Option<Vec<_>>>()
        .filter(|all| all.len() == listings.len());
    all.ok_or_else(|| "llvm-mc lost a kernel".into())
}

fn compare(ours: &[u8], theirs: &Assembled) -> Result<(), String> {
    let (code, descriptor) = (section(ours, ".text")?, section(ours, ".rodata")?);
    // The kernel is the first symbol after the null one.
    if field(section(ours, ".dynsym")?, 40, 8) != Some(theirs.code.len()) {
        return Err("llvm-mc makes the code a different size".into());
    }
    if let Some(at) = code.iter().zip(&theirs.code).position(|(a, b)| a != b) {
        return Err(format!(
            "llvm-mc encodes byte {at:#x} of the code differently"
        ));
    }
    // The assembler leaves the offset of the code, in bytes 16 to 24, to the linker.
    match [0..16, 24..64]
        .into_iter()
        .all(|part| descriptor[part.clone()] == theirs.descriptor[part])
    {
        true => Ok(()),
        false => Err("llvm-mc builds a different kernel descriptor".into()),
    }
}

/// The code objects as an `ar` archive, which LLVM's tools read from their standard input.
fn archive(kernels: &[Kernel]) -> Vec<u8> {
    let mut bytes = b"!<arch>\n".to_vec();
    for (n, kernel) in kernels.iter().enumerate() {
        let (name, size) = (format!("k{n}/"), kernel.code_object.len());
        bytes.extend(format!("{name:<16}{:<12}{0:<6}{0:<6}{:<8}{size:<10}`\n", 0, 644).bytes());
        bytes.extend(&kernel.code_object);
        bytes.resize(bytes.len().next_multiple_of(2), b'\n');
    }
    bytes
}

fn check_together(kernels: &[Kernel], chip: &Chip) -> Result<(), String> {
    let listings: Vec<&str> = kernels.iter().map(|kernel| &*kernel.listing).collect();
    for (kernel, theirs) in kernels.iter().zip(assemble(&listings, chip.name)?) {
        compare(&kernel.code_object, &theirs)?;
    }
    let archive = archive(kernels);
    let notes =
        String::from_utf8_lossy(&run("llvm-readelf-22", &["--all", "-"], &archive)?).into_owned();
    if notes.matches("amdhsa.kernels:").count() != kernels.len() || notes.contains("Invalid AMDGPU")
    {
        return Err("llvm-readelf rejects the metadata".into());
    }
    run("llvm-dwarfdump-22", &["--verify", "-"], &archive)?;
    match missing_waits(&listings, chip, chip.name)?
        .concat()
        .as_slice()
    {
        [] => Ok(()),
        added => Err(format!("LLVM's wait and hazard passes add {added:?}")),
    }
}

/// Checks that `llvm-mc` assembles each listing to the same code and descriptor, that LLVM's tools
/// understand the code object and its line table, and that LLVM finds no wait missing. It takes five
/// processes if all is well. The error names the first kernel that fails.
pub fn check_objects(kernels: &[Kernel], chip: &Chip) -> Result<(), String> {
    if kernels.is_empty() {
        return Ok(());
    }
    let Err(error) = check_together(kernels, chip) else {
        return Ok(());
    };
    if let [kernel] = kernels {
        return Err(format!("{} on {}: {error}", kernel.name, chip.name));
    }
    let (first, second) = kernels.split_at(kernels.len() / 2);
    check_objects(first, chip)
        .and_then(|()| check_objects(second, chip))
        .and(Err(error))
}
