//! Samples images and stores to them. The descriptors are scalar, so all lanes use the same ones.

use super::Group;
use crate::amdgpu::instruction::{ImageAccess, Instruction};
use crate::amdgpu::resource::{self, ImageView};
use crate::amdgpu::waits::Pending;
use crate::amdgpu::wave::Wave;
use crate::amdgpu::{bit, lanes_of};
use crate::{Error, ErrorKind, Result};
use isowave_lean::*;

#[inline(never)]
pub fn access<'a>(
    access: &ImageAccess,
    instruction: &'a Instruction,
    wave: &mut Wave<'a>,
    group: &mut Group<'_>,
) -> Result<()> {
    // With no lane active, the descriptors may be junk.
    if wave.registers.exec() != 0 {
        transfer(access, wave, group)?;
    }
    let family = group.entry.code.family;
    if access.sampler.is_some() {
        wave.waits.start(family.samples, Pending::load(instruction));
    } else {
        group.writes += 1;
        wave.waits.start(family.stores, Pending::default());
    }
    Ok(())
}

fn transfer(access: &ImageAccess, wave: &mut Wave<'_>, group: &Group<'_>) -> Result<()> {
    let (first_thread, generation) = (wave.first_thread(0), group.entry.code.family.generation);
    let registers = &mut wave.registers;
    let words = |first: u8| &registers.scalars[first.into()..];
    let unsupported = |what: &str| {
        let message = format!("a descriptor's {what} is not supported");
        Error::new(ErrorKind::InvalidImage, message)
    };
    let ImageView {
        image,
        layout,
        selects,
    } = resource::image(words(access.image), generation).map_err(unsupported)?;
    let sampler = access
        .sampler
        .map(|first| resource::sampler(words(first), generation));
    let sampler = sampler.transpose().map_err(unsupported)?;
    if image.dimensions != access.dimensions {
        let (has, used) = (image.dimensions, access.dimensions);
        let message = format!("an image of {has} dimensions is used with {used}");
        return Err(Error::new(ErrorKind::InvalidImage, message));
    }
    let (data, dimensions) = (usize::from(access.data), image.dimensions as usize);
    for lane in lanes_of(registers.active(0)) {
        let at_lane = |error: Error| group.in_thread(error, first_thread + lane);
        let address = |index| {
            access
                .addresses
                .get(index)
                .map_or(0, |&r| registers.lane(r, lane))
        };
        let position: [u32; 3] = array_of(|axis| if axis < dimensions { address(axis) } else { 0 });
        let Some(sampler) = &sampler else {
            let value =
                array_of(|channel| f32::from_bits(registers.vectors[0][data + channel][lane]));
            image
                .store_in(group.memory, layout, position, value)
                .map_err(at_lane)?;
            continue;
        };
        let (position, lod) = (
            position.map_each(f32::from_bits),
            f32::from_bits(address(dimensions)),
        );
        let texel = image
            .sample_in(group.memory, layout, sampler, position, lod)
            .map_err(at_lane)?;
        let wanted = (0..4).such_that(|&channel| bit(access.channels, channel as u32));
        for (row, channel) in registers.vectors[0][data..].iter_mut().beside(wanted) {
            // Selectors 0 and 1 are those constants, and 4 to 7 the texel's channels.
            let value = match selects[channel] {
                constant @ ..4 => constant as f32,
                select => texel[select as usize - 4],
            };
            row[lane] = value.to_bits();
        }
    }
    Ok(())
}
