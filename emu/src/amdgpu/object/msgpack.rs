//! MessagePack, as far as kernel metadata uses it.

use isowave_lean::*;

const MAX_DEPTH: u32 = 16;

pub enum Value<'a> {
    Unsigned(u64),
    Bool(bool),
    Text(&'a str),
    List(Vec<Value<'a>>),
    /// Keys and values in turn.
    Map(Vec<Value<'a>>),
    Other,
}

impl<'a> Value<'a> {
    pub fn parse(mut bytes: &'a [u8]) -> Option<Self> {
        Self::read(&mut bytes, MAX_DEPTH)
    }

    fn read(input: &mut &'a [u8], depth: u32) -> Option<Self> {
        let depth = depth.checked_sub(1)?;
        let items = |input: &mut &'a [u8], count: u64| -> Option<Vec<Self>> {
            (0..count).map(|_| Self::read(input, depth)).collect_some()
        };
        let text = |input: &mut &'a [u8], size: u64| {
            let bytes = input.split_off(..size as usize)?;
            str::from_utf8(bytes).ok().map(Self::Text)
        };
        let tag = unsigned(input, 1)?;
        match tag {
            0x00..=0x7f => Some(Self::Unsigned(tag)),
            0x80..=0x8f => items(input, 2 * (tag - 0x80)).map(Self::Map),
            0x90..=0x9f => items(input, tag - 0x90).map(Self::List),
            0xa0..=0xbf => text(input, tag - 0xa0),
            0xc0 | 0xe0..=0xff => Some(Self::Other),
            0xc2 | 0xc3 => Some(Self::Bool(tag == 0xc3)),
            0xcc..=0xcf => unsigned(input, 1 << (tag - 0xcc)).map(Self::Unsigned),
            0xd0..=0xd3 => {
                let size = 1 << (tag - 0xd0);
                let value = unsigned(input, size)?;
                let negative = value >> (8 * size - 1) != 0;
                Some(if negative {
                    Self::Other
                } else {
                    Self::Unsigned(value)
                })
            }
            0xd9..=0xdb => unsigned(input, 1 << (tag - 0xd9)).and_then(|size| text(input, size)),
            0xdc | 0xdd => {
                let count = unsigned(input, 2 << (tag - 0xdc))?;
                items(input, count).map(Self::List)
            }
            0xde | 0xdf => {
                let count = unsigned(input, 2 << (tag - 0xde))?;
                items(input, 2 * count).map(Self::Map)
            }
            _ => None,
        }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Map(items) = self else { return None };
        let pairs = items.chunks_exact(2);
        let pair = pairs.find(|pair| pair[0].text() == Some(key))?;
        Some(&pair[1])
    }

    pub fn text(&self) -> Option<&'a str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn number(&self) -> Option<u32> {
        match self {
            Self::Unsigned(value) => u32::try_from(*value).ok(),
            _ => None,
        }
    }

    pub fn list(&self) -> Option<&[Self]> {
        match self {
            Self::List(items) => Some(items),
            _ => None,
        }
    }
}

fn unsigned(input: &mut &[u8], size: usize) -> Option<u64> {
    let bytes = input.split_off(..size)?.iter();
    Some(bytes.gather(0, |value, &byte| value << 8 | u64::from(byte)))
}
