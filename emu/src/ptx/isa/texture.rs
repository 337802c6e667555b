//! Reads through texture objects and writes through surface objects.

use crate::image::{Image, Sampler};
use crate::ptx::code::{Action, Effect, Fault};
use crate::ptx::decode::{Decoded, Decoder, Fit};
use crate::ptx::registers::{Lane, Reg, Registers, active_lanes};
use crate::ptx::syntax::Operand;
use crate::ptx::types::Type;
use crate::{Error, ErrorKind, Result, View};
use isowave_lean::*;

/// `[handle, {coordinates}]`.
struct Place {
    handle: Reg,
    coordinates: Vec<Reg>,
}

impl Place {
    fn decode(d: &mut Decoder<'_>, ty: Type) -> Decoded<Self> {
        let dimensions = d.lookup(&[("1d", 1), ("2d", 2), ("3d", 3)]);
        let dimensions: usize = dimensions.ok_or("expected one of .1d .2d .3d")?;
        let Operand::Texel(handle, coordinates) = d.operand()? else {
            return Err("expected a handle and coordinates".to_owned());
        };
        if coordinates.len() != dimensions.next_power_of_two() {
            return Err(format!(
                "expected {} coordinates",
                dimensions.next_power_of_two()
            ));
        }
        let handle = d.source_of(&Operand::Name(handle), u64::TYPE, Fit::Exact)?;
        let coordinates = coordinates[..dimensions]
            .iter()
            .map(|operand| d.source_of(operand, ty, Fit::Exact));
        Ok(Self {
            handle,
            coordinates: coordinates.try_collect_vec()?,
        })
    }

    /// A lane's image, its sampler if it is a texture, and the bits of its coordinates.
    fn of<'a>(
        &self,
        registers: &Registers,
        view: &'a View,
        lane: usize,
    ) -> Result<(&'a Image, Option<&'a Sampler>, [u32; 3])> {
        let (image, sampler) = view.image(registers.get(self.handle, lane))?;
        if image.dimensions as usize != self.coordinates.len() {
            return Err(misused(&format!(
                "the image has {} dimensions",
                image.dimensions
            )));
        }
        let at = |axis| {
            self.coordinates
                .get(axis)
                .map_or(0, |&reg| registers.row(reg)[lane])
        };
        Ok((image, sampler.as_ref(), [0, 1, 2].map_each(at)))
    }
}

fn misused(message: &str) -> Error {
    Error::new(ErrorKind::InvalidImage, message)
}

pub fn sample(d: &mut Decoder<'_>) -> Decoded {
    let has_level = d.choice(&["level", "base"]) == Some("level");
    for &modifier in &["v4", "f32", "f32"] {
        d.required(&[modifier])?;
    }
    let channels = d
        .vector(4)?
        .iter()
        .try_map_vec(|operand| d.dest_of(operand, Type::F32, Fit::Exact))?;
    let place = Place::decode(d, Type::F32)?;
    let level = if has_level {
        d.source(Type::F32)?
    } else {
        d.names.constant(0, false)
    };
    let sample = move |registers: &Registers, view: &View, lane: usize| {
        let (image, sampler, at) = place.of(registers, view, lane)?;
        let sampler = sampler.ok_or_else(|| misused("a surface cannot be sampled"))?;
        let lod = f32::from_bits(registers.row(level)[lane]);
        image.sample(view, sampler, at.map_each(f32::from_bits), lod)
    };
    Ok(Action::Access(Box::new(move |registers, spaces, mask| {
        active_lanes!(lane in mask => {
            let texel = sample(registers, spaces.global, lane).map_err(|error| Fault { lane, error })?;
            for (&reg, value) in channels.iter().beside(texel.each()) {
                registers.set(reg, lane, value.raw());
            }
        });
        Ok(Effect::Progress)
    })))
}

pub fn store(d: &mut Decoder<'_>) -> Decoded {
    for &modifier in &["p", "v4", "b32", "trap"] {
        d.required(&[modifier])?;
    }
    let place = Place::decode(d, Type::S32)?;
    let channels = d
        .vector(4)?
        .iter()
        .try_map_vec(|operand| d.source_of(operand, Type::B32, Fit::Exact))?;
    let store = move |registers: &Registers, view: &View, lane: usize| {
        let (image, None, at) = place.of(registers, view, lane)? else {
            return Err(misused("a texture cannot be written"));
        };
        let channel = |index: usize| f32::from_bits(registers.row(channels[index])[lane]);
        image.store(view, at, [0, 1, 2, 3].map_each(channel))
    };
    Ok(Action::Access(Box::new(move |registers, spaces, mask| {
        active_lanes!(lane in mask => {
            store(registers, spaces.global, lane).map_err(|error| Fault { lane, error })?;
        });
        Ok(Effect::Progress)
    })))
}
