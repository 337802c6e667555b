//! Texture reads and surface writes, against values worked out from the CUDA guide's formulas.

use super::module;
use isowave_emu::image::{Channel, Filter, Image, Sampler, Wrap};
use isowave_emu::{ErrorKind, Launch, Memory, Module, Result};

fn upload(memory: &Memory, size: [u32; 3], levels: u32, texels: &[f32]) -> Image {
    let bytes: Vec<_> = texels
        .iter()
        .flat_map(|texel| texel.to_le_bytes())
        .collect();
    let address = memory.allocate(bytes.len()).unwrap();
    memory.write(address, &bytes).unwrap();
    let dimensions = size.iter().filter(|&&size| size > 1).count() as u32;
    Image {
        address,
        size,
        dimensions,
        levels,
        channel: Channel::F32,
        channels: 1,
    }
}

fn sampler(filter: Filter, wrap: Wrap) -> Sampler {
    Sampler {
        filter,
        mip_filter: filter,
        wrap: [wrap; 3],
        border: [-8.0; 4],
        max_lod: 99.0,
    }
}

/// Runs `body` with `handle` in `%d`, and returns `%v0` to `%v3`.
fn run(memory: &Memory, handle: u64, body: &str) -> Result<[f32; 4]> {
    let body = format!("mov.b64 %d, {handle}; {body}; st.v4.b32 [%out], {{%v0, %v1, %v2, %v3}};");
    let (out, mut bytes) = (memory.allocate(16)?, [[0; 4]; 4]);
    let module = Module::load(module("", &body).as_bytes())?;
    module
        .kernel("k")?
        .launch(memory, &Launch::new([1; 3], [1; 3], &out.to_le_bytes()))?;
    memory.read(out, bytes.as_flattened_mut())?;
    Ok(bytes.map(f32::from_le_bytes))
}

fn sample(memory: &Memory, image: Image, sampler: Sampler, at: &[f32], lod: f32) -> [f32; 4] {
    let literal = |value: &f32| format!("0f{:08x}", value.to_bits());
    let at: Vec<_> = at.iter().map(literal).collect();
    let (dimensions, at, lod) = (image.dimensions, at.join(", "), literal(&lod));
    let body =
        format!("tex.level.{dimensions}d.v4.f32.f32 {{%v0, %v1, %v2, %v3}}, [%d, {{{at}}}], {lod}");
    run(
        memory,
        memory.create_texture(image, sampler).unwrap(),
        &body,
    )
    .unwrap()
}

#[test]
fn each_wrap_mode_continues_the_row_in_its_own_way() {
    let memory = Memory::new(1 << 20);
    let row = upload(&memory, [4, 1, 1], 1, &[0.0, 8.0, 16.0, 32.0]);
    for (wrap, nearest, linear) in [
        (Wrap::Clamp, [0.0, 32.0], 0.0),
        (Wrap::Repeat, [16.0, 8.0], 16.0),
        (Wrap::Mirror, [8.0, 16.0], 0.0),
        (Wrap::Border, [-8.0, -8.0], -4.0),
    ] {
        let at = |filter, u| sample(&memory, row, sampler(filter, wrap), &[u], 0.0)[0];
        assert_eq!(
            [at(Filter::Nearest, -0.3), at(Filter::Nearest, 1.3)],
            nearest,
            "{wrap:?}"
        );
        assert_eq!(at(Filter::Linear, 0.0), linear, "{wrap:?}");
        assert!(
            [f32::NAN, f32::INFINITY, f32::MIN]
                .iter()
                .all(|&u| at(Filter::Linear, u).is_finite())
        );
    }
}

#[test]
fn linear_weights_have_eight_bits_on_every_axis_and_between_levels() {
    let memory = Memory::new(1 << 20);
    let cube = upload(
        &memory,
        [2; 3],
        2,
        &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 100.0],
    );
    let at =
        |filter, at: [f32; 4], lod| sample(&memory, cube, sampler(filter, Wrap::Clamp), &at, lod);
    assert_eq!(
        at(Filter::Linear, [0.5, 0.375, 0.75, 9.0], 0.0),
        [5.0, 0.0, 0.0, 1.0]
    );
    assert_eq!(
        at(Filter::Linear, [0.3, 0.0, 0.0, 0.0], -1.0)[0],
        26.0 / 256.0
    );
    assert_eq!(at(Filter::Linear, [0.0; 4], 0.25)[0], 25.0);
    assert_eq!(
        [0.4, 0.6, 7.0].map(|lod| at(Filter::Nearest, [0.0; 4], lod)[0]),
        [0.0, 100.0, 100.0]
    );
}

#[test]
fn stores_convert_to_the_format() {
    let memory = Memory::new(1 << 20);
    for (channel, expected) in [
        (Channel::Unorm8, [26.0 / 255.0, 0.0, 1.0]),
        (Channel::F16, [819.0 / 8192.0, -2.0, 3.0]),
    ] {
        let image = Image {
            channel,
            channels: 4,
            ..upload(&memory, [2, 3, 1], 1, &[0.0; 12])
        };
        let store = "sust.p.2d.v4.b32.trap [%d, {1, 2}], {0f3dcccccd, 0fc0000000, 0f40400000, 0}";
        run(&memory, memory.create_surface(image).unwrap(), store).unwrap();
        let at = |at: [f32; 2]| {
            sample(
                &memory,
                image,
                sampler(Filter::Nearest, Wrap::Clamp),
                &at,
                0.0,
            )
        };
        assert_eq!(at([0.9, 0.9])[..3], expected);
        assert_eq!(at([0.1, 0.9]), [0.0; 4]);
    }
}

#[test]
fn misused_handles_are_errors() {
    let memory = Memory::new(1 << 20);
    let (row, linear) = (
        upload(&memory, [4, 1, 1], 1, &[0.0; 4]),
        sampler(Filter::Linear, Wrap::Clamp),
    );
    let (texture, surface) = (
        memory.create_texture(row, linear).unwrap(),
        memory.create_surface(row).unwrap(),
    );
    let read = "tex.1d.v4.f32.f32 {%v0, %v1, %v2, %v3}, [%d, {0.0}]";
    let write = "sust.p.1d.v4.b32.trap [%d, {4}], {0, 0, 0, 0}";
    let kind = |handle, body| run(&memory, handle, body).unwrap_err().kind();
    assert_eq!(kind(surface, write), ErrorKind::WildAddress);
    assert_eq!(kind(surface, read), ErrorKind::InvalidImage);
    assert_eq!(kind(texture, write), ErrorKind::InvalidImage);
    let flat = "tex.2d.v4.f32.f32 {%v0, %v1, %v2, %v3}, [%d, {0.0, 0.0}]";
    assert_eq!(kind(texture, flat), ErrorKind::InvalidImage);
    assert!(memory.create_surface(Image { levels: 4, ..row }).is_err());
    assert!(memory.create_surface(Image { levels: 2, ..row }).is_err());
    memory.free(row.address).unwrap();
    assert_eq!(kind(texture, read), ErrorKind::WildAddress);
    memory.destroy_handle(texture).unwrap();
    assert_eq!(kind(texture, read), ErrorKind::InvalidImage);
}
