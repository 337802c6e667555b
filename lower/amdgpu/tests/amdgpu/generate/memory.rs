//! Loads, stores and atomics in every space, and through buffer descriptors.

use super::{Generator, INPUT_BYTES, OWN_BYTES, THREADS, WORKSPACE};
use crate::harness::{BY_VALUE, INPUT};
use isowave_ir::Type::{I32, I64};
use isowave_ir::{BufferAccess, Flags, Imm, Mem, Object, Op, Order, Type, Value, Width};

impl Generator {
    pub(super) fn advance(&mut self, pointer: Value, mut offset: Value) -> Value {
        if self.b.ty(pointer).bits() == 64 {
            offset = self.b.op(Op::ZExt, &[offset]);
        }
        self.b.op(Op::PtrAdd, &[pointer, offset])
    }

    /// An aligned place for `size` bytes among the first `limit` after `start`.
    fn place(&mut self, start: Value, limit: u32, size: u32, uniform: bool) -> (Value, Mem) {
        let (index, half) = (self.value(I32, uniform), u64::from(limit / 2));
        let index = self.with(Op::And, index, (half - 1) & !u64::from(size - 1));
        let mut pointer = self.advance(start, index);
        let mut offset = self.random.i32(0..=half as i32 / size as i32) * size as i32;
        if self.b.ty(pointer) != Type::FLAT && self.random.u32(..4) == 0 {
            let detour = self.random.i32(-70_000..70_000) >> self.random.u32(..16);
            let step = self.b.constant(
                if self.b.ty(pointer).bits() == 64 {
                    I64
                } else {
                    I32
                },
                detour as u64,
            );
            (pointer, offset) = (self.b.op(Op::PtrAdd, &[pointer, step]), offset - detour);
        }
        (pointer, Mem::new(Width::Full, offset, size))
    }

    pub(super) fn memory(&mut self, uniform: bool) {
        let ty = self.random.choice([I32, I32, I64]).unwrap();
        let count = self.random.choice([1, 1, 2, 16 / ty.bytes()]).unwrap();
        let narrow = ty == I32 && count == 1 && self.random.bool();
        let width = if narrow {
            self.random
                .choice([Width::U8, Width::I8, Width::U16, Width::I16])
                .unwrap()
        } else {
            Width::Full
        };
        let (types, size) = (vec![ty; count as usize], width.bytes(ty) * count);
        let own = self.own[self.random.usize(..self.own.len())];
        let (op, args, mem, results) = match self.random.u32(..7) {
            0 if self.is_callee || self.random.bool() => return self.buffer(ty, count, width),
            0 => {
                let size = width.bytes(ty);
                let offset = BY_VALUE.0 + self.random.u32(..BY_VALUE.1 / size) * size;
                (
                    Op::Param,
                    Vec::new(),
                    Mem::new(width, offset as i32, size),
                    vec![ty],
                )
            }
            1 | 2 => {
                let n = self.random.usize(..2);
                let (pointer, mem) =
                    self.place(self.tables[n], [INPUT_BYTES as u32, 64][n], size, uniform);
                (
                    Op::Load,
                    vec![pointer],
                    Mem {
                        width,
                        invariant: true,
                        object: Some([INPUT, Object(4)][n]),
                        ..mem
                    },
                    types,
                )
            }
            3 | 4 => {
                let (pointer, mem) = self.place(own, WORKSPACE, size, uniform);
                (Op::Load, vec![pointer], Mem { width, ..mem }, types)
            }
            5 => {
                let (pointer, mem) = self.place(own, WORKSPACE, size, uniform);
                let width = [Width::U8, Width::U16, Width::Full][size.min(4) as usize / 2];
                (
                    Op::Store,
                    [vec![pointer], self.values(&types, false)].concat(),
                    Mem { width, ..mem },
                    Vec::new(),
                )
            }
            _ => return self.atomic(own, ty),
        };
        let results = self.b.inst(op, Imm::Mem(mem), &args, &results);
        self.scope.extend(
            results
                .iter()
                .map(|value| (value, op == Op::Param || uniform && mem.invariant)),
        );
    }

