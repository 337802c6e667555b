//! Writes derived impls as text, which is parsed only if a kernel uses it.

use super::{Adt, DeclKind, Generics, Type, Variant};
use crate::defs::{Def, DefId, DefKind, Table};
use isowave_ir::lean::*;

/// Adds the impls that `derives` name beside the type `id`.
pub fn add_impls(table: &mut Table, id: DefId, derives: &[String]) {
    for name in derives {
        let def = table.get_mut(id);
        let decl = def.decl();
        let DeclKind::Adt(adt) = &decl.kind else {
            return;
        };
        // An argument for one may have a `Clone` that does more than copy.
        let has_type_parameter = (decl.generics.params.iter()).any(|p| p.const_type.is_none());
        let (module, method, signature, body) = match name.as_str() {
            "Clone" if !has_type_parameter && derives.iter().any(|other| other == "Copy") => {
                ("clone", "clone", "(&self) -> Self", "*self".into())
            }
            "Clone" => ("clone", "clone", "(&self) -> Self", clone(adt)),
            "Default" => ("default", "default", "() -> Self", default(adt)),
            "PartialEq" => ("cmp", "eq", "(&self, other: &Self) -> bool", eq(adt)),
            "PartialOrd" => (
                "cmp",
                "partial_cmp",
                "(&self, other: &Self) -> core::option::Option<core::cmp::Ordering>",
                order(adt, "PartialOrd::partial_cmp", "core::option::Option::Some"),
            ),
            "Ord" => (
                "cmp",
                "cmp",
                "(&self, other: &Self) -> core::cmp::Ordering",
                order(adt, "Ord::cmp", ""),
            ),
            _ => continue,
        };
        let header = header(
            &decl.generics,
            &format!("core::{module}::{name}"),
            &def.name,
        );
        let scope = def.parent;
        let block = Def::of_text(
            DefKind::TraitImpl,
            name.clone().into(),
            scope,
            header.into(),
        );
        let block = table.add(block);
        let text = format!("fn {method}{signature} {{ {body} }}");
        let method = Def::of_text(DefKind::Fn, method.into(), Some(block), text.into());
        table.add(method);
    }
}

fn header(generics: &Generics, of_trait: &str, name: &str) -> String {
    let params = joined(&generics.params, ", ", |param| match &param.const_type {
        Some(Type::Path(ty)) => format!("const {}: {}", param.name, ty.names().join("::")),
        _ => format!("{}: {of_trait}", param.name),
    });
    let args = joined(&generics.params, ", ", |param| param.name.clone());
    format!("impl<{params}> {of_trait} for r#{name}<{args}> {{")
}

fn joined<T>(parts: impl IntoIterator<Item = T>, glue: &str, text: impl Fn(T) -> String) -> String {
    parts.into_iter().map(text).collect_vec().join(glue)
}

/// `Self::Variant { field: value(position), .. }`, as an expression or a pattern.
fn braces(adt: &Adt, variant: &Variant, value: impl Fn(usize) -> String) -> String {
    let fields = joined(variant.fields.iter().enumerate(), ", ", |(i, (name, _))| {
        let raw = if *name == i.to_string() { "" } else { "r#" };
        format!("{raw}{name}: {}", value(i))
    });
    if adt.is_enum {
        format!("Self::r#{} {{ {fields} }}", variant.name)
    } else {
        format!("Self {{ {fields} }}")
    }
}

fn clone(adt: &Adt) -> String {
    let arms = joined(&adt.variants, ", ", |variant| {
        let from = braces(adt, variant, |i| format!("ref __a{i}"));
        let to = braces(adt, variant, |i| {
            format!("core::clone::Clone::clone(__a{i})")
        });
        format!("{from} => {to}")
    });
    format!("match *self {{ {arms} }}")
}

fn default(adt: &Adt) -> String {
    let chosen = adt.variants.iter().filter(|v| v.is_default || !adt.is_enum);
    joined(chosen.take(1), "", |variant| {
        braces(adt, variant, |_| "core::default::Default::default()".into())
    })
}

/// Compares the fields of equal variants with `fields`, and anything else with `otherwise`.
fn pairwise(adt: &Adt, fields: impl Fn(usize) -> String, otherwise: &str) -> String {
    let with_fields = adt.variants.iter().filter(|v| !v.fields.is_empty());
    let arms = joined(with_fields, " ", |variant| {
        let left = braces(adt, variant, |i| format!("__a{i}"));
        let right = braces(adt, variant, |i| format!("__b{i}"));
        format!(
            "({left}, {right}) => {{ {} }}",
            fields(variant.fields.len())
        )
    });
    format!("match (self, other) {{ {arms} _ => {otherwise} }}")
}

const TAGS: [&str; 2] = [
    "core::intrinsics::discriminant(self)",
    "core::intrinsics::discriminant(other)",
];

fn eq(adt: &Adt) -> String {
    let fields = |count| joined(0..count, " && ", |i| format!("*__a{i} == *__b{i}"));
    pairwise(adt, fields, &TAGS.join(" == "))
}

fn order(adt: &Adt, method: &str, wrap: &str) -> String {
    let equal = format!("{wrap}(core::cmp::Ordering::Equal)");
    let fields = |count| {
        let steps = joined(0..count, " ", |i| {
            let compare = format!("core::cmp::{method}(__a{i}, __b{i})");
            format!("match {compare} {{ {equal} => {{}} __unequal => return __unequal }}")
        });
        format!("{steps} {equal}")
    };
    let [left, right] = TAGS;
    pairwise(
        adt,
        fields,
        &format!("core::cmp::{method}(&{left}, &{right})"),
    )
}
