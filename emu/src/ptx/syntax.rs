//! The syntax tree of a PTX module.

use super::types::{Literal, Space, Type};
use isowave_lean::*;
use std::sync::Arc;

#[derive(Default)]
pub struct Module<'a> {
    pub variables: Vec<Variable<'a>>,
    pub entries: Vec<Function<'a>>,
    pub functions: Map<&'a str, Function<'a>>,
    /// The compute level, and whether the module is for exactly that one.
    pub target: (u32, bool),
    /// The source files, by number.
    pub files: Map<u64, Arc<str>>,
}

/// A kernel, or a function that one may call.
#[derive(Default)]
pub struct Function<'a> {
    pub name: &'a str,
    pub results: Vec<Variable<'a>>,
    pub params: Vec<Variable<'a>>,
    pub max_block: Option<[u32; 3]>,
    pub required_block: Option<[u32; 3]>,
    pub cluster: Option<usize>,
    pub variables: Vec<Variable<'a>>,
    pub body: Vec<Statement<'a>>,
}

pub struct Variable<'a> {
    pub name: &'a str,
    pub line: u32,
    pub space: Space,
    pub external: bool,
    pub align: u64,
    pub size: u64,
    /// The first bytes; the rest are zero.
    pub initial: Vec<u8>,
}

pub enum Statement<'a> {
    Open,
    Close,
    Label {
        name: &'a str,
        line: u32,
    },
    Remark {
        remark: Remark<'a>,
        line: u32,
    },
    /// Where in the source the next instructions came from.
    Place {
        file: u64,
        line: u32,
        column: u32,
    },
    /// An argument or the result of a call.
    Param(Variable<'a>),
    /// One register, or `count` numbered ones.
    Register {
        name: &'a str,
        ty: Type,
        count: Option<u64>,
    },
    Instruction(Instruction<'a>),
}

/// A comment that our compiler leaves for the checks.
#[derive(Clone, Copy)]
pub enum Remark<'a> {
    /// The lanes that run together here agree on a register.
    WaveUniform(&'a str),
    /// So do all threads that get here by the same calls, in the same round of each loop.
    BlockUniform(&'a str),
    LoopBegins,
    LoopRepeats,
    LoopEnds,
    /// The last access stays inside this variable.
    Within(&'a str),
    /// The last barrier does not order global memory.
    SharedOnly,
}

impl Statement<'_> {
    /// Whether it takes a place in the decoded code.
    pub fn runs(&self) -> bool {
        use Remark::*;
        match self {
            Self::Remark { remark, .. } => !matches!(remark, LoopEnds | Within(_) | SharedOnly),
            other => matches!(other, Self::Instruction(_)),
        }
    }
}

impl<'a> Function<'a> {
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction<'a>> {
        self.body.iter().map_some(|statement| match statement {
            Statement::Instruction(instruction) => Some(instruction),
            _ => None,
        })
    }
}

pub struct Instruction<'a> {
    pub line: u32,
    pub text: &'a str,
    pub guard: Option<Operand<'a>>,
    pub opcode: &'a str,
    pub operands: Vec<Operand<'a>>,
}

#[derive(Debug)]
pub enum Operand<'a> {
    Name(&'a str),
    /// `!name`
    Not(&'a str),
    /// `name+offset`
    Sum(&'a str, u64),
    /// `name|name`
    Pair(&'a str, &'a str),
    Number(Literal),
    /// `[name+offset]`
    Address(Option<&'a str>, u64),
    Vector(Vec<Operand<'a>>),
    /// `(name, name)`
    List(Vec<&'a str>),
    /// `[handle, {coordinates}]`
    Texel(&'a str, Vec<Operand<'a>>),
}
