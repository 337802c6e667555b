//! Reading and writing PNG and JPEG files. A failure leaves every existing file as it was.

use anyhow::{Context, Result, bail, ensure};
use image::metadata::Orientation;
use image::{DynamicImage, GrayImage, ImageDecoder, ImageFormat, ImageReader};
use std::fs;
use std::io::{BufRead, BufReader, BufWriter, Seek};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

const MAX_PIXELS: u64 = 1 << 28;
/// What shows through transparent pixels. Both black and white drawings stand out against it.
const BACKDROP: u32 = 128;

/// The picture, turned upright. Its contents decide the format, not its name.
pub fn read(path: &Path) -> Result<DynamicImage> {
    decode(path).with_context(|| format!("cannot read {}", path.display()))
}

/// The picture as a viewer shows it, in grey.
pub fn read_grey(path: &Path) -> Result<GrayImage> {
    let picture = read(path)?;
    if !picture.has_alpha() {
        return Ok(picture.into_luma8());
    }
    let picture = picture.into_luma_alpha8();
    Ok(GrayImage::from_fn(
        picture.width(),
        picture.height(),
        |x, y| {
            let [grey, alpha] = picture[(x, y)].0.map(u32::from);
            [((grey * alpha + BACKDROP * (255 - alpha) + 127) / 255) as u8].into()
        },
    ))
}

fn decode(path: &Path) -> Result<DynamicImage> {
    let mut file = BufReader::new(fs::File::open(path)?);
    let format = match image::guess_format(file.fill_buf()?) {
        Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg)) => format,
        Ok(other) => bail!("it is a {other:?} file, not a PNG or JPEG"),
        Err(_) => bail!("it is not a PNG or JPEG file"),
    };
    if format == ImageFormat::Jpeg {
        ensure!(jpeg_is_whole(&fs::read(path)?), "the JPEG is cut short");
        file.rewind()?;
    }
    let mut decoder = ImageReader::with_format(file, format).into_decoder()?;
    let (width, height) = decoder.dimensions();
    ensure!(
        u64::from(width) * u64::from(height) <= MAX_PIXELS,
        "it has {width}x{height} pixels, and the limit is {MAX_PIXELS} in all"
    );
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    Ok(picture)
}

/// The decoder would fill the rest of a truncated JPEG with grey, and say nothing.
fn jpeg_is_whole(mut bytes: &[u8]) -> bool {
    // Segments are skipped by their length, since a thumbnail in one has an end marker too.
    loop {
        bytes = match *bytes {
            [0xff, 0xd9, ..] => return true,
            [0xff, 0xc0..=0xcf | 0xda..=0xfe, high, low, ..] => {
                let length = usize::from(u16::from_be_bytes([high, low]));
                bytes.get(2 + length..).unwrap_or_default()
            }
            [_, ..] => &bytes[1..],
            [] => return false,
        }
    }
}

/// A place for a picture, checked before the work that makes it.
pub struct Output {
    path: PathBuf,
    format: ImageFormat,
}

impl Output {
    /// Checks that `path` names a PNG or JPEG that can be written, and is not `input`.
    pub fn new(path: &Path, input: Option<&Path>) -> Result<Self> {
        Self::check(path, input).with_context(|| format!("cannot write {}", path.display()))
    }

    fn check(path: &Path, input: Option<&Path>) -> Result<Self> {
        let Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg)) = ImageFormat::from_path(path)
        else {
            bail!("its name must end in .png, .jpg or .jpeg");
        };
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        if let Ok(existing) = path.metadata() {
            ensure!(existing.is_file(), "it is not a file");
            ensure!(!existing.permissions().readonly(), "it is read-only");
            let input = input.and_then(|input| input.canonicalize().ok());
            ensure!(input.as_ref() != Some(&path), "it is the input");
        }
        let output = Self { path, format };
        output.draft()?;
        Ok(output)
    }

    /// Writes the picture beside its place, and moves it there once it is whole.
    pub fn write(&self, picture: impl Into<DynamicImage>) -> Result<()> {
        let write = || -> Result<()> {
            let mut writer = BufWriter::new(self.draft()?);
            picture.into().write_to(&mut writer, self.format)?;
            let draft = writer.into_inner()?;
            if let Ok(existing) = self.path.metadata() {
                draft.as_file().set_permissions(existing.permissions())?;
            }
            draft.persist(&self.path)?;
            Ok(())
        };
        write().with_context(|| format!("cannot write {}", self.path.display()))
    }

    fn draft(&self) -> Result<NamedTempFile> {
        let folder = self.path.parent().context("it has no folder")?;
        ensure!(folder.is_dir(), "there is no folder {}", folder.display());
        Ok(tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?)
    }
}
