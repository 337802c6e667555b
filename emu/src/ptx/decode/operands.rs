//! Takes an instruction's operands in order, and checks each against the type that it must have.

use super::{Decoded, Decoder};
use crate::ptx::code::Special;
use crate::ptx::registers::{LANES, Pred, Reg, Registers};
use crate::ptx::space::window;
use crate::ptx::syntax::Operand;
use crate::ptx::types::{Literal, Space, Type};

/// Which register widths suit a type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    Exact,
    /// As loads, stores and conversions allow.
    OrWider,
}

#[derive(Clone, Copy)]
pub struct Address {
    pub space: Space,
    pub base: Option<Reg>,
    pub offset: u64,
}

impl Address {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of(&self, registers: &Registers, lane: usize) -> u64 {
        match self.base {
            Some(base) if base.wide => registers.get(base, lane).wrapping_add(self.offset),
            Some(base) => registers.row(base)[lane].wrapping_add(self.offset as u32) as u64,
            None => self.offset,
        }
    }
}

impl<'a> Decoder<'a> {
    pub fn peek(&self, index: usize) -> Option<&'a Operand<'a>> {
        self.operands.get(index)
    }

    pub fn operand(&mut self) -> Decoded<&'a Operand<'a>> {
        self.operands
            .split_off_first()
            .ok_or_else(|| "too few operands".to_owned())
    }

