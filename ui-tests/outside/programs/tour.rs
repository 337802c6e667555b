//! Checks each kernel on each target that it was built for, and prints those.
#![warn(clippy::pedantic)]

use gpu::prelude::*;
use tour::kernels::{idle, mirror, pick, scaled, shapes::Scale, total};

fn check(device: &Device) -> gpu::Result<()> {
    let (mut values, one) = (device.upload(&[1u32; 64])?, Grid::new(1, 1));
    scaled::launch(device, Grid::new(1, 64), Scale(3), &mut values)?;

    let (mut mirrored, mut number) = (device.zeros(64)?, device.zeros(1)?);
    mirror::launch(device, Grid::cover(64), &values, &mut mirrored, &mut number)?;
    assert_eq!(mirrored.to_vec()?, [[124; 32], [24; 32]].concat());
    assert_eq!(number.to_vec()?, [64]);

    let weights = device.upload(&[5; 16])?;
    // SAFETY: there is one thread, and room for one number.
    unsafe { total::launch::<16>(device, one, &weights, Shared::len(1), &mut number) }?;
    assert_eq!(number.to_vec()?, [80]);

    let source = device.upload_image((2, 1), &[0u8, 200])?;
    let mut corner = device.zero_image::<u8, _>((1, 1))?;
    let sampler = source.sampler(Filter::Linear, AddressMode::Clamp)?;
    pick::launch(device, one, sampler, &mut corner)?;
    assert_eq!(corner.to_vec()?, [100]);
    idle::launch(device, one)
}

fn main() -> gpu::Result<()> {
    let mut built = Target::ALL.to_vec();
    built.retain(|&target| idle::KERNEL.binary(target).is_some());
    for target in &built {
        check(&Device::open(&format!("emu:{target}"))?)?;
    }
    print!("{built:?}");
    Ok(())
}
