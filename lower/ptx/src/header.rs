//! What surrounds a kernel's instructions: version, tables, parameters, launch bounds, declarations.

use std::fmt::{self, Write};

use isowave_ir::{Error, Loc, Module, ObjectKind, Piece, Space};
use isowave_opt::Layout;

use crate::writer::{CLASSES, Writer};

const MAX_STATIC_SHARED: u32 = 48 << 10;
const MAX_PRIVATE: u32 = 256 << 10;
const MAX_PARAMS: u32 = 4096;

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

/// The whole module. Our own names all start with `$`, which no Rust name does.
pub fn wrap(body: &Writer<'_>) -> String {
    let mut text = String::from(".version 6.3\n.target sm_75\n.address_size 64\n\n");
    _ = globals(&mut text, body).and_then(|()| entry(&mut text, body));
    text
}

fn globals(out: &mut String, body: &Writer<'_>) -> fmt::Result {
    let mut dynamic = false;
    for (id, object) in body
        .module
        .objects
        .iter()
        .filter(|&(id, _)| body.layout.offsets[id].is_some())
    {
        dynamic |= object.kind == ObjectKind::DynamicShared;
        if let ObjectKind::Table(bytes) = &object.kind {
            write!(
                out,
                ".global .align {} .b8 $table{}[{}] = {{",
                object.align,
                id.0,
                bytes.len().max(1)
            )?;
            write!(out, "{}", bytes.first().unwrap_or(&0))?;
            bytes
                .iter()
                .skip(1)
                .try_for_each(|byte| write!(out, ", {byte}"))?;
            writeln!(out, "}};")?;
        }
    }
    if dynamic {
        writeln!(out, ".extern .shared .align 16 .b8 $dynamic[];")?;
    }
    Ok(())
}

fn entry(out: &mut String, body: &Writer<'_>) -> fmt::Result {
    let kernel = &body.module.kernel;
    write!(out, ".visible .entry {}(", kernel.name)?;
    for (i, &Piece { size, align, .. }) in kernel
        .pieces
        .iter()
        .chain([&kernel.status_piece()])
        .enumerate()
    {
        write!(out, "{}\n\t.param ", if i == 0 { "" } else { "," })?;
        match size {
            1 | 2 | 4 | 8 if size == align => write!(out, ".b{} $param{i}", 8 * size)?,
            _ => write!(out, ".align {align} .b8 $param{i}[{size}]")?,
        }
    }
    writeln!(out, "\n)")?;
    if let Some([x, y, z]) = kernel.block {
        writeln!(out, ".reqntid {x}, {y}, {z}")?;
        if let Some(blocks) = kernel.min_blocks {
            writeln!(out, ".minnctapersm {blocks}")?;
        }
    }
    writeln!(out, "{{")?;
    for ((prefix, ty), count) in CLASSES
        .into_iter()
        .zip(body.counts)
        .filter(|&(_, count)| count > 0)
    {
        writeln!(out, "\t.reg .{ty} %{prefix}<{count}>;")?;
    }
    let areas = [
        (Space::Shared, "shared", body.layout.shared_bytes),
        (Space::Private, "local", body.layout.private_bytes),
    ];
    for (space, name, bytes) in areas {
        let used = body.module.objects.iter().filter(|&(id, object)| {
            body.layout.offsets[id].is_some()
                && object.space() == space
                && object.kind != ObjectKind::DynamicShared
        });
        if let Some(align) = used.map(|(_, object)| object.align.max(16)).max() {
            writeln!(
                out,
                "\t.{name} .align {align} .b8 ${name}[{}];",
                bytes.max(16)
            )?;
        }
    }
    writeln!(out, "\n{}}}", body.text)
}
