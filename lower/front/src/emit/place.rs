//! Places, and the loads, stores and copies that use them.

use std::rc::Rc;

use isowave_ir::lean::*;
use isowave_ir::{Exit, Imm, Mem, ObjectData, ObjectKind, Op, Type, Unroll, Value, Width};

use super::{Emit, Flow, Values};
use crate::compiler::{Result, ill_typed, refuse};
use crate::tree::{Kind, LocalId, Node};
use crate::types::{Head, Layout, Leaf, Scalar, Shape, Ty};

/// The most that one variable of a thread may hold; no GPU gives a thread more in all.
const MAX_PRIVATE: u64 = 512 << 10;
/// The same while a constant is computed.
const MAX_COMPILE_TIME: u64 = 16 << 20;

#[derive(Clone, Copy)]
pub struct Address {
    pub pointer: Value,
    pub offset: u64,
    /// Of the pointer alone.
    pub align: u64,
}

#[derive(Clone)]
pub enum Place {
    Memory(Address),
    /// The first element, and the length.
    Slice(Address, Value),
    /// A value that has no address until it needs one.
    Values(Values),
}

impl Address {
    pub fn new(pointer: Value, align: u64) -> Self {
        Self {
            pointer,
            offset: 0,
            align,
        }
    }

    pub fn plus(self, bytes: u64) -> Self {
        Self {
            offset: self.offset.wrapping_add(bytes),
            ..self
        }
    }
}

impl Place {
    pub fn of_value(values: Values, layout: &Layout) -> Self {
        if layout.is_large() {
            Self::Memory(Address::new(values[0], layout.align))
        } else {
            Self::Values(values)
        }
    }

    /// A field, or an element at a constant position.
    pub fn part(&self, layout: &Layout, variant: usize, index: usize) -> Self {
        let (offset, first, part) = layout.part(variant, index);
        match self {
            Self::Memory(address) | Self::Slice(address, _) => Self::Memory(address.plus(offset)),
            Self::Values(values) => Self::Values(values[first..][..part.leaves.len()].into()),
        }
    }
}

/// The largest power of two that divides both.
fn common_alignment(align: u64, offset: u64) -> u64 {
    1 << (align | offset).trailing_zeros()
}

impl Emit<'_, '_> {
    pub(super) fn object(&mut self, kind: ObjectKind, align: u64) -> isowave_ir::Object {
        let align = align as u32;
        self.unit.module.objects.push(ObjectData { kind, align })
    }

    pub(super) fn address_of(&mut self, object: isowave_ir::Object) -> Value {
        let data = &self.unit.module.objects[object];
        let op = match data.kind {
            ObjectKind::Private { .. } => Op::Alloca,
            _ => Op::Addr,
        };
        let start = (self.b).inst(op, Imm::Object(object), &[], &[Type::Ptr(data.space())]);
        self.b.op(Op::ToFlat, &[start.get(0)])
    }

    pub(super) fn allocate(&mut self, layout: &Layout) -> Result<Address> {
        let limit = if self.unit.compile_time {
            MAX_COMPILE_TIME
        } else {
            MAX_PRIVATE
        };
        if layout.size > limit {
            return refuse(format!(
                "this value takes {} bytes, and the limit is {limit}: keep it in a buffer, and \
                 borrow it",
                layout.size
            ));
        }
        let size = layout.size as u32;
        let object = self.object(ObjectKind::Private { size }, layout.align);
        Ok(Address::new(self.address_of(object), layout.align))
    }

    pub(super) fn pointer(&mut self, address: Address) -> Value {
        if address.offset == 0 {
            return address.pointer;
        }
        let offset = self.b.i64(address.offset);
        self.b.op(Op::PtrAdd, &[address.pointer, offset])
    }

    fn access(&mut self, address: Address, leaf: Leaf, width: Width) -> (Value, Mem) {
        let address = address.plus(leaf.offset);
        let align = common_alignment(address.align, address.offset) as u32;
        match i32::try_from(address.offset) {
            Ok(offset) => (address.pointer, Mem::new(width, offset, align)),
            Err(_) => (self.pointer(address), Mem::new(width, 0, align)),
        }
    }

