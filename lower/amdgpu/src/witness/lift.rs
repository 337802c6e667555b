//! Lifts a listing to LLVM's machine IR and runs LLVM's wait and hazard passes over it. Whatever
//! they add, we left out. They know nothing of the memory model's waits.

use super::run;
use crate::target::Chip;
use std::collections::HashMap;
use std::fmt::Write;

const PASSES: &str = "-run-pass=si-insert-waitcnts,post-RA-hazard-rec,amdgpu-wait-sgpr-hazards";

/// From the names of real instructions to those of the pseudo-instructions that the passes know.
const RENAMES: &[(&str, &str)] = &[
    ("V_ADD_CO_CI_U32", "V_ADDC_U32"),
    ("V_SUB_CO_CI_U32", "V_SUBB_U32"),
    ("_NC_U32", "_U32"),
    ("S_AND_NOT1", "S_ANDN2"),
    ("S_OR_NOT1", "S_ORN2"),
    ("S_CLZ_I32_U32", "S_FLBIT_I32_B32"),
    ("S_CTZ_I32", "S_FF1_I32"),
    ("V_CLZ_I32_U32", "V_FFBH_U32"),
    ("V_CTZ_I32", "V_FFBL"),
    ("LANE_B32_e64", "LANE_B32"),
    ("S_LOAD_B32", "S_LOAD_DWORD"),
    ("S_LOAD_B64", "S_LOAD_DWORDX2"),
    ("S_LOAD_B128", "S_LOAD_DWORDX4"),
    ("S_LOAD_B256", "S_LOAD_DWORDX8"),
    ("DS_LOAD", "DS_READ"),
    ("DS_STOREXCHG", "DS_WRXCHG"),
    ("DS_STORE", "DS_WRITE"),
    ("_2ADDR_STRIDE64", "2ST64"),
    ("_2ADDR", "2"),
];

fn pseudo(real: &str, chip: &Chip) -> String {
    let mut name = real
        .rsplit_once("_gfx")
        .map_or(real, |(name, _)| name)
        .to_string();
    // A name with 16-bit operands is given twice.
    if let Some(again) = name
        .get(2..)
        .and_then(|rest| rest.find(&name[..6.min(name.len())]))
        .filter(|_| name.contains("_t16") || name.contains("_fake16"))
    {
        name.drain(..again + 2);
    }
    for (new, old) in RENAMES {
        name = name.replace(new, old);
    }
    if name.starts_with("V_CMPX") {
        name = name.replace("_e", "_nosdst_e");
    } else if name.starts_with("IMAGE_") {
        name = real.to_string();
    } else if name.starts_with("V_DUAL") {
        name = format!("{name}_{}", &chip.name[..5]);
    } else if name.starts_with("DS_") && !name.contains("PERMUTE") {
        name += "_gfx9";
    }
    name
}

/// How many results an instruction names, and the registers that it uses without naming them.
fn shape(name: &str) -> (usize, String) {
    let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    let short = name.ends_with("_e32");
    let silent = has(&[
        "S_WAIT",
        "S_ENDPGM",
        "S_BARRIER",
        "BRANCH",
        "S_CMP_",
        "_INV",
        "IMAGE_STORE",
        "_STORE_DWORD",
        "_STORE_BYTE",
        "_STORE_SHORT",
        "DS_WRITE",
        "V_CMPX",
    ]) || name.starts_with("V_CMP") && short
        || has(&["ATOMIC", "DS_"]) && !has(&["RTN", "DS_READ", "PERMUTE"]);
    let carries = has(&["_CO_U32", "V_ADDC", "V_SUBB"]);
    let results = match has(&["V_MAD_U64", "V_MAD_I64", "V_DIV_SCALE", "V_SWAP", "V_DUAL"])
        || carries && !short
    {
        true => 2,
        false => usize::from(!silent),
    };
    let mut implicit = vec!["implicit $exec", "implicit $mode"];
    let rules = [
        (has(&["FLAT_", "SCRATCH_"]), "implicit $flat_scr"),
        (name.starts_with("S_"), "implicit $scc"),
        (
            name.starts_with("S_") && !has(&["BRANCH", "S_ENDPGM", "S_LOAD"]),
            "implicit-def $scc",
        ),
        (has(&["SAVEEXEC", "V_CMPX"]), "implicit-def $exec"),
        (
            has(&["_VCC", "DIV_FMAS"]) || short && (carries || has(&["CNDMASK"])),
            "implicit $vcc",
        ),
        (
            short && (carries || name.starts_with("V_CMP_")),
            "implicit-def $vcc",
        ),
    ];
    implicit.extend(rules.into_iter().filter(|rule| rule.0).map(|rule| rule.1));
    (results, implicit.join(", "))
}

fn is_branch(line: &str) -> bool {
    ["s_branch", "s_cbranch", "s_setpc", "s_endpgm"]
        .iter()
        .any(|op| line.starts_with(op))
}

