//! `#[repr(C)]` structs have the host's layout, as parameters and as elements.

use crate::prelude::*;

#[device]
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C, align(16))]
struct Pair(u32, u32);

#[device]
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Padded {
    tag: u8,
    wide: f64,
    parts: [i16; 3],
    pair: Pair,
    last: i8,
}

#[device]
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C, align(64))]
struct Line(u16);

#[kernel]
fn adding(a: u8, pair: Pair, b: u16, line: Line, c: u8, out: &mut [u32]) {
    out[0] = a as u32 + pair.0 + pair.1 + b as u32;
    out[1] = line.0 as u32 + c as u32;
}

fn over_aligned_parameters(device: &Device) -> Outcome {
    let (grid, mut out) = (Grid::new(1, 1), device.zeros(2)?);
    adding::launch(device, grid, 1, Pair(20, 300), 4000, Line(500), 6, &mut out)?;
    same(&out.to_vec()?, &[4321, 506])
}

#[device]
fn blend(mut own: Padded, other: &Padded, line: &Line) -> Padded {
    own.wide += other.wide * own.tag as f64;
    own.parts[own.tag as usize % 3] = other.parts[2] + line.0 as i16;
    own.pair = Pair(own.pair.1, other.pair.0);
    Padded {
        last: own.last - other.last,
        ..own
    }
}

#[kernel(block = 40)]
fn blending(other: Padded, lines: &[Line], items: &mut [Padded]) {
    #[shared]
    let mut staged: [Padded; 40];
    let t = thread_idx().x;
    staged[39 - t] = items[t];
    sync_threads();
    items[t] = blend(staged[t], &other, &lines[t]);
}

fn padded_elements(device: &Device) -> Outcome {
    let item = |x: u32| Padded {
        tag: x as u8,
        wide: f64::from(x) / 3.0,
        parts: [1, x as i16, (x >> 8) as i16],
        pair: Pair(x, !x),
        last: (x >> 3) as i8,
    };
    let fields = |item: Padded| {
        let ([a, b, c], Pair(d, e)) = (item.parts.map(f64::from), item.pair);
        [
            item.tag.into(),
            item.wide,
            a,
            b,
            c,
            d.into(),
            e.into(),
            item.last.into(),
        ]
    };
    let items: Vec<Padded> = samples(1, 40).into_iter().map(item).collect();
    let lines: Vec<Line> = samples(2, 40).into_iter().map(Line).collect();
    let (other, mut buffer) = (item(0x8765_4321), device.upload(&items)?);
    blending::launch(
        device,
        Grid::cover(40),
        other,
        &device.upload(&lines)?,
        &mut buffer,
    )?;
    let found: Vec<_> = buffer.to_vec()?.into_iter().map(fields).collect();
    let expected = (0..40).map(|t| fields(blend(items[39 - t], &other, &lines[t])));
    same(&found, &expected.collect::<Vec<_>>())
}

cases!(over_aligned_parameters, padded_elements);