    /// Takes a vector of `count` operands, whose braces are optional if there is one.
    pub fn vector(&mut self, count: usize) -> Decoded<&'a [Operand<'a>]> {
        match self.operand()? {
            Operand::Vector(elements) if elements.len() == count => Ok(elements),
            operand if count == 1 => Ok(std::slice::from_ref(operand)),
            _ => Err(format!("expected a vector of {count}")),
        }
    }

    pub fn immediate(&mut self) -> Decoded<u64> {
        match self.operand()? {
            &Operand::Number(Literal::Integer(value)) => Ok(value),
            _ => Err("expected an integer constant".to_owned()),
        }
    }

    pub fn label(&mut self) -> Decoded<usize> {
        match self.operand()? {
            Operand::Name(name) => self.names.label(name),
            _ => Err("expected a label".to_owned()),
        }
    }

    pub fn dest(&mut self, ty: Type) -> Decoded<Reg> {
        let operand = self.operand()?;
        self.dest_of(operand, ty, Fit::Exact)
    }

    pub fn source(&mut self, ty: Type) -> Decoded<Reg> {
        let operand = self.operand()?;
        self.source_of(operand, ty, Fit::Exact)
    }

    pub fn dest_of(&mut self, operand: &Operand<'a>, ty: Type, fit: Fit) -> Decoded<Reg> {
        match *operand {
            Operand::Name("_") => Ok(self.names.scratch(ty.bits == 64)),
            Operand::Name(name) => {
                let reg = self
                    .data_register(name, ty, fit)?
                    .ok_or_else(|| undeclared(name))?;
                self.names.note_write(reg);
                Ok(reg)
            }
            _ => Err("the destination must be a register".to_owned()),
        }
    }

    pub fn source_of(&mut self, operand: &Operand<'a>, ty: Type, fit: Fit) -> Decoded<Reg> {
        let bits = match *operand {
            Operand::Number(literal) => {
                literal.bits(ty).ok_or("a constant is of the wrong type")?
            }
            Operand::Name("WARP_SZ") => LANES as u64,
            Operand::Name(name) => {
                if let Some(reg) = self.data_register(name, ty, fit)? {
                    self.names.note_read(reg);
                    return Ok(reg);
                }
                if let Some(special) = Special::parse(name).filter(|_| ty.bits <= 32) {
                    return Ok(self.names.special(special));
                }
                self.symbol_address(name, ty)?
            }
            Operand::Sum(name, offset) => self.symbol_address(name, ty)?.wrapping_add(offset),
            _ => return Err("expected a register or a constant".to_owned()),
        };
        Ok(self.names.constant(bits, ty.bits == 64))
    }

    fn symbol_address(&self, name: &str, ty: Type) -> Decoded<u64> {
        let symbol = self.names.symbol(name).ok_or_else(|| undeclared(name))?;
        if ty.bits < 32 || symbol.address > ty.mask() {
            return Err(format!(
                "the address of `{name}` does not fit in {} bits",
                ty.bits
            ));
        }
        Ok(symbol.address)
    }

    fn data_register(&mut self, name: &'a str, ty: Type, fit: Fit) -> Decoded<Option<Reg>> {
        let Some((row, declared)) = self.names.register(name) else {
            return Ok(None);
        };
        let fits = declared.bits == ty.bits || fit == Fit::OrWider && declared.bits > ty.bits;
        if !fits || declared == Type::PRED {
            return Err(format!(
                "`{name}` has {} bits, but needs {}",
                declared.bits, ty.bits
            ));
        }
        Ok(Some(Reg {
            row,
            wide: declared.bits == 64,
        }))
    }

    pub fn predicate(&mut self) -> Decoded<Pred> {
        let operand = self.operand()?;
        self.predicate_of(operand)
    }

    pub(super) fn predicate_of(&mut self, operand: &Operand<'a>) -> Decoded<Pred> {
        match *operand {
            Operand::Name(name) => self.named_predicate(name),
            Operand::Not(name) => Ok(self.named_predicate(name)?.negated()),
            Operand::Number(Literal::Integer(0)) => Ok(Pred::TRUE.negated()),
            Operand::Number(Literal::Integer(_)) => Ok(Pred::TRUE),
            _ => Err("expected a predicate".to_owned()),
        }
    }

    pub fn predicate_dest(&mut self) -> Decoded<Pred> {
        match *self.operand()? {
            Operand::Name(name) => self.named_predicate(name),
            _ => Err("the destination must be a predicate".to_owned()),
        }
    }

    /// Takes `first` or `first|predicate`.
    pub fn pair(&mut self) -> Decoded<(&'a str, Pred)> {
        match *self.operand()? {
            Operand::Name(first) => Ok((first, Pred::SINK)),
            Operand::Pair(first, second) => Ok((first, self.named_predicate(second)?)),
            _ => Err("the destination must be a register".to_owned()),
        }
    }

    pub fn named_predicate(&mut self, name: &'a str) -> Decoded<Pred> {
        match self.names.register(name) {
            Some((index, Type::PRED)) => Ok(Pred { index, flip: 0 }),
            Some(_) => Err(format!("`{name}` is not a predicate")),
            None if name == "_" => Ok(Pred::SINK),
            None => Err(undeclared(name)),
        }
    }

    pub fn address(&mut self, space: Space) -> Decoded<Address> {
        let &Operand::Address(name, offset) = self.operand()? else {
            return Err("expected an address".to_owned());
        };
        let Some(name) = name else {
            return Ok(Address {
                space,
                base: None,
                offset,
            });
        };
        if let Some((row, ty)) = self.names.register(name) {
            let narrowest = if window(space) == 0 { 64 } else { 32 };
            if ty.bits < narrowest {
                return Err(format!(
                    "`{name}` is too narrow for an address in this state space"
                ));
            }
            if i32::try_from(offset as i64).is_err() {
                return Err("an address's offset must fit in 32 signed bits".to_owned());
            }
            let base = Reg {
                row,
                wide: ty.bits == 64,
            };
            self.names.note_read(base);
            let in_function = space == Space::Param && self.names.link().is_some();
            let space = if in_function { Space::Local } else { space };
            return Ok(Address {
                space,
                base: Some(base),
                offset,
            });
        }
        let symbol = self.names.symbol(name).ok_or_else(|| undeclared(name))?;
        if space != symbol.declared
            && space != Space::Generic
            && (space, symbol.space) != (Space::Cluster, Space::Shared)
        {
            return Err(format!("`{name}` is in another state space"));
        }
        let offset = symbol.address.wrapping_add(offset);
        Ok(Address {
            space: symbol.space,
            base: None,
            offset,
        })
    }
}

fn undeclared(name: &str) -> String {
    format!("`{name}` is not declared")
}
