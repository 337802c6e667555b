//! Writes derived impls.

use isowave_ir::lean::*;
use isowave_ir::{Inline, Uniformity};

use crate::ast::*;
use crate::sugar::{arm, binding, library_call, variable};
use crate::table::{Def, DefId, DefKind, Table};

const NOWHERE: Pos = Pos(None);

/// Each method of `PartialOrd` that gives a `bool`, whether it asks for the greater, and what a tie gives.
const COMPARISONS: [(&str, bool, bool); 4] = [
    ("lt", false, false),
    ("le", false, true),
    ("gt", true, false),
    ("ge", true, true),
];
/// A struct with more fields leaves those to `partial_cmp`, since each field nests a closure.
const MAX_COMPARED: usize = 8;

/// Adds the impls that `derives` name beside the type `id`.
pub fn add_impls(table: &mut Table, id: DefId, derives: &[String]) {
    for name in derives {
        let def = table.get(id);
        let Decl { generics, kind } = def.decl();
        let DeclKind::Adt(adt) = kind else {
            return;
        };
        // An argument for one may have a `Clone` that does more than copy.
        let has_type_parameter = generics.params.iter().any(|p| p.const_type.is_none());
        let (this, ordering) = (
            named("Self"),
            Type::Path(Path::library("Ordering", NOWHERE)),
        );
        let (method, params, ret, body) = match name.as_str() {
            "Clone" if !has_type_parameter && derives.iter().any(|other| other == "Copy") => {
                ("clone", 1, this, deref("self"))
            }
            "Clone" => ("clone", 1, this, clone(adt)),
            "Default" => ("default", 0, this, default(adt)),
            "PartialEq" => ("eq", 2, named("bool"), eq(adt)),
            "PartialOrd" => {
                let mut option = Path::library("Option", NOWHERE);
                option.segments[0].args.push(ordering);
                ("partial_cmp", 2, Type::Path(option), order(adt, true))
            }
            "Ord" => ("cmp", 2, ordering, order(adt, false)),
            _ => continue,
        };
        let mut methods = vec![(method, function(params, ret, body))];
        if name == "PartialOrd" {
            methods.push_all(COMPARISONS.iter().map_some(|&(method, down, tie)| {
                Some((
                    method,
                    function(2, named("bool"), comparison(adt, down, tie)?),
                ))
            }));
        }
        let block = Def::new(DefKind::TraitImpl, name.clone(), def.parent, None);
        let block = table.add(block.with_decl(header(generics, name, &def.name)));
        for (method, decl) in methods {
            table.add(Def::new(DefKind::Fn, method.into(), Some(block), None).with_decl(decl));
        }
    }
}

fn named(name: &str) -> Type {
    Type::Path(Path::plain(name, NOWHERE))
}

fn deref(name: &str) -> Expr {
    ExprKind::Deref(Box::new(variable(name, NOWHERE))).at(NOWHERE)
}

fn pat(kind: PatKind) -> Pat {
    Pat { kind, pos: NOWHERE }
}

/// `impl<T: Trait, const N: usize> Trait for Name<T, N>`
fn header(own: &Generics, of_trait: &str, name: &str) -> Decl {
    let of_trait = Path::library(of_trait, NOWHERE);
    let (mut generics, mut ty) = (Generics::default(), Path::plain(name, NOWHERE));
    for param in &own.params {
        if param.const_type.is_none() {
            generics.bounds.push((named(&param.name), of_trait.clone()));
        }
        ty.segments[0].args.push(named(&param.name));
        generics.params.push(GenericParam {
            name: param.name.clone(),
            const_type: param.const_type.clone(),
            default: None,
        });
    }
    let kind = DeclKind::Impl(Some(of_trait), Type::Path(ty));
    Decl { generics, kind }
}

/// It takes so many of `&self` and `other: &Self`.
fn function(params: usize, ret: Type, body: Expr) -> Decl {
    let params = ["self", "other"][..params].iter().map_vec(|name| Param {
        pat: binding(name, NOWHERE),
        ty: Type::Ref(false, Box::new(named("Self"))),
        pin: None,
        uniform: Uniformity::Lane,
    });
    let function = Function {
        has_self: !params.is_empty(),
        params,
        ret,
        body: Some(body.into()),
        unchecked: false,
        fast_math: false,
        inline: Inline::Auto,
        intrinsic: None,
        pos: NOWHERE,
    };
    Decl {
        generics: Generics::default(),
        kind: DeclKind::Fn(Box::new(function)),
    }
}

/// `Self::Variant { field: value(field), .. }`, for an expression or a pattern.
fn braces<T>(adt: &Adt, variant: &Variant, value: impl Fn(&str) -> T) -> (Path, Vec<(String, T)>) {
    let path = match adt.is_enum {
        true => Path::plain(&format!("Self::{}", variant.name), NOWHERE),
        false => Path::plain("Self", NOWHERE),
    };
    let fields = variant.fields.iter();
    let fields = fields.map(|(name, _)| (name.clone(), value(name)));
    (path, fields.collect_vec())
}

fn built(adt: &Adt, variant: &Variant, value: impl Fn(&str) -> Expr) -> Expr {
    let (path, fields) = braces(adt, variant, value);
    ExprKind::Struct(path, fields, None).at(NOWHERE)
}

/// Binds each field of a reference to the variant as [`local`] names it.
fn taken_apart(adt: &Adt, variant: &Variant, side: &str) -> Pat {
    let (path, fields) = braces(adt, variant, |field| binding(&local(side, field), NOWHERE));
    pat(PatKind::Struct(path, fields))
}

