//! The arguments of `#[kernel]` and `#[device]`.

use isowave_front::Separated;
use isowave_ir::Isa;
use isowave_ir::lean::*;
use proc_macro2::TokenStream;
use syn::parse::{Parse, Parser};
use syn::punctuated::Punctuated;
use syn::{AngleBracketedGenericArguments, Attribute, Expr, Lit, Meta, Token, parenthesized};

use super::Errors;
use super::cfg::ungroup;
use crate::pipeline::Target;

const MAX_THREADS: u64 = 1024;

/// Every target, by its name in `targets(…)` and among the cargo features.
pub const TARGETS: [(&str, Target); 4] = [
    ("ptx", Target::Ptx),
    ("gfx1100", Target::Gfx1100),
    ("gfx942", Target::Gfx942),
    ("gfx1201", Target::Gfx1201),
];

/// What both attributes take. Each covers only the body that it stands on.
#[derive(Clone, Copy, Default)]
pub struct BodyOptions {
    pub unchecked: bool,
    pub fast_math: bool,
}

#[derive(Clone, Default)]
pub struct KernelOptions {
    pub body: BodyOptions,
    pub block: Option<[u32; 3]>,
    pub min_blocks: Option<u32>,
    pub cluster: Option<u32>,
    pub deny_bounds_checks: bool,
    pub targets: Option<Vec<Target>>,
    /// The levels of PTX that `targets` names, lowest first.
    pub levels: Vec<Isa>,
    pub instances: Vec<AngleBracketedGenericArguments>,
}

/// Is this `#[name]` or `#[isowave::name]`?
pub fn is_ours(attr: &Attribute, name: &str) -> bool {
    let segments = &attr.path().segments;
    segments.last().is_some_and(|last| last.ident == name)
        && (segments.len() == 1 || segments[0].ident == "isowave")
}

/// The arguments of our attribute `name`, if it is among `attrs`.
pub fn arguments_of(attrs: &[Attribute], name: &str) -> Option<TokenStream> {
    let attr = attrs.iter().find(|attr| is_ours(attr, name))?;
    Some(match &attr.meta {
        Meta::List(list) => list.tokens.clone(),
        _ => TokenStream::new(),
    })
}

impl BodyOptions {
    /// Those of the `#[device]` among `attrs`, if there is one.
    pub fn among(
        attrs: &[Attribute],
        signature: Option<&syn::Signature>,
        errors: &mut Errors,
    ) -> Self {
        match arguments_of(attrs, "device") {
            Some(arguments) => Self::parse(arguments, signature, errors),
            None => Self::default(),
        }
    }

    /// Parses the arguments of `#[device]`, which stands on a function if there is a `signature`.
    pub fn parse(
        arguments: TokenStream,
        signature: Option<&syn::Signature>,
        errors: &mut Errors,
    ) -> Self {
        let mut options = Self::default();
        let parser = syn::meta::parser(|option| {
            let Some(signature) = signature else {
                return Err(option.error(
                    "`#[device]` takes options only on a function: put them on each function",
                ));
            };
            if options.accept(&option, signature)? {
                return Ok(());
            }
            Err(option.error("unknown option: `#[device]` takes `unchecked` and `fast_math`"))
        });
        errors.keep(parser.parse2(arguments));
        options
    }

    fn accept(
        &mut self,
        option: &syn::meta::ParseNestedMeta,
        signature: &syn::Signature,
    ) -> syn::Result<bool> {
        if option.path.is_ident("fast_math") {
            self.fast_math = true;
        } else if option.path.is_ident("unchecked") {
            if signature.unsafety.is_none() {
                return Err(option.error(format!(
                    "`unchecked` removes index checks, so write `unsafe fn {}`",
                    signature.ident
                )));
            }
            self.unchecked = true;
        } else {
            return Ok(false);
        }
        Ok(true)
    }
}

