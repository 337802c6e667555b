//! Indexes the library, which is written in the kernel language and kept in `library/`.
//!
//! Parsing it whole would cost more than compiling most kernels. So it is only cut into
//! declarations, by rustfmt's indentation, and each is parsed when first needed.

use std::sync::LazyLock;

use crate::defs::{Def, DefId, DefKind, Table};

macro_rules! files {
    ($($module:literal: $($file:literal)*;)*) => {
        &[$(($module, &[$(include_str!(concat!("../library/", $file, ".rs"))),*])),*]
    };
}

/// Each module, with its files. The nameless one is the root, and one that starts with `::` is
/// inside the last one that does not.
const MODULES: &[(&str, &[&str])] = files! {
    "": "atomic" "cmp" "convert" "float" "gpu" "half" "integer" "iterator" "adapters" "marker" "ops"
        "option" "range" "sampler" "sampler_software" "slice" "slice_iterators" "slice_methods" "range_iterators"
        "mapping_adapters" "filtering_adapters" "option_methods" "ordering" "integer_overflow"
        "bytes" "elementary" "iter_functions" "zip" "sums" "atomic_ref";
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
    "math32": "math/single" "math/pair" "math/exponential" "math/logarithm" "math/trigonometry";
    "math64": "math/double" "math/pair" "math/exponential" "math/logarithm" "math/trigonometry";
    "matrix": "matrix/element" "matrix/fragment" "matrix/accumulator" "matrix/product" "matrix/tile";
    "mem": "mem";
    "packed": "packed";
    "pipeline": "pipeline";
    "ptx": "ptx";
    "soft": "soft";
    "target": "target";
    "wave": "wave" "wave_scan";
    "::active": "wave_active";
    "wide": "wide";
};

pub fn table() -> &'static Table {
    static TABLE: LazyLock<Table> = LazyLock::new(|| {
        let mut table = Table::default();
        let mut outer = None;
        for &(name, files) in MODULES {
            let (parent, name) = match name.strip_prefix("::") {
                Some(inner) => (outer, inner),
                None => ((!name.is_empty()).then_some(DefId::LIBRARY), name),
            };
            let module = table.add(Def::of_text(
                DefKind::Module,
                name.into(),
                parent,
                "".into(),
            ));
            if parent == Some(DefId::LIBRARY) {
                outer = Some(module);
            }
            for text in files {
                index(&mut table, module, text, 0);
            }
        }
        table
    });
    &TABLE
}

/// Adds the declarations that start in column `indent` of `text`.
fn index(table: &mut Table, parent: DefId, text: &'static str, indent: usize) {
    // Where the current declaration starts, with its attributes, and the line that names it.
    let (mut start, mut head) = (None, None);
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        let first = line.as_bytes().get(indent).copied().unwrap_or(b' ');
        if matches!(first, b'a'..=b'v' | b'#' | b'/') {
            if let (Some(from), Some(line)) = (start, head.take()) {
                declare(table, parent, &text[from..offset], line);
                start = None;
            }
            if first != b'/' {
                start.get_or_insert(offset);
                head = (first != b'#').then_some(&line[indent..]);
            }
        }
        offset += line.len();
    }
    if let (Some(from), Some(line)) = (start, head) {
        declare(table, parent, &text[from..], line);
    }
}

fn declare(table: &mut Table, parent: DefId, text: &'static str, head: &'static str) {
    let bare = head.strip_prefix("pub ");
    let (keyword, rest) = first_word(bare.unwrap_or(head));
    let name = first_word(rest.trim_start()).0;
    let (kind, name) = match keyword {
        "fn" => (DefKind::Fn, name),
        "const" => (DefKind::Const, name),
        "type" => (DefKind::Alias, name),
        "struct" => (DefKind::Struct, name),
        "enum" => (DefKind::Enum, name),
        "trait" => (DefKind::Trait, name),
        _ if text[..text.find('{').unwrap_or(0)].contains(" for ") => {
            (DefKind::TraitImpl, first_word(after_generics(rest)).0)
        }
        _ => (DefKind::Impl, ""),
    };
    let (text, members) = match kind {
        DefKind::Trait | DefKind::Impl | DefKind::TraitImpl
            if let (Some(open), Some(close)) = (text.find('{'), text.rfind('}')) =>
        {
            (&text[..=open], &text[open + 1..close])
        }
        _ => (text, ""),
    };
    let mut def = Def::of_text(kind, name.into(), Some(parent), text.into());
    def.subject = subject(text);
    let container = table.get_mut(parent);
    def.public = bare.is_some() || (container.kind == DefKind::Trait && container.public);
    let id = table.add(def);
    if !members.is_empty() {
        index(table, id, members, 4);
    }
}

/// The name of the type that an impl is for, where a header of one line plainly shows it: the type
/// is no path, reference or parameter.
fn subject(header: &str) -> Option<&str> {
    let header = header.strip_prefix("impl")?;
    let first = after_generics(header);
    let ty = after_generics(first).strip_prefix("for ").unwrap_or(first);
    let (name, rest) = first_word(ty);
    let params = &header[..header.len() - first.len()];
    let is_plain = rest.starts_with(['<', ' ']) && after_generics(rest) == "{";
    (is_plain && !params.contains(name)).then_some(name)
}

fn first_word(text: &str) -> (&str, &str) {
    let bytes = text.as_bytes();
    let mut end = 0;
    while end < bytes.len() && matches!(bytes[end], b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_')
    {
        end += 1;
    }
    text.split_at(end)
}

/// What follows the `<…>` that `text` may start with.
fn after_generics(text: &str) -> &str {
    let (mut depth, mut previous) = (0, b' ');
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            b'<' => depth += 1,
            b'>' if previous != b'-' => depth -= 1,
            b' ' if depth == 0 => return &text[index + 1..],
            _ => {}
        }
        previous = byte;
    }
    text
}

#[cfg(test)]
mod tests {
    use crate::syntax::{DeclKind, Type};

    #[test]
    fn the_subject_of_an_impl_is_the_one_that_parsing_finds() {
        let mut found = 0;
        for (_, def) in super::table().iter() {
            if let Some(name) = def.subject {
                let DeclKind::Impl(_, Type::Path(path)) = &def.decl().kind else {
                    panic!("`{name}` is not a path");
                };
                assert_eq!(path.names(), [name]);
                assert!((def.decl().generics.params.iter()).all(|param| param.name != name));
                found += 1;
            }
        }
        assert!(found > 100);
    }

    #[test]
    fn every_declaration_parses() {
        for (_, def) in super::table().iter() {
            if let DeclKind::Refused(message) = &def.decl().kind {
                panic!("{message}");
            }
        }
    }
}
