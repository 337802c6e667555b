//! Gives every variable its address in its state space.

use super::invalid;
use super::space::{MODULE_GLOBALS, SPACE_BASE};
use super::syntax::{Function, Operand, Statement, Variable};
use super::types::Space;
use crate::buffer::Buffer;
use crate::{Param, Result};
use isowave_lean::*;
use std::sync::Arc;

const MAX_CONST: u64 = 64 * 1024;
const MAX_STATIC_SHARED: u64 = 48 * 1024;
const MAX_LOCAL: u64 = 512 * 1024;
const MAX_PARAMS: u64 = 32764;

#[derive(Clone, Copy)]
pub struct Symbol {
    /// Where it is kept, which for the parameters of calls is local memory.
    pub space: Space,
    pub declared: Space,
    pub address: u64,
    pub size: u64,
}

impl Symbol {
    fn new(variable: &Variable<'_>, space: Space, address: u64) -> Self {
        Self {
            space,
            declared: variable.space,
            address,
            size: variable.size,
        }
    }

    /// Bytes from the start of its space, which is not the global one.
    pub fn offset(&self) -> usize {
        (self.address - SPACE_BASE) as usize
    }
}

/// What a module's kernels have in common. Global variables keep their values between launches.
pub struct ModuleData<'a> {
    pub symbols: Map<&'a str, Symbol>,
    pub globals: Arc<[Arc<Buffer>]>,
    pub constants: Arc<Buffer>,
    shared: Map<&'a str, &'a Variable<'a>>,
}

impl<'a> ModuleData<'a> {
    pub fn new(variables: &'a [Variable<'a>]) -> Result<Self> {
        let (mut symbols, mut shared) = (Map::default(), Map::default());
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
                Symbol::new(variable, variable.space, address),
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

/// One function's variables, in a kernel that uses it.
pub struct FunctionFrame<'a> {
    pub function: &'a Function<'a>,
    pub symbols: Map<&'a str, Symbol>,
    pub params: Vec<Symbol>,
    pub results: Vec<Symbol>,
    /// The `.param` variables of its body, in order.
    pub outgoing: Vec<Symbol>,
}

impl<'a> FunctionFrame<'a> {
    fn define(&mut self, variable: &Variable<'a>, space: Space, offset: u64) -> Result<Symbol> {
        let symbol = Symbol::new(variable, space, SPACE_BASE + offset);
        let &Variable { name, line, .. } = variable;
        match self.symbols.insert(name, symbol) {
            None => Ok(symbol),
            Some(_) => Err(invalid(line, format_args!("`{name}` is defined twice"))),
        }
    }

    fn define_local(&mut self, variable: &Variable<'a>, end: &mut u64) -> Result<Symbol> {
        self.define(variable, Space::Local, place(end, variable, MAX_LOCAL)?)
    }

