//! The kernel descriptor, which tells the command processor how to start a wave.

use super::Usage;
use crate::interface::Interface;
use crate::target::{Chip, Family};
use isowave_ir::lean::*;
use std::fmt::Write;

pub const SIZE: usize = 64;

/// The descriptor's dwords that hold flags.
const RSRC3: usize = 11;
const RSRC1: usize = 12;
const RSRC2: usize = 13;
const PROPERTIES: usize = 14;

/// A field's assembler directive, dword, first bit and value.
type Field = (&'static str, usize, u32, u32);

/// The fields that may not be zero, except those that count registers.
fn fields(interface: &Interface, usage: &Usage, chip: &Chip) -> Vec<Field> {
    let mut fields = vec![
        ("group_segment_fixed_size", 0, 0, interface.shared_bytes),
        ("private_segment_fixed_size", 1, 0, usage.scratch_bytes),
        ("kernarg_size", 2, 0, interface.argument_bytes()),
        ("float_denorm_mode_32", RSRC1, 16, 3),
        ("float_denorm_mode_16_64", RSRC1, 18, 3),
        (
            "enable_private_segment",
            RSRC2,
            0,
            (usage.scratch_bytes > 0).into(),
        ),
        ("user_sgpr_count", RSRC2, 1, interface.user_sgprs(chip)),
        ("system_sgpr_workgroup_id_x", RSRC2, 7, 1),
        (
            "system_sgpr_workgroup_id_y",
            RSRC2,
            8,
            (interface.block_axes > 1).into(),
        ),
        (
            "system_sgpr_workgroup_id_z",
            RSRC2,
            9,
            (interface.block_axes > 2).into(),
        ),
        (
            "system_vgpr_workitem_id",
            RSRC2,
            11,
            interface.thread_axes - 1,
        ),
        ("user_sgpr_kernarg_segment_ptr", PROPERTIES, 3, 1),
    ];
    if chip.family != Family::Gfx12 {
        fields.extend_from_slice(&[("dx10_clamp", RSRC1, 21, 1), ("ieee_mode", RSRC1, 23, 1)]);
    }
    if chip.family != Family::Gfx9 {
        let most = if chip.family == Family::Gfx11 {
            63
        } else {
            255
        };
        let lines = usage.code_bytes.div_ceil(chip.cache_line).min(most) as u32;
        fields.extend_from_slice(&[
            ("inst_pref_size", RSRC3, 4, lines),
            ("workgroup_processor_mode", RSRC1, 29, 1),
            ("memory_ordered", RSRC1, 30, 1),
            ("forward_progress", RSRC1, 31, 1),
            ("wavefront_size32", PROPERTIES, 10, 1),
        ]);
    }
    fields
}

/// The descriptor of a kernel whose code starts `entry` bytes after it.
pub fn bytes(interface: &Interface, usage: &Usage, entry: usize, chip: &Chip) -> [u8; SIZE] {
    let mut dwords = [0u32; SIZE / 4];
    dwords[4] = entry as u32;
    dwords[RSRC1] = usage.vgprs.div_ceil(chip.vgpr_granule) - 1;
    if chip.family == Family::Gfx9 {
        dwords[RSRC1] |= ((usage.sgprs + chip.hidden_sgprs).div_ceil(8) - 1) << 6;
        dwords[RSRC3] = usage.vgprs.div_ceil(4) - 1;
    }
    for &(_, dword, bit, value) in &fields(interface, usage, chip) {
        dwords[dword] |= value << bit;
    }
    array_of(|at| dwords[at / 4].to_le_bytes()[at % 4])
}

/// The same descriptor for the assembler.
pub fn directives(symbol: &str, interface: &Interface, usage: &Usage, chip: &Chip) -> String {
    let mut text = format!(".amdhsa_kernel {symbol}\n");
    let fields = fields(interface, usage, chip)
        .each()
        .map(|(name, _, _, value)| (name, value));
    // Where the accumulation registers would start.
    let accumulators =
        (chip.family == Family::Gfx9).then(|| ("accum_offset", usage.vgprs.next_multiple_of(4)));
    let registers = [
        ("next_free_vgpr", usage.vgprs),
        ("next_free_sgpr", usage.sgprs),
    ];
    for (name, value) in registers
        .each()
        .followed_by(accumulators)
        .followed_by(fields)
    {
        let _ = writeln!(text, "\t.amdhsa_{name} {value}");
    }
    text + ".end_amdhsa_kernel\n"
}