    /// Notes that `pointer` is to a new copy of `place`, which will never be written. Reading it then
    /// takes no load, so the optimiser sees what it holds from its first walk on.
    pub(super) fn settle(&mut self, pointer: Value, place: &Place, layout: &Layout) {
        if let Place::Values(values) = place {
            for (leaf, &value) in layout.leaves.iter().beside(values) {
                (self.settled).insert((pointer, leaf.offset), (leaf.scalar, value));
            }
        }
    }

    fn settled_at(&self, address: Address, scalar: Scalar) -> Option<Value> {
        let (mut pointer, mut offset) = (address.pointer, address.offset);
        while let Some(&[base, bytes]) = self.b.func.args_of(pointer, Op::PtrAdd) {
            (pointer, offset) = (base, offset.wrapping_add(self.known(bytes)?));
        }
        let &(held, value) = self.settled.get(&(pointer, offset))?;
        (held == scalar).then_some(value)
    }

    pub(super) fn load(&mut self, address: Address, leaf: Leaf) -> Value {
        if let Some(value) = self.settled_at(address.plus(leaf.offset), leaf.scalar) {
            return value;
        }
        let (pointer, mem) = self.access(address, leaf, leaf.scalar.width());
        if leaf.scalar != Scalar::Bool {
            return self.b.load(leaf.scalar.ty(), pointer, mem);
        }
        let byte = self.b.load(Type::I32, pointer, mem);
        self.is_nonzero(byte)
    }

    pub(super) fn is_nonzero(&mut self, value: Value) -> Value {
        let zero = self.like(value, 0);
        self.op(Op::Ne, &[value, zero])
    }

    /// A `bool` as 0 or 1; anything else as it is.
    pub(super) fn as_number(&mut self, value: Value) -> Value {
        if self.b.ty(value) != Type::Bool {
            return value;
        }
        let (one, zero) = (self.b.i32(1), self.b.i32(0));
        self.op(Op::Select, &[value, one, zero])
    }

    pub(super) fn store(&mut self, address: Address, leaf: Leaf, value: Value) {
        if self.b.func.is_undef(value) {
            return;
        }
        let width = match leaf.scalar.width() {
            Width::I8 => Width::U8,
            Width::I16 => Width::U16,
            other => other,
        };
        let (pointer, mem) = self.access(address, leaf, width);
        let value = self.as_number(value);
        self.b.store(pointer, value, mem);
    }

    pub(super) fn read(&mut self, place: &Place, layout: &Layout) -> Result<Values> {
        match *place {
            Place::Values(ref values) => Ok(values.clone()),
            Place::Memory(from) if layout.is_large() => {
                let to = self.allocate(layout)?;
                self.copy(to, from, layout)?;
                Ok([to.pointer].into())
            }
            Place::Memory(from) => {
                self.cx.spend_many(layout.leaves.len())?;
                Ok(layout.leaves.iter().map_few(|&l| self.load(from, l)))
            }
            Place::Slice(..) => ill_typed("a slice has no size: borrow it"),
        }
    }

    pub(super) fn write(&mut self, to: Address, values: &[Value], layout: &Layout) -> Result<()> {
        if layout.is_large() {
            return self.copy(to, Address::new(values[0], layout.align), layout);
        }
        for (&leaf, &value) in layout.leaves.iter().beside(values) {
            self.store(to, leaf, value);
        }
        self.cx.spend_many(values.len())
    }

    fn copy(&mut self, to: Address, from: Address, layout: &Layout) -> Result<()> {
        match &layout.shape {
            Shape::Array(element, length) if layout.is_large() => {
                self.for_each_index(*length, &mut |this, index| {
                    let [to, from] = [to, from].map_each(|a| this.element(a, index, element.size));
                    this.copy(to, from, element)
                })
            }
            Shape::Fields(fields, _) if layout.is_large() => fields.iter().try_for_each(|field| {
                self.copy(
                    to.plus(field.offset),
                    from.plus(field.offset),
                    &field.layout,
                )
            }),
            _ => {
                let values = self.read(&Place::Memory(from), layout)?;
                self.write(to, &values, layout)
            }
        }
    }

