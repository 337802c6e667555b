//! Lays out concrete types, and flattens them into scalars.
//!
//! Fields always follow C's rule. An enum is a tag and then every variant's fields, none
//! overlapping, so that each byte has one type and the optimiser can keep it all in registers.

use std::rc::Rc;

use isowave_ir::lean::*;
use isowave_ir::{Type, Width};

use super::{Env, Head, Int, Ty};
use crate::compiler::{Compiler, Result, ill_typed, refuse};
use crate::defs::DefId;
use crate::syntax::Adt;
use crate::tree::LocalId;

/// A value of more scalars than this is kept in memory, and copied by loops.
const MAX_LEAVES: u64 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    /// Of 64 bits at most.
    Int(Int),
    F32,
    F64,
    Pointer,
}

impl Scalar {
    const U32: Self = Self::Int(Int::new(32, false));
    const U64: Self = Self::Int(Int::new(64, false));

    pub fn ty(self) -> Type {
        match self {
            Self::Bool => Type::Bool,
            Self::Int(int) if int.bits == 64 => Type::I64,
            Self::Int(_) => Type::I32,
            Self::F32 => Type::F32,
            Self::F64 => Type::F64,
            Self::Pointer => Type::FLAT,
        }
    }

    /// As the first leaf of something.
    pub fn first(self) -> Leaf {
        Leaf {
            offset: 0,
            scalar: self,
        }
    }

    pub fn size(self) -> u64 {
        self.width().bytes(self.ty()).into()
    }

