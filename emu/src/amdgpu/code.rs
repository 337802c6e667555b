//! The decoded instructions of a code object, and the paths through them.

use super::family::Family;
use super::instruction::{Condition, Instruction, Operand, Operation};
use super::object::CodeObject;
use super::{CODE_BASE, decode, invalid};
use crate::lines::Lines;
use crate::{Error, Result};
use isowave_lean::*;

/// The instructions of an executable segment, in order. The last is invalid.
pub struct Code {
    pub instructions: Vec<Instruction>,
    pub family: &'static Family,
    pub lines: Lines,
}

impl Code {
    pub fn decode(object: &CodeObject<'_>) -> Result<Self> {
        let (address, chip) = (object.text_address, object.chip);
        let words = object.text.as_chunks().0.iter();
        let words: Vec<u32> = words.map_vec(|bytes| u32::from_le_bytes(*bytes));
        let mut instructions = decode::decode(&words, address as u32, chip);
        let end = Operation::Invalid("execution runs off the end of the code".into());
        instructions.push(Instruction::new(
            end,
            address as u32 + 4 * words.len() as u32,
        ));
        let mut code = Self {
            instructions,
            family: chip.family,
            lines: Lines::default(),
        };
        for index in 0..code.instructions.len() {
            if let Operation::Branch(condition, target) = code.instructions[index].operation {
                code.instructions[index].operation = match code.find(CODE_BASE + target as u64) {
                    Some(target) => Operation::Branch(condition, target),
                    None => Operation::Invalid("a branch does not lead to an instruction".into()),
                };
            }
        }
        for (&address, notes) in object.notes.iter() {
            let index = code.find(CODE_BASE.wrapping_add(address));
            let index = index.ok_or_else(|| invalid("a note is at no instruction"))?;
            code.instructions[index].notes = Some(Box::new(notes.clone()));
        }
        for row in &object.lines {
            let site = (code.instructions).partition_point(|i| u64::from(i.address) < row.address);
            (code.lines).push(site, row.file.clone(), row.line, row.column);
        }
        Ok(code)
    }

    /// The index of the instruction that starts at a device address.
    pub fn find(&self, address: u64) -> Option<usize> {
        let address = u32::try_from(address.checked_sub(CODE_BASE)?).ok()?;
        let found = self
            .instructions
            .binary_search_by_key(&address, |i| i.address);
        found.ok()
    }

    /// What may run right after an instruction, unless it jumps to an address in a register.
    pub fn successors(&self, index: usize) -> impl Iterator<Item = usize> + use<> {
        let (next, target) = match self.instructions[index].operation {
            Operation::End | Operation::Trap | Operation::Invalid(_) => (false, None),
            Operation::Jump {
                target: Operand::Constant(address),
                ..
            } => (false, self.find(address)),
            Operation::Jump { .. } => (false, None),
            Operation::Branch(condition, target) => (condition != Condition::Always, Some(target)),
            _ => (true, None),
        };
        next.then_some(index + 1).into_iter().followed_by(target)
    }

    /// The instructions that branches reach from `start`, but for those `seen` already.
    pub fn reach(&self, start: usize, seen: &mut [bool]) -> Vec<usize> {
        let (mut found, mut work) = (Vec::new(), vec![start]);
        while let Some(index) = work.pop() {
            if !std::mem::replace(&mut seen[index], true) {
                found.push(index);
                work.push_all(self.successors(index));
            }
        }
        found
    }

    /// An instruction's address and mnemonic.
    pub fn describe(&self, index: usize) -> String {
        let Instruction { address, name, .. } = &self.instructions[index];
        match name {
            [_, ""] => format!("{address:#x}"),
            [prefix, name] => format!("{address:#x} `{prefix}{name}`"),
        }
    }

    /// Blames an error on an instruction, and on its source line if there is a table of them.
    pub fn locate(&self, error: Error, index: usize) -> Error {
        let error = error.at_instruction(self.describe(index));
        error.at_source(self.lines.at(index))
    }
}