    /// The variables of one pair of braces take the place of the last pair's.
    fn place_outgoing(&mut self, local: &mut u64) -> Result<()> {
        let (mut end, mut starts) = (*local, Vec::new());
        for statement in &self.function.body {
            match statement {
                Statement::Open => starts.push(end),
                Statement::Close => end = starts.pop().unwrap_or(end),
                Statement::Param(variable) => {
                    let address = SPACE_BASE + place(&mut end, variable, MAX_LOCAL)?;
                    self.outgoing
                        .push(Symbol::new(variable, Space::Local, address));
                    *local = end.max(*local);
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// One kernel's parameters, shared memory and local memory.
#[derive(Default)]
pub struct Frame<'a> {
    /// Each after all that it calls, so the kernel is last.
    pub functions: Vec<FunctionFrame<'a>>,
    /// The module's shared variables that those name. The kernel pays for no other.
    pub symbols: Map<&'a str, Symbol>,
    pub params: Vec<Param>,
    /// With the padding before the dynamic part.
    pub static_shared: u32,
    pub local_size: usize,
}

impl<'a> Frame<'a> {
    pub fn new(
        entry: &'a Function<'a>,
        functions: &'a Map<&'a str, Function<'a>>,
        module: &ModuleData<'a>,
    ) -> Result<Self> {
        let mut kernel = Self::default();
        let (mut params, mut shared, mut local) = (0, 0, 0);
        let mut dynamic = Vec::new();
        for &function in &call_order(entry, functions) {
            let mut frame = FunctionFrame {
                function,
                symbols: Map::default(),
                params: Vec::new(),
                results: Vec::new(),
                outgoing: Vec::new(),
            };
            for param in &function.params {
                if std::ptr::eq(function, entry) {
                    let offset = place(&mut params, param, MAX_PARAMS)?;
                    frame.define(param, Space::Param, offset)?;
                    kernel.params.push(Param {
                        offset: offset as usize,
                        size: param.size as usize,
                    });
                } else {
                    let symbol = frame.define_local(param, &mut local)?;
                    frame.params.push(symbol);
                }
            }
            for result in &function.results {
                let symbol = frame.define_local(result, &mut local)?;
                frame.results.push(symbol);
            }
            for variable in &function.variables {
                match variable.space {
                    Space::Shared if variable.external => dynamic.push(variable),
                    Space::Shared => {
                        let offset = place(&mut shared, variable, MAX_STATIC_SHARED)?;
                        frame.define(variable, Space::Shared, offset)?;
                    }
                    Space::Local => _ = frame.define_local(variable, &mut local)?,
                    _ => return Err(misplaced(variable)),
                }
            }
            frame.place_outgoing(&mut local)?;
            kernel.functions.push(frame);
        }
        for &variable in &kernel.used_shared(module) {
            match variable.external {
                true => dynamic.push(variable),
                false => kernel.share(variable, place(&mut shared, variable, MAX_STATIC_SHARED)?),
            }
        }
        let align = dynamic
            .iter()
            .map(|variable| variable.align.max(16))
            .greatest();
        shared = shared.next_multiple_of(align.unwrap_or(1));
        for &variable in &dynamic {
            kernel.share(variable, shared);
        }
        kernel.static_shared = shared as u32;
        kernel.local_size = local as usize;
        Ok(kernel)
    }

    fn share(&mut self, variable: &Variable<'a>, offset: u64) {
        let symbol = Symbol::new(variable, Space::Shared, SPACE_BASE + offset);
        self.symbols.insert(variable.name, symbol);
    }

    /// In order of first use.
    fn used_shared(&self, module: &ModuleData<'a>) -> Vec<&'a Variable<'a>> {
        let (mut seen, mut used) = (Set::default(), Vec::new());
        for frame in &self.functions {
            let instructions = frame.function.instructions();
            for operand in instructions.flat_each(|instruction| &instruction.operands) {
                if let Operand::Name(name) | Operand::Sum(name, _) | Operand::Address(Some(name), _) =
                    operand
                    && let Some(&variable) = module.shared.get(name)
                    && !frame.symbols.contains_key(name)
                    && seen.insert(name)
                {
                    used.push(variable);
                }
            }
        }
        used
    }
}

/// The functions that a kernel reaches, callees first. The decoder refuses a call that closes a cycle.
fn call_order<'a>(
    entry: &'a Function<'a>,
    functions: &'a Map<&'a str, Function<'a>>,
) -> Vec<&'a Function<'a>> {
    let callees = |function: &'a Function<'a>| {
        let instructions = function.instructions();
        let calls = instructions.such_that(|instruction| instruction.opcode.starts_with("call"));
        calls
            .flat_each(|call| &call.operands)
            .map_some(|operand| match operand {
                Operand::Name(name) => functions.get(name),
                _ => None,
            })
    };
    let (mut order, mut seen) = (Vec::new(), Set::default());
    let mut path = vec![(entry, callees(entry))];
    while let Some((function, rest)) = path.last_mut() {
        match Iterator::find(rest, |callee| seen.insert(callee.name)) {
            Some(callee) => path.push((callee, callees(callee))),
            None => {
                order.push(*function);
                path.pop();
            }
        }
    }
    order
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
