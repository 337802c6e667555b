//! Direct calls.
//!
//! Nothing is recursive, so each function has registers and local memory of its own, and there is no
//! stack. Its parameters lie in that local memory, and a call copies them in and out.

use crate::ptx::code::{Action, Call, Copied};
use crate::ptx::decode::{Decoded, Decoder};
use crate::ptx::layout::Symbol;
use crate::ptx::syntax::Operand;
use crate::ptx::types::Space;
use isowave_lean::*;

pub fn decode(d: &mut Decoder<'_>) -> Decoded {
    d.flag("uni");
    let results = list(d)?;
    let Operand::Name(name) = d.operand()? else {
        return Err("expected the name of a function".to_owned());
    };
    let arguments = list(d)?;
    let (callee, frame) = d.names.callee(name)?;
    Ok(Action::Call(Box::new(Call {
        callee,
        context: d.names.context(),
        arguments: pair_up(&arguments, &frame.params)?,
        results: pair_up(&frame.results, &results)?,
    })))
}

/// The variables in parentheses, if those come next.
fn list(d: &mut Decoder<'_>) -> Decoded<Vec<Symbol>> {
    let Some(Operand::List(names)) = d.peek(0) else {
        return Ok(Vec::new());
    };
    d.operand()?;
    let variable = |name: &&str| {
        d.names
            .symbol(name)
            .filter(|symbol| (symbol.declared, symbol.space) == (Space::Param, Space::Local))
            .ok_or_else(|| format!("`{name}` is not a `.param` variable"))
    };
    names.iter().try_map_vec(variable)
}

fn pair_up(from: &[Symbol], to: &[Symbol]) -> Decoded<Vec<Copied>> {
    if from.len() != to.len() || from.iter().beside(to).any(|(a, b)| a.size != b.size) {
        return Err("the call does not match the function's parameters".to_owned());
    }
    let copied = |(from, to): (&Symbol, &Symbol)| Copied {
        from: from.offset(),
        to: to.offset(),
        size: from.size as usize,
    };
    Ok(from.iter().beside(to).map_vec(copied))
}
