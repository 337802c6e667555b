//! Constant offsets on both sides of what an instruction holds. Folding one must not change what is
//! in range.

use crate::prelude::*;

#[device]
fn around(words: &[u32], base: usize) -> [u32; 20] {
    let [a, b] = buffer::load_raw::<[u32; 2]>(words, base + 4092);
    let [c, d, e] = buffer::load_raw::<[u32; 3]>(words, base + 36860);
    let [f, g, h, i] = buffer::streaming::load_raw::<[u32; 4]>(words, base + 36856);
    let wide = buffer::coherent::load_raw::<u64>(words, base + 4156);
    [
        buffer::load_raw(words, base),
        buffer::load_raw::<u8>(words, base + 4095) as u32,
        buffer::load_raw(words, (base | 1) + 4095),
        buffer::load_raw(words, base + 4156),
        buffer::load_raw(words, base + 36860),
        buffer::load_raw(words, base + 36864),
        buffer::load_raw(words, base + (1 << 23)),
        buffer::load_raw(words, base + (1 << 32)),
        buffer::load_raw(words, base - 16),
        buffer::load_raw::<i16>(words, base - 4094) as u32,
        a,
        b,
        c,
        d,
        e,
        f,
        g,
        h,
        i,
        (wide >> 16) as u32,
    ]
}

/// The base has 64 bits, 32 bits, 16 bits, or a value that the whole wave shares.
#[kernel]
fn reading(#[buffer] words: &[u32], bases: &[usize], out: &mut [[[u32; 20]; 4]]) {
    let (base, common) = (bases[thread_idx().x], bases[block_idx().x]);
    out[global_idx().x] = [
        around(words, base),
        around(words, base as u32 as usize),
        around(words, base as u16 as usize),
        around(words, common),
    ];
}

/// Those that put an offset at the start or the end of `bytes`, or at a multiple of 2^32.
fn bases(bytes: usize) -> Vec<usize> {
    let ends = [0, bytes, 1 << 32].into_iter();
    let near = ends.flat_map(|end| [0, 4096, 4156, 36864].map(|by| end.wrapping_sub(by)));
    (near.flat_map(|base| [base - 4, base, base + 4])).collect()
}

fn loads_at_constant_offsets(device: &Device) -> Outcome {
    let mut output = Output::default();
    for bytes in [4096, 4160, 36864, 40000] {
        let (words, bases) = (samples::<u32>(1, bytes / 4), bases(bytes));
        let (grid, count) = (Grid::new(bases.len(), bases.len()), bases.len().pow(2));
        let (input, mut out) = (device.upload(&words)?, device.zeros(count)?);
        reading::launch(device, grid, &input, &device.upload(&bases)?, &mut out)?;
        let own = |&base: &usize| [base, base as u32 as usize, base as u16 as usize];
        let own: Vec<_> = (bases.iter().map(own))
            .map(|forms| forms.map(|base| around(&words, base)))
            .collect();
        let expected =
            (own.iter()).flat_map(|block| own.iter().map(|&[a, b, c]| [a, b, c, block[0]]));
        output += same(&out.to_vec()?, &expected.collect::<Vec<_>>())?;
    }
    Ok(output)
}

#[device]
fn scatter(words: &mut [u32], base: usize) {
    buffer::store_raw(words, base + 4095, 0x11u8);
    buffer::store_raw(words, base + 4156, 2u32);
    buffer::coherent::store_raw(words, base + 36860, [3u32, 4]);
    buffer::streaming::store_raw(words, base + 36868, [5.0f32; 4]);
    buffer::store_raw(words, base - 12, [6u32, 7, 8]);
    buffer::store_raw(words, 36864, 9u32);
}

#[kernel]
fn writing(#[buffer] words: &mut [u32], len: usize, base: usize, narrow: bool) {
    if narrow {
        scatter(&mut words[..len], base as u16 as usize + 4 * thread_idx().x);
    } else {
        scatter(&mut words[..len], base);
    }
}

/// The buffer goes on past the part that the stores may reach.
fn stores_at_constant_offsets(device: &Device) -> Outcome {
    let mut output = Output::default();
    for (len, narrow) in [(1040, false), (9216, true), (9217, false)] {
        for base in bases(4 * len) {
            let (mut words, mut right) = (device.zeros(9300)?, vec![0; 9300]);
            writing::launch(device, Grid::new(1, 1), &mut words, len, base, narrow)?;
            scatter(&mut right[..len], if narrow { base & 0xffff } else { base });
            let found = words.to_vec()?;
            ensure!(found == right, "with {len} words and the base {base:#x}");
            output += Output::of(&[found.iter().fold(0, |sum, word| sum * 31 + word)]);
        }
    }
    Ok(output)
}

#[device]
fn checked_neighbours(bytes: &[u8], words: &[u32], i: usize) -> [u32; 6] {
    let near = [bytes[i + 4095] as u32, words[i + 1039], words[i + 9215]];
    [
        near[0],
        near[1],
        near[2],
        words[i + 9216],
        words[9216],
        words[(i + 5) - 1],
    ]
}

#[kernel]
fn indexed(#[buffer] bytes: &[u8], #[buffer] words: &[u32], out: &mut [[u32; 6]]) {
    out[thread_idx().x] = checked_neighbours(bytes, words, thread_idx().x);
}

/// These are proved in range, so a part of the offset may be left out of the hardware's check.
fn indices_with_constant_parts(device: &Device) -> Outcome {
    let (bytes, words) = (samples::<u8>(2, 4095 + 70), samples::<u32>(3, 9216 + 70));
    let (inputs, mut out) = (
        (device.upload(&bytes)?, device.upload(&words)?),
        device.zeros(70)?,
    );
    indexed::launch(device, Grid::new(1, 70), &inputs.0, &inputs.1, &mut out)?;
    let expected = (0..70).map(|i| checked_neighbours(&bytes, &words, i));
    same(&out.to_vec()?, &expected.collect::<Vec<_>>())
}

cases!(
    loads_at_constant_offsets,
    stores_at_constant_offsets,
    indices_with_constant_parts
);
