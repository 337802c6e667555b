//! What each family's assembler calls an opcode, where that is not its name in the table.

use super::{Format, Op};
use crate::target::Family;
use isowave_ir::lean::*;

/// The ends of the names of loads and stores, then of atomics, other than in shared memory.
const GFX9_ACCESS_TYPES: &[(&str, &str)] = &[
    ("load_u8", "load_ubyte"),
    ("load_i8", "load_sbyte"),
    ("load_u16", "load_ushort"),
    ("load_i16", "load_sshort"),
    ("load_b32", "load_dword"),
    ("load_b64", "load_dwordx2"),
    ("load_b96", "load_dwordx3"),
    ("load_b128", "load_dwordx4"),
    ("load_b256", "load_dwordx8"),
    ("store_b8", "store_byte"),
    ("store_b16", "store_short"),
    ("store_b32", "store_dword"),
    ("store_b64", "store_dwordx2"),
    ("store_b96", "store_dwordx3"),
    ("store_b128", "store_dwordx4"),
    ("min_i32", "smin"),
    ("max_i32", "smax"),
    ("min_u32", "umin"),
    ("max_u32", "umax"),
    ("min_i64", "smin_x2"),
    ("max_i64", "smax_x2"),
    ("min_u64", "umin_x2"),
    ("max_u64", "umax_x2"),
    ("_b32", ""),
    ("_u32", ""),
    ("_b64", "_x2"),
    ("_u64", "_x2"),
];

/// Parts of names.
const GFX9: &[(&str, &str)] = &[
    ("_nc_", "_"),
    ("v_add_co_ci", "v_addc_co"),
    ("v_sub_co_ci", "v_subb_co"),
    ("v_subrev_co_ci", "v_subbrev_co"),
    ("_not1", "n2"),
    ("_not0", "n1"),
    ("s_ctz", "s_ff1"),
    ("s_clz_i32_u", "s_flbit_i32_b"),
    ("v_ctz_i32", "v_ffbl"),
    ("v_clz_i32", "v_ffbh"),
    ("ds_load", "ds_read"),
    ("ds_storexchg", "ds_wrxchg"),
    ("ds_store", "ds_write"),
    ("ds_cmpstore", "ds_cmpst"),
    ("_2addr_stride64", "2st64"),
    ("_2addr", "2"),
];

/// Whole names.
const GFX12: &[(&str, &str)] = &[
    ("s_add_u32", "s_add_co_u32"),
    ("s_sub_u32", "s_sub_co_u32"),
    ("s_addc_u32", "s_add_co_ci_u32"),
    ("s_subb_u32", "s_sub_co_ci_u32"),
    ("s_min_f32", "s_min_num_f32"),
    ("s_max_f32", "s_max_num_f32"),
    ("s_waitcnt_depctr", "s_wait_alu"),
    ("v_mad_u64_u32", "v_mad_co_u64_u32"),
    ("v_mad_i64_i32", "v_mad_co_i64_i32"),
    ("v_min_f32", "v_min_num_f32"),
    ("v_max_f32", "v_max_num_f32"),
    ("v_min_f64", "v_min_num_f64"),
    ("v_max_f64", "v_max_num_f64"),
    ("v_min3_f32", "v_min3_num_f32"),
    ("v_max3_f32", "v_max3_num_f32"),
];

pub fn name(op: Op, family: Family) -> String {
    let row = op.row();
    match family {
        Family::Gfx9 => {
            let typed = matches!(row.format, Format::Smem | Format::Flat | Format::Mubuf);
            let retyped = GFX9_ACCESS_TYPES
                .iter()
                .such_that(|_| typed)
                .find_map(|(new, old)| Some(row.name.strip_suffix(new)?.to_string() + old));
            let name = retyped.unwrap_or_else(|| row.name.into());
            match typed {
                true => name,
                false => GFX9
                    .iter()
                    .gather(name, |name, (new, old)| name.replace(new, old)),
            }
        }
        Family::Gfx11 => row.name.into(),
        Family::Gfx12 => {
            let renamed = GFX12.iter().find(|names| names.0 == row.name);
            renamed
                .map_or(row.name.trim_end_matches("_gfx12"), |names| names.1)
                .into()
        }
    }
}
