//! Who last touched each byte of one address space.
//!
//! A word has one record until part of it is accessed alone. A record keeps the last write and two of
//! the reads since, as far apart as possible: a write that barriers order after both is after all.

use super::timeline::{Published, Timeline};
use super::{Access, Space, Stamp};
use isowave_lean::*;
use std::num::NonZeroU32;
use std::ops::Range;

const PAGE_WORDS: u64 = 256;

/// An earlier access that races with the present one.
pub struct Conflict {
    pub earlier: Stamp,
    pub address: u64,
}

/// The present access.
struct Now<'a> {
    timeline: &'a Timeline,
    stamp: Stamp,
    space: Space,
}

impl Now<'_> {
    fn follows(&self, earlier: Stamp) -> bool {
        self.timeline
            .precedes(earlier, self.stamp.thread(), self.space)
    }

    fn must_follow(&self, earlier: &[Stamp]) -> Result<(), Stamp> {
        let includes_both = |other: Stamp| {
            self.timeline.share_a_block(other, self.stamp)
                || !other.has_block_scope() && !self.stamp.has_block_scope()
        };
        for &other in earlier {
            let are_atomic = other.is_atomic() && self.stamp.is_atomic() && includes_both(other);
            if !are_atomic && !self.follows(other) {
                return Err(other);
            }
        }
        Ok(())
    }

    fn add_to(&self, [first, second]: &mut [Stamp; 2]) {
        let distance = |other| self.timeline.distance(*first, other);
        if self.follows(*first) {
            *first = self.stamp;
        } else if self.follows(*second) || distance(self.stamp) > distance(*second) {
            *second = self.stamp;
        }
    }
}

/// The accesses that are not atomic.
#[derive(Clone, Copy, Default)]
struct Plain {
    write: Stamp,
    reads: [Stamp; 2],
}

impl Plain {
    /// Says whether the bytes had been written.
    fn record(&mut self, now: &Now<'_>) -> Result<bool, Stamp> {
        let written = self.write != Stamp::NONE;
        now.must_follow(&[self.write])?;
        if now.stamp.writes() {
            now.must_follow(&self.reads)?;
        }
        match (now.stamp.is_atomic(), now.stamp.writes()) {
            (true, _) => {}
            (false, true) => (self.write, self.reads) = (now.stamp, [Stamp::NONE; 2]),
            (false, false) => now.add_to(&mut self.reads),
        }
        Ok(written)
    }
}

#[derive(Clone, Default)]
struct Atomic {
    writes: [Stamp; 2],
    reads: [Stamp; 2],
    published: Published,
}

impl Atomic {
    fn record(&mut self, now: &Now<'_>) -> Result<bool, Stamp> {
        let written = self.writes[0] != Stamp::NONE;
        now.must_follow(&self.writes)?;
        if now.stamp.writes() {
            now.must_follow(&self.reads)?;
        }
        match (now.stamp.is_atomic(), now.stamp.writes()) {
            (true, true) => now.add_to(&mut self.writes),
            (true, false) => now.add_to(&mut self.reads),
            (false, true) => self.published = Published::default(),
            (false, false) => {}
        }
        Ok(written)
    }
}

/// A place in one of the history's lists, counting from one.
type Number = Option<NonZeroU32>;

#[derive(Clone, Copy, Default)]
struct Word {
    whole: Plain,
    atomic: Number,
    bytes: Number,
}

#[derive(Default)]
pub struct History {
    /// Each page's place in `words`, and the last that was looked up.
    pages: Map<u64, usize>,
    recent: Option<(u64, usize)>,
    words: Vec<Word>,
    bytes: Vec<[(Plain, Number); 4]>,
    atomics: Vec<Atomic>,
}

impl History {
    pub fn clear(&mut self) {
        self.words.fill(Word::default());
        self.bytes.clear();
        self.atomics.clear();
    }

    /// Says whether all the bytes had been written.
    pub fn record(
        &mut self,
        timeline: &mut Timeline,
        access: &Access,
        stamp: Stamp,
        address: u64,
    ) -> Result<bool, Conflict> {
        if let Some(ordering) = access.atomic.filter(|_| access.reads) {
            timeline.hear(
                stamp.thread(),
                ordering,
                self.published(address, access.size),
            );
        }
        let now = Now {
            timeline,
            stamp,
            space: access.space,
        };
        let (mut at, end, mut written) = (address, address + access.size as u64, true);
        while at < end {
            let (start, len) = (at as usize % 4, (end - at).min(4 - at % 4));
            let outcome = self.record_in_word(&now, at, start..start + len as usize);
            written &= outcome.map_err(|earlier| Conflict {
                earlier,
                address: at,
            })?;
            at += len;
        }
        if let Some(ordering) = access.atomic.filter(|_| access.writes) {
            let published = self.published(address, access.size);
            timeline.publish(stamp.thread(), ordering, access.reads, published);
        }
        Ok(written)
    }

    fn record_in_word(
        &mut self,
        now: &Now<'_>,
        address: u64,
        part: Range<usize>,
    ) -> Result<bool, Stamp> {
        let (index, mut written) = (self.index(address), true);
        let bytes = self.split(index, part.len());
        let mut record = |plain: &mut Plain, atomic: &mut Number| -> Result<(), Stamp> {
            let mut known = plain.record(now)?;
            if atomic.is_some() || now.stamp.is_atomic() {
                known |= entry(atomic, &mut self.atomics, Atomic::default).record(now)?;
            }
            written &= known;
            Ok(())
        };
        let word = &mut self.words[index];
        match bytes {
            None => record(&mut word.whole, &mut word.atomic)?,
            Some(bytes) => {
                for (plain, atomic) in &mut self.bytes[bytes][part] {
                    record(plain, atomic)?;
                }
            }
        }
        Ok(written)
    }

    /// Where a word's bytes have their own records, as they do from an access of a smaller `size` on.
    fn split(&mut self, index: usize, size: usize) -> Option<usize> {
        let word = &mut self.words[index];
        if size < 4 {
            let byte = |_| {
                let mut own = None;
                if let Some(number) = word.atomic {
                    let copy = self.atomics[number.get() as usize - 1].clone();
                    entry(&mut own, &mut self.atomics, || copy);
                }
                (word.whole, own)
            };
            entry(&mut word.bytes, &mut self.bytes, || array_of(byte));
        }
        word.bytes.map(|number| number.get() as usize - 1)
    }

    /// That of an atomic's first byte.
    fn published(&mut self, address: u64, size: usize) -> &mut Published {
        let index = self.index(address);
        let number = match self.split(index, size) {
            Some(bytes) => &mut self.bytes[bytes][address as usize % 4].1,
            None => &mut self.words[index].atomic,
        };
        &mut entry(number, &mut self.atomics, Atomic::default).published
    }

    fn index(&mut self, address: u64) -> usize {
        let page = address / 4 / PAGE_WORDS;
        let start = match self.recent {
            Some((recent, start)) if recent == page => start,
            _ => *self.pages.entry(page).or_insert_with(|| {
                let start = self.words.len();
                self.words
                    .resize(start + PAGE_WORDS as usize, Word::default());
                start
            }),
        };
        self.recent = Some((page, start));
        start + (address / 4 % PAGE_WORDS) as usize
    }
}

/// The item of that number, which is added if there is no number yet.
fn entry<'a, T>(number: &mut Number, list: &'a mut Vec<T>, make: impl FnOnce() -> T) -> &'a mut T {
    let number = number.get_or_insert_with(|| {
        list.push(make());
        NonZeroU32::MIN.saturating_add(list.len() as u32 - 1)
    });
    &mut list[number.get() as usize - 1]
}
