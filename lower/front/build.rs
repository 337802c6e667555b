//! Parses the kernel library, and stores it for `src/library.rs`.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use isowave_syntax::{
    Converter, Decl, DeclKind, Def, DefId, DefKind, NAME_SLOTS, Table, Type, name_slot,
};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

macro_rules! files {
    ($($module:literal: $($file:literal)*;)*) => {
        &[$(($module, &[$(include_str!(concat!("library/", $file, ".rs"))),*])),*]
    };
}

/// Each module, with its files. The nameless one is the root, and one that starts with `::` is
/// inside the last one that does not.
const MODULES: &[(&str, &[&str])] = files! {
    "": "atomic" "cmp" "convert" "float" "gpu" "half" "integer" "iterator" "adapters" "marker" "ops"
        "option" "range" "sampler" "sampler_software" "slice" "slice_iterators" "slice_methods" "range_iterators"
        "mapping_adapters" "filtering_adapters" "option_methods" "ordering" "integer_overflow"
        "integer_carry" "bytes" "elementary" "iter_functions" "zip" "sums" "atomic_ref" "nested"
        "ascii";
    "access": "buffer/access";
    "approx": "approx";
    "array": "array";
    "block": "block";
    "buffer": "buffer/functions" "buffer/items";
    "::coherent": "buffer/functions" "buffer/coherent";
    "::streaming": "buffer/functions" "buffer/streaming";
    "cmp": "cmp_functions";
    "f32_consts": "f32_consts";
    "f64_consts": "f64_consts";
    "hopper": "hopper";
    "intrinsics": "intrinsics";
    "math32": "math/single" "math/steps" "math/pair" "math/exponential" "math/logarithm" "math/power"
        "math/trigonometry" "math/angles";
    "math64": "math/double" "math/steps" "math/pair" "math/exponential" "math/logarithm" "math/power"
        "math/trigonometry" "math/angles";
    "matrix": "matrix/element" "matrix/fragment" "matrix/accumulator" "matrix/product" "matrix/tile";
    "mem": "mem";
    "packed": "packed";
    "pipeline": "pipeline";
    "ptx": "ptx";
    "redux": "redux";
    "soft": "soft";
    "target": "target";
    "wave": "wave" "wave_scan";
    "::active": "wave_active";
    "wide": "wide";
};

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let mut table = read()?;
    for id in Vec::from_iter(table.iter().map(|(id, _)| id)) {
        table.get_mut(id).subject = subject(&table, id).map(|name| &*name.to_owned().leak());
    }
    let (mut stored, mut starts) = (Vec::new(), Vec::new());
    for (_, def) in table.iter() {
        starts.push(stored.len());
        def.store(&mut stored);
    }
    let mut lists: Vec<&[DefId]> = vec![&[]; NAME_SLOTS];
    assert!(2 * table.names().count() < NAME_SLOTS, "raise NAME_SLOTS");
    for (name, ids) in table.names() {
        let mut slot = name_slot(name);
        while !lists[slot].is_empty() {
            slot = (slot + 1) % NAME_SLOTS;
        }
        lists[slot] = ids;
    }
    let (mut named, mut slots) = (Vec::new(), vec![0]);
    for list in lists {
        named.extend_from_slice(list);
        slots.push(named.len());
    }
    let index = format!(
        "pub const LEN: u32 = {};
         static STARTS: &[u32] = &{starts:?};
         static NAMED: &[DefId] = &{named:?};
         static SLOTS: &[u16] = &{slots:?};",
        starts.len()
    );
    let folder = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    fs::write(folder.join("library.bin"), stored)?;
    Ok(fs::write(folder.join("library.rs"), index)?)
}

