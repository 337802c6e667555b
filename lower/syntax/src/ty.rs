//! Converts types, paths and generics.

use std::sync::Arc;

use syn::punctuated::Punctuated;
use syn::spanned::Spanned;

use super::{
    Associated, Converter, GenericParam, Generics, MAX_NESTING, Path, Pos, Segment, Separated,
    TOO_DEEP, Type, name_of,
};
use isowave_ir::lean::*;

impl Converter<'_> {
    pub fn ty(&mut self, ty: &syn::Type) -> Type {
        if self.depth >= MAX_NESTING {
            return Type::Refused(TOO_DEEP, Pos(None));
        }
        self.depth += 1;
        let converted = self.ty_unguarded(ty);
        self.depth -= 1;
        converted
    }

    fn ty_unguarded(&mut self, ty: &syn::Type) -> Type {
        let refusal = match ty {
            syn::Type::Path(ty) => return Type::Path(self.path(ty.qself.as_ref(), &ty.path)),
            syn::Type::Reference(ty) => {
                return Type::Ref(ty.mutability.is_some(), Box::new(self.ty(&ty.elem)));
            }
            syn::Type::Slice(ty) => return Type::Slice(Box::new(self.ty(&ty.elem))),
            syn::Type::Array(ty) => {
                return Type::Array(Box::new(self.ty(&ty.elem)), Box::new(self.length(&ty.len)));
            }
            syn::Type::Tuple(ty) => {
                return Type::Tuple(ty.elems.values().map_vec(|ty| self.ty(ty)));
            }
            syn::Type::Paren(ty) => return self.ty(&ty.elem),
            syn::Type::Group(ty) => return self.ty(&ty.elem),
            syn::Type::Never(_) => return Type::Never,
            syn::Type::Infer(_) => return Type::Infer,
            syn::Type::ImplTrait(ty) => return self.impl_trait(ty),
            syn::Type::TraitObject(_) => {
                "a kernel cannot use `dyn`: take `impl Trait` or a generic parameter, or match on \
                 an enum"
            }
            syn::Type::BareFn(_) => {
                "a kernel cannot use function pointers: take `impl Fn(..)`, or match on an enum"
            }
            syn::Type::Ptr(_) => "a kernel cannot use raw pointers: use a slice and an index",
            syn::Type::Macro(_) => {
                "a kernel cannot see through a macro in a type: write the type out, or give it a \
                 `#[device] type` alias"
            }
            _ => "a kernel cannot use this kind of type",
        };
        Type::Refused(refusal, self.pos(ty.span()))
    }

    pub fn length(&mut self, length: &syn::Expr) -> Type {
        match length {
            syn::Expr::Infer(_) => Type::Infer,
            _ => Type::Const(Arc::new(self.expr(length))),
        }
    }

    fn impl_trait(&mut self, ty: &syn::TypeImplTrait) -> Type {
        let bounds = self.bounds(&ty.bounds);
        let Some(generics) = &mut self.anonymous else {
            return Type::Impl(bounds);
        };
        let name = format!("impl#{}", generics.params.len());
        let param = Type::Path(Path::plain(&name, Pos(None)));
        generics.params.push(GenericParam {
            name,
            const_type: None,
            default: None,
        });
        generics
            .bounds
            .push_all(bounds.into_iter().map(|bound| (param.clone(), bound)));
        param
    }

    pub fn bounds(
        &mut self,
        bounds: &Punctuated<syn::TypeParamBound, syn::Token![+]>,
    ) -> Vec<Path> {
        let traits = bounds.values().map_some(|bound| match bound {
            syn::TypeParamBound::Trait(bound)
                if matches!(bound.modifier, syn::TraitBoundModifier::None) =>
            {
                Some(self.path(None, &bound.path))
            }
            _ => None,
        });
        traits.collect_vec()
    }

    pub fn return_type(&mut self, ret: &syn::ReturnType, default: Type) -> Type {
        match ret {
            syn::ReturnType::Default => default,
            syn::ReturnType::Type(_, ty) => self.ty(ty),
        }
    }

    pub fn path(&mut self, qself: Option<&syn::QSelf>, path: &syn::Path) -> Path {
        let pos = match path.segments.last() {
            Some(last) => self.pos(last.ident.span()),
            None => Pos(None),
        };
        let mut segments = path.segments.values().map_vec(|s| self.segment(s));
        let qualifier = qself.map(|qself| {
            let members = segments.split_off(qself.position);
            let of_trait = std::mem::replace(&mut segments, members);
            let of_trait = (!of_trait.is_empty()).then_some(Path {
                in_library: false,
                qualifier: None,
                segments: of_trait,
                pos,
            });
            Box::new((self.ty(&qself.ty), of_trait))
        });
        Path {
            in_library: false,
            qualifier,
            segments,
            pos,
        }
    }

    fn segment(&mut self, segment: &syn::PathSegment) -> Segment {
        match &segment.arguments {
            syn::PathArguments::None => self.named_segment(&segment.ident, None),
            syn::PathArguments::AngleBracketed(list) => {
                self.named_segment(&segment.ident, Some(list))
            }
            syn::PathArguments::Parenthesized(call) => Segment {
                name: name_of(&segment.ident).into(),
                args: vec![Type::Tuple(call.inputs.values().map_vec(|ty| self.ty(ty)))],
                associated: Some(Box::new(Associated {
                    bindings: vec![(
                        "Output".into(),
                        self.return_type(&call.output, Type::Tuple(Vec::new())),
                    )],
                    constraints: Vec::new(),
                })),
            },
        }
    }

    pub fn named_segment(
        &mut self,
        name: &syn::Ident,
        args: Option<&syn::AngleBracketedGenericArguments>,
    ) -> Segment {
        Segment {
            name: name_of(name).into(),
            ..self.generic_arguments(args)
        }
    }

    pub fn generic_arguments(
        &mut self,
        args: Option<&syn::AngleBracketedGenericArguments>,
    ) -> Segment {
        let mut segment = Segment::default();
        for arg in args.iter().flat_each(|list| list.args.values()) {
            match arg {
                syn::GenericArgument::Type(ty) => segment.args.push(self.ty(ty)),
                syn::GenericArgument::Const(value) => segment.args.push(self.length(value)),
                syn::GenericArgument::AssocType(binding) => {
                    (segment.associated.get_or_insert_default())
                        .bindings
                        .push((name_of(&binding.ident), self.ty(&binding.ty)))
                }
                syn::GenericArgument::Constraint(constraint) => {
                    for bound in self.bounds(&constraint.bounds) {
                        (segment.associated.get_or_insert_default())
                            .constraints
                            .push((name_of(&constraint.ident), bound));
                    }
                }
                _ => {}
            }
        }
        segment
    }

    pub fn generics(&mut self, generics: &syn::Generics) -> Generics {
        let mut out = Generics::default();
        for param in generics.params.values() {
            match param {
                syn::GenericParam::Type(param) => {
                    let name = name_of(&param.ident);
                    for bound in self.bounds(&param.bounds) {
                        out.bounds
                            .push((Type::Path(Path::plain(&name, bound.pos)), bound));
                    }
                    out.params.push(GenericParam {
                        name,
                        const_type: None,
                        default: param.default.as_ref().map(|ty| self.ty(ty)),
                    });
                }
                syn::GenericParam::Const(param) => out.params.push(GenericParam {
                    name: name_of(&param.ident),
                    const_type: Some(self.ty(&param.ty)),
                    default: param.default.as_ref().map(|value| self.length(value)),
                }),
                syn::GenericParam::Lifetime(_) => {}
            }
        }
        for predicate in generics
            .where_clause
            .iter()
            .flat_each(|w| w.predicates.values())
        {
            if let syn::WherePredicate::Type(predicate) = predicate {
                let subject = self.ty(&predicate.bounded_ty);
                for bound in self.bounds(&predicate.bounds) {
                    out.bounds.push((subject.clone(), bound));
                }
            }
        }
        out
    }
}
