//! What surrounds a kernel's instructions: version, tables, parameters, launch bounds, declarations.

use std::fmt::{self, Write};

use isowave_ir::lean::*;
use isowave_ir::{Error, Isa, Kernel, Loc, Module, ObjectKind, Piece};
use isowave_opt::Layout;

use crate::Facts;
use crate::writer::{CLASSES, Writer};

const MAX_STATIC_SHARED: u32 = 48 << 10;
const MAX_PRIVATE: u32 = 256 << 10;
pub const MAX_PARAMS: u32 = 4096;

pub fn check_limits(module: &Module, layout: &Layout) -> Result<(), Error> {
    let (name, params) = (&module.kernel.name, module.kernel.status_piece().offset + 8);
    let is_word = name
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let problem = if !is_word
        || name.is_empty()
        || ["_", "WARP_SZ", "function_name", "inlined_at"].contains(&name.as_str())
    {
        format!(
            "PTX cannot have a kernel named `{name}`; choose another name, of ASCII letters, digits and `_`"
        )
    } else if layout.shared_bytes > MAX_STATIC_SHARED {
        format!(
            "this kernel has {} bytes of `#[shared]` variables, and NVIDIA allows {MAX_STATIC_SHARED}; for \
             more, take a `#[shared] s: &mut [T]` parameter, which is sized at launch",
            layout.shared_bytes
        )
    } else if layout.private_bytes > MAX_PRIVATE {
        format!(
            "this kernel's local arrays take {} bytes in each thread, and the limit is {MAX_PRIVATE}; keep them in a buffer",
            layout.private_bytes
        )
    } else if params > MAX_PARAMS {
        format!(
            "this kernel's parameters take {params} bytes, and the limit is {MAX_PARAMS}; pass the large ones in a buffer"
        )
    } else {
        return Ok(());
    };
    Err(Error::new(Loc::KERNEL, problem))
}

/// What comes before the functions. Our own names all start with `$`, which no Rust name does.
pub fn preamble(module: &Module, facts: &Facts) -> String {
    let isa = module.kernel.isa;
    let version = match isa {
        Isa::Sm89 | Isa::Sm90a => "8.4",
        Isa::Sm75 if module.texts.is_empty() => "6.5",
        _ => "7.8",
    };
    let mut out = format!(".version {version}\n.target {isa}\n.address_size 64\n\n");
    let mut dynamic = None;
    for (id, object) in module.objects.iter() {
        let (number, align) = (id.0, object.align);
        match &object.kind {
            _ if facts.layout.offsets[id].is_none() => {}
            ObjectKind::Table(bytes) => {
                let space = if facts.banked[id] { "const" } else { "global" };
                let (size, first) = (bytes.len().max(1), bytes.first().unwrap_or(&0));
                _ = write!(
                    out,
                    ".{space} .align {align} .b8 $table{number}[{size}] = {{{first}"
                );
                for byte in bytes.iter().skip(1) {
                    _ = write!(out, ", {byte}");
                }
                out += "};\n";
            }
            ObjectKind::Shared { size: size @ 1.. } => {
                let align = object.placed_align();
                _ = writeln!(out, ".shared .align {align} .b8 $shared{number}[{size}];");
            }
            ObjectKind::DynamicShared => dynamic = Some(object.placed_align()),
            _ => {}
        }
    }
    if let Some(align) = dynamic {
        _ = writeln!(out, ".extern .shared .align {align} .b8 $dynamic[];");
    }
    out
}

/// Writes a function around its instructions.
pub fn wrap(out: &mut String, body: &Writer<'_>) {
    if body.is_entry() {
        _ = entry(out, &body.module.kernel);
    } else {
        *out += &body.signature();
    }
    *out += "{\n";
    for ((prefix, ty), count) in CLASSES.each().beside(body.counts.each()) {
        if count > 0 {
            _ = writeln!(out, "\t.reg .{ty} %{prefix}<{count}>;");
        }
    }
    let mut locals = body.locals.iter().copied().collect_vec();
    locals.arrange();
    for &id in &locals {
        let object = &body.module.objects[id];
        if let ObjectKind::Private { size } = object.kind {
            let (number, align) = (id.0, object.placed_align());
            _ = writeln!(out, "\t.local .align {align} .b8 $local{number}[{size}];");
        }
    }
    _ = writeln!(out, "\n{}}}\n", body.text);
}

fn entry(out: &mut String, kernel: &Kernel) -> fmt::Result {
    write!(out, ".visible .entry {}(", kernel.name)?;
    for (i, &Piece { size, align, .. }) in kernel
        .pieces
        .iter()
        .followed_by([&kernel.status_piece()])
        .enumerate()
    {
        write!(out, "{}\n\t.param ", if i == 0 { "" } else { "," })?;
        match size {
            1 | 2 | 4 | 8 if size == align => write!(out, ".b{} $param{i}", 8 * size)?,
            _ => write!(out, ".align {align} .b8 $param{i}[{size}]")?,
        }
    }
    writeln!(out, "\n)")?;
    if let Some(blocks) = kernel.cluster {
        writeln!(out, ".reqnctapercluster {blocks}, 1, 1")?;
    }
    if let Some([x, y, z]) = kernel.block {
        writeln!(out, ".reqntid {x}, {y}, {z}")?;
        if let Some(blocks) = kernel.min_blocks {
            writeln!(out, ".minnctapersm {blocks}")?;
        }
    }
    Ok(())
}