/// The name of an impl's type, if that is one word and neither a parameter nor an alias.
fn subject(table: &Table, id: DefId) -> Option<&str> {
    let Decl { generics, kind } = table.get(id).decl();
    let DeclKind::Impl(_, Type::Path(path)) = kind else {
        return None;
    };
    let name = path.as_name()?;
    let is_alias = |&id: &DefId| table.get(id).kind == DefKind::Alias;
    let is_param = generics.params.iter().any(|param| param.name == name);
    (!is_param && !table.named(name).iter().any(is_alias)).then_some(name)
}

fn read() -> Result<Table> {
    let (mut table, mut outer) = (Table::starting_at(DefId::LIBRARY), None);
    for &(name, files) in MODULES {
        let (parent, name) = match name.strip_prefix("::") {
            Some(inner) => (outer, inner),
            None => ((!name.is_empty()).then_some(DefId::LIBRARY), name),
        };
        let module = table.add(Def::new(DefKind::Module, name.into(), parent, None));
        if parent == Some(DefId::LIBRARY) {
            outer = Some(module);
        }
        for text in files {
            declare_all(&mut table, module, text.parse()?)?;
        }
    }
    Ok(table)
}

/// The library is not quite Rust: any function may lack a body, and any member may be `pub`. So it
/// is cut into declarations here, before `syn` sees it.
fn declare_all(table: &mut Table, parent: DefId, tokens: TokenStream) -> Result<()> {
    let (mut written, mut keyword, mut is_public) = (Vec::new(), String::new(), false);
    for token in tokens {
        let is_end = match &token {
            TokenTree::Ident(word) if keyword.is_empty() => {
                if word == "pub" {
                    is_public = true;
                    continue;
                }
                keyword = word.to_string();
                false
            }
            TokenTree::Group(group) => group.delimiter() == Delimiter::Brace && keyword != "const",
            TokenTree::Punct(sign) => sign.as_char() == ';',
            _ => false,
        };
        written.push(token);
        if is_end {
            let written = std::mem::take(&mut written);
            declare(table, parent, &keyword, written, is_public)?;
            (keyword, is_public) = (String::new(), false);
        }
    }
    Ok(())
}

fn declare(
    table: &mut Table,
    parent: DefId,
    keyword: &str,
    mut written: Vec<TokenTree>,
    is_public: bool,
) -> Result<()> {
    let mut members = TokenStream::new();
    if let ("impl" | "trait", Some(TokenTree::Group(body))) = (keyword, written.last_mut()) {
        members = body.stream();
        *body = Group::new(Delimiter::Brace, TokenStream::new());
    }
    let mut words = written.iter().map(TokenTree::to_string);
    let name = words
        .find(|word| word == keyword)
        .and_then(|_| words.next());
    let (name, tokens) = (name.unwrap_or_default(), TokenStream::from_iter(written));
    let mut converter = Converter::for_library();
    let decl = match keyword {
        "fn" | "const" | "type" => syn::parse2(tokens.clone()).map(|m| converter.trait_member(&m)),
        _ => syn::parse2(tokens.clone()).map(|item| converter.decl(&item)),
    };
    let decl = decl.map_err(|error| format!("{error}, in `{tokens}`"))?;
    let (kind, name) = match (keyword, &decl.kind) {
        (_, DeclKind::Fn(_)) => (DefKind::Fn, name),
        (_, DeclKind::Const(..)) => (DefKind::Const, name),
        (_, DeclKind::Alias(..)) => (DefKind::Alias, name),
        (_, DeclKind::Impl(Some(path), _)) => (DefKind::TraitImpl, path.names().concat()),
        (_, DeclKind::Impl(None, _)) => (DefKind::Impl, String::new()),
        ("struct", _) => (DefKind::Struct, name),
        ("enum", _) => (DefKind::Enum, name),
        ("trait", _) => (DefKind::Trait, name),
        _ => return Err(format!("the library cannot have `{tokens}`").into()),
    };
    let mut def = Def::new(kind, name, Some(parent), None).with_decl(decl);
    let container = table.get(parent);
    def.public = is_public || (container.kind == DefKind::Trait && container.public);
    let id = table.add(def);
    declare_all(table, id, members)
}