    pub(super) fn for_each_index(
        &mut self,
        count: u64,
        body: &mut dyn FnMut(&mut Self, Value) -> Result<()>,
    ) -> Result<()> {
        let [zero, one, count] = [0, 1, count].map_each(|n| self.b.i64(n));
        let (label, index) = self.b.begin_loop(&[zero], Unroll::Auto);
        let more = self.op(Op::LtU, &[index[0], count]);
        self.exit_unless(more, label);
        body(self, index[0])?;
        let next = self.op(Op::Add, &[index[0], one]);
        self.b.exit(Exit::Continue(label, [next].into()));
        self.b.end(&[]);
        Ok(())
    }

    pub(super) fn element(&mut self, first: Address, index: Value, size: u64) -> Address {
        if let Some(index) = self.known(index) {
            return first.plus(index.wrapping_mul(size));
        }
        let stride = self.b.i64(size);
        let bytes = self.op(Op::Mul, &[index, stride]);
        Address {
            pointer: self.b.op(Op::PtrAdd, &[first.pointer, bytes]),
            offset: first.offset,
            align: common_alignment(first.align, size),
        }
    }

    /// Where `place` is, once it has been put in memory if it was not.
    pub(super) fn in_memory(&mut self, place: &Place, ty: Ty) -> Result<Address> {
        match place {
            Place::Memory(address) | Place::Slice(address, _) => Ok(*address),
            Place::Values(values) => {
                let layout = self.layout(ty)?;
                let address = self.allocate(&layout)?;
                self.write(address, values, &layout)?;
                Ok(address)
            }
        }
    }

    pub(super) fn borrow(&mut self, place: &Place, ty: Ty) -> Result<Values> {
        match place {
            Place::Values(text) if self.head(ty) == Head::Str => Ok(text.clone()),
            Place::Slice(first, length) => Ok([self.pointer(*first), *length].into()),
            _ => {
                let address = self.in_memory(place, ty)?;
                Ok([self.pointer(address)].into())
            }
        }
    }

    /// The place that a reference to a `referent` points at.
    pub(super) fn pointee(&mut self, reference: Values, referent: Ty) -> Result<Place> {
        let referent = self.cx.types.concrete(referent);
        Ok(match self.head(referent) {
            Head::Str => Place::Values(reference),
            Head::Slice => {
                let align = self.layout(self.cx.types.inner(referent))?.align;
                Place::Slice(Address::new(reference[0], align), reference[1])
            }
            _ => Place::Memory(Address::new(reference[0], self.layout(referent)?.align)),
        })
    }

    /// Follows references until there are none left.
    pub(super) fn peel(&mut self, mut place: Place, ty: Ty) -> Result<(Place, Ty)> {
        let mut ty = self.cx.types.concrete(ty);
        while let Head::Ref(_) = self.head(ty) {
            let reference = self.read_as(&place, ty)?;
            ty = self.cx.types.inner(ty);
            place = self.pointee(reference, ty)?;
        }
        Ok((place, ty))
    }

    pub(super) fn read_as(&mut self, place: &Place, ty: Ty) -> Result<Values> {
        let layout = self.layout(ty)?;
        self.read(place, &layout)
    }

    pub(super) fn local(&mut self, local: LocalId) -> Result<Place> {
        match self.frame.locals.get(&local) {
            Some(place) => Ok(place.clone()),
            None => ill_typed("this variable cannot be used here"),
        }
    }

    /// Gives a local its first value.
    pub(super) fn define(&mut self, local: LocalId, values: Values) -> Result<()> {
        let ty = self.cx.locals[local.0].ty;
        let mut place = Place::of_value(values, &*self.layout(ty)?);
        if self.cx.lives_in_memory(local)? {
            place = Place::Memory(self.in_memory(&place, ty)?);
        }
        self.frame.locals.insert(local, place);
        Ok(())
    }

    /// Makes room for a local that gets its value later.
    pub(super) fn declare(&mut self, local: LocalId) -> Result<()> {
        let info = self.cx.locals[local.0];
        let layout = self.layout(info.ty)?;
        let address = if info.shared {
            self.shared(local, &layout)?
        } else {
            self.allocate(&layout)?
        };
        self.frame.locals.insert(local, Place::Memory(address));
        Ok(())
    }