    /// An integer operation that reads and writes.
    fn update(&mut self, ty: Type) -> Op {
        let suits = |op: &&Op| match op {
            Op::AtomicInc | Op::AtomicDec => ty == I32,
            Op::Fence | Op::AtomicFAdd | Op::BufferAtomic => false,
            _ => op.is(Flags::ATOMIC) && op.is(Flags::READS) && op.is(Flags::WRITES),
        };
        *self
            .random
            .choice(Op::ALL.iter().filter(suits).collect::<Vec<_>>())
            .unwrap()
    }

    /// Reads the input or changes the thread's own output through a descriptor, often out of range.
    fn buffer(&mut self, ty: Type, count: u32, width: Width) {
        let (count, size) = (if ty == I64 { 1 } else { count as usize }, width.bytes(ty));
        let (stride, writes) = (self.random.choice([0, 32]).unwrap(), self.random.bool());
        let (uniform, zero) = (self.random.bool(), self.b.i32(0));
        let (mut index, mut offset) = (self.value(I32, uniform), self.value(I32, false));
        let mut mem = Mem {
            buffer: BufferAccess {
                stride,
                ..BufferAccess::RAW
            },
            ..Mem::new(width, 0, size)
        };
        (mem.buffer.coherent, mem.buffer.streaming) = (self.random.bool(), self.random.bool());
        let within = u64::from(8 & !(size - 1));
        let (base, bytes) = if writes {
            let (inside, far) = (
                self.with(Op::And, offset, within),
                self.with(Op::And, index, 1 << 31),
            );
            (index, offset) = match stride {
                0 => (zero, self.b.op(Op::Add, &[self.output[1], inside])),
                _ => (self.with(Op::ShrU, self.output[1], 5), inside),
            };
            let outside = if stride == 0 { &mut offset } else { &mut index };
            *outside = self.b.op(Op::Or, &[*outside, far]);
            (self.output[0], 2 * THREADS * OWN_BYTES)
        } else {
            let masks = [0, 0xf0, 0xfff, u32::MAX].map(u64::from);
            let mask = self.random.choice(masks).unwrap();
            (index, offset) = match stride {
                0 => (zero, self.with(Op::And, index, mask & !u64::from(size - 1))),
                _ => (
                    self.with(Op::And, index, mask),
                    self.with(Op::And, offset, within),
                ),
            };
            let most = if stride == 0 {
                1 << self.random.u32(..14)
            } else {
                8 / size
            };
            mem.offset = (self.random.u32(..=most) * size) as i32;
            (self.tables[0], INPUT_BYTES as u32)
        };
        let records = (bytes - self.random.u32(..bytes / 8) * 8) / u32::from(stride).max(1);
        let mut args = vec![base, self.b.i32(records), index, offset];
        let (op, results) = match writes {
            false => (Op::BufferLoad, count),
            true if width == Width::Full && self.random.bool() => {
                let update = *mem.buffer.atomic.insert(self.update(ty));
                args.extend(
                    self.values(&vec![ty; 1 + usize::from(update == Op::AtomicCas)], false),
                );
                (Op::BufferAtomic, 1)
            }
            true => {
                mem.width = [Width::U8, Width::U16, Width::Full][size.min(4) as usize / 2];
                args.extend(self.values(&vec![ty; count], false));
                (Op::BufferStore, 0)
            }
        };
        let results = self.b.inst(op, Imm::Mem(mem), &args, &vec![ty; results]);
        self.scope
            .extend(results.iter().map(|value| (value, false)));
    }

    fn atomic(&mut self, own: Value, ty: Type) {
        let ops = [
            Op::AtomicLoad,
            Op::AtomicStore,
            self.update(ty),
            self.update(ty),
            self.update(ty),
        ];
        let op = self.random.choice(ops).unwrap();
        let (pointer, mem) = self.place(own, WORKSPACE, ty.bytes(), false);
        let order = self.random.choice([Order::Relaxed, Order::SeqCst]).unwrap();
        let mut args = vec![pointer];
        if op == Op::AtomicCas {
            args.push(if self.random.bool() {
                self.b.load(ty, pointer, mem)
            } else {
                self.value(ty, false)
            });
        }
        args.extend((op != Op::AtomicLoad).then(|| self.value(ty, false)));
        let results = Vec::from_iter((op != Op::AtomicStore).then_some(ty));
        let results = self
            .b
            .inst(op, Imm::Mem(Mem { order, ..mem }), &args, &results);
        self.scope
            .extend(results.iter().map(|value| (value, false)));
    }
}