fn local(side: &str, field: &str) -> String {
    format!("{side}#{field}")
}

fn clone(adt: &Adt) -> Expr {
    let arms = adt.variants.iter().map(|variant| {
        let cloned = |field: &str| {
            let own = variable(&local("self", field), NOWHERE);
            library_call("Clone::clone", vec![own], NOWHERE)
        };
        arm(
            taken_apart(adt, variant, "self"),
            built(adt, variant, cloned),
        )
    });
    let subject = match adt.variants.is_empty() {
        true => deref("self"),
        false => variable("self", NOWHERE),
    };
    ExprKind::Match(Box::new(subject), arms.collect_vec()).at(NOWHERE)
}

fn default(adt: &Adt) -> Expr {
    let field = |_: &str| library_call("Default::default", Vec::new(), NOWHERE);
    match adt.variants.iter().find(|v| v.is_default || !adt.is_enum) {
        Some(variant) => built(adt, variant, field),
        None => ExprKind::Refused("this enum has no `#[default]` variant".into()).at(NOWHERE),
    }
}

const SIDES: [&str; 2] = ["self", "other"];

/// Compares equal variants with `fields`, and anything else by `tags` on the discriminants.
fn pairwise(
    adt: &Adt,
    fields: impl Fn(&[(String, Type)]) -> Expr,
    tags: impl Fn([Expr; 2]) -> Expr,
) -> Expr {
    let mut arms = Vec::new();
    for variant in adt.variants.iter().such_that(|v| !v.fields.is_empty()) {
        let both = SIDES.map_each(|side| taken_apart(adt, variant, side));
        arms.push(arm(
            pat(PatKind::Tuple(None, both.into())),
            fields(&variant.fields),
        ));
    }
    let both = || SIDES.map_each(|side| variable(side, NOWHERE));
    let tag = |side| library_call("intrinsics::discriminant", vec![side], NOWHERE);
    arms.push(arm(pat(PatKind::Wild), tags(both().map_each(tag))));
    ExprKind::Match(Box::new(ExprKind::Tuple(both().into()).at(NOWHERE)), arms).at(NOWHERE)
}

fn equal([left, right]: [Expr; 2]) -> Expr {
    ExprKind::Binary(BinOp::Eq, Box::new(left), Box::new(right)).at(NOWHERE)
}

fn eq(adt: &Adt) -> Expr {
    // By halves, so that a struct of many fields does not nest deeply.
    fn all(fields: &[(String, Type)]) -> Expr {
        if let [(field, _)] = fields {
            return equal(SIDES.map_each(|side| deref(&local(side, field))));
        }
        let (first, second) = fields.split_at(fields.len().div_ceil(2));
        ExprKind::And(Box::new(all(first)), Box::new(all(second))).at(NOWHERE)
    }
    pairwise(adt, all, equal)
}

fn order(adt: &Adt, is_partial: bool) -> Expr {
    let is_tie = || {
        let tie = ExprKind::Path(Path::library("Ordering::Equal", NOWHERE)).at(NOWHERE);
        let is_tie = pat(PatKind::Value(tie));
        match is_partial {
            true => pat(PatKind::Tuple(
                Some(Path::library("Option::Some", NOWHERE)),
                vec![is_tie],
            )),
            false => is_tie,
        }
    };
    let method = match is_partial {
        true => "PartialOrd::partial_cmp",
        false => "Ord::cmp",
    };
    let fields = |fields: &[(String, Type)]| {
        let compared = |(field, _): &(String, Type)| {
            let both = SIDES.map_each(|side| variable(&local(side, field), NOWHERE));
            library_call(method, both.into(), NOWHERE)
        };
        let steps = fields[..fields.len() - 1].iter().map(|field| {
            let leave = ExprKind::Return(Some(Box::new(variable("#order", NOWHERE))));
            let arms = vec![
                arm(is_tie(), ExprKind::Tuple(Vec::new()).at(NOWHERE)),
                arm(binding("#order", NOWHERE), leave.at(NOWHERE)),
            ];
            Stmt::Expr(ExprKind::Match(Box::new(compared(field)), arms).at(NOWHERE))
        });
        let block = Block {
            stmts: steps.collect_vec(),
            tail: fields.last().map(compared),
            ..Block::default()
        };
        ExprKind::Block(Box::new(block)).at(NOWHERE)
    };
    let borrow = |tag| ExprKind::Borrow(false, Box::new(tag)).at(NOWHERE);
    let tags = |tags: [Expr; 2]| library_call(method, tags.map_each(borrow).into(), NOWHERE);
    pairwise(adt, fields, tags)
}

/// What `partial_cmp` would answer for a small struct, without its `Ordering`.
fn comparison(adt: &Adt, down: bool, tie: bool) -> Option<Expr> {
    let fields = &adt.variants.first().filter(|_| !adt.is_enum)?.fields;
    let truth = |value| ExprKind::Literal(Literal::Bool(value)).at(NOWHERE);
    let chain = |fields: &[(String, Type)]| {
        fields.iter().rev().gather(truth(tie), |body, (field, _)| {
            let [a, b] = SIDES.map_each(|side| variable(&local(side, field), NOWHERE));
            let rest = Closure {
                moves: false,
                params: Vec::new(),
                ret: Type::Infer,
                body,
            };
            let rest = ExprKind::Closure(Box::new(rest)).at(NOWHERE);
            library_call("goes_first", vec![a, b, truth(down), rest], NOWHERE)
        })
    };
    (fields.len() <= MAX_COMPARED).then(|| pairwise(adt, chain, |_| truth(tie)))
}
