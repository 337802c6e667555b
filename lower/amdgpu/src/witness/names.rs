//! LLVM's passes know pseudo-instructions, where its assembler gives each family's real ones.

use crate::target::{Chip, Family};

const FAMILIES: [&str; 9] = [
    "_vi",
    "_gfx9",
    "_gfx90a",
    "_gfx940",
    "_gfx11",
    "_gfx12",
    "_gfx9plus",
    "_gfxpre11",
    "_gfx11plus",
];

/// Parts of real names, and what they are in pseudo-instructions.
const RENAMES: &[(&str, &str)] = &[
    ("V_ADD_CO_CI", "V_ADDC"),
    ("V_SUB_CO_CI", "V_SUBB"),
    ("V_SUBREV_CO_CI", "V_SUBBREV"),
    ("V_ADDC_CO", "V_ADDC"),
    ("V_SUBB_CO", "V_SUBB"),
    ("V_SUBBREV_CO", "V_SUBBREV"),
    ("V_MAD_CO_", "V_MAD_"),
    ("_NC_U32", "_U32"),
    ("_NC_I32", "_I32"),
    ("_NUM_F32", "_F32"),
    ("V_CLZ_I32_U32", "V_FFBH_U32"),
    ("V_CTZ_I32", "V_FFBL"),
    ("LANE_B32_e64", "LANE_B32"),
    ("_LOAD_B32", "_LOAD_DWORD"),
    ("_LOAD_B64", "_LOAD_DWORDX2"),
    ("_LOAD_B96", "_LOAD_DWORDX3"),
    ("_LOAD_B128", "_LOAD_DWORDX4"),
    ("_LOAD_B256", "_LOAD_DWORDX8"),
    ("_gfx940_vcd", "_vgprcd_e64"),
    ("twoaddr", "threeaddr"),
    ("_VE", ""),
    ("_dpp_w32", "_dpp"),
];

/// Vector instructions whose names have no encoding at the end.
const ONE_FORM: [&str; 11] = [
    "V_DOT4",
    "V_FMA_MIX",
    "V_PK_",
    "V_READ",
    "V_WRITE",
    "V_FMAAK",
    "V_FMAMK",
    "V_SWAP",
    "V_DUAL",
    "V_WMMA",
    "V_MFMA",
];

/// The name of an instruction or a register, less its family.
pub fn without_family(name: &str) -> &str {
    let plain = FAMILIES.iter().find_map(|family| name.strip_suffix(family));
    plain.unwrap_or(name)
}

pub fn pseudo(real: &str, chip: &Chip) -> String {
    if real.starts_with("IMAGE_") {
        return real.into();
    }
    let mut name = without_family(real).to_string();
    // A name with 16-bit operands is given twice.
    if (name.contains("_t16") || name.contains("_fake16"))
        && let Some(again) = name[1..].find(&name[..6])
    {
        name.drain(..=again);
    }
    if name.starts_with("V_DUAL") {
        return format!("{name}_{}", &chip.name[..5]);
    }
    for (new, old) in RENAMES {
        name = name.replace(new, old);
    }
    let starts = |name: &str, parts: &[&str]| parts.iter().any(|part| name.starts_with(part));
    let has_form = ["_e32", "_e64", "_dpp", "_sdwa"]
        .iter()
        .any(|form| name.ends_with(form));
    if name.starts_with("V_") && !has_form && !starts(&name, &ONE_FORM) {
        name += "_e64";
    }
    if name.starts_with("V_CMPX") {
        name = name.replace("_e", "_nosdst_e");
    } else if starts(&name, &["V_ADD_F64", "V_MUL_F64", "V_LSHLREV_B64"])
        && chip.family == Family::Gfx12
    {
        name = name.replace("64_e", "64_pseudo_e");
    } else if name.starts_with("DS_")
        && !["PERMUTE", "SWIZZLE", "D16", "ADD_F64", "ADD_RTN_F64"]
            .iter()
            .any(|part| name.contains(part))
    {
        name += "_gfx9";
    }
    name
}

/// How many results an instruction names, and the registers and memory that it uses without naming
/// them. LLVM's verifier refuses a wrong count, and its parser a missing register.
pub fn shape(name: &str) -> (usize, String) {
    let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    let short = name.ends_with("_e32") || name.ends_with("_dpp");
    let silent = has(&[
        "S_WAIT",
        "S_NOP",
        "V_NOP",
        "S_ENDPGM",
        "S_BARRIER",
        "BRANCH",
        "S_SETPC",
        "S_CMP_",
        "_INV",
        "_WB",
        "_STORE",
        "DS_WRITE",
        "V_CMPX",
    ]) || name.starts_with("V_CMP") && short
        || has(&["ATOMIC", "DS_"]) && !has(&["RTN", "DS_READ", "PERMUTE", "SWIZZLE"]);
    let carries = has(&["_CO_U32", "V_ADDC", "V_SUBB"]);
    let has_two =
        has(&["V_MAD_U64", "V_MAD_I64", "V_DIV_SCALE", "V_SWAP", "V_DUAL"]) || carries && !short;
    let is_salu = name.starts_with("S_") && !has(&["BRANCH", "S_ENDPGM", "S_SETPC", "_LOAD_"]);
    let rules = [
        (!is_salu || has(&["SAVEEXEC"]), "implicit $exec"),
        (true, "implicit $mode"),
        (has(&["FLAT_", "SCRATCH_"]), "implicit $flat_scr"),
        (name.starts_with("S_"), "implicit $scc"),
        (is_salu, "implicit-def $scc"),
        (has(&["SAVEEXEC", "V_CMPX"]), "implicit-def $exec"),
        (
            has(&["_VCC", "DIV_FMAS"]) || short && has(&["V_ADDC", "V_SUBB", "CNDMASK"]),
            "implicit $vcc",
        ),
        (
            short && (carries || name.starts_with("V_CMP_")),
            "implicit-def $vcc",
        ),
    ];
    let implicit: Vec<&str> = rules
        .iter()
        .filter(|rule| rule.0)
        .map(|rule| rule.1)
        .collect();
    let memory = match (name.starts_with("IMAGE_"), silent) {
        (false, _) => "",
        (true, true) => " :: (store (s32), addrspace 8)",
        (true, false) => " :: (load (s32), addrspace 8)",
    };
    (
        if has_two { 2 } else { usize::from(!silent) },
        implicit.join(", ") + memory,
    )
}
