//! Computes constants, by emitting their IR and running it, and puts the results into kernels.

use std::rc::Rc;

use isowave_ir::lean::*;
use isowave_ir::{self as ir, Builder, ObjectKind, Value};

use super::interpret::{self, Memory};
use super::place::{Address, Place};
use super::{Emit, Frame, Unit, Values};
use crate::compiler::{At, Compiler, Instance, Result, ill_typed, refuse};
use crate::syntax::{Expr, ExprKind, Literal};
use crate::tree::{Body, Node};
use crate::types::{Env, Head, Layout, Leaf, Scalar, Ty};

/// A value as it lies in memory.
pub struct Constant {
    bytes: Rc<[u8]>,
    /// Each reference in it: where it is, the bytes that it points into, and how far into them.
    references: Vec<(u64, Rc<[u8]>, u64)>,
    ty: Ty,
    layout: Rc<Layout>,
}

impl Constant {
    fn bits(&self, offset: u64, size: u64) -> u128 {
        let bytes = self.bytes[offset as usize..][..size as usize].iter();
        bytes.rfold(0, |bits, &byte| bits << 8 | u128::from(byte))
    }
}

impl Compiler<'_> {
    pub fn constant(&mut self, used: &Instance) -> Result<Rc<Constant>> {
        let used = Instance {
            def: used.def,
            args: self.types.concrete_list(&used.args),
        };
        let Some(instance) = self.select(&used)? else {
            return ill_typed("expected a constant");
        };
        match self.constants.get(&instance) {
            Some(Some(constant)) => return Ok(constant.clone()),
            Some(None) => {
                let name = &self.defs[instance.def].name;
                return ill_typed(format!("the constant `{name}` depends on itself"));
            }
            None => {}
        }
        self.constants.insert(instance.clone(), None);
        let constant = self.body(&instance).and_then(|body| self.compute(&body));
        match &constant {
            Ok(constant) => self.constants.insert(instance, Some(constant.clone())),
            Err(_) => self.constants.remove(&instance),
        };
        constant
    }

    /// The bits of a constant that must be the scalar `ty`.
    pub fn scalar_constant(&mut self, used: &Instance, ty: Ty) -> Result<u128> {
        let constant = self.constant(used)?;
        self.scalar_bits(&constant, ty)
    }

    fn scalar_bits(&mut self, constant: &Constant, ty: Ty) -> Result<u128> {
        self.equate(ty, constant.ty)?;
        if !self.types.head(ty).is_scalar() {
            return ill_typed("expected an integer, `bool` or `char`");
        }
        Ok(constant.bits(0, constant.layout.size))
    }

    /// An array length, const argument or discriminant.
    pub fn evaluate_integer(&mut self, expr: &Expr, ty: Ty, env: &Env) -> Result<u128> {
        if let (ExprKind::Literal(Literal::Int(value, _)), Head::Int(int)) =
            (&expr.kind, self.types.head(ty))
        {
            return Ok(value & int.mask());
        }
        let args = env.args.iter().map(|&arg| {
            let arg = self.types.revealed(arg);
            (!self.types.has_vars(arg)).then_some(arg)
        });
        let key = (std::ptr::from_ref(expr), args.collect_vec());
        if let Some(&known) = self.lengths.get(&key) {
            return Ok(known);
        }
        let body = self.isolated(|this| this.infer_root(env.clone(), &[], ty, expr))?;
        let constant = self.compute(&body)?;
        let value = self.scalar_bits(&constant, ty).at(expr.pos)?;
        self.lengths.insert(key, value);
        Ok(value)
    }

    fn compute(&mut self, body: &Body) -> Result<Rc<Constant>> {
        self.isolated(|this| this.run(body))
            .at(body.value.pos)
            .map(Rc::new)
    }

    fn run(&mut self, body: &Body) -> Result<Constant> {
        let (ty, layout) = (self.types.concrete(body.ret), self.layout(body.ret)?);
        let mut unit = Unit::new(ir::Kernel::default(), true);
        let b = Builder::new("constant", &[], &layout.types());
        let mut emit = Emit::new(self, &mut unit, b, Frame::default());
        emit.whole_body(body, Vec::new(), None)?;
        let function = emit.b.finish();
        let (memory, results) = interpret::run(&unit.module, &function)?;
        let mut references = Vec::new();
        let bytes = if layout.is_large() {
            table(&memory, results[0])?.0
        } else {
            let mut bytes = vec![0; layout.size as usize];
            for (leaf, bits) in layout.leaves.iter().beside(results.each()) {
                let size = leaf.scalar.size() as usize;
                if leaf.scalar != Scalar::Pointer {
                    bytes[leaf.offset as usize..][..size]
                        .copy_from_slice(&bits.to_le_bytes()[..size]);
                } else if bits != 0 {
                    let (target, offset) = table(&memory, bits)?;
                    references.push((leaf.offset, target, offset));
                }
            }
            bytes.into()
        };
        Ok(Constant {
            bytes,
            references,
            ty,
            layout,
        })
    }
}

