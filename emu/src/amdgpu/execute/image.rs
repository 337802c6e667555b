//! Samples images and stores to them. The descriptors are scalar, so all lanes use the same ones.

use super::Group;
use crate::amdgpu::instruction::{ImageAccess, ImageView, RegisterSet};
use crate::amdgpu::waits::{Footprint, Order, Pending};
use crate::amdgpu::wave::Wave;
use crate::amdgpu::{LANES, bit, lanes_of};
use crate::image::Layout;
use crate::{Error, ErrorKind, Result};
use std::array::from_fn;

pub fn access(
    access: &ImageAccess,
    written: &RegisterSet,
    wave: &mut Wave,
    group: &mut Group<'_>,
) -> Result<()> {
    // With no lane active, the descriptors may be junk.
    if wave.registers.exec() != 0 {
        transfer(access, wave, group)?;
    }
    if access.sampler.is_some() {
        wave.waits.start_load(Pending {
            registers: *written,
            writes_lds: false,
            order: Some(Order::Sample),
        });
    } else {
        group.writes += 1;
        wave.waits.start_store(Footprint {
            addresses: [0; LANES],
            lanes: 0,
            size: 0,
        });
    }
    Ok(())
}

fn transfer(access: &ImageAccess, wave: &mut Wave, group: &Group<'_>) -> Result<()> {
    let registers = &mut wave.registers;
    let words = |first: u8| &registers.scalars[first.into()..];
    let unsupported = |what: &str| {
        let message = format!("a descriptor's {what} is not supported");
        Error::new(ErrorKind::InvalidImage, message)
    };
    let ImageView { image, selects } =
        (access.read_image)(words(access.image)).map_err(unsupported)?;
    let sampler = access
        .sampler
        .map(|first| (access.read_sampler)(words(first)));
    let sampler = sampler.transpose().map_err(unsupported)?;
    if image.dimensions != access.dimensions {
        let (has, used) = (image.dimensions, access.dimensions);
        let message = format!("an image of {has} dimensions is used with {used}");
        return Err(Error::new(ErrorKind::InvalidImage, message));
    }
    let (data, dimensions) = (usize::from(access.data), image.dimensions as usize);
    for lane in lanes_of(registers.exec()) {
        let at_lane = |error: Error| {
            error.in_thread(
                group
                    .launch
                    .thread_index((wave.index * LANES + lane) as u32),
            )
        };
        let address = |index| {
            access
                .addresses
                .get(index)
                .map_or(0, |&r| registers.vector(r)[lane])
        };
        let position: [u32; 3] = from_fn(|axis| if axis < dimensions { address(axis) } else { 0 });
        let Some(sampler) = &sampler else {
            let value = from_fn(|channel| f32::from_bits(registers.vectors[data + channel][lane]));
            image
                .store_in(group.memory, Layout::Pitched, position, value)
                .map_err(at_lane)?;
            continue;
        };
        let (position, lod) = (
            position.map(f32::from_bits),
            f32::from_bits(address(dimensions)),
        );
        let texel = image
            .sample_in(group.memory, Layout::Pitched, sampler, position, lod)
            .map_err(at_lane)?;
        let wanted = (0..4).filter(|&channel| bit(access.channels, channel as u32));
        for (row, channel) in registers.vectors[data..].iter_mut().zip(wanted) {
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
