//! The Rust front end of the isowave compiler (internal).
//!
//! | Stage | Gives |
//! |---|---|
//! | `defs`, `library` | Our own syntax tree, in a table of definitions |
//! | `resolve`, `types`, `infer` | A typed `tree` for each instance of a body that is reached |
//! | `emit` | IR; it also runs that IR, to compute constants |

#![doc(hidden)]

mod api;
mod builtin;
mod compiler;
mod defs;
mod emit;
mod infer;
mod library;
mod resolve;
mod survey;
mod tree;
mod types;
mod worker;

use std::sync::Arc;

use isowave_ir::lean::*;
use isowave_ir::{self as ir, Id};
use isowave_syntax as syntax;
use proc_macro2::Span;

pub use api::{
    Choice, Error, Item, ItemId, Kernel, Link, Location, Output, Param, ParamKind, Program, Site,
    Target,
};
pub use builtin::{Builtin, BuiltinKind, ROOTS, builtin};
pub use survey::{Premise, Reliance, survey};
pub use worker::on_deep_stack;

use compiler::{Compiler, Result, refuse};
use defs::{DefKind, Defs};
use emit::{Entry, Template};
pub use syntax::Separated;
use syntax::{Converter, DeclKind, Pos};

/// Compiles one kernel, and everything that it calls, to IR.
pub fn compile(program: &Program, kernel: &Kernel) -> std::result::Result<Output, Error> {
    compile_then(program, kernel, &mut |_| {})
}

/// The same, and runs `next` on the result while the front end's deep stack is still at hand.
pub fn compile_then(
    program: &Program,
    kernel: &Kernel,
    next: &mut (dyn FnMut(&ir::Module) + Send),
) -> std::result::Result<Output, Error> {
    let mut locations = vec![Location {
        item: kernel.item,
        span: Span::call_site(),
        line: 0,
        ordinal: None,
    }];
    let mut defs = Defs::new(program, &mut locations);
    let result = entry(program, kernel, &mut defs, &mut locations).and_then(|entry| {
        let (lines, is_accepted) = (lines_of(&locations, program), kernel.is_accepted);
        worker::run(|| {
            let mut translated = translate(&defs, &entry, &|module| {
                module.locations = lines.clone();
                is_accepted(module)
            })?;
            translated.module.locations = lines;
            next(&translated.module);
            Ok(translated)
        })
    });
    let at = |pos: Pos| locations[pos.0.unwrap_or(0) as usize].clone();
    let Translated {
        module,
        panics,
        prints,
        bounds_checks,
        params,
        trait_calls,
        choices,
    } = result.map_err(|problem| Error {
        message: problem.message,
        at: at(problem.pos),
        ill_typed: problem.ill_typed,
    })?;
    let sites = |templates: Vec<Template>| {
        templates.into_iter().map_vec(|template| Site {
            at: locations[template.loc.index()].clone(),
            message: template.text,
            values: template.types,
        })
    };
    Ok(Output {
        module,
        params,
        trait_calls,
        choices: (choices.into_iter()).map_vec(|(ty, member, pos)| Choice {
            ty,
            member,
            at: at(pos),
        }),
        panics: sites(panics),
        prints: sites(prints),
        bounds_checks,
        locations,
    })
}

fn lines_of(locations: &[Location], program: &Program) -> ir::Arena<ir::Loc, ir::Location> {
    let files = program.items.iter().map(|item| item.file[..].into());
    let (files, mut lines): (Vec<Arc<str>>, _) = (files.collect_vec(), ir::Arena::default());
    lines.reserve(locations.len());
    for location in locations {
        lines.push(ir::Location {
            file: files[location.item.0].clone(),
            line: location.line,
            column: 0,
        });
    }
    lines
}

/// The functions and constants that kernels can use of the standard trait `name`.
pub fn trait_members(name: &str) -> impl Iterator<Item = &'static str> {
    let named = library::named(name).iter().map(|&id| library::get(id));
    let traits = named.such_that(|def| def.kind == DefKind::Trait);
    let members = traits
        .flat_each(|def| &def.children)
        .map(|&id| library::get(id));
    let members = members.such_that(|member| member.public && member.kind != DefKind::Alias);
    members.map(|member| &*member.name)
}