impl KernelOptions {
    pub fn parse(arguments: TokenStream, signature: &syn::Signature, errors: &mut Errors) -> Self {
        let mut options = Self::default();
        let mut seen = Vec::new();
        let parser = syn::meta::parser(|option| {
            let name = option.path.require_ident()?.to_string();
            if seen.contains(&name) {
                return Err(option.error(format!("`{name}` is given twice")));
            }
            match name.as_str() {
                "block" => options.block = Some(block(option.value()?.parse()?)?),
                "min_blocks" => options.min_blocks = Some(count(option.value()?.parse()?)?),
                "cluster" => options.cluster = Some(cluster(option.value()?.parse()?)?),
                "targets" => options.set_targets(list(&option)?)?,
                "deny" => options.deny_bounds_checks = lints(&option)?,
                "instantiate" => options.instances = list(&option)?,
                _ if options.body.accept(&option, signature)? => {}
                _ => {
                    return Err(option.error(
                        "unknown option: `#[kernel]` takes `block`, `min_blocks`, `cluster`, `targets`, \
                         `instantiate`, `deny`, `unchecked` and `fast_math`",
                    ));
                }
            }
            seen.push(name);
            Ok(())
        });
        errors.keep(parser.parse2(arguments));
        if options.cluster.is_some()
            && (options.targets != Some(vec![Target::Ptx]) || options.levels != [Isa::Sm90a])
        {
            let message = "only Hopper has clusters: write `targets(sm_90a)` beside `cluster`";
            errors.at(&signature.ident, message);
        }
        options
    }

    fn set_targets(&mut self, names: Vec<syn::Ident>) -> syn::Result<()> {
        let levels = || Isa::NAMES.each().such_that(|(isa, _)| isa.is_nvidia());
        let targets = self.targets.insert(Vec::new());
        for name in &names {
            let target = TARGETS.iter().find(|(known, _)| name == known);
            let level = levels().find(|(_, known)| name == known);
            let Some(target) = target.map(|known| known.1).or(level.map(|_| Target::Ptx)) else {
                let known = TARGETS.map_each(|known| known.0).each();
                let known = known
                    .followed_by(levels().map(|level| level.1))
                    .collect_vec();
                let message = format!("unknown target: there are `{}`", known.join("`, `"));
                return Err(syn::Error::new(name.span(), message));
            };
            targets.push(target);
        }
        let named = levels().such_that(|(_, known)| names.iter().any(|name| name == known));
        self.levels = named.map_vec(|(isa, _)| isa);
        match names.iter().find(|name| *name == "ptx") {
            Some(ptx) if !self.levels.is_empty() => Err(syn::Error::new(
                ptx.span(),
                "`ptx` lets the compiler choose the levels: write either it or the levels",
            )),
            _ => Ok(()),
        }
    }
}

fn list<T: Parse + Clone>(option: &syn::meta::ParseNestedMeta) -> syn::Result<Vec<T>> {
    let content;
    parenthesized!(content in option.input);
    let list = Punctuated::<T, Token![,]>::parse_terminated(&content)?;
    if list.is_empty() {
        return Err(option.error("this list needs at least one entry"));
    }
    Ok(list.values().map_vec(T::clone))
}

fn cluster(expr: Expr) -> syn::Result<u32> {
    match count(expr.clone())? {
        blocks @ ..=8 => Ok(blocks),
        _ => Err(syn::Error::new_spanned(
            expr,
            "a cluster has at most 8 blocks",
        )),
    }
}

/// Whether the list names `bounds_checks`, which is the only lint.
fn lints(option: &syn::meta::ParseNestedMeta) -> syn::Result<bool> {
    match list::<syn::Ident>(option)?
        .iter()
        .find(|&name| name != "bounds_checks")
    {
        Some(name) => Err(syn::Error::new(
            name.span(),
            "unknown lint: there is `bounds_checks`",
        )),
        None => Ok(true),
    }
}

fn count(mut expr: Expr) -> syn::Result<u32> {
    ungroup(&mut expr);
    let message = match &expr {
        Expr::Lit(syn::ExprLit {
            lit: Lit::Int(int), ..
        }) => match int.base10_parse()? {
            0 => "this must be at least 1",
            count => return Ok(count),
        },
        _ => "write this as a number, such as `256`: an attribute cannot evaluate constants",
    };
    Err(syn::Error::new_spanned(expr, message))
}

fn block(mut expr: Expr) -> syn::Result<[u32; 3]> {
    ungroup(&mut expr);
    let axes = match &expr {
        Expr::Tuple(tuple) => tuple.elems.values().collect_vec(),
        Expr::Paren(single) => vec![&*single.expr],
        single => vec![single],
    };
    let refuse = |message: String| Err(syn::Error::new_spanned(&expr, message));
    if !(1..=3).contains(&axes.len()) {
        return refuse("a block has one, two or three axes".into());
    }
    let mut block = [1; 3];
    for (size, axis) in block.iter_mut().beside(axes.each()) {
        *size = count(axis.clone())?;
    }
    let threads: u128 = block.iter().map(|&size| u128::from(size)).product();
    if threads > MAX_THREADS.into() {
        return refuse(format!(
            "a block has at most {MAX_THREADS} threads, and this one has {threads}"
        ));
    }
    Ok(block)
}
