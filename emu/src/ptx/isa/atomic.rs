//! Atomics, fences and the qualifiers of the memory model.
//!
//! Every scope runs as the widest, and every ordering as sequentially consistent. Only the search for
//! races tells them apart.

use super::access::Place;
use super::float::Mode;
use crate::check::{Ordering, Scope};
use crate::ptx::code::{Action, Effect, Fault, Note};
use crate::ptx::decode::{Decoded, Decoder, unsupported_type};
use crate::ptx::types::{Class, Space, Type};
use crate::rounding::{Format, Rounding};
use crate::{Error, ErrorKind};
use isowave_lean::*;
use std::sync::atomic::{self, Ordering::SeqCst};

const SCOPES: [(&str, Scope); 5] = [
    ("cta", Scope::Block),
    ("cluster", Scope::Device),
    ("gpu", Scope::Device),
    ("gl", Scope::Device),
    ("sys", Scope::Device),
];

fn ordering(name: Option<&str>, scope: Scope) -> Ordering {
    Ordering {
        acquires: matches!(name, Some("acquire" | "acq_rel" | "sc")),
        releases: matches!(name, Some("release" | "acq_rel" | "sc")),
        scope,
    }
}

/// `.gl` is for `membar` alone, which in turn has no clusters.
fn scope(d: &mut Decoder<'_>, without: &str) -> Option<Scope> {
    d.modifier(|name| {
        Some(
            SCOPES
                .iter()
                .find(|row| row.0 == name && name != without)?
                .1,
        )
    })
}

const NO_SCOPE: &str = "expected one of .cta .gpu .sys";

/// How a load or store is ordered, unless it is weak.
pub fn transfer_ordering(d: &mut Decoder<'_>, write: bool) -> Decoded<Option<Ordering>> {
    let ordered = if write { "release" } else { "acquire" };
    Ok(match d.choice(&["weak", "volatile", "relaxed", ordered]) {
        None | Some("weak") => None,
        Some("volatile") => Some(ordering(None, Scope::Device)),
        name => Some(ordering(name, scope(d, "gl").ok_or(NO_SCOPE)?)),
    })
}

pub fn fence(d: &mut Decoder<'_>, mnemonic: &str) -> Decoded {
    if d.choice(&["proxy", "mbarrier_init"]).is_some() {
        return proxy_fence(d);
    }
    let (name, scope) = match mnemonic {
        "membar" => (None, scope(d, "cluster")),
        _ => (
            d.choice(&["sc", "acq_rel", "acquire", "release"]),
            scope(d, "gl"),
        ),
    };
    d.note = Note::Fence(ordering(name.or(Some("acq_rel")), scope.ok_or(NO_SCOPE)?));
    Ok(Action::Access(Box::new(|_, _, _| {
        atomic::fence(SeqCst);
        Ok(Effect::Progress)
    })))
}

/// There is one proxy here, so these order nothing.
fn proxy_fence(d: &mut Decoder<'_>) -> Decoded {
    d.choice(&["async", "tensormap::generic"]);
    d.choice(&["acquire", "release"]);
    scope(d, "gl");
    d.space();
    if d.peek(0).is_some() {
        d.address(Space::Generic)?;
        d.immediate()?;
    }
    Ok(Action::compute(|_, _| {}))
}

/// The new value, from the type, the space, and the old value and two operands.
type Update = fn(Type, Space, [u64; 3]) -> u64;

