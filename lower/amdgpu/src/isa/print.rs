//! Instructions as LLVM's assembler spells them. Pseudo-instructions print in the same style.

use super::fields::{buffer_address, cache_bits, packed_negation};
use super::operands::{literal, short_format};
use super::{
    Dpp, Field, Flags, Form, Format, Kind, Lanes, Op, Packed, WaitCounts, form, inline_code, names,
};
use crate::mir::{File, Inst, Operand, Reg, Segment};
use crate::target::{Chip, Family};
use isowave_ir::lean::*;
use std::fmt::{self, Display, Formatter};

/// Displays one instruction.
pub struct Text<'a>(pub &'a Inst, pub &'a Chip);

impl Display for Reg {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let file = if self.file == File::Vector { 'v' } else { 's' };
        match self.size {
            1 => write!(f, "{file}{}", self.index),
            _ => write!(f, "{file}[{}:{}]", self.index, self.indices().end - 1),
        }
    }
}

impl Display for Dpp {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (_, name, count) = self.lanes.control();
        f.write_str(name)?;
        match (self.lanes, count) {
            (Lanes::Quad(n), _) => {
                write!(f, ":[{},{},{},{}]", n & 3, n >> 2 & 3, n >> 4 & 3, n >> 6)?
            }
            (_, Some(count)) => write!(f, ":{count}")?,
            _ => {}
        }
        let zero_fill = if self.zero_fill { " bound_ctrl:1" } else { "" };
        write!(
            f,
            " row_mask:{:#x} bank_mask:{:#x}{zero_fill}",
            self.rows, self.banks
        )
    }
}

fn constant(bits: u64, kind: Kind) -> String {
    const FLOATS: [&str; 8] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0"];
    match inline_code(bits, kind) {
        Some(code @ 128..=192) => (code - 128).to_string(),
        Some(code @ 193..=208) => format!("-{}", code - 192),
        Some(code @ 240..=247) => FLOATS[code as usize - 240].to_string(),
        Some(_) if kind == Kind::Pair => "0.15915494".into(),
        Some(_) => format!("{bits:#x}"),
        // Without `lit`, the high half of a tiny double would be taken for a small integer.
        None if kind == Kind::F64 && inline_code(bits >> 32, kind).is_some() => {
            format!("lit({:#x})", literal(bits, kind))
        }
        None => format!("{:#x}", literal(bits, kind)),
    }
}

