//! Images and samplers. Filter weights here are multiples of 1/4, which any texture unit gets right.

use crate::{assert_fails, on_each_device};
use isowave::prelude::*;
use isowave::{ErrorKind, Image1D, Image2D, Result, Texel};
use std::fmt::Debug;

#[kernel]
fn sample_line(line: Sampler1D<f32>, points: &[[f32; 2]], y: &mut [f32]) {
    let [u, lod] = points[thread_idx().x];
    y[thread_idx().x] = line.sample_lod(u, lod);
}

fn sampled(
    line: &Image1D<f32>,
    filter: Filter,
    mode: AddressMode,
    points: &[[f32; 2]],
) -> Result<Vec<f32>> {
    let (device, grid) = (line.device(), Grid::new(1, points.len()));
    let (points, mut y) = (device.upload(points)?, device.zeros(points.len())?);
    sample_line::launch(device, grid, line.sampler(filter, mode)?, &points, &mut y)?;
    y.to_vec()
}

#[test]
fn each_filter_meets_each_edge() {
    use {AddressMode::*, Filter::*};
    on_each_device(|device| {
        let line = device.upload_image(4, &[8.0f32, 16.0, 32.0, 64.0])?;
        let points = [-1.25, 0.25, 1.75, 3.75, 5.25].map(|texel| [texel / 4.0, 0.0]);
        for (filter, mode, expected) in [
            (Nearest, Clamp, [8.0, 8.0, 16.0, 64.0, 64.0]),
            (Nearest, Repeat, [32.0, 8.0, 16.0, 64.0, 16.0]),
            (Nearest, Mirror, [16.0, 8.0, 16.0, 64.0, 32.0]),
            (Nearest, Border, [0.0, 8.0, 16.0, 64.0, 0.0]),
            (Linear, Clamp, [8.0, 8.0, 20.0, 64.0, 64.0]),
            (Linear, Repeat, [40.0, 22.0, 20.0, 50.0, 14.0]),
            (Linear, Mirror, [14.0, 8.0, 20.0, 64.0, 40.0]),
            (Linear, Border, [0.0, 6.0, 20.0, 48.0, 0.0]),
        ] {
            let found = sampled(&line, filter, mode, &points)?;
            assert_eq!(found, expected, "{filter:?}, {mode:?}");
        }
        Ok(())
    });
}

#[test]
fn levels_are_chosen_blended_and_clamped() {
    on_each_device(|device| {
        let line = device.upload_mipmap(5, &[&[4.0f32; 5][..], &[8.0; 2], &[16.0]])?;
        assert_eq!((line.size(), line.levels()), (5, 3));
        let points = [-3.0, 0.25, 1.0, 1.75, 9.0].map(|lod| [0.5, lod]);
        let found = sampled(&line, Filter::Linear, AddressMode::Clamp, &points)?;
        assert_eq!(found, [4.0, 5.0, 8.0, 14.0, 16.0]);
        let found = sampled(&line, Filter::Nearest, AddressMode::Clamp, &points)?;
        assert_eq!(found, [4.0, 4.0, 8.0, 16.0, 16.0]);
        Ok(())
    });
}

#[kernel]
fn probe_volume(volume: Sampler3D<f32>, level: usize, texels: &mut [f32], between: &mut f32) {
    let (at, size) = (thread_idx(), block_dim());
    let i = (at.z * size.y + at.y) * size.x + at.x;
    texels[i] = volume.load_level(at.x, at.y, at.z, level);
    if i == 0 {
        *between = volume.sample(1.0 / 8.0, 0.5, 1.0 / volume.depth() as f32);
    }
}

