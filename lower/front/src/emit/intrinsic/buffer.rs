//! Buffer accesses, by descriptor and by address. Both move a value as the same pieces: dwords, and
//! numbers that are narrower. `library/buffer/access.rs` declares the structs that are passed here.

use std::rc::Rc;

use isowave_ir::lean::*;
use isowave_ir::{BufferAccess, Format, Imm, Mem, Op, Order, Pin, Type, Value, Width};

use crate::compiler::{Result, refuse};
use crate::emit::{Emit, Values};
use crate::types::{Layout, Scalar, Ty};

#[derive(Clone, Copy)]
struct Piece {
    offset: u64,
    ty: Type,
    width: Width,
}

impl Piece {
    fn end(self) -> u64 {
        self.offset + u64::from(self.width.bytes(self.ty))
    }

    /// Stores have no signed widths.
    fn for_store(self) -> Self {
        let width = match self.width {
            Width::I8 => Width::U8,
            Width::I16 => Width::U16,
            other => other,
        };
        Self { width, ..self }
    }

    /// `align` is that of the whole value.
    fn mem(self, align: u64) -> Mem {
        let align = 1 << (align | self.offset).trailing_zeros();
        Mem::new(self.width, self.offset as i32, align)
    }
}

fn pieces(layout: &Layout) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for leaf in &layout.leaves {
        let (offset, ty, width) = (leaf.offset, leaf.scalar.ty(), leaf.scalar.width());
        if ty.bytes() == 8 {
            let ty = Type::I32;
            pieces.extend_from_slice(&[offset, offset + 4].map_each(|offset| Piece {
                offset,
                ty,
                width,
            }));
        } else {
            pieces.push(Piece { offset, ty, width });
        }
    }
    pieces
}

/// The pieces that one instruction can move.
fn runs(pieces: &[Piece]) -> impl Iterator<Item = &[Piece]> {
    let joins = |a: &Piece, b: &Piece| {
        [a.width, b.width] == [Width::Full; 2] && a.ty == b.ty && a.end() == b.offset
    };
    pieces.chunk_by(joins).flat_each(|run| run.chunks(4))
}

fn format(stored: Scalar, value: Type, is_half: bool) -> Format {
    let signed = matches!(stored, Scalar::Int(int) if int.signed);
    let [unsigned_form, signed_form] = match (value, stored.size()) {
        _ if is_half => [Format::F16; 2],
        (Type::F32, 1) => [Format::Unorm8, Format::Snorm8],
        (Type::F32, 2) => [Format::Unorm16, Format::Snorm16],
        (Type::F32, _) => [Format::F32; 2],
        (_, 1) => [Format::U8, Format::I8],
        (_, 2) => [Format::U16, Format::I16],
        _ => [Format::U32, Format::I32],
    };
    if signed { signed_form } else { unsigned_form }
}

impl Emit<'_, '_> {
    pub(super) fn need_buffer(&mut self, slice: &[Value]) -> Values {
        (self.b).inst(Op::NeedSpace, Imm::Pin(Pin::Buffer), &slice[..1], &[]);
        for &part in slice {
            if !self.b.func.is_literal(part) {
                self.b.inst(Op::NeedDescriptor, Imm::None, &[part], &[]);
            }
        }
        Few::None
    }

    pub(super) fn movable(&mut self, ty: Ty) -> Result<Rc<Layout>> {
        let layout = self.layout(ty)?;
        if layout.is_large() {
            return refuse("this element is too large to move at once: index the buffer");
        }
        Ok(layout)
    }

    /// What the library has made sure is known.
    fn fixed(&self, value: Value) -> Result<u64> {
        (self.known(value)).map_or_else(|| refuse("isowave lost a buffer access's form"), Ok)
    }

    fn policy(&self, cache: &[Value]) -> Result<BufferAccess> {
        let cache = self.fixed(cache[0])?;
        Ok(BufferAccess {
            coherent: cache == 1,
            streaming: cache == 2,
            ..BufferAccess::RAW
        })
    }

    fn described(&self, at: &[Value], policy: BufferAccess) -> Result<BufferAccess> {
        let stride = self.fixed(at[4])? as u16;
        Ok(BufferAccess { stride, ..policy })
    }

    fn join(&mut self, layout: &Layout, pieces: &[Value]) -> Values {
        let mut rest = pieces;
        let mut leaf = |ty: Type| {
            let own;
            (own, rest) = rest.split_at(ty.bytes() as usize / 4);
            match ty {
                Type::I64 => self.op(Op::Pair, own),
                Type::F64 => {
                    let bits = self.op(Op::Pair, own);
                    self.typed_op(Op::Bitcast, &[bits], ty)
                }
                _ => own[0],
            }
        };
        layout.types().each().map_few(&mut leaf)
    }

    fn split(&mut self, leaves: &[Value]) -> Values {
        let mut pieces = Few::None;
        for &leaf in leaves {
            let bits = match self.b.ty(leaf) {
                Type::F64 => self.typed_op(Op::Bitcast, &[leaf], Type::I64),
                Type::I64 => leaf,
                _ => {
                    pieces.push(leaf);
                    continue;
                }
            };
            pieces.push_all([Op::Trunc, Op::High].map_each(|half| self.op(half, &[bits])));
        }
        pieces
    }