    fn shared(&mut self, local: LocalId, layout: &Rc<Layout>) -> Result<Address> {
        layout.check_shareable()?;
        if layout.size >= 1 << 24 {
            return refuse("no GPU has this much shared memory: use a buffer");
        }
        let object = match self.unit.shared.get(&local) {
            Some(&object) => object,
            None => {
                let size = layout.size as u32;
                self.object(ObjectKind::Shared { size }, layout.align)
            }
        };
        self.unit.shared.insert(local, object);
        Ok(Address::new(self.address_of(object), layout.align))
    }

    /// Evaluates `node` as far as saying where its value is. `mutable` says how it will be used.
    pub(super) fn place(&mut self, node: &Node, mutable: bool) -> Flow<Place> {
        self.placed(node.pos, |this| match &node.kind {
            Kind::Local(local) => match this.local(*local)? {
                // The change would go to a copy. Nothing else checks the library for this.
                Place::Values(_) if mutable => Ok(ill_typed("this variable needs `mut`")?),
                place => Ok(place),
            },
            Kind::Const(constant) if !mutable => Ok(this.constant_place(constant, node.ty)?),
            Kind::Field(base, index) => {
                let whole = this.place(base, mutable)?;
                Ok(whole.part(&*this.layout(base.ty)?, 0, *index))
            }
            Kind::Deref(reference) if matches!(this.head(reference.ty), Head::Ref(_)) => {
                let reference = this.expr(reference)?;
                Ok(this.pointee(reference, node.ty)?)
            }
            Kind::Deref(base) => this.overloaded(base, None, node.ty, mutable),
            Kind::Index(base, index) => match (this.head(base.ty), this.ty(index)) {
                (Head::Array | Head::Slice, Ty::USIZE) => this.index(base, index, node.ty, mutable),
                _ => this.overloaded(base, Some(index), node.ty, mutable),
            },
            Kind::Unsize(array) => {
                let place = this.place(array, mutable)?;
                let (first, length) = this.elements(&place, array.ty)?;
                Ok(Place::Slice(first, length))
            }
            _ => {
                let values = this.expr(node)?;
                Ok(Place::of_value(values, &*this.layout(node.ty)?))
            }
        })
    }

    /// The first element and the length of an array or slice.
    pub(super) fn elements(&mut self, place: &Place, ty: Ty) -> Result<(Address, Value)> {
        if let Place::Slice(first, length) = *place {
            return Ok((first, length));
        }
        let Shape::Array(_, length) = self.layout(ty)?.shape else {
            return ill_typed("expected an array or a slice");
        };
        Ok((self.in_memory(place, ty)?, self.b.i64(length)))
    }

    fn index(&mut self, base: &Node, index: &Node, element: Ty, mutable: bool) -> Flow<Place> {
        let whole = self.place(base, mutable)?;
        let index = self.expr(index)?[0];
        let (first, length) = self.elements(&whole, base.ty)?;
        if !self.frame.unchecked {
            let inside = self.op(Op::LtU, &[index, length]);
            let text = "index out of bounds: the len is {0} but the index is {1}";
            let outer = std::mem::replace(&mut self.frame.checks_bounds, true);
            self.check(inside, text, &[length, index]);
            self.frame.checks_bounds = outer;
        }
        let size = self.layout(element)?.size;
        Ok(Place::Memory(self.element(first, index, size)))
    }

    fn overloaded(
        &mut self,
        base: &Node,
        index: Option<&Node>,
        target: Ty,
        mutable: bool,
    ) -> Flow<Place> {
        let methods = match index {
            Some(_) => ["Index::index", "IndexMut::index_mut"],
            None => ["Deref::deref", "DerefMut::deref_mut"],
        };
        let place = self.place(base, mutable)?;
        let (mut types, mut args) = (vec![base.ty], vec![self.borrow(&place, base.ty)?]);
        if let Some(index) = index {
            types.push(index.ty);
            args.push(self.expr(index)?);
        }
        let reference = self.call_library(methods[usize::from(mutable)], &types, args)?;
        Ok(self.pointee(reference, target)?)
    }
}
