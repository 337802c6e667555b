//! Images, and the filtering that both vendors' texture units do.
//!
//! Coordinates are normalised, with texel centres at `(i + 0.5) / size`. The weights between texels
//! and between levels are rounded to 8 fractional bits; the rest is computed in `f64`.

use crate::rounding::{Format, Rounding};
use crate::{Error, ErrorKind, Result, View};
use isowave_lean::*;

const MAX_SIZE: u32 = 1 << 17;
const PITCH_ALIGNMENT: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Layout {
    /// As [`Image`] describes it.
    Packed,
    /// RDNA's linear one: padded rows, and in each slice all levels, the smallest first.
    Pitched,
    /// RDNA 4's: levels lie as above, but their rows are padded to half as much.
    NarrowPitched,
}

fn texel_offset(strides: [usize; 3], at: [u32; 3]) -> usize {
    (0..3).sum_of(|axis| strides[axis] * at[axis] as usize)
}

/// How one channel of a texel is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    F32,
    F16,
    /// A byte that stands for 0 to 1.
    Unorm8,
}

/// Texels in an ordinary allocation: x fastest, then y, z and the level, with no padding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    pub address: u64,
    /// Of the first level; 1 on the axes past `dimensions`.
    pub size: [u32; 3],
    pub dimensions: u32,
    pub levels: u32,
    pub channel: Channel,
    /// From 1 to 4. Missing ones read as 0, except that the fourth reads as 1.
    pub channels: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    Nearest,
    Linear,
}

/// What lies beyond an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    Clamp,
    Repeat,
    Mirror,
    Border,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampler {
    pub filter: Filter,
    pub mip_filter: Filter,
    pub wrap: [Wrap; 3],
    pub border: [f32; 4],
    pub max_lod: f32,
}

impl Channel {
    fn bytes(self) -> usize {
        match self {
            Self::F32 => 4,
            Self::F16 => 2,
            Self::Unorm8 => 1,
        }
    }

    fn decode(self, bits: u32) -> f32 {
        match self {
            Self::F32 => f32::from_bits(bits),
            Self::F16 => Format::HALF.value(bits.into()) as f32,
            Self::Unorm8 => bits as f32 / 255.0,
        }
    }

    fn encode(self, value: f32) -> u32 {
        match self {
            Self::F32 => value.to_bits(),
            Self::F16 => Format::HALF.round(value.into(), Rounding::Nearest) as u32,
            Self::Unorm8 => (f64::from(value).clamp(0.0, 1.0) * 255.0).round_ties_even() as u32,
        }
    }
}

impl Wrap {
    /// The texel that stands at `index`, or none for the border.
    fn place(self, index: i64, size: u32) -> Option<u32> {
        let size = i64::from(size);
        let inside = match self {
            _ if (0..size).contains(&index) => index,
            Self::Clamp => index.clamp(0, size - 1),
            Self::Repeat => index.rem_euclid(size),
            Self::Mirror => {
                let turn = index.rem_euclid(2 * size);
                turn.min(2 * size - 1 - turn)
            }
            Self::Border => return None,
        };
        Some(inside as u32)
    }
}

impl Filter {
    /// The indices around `position`, where index `i` covers `i..i + 1`, with their weights. One of
    /// no weight is left out, so that an infinity there does no harm.
    fn taps(self, position: f64) -> impl Iterator<Item = (i64, f64)> + Clone {
        let position = if position.is_nan() {
            0.0
        } else {
            position.clamp(-1e15, 1e15)
        };
        let steps = match self {
            Self::Nearest => position.floor() as i64 * 256,
            Self::Linear => ((position - 0.5) * 256.0).round_ties_even() as i64,
        };
        let (first, fraction) = (steps >> 8, (steps & 255) as f64 / 256.0);
        [(first, 1.0 - fraction), (first + 1, fraction)]
            .each()
            .such_that(|tap| tap.1 != 0.0)
    }
}

impl Image {
    pub fn texel_bytes(&self) -> usize {
        self.channels as usize * self.channel.bytes()
    }

    pub fn level_size(&self, level: u32) -> [u32; 3] {
        self.size.map_each(|size| size.unbounded_shr(level).max(1))
    }

    /// The bytes before a level.
    pub fn level_offset(&self, level: u32) -> u64 {
        let texels = |level| {
            self.level_size(level)
                .map_each(u64::from)
                .iter()
                .product::<u64>()
        };
        (0..level).sum_of::<u64>(texels) * self.texel_bytes() as u64
    }

    /// The bytes of all levels.
    pub fn bytes(&self) -> u64 {
        self.level_offset(self.levels)
    }

    /// Refuses a shape that no hardware has.
    pub(crate) fn check(&self) -> Result<()> {
        let fits = |axis: u32| {
            (1..=if axis < self.dimensions { MAX_SIZE } else { 1 })
                .contains(&self.size[axis as usize])
        };
        let longest = self.size.each().gather(1, u32::max);
        let valid = (1..=3).contains(&self.dimensions)
            && (0..3).all(fits)
            && (1..=4).contains(&self.channels)
            && (1..=longest.ilog2() + 1).contains(&self.levels);
        if !valid {
            let message = format!("{self:?} is not a possible image");
            return Err(Error::new(ErrorKind::InvalidImage, message));
        }
        if !self.address.is_multiple_of(self.channel.bytes() as u64) {
            let message = format!("an image at {:#x} is misaligned", self.address);
            return Err(Error::new(ErrorKind::MisalignedAddress, message));
        }
        Ok(())
    }

