//! Atomics, fences and the qualifiers of the memory model.
//!
//! Every scope is treated as the widest, and every ordering as sequentially consistent.

use super::access::Place;
use super::float::Mode;
use crate::ptx::code::{Action, Effect, Fault};
use crate::ptx::decode::{Decoded, Decoder, unsupported_type};
use crate::ptx::types::{Class, Space, Type};
use crate::rounding::{Format, Rounding};
use crate::{Error, ErrorKind};
use std::sync::atomic::{self, Ordering::SeqCst};

const SCOPES: [&str; 4] = ["cta", "cluster", "gpu", "sys"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Semantics {
    Weak,
    Relaxed,
    /// Acquire or release.
    Ordered,
}

impl Semantics {
    pub fn of_transfer(d: &mut Decoder<'_>, write: bool) -> Decoded<Self> {
        let ordered = if write { "release" } else { "acquire" };
        Ok(match d.choice(&["weak", "volatile", "relaxed", ordered]) {
            None | Some("weak") => Self::Weak,
            Some("volatile") => Self::Relaxed,
            Some(name) => {
                d.required(&SCOPES)?;
                if name == ordered {
                    Self::Ordered
                } else {
                    Self::Relaxed
                }
            }
        })
    }

    #[inline]
    pub fn fence(self) {
        if self == Self::Ordered {
            atomic::fence(SeqCst);
        }
    }
}

pub fn fence(d: &mut Decoder<'_>, mnemonic: &str) -> Decoded {
    if mnemonic == "membar" {
        d.required(&["cta", "gl", "sys"])?;
    } else {
        d.choice(&["sc", "acq_rel", "acquire", "release"]);
        d.required(&SCOPES)?;
    }
    Ok(Action::compute(|_, _| atomic::fence(SeqCst)))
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
    d.choice(&ORDERINGS[..if returns { 4 } else { 2 }]);
    d.choice(&SCOPES);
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
