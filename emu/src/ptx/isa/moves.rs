//! Copies, packing, and conversion of addresses between state spaces.

use crate::ptx::code::Action;
use crate::ptx::decode::{Decoded, Decoder, Fit, unsupported_type};
use crate::ptx::registers::every_lane;
use crate::ptx::registers::{Lane, active_lanes};
use crate::ptx::space::{space_of, window};
use crate::ptx::syntax::Operand;
use crate::ptx::types::{Class, Space, Type};
use isowave_lean::*;

pub fn mov(d: &mut Decoder<'_>) -> Decoded {
    let ty = d.ty()?;
    match (d.peek(0), d.peek(1)) {
        _ if ty == Type::PRED => {
            let (dest, source) = (d.predicate_dest()?, d.predicate()?);
            Ok(Action::compute(move |registers, mask| {
                registers.set_predicate(dest, mask, registers.predicate(source));
            }))
        }
        _ if ty.bits == 8 => Err(unsupported_type()),
        (Some(Operand::Vector(parts)), _) => unpack(d, ty, parts.len()),
        (_, Some(Operand::Vector(parts))) => pack(d, ty, parts.len()),
        _ => {
            let (dest, [source]) = d.operands(ty, [ty])?;
            Ok(Action::copy(dest, source))
        }
    }
}

fn part_type(whole: Type, parts: usize) -> Decoded<Type> {
    match (whole.class, whole.bits, parts) {
        (Class::Bits, _, 2) | (Class::Bits, 32 | 64, 4) => {
            Ok(whole.with_bits(whole.bits / parts as u32))
        }
        _ => Err(format!("this type cannot be made of {parts} parts")),
    }
}

fn pack(d: &mut Decoder<'_>, ty: Type, count: usize) -> Decoded {
    let (part, dest) = (part_type(ty, count)?, d.dest(ty)?);
    let parts = d.vector(count)?.iter();
    let parts = parts.map(|operand| Decoded::Ok((d.source_of(operand, part, Fit::Exact)?, part)));
    let join = move |parts: [u64; 4]| {
        parts
            .iter()
            .rev()
            .fold(0, |all, bits| all << part.bits | bits)
    };
    Ok(Action::general(
        dest,
        parts.try_collect_vec()?,
        Box::new(join),
    ))
}

fn unpack(d: &mut Decoder<'_>, ty: Type, count: usize) -> Decoded {
    let part = part_type(ty, count)?;
    let dests = d
        .vector(count)?
        .iter()
        .try_map_vec(|operand| d.dest_of(operand, part, Fit::Exact))?;
    let source = d.source(ty)?;
    Ok(Action::compute(move |registers, mask| {
        for (index, &dest) in dests.iter().enumerate() {
            let start = index * part.bits as usize;
            let word = source.word(start / 32);
            let mut row = *registers.row(word);
            every_lane!(lane => row[lane] >>= start % 32);
            registers.write(dest, mask, &row);
        }
    }))
}

fn specific_space(d: &mut Decoder<'_>) -> Decoded<Space> {
    d.modifier(Space::parse)
        .ok_or_else(|| "expected a state space".to_owned())
}

pub fn convert_address(d: &mut Decoder<'_>) -> Decoded {
    let (to_specific, window) = (d.flag("to"), window(specific_space(d)?));
    let ty = d.ty_among(&["u64"])?;
    let (dest, [source]) = d.operands(ty, [ty])?;
    let change = if to_specific {
        window.wrapping_neg()
    } else {
        window
    };
    Ok(match change {
        0 => Action::copy(dest, source),
        _ => Action::unary(dest, source, move |address: u64| {
            address.wrapping_add(change)
        }),
    })
}

pub fn is_space(d: &mut Decoder<'_>) -> Decoded {
    let space = specific_space(d)?;
    let (dest, address) = (d.predicate_dest()?, d.source(u64::TYPE)?);
    Ok(Action::compute(move |registers, mask| {
        let mut inside = 0;
        active_lanes!(lane in mask => {
            inside |= u32::from(space_of(registers.get(address, lane)) == space) << lane;
        });
        registers.set_predicate(dest, mask, inside);
    }))
}
