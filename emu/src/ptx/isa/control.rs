//! Branches, exits and barriers.

use super::wave::collective;
use crate::ptx::code::{Action, Barrier, Effect, Note, Party, Reduction};
use crate::ptx::decode::{Decoded, Decoder};
use crate::ptx::registers::{LANES, Reg};
use crate::ptx::syntax::Operand;
use crate::ptx::types::{Literal, Type};

pub fn flow(d: &mut Decoder<'_>, mnemonic: &str) -> Decoded {
    Ok(match mnemonic {
        "bra" => {
            d.flag("uni");
            Action::Branch(d.label()?)
        }
        "nanosleep" => {
            let ty = d.ty_among(&["u32"])?;
            d.source(ty)?;
            Action::Access(Box::new(|_, _, _| Ok(Effect::Poll)))
        }
        "trap" => Action::Trap,
        "ret" => {
            d.flag("uni");
            d.names.link().map_or(Action::Exit, Action::Return)
        }
        _ => Action::Exit,
    })
}

/// What changes only speed.
pub fn hint(d: &mut Decoder<'_>, mnemonic: &str) -> Decoded {
    if mnemonic == "prefetch" {
        d.required(&["tensormap", "L1", "L2"])?;
        let space = d.space();
        d.address(space)?;
    } else {
        d.required(&["inc", "dec"])?;
        d.all(&["sync", "aligned", "u32"])?;
        d.immediate()?;
    }
    Ok(Action::compute(|_, _| {}))
}

pub fn barrier(d: &mut Decoder<'_>, always_aligned: bool) -> Decoded {
    if always_aligned && d.flag("warp") {
        d.note = Note::WarpBarrier;
        return collective(d, |_, _, _| {});
    }
    d.flag("cta");
    let aligned = always_aligned || d.flag("aligned");
    let reduction = match d.required(&["sync", "red", "arrive"])? {
        "arrive" => return arrive(d),
        "sync" => None,
        _ => Some(match d.required(&["popc", "and", "or"])? {
            "popc" => {
                let ty = d.ty_among(&["u32"])?;
                Reduction::Count(d.dest(ty)?)
            }
            name => {
                d.required(&["pred"])?;
                let dest = d.predicate_dest()?;
                if name == "and" {
                    Reduction::All(dest)
                } else {
                    Reduction::Any(dest)
                }
            }
        }),
    };
    let id = number(d)?;
    let (party, reduction) = match (reduction, d.peek(0)) {
        (Some(_), _) if d.peek(1).is_some() => {
            return Err("a reduction must be for the whole block".to_owned());
        }
        (Some(reduction), _) => (Party::Block, Some((d.predicate()?, reduction))),
        (None, Some(_)) => (Party::Threads(d.source(Type::U32)?), None),
        (None, None) => (Party::Block, None),
    };
    Ok(Action::Barrier(Box::new(Barrier {
        party,
        context: d.names.context(),
        orders_global: true,
        id,
        aligned,
        reduction,
    })))
}

fn number(d: &mut Decoder<'_>) -> Decoded<Reg> {
    match d.peek(0) {
        Some(Operand::Number(Literal::Integer(16..))) => {
            Err("a barrier is numbered 0 to 15".to_owned())
        }
        _ => d.source(Type::U32),
    }
}

fn arrive(d: &mut Decoder<'_>) -> Decoded {
    let (id, _) = (number(d)?, d.source(Type::U32)?);
    Ok(Action::each_lane(move |context, lane| {
        let key = (context.spaces.rank, context.registers.get(id, lane));
        let (arrived, signal) = context.engine.arrivals.entry(key).or_default();
        *arrived += 1;
        if let Some(shadow) = &mut context.shadow {
            shadow.signal(context.warp * LANES + lane, signal);
        }
        Ok(())
    }))
}
