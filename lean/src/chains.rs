//! A hash table of positions in a vector. Until one is removed from the middle, those with one hash
//! come newest first.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
struct Link {
    hash: u32,
    next: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Chains {
    /// None, or a power of two of them.
    buckets: Vec<u32>,
    links: Vec<Link>,
}

#[inline]
pub fn hash_of<Q: Hash + ?Sized>(key: &Q) -> u32 {
    let mut hasher = FxHasher::default();
    key.hash(&mut hasher);
    hasher.finish() as u32
}

impl Chains {
    pub fn len(&self) -> usize {
        self.links.len()
    }

    pub fn clear(&mut self) {
        self.links.clear();
        self.buckets.clear();
    }

    /// The first position with this hash.
    #[inline]
    pub fn first(&self, hash: u32) -> Option<usize> {
        match self.buckets.as_slice() {
            [] => None,
            buckets => self.seek(buckets[hash as usize & (buckets.len() - 1)], hash),
        }
    }

    /// The next position with the hash of this one.
    #[inline]
    pub fn next(&self, at: usize) -> Option<usize> {
        let link = self.links[at];
        self.seek(link.next, link.hash)
    }

    #[inline]
    fn seek(&self, mut at: u32, hash: u32) -> Option<usize> {
        let links = self.links.as_slice();
        while at != NONE {
            if links[at as usize].hash == hash {
                return Some(at as usize);
            }
            at = links[at as usize].next;
        }
        None
    }

    pub fn push(&mut self, hash: u32) -> usize {
        let at = self.links.len();
        if 2 * at >= self.buckets.len() {
            self.grow(2 * at);
        }
        self.links.push(Link { hash, next: NONE });
        self.link(at);
        at
    }

    /// Makes room for so many positions in all.
    pub fn grow(&mut self, room: usize) {
        let (room, len) = (room.max(8).next_power_of_two(), self.links.len());
        self.buckets = vec![NONE; 2 * room];
        self.links.reserve(room - len);
        for earlier in 0..len {
            self.link(earlier);
        }
    }

    fn link(&mut self, at: usize) {
        let (link, buckets) = (&mut self.links[at], self.buckets.as_mut_slice());
        let head = &mut buckets[link.hash as usize & (buckets.len() - 1)];
        (link.next, *head) = (*head, at as u32);
    }

    fn unlink(&mut self, at: usize) {
        let Link { hash, next } = self.links[at];
        let bucket = hash as usize & (self.buckets.len() - 1);
        let mut pointer = &mut self.buckets[bucket];
        while *pointer as usize != at {
            let before = *pointer as usize;
            pointer = &mut self.links[before].next;
        }
        *pointer = next;
    }

    pub fn swap_remove(&mut self, at: usize) {
        let last = self.links.len() - 1;
        self.unlink(last);
        if at != last {
            self.unlink(at);
            self.links[at] = self.links[last];
            self.link(at);
        }
        self.links.pop();
    }
}