fn lift(listing: &str, chip: &Chip) -> Result<String, String> {
    let is_hint = |line: &str| line.starts_with("s_delay_alu") || line.starts_with("s_clause");
    let code = listing
        .lines()
        .skip_while(|line| !line.starts_with(".L"))
        .take_while(|line| *line != ".rodata");
    let code: Vec<&str> = code.map(str::trim).filter(|line| !is_hint(line)).collect();
    // Each instruction with its block. A label or a branch starts a new one.
    let (mut insts, mut labels, mut block) = (Vec::new(), HashMap::new(), 0);
    for &line in &code {
        if let Some(label) = line.strip_suffix(':') {
            block += 1;
            labels.insert(label, block);
        } else {
            insts.push((line, block));
            block += usize::from(is_branch(line));
        }
    }
    let cpu = format!("-mcpu={}", chip.name);
    let shown = run(
        "llvm-mc-22",
        &["-triple=amdgcn", &cpu, "-show-inst"],
        code.join("\n").as_bytes(),
    )?;
    let shown = String::from_utf8_lossy(&shown);

    let mut mir = "--- |\n  define amdgpu_kernel void @k() { ret void }\n...\n---\nname: k\n\
                   machineFunctionInfo:\n  isEntryFunction: true\nbody: |\n  bb.0:\n"
        .to_string();
    let mut open = 0;
    for ((line, block), parsed) in insts.into_iter().zip(shown.split("<MCInst #").skip(1)) {
        while open < block {
            open += 1;
            let _ = writeln!(mir, "  bb.{open}:");
        }
        let word = |text: &str| {
            text.split(['>', '\n'])
                .next()
                .unwrap_or_default()
                .to_string()
        };
        let mut name = pseudo(
            &word(parsed.split_once(' ').map_or("", |(_, rest)| rest)),
            chip,
        );
        let operand = |text: &str| match word(text).split_once(':') {
            Some(("Reg", reg)) => format!(
                "${}",
                reg.split("_gfx").next().unwrap_or(reg).to_lowercase()
            ),
            other => other.map_or("", |(_, value)| value).to_string(),
        };
        let mut operands: Vec<String> = parsed.split("<MCOperand ").skip(1).map(operand).collect();
        if is_branch(line) && line != "s_endpgm" {
            // A far branch is a branch over a computed jump, whose comment names its target.
            let target = line.rsplit(' ').next().and_then(|label| labels.get(label));
            operands = vec![format!("%bb.{}", target.copied().unwrap_or(block + 2))];
            name = name.replace("S_SETPC_B64", "S_BRANCH");
        }
        if name.ends_with("_dpp") {
            // Only the real instruction has the bit that fetches from inactive lanes.
            operands.pop();
        }
        let (results, implicit) = shape(&name);
        operands.push(
            implicit
                + match (name.starts_with("IMAGE_"), results) {
                    (false, _) => "",
                    (true, 0) => " :: (store (s32), addrspace 8)",
                    (true, _) => " :: (load (s32), addrspace 8)",
                },
        );
        let equals = if results == 0 { "" } else { " = " };
        let (defs, srcs) = operands.split_at(results);
        let _ = writeln!(
            mir,
            "    {}{equals}{name} {}",
            defs.join(", "),
            srcs.join(", ")
        );
    }
    Ok(mir + "...\n")
}

/// The opcode of each instruction, with its counts if it is a wait.
fn outline(mir: &str) -> Vec<String> {
    let step = |line: &str| {
        let inst = line.rsplit(" = ").next()?.trim();
        let opcode = inst
            .split(' ')
            .next()
            .filter(|word| word.starts_with(char::is_uppercase))?;
        let named = inst.split("implicit").next()?.trim_end_matches([',', ' ']);
        Some(
            if opcode.starts_with("S_WAITCNT") {
                named
            } else {
                opcode
            }
            .to_string(),
        )
    };
    mir.lines()
        .skip_while(|line| !line.starts_with("body:"))
        .filter_map(step)
        .collect()
}

/// The instructions that LLVM adds to `listing` or changes in it, each with the one that follows.
pub fn missing_waits(listing: &str, chip: &Chip) -> Result<Vec<String>, String> {
    let (mir, cpu) = (lift(listing, chip)?, format!("-mcpu={}", chip.name));
    let arguments = [
        "-x",
        "mir",
        "-mtriple=amdgcn-amd-amdhsa",
        &cpu,
        "-o",
        "-",
        PASSES,
    ];
    let passed = run("llc-22", &arguments, mir.as_bytes())?;
    let (before, after) = (outline(&mir), outline(&String::from_utf8_lossy(&passed)));
    if after.len() < before.len() / 2 {
        return Err("llc lost the code".into());
    }
    let (mut ours, mut added) = (before.iter().peekable(), Vec::new());
    let is_wait = |line: &str| line.starts_with("S_WAITCNT");
    for line in &after {
        // LLVM may fold two of our waits into one, or strengthen one.
        while ours
            .next_if(|ours| is_wait(ours) && *ours != line && !is_wait(line))
            .is_some()
        {}
        if ours.next_if(|ours| *ours == line).is_none() {
            added.push(format!(
                "{line} before {}",
                ours.peek().map_or("the end", |next| next)
            ));
        }
    }
    Ok(added)
}
