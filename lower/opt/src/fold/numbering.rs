//! Value numbering: the instructions in scope, found by what they compute.
//!
//! Entries form a stack with hash chains through it, so leaving a region is a few pops.

use isowave_ir::{Function, Imm, Op, Type, Value};

const NONE: u32 = u32::MAX;

/// What an instruction with one result computes.
#[derive(Clone, Copy)]
pub struct Key<'a> {
    op: Op,
    imm: &'a Imm,
    args: &'a [Value],
    ty: Type,
    /// Tells apart loads that may see different memory.
    epoch: u32,
    hash: u32,
}

impl<'a> Key<'a> {
    #[inline]
    pub fn new(op: Op, imm: &'a Imm, args: &'a [Value], ty: Type, epoch: u32) -> Self {
        let detail = match imm {
            Imm::Mem(mem) => mem.offset as u32,
            Imm::Object(object) => object.0,
            _ => 0,
        };
        let (newest, operands) = match *args {
            [] => (0, 0),
            [a] => (a.0, a.0),
            [a, b] => (a.0.max(b.0), a.0.wrapping_mul(0x0101_0193) ^ b.0),
            [a, b, c, ..] => (
                a.0.max(b.0).max(c.0),
                (a.0.wrapping_mul(0x0101_0193) ^ b.0).wrapping_mul(0x0101_0193) ^ c.0,
            ),
        };
        let mixed = (op as u32 ^ detail << 8 ^ epoch << 16).wrapping_mul(0x85eb_ca6b) ^ operands;
        // Neighbours in the program get neighbouring buckets, so a long function keeps to the cache.
        // The bits that are scattered go above those of any bucket, and below the twelfth.
        let (near, scattered) = (2 * newest + epoch, mixed.wrapping_mul(0x9e37_79b1));
        let hash = near
            .wrapping_add(detail)
            .wrapping_add(scattered >> 20 | scattered << 12 & 0xff00_0000);
        Self {
            op,
            imm,
            args,
            ty,
            epoch,
            hash,
        }
    }
}

#[derive(Clone, Copy)]
struct Entry {
    value: Value,
    epoch: u32,
    hash: u32,
    next: u32,
}

pub struct Numbering {
    buckets: Vec<u32>,
    entries: Vec<Entry>,
}

impl Numbering {
    pub fn with_room_for(values: usize) -> Self {
        Self {
            buckets: vec![NONE; (2 * values).next_power_of_two()],
            entries: Vec::with_capacity(values),
        }
    }

    #[inline]
    pub fn find(&self, func: &Function, key: &Key) -> Option<Value> {
        let (entries, mut next) = (
            self.entries.as_slice(),
            (*self.buckets)[self.bucket(key.hash)],
        );
        while next != NONE {
            let entry = &entries[next as usize];
            if entry.hash == key.hash && entry.epoch == key.epoch {
                let inst = func.def(entry.value)?;
                if inst.op == key.op
                    && *inst.args == *key.args
                    && inst.imm == *key.imm
                    && func.ty(entry.value) == key.ty
                {
                    return Some(entry.value);
                }
            }
            next = entry.next;
        }
        None
    }

    #[inline]
    pub fn insert(&mut self, key: &Key, value: Value) {
        if self.entries.len() == self.buckets.len() {
            self.grow();
        }
        self.push(Entry {
            value,
            epoch: key.epoch,
            hash: key.hash,
            next: NONE,
        });
    }

    fn grow(&mut self) {
        let larger = Self::with_room_for(2 * self.len());
        for &entry in &std::mem::replace(self, larger).entries {
            self.push(entry);
        }
    }

    #[inline]
    fn push(&mut self, mut entry: Entry) {
        let bucket = self.bucket(entry.hash);
        entry.next = std::mem::replace(&mut (*self.buckets)[bucket], self.entries.len() as u32);
        self.entries.push(entry);
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn truncate(&mut self, len: usize) {
        while self.entries.len() > len
            && let Some(entry) = self.entries.pop()
        {
            let bucket = self.bucket(entry.hash);
            self.buckets[bucket] = entry.next;
        }
    }

    #[inline(always)]
    fn bucket(&self, hash: u32) -> usize {
        hash as usize & (self.buckets.len() - 1)
    }
}
