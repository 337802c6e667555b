//! The kernels against the reference and against known values, and files as users have them.

use super::*;
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageEncoder, ImageFormat, Luma, LumaA};
use isowave_examples::test_devices;
use std::fs;
use std::io::Cursor;

fn noise(width: u32, height: u32) -> GrayImage {
    let mut state = 1u32;
    GrayImage::from_fn(width, height, |_, _| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        Luma([(state >> 24) as u8])
    })
}

fn encode(picture: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    picture.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn read_as(name: &str, bytes: &[u8]) -> Result<GrayImage> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join(name), bytes)?;
    read_grey(&folder.path().join(name))
}

isowave_examples::memory_tests!();

#[test]
fn every_shape_matches_the_reference() -> Result<()> {
    let sizes = [(1, 1), (1, 70), (70, 1), (2, 3), (16, 16), (17, 33)];
    let mut pictures = sizes.map(|(width, height)| noise(width, height)).to_vec();
    pictures.push(drawing::seascape(321, 214));
    for picture in pictures {
        let expected = reference::find_edges(&picture);
        for device in test_devices()? {
            let found = find_edges(&device, &picture)?;
            assert!(found == expected, "{:?} on {device}", picture.dimensions());
        }
    }
    Ok(())
}

#[test]
fn a_step_gives_a_line() -> Result<()> {
    let step = GrayImage::from_fn(10, 1, |x, _| Luma([if x < 5 { 0 } else { 160 }]));
    for device in test_devices()? {
        // Blurred, the step is 0 0 0 10 50 110 150 160 160 160.
        let edges = find_edges(&device, &step)?;
        assert_eq!(*edges.picture, [0, 0, 25, 127, 255, 255, 127, 25, 0, 0]);
        let bins = [0, 20, 100, 200].map(|strength| edges.histogram[strength]);
        assert_eq!(bins, [4, 2, 2, 2]);
    }
    Ok(())
}

#[test]
fn a_file_is_read_and_replaced() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (input, output) = (folder.path().join("ä b.png"), folder.path().join("out.PNG"));
    let picture = drawing::seascape(48, 32);
    picture.save(&input)?;
    for device in test_devices()? {
        fs::write(&output, "old")?;
        run(&device, Some(&input), &output)?;
        assert_eq!(read_grey(&output)?, reference::find_edges(&picture).picture);
        assert_eq!(fs::read_dir(&folder)?.count(), 2);
    }
    Ok(())
}

#[test]
fn every_kind_of_png_gives_the_same_grey() -> Result<()> {
    let grey = noise(9, 5);
    let source = DynamicImage::from(grey.clone());
    let kinds: [DynamicImage; 7] = [
        source.to_luma16().into(),
        source.to_luma_alpha8().into(),
        source.to_luma_alpha16().into(),
        source.to_rgb8().into(),
        source.to_rgb16().into(),
        source.to_rgba8().into(),
        source.to_rgba16().into(),
    ];
    for kind in kinds {
        let color = kind.color();
        let read = read_as("misnamed.jpg", &encode(kind, ImageFormat::Png))?;
        assert_eq!(read, grey, "{color:?}");
    }

    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 4, 1);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_depth(png::BitDepth::Two);
    encoder.set_palette([[9; 3], [200; 3], [70; 3], [255; 3]].concat());
    encoder.set_trns(vec![255, 255, 255, 0]);
    encoder.write_header()?.write_image_data(&[0b00_01_10_11])?;
    assert_eq!(*read_as("palette", &bytes)?, [9, 200, 70, 128]);
    Ok(())
}

#[test]
fn transparent_pixels_hide_their_colour() -> Result<()> {
    let hidden = image::ImageBuffer::from_fn(3, 1, |x, _| LumaA([100 * x as u8, 0]));
    let read = read_as("a.png", &encode(hidden, ImageFormat::Png))?;
    assert_eq!(*read, [128; 3]);
    Ok(())
}

#[test]
fn a_jpeg_is_turned_upright() -> Result<()> {
    let left_is_white = GrayImage::from_fn(32, 16, |x, _| Luma([255 * u8::from(x < 16)]));
    let turn_clockwise = b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let mut bytes = Vec::new();
    let mut encoder = JpegEncoder::new(&mut bytes);
    encoder.set_exif_metadata(turn_clockwise.to_vec())?;
    left_is_white.write_with_encoder(encoder)?;
    bytes.extend(b"what a phone appends \xff\xda");
    let read = read_as("misnamed.png", &bytes)?;
    assert_eq!(read.dimensions(), (16, 32));
    assert!(read[(8, 4)].0[0] > 240 && read[(8, 28)].0[0] < 15);
    Ok(())
}

#[test]
fn bad_files_are_named_and_nothing_is_lost() -> Result<()> {
    let device = &test_devices()?[0];
    let folder = tempfile::tempdir()?;
    let path = |name: &str| folder.path().join(name);
    let png = encode(noise(64, 64), ImageFormat::Png);
    let jpeg = encode(noise(64, 64), ImageFormat::Jpeg);
    let mut huge = Vec::new();
    let mut writer = png::Encoder::new(&mut huge, 100_000, 100_000).write_header()?;
    writer.write_chunk(png::chunk::IDAT, &[0; 8])?;
    drop(writer);
    let files: [(&str, &[u8]); 8] = [
        ("good.png", &png),
        ("out.png", b"precious"),
        ("locked.png", b"precious"),
        ("empty.png", b""),
        ("gif.png", b"GIF89a"),
        ("half.png", &png[..png.len() / 2]),
        ("half.jpg", &jpeg[..jpeg.len() / 2]),
        ("huge.png", &huge),
    ];
    for (name, bytes) in files {
        fs::write(path(name), bytes)?;
    }
    fs::create_dir(path("folder.png"))?;
    let mut permissions = path("locked.png").metadata()?.permissions();
    permissions.set_readonly(true);
    fs::set_permissions(path("locked.png"), permissions)?;

    for (input, output, complaint) in [
        ("absent.png", "out.png", "absent.png: "),
        ("folder.png", "out.png", "folder.png: "),
        ("empty.png", "out.png", "empty.png: it is not a PNG or JPEG"),
        ("gif.png", "out.png", "gif.png: it is a Gif file"),
        ("half.png", "out.png", "half.png: "),
        ("half.jpg", "out.png", "half.jpg: the JPEG is cut short"),
        ("huge.png", "out.png", "huge.png: it has 100000x100000"),
        ("good.png", "out.txt", "out.txt: its name must end in .png"),
        ("good.png", "absent/a.png", "a.png: there is no folder"),
        ("good.png", "folder.png", "folder.png: it is not a file"),
        ("good.png", "locked.png", "locked.png: it is read-only"),
        ("good.png", "folder.png/../good.png", "it is the input"),
    ] {
        let error = run(device, Some(&path(input)), &path(output)).unwrap_err();
        assert!(format!("{error:#}").contains(complaint), "{error:#}");
    }
    for (name, bytes) in files {
        assert_eq!(fs::read(path(name))?, bytes, "{name}");
    }
    assert_eq!(fs::read_dir(&folder)?.count(), files.len() + 1);
    Ok(())
}
