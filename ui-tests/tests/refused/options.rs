use isowave::prelude::*;

const THREADS: usize = 64;

#[kernel(blocks = 64)]
fn unknown() {}

#[kernel(block = 64, block = 32)]
fn twice() {}

#[kernel(block = THREADS)]
fn constant() {}

#[kernel(block = (32, 0))]
fn empty() {}

#[kernel(block = (64, 32))]
fn large() {}

#[kernel(block = (1, 1, 1, 1))]
fn four_axes() {}

#[kernel(targets(cuda))]
fn unknown_target() {}

#[kernel(targets())]
fn no_target() {}

#[kernel(unchecked)]
fn safe() {}

#[device(unchecked)]
fn safe_helper() {}

#[device(inline)]
fn unknown_helper() {}

#[device(fast_math)]
const NO_FUNCTION: f32 = 1.0;

#[device]
mod outer {
    #[device(fast_math)]
    pub mod inner {}

    pub struct Pair;

    #[device(fast_math)]
    impl Pair {}
}

// Neither a refused kernel nor a refused helper causes more errors where it is used.
#[kernel]
fn caller() {
    safe_helper();
}

fn launch(device: &Device) -> isowave::Result<()> {
    large::launch(device, Grid::cover(THREADS))?;
    caller::launch(device, Grid::cover(THREADS))
}

fn main() {}
