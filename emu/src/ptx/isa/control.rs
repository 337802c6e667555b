//! Branches, exits and barriers.

use super::wave::collective;
use crate::ptx::code::{Action, Barrier, Effect, Note, Reduction};
use crate::ptx::decode::{Decoded, Decoder};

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

pub fn barrier(d: &mut Decoder<'_>, always_aligned: bool) -> Decoded {
    if always_aligned && d.flag("warp") {
        d.note = Note::WarpBarrier;
        return collective(d, |_, _, _| {});
    }
    d.flag("cta");
    let aligned = always_aligned || d.flag("aligned");
    let reduction = match d.required(&["sync", "red"])? {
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
    let id = d.immediate()?;
    if id > 15 || d.peek(usize::from(reduction.is_some())).is_some() {
        return Err("a barrier must be numbered 0 to 15, and be for the whole block".to_owned());
    }
    let reduction = match reduction {
        Some(reduction) => Some((d.predicate()?, reduction)),
        None => None,
    };
    Ok(Action::Barrier(Box::new(Barrier {
        context: d.names.context(),
        orders_global: true,
        id,
        aligned,
        reduction,
    })))
}