    /// How it is loaded.
    pub fn width(self) -> Width {
        match self {
            Self::Bool => Width::U8,
            Self::Int(int) => match (int.bits, int.signed) {
                (8, false) => Width::U8,
                (8, true) => Width::I8,
                (16, false) => Width::U16,
                (16, true) => Width::I16,
                _ => Width::Full,
            },
            _ => Width::Full,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Leaf {
    pub offset: u64,
    pub scalar: Scalar,
}

pub struct Field {
    pub offset: u64,
    /// The index of its first leaf.
    pub first: usize,
    pub layout: Rc<Layout>,
}

pub enum Shape {
    /// One scalar, or two that belong together.
    Plain,
    Array(Rc<Layout>, u64),
    /// Every field, and where in that list each variant's start. An enum's tag comes before all.
    Fields(Vec<Field>, Vec<usize>),
}

pub struct Layout {
    pub size: u64,
    pub align: u64,
    pub shape: Shape,
    /// Its scalars, unless it is large.
    pub leaves: Vec<Leaf>,
    count: u64,
    /// An enum's tag type, and each variant's tag.
    pub tag: Option<(Int, Vec<u128>)>,
    /// It holds an array, which may be indexed, or a closure that changes as it is called.
    pub needs_address: bool,
    pub has_atomic: bool,
    /// It holds a reference or an image's handle, so not every bit pattern is safe to use.
    has_address: bool,
    /// rustc lays it out the same way.
    pub portable: bool,
}

impl Layout {
    pub fn is_large(&self) -> bool {
        self.count > MAX_LEAVES
    }

    pub fn check_shareable(&self) -> Result<()> {
        if self.has_address {
            return refuse(
                "shared memory starts with any bits, so it cannot hold a reference, a sampler or \
                 an image: share an index instead",
            );
        }
        Ok(())
    }

    /// The types of the IR values that stand for it: its leaves, or a pointer to a copy.
    pub fn types(&self) -> Vec<Type> {
        if self.is_large() {
            return vec![Type::FLAT];
        }
        self.leaves.iter().map_vec(|leaf| leaf.scalar.ty())
    }

    /// The offset, first leaf and layout of a field or element.
    pub fn part(&self, variant: usize, index: usize) -> (u64, usize, &Rc<Layout>) {
        match &self.shape {
            Shape::Array(element, _) => {
                let first = index * element.leaves.len();
                (index as u64 * element.size, first, element)
            }
            Shape::Fields(fields, starts) => {
                let field = &fields[starts[variant] + index];
                (field.offset, field.first, &field.layout)
            }
            Shape::Plain => unreachable!("inference lets only aggregates have parts"),
        }
    }

    /// What [`Param::offsets`](crate::Param::offsets) describes.
    pub fn checksum(&self) -> u64 {
        match &self.shape {
            Shape::Plain => 0,
            Shape::Array(element, _) => element.checksum(),
            Shape::Fields(fields, _) => {
                (1u64..).beside(fields).gather(0, |sum, (weight, field)| {
                    let own = weight.wrapping_mul(field.offset);
                    sum.wrapping_add(own).wrapping_add(field.layout.checksum())
                })
            }
        }
    }

    /// Adds all its scalars to `out`, however many.
    pub fn flatten(&self, base: u64, out: &mut Vec<Leaf>) {
        match &self.shape {
            Shape::Array(element, length) if self.leaves.is_empty() && self.count > 0 => {
                for i in 0..*length {
                    element.flatten(base + i * element.size, out);
                }
            }
            Shape::Fields(fields, _) if self.leaves.is_empty() && self.count > 0 => {
                for field in fields.iter() {
                    field.layout.flatten(base + field.offset, out);
                }
            }
            _ => out.push_all(self.leaves.iter().map(|leaf| Leaf {
                offset: base + leaf.offset,
                ..*leaf
            })),
        }
    }

    fn plain(scalars: &[Scalar]) -> Self {
        let align = scalars[0].size();
        let leaves = (0..).beside(scalars).map(|(i, &scalar)| Leaf {
            offset: i * align,
            scalar,
        });
        Self {
            size: align * scalars.len() as u64,
            align,
            shape: Shape::Plain,
            leaves: leaves.collect_vec(),
            count: scalars.len() as u64,
            tag: None,
            needs_address: false,
            has_atomic: false,
            has_address: scalars[0] == Scalar::Pointer,
            portable: scalars[0] != Scalar::Pointer,
        }
    }

    fn fields(parts: Vec<Rc<Layout>>, starts: Vec<usize>, align: u64) -> Self {
        let (mut size, mut count) = (0u64, 0u64);
        let align = parts
            .iter()
            .gather(align.max(1), |a, part| a.max(part.align));
        let fields: Vec<_> = (parts.iter().cloned()).map_vec(|layout| {
            let (offset, first) = (size.next_multiple_of(layout.align), count as usize);
            size = (offset + layout.size).min(1 << 62);
            count = count.saturating_add(layout.count);
            Field {
                offset,
                first,
                layout,
            }
        });
        Self {
            size: size.next_multiple_of(align),
            align,
            shape: Shape::Fields(fields, starts),
            leaves: Vec::new(),
            count,
            tag: None,
            needs_address: parts.iter().any(|part| part.needs_address),
            has_atomic: parts.iter().any(|part| part.has_atomic),
            has_address: parts.iter().any(|part| part.has_address),
            portable: parts.iter().all(|part| part.portable),
        }
    }
}

impl Compiler<'_> {
    pub fn layout(&mut self, ty: Ty) -> Result<Rc<Layout>> {
        let ty = self.types.concrete(ty);
        match self.layouts.get(&ty) {
            Some(Some(layout)) => return Ok(layout.clone()),
            Some(None) => return ill_typed(format!("`{}` contains itself", self.show(ty))),
            None => {}
        }
        self.layouts.insert(ty, None);
        let mut layout = self.deeper(|this| this.lay_out(ty))?;
        if layout.size >= 1 << 48 {
            return refuse(format!("`{}` is too large", self.show(ty)));
        }
        if layout.leaves.is_empty() && !layout.is_large() {
            let mut leaves = Vec::new();
            layout.flatten(0, &mut leaves);
            layout.leaves = leaves;
        }
        let layout = Rc::new(layout);
        self.layouts.insert(ty, Some(layout.clone()));
        Ok(layout)
    }

    fn layouts(&mut self, types: &[Ty]) -> Result<Vec<Rc<Layout>>> {
        types.iter().try_map_vec(|&ty| self.layout(ty))
    }

    fn lay_out(&mut self, ty: Ty) -> Result<Layout> {
        let tuple = |parts: Vec<_>| Layout {
            portable: parts.is_empty(),
            ..Layout::fields(parts, vec![0], 1)
        };
        Ok(match self.types.head(ty) {
            Head::Bool => Layout::plain(&[Scalar::Bool]),
            Head::Char => Layout::plain(&[Scalar::U32]),
            Head::Int(Int { bits: 128, .. }) => Layout {
                align: 16,
                ..Layout::plain(&[Scalar::U64; 2])
            },
            Head::Int(int) => Layout::plain(&[Scalar::Int(int)]),
            Head::Float(32) => Layout::plain(&[Scalar::F32]),
            Head::Float(_) => Layout::plain(&[Scalar::F64]),
            Head::Ref(_) => match self.types.head(self.types.inner(ty)) {
                Head::Slice => Layout::plain(&[Scalar::Pointer, Scalar::U64]),
                // A string is its place in the compiler's list: it can only end up in a message.
                Head::Str => Layout {
                    portable: false,
                    ..Layout::plain(&[Scalar::U32])
                },
                _ => Layout::plain(&[Scalar::Pointer]),
            },
            Head::Never | Head::Function(_) | Head::Constructor(..) => tuple(Vec::new()),
            Head::Tuple => tuple(self.layouts(&self.types.args(ty))?),
            Head::Closure(id) => {
                let (mut parts, mut has_state) = (Vec::new(), false);
                for &local in &self.closures[id].captures.clone() {
                    let mut ty = self.locals[local.0].ty;
                    if self.captures_address(id, local)? {
                        ty = self.types.reference(true, ty);
                    } else {
                        has_state |= self.locals[local.0].mutable;
                    }
                    parts.push(self.layout(ty)?);
                }
                let mut layout = tuple(parts);
                layout.needs_address |= has_state;
                layout
            }
            Head::Array if let Some(length) = self.types.length(ty) => {
                let element = self.layout(self.types.inner(ty))?;
                Layout {
                    size: element.size.saturating_mul(length),
                    count: element.count.saturating_mul(length),
                    shape: Shape::Array(element.clone(), length),
                    needs_address: true,
                    ..Layout::fields(vec![element], Vec::new(), 1)
                }
            }
            Head::Adt(def) => self.lay_out_adt(ty, def)?,
            Head::Slice | Head::Str => {
                return ill_typed(format!("`{}` has no size: borrow it", self.show(ty)));
            }
            _ => {
                return ill_typed(format!(
                    "cannot infer the type `{}`: write it",
                    self.show(ty)
                ));
            }
        })
    }

    fn lay_out_adt(&mut self, ty: Ty, def: DefId) -> Result<Layout> {
        let adt = self.adt(def)?;
        if adt.align > 1 << 29 || adt.align & adt.align.wrapping_sub(1) != 0 {
            return ill_typed("an alignment must be a power of two");
        }
        let tag = adt.is_enum.then(|| self.tags(def, adt)).transpose()?;
        let (mut parts, mut starts) = (Vec::new(), Vec::new());
        if let Some((int, _)) = tag {
            parts.push(Rc::new(Layout::plain(&[Scalar::Int(int)])));
        }
        for variant in 0..adt.variants.len() {
            starts.push(parts.len());
            let fields = self.concrete_fields(ty, variant)?;
            parts.append(&mut self.layouts(&fields)?);
        }
        let is_fixed = match tag {
            Some(_) => parts.len() == 1 && adt.tag.is_some(),
            None => adt.fixed_layout || parts.is_empty(),
        };
        let mut layout = Layout::fields(parts, starts, adt.align);
        layout.portable &= is_fixed;
        layout.has_atomic |= self.defs.is_lang(def, "Atomic");
        layout.has_address |= self.defs.is_lang(def, "ImageHandle");
        layout.tag = tag;
        Ok(layout)
    }

    pub fn concrete_fields(&mut self, adt: Ty, variant: usize) -> Result<Vec<Ty>> {
        self.isolated(|this| {
            let fields = this.field_types(adt, variant)?;
            this.solve()?;
            Ok(this.types.concrete_list(&fields).to_vec())
        })
    }

    fn tags(&mut self, def: DefId, adt: &Adt) -> Result<(Int, Vec<u128>)> {
        let declared = adt.tag.as_deref().map_or(Some(Ty::ISIZE), Ty::named);
        let (declared, int) = match declared.map(|ty| (ty, self.types.head(ty))) {
            Some((ty, Head::Int(int))) if int.bits <= 64 => (ty, int),
            _ => return refuse("in a kernel, an enum's `repr` is an integer of 64 bits at most"),
        };
        let mut values: Vec<i128> = Vec::new();
        for variant in &adt.variants {
            values.push(match &variant.discriminant {
                Some(expr) => {
                    let env = Env::new(def, self.fresh_args(def));
                    int.extend(self.evaluate_integer(expr, declared, &env)?)
                }
                None => values.last().map_or(0, |last| last + 1),
            });
        }
        let holds_all = |int: &Int| values.iter().all(|&v| int.extend(v as u128) == v);
        let smaller = [Int::new(8, false), Int::new(32, true)];
        let smaller = smaller.each().find(holds_all);
        let int = smaller.filter(|_| adt.tag.is_none()).unwrap_or(int);
        Ok((int, values.iter().map_vec(|&v| v as u128)))
    }

    /// A local that has no address cannot change, so even a closure without `move` copies it.
    pub fn captures_address(&mut self, closure: usize, local: LocalId) -> Result<bool> {
        Ok(!self.closures[closure].moves && self.lives_in_memory(local)?)
    }

    /// Whether a local has an address, rather than being a list of IR values.
    pub fn lives_in_memory(&mut self, local: LocalId) -> Result<bool> {
        let local = self.locals[local.0];
        let layout = self.layout(local.ty)?;
        Ok(local.mutable || layout.needs_address || layout.has_atomic || layout.is_large())
    }
}
