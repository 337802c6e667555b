//! Operations across the lanes of a warp. Each runs once all the lanes that it names are there.

use crate::ptx::code::Action;
use crate::ptx::decode::{Decoded, Decoder, Fit};
use crate::ptx::registers::{JUNK, LANES, Mask, Reg, Registers, active_lanes};
use crate::ptx::syntax::Operand;
use crate::ptx::types::Type;
use isowave_lean::*;

/// Takes the member mask, which is the last operand, and passes it to `run`.
pub fn collective(
    d: &mut Decoder<'_>,
    run: impl Fn(&mut Registers, Mask, Reg) + Send + Sync + 'static,
) -> Decoded {
    d.required(&["sync"])?;
    let members = d.source(Type::B32)?;
    let run = Box::new(move |registers: &mut Registers, mask| run(registers, mask, members));
    Ok(Action::Collective { members, run })
}

pub fn shuffle(d: &mut Decoder<'_>) -> Decoded {
    #[derive(Clone, Copy)]
    enum Pattern {
        Up,
        Down,
        Butterfly,
        Index,
    }
    use Pattern::*;
    let pattern = d.lookup(&[
        ("up", Up),
        ("down", Down),
        ("bfly", Butterfly),
        ("idx", Index),
    ]);
    let pattern = pattern.ok_or("expected one of .up .down .bfly .idx")?;
    let ty = d.ty_among(&["b32"])?;
    let (dest, in_range) = d.pair()?;
    let dest = d.dest_of(&Operand::Name(dest), ty, Fit::Exact)?;
    let (a, b, c) = (d.source(ty)?, d.source(ty)?, d.source(ty)?);
    collective(d, move |registers, mask, members| {
        let (mut row, mut valid) = ([0; LANES], 0);
        let [a, b, c, members] = [a, b, c, members].map_each(|reg| registers.row(reg));
        active_lanes!(lane in mask => {
            let (own, by) = (lane as i32, b[lane] as i32 & 31);
            let (clamp, segment) = (c[lane] as i32 & 31, c[lane] as i32 >> 8 & 31);
            let bound = own & segment | clamp & !segment;
            let from = match pattern {
                Up => own - by,
                Down => own + by,
                Butterfly => own ^ by,
                Index => own & segment | by & !segment,
            };
            let inside = if let Up = pattern { from >= bound } else { from <= bound };
            let from = if inside { from as usize } else { lane };
            valid |= (inside as u32) << lane;
            // What a lane that takes no part supplies is undefined.
            row[lane] = if (mask & members[lane]) >> from & 1 == 1 { a[from] } else { JUNK };
        });
        registers.write(dest, mask, &row);
        registers.set_predicate(in_range, mask, valid);
    })
}

pub fn vote(d: &mut Decoder<'_>) -> Decoded {
    let decide: fn(Mask, Mask) -> bool = match d.required(&["all", "any", "uni", "ballot"])? {
        "all" => |ayes, group| ayes == group,
        "any" => |ayes, _| ayes != 0,
        "uni" => |ayes, group| ayes == 0 || ayes == group,
        _ => {
            let ty = d.ty_among(&["b32"])?;
            let (dest, vote) = (d.dest(ty)?, d.predicate()?);
            return collective(d, move |registers, mask, members| {
                let ayes = registers.predicate(vote) & mask;
                registers.write(
                    dest,
                    mask,
                    &registers.row(members).map(|group| group & ayes),
                );
            });
        }
    };
    d.required(&["pred"])?;
    let (dest, vote) = (d.predicate_dest()?, d.predicate()?);
    collective(d, move |registers, mask, members| {
        let (ayes, mut result) = (registers.predicate(vote), 0);
        active_lanes!(lane in mask => {
            let group = registers.row(members)[lane] & mask;
            result |= u32::from(decide(ayes & group, group)) << lane;
        });
        registers.set_predicate(dest, mask, result);
    })
}

pub fn reduce(d: &mut Decoder<'_>) -> Decoded {
    let name = d.required(&["add", "min", "max", "and", "or", "xor"])?;
    let arithmetic = matches!(name, "add" | "min" | "max");
    let ty = d.ty_among(if arithmetic {
        &["u32", "s32"]
    } else {
        &["b32"]
    })?;
    let combine: fn(u32, u32) -> u32 = match (name, ty.is_signed()) {
        ("add", _) => u32::wrapping_add,
        ("min", false) => u32::min,
        ("max", false) => u32::max,
        ("min", true) => |a, b| (a as i32).min(b as i32) as u32,
        ("max", true) => |a, b| (a as i32).max(b as i32) as u32,
        _ => super::bits::combiner(name),
    };
    let (dest, [a]) = d.operands(ty, [ty])?;
    collective(d, move |registers, mask, members| {
        let (values, mut rest) = (*registers.row(a), mask);
        while rest != 0 {
            let first = rest.trailing_zeros() as usize;
            let group = registers.row(members)[first] & rest;
            let mut total = values[first];
            active_lanes!(lane in group & !(1 << first) => total = combine(total, values[lane]));
            registers.fill(dest, group, total.into());
            rest &= !group;
        }
    })
}

pub fn match_any(d: &mut Decoder<'_>) -> Decoded {
    d.required(&["any"])?;
    let ty = d.ty_among(&["b32", "b64"])?;
    let (dest, [a]) = d.operands(Type::B32, [ty])?;
    collective(d, move |registers, mask, members| {
        let mut row = [0; LANES];
        active_lanes!(lane in mask => {
            active_lanes!(other in registers.row(members)[lane] & mask => {
                row[lane] |= u32::from(registers.get(a, other) == registers.get(a, lane)) << other;
            });
        });
        registers.write(dest, mask, &row);
    })
}

pub fn active_mask(d: &mut Decoder<'_>) -> Decoded {
    let ty = d.ty_among(&["b32"])?;
    let dest = d.dest(ty)?;
    Ok(Action::compute(move |registers, mask| {
        registers.fill(dest, mask, mask.into())
    }))
}

pub fn elect(d: &mut Decoder<'_>) -> Decoded {
    let (dest, chosen) = d.pair()?;
    let dest = d.dest_of(&Operand::Name(dest), Type::B32, Fit::Exact)?;
    collective(d, move |registers, mask, _| {
        let leader = mask.trailing_zeros();
        registers.fill(dest, mask, leader.into());
        registers.set_predicate(chosen, mask, 1 << leader);
    })
}