#[test]
fn every_texel_of_every_level_of_a_volume_is_found() {
    on_each_device(|device| {
        let sizes = [(8, 5, 4), (4, 2, 2), (2, 1, 1), (1, 1, 1)];
        let levels = sizes.map(|(x, y, z)| {
            (0..x * y * z)
                .map(|i| (1000 * x + i) as f32)
                .collect::<Vec<_>>()
        });
        let volume = device.upload_mipmap(sizes[0], &levels)?;
        let sampler = volume.sampler(Filter::Linear, AddressMode::Border)?;
        let probe = |size, level| -> Result<_> {
            let (x, y, z) = size;
            let (mut texels, mut between) = (device.zeros(x * y * z)?, device.zeros(1)?);
            probe_volume::launch(
                device,
                Grid::new(1, size),
                sampler,
                level,
                &mut texels,
                &mut between,
            )?;
            Ok((texels.to_vec()?, between.to_vec()?[0]))
        };
        for (level, size) in sizes.into_iter().enumerate() {
            let (texels, between) = probe(size, level)?;
            assert_eq!(texels, levels[level]);
            assert!(
                (between - (8000.0 + 0.5 + 16.0 + 20.0)).abs() < 0.5,
                "{between}"
            );
        }
        assert_eq!(volume.to_vec()?, levels[0]);
        let text = "texel out of bounds: the size is 2 but the coordinate is 2";
        assert_fails(probe((4, 3, 2), 1), ErrorKind::Panic, text);
        assert_fails(
            probe((1, 1, 1), 4),
            ErrorKind::Panic,
            "has 4 but the level is 4",
        );
        Ok(())
    });
}

#[kernel(instantiate(<f32>, <[f32; 2]>, <[f32; 4]>))]
fn transpose<T: isowave::Channels>(source: Sampler2D<T>, target: ImageMut2D<T>) {
    let at = global_idx();
    if at.x < source.width() && at.y < source.height() {
        target.store(at.y, at.x, source.load(at.x, at.y));
    }
}

/// Transposes an image of format `P` into one of `Q`, where `texel` gives the same value in both.
fn check_formats<P: Texel, Q: Texel<Value = P::Value> + PartialEq + Debug>(
    device: &Device,
    texel: impl Fn(u8) -> (P, Q),
) -> Result<()>
where
    transpose: isowave::Instance<P::Value>,
{
    let (width, height) = (67, 3);
    let source: Vec<P> = (0..width * height).map(|i| texel(i as u8).0).collect();
    let source = device.upload_image((width, height), &source)?;
    let mut target: Image2D<Q> = device.zero_image((height, width))?;
    assert!(target.to_vec()?.iter().all(|&texel| texel == Q::zeroed()));
    let sampler = source.sampler(Filter::Linear, AddressMode::Repeat)?;
    transpose::launch::<P::Value>(device, Grid::cover(source.size()), sampler, &mut target)?;
    drop(source);
    let expected = (0..width * height).map(|i| texel((i % height * width + i / height) as u8).1);
    assert_eq!(target.to_vec()?, expected.collect::<Vec<_>>());
    Ok(())
}

#[test]
fn every_format_is_loaded_and_stored() {
    on_each_device(|device| {
        let (bytes, floats) = (
            |i: u8| [i, !i, i / 2, 255],
            |i| [0.25, -3.0, 1e9, 0.5].map(|k| k * f32::from(i)),
        );
        check_formats(device, |i| (i, i))?;
        check_formats(device, |i| ([i, !i], [i, !i]))?;
        check_formats(device, |i| (bytes(i), bytes(i)))?;
        check_formats(device, |i| (floats(i)[0], floats(i)[0]))?;
        check_formats(device, |i| ([floats(i)[1], 7.0], [floats(i)[1], 7.0]))?;
        check_formats(device, |i| (floats(i), floats(i)))?;
        check_formats(device, |i| (255 * (i % 2), f32::from(i % 2)))?;
        check_formats(device, |i| {
            ([-1.0, 2.0, f32::from(i) / 255.0, 1.0], [0, 255, i, 255])
        })?;
        #[cfg(feature = "half")]
        {
            let half = |i| half::f16::from_f32(f32::from(i) / -8.0);
            check_formats(device, |i| (half(i), half(i).to_f32()))?;
            check_formats(device, |i| ([half(i).to_f32(); 2], [half(i); 2]))?;
            check_formats(device, |i| {
                ([i, 1, 2, !i].map(half), [i, 1, 2, !i].map(half))
            })?;
        }
        Ok(())
    });
}

#[kernel]
fn number(line: ImageMut1D<f32>, volume: ImageMut3D<[f32; 2]>) {
    let at = thread_idx();
    volume.store(at.x, at.y, at.z, [(at.x + 10 * at.y) as f32, at.z as f32]);
    if at.y == 0 && at.z == 0 {
        line.store(line.width() - 1 - at.x, at.x as f32);
    }
}

