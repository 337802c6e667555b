//! Turns a parsed kernel into [`Code`].
//!
//! An instruction's decoder takes the modifiers and operands that it understands from a
//! [`Decoder`]. Anything left over is an error, so nothing unknown is ever ignored.

mod lanewise;
mod names;
mod operands;
mod remarks;

pub use operands::{Address, Fit};

use super::code::{Action, Code, Flow, Note, Op, describe};
use super::layout::{Frame, FunctionFrame, ModuleData};
use super::registers::Pred;
use super::syntax::{Instruction, Module, Operand, Statement};
use super::types::{Space, Type};
use super::{invalid, isa};
use crate::lines::Lines;
use crate::{Error, ErrorKind};
use isowave_lean::*;
use names::Names;
use std::sync::Arc;

/// A decoded thing, or why the instruction is refused.
pub type Decoded<T = Action> = Result<T, String>;

pub fn decode<'a>(
    frame: &'a Frame<'a>,
    module: &'a ModuleData<'a>,
    syntax: &Module<'_>,
) -> crate::Result<Code> {
    let functions = || frame.functions.iter().map(|frame| frame.function);
    let cluster = functions().next_back().and_then(|kernel| kernel.cluster);
    let instructions = functions().flat_each(|function| function.instructions());
    let mut decoder = Decoder {
        names: Names::new(frame, module),
        modifiers: Vec::new(),
        operands: &[],
        note: Note::Nothing,
    };
    let mut code = Code {
        ops: Vec::new(),
        start: 0,
        notes: Vec::new(),
        lines: Lines::default(),
        target: syntax.target,
        cluster: cluster.unwrap_or(1),
        is_async: cluster.is_some() || instructions.any(isa::is_async),
        flows: Vec::new(),
        claims_blocks: false,
        sources: Vec::new(),
        rows: 0,
        predicates: 0,
        exposed: Vec::new(),
        constants: Vec::new(),
        specials: Vec::new(),
        static_shared: frame.static_shared as usize,
        local_size: frame.local_size,
        globals: module.globals.clone(),
        constant_bank: module.constants.clone(),
    };
    for function in &frame.functions {
        code.start = code.ops.len();
        decoder.function(function, &syntax.files, &mut code)?;
    }
    if code.is_async {
        code.flows.resize_with(code.ops.len(), Flow::default);
    }
    let names = decoder.names;
    let constants = names.constants.iter();
    Ok(Code {
        rows: names.rows as usize,
        predicates: names.predicates as usize,
        exposed: names.exposed(),
        constants: constants.map_vec(|(&(bits, _), &reg)| (reg, bits)),
        specials: names.specials,
        ..code
    })
}

/// The parts of the current instruction that have not been taken yet.
pub struct Decoder<'a> {
    pub names: Names<'a>,
    modifiers: Vec<&'a str>,
    operands: &'a [Operand<'a>],
    /// What it does to memory.
    pub note: Note,
}

impl<'a> Decoder<'a> {
    fn function(
        &mut self,
        frame: &'a FunctionFrame<'a>,
        files: &Map<u64, Arc<str>>,
        code: &mut Code,
    ) -> crate::Result<()> {
        self.names.begin_function(frame, code.ops.len())?;
        code.lines.push(code.ops.len(), Arc::default(), 0, 0);
        let mut outgoing = frame.outgoing.iter();
        for statement in &frame.function.body {
            match *statement {
                Statement::Open => self.names.open_scope(),
                Statement::Close => self.names.close_scope(),
                Statement::Label { .. } => self.names.forget_writes(),
                Statement::Register { name, ty, count } => self.names.declare(name, ty, count),
                Statement::Param(ref variable) => {
                    let symbol = outgoing.next().expect("each was laid out");
                    self.names.declare_param(variable.name, *symbol);
                }
                Statement::Place { file, line, column } => {
                    let file = files.get(&file).cloned().unwrap_or_default();
                    code.lines.push(code.ops.len(), file, line, column);
                }
                Statement::Remark { remark, line } => {
                    let claim = self.remark(remark, code);
                    if let Some(claim) = claim.map_err(|message| invalid(line, message))? {
                        let op = Op::always(Action::Claim(claim));
                        code.push(op, Note::Nothing, line, "a claim of uniformity");
                    }
                }
                Statement::Instruction(ref instruction) => {
                    let Instruction { line, text, .. } = *instruction;
                    let op = self.instruction(instruction).map_err(|message| {
                        Error::new(ErrorKind::InvalidModule, message)
                            .at_instruction(describe(line, text))
                    })?;
                    let flow = self.names.end_instruction(op.guard == Pred::TRUE);
                    if code.is_async {
                        let is_move = instruction.opcode.starts_with("mov.");
                        code.flows.resize_with(code.ops.len(), Flow::default);
                        code.flows.push(Flow { is_move, ..flow });
                    }
                    if let Note::Access(_, access) = &mut self.note {
                        access.site = code.ops.len();
                    }
                    code.push(op, std::mem::take(&mut self.note), line, text);
                }
            }
        }
        let end = self.names.link().map_or(Action::Exit, Action::Return);
        code.push(Op::always(end), Note::Nothing, 0, "}");
        self.names.end_function();
        Ok(())
    }

    fn instruction(&mut self, instruction: &'a Instruction<'a>) -> Decoded<Op> {
        let mut parts = instruction.opcode.split('.');
        let mnemonic = parts.next().unwrap_or_default();
        self.modifiers = parts.collect_vec();
        self.operands = &instruction.operands;
        let guard = match &instruction.guard {
            Some(operand) => self.predicate_of(operand)?,
            None => Pred::TRUE,
        };
        let action = isa::decode(self, mnemonic)?;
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
        for index in 0..self.modifiers.len() {
            if let Some(value) = parse(self.modifiers[index]) {
                self.modifiers.remove(index);
                return Some(value);
            }
        }
        None
    }

    /// Takes one of `names`, if there is one.
    pub fn choice(&mut self, names: &[&'static str]) -> Option<&'static str> {
        self.modifier(|modifier| names.iter().copied().find(|&name| name == modifier))
    }

    pub fn required(&mut self, names: &[&'static str]) -> Decoded<&'static str> {
        self.choice(names)
            .ok_or_else(|| format!("expected one of .{}", names.join(" .")))
    }

    pub fn all(&mut self, names: &[&'static str]) -> Decoded<()> {
        names
            .iter()
            .try_for_each(|&name| self.required(&[name]).map(drop))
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