    pub(super) fn buffer_load(&mut self, ty: Ty, args: &[Values]) -> Result<Values> {
        let (at, layout) = (&args[0], self.movable(ty)?);
        let buffer = self.described(at, self.policy(&args[1])?)?;
        let mut values = Vec::new();
        for run in runs(&pieces(&layout)) {
            let mem = run[0].mem(layout.align.min(4));
            let (imm, types) = (Imm::Mem(Mem { buffer, ..mem }), vec![run[0].ty; run.len()]);
            values.push_all(self.b.inst(Op::BufferLoad, imm, &at[..4], &types).iter());
        }
        Ok(self.join(&layout, &values))
    }

    pub(super) fn buffer_store(&mut self, ty: Ty, args: &[Values]) -> Result<Values> {
        let (at, layout) = (&args[0], self.movable(ty)?);
        let buffer = self.described(at, self.policy(&args[1])?)?;
        let values = self.split(&args[2]);
        let mut values = values.iter().copied();
        for run in runs(&pieces(&layout)) {
            let mem = run[0].for_store().mem(layout.align.min(4));
            let mut operands = at[..4].to_vec();
            operands.push_all(values.by_ref().take(run.len()));
            let imm = Imm::Mem(Mem { buffer, ..mem });
            self.b.inst(Op::BufferStore, imm, &operands, &[]);
        }
        Ok(Few::None)
    }

    /// `types` are the stored one and the value's. A store has the value as its last argument.
    pub(super) fn formatted(&mut self, types: &[Ty], args: &[Values]) -> Result<Values> {
        let (stored, channels) = (self.movable(types[0])?, self.movable(types[1])?.types());
        let (Some(leaf), 1 | 2 | 4) = (stored.leaves.first(), channels.len()) else {
            return refuse("a format has 1, 2 or 4 channels");
        };
        let (at, is_half) = (&args[0], self.fixed(args[2][0])? != 0);
        let imm = Imm::Mem(Mem {
            buffer: BufferAccess {
                format: Some(format(leaf.scalar, channels[0], is_half)),
                ..self.described(at, self.policy(&args[1])?)?
            },
            ..Mem::new(Width::Full, 0, stored.align as u32)
        });
        let results = match args.get(3) {
            Some(value) => (self.b).inst(Op::BufferStore, imm, &[&at[..4], value].concat(), &[]),
            None => self.b.inst(Op::BufferLoad, imm, &at[..4], &channels),
        };
        Ok(results.iter().collect_few())
    }

    /// The arguments are the operation's name, the place, the operands and the ordering.
    pub(super) fn buffer_atomic(&mut self, result: Ty, args: &[Values]) -> Result<Values> {
        let (at, types) = (&args[1], self.layout(result)?.types());
        let mem = Mem {
            buffer: BufferAccess {
                atomic: Some(self.atomic_op(&args[0])?),
                ..self.described(at, BufferAccess::RAW)?
            },
            ..Mem::atomic(types[0], Order::Relaxed)
        };
        let operands = [&at[..4], &args[2]].concat();
        Ok(self.ordered(Op::BufferAtomic, mem, args[3][0], &operands, &types))
    }

    pub(super) fn plain_load(&mut self, ty: Ty, args: &[Values]) -> Result<Values> {
        let layout = self.movable(ty)?;
        let values = self.piecewise(&args[0], &args[1], &pieces(&layout), None)?;
        Ok(self.join(&layout, &values))
    }

    pub(super) fn plain_store(&mut self, ty: Ty, args: &[Values]) -> Result<Values> {
        let mut pieces = pieces(&*self.movable(ty)?);
        for piece in pieces.iter_mut() {
            *piece = piece.for_store();
        }
        let values = self.split(&args[2]);
        self.piecewise(&args[0], &args[1], &pieces, Some(&values))
    }

    /// Loads each piece that there is room for, or stores it. A coherent access is a relaxed atomic.
    fn piecewise(
        &mut self,
        at: &[Value],
        cache: &[Value],
        pieces: &[Piece],
        stored: Option<&[Value]>,
    ) -> Result<Values> {
        let (policy, align) = (self.policy(cache)?, self.fixed(at[3])?);
        let pointer = self.b.op(Op::PtrAdd, &at[..2]);
        let op = match (stored, policy.coherent) {
            (None, false) => Op::Load,
            (None, true) => Op::AtomicLoad,
            (Some(_), false) => Op::Store,
            (Some(_), true) => Op::AtomicStore,
        };
        let mut loaded = Few::None;
        for (index, piece) in pieces.iter().enumerate() {
            let mut mem = piece.mem(align);
            mem.buffer.streaming = policy.streaming;
            let (operands, types) = match stored {
                Some(values) => (vec![pointer, values[index]], Vec::new()),
                None => (vec![pointer], vec![piece.ty]),
            };
            let end = self.b.i64(piece.end());
            let fits = self.op(Op::LeU, &[end, at[2]]);
            let values = self.either(
                fits,
                &types,
                |this| (this.b.inst(op, Imm::Mem(mem), &operands, &types).iter()).collect_few(),
                |this| types.iter().map_few(|&ty| this.b.constant(ty, 0)),
            );
            loaded.push_all(values.iter().copied());
        }
        Ok(loaded)
    }
}
