//! Kernels and launchers written from docs/abi.md, without the compiler, and some for all targets.

use isowave::__private::{Arg, Descriptor, Param, ParamKind, Site, ValueType, launch};
use isowave::prelude::*;
use isowave::{Kernel, Result};

const PTX: &[(Target, &[u8])] = &[(Target::Ptx, include_bytes!("kernels.ptx"))];

#[kernel]
pub fn increase(n: u32, y: &mut [u32]) {
    y[global_idx().x] += n;
}

#[kernel]
pub fn accumulate(x: &[u32], y: &mut [u32]) {
    y[global_idx().x] += x[global_idx().x];
}

#[kernel]
pub fn paint(value: f32, image: ImageMut1D<f32>) {
    image.store(0, value);
}

#[kernel]
pub fn first_texel(images: &[Sampler1D<f32>], y: &mut f32) {
    *y = images[0].load(0);
}

const fn word(name: &'static str, kind: ParamKind) -> Param {
    Param {
        name,
        kind,
        size: 4,
        align: 4,
    }
}

const ADD: Descriptor = Descriptor {
    name: "add",
    binaries: PTX,
    params: &[word("n", ParamKind::Value), word("y", ParamKind::Slice)],
    ..Descriptor::EMPTY
};

pub static CHECKED: Kernel = Kernel::new(Descriptor {
    panics: &[Site {
        file: "add.rs",
        line: 7,
        message: "the len is {} but the index is {}",
        values: &[ValueType::U64, ValueType::U64],
    }],
    ..ADD
});

pub static UNCHECKED: Kernel = Kernel::new(Descriptor {
    name: "add_unchecked",
    ..ADD
});

pub static MALFORMED: Kernel = Kernel::new(Descriptor {
    binaries: &[(Target::Ptx, b".version 6.3 .target sm_75 nonsense")],
    ..ADD
});

/// `y[global_idx().x] += n`, in one of the forms above.
pub fn add(
    kernel: &'static Kernel,
    device: &Device,
    threads: usize,
    n: u32,
    y: &mut DeviceBuffer<u32>,
) -> Result<()> {
    let args = [Arg::value(&n), Arg::buffer_mut(y)];
    // SAFETY: the arguments match, and the stand-in catches a wild access.
    unsafe { launch(kernel, device, Grid::new(1, threads), args) }
}

/// Stores the slice's length in its last element, and copies that to `y[0]`.
pub fn last_shared(device: &Device, shared: Shared, y: &mut DeviceBuffer<u32>) -> Result<()> {
    static KERNEL: Kernel = Kernel::new(Descriptor {
        name: "last_shared",
        binaries: PTX,
        params: &[
            word("s", ParamKind::SharedSlice),
            word("y", ParamKind::Reference),
        ],
        ..Descriptor::EMPTY
    });
    let args = [Arg::shared(shared), Arg::buffer_mut(y)];
    // SAFETY: the arguments match.
    unsafe { launch(&KERNEL, device, Grid::new(1, 1), args) }
}
