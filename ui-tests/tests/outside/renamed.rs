//! A program that calls its dependency `gpu`, and uses each kind of generated code.
#![warn(clippy::pedantic, missing_docs)]

use gpu::prelude::*;

#[gpu::device]
mod shapes {
    #[derive(Clone, Copy, gpu::DeviceCopy)]
    #[repr(C)]
    pub struct Scale(pub u32);

    pub trait Apply {
        fn apply(self, x: u32) -> u32;
    }

    impl Apply for Scale {
        fn apply(self, x: u32) -> u32 {
            gpu::wave::sum(self.0 * x)
        }
    }
}

/// Scales and sums each wave.
#[kernel(instantiate(<shapes::Scale>))]
pub fn scaled<T: shapes::Apply + gpu::DeviceCopy>(scale: T, values: &mut [u32]) {
    let gpu = gpu::global_idx().x;
    values[gpu] = scale.apply(values[gpu]);
}

#[gpu::kernel(block = 64)]
fn counts(values: &mut [u32]) {
    #[cfg(not(test))]
    let one = 1;
    values[thread_idx().x] += one;
}

fn main() -> gpu::Result<()> {
    let device = Device::open("emu:gfx942")?;
    let mut values = device.zeros(64)?;
    counts::launch(&device, Grid::cover(64), &mut values)?;
    scaled::launch(&device, Grid::new(1, 64), shapes::Scale(3), &mut values)?;
    let built = Target::ALL.iter().filter(|&&target| counts::KERNEL.binary(target).is_some());
    print!("{} {:?}", values.to_vec()?[0], built.collect::<Vec<_>>());
    Ok(())
}
