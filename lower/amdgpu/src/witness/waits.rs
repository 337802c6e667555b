//! Runs LLVM's wait and hazard passes over finished code. Whatever they add, we left out. They know
//! nothing of the memory model's waits.

use super::lift::lift;
use super::run_text;
use crate::isa::WaitCounts;
use crate::target::Chip;

const PASSES: &str = "-run-pass=si-insert-waitcnts,post-RA-hazard-rec,amdgpu-wait-sgpr-hazards";

/// What a run of waits achieves, however it is spelled.
#[derive(Debug, Default)]
struct Pause<'a> {
    counts: Vec<(&'a str, i32)>,
    /// The bits of `s_waitcnt_depctr` that are clear.
    alu: i32,
    wait_states: i32,
}

impl<'a> Pause<'a> {
    /// Takes in an instruction, if it is a wait.
    fn add(&mut self, opcode: &'a str, operands: &str, chip: &Chip) -> Result<bool, String> {
        if !opcode.starts_with("S_WAIT") && opcode != "S_NOP" {
            return Ok(false);
        }
        let number = operands
            .split(", ")
            .find_map(|operand| operand.parse::<i32>().ok());
        let imm = number.ok_or_else(|| format!("cannot read {opcode} {operands}"))?;
        match opcode {
            "S_NOP" => self.wait_states += imm + 1,
            "S_WAITCNT_DEPCTR" => self.alu |= !imm & 0xff9f,
            "S_WAITCNT" => {
                let (counts, none) = (WaitCounts::decode(imm, chip), WaitCounts::none(chip));
                self.counts
                    .extend((counts.vm < none.vm).then_some(("VMCNT", counts.vm.into())));
                self.counts
                    .extend((counts.lgkm < none.lgkm).then_some(("LGKMCNT", counts.lgkm.into())));
            }
            _ => match opcode.trim_start_matches("S_WAIT_").strip_suffix("_DSCNT") {
                Some(vector) => self
                    .counts
                    .extend([(vector, imm >> 8), ("DSCNT", imm & 63)]),
                None => self
                    .counts
                    .push((opcode.trim_start_matches("S_WAIT_"), imm)),
            },
        }
        Ok(true)
    }

    fn covers(&self, other: &Pause) -> bool {
        let has = |theirs: &(&str, i32)| {
            self.counts
                .iter()
                .any(|ours| ours.0 == theirs.0 && ours.1 <= theirs.1)
        };
        other.counts.iter().all(has)
            && other.alu & !self.alu == 0
            && other.wait_states <= self.wait_states
    }
}

/// An instruction that is no wait, or the end of a block, with the waits before it.
struct Step<'a> {
    pause: Pause<'a>,
    opcode: &'a str,
    line: &'a str,
}

impl Step<'_> {
    fn is_label(&self) -> bool {
        self.line.starts_with("bb.")
    }
}

fn steps<'a>(body: &'a str, chip: &Chip) -> Result<Vec<Step<'a>>, String> {
    let (mut steps, mut pause) = (Vec::new(), Pause::default());
    for line in body
        .lines()
        .map(str::trim)
        .take_while(|line| *line != "...")
    {
        let inst = line.split_once(" = ").map_or(line, |(_, inst)| inst);
        let (opcode, operands) = inst.split_once(' ').unwrap_or((inst, ""));
        if opcode == "S_SENDMSG" {
            // LLVM may give the registers back before the wave ends, which is only for speed.
            pause.wait_states = 0;
        } else if line.starts_with("bb.")
            || opcode.starts_with(char::is_uppercase) && !pause.add(opcode, operands, chip)?
        {
            let line = line.split(", implicit").next().unwrap_or(line);
            steps.push(Step {
                pause: std::mem::take(&mut pause),
                opcode,
                line,
            });
        }
    }
    Ok(steps)
}

fn additions(ours: &str, theirs: &str, chip: &Chip) -> Result<Vec<String>, String> {
    let (ours, mut added) = (steps(ours, chip)?, Vec::new());
    let mut ours = ours.iter().peekable();
    for step in steps(theirs, chip)? {
        match ours.next_if(|ours| ours.opcode == step.opcode) {
            Some(ours) if ours.pause.covers(&step.pause) => {}
            // LLVM may wait on the way into a loop for what we await at its very start.
            Some(_)
                if step.is_label()
                    && (ours.clone().find(|next| !next.is_label()))
                        .is_some_and(|next| next.pause.covers(&step.pause)) => {}
            Some(ours) => added.push(format!(
                "{:?}, not {:?}, before {}",
                step.pause, ours.pause, step.line
            )),
            None => added.push(step.line.into()),
        }
    }
    match ours.next() {
        Some(lost) => Err(format!("llc lost {}", lost.line)),
        None => Ok(added),
    }
}

/// For each listing, what LLVM adds or makes stricter for `cpu`, which is `chip` or a relative.
pub fn missing_waits(
    listings: &[&str],
    chip: &Chip,
    cpu: &str,
) -> Result<Vec<Vec<String>>, String> {
    let before = lift(listings, chip, cpu)?;
    let arguments = [
        "-x",
        "mir",
        "-mtriple=amdgcn-amd-amdhsa",
        "-mcpu",
        cpu,
        "-simplify-mir",
        "-o",
        "-",
        PASSES,
    ];
    let after = run_text("llc-22", &arguments, before.as_bytes())?;
    let [before, after] = [&before, &after].map(|mir| Vec::from_iter(mir.split("\nbody:").skip(1)));
    if after.len() != listings.len() {
        return Err("llc lost a kernel".into());
    }
    before
        .iter()
        .zip(after)
        .map(|(ours, theirs)| additions(ours, theirs, chip))
        .collect()
}
