//! The formats of buffer elements whose channels are all 8, 16 or 32 bits wide.

use crate::amdgpu::family::Generation::{self, Gfx9};
use crate::amdgpu::ops::{F16, Float};
use isowave_lean::*;

#[derive(Clone, Copy, PartialEq)]
enum Number {
    Unorm,
    Snorm,
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    Float,
}

const NUMBERS: [Number; 7] = {
    use Number::*;
    [Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float]
};

/// Each layout's channels and their bits, its data format on CDNA, and its first format on RDNA.
const LAYOUTS: [(usize, u32, u32, u32); 10] = [
    (1, 8, 1, 1),
    (1, 16, 2, 7),
    (2, 8, 3, 14),
    (1, 32, 4, 20),
    (2, 16, 5, 23),
    (4, 8, 10, 42),
    (2, 32, 11, 48),
    (4, 16, 12, 51),
    (3, 32, 13, 58),
    (4, 32, 14, 61),
];

#[derive(Clone, Copy)]
pub struct Format {
    pub channels: usize,
    bits: u32,
    number: Number,
}

impl Format {
    pub fn numbered(format: u32, generation: Generation) -> Option<Self> {
        LAYOUTS.each().find_map(|(channels, bits, data, first)| {
            let numbers = match bits {
                8 => &NUMBERS[..6],
                16 => &NUMBERS[..],
                _ => &NUMBERS[4..],
            };
            let number = match (generation, format as usize % 8) {
                (Gfx9, _) if format / 8 != data => return None,
                (Gfx9, 7) => Number::Float,
                (Gfx9, index) => *NUMBERS[..6].get(index)?,
                _ => *numbers.get(format.checked_sub(first)? as usize)?,
            };
            numbers.contains(&number).then_some(Self {
                channels,
                bits,
                number,
            })
        })
    }

    pub fn channel_bytes(self) -> u64 {
        u64::from(self.bits / 8)
    }

    pub fn bytes(self) -> u8 {
        self.channels as u8 * self.channel_bytes() as u8
    }

    /// What a register holds for the number one.
    pub fn one(self) -> u32 {
        match self.number {
            Number::Uint | Number::Sint => 1,
            _ => 1f32.to_bits(),
        }
    }

    fn largest(self) -> u32 {
        u32::MAX >> (32 - self.bits)
    }

    /// A channel of an element, as a register holds it. One that is missing reads as in an image.
    pub fn decode(self, element: u128, channel: usize) -> u32 {
        if channel >= self.channels {
            return self.one() * u32::from(channel == 3);
        }
        let raw = (element >> (self.bits * channel as u32)) as u32 & self.largest();
        let signed = (raw << (32 - self.bits)) as i32 >> (32 - self.bits);
        let float = match self.number {
            Number::Unorm => raw as f32 / self.largest() as f32,
            Number::Snorm => (signed as f32 / (self.largest() / 2) as f32).max(-1.0),
            Number::Uscaled => raw as f32,
            Number::Sscaled => signed as f32,
            Number::Float if self.bits == 16 => F16(raw as u16).widen() as f32,
            Number::Sint => return signed as u32,
            Number::Uint | Number::Float => return raw,
        };
        float.to_bits()
    }

    /// A register's value, in its channel's place. It is rounded to nearest and clamped.
    pub fn encode(self, word: u32, channel: usize) -> u128 {
        let value = f64::from(f32::from_bits(word));
        let (largest, positive) = (i64::from(self.largest()), i64::from(self.largest() / 2));
        let scaled = |scale: i64| (value * scale as f64).round_ties_even() as i64;
        let raw = match self.number {
            Number::Unorm => scaled(largest).clamp(0, largest),
            Number::Snorm => scaled(positive).clamp(-positive, positive),
            Number::Uscaled => scaled(1).clamp(0, largest),
            Number::Sscaled => scaled(1).clamp(!positive, positive),
            Number::Uint => i64::from(word).min(largest),
            Number::Sint => i64::from(word as i32).clamp(!positive, positive),
            Number::Float if self.bits == 16 => F16::narrow(value).0.into(),
            Number::Float => word.into(),
        };
        ((raw & largest) as u128) << (self.bits * channel as u32)
    }
}