#[test]
fn stores_reach_lines_and_volumes_and_stay_inside() {
    on_each_device(|device| {
        let mut line = device.zero_image::<f32, _>(4)?;
        let mut volume = device.zero_image::<[f32; 2], _>((3, 2, 2))?;
        line.copy_from(&[9.0; 4])?;
        number::launch(device, Grid::new(1, (3, 2, 2)), &mut line, &mut volume)?;
        assert_eq!(line.to_vec()?, [9.0, 2.0, 1.0, 0.0]);
        let expected = (0..12).map(|i| [(i % 3 + 10 * (i / 3 % 2)) as f32, (i / 6) as f32]);
        assert_eq!(volume.to_vec()?, expected.collect::<Vec<_>>());
        let launched = number::launch(device, Grid::new(1, (3, 2, 3)), &mut line, &mut volume);
        let error = launched.and_then(|()| device.sync());
        assert_fails(error, ErrorKind::Panic, concat!("panicked at ", file!()));
        Ok(())
    });
}

#[kernel(block = 64)]
fn choose(samplers: &[Sampler2D<f32>], y: &mut [[f32; 4]]) {
    let t = thread_idx().x;
    let own = samplers[t % 3];
    let by_block = match t % 2 {
        0 => samplers[block_idx().x].sample(0.5, 0.5),
        _ => -1.0,
    };
    let by_wave = wave::first(own).load(0, 0);
    y[global_idx().x] = [
        by_block,
        by_wave,
        own.per_lane().sample(0.5, 0.5),
        own.per_lane().load(0, 0),
    ];
}

#[test]
fn samplers_are_chosen_by_block_wave_and_lane() {
    on_each_device(|device| {
        let image = |value: f32| device.upload_image((2, 1), &[value, value + 2.0]);
        let images = [image(0.0)?, image(10.0)?, image(20.0)?];
        let samplers = images
            .iter()
            .map(|i| i.sampler(Filter::Linear, AddressMode::Clamp));
        let samplers = device.upload_samplers(&samplers.collect::<Result<Vec<_>>>()?)?;
        let mut y = device.zeros(128)?;
        choose::launch(device, Grid::cover(128), &samplers, &mut y)?;
        let wave = device.target().wave_size();
        for (i, found) in y.to_vec()?.into_iter().enumerate() {
            let (t, first) = (i % 64, |image: usize| 10.0 * (image % 3) as f32);
            let by_block = if t % 2 == 0 {
                first(i / 64) + 1.0
            } else {
                -1.0
            };
            assert_eq!(
                found,
                [by_block, first(t - t % wave), first(t) + 1.0, first(t)],
                "{i}"
            );
        }
        Ok(())
    });
}

#[device]
fn left(#[uniform] line: Sampler1D<f32>) -> f32 {
    line.sample(0.25)
}

#[kernel(block = 64)]
fn branches(a: Sampler1D<f32>, b: Sampler1D<f32>, y: &mut [[f32; 4]; 128]) {
    let (odd, first) = (thread_idx().x % 2 == 1, block_idx().x == 0);
    let one_sampler = if odd { a.sample(0.25) } else { a.sample(0.75) };
    let by_block = if first { a.sample(0.5) } else { b.sample(0.5) };
    let by_lane = if odd { a.sample(0.5) } else { b.sample(0.5) };
    let by_call = if odd { left(a) } else { left(b) };
    y[global_idx().x] = [one_sampler, by_block, by_lane, by_call];
}

#[test]
fn samples_merge_only_where_the_sampler_stays_uniform() {
    let ptx = branches::KERNEL.binary(isowave::Target::Ptx).unwrap();
    let samples = String::from_utf8_lossy(ptx).matches("tex.level").count();
    assert_eq!(samples, 1 + 1 + 2 + 2);
    on_each_device(|device| {
        let images = [
            device.upload_image(2, &[0.0f32, 2.0])?,
            device.upload_image(2, &[10.0f32, 12.0])?,
        ];
        let [a, b] = images
            .each_ref()
            .map(|image| image.sampler(Filter::Linear, AddressMode::Clamp));
        let mut y = device.zeros(128)?;
        branches::launch(device, Grid::cover(128), a?, b?, &mut y)?;
        for (i, found) in y.to_vec()?.into_iter().enumerate() {
            let by_block = [1.0, 11.0][i / 64];
            let expected = [[2.0, by_block, 11.0, 10.0], [0.0, by_block, 1.0, 0.0]];
            assert_eq!(found, expected[i % 2], "{i}");
        }
        Ok(())
    });
}

