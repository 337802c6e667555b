//! Every format with 1, 2 and 4 channels, which must convert as the host does.

use crate::prelude::*;

/// Values at, between and beyond the steps of a normalised channel.
fn floats(count: usize) -> Vec<f32> {
    let scales = [255.0, 127.0, 65535.0, 32767.0];
    let ties = (-9..40).flat_map(|n| scales.map(|scale| (n as f32 * 3.0 + 0.5) / scale));
    let random = samples::<i32>(1, count).into_iter().map(|n| n as f32 / 2e9);
    let all = crate::sample::edges().into_iter().chain(ties).chain(random);
    all.take(count).collect()
}

/// Thread `i` reads the elements `i` of three buffers, and then writes those of three more.
macro_rules! formats {
    ($($module:ident $t:ident as $bits:ident, $load:ident $store:ident $v:ident, $values:expr;)*) => {$(
        mod $module {
            use crate::prelude::*;
            #[allow(unused_imports)]
            use half::f16;

            #[device]
            fn convert(
                (x, xy, xyzw): (&mut [$t], &mut [[$t; 2]], &mut [[$t; 4]]),
                i: usize,
                new: [$v; 4],
            ) -> [$v; 7] {
                let a = buffer::$load(x, i);
                let [b, c] = buffer::coherent::$load(xy, i);
                let [d, e, f, g] = buffer::streaming::$load(xyzw, i);
                buffer::streaming::$store(x, i, new[0]);
                buffer::$store(xy, i, [new[1], new[2]]);
                buffer::coherent::$store(xyzw, i, new);
                [a, b, c, d, e, f, g]
            }

            #[kernel]
            fn converting(
                #[buffer] x: &mut [$t],
                #[buffer] xy: &mut [[$t; 2]],
                #[buffer] xyzw: &mut [[$t; 4]],
                values: &mut [[$v; 7]],
            ) {
                let i = global_idx().x;
                let [a, b, c, d, ..] = values[i];
                values[i] = convert((x, xy, xyzw), i, [a, b, c, d]);
            }

            fn channels(device: &Device) -> Outcome {
                let bits = (0..256).map(|n| n as $bits).chain(crate::sample::edges());
                let bits = bits.chain(samples(2, 704));
                let mut x: Vec<$t> = bits.map(bytemuck::cast).collect();
                let mut xy = x.as_chunks::<2>().0.to_vec();
                let mut xyzw = x.as_chunks::<4>().0.to_vec();
                let new: Vec<$v> = $values(1024 + 3);
                let row = |new: &[$v]| std::array::from_fn(|n| new[n % 4]);
                let mut right: Vec<[$v; 7]> = new.windows(4).map(row).collect();
                let mut values = device.upload(&right)?;
                let mut on = (device.upload(&x)?, device.upload(&xy)?, device.upload(&xyzw)?);
                let grid = Grid::cover(1024);
                converting::launch(device, grid, &mut on.0, &mut on.1, &mut on.2, &mut values)?;
                for (i, row) in right.iter_mut().enumerate() {
                    *row = convert((&mut x, &mut xy, &mut xyzw), i, [row[0], row[1], row[2], row[3]]);
                }
                Ok(same(&values.to_vec()?, &right)?
                    + same(&on.0.to_vec()?, &x)?
                    + same(&on.1.to_vec()?, &xy)?
                    + same(&on.2.to_vec()?, &xyzw)?)
            }

            cases!(channels);
        }
    )*};
}

formats! {
    unorm8 u8 as u8, load_float store_float f32, super::floats;
    snorm8 i8 as i8, load_float store_float f32, super::floats;
    unorm16 u16 as u16, load_float store_float f32, super::floats;
    snorm16 i16 as i16, load_float store_float f32, super::floats;
    float16 f16 as u16, load_float store_float f32, super::floats;
    float32 f32 as u32, load_float store_float f32, super::floats;
    uint8 u8 as u8, load_int store_int u32, |count| samples(3, count);
    sint8 i8 as i8, load_int store_int i32, |count| samples(3, count);
    uint16 u16 as u16, load_int store_int u32, |count| samples(3, count);
    sint16 i16 as i16, load_int store_int i32, |count| samples(3, count);
    uint32 u32 as u32, load_int store_int u32, |count| samples(3, count);
    sint32 i32 as i32, load_int store_int i32, |count| samples(3, count);
}

#[kernel]
fn widening(#[buffer] unsigned: &[u16], #[buffer] signed: &[i16], out: &mut [[f32; 2]]) {
    let i = global_idx().x;
    out[i] = [
        buffer::load_float(unsigned, i),
        buffer::load_float(signed, i),
    ];
}

/// The software conversion does not divide, and must still give each quotient.
fn every_16_bit_quotient(device: &Device) -> Outcome {
    let unsigned: Vec<_> = (0..=u16::MAX).collect();
    let signed: Vec<_> = unsigned.iter().map(|&n| n as i16).collect();
    let (inputs, mut out) = (
        (device.upload(&unsigned)?, device.upload(&signed)?),
        device.zeros(1 << 16)?,
    );
    widening::launch(device, Grid::cover(1 << 16), &inputs.0, &inputs.1, &mut out)?;
    let quotients = |&n: &u16| [n as f32 / 65535.0, (n as i16).max(-32767) as f32 / 32767.0];
    same(
        &out.to_vec()?,
        &unsigned.iter().map(quotients).collect::<Vec<_>>(),
    )
}

cases!(every_16_bit_quotient);
