//! Lifts listings to LLVM's machine IR. LLVM's assembler gives each instruction's opcode and
//! operands. A call becomes a branch to the callee, and a return one to each place it may reach.

use super::names::{pseudo, shape, without_family};
use super::run_text;
use crate::target::Chip;
use std::collections::HashMap;
use std::fmt::Write;

/// The labels and instructions, less the hints that LLVM adds only after its wait passes.
fn code(listing: &str) -> impl Iterator<Item = &str> {
    let lines = listing.lines().skip_while(|line| !line.starts_with(".L"));
    let is_hint = |line: &str| {
        ["s_delay_alu", "s_clause", ";"]
            .iter()
            .any(|hint| line.starts_with(hint))
    };
    lines
        .take_while(|line| *line != ".rodata")
        .map(str::trim)
        .filter(move |line| !is_hint(line))
}

fn is_jump(line: &str) -> bool {
    ["s_branch", "s_cbranch", "s_call", "s_swappc", "s_setpc"]
        .iter()
        .any(|op| line.starts_with(op))
}

/// One instruction from what `llvm-mc -show-inst` says of it.
fn instruction(shown: &str, chip: &Chip) -> String {
    let word = |text: &'_ str| {
        text.split(['>', '\n'])
            .next()
            .unwrap_or_default()
            .to_string()
    };
    let name = pseudo(
        &word(shown.split_once(' ').map_or("", |(_, rest)| rest)),
        chip,
    );
    let operand = |text: &str| match word(text).split_once(':') {
        // Nothing writes these, but LLVM's SGPR hazard pass would take each for `s0`.
        Some(("Reg", reg)) if reg.starts_with("TTMP") => "$m0".into(),
        Some(("Reg", reg)) => format!("${}", without_family(reg).to_lowercase()),
        // A literal that must not become an inline constant.
        Some(("Expr", _)) => "1311768464867721216".into(),
        other => other.map_or("", |(_, value)| value).to_string(),
    };
    let mut operands: Vec<String> = shown.split("<MCOperand ").skip(1).map(operand).collect();
    if name.ends_with("_dpp") && chip.wave_size == 32 || name.starts_with("BUFFER_ATOMIC") {
        // Only the real instruction has the bit that fetches from inactive lanes, or that swizzles.
        operands.pop();
    }
    let (results, implicit) = shape(&name);
    operands.push(implicit);
    let (defs, srcs) = operands.split_at(results);
    let equals = if results == 0 { "" } else { " = " };
    format!(
        "    {}{equals}{name} {}\n",
        defs.join(", "),
        srcs.join(", ")
    )
}

/// The body of one function. A label starts a new block, and so does the end of a jump.
fn body(listing: &str, lifted: &HashMap<&str, String>) -> String {
    let (mut blocks, mut labels) = (vec![Vec::new()], HashMap::new());
    for line in code(listing) {
        match line.strip_suffix(':') {
            Some(label) => {
                // LLVM looks at what is in flight before a loop without the waits that end the block.
                blocks.push(Vec::new());
                labels.insert(label, blocks.len());
            }
            None => blocks.last_mut().expect("there is one").push(line),
        }
        if line.ends_with(':') || is_jump(line) || line == "s_endpgm" {
            blocks.push(Vec::new());
        }
    }
    let mut mir = String::new();
    blocks.pop_if(|last| last.is_empty());
    for (at, lines) in blocks.iter().enumerate() {
        let _ = writeln!(mir, "  bb.{at}:");
        let jump = lines.last().filter(|last| is_jump(last));
        let named = jump
            .iter()
            .flat_map(|jump| jump.split(' '))
            .filter_map(|word| labels.get(word));
        let targets = Vec::from_iter(named.map(|block| format!("%bb.{block}"))).join(", ");
        if jump.is_some_and(|jump| jump.starts_with("s_setpc")) {
            let _ = writeln!(mir, "    successors: {targets}");
        }
        mir.extend(
            lines
                .iter()
                .filter_map(|line| lifted.get(line))
                .map(String::as_str),
        );
        let _ = match jump.and_then(|jump| jump.split_once(' ')) {
            None => Ok(()),
            Some(("s_setpc_b64", _)) => writeln!(mir, "    S_SETPC_B64 $sgpr0_sgpr1"),
            Some(("s_call_b64" | "s_swappc_b64", _)) => writeln!(mir, "    S_BRANCH {targets}"),
            Some((op, _)) => {
                // A branch with no label skips the computed jump of a far branch.
                let target = if targets.is_empty() {
                    format!("%bb.{}", at + 2)
                } else {
                    targets
                };
                let name = op.to_uppercase();
                writeln!(mir, "    {name} {target}, {}", shape(&name).1)
            }
        };
    }
    mir
}

/// A file with a kernel for each listing.
pub fn lift(listings: &[&str], chip: &Chip, cpu: &str) -> Result<String, String> {
    let lines = listings.iter().flat_map(|listing| code(listing));
    let mut distinct: Vec<&str> = lines
        .filter(|line| !line.ends_with(':') && !is_jump(line))
        .collect();
    distinct.sort_unstable();
    distinct.dedup();
    let arguments = ["-triple=amdgcn", "-mcpu", cpu, "-show-inst"];
    let shown = run_text("llvm-mc-22", &arguments, distinct.join("\n").as_bytes())?;
    let each: Vec<&str> = shown.split("<MCInst #").skip(1).collect();
    if each.len() != distinct.len() {
        return Err("llvm-mc lost an instruction".into());
    }
    let lifted = distinct
        .into_iter()
        .zip(each.iter().map(|shown| instruction(shown, chip)))
        .collect();

    let mut mir = "--- |\n".to_string();
    mir.extend(
        (0..listings.len())
            .map(|n| format!("  define amdgpu_kernel void @k{n}() {{ ret void }}\n")),
    );
    for (n, listing) in listings.iter().enumerate() {
        let _ = write!(
            mir,
            "...\n---\nname: k{n}\nmachineFunctionInfo:\n  isEntryFunction: true\nbody: |\n"
        );
        mir += &body(listing, &lifted);
    }
    Ok(mir + "...\n")
}
