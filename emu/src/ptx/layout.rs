//! Gives every variable its address in its state space.

use super::invalid;
use super::space::{MODULE_GLOBALS, SPACE_BASE};
use super::syntax::{Entry, Operand, Statement, Variable};
use super::types::Space;
use crate::buffer::Buffer;
use crate::{Param, Result};
use std::collections::HashMap;
use std::sync::Arc;

const MAX_CONST: u64 = 64 * 1024;
const MAX_STATIC_SHARED: u64 = 48 * 1024;
const MAX_LOCAL: u64 = 512 * 1024;
const MAX_PARAMS: u64 = 32764;

#[derive(Clone, Copy)]
pub struct Symbol {
    pub space: Space,
    pub address: u64,
}

/// What a module's kernels have in common. Global variables keep their values between launches.
pub struct ModuleData<'a> {
    pub symbols: HashMap<&'a str, Symbol>,
    pub globals: Arc<[Arc<Buffer>]>,
    pub constants: Arc<Buffer>,
    shared: HashMap<&'a str, &'a Variable<'a>>,
}

impl<'a> ModuleData<'a> {
    pub fn new(variables: &'a [Variable<'a>]) -> Result<Self> {
        let (mut symbols, mut shared) = (HashMap::new(), HashMap::new());
        let (mut globals, mut constants) = (Vec::new(), Vec::new());
        for variable in variables {
            let address = match variable.space {
                Space::Global => {
                    let address = MODULE_GLOBALS + ((globals.len() as u64) << 29);
                    let buffer = Buffer::filled(address, variable.size as usize, 0)?;
                    buffer.write(0, &variable.initial);
                    globals.push(Arc::new(buffer));
                    address
                }
                Space::Const => {
                    let mut end = constants.len() as u64;
                    let offset = place(&mut end, variable, MAX_CONST)?;
                    constants.resize(offset as usize, 0);
                    constants.extend_from_slice(&variable.initial);
                    constants.resize(end as usize, 0);
                    SPACE_BASE + offset
                }
                Space::Shared => {
                    shared.insert(variable.name, variable);
                    continue;
                }
                _ => return Err(misplaced(variable)),
            };
            symbols.insert(
                variable.name,
                Symbol {
                    space: variable.space,
                    address,
                },
            );
        }
        Ok(Self {
            symbols,
            globals: globals.into(),
            constants: Arc::new(Buffer::with_bytes(SPACE_BASE, &constants, false)?),
            shared,
        })
    }
}

/// One kernel's parameters, shared memory and local memory.
#[derive(Default)]
pub struct Frame<'a> {
    pub symbols: HashMap<&'a str, Symbol>,
    pub params: Vec<Param>,
    /// With the padding before the dynamic part.
    pub static_shared: u32,
    pub local_size: usize,
}

impl<'a> Frame<'a> {
    pub fn new(entry: &'a Entry<'a>, module: &ModuleData<'a>) -> Result<Self> {
        let mut frame = Self::default();
        let (mut params, mut shared, mut local) = (0, 0, 0);
        for param in &entry.params {
            let offset = place(&mut params, param, MAX_PARAMS)?;
            frame.define(param, offset)?;
            frame.params.push(Param {
                offset: offset as usize,
                size: param.size as usize,
            });
        }
        let mut dynamic = Vec::new();
        for variable in entry.variables.iter().chain(used_shared(entry, module)) {
            match variable.space {
                Space::Shared if variable.external => dynamic.push(variable),
                Space::Shared => {
                    frame.define(variable, place(&mut shared, variable, MAX_STATIC_SHARED)?)?;
                }
                Space::Local => frame.define(variable, place(&mut local, variable, MAX_LOCAL)?)?,
                _ => return Err(misplaced(variable)),
            }
        }
        let align = dynamic.iter().map(|variable| variable.align.max(16)).max();
        shared = shared.next_multiple_of(align.unwrap_or(1));
        for variable in dynamic {
            frame.define(variable, shared)?;
        }
        frame.static_shared = shared as u32;
        frame.local_size = local as usize;
        Ok(frame)
    }

    fn define(&mut self, variable: &Variable<'a>, offset: u64) -> Result<()> {
        let &Variable {
            name, line, space, ..
        } = variable;
        match self.symbols.insert(
            name,
            Symbol {
                space,
                address: SPACE_BASE + offset,
            },
        ) {
            None => Ok(()),
            Some(_) => Err(invalid(line, format_args!("`{name}` is defined twice"))),
        }
    }
}

/// The module's shared variables that `entry` names, in order of first use. It pays for no other.
fn used_shared<'a>(entry: &Entry<'a>, module: &ModuleData<'a>) -> Vec<&'a Variable<'a>> {
    let own = entry.params.iter().chain(&entry.variables);
    let mut seen: std::collections::HashSet<_> = own.map(|variable| variable.name).collect();
    let operands = entry.body.iter().flat_map(|statement| match statement {
        Statement::Instruction(instruction) => instruction.operands.as_slice(),
        _ => &[],
    });
    let variables = operands.filter_map(|operand| match operand {
        Operand::Name(name) | Operand::Sum(name, _) | Operand::Address(Some(name), _) => {
            module.shared.get(name).copied()
        }
        _ => None,
    });
    variables
        .filter(|variable| seen.insert(variable.name))
        .collect()
}

/// Appends `variable` to a space that ends at `end`, and returns its offset.
fn place(end: &mut u64, variable: &Variable<'_>, limit: u64) -> Result<u64> {
    let offset = end.next_multiple_of(variable.align);
    *end = offset + variable.size;
    if *end > limit {
        let name = variable.name;
        let message = format!("`{name}` does not fit in the {limit} bytes of its state space");
        return Err(invalid(variable.line, message));
    }
    Ok(offset)
}

fn misplaced(variable: &Variable<'_>) -> crate::Error {
    let name = variable.name;
    invalid(
        variable.line,
        format_args!("`{name}` cannot be declared here in that state space"),
    )
}
