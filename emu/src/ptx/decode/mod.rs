//! Turns a parsed kernel into [`Code`].
//!
//! An instruction's decoder takes the modifiers and operands that it understands from a
//! [`Decoder`]. Anything left over is an error, so nothing unknown is ever ignored.

mod lanewise;
mod names;
mod operands;

pub use operands::{Address, Fit};

use super::code::{Action, Code, Op, describe};
use super::layout::{Frame, ModuleData};
use super::registers::Pred;
use super::syntax::{Entry, Instruction, Operand, Statement};
use super::types::{Space, Type};
use super::{invalid, isa};
use crate::{Error, ErrorKind};
use names::Names;

/// A decoded thing, or why the instruction is refused.
pub type Decoded<T = Action> = Result<T, String>;

pub fn decode<'a>(
    entry: &'a Entry<'a>,
    frame: &'a Frame<'a>,
    module: &'a ModuleData<'a>,
) -> crate::Result<Code> {
    let mut decoder = Decoder {
        names: Names::new(entry, frame, module)?,
        modifiers: Vec::new(),
        operands: &[],
    };
    let (mut ops, mut sources) = (Vec::new(), Vec::new());
    for statement in &entry.body {
        match statement {
            Statement::Open => decoder.names.open_scope(),
            Statement::Close => decoder.names.close_scope(),
            Statement::Label { .. } => decoder.names.forget_writes(),
            &Statement::Register { name, ty, count } => decoder.names.declare(name, ty, count),
            &Statement::Claim { name, line } => {
                let action =
                    isa::claim(&mut decoder, name).map_err(|message| invalid(line, message))?;
                ops.push(Op {
                    guard: Pred::TRUE,
                    action,
                });
                sources.push((line, format!("// uniform {name}").into()));
            }
            Statement::Instruction(instruction) => {
                let Instruction { line, text, .. } = *instruction;
                ops.push(decoder.instruction(instruction).map_err(|message| {
                    Error::new(ErrorKind::InvalidModule, message)
                        .at_instruction(describe(line, text))
                })?);
                sources.push((line, text.into()));
            }
        }
    }
    ops.push(Op {
        guard: Pred::TRUE,
        action: Action::Exit,
    });
    let names = decoder.names;
    Ok(Code {
        ops,
        sources,
        rows: names.rows as usize,
        predicates: names.predicates as usize,
        exposed: names.exposed(),
        constants: names
            .constants
            .into_iter()
            .map(|((bits, _), reg)| (reg, bits))
            .collect(),
        specials: names.specials,
        static_shared: frame.static_shared as usize,
        local_size: frame.local_size,
        globals: module.globals.clone(),
        constant_bank: module.constants.clone(),
    })
}

/// The parts of the current instruction that have not been taken yet.
pub struct Decoder<'a> {
    pub names: Names<'a>,
    modifiers: Vec<&'a str>,
    operands: &'a [Operand<'a>],
}

impl<'a> Decoder<'a> {
    fn instruction(&mut self, instruction: &'a Instruction<'a>) -> Decoded<Op> {
        let mut parts = instruction.opcode.split('.');
        let mnemonic = parts.next().unwrap_or_default();
        self.modifiers = parts.collect();
        self.operands = &instruction.operands;
        let guard = match &instruction.guard {
            Some(operand) => self.predicate_of(operand)?,
            None => Pred::TRUE,
        };
        let action = isa::decode(self, mnemonic)?;
        self.names.end_instruction(guard == Pred::TRUE);
        if let Some(modifier) = self.modifiers.first() {
            return Err(format!("`.{modifier}` is not supported here"));
        }
        if !self.operands.is_empty() {
            return Err("too many operands".to_owned());
        }
        Ok(Op { guard, action })
    }

    /// Takes the first modifier that `parse` accepts.
    pub fn modifier<T>(&mut self, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
        let mut modifiers = self.modifiers.iter().enumerate();
        let (index, value) = modifiers.find_map(|(index, name)| Some((index, parse(name)?)))?;
        self.modifiers.remove(index);
        Some(value)
    }

    /// Takes one of `names`, if there is one.
    pub fn choice(&mut self, names: &[&'static str]) -> Option<&'static str> {
        self.modifier(|modifier| names.iter().copied().find(|&name| name == modifier))
    }

    pub fn required(&mut self, names: &[&'static str]) -> Decoded<&'static str> {
        self.choice(names)
            .ok_or_else(|| format!("expected one of .{}", names.join(" .")))
    }

    pub fn flag(&mut self, name: &'static str) -> bool {
        self.choice(&[name]).is_some()
    }

    pub fn lookup<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        self.modifier(|modifier| Some(table.iter().find(|row| row.0 == modifier)?.1))
    }

    pub fn ty(&mut self) -> Decoded<Type> {
        self.modifier(Type::parse)
            .ok_or_else(|| "expected a type".to_owned())
    }

    /// Takes a type that must be one of `names`.
    pub fn ty_among(&mut self, names: &[&'static str]) -> Decoded<Type> {
        Type::parse(self.required(names)?).ok_or_else(unsupported_type)
    }

    pub fn space(&mut self) -> Space {
        self.modifier(Space::parse).unwrap_or(Space::Generic)
    }
}

pub fn unsupported_type() -> String {
    "the instruction is not supported for this type".to_owned()
}

fn defined_twice(name: &str, line: u32) -> Error {
    invalid(line, format_args!("`{name}` is defined twice"))
}