fn table(memory: &Memory, pointer: u64) -> Result<(Rc<[u8]>, u64)> {
    match memory.plain_data(pointer) {
        Some((bytes, offset)) => Ok((bytes.into(), offset)),
        None => refuse(
            "in a kernel, a constant table cannot hold references: make it an array of arrays, or \
             of offsets into one array",
        ),
    }
}

impl Emit<'_, '_> {
    pub(super) fn table_address(&mut self, bytes: &Rc<[u8]>, align: u64) -> Address {
        let align = align.max(16);
        let known = self.unit.tables.get(bytes).copied();
        let object = known.unwrap_or_else(|| {
            // A merged load may read up to the next multiple of its alignment.
            let mut padded = bytes.to_vec();
            padded.resize(bytes.len().next_multiple_of(16), 0);
            self.object(ObjectKind::Table(padded), align)
        });
        self.unit.tables.insert(bytes.clone(), object);
        let data = &mut self.unit.module.objects[object];
        data.align = data.align.max(align as u32);
        Address::new(self.address_of(object), align)
    }

    fn constant_leaf(&mut self, constant: &Constant, leaf: Leaf) -> Value {
        let bits = constant.bits(leaf.offset, leaf.scalar.size());
        match leaf.scalar {
            Scalar::Int(int) => self.integer(bits, int)[0],
            Scalar::Pointer => match constant.references.iter().find(|r| r.0 == leaf.offset) {
                Some((_, target, offset)) => {
                    // Whatever it points at is aligned to no more than divides its size.
                    let align = 1 << (target.len() | 4096).trailing_zeros();
                    let start = self.table_address(target, align);
                    self.pointer(start.plus(*offset))
                }
                None => self.b.undef(leaf.scalar.ty()),
            },
            scalar => self.b.constant(scalar.ty(), bits as u64),
        }
    }

    fn materialize(&mut self, constant: &Constant) -> Result<Values> {
        let layout = &constant.layout;
        if layout.is_large() {
            let table = Place::Memory(self.table_address(&constant.bytes, layout.align));
            return self.read(&table, layout);
        }
        Ok((layout.leaves.iter()).map_few(|&leaf| self.constant_leaf(constant, leaf)))
    }

    fn typed_constant(&mut self, used: &Instance, ty: Ty) -> Result<Rc<Constant>> {
        let constant = self.cx.constant(used)?;
        self.cx.equate(ty, constant.ty)?;
        Ok(constant)
    }

    pub(super) fn constant_value(&mut self, used: &Instance, ty: Ty) -> Result<Values> {
        let constant = self.typed_constant(used, ty)?;
        self.materialize(&constant)
    }

    /// A constant that holds an array is read where it lies, in the binary.
    pub(super) fn constant_place(&mut self, used: &Instance, ty: Ty) -> Result<Place> {
        let constant = self.typed_constant(used, ty)?;
        let layout = &constant.layout;
        if layout.needs_address
            && layout.size > 0
            && !layout.has_atomic
            && constant.references.is_empty()
        {
            return Ok(Place::Memory(
                self.table_address(&constant.bytes, layout.align),
            ));
        }
        Ok(Place::of_value(self.materialize(&constant)?, layout))
    }

    pub(super) fn const_block(&mut self, block: &Node) -> Result<Values> {
        let body = Body {
            params: Vec::new(),
            ret: block.ty,
            value: block.clone(),
            has_return: false,
        };
        let constant = self.cx.compute(&body)?;
        self.materialize(&constant)
    }
}
