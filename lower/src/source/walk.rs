//! Walks syntax as `syn::visit_mut` does, and under its names.
//!
//! That makes hundreds of functions for each visitor, which every user's first build would compile.
//! Here it has one, which hands the kinds of node below to a trait object.

use syn::visit_mut as inner;

struct Walker<'a>(&'a mut dyn VisitMut);

pub trait AsDyn {
    fn as_dyn(&mut self) -> &mut dyn VisitMut;
}

impl<T: VisitMut> AsDyn for T {
    fn as_dyn(&mut self) -> &mut dyn VisitMut {
        self
    }
}

macro_rules! nodes {
    ($($name:ident: $node:ident,)*) => {
        pub trait VisitMut: AsDyn {
            fn visit_attributes_mut(&mut self, attrs: &mut Vec<syn::Attribute>) {
                for attr in attrs {
                    inner::visit_attribute_mut(&mut Walker(self.as_dyn()), attr);
                }
            }

            $(fn $name(&mut self, node: &mut syn::$node) {
                $name(self.as_dyn(), node);
            })*
        }

        impl inner::VisitMut for Walker<'_> {
            fn visit_attributes_mut(&mut self, attrs: &mut Vec<syn::Attribute>) {
                self.0.visit_attributes_mut(attrs);
            }

            $(fn $name(&mut self, node: &mut syn::$node) {
                self.0.$name(node);
            })*
        }

        $(pub fn $name(visitor: &mut dyn VisitMut, node: &mut syn::$node) {
            inner::$name(&mut Walker(visitor), node);
        })*
    };
}

nodes! {
    visit_angle_bracketed_generic_arguments_mut: AngleBracketedGenericArguments,
    visit_arm_mut: Arm,
    visit_block_mut: Block,
    visit_expr_break_mut: ExprBreak,
    visit_expr_mut: Expr,
    visit_expr_struct_mut: ExprStruct,
    visit_expr_while_mut: ExprWhile,
    visit_field_mut: Field,
    visit_field_pat_mut: FieldPat,
    visit_field_value_mut: FieldValue,
    visit_fields_named_mut: FieldsNamed,
    visit_fields_unnamed_mut: FieldsUnnamed,
    visit_fn_arg_mut: FnArg,
    visit_generics_mut: Generics,
    visit_impl_item_fn_mut: ImplItemFn,
    visit_impl_item_mut: ImplItem,
    visit_item_enum_mut: ItemEnum,
    visit_item_fn_mut: ItemFn,
    visit_item_impl_mut: ItemImpl,
    visit_item_mod_mut: ItemMod,
    visit_item_mut: Item,
    visit_item_trait_mut: ItemTrait,
    visit_local_init_mut: LocalInit,
    visit_local_mut: Local,
    visit_macro_mut: Macro,
    visit_pat_ident_mut: PatIdent,
    visit_pat_mut: Pat,
    visit_pat_struct_mut: PatStruct,
    visit_path_mut: Path,
    visit_return_type_mut: ReturnType,
    visit_signature_mut: Signature,
    visit_stmt_mut: Stmt,
    visit_trait_bound_mut: TraitBound,
    visit_trait_item_fn_mut: TraitItemFn,
    visit_trait_item_mut: TraitItem,
    visit_type_mut: Type,
    visit_type_path_mut: TypePath,
    visit_variant_mut: Variant,
    visit_visibility_mut: Visibility,
}