#[test]
fn bad_images_are_refused() {
    on_each_device(|device| {
        let kind = ErrorKind::ImageSize;
        assert_fails(device.zero_image::<u8, _>((4, 0)), kind, "but one has 0");
        assert_fails(
            device.zero_image::<u8, _>(16_385),
            kind,
            "1 to 16384 texels",
        );
        assert_fails(
            device.zero_image::<u8, _>((1, 1, 2049)),
            kind,
            "1 to 2048 texels",
        );
        assert_fails(
            device.upload_image((2, 2), &[0u8; 3]),
            kind,
            "4 texels, but 3",
        );
        assert_fails(
            device.upload_mipmap(1, &[[0u8]; 2]),
            kind,
            "1 to 1 levels, but 2",
        );
        assert_fails(
            device.upload_mipmap(2, &[[0u8; 2]; 2]),
            kind,
            "level 1 of the image",
        );
        assert_fails(
            device.zero_image::<u8, _>(2)?.copy_from(&[0]),
            kind,
            "but 1 were",
        );

        let (kind, grid) = (ErrorKind::WrongDevice, Grid::new(1, 1));
        let own = device.zero_image::<f32, _>((1, 1))?;
        let mut foreign = Device::open(device.name())?.zero_image::<f32, _>((1, 1))?;
        let sampler = own.sampler(Filter::Nearest, AddressMode::Clamp)?;
        let refused = transpose::launch::<f32>(device, grid, sampler, &mut foreign);
        assert_fails(
            refused,
            kind,
            "the image for `target` belongs to another device",
        );
        let refused =
            transpose::launch::<f32>(&foreign.device().clone(), grid, sampler, &mut foreign);
        assert_fails(refused, kind, "the image for `source`");
        assert_fails(
            foreign.device().upload_samplers(&[sampler]),
            kind,
            "sampler 0",
        );
        Ok(())
    });
}

#[kernel]
fn scatter_samples(volume: Sampler3D<[f32; 4]>, points: &[[f32; 4]], out: &mut [[f32; 4]]) {
    let [u, v, w, lod] = points[global_idx().x];
    out[global_idx().x] = volume.sample_lod(u, v, w, lod);
}

/// The emulators' texture unit and the kernel library share no code.
#[test]
fn filtering_in_software_gives_the_bits_of_the_emulated_texture_unit() -> isowave::Result<()> {
    let mut seed = 1u32;
    let mut next = || {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        seed >> 8
    };
    let levels = [7 * 5 * 3, 3 * 2, 1].map(|len| {
        let texel = |_| [(); 4].map(|()| next() as u8);
        (0..len).map(texel).collect::<Vec<_>>()
    });
    let edges = [
        0.0,
        -0.0,
        1.0,
        2.0,
        -1.0,
        0.5,
        -1e-30,
        1.0 / 7.0,
        12_345.678,
    ];
    let mut coordinate = |()| match next() % 4 {
        0 => edges[next() as usize % edges.len()],
        _ => next() as f32 / (1 << 22) as f32 - 1.5,
    };
    let points: Vec<_> = (0..256).map(|_| [(); 4].map(&mut coordinate)).collect();
    use AddressMode::{Border, Clamp, Mirror, Repeat};
    for mode in [Clamp, Repeat, Mirror, Border] {
        for filter in [Filter::Nearest, Filter::Linear] {
            let run = |name| {
                let device = Device::open(name)?;
                let volume = device.upload_mipmap((7, 5, 3), &levels)?;
                let (points, mut out) = (device.upload(&points)?, device.zeros(256)?);
                let sampler = volume.sampler(filter, mode)?;
                scatter_samples::launch(&device, Grid::cover(256), sampler, &points, &mut out)?;
                out.to_pod_vec::<u32>()
            };
            assert_eq!(run("emu:gfx942")?, run("emu:ptx")?, "{filter:?}, {mode:?}");
        }
    }
    Ok(())
}