fn update(name: &str, ty: Type) -> Option<Update> {
    let (word, bits) = (ty.bits >= 32, ty.class == Class::Bits);
    Some(match name {
        "add" if ty.format().is_some() => float_add,
        "cas" if bits && ty.bits >= 16 => |_, _, [old, b, c]| if old == b { c } else { old },
        _ if !word => return None,
        "and" if bits => |_, _, [old, b, _]| old & b,
        "or" if bits => |_, _, [old, b, _]| old | b,
        "xor" if bits => |_, _, [old, b, _]| old ^ b,
        "exch" if bits => |_, _, [_, b, _]| b,
        _ if !ty.is_integer() => return None,
        "add" => |_, _, [old, b, _]| old.wrapping_add(b),
        "min" => |ty, _, [old, b, _]| ty.number(old).min(ty.number(b)) as u64,
        "max" => |ty, _, [old, b, _]| ty.number(old).max(ty.number(b)) as u64,
        "inc" if ty == Type::U32 => |_, _, [old, b, _]| if old >= b { 0 } else { old + 1 },
        "dec" if ty == Type::U32 => {
            |_, _, [old, b, _]| if old == 0 || old > b { b } else { old - 1 }
        }
        _ => return None,
    })
}

/// Flushes `f32` subnormals in global memory, but not in shared memory.
fn float_add(ty: Type, space: Space, [old, b, _]: [u64; 3]) -> u64 {
    let mode = Mode {
        format: ty.format().unwrap_or(Format::SINGLE),
        rounding: Rounding::Nearest,
        flush: ty == Type::F32 && space == Space::Global,
        saturate: false,
    };
    let add = |a, b| mode.write(mode.sum(mode.read(a), mode.read(b)));
    if ty.is_pair() {
        add(old & 0xffff, b & 0xffff) | add(old >> 16, b >> 16) << 16
    } else {
        add(old, b)
    }
}

pub fn decode(d: &mut Decoder<'_>, returns: bool) -> Decoded {
    const OPERATIONS: [&str; 10] = [
        "and", "or", "xor", "add", "inc", "dec", "min", "max", "exch", "cas",
    ];
    const ORDERINGS: [&str; 4] = ["relaxed", "release", "acquire", "acq_rel"];
    let order = d.choice(&ORDERINGS[..if returns { 4 } else { 2 }]);
    let ordering = ordering(order, scope(d, "gl").unwrap_or(Scope::Device));
    let name = d.required(&OPERATIONS[..if returns { 10 } else { 8 }])?;
    let (space, ty) = (d.space(), d.ty()?);
    let update = update(name, ty).ok_or_else(unsupported_type)?;
    if matches!(ty.format(), Some(Format::HALF | Format::BRAIN)) {
        d.required(&["noftz"])?;
    }
    let dest = if returns { Some(d.dest(ty)?) } else { None };
    let place = Place {
        address: d.address(space)?,
        size: ty.bytes(),
        write: true,
    };
    d.note = place.note(true, Some(ordering));
    let b = d.source(ty)?;
    let c = if name == "cas" { d.source(ty)? } else { b };
    Ok(Action::Access(Box::new(move |registers, spaces, mask| {
        let (mut changed, mut private) = (false, None);
        place.visit(
            registers,
            spaces,
            mask,
            |registers, lane, region, offset| {
                if region.space == Space::Local {
                    private.get_or_insert(lane);
                }
                let (b, c) = (
                    ty.extend(registers.get(b, lane)),
                    ty.extend(registers.get(c, lane)),
                );
                let mut apply = |old| {
                    let new = update(ty, region.space, [ty.extend(old), b, c]) & ty.mask();
                    changed |= new != old;
                    new
                };
                let old = if ty.bits == 64 {
                    region.buffer.update_u64(offset, apply)
                } else {
                    let shift = offset % 4 * 8;
                    let field = |word: u32| u64::from(word >> shift) & ty.mask();
                    field(region.buffer.update_u32(offset & !3, |word| {
                        word ^ ((field(word) ^ apply(field(word))) as u32) << shift
                    }))
                };
                if let Some(dest) = dest {
                    registers.set(dest, lane, old);
                }
            },
        )?;
        if let Some(lane) = private {
            let error = Error::new(ErrorKind::WildAddress, "an atomic is in local memory");
            return Err(Fault { lane, error });
        }
        Ok(if changed || !returns {
            Effect::Progress
        } else {
            Effect::Poll
        })
    })))
}
