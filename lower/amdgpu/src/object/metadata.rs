//! The MessagePack note from which a runtime learns a kernel's arguments and needs.

use super::Usage;
use crate::interface::Interface;
use crate::target::{Chip, Family};
use isowave_ir::lean::*;
use isowave_ir::{Kernel, PieceKind};

/// The hidden arguments that are declared, with offsets and sizes.
const HIDDEN: [(&str, u32, u32); 13] = [
    ("hidden_block_count_x", 0, 4),
    ("hidden_block_count_y", 4, 4),
    ("hidden_block_count_z", 8, 4),
    ("hidden_group_size_x", 12, 2),
    ("hidden_group_size_y", 14, 2),
    ("hidden_group_size_z", 16, 2),
    ("hidden_remainder_x", 18, 2),
    ("hidden_remainder_y", 20, 2),
    ("hidden_remainder_z", 22, 2),
    ("hidden_global_offset_x", 40, 8),
    ("hidden_global_offset_y", 48, 8),
    ("hidden_global_offset_z", 56, 8),
    ("hidden_grid_dims", 64, 2),
];

enum Node<'a> {
    Bool(bool),
    Number(u32),
    Text(&'a str),
    List(Vec<Node<'a>>),
    Map(Vec<(&'a str, Node<'a>)>),
}

use Node::*;

/// Writes `n` in the tag's own low bits if it is below `limit`, else after the 32-bit form's tag.
fn header(out: &mut Vec<u8>, n: usize, (short, limit): (u8, usize), long: u8) {
    if n < limit {
        out.push(short | n as u8);
    } else {
        out.push(long);
        out.extend_from_slice(&(n as u32).to_be_bytes());
    }
}

impl Node<'_> {
    fn write(&self, out: &mut Vec<u8>) {
        match self {
            Bool(value) => out.push(0xc2 | u8::from(*value)),
            Number(value) => header(out, *value as usize, (0, 128), 0xce),
            Text(text) => {
                header(out, text.len(), (0xa0, 32), 0xdb);
                out.extend(text.as_bytes());
            }
            List(items) => {
                header(out, items.len(), (0x90, 16), 0xdd);
                for item in items.iter() {
                    item.write(out);
                }
            }
            Map(entries) => {
                header(out, entries.len(), (0x80, 16), 0xdf);
                for (key, value) in entries {
                    Text(key).write(out);
                    value.write(out);
                }
            }
        }
    }
}

fn argument(kind: &str, offset: u32, size: u32) -> Node<'_> {
    let mut entries = Vec::new();
    if kind == "global_buffer" {
        entries.push((".address_space", Text("global")));
    }
    entries.push_all([
        (".offset", Number(offset)),
        (".size", Number(size)),
        (".value_kind", Text(kind)),
    ]);
    Map(entries)
}

pub fn write(kernel: &Kernel, interface: &Interface, usage: &Usage, chip: &Chip) -> Vec<u8> {
    let mut arguments = Vec::new();
    for piece in kernel.pieces.iter().followed_by([&kernel.status_piece()]) {
        let kind = if piece.kind == PieceKind::Pointer {
            "global_buffer"
        } else {
            "by_value"
        };
        arguments.push(argument(kind, piece.offset, piece.size));
    }
    if interface.uses_hidden {
        arguments.push_all(
            HIDDEN
                .iter()
                .map(|&(kind, at, size)| argument(kind, interface.hidden() + at, size)),
        );
    }
    let align = kernel
        .pieces
        .iter()
        .map(|piece| piece.align)
        .gather(8, u32::max);
    let symbol = format!("{}.kd", kernel.name);
    let mut entries = vec![
        (".args", List(arguments)),
        (".group_segment_fixed_size", Number(interface.shared_bytes)),
        (".kernarg_segment_align", Number(align)),
        (".kernarg_segment_size", Number(interface.argument_bytes())),
        (".max_flat_workgroup_size", Number(interface.max_threads)),
        (".name", Text(&kernel.name)),
        (".private_segment_fixed_size", Number(usage.scratch_bytes)),
        (".sgpr_count", Number(usage.sgprs + chip.hidden_sgprs)),
        (".sgpr_spill_count", Number(usage.spills[0])),
        (".symbol", Text(&symbol)),
        (".uniform_work_group_size", Number(1)),
        (".uses_dynamic_stack", Bool(false)),
        (".vgpr_count", Number(usage.vgprs)),
        (".vgpr_spill_count", Number(usage.spills[1])),
        (".wavefront_size", Number(chip.wave_size)),
    ];
    entries.push(match chip.family {
        Family::Gfx9 => (".agpr_count", Number(0)),
        Family::Gfx11 | Family::Gfx12 => (".workgroup_processor_mode", Number(1)),
    });
    entries.push_some(
        kernel
            .block
            .map(|block| (".reqd_workgroup_size", List(block.map_each(Number).into()))),
    );
    let target = format!("amdgcn-amd-amdhsa--{}", chip.name);
    let mut out = Vec::new();
    Map(vec![
        ("amdhsa.kernels", List(vec![Map(entries)])),
        ("amdhsa.target", Text(&target)),
        ("amdhsa.version", List(vec![Number(1), Number(2)])),
    ])
    .write(&mut out);
    out
}
