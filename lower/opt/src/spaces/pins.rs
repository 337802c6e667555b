//! Checks the arguments of parameters whose address space is pinned.

use isowave_ir::lean::*;
use isowave_ir::{Error, Imm, Module, Op, Pin, Stmt};

use super::flow;
use super::origin::PINS;

/// Needs calls inlined and locals promoted. Removes the demands, and says whether there were any.
pub fn check_pins(module: &mut Module) -> Result<bool, Error> {
    if !module.contains(|op| op == Op::NeedSpace) {
        return Ok(false);
    }
    let (versions, entry) = flow::analyse(module);
    let (func, mut result) = (module.entry_mut(), Ok(true));
    func.walk_insts(func.body, |inst| {
        if let (Ok(_), Imm::Pin(pin)) = (&result, inst.imm)
            && let Some(origin) = versions[entry].origins[inst.args[0]]
            && let Some(&other) = PINS.iter().find(|&&is| is != pin && origin.may_be(is))
        {
            result = Err(Error::new(
                inst.loc,
                mismatch(pin, other, origin.may_be(pin)),
            ));
        }
    });
    for region in func.regions.values_mut() {
        region
            .stmts
            .keep(|stmt| !matches!(*stmt, Stmt::Inst(id) if func.insts[id].op == Op::NeedSpace));
    }
    result
}

fn mismatch(wanted: Pin, found: Pin, sometimes: bool) -> String {
    let describe = |pin| match pin {
        Pin::Global => "a `#[global]` buffer",
        Pin::Constant => "constant memory",
        Pin::Buffer => "a `#[buffer]` parameter of the kernel",
        Pin::Shared => "shared memory",
        Pin::Private => "a local variable",
    };
    let help = match wanted {
        Pin::Buffer => "put `#[buffer]` on the kernel's parameter, or index the slice as usual",
        _ => "without its attribute, the parameter takes a reference to any address space",
    };
    format!(
        "this argument is for a `#[{wanted}]` parameter, so it must refer to {}, but it {} to {}\nhelp: {help}",
        describe(wanted),
        if sometimes { "may refer" } else { "refers" },
        describe(found),
    )
}