impl Text<'_> {
    fn operand(&self, operand: Operand, kind: Kind) -> String {
        let chip = self.1;
        let half = if kind.size(chip.mask_size()) == 1 {
            "_lo"
        } else {
            ""
        };
        let is_low_half = matches!(kind, Kind::Half | Kind::Shift) && operand.is_vector();
        match operand {
            Operand::Reg(reg) if is_low_half && chip.family == Family::Gfx11 => format!("{reg}.l"),
            Operand::Reg(reg) => reg.to_string(),
            Operand::Vcc => format!("vcc{half}"),
            Operand::Exec => format!("exec{half}"),
            Operand::M0 => "m0".into(),
            Operand::Ttmp(n) => format!("ttmp{n}"),
            Operand::Null if matches!(kind, Kind::Addr | Kind::Base) => "off".into(),
            Operand::Null => "null".into(),
            Operand::SharedBase => "src_shared_base".into(),
            Operand::PrivateBase => "src_private_base".into(),
            _ => constant(operand.constant().expect("all else is constant"), kind),
        }
    }

    fn source(&self, n: usize) -> String {
        let Text(inst, chip) = *self;
        let row = inst.op.row();
        let kind = row.srcs.get(n).copied().unwrap_or(Kind::B32);
        let mut text = match inst.srcs[n] {
            // gfx12 names each address register of an image instruction.
            Operand::Reg(reg)
                if kind == Kind::Vn && chip.family == Family::Gfx12 && reg.size > 1 =>
            {
                let each: Vec<String> = (0..reg.size).map_vec(|n| reg.dword(n).to_string());
                format!("[{}]", each.join(", "))
            }
            src => self.operand(src, kind),
        };
        if inst
            .fields()
            .is_some_and(|fields| fields[n].code() & Field::SIGNED != 0)
        {
            text = format!("sext({text})");
        }
        if n < 3 && inst.abs >> n & 1 != 0 {
            text = format!("|{text}|");
        }
        let is_listed = row.format == Format::Vop3p && !inst.op.has(Flags::MIXED);
        if n < 3 && inst.neg >> n & 1 != 0 && !is_listed {
            text = format!("-{text}");
        }
        text
    }

    fn mnemonic(&self) -> String {
        let Text(inst, chip) = *self;
        let mut name = names::name(inst.op, chip.family);
        if inst.compares_into_exec() {
            name = name.replace("v_cmp", "v_cmpx");
        }
        if let Some(rest) = name.strip_prefix("mem") {
            name = ["flat", "scratch", "global"][inst.segment as usize].to_string() + rest;
        }
        if short_format(inst.op, chip).is_some() && !inst.op.has(Flags::SHORT_ONLY) {
            name += match form(inst, chip) {
                Form::Short => "_e32",
                Form::Long => "_e64",
                Form::Dpp => "_dpp",
                Form::Sdwa => "_sdwa",
            };
        }
        name
    }

    /// The operands, in the assembler's order.
    fn operands(&self) -> Vec<String> {
        let Text(inst, chip) = *self;
        let row = inst.op.row();
        let kinds = row.defs.iter().followed_by(std::iter::repeat(&Kind::B32));
        let results = inst.defs.iter().beside(kinds);
        let mut defs: Vec<String> = results.map_vec(|(&def, &kind)| self.operand(def, kind));
        let encoded = if row.format == Format::Pseudo {
            inst.srcs.len()
        } else {
            row.srcs.len()
        };
        let mut srcs: Vec<String> = (0..encoded).map_vec(|n| self.source(n));
        match row.format {
            _ if matches!(inst.op, Op::s_barrier_signal | Op::s_barrier_wait) => {
                srcs.push("-1".into())
            }
            _ if inst.op == Op::s_waitcnt_vscnt => srcs.push("null".into()),
            _ if srcs.is_empty() => {}
            _ if inst.compares_into_exec() => defs.clear(),
            _ if inst.op.swaps_data(chip.family) => srcs.swap(1, 2),
            Format::Smem if inst.srcs[1] == Operand::Null => srcs[1] = format!("{:#x}", inst.imm),
            Format::Smem => srcs[1] += &format!(" offset:{:#x}", inst.imm),
            Format::Flat => {
                let base = srcs.remove(1);
                srcs.push_some((inst.segment != Segment::Flat).then_some(base));
            }
            Format::Mubuf => {
                if inst.op.has(Flags::STORES) {
                    defs = srcs.split_off(3);
                }
                if inst.srcs[2] == Operand::Null && chip.family != Family::Gfx12 {
                    srcs[2] = "0".into();
                }
            }
            _ if inst.op.has(Flags::TIED) => srcs.truncate(encoded - 1),
            _ => {}
        }
        match inst.target {
            Some(target) if inst.op.has(Flags::BRANCH) => srcs.push(format!("{target:?}")),
            _ if inst.op.has(Flags::BRANCH) => srcs.push(inst.imm.to_string()),
            _ if inst.op.has(Flags::IMMEDIATE) && inst.op != Op::s_waitcnt => {
                srcs.push(format!("{:#x}", inst.imm))
            }
            _ => {}
        }
        defs.append(&mut srcs);
        defs
    }

    fn cache_policy(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Text(inst, chip) = *self;
        let bits = cache_bits(inst, chip) as usize;
        let mut flags = |names: [&str; 3]| {
            (0..3)
                .such_that(|n| bits >> n & 1 != 0)
                .try_for_each(|n| write!(f, " {}", names[n]))
        };
        let hints: &[&str] = match (
            chip.family,
            inst.op.has(Flags::LOADS),
            inst.op.has(Flags::STORES),
        ) {
            (Family::Gfx9, ..) => return flags(["sc0", "sc1", "nt"]),
            (Family::Gfx11, ..) => return flags(["glc", "slc", "dlc"]),
            (_, true, true) => &["ATOMIC_RETURN", "ATOMIC_NT", "ATOMIC_NT_RETURN"],
            (_, true, false) => &["LOAD_NT"],
            _ => &["STORE_NT"],
        };
        if bits & 7 != 0 {
            write!(f, " th:TH_{}", hints[(bits & 7) - 1])?;
        }
        match bits >> 3 {
            0 => Ok(()),
            scope => write!(f, " scope:SCOPE_{}", ["SE", "DEV", "SYS"][scope - 1]),
        }
    }

    fn packing(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Text(inst, _) = *self;
        let Packed { low, high } = Packed::of(inst);
        let (usual, [neg, neg_high]) = match inst.op {
            op if op.has(Flags::MIXED) => (0, [0; 2]),
            op if op.has(Flags::MATRIX) => (high, packed_negation(inst)),
            _ => (7, packed_negation(inst)),
        };
        let lists = [
            ("op_sel", low, 0),
            ("op_sel_hi", high, usual),
            ("neg_lo", neg, 0),
            ("neg_hi", neg_high, 0),
        ];
        for (name, bits, _) in lists.each().such_that(|(_, bits, usual)| bits != usual) {
            let each: Vec<String> = (0..inst.srcs.len()).map_vec(|n| (bits >> n & 1).to_string());
            write!(f, " {name}:[{}]", each.join(","))?;
        }
        Ok(())
    }

    fn modifiers(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Text(inst @ &Inst { op, imm, .. }, chip) = *self;
        match op.row().format {
            _ if op == Op::s_waitcnt => {
                let (WaitCounts { vm, lgkm }, most) =
                    (WaitCounts::decode(imm, chip), WaitCounts::none(chip));
                if vm != most.vm || lgkm == most.lgkm {
                    write!(f, " vmcnt({vm})")?;
                }
                if lgkm != most.lgkm {
                    write!(f, " lgkmcnt({lgkm})")?;
                }
            }
            Format::Mimg => {
                let unorm = inst.defs.is_empty() && chip.family == Family::Gfx11;
                let (unorm, axes) = (if unorm { " unorm" } else { "" }, (imm >> 2 & 7) + 1);
                write!(f, " dmask:{:#x} dim:SQ_RSRC_IMG_{axes}D{unorm}", imm >> 8)?;
            }
            format @ (Format::Flat | Format::Mubuf) => {
                if format == Format::Mubuf && !inst.srcs.is_empty() {
                    let [indexed, offset] = buffer_address(inst);
                    f.write_str(if indexed { " idxen" } else { "" })?;
                    f.write_str(if offset { " offen" } else { "" })?;
                }
                if imm != 0 {
                    write!(f, " offset:{imm}")?;
                }
                self.cache_policy(f)?;
            }
            Format::Vop3p => self.packing(f)?,
            _ if op.has(Flags::TWO_OFFSETS) => {
                write!(f, " offset0:{} offset1:{}", imm & 255, imm >> 8)?
            }
            Format::Ds | Format::Pseudo if imm != 0 => write!(f, " offset:{imm}")?,
            _ if let Some(fields) = inst.fields() => {
                const NAMES: [&str; 7] = [
                    "BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD",
                ];
                f.write_str(" dst_sel:DWORD dst_unused:UNUSED_PAD")?;
                for (n, field) in fields.iter().enumerate().take(inst.srcs.len()) {
                    write!(
                        f,
                        " src{n}_sel:{}",
                        NAMES[(field.code() & !Field::SIGNED) as usize]
                    )?;
                }
            }
            _ if inst.clamp => f.write_str(" clamp")?,
            _ => {}
        }
        inst.dpp().map_or(Ok(()), |dpp| write!(f, " {dpp}"))
    }
}

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(halves) = self.0.split() {
            let [x, y] =
                halves.map_each(|half| Text(&half, self.1).to_string().replacen("_e32", "", 1));
            return write!(f, "v_dual_{} :: v_dual_{}", &x[2..], &y[2..]);
        }
        f.write_str(&self.mnemonic())?;
        let operands = self.operands();
        if !operands.is_empty() {
            write!(f, " {}", operands.join(", "))?;
        }
        self.modifiers(f)
    }
}
