//! Value numbering: the instructions in scope, found by what they compute.
//!
//! Entries form a stack with hash chains through it, so leaving a region is a few pops.

use isowave_ir::{Function, Imm, Op, Type, Value};

struct Entry {
    value: Value,
    epoch: u32,
    hash: u32,
    next: Option<u32>,
}

pub struct Numbering {
    buckets: Vec<Option<u32>>,
    entries: Vec<Entry>,
}

impl Default for Numbering {
    fn default() -> Self {
        Self {
            buckets: vec![None; 256],
            entries: Vec::with_capacity(256),
        }
    }
}

fn hash(op: Op, imm: Imm, args: &[Value], epoch: u32) -> u32 {
    let detail = match imm {
        Imm::Mem(mem) => mem.offset as u32,
        Imm::Object(object) => object.0,
        _ => 0,
    };
    let mut hash = op as u32 ^ detail << 8 ^ epoch << 16;
    for arg in args {
        hash = hash.wrapping_mul(0x9e37_79b1) ^ arg.0;
    }
    hash.wrapping_mul(0x9e37_79b1) >> 8
}

impl Numbering {
    /// `epoch` tells apart loads that may see different memory.
    pub fn find(
        &self,
        func: &Function,
        op: Op,
        imm: Imm,
        args: &[Value],
        ty: Type,
        epoch: u32,
    ) -> Option<Value> {
        let hash = hash(op, imm, args, epoch);
        let mut next = self.buckets[self.bucket(hash)];
        while let Some(index) = next {
            let entry = &self.entries[index as usize];
            if entry.hash == hash && entry.epoch == epoch {
                let inst = func.def(entry.value)?;
                if inst.op == op
                    && *inst.args == *args
                    && inst.imm == imm
                    && func.ty(entry.value) == ty
                {
                    return Some(entry.value);
                }
            }
            next = entry.next;
        }
        None
    }

    pub fn insert(&mut self, func: &Function, value: Value, epoch: u32) {
        let inst = func.def(value).expect("only instructions are numbered");
        if self.entries.len() == self.buckets.len() {
            self.buckets = vec![None; 4 * self.buckets.len()];
            (0..self.entries.len()).for_each(|index| self.link(index));
        }
        self.entries.push(Entry {
            value,
            epoch,
            hash: hash(inst.op, inst.imm, &inst.args, epoch),
            next: None,
        });
        self.link(self.entries.len() - 1);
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

    fn link(&mut self, index: usize) {
        let bucket = self.bucket(self.entries[index].hash);
        self.entries[index].next = self.buckets[bucket].replace(index as u32);
    }

    fn bucket(&self, hash: u32) -> usize {
        hash as usize & (self.buckets.len() - 1)
    }
}