/// Whether `name` is that of a primitive type.
pub fn is_primitive(name: &str) -> bool {
    types::Ty::named(name).is_some()
}

/// Finds the kernel's definition, and makes it the first location.
fn entry(
    program: &Program,
    kernel: &Kernel,
    defs: &mut Defs,
    locations: &mut Vec<Location>,
) -> Result<Entry> {
    let mut found = defs.items.get(kernel.item.0).copied().flatten();
    for (index, name) in kernel.inner.iter().enumerate() {
        let is_last = index + 1 == kernel.inner.len();
        let wanted = if is_last {
            DefKind::Fn
        } else {
            DefKind::Module
        };
        found = found.and_then(|m| defs.children(m, name).find(|&id| defs[id].kind == wanted));
    }
    let Some(def) = found else {
        return refuse("a kernel must be a function");
    };
    if let DeclKind::Fn(function) = &defs[def].decl().kind
        && let Some(index) = function.pos.0
    {
        locations[0] = locations[index as usize].clone();
    }
    let scope = defs.add_root(kernel.item);
    for link in &kernel.argument_links {
        defs.add_link(scope, link);
    }
    let item = &program.items[kernel.item.0];
    let written = locations.len();
    let arguments = Converter::for_item(&mut defs.user, locations, kernel.item, item, scope)
        .generic_arguments(kernel.arguments.as_ref());
    for location in &mut locations[written..] {
        location.ordinal = None;
    }
    Ok(Entry {
        def,
        arguments,
        scope,
        kernel: ir::Kernel {
            name: kernel.name.clone(),
            block: kernel.block,
            min_blocks: kernel.min_blocks,
            cluster: kernel.cluster,
            levels: kernel.levels.clone(),
            ..ir::Kernel::default()
        },
    })
}

/// What the worker thread hands back; spans cannot go with it.
struct Translated {
    module: ir::Module,
    panics: Vec<Template>,
    prints: Vec<Template>,
    bounds_checks: Vec<ir::Site>,
    params: Vec<Param>,
    trait_calls: Vec<(String, String)>,
    choices: Vec<(Option<ItemId>, String, Pos)>,
}

fn translate(
    defs: &Defs,
    entry: &Entry,
    is_accepted: &dyn Fn(&mut ir::Module) -> bool,
) -> Result<Translated> {
    let mut compiler = Compiler::new(defs);
    let mut result = compiler.kernel(entry);
    // Writing a `for` as several loops must not get a kernel refused: for its size, or since a count
    // of the items is uniform only in one loop, which all threads go round together.
    if compiler.has_nested
        && !result
            .as_mut()
            .is_ok_and(|(unit, _)| is_accepted(&mut unit.module))
    {
        compiler = Compiler::new(defs);
        compiler.may_nest = false;
        result = compiler.kernel(entry);
    }
    let (unit, params) = result?;
    let (mut trait_calls, mut choices) = (Vec::new(), Vec::new());
    let (mut probed, mut chosen) = (Set::default(), Set::default());
    let mut choose = |ty, member: defs::DefId, pos: Pos| {
        if chosen.insert((ty, member, pos.0)) {
            choices.push((ty, defs[member].name.to_string(), pos));
        }
    };
    for &(ty, member, _, pos) in &compiler.trait_calls {
        let name = &*defs[member].name;
        if let Some(item) = compiler.item_of(ty) {
            choose(Some(item), member, pos);
        } else if !defs.in_library(member) {
            let new = compiler.stand_ins(ty).into_iter();
            let new = new.such_that(|ty| probed.insert((ty.clone(), name)));
            trait_calls.push_all(new.map(|ty| (ty, name.to_owned())));
        }
    }
    for lookup in &compiler.lookups {
        choose(None, lookup.found.def, lookup.pos);
    }
    Ok(Translated {
        module: unit.module,
        panics: unit.panics,
        prints: unit.prints,
        bounds_checks: unit.bounds_checks,
        params,
        trait_calls,
        choices,
    })
}