    /// The offset of a level, and the bytes from one texel to the next on each axis.
    fn placement(&self, layout: Layout, level: u32) -> (usize, [usize; 3]) {
        let texel = self.texel_bytes();
        if layout == Layout::Packed {
            let [width, height, _] = self.level_size(level).map_each(|n| n as usize);
            return (
                self.level_offset(level) as usize,
                [texel, texel * width, texel * width * height],
            );
        }
        let room = |level: u32| {
            let [width, height, _] = self.size.map_each(|n| n.div_ceil(1 << level) as usize);
            ((width * texel).next_multiple_of(PITCH_ALIGNMENT), height)
        };
        let from = |first| {
            (first..self.levels)
                .map(room)
                .sum_of(|(pitch, rows)| pitch * rows)
        };
        let pitch = match layout {
            Layout::NarrowPitched => (self.size[0].div_ceil(1 << level) as usize * texel)
                .next_multiple_of(PITCH_ALIGNMENT / 2),
            _ => room(level).0,
        };
        (from(level + 1), [texel, pitch, from(0)])
    }

    fn bytes_in(&self, layout: Layout) -> usize {
        match layout {
            Layout::Packed => self.bytes() as usize,
            _ => self.placement(layout, 0).1[2] * self.size[2] as usize,
        }
    }

    /// The filtered channels at `coordinates`, of which those past `dimensions` are ignored.
    pub fn sample(
        &self,
        view: &View,
        sampler: &Sampler,
        coordinates: [f32; 3],
        lod: f32,
    ) -> Result<[f32; 4]> {
        self.sample_in(view, Layout::Packed, sampler, coordinates, lod)
    }

    pub(crate) fn sample_in(
        &self,
        view: &View,
        layout: Layout,
        sampler: &Sampler,
        coordinates: [f32; 3],
        lod: f32,
    ) -> Result<[f32; 4]> {
        self.check()?;
        let (buffer, start) = view.locate(self.address, self.bytes_in(layout), false)?;
        let (step, channels) = (self.channel.bytes(), self.channels as usize);
        let lod = lod
            .max(0.0)
            .min(sampler.max_lod.max(0.0))
            .min((self.levels - 1) as f32);
        let mut sum = [-0.0; 4];
        for (level, level_weight) in sampler.mip_filter.taps(f64::from(lod) + 0.5) {
            let size = self.level_size(level as u32);
            let (offset, strides) = self.placement(layout, level as u32);
            let [xs, ys, zs] = [0, 1, 2].map_each(|axis| {
                let position = f64::from(coordinates[axis]) * f64::from(size[axis]);
                let taps = sampler.filter.taps(if axis < self.dimensions as usize {
                    position
                } else {
                    0.5
                });
                taps.map(move |(index, weight)| {
                    (sampler.wrap[axis].place(index, size[axis]), weight)
                })
            });
            for (z, z_weight) in zs {
                for (y, y_weight) in ys.clone() {
                    for (x, x_weight) in xs.clone() {
                        let texel =
                            (|| Some(start + offset + texel_offset(strides, [x?, y?, z?])))();
                        let weight = level_weight * z_weight * y_weight * x_weight;
                        for (channel, sum) in sum[..channels].iter_mut().enumerate() {
                            let read =
                                |at| self.channel.decode(buffer.load(at + channel * step, step));
                            *sum += weight * f64::from(texel.map_or(sampler.border[channel], read));
                        }
                    }
                }
            }
        }
        sum[channels..].copy_from_slice(&[0.0, 0.0, 0.0, 1.0][channels..]);
        Ok(sum.map_each(|channel| channel as f32))
    }

    /// Converts `value` to the image's format and writes it to a texel of the first level.
    pub fn store(&self, view: &View, at: [u32; 3], value: [f32; 4]) -> Result<()> {
        self.store_in(view, Layout::Packed, at, value)
    }

    pub(crate) fn store_in(
        &self,
        view: &View,
        layout: Layout,
        at: [u32; 3],
        value: [f32; 4],
    ) -> Result<()> {
        self.check()?;
        let (buffer, start) = view.locate(self.address, self.bytes_in(layout), true)?;
        if at
            .iter()
            .beside(self.size.each())
            .any(|(&at, size)| at >= size)
        {
            let message = format!("texel {at:?} is outside an image of {:?}", self.size);
            return Err(Error::new(ErrorKind::WildAddress, message));
        }
        let (offset, strides) = self.placement(layout, 0);
        let (texel, step) = (
            start + offset + texel_offset(strides, at),
            self.channel.bytes(),
        );
        for (channel, &value) in value[..self.channels as usize].iter().enumerate() {
            buffer.store(texel + channel * step, step, self.channel.encode(value));
        }
        Ok(())
    }
}
