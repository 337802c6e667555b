//! What is particular to AMD's chips, on a card and in an emulator alike.

pub(super) mod rdna;
pub(super) mod software;

use isowave_lean::*;

use crate::error::fail;
use crate::{Result, Target};

/// The low byte of an ELF header's `e_flags`.
const MACHINE_OFFSET: usize = 48;
const TRIPLE: &str = "amdgcn-amd-amdhsa--";
/// Marks code that only its own chip runs.
const EXACT_SECTION: &str = ".isowave.exact\0";

/// A chip that runs one of the targets' code.
#[derive(Clone, Copy)]
pub(super) struct Chip {
    pub name: &'static str,
    pub target: Target,
    /// LLVM's `EF_AMDGPU_MACH`.
    machine: u8,
}

const fn chip(name: &'static str, machine: u8, target: Target) -> Chip {
    Chip {
        name,
        target,
        machine,
    }
}

const CHIPS: [Chip; 12] = [
    chip("gfx942", 0x4c, Target::Gfx942),
    chip("gfx950", 0x4f, Target::Gfx942),
    chip("gfx1100", 0x41, Target::Gfx1100),
    chip("gfx1101", 0x46, Target::Gfx1100),
    chip("gfx1102", 0x47, Target::Gfx1100),
    chip("gfx1103", 0x44, Target::Gfx1100),
    chip("gfx1150", 0x43, Target::Gfx1100),
    chip("gfx1151", 0x4a, Target::Gfx1100),
    chip("gfx1152", 0x55, Target::Gfx1100),
    chip("gfx1153", 0x58, Target::Gfx1100),
    chip("gfx1200", 0x48, Target::Gfx1201),
    chip("gfx1201", 0x4e, Target::Gfx1201),
];

/// The target whose family a code object is for, if it names one chip.
pub(super) fn target_of(object: &[u8]) -> Option<Target> {
    let machine = object.get(MACHINE_OFFSET)?;
    Some(CHIPS.iter().find(|chip| chip.machine == *machine)?.target)
}

impl Chip {
    /// The chip of a target id such as `gfx942:sramecc+:xnack-`, if the program has code for it.
    pub fn find(id: &str) -> Result<Self> {
        let name = id.split(':').next().unwrap_or(id);
        let found = CHIPS.iter().find(|chip| chip.name == name);
        if let Some(chip) = found.filter(|chip| Target::built_in().contains(&chip.target)) {
            return Ok(*chip);
        }
        let mut built = String::new();
        for &target in Target::built_in() {
            built += &format!("{}{target}", if built.is_empty() { "" } else { ", " });
            let mut before = " (for ";
            for chip in &CHIPS {
                if chip.target == target {
                    built += &format!("{}{}", std::mem::replace(&mut before, ", "), chip.name);
                }
            }
            built += if target == Target::Ptx { "" } else { ")" };
        }
        let advice = found.map_or(String::new(), |chip| {
            format!("; turn on isowave's `{}` feature", chip.target)
        });
        fail!(
            NoBinary,
            "its chip is {name}, and the targets built in are {built}{advice}"
        )
    }

    /// Names this chip in a code object of its target, since the loader demands an exact match.
    /// The code itself is right for the whole family. Any other object stays as it is.
    pub fn relabel(&self, object: &mut [u8]) -> Result<()> {
        let (name, target) = (self.name, self.target.to_string());
        let compiled_for = CHIPS.iter().find(|chip| chip.name == target);
        if name == target || object.get(MACHINE_OFFSET) != compiled_for.map(|chip| &chip.machine) {
            return Ok(());
        }
        if position(object, EXACT_SECTION).is_some() {
            fail!(
                NoBinary,
                "it uses matrix instructions of {target} that {name} lacks"
            );
        }
        object[MACHINE_OFFSET] = self.machine;
        // The metadata comes before any data of the user's.
        if let Some(at) = position(object, &format!("{TRIPLE}{target}")) {
            object[at + TRIPLE.len()..][..name.len()].copy_from_slice(name.as_bytes());
        }
        Ok(())
    }
}

fn position(object: &[u8], text: &str) -> Option<usize> {
    let windows = object.windows(text.len());
    windows.position(|window| window == text.as_bytes())
}
