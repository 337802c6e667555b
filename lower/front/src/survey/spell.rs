//! Writes types as a [`Premise`](super::Premise) has them.

use crate::compiler::Compiler;
use crate::defs::DefId;
use crate::syntax::Type;
use crate::types::{Head, Ty, Var};
use isowave_ir::lean::*;

const MAX_DEPTH: u32 = 6;

/// What becomes of a type that has no name outside its body, such as a closure.
#[derive(Clone, Copy)]
pub enum Unnamed {
    AsOther,
    Fails,
}

pub struct Speller<'c, 'a> {
    cx: &'c Compiler<'a>,
    /// The function's generic parameters.
    parameters: &'c [Ty],
    names: &'c [Option<String>],
    /// A type that is known to be an iterator, and its item.
    iterator: Option<(Ty, Ty)>,
}

impl<'c, 'a> Speller<'c, 'a> {
    pub fn new(
        cx: &'c Compiler<'a>,
        parameters: &'c [Ty],
        names: &'c [Option<String>],
        iterator: Option<(Ty, Ty)>,
    ) -> Self {
        Self {
            cx,
            parameters,
            names,
            iterator,
        }
    }

    pub fn spell(&self, ty: Ty, unnamed: Unnamed) -> Option<String> {
        self.to_depth(ty, unnamed, MAX_DEPTH)
    }

    pub fn trait_arguments(&self, def: DefId, args: &[Ty]) -> Option<String> {
        self.arguments(def, args, Unnamed::Fails, MAX_DEPTH)
    }

    fn to_depth(&self, ty: Ty, unnamed: Unnamed, depth: u32) -> Option<String> {
        let below = depth.checked_sub(1);
        let spelled = below.and_then(|depth| self.by_name(ty, unnamed, depth));
        spelled.or_else(|| match (unnamed, self.iterator.zip(below)) {
            (Unnamed::Fails, _) => None,
            (_, Some(((iterator, item), depth))) if iterator == self.cx.types.shallow(ty) => Some(
                format!("Iterating<{}>", self.to_depth(item, unnamed, depth)?),
            ),
            _ => Some("Other".into()),
        })
    }

    fn by_name(&self, ty: Ty, unnamed: Unnamed, depth: u32) -> Option<String> {
        let (types, defs) = (&self.cx.types, self.cx.defs);
        let args = types.args(ty);
        let part = |index: usize| self.to_depth(args[index], unnamed, depth);
        let parts = || {
            let parts = (0..args.len()).map(|index| Some(part(index)? + ","));
            Some(parts.collect_some()?.concat())
        };
        Some(match types.head(ty) {
            Head::Bool | Head::Char | Head::Str | Head::Int(_) | Head::Float(_) => {
                format!("::core::primitive::{}", self.cx.show(ty))
            }
            Head::Var(Var::Int) => "::core::primitive::i32".into(),
            Head::Var(Var::Float) => "::core::primitive::f64".into(),
            Head::Tuple => format!("({})", parts()?),
            Head::Slice => format!("[{}]", part(0)?),
            Head::Array => format!("[{}; {}]", part(0)?, self.constant(args[1], "usize")?),
            Head::Ref(true) => format!("&mut {}", part(0)?),
            Head::Ref(false) => format!("&{}", part(0)?),
            Head::Opaque(_) => self.parameter(ty)?,
            Head::Adt(def) if defs.in_library(def) => match &*defs[def].name {
                "Half" => format!("::isowave::__private::half::{}", self.cx.show(ty)),
                "Option" => format!("::core::option::Option<{}>", parts()?),
                "Result" => format!("::core::result::Result<{}>", parts()?),
                "Ordering" => "::core::cmp::Ordering".into(),
                name if name.starts_with("Range") => format!("::core::ops::{name}<{}>", parts()?),
                _ => return None,
            },
            Head::Adt(def) => {
                let item = self.cx.item_of(ty)?;
                let is_bounded = !defs[def].decl().generics.bounds.is_empty();
                let unnamed = if is_bounded { Unnamed::Fails } else { unnamed };
                let arguments = self.arguments(def, &args, unnamed, depth)?;
                format!("Item[{} {arguments}]", item.0)
            }
            _ => return None,
        })
    }

    fn parameter(&self, ty: Ty) -> Option<String> {
        let ty = self.cx.types.shallow(ty);
        let index = self.parameters.iter().position(|&param| param == ty)?;
        self.names[index].clone()
    }

    fn constant(&self, value: Ty, primitive: &str) -> Option<String> {
        let Some(bits) = self.cx.types.head(value).value() else {
            return self.parameter(value);
        };
        match primitive {
            "bool" => Some((bits != 0).to_string()),
            "char" => Some(format!("{:?}", char::from_u32(bits as u32)?)),
            _ => Some(format!(
                "{{ {bits}u128 as ::core::primitive::{primitive} }}"
            )),
        }
    }

    /// The arguments of a type or trait as one type: a tuple with a marker for each.
    fn arguments(&self, def: DefId, args: &[Ty], unnamed: Unnamed, depth: u32) -> Option<String> {
        let params = self.cx.defs[def].decl().generics.params.iter();
        let markers = params.beside(args).map(|(param, &arg)| {
            Some(match &param.const_type {
                None => {
                    let ty = self.to_depth(arg, unnamed, depth)?;
                    format!("::core::marker::PhantomData<{ty}>,")
                }
                Some(Type::Path(path)) => {
                    let primitive = path.as_name().filter(|name| Ty::named(name).is_some())?;
                    let value = self.constant(arg, primitive)?;
                    format!("::isowave::__private::constant::{primitive}<{value}>,")
                }
                Some(_) => return None,
            })
        });
        Some(format!("({})", markers.collect_some()?.concat()))
    }
}
